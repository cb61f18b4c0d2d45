// Logarithms, powers, roots and hypot, to about half an ulp, so that a result that can be exact is.
// CUDA's own are an ulp or more off: its log2(8) is under 3.

// An unrounded sum, which has nearly twice the precision of T.
template <class T> struct Pair { T hi, lo; };

template <class T> INLINE Pair<T> pair_of(f64 hi, f64 lo) { return {(T)hi, (T)(hi - (T)hi + lo)}; }

// Exact, if `large` is zero or no smaller than `small`.
template <class T> INLINE Pair<T> pair_sum(T large, T small) {
  const T sum = large + small;
  return {sum, small - (sum - large)};
}

template <class T> INLINE Pair<T> pair_product(Pair<T> a, Pair<T> b) {
  const T hi = a.hi * b.hi;
  return {hi, fma(a.hi, b.hi, -hi) + fma(a.lo, b.hi, a.hi * b.lo)};
}

// Like frexp, with a mantissa whose size is from sqrt(1/2) to sqrt(2).
template <class T> INLINE T near_one(T x, int& exponent) {
  const T mantissa = frexp(x, &exponent);
  const bool doubled = fabs(mantissa) < T(0.7071067811865476);
  exponent -= doubled;
  return doubled ? 2 * mantissa : mantissa;
}

// To an ulp or two.
INLINE f32 rough_inverse(f32 x) { return __fdividef(1, x); }
INLINE f64 rough_inverse(f64 x) { return 1 / x; }

// Of a positive finite number, in the base in which 2 and e have the given logarithms.
template <class T> INLINE Pair<T> logarithm(T x, Pair<T> of_two, Pair<T> of_e) {
  int exponent;
  // log(1 + f) = 2 * atanh(s) = 2 * (s + s**3 / 3 + ...), where s = f / (2 + f).
  const T f = near_one(x, exponent) - 1, inverse = rough_inverse(2 + f), s = f * inverse;
  const T s_error = fma(-s, f, f - 2 * s) * inverse, z = s * s;
  T series = 0;
  UNROLL for (int n = sizeof(T) == 8 ? 23 : 11; n > 1; n -= 2) series = fma(series, z, T(1.0 / n));
  const T rest = fma(s * z, series, fma(z, s_error, s_error));
  const Pair<T> whole = pair_product(Pair<T>{T(exponent), 0}, of_two);
  const Pair<T> part = pair_product(Pair<T>{2 * s, 2 * rest}, of_e), sum = pair_sum(whole.hi, part.hi);
  return pair_sum(sum.hi, sum.lo + whole.lo + part.lo);
}

template <class T> INLINE T rounded_logarithm(T x, Pair<T> of_two, Pair<T> of_e) {
  const T special = x == 0 ? T(-INF) : x < 0 ? T(NOT_A_NUMBER) : x, usual = logarithm(x, of_two, of_e).hi;
  return (x > 0) & (x < T(INF)) ? usual : special;
}

template <class T> INLINE T op_log2(T x) {
  return rounded_logarithm(x, Pair<T>{1, 0}, pair_of<T>(1.4426950408889634, 2.0355273740931033e-17));
}

template <class T> INLINE T op_log10(T x) {
  const Pair<T> of_two = pair_of<T>(0.3010299956639812, -2.8037281277851704e-18);
  return rounded_logarithm(x, of_two, pair_of<T>(0.4342944819032518, 1.098319650216765e-17));
}

template <class T> INLINE Pair<T> natural_logarithm(T x) {
  return logarithm(x, pair_of<T>(0.6931471805599453, 2.3190468138462996e-17), Pair<T>{1, 0});
}

INLINE f64 whole_power(f64 x, int exponent) {
  const int n = exponent < 0 ? -exponent : exponent;
  f64 hi = x, lo = 0;
  for (int bit = 30 - __clz(n); bit >= 0; --bit) {
    f64 product = hi * hi;
    lo = fma(2 * hi, lo, fma(hi, hi, -product));
    hi = product;
    if (n >> bit & 1) {
      product = hi * x;
      lo = fma(lo, x, fma(hi, x, -product));
      hi = product;
    }
  }
  if (exponent > 0) return hi + lo;
  const f64 inverse = 1 / hi;
  return fma(inverse, fma(-inverse, lo, fma(-inverse, hi, 1.0)), inverse);
}

template <class T> __noinline__ T general_power(T x, T y) {
  if (y == T(0.5)) return isinf(x) || x == 0 ? fabs(x) : sqrt(x);
  if (y == rint(y) && y != 0 && fabs(y) <= 1100 && x != 0 && isfinite(x)) {
    int exponent;
    const f64 mantissa = near_one((f64)x, exponent);  // whose power is well within range
    return (T)ldexp(whole_power(mantissa, (int)y), exponent * (int)y);
  }
  if (x > 0 && x < T(INF) && fabs(y) <= 16) {  // the logarithm's error grows with y
    const Pair<T> wanted = pair_product(natural_logarithm(x), Pair<T>{y, 0});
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
