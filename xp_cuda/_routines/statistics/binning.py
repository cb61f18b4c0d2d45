"""Counts and sums by bin. Neither depends on the order in which threads run."""

from __future__ import annotations

import operator

from xp_cuda._core.annotations import ArrayLike, IntLike, Side
from xp_cuda._core.array import ndarray
from xp_cuda._core.convert import as_array, as_arrays, contiguous
from xp_cuda._core.dtypes import FLOAT64, INT64, UINT64, DType, kind_of
from xp_cuda._core.layout import Role, packed
from xp_cuda._core.primitives import apply, constant, iota, run
from xp_cuda._core.views import backend_of, with_role
from xp_cuda._routines.indexing.taking import take
from xp_cuda._routines.manipulation.shapes import reshape
from xp_cuda._routines.math.elementwise import maximum, minimum
from xp_cuda._routines.sorting.searching import searchsorted
from xp_cuda._routines.sorting.sorts import argsort

_CHUNK = 128


def _range_sums(values: ndarray, begin: ndarray, end: ndarray) -> ndarray:
    """Sum each `values[begin:end]`: its ragged ends directly, and the rest from sums of chunks."""
    dtype, table = values.dtype, with_role(values, Role.TABLE)

    def directly(begin: ndarray, end: ndarray) -> ndarray:
        return apply("range_sum", (dtype, INT64, INT64), dtype, table, begin, end)

    if values.size <= _CHUNK:
        return directly(begin, end)
    chunks = reshape(values[: values.size // _CHUNK * _CHUNK], (-1, _CHUNK)).sum(1)
    first = (begin + (_CHUNK - 1)) // _CHUNK
    last = maximum(end // _CHUNK, first)
    ends = directly(begin, minimum(first * _CHUNK, end)) + directly(last * _CHUNK, end)
    return ends + _range_sums(chunks, first, last)


def totals_by_bin(indices: ndarray, bins: int, weights: ndarray | None, dtype: DType) -> ndarray:
    """Count a vector's indices, or sum their weights. An index of -1 or `bins` is left out."""
    backend = backend_of(indices)
    totals = constant(backend, packed((bins,), INT64 if weights is None else dtype), 0)
    if not (indices.size and bins):
        return totals.astype(dtype, copy=False)
    if weights is None:
        run("tally", contiguous(indices), totals)
        return totals.astype(dtype, copy=False)
    keys = indices.astype("int32" if bins < 2**31 else INT64, copy=False)
    order = argsort(keys)
    bounds = searchsorted(take(keys, order, mode="clip"), iota(backend, (bins + 1,)))

    def sums(part: ndarray) -> ndarray:
        wide = FLOAT64 if kind_of(part.dtype) == "f" else UINT64  # unsigned sums wrap
        return _range_sums(
            contiguous(take(part, order, mode="clip"), wide), bounds[:-1], bounds[1:]
        )

    if dtype.kind != "c":
        return sums(weights).astype(dtype, copy=False)
    totals.real, totals.imag = sums(weights.real), sums(weights.imag)
    return totals


def bincount(x: ArrayLike, /, weights: ArrayLike | None = None, minlength: IntLike = 0) -> ndarray:
    """Count how often each non-negative integer occurs, or sum the weights that go with it."""
    indices, minlength = as_array(x), operator.index(minlength)
    if indices.ndim != 1:
        raise ValueError(f"bincount needs a 1-D array, not {indices.ndim}-D")
    if indices.dtype.kind not in "biu" and (indices.size or hasattr(x, "dtype")):
        raise TypeError(f"bincount needs integers, not {indices.dtype}")
    if minlength < 0:
        raise ValueError("'minlength' must not be negative")
    if indices.dtype.kind != "i":
        indices = indices.astype("int32" if indices.itemsize < 4 else INT64)
    # In unsigned order, a negative index is the largest of all, so one reduction finds both.
    largest = int((indices.astype(INT64) ^ -(2**63)).max()) + 2**63 if indices.size else -1
    if largest >= 2**63:
        raise ValueError("'list' argument must have no negative elements")
    bins = max(largest + 1, minlength)
    if weights is None:
        return totals_by_bin(indices, bins, None, INT64)
    w = as_array(weights, backend_of(indices))
    if w.shape != indices.shape:
        raise ValueError("The weights and list don't have the same length.")
    w = w.astype(FLOAT64, casting="safe", copy=False)
    return totals_by_bin(indices, bins, w, FLOAT64 if w.size else INT64)  # NumPy's dtypes


def digitize(x: ArrayLike, bins: ArrayLike, right: bool = False) -> ndarray:
    """Return the bin that each value falls in, among rising or falling edges."""
    values, edges = as_arrays(x, bins)
    if "c" in (values.dtype.kind, edges.dtype.kind):
        raise TypeError("digitize does not take complex values")
    if edges.ndim != 1:
        raise ValueError(f"bins must be 1-D, not {edges.ndim}-D")
    side: Side = "left" if right else "right"
    # NumPy takes edges that start with a NaN to be falling.
    if not ((edges[1:] < edges[:-1]) | (edges[:1] != edges[:1])).any():
        return searchsorted(edges, values, side)
    if (edges[1:] > edges[:-1]).any():
        raise ValueError("bins must be monotonically increasing or decreasing")
    return edges.size - searchsorted(edges[::-1], values, side)
