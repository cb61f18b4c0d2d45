// Functions of pairs of float32: the exponential to about 2**-26 of its value, and the rest to 2**-28.
// They use none of CUDA's functions, so the simulator shows their errors. The coefficients here and in
// ops/single_*.cuh are from tests/special/fitting.py.
#include "precise.cuh"

// As a template, a function costs nothing to compile until it is called.
#define ON_DEMAND template <class = void>

namespace single {

typedef Pair<f32> Two;

// From -126 to 127.
INLINE f32 two_to(int exponent) {
  const u32 bits = (u32)(exponent + 127) << 23;
  f32 power;
  memcpy(&power, &bits, sizeof power);
  return power;
}

// The same, for a power that only has to be small, or large, beyond that range.
INLINE f32 bounded_two_to(int exponent) { return two_to(exponent < -126 ? -126 : exponent > 126 ? 126 : exponent); }

// From -252 to 252.
INLINE f32 shifted(f32 x, int exponent) { return x * two_to(exponent >> 1) * two_to(exponent - (exponent >> 1)); }
INLINE Two shifted(Two x, int exponent) { return {shifted(x.hi, exponent), shifted(x.lo, exponent)}; }

// The constant comes first.
template <class... Rest> INLINE f32 polynomial(f32 t, f64 first, Rest... rest) {
  if constexpr (sizeof...(Rest) == 0) return first;
  else return fma(polynomial(t, rest...), t, (f32)first);
}

// Its first PAIRS coefficients are taken as pairs.
template <int PAIRS, class... Rest> INLINE Two paired_polynomial(Two t, f64 first, Rest... rest) {
  if constexpr (PAIRS == 1) return t * polynomial(t.hi, rest...) + pair_of<f32>(first);
  else return t * paired_polynomial<PAIRS - 1>(t, rest...) + pair_of<f32>(first);
}

ON_DEMAND INLINE Two root_of(Two x) {
  const f32 root = sqrt(x.hi);
  return {root, (fma(-root, root, x.hi) + x.lo) * (0.5f * rough_inverse(root))};
}

// The result is to be shifted by `exponent`. `x` is within 170 of zero.
ON_DEMAND INLINE Two exponential(Two x, int& exponent) {
  const f32 biased = fma(x.hi, 1.44269504f, 0x1.8p23f), whole = biased - 0x1.8p23f;
  u32 bits;
  memcpy(&bits, &biased, sizeof bits);
  exponent = bits - 0x4b400000;
  const Two ln2 = logarithm_of_two<f32>();
  const f32 r = fma(-whole, ln2.hi, x.hi), r_error = fma(-whole, ln2.lo, x.lo);
  const Two linear = pair_sum(1.0f, r);
  const f32 rest = fma(r * r, polynomial(r,
      0.5, 0.16666666, 0.041666504, 0.008333593, 0.001393144, 0.0001972051), linear.lo);
  return pair_sum(linear.hi, fma(r_error, linear.hi + rest, rest));
}

ON_DEMAND INLINE f32 exponential_less_one(f32 x) {
  int exponent;
  const Two power = exponential({fmin(fmax(x, -20.0f), 90.0f), 0}, exponent);
  const Two difference = power - bounded_two_to(-exponent);
  return fabs(x) > 0x1p-25f ? shifted(difference.hi + difference.lo, exponent) : x;
}

// Of 2**exponent * (1 + f), where 1 + f is from sqrt(1/2) to sqrt(2).
ON_DEMAND INLINE Two log_of_parts(int exponent, Two f) {
  const Two part = logarithm_near_one(f.hi);
  const f32 lo = fma(f.lo, rough_inverse(1 + f.hi), part.lo);
  return joined_logarithms(logarithm_of_two<f32>() * (f32)exponent, Two{part.hi, lo});
}

// Returns the `f` of a positive finite pair.
ON_DEMAND INLINE Two parts_of(Two x, int& exponent) {
  const f32 mantissa = near_one(x.hi, exponent);
  return pair_sum(mantissa - 1, x.lo * bounded_two_to(-exponent));
}

ON_DEMAND INLINE Two log_of(Two x) {
  int exponent;
  const Two f = parts_of(x, exponent);
  return log_of_parts(exponent, f);
}

ON_DEMAND INLINE Two log_of(f32 x) {
  int exponent;
  const Two part = logarithm_near_one(near_one(x, exponent) - 1);
  return joined_logarithms(logarithm_of_two<f32>() * (f32)exponent, part);
}

// Of a finite pair above -1.
ON_DEMAND INLINE Two log_of_one_plus(Two x) {
  int exponent;
  const Two f = parts_of(renormalized(x + 1.0f), exponent), usual = log_of_parts(exponent, exponent ? f : x);
  return fabs(x.hi) < 0x1p-40f ? x : usual;
}

// Of the quotient of two positive finite numbers, however near it is to 1, or far beyond the range.
ON_DEMAND INLINE Two log_of_ratio(f32 x, Two y) {
  int above, below;
  f32 top = frexp(x, &above), bottom = frexp(y.hi, &below);
  if (top > 1.41421356f * bottom) bottom *= 2, --below;
  if (bottom > 1.41421356f * top) top *= 2, --above;
  const f32 rest = y.lo * bounded_two_to(-below);
  return log_of_parts(above - below, pair_sum(top - bottom, -rest) / Two{bottom, rest});
}

// atan2(y, x), for parts of which the larger is far from the ends of the range.
ON_DEMAND INLINE Two angle_of(f32 x, f32 y) {
  const f32 large = fmax(fabs(x), fabs(y)), small = fmin(fabs(x), fabs(y));
  const Two ratio = Two{small, 0} / Two{large, 0}, quarter = pair_of<f32>(1.5707963267948966);
  Two angle = ratio * paired_polynomial<4>(renormalized(ratio * ratio),
      0.999999999569, -0.333333227899, 0.199995676339, -0.142786940685, 0.11051518, -0.08787766,
      0.066913486, -0.04401231, 0.021983223, -0.0070633227, 0.0010640661);
  if (fabs(y) > fabs(x)) angle = quarter - angle;
  if (x < 0) angle = quarter * 2.0f - angle;
  return signbit(y) ? -angle : angle;
}

}  // namespace single
