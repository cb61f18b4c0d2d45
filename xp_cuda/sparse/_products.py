"""Matrix products, and the sums of rows."""

import numpy as np

from xp_cuda._core.array import ndarray
from xp_cuda._core.backend import Region
from xp_cuda._core.convert import contiguous
from xp_cuda._core.dtypes import DType, widened
from xp_cuda._core.layout import packed
from xp_cuda._core.primitives import new_array, run, same_backend
from xp_cuda._core.views import backend_of
from xp_cuda._engine import read
from xp_cuda.sparse._indexing import sliced
from xp_cuda.sparse._joining import stacked
from xp_cuda.sparse._keys import INT32, as_int64, expanded, filled, index_dtype, pick
from xp_cuda.sparse._stored import Stored, from_coordinates
from xp_cuda.sparse._structure import Compressed

# Working space grows with the number of terms, which cuSPARSE also counts in 32 bits.
_MOST_TERMS = 1 << 29


def common_dtype(a: DType, b: DType) -> DType:
    return widened(np.promote_types(a, b))


def _summed(stages: list[ndarray], x: ndarray, *entries: ndarray) -> ndarray:
    for bounds in stages:
        sums = new_array(backend_of(x), packed((bounds.size - 1, *x.shape[1:]), x.dtype))
        run("sum_rows", bounds, x, sums, *entries)
        x, entries = sums, ()
    return x


def row_sums(a: Stored) -> ndarray:
    stages, indices, recipe = a.structure.staged_rows()
    if not indices.size:
        return filled(a.data, a.shape[:1], 0)
    return _summed(stages, recipe.apply(contiguous(a.data)))


def times_dense(a: Stored, x: ndarray) -> ndarray:
    """Multiply by a vector or a matrix whose shape fits."""
    same_backend((a.data, x))
    dtype = common_dtype(a.data.dtype, x.dtype)
    stages, indices, recipe = a.structure.staged_rows()
    if not (indices.size and x.size):
        return filled(x, (a.shape[0], *x.shape[1:]), 0, dtype)
    return _summed(stages, contiguous(x, dtype), indices, recipe.apply(contiguous(a.data, dtype)))


def times_sparse(a: Stored, b: Stored) -> Stored:
    """Multiply arrays whose shapes fit. The result is CSC if `a` is, and otherwise CSR."""
    same_backend((a.data, b.data))
    if a.structure.axis:
        left = b.transposed().compressed(0)
        return times_sparse(left, a.transposed()).transposed()
    dtype = common_dtype(a.data.dtype, b.data.dtype)
    return _in_pieces(a.astype(dtype).compressed(0), b.astype(dtype).compressed(0))


def _in_pieces(a: Stored, b: Stored) -> Stored:
    """Multiply canonical CSR arrays, half of the rows at a time if all are too much."""
    indices, indptr = a.structure.arrays[0], as_int64(b.structure.arrays[1])
    starts = pick(indptr, indices)
    lengths = pick(indptr[1:], indices) - starts
    terms, rows = int(lengths.sum()), a.shape[0]
    if terms <= _MOST_TERMS or rows == 1:
        try:
            sizes = *a.shape, *b.shape, a.data.size, b.data.size, terms
            if terms and a.data.dtype.kind in "fc" and index_dtype(*sizes) == INT32:
                product = _by_backend(a, b)
                return product if product.data.all() else product.without_zeros()
            return _by_sorting(a, b, starts, lengths).without_zeros()
        except MemoryError:
            if rows == 1:
                raise
    halves = range(rows // 2), range(rows // 2, rows)
    return stacked([_in_pieces(sliced(a, half), b) for half in halves])


def _by_sorting(a: Stored, b: Stored, starts: ndarray, lengths: ndarray) -> Stored:
    """List every term, and sum those that fall in the same place."""
    _, left, right = expanded(starts, lengths)
    row, column = pick(a.coordinates()[0], left), pick(b.structure.arrays[0], right)
    values = pick(a.data, left) * pick(b.data, right)
    wide = a.structure.wide or b.structure.wide
    return from_coordinates((a.shape[0], b.shape[1]), row, column, values, wide).compressed(0)


def _by_backend(a: Stored, b: Stored) -> Stored:
    backend, shape = backend_of(a.data), (a.shape[0], b.shape[1])
    operands = []
    for structure, data in (a, b):
        indices, indptr = (contiguous(array, INT32) for array in structure.arrays)
        operands += [indptr, indices, contiguous(data)]
    indptr = new_array(backend, packed((shape[0] + 1,), INT32))
    entries: list[ndarray] = []

    def allocate(count: int) -> list[Region]:
        entries.extend(new_array(backend, packed((count,), x)) for x in (INT32, a.data.dtype))
        return [read(array) for array in entries]

    run("sparse_by_sparse", *operands, indptr, columns=shape[1], allocate=allocate)
    structure = Compressed.of(shape, 0, entries[0], indptr, a.structure.wide or b.structure.wide)
    return Stored(structure.trusted(canonical=True), entries[1])
