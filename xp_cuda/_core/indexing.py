"""`a[key]` and `a[key] = value`: reading the key, and the basic indices that make views."""

import operator
from functools import lru_cache
from typing import Any

import numpy as np

from xp_cuda._core import advanced_indexing as advanced
from xp_cuda._core.array import ndarray, wrap
from xp_cuda._core.backend import Backend
from xp_cuda._core.convert import (
    SCALAR_TYPES,
    as_array,
    copy_op,
    deferred,
    host_array,
    warn_if_imaginary_part_is_lost,
)
from xp_cuda._core.dtypes import BOOL, INT64, DType
from xp_cuda._core.foreign import is_foreign_gpu_array
from xp_cuda._core.layout import PLAN_CACHE_SIZE, Layout, result_layout
from xp_cuda._core.storage import View
from xp_cuda._core.writing import check_writable, store

_BASIC_TYPES = frozenset({int, slice, type(None), type(Ellipsis)})
_INVALID_INDEX = (
    "only integers, slices (`:`), ellipsis (`...`), numpy.newaxis (`None`) and integer or "
    "boolean arrays are valid indices"
)


def getitem(array: ndarray, key: Any) -> ndarray:
    view = array._view
    if type(key) is slice and view[2].shape:
        shift, layout = _sliced(view[2], key.indices(view[2].shape[0]))
        return wrap((view[0], view[1] + shift, layout))
    items = _items(key, view[0].backend)
    if _is_whole_mask(items, array):
        return advanced.select_masked(array, items[0])
    view, indices, is_element = _apply_basic(view, items)
    if indices is not None:
        return advanced.take(wrap(view), indices)
    if is_element:
        dtype = view[2].dtype
        return deferred(view[0].backend, copy_op(dtype), [view], result_layout((), dtype))
    return wrap(view)


def setitem(array: ndarray, key: Any, value: Any) -> None:
    storage, _, layout = array._view
    check_writable(layout)
    items = _items(key, storage.backend)
    value = _assignable(value, layout.dtype, storage.backend)
    if _is_whole_mask(items, array):
        advanced.assign_masked(array, items[0], value)
        return
    view, indices, is_element = _apply_basic(array._view, items)
    if indices is not None:
        advanced.put(wrap(view), indices, value)
        return
    if isinstance(value, ndarray):
        if is_element and value.shape:
            raise ValueError("setting an array element with a sequence.")
        value = advanced.fitted(value, view[2].shape)._view
        if value == view:  # the second half of `a[key] += b`
            return
    store(view, copy_op(layout.dtype), [value])


def _assignable(value: Any, dtype: DType, backend: Backend) -> Any:
    """Return an array, or a scalar of `dtype`."""
    if type(value) in SCALAR_TYPES:
        cell = np.empty((), dtype)
        cell[()] = value
        return cell[()]
    value = as_array(value, backend, dtype)
    warn_if_imaginary_part_is_lost(value.dtype, dtype)
    return value


@lru_cache(PLAN_CACHE_SIZE)
def _sliced(layout: Layout, bounds: tuple[int, int, int]) -> tuple[int, Layout]:
    length = len(range(*bounds))
    stride = layout.strides[0]
    strides = (stride * bounds[2] if length > 1 else stride, *layout.strides[1:])
    return stride * bounds[0] if length else 0, layout.viewed((length, *layout.shape[1:]), strides)


def _items(key: Any, backend: Backend) -> tuple[Any, ...]:
    """Return the key as ints, slices, None, Ellipsis, and integer or boolean arrays."""
    items = key if isinstance(key, tuple) else (key,)
    if _BASIC_TYPES.issuperset(map(type, items)):
        return items
    return tuple([item if type(item) in _BASIC_TYPES else _index(item, backend) for item in items])


def _index(item: Any, backend: Backend) -> Any:
    is_array = isinstance(item, ndarray | np.ndarray) or is_foreign_gpu_array(item)
    if not is_array and not isinstance(item, bool | np.bool_) and hasattr(item, "__index__"):
        return operator.index(item)
    index: Any = item
    if not isinstance(item, ndarray):
        # A host index stays on the host for now: there its bounds are checked without a wait.
        index = None if is_foreign_gpu_array(item) else host_array(item)
        if index is None:
            index = as_array(item, backend)
    if not is_array and not index.size:
        return index.astype(INT64)
    if index.dtype.kind not in "biu":
        raise IndexError(
            "arrays used as indices must be of integer (or boolean) type"
            if is_array
            else _INVALID_INDEX
        )
    return index


def _is_whole_mask(items: tuple[Any, ...], array: ndarray) -> bool:
    if len(items) != 1 or type(items[0]) in _BASIC_TYPES:
        return False
    return bool(items[0].dtype == BOOL and items[0].shape == array.shape)


def _axes_used(item: Any) -> int:
    if item is None or item is Ellipsis:
        return 0
    return 1 if type(item) in _BASIC_TYPES or item.dtype != BOOL else int(item.ndim)


def _apply_basic(view: View, items: tuple[Any, ...]) -> tuple[View, advanced.Indices | None, bool]:
    """Return the view that the basic items select, any array items, and whether it is a scalar."""
    storage, offset, layout = view
    shape, strides = layout.shape, layout.strides
    spare = len(shape) - sum(map(_axes_used, items))
    if spare < 0:
        raise IndexError(
            f"too many indices for array: array is {len(shape)}-dimensional, "
            f"but {len(shape) - spare} were indexed"
        )
    new_shape: list[int] = []
    new_strides: list[int] = []
    arrays: list[advanced.Index] = []
    fancy: list[tuple[int, int]] = []  # (place in the key, place in the view) of arrays and ints
    axis = 0
    has_ellipsis = False
    for place, item in enumerate(items):
        if type(item) is int:
            if not -shape[axis] <= item < shape[axis]:
                raise advanced.out_of_bounds(item, axis, shape[axis])
            offset += item % shape[axis] * strides[axis]
            fancy.append((place, len(new_shape)))
            axis += 1
        elif type(item) is slice:
            start, stop, step = item.indices(shape[axis])
            length = len(range(start, stop, step))
            offset += start * strides[axis] if length else 0
            new_shape.append(length)
            new_strides.append(strides[axis] * step if length > 1 else strides[axis])
            axis += 1
        elif item is None:
            new_shape.append(1)
            new_strides.append(0)
        elif item is Ellipsis:
            if has_ellipsis:
                raise IndexError("an index can only have a single ellipsis ('...')")
            has_ellipsis = True
            new_shape += shape[axis : axis + spare]
            new_strides += strides[axis : axis + spare]
            axis += spare
        else:
            used = _axes_used(item)
            fancy.append((place, len(new_shape)))
            arrays.append(advanced.Index(item, len(new_shape), used, axis))
            new_shape += shape[axis : axis + used]
            new_strides += strides[axis : axis + used]
            axis += used
    selected = layout.viewed((*new_shape, *shape[axis:]), (*new_strides, *strides[axis:]))
    view = (storage, offset, selected)
    if not arrays:
        return view, None, not (selected.shape or has_ellipsis)
    adjacent = fancy[-1][0] - fancy[0][0] == len(fancy) - 1
    return view, advanced.Indices(arrays, fancy[0][1] if adjacent else 0), False
