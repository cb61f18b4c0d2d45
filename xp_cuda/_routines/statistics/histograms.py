"""Histograms in one or more dimensions."""

from __future__ import annotations

import math
import operator
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from xp_cuda._core.annotations import ArrayLike, BinRule, Number
from xp_cuda._core.array import ndarray
from xp_cuda._core.convert import as_array, as_arrays, host_value
from xp_cuda._core.dtypes import BOOL, FLOAT64, INT64, numpys_own
from xp_cuda._core.views import backend_of
from xp_cuda._routines.creation.conversion import array
from xp_cuda._routines.manipulation.dimensions import ndim
from xp_cuda._routines.manipulation.joining import stack
from xp_cuda._routines.manipulation.shapes import reshape
from xp_cuda._routines.manipulation.splitting import unstack
from xp_cuda._routines.math.calculus import diff
from xp_cuda._routines.sorting.searching import searchsorted, where
from xp_cuda._routines.statistics.averages import ptp
from xp_cuda._routines.statistics.binning import totals_by_bin
from xp_cuda._routines.statistics.quantiles import percentile

Range = Sequence[Number | ndarray] | ndarray


def _span(x: ndarray) -> float:
    return float(ptp(x.astype(FLOAT64, copy=False)))


def _freedman_diaconis(x: ndarray, limits: Any) -> float:
    low, high = percentile(x, [25, 75])
    return float(2 * (high - low) * x.size ** (-1 / 3))


def _doane(x: ndarray, limits: Any) -> float:
    n, deviation = x.size, float(x.std())
    if n <= 2 or not deviation > 0:
        return 0.0
    skewness = float((((x - x.mean()) / deviation) ** 3).mean())
    error = math.sqrt(6 * (n - 2) / ((n + 1) * (n + 3)))
    return _span(x) / (1 + math.log2(n) + math.log2(1 + abs(skewness) / error))


def _stone(x: ndarray, limits: Any) -> float:
    """Choose the width with the least cross-validated squared error."""
    n, span = x.size, _span(x)
    if n <= 1 or not span:
        return 0.0
    most = max(100, math.isqrt(n))
    risks = [
        (2 - (n + 1) * ((histogram(x, bins, limits)[0] / n) ** 2).sum()) / (span / bins)
        for bins in range(1, most + 1)
    ]
    best = int(stack(risks).argmin()) + 1
    if best == most:
        warnings.warn("The number of bins estimated may be suboptimal.", RuntimeWarning, 5)
    return span / best


def _automatic(x: ndarray, limits: Any) -> float:
    robust = max(_freedman_diaconis(x, limits), _WIDTHS["sqrt"](x, limits) / 2)
    return min(robust, _WIDTHS["sturges"](x, limits))


_WIDTHS: dict[str, Callable[[ndarray, Any], float]] = {
    "auto": _automatic,
    "doane": _doane,
    "fd": _freedman_diaconis,
    "rice": lambda x, _: _span(x) / (2 * x.size ** (1 / 3)),
    "scott": lambda x, _: (24 * math.sqrt(math.pi) / x.size) ** (1 / 3) * float(x.std()),
    "sqrt": lambda x, _: _span(x) / math.sqrt(x.size),
    "stone": _stone,
    "sturges": lambda x, _: _span(x) / (math.log2(x.size) + 1),
}


def _even_edges(x: ndarray, bins: int, limits: Any) -> np.ndarray:
    """Space edges as NumPy does, from the limits or else the two extremes of `x`."""
    if limits is not None:
        limits = [host_value(v) for v in limits]
    measured = limits is None and x.size
    extremes = stack([x.min(), x.max()]).get() if measured else np.empty(0, x.dtype)
    # bfloat16 has too few values for even edges.
    return np.histogram_bin_edges(extremes.astype(numpys_own(x.dtype)), bins, limits)


def _estimated_bins(x: ndarray, rule: str, limits: Any) -> int:
    if rule not in _WIDTHS:
        raise ValueError(f"{rule!r} is not a valid estimator for `bins`")
    low, high = map(float, _even_edges(x, 1, limits))
    if limits is not None:
        x = x[(x >= low) & (x <= high)]
    width = _WIDTHS[rule](x, (low, high)) if x.size else 0
    if not width:
        return 1
    return math.ceil((high - low) / (max(width, 1) if x.dtype.kind in "iu" else width))


def _edges(x: ndarray, bins: Any, limits: Any) -> ndarray:
    if not ndim(bins):
        return as_array(_even_edges(x, operator.index(bins), limits), backend_of(x))
    edges = as_array(bins, backend_of(x))
    if edges.ndim != 1:
        raise ValueError("`bins` must be 1d, when an array")
    if (edges[1:] < edges[:-1]).any():
        raise ValueError("`bins` must increase monotonically, when an array")
    return edges


def _bins_of(x: ndarray, edges: ndarray) -> ndarray:
    """Return each value's bin, or -1 or the number of bins if it has none. The last is closed."""
    bins = searchsorted(edges, x, "right") - 1 - (x == edges[-1:])
    return bins.astype("int32") if edges.size < 2**31 else bins


def _even_complex_bins_of(x: ndarray, edges: ndarray) -> ndarray:
    """NumPy projects each value on the line of the edges, and then corrects by one bin at most."""
    last, low, high = edges.size - 2, edges[0], edges[-1]
    is_kept = (x >= low) & (x <= high)
    place = ((where(is_kept, x, low) - low) / (high - low) * (last + 1)).real
    bins = place.clip(0, last).astype(INT64)
    bins = bins - (x < edges.take(bins, mode="clip"))
    bins = bins + ((x >= edges.take(bins + 1, mode="clip")) & (bins != last))
    return where(is_kept, bins, -1)


def _flattened(a: Any, weights: Any) -> tuple[ndarray, ndarray | None]:
    x = as_array(a)
    if x.dtype == BOOL:
        warnings.warn("Converting input from bool to uint8 for compatibility.", RuntimeWarning, 3)
        x = x.astype("uint8")
    w = None if weights is None else as_array(weights, backend_of(x))
    if w is not None and w.shape != x.shape:
        raise ValueError("weights should have the same shape as a.")
    return reshape(x, -1), None if w is None else reshape(w, -1)


def histogram_bin_edges(
    a: ArrayLike,
    bins: ArrayLike | BinRule = 10,
    range: Range | None = None,
    weights: ArrayLike | None = None,
) -> ndarray:
    """Return the edges that `histogram` would use."""
    x, w = _flattened(a, weights)
    if isinstance(bins, str):
        if w is not None:
            raise TypeError("The number of bins cannot be estimated for weighted data")
        bins = _estimated_bins(x, bins, range)
    return _edges(x, bins, range)


def histogram(
    a: ArrayLike,
    bins: ArrayLike | BinRule = 10,
    range: Range | None = None,
    density: bool | None = None,
    weights: ArrayLike | None = None,
) -> tuple[ndarray, ndarray]:
    """Return the count, weight or density in each bin, and the edges of the bins."""
    x, w = _flattened(a, weights)
    edges = histogram_bin_edges(x, bins, range, w)
    dtype = INT64 if w is None else w.dtype
    if edges.size:
        is_projected = edges.dtype.kind == "c" and (isinstance(bins, str) or not ndim(bins))
        locate = _even_complex_bins_of if is_projected else _bins_of
        totals = totals_by_bin(locate(x, edges), edges.size - 1, w, dtype)
    else:
        totals = edges.astype(dtype)
    return (totals / diff(edges).astype(FLOAT64) / totals.sum() if density else totals), edges


def _coordinates(sample: Any) -> tuple[ndarray, ...]:
    """An array has a column for each dimension; anything else is a sequence of coordinates."""
    if len(getattr(sample, "shape", ())) == 2:
        return unstack(sample, axis=1)
    rows = array(sample, copy=None, ndmin=2)
    if rows.ndim != 2:
        raise ValueError(f"sample must have at most 2 dimensions, not {rows.ndim}")
    return unstack(rows)


def histogramdd(
    sample: ArrayLike,
    bins: ArrayLike = 10,
    range: Sequence[Range | None] | ndarray | None = None,
    density: bool | None = None,
    weights: ArrayLike | None = None,
) -> tuple[ndarray, list[ndarray]]:
    """Return the histogram of points in several dimensions, and the edges along each."""
    coordinates = _coordinates(sample)
    rank = len(coordinates)
    each: Any = bins if _length(bins) is not None else [bins] * rank
    limits = [None] * rank if range is None else range
    if len(each) != rank or len(limits) != rank:
        raise ValueError("bins and range must have one entry for each dimension of the sample")
    edges = []
    cell: Any = 0
    inside: Any = True
    for x, count, span in zip(coordinates, each, limits, strict=True):
        edges.append(_edges(x if span is None else x.astype(FLOAT64), count, span))
        position, length = _bins_of(x, edges[-1]), edges[-1].size - 1
        cell = cell * length + position.astype(INT64)
        inside = inside & (position >= 0) & (position < length)
    w = None if weights is None else _flattened(coordinates[0], weights)[1]
    if w is not None:
        w = w.astype(FLOAT64, casting="safe", copy=False)
    shape = tuple(e.size - 1 for e in edges)
    totals = reshape(totals_by_bin(where(inside, cell, -1), math.prod(shape), w, FLOAT64), shape)
    if not density:
        return totals, edges
    result = totals
    for axis, along in enumerate(edges):
        result = result / diff(along)[(..., *[None] * (rank - 1 - axis))]
    return result / totals.sum(), edges


def _length(bins: Any) -> int | None:
    return len(bins) if isinstance(bins, list | tuple) or ndim(bins) else None


def histogram2d(
    x: ArrayLike,
    y: ArrayLike,
    bins: ArrayLike = 10,
    range: Sequence[Range | None] | ndarray | None = None,
    density: bool | None = None,
    weights: ArrayLike | None = None,
) -> tuple[ndarray, ndarray, ndarray]:
    """Return the histogram of points in a plane, and the edges along `x` and along `y`."""
    x, y = as_arrays(x, y)
    if len(x) != len(y):
        raise ValueError("x and y must have the same length.")
    if _length(bins) not in (None, 1, 2):
        bins = [bins, bins]
    totals, (x_edges, y_edges) = histogramdd([x, y], bins, range, density, weights)
    return totals, x_edges, y_edges
