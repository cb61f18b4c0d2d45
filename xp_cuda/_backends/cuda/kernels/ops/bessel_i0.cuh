// The modified Bessel function of order zero: its power series, or from 20 up its asymptotic one.
// The terms of both are positive, so nothing cancels.

template <class T> __noinline__ T op_i0(T argument) {
  const f64 x = fabs((f64)argument);
  f64 sum = 1, term = 1;
  for (int k = 1; term > sum * 0x1p-54; ++k) {
    term *= x < 20 ? x / (2 * k) * x / (2 * k) : (2 * k - 1) * (2 * k - 1) / (8 * k * x);
    sum += term;
  }
  // The constant is 1 / sqrt(2 pi).
  return (T)(x < 20 ? sum : exp(x) * (sum * 0.3989422804014327 / sqrt(x)));
}
