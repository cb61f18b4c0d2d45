// Matrix products of integers and booleans, which cuBLAS lacks. A block computes a 64 x 64 tile,
// and each thread 4 x 4 of it. T is the element type; strides count elements.

constexpr int TILE = 64, DEPTH = 16, SIDE = 16, EACH = TILE / SIDE;

struct Matrix { const T* data; i64 batch_stride, row_stride, column_stride; };
struct Arguments { Matrix a, b; T* out; i64 m, k, n; };

INLINE T element(const T* address) { return load_one<T>((const char*)address); }

extern "C" __global__ void __launch_bounds__(BLOCK) xp_matmul(const Arguments p) {
  __shared__ Wrapping<T> left[DEPTH][TILE + 1], right[DEPTH][TILE];
  const i64 across = (p.n + TILE - 1) / TILE, down = (p.m + TILE - 1) / TILE;
  const i64 column0 = blockIdx.x % across * TILE, row0 = blockIdx.x / across % down * TILE;
  const i64 batch = blockIdx.x / across / down;
  const T* a = p.a.data + batch * p.a.batch_stride;
  const T* b = p.b.data + batch * p.b.batch_stride;
  const int x = threadIdx.x % SIDE, y = threadIdx.x / SIDE;

  Wrapping<T> sums[EACH][EACH] = {};
  for (i64 k0 = 0; k0 < p.k; k0 += DEPTH) {
    UNROLL for (int i = 0; i < EACH; ++i) {
      const i64 row = row0 + y + i * SIDE, column = column0 + x + i * SIDE;
      const bool in_a = row < p.m && k0 + x < p.k, in_b = column < p.n && k0 + y < p.k;
      left[x][y + i * SIDE] = in_a ? element(a + row * p.a.row_stride + (k0 + x) * p.a.column_stride) : 0;
      right[y][x + i * SIDE] = in_b ? element(b + (k0 + y) * p.b.row_stride + column * p.b.column_stride) : 0;
    }
    __syncthreads();
    UNROLL for (int d = 0; d < DEPTH; ++d) {
      UNROLL for (int i = 0; i < EACH; ++i) {
        UNROLL for (int j = 0; j < EACH; ++j) {
          const Wrapping<T> product = left[d][y + i * SIDE] * right[d][x + j * SIDE];
          sums[i][j] = same<T, bool> ? sums[i][j] | product : sums[i][j] + product;
        }
      }
    }
    __syncthreads();
  }
  UNROLL for (int i = 0; i < EACH; ++i) {
    UNROLL for (int j = 0; j < EACH; ++j) {
      const i64 row = row0 + y + i * SIDE, column = column0 + x + j * SIDE;
      if (row < p.m && column < p.n) p.out[(batch * p.m + row) * p.n + column] = (T)sums[i][j];
    }
  }
}
