// The exponential integrals, and the complete elliptic ones.

#include "ops/special_arithmetic.cuh"

namespace special {

constexpr f64 ASYMPTOTIC_FROM = 42;

// Ein(z) = E1(z) + log(z) + Euler's constant, by DLMF 6.6.4.
template <class Z> INLINE Z entire_integral(Z z) {
  Z sum = z, term = z;
  for (int k = 2; size_of(term) > 0x1p-55 * size_of(sum); ++k) {
    term = term * z * (-1.0 / k);
    sum = sum + term * (1.0 / k);
  }
  return sum;
}

// exp(z) E1(z), by the even part of DLMF 6.9.1.
template <class Z> INLINE Z integral_fraction(Z z, int steps) {
  Z tail = cast<Z>(0.0);
  for (int k = steps; k > 0; --k) tail = f64(k * k) / (z + (2 * k + 1) - tail);
  return 1 / (z + 1 - tail);
}

// The same, by DLMF 6.12.1.
template <class Z> INLINE Z integral_expansion(Z z) {
  const Z r = 1 / z;
  Z sum = cast<Z>(1.0);
  for (int k = 40; k > 0; --k) sum = 1 - k * r * sum;
  return sum * r;
}

__noinline__ f64 exp1(f64 x) {
  if (x > 1) return integral_fraction(x, 8 + int(100 / x)) * exp(-x);
  return x >= 0 ? entire_integral(x) - EULER - log(x) : NOT_A_NUMBER;
}

__noinline__ f64 expi(f64 x) {
  if (!(x > 0)) return -exp1(-x);
  if (x > ASYMPTOTIC_FROM) return x == INF ? x : -integral_expansion(-x) * exp(x / 2) * exp(x / 2);
  // Summed as its difference from the root, in terms that all have one sign.
  const f64 root = 0.3725074107813666, root_rest = 1.3140183414386028e-17, h = (x - root) - root_rest;
  f64 sum = x < root / 2 ? log(x) - log(root) : log1p(h / root), term = h, power = h;
  for (f64 k = 1, inverse = 1; fabs(term) > 0x1p-55 * fabs(sum); ++k) {
    sum += term * inverse, inverse = 1 / (k + 1);
    term = (term * x + power * root) * inverse, power *= root * inverse;
  }
  return sum;
}

__noinline__ c128 complex_exp1(c128 z) {
  // The series cancels by exp(lean), and the fraction needs 1 / lean steps.
  const f64 size = hypot(z.re, z.im), lean = size + z.re;
  if (!isfinite(size)) return {NOT_A_NUMBER, NOT_A_NUMBER};
  if (lean < 2 && size < ASYMPTOTIC_FROM) return entire_integral(z) - EULER - op_log(z);
  const c128 scaled = lean < 2 ? integral_expansion(z) : integral_fraction(z, 8 + int(200 / lean));
  const c128 turned = scaled * phasor(-z.im), value = scaled_by_exp(1.0, -z.re, turned.re, turned.im);
  return lean < 2 ? c128{value.re, (z.im == 0 ? 0 : value.im) - copysign(PI, z.im)} : value;
}

INLINE c128 complex_expi(c128 z) {
  if (z.im == 0) return {expi(z.re), 0};
  return c128{0, copysign(PI, z.im)} - complex_exp1(-z);
}

// K, or E, of the parameter 1 - p, by the arithmetic-geometric mean: DLMF 19.8.5 and 19.8.6.
__noinline__ f64 complete_elliptic(f64 p, bool second) {
  if (!(p >= 0)) return NOT_A_NUMBER;
  if (second && (p < 1e-18 || p > 1e18)) return p < 1 ? 1 : sqrt(p);
  if (p == 0 || p == INF) return 1 / fabs(p);
  f64 a = 1, b = sqrt(p), share = (1 + p) / 2;
  for (f64 weight = 1, gap = INF; fabs(gap) > 1e-9 * a; weight *= 2) {
    const f64 mean = (a + b) / 2;
    gap = (a - b) / 2, share -= weight * gap * gap;
    b = sqrt(a * b), a = mean;
  }
  return HALF_PI / a * (second ? share : 1);
}

}  // namespace special

GENERIC T op_special_exp1(T x) { return special::exp1(x); }
GENERIC T op_special_expi(T x) { return special::expi(x); }
COMPLEX op_special_complex_exp1(Complex<T> z) { return cast<Complex<T>>(special::complex_exp1(cast<c128>(z))); }
COMPLEX op_special_complex_expi(Complex<T> z) { return cast<Complex<T>>(special::complex_expi(cast<c128>(z))); }
GENERIC T op_special_ellipk(T m) { return special::complete_elliptic(1.0 - m, false); }
GENERIC T op_special_ellipkm1(T p) { return special::complete_elliptic(p, false); }
GENERIC T op_special_ellipe(T m) { return special::complete_elliptic(1.0 - m, true); }
