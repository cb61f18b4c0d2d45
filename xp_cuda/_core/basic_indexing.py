"""The indices that make views: integers, slices, None and Ellipsis."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

# Attributes of these two are looked up when an array is indexed.
import xp_cuda as xp
import xp_cuda._core.array as arrays
from xp_cuda._core.backend import Op, copy_op, identity_op
from xp_cuda._core.deferring import deferred, pending_array
from xp_cuda._core.dtypes import BOOL
from xp_cuda._core.layout import PLAN_CACHE_SIZE, Layout, Role, result_layout
from xp_cuda._core.scalars import array_from_scalar
from xp_cuda._core.storage import INPUT_WEIGHT, View
from xp_cuda._core.writing import store

BASIC_TYPES = frozenset({int, slice, type(None), type(Ellipsis)})
WHOLE = slice(None)
_ONE_PLACE = object()  # an integer index: which one does not matter to the layout
_READONLY, _SCALAR = Role.READONLY, Role.SCALAR
_new = object.__new__


def getitem(self: arrays.ndarray, key: Any, /) -> arrays.ndarray:
    view = apply_basic(self._view, key)
    if view is None:
        return xp._core.indexing.select(self, key)
    if view[2].shape or key is Ellipsis or (type(key) is tuple and Ellipsis in key):
        if self._view[2].role is _SCALAR:
            return array_from_scalar(self._view, view[2].shape)
        result = _new(arrays.ndarray)
        result._view = view
        return result
    storage = view[0]
    op, element = _element_plan(view[2])
    if storage.op is None:
        return pending_array(storage.backend, op, [view], element, INPUT_WEIGHT + 1)
    return deferred(storage.backend, op, [view], element)


@lru_cache(PLAN_CACHE_SIZE)
def _element_plan(view: Layout) -> tuple[Op, Layout]:
    return identity_op(view.dtype), result_layout((), view.dtype)


def setitem(self: arrays.ndarray, key: Any, value: Any, /) -> None:
    view = apply_basic(self._view, key) if self._view[2].role is not _READONLY else None
    if view is not None and type(value) is arrays.ndarray:
        source, layout = value._view, view[2]
        if source == view:  # the second half of `a[key] += b`
            return
        if source[2].shape == layout.shape and source[2].dtype is layout.dtype:
            store(view, copy_op(layout.dtype), [source])
            return
    xp._core.indexing.assign(self, key, view, value)


def out_of_bounds(index: int, axis: int, size: int) -> IndexError:
    return IndexError(f"index {index} is out of bounds for axis {axis} with size {size}")


def axes_used(item: Any) -> int:
    if item is None or item is Ellipsis:
        return 0
    return 1 if type(item) in BASIC_TYPES or item.dtype != BOOL else int(item.ndim)


def apply_basic(view: View, key: Any) -> View | None:
    """Return the view that a key of plain ints, slices, None and Ellipsis selects; else None."""
    storage, offset, layout = view
    shape = layout.shape
    if type(key) is tuple:
        if len(key) == 2 == len(shape):
            # The loop below, written out for the keys of stencils and factorisations.
            i, j = key
            rows, columns = shape
            if type(i) is slice:
                if type(j) is slice:
                    shift, layout = _selected(layout, i.indices(rows), j.indices(columns))
                    return storage, offset + shift, layout
                if type(j) is int and -columns <= j < columns:
                    shift, column = _selected(layout, i.indices(rows), _ONE_PLACE)
                    return storage, offset + shift + j % columns * layout.strides[1], column
            elif type(i) is int and -rows <= i < rows:
                down, across = layout.strides
                if type(j) is slice:
                    shift, layout = _selected(layout, _ONE_PLACE, j.indices(columns))
                    return storage, offset + shift + i % rows * down, layout
                if type(j) is int and -columns <= j < columns:
                    offset += i % rows * down + j % columns * across
                    return storage, offset, layout.element or _element(layout)
    elif type(key) is int:
        if shape and 0 <= key < shape[0]:
            offset += key * layout.strides[0]
            if len(shape) == 1:
                return storage, offset, layout.element or _element(layout)
            return storage, offset, _selected(layout, _ONE_PLACE)[1]
    elif type(key) is slice:
        if shape:
            shift, layout = _selected(layout, key.indices(shape[0]))
            return storage, offset + shift, layout
    elif type(key) not in BASIC_TYPES:
        return None
    items = key if type(key) is tuple else (key,)
    picks: list[Any] = [layout]
    axis, ndim = 0, len(shape)
    for item in items:
        if type(item) is slice and axis < ndim:
            picks.append(item.indices(shape[axis]))
            axis += 1
        elif type(item) is int and axis < ndim and -shape[axis] <= item < shape[axis]:
            offset += item % shape[axis] * layout.strides[axis]
            picks.append(_ONE_PLACE)
            axis += 1
        elif item is None:
            picks.append(None)
        elif not BASIC_TYPES.issuperset(map(type, items)):
            return None
        else:
            spare = spare_axes(items, ndim)
            if Ellipsis in items:
                return apply_basic(view, _without_ellipsis(items, spare))
            raise out_of_bounds(item, axis, shape[axis])
    shift, layout = _selected(*picks)
    return storage, offset + shift, layout


def _element(layout: Layout) -> Layout:
    element = layout.element = layout.viewed((), ())
    return element


def spare_axes(items: tuple[Any, ...], ndim: int) -> int:
    """Return the number of axes that an ellipsis stands for."""
    used = sum(map(axes_used, items))
    if used > ndim:
        raise IndexError(
            f"too many indices for array: array is {ndim}-dimensional, but {used} were indexed"
        )
    return ndim - used


def _without_ellipsis(items: tuple[Any, ...], spare: int) -> tuple[Any, ...]:
    if items.count(Ellipsis) > 1:
        raise IndexError("an index can only have a single ellipsis ('...')")
    place = items.index(Ellipsis)
    return (*items[:place], *[WHOLE] * spare, *items[place + 1 :])


@lru_cache(PLAN_CACHE_SIZE)
def _selected(layout: Layout, *picks: Any) -> tuple[int, Layout]:
    """Return the byte shift and the layout for slice bounds, None and _ONE_PLACE, axis by axis."""
    shape: list[int] = []
    strides: list[int] = []
    shift = axis = 0
    for pick in picks:
        if pick is None:
            shape.append(1)
            strides.append(0)
            continue
        if pick is not _ONE_PLACE:
            length, stride = len(range(*pick)), layout.strides[axis]
            shift += pick[0] * stride if length else 0
            shape.append(length)
            strides.append(stride * pick[2] if length > 1 else stride)
        axis += 1
    return shift, layout.viewed((*shape, *layout.shape[axis:]), (*strides, *layout.strides[axis:]))
