// Rejection samplers of real values, mirrored by host/random_samplers.py.
// Each test is written so that NaN passes it: no parameter can make a loop endless.
#include "ops/random.cuh"

namespace philox {

// Marsaglia and Tsang's method needs a shape of 1 or more. Below that it draws for shape + 1, and
// the caller multiplies by the second result, a uniform, to the power 1 / shape.
static __noinline__ Pair<f64> raised_gamma(Cell cell, f64 shape) {
  const f64 d = (shape < 1 ? shape + 1 : shape) - 1.0 / 3, c = 1 / sqrt(9 * d);
  for (u32 turn = 0;; turn += 2) {
    const f64 z = cell.normal(turn), t = c * z;
    if (t <= -1) continue;
    const Pair<f64> u = cell.uniforms(turn + 1);
    const f64 excess = t * (3 + t * (3 + t));  // (1 + t)**3 - 1
    if (u.first >= 1 - 0.0331 * (z * z) * (z * z) &&
        log(u.first) > z * z / 2 + d * (3 * log1p(t) - excess)) continue;
    return {d * ((1 + t) * (1 + t) * (1 + t)), u.second};
  }
}

// The envelope is a wrapped Cauchy, drawn by its half angle so that no kappa loses precision.
static __noinline__ f64 von_mises(Cell cell, f64 kappa) {
  const f64 b = 1 + 1 / (2 * kappa + hypot(1.0, 2 * kappa)), width = 1 / sqrt(1 + 4 * kappa / b);
  for (u32 turn = 0;; ++turn) {
    const Pair<f64> u = cell.uniforms(turn);
    const f64 t = width * tan(PI * (u.first - 0.5));
    const f64 y = 2 * kappa * (t * t / (1 + t * t)) + b / 2;
    if (!(u.second > y * exp(1 - y))) return 2 * atan(t);
  }
}

}  // namespace philox

INLINE f64 op_random_gamma(i64 position, u64 key, u32 stream, f64 shape) {
  const philox::Pair<f64> draw = philox::raised_gamma({position, key, stream}, shape);
  return shape < 1 ? draw.first * exp(log(draw.second) / fabs(shape)) : draw.first;
}

// Finite for any positive shape, where the variate itself would underflow.
INLINE f64 op_random_log_gamma(i64 position, u64 key, u32 stream, f64 shape) {
  const philox::Pair<f64> draw = philox::raised_gamma({position, key, stream}, shape);
  if (shape == 0) return -INF;
  return log(draw.first) + (shape < 1 ? log(draw.second) / fmax(shape, 1e-306) : 0);
}

INLINE f64 op_random_vonmises(i64 position, u64 key, u32 stream, f64 kappa) {
  return philox::von_mises({position, key, stream}, kappa);
}
