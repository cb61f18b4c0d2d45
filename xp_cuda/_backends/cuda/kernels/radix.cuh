// What radix selection and radix sorting share. Given: Bits, an unsigned type as wide as an element;
// SIGNED; and INFINITE, the bits of infinity for a floating-point type and zero otherwise.

typedef Wrapping<Bits> Key;
constexpr int WIDTH = 8 * sizeof(Bits);
constexpr Key TOP = (Key)1 << (WIDTH - 1), ONES = TOP | (TOP - 1);

// Keys order as their values do, with every NaN last.
INLINE Key key_of(Key bits) {
  if (!INFINITE) return SIGNED ? bits ^ TOP : bits;
  if ((bits & (TOP - 1)) > INFINITE) return ONES;
  return bits ^ (bits & TOP ? ONES : TOP);
}

INLINE Key bits_of(Key key) {
  if (!INFINITE) return SIGNED ? key ^ TOP : key;
  return key ^ (key & TOP ? TOP : ONES);
}

// The sum of `value` over the threads before this one. It is a barrier.
template <class Count> INLINE Count sum_before(Count value) {
  __shared__ Count of_warp[BLOCK / 32];
  const u32 warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  Count through = value;
  UNROLL for (int distance = 1; distance < 32; distance *= 2) {
    const Count earlier = __shfl_up_sync(~0u, through, distance, 32);
    if (lane >= distance) through += earlier;
  }
  __syncthreads();  // an earlier call may still be reading
  if (lane == 31) of_warp[warp] = through;
  __syncthreads();
  UNROLL for (int w = 0; w < BLOCK / 32; ++w) through += w < warp ? of_warp[w] : 0;
  return through - value;
}
