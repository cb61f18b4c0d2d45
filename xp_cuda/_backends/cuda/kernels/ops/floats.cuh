// Taking floats apart and putting them together.

GENERIC T op_modf_fraction(T x) { return copysign(isinf(x) ? T(0) : x - trunc(x), x); }

GENERIC T op_frexp_mantissa(T x) {
  int exponent;
  return frexp(x, &exponent);
}

GENERIC i32 op_frexp_exponent(T x) {
  int exponent = 0;
  if (isfinite(x)) frexp(x, &exponent);
  return exponent;
}

// The exponent may have 64 bits; beyond the limit every result is zero or infinite anyway.
template <class T, class N> INLINE T op_ldexp(T x, N n) {
  return ldexp(x, (int)op_maximum(N(-4096), op_minimum(n, N(4096))));
}

GENERIC T op_spacing(T x) { return nextafter(x, T(x < 0 ? -INF : INF)) - x; }

// For float16 alone, NumPy measures upwards and not away from zero.
INLINE f16 op_spacing(f16 x) {
  const f32 value = from_half(x), next = from_half(op_nextafter(x, to_half((f32)INF)));
  return to_half(isinf(value) ? (f32)NOT_A_NUMBER : next - value);
}

INLINE bf16 op_spacing(bf16 x) {
  const f32 value = from_half(x);
  return to_bfloat(from_half(op_nextafter(x, to_bfloat(copysign((f32)INF, value)))) - value);
}
