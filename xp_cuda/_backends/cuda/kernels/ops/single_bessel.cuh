// The float32 forms of I and J in special_bessel.cuh.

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

// J(x) / x**ORDER to 2**-43, of t = x**2 / 32 - 1 up to 1.
template <int ORDER> INLINE Two wave_ratio(Two t) {
  if constexpr (ORDER == 0) return paired_polynomial<10>(t,
      0.04582966485981339, 0.9303012472958432, -0.6484692830871693, -0.8080888076692173,
      1.038379461143552, -0.5074680458519645, 0.1459888485685154, -0.02847271858823202,
      0.00405807898646313, -0.0004435459770377423, 3.84732e-05, -2.7176784e-06, 1.5955955e-07,
      -7.962216e-09, 3.3691916e-10);
  else return paired_polynomial<10>(t,
      -0.05814382795598973, 0.08105866038589749, 0.1515166514379286, -0.2595948652859142,
      0.1585837643294406, -0.05474581821301223, 0.01245681437889512, -0.002029039493810699,
      0.0002494946195942342, -2.404575047213803e-05, 1.8683965e-06, -1.196685e-07, 6.472049e-09,
      -2.9581917e-10);
}

// From 8 up, J(x) is amplitude / sqrt(x) * cos(x - (2 ORDER + 1) pi / 4 + phase * 8 / x). Both are of s = (8 / x)**2.
template <int ORDER> INLINE Two wave_amplitude(Two s) {
  if constexpr (ORDER == 0) return paired_polynomial<1>(s,
      0.797884560738, -0.0007791808, 2.0136195e-05, -1.5658824e-06, 1.5962453e-07);
  else return paired_polynomial<1>(s,
      0.797884560886, 0.0023375482, -3.7629827e-05, 2.341513e-06, -2.1845499e-07);
}

template <int ORDER> INLINE Two wave_phase(Two s) {
  if constexpr (ORDER == 0) return paired_polynomial<4>(s,
      -0.015625, 0.000127156575372, -6.39557321186e-06, 7.81019696586e-07, -1.7439619e-07, 6.018914e-08,
      -2.639259e-08, 1.1286763e-08, -3.5275025e-09, 5.463506e-10);
  else return paired_polynomial<4>(s,
      0.046875, -0.000320434570142, 1.13189161163e-05, -1.12973562949e-06, 2.2758623e-07, -7.4261706e-08,
      3.1580583e-08, -1.3294424e-08, 4.121971e-09, -6.3570726e-10);
}

// It gives NaN where it needs doubles: from 2**20 up, and so near a zero that a pair's digits have cancelled.
template <int ORDER> __noinline__ f32 bessel_j(f32 argument) {
  constexpr f32 NEAR_ZERO = 0x1p-16f;
  const f32 x = fabs(argument);
  if (x < 8) {
    const Two ratio = wave_ratio<ORDER>(renormalized(exact_product(x, x / 32) - 1.0f));
    return fabs(ratio.hi) > NEAR_ZERO ? rounded_product(renormalized(ratio), ORDER ? argument : 1) : f32(NOT_A_NUMBER);
  }
  constexpr f64 PI = 3.141592653589793;
  const Two r = Two{8, 0} / Two{x, 0}, s = r * r;
  const f32 lead = 0.25f - 0.5f * ORDER, turns = rint(fma(x, f32(1 / PI), lead));
  const Two taken = exact_product((f32)PI, turns - lead), more = pair_of<f32>(PI - (f32)PI, 1.2246467991473532e-16);
  Two angle = exact_sum(x - taken.hi, -taken.lo) - more * (turns - lead) + r * wave_phase<ORDER>(s);
  angle = exact_sum(angle.hi, angle.lo);
  const Two sine = angle * paired_polynomial<3>(angle * angle,
      0.999999999884, -0.166666664309, 0.00833332535535, -0.00019840266, 2.7499507e-06, -2.3498307e-08);
  const f32 value = rounded_pair(sine * wave_amplitude<ORDER>(s) / root_of({x, 0}));
  if (!(x < 0x1p20f && fabs(angle.hi) > NEAR_ZERO)) return NOT_A_NUMBER;
  return ((i32)turns & 1) != (ORDER && argument < 0) ? -value : value;
}

}  // namespace single
