// The less common arithmetic. Those that take complex numbers find the overloads in complex.cuh.

GENERIC T op_fabs(T x) { return without_sign(x); }
GENERIC T op_float_power(T x, T y) { return op_power(x, y); }
GENERIC T op_fmax(T a, T b) { return op_isnan(b) || op_greater_equal(a, b) ? a : b; }
GENERIC T op_fmin(T a, T b) { return op_isnan(b) || op_less_equal(a, b) ? a : b; }
GENERIC T op_heaviside(T x, T at_zero) { return x == 0 ? at_zero : x > 0 ? T(1) : x < 0 ? T(0) : x; }

GENERIC T op_deg2rad(T x) { return x * (T(3.141592653589793) / 180); }
GENERIC T op_rad2deg(T x) { return x * (180 / T(3.141592653589793)); }
GENERIC T op_radians(T x) { return op_deg2rad(x); }
GENERIC T op_degrees(T x) { return op_rad2deg(x); }

GENERIC T op_exp2(T x) {
  if constexpr (is_complex<T>) {
    const decltype(x.re) ln2 = 0.6931471805599453;
    return op_exp(T{x.re * ln2, x.im * ln2});
  } else {
    // Where the result is subnormal, CUDA's float32 version can miss a power of two.
    const bool tiny = sizeof(T) == 4 && x < -126;
    return exp2(tiny ? x + 64 : x) * (tiny ? T(0x1p-64) : T(1));
  }
}

GENERIC T op_logaddexp2(T a, T b) {
  if (a == b) return a + 1;
  return op_maximum(a, b) + T(1.4426950408889634) * log1p(exp2(-fabs(a - b)));
}

GENERIC T op_fmod(T a, T b) {
  if constexpr (is_float<T>) return float_rest(a, b);
  else return a % safe_divisor(b);
}

// At the infinities floor_divide follows the standard, which does not have divmod.
GENERIC T op_divmod_quotient(T a, T b) {
  if constexpr (is_float<T>) {
    if (isinf(a) && b != 0) return (T)NOT_A_NUMBER;
    if (isinf(b) && ((a < 0 && b > 0) || (a > 0 && b < 0))) return -1;
  }
  return op_floor_divide(a, b);
}
