"""Rounding values, and limiting them."""

from __future__ import annotations

import math
import operator
from typing import Unpack

import numpy as np

from xp_cuda._core.annotations import ArrayLike, IntLike, UfuncOptions
from xp_cuda._core.array import ndarray
from xp_cuda._core.convert import as_array, as_operands, backend_among, common_dtype, copied
from xp_cuda._core.dtypes import BOOL, DType, kind_of, real_dtype
from xp_cuda._core.primitives import apply, broadcast_result
from xp_cuda._core.ufunc import deliver
from xp_cuda._core.views import array_layout
from xp_cuda._routines.math.elementwise import isnan, maximum, minimum, rint, trunc


def _copy(x: ndarray, dtype: DType) -> ndarray:
    return copied(x, broadcast_result(dtype, array_layout(x)))


def clip(
    a: ArrayLike,
    min: ArrayLike | None = None,
    max: ArrayLike | None = None,
    out: ndarray | None = None,
    *,
    a_min: ArrayLike | None = None,
    a_max: ArrayLike | None = None,
    **kwargs: Unpack[UfuncOptions],
) -> ndarray:
    """Limit values to an interval. A bound of None leaves that side open.

    The other keywords are those of a ufunc.
    """
    if (a_min is not None and min is not None) or (a_max is not None and max is not None):
        raise ValueError("Passing `min` or `max` together with `a_min` or `a_max` is forbidden.")
    low, high = (min if a_min is None else a_min), (max if a_max is None else a_max)
    x = as_array(a, backend_among((a, low, high, out)))
    if x.dtype.kind in "iu":
        limits = np.iinfo(x.dtype)
        low = None if type(low) is int and low <= limits.min else low
        high = None if type(high) is int and high >= limits.max else high
    operands = as_operands([x, *[bound for bound in (low, high) if bound is not None]])
    dtype = kwargs.get("dtype")
    dtype = common_dtype(operands) if dtype is None else dtype
    first: UfuncOptions = {}
    if dtype is not x.dtype or kwargs:  # a call without keywords costs much less
        first = {"dtype": dtype, "casting": kwargs.get("casting", "same_kind")}
        kwargs["dtype"] = dtype
    if low is not None and high is not None:
        x = maximum(x, operands[1], **first)
    # With no bound, the maximum of `x` and itself is a copy.
    limit = maximum if high is None else minimum
    return limit(x, operands[-1], out=out, **kwargs)


def round(a: ArrayLike, decimals: IntLike = 0, out: ndarray | None = None) -> ndarray:
    """Round half to even, to a number of decimals."""
    x, decimals = as_array(a), operator.index(decimals)
    if x.dtype.kind in "iu" and decimals >= 0:
        result = _copy(x, x.dtype)
    elif not decimals:
        result = rint(x)
    elif x.dtype == BOOL:
        raise TypeError("a boolean array cannot be rounded to decimals")
    elif x.dtype.kind == "c":
        result = _copy(x, x.dtype)
        result.real, result.imag = round(x.real, decimals), round(x.imag, decimals)
    else:
        scale = float(f"1e{decimals if decimals > 0 else -decimals}")
        result = rint(x * scale) / scale if decimals > 0 else rint(x / scale) * scale
        result = result if result.dtype == x.dtype else _copy(result, x.dtype)
    return deliver(result, out, "same_kind")


def around(a: ArrayLike, decimals: IntLike = 0, out: ndarray | None = None) -> ndarray:
    """Round half to even, to a number of decimals, as `round` does."""
    return round(a, decimals, out)


def fix(x: ArrayLike, out: ndarray | None = None) -> ndarray:
    """Round towards zero."""
    return trunc(x, out=out)


def nan_to_num(
    x: ArrayLike,
    copy: bool | None = True,
    nan: ArrayLike = 0.0,
    posinf: ArrayLike | None = None,
    neginf: ArrayLike | None = None,
) -> ndarray:
    """Replace NaN, and each infinity: by default with zero and the largest finite numbers."""
    if copy is not None and not copy and not isinstance(x, ndarray):
        raise ValueError("Unable to avoid copy: nan_to_num works in place only on an xp_cuda array")
    result = as_array(x).copy("K") if copy else as_array(x)
    dtype = real_dtype(result.dtype)
    if kind_of(dtype) != "f":
        return result if result.ndim else result[()]
    largest = np.finfo(dtype).max
    high, low = largest if posinf is None else posinf, -largest if neginf is None else neginf

    def replaced(part: ndarray) -> ndarray:
        finite = part
        for found, value in (
            (isnan(part), nan),
            (part == math.inf, high),
            (part == -math.inf, low),
        ):
            finite = apply(
                "where", (BOOL, dtype, dtype), dtype, *as_operands((found, value, finite))
            )
        if finite.shape == part.shape:
            return finite
        if finite.shape != (1,) * (finite.ndim - part.ndim) + part.shape:
            raise ValueError(f"could not broadcast the replacements into shape {part.shape}")
        return finite.reshape(part.shape)[()]

    if copy and result.dtype == dtype:
        return replaced(result)
    result.real = replaced(result.real)
    if result.dtype != dtype:
        result.imag = replaced(result.imag)
    return result if result.ndim else result[()]
