// The little of the standard library that kernels lean on: sized integers, traits and limits.
#ifndef XP_STANDARD
#define XP_STANDARD
#include "cupy/constants.cuh"
#include "cupy/float16.cuh"

#define XP_SIZED_INTEGERS                                                              \
  typedef signed char int8_t; typedef unsigned char uint8_t;                           \
  typedef short int16_t; typedef unsigned short uint16_t;                              \
  typedef int int32_t; typedef unsigned uint32_t;                                      \
  typedef long long int64_t; typedef unsigned long long uint64_t;
XP_SIZED_INTEGERS

namespace std {

XP_SIZED_INTEGERS
using ::ptrdiff_t, ::size_t;
using ::abs, ::atan2, ::ceil, ::cos, ::exp, ::fabs, ::floor, ::isfinite, ::isinf, ::isnan, ::log;
using ::max, ::min, ::pow, ::round, ::sin, ::sqrt, ::tan;

template <class T, T VALUE> struct integral_constant { static constexpr T value = VALUE; };
template <bool VALUE> using bool_constant = integral_constant<bool, VALUE>;
typedef bool_constant<true> true_type;
typedef bool_constant<false> false_type;

template <bool, class T = void> struct enable_if {};
template <class T> struct enable_if<true, T> { typedef T type; };
template <bool ON, class T = void> using enable_if_t = typename enable_if<ON, T>::type;
template <bool FIRST, class A, class B> struct conditional { typedef XP_OWN Either<FIRST, A, B> type; };
template <bool FIRST, class A, class B> using conditional_t = XP_OWN Either<FIRST, A, B>;

template <class A, class B> struct is_same : bool_constant<XP_OWN same<A, B>> {};
template <class A, class B> constexpr bool is_same_v = XP_OWN same<A, B>;

template <class T, class... Kinds>
using _IsAmong = bool_constant<(XP_OWN same<const T, const Kinds> || ...)>;
template <class T> struct is_floating_point : _IsAmong<T, float, double> {};
template <class T> struct is_signed : _IsAmong<T, char, int8_t, short, int, long, int64_t, float, double> {};
template <class T> struct is_unsigned : _IsAmong<T, bool, uint8_t, uint16_t, unsigned, unsigned long, uint64_t> {};
template <class T> struct is_arithmetic : bool_constant<is_signed<T>::value || is_unsigned<T>::value> {};
template <class T> struct is_integral : bool_constant<is_arithmetic<T>::value && !is_floating_point<T>::value> {};
template <class T> constexpr bool is_floating_point_v = is_floating_point<T>::value;
template <class T> constexpr bool is_signed_v = is_signed<T>::value;
template <class T> constexpr bool is_unsigned_v = is_unsigned<T>::value;
template <class T> constexpr bool is_arithmetic_v = is_arithmetic<T>::value;
template <class T> constexpr bool is_integral_v = is_integral<T>::value;

template <class T> struct numeric_limits {
  static_assert(is_integral<T>::value, "numeric_limits is for integers and real floats");
  static constexpr bool is_integer = true, has_infinity = false;
  static constexpr T max() { return T(~0ULL >> (64 - 8 * sizeof(T) + is_signed<T>::value)); }
  static constexpr T min() { return is_signed<T>::value ? T(-max() - 1) : T(0); }
  static constexpr T lowest() { return min(); }
  static constexpr T epsilon() { return 0; }
  static constexpr T infinity() { return 0; }
  static constexpr T quiet_NaN() { return 0; }
};

#define XP_REAL_LIMITS(T, Value, smallest, largest, step)             \
  template <> struct numeric_limits<T> {                              \
    static constexpr bool is_integer = false, has_infinity = true;    \
    static constexpr Value max() { return largest; }                  \
    static constexpr Value min() { return smallest; }                 \
    static constexpr Value lowest() { return -largest; }              \
    static constexpr Value epsilon() { return step; }                 \
    static Value infinity() { return CUDART_INF; }                    \
    static Value quiet_NaN() { return CUDART_NAN; }                   \
  };
XP_REAL_LIMITS(float16, float, 0x1p-14f, 65504.0f, 0x1p-10f)
XP_REAL_LIMITS(xp_half<true>, float, FLT_MIN, 0x1.fep127f, 0x1p-7f)
XP_REAL_LIMITS(float, float, FLT_MIN, FLT_MAX, FLT_EPSILON)
XP_REAL_LIMITS(double, double, DBL_MIN, DBL_MAX, DBL_EPSILON)

}  // namespace std
#endif
