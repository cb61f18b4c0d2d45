// The logistic function, and the terms of entropies and likelihoods.

GENERIC T op_special_expit(T x) { return 1 / (1 + exp(-(f64)x)); }
GENERIC T op_special_log_expit(T x) { return (x < 0 ? x : -0.0) - log1p(exp(-fabs((f64)x))); }

GENERIC T op_special_logit(T argument) {
  const f64 x = argument;
  // Around one half, the odds are too near 1 to take their logarithm.
  return x > 0.25 && x < 0.75 ? log1p((2 * x - 1) / (1 - x)) : log(x / (1 - x));
}

GENERIC T op_special_xlogy(T x, T y) { return x == 0 && y == y ? 0 : x * log((f64)y); }
GENERIC T op_special_xlog1py(T x, T y) { return x == 0 && y == y ? 0 : x * log1p((f64)y); }
GENERIC T op_special_entr(T x) { return x < 0 ? -INF : x == 0 ? 0 : -x * log((f64)x); }

template <class T> __noinline__ T op_special_rel_entr(T first, T second) {
  const f64 x = first, y = second, ratio = x / y;
  if (x != x || y != y) return NOT_A_NUMBER;
  if (x <= 0 || y <= 0) return x == 0 && y >= 0 ? 0 : INF;
  if (ratio > 0.5 && ratio < 2) return x * log1p((x - y) / y);
  return x * (ratio > 1e-300 && ratio < 1e300 ? log(ratio) : log(x) - log(y));
}
