// Error functions and the normal distribution.

GENERIC T op_special_erf(T x) { return erf((f64)x); }
GENERIC T op_special_erfc(T x) { return erfc((f64)x); }
GENERIC T op_special_erfcx(T x) { return erfcx((f64)x); }
GENERIC T op_special_erfinv(T x) { return erfinv((f64)x); }
GENERIC T op_special_erfcinv(T x) { return erfcinv((f64)x); }
GENERIC T op_special_ndtr(T x) { return normcdf((f64)x); }
GENERIC T op_special_ndtri(T x) { return normcdfinv((f64)x); }

template <class T> __noinline__ T op_special_log_ndtr(T argument) {
  const f64 x = argument, root_half = 0.7071067811865476;
  return x > 0 ? log1p(-normcdf(-x)) : log(erfcx(-x * root_half) / 2) - x / 2 * x;
}
