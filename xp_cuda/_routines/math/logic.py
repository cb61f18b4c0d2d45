"""Tests of truth, type, value and closeness."""

from __future__ import annotations

import builtins
from typing import Any

import numpy as np

from xp_cuda._core.annotations import ArrayLike, Axes
from xp_cuda._core.array import ndarray
from xp_cuda._core.convert import as_array, as_arrays, as_operands, common_dtype, host_array
from xp_cuda._core.dtypes import BOOL, kind_of
from xp_cuda._core.layout import broadcast_shapes
from xp_cuda._core.primitives import broadcast_result, constant
from xp_cuda._core.ufunc import deliver
from xp_cuda._core.views import array_layout, backend_of, is_scalar
from xp_cuda._routines.math.elementwise import (
    isfinite,
    isinf,
    isnan,
    logical_and,
    not_equal,
    signbit,
)
from xp_cuda._routines.statistics.reducing import reduce_with


def all(
    a: ArrayLike,
    axis: Axes | None = None,
    out: ndarray | None = None,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
) -> ndarray:
    """Tell whether every element is true, over some axes."""
    return deliver(reduce_with("logical_and", as_array(a), axis, BOOL, keepdims, None, where), out)


def any(
    a: ArrayLike,
    axis: Axes | None = None,
    out: ndarray | None = None,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
) -> ndarray:
    """Tell whether any element is true, over some axes."""
    return deliver(reduce_with("logical_or", as_array(a), axis, BOOL, keepdims, None, where), out)


def isscalar(element: object) -> bool:
    """Tell whether something is a scalar, or a 0-d array that stands where NumPy has one."""
    if isinstance(element, ndarray):
        return is_scalar(element)
    return np.isscalar(element)


def isfortran(a: ndarray | np.ndarray) -> bool:
    """Tell whether an array is contiguous in Fortran order but not in C order."""
    return bool(a.flags.f_contiguous and not a.flags.c_contiguous)


def iscomplex(x: ArrayLike) -> ndarray:
    """Tell which elements have an imaginary part other than zero."""
    x = as_array(x)
    if x.dtype.kind == "c":
        return not_equal(x.imag, 0)
    return constant(backend_of(x), broadcast_result(BOOL, array_layout(x)), False)


def isreal(x: ArrayLike) -> ndarray:
    """Tell which elements have an imaginary part of zero."""
    return ~iscomplex(x)


def iscomplexobj(x: object) -> bool:
    """Tell whether the dtype is complex, whatever the values."""
    typed: Any = x if isinstance(getattr(x, "dtype", None), np.dtype) else host_array(x)
    return bool((as_array(x) if typed is None else typed).dtype.kind == "c")


def isrealobj(x: object) -> bool:
    """Tell whether the dtype is anything but complex."""
    return not iscomplexobj(x)


def isposinf(x: ArrayLike, out: ndarray | None = None) -> ndarray:
    """Tell which elements are positive infinity."""
    x = as_array(x)
    return logical_and(isinf(x), ~signbit(x), out)


def isneginf(x: ArrayLike, out: ndarray | None = None) -> ndarray:
    """Tell which elements are negative infinity."""
    x = as_array(x)
    return logical_and(isinf(x), signbit(x), out)


def isclose(
    a: ArrayLike,
    b: ArrayLike,
    rtol: ArrayLike = 1e-05,
    atol: ArrayLike = 1e-08,
    equal_nan: bool = False,
) -> ndarray:
    """Tell where `abs(a - b) <= atol + rtol * abs(b)`. An infinity is close only to itself."""
    x, y, rtol, atol = as_operands((a, b, rtol, atol))
    if not isinstance(x, ndarray) and not isinstance(y, ndarray):
        x = as_array(x, backend_of(rtol if isinstance(rtol, ndarray) else atol))
    if kind_of(common_dtype([y])) not in "fc":
        y = y * 1.0  # so that the difference of integers cannot wrap
    close: ndarray = (abs(x - y) <= atol + rtol * abs(y)) & _test(isfinite, y) | (x == y)
    return close | (_test(isnan, x) & _test(isnan, y)) if equal_nan else close


def _test(predicate: Any, operand: Any) -> Any:
    """Apply a ufunc, to a scalar on the host: alone, it would land on the default device."""
    return (predicate if isinstance(operand, ndarray) else predicate._function)(operand)


def allclose(
    a: ArrayLike,
    b: ArrayLike,
    rtol: ArrayLike = 1e-05,
    atol: ArrayLike = 1e-08,
    equal_nan: bool = False,
) -> bool:
    """Tell whether `isclose` holds everywhere."""
    return bool(isclose(a, b, rtol, atol, equal_nan).all())


def _comparable(a1: Any, a2: Any) -> list[ndarray]:
    """Return both as arrays, or nothing if one is not numeric: then it equals none of ours."""
    if not isinstance(a1, ndarray) and not isinstance(a2, ndarray):
        return as_arrays(a1, a2)
    try:
        hosts = [None if hasattr(x, "device") else host_array(x) for x in (a1, a2)]
    except ValueError:  # a ragged sequence
        return []
    if builtins.any(host is not None and kind_of(host.dtype) not in "biufc" for host in hosts):
        return []
    return as_arrays(
        *[x if host is None else host for x, host in zip((a1, a2), hosts, strict=True)]
    )


def array_equal(a1: object, a2: object, equal_nan: bool = False) -> bool:
    """Tell whether two arrays have the same shape and elements."""
    pair = _comparable(a1, a2)
    if not pair or pair[0].shape != pair[1].shape:
        return False
    x, y = pair
    return bool(((x == y) | (isnan(x) & isnan(y)) if equal_nan else x == y).all())


def array_equiv(a1: object, a2: object) -> bool:
    """Tell whether two arrays broadcast together, and are then equal."""
    pair = _comparable(a1, a2)
    try:
        broadcast_shapes(*[x.shape for x in pair])
    except ValueError:
        return False
    return bool(pair and (pair[0] == pair[1]).all())
