// Bessel functions of a real order and a complex argument. Each is a sum of multiples of I and K at
// a point of the right half plane: DLMF 10.27 and 10.34.

#include "ops/special_cylinder.cuh"

namespace special {

// I(z) = i exp(exponent + z.re), and K(z) = k exp(-exponent - z.re).
struct Modified { c128 i, k; f64 exponent; };

INLINE c128 complex_leg(f64 v, c128 z) { return op_sqrt<f64>({z.re, z.im + v}) * op_sqrt<f64>({z.re, z.im - v}); }

// DLMF 10.41.3 and 10.41.4, in the first quadrant. Past the Stokes line that leaves the turning
// point iv, I gains a multiple of K.
__noinline__ Modified debye_modified(f64 v, c128 z) {
  const c128 s = complex_leg(v, z), r = 1 / s, square = (v * r) * (v * r), bend = v / (s + z);
  const c128 logarithm = size_of(z) < 1e-200 ? op_log(v + s) - op_log(z) : op_log1p(v * (1 + bend) / z);
  const c128 excess = v * (bend - logarithm), wave = phasor(z.im) * phasor(excess.im), root = op_sqrt(r);
  const EvenAndOdd<c128> sums = debye_sums(square, r, 1);
  const c128 k = (sums.even - sums.odd) * root * op_conjugate(wave);
  c128 i = (sums.even + sums.odd) * root * wave;
  const f64 growth = excess.re + z.re;
  if (growth > -1 && excess.im + z.im > v * HALF_PI) i = i + times_i(half_turns(v) * k) * exp(-2 * growth);
  return {i * sqrt(0.5 / PI), k * sqrt(PI / 2), excess.re};
}

// exp(z.re) K of the orders mu and mu + 1.
INLINE Neighbours<c128> lowest_modified(f64 mu, c128 z, f64 size) {
  if (size > 1.5 || mu == -0.5) {
    const Neighbours<c128> k = tricomi_recurrence(mu, z, 12 + int(350 / fmax(size + z.re, 1.5)));
    const c128 scale = phasor(-z.im) * sqrt(PI / 2) / op_sqrt(z);
    return {k.lower * scale, k.upper * scale};
  }
  const c128 logarithm = op_log(z) - LN2, power = phasor(mu * logarithm.im) * power_of_half(size, mu);
  const Neighbours<c128> k = temme_series(mu, z * z / 4, power, logarithm);
  return {k.lower * exp(z.re), k.upper * (2 * exp(z.re)) / z};
}

// For v >= 0, and z in the first quadrant.
__noinline__ Modified modified_pair(f64 v, c128 z) {
  if (debye_holds(v, op_absolute(complex_leg(v, z)))) return debye_modified(v, z);
  if (v > 1e15) return {{NOT_A_NUMBER, 0}, {NOT_A_NUMBER, 0}, 0};
  const f64 size = op_absolute(z), below = last_debye_order(size);
  f64 steps = below > 1 ? fmax(ceil(v - below), 0.0) : floor(v + 0.5), order = v - steps, exponent = 0;
  Neighbours<c128> k;
  if (below > 1) {
    const Modified first = debye_modified(order, z), second = debye_modified(order + 1, z);
    exponent = first.exponent, k = {first.k, second.k * exp(exponent - second.exponent)};
  } else {
    k = lowest_modified(order, z, size);
  }
  for (; steps > 0; --steps) k = {k.upper, k.upper * (2 * ++order / z) + k.lower};
  if (ascends_quickly(v, size)) {
    const c128 sum = ascending_sum(v, z * z / 4) * phasor(v * atan2(z.im, z.re));
    return {sum * (leading_term(v, size) * exp(-z.re)), k.lower, 0};
  }
  c128 ratio{0, 0};
  for (f64 n = ceil(fmax(size - v, 0.0)) + ratio_steps(size); n > 0; --n) ratio = z / (2 * (v + n) + z * ratio);
  return {1 / (z * (k.upper + ratio * k.lower)), k.lower, exponent};
}

INLINE c128 weighted_term(c128 weight, c128 value, f64 a, f64 b) {
  if (weight.re == 0 && weight.im == 0) return weight;
  const c128 product = weight * value;
  return {times_exp(product.re, a, b), times_exp(product.im, a, b)};
}

// KIND is the letter of J, Y, I or K.
template <char KIND> __noinline__ c128 complex_bessel(f64 v, c128 argument, bool scaled) {
  if (!isfinite(v) || !op_isfinite(argument)) return {NOT_A_NUMBER, NOT_A_NUMBER};
  const c128 z{argument.re, fabs(argument.im)};
  constexpr bool MODIFIED = KIND == 'i' || KIND == 'k';
  if (z.re == 0 && z.im == 0) return {at_zero<KIND>(v), 0};
  // The function is of_i I(w) + of_k K(w), where w is -iz, z or -z.
  const bool left = z.re < 0;
  const f64 order = fabs(v), reflection = v < 0 ? 2 / PI * half_turns(order).im : 0;
  c128 of_i = half_turns(MODIFIED ? left * v : v / 2), of_k = of_i * reflection;
  if constexpr (KIND == 'y') {
    of_k = half_turns(-order / 2) * (-2 / PI * (v < 0 ? half_turns(order).re : 1));
    of_i = times_i(of_i);
  } else if constexpr (KIND == 'k') {
    const c128 turn = phasor(scaled * z.im);
    of_i = turn * c128{0, -PI * left}, of_k = turn * half_turns(-order * left);
  }
  const c128 w = MODIFIED ? c128{fabs(z.re), z.im} : c128{z.im, fabs(z.re)};
  const Modified m = modified_pair(order, w);
  const f64 shift = !scaled ? 0 : KIND == 'k' ? z.re : -w.re;
  const c128 value = weighted_term(of_i, conjugate_if(left == MODIFIED, m.i), m.exponent, shift + w.re) +
                     weighted_term(of_k, conjugate_if(left == MODIFIED, m.k), -m.exponent, shift - w.re);
  return z.im == 0 && !left ? c128{value.re, 0} : conjugate_if(argument.im < 0, value);
}

// Adding zero to a part clears its sign, so that both factors take the same side of the cut.
template <char KIND> INLINE c128 complex_spherical(i64 n, c128 z) {
  if (n < 0) return {NOT_A_NUMBER, NOT_A_NUMBER};
  if (z.re == 0 && z.im == 0) return {KIND == 'j' || KIND == 'i' ? f64(n == 0) : NOT_A_NUMBER, 0};
  if (isinf(z.re) && z.im == 0) {
    if (KIND == 'i') return {n & 1 ? z.re : INF, 0};
    return {KIND == 'k' && z.re < 0 ? -INF : 0, 0};
  }
  if (isinf(z.im) && (KIND == 'j' || KIND == 'y')) return {INF, INF};
  const c128 value = complex_bessel<KIND>(n + 0.5, z, false) * sqrt(PI / 2) / op_sqrt<f64>({z.re, z.im + 0});
  return {value.re, z.im == 0 ? 0 : value.im};
}

}  // namespace special

#define OF_COMPLEX(formula) { using namespace special; const c128 z = cast<c128>(x); return cast<Complex<T>>(formula); }
COMPLEX op_special_complex_jv(T v, Complex<T> x) OF_COMPLEX(complex_bessel<'j'>(v, z, false))
COMPLEX op_special_complex_yv(T v, Complex<T> x) OF_COMPLEX(complex_bessel<'y'>(v, z, false))
COMPLEX op_special_complex_iv(T v, Complex<T> x) OF_COMPLEX(complex_bessel<'i'>(v, z, false))
COMPLEX op_special_complex_kv(T v, Complex<T> x) OF_COMPLEX(complex_bessel<'k'>(v, z, false))
COMPLEX op_special_complex_jve(T v, Complex<T> x) OF_COMPLEX(complex_bessel<'j'>(v, z, true))
COMPLEX op_special_complex_yve(T v, Complex<T> x) OF_COMPLEX(complex_bessel<'y'>(v, z, true))
COMPLEX op_special_complex_ive(T v, Complex<T> x) OF_COMPLEX(complex_bessel<'i'>(v, z, true))
COMPLEX op_special_complex_kve(T v, Complex<T> x) OF_COMPLEX(complex_bessel<'k'>(v, z, true))
COMPLEX op_special_complex_spherical_jn(i64 n, Complex<T> x) OF_COMPLEX(complex_spherical<'j'>(n, z))
COMPLEX op_special_complex_spherical_yn(i64 n, Complex<T> x) OF_COMPLEX(complex_spherical<'y'>(n, z))
COMPLEX op_special_complex_spherical_in(i64 n, Complex<T> x) OF_COMPLEX(complex_spherical<'i'>(n, z))
COMPLEX op_special_complex_spherical_kn(i64 n, Complex<T> x) OF_COMPLEX(complex_spherical<'k'>(n, z))
