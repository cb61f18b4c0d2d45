// The zeta functions of Riemann and Hurwitz.

#include "ops/special_loggamma.cuh"

namespace special {

__noinline__ f64 inverse_power(f64 x, f64 s) { return pow(x, -s); }
INLINE c128 inverse_power(f64 x, c128 s) { return phasor(-s.im * log(x)) * inverse_power(x, s.re); }

// A bound on what the corrections leave out, over the term at `far`. A complex s has none so simple.
INLINE f64 neglected(c128, f64) { return INF; }
INLINE f64 neglected(f64 s, f64 far) {
  const f64 r = (s + STIRLING_TERMS) / (2 * PI * far), fourth = r * r * (r * r);
  static_assert(STIRLING_TERMS == 8);
  return r * (fourth * fourth) * (fourth * fourth);
}

// The Euler-Maclaurin formula, for Re s >= 0 and q > 0. The caller knows s - 1 more exactly.
template <class Z> __noinline__ Z zeta_sum(Z s, Z excess, f64 q) {
  Z sum = cast<Z>(0.0), term = inverse_power(q, s);
  f64 far = q;
  for (int k = 1; far < 10 + 1.5 * size_of(s); ++k) {
    sum = sum + term;
    far = q + k, term = inverse_power(far, s);
    if (!(size_of(term) * (1 + far / fabs(cast<f64>(excess))) > 0x1p-55 * size_of(sum))) return sum + term;
    if (size_of(term) * neglected(s, far) < 0x1p-55 * size_of(sum)) break;
  }
  Z corrections = cast<Z>(0.5), factor = s / far;  // (s)(s + 1)...(s + 2k) / ((2k)! far^(2k + 1))
  const f64 inverse = 1 / far;
  UNROLL for (int k = 0; k < STIRLING_TERMS; ++k) {
    corrections = corrections + STIRLING[k] * factor;
    factor = factor * ((s + (2 * k + 1)) * inverse) * ((s + (2 * k + 2)) * inverse) * (1.0 / ((2 * k + 1) * (2 * k + 2)));
  }
  return sum + term * corrections + inverse_power(far, excess) / excess;
}

INLINE f64 hurwitz_zeta(f64 s, f64 q) {
  if (s == 1) return INF;
  if (!(s > 1) || q != q) return NOT_A_NUMBER;
  if (s == INF && q > 0) return pow(q, -s);
  if (q > 0) return zeta_sum(s, s - 1, q);
  if (is_pole(q)) return INF;
  if (s != floor(s) || s == INF) return NOT_A_NUMBER;
  const f64 negative_terms = zeta_sum(s, s - 1, ceil(q) - q) - zeta_sum(s, s - 1, 1 - q);
  return zeta_sum(s, s - 1, q - floor(q)) + (is_odd(s) ? -negative_terms : negative_terms);
}

__noinline__ f64 riemann_zeta(f64 s) {
  if (!isfinite(s)) return s > 0 ? 1 : NOT_A_NUMBER;
  if (fabs(s) < 1e-20) return -0.5;
  if (s > 0) return zeta_sum(s, s - 1, 1);
  // DLMF 25.4.2, with Gamma(1 + t) as two factors that do not overflow before the result does.
  const f64 t = -s, sine = half_turns(s / 2).im;
  if (sine == 0 || t > 300) return sine == 0 ? 0 : sine * INF;
  const f64 root = pow(PI, -t / 2), first = tgamma(t / 2 + 0.5) * root, second = t / 2 * tgamma(t / 2) * root;
  return sine * zeta_sum(1 + t, t, 1) / (PI * sqrt(PI)) * first * second;
}

// The sum takes a step for each unit of the imaginary part, so that has a limit.
__noinline__ c128 complex_zeta(c128 argument) {
  if (argument.im == 0) return {riemann_zeta(argument.re), 0};
  const c128 s{argument.re, fabs(argument.im)};
  if (!op_isfinite(s) || (s.im > 1e7 && s.re < 8)) return {NOT_A_NUMBER, NOT_A_NUMBER};
  if (s.re >= 0) return conjugate_if(argument.im < 0, zeta_sum(s, s - 1, 1));
  // DLMF 25.4.2, with 2 sin(pi s / 2) = -i exp(-i pi s / 2) expm1(i pi s).
  const c128 ripple = op_expm1(c128{-s.im, s.re - 2 * rint(s.re / 2)} * PI);
  const c128 growth = log_gamma(1 - s) + (s - 1) * LOG_TWO_PI;
  const c128 w = over_i(ripple) * half_turns(-s.re / 2) * phasor(growth.im) * zeta_sum(1 - s, -s, 1);
  return conjugate_if(argument.im < 0, scaled_by_exp(1.0, growth.re + HALF_PI * s.im, w.re, w.im));
}

}  // namespace special

GENERIC T op_special_zeta(T s) { return special::riemann_zeta(s); }
COMPLEX op_special_complex_zeta(Complex<T> s) { return cast<Complex<T>>(special::complex_zeta(cast<c128>(s))); }
GENERIC T op_special_zeta(T s, T q) { return special::hurwitz_zeta(s, q); }
