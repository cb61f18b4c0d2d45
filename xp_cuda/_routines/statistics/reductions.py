"""Statistical functions."""

from __future__ import annotations

import builtins
import math
import warnings
from typing import Any, cast

import numpy as np

from xp_cuda._core.annotations import ArrayLike, Axes, DTypeLike, IntLike, RealLike
from xp_cuda._core.array import ndarray
from xp_cuda._core.axes import normalize_axis_index, normalize_axis_tuple
from xp_cuda._core.backend import Scan
from xp_cuda._core.convert import as_array, warn_if_imaginary_part_is_lost
from xp_cuda._core.dtypes import (
    FLOAT64,
    INT64,
    UINT64,
    DType,
    accumulator_dtype,
    as_dtype,
    kind_of,
    real_dtype,
)
from xp_cuda._core.layout import axis_order, packed
from xp_cuda._core.primitives import new_array, scan_into
from xp_cuda._core.ufunc import deliver, single_output
from xp_cuda._core.views import array_layout, backend_of
from xp_cuda._routines.manipulation.shapes import along, broadcast_to, plain_number, reshape
from xp_cuda._routines.math.elementwise import maximum, sqrt, square
from xp_cuda._routines.statistics import reducing

_SUM_DTYPES = {"b": INT64, "i": INT64, "u": UINT64}


def _sum_dtype(x: ndarray, dtype: Any, out: ndarray | None) -> DType:
    if dtype is not None:
        return as_dtype(dtype)
    own = array_layout(x).dtype
    if out is not None and (target := single_output(out)) is not None:
        return np.promote_types(own, target.dtype)
    return _SUM_DTYPES.get(own.kind, own)


def _mean_dtype(x: ndarray, dtype: Any) -> DType:
    if dtype is not None:
        return as_dtype(dtype)
    return x.dtype if kind_of(x.dtype) in "fc" else FLOAT64


def sum(
    a: ArrayLike,
    axis: Axes | None = None,
    dtype: DTypeLike | None = None,
    out: ndarray | None = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike = True,
) -> ndarray:
    """Sum over some axes. Floats are accumulated in at least double precision."""
    if method := reducing.by_method(a, "sum", keepdims, initial, where):
        return cast(ndarray, method(axis, dtype, out))
    x = as_array(a)
    dtype = _sum_dtype(x, dtype, out)
    return deliver(reducing.reduce_with("add", x, axis, dtype, keepdims, initial, where), out)


def prod(
    a: ArrayLike,
    axis: Axes | None = None,
    dtype: DTypeLike | None = None,
    out: ndarray | None = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike = True,
) -> ndarray:
    """Multiply over some axes."""
    x = as_array(a)
    dtype = _sum_dtype(x, dtype, out)
    return deliver(reducing.reduce_with("multiply", x, axis, dtype, keepdims, initial, where), out)


def max(
    a: ArrayLike,
    axis: Axes | None = None,
    out: ndarray | None = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike = True,
) -> ndarray:
    """Return the largest value over some axes, or NaN if there is one."""
    if method := reducing.by_method(a, "max", keepdims, initial, where):
        return cast(ndarray, method(axis, out))
    x = as_array(a)
    return deliver(reducing.reduce_with("maximum", x, axis, x.dtype, keepdims, initial, where), out)


def min(
    a: ArrayLike,
    axis: Axes | None = None,
    out: ndarray | None = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike = True,
) -> ndarray:
    """Return the smallest value over some axes, or NaN if there is one."""
    if method := reducing.by_method(a, "min", keepdims, initial, where):
        return cast(ndarray, method(axis, out))
    x = as_array(a)
    return deliver(reducing.reduce_with("minimum", x, axis, x.dtype, keepdims, initial, where), out)


amax, amin = max, min


def _undefined(dtype: DType) -> Any:
    return {"f": math.nan, "c": complex(math.nan, math.nan)}.get(kind_of(dtype), 0)


def _counted(x: ndarray, where: Any, axis: Any, keepdims: bool) -> ndarray:
    return sum(broadcast_to(reducing.mask_for(where, x), x.shape), axis, keepdims=keepdims)


def mean(
    a: ArrayLike,
    axis: Axes | None = None,
    dtype: DTypeLike | None = None,
    out: ndarray | None = None,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
) -> ndarray:
    """Return the arithmetic mean over some axes."""
    if method := reducing.by_method(a, "mean", keepdims, None, where):
        return cast(ndarray, method(axis, dtype, out))
    x = as_array(a)
    dtype = _mean_dtype(x, dtype)
    if where is not True:
        total = sum(x, axis, accumulator_dtype(dtype), keepdims=keepdims, where=where)
        return deliver((total / _counted(x, where, axis, keepdims)).astype(dtype), out)
    warn_if_imaginary_part_is_lost(x.dtype, dtype)
    reduction = reducing.plan("mean", array_layout(x), axis, bool(keepdims), dtype, dtype)
    if not reduction.terms:
        warnings.warn("Mean of empty slice", RuntimeWarning, stacklevel=2)
    return deliver(reducing.run(reduction, x, _undefined(dtype), reduction.terms), out)


def var(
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
    """Return the variance over some axes, in one pass and with sums in double precision."""
    x = as_array(a)
    if correction is not None and ddof:
        raise ValueError("ddof and correction can't be provided simultaneously.")
    ddof = plain_number(ddof if correction is None else correction)
    output = real_dtype(_mean_dtype(x, None)) if dtype is None else as_dtype(dtype)
    if output.kind in "iu":
        return deliver(_variance_in(output, x, mean, axis, ddof, keepdims, where), out)
    if where is not True or mean is not None:
        result = _variance_about(x, mean, axis, ddof, keepdims, where)
        if dtype is None and kind_of(x.dtype) in "fc":
            output = real_dtype(np.promote_types(x.dtype, getattr(mean, "dtype", x.dtype)))
        return deliver(result.astype(output), out)
    parts = [x.real, x.imag] if x.dtype.kind == "c" else [x]
    read_as = parts[0].dtype if kind_of(parts[0].dtype) == "f" else FLOAT64
    reduction = reducing.plan(
        "variance", array_layout(parts[0]), axis, bool(keepdims), read_as, output
    )
    if reduction.terms <= ddof:
        warnings.warn("Degrees of freedom <= 0 for slice", RuntimeWarning, stacklevel=2)
    divisor = float(builtins.max(reduction.terms - ddof, 0))
    results = [reducing.run(reduction, part, _undefined(output), divisor) for part in parts]
    return deliver(builtins.sum(results[1:], results[0]), out)


def _variance_in(
    integer: DType, x: ndarray, centre: Any, axis: Any, ddof: float, keepdims: bool, where: Any
) -> ndarray:
    """As in NumPy, both sums are of that type, and so is the mean."""
    axis = None if axis is None else normalize_axis_tuple(axis, x.ndim)
    if centre is None:
        total = sum(x, axis, integer, keepdims=True, where=where)
        centre = (total / _counted(x, where, axis, True)).astype(integer)
    deviations = x - centre
    squares = square(deviations.real) + square(deviations.imag)
    total = sum(squares, axis, integer, keepdims=keepdims, where=where)
    return (total / maximum(_counted(x, where, axis, keepdims) - ddof, 0)).astype(integer)


def _variance_about(
    x: ndarray, centre: Any, axis: Any, ddof: float, keepdims: bool, where: Any
) -> ndarray:
    x = x.astype(np.promote_types(x.dtype, FLOAT64), copy=False)
    deviations = x - (mean(x, axis, keepdims=True, where=where) if centre is None else centre)
    squares = sum(square(abs(deviations)), axis, keepdims=keepdims, where=where)
    return squares / maximum(_counted(x, where, axis, keepdims) - ddof, 0)


def std(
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
    """Return the standard deviation over some axes."""
    variance = var(
        a, axis, dtype, None, ddof, keepdims, where=where, mean=mean, correction=correction
    )
    return deliver(sqrt(variance).astype(variance.dtype, copy=False), out)


def scan(
    name: str,
    x: ndarray,
    axis: IntLike | None,
    dtype: Any,
    out: ndarray | None,
    initial: int | None = None,
) -> ndarray:
    """Return the running totals of one of `reducing.REORDERABLE`."""
    if x.ndim != 1 and (axis is None or not x.ndim):
        x = reshape(x, -1)
    axis = normalize_axis_index(axis or 0, x.ndim)
    dtype = _sum_dtype(x, dtype, out)
    warn_if_imaginary_part_is_lost(x.dtype, dtype)
    shape = list(x.shape)
    shape[axis] += initial is not None
    layout = packed(tuple(shape), dtype, axis_order("K", x.ndim, array_layout(x)))
    result = totals = new_array(backend_of(x), layout)
    if initial is not None:
        result[along(axis, 0)] = initial
        totals = result[along(axis, slice(1, None))]
    scan_into(totals, x, Scan(name, dtype, (axis,)))
    return deliver(result, out)


def cumsum(
    a: ArrayLike,
    axis: IntLike | None = None,
    dtype: DTypeLike | None = None,
    out: ndarray | None = None,
) -> ndarray:
    """Return running sums along an axis, or of the flattened array."""
    return scan("add", as_array(a), axis, dtype, out)


def cumprod(
    a: ArrayLike,
    axis: IntLike | None = None,
    dtype: DTypeLike | None = None,
    out: ndarray | None = None,
) -> ndarray:
    """Return running products along an axis, or of the flattened array."""
    return scan("multiply", as_array(a), axis, dtype, out)


def _with_definite_axis(x: Any, axis: IntLike | None) -> ndarray:
    array = as_array(x)
    if axis is None and array.ndim > 1:
        raise ValueError("For arrays which have more than one dimension `axis` is required.")
    return array


def cumulative_sum(
    x: ArrayLike,
    /,
    *,
    axis: IntLike | None = None,
    dtype: DTypeLike | None = None,
    out: ndarray | None = None,
    include_initial: bool = False,
) -> ndarray:
    """Return running sums along an axis, after a zero if `include_initial`."""
    initial = 0 if include_initial else None
    return scan("add", _with_definite_axis(x, axis), axis, dtype, out, initial)


def cumulative_prod(
    x: ArrayLike,
    /,
    *,
    axis: IntLike | None = None,
    dtype: DTypeLike | None = None,
    out: ndarray | None = None,
    include_initial: bool = False,
) -> ndarray:
    """Return running products along an axis, after a one if `include_initial`."""
    initial = 1 if include_initial else None
    return scan("multiply", _with_definite_axis(x, axis), axis, dtype, out, initial)
