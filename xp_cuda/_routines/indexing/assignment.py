"""Functions that write into an existing array."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, ParamSpec, cast

import numpy as np

from xp_cuda._core.advanced_indexing import fitted
from xp_cuda._core.annotations import ArrayLike, Casting, IndexMode, IntLike
from xp_cuda._core.array import ndarray
from xp_cuda._core.axes import normalize_axis_index
from xp_cuda._core.convert import as_array, warn_if_imaginary_part_is_lost
from xp_cuda._core.dtypes import BOOL, WEAK_TYPES, check_cast
from xp_cuda._core.layout import Shape
from xp_cuda._core.primitives import copy_into, copy_where
from xp_cuda._core.views import array_layout, backend_of, restrided
from xp_cuda._engine import check_writable
from xp_cuda._routines.creation.ranges import arange
from xp_cuda._routines.indexing.coordinates import check_hypercube, open_indices, unravel_index
from xp_cuda._routines.indexing.taking import (
    check_along_axis,
    check_mode,
    cycled,
    integer_index,
    positions_in,
    take,
)
from xp_cuda._routines.manipulation.shapes import broadcast_to, reshape
from xp_cuda._routines.statistics.reducing import mask_for

_P = ParamSpec("_P")


def _writes_first_argument(function: Callable[_P, None]) -> Callable[_P, None]:
    """Check the target. Writing into a NumPy array is a download, under the transfer policy."""
    name = function.__code__.co_varnames[0]

    def on_host(value: Any) -> Any:
        return np.asarray(value) if isinstance(value, ndarray) else value

    @functools.wraps(function)
    def checked(*args: _P.args, **kwargs: _P.kwargs) -> None:
        target = args[0] if args else kwargs.get(name)
        if isinstance(target, ndarray):
            check_writable(array_layout(target))
            function(*args, **kwargs)
        elif isinstance(target, np.ndarray):
            keywords = {key: on_host(value) for key, value in kwargs.items()}
            getattr(np, function.__name__)(*map(on_host, args), **keywords)
        else:
            raise TypeError(f"{function.__name__} writes to an array, not {type(target).__name__}")

    return checked


def _values_for(target: ndarray, values: Any, casting: Any = "unsafe") -> ndarray:
    """Return values on the target's device. The casting rule applies to those with a dtype."""
    if hasattr(values, "dtype"):
        check_cast(values.dtype, target.dtype, casting)
    source = as_array(values, backend_of(target), target.dtype)
    warn_if_imaginary_part_is_lost(source.dtype, target.dtype)
    return source


def _repeated(values: ndarray, shape: Shape) -> ndarray:
    if values.size == 1:
        return reshape(values, ())
    return values if values.shape == shape else cycled(values, shape)


@_writes_first_argument
def copyto(
    dst: ndarray, src: ArrayLike, casting: Casting = "same_kind", where: ArrayLike = True
) -> None:
    """Copy values into an array, broadcasting them, where a mask is true."""
    if type(src) in WEAK_TYPES:
        cell = np.empty((), dst.dtype)
        np.copyto(cell, cast(complex, src), casting)
        src = cell
    values = fitted(_values_for(dst, as_array(src, backend_of(dst)), casting), dst.shape)
    if where is True:
        copy_into(dst, values)
    else:
        copy_where(dst, mask_for(where, dst), values)


def _mask_and_values(target: ndarray, mask: Any, values: Any) -> tuple[ndarray, ndarray]:
    truth = as_array(mask, backend_of(target)).astype(BOOL, copy=False)
    if truth.size != target.size:
        raise ValueError("mask and data must be the same size")
    casting = "safe" if getattr(values, "ndim", 0) else "unsafe"
    return reshape(truth, target.shape), _values_for(target, values, casting)


@_writes_first_argument
def putmask(a: ndarray, /, mask: ArrayLike, values: ArrayLike) -> None:
    """Set `a.flat[n]` to `values[n]` where the mask is true. Too few values are repeated."""
    truth, source = _mask_and_values(a, mask, values)
    if source.size:
        copy_where(a, truth, _repeated(source, a.shape))


@_writes_first_argument
def place(arr: ndarray, mask: ArrayLike, vals: ArrayLike) -> None:
    """Give successive values to the elements where the mask is true. Too few are repeated."""
    truth, source = _mask_and_values(arr, mask, vals)
    if source.size:
        ranks = reshape(truth.cumsum(), arr.shape) - 1
        copy_where(arr, truth, take(source, ranks, mode="wrap"))
    elif truth.any():
        raise ValueError("Cannot insert from an empty array!")


@_writes_first_argument
def put(a: ndarray, ind: ArrayLike, v: ArrayLike, mode: IndexMode = "raise") -> None:
    """Set the elements at flat positions. Too few values are repeated."""
    check_mode(mode)
    index, values = integer_index(ind, backend_of(a)).reshape(-1), _values_for(a, v)
    if index.size and not a.size:
        raise IndexError("cannot replace elements of an empty array")
    if not (index.size and values.size):
        return
    if a.flags.c_contiguous and mode == "raise" and index.dtype != BOOL:
        reshape(a, -1)[index] = _repeated(values, index.shape)
    else:
        target = a if a.ndim else a[None]
        positions = positions_in(index, a.size, mode, backend_of(a))
        target[unravel_index(positions, target.shape)] = _repeated(values, index.shape)


@_writes_first_argument
def put_along_axis(
    arr: ndarray, indices: ArrayLike, values: ArrayLike, axis: IntLike | None
) -> None:
    """Set in each 1-D slice along an axis the elements that its slice of `indices` names."""
    index = as_array(indices, backend_of(arr))
    if axis is None:
        check_along_axis(index, 1)
        put(arr, index, broadcast_to(_values_for(arr, values), index.shape))
        return
    axis = normalize_axis_index(axis, arr.ndim)
    check_along_axis(index, arr.ndim)
    key = list(open_indices(backend_of(arr), arr.shape))
    key[axis] = index
    arr[tuple(key)] = values


@_writes_first_argument
def fill_diagonal(a: ndarray, val: ArrayLike, wrap: bool = False) -> None:
    """Fill the main diagonal. With `wrap`, that of a tall matrix starts again below itself."""
    if a.ndim != 2:
        check_hypercube(a.shape)
    values = _values_for(a, val)
    if wrap and a.shape[0] > a.shape[1]:
        put(a, arange(0, a.size, a.shape[1] + 1, like=a), values)
    elif values.size:
        line = restrided(a, (min(a.shape),), (sum(a.strides),))
        copy_into(line, _repeated(values, line.shape))
