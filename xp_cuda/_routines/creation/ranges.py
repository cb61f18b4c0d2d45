"""Numerical ranges."""

from __future__ import annotations

import math
import operator
from functools import cache
from typing import Any, Literal, overload

import numpy as np

from xp_cuda._core.annotations import ArrayLike, DTypeLike, IntLike, Number
from xp_cuda._core.array import ndarray
from xp_cuda._core.convert import (
    as_array,
    as_arrays,
    backend_among,
    common_dtype,
    copied,
    from_host,
)
from xp_cuda._core.device import Device, backend_for
from xp_cuda._core.dtypes import (
    BOOL,
    FLOAT32,
    INT64,
    WEAK_TYPES,
    DType,
    as_dtype,
    asked_dtype,
    kind_of,
)
from xp_cuda._core.layout import packed
from xp_cuda._core.primitives import apply, iota
from xp_cuda._routines.creation.conversion import asarray, device_like, in_byte_order
from xp_cuda._routines.manipulation.shapes import broadcast_arrays, moveaxis, reshape, with_ndim
from xp_cuda._routines.math.elementwise import floor, log10, power, sign
from xp_cuda._routines.sorting.searching import where


def range_bounds(start: Any, stop: Any, step: Any) -> list[Any]:
    """Return the three as host scalars, with 0 for a missing start and 1 for a missing step."""
    bounds = 0 if start is None else start, stop, 1 if step is None else step
    hosts = [x.get() if isinstance(x, ndarray) else x for x in bounds]
    return [x[()] if isinstance(x, np.ndarray) else x for x in hosts]


@cache
def _range_dtype(*bounds: DType) -> DType:
    return np.result_type(INT64, *bounds)


def arange(
    start_or_stop: Number | ndarray | None = None,
    /,
    stop: Number | ndarray | None = None,
    step: Number | ndarray | None = 1,
    dtype: DTypeLike | None = None,
    *,
    device: str | Device | None = None,
    like: object = None,
    start: Number | ndarray | None = None,
) -> ndarray:
    """Return evenly spaced values from `start` up to, but not including, `stop`."""
    if start is not None and start_or_stop is not None:
        raise TypeError("arange() got multiple values for argument 'start'")
    if stop is None:
        stop, start_or_stop = start_or_stop, None
    if stop is None:
        raise TypeError("arange() requires stop to be specified.")
    start = start if start_or_stop is None else start_or_stop
    if start is dtype is None and type(stop) is type(step) is int and step == 1 and stop > 0:
        layout = packed((stop,), INT64)
        return copied(iota(backend_for(device_like(like, device)), (stop,), (1,)), layout)
    bounds = range_bounds(start, stop, step)
    if dtype is None:
        dtype = _range_dtype(*[np.asarray(x).dtype for x in bounds])
    asked, dtype = dtype, as_dtype(dtype)
    # As Python's, narrow integers cannot wrap.
    start, stop, step = bounds = [int(x) if isinstance(x, np.integer) else x for x in bounds]
    if step == 0:
        raise ZeroDivisionError("arange: step must not be zero")
    if all(isinstance(x, int) for x in bounds):
        length = max(-((start - stop) // step), 0)
    else:
        steps = (stop - start) / step
        if isinstance(steps, complex | np.complexfloating):
            raise TypeError("arange does not support complex bounds")
        if not math.isfinite(steps):
            raise ValueError("arange: cannot compute length")
        length = max(math.ceil(steps), int(steps == 0 and (stop - start) * np.sign(step) > 0))
    backend, layout = backend_for(device_like(like, device)), packed((length,), dtype)
    if length <= 2:
        return in_byte_order(
            from_host(np.array([start, start + step][:length], dtype), backend), asked
        )
    if dtype == BOOL:
        raise TypeError(
            "arange() is only supported for booleans when the result has at most length 2."
        )
    # As in NumPy, the step is the difference of the first two values once they are rounded.
    working = np.promote_types(dtype, FLOAT32) if kind_of(dtype) == "f" else dtype
    first_two = np.array([start, start + step], dtype).astype(working)
    spacing = (first_two[1:] - first_two[:1])[0]  # in an array, integers wrap with no warning
    scaled = apply("multiply", (working, working), working, iota(backend, (length,)), spacing)
    values = scaled + first_two[0]
    return in_byte_order(values if working == dtype else copied(values, layout), asked)


@overload
def linspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: IntLike = ...,
    endpoint: bool = ...,
    retstep: Literal[False] = ...,
    dtype: DTypeLike | None = ...,
    axis: IntLike = ...,
    *,
    device: str | Device | None = ...,
) -> ndarray: ...
@overload
def linspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: IntLike = ...,
    endpoint: bool = ...,
    *,
    retstep: Literal[True],
    dtype: DTypeLike | None = ...,
    axis: IntLike = ...,
    device: str | Device | None = ...,
) -> tuple[ndarray, Any]: ...
@overload
def linspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: IntLike = ...,
    endpoint: bool = ...,
    retstep: bool = ...,
    dtype: DTypeLike | None = ...,
    axis: IntLike = ...,
    *,
    device: str | Device | None = ...,
) -> ndarray | tuple[ndarray, Any]: ...
def linspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: IntLike = 50,
    endpoint: bool = True,
    retstep: bool = False,
    dtype: DTypeLike | None = None,
    axis: IntLike = 0,
    *,
    device: str | Device | None = None,
) -> ndarray | tuple[ndarray, Any]:
    """Return `num` evenly spaced values from `start` to `stop`, and the step if `retstep`."""
    num = operator.index(num)
    if num < 0:
        raise ValueError(f"Number of samples, {num}, must be non-negative.")
    ends = [
        x if isinstance(x, int | float | complex | np.generic) else as_array(x)
        for x in (start, stop)
    ]
    working = common_dtype([*ends, 1.0])
    if device is None:
        device = next((x.device for x in ends if isinstance(x, ndarray)), None)
    start, stop = (
        asarray(x, working, device=device) if isinstance(x, ndarray) else working.type(x)
        for x in ends
    )
    intervals = num - 1 if endpoint else num
    with np.errstate(all="ignore"):
        delta = stop - start
        step = delta / intervals if intervals > 0 else math.nan
    index = iota(backend_for(device), (num, *[1] * delta.ndim))
    counts = copied(index, packed(index.shape, working))
    if intervals <= 0:
        values = counts * delta
    elif isinstance(step, ndarray):
        values = where(step == 0, counts / intervals * delta, counts * step)
    else:
        values = counts / intervals * delta if step == 0 else counts * step  # the step underflowed
    values = values + start
    if endpoint and num > 1:
        values = where(index == num - 1, stop, values)
    if dtype is not None:
        values = asarray(floor(values) if asked_dtype(dtype).kind in "iu" else values, dtype)
    values = moveaxis(values, 0, axis) if axis else values
    return (values, step) if retstep else values


def meshgrid(
    *xi: ArrayLike, copy: bool = True, sparse: bool = False, indexing: Literal["xy", "ij"] = "xy"
) -> tuple[ndarray, ...]:
    """Return coordinate arrays from coordinate vectors."""
    if indexing not in ("xy", "ij"):
        raise ValueError("Valid values for `indexing` are 'xy' and 'ij'.")
    axes = list(range(len(xi)))
    if indexing == "xy" and len(xi) > 1:
        axes[:2] = 1, 0
    grids = [
        reshape(x, [-1 if other == axis else 1 for other in range(len(xi))])
        for x, axis in zip(as_arrays(*xi), axes, strict=True)
    ]
    if not sparse:
        grids = list(broadcast_arrays(*grids))
    return tuple([grid.copy() if copy else grid for grid in grids])


def logspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: IntLike = 50,
    endpoint: bool = True,
    base: ArrayLike = 10.0,
    dtype: DTypeLike | None = None,
    axis: IntLike = 0,
) -> ndarray:
    """Return `base` raised to `num` evenly spaced powers from `start` to `stop`."""
    backend = backend_among((start, stop, base))
    if type(base) not in WEAK_TYPES:
        base = as_array(base, backend)
        if base.ndim:  # the samples' axis must come before those of the base
            start = with_ndim(as_array(start, backend), base.ndim)
    values = power(base, linspace(start, stop, num, endpoint, device=backend.name))
    return asarray(moveaxis(values, 0, axis) if axis else values, dtype)


def geomspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: IntLike = 50,
    endpoint: bool = True,
    dtype: DTypeLike | None = None,
    axis: IntLike = 0,
) -> ndarray:
    """Return `num` values from `start` to `stop`, each a constant multiple of the one before."""
    first, last = as_arrays(start, stop)
    if not (first.all() & last.all()):
        raise ValueError("Geometric sequence cannot include zero")
    working = common_dtype([first, last, 1.0, asked_dtype(dtype).type(0)])
    # Turning the start onto the positive real axis keeps the logarithms off their branch cut.
    direction = sign(asarray(first, working))
    first, last = first / direction, last / direction
    values = logspace(log10(first), log10(last), num, endpoint)
    values[:1] = first
    if endpoint and num > 1:
        values[-1] = last
    return asarray(moveaxis(values * direction, 0, axis), dtype)
