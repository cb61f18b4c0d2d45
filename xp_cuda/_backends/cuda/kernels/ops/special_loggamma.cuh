// The gamma function of a complex argument, from the principal branch of its logarithm.

#include "ops/special_arithmetic.cuh"

namespace special {

constexpr f64 LOG_TWO_PI = 1.8378770664093456;

// log(Gamma(x + h) / Gamma(x)) for a small h, with no cancellation: it has zeros at 1 and 2.
INLINE c128 complex_log_rising(f64 x, c128 h) {
  const auto compounded = [](c128 s, c128 t) { return s * t + (s + t); };
  c128 shifted{0, 0}, errors{0, 0};
  for (; x < STIRLING_FROM; ++x) shifted = compounded(shifted, h / x);
  c128 change = -h / (x + h);
  const c128 twice = compounded(change, change);
  f64 power = 1 / x;
  for (int k = 0; k < STIRLING_TERMS; ++k, power /= x * x) {
    errors = errors + change * (STIRLING[k] * power);
    change = compounded(change, twice);
  }
  return (x - 0.5) * op_log1p(h / x) - h + h * op_log(x + h) + errors - op_log1p(shifted);
}

// In the first quadrant: Stirling's series, at a point far enough to the right.
__noinline__ c128 right_log_gamma(c128 z) {
  const f64 nearest = z.re < 1.5 ? 1 : 2;
  if (size_of(z - nearest) < 0.6) return complex_log_rising(nearest, z - nearest);
  c128 product{1, 0}, sum{0, 0};
  int turns = 0;  // of the product past the cut of the logarithm
  for (; z.re * z.re + z.im * z.im < STIRLING_FROM * STIRLING_FROM; ++z.re) {
    const c128 next = product * z;
    turns += next.im < 0 && product.im >= 0;
    product = next;
  }
  const c128 r = 1 / z;
  for (int k = STIRLING_TERMS - 1; k >= 0; --k) sum = sum * (r * r) + STIRLING[k];
  const c128 rest = sum * r + c128{LOG_TWO_PI / 2 - 0.5, -2 * PI * turns};
  return (z - 0.5) * (op_log(z) - 1) - op_log(product) + rest;
}

__noinline__ c128 log_gamma(c128 z) {
  if (!op_isfinite(z) || (z.im == 0 && is_pole(z.re))) return {NOT_A_NUMBER, NOT_A_NUMBER};
  const f64 x = z.re, y = fabs(z.im);
  if (x >= 0) return conjugate_if(signbit(z.im), right_log_gamma({x, y}));
  // Reflection, with sin(pi z) = i exp(-i pi z) (1 - exp(2 i pi z)) / 2, whose logarithm is continuous.
  const c128 ripple = op_log(-op_expm1(c128{-y, x - rint(x)} * (2 * PI)));
  const c128 mirrored = op_conjugate(right_log_gamma({1 - x, y}));
  return conjugate_if(signbit(z.im), c128{LOG_TWO_PI - PI * y, PI * (x - 0.5)} - ripple - mirrored);
}

INLINE c128 complex_gamma(c128 z, bool reciprocal) {
  if (z.im != 0 || !isfinite(z.re)) return op_exp(reciprocal ? -log_gamma(z) : log_gamma(z));
  if (reciprocal) return {reciprocal_gamma(z.re), 0};
  return is_pole(z.re) ? c128{NOT_A_NUMBER, NOT_A_NUMBER} : c128{tgamma(z.re), 0};
}

}  // namespace special

GENERIC T op_special_loggamma(T x) { return x < 0 ? NOT_A_NUMBER : op_special_gammaln(x); }
COMPLEX op_special_complex_loggamma(Complex<T> z) { return cast<Complex<T>>(special::log_gamma(cast<c128>(z))); }
COMPLEX op_special_complex_gamma(Complex<T> z) { return cast<Complex<T>>(special::complex_gamma(cast<c128>(z), false)); }
COMPLEX op_special_complex_rgamma(Complex<T> z) { return cast<Complex<T>>(special::complex_gamma(cast<c128>(z), true)); }
