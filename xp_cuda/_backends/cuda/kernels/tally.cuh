// Counts how often each bin is named. Given: Index, a signed type; and SHARED_BINS.

struct Arguments {
  const Index* indices;
  u64* counts;
  i64 length, bins, blocks;
};

constexpr int LOADS = 4;

// A block counts few bins in shared memory, where threads that collide cost little.
extern "C" __global__ void __launch_bounds__(BLOCK) xp_tally(const Arguments a) {
  __shared__ u32 counts[SHARED_BINS];
  const int shared_bins = a.bins <= SHARED_BINS ? (int)a.bins : 0;
  for (int i = threadIdx.x; i < shared_bins; i += BLOCK) counts[i] = 0;
  __syncthreads();
  const i64 step = a.blocks * BLOCK;
  for (i64 i = (i64)blockIdx.x * BLOCK + threadIdx.x; i < a.length; i += step * LOADS) {
    i64 bins[LOADS];
    UNROLL for (int u = 0; u < LOADS; ++u) bins[u] = i + u * step < a.length ? a.indices[i + u * step] : -1;
    UNROLL for (int u = 0; u < LOADS; ++u) {
      if (bins[u] < 0 || bins[u] >= a.bins) continue;
      if (shared_bins) atomicAdd(&counts[bins[u]], 1u);
      else atomicAdd(&a.counts[bins[u]], (u64)1);
    }
  }
  __syncthreads();
  for (int i = threadIdx.x; i < shared_bins; i += BLOCK) {
    if (counts[i]) atomicAdd(&a.counts[i], (u64)counts[i]);
  }
}
