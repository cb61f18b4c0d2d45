// A stable merge sort of each row. xp_sort_tiles sorts runs of up to TILE elements in shared memory;
// then xp_partition and xp_merge double the length of the runs until one is left.
// Given: T, the key type; Position, an index within a row; ITEMS per thread (odd, which avoids
// bank conflicts); and INDEXED, whether positions travel with the keys.

constexpr int TILE = BLOCK * ITEMS;

struct Arguments {
  const T* keys;
  const Position* positions;
  T* sorted_keys;  // any of these three may be null
  Position* sorted_positions;
  i64* final_positions;
  i64* cuts;  // for each tile of the output, how many elements before it come from the left run
  i64 rows, length, tiles_per_row;
  i64 run;  // xp_sort_tiles: the threads for each row. Otherwise: the length of a sorted run
  i64 descending;
};

struct Tile {
  T keys[TILE];
  Position positions[INDEXED ? TILE : 1];
};

struct Items {
  T keys[ITEMS];
  Position positions[ITEMS];
};

template <class I> INLINE I smaller(I a, I b) { return a < b ? a : b; }

// How many of the first `count` elements of a merge come from the left run (the "merge path").
template <class I>
INLINE I left_share(const T* left, I left_size, const T* right, I right_size, I count, bool descending) {
  I low = count > right_size ? count - right_size : 0, high = smaller(count, left_size);
  while (low < high) {
    const I middle = (low + high) >> 1;
    if (precedes(right[count - 1 - middle], left[middle], descending)) high = middle;
    else low = middle + 1;
  }
  return low;
}

// Merges tile[begin, middle) with tile[middle, end); this thread makes the outputs from `first` on.
INLINE void merge_in_tile(Tile& tile, int begin, int middle, int end, int first, bool descending) {
  Items items;
  if (first < end) {
    const int share = left_share(tile.keys + begin, middle - begin, tile.keys + middle, end - middle,
                                 first - begin, descending);
    int left = begin + share, right = middle + (first - begin - share);
    T left_key = tile.keys[smaller(left, end - 1)], right_key = tile.keys[smaller(right, end - 1)];
    UNROLL for (int i = 0; i < ITEMS; ++i) {
      const bool from_right = left >= middle || (right < end && precedes(right_key, left_key, descending));
      const int taken = from_right ? right++ : left++;
      items.keys[i] = from_right ? right_key : left_key;
      if (INDEXED) items.positions[i] = tile.positions[smaller(taken, end - 1)];
      const T next = tile.keys[smaller(taken + 1, end - 1)];
      if (from_right) right_key = next; else left_key = next;
    }
  }
  __syncthreads();
  UNROLL for (int i = 0; i < ITEMS; ++i) {
    if (first + i >= end) break;
    tile.keys[first + i] = items.keys[i];
    if (INDEXED) tile.positions[first + i] = items.positions[i];
  }
  __syncthreads();
}

// Odd-even transposition swaps only neighbours, so it is stable.
INLINE void sort_own_items(Tile& tile, int first, int end, bool descending) {
  Items items;
  UNROLL for (int i = 0; i < ITEMS; ++i) {
    if (first + i < end) items.keys[i] = tile.keys[first + i];
    if (INDEXED && first + i < end) items.positions[i] = tile.positions[first + i];
  }
  UNROLL for (int pass = 0; pass < ITEMS; ++pass) {
    UNROLL for (int i = pass & 1; i + 1 < ITEMS; i += 2) {
      if (first + i + 1 < end && precedes(items.keys[i + 1], items.keys[i], descending)) {
        const T key = items.keys[i];
        items.keys[i] = items.keys[i + 1];
        items.keys[i + 1] = key;
        if (INDEXED) {
          const Position position = items.positions[i];
          items.positions[i] = items.positions[i + 1];
          items.positions[i + 1] = position;
        }
      }
    }
  }
  UNROLL for (int i = 0; i < ITEMS; ++i) {
    if (first + i < end) tile.keys[first + i] = items.keys[i];
    if (INDEXED && first + i < end) tile.positions[first + i] = items.positions[i];
  }
  __syncthreads();
}

INLINE void write_tile(const Arguments& a, const Tile& tile, i64 start, int count) {
  for (int i = threadIdx.x; i < count; i += BLOCK) {
    if (a.sorted_keys) a.sorted_keys[start + i] = tile.keys[i];
    if (INDEXED && a.sorted_positions) a.sorted_positions[start + i] = tile.positions[i];
    if (INDEXED && a.final_positions) a.final_positions[start + i] = tile.positions[i];
  }
}

// A block takes several whole rows if they are short, and otherwise one piece of a row.
extern "C" __global__ void __launch_bounds__(BLOCK) xp_sort_tiles(const Arguments a) {
  __shared__ Tile tile;
  const int threads = (int)a.run, rows_per_block = BLOCK / threads;
  const i64 row = blockIdx.x / a.tiles_per_row * rows_per_block;
  const i64 column = blockIdx.x % a.tiles_per_row * TILE, start = row * a.length + column;
  const int width = (int)smaller<i64>(TILE, a.length - column);
  const int count = width * (int)smaller<i64>(rows_per_block, a.rows - row);
  for (int i = threadIdx.x; i < count; i += BLOCK) {
    tile.keys[i] = a.keys[start + i];
    if (INDEXED) tile.positions[i] = (Position)(column + i % width);
  }
  __syncthreads();

  const int member = threadIdx.x % threads, row_begin = threadIdx.x / threads * width;
  const int row_end = smaller(row_begin + width, count), first = row_begin + member * ITEMS;
  sort_own_items(tile, first, row_end, a.descending);
  for (int half = 1; half < threads; half *= 2) {
    const int begin = row_begin + (member & -(2 * half)) * ITEMS;
    merge_in_tile(tile, begin, smaller(begin + half * ITEMS, row_end),
                  smaller(begin + 2 * half * ITEMS, row_end), first, a.descending);
  }
  write_tile(a, tile, start, count);
}

// The two runs that a tile of the output comes from, as indices into the whole array.
struct Pair {
  i64 start, begin, middle, end;
  INLINE Pair(const Arguments& a, i64 tile) {
    const i64 row_begin = tile / a.tiles_per_row * a.length, column = tile % a.tiles_per_row * TILE;
    start = row_begin + column;
    begin = start - column % (2 * a.run);
    middle = smaller(begin + a.run, row_begin + a.length);
    end = smaller(middle + a.run, row_begin + a.length);
  }
};

extern "C" __global__ void __launch_bounds__(BLOCK) xp_partition(const Arguments a) {
  const i64 tile = (i64)blockIdx.x * BLOCK + threadIdx.x;
  if (tile >= a.rows * a.tiles_per_row) return;
  const Pair p(a, tile);
  a.cuts[tile] = left_share(a.keys + p.begin, p.middle - p.begin, a.keys + p.middle, p.end - p.middle,
                            p.start - p.begin, a.descending);
}

extern "C" __global__ void __launch_bounds__(BLOCK) xp_merge(const Arguments a) {
  __shared__ Tile tile;
  const Pair p(a, blockIdx.x);
  const int count = (int)smaller<i64>(TILE, p.end - p.start);
  const i64 cut = a.cuts[blockIdx.x];
  const i64 next_cut = p.start + count == p.end ? p.middle - p.begin : a.cuts[blockIdx.x + 1];
  const int from_left = (int)(next_cut - cut);
  const i64 left = p.begin + cut, right = p.middle + (p.start - p.begin - cut);
  Items items;
  UNROLL for (int u = 0; u < ITEMS; ++u) {
    const int i = smaller<int>(threadIdx.x + u * BLOCK, count - 1);
    const i64 source = i < from_left ? left + i : right + (i - from_left);
    items.keys[u] = a.keys[source];
    if (INDEXED) items.positions[u] = a.positions[source];
  }
  UNROLL for (int u = 0; u < ITEMS; ++u) {
    tile.keys[threadIdx.x + u * BLOCK] = items.keys[u];
    if (INDEXED) tile.positions[threadIdx.x + u * BLOCK] = items.positions[u];
  }
  __syncthreads();
  merge_in_tile(tile, 0, from_left, count, threadIdx.x * ITEMS, a.descending);
  write_tile(a, tile, p.start, count);
}
