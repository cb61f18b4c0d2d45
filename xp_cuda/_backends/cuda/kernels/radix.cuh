// What radix selection and radix sorting share. Given: Bits, an unsigned type as wide as an element;
// SIGNED; BOOLEAN; and INFINITE, the bits of infinity for a floating-point type and zero otherwise.

#define ROLLED _Pragma("unroll 1")  // for loops that are not worth the time to compile unrolled

typedef Wrapping<Bits> Key;
constexpr int WIDTH = 8 * sizeof(Bits);
constexpr Key TOP = (Key)1 << (WIDTH - 1), ONES = TOP | (TOP - 1);

// Keys order as their values do, with every NaN last.
INLINE Key key_of(Key bits) {
  if (BOOLEAN) return bits != 0;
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

// Visits the part of a row that falls to one of several blocks, with LOADS reads in flight.
template <int LOADS, class Visit>
INLINE void for_each_in_share(const Bits* row, i64 length, i64 share, i64 shares, Visit visit) {
  constexpr int STRETCH = BLOCK * LOADS;
  i64 start = share * STRETCH;
  ROLLED for (; start + STRETCH <= length; start += shares * STRETCH) {
    const Bits* mine = row + start + threadIdx.x;
    Bits loaded[LOADS];
    UNROLL for (int u = 0; u < LOADS; ++u) loaded[u] = mine[u * BLOCK];
    UNROLL for (int u = 0; u < LOADS; ++u) visit(loaded[u]);
  }
  ROLLED for (i64 i = start + threadIdx.x; i < length; i += BLOCK) visit(row[i]);
}

// Whether all the other blocks have got here, in which case their writes can be seen.
INLINE bool finishes_last(u64* finished, i64 blocks) {
  __threadfence();
  __syncthreads();
  const bool last = __syncthreads_or(!threadIdx.x && atomicAdd(finished, (u64)1) == blocks - 1);
  if (last) __threadfence();
  return last;
}
