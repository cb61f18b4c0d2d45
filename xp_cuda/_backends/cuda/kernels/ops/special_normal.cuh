// Error functions and the normal distribution.
#include "ops/single_normal.cuh"

GENERIC T op_special_erf(T x) { if constexpr (same<T, f32>) return single::error_function(x); else return erf(x); }
GENERIC T op_special_erfc(T x) { if constexpr (same<T, f32>) return single::survival<false>(x); else return erfc(x); }
GENERIC T op_special_ndtr(T x) { if constexpr (same<T, f32>) return single::survival<true>(-x); else return normcdf(x); }

GENERIC T op_special_erfcx(T x) {
  if constexpr (same<T, f32>) return single::scaled_complement(x);
  else return erfcx(x);
}

GENERIC T op_special_erfinv(T x) {
  if constexpr (same<T, f32>) return single::inverse_error(x);
  else return erfinv(x);
}

GENERIC T op_special_erfcinv(T x) {
  if constexpr (same<T, f32>) return single::inverse_complement(x, {1, 0});
  else return erfcinv(x);
}

GENERIC T op_special_ndtri(T x) {
  if constexpr (same<T, f32>) return single::inverse_complement(2 * x, pair_of<f32>(-1.4142135623730951));
  else return normcdfinv(x) + T(0);  // CUDA's is -0 at a half
}

template <class T> __noinline__ T op_special_log_ndtr(T x) {
  if constexpr (same<T, f32>) return single::log_ndtr(x);
  else return x > 0 ? log1p(-normcdf(-x)) : log(erfcx(-x * 0.7071067811865476) / 2) - x / 2 * x;
}
