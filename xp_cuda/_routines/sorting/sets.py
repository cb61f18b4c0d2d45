"""Set functions. Unique values come out sorted."""

from __future__ import annotations

import math
from functools import cached_property
from itertools import compress
from typing import Any, Literal, NamedTuple, overload

import numpy as np

from xp_cuda._core.annotations import ArrayLike, IntLike
from xp_cuda._core.array import ndarray
from xp_cuda._core.convert import as_array, as_arrays
from xp_cuda._core.dtypes import BOOL, INT64, UINT64, kind_of
from xp_cuda._core.layout import packed
from xp_cuda._core.primitives import compact, constant, new_array, scatter_into
from xp_cuda._core.views import backend_of
from xp_cuda._routines.indexing.taking import take
from xp_cuda._routines.manipulation.joining import concatenate, stack
from xp_cuda._routines.manipulation.shapes import moveaxis, reshape
from xp_cuda._routines.math.calculus import diff
from xp_cuda._routines.sorting.searching import flatnonzero, searchsorted
from xp_cuda._routines.sorting.sorts import argsort, lexsort, sort
from xp_cuda._routines.statistics.binning import totals_by_bin

_FEWEST_TALLIED = 1 << 23  # for fewer, waiting to learn the range costs too much
_WIDEST_TALLY = 1 << 21  # counters that stay in the GPU's cache


class UniqueAllResult(NamedTuple):
    """From `unique_all`. `indices` has the first position of each value in the flattened input."""

    values: ndarray
    indices: ndarray
    inverse_indices: ndarray
    counts: ndarray


class UniqueCountsResult(NamedTuple):
    """From `unique_counts`: the sorted values, and how often each occurs."""

    values: ndarray
    counts: ndarray


class UniqueInverseResult(NamedTuple):
    """From `unique_inverse`: the input is `values[inverse_indices]`."""

    values: ndarray
    inverse_indices: ndarray


class _Runs:
    """The runs of equal items, which are elements or the rows of a matrix, once they are sorted."""

    def __init__(self, items: ndarray, track_positions: bool, equal_nan: bool) -> None:
        if items.ndim == 2:
            self._order = lexsort(items.T[::-1]) if items.size else argsort(items.any(1))
        elif track_positions:
            self._order = argsort(items)
        indirect = track_positions or items.ndim == 2
        self._ordered = take(items, self._order, 0, mode="clip") if indirect else sort(items)
        before = self._ordered[:-1]
        differs = self._ordered[1:] != before
        if items.ndim == 2:
            differs = differs.any(1)
        elif equal_nan and kind_of(items.dtype) in "fc":
            differs = differs & (before == before)  # only NaN follows NaN
        self._is_first = new_array(backend_of(items), packed(items.shape[:1], BOOL))
        self._is_first[:1] = True
        self._is_first[1:] = differs

    @cached_property
    def _starts(self) -> ndarray:
        return flatnonzero(self._is_first)

    def values(self, *, alone: bool) -> ndarray:
        if alone and self._ordered.ndim == 1:
            return compact(self._is_first, self._ordered)
        return take(self._ordered, self._starts, 0, mode="clip")

    def indices(self) -> ndarray:
        return take(self._order, self._starts, mode="clip")

    def inverse(self) -> ndarray:
        inverse = new_array(backend_of(self._order), packed(self._order.shape, INT64))
        ranks = self._is_first.cumsum() - 1
        scatter_into(inverse, "store", self._order * INT64.itemsize, ranks, True)
        return inverse

    def counts(self) -> ndarray:
        return diff(self._starts, append=self._is_first.size)


def _narrow_range(items: ndarray) -> range | None:
    """Return a range that holds all of a long vector's integers, if it is worth a counter each."""
    if items.ndim != 1 or items.dtype.kind not in "iu" or items.size < _FEWEST_TALLIED:
        return None
    low, high = stack([items.min(), items.max()]).tolist()
    widest = min(items.size // 4, _WIDEST_TALLY)
    if 0 <= low <= high - low and high < widest:
        low = 0  # then the integers are their own bins
    return range(low, high + 1) if high - low < widest else None


def _by_tally(items: ndarray, span: range, inverse: bool, counts: bool) -> list[ndarray]:
    start = items.dtype.type(span.start)
    bins = items
    if start or items.dtype.kind == "u":
        bins = items.astype("int32") - start.astype("int32")  # both may wrap, by the same amount
    totals = totals_by_bin(bins, len(span), None, INT64)
    present = flatnonzero(totals)
    results = [present.astype(items.dtype) + start]
    if inverse:
        results.append(take((totals > 0).cumsum() - 1, bins, mode="clip"))
    if counts:
        results.append(take(totals, present, mode="clip"))
    return results


def _distinct(
    items: ndarray, index: bool, inverse: bool, counts: bool, equal_nan: bool
) -> list[ndarray]:
    """Return a vector's distinct elements or a matrix's distinct rows, and what else is wanted."""
    if not index and (span := _narrow_range(items)):
        return _by_tally(items, span, inverse, counts)
    runs = _Runs(items, index or inverse, equal_nan)
    parts = compress((runs.indices, runs.inverse, runs.counts), (index, inverse, counts))
    return [runs.values(alone=not (index or counts)), *[part() for part in parts]]


def _distinct_elements(
    ar: Any,
    index: bool = False,
    inverse: bool = False,
    counts: bool = False,
    equal_nan: bool = False,
) -> list[ndarray]:
    x = as_array(ar)
    results = _distinct(x if x.ndim == 1 else reshape(x, -1), index, inverse, counts, equal_nan)
    if inverse:
        results[1 + index] = reshape(results[1 + index], x.shape)
    return results


@overload
def unique(
    ar: ArrayLike,
    return_index: Literal[False] = ...,
    return_inverse: Literal[False] = ...,
    return_counts: Literal[False] = ...,
    axis: IntLike | None = ...,
    *,
    equal_nan: bool = ...,
    sorted: bool = ...,
) -> ndarray: ...
@overload
def unique(
    ar: ArrayLike,
    return_index: Literal[True],
    return_inverse: bool = ...,
    return_counts: bool = ...,
    axis: IntLike | None = ...,
    *,
    equal_nan: bool = ...,
    sorted: bool = ...,
) -> tuple[ndarray, ...]: ...
@overload
def unique(
    ar: ArrayLike,
    return_index: bool = ...,
    *,
    return_inverse: Literal[True],
    return_counts: bool = ...,
    axis: IntLike | None = ...,
    equal_nan: bool = ...,
    sorted: bool = ...,
) -> tuple[ndarray, ...]: ...
@overload
def unique(
    ar: ArrayLike,
    return_index: bool = ...,
    return_inverse: bool = ...,
    *,
    return_counts: Literal[True],
    axis: IntLike | None = ...,
    equal_nan: bool = ...,
    sorted: bool = ...,
) -> tuple[ndarray, ...]: ...
@overload
def unique(
    ar: ArrayLike,
    return_index: bool = ...,
    return_inverse: bool = ...,
    return_counts: bool = ...,
    axis: IntLike | None = ...,
    *,
    equal_nan: bool = ...,
    sorted: bool = ...,
) -> ndarray | tuple[ndarray, ...]: ...
def unique(
    ar: ArrayLike,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: IntLike | None = None,
    *,
    equal_nan: bool = True,
    sorted: bool = True,
) -> ndarray | tuple[ndarray, ...]:
    """Return the unique elements, or slices along an axis. They are always sorted."""
    x = as_array(ar)
    wanted = bool(return_index), bool(return_inverse), bool(return_counts)
    lines = x if axis is None else moveaxis(x, axis, 0)
    if axis is None or x.ndim == 1:
        values, *extras = _distinct_elements(x, *wanted, equal_nan)
    else:
        rows = reshape(lines, (len(lines), math.prod(lines.shape[1:])))
        values, *extras = _distinct(rows, *wanted, equal_nan=False)
        values = moveaxis(reshape(values, (len(values), *lines.shape[1:])), 0, axis)
    return (values, *extras) if extras else values


def unique_all(x: ArrayLike, /) -> UniqueAllResult:
    """Return the unique values, their first positions, the inverse indices and the counts."""
    return UniqueAllResult(*_distinct_elements(x, index=True, inverse=True, counts=True))


def unique_counts(x: ArrayLike, /) -> UniqueCountsResult:
    """Return the unique values and how often each occurs."""
    return UniqueCountsResult(*_distinct_elements(x, counts=True))


def unique_inverse(x: ArrayLike, /) -> UniqueInverseResult:
    """Return the unique values, and the indices into them that rebuild `x`."""
    return UniqueInverseResult(*_distinct_elements(x, inverse=True))


def unique_values(x: ArrayLike, /) -> ndarray:
    """Return the unique values."""
    return _distinct_elements(x)[0]


def isin(
    element: ArrayLike,
    test_elements: ArrayLike,
    assume_unique: bool = False,
    invert: bool = False,
    *,
    kind: Literal["sort", "table"] | None = None,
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
    if kind_of(dtype) == "f" and x.dtype.kind in "iu" and candidates.dtype.kind in "iu":
        # No dtype holds both uint64 and a signed integer. Only non-negative values can match.
        found = isin(x.astype(UINT64), candidates[candidates >= 0].astype(UINT64)) & (x >= 0)
    else:
        table = sort(candidates.astype(dtype, copy=False), axis=None)
        found = take(table, searchsorted(table, x), mode="clip") == x
    return ~found if invert else found


def _as_sets(ar1: Any, ar2: Any, assume_unique: bool) -> list[ndarray]:
    return [reshape(x, -1) if assume_unique else unique(x) for x in as_arrays(ar1, ar2)]


@overload
def intersect1d(
    ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = ..., return_indices: Literal[False] = ...
) -> ndarray: ...
@overload
def intersect1d(
    ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = ..., *, return_indices: Literal[True]
) -> tuple[ndarray, ndarray, ndarray]: ...
@overload
def intersect1d(
    ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = ..., return_indices: bool = ...
) -> ndarray | tuple[ndarray, ndarray, ndarray]: ...
def intersect1d(
    ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False, return_indices: bool = False
) -> ndarray | tuple[ndarray, ndarray, ndarray]:
    """Return the values that are in both arrays, and optionally their first positions in each."""
    if not return_indices:
        merged = sort(concatenate(_as_sets(ar1, ar2, assume_unique)))
        return merged[:-1][merged[1:] == merged[:-1]]
    (a, in_a), (b, in_b) = (unique(x, return_index=True) for x in as_arrays(ar1, ar2))
    both, positions = concatenate([a, b]), concatenate([in_a, in_b])
    order = argsort(both)
    merged, positions = take(both, order, mode="clip"), take(positions, order, mode="clip")
    pairs = flatnonzero(merged[1:] == merged[:-1])
    common, in_a, in_b = (take(x, pairs, mode="clip") for x in (merged, positions, positions[1:]))
    return common, in_a, in_b


def union1d(ar1: ArrayLike, ar2: ArrayLike) -> ndarray:
    """Return the values that are in either array."""
    return _distinct_elements(concatenate([ar1, ar2], None), equal_nan=True)[0]


def setdiff1d(ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False) -> ndarray:
    """Return the values of `ar1` that are not in `ar2`: in their order, if `assume_unique`."""
    a, b = as_arrays(ar1, ar2)
    a = reshape(a, -1) if assume_unique else unique(a)
    return a[isin(a, b, invert=True)]


def setxor1d(ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False) -> ndarray:
    """Return the values that are in just one of the arrays."""
    values, counts = unique_counts(concatenate(_as_sets(ar1, ar2, assume_unique)))
    return values[counts == 1]
