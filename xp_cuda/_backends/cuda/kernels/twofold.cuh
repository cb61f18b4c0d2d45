// Arithmetic in nearly twice the precision of T. Most GPUs run a double 32 or 64 times more slowly than
// a float32, so where that would lose digits, a pair of them takes its place.

// An unrounded sum. An infinity in `hi` leaves a NaN in `lo`.
template <class T> struct Pair { T hi, lo; };

template <class T> INLINE Pair<T> pair_of(f64 hi, f64 lo = 0) { return {(T)hi, (T)(hi - (T)hi + lo)}; }

// Exact, if `large` is zero or no smaller than `small`.
template <class T> INLINE Pair<T> pair_sum(T large, T small) {
  const T sum = large + small;
  return {sum, small - (sum - large)};
}

template <class T> INLINE Pair<T> exact_sum(T a, T b) {
  const T sum = a + b, taken = sum - a;
  return {sum, (a - (sum - taken)) + (b - taken)};
}

template <class T> INLINE Pair<T> exact_product(T a, T b) { return {a * b, fma(a, b, -(a * b))}; }

// To an ulp. A float32 must not be subnormal, and gives zero from 2**126 up.
INLINE f32 rough_inverse(f32 x) {
#ifdef __CUDA_ARCH__
  asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
#else
  return 1 / x;
#endif
}

INLINE f64 rough_inverse(f64 x) { return 1 / x; }

// The operators leave a few ulp of their operands in `lo`. This moves what it can to `hi`.
template <class T> INLINE Pair<T> renormalized(Pair<T> a) { return pair_sum(a.hi, a.lo); }

template <class T> INLINE Pair<T> operator-(Pair<T> a) { return {-a.hi, -a.lo}; }

template <class T> INLINE Pair<T> operator+(Pair<T> a, T b) {
  const Pair<T> sum = exact_sum(a.hi, b);
  return {sum.hi, sum.lo + a.lo};
}

template <class T> INLINE Pair<T> operator+(Pair<T> a, Pair<T> b) { return Pair<T>{a.hi, a.lo + b.lo} + b.hi; }
template <class T, class B> INLINE Pair<T> operator-(Pair<T> a, B b) { return a + -b; }

template <class T> INLINE Pair<T> operator*(Pair<T> a, T b) {
  const Pair<T> product = exact_product(a.hi, b);
  return {product.hi, fma(a.lo, b, product.lo)};
}

template <class T> INLINE Pair<T> operator*(Pair<T> a, Pair<T> b) {
  const Pair<T> product = exact_product(a.hi, b.hi);
  return {product.hi, product.lo + fma(a.lo, b.hi, a.hi * b.lo)};
}

template <class T> INLINE Pair<T> operator/(Pair<T> a, Pair<T> b) {
  const T inverse = rough_inverse(b.hi), hi = a.hi * inverse;
  return {hi, (fma(-hi, b.hi, a.hi) + fma(-hi, b.lo, a.lo)) * inverse};
}

template <class T> INLINE T rounded_pair(Pair<T> a) { return isfinite(a.hi) ? a.hi + a.lo : a.hi; }

// With the zeros and infinities of a plain product.
template <class T> INLINE T rounded_product(Pair<T> a, T b) {
  const T plain = a.hi * b;
  return isfinite(plain) & (plain != 0) ? fma(a.hi, b, a.lo * b) : plain;
}
