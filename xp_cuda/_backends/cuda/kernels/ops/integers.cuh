// Number theory and bit counts, all on the magnitudes of integers.

GENERIC Wrapping<T> unsigned_magnitude(T x) {
  if constexpr (is_signed<T>) return x < 0 ? 0 - (Wrapping<T>)x : (Wrapping<T>)x;
  else return x;
}

GENERIC T euclid(T a, T b) {
  while (b != 0) {
    const T rest = a % b;
    a = b;
    b = rest;
  }
  return a;
}

GENERIC T op_gcd(T a, T b) { return (T)euclid(unsigned_magnitude(a), unsigned_magnitude(b)); }

GENERIC T op_lcm(T a, T b) {
  const Wrapping<T> x = unsigned_magnitude(a), y = unsigned_magnitude(b);
  return x == 0 ? 0 : (T)(x / euclid(x, y) * y);
}

GENERIC u8 op_bitwise_count(T x) {
#ifdef __CUDA_ARCH__
  return __popcll((u64)unsigned_magnitude(x));
#else
  return __builtin_popcountll(unsigned_magnitude(x));
#endif
}
