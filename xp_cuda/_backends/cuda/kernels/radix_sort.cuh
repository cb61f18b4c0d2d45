// One pass of a stable radix sort of a long row, on the byte of the key at `shift`. Each block has a
// segment of the row: it counts the digits there and, once the counts are summed, moves the elements.
// Given, beside what radix.cuh needs: ITEMS for each thread, and INDEXED.
#include "radix.cuh"

constexpr int TILE = BLOCK * ITEMS, WARPS = BLOCK / 32;

struct Arguments {
  const Bits* keys;
  const u32* positions;  // null in the first pass, when they are 0, 1, 2...
  Bits* sorted_keys;     // any of these three may be null
  u32* sorted_positions;
  i64* final_positions;
  u32 *counts, *running_counts;  // by digit, and then by block
  i64 length, span, blocks, shift, descending;
};

INLINE u32 digit_of(const Arguments& a, Key bits) {
  const Key key = key_of(INFINITE && bits == TOP ? 0 : bits);  // the two zeros are equal
  return (a.descending && !(INFINITE && key == ONES) ? ~key : key) >> (int)a.shift & 255;
}

INLINE i64 segment_end(const Arguments& a) {
  return (blockIdx.x + 1) * a.span < a.length ? (blockIdx.x + 1) * a.span : a.length;
}

extern "C" __global__ void __launch_bounds__(BLOCK) xp_radix_count(const Arguments a) {
  __shared__ u32 counts[256];
  counts[threadIdx.x] = 0;
  __syncthreads();
  const i64 end = segment_end(a);
  for (i64 start = blockIdx.x * a.span; start < end; start += TILE) {
    const int count = end - start < TILE ? (int)(end - start) : TILE;
    Bits loaded[ITEMS];
    UNROLL for (int u = 0; u < ITEMS; ++u) {
      const int i = u * BLOCK + threadIdx.x;
      loaded[u] = (a.keys + start)[i < count ? i : 0];
    }
    UNROLL for (int u = 0; u < ITEMS; ++u) {
      if (u * BLOCK + threadIdx.x < count) atomicAdd(&counts[digit_of(a, loaded[u])], 1u);
    }
  }
  __syncthreads();
  a.counts[threadIdx.x * a.blocks + blockIdx.x] = counts[threadIdx.x];
}

// The lanes of this warp that hold the same digit.
INLINE u32 peers_of(u32 digit) {
  u32 peers = ~0u;
  UNROLL for (int bit = 0; bit < 8; ++bit) {
    const bool set = digit >> bit & 1;
    peers &= __ballot_sync(~0u, set) ^ (set ? 0 : ~0u);
  }
  return peers;
}

// A tile is first sorted in shared memory, so that each digit's elements are written side by side.
extern "C" __global__ void __launch_bounds__(BLOCK, 4) xp_radix_move(const Arguments a) {
  __shared__ Bits keys[TILE];
  __shared__ u32 positions[INDEXED ? TILE : 1], in_warp[WARPS][256], to_output[256];
  const int warp = threadIdx.x / 32, lane = threadIdx.x % 32, first = warp * 32 * ITEMS + lane;
  const i64 slot = threadIdx.x * a.blocks + blockIdx.x, end = segment_end(a);
  u32 next = a.running_counts[slot] - a.counts[slot];  // where this thread's digit goes next

  for (i64 start = blockIdx.x * a.span; start < end; start += TILE) {
    const int count = end - start < TILE ? (int)(end - start) : TILE;
    Bits loaded[ITEMS];
    u32 ranks[ITEMS];
    UNROLL for (int u = 0; u < ITEMS; ++u) loaded[u] = (a.keys + start)[first + 32 * u < count ? first + 32 * u : 0];
    UNROLL for (int w = 0; w < WARPS; ++w) in_warp[w][threadIdx.x] = 0;
    __syncthreads();
    UNROLL for (int u = 0; u < ITEMS; ++u) {
      // What lies past the end sorts last, and is never written.
      const u32 digit = first + 32 * u < count ? digit_of(a, loaded[u]) : 255, peers = peers_of(digit);
      const u32 rank = in_warp[warp][digit] + __popc(peers & ((1u << lane) - 1));
      __syncwarp();
      if (peers >> lane == 1) in_warp[warp][digit] = rank + 1;
      __syncwarp();
      ranks[u] = rank << 8 | digit;
    }
    __syncthreads();

    u32 total = 0;
    UNROLL for (int w = 0; w < WARPS; ++w) total += in_warp[w][threadIdx.x];
    u32 place = sum_before(total);
    to_output[threadIdx.x] = next - place;
    next += total;
    UNROLL for (int w = 0; w < WARPS; ++w) {
      const u32 own = in_warp[w][threadIdx.x];
      in_warp[w][threadIdx.x] = place;
      place += own;
    }
    __syncthreads();
    UNROLL for (int u = 0; u < ITEMS; ++u) {
      const u32 i = in_warp[warp][ranks[u] & 255] + (ranks[u] >> 8);
      const i64 source = start + first + 32 * u;
      keys[i] = loaded[u];
      if (INDEXED && source < end) positions[i] = a.positions ? a.positions[source] : (u32)source;
    }
    __syncthreads();
    UNROLL for (int u = 0; u < ITEMS; ++u) {
      const int i = u * BLOCK + threadIdx.x;
      if (i >= count) break;
      const u32 target = to_output[digit_of(a, keys[i])] + i;
      if (a.sorted_keys) a.sorted_keys[target] = keys[i];
      if (INDEXED && a.sorted_positions) a.sorted_positions[target] = positions[i];
      if (INDEXED && a.final_positions) a.final_positions[target] = positions[i];
    }
  }
}
