// Logarithms, powers, roots and hypot, to about half an ulp, so that a result that can be exact is.
// CUDA's own are an ulp or more off: its log2(8) is under 3.
#include "twofold.cuh"

// Like frexp, with a mantissa whose size is from sqrt(1/2) to sqrt(2).
template <class T> INLINE T near_one(T x, int& exponent) {
  const T mantissa = frexp(x, &exponent);
  const bool doubled = fabs(mantissa) < T(0.7071067811865476);
  exponent -= doubled;
  return doubled ? 2 * mantissa : mantissa;
}

// Of 1 + f, from sqrt(1/2) to sqrt(2). It is 2 * atanh(s) = 2 * (s + s**3 / 3 + ...), where s = f / (2 + f).
template <class T> INLINE Pair<T> logarithm_near_one(T f) {
  const T inverse = rough_inverse(2 + f), s = f * inverse;
  const T s_error = fma(-s, f, f - 2 * s) * inverse, z = s * s;
  T series = 0;
  UNROLL for (int n = sizeof(T) == 8 ? 23 : 11; n > 1; n -= 2) series = fma(series, z, T(1.0 / n));
  return {2 * s, 2 * fma(s * z, series, fma(z, s_error, s_error))};
}

// From those of a power of two and of a mantissa.
template <class T> INLINE Pair<T> joined_logarithms(Pair<T> whole, Pair<T> part) {
  const Pair<T> sum = pair_sum(whole.hi, part.hi);
  return pair_sum(sum.hi, sum.lo + whole.lo + part.lo);
}

// Of a positive finite number, in the base in which 2 and e have the given logarithms.
template <class T> INLINE Pair<T> logarithm(T x, Pair<T> of_two, Pair<T> of_e) {
  int exponent;
  const Pair<T> part = logarithm_near_one(near_one(x, exponent) - 1) * of_e;
  return joined_logarithms(Pair<T>{T(exponent), 0} * of_two, part);
}

template <class T> INLINE bool has_finite_logarithm(T x) { return (x > 0) & (x < T(INF)); }
template <class T> INLINE T infinite_logarithm(T x) { return x == 0 ? T(-INF) : x < 0 ? T(NOT_A_NUMBER) : x; }

template <class T> INLINE T rounded_logarithm(T x, Pair<T> of_two, Pair<T> of_e) {
  const T special = infinite_logarithm(x), usual = logarithm(x, of_two, of_e).hi;
  return has_finite_logarithm(x) ? usual : special;
}

template <class T> INLINE T op_log2(T x) {
  return rounded_logarithm(x, Pair<T>{1, 0}, pair_of<T>(1.4426950408889634, 2.0355273740931033e-17));
}

template <class T> INLINE T op_log10(T x) {
  const Pair<T> of_two = pair_of<T>(0.3010299956639812, -2.8037281277851704e-18);
  return rounded_logarithm(x, of_two, pair_of<T>(0.4342944819032518, 1.098319650216765e-17));
}

template <class T> INLINE Pair<T> logarithm_of_two() { return pair_of<T>(0.6931471805599453, 2.3190468138462996e-17); }
template <class T> INLINE Pair<T> natural_logarithm(T x) { return logarithm(x, logarithm_of_two<T>(), Pair<T>{1, 0}); }

template <class T> INLINE T whole_power(T x, int exponent) {
  const int n = exponent < 0 ? -exponent : exponent;
  int shift, spilled = 0;
  const T base = near_one(x, shift);  // whose power is well within a double's range
  T hi = base, lo = 0;
  for (int bit = 30 - __clz(n); bit >= 0; --bit) {
    T product = hi * hi;
    lo = fma(2 * hi, lo, fma(hi, hi, -product));
    hi = product;
    if (n >> bit & 1) {
      product = hi * base;
      lo = fma(lo, base, fma(hi, base, -product));
      hi = product;
    }
    if (same<T, f32> && n > 64) {  // but not a float32's
      const Pair<T> sum = pair_sum(hi, lo);
      int bits;
      hi = frexp(sum.hi, &bits), lo = ldexp(sum.lo, -bits), spilled = 2 * spilled + bits;
    }
  }
  if (exponent > 0) return ldexp(hi + lo, shift * n + spilled);
  const T inverse = 1 / hi;
  return ldexp(fma(inverse, fma(-inverse, lo, fma(-inverse, hi, T(1))), inverse), -shift * n - spilled);
}

INLINE f32 rounded_cube(f32 x) {
  const bool tiny = fabs(x) < 0x1p-30f;  // the error term would underflow
  const f32 base = tiny ? x * 0x1p20f : x;
  return rounded_product(exact_product(base, base), base) * (tiny ? 0x1p-60f : 1);
}

template <class T> __noinline__ T general_power(T x, T y) {
  if (y == T(0.5)) return isinf(x) || x == 0 ? fabs(x) : sqrt(x);
  if (y == rint(y) && y != 0 && fabs(y) <= 1100 && x != 0 && isfinite(x)) return whole_power(x, (int)y);
  if (x > 0 && x < T(INF) && fabs(y) <= 16) {  // the logarithm's error grows with y
    const Pair<T> wanted = natural_logarithm(x) * Pair<T>{y, 0};
    const T guess = exp(wanted.hi);
    if (guess > 0 && guess < T(INF)) {
      const Pair<T> got = natural_logarithm(guess);
      return fma(guess, (wanted.hi - got.hi) + (wanted.lo - got.lo), guess);
    }
  }
  return pow(x, y);
}

// This and hypot take one step of Newton's method, with a residual that has no rounding error.
template <class T> INLINE T op_cbrt(T x) {
  const bool tiny = fabs(x) < T(0x1p-60);  // the residual would underflow
  const T cube = tiny ? x * T(0x1p72) : x, root = cbrt(cube), square = root * root;
  const T excess = fma(fma(root, root, -square), root, fma(square, root, -cube));
  const T refined = (root - excess / (3 * square)) * (tiny ? T(0x1p-24) : T(1));
  return refined == refined ? refined : root;
}

template <class T> INLINE T op_hypot(T x, T y) {
  constexpr T LIMIT = sizeof(T) == 8 ? 0x1p300 : 0x1p48, STEP = sizeof(T) == 8 ? 0x1p700 : 0x1p90;
  const T large = fmax(fabs(x), fabs(y)), small = fabs(x) < fabs(y) ? fabs(x) : fabs(y);
  const T scale = large > LIMIT ? 1 / STEP : large < 1 / LIMIT ? STEP : T(1);
  const T unscale = large > LIMIT ? STEP : large < 1 / LIMIT ? 1 / STEP : T(1);
  const T a = large * scale, b = small * scale, a2 = a * a;
  const T h = sqrt(fma(b, b, a2)), h2 = h * h;
  const T excess = fma(-b, b, h2 - a2) + (fma(h, h, -h2) - fma(a, a, -a2));
  const T refined = (h - excess / (2 * h)) * unscale;
  return isinf(large) | ((large == 0) & (x == y)) ? large : x != x ? x : refined;
}
