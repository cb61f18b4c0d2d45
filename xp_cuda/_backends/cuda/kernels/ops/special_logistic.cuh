// The logistic function, and the terms of entropies and likelihoods.
#include "ops/single_logistic.cuh"

GENERIC T op_special_expit(T x) { if constexpr (same<T, f32>) return single::expit(x); else return 1 / (1 + exp(-x)); }

GENERIC T op_special_log_expit(T x) {
  if constexpr (same<T, f32>) return single::log_expit(x);
  else return (x < 0 ? x : -0.0) - log1p(exp(-fabs(x)));
}

GENERIC T op_special_logit(T x) {
  if constexpr (same<T, f32>) return single::logit(x);
  // Around one half, the odds are too near 1 to take their logarithm.
  else return x > 0.25 && x < 0.75 ? log1p((2 * x - 1) / (1 - x)) : log(x / (1 - x));
}

GENERIC T op_special_xlogy(T x, T y) {
  if (x == 0 && y == y) return 0;
  if constexpr (same<T, f32>) return single::times_log(x, y);
  else return x * log(y);
}

GENERIC T op_special_xlog1py(T x, T y) {
  if (x == 0 && y == y) return 0;
  if constexpr (same<T, f32>) return single::times_log1p(x, y);
  else return x * log1p(y);
}

GENERIC T op_special_entr(T x) { return x < 0 ? T(-INF) : op_special_xlogy(-x, x); }

template <class T> __noinline__ T op_special_rel_entr(T x, T y) {
  if (x != x || y != y) return NOT_A_NUMBER;
  if (x <= 0 || y <= 0) return x == 0 && y >= 0 ? T(0) : T(INF);
  if constexpr (same<T, f32>) {
    return single::times_log_of_ratio(x, y);
  } else {
    const f64 ratio = x / y;
    if (ratio > 0.5 && ratio < 2) return x * log1p((x - y) / y);
    return x * (ratio > 1e-300 && ratio < 1e300 ? log(ratio) : log(x) - log(y));
  }
}
