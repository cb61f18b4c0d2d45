"""Statistics of the values that fall in each bin."""

import itertools
import math
import operator
import warnings
from collections.abc import Callable, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np

from xp_cuda._core.annotations import ArrayLike
from xp_cuda._core.array import ndarray
from xp_cuda._core.convert import as_array, as_arrays
from xp_cuda._core.dtypes import FLOAT64, INT64, kind_of
from xp_cuda._core.views import backend_of
from xp_cuda._routines.indexing.coordinates import unravel_index
from xp_cuda._routines.manipulation.dimensions import ndim
from xp_cuda._routines.manipulation.joining import stack
from xp_cuda._routines.manipulation.shapes import atleast_2d
from xp_cuda._routines.math.calculus import diff
from xp_cuda._routines.math.elementwise import fmax, fmin, isfinite, isinf, isnan, sqrt, square
from xp_cuda._routines.math.rounding import round
from xp_cuda._routines.sorting.searching import searchsorted, where
from xp_cuda._routines.sorting.sorts import argsort, lexsort
from xp_cuda._routines.statistics.binning import totals_by_bin
from xp_cuda.scipy._release import SINCE_1_18
from xp_cuda.scipy.results import (
    BinnedStatistic2dResult,
    BinnedStatisticddResult,
    BinnedStatisticResult,
)

_Name: TypeAlias = Literal["count", "sum", "mean", "std", "median", "min", "max"]
_Statistic: TypeAlias = _Name | Callable[[ndarray], Any]
_Bins: TypeAlias = ArrayLike | Sequence[ArrayLike]

_NAMES = ("count", "sum", "mean", "std", "median", "min", "max")


def _length(bins: Any) -> int | None:
    return len(bins) if isinstance(bins, list | tuple) or ndim(bins) else None


def _edges(x: ndarray, bins: Any, limits: Any, axis: int) -> ndarray:
    dtype = x.dtype if kind_of(x.dtype) == "f" else FLOAT64
    if limits is not None and limits[1] < limits[0]:
        which = f"dimension {axis + 1} of " * (axis >= 0)
        raise ValueError(f"In {which}range, start must be <= stop")
    if _length(bins) is not None:
        return as_array(bins, backend_of(x)).astype(dtype)
    if limits is None:
        x = where(isinf(x), math.nan, x)  # an infinity lies outside every bin
        limits = stack([fmin.reduce(x), fmax.reduce(x)]).tolist()
    low, high = map(float, limits)
    low, high = (low - 0.5, high + 0.5) if low == high else (low, high)
    return as_array(np.linspace(low, high, operator.index(bins) + 1, dtype=dtype), backend_of(x))


def _places(x: ndarray, edges: ndarray) -> ndarray:
    """Count bins from 1. The last takes what rounds to its edge, at a millionth of a width."""
    narrowest = float(diff(edges).min())
    if not narrowest > 0:
        raise ValueError("The smallest edge difference is numerically 0, or less.")
    decimals = int(-math.log10(narrowest)) + 6 if narrowest < math.inf else 0
    on_edge = (x >= edges[-1]) & (round(x, decimals) == round(edges[-1], decimals))
    return searchsorted(edges, x, "right") - on_edge


def _by_callback(
    function: Callable[[ndarray], Any], cells: ndarray, counts: ndarray, values: ndarray
) -> ndarray:
    with warnings.catch_warnings(action="ignore"):
        try:
            empty = function(values[:0])
        except Exception:  # as in SciPy, a function need not take an empty bin
            empty = math.nan
    grouped, ends = values[argsort(cells, stable=True)], [0, *counts.cumsum().tolist()]
    results = [function(grouped[a:b]) if a < b else empty for a, b in itertools.pairwise(ends)]
    result = as_array(results, backend_of(values))
    return result.astype(np.promote_types(result.dtype, FLOAT64), copy=False)


def _by_bin(statistic: Any, cells: ndarray, counts: ndarray, values: ndarray) -> ndarray:
    """`cells` is the bin of each value, or `len(counts)` for one that has none."""
    if callable(statistic):
        return _by_callback(statistic, cells, counts, values)
    values = values.astype(np.promote_types(values.dtype, FLOAT64), copy=False)

    def total(terms: ndarray) -> ndarray:
        return totals_by_bin(cells, len(counts), terms, terms.dtype)

    if statistic == "sum":
        return total(values)
    if statistic == "mean":
        return total(values) / counts
    if statistic == "std":
        deviations = values - (total(values) / counts).take(cells, mode="clip")
        return sqrt(total(square(abs(deviations))) / counts)
    ranked, first = values.take(lexsort((values, cells)), mode="clip"), counts.cumsum() - counts

    def at(rank: Any) -> ndarray:
        return where(counts > 0, ranked.take(first + rank, mode="clip"), math.nan)

    if statistic == "median":
        return (at((counts - 1) // 2) + at(counts // 2)) / 2
    return at(0 if statistic == "min" else counts - 1)


def binned_statistic_dd(
    sample: ArrayLike,
    values: ArrayLike | None,
    statistic: _Statistic = "mean",
    bins: _Bins = 10,
    range: Sequence[ArrayLike] | ndarray | None = None,
    expand_binnumbers: bool = False,
    binned_statistic_result: BinnedStatisticddResult | None = None,
) -> BinnedStatisticddResult:
    """Return a statistic of `values` in each cell of a grid, the grid, and each point's cell."""
    if not callable(statistic) and statistic not in _NAMES:
        raise ValueError(f"invalid statistic {statistic!r}")
    if getattr(statistic, "__module__", None) in ("numpy", "xp_cuda"):
        name: Any = getattr(statistic, "__name__", None)
        statistic = name if name in _NAMES else statistic
    points, data = as_arrays(sample, 0 if values is None else values)
    columns = list(points.T if len(getattr(sample, "shape", ())) == 2 else atleast_2d(points))
    rows = atleast_2d(data)
    if statistic != "count" and rows.shape[1] != len(columns[0]):
        raise AttributeError("The number of `values` elements must match the length of `sample`.")
    if SINCE_1_18 and isnan(points).any():
        raise ValueError(
            "The sample on which `values` is to be binned has a NaN, which has no bin."
        )
    if not SINCE_1_18 and _length(bins) is None and not isfinite(points).all():
        raise ValueError("sample contains non-finite values.")
    each: Any = [bins] * len(columns) if _length(bins) is None else bins
    if len(each) != len(columns):
        raise AttributeError("The dimension of bins must be equal to that of the sample x.")
    if range is not None and len(range) != len(columns):
        raise ValueError(f"range given for {len(range)} dimensions; {len(columns)} required")

    if binned_statistic_result is None:
        edges = [
            _edges(x, each[k], None if range is None else range[k], k if len(columns) > 1 else -1)
            for k, x in enumerate(columns)
        ]
        places = [_places(x, along) for x, along in zip(columns, edges, strict=True)]
    else:
        _, given, earlier = binned_statistic_result
        earlier, *edges = as_arrays(points, earlier, *given)[1:]
        places = list(unravel_index(earlier, [len(along) + 1 for along in edges]))
    shape = [len(along) - 1 for along in edges]
    number: Any = 0  # counts the cells outside the grid too
    cell: Any = 0
    inside: Any = True
    for place, count in zip(places, shape, strict=True):
        number, cell = number * (count + 2) + place, cell * count + (place - 1)
        inside = inside & (place > 0) & (place <= count)
    cells = where(inside, cell, math.prod(shape))
    counts = totals_by_bin(cells, math.prod(shape), None, INT64)
    if statistic == "count":
        result = stack([counts.astype(FLOAT64)] * len(rows))
    else:
        result = stack([_by_bin(statistic, cells, counts, row) for row in rows])
    number = stack(places) if expand_binnumbers and len(places) > 1 else number
    return BinnedStatisticddResult(result.reshape(*data.shape[:-1], *shape), edges, number)


def binned_statistic(
    x: ArrayLike,
    values: ArrayLike | None,
    statistic: _Statistic = "mean",
    bins: ArrayLike = 10,
    range: Sequence[ArrayLike] | ndarray | None = None,
) -> BinnedStatisticResult:
    """Return a statistic of `values` in each bin of `x`, the edges, and each point's bin."""
    each = bins if _length(bins) in (None, 1) else [bins]
    limits = [range] if range is not None and len(range) == 2 else range
    result, (edges,), numbers = binned_statistic_dd([x], values, statistic, each, limits)
    return BinnedStatisticResult(result, edges, numbers)


def binned_statistic_2d(
    x: ArrayLike,
    y: ArrayLike,
    values: ArrayLike | None,
    statistic: _Statistic = "mean",
    bins: _Bins = 10,
    range: Sequence[ArrayLike] | ndarray | None = None,
    expand_binnumbers: bool = False,
) -> BinnedStatistic2dResult:
    """Return a statistic of `values` in each cell of a plane, the edges, and each point's cell."""
    each = bins if _length(bins) in (None, 1, 2) else [bins, bins]
    result, (across, up), numbers = binned_statistic_dd(
        [x, y], values, statistic, each, range, expand_binnumbers
    )
    return BinnedStatistic2dResult(result, across, up, numbers)
