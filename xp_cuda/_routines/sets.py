"""Set functions. Unique values come out sorted."""

import math
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from xp_cuda._core.array import ndarray
from xp_cuda._core.convert import as_array, as_arrays
from xp_cuda._core.dtypes import BOOL, INT64, UINT64
from xp_cuda._core.layout import packed
from xp_cuda._core.primitives import backend_of, constant, new_array, scatter_into
from xp_cuda._routines.elementwise import isnan
from xp_cuda._routines.indexing import take
from xp_cuda._routines.manipulation import concatenate, moveaxis, reshape
from xp_cuda._routines.searching import flatnonzero, searchsorted
from xp_cuda._routines.sorting import argsort, lexsort, sort
from xp_cuda._routines.utility import diff


class UniqueAllResult(NamedTuple):
    values: ndarray
    indices: ndarray
    inverse_indices: ndarray
    counts: ndarray


class UniqueCountsResult(NamedTuple):
    values: ndarray
    counts: ndarray


class UniqueInverseResult(NamedTuple):
    values: ndarray
    inverse_indices: ndarray


class _Runs:
    """The runs of equal items, which are elements or the rows of a matrix, once they are sorted."""

    def __init__(
        self, x: Any, *, track_positions: bool, equal_nan: bool = False, of_rows: bool = False
    ) -> None:
        array = as_array(x)
        items = array if of_rows else reshape(array, -1)
        self._shape = items.shape[:1] if of_rows else array.shape
        if of_rows:
            self._order = lexsort(items.T[::-1]) if items.size else argsort(items.any(1))
        elif track_positions:
            self._order = argsort(items)
        indirect = track_positions or of_rows
        ordered = take(items, self._order, 0, mode="clip") if indirect else sort(items)
        differs = ordered[1:] != ordered[:-1]
        if equal_nan and items.dtype.kind in "fc":
            differs = differs & ~isnan(ordered[:-1])  # only NaN follows NaN
        self._is_first = new_array(backend_of(items), packed(items.shape[:1], BOOL))
        self._is_first[:1] = True
        self._is_first[1:] = differs.any(1) if of_rows else differs
        self._starts = flatnonzero(self._is_first)
        self.values = take(ordered, self._starts, 0, mode="clip")

    def indices(self) -> ndarray:
        return take(self._order, self._starts, mode="clip")

    def inverse(self) -> ndarray:
        inverse = new_array(backend_of(self._order), packed(self._order.shape, INT64))
        ranks = self._is_first.cumsum() - 1
        scatter_into(inverse, "store", self._order * INT64.itemsize, ranks, True)
        return reshape(inverse, self._shape)

    def counts(self) -> ndarray:
        return diff(self._starts, append=self._is_first.size)


def unique(
    ar: Any,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
    *,
    equal_nan: bool = True,
    sorted: bool = True,
) -> Any:
    """Return the unique elements, or slices along an axis. They are always sorted."""
    x = as_array(ar)
    lines = x if axis is None else moveaxis(x, axis, 0)
    if axis is None or x.ndim == 1:
        runs = _Runs(x, track_positions=return_index or return_inverse, equal_nan=equal_nan)
        values = runs.values
    else:
        rows = reshape(lines, (len(lines), math.prod(lines.shape[1:])))
        runs = _Runs(rows, track_positions=True, of_rows=True)
        values = moveaxis(reshape(runs.values, (len(runs.values), *lines.shape[1:])), 0, axis)
    wanted = (return_index, return_inverse, return_counts)
    extras = [part() for part in compress((runs.indices, runs.inverse, runs.counts), wanted)]
    return (values, *extras) if extras else values


def unique_all(x: Any, /) -> UniqueAllResult:
    """Return the unique values, their first positions, the inverse indices and the counts."""
    runs = _Runs(x, track_positions=True)
    return UniqueAllResult(runs.values, runs.indices(), runs.inverse(), runs.counts())


def unique_counts(x: Any, /) -> UniqueCountsResult:
    """Return the unique values and how often each occurs."""
    runs = _Runs(x, track_positions=False)
    return UniqueCountsResult(runs.values, runs.counts())


def unique_inverse(x: Any, /) -> UniqueInverseResult:
    """Return the unique values, and the indices into them that rebuild `x`."""
    runs = _Runs(x, track_positions=True)
    return UniqueInverseResult(runs.values, runs.inverse())


def unique_values(x: Any, /) -> ndarray:
    """Return the unique values."""
    return _Runs(x, track_positions=False).values


def isin(
    element: Any,
    test_elements: Any,
    assume_unique: bool = False,
    invert: bool = False,
    *,
    kind: str | None = None,
) -> ndarray:
    """Tell whether each element is among `test_elements`. The hints change nothing."""
    x, candidates = as_arrays(element, test_elements)
    if kind not in (None, "sort", "table"):
        raise ValueError(f"kind must be None, 'sort' or 'table', not {kind!r}")
    if kind == "table" and not {x.dtype.kind, candidates.dtype.kind} <= set("biu"):
        raise ValueError("The 'table' method is only supported for boolean or integer arrays.")
    if not candidates.size:
        return constant(backend_of(x), packed(x.shape, BOOL), invert)
    dtype = np.promote_types(x.dtype, candidates.dtype)
    if dtype.kind == "f" and x.dtype.kind in "iu" and candidates.dtype.kind in "iu":
        # No dtype holds both uint64 and a signed integer. Only non-negative values can match.
        found = isin(x.astype(UINT64), candidates[candidates >= 0].astype(UINT64)) & (x >= 0)
    else:
        table = sort(candidates.astype(dtype, copy=False), axis=None)
        found = take(table, searchsorted(table, x), mode="clip") == x
    return ~found if invert else found


def _as_sets(ar1: Any, ar2: Any, assume_unique: bool) -> list[ndarray]:
    return [reshape(x, -1) if assume_unique else unique(x) for x in as_arrays(ar1, ar2)]


def intersect1d(
    ar1: Any, ar2: Any, assume_unique: bool = False, return_indices: bool = False
) -> Any:
    """Return the values that are in both arrays, and optionally their first positions in each."""
    if not return_indices:
        merged = sort(concatenate(_as_sets(ar1, ar2, assume_unique)))
        return merged[:-1][merged[1:] == merged[:-1]]
    (a, in_a), (b, in_b) = (unique(x, return_index=True) for x in as_arrays(ar1, ar2))
    both, positions = concatenate([a, b]), concatenate([in_a, in_b])
    order = argsort(both)
    merged, positions = take(both, order, mode="clip"), take(positions, order, mode="clip")
    pairs = flatnonzero(merged[1:] == merged[:-1])
    return tuple(take(x, pairs, mode="clip") for x in (merged, positions, positions[1:]))


def union1d(ar1: Any, ar2: Any) -> ndarray:
    """Return the values that are in either array."""
    return _Runs(concatenate([ar1, ar2], None), track_positions=False, equal_nan=True).values


def setdiff1d(ar1: Any, ar2: Any, assume_unique: bool = False) -> ndarray:
    """Return the values of `ar1` that are not in `ar2`: in their order, if `assume_unique`."""
    a, b = as_arrays(ar1, ar2)
    a = reshape(a, -1) if assume_unique else unique(a)
    return a[isin(a, b, invert=True)]


def setxor1d(ar1: Any, ar2: Any, assume_unique: bool = False) -> ndarray:
    """Return the values that are in just one of the arrays."""
    values, counts = unique_counts(concatenate(_as_sets(ar1, ar2, assume_unique)))
    return values[counts == 1]
