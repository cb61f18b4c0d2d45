// The float32 forms of special_logistic.cuh.

namespace single {

// exp(-abs(x)), which from 108 up is nothing to a float32.
ON_DEMAND INLINE Two decay(f32 x, int& exponent) {
  return exponential({fabs(x) > 108 ? -108 : -fabs(x), 0}, exponent);
}

ON_DEMAND INLINE f32 expit(f32 x) {
  int exponent;
  const Two odds = decay(x, exponent);
  const f32 scale = two_to(exponent + 32) * 0x1p-32f;  // which may be subnormal
  const Two sum = pair_sum(1.0f, odds.hi * scale);
  const Two ratio = (x < 0 ? odds : Two{1, 0}) / Two{sum.hi, fma(odds.lo, scale, sum.lo)};
  return (ratio.hi + ratio.lo) * (x < 0 ? scale : 1);
}

ON_DEMAND INLINE f32 log_expit(f32 x) {
  int exponent;
  const Two odds = decay(x, exponent);
  return -rounded_pair(log_of_one_plus(shifted(odds, exponent)) + (x > 0 ? 0 : -x));
}

ON_DEMAND INLINE f32 logit(f32 x) {
  const f32 usual = log_of_ratio(x, pair_sum(1.0f, -x)).hi;
  return (x > 0) & (x < 1) ? usual : x == 0 ? f32(-INF) : x == 1 ? f32(INF) : f32(NOT_A_NUMBER);
}

ON_DEMAND INLINE f32 times_log(f32 x, f32 y) {
  const Two usual = log_of(y);
  return rounded_product(has_finite_logarithm(y) ? usual : Two{infinite_logarithm(y), 0}, x);
}

ON_DEMAND INLINE f32 times_log1p(f32 x, f32 y) {
  const Two usual = log_of_one_plus({y, 0});
  return rounded_product(has_finite_logarithm(1 + y) ? usual : Two{infinite_logarithm(1 + y), 0}, x);
}

// Of positive numbers.
ON_DEMAND INLINE f32 times_log_of_ratio(f32 x, f32 y) {
  if (isinf(x) || isinf(y)) return x - y;
  return rounded_product(log_of_ratio(x, {y, 0}), x);
}

}  // namespace single
