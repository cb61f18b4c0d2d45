// Faddeeva's function w(z) = exp(-z^2) erfc(-iz), and the error functions that it gives.

#include "ops/special_arithmetic.cuh"

namespace special {

constexpr f64 ROOT_PI = 1.772453850905516;

// exp(-z^2) w, which can be finite where its first factor is not.
__noinline__ c128 times_gaussian(c128 z, c128 w) {
  const f64 exponent = (z.im - z.re) * (z.im + z.re);
  if (exponent < -750) return {0, 0};
  if (z.re != 0 && z.im != 0) w = w * phasor(-2 * z.re * z.im);
  const c128 product = scaled_by_exp(1.0, exponent, w.re, w.im);
  return {w.re == 0 ? w.re : product.re, w.im == 0 ? w.im : product.im};
}

// In the upper half plane, w is i / pi times the integral of exp(-t^2) / (z - t). The trapezoidal
// rule with a step of 1/2 is exact to rounding, once the residue of the pole at z is added. Of two
// staggered grids, it takes the one whose nodes are further from z.
__noinline__ c128 upper_faddeeva(c128 z) {
  const f64 x = z.re, y = z.im, norm = x * x + y * y, offset = 2 * x - rint(2 * x);
  if (op_isnan(z)) return {NOT_A_NUMBER, x == 0 ? x : NOT_A_NUMBER};
  if (op_isinf(z)) return {0, 0};
  if (norm > 1e17) return times_i(1 / ROOT_PI / z);
  const bool staggered = fabs(offset) < 0.25;
  c128 sum = staggered ? c128{0, 0} : c128{y, x} / (2 * norm);
  UNROLL for (int k = 13; k > 0; --k) {
    const f64 node = 0.5 * k, between = node - 0.25, t = staggered ? between : node;
    const f64 weight = staggered ? exp(-between * between) : exp(-node * node);
    const f64 share = weight / (((x - t) * (x - t) + y * y) * ((x + t) * (x + t) + y * y));
    sum = sum + c128{y * (norm + t * t), x * ((x - t) * (x + t) + y * y)} * share;
  }
  if (y >= 2 * PI) return sum / PI;
  const c128 wave = phasor(-2 * PI * offset) * exp(4 * PI * y);
  return sum / PI + times_gaussian(z, 2 / (staggered ? 1 + wave : 1 - wave));
}

__noinline__ c128 faddeeva(c128 z) {
  return z.im < 0 ? times_gaussian(z, {2, 0}) - upper_faddeeva(-z) : upper_faddeeva(z);
}

__noinline__ c128 complex_erfc(c128 z) {
  const c128 right = z.re < 0 ? -z : z, tail = times_gaussian(right, upper_faddeeva(times_i(right)));
  if (z.re == 0) return {1, isinf(z.im) ? -z.im : tail.im};
  return z.re < 0 ? 2 - tail : tail;
}

__noinline__ c128 complex_erf(c128 z) {
  if (!(size_of(z) < 1)) return z.re < 0 ? complex_erfc(-z) - 1 : 1 - complex_erfc(z);
  c128 sum{0, 0};
  UNROLL for (int k = 18; k >= 0; --k) sum = 1.0 / (2 * k + 1) - sum * (z * z) * (1.0 / (k + 1));
  return z * sum * (2 / ROOT_PI);
}

INLINE c128 complex_erfi(c128 z) { return over_i(complex_erf(times_i(z))); }

__noinline__ c128 dawson(c128 z) {
  if (z.im == 0) return {upper_faddeeva(z).im * (ROOT_PI / 2), z.im};
  if (size_of(z) < 1) return times_gaussian(z, complex_erfi(z)) * (ROOT_PI / 2);
  const c128 upper = z.im < 0 ? -z : z, gap = times_gaussian(upper, {1, 0}) - upper_faddeeva(upper);
  return times_i(gap) * copysign(ROOT_PI / 2, z.im);
}

}  // namespace special

COMPLEX op_special_wofz(Complex<T> z) { return cast<Complex<T>>(special::faddeeva(cast<c128>(z))); }
COMPLEX op_special_complex_erf(Complex<T> z) { return cast<Complex<T>>(special::complex_erf(cast<c128>(z))); }
COMPLEX op_special_complex_erfc(Complex<T> z) { return cast<Complex<T>>(special::complex_erfc(cast<c128>(z))); }
COMPLEX op_special_complex_erfi(Complex<T> z) { return cast<Complex<T>>(special::complex_erfi(cast<c128>(z))); }
COMPLEX op_special_complex_erfcx(Complex<T> z) { return op_special_wofz(Complex<T>{-z.im, z.re}); }
COMPLEX op_special_complex_dawsn(Complex<T> z) { return cast<Complex<T>>(special::dawson(cast<c128>(z))); }
COMPLEX op_special_complex_ndtr(Complex<T> z) {
  using namespace special;
  return cast<Complex<T>>(complex_erfc(cast<c128>(z) * -sqrt(0.5)) / 2);
}
GENERIC T op_special_erfi(T x) { return special::complex_erfi({x, 0}).re; }
GENERIC T op_special_dawsn(T x) { return special::dawson({x, 0}).re; }
