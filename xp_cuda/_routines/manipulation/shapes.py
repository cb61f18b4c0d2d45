"""Changing the shape of an array, and the order of its axes."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any, overload

from xp_cuda._core import layout as layouts
from xp_cuda._core.annotations import ArrayLike, Axes, IntLike, Order, ShapeLike
from xp_cuda._core.array import ndarray
from xp_cuda._core.axes import normalize_axis_index, normalize_axis_tuple
from xp_cuda._core.convert import as_array, as_arrays, contiguous, copied
from xp_cuda._core.layout import Layout, Role, Shape, as_integers, as_shape, order_letter, packed
from xp_cuda._core.views import array_layout, relaid, restrided


def along(axis: int, item: Any) -> tuple[Any, ...]:
    """Return the key that applies `item` to a non-negative axis."""
    return (*[slice(None)] * axis, item)


def refuse_subclass(value: Any, subok: bool) -> None:
    if subok and isinstance(value, ndarray) and type(value) is not ndarray:
        raise NotImplementedError("results cannot keep a subclass of ndarray: pass subok=False")


def with_ndim(x: ndarray, ndim: IntLike) -> ndarray:
    """Return `x` with leading axes of length one, if it has fewer than `ndim` axes."""
    return x[(None,) * (operator.index(ndim) - x.ndim)] if x.ndim < ndim else x


def axis_or_flat(x: ndarray, axis: IntLike | None) -> tuple[ndarray, int]:
    """Return an array and its non-negative axis. `axis=None` flattens it."""
    return (reshape(x, -1), 0) if axis is None else (x, normalize_axis_index(axis, x.ndim))


def ordered_like(result: ndarray, model: Layout) -> ndarray:
    """Return a new result with its axes in the memory order of `model`, copying only if it must."""
    if result.ndim < 2 or (model.c_contiguous and array_layout(result).c_contiguous):
        return result
    shape, own = result.shape, array_layout(result)
    wanted = packed(shape, own.dtype, layouts.axis_order("K", len(shape), model))
    fits = layouts.broadcast_strides(own, shape) == layouts.broadcast_strides(wanted, shape)
    return result if fits else copied(result, wanted)


def fortran_if(result: ndarray, model: ndarray) -> ndarray:
    """Return a new result in Fortran order if `model` has only that order, and else in C order."""
    return result.astype(result.dtype, "F" if model.flags.fnc else "C", copy=False)


def plain_number(value: Any) -> Any:
    """Return a NumPy or 0-d integer as a Python one, with which arithmetic cannot wrap."""
    is_integer = getattr(value, "shape", None) == () and value.dtype.kind in "iu"
    return operator.index(value) if is_integer else value


def _with_axes(x: ndarray, axes: Sequence[int]) -> ndarray:
    shape, strides = x.shape, x.strides
    return restrided(x, tuple([shape[k] for k in axes]), tuple([strides[k] for k in axes]))


def broadcast_shapes(*args: ShapeLike) -> Shape:
    """Return the shape that the given shapes broadcast to."""
    return layouts.broadcast_shapes(*map(as_shape, args))


def broadcast_to(array: ArrayLike, shape: ShapeLike, subok: bool = False) -> ndarray:
    """Return a read-only view of `array` with the given shape."""
    refuse_subclass(array, subok)
    x, shape = as_array(array), as_shape(shape)
    layout = array_layout(x)
    if not layouts.broadcasts_to(layout.shape, shape):
        raise ValueError(f"cannot broadcast an array of shape {layout.shape} to shape {shape}")
    strides = layouts.broadcast_strides(layout, shape)
    return relaid(x, Layout(shape, strides, layout.dtype, Role.READONLY))


def broadcast_arrays(*args: ArrayLike, subok: bool = False) -> tuple[ndarray, ...]:
    """Broadcast arrays against one another. Those that change shape are read-only views."""
    for x in args:
        refuse_subclass(x, subok)
    arrays = as_arrays(*args)
    shape = layouts.broadcast_shapes(*[x.shape for x in arrays])
    return tuple([x if x.shape == shape else broadcast_to(x, shape) for x in arrays])


def transpose(a: ArrayLike, axes: ShapeLike | None = None) -> ndarray:
    """Return a view with the axes permuted: reversed, by default."""
    x = as_array(a)
    if axes is None:
        return x.T
    axes = as_integers(axes)
    if len(axes) != x.ndim:
        raise ValueError("axes don't match array")
    return _with_axes(x, normalize_axis_tuple(axes, x.ndim))


permute_dims = transpose


def swapaxes(a: ArrayLike, axis1: IntLike, axis2: IntLike) -> ndarray:
    """Return a view with two axes interchanged."""
    x = as_array(a)
    axes = list(range(x.ndim))
    first, second = normalize_axis_index(axis1, x.ndim), normalize_axis_index(axis2, x.ndim)
    axes[first], axes[second] = second, first
    return _with_axes(x, axes)


def moveaxis(a: ArrayLike, source: Axes, destination: Axes) -> ndarray:
    """Return a view with some axes in new places, and the rest in their old order."""
    x = as_array(a)
    source = normalize_axis_tuple(source, x.ndim, "source")
    destination = normalize_axis_tuple(destination, x.ndim, "destination")
    if len(source) != len(destination):
        raise ValueError("`source` and `destination` must have the same number of elements")
    moved = dict(zip(destination, source, strict=True))
    rest = (axis for axis in range(x.ndim) if axis not in source)
    return _with_axes(
        x, [moved[place] if place in moved else next(rest) for place in range(x.ndim)]
    )


def rollaxis(a: ArrayLike, axis: IntLike, start: IntLike = 0) -> ndarray:
    """Return a view with an axis moved to just before the one now at `start`."""
    x = as_array(a)
    axis = normalize_axis_index(axis, x.ndim)
    start = start if start == x.ndim else normalize_axis_index(start, x.ndim, "start")
    return moveaxis(x, axis, start - 1 if axis < start else start)


def reshape(
    a: ArrayLike, /, shape: ShapeLike, order: Order = "C", *, copy: bool | None = None
) -> ndarray:
    """Give an array a new shape, as a view where its strides allow."""
    x = as_array(a)
    layout = array_layout(x)
    shape = layouts.resolve_shape(layout.size, as_integers(shape))
    order = order_letter(order, "C", "CFA")
    if isinstance(copy, str):
        raise ValueError("strings are not allowed for `copy`: use True, False or None")
    if layout.role is Role.SCALAR and shape:
        return copied(x, packed(shape, layout.dtype))  # a view would let the scalar change
    if order == "F" or (order == "A" and layout.f_contiguous and not layout.c_contiguous):
        return reshape(x.T, shape[::-1], copy=copy).T
    if not copy and (viewed := layouts.reshaped(layout, shape)) is not None:
        return relaid(x, viewed)
    if copy is False:
        raise ValueError("Unable to avoid creating a copy while reshaping.")
    result = packed(shape, layout.dtype)
    return restrided(copied(x, packed(layout.shape, layout.dtype)), shape, result.strides)


def ravel(a: ArrayLike, order: Order = "C") -> ndarray:
    """Return the elements as a contiguous 1-D array, a view where possible."""
    x = as_array(a)
    order, layout = order_letter(order, "C"), array_layout(x)
    if order == "K" and not layout.dense:  # a broadcast axis has no place in memory to go by
        x = _with_axes(x, layouts.common_axis_order(x.shape, [layout]))
    elif order != "C":
        x = _with_axes(x, layouts.axis_order(order, x.ndim, layout))
    return reshape(contiguous(x), x.size)


def expand_dims(a: ArrayLike, axis: Axes) -> ndarray:
    """Return a view with new axes of length one."""
    x = as_array(a)
    ndim = x.ndim + len(as_integers(axis))
    added = normalize_axis_tuple(axis, ndim)
    return x[(*[None if place in added else slice(None) for place in range(ndim)], ...)]


def squeeze(a: ArrayLike, axis: Axes | None = None) -> ndarray:
    """Return a view without some, or all, of the axes of length one."""
    x = as_array(a)
    ones = [k for k, n in enumerate(x.shape) if n == 1]
    if not x.ndim and axis in (0, -1):
        axis = None
    dropped = ones if axis is None else normalize_axis_tuple(axis, x.ndim)
    if not set(dropped) <= set(ones):
        raise ValueError("cannot select an axis to squeeze out which has size not equal to one")
    return _with_axes(x, [k for k in range(x.ndim) if k not in dropped])


def _one_or_all(arrays: list[ndarray]) -> ndarray | tuple[ndarray, ...]:
    return arrays[0] if len(arrays) == 1 else tuple(arrays)


def with_depth(x: ndarray) -> ndarray:
    return x if x.ndim > 2 else with_ndim(x, 2)[..., None]


@overload
def atleast_1d(ary: ArrayLike, /) -> ndarray: ...
@overload
def atleast_1d(first: ArrayLike, second: ArrayLike, /, *arys: ArrayLike) -> tuple[ndarray, ...]: ...
def atleast_1d(*arys: ArrayLike) -> ndarray | tuple[ndarray, ...]:
    """Return each input as an array with at least one axis."""
    return _one_or_all([with_ndim(x, 1) for x in as_arrays(*arys)])


@overload
def atleast_2d(ary: ArrayLike, /) -> ndarray: ...
@overload
def atleast_2d(first: ArrayLike, second: ArrayLike, /, *arys: ArrayLike) -> tuple[ndarray, ...]: ...
def atleast_2d(*arys: ArrayLike) -> ndarray | tuple[ndarray, ...]:
    """Return each input as an array with at least two axes. A vector becomes a row."""
    return _one_or_all([with_ndim(x, 2) for x in as_arrays(*arys)])


@overload
def atleast_3d(ary: ArrayLike, /) -> ndarray: ...
@overload
def atleast_3d(first: ArrayLike, second: ArrayLike, /, *arys: ArrayLike) -> tuple[ndarray, ...]: ...
def atleast_3d(*arys: ArrayLike) -> ndarray | tuple[ndarray, ...]:
    """Return each input as an array with at least three axes: (1, n, 1) or (m, n, 1)."""
    return _one_or_all([with_depth(x) for x in as_arrays(*arys)])
