// Sums runs of the rows of a dense matrix: with WEIGHTED, the product of a CSR matrix with it.
// Given: T, Index, WEIGHTED, and VECTOR, which says that there is one column.

struct Arguments {
  const Index* bounds;
  const T* x;
  T* out;
  const Index* indices;
  const T* data;
  i64 runs, columns;
  i64 column_bits, lane_bits;  // a group covers 2**column_bits columns, with 2**lane_bits lanes each
};

typedef Wrapping<Index> Position;  // has room to step past the last entry
constexpr int LOADS = 4;

INLINE T from_partner(T value, u32 mask) {
  u32 words[(sizeof(T) + 3) / 4] = {};
  memcpy(words, &value, sizeof value);
  UNROLL for (u32& word : words) word = __shfl_xor_sync(~0u, word, mask);
  memcpy(&value, words, sizeof value);
  return value;
}

// A group is part of a warp, and takes one run. No atomics, so the order of the sum is fixed.
extern "C" __global__ void __launch_bounds__(BLOCK) xp_sparse_rows(const Arguments a) {
  const u32 column_bits = VECTOR ? 0 : a.column_bits, lanes = 1u << a.lane_bits;
  const u32 width = 1u << column_bits, lane = threadIdx.x >> column_bits & (lanes - 1);
  const i64 columns = VECTOR ? 1 : a.columns, tiles = (columns + width - 1) >> column_bits;
  const i64 group = ((i64)blockIdx.x * BLOCK + threadIdx.x) >> (column_bits + a.lane_bits);
  const i64 run = tiles == 1 ? group : group / tiles;
  const i64 column = (group - run * tiles) * width + (threadIdx.x & (width - 1));
  const bool active = run < a.runs && column < columns;

  T total = cast<T>(0);
  if (active) {
    const Position end = a.bounds[run + 1];
    for (Position first = (Position)a.bounds[run] + lane; first < end; first += LOADS * lanes) {
      T weights[LOADS], values[LOADS];
      Position rows[LOADS];
      UNROLL for (int u = 0; u < LOADS; ++u) {
        const Position k = first + u * lanes;
        rows[u] = WEIGHTED && k < end ? a.indices[k] : k;
        weights[u] = WEIGHTED && k < end ? load_one<T>((const char*)(a.data + k)) : cast<T>(0);
      }
      UNROLL for (int u = 0; u < LOADS; ++u) {
        values[u] = first + u * lanes < end ? load_one<T>((const char*)(a.x + rows[u] * columns + column)) : cast<T>(0);
      }
      UNROLL for (int u = 0; u < LOADS; ++u) {
        total = op_add(total, WEIGHTED ? op_multiply(weights[u], values[u]) : values[u]);
      }
    }
  }
  for (u32 step = lanes >> 1; step; step >>= 1) {
    total = op_add(total, from_partner(total, step << column_bits));
  }
  if (active && lane == 0) a.out[run * columns + column] = total;
}
