// LU, Cholesky and QR factorisations of column-major matrices, a column to each pair of launches.
// Given: T, the element type, and Real, the type of its parts.
#include "linalg.cuh"

INLINE Real size_of(T x) {
  const Complex<Real> z = cast<Complex<Real>>(x);
  return fabs(z.re) + fabs(z.im);
}

// Every thread of the block gets the same result.
template <class V, class Merge> INLINE V merged(V own, Merge merge) {
  __shared__ V values[BLOCK];
  values[threadIdx.x] = own;
  __syncthreads();
  V total = values[0];
  for (int other = 1; other < BLOCK; ++other) total = merge(total, values[other]);
  __syncthreads();
  return total;
}

struct Elements { const T* first; i64 count, threads; i64* mailbox; };

extern "C" __global__ void xp_find_extremes(const Elements a) {
  bool found = false;
  for (i64 k = thread_number(); k < a.count; k += a.threads) found |= !isfinite(size_of(a.first[k]) * 65536);
  if (__syncthreads_or(found) && threadIdx.x == 0) *a.mailbox = 1;
}

struct Column {
  T* first;
  i64* pivots;  // null for Cholesky
  i32* statuses;
  i64 batch, n, k;
};

struct Candidate { Real size; i64 row; };

// Returns the first row from k on with the largest entry. NaN wins, so that it spreads.
INLINE i64 pivot_row(const T* column, i64 k, i64 n) {
  const auto better = [](Candidate x, Candidate y) {
    return y.size > x.size || (y.size == x.size && y.row < x.row) ? y : x;
  };
  Candidate best = {-1, n};
  for (i64 row = k + threadIdx.x; row < n; row += BLOCK) {
    const Real size = size_of(column[row]);
    best = better(best, {isnan(size) ? (Real)INF : size, row});
  }
  return merged(best, better).row;
}

// A block has one matrix. It puts the pivot in place, and divides what is below by it.
extern "C" __global__ void xp_finish_column(const Column a) {
  const i64 n = a.n, k = a.k;
  T *const matrix = a.first + blockIdx.x * n * n, *const column = matrix + k * n;
  if (a.pivots) {
    const i64 row = pivot_row(column, k, n);
    for (i64 j = threadIdx.x; j < n; j += BLOCK) {
      const T moved = matrix[j * n + row];
      matrix[j * n + row] = matrix[j * n + k], matrix[j * n + k] = moved;
    }
    if (threadIdx.x == 0) a.pivots[blockIdx.x * n + k] = row + 1;
  } else if (threadIdx.x == 0) {
    const Real square = cast<Complex<Real>>(column[k]).re;
    column[k] = cast<T>(square <= 0 ? (Real)0 : sqrt(square));
  }
  __syncthreads();
  const T pivot = column[k];
  if (cast<bool>(pivot)) {
    for (i64 row = k + 1 + threadIdx.x; row < n; row += BLOCK) column[row] = op_divide(column[row], pivot);
  } else if (threadIdx.x == 0) {
    a.statuses[blockIdx.x] = k + 1;
  }
}

extern "C" __global__ void xp_update_rest(const Column a) {
  const i64 n = a.n, k = a.k, rest = n - k - 1, place = thread_number();
  const i64 row = k + 1 + place % rest, j = k + 1 + place / rest % rest, index = place / rest / rest;
  if (index >= a.batch || (!a.pivots && row < j)) return;
  T* const matrix = a.first + index * n * n;
  const T above = a.pivots ? matrix[j * n + k] : op_conjugate(matrix[k * n + j]);
  matrix[j * n + row] = op_subtract(matrix[j * n + row], op_multiply(matrix[k * n + row], above));
}

struct Reflector {
  T *first, *factors;
  i64 rows, columns, reflectors, k;
  T* target;  // has the same rows; it is `first` itself, or Q
  i64 target_columns, begin;
};

// A block has one matrix. It turns column k into R's diagonal element, with a reflector below it.
extern "C" __global__ void xp_make_reflector(const Reflector a) {
  T* const column = a.first + (blockIdx.x * a.columns + a.k) * a.rows;
  const c128 head = cast<c128>(column[a.k]);
  const i64 start = a.k + 1 + threadIdx.x;
  const auto larger = [](f64 x, f64 y) { return op_maximum(x, y); };
  f64 peak = 0, squares = 0;
  for (i64 row = start; row < a.rows; row += BLOCK) peak = larger(peak, op_absolute(cast<c128>(column[row])));
  peak = merged(peak, larger);
  T& factor = a.factors[blockIdx.x * a.reflectors + a.k];
  if (peak == 0 && head.im == 0) {
    if (threadIdx.x == 0) factor = cast<T>(0);
    return;
  }
  peak = larger(peak, op_absolute(head));
  const auto square = [&](c128 z) { return z.re / peak * (z.re / peak) + z.im / peak * (z.im / peak); };
  for (i64 row = start; row < a.rows; row += BLOCK) squares += square(cast<c128>(column[row]));
  squares = square(head) + merged(squares, [](f64 x, f64 y) { return x + y; });
  const f64 diagonal = -copysign(isfinite(peak) ? peak * sqrt(squares) : peak, head.re);
  const Double<T> divisor = cast<Double<T>>(c128{head.re - diagonal, head.im});
  for (i64 row = start; row < a.rows; row += BLOCK) {
    column[row] = cast<T>(op_divide(cast<Double<T>>(column[row]), divisor));
  }
  if (threadIdx.x == 0) {
    factor = cast<T>(c128{1 - head.re / diagonal, -head.im / diagonal});
    column[a.k] = cast<T>(diagonal);
  }
}

// A block has one of the target's columns from `begin` on. R is made by the reflector's adjoint.
extern "C" __global__ void xp_apply_reflector(const Reflector a) {
  const i64 width = a.target_columns - a.begin, index = blockIdx.x / width;
  const T factor = a.factors[index * a.reflectors + a.k];
  if (!cast<bool>(factor)) return;
  const T* const reflector = a.first + (index * a.columns + a.k) * a.rows;
  T* const column = a.target + (index * a.target_columns + a.begin + blockIdx.x % width) * a.rows;
  const auto along = [&](i64 row) { return cast<Double<T>>(row == a.k ? cast<T>(1) : reflector[row]); };
  Double<T> overlap = cast<Double<T>>(0);
  for (i64 row = a.k + threadIdx.x; row < a.rows; row += BLOCK) {
    overlap = op_add(overlap, op_multiply(op_conjugate(along(row)), cast<Double<T>>(column[row])));
  }
  overlap = merged(overlap, [](Double<T> x, Double<T> y) { return op_add(x, y); });
  overlap = op_multiply(overlap, cast<Double<T>>(a.target == a.first ? op_conjugate(factor) : factor));
  for (i64 row = a.k + threadIdx.x; row < a.rows; row += BLOCK) {
    column[row] = cast<T>(op_subtract(cast<Double<T>>(column[row]), op_multiply(along(row), overlap)));
  }
}
