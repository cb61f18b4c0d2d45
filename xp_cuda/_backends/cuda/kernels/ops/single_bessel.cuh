// The float32 form of I in special_bessel.cuh. J and Y cancel more digits at their zeros than a pair has.

namespace single {

// I(x) / x**ORDER, of s = (x / 8)**2 up to 1.
template <int ORDER> INLINE Two bessel_series(Two s) {
  if constexpr (ORDER == 0) return paired_polynomial<8>(s,
      0.999999999993, 16.0000000039, 63.9999996937, 113.77778648, 113.777658269, 72.8186954319,
      32.3591839866, 10.580271332, 2.6179001, 0.5510961, 0.061758988, 0.01976532);
  else return paired_polynomial<8>(s,
      0.499999999999, 4.00000000032, 10.6666666452, 14.2222227616, 11.3777710691, 6.0681956106,
      2.31146910868, 0.66105368708, 0.14573067, 0.027309936, 0.0029220928, 0.0008005126);
}

// I(x) * sqrt(x) / exp(x), of r = 1 / x up to 1/8.
template <int ORDER> INLINE Two bessel_envelope(Two r) {
  if constexpr (ORDER == 0) return paired_polynomial<1>(r,
      0.398942280859, 0.049867436, 0.028093446, 0.027290458, 0.08461356, -0.30259615, 1.8210143);
  else return paired_polynomial<1>(r,
      0.398942279868, -0.14960295, -0.04680038, -0.038701314, -0.1028546, 0.3343358, -2.0687754);
}

template <int ORDER> __noinline__ f32 bessel_i(f32 argument, bool scaled) {
  const f32 x = fabs(argument);
  const bool small = x < 8;
  Two value = small ? bessel_series<ORDER>(exact_product(x / 8, x / 8))
                    : bessel_envelope<ORDER>({rough_inverse(x), 0}) / root_of({x, 0});
  int exponent = 0;
  if (small == scaled) value = value * exponential({scaled ? -x : fmin(x, 100.0f), 0}, exponent);
  const f32 size = shifted(rounded_product(renormalized(value), ORDER && small ? x : 1), exponent);
  const f32 result = !isfinite(x) ? (scaled ? 1 / x : x - x) : !scaled && x > 100 ? f32(INF) : size;
  return ORDER ? copysign(result, argument) : result;
}

}  // namespace single
