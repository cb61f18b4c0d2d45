// The types that the code of an ElementwiseKernel or a ReductionKernel sees.
#include "complex.cuh"

struct alignas(2) float16 {
  f16 stored;
  float16() = default;
  float16(f16 x) : stored(x) {}
  template <class T> float16(T x) : stored(cast<f16>(+x)) {}
  operator float() const { return from_half(stored); }
};

template <class T> struct complex : Complex<T> {
  complex() = default;
  complex(T re, T im = 0) : Complex<T>{re, im} {}
  template <class From> complex(Complex<From> z) : Complex<T>{(T)z.re, (T)z.im} {}
  T real() const { return this->re; }
  T imag() const { return this->im; }
  Complex<T> plain() const { return *this; }
  complex operator-() const { return op_negative(plain()); }
  friend bool operator==(complex a, complex b) { return op_equal(a.plain(), b.plain()); }
  friend bool operator!=(complex a, complex b) { return !(a == b); }
  friend T abs(complex z) { return op_absolute(z.plain()); }
  friend T arg(complex z) { return atan2(z.im, z.re); }
  friend T norm(complex z) { return z.re * z.re + z.im * z.im; }
  friend complex pow(complex a, complex b) { return op_power(a.plain(), b.plain()); }
#define COMPLEX_OPERATOR(symbol, name)                                                             \
  friend complex operator symbol(complex a, complex b) { return op_##name(a.plain(), b.plain()); } \
  complex& operator symbol##=(complex b) { return *this = *this symbol b; }
  COMPLEX_OPERATOR(+, add)
  COMPLEX_OPERATOR(-, subtract)
  COMPLEX_OPERATOR(*, multiply)
  COMPLEX_OPERATOR(/, divide)
#define COMPLEX_FUNCTION(function, name) friend complex function(complex z) { return op_##name(z.plain()); }
  COMPLEX_FUNCTION(conj, conjugate)
  COMPLEX_FUNCTION(cos, cos)
  COMPLEX_FUNCTION(exp, exp)
  COMPLEX_FUNCTION(log, log)
  COMPLEX_FUNCTION(sin, sin)
  COMPLEX_FUNCTION(sqrt, sqrt)
};

template <class T> INLINE T as_stored(T x) { return x; }
template <class T> INLINE Complex<T> as_stored(complex<T> z) { return z; }
INLINE f16 as_stored(float16 x) { return x.stored; }

// A `raw` argument: contiguous, and indexed in C order.
template <class T, int RANK> struct RawArray {
  T* elements;
  i64 count, extents[RANK + 1];
  INLINE T& operator[](i64 index) const { return elements[index]; }
  INLINE T* data() const { return elements; }
  INLINE i64 size() const { return count; }
  INLINE const i64* shape() const { return extents; }
};

struct Extent {
  i64 count;
  INLINE i64 size() const { return count; }
};

// Short names that the user's preamble may want for itself.
#undef BINARY
#undef COMPLEX
#undef DOUBLE
#undef GENERIC
#undef UNARY
