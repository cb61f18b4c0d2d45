// Radix selection. Each pass counts the next digit of the keys that begin like the wanted one, and
// so learns that digit. A search follows GROUP ranks of one row in the same reads.
// Given, beside what radix.cuh needs: DIGIT, GROUP and LOADS.
#include "radix.cuh"

constexpr int BINS = 1 << DIGIT, BINS_EACH = BINS / BLOCK;

struct Search {
  u64 prefix[GROUP];  // the digits found so far, in place
  u64 rank[GROUP];    // among the keys with that prefix
  u64 counts[GROUP][BINS];
};

struct Arguments {
  const Bits* rows;
  const i64* ranks;
  Bits* out;
  Search* searches;
  i64 length, ranks_per_row, searches_per_row, pieces;
  i64 low, high;  // this pass's digit is the bits from `low` up to `high`
};

// Where a member's rank and result are. A row's last search repeats the last rank to fill up.
INLINE i64 slot_of(const Arguments& a, i64 search, int member) {
  const i64 column = search % a.searches_per_row * GROUP + member;
  return search / a.searches_per_row * a.ranks_per_row +
         (column < a.ranks_per_row ? column : a.ranks_per_row - 1);
}

// Members with the same prefix share the counts of the first of them.
INLINE int leader_of(const Key* prefix, Key wanted) {
  int leader = GROUP;
  UNROLL for (int m = GROUP - 1; m >= 0; --m) leader = prefix[m] == wanted ? m : leader;
  return leader;
}

INLINE void clear_counts(Search& search) {
  for (int i = threadIdx.x; i < GROUP * BINS; i += BLOCK) search.counts[i / BINS][i % BINS] = 0;
}

extern "C" __global__ void __launch_bounds__(BLOCK) xp_select_start(const Arguments a) {
  Search& search = a.searches[blockIdx.x];
  clear_counts(search);
  if (threadIdx.x < GROUP) {
    search.prefix[threadIdx.x] = 0;
    search.rank[threadIdx.x] = a.ranks[slot_of(a, blockIdx.x, threadIdx.x)];
  }
}

extern "C" __global__ void __launch_bounds__(BLOCK) xp_select_count(const Arguments a) {
  __shared__ u32 counts[GROUP * BINS];
  const i64 index = blockIdx.x / a.pieces;
  Search& search = a.searches[index];
  const Bits* row = a.rows + index / a.searches_per_row * a.length;
  const int low = (int)a.low;
  const Key unknown = ONES >> (WIDTH - a.high);
  Key prefix[GROUP];
  UNROLL for (int m = 0; m < GROUP; ++m) prefix[m] = (Key)search.prefix[m];
  for (int i = threadIdx.x; i < GROUP * BINS; i += BLOCK) counts[i] = 0;
  __syncthreads();

  const auto count = [&](Bits bits) {
    const Key key = key_of(bits);
    const int leader = leader_of(prefix, key & ~unknown);
    if (leader < GROUP) atomicAdd(&counts[leader * BINS + (int)((key & unknown) >> low)], 1u);
  };
  constexpr int TILE = BLOCK * LOADS;
  i64 start = blockIdx.x % a.pieces * TILE;
  for (; start + TILE <= a.length; start += a.pieces * TILE) {
    const Bits* mine = row + start + threadIdx.x;
    Bits loaded[LOADS];
    UNROLL for (int u = 0; u < LOADS; ++u) loaded[u] = mine[u * BLOCK];
    UNROLL for (int u = 0; u < LOADS; ++u) count(loaded[u]);
  }
  for (i64 i = start + threadIdx.x; i < a.length; i += BLOCK) count(row[i]);
  __syncthreads();

  for (int i = threadIdx.x; i < GROUP * BINS; i += BLOCK) {
    if (counts[i]) atomicAdd(&search.counts[i / BINS][i % BINS], (u64)counts[i]);
  }
}

extern "C" __global__ void __launch_bounds__(BLOCK) xp_select_digit(const Arguments a) {
  Search& search = a.searches[blockIdx.x];
  Key prefix[GROUP];
  u64 rank[GROUP];
  UNROLL for (int m = 0; m < GROUP; ++m) prefix[m] = (Key)search.prefix[m], rank[m] = search.rank[m];
  UNROLL for (int m = 0; m < GROUP; ++m) {
    const int first = threadIdx.x * BINS_EACH, leader = leader_of(prefix, prefix[m]);
    u64 counts[BINS_EACH], total = 0;
    UNROLL for (int i = 0; i < BINS_EACH; ++i) total += counts[i] = search.counts[leader][first + i];
    u64 before = sum_before(total);
    UNROLL for (int i = 0; i < BINS_EACH; ++i) {
      if (before <= rank[m] && rank[m] < before + counts[i]) {
        const Key found = prefix[m] | (Key)(first + i) << a.low;
        search.prefix[m] = found;
        search.rank[m] = rank[m] - before;
        if (!a.low) a.out[slot_of(a, blockIdx.x, m)] = (Bits)bits_of(found);
      }
      before += counts[i];
    }
  }
  clear_counts(search);  // every read of them came before a barrier in sum_before
}
