"""Set functions. Unique values come out sorted."""

from typing import Any, NamedTuple

import numpy as np

from xp_cuda._core.array import ndarray
from xp_cuda._core.convert import as_array, as_arrays
from xp_cuda._core.dtypes import BOOL, INT64, UINT64
from xp_cuda._core.layout import packed
from xp_cuda._core.primitives import backend_of, constant, new_array, scatter_into
from xp_cuda._routines.indexing import take
from xp_cuda._routines.manipulation import reshape
from xp_cuda._routines.searching import flatnonzero, searchsorted
from xp_cuda._routines.sorting import argsort, sort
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
    """The runs of equal values in a sorted array. NaNs all differ."""

    def __init__(self, x: Any, *, track_positions: bool) -> None:
        array = as_array(x)
        flat = reshape(array, -1)
        self._shape = array.shape
        if track_positions:
            self._order = argsort(flat)
        ordered = take(flat, self._order, mode="clip") if track_positions else sort(flat)
        self._is_first = new_array(backend_of(flat), packed(flat.shape, BOOL))
        self._is_first[:1] = True
        self._is_first[1:] = ordered[1:] != ordered[:-1]
        self._starts = flatnonzero(self._is_first)
        self.values = take(ordered, self._starts, mode="clip")

    def indices(self) -> ndarray:
        return take(self._order, self._starts, mode="clip")

    def inverse(self) -> ndarray:
        inverse = new_array(backend_of(self._order), packed(self._order.shape, INT64))
        ranks = self._is_first.cumsum() - 1
        scatter_into(inverse, "store", self._order * INT64.itemsize, ranks, True)
        return reshape(inverse, self._shape)

    def counts(self) -> ndarray:
        return diff(self._starts, append=self._is_first.size)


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
    element: Any, test_elements: Any, assume_unique: bool = False, invert: bool = False
) -> ndarray:
    """Tell whether each element is among `test_elements`. `assume_unique` changes nothing."""
    x, candidates = as_arrays(element, test_elements)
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
