// The float32 forms of special_normal.cuh.

namespace single {

// From 1 up, the complement is too small for the error of CUDA's `exp` to matter.
ON_DEMAND INLINE f32 error_function(f32 x) {
  const Two ratio = paired_polynomial<2>(exact_product(x, x),
      1.12837916569, -0.376126255674, 0.112835824, -0.026853705, 0.0051881312, -0.0008008509, 7.848395e-05);
  const f32 t = fmin(fabs(x), 4.0f) - 1, fall = t * polynomial(t,
      -2.6389675, -0.84310645, -0.041570134, 0.010069179, -0.0020473243, 0.00031718926, -3.2278796e-05,
      1.5760453e-06);
  const f32 far = fma(-0.157299207f, exp(fall), 1.0f);
  return copysign(fabs(x) >= 1 ? far : fma(ratio.hi, x, ratio.lo * x), x);
}

// exp(x**2) * erfc(x), from 0 to 2**40.
ON_DEMAND INLINE Two scaled_tail(Two x) {
  const Two v = Two{2, 0} / (x + 2.0f);
  return v * paired_polynomial<3>(renormalized(v - 0.5f),
      0.510791352408, 0.68716066872, 0.558944234715, 0.14577085, -0.17208679, -0.103734255, 0.0989042,
      0.054611746, -0.084656425, -0.016683351, 0.071685836, -0.0029922596, -0.03803556);
}

// erfc(abs(x)), or if NORMAL the probability that a standard normal value is beyond abs(x).
template <bool NORMAL> INLINE Two upper_tail(f32 x, Two& scaled) {
  const f32 size = fmin(fabs(x), 0x1p16f), near = fmin(size, NORMAL ? 15.0f : 11.0f);
  scaled = scaled_tail(NORMAL ? pair_of<f32>(0.7071067811865476) * size : Two{size, 0});
  int exponent;
  const Two tail = scaled * exponential(exact_product(near, NORMAL ? -0.5f * near : -near), exponent);
  return shifted(renormalized(tail), exponent - NORMAL);
}

// erfc(x), or if NORMAL the probability of a value above x.
template <bool NORMAL> INLINE f32 survival(f32 x) {
  Two scaled;
  const Two tail = upper_tail<NORMAL>(x, scaled), rest = pair_sum(NORMAL ? 1.0f : 2.0f, -tail.hi);
  return x < 0 ? rest.hi + (rest.lo - tail.lo) : x != x ? x : tail.hi;
}

ON_DEMAND INLINE f32 scaled_complement(f32 x) {
  if (!isfinite(x)) return x > 0 ? 0 : -x;
  if (x > 0x1p40f) return rounded_pair(pair_of<f32>(0.5641895835477563) / Two{x * 0x1p-64f, 0}) * 0x1p-64f;
  const Two tail = scaled_tail({fabs(x), 0});
  if (x >= 0) return tail.hi + tail.lo;
  if (x < -10) return INF;
  int exponent;
  const Two growth = exponential(exact_product(x, x), exponent);
  const Two difference = growth - tail * bounded_two_to(-1 - exponent);
  return shifted(difference.hi + difference.lo, exponent + 1);
}

ON_DEMAND INLINE f32 log_ndtr(f32 x) {
  Two scaled;
  const Two tail = upper_tail<true>(x, scaled);
  const Two logarithm = log_of_one_plus(x > 0 ? -tail : renormalized(scaled * 0.5f - 1.0f));
  return x > 0 ? logarithm.hi : rounded_pair(logarithm + exact_product(x, -0.5f * x));
}

// The x at which erf(x) is y, given also 1 - y**2, which is positive.
ON_DEMAND INLINE Two inverse_error(Two y, Two complement) {
  const Two w = -log_of(renormalized(complement));
  if (w.hi < 6) {
    return y * paired_polynomial<2>(w - 3.0f,
        1.62354201014, 0.241630395153, -0.005738165, -0.0008361597, 0.000195101, -1.2732221e-05,
        -1.7672145e-06, 4.5493658e-07, -1.9462739e-08, -6.249045e-09, 6.767928e-10, 3.305436e-11);
  }
  const Two root = root_of(w);
  const Two x = root + paired_polynomial<1>(pair_sum(-0.25f, rough_inverse(root.hi)),
      -0.160216422908, -0.1519188, 0.9286093, -1.4999102, 2.4955115, -6.4155326, 13.789584, -68.69732,
      122.92328, 235.94452, 3491.2456, -16517.14);
  return y.hi < 0 ? -x : x;
}

// Its value at the ends of the domain, and beyond them.
INLINE f32 endless(bool is_end, f32 sign) { return is_end ? copysign(f32(INF), sign) : f32(NOT_A_NUMBER); }

ON_DEMAND INLINE f32 inverse_error(f32 y) {
  const Two x = inverse_error({y, 0}, -exact_product(y, y) + 1.0f);
  return fabs(y) < 1 ? copysign(x.hi + x.lo, y) : endless(fabs(y) == 1, y);
}

// `scale` times the x at which erfc(x) is q.
ON_DEMAND INLINE f32 inverse_complement(f32 q, Two scale) {
  const Two x = inverse_error(exact_sum(1.0f, -q), pair_sum(2.0f, -q) * q) * scale;
  return (q > 0) & (q < 2) ? x.hi + x.lo : endless((q == 0) | (q == 2), (1 - q) * scale.hi);
}

}  // namespace single
