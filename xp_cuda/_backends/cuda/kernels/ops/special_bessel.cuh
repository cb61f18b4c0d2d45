// Bessel functions of orders 0 and 1.
#include "ops/single_bessel.cuh"

namespace special {

// I(x), times exp(-|x|) if scaled: the power series, or from 20 up the asymptotic one.
template <int ORDER> __noinline__ f64 bessel_i(f64 argument, bool scaled) {
  const f64 x = fabs(argument), inverse_root_two_pi = 0.3989422804014327;
  const bool small = x < 20;
  f64 sum = 1, term = 1;
  for (int k = 1; k < 40 && fabs(term) > sum * 0x1p-55; ++k) {
    const int odd = 2 * k - 1;
    sum += term *= small ? x * x / (4 * k * (k + ORDER)) : (odd * odd - 4 * ORDER) / (8 * k * x);
  }
  sum *= !small ? inverse_root_two_pi / sqrt(x) : ORDER ? x / 2 : 1;
  if (small == scaled) sum *= exp(scaled ? -x : x);
  return ORDER ? copysign(sum, argument) : sum;
}

template <int ORDER> INLINE f32 bessel_i(f32 x, bool scaled) { return single::bessel_i<ORDER>(x, scaled); }

// K(x) for x <= 1, from the series whose terms carry harmonic numbers.
template <int ORDER> INLINE f64 bessel_k_series(f64 x) {
  const f64 log_two_less_euler = 0.11593151565841245;
  f64 sum = 0, term = 1, weight = log_two_less_euler - log(x);
  UNROLL for (int k = 1; k <= 11; ++k) {
    sum += term * (weight + 0.5 * ORDER / k);
    term *= x * x * (0.25 / (k * (k + ORDER)));
    weight += 1.0 / k;
  }
  return ORDER ? 1 / x - x / 2 * sum : sum;
}

// exp(x) K(x) = sqrt(2 / x) times the integral over s > 0 of
// exp(-s^2) (1 + ORDER s^2 / x) / sqrt(1 + s^2 / 2x). For x > 1 the integrand is analytic so far
// from the real axis that the trapezoidal rule is exact to rounding.
template <int ORDER> INLINE f64 bessel_k_integral(f64 x) {
  const f64 step = 0.1875, r = 1 / x;
  f64 sum = 0;
  for (int k = 35; k > 0; --k) {
    const f64 square = k * k * (step * step);
    sum += exp(-square) * (1 + ORDER * square * r) / sqrt(1 + square * r / 2);
  }
  return (sum + 0.5) * step / sqrt(x / 2);
}

// K(x), times exp(x) if scaled.
template <int ORDER> __noinline__ f64 bessel_k(f64 x, bool scaled) {
  if (x == 0) return INF;
  if (x > 1) return bessel_k_integral<ORDER>(x) * (scaled ? 1 : exp(-x));
  return bessel_k_series<ORDER>(x) * (scaled ? exp(x) : 1);
}

// CUDA's J and Y are off by up to 5e-12 when x is large. From here on, Hankel's expansion is exact.
constexpr f64 HANKEL_FROM = 50;

// J, or Y if second, by DLMF 10.17.3 and 10.17.4. At infinity it gives NaN, as SciPy does.
template <int ORDER> __noinline__ f64 far_wave(f64 x, bool second) {
  const f64 r = 1 / x, sine = sin(x), cosine = cos(x), inverse_root_pi = 0.5641895835477563;
  f64 sums[2] = {}, term = 1;
  UNROLL for (int k = 1; k <= 13; ++k) {
    term *= r * ((k & 1 ? 1 : -1) * (4 * ORDER - (2 * k - 1) * (2 * k - 1)) / (8.0 * k));
    sums[k & 1] += term;
  }
  const f64 c = ORDER ? sine - cosine : sine + cosine, s = ORDER ? -sine - cosine : sine - cosine;
  return (second ? s + (s * sums[0] + c * sums[1]) : c + (c * sums[0] - s * sums[1])) * inverse_root_pi / sqrt(x);
}

template <int ORDER> __noinline__ f64 bessel_j(f64 x) {
  if (fabs(x) >= HANKEL_FROM) return far_wave<ORDER>(fabs(x), false) * (ORDER && x < 0 ? -1 : 1);
  return ORDER ? j1(x) : j0(x);
}

template <int ORDER> INLINE f32 bessel_j(f32 x) {
  const f32 value = single::bessel_j<ORDER>(x);
  return value == value || x != x ? value : bessel_j<ORDER>((f64)x);
}

template <int ORDER> __noinline__ f64 bessel_y(f64 x) {
  return x >= HANKEL_FROM ? far_wave<ORDER>(x, true) : ORDER ? y1(x) : y0(x);
}

}  // namespace special

GENERIC T op_special_j0(T x) { return special::bessel_j<0>(x); }
GENERIC T op_special_j1(T x) { return special::bessel_j<1>(x); }
GENERIC T op_special_y0(T x) { return special::bessel_y<0>(x); }
GENERIC T op_special_y1(T x) { return special::bessel_y<1>(x); }
GENERIC T op_special_i0(T x) { return special::bessel_i<0>(x, false); }
GENERIC T op_special_i1(T x) { return special::bessel_i<1>(x, false); }
GENERIC T op_special_i0e(T x) { return special::bessel_i<0>(x, true); }
GENERIC T op_special_i1e(T x) { return special::bessel_i<1>(x, true); }
GENERIC T op_special_k0(T x) { return special::bessel_k<0>(x, false); }
GENERIC T op_special_k1(T x) { return special::bessel_k<1>(x, false); }
GENERIC T op_special_k0e(T x) { return special::bessel_k<0>(x, true); }
GENERIC T op_special_k1e(T x) { return special::bessel_k<1>(x, true); }
