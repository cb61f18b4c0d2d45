"""Medians and quantiles. `overwrite_input` is a permission that none of them needs."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any, Protocol

import numpy as np

from xp_cuda._core.annotations import ArrayLike, Axes, QuantileMethod
from xp_cuda._core.array import ndarray
from xp_cuda._core.axes import normalize_axis_tuple
from xp_cuda._core.convert import as_array, contiguous, host_array
from xp_cuda._core.dtypes import BOOL, FLOAT64, INT64, DType, kind_of, widened
from xp_cuda._core.layout import PLAN_CACHE_SIZE, Shape, packed, packed_strides
from xp_cuda._core.primitives import apply, constant
from xp_cuda._core.ufunc import deliver, single_output
from xp_cuda._core.views import array_layout, backend_of, launch, restrided
from xp_cuda._routines.manipulation.joining import concatenate
from xp_cuda._routines.manipulation.shapes import broadcast_to, ordered_like, reshape, transpose
from xp_cuda._routines.math.elementwise import ceil, floor, isfinite, isnan, maximum, minimum, rint
from xp_cuda._routines.sorting.searching import count_nonzero, where
from xp_cuda._routines.sorting.selection import order_statistics
from xp_cuda._routines.sorting.sorts import argsort, pick, sort
from xp_cuda._routines.statistics import reducing
from xp_cuda._routines.statistics.averages import aligned_weights

_FEWEST_SELECTED = 1 << 22  # for a median of fewer values, a sort is as quick

_Position = Callable[[Any, ndarray], ndarray]


def _plotting_position(alpha: float, beta: float) -> _Position:
    """Hyndman and Fan's continuous family."""
    return lambda n, q: n * q + (alpha + q * (1 - alpha - beta)) - 1


# Where the quantile `q` of `n` sorted values lies, counting from zero.
_DISCRETE: dict[str, _Position] = {
    "inverted_cdf": lambda n, q: ceil(n * q - 1),
    "closest_observation": lambda n, q: rint(n * q) - 1,
    "lower": lambda n, q: floor((n - 1) * q),
    "higher": lambda n, q: ceil((n - 1) * q),
    "nearest": lambda n, q: rint((n - 1) * q),
}
_INTERPOLATED: dict[str, _Position] = {
    "linear": lambda n, q: (n - 1) * q,
    "midpoint": lambda n, q: (floor((n - 1) * q) + ceil((n - 1) * q)) / 2,
    "averaged_inverted_cdf": lambda n, q: n * q - 1,
    "interpolated_inverted_cdf": _plotting_position(0, 1),
    "hazen": _plotting_position(0.5, 0.5),
    "weibull": _plotting_position(0, 0),
    "median_unbiased": _plotting_position(1 / 3, 1 / 3),
    "normal_unbiased": _plotting_position(3 / 8, 3 / 8),
}


@lru_cache(PLAN_CACHE_SIZE)
def _arrangement(shape: Shape, axes: Shape | None, keepdims: bool) -> tuple[Shape, Shape, Shape]:
    """Return the order that puts `axes` last, the matrix that it makes, and the result's shape."""
    axes = tuple(range(len(shape))) if axes is None else axes
    kept = [k for k in range(len(shape)) if k not in axes]
    matrix = math.prod(shape[k] for k in kept), math.prod(shape[k] for k in axes)
    result = tuple(n if k in kept else 1 for k, n in enumerate(shape) if keepdims or k in kept)
    return (*kept, *axes), matrix, result


class _Samples:
    """An array as a matrix, with a row for each result."""

    def __init__(self, a: Any, axis: Any, keepdims: bool, skip_nan: bool) -> None:
        self.x = x = as_array(a)
        axes = None if axis is None else normalize_axis_tuple(axis, x.ndim)
        self._order, self._matrix, self.shape = _arrangement(x.shape, axes, bool(keepdims))
        self._reduction = axes, bool(keepdims)
        self.rows = self.as_rows(x)
        self.skips_nan = skip_nan and kind_of(x.dtype) in "fc"
        self.spreads_nan = not skip_nan and kind_of(x.dtype) in "fc"

    def as_rows(self, x: ndarray) -> ndarray:
        lines = x if x.ndim == 1 else transpose(x, self._order)
        return contiguous(reshape(lines, self._matrix))

    def in_order(self, result: ndarray) -> ndarray:
        """Give a result the memory order that a sum would have."""
        x = self.x
        if result.ndim < 2:
            return result
        reduction = reducing.plan("add", array_layout(x), *self._reduction, x.dtype, x.dtype)
        return ordered_like(result, reduction.returned)

    def count(self) -> Any:
        """Return the number of values that count in each row. One stands in for none."""
        if not self.skips_nan:
            return self._matrix[1]
        return maximum(count_nonzero(~isnan(self.rows), 1, keepdims=True), 1)

    def ranked(self, ranks: ndarray) -> ndarray:
        """Return the values of some ranks, all NaN in a row that one NaN spoils."""
        if not self.spreads_nan:
            return order_statistics(self.rows, ranks)
        last = constant(backend_of(ranks), packed((1,), INT64), self._matrix[1] - 1)
        values = order_statistics(self.rows, concatenate([ranks, last]))
        return where(isnan(values[:, -1:]), values[:, -1:], values[:, :-1])


def _finished(result: ndarray, shape: tuple[int, ...], out: ndarray | None) -> ndarray:
    result = contiguous(reshape(result, shape))
    if not shape and (target := single_output(out)) is not None and target.size == 1:
        return deliver(reshape(result, target.shape), out)
    return deliver(result if shape else result[()], out)


def _middle_of_all(samples: _Samples) -> ndarray:
    """Return the medians in their final shape. The host knows the ranks, so none is gathered."""
    rows, n = samples.rows, samples.count()
    ranks = [(n - 1) // 2, n // 2, n - 1][: 2 + samples.spreads_nan]
    if rows.size < _FEWEST_SELECTED:
        values, columns = sort(rows), ranks
    else:
        values = contiguous(order_statistics(rows, as_array(ranks, backend_of(rows))))
        columns = list(range(len(ranks)))
    shape, dtype, step = samples.shape, rows.dtype, rows.itemsize
    strides = packed_strides(shape, values.shape[1] * step)
    if not samples.spreads_nan:
        return restrided(values, (*shape, 2 - n % 2), (*strides, step), columns[0] * step).mean(-1)
    low, high, last = [restrided(values, shape, strides, k * step) for k in columns]
    middle = (low if n % 2 else _halfway(low, high)) + 0  # NumPy's mean makes -0.0 positive
    result = apply("where", (BOOL, dtype, dtype), dtype, isnan(last), last, middle)
    launch(result)  # pending, it would keep all of the sorted values alive
    return result


def _halfway(low: ndarray, high: ndarray) -> ndarray:
    """Return the mean of two as NumPy rounds it, in a form that fuses."""
    wide = widened(low.dtype)
    return apply("divide", (wide, wide), wide, apply("add", (wide, wide), wide, low, high), 2)


def _middle_of_numbers(samples: _Samples) -> ndarray:
    n = samples.count()
    pair = samples.ranked(concatenate([(n - 1) // 2, n // 2], 1))
    low, high = pair[:, 0], pair[:, 1]
    # The sum may overflow, even that of a lone middle value with itself.
    middle = _halfway(low, high).astype(pair.dtype, copy=False)
    return where(isfinite(middle), middle, low / 2 + high / 2) + 0


def _median(samples: _Samples, out: ndarray | None) -> ndarray:
    if not samples.rows.size:
        return _finished(samples.rows.mean(1), samples.shape, out)
    if samples.skips_nan:
        result = _finished(_middle_of_numbers(samples), samples.shape, None)
    else:
        result = _middle_of_all(samples)
    return deliver(samples.in_order(result), out)


def median(
    a: ArrayLike,
    axis: Axes | None = None,
    out: ndarray | None = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
) -> ndarray:
    """Return the median over some axes."""
    return _median(_Samples(a, axis, keepdims, skip_nan=False), out)


def nanmedian(
    a: ArrayLike,
    axis: Axes | None = None,
    out: ndarray | None = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
) -> ndarray:
    """Return the median of the values that are not NaN."""
    return _median(_Samples(a, axis, keepdims, skip_nan=True), out)


def _fractions(q: Any, whole: int, like: ndarray) -> ndarray:
    """Check `q`, on the host if that is where it is, and divide it by `whole`."""
    values: Any = None if isinstance(q, ndarray) else host_array(q)
    values = as_array(q) if values is None else values
    values = values if whole == 1 else values / whole
    if not ((values >= 0) & (values <= 1)).all():
        kind = "Quantiles" if whole == 1 else "Percentiles"
        raise ValueError(f"{kind} must be in the range [0, {whole}]")
    if values.ndim > 2:
        raise ValueError("q must be a scalar or 1d")
    return as_array(values, backend_of(like))


def _as_ranks(positions: ndarray, n: Any) -> ndarray:
    return minimum(maximum(positions, 0), n - 1).astype(INT64)


def _interpolated(samples: _Samples, q: ndarray, method: str, dtype: DType) -> ndarray:
    n = samples.count()
    position = _INTERPOLATED[method](n, q)
    whole = floor(position)
    share = position - whole
    if method == "averaged_inverted_cdf":
        share = where(share == 0, 0.5, 1.0)
    values = samples.ranked(_as_ranks(concatenate([whole, whole + 1], -1), n))
    if values.dtype.kind in "iu":
        values = values.astype(dtype)
    low, high = values[:, : q.size], values[:, q.size :]
    gap = high - low
    # Measuring from the nearer end is exact at both ends.
    return where(
        share < 0.5, low + gap * share.astype(dtype), high - gap * (1 - share).astype(dtype)
    )


def _weighted(samples: _Samples, q: ndarray, weights: ndarray) -> ndarray:
    rows, mass = samples.rows, samples.as_rows(broadcast_to(weights, samples.x.shape))
    if (weights < 0).any():
        raise ValueError("Weights must be non-negative.")
    order = argsort(rows)
    ordered, mass = pick(rows, order), pick(mass, order)
    missing = isnan(ordered)
    below = (where(missing, 0, mass) if samples.skips_nan else mass).cumsum(1, FLOAT64)
    total = below[:, -1:]
    if not ((isfinite(total) & (total > 0)) | (missing[:, :1] & samples.skips_nan)).all():
        raise ValueError("Weights included NaN, inf or were all zero.")
    cdf = (below / total).astype(q.dtype if kind_of(q.dtype) == "f" else FLOAT64)[:, None]
    ranks = count_nonzero((cdf < q[:, None]) | (cdf == 0), -1)
    values = pick(ordered, minimum(ranks, rows.shape[1] - 1))
    return where(missing[:, -1:], ordered[:, -1:], values) if samples.spreads_nan else values


def _quantiles(samples: _Samples, q: Any, fractions: ndarray, method: str) -> ndarray:
    x, flat = samples.x, reshape(fractions, -1).astype(FLOAT64, copy=False)
    if method in _DISCRETE or (method == "linear" and kind_of(fractions.dtype) != "f"):
        n = samples.count()
        return samples.ranked(_as_ranks(_DISCRETE.get(method, _DISCRETE["lower"])(n, flat), n))
    given = fractions.dtype if kind_of(fractions.dtype) == "f" else FLOAT64
    dtype = np.result_type(x.dtype, 0.0 if type(q) in (int, float) else given)
    return _interpolated(samples, flat, method, dtype)


class _Quantile(Protocol):
    def __call__(
        self,
        a: ArrayLike,
        q: ArrayLike,
        axis: Axes | None = None,
        out: ndarray | None = None,
        overwrite_input: bool = False,
        method: QuantileMethod = "linear",
        keepdims: bool = False,
        *,
        weights: ArrayLike | None = None,
    ) -> ndarray: ...


def _quantile_function(name: str, whole: int, skip_nan: bool) -> _Quantile:
    def function(
        a: ArrayLike,
        q: ArrayLike,
        axis: Axes | None = None,
        out: ndarray | None = None,
        overwrite_input: bool = False,
        method: QuantileMethod = "linear",
        keepdims: bool = False,
        *,
        weights: ArrayLike | None = None,
    ) -> ndarray:
        samples = _Samples(a, axis, keepdims, skip_nan)
        x = samples.x
        if x.dtype.kind == "c":
            raise TypeError("a must be an array of real numbers")
        if method not in _DISCRETE and method not in _INTERPOLATED:
            raise ValueError(
                f"method must be one of {[*_DISCRETE, *_INTERPOLATED]}, not {method!r}"
            )
        if weights is not None and method != "inverted_cdf":
            raise ValueError(f"Only method 'inverted_cdf' supports weights. Got: {method}.")
        fractions = _fractions(q, whole, x)
        if skip_nan and not x.size:
            return _median(samples, out)
        if not samples.rows.shape[1]:
            raise IndexError("cannot take a quantile of an empty axis")
        if weights is None:
            result = _quantiles(samples, q, fractions, method)
        else:
            result = _weighted(samples, reshape(fractions, -1), aligned_weights(weights, x, axis))
        return _finished(result.T, (*fractions.shape, *samples.shape), out)

    function.__name__ = function.__qualname__ = name
    return function


quantile = _quantile_function("quantile", 1, skip_nan=False)
"""Return the quantiles `q`, from 0 to 1, over some axes."""
percentile = _quantile_function("percentile", 100, skip_nan=False)
"""Return the quantiles `q`, from 0 to 100, over some axes."""
nanquantile = _quantile_function("nanquantile", 1, skip_nan=True)
"""Return the quantiles `q`, from 0 to 1, over some axes, leaving out NaN."""
nanpercentile = _quantile_function("nanpercentile", 100, skip_nan=True)
"""Return the quantiles `q`, from 0 to 100, over some axes, leaving out NaN."""
