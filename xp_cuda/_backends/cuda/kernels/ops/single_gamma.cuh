// The float32 forms of special_gamma.cuh, for positive finite arguments unless it says otherwise.

namespace single {

ON_DEMAND INLINE Two log_gamma(f32 x) {
  const Two logarithm = log_of(x);
  if (x >= 3) {  // Stirling's series
    const f32 r = rough_inverse(x);
    const f32 error = r * polynomial(r * r, 1. / 12, -1. / 360, 1. / 1260, -1. / 1680, 1. / 1188, -691. / 360360);
    return pair_sum(x, -0.5f) * (logarithm - 1.0f) + (pair_of<f32>(0.4189385332046728) + error);
  }
  // The zeros at 1 and 2 are factors. Below 1, this is of x + 1.
  const Two t = pair_sum(x < 1 ? -1.0f : -2.0f, x);
  const Two value = t * (x < 1 ? x : x - 1) * paired_polynomial<3>(t,
      0.422784335624, -0.100317301934, 0.0329649493126, -0.012384168, 0.004999452, -0.0021085148,
      0.00091062975, -0.00040345796, 0.00019555989, -8.925974e-05, 2.046347e-05, -9.2719665e-06,
      1.923707e-05, -9.0627445e-06);
  return x < 1 ? value - logarithm : value;
}

// To the power `sign`, which is 1 or -1. From 40 up, that is beyond the range.
ON_DEMAND INLINE f32 gamma_power(f32 x, f32 sign) {
  int exponent;
  const f32 mantissa = exponential(renormalized(log_gamma(fmin(x, 40.0f))) * sign, exponent).hi;
  return shifted(mantissa, exponent);
}

INLINE bool is_among_poles(f32 x) { return (x > -32) & (x < -0x1p-40f) & (x != rint(x)); }

// 1 / gamma(x) for such an x, to 2**-43, since its logarithm has zeros there. Each factor is exact.
ON_DEMAND INLINE Two reciprocal_among_poles(f32 x) {
  const f32 t = x - rint(x);
  Two product = paired_polynomial<10>({t, 0},
      1, 0.5772156649015321, -0.6558780715202842, -0.04200263503408004, 0.16653861138342,
      -0.0421977345550358, -0.009621971546415036, 0.007218943225494231, -0.00116516743763947,
      -0.0002152414003365207, 0.00012804965, -2.0136518e-05, -1.2496682e-06, 1.1379685e-06, -2.0373302e-07);
  _Pragma("unroll 1") for (f32 factor = x; factor <= t; ++factor) product = product * factor;
  return renormalized(product);
}

ON_DEMAND INLINE f32 digamma(f32 x) {
  if (x < 0x1p-30f) return -1 / x;
  if (x >= 3) {  // the derivative of Stirling's series
    const Two r = Two{1, 0} / Two{x, 0};
    const f32 s = r.hi * r.hi;
    const f32 error = s * polynomial(s, 1. / 12, -1. / 120, 1. / 252, -1. / 240, 1. / 132, -691. / 32760, 1. / 12);
    return rounded_pair(log_of(x) - Two{0.5f * r.hi, fma(0.5f, r.lo, error)});
  }
  // The pole and the zero are factors. A float32 can be so near the zero that it takes three parts.
  constexpr f64 ROOT = 1.4616321449683622;
  const Two distance = exact_sum(x, -(f32)ROOT) - pair_of<f32>(ROOT - (f32)ROOT, 9.549995429965697e-17);
  return rounded_pair(distance / Two{x, 0} * paired_polynomial<3>(exact_sum(x, -1.5f),
      1.42658381147, 0.315614711257, -0.0628135355504, 0.017935777, -0.0059234696, 0.0021014763,
      -0.000774427, 0.0003078958, -0.0001276603, 3.0004783e-05, -3.731808e-06, 1.8416333e-05,
      -1.1536265e-05, -3.6030958e-06, 2.5881295e-06, 1.0661712e-06, -5.5341405e-07));
}

}  // namespace single
