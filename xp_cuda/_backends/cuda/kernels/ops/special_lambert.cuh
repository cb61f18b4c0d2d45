// Lambert's W function, on every branch.

#include "ops/special_arithmetic.cuh"

namespace special {

// W at p = sqrt(2 (e z + 1)), around the branch point: DLMF 4.13.6.
INLINE c128 lambert_series(c128 p) {
  const f64 of[] = {-1, 1, -1. / 3, 11. / 72, -43. / 540, 769. / 17280, -221. / 8505, 680863. / 43545600};
  c128 sum{0, 0};
  UNROLL for (int k = 7; k >= 0; --k) sum = sum * p + of[k];
  return sum;
}

// For z in the upper half plane, where the branches 0 and -1 meet at -1 / e.
INLINE c128 upper_lambert(c128 z, f64 k, f64 tolerance) {
  const f64 e = 2.718281828459045, inverse = 0.36787944117144233, inverse_rest = -1.2428753672788363e-17;
  if (op_isinf(z)) return {INF, atan2(z.im, z.re) + 2 * PI * k};
  if (z.re == 0 && z.im == 0) return k == 0 ? z : c128{-INF, 0};
  const c128 p = op_sqrt((z + inverse + inverse_rest) * (2 * e));
  const bool is_real = z.im == 0 && p.im == 0 && (k == 0 || (k == -1 && z.re < 0));
  c128 w;
  if ((k == 0 || k == -1) && size_of(p) < 1) {
    w = lambert_series(k == 0 ? p : -p);
    if (size_of(p) < 0.02) return w;
  } else if (k == 0 && size_of(z) < 6) {  // exact at zero and at the branch point
    w = e * z / (1 + 1 / (1 / p + (1 / (e - 1) - sqrt(0.5))));
  } else {  // DLMF 4.13.10
    const c128 first = op_log(z) + c128{0, 2 * PI * k}, second = op_log(first);
    w = is_real ? c128{first.re - log(fabs(first.re)), 0} : first - second + second / first;
  }
  for (int count = 0; count < 100; ++count) {  // Halley's method on w exp(w) - z, over exp(w)
    const c128 half = op_exp(w * -0.5), miss = w - z * half * half;
    const c128 step = miss / (w + 1 - (w + 2) / (2 * w + 2) * miss);
    w = w - step;
    if (size_of(step) <= fmax(tolerance, 1e-12) * size_of(w)) break;
  }
  return w;
}

__noinline__ c128 lambert(c128 z, i64 k, f64 tolerance) {
  if (op_isnan(z)) return z;
  // A negative zero lies below the cut, except where the branch -1 is real.
  const bool lower = z.im < 0 || (signbit(z.im) && !(k == -1 && z.re < 0 && z.re >= -exp(-1.0)));
  return conjugate_if(lower, upper_lambert({z.re, fabs(z.im)}, lower ? -f64(k) : f64(k), tolerance));
}

template <class R> INLINE R halley_step(R w, R miss) { return 2 * (w + 1) * miss / (2 * (w + 1) * (w + 1) - (w + 2) * miss); }

// The principal branch of a real x, away from the branch point. Two steps in single precision refine
// Winitzki's estimate, and one in double triples their digits.
INLINE f64 real_lambert(f64 x) {
  const f32 near = x, first = log1pf(near);
  f32 rough = first * (1 - log1pf(first) / (2 + first));
  UNROLL for (int k = 0; k < 2; ++k) rough -= halley_step(rough, rough - near * expf(-rough));
  const f64 w = rough;
  return w - halley_step(w, w - x * exp(-w));
}

}  // namespace special

COMPLEX op_special_lambertw(Complex<T> z, i64 k, T tolerance) {
  if (k == 0 && z.im == 0 && z.re > -0.3 && z.re < 1e30 && z.re != 0) return {T(special::real_lambert(z.re)), z.im};
  return cast<Complex<T>>(special::lambert(cast<c128>(z), k, tolerance));
}
