// Pairs of float32 as a stand-in for doubles, with about 46 bits but only the range of a float32.
// Conversions go by the bits, since the instructions for them run on the double-precision units.
// twofold.cuh comes first.

// It gives NaN beyond the normal range of a float32.
INLINE Pair<f32> split(f64 x) {
  u64 bits;
  memcpy(&bits, &x, sizeof x);
  const u32 exponent = (u32)(bits >> 52 & 0x7ff) - (1023 - 127), sign = (u32)(bits >> 32) & 0x80000000;
  const u32 unit = sign | (exponent - 1 < 254 ? exponent << 23 : bits << 1 ? 0x7fc00000 : 0);
  // Truncated, so that a number just below a whole one stays below it.
  const f32 rest = (i32)(bits & (bits & 0x1f000000 ? 0x1fffffe0 : 0xffffff)) * 0x1p-52f;
  return {__uint_as_float(unit | (u32)(bits >> 29) & 0x7fffff), rest * __uint_as_float(unit)};
}

// Whether a result is too far from both ends of the range to have lost digits there.
INLINE bool has_its_digits(Pair<f32> x) {
  const f32 size = fabs(x.hi + x.lo);
  return (size < 0x1p126f) & ((size > 0x1p-80f) | (size == 0));
}

// The same number, with all that fits in `hi`. A zero keeps its sign.
INLINE Pair<f32> tidied(Pair<f32> x) { return x.lo == 0 ? x : exact_sum(x.hi, x.lo); }

// Of a pair that has its digits.
template <class To> INLINE To merged(Pair<f32> x) {
  if constexpr (same<To, f32>) {
    return x.hi + x.lo;
  } else {
    x = tidied(x);
    // A step down from a power of two is half as long as a step up.
    const u32 high = __float_as_uint(x.hi), unit = (high - ((high ^ __float_as_uint(x.lo)) >> 31)) & 0xff800000;
    const i32 steps = x.hi == 0 ? 0 : x.lo * rough_inverse(__uint_as_float(unit)) * 0x1p52f;
    const u64 size = x.hi == 0 ? 0 : ((u64)(high << 1) << 28) + ((u64)(1023 - 127) << 52) + steps;
    return __longlong_as_double((u64)(high >> 31) << 63 | size);
  }
}

// For code that is written once, for this and for a double.
struct Paired {
  Pair<f32> pair;

  Paired() = default;
  INLINE Paired(Pair<f32> x) : pair(x) {}
  INLINE Paired(f32 x) : pair{x, 0} {}
  INLINE Paired(int x) : pair{(f32)x, 0} {}
  INLINE Paired(f64 x) : pair(split(x)) {}

  friend INLINE Paired operator+(Paired a, Paired b) { return a.pair + b.pair; }
  friend INLINE Paired operator-(Paired a, Paired b) { return a.pair - b.pair; }
  friend INLINE Paired operator*(Paired a, Paired b) { return a.pair * b.pair; }
};
