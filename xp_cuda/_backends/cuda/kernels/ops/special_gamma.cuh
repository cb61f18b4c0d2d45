// The gamma function, its logarithm and derivative, and the beta function.
#include "ops/single_gamma.cuh"

namespace special {

constexpr f64 PI = 3.141592653589793;

// Stirling's series has the terms B(2k) / (2k (2k - 1) x^(2k - 1)). These suffice from 10 up.
constexpr int STIRLING_TERMS = 8, STIRLING_FROM = 10;
__device__ const f64 STIRLING[STIRLING_TERMS] = {
    1. / 12, -1. / 360, 1. / 1260, -1. / 1680, 1. / 1188, -691. / 360360, 1. / 156, -3617. / 122400};

// log Gamma(x) - ((x - 1/2) log x - x + log(2 pi) / 2)
INLINE f64 stirling_error(f64 x) {
  const f64 r = 1 / x;
  f64 sum = 0;
  for (int k = STIRLING_TERMS - 1; k >= 0; --k) sum = fma(sum, r * r, STIRLING[k]);
  return sum * r;
}

// (1 + s)(1 + t) - 1
INLINE f64 compound(f64 s, f64 t) { return fma(s, t, s + t); }

// How much Stirling's error, or its derivative, changes from x to x + h. No digits cancel.
template <bool DERIVATIVE> INLINE f64 stirling_change(f64 x, f64 h) {
  const f64 r = 1 / x, once = -h / (x + h), twice = compound(once, once);
  f64 sum = 0, power = DERIVATIVE ? r * r : r, change = DERIVATIVE ? twice : once;
  for (int k = 0; k < STIRLING_TERMS; ++k) {
    sum += (DERIVATIVE ? -1 - 2 * k : 1) * STIRLING[k] * power * change;
    power *= r * r;
    change = compound(change, twice);
  }
  return sum;
}

// log(Gamma(x + h) / Gamma(x)), however small h is. If h is large, x must be too.
__noinline__ f64 log_rising(f64 x, f64 h) {
  if (x < h * 1e-20) return lgamma(h) + log(x);
  f64 shifted = 0;
  for (int k = 0; k < STIRLING_FROM && x < STIRLING_FROM; ++k, ++x) shifted = compound(shifted, h / x);
  const f64 d = h / x, excess = d < 1e-20 ? -d * (1 + h) / 2 : (x - 0.5) * log1p(d) - h;
  return excess + h * log(x + h) + stirling_change<false>(x, h) - log1p(shifted);
}

INLINE bool is_pole(f64 x) { return x <= 0 && x == floor(x); }
INLINE bool is_odd(f64 n) { return n / 2 != floor(n / 2); }

INLINE f64 gamma_sign(f64 x) {
  if (x >= 0) return copysign(1.0, x);
  return x != x || is_pole(x) ? NOT_A_NUMBER : is_odd(floor(x)) ? -1 : 1;
}

__noinline__ f64 reciprocal_gamma(f64 x) {
  if (fabs(x) < 1e-20) return x;
  if (is_pole(x)) return 0;
  return x > 171.6 ? exp(-lgamma(x)) : 1 / tgamma(x);
}

// Summed as its difference from the positive root, in terms that all have one sign.
INLINE f64 positive_digamma(f64 x) {
  const f64 root = 1.4616321449683622, root_rest = 9.549995429965697e-17;
  const f64 h = (x - root) - root_rest, far = root + STIRLING_FROM;
  f64 sum = log1p(h / far) + h / (far + h) / (2 * far) + stirling_change<true>(far, h);
  for (int k = STIRLING_FROM - 1; k >= 0; --k) sum += h / (root + k) / (x + k);
  return sum;
}

__noinline__ f64 digamma(f64 x) {
  if (x == INF) return x;
  if (is_pole(x)) return x == 0 ? -1 / x : NOT_A_NUMBER;
  const f64 reflection = x < 0 ? PI / tan(PI * (x - rint(x))) : 0;
  return positive_digamma(x < 0 ? 1 - x : x) - reflection;
}

// log |B(a, b)| for a <= b, neither a pole.
INLINE f64 log_beta(f64 a, f64 b) {
  if (b == INF) return a == INF ? NOT_A_NUMBER : a > 0 ? -INF : INF;
  if (a >= STIRLING_FROM) {
    const f64 errors = stirling_error(a) + stirling_error(b) - stirling_error(a + b);
    return errors + log(2 * PI * (1 / a + 1 / b)) / 2 - a * log1p(b / a) - b * log1p(a / b);
  }
  if (a > 0) return lgamma(a) - log_rising(b, a);
  if (a + b >= STIRLING_FROM) return lgamma(a) + log_rising(a + b, -a);
  return lgamma(a) + lgamma(b) - lgamma(a + b);
}

// B(a, b), or the logarithm of its magnitude.
__noinline__ f64 beta(f64 a, f64 b, bool logarithm) {
  f64 sign = 1;
  if (is_pole(a) || is_pole(b)) {
    // A pole of Gamma(a + b) cancels one above it: B(a, n) = (-1)^n B(1 - a - n, n).
    const f64 n = is_pole(a) ? b : a, rest = 1 - a - b;
    if (n != floor(n) || !(rest > 0 && rest < INF)) return INF;
    if ((is_pole(a) ? a : b) <= -2147483647.0) return INF;  // as in SciPy, past the range of an int
    sign = is_odd(n) ? -1 : 1;
    if (n <= 0) return logarithm ? INF : sign * INF;
    a = n, b = rest;
  }
  if (a != a || b != b) return NOT_A_NUMBER;
  const f64 low = fmin(a, b), high = fmax(a, b), sum = a + b;
  if (is_pole(sum)) return logarithm ? -INF : 0;
  if (fabs(a) + fabs(b) < 100 && fmin(fabs(a), fabs(b)) > 1e-100) {
    const f64 value = tgamma(high) / tgamma(sum) * tgamma(low);
    return logarithm ? log(fabs(value)) : sign * value;
  }
  const f64 value = log_beta(low, high);
  return logarithm ? value : sign * gamma_sign(a) * gamma_sign(b) * gamma_sign(sum) * exp(value);
}

}  // namespace special

template <class T> __noinline__ T op_special_gamma(T x) {
  if constexpr (same<T, f32>) {
    if (has_finite_logarithm(x)) return single::gamma_power(x, 1);
    if (single::is_among_poles(x)) return rounded_pair(single::Two{1, 0} / single::reciprocal_among_poles(x));
    return op_special_gamma<f64>(x);
  } else {
    return tgamma(x);
  }
}

template <class T> __noinline__ T op_special_gammaln(T x) {
  if constexpr (same<T, f32>) {
    if (has_finite_logarithm(x)) return rounded_pair(single::log_gamma(x));
    if (single::is_among_poles(x)) {
      const single::Two reciprocal = single::reciprocal_among_poles(x);
      const f32 value = -single::log_of(reciprocal.hi < 0 ? -reciprocal : reciprocal).hi;
      if (fabs(value) > 0x1p-16f) return value;
    }
    return x == 0 ? f32(INF) : (f32)op_special_gammaln<f64>(x);
  } else {
    return isinf(x) ? x : lgamma(x);
  }
}

template <class T> __noinline__ T op_special_rgamma(T x) {
  if constexpr (same<T, f32>) {
    if (has_finite_logarithm(x)) return single::gamma_power(x, -1);
    if (single::is_among_poles(x)) return single::reciprocal_among_poles(x).hi;
  }
  return special::reciprocal_gamma(x);
}

template <class T> __noinline__ T op_special_psi(T x) {
  if constexpr (same<T, f32>) if (has_finite_logarithm(x)) return single::digamma(x);
  return special::digamma(x);
}

GENERIC T op_special_gammasgn(T x) { return special::gamma_sign(x); }
GENERIC T op_special_beta(T a, T b) { return special::beta(a, b, false); }
GENERIC T op_special_betaln(T a, T b) { return special::beta(a, b, true); }
