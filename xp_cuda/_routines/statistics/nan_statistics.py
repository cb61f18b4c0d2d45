"""Reductions that leave out NaN. A slice with nothing else gives NaN, and no warning."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, Protocol

from xp_cuda._core.annotations import ArrayLike, Axes, DTypeLike, IntLike, RealLike
from xp_cuda._core.array import ndarray
from xp_cuda._core.convert import as_array
from xp_cuda._core.dtypes import as_dtype, kind_of
from xp_cuda._core.ufunc import deliver, single_output
from xp_cuda._routines.math.elementwise import isnan, sqrt
from xp_cuda._routines.sorting import searching
from xp_cuda._routines.statistics import reductions
from xp_cuda._routines.statistics.reducing import mask_for


def _filled(a: Any, value: float) -> ndarray:
    x = as_array(a)
    return searching.where(isnan(x), value, x) if kind_of(x.dtype) in "fc" else x


def _present(x: ndarray, where: Any) -> ndarray:
    return ~isnan(x) if where is True else ~isnan(x) & mask_for(where, x)


def nansum(
    a: ArrayLike,
    axis: Axes | None = None,
    dtype: DTypeLike | None = None,
    out: ndarray | None = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike = True,
) -> ndarray:
    """Sum over some axes, with zero for NaN."""
    return reductions.sum(_filled(a, 0), axis, dtype, out, keepdims, initial, where)


def nanprod(
    a: ArrayLike,
    axis: Axes | None = None,
    dtype: DTypeLike | None = None,
    out: ndarray | None = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike = True,
) -> ndarray:
    """Multiply over some axes, with one for NaN."""
    return reductions.prod(_filled(a, 1), axis, dtype, out, keepdims, initial, where)


def nancumsum(
    a: ArrayLike,
    axis: IntLike | None = None,
    dtype: DTypeLike | None = None,
    out: ndarray | None = None,
) -> ndarray:
    """Return running sums, with zero for NaN."""
    return reductions.cumsum(_filled(a, 0), axis, dtype, out)


def nancumprod(
    a: ArrayLike,
    axis: IntLike | None = None,
    dtype: DTypeLike | None = None,
    out: ndarray | None = None,
) -> ndarray:
    """Return running products, with one for NaN."""
    return reductions.cumprod(_filled(a, 1), axis, dtype, out)


def _extreme(
    reduce: Callable[..., ndarray],
    worst: float,
    x: ndarray,
    axis: Any,
    keepdims: bool,
    initial: Any,
    where: Any,
) -> ndarray:
    start = worst if initial != initial else initial
    result = reduce(_filled(x, worst), axis, None, keepdims, start, where)
    if kind_of(x.dtype) not in "fc" or (initial is not None and initial == initial):
        return result
    return searching.where(_present(x, where).any(axis, keepdims=keepdims), result, math.nan)


def nanmax(
    a: ArrayLike,
    axis: Axes | None = None,
    out: ndarray | None = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike = True,
) -> ndarray:
    """Return the largest value that is not NaN."""
    x = as_array(a)
    return deliver(_extreme(reductions.max, -math.inf, x, axis, keepdims, initial, where), out)


def nanmin(
    a: ArrayLike,
    axis: Axes | None = None,
    out: ndarray | None = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike = True,
) -> ndarray:
    """Return the smallest value that is not NaN."""
    x = as_array(a)
    return deliver(_extreme(reductions.min, math.inf, x, axis, keepdims, initial, where), out)


def _searchable(a: Any, axis: IntLike | None, worst: float) -> ndarray:
    x = as_array(a)
    if kind_of(x.dtype) in "fc" and x.size and isnan(x).all(axis).any():
        raise ValueError("All-NaN slice encountered")
    return _filled(x, worst)


def nanargmax(
    a: ArrayLike, axis: IntLike | None = None, out: ndarray | None = None, *, keepdims: bool = False
) -> ndarray:
    """Return the position of the first largest value that is not NaN."""
    return searching.argmax(_searchable(a, axis, -math.inf), axis, out, keepdims=keepdims)


def nanargmin(
    a: ArrayLike, axis: IntLike | None = None, out: ndarray | None = None, *, keepdims: bool = False
) -> ndarray:
    """Return the position of the first smallest value that is not NaN."""
    return searching.argmin(_searchable(a, axis, math.inf), axis, out, keepdims=keepdims)


def _averaged_over(x: ndarray, where: Any, dtype: Any, out: ndarray | None) -> Any:
    """Return the `where=` that leaves out NaN too."""
    if kind_of(x.dtype) not in "fc":
        return where
    if dtype is not None and kind_of(as_dtype(dtype)) not in "fc":
        raise TypeError("If a is inexact, then dtype must be inexact")
    if (target := single_output(out)) is not None and kind_of(target.dtype) not in "fc":
        raise TypeError("If a is inexact, then out must be inexact")
    return _present(x, where)


def nanmean(
    a: ArrayLike,
    axis: Axes | None = None,
    dtype: DTypeLike | None = None,
    out: ndarray | None = None,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
) -> ndarray:
    """Return the mean of the values that are not NaN."""
    x = as_array(a)
    return reductions.mean(
        x, axis, dtype, out, keepdims, where=_averaged_over(x, where, dtype, out)
    )


class _Spread(Protocol):
    def __call__(
        self,
        a: ArrayLike,
        axis: Axes | None = None,
        dtype: DTypeLike | None = None,
        out: ndarray | None = None,
        ddof: float = 0,
        keepdims: bool = False,
        *,
        where: ArrayLike = True,
        mean: ArrayLike | None = None,
        correction: float | None = None,
    ) -> ndarray: ...


def _spread_function(name: str, root: bool) -> _Spread:
    def function(
        a: ArrayLike,
        axis: Axes | None = None,
        dtype: DTypeLike | None = None,
        out: ndarray | None = None,
        ddof: RealLike = 0,
        keepdims: bool = False,
        *,
        where: ArrayLike = True,
        mean: ArrayLike | None = None,
        correction: RealLike | None = None,
    ) -> ndarray:
        x = as_array(a)
        mask = _averaged_over(x, where, dtype, out)
        result = reductions.var(
            x, axis, dtype, None, ddof, keepdims, where=mask, mean=mean, correction=correction
        )
        if kind_of(x.dtype) in "fc" and (lost := correction or ddof):
            result = searching.where(mask.sum(axis, keepdims=keepdims) > lost, result, math.nan)
        return deliver(sqrt(result).astype(result.dtype, copy=False) if root else result, out)

    function.__name__ = function.__qualname__ = name
    return function


nanvar = _spread_function("nanvar", root=False)
"""Return the variance of the values that are not NaN."""
nanstd = _spread_function("nanstd", root=True)
"""Return the standard deviation of the values that are not NaN."""
