// float16, which is computed with as a float.
#ifndef XP_FLOAT16
#define XP_FLOAT16
#include "user_math.cuh"

// A type as the parameter would lead a call's lookup into our namespace, and to a clash of names.
template <bool IS_BFLOAT> struct alignas(2) xp_half {
  typedef XP_OWN Either<IS_BFLOAT, XP_OWN bf16, XP_OWN f16> Stored;
  typedef xp_half Self;  // for a parameter that any number converts to
  Stored stored;
  xp_half() = default;
  xp_half(Stored x) : stored(x) {}
  template <class T, class = decltype((float)T())> xp_half(T x) : stored(XP_OWN cast<Stored>(+x)) {}
  operator float() const { return XP_OWN from_half(stored); }
  template <class T> xp_half& operator+=(T x) { return *this = *this + x; }
  template <class T> xp_half& operator-=(T x) { return *this = *this - x; }
  template <class T> xp_half& operator*=(T x) { return *this = *this * x; }
  template <class T> xp_half& operator/=(T x) { return *this = *this / x; }
};
typedef xp_half<false> float16;
#endif
