"""The rest of `a[key]` and `a[key] = value`: keys and values that have to be converted."""

import operator
from typing import Any

import numpy as np

from xp_cuda._core import advanced_indexing as advanced
from xp_cuda._core.array import ndarray
from xp_cuda._core.backend import Backend
from xp_cuda._core.bounds import put_by_array, take_by_array
from xp_cuda._core.byte_order import inherit_byte_order
from xp_cuda._core.convert import as_array, host_array, warn_if_imaginary_part_is_lost
from xp_cuda._core.dtypes import BOOL, INT64, SCALAR_TYPES, DType, exact_cast
from xp_cuda._core.foreign import is_foreign_gpu_array
from xp_cuda._core.layout import Role
from xp_cuda._core.pairs import pair_at
from xp_cuda._core.subclasses import stripped
from xp_cuda._engine import UPCALLS, Array, basic_view, copy_into, too_many_indices

BASIC_TYPES = frozenset({int, slice, type(None), type(Ellipsis)})
WHOLE = slice(None)
_INVALID_INDEX = (
    "only integers, slices (`:`), ellipsis (`...`), numpy.newaxis (`None`) and integer or "
    "boolean arrays are valid indices"
)


def select(array: ndarray, key: Any) -> ndarray:
    """Index by a key that is not basic as it stands."""
    selected = _select(array, key)
    inherit_byte_order(selected, array)
    return selected


def _select(array: ndarray, key: Any) -> ndarray:
    if type(key) is ndarray and array.ndim:
        index = key._layout
        if index.shape and index.dtype.kind in "iu":
            return take_by_array(array, key)
    if pair := pair_at(array, key):
        return pair.take()
    items = _items(key, array._storage.backend)
    if _is_whole_mask(items, array):
        return advanced.select_masked(array, items[0])
    if BASIC_TYPES.issuperset(map(type, items)):
        return Array.__getitem__(array, items)
    basic, indices = _apply_all(array, items)
    return advanced.take(basic, indices)


def assign(array: ndarray, key: Any, view: ndarray | None, value: Any) -> None:
    """Assign any value. `view` is what a basic key has selected."""
    storage, layout = array._storage, array._layout
    pair = pair_at(array, key) if view is None else None
    items = _items(key, storage.backend) if view is None and not pair else ()
    if type(value) is not ndarray or value._layout.dtype is not layout.dtype:
        if isinstance(value, np.ndarray) and not value.ndim and _is_element(key, view):
            cell = np.empty(1, layout.dtype)
            cell[0] = value  # which asks a subclass for its number: that of `ma.masked` is NaN
            value = cell[0]
        value = _assignable(value, layout.dtype, storage.backend)
    if pair:
        pair.put(value)
        return
    if view is None:
        if type(key) is ndarray and put_by_array(array, key, value):
            return
        if _is_whole_mask(items, array):
            advanced.assign_masked(array, items[0], value)
            return
        view, indices = _apply_all(array, items)
        if indices.arrays:
            advanced.put(view, indices, value)
            return
    if isinstance(value, ndarray) and value.shape != view.shape:
        if _is_element(key, view):
            raise ValueError("setting an array element with a sequence.")
        value = advanced.fitted(value, view.shape)
    copy_into(view, value)


def _is_element(key: Any, view: ndarray | None) -> bool:
    return view is not None and not (view.ndim or _has_ellipsis(key))


def _has_ellipsis(key: Any) -> bool:
    return type(Ellipsis) in map(type, key) if isinstance(key, tuple) else key is Ellipsis


def _assignable(value: Any, dtype: DType, backend: Backend) -> Any:
    """Return an array, or a scalar of `dtype`."""
    kind: Any = type(value)
    if kind in SCALAR_TYPES:
        if cast := exact_cast(kind, dtype):
            return cast(value)
        cell = np.empty((), dtype)
        cell[()] = value
        return cell[()]
    value = as_array(stripped(value), backend, dtype)
    warn_if_imaginary_part_is_lost(value.dtype, dtype)
    return value


def _items(key: Any, backend: Backend) -> tuple[Any, ...]:
    """Return the key as ints, slices, None, Ellipsis, and integer or boolean arrays."""
    if type(key) is ndarray and key._layout.dtype is BOOL:
        return (key,)
    items = tuple(key) if isinstance(key, tuple) else (key,)
    if BASIC_TYPES.issuperset(map(type, items)):
        return items
    return tuple([item if type(item) in BASIC_TYPES else _index(item, backend) for item in items])


def _index(item: Any, backend: Backend) -> Any:
    is_array = isinstance(item, ndarray | np.ndarray) or is_foreign_gpu_array(item)
    if not is_array and not isinstance(item, bool | np.bool_) and hasattr(item, "__index__"):
        return operator.index(item)
    if isinstance(item, ndarray) and item._layout.role is Role.SCALAR and item.dtype.kind in "iu":
        return int(item)  # like NumPy's scalar, it selects a view; a bounds check would wait too
    index: Any
    if isinstance(item, ndarray):
        index = as_array(item)
    else:
        # A host index stays on the host for now: there its bounds are checked without a wait.
        index = None if is_foreign_gpu_array(item) else host_array(item, strip=True)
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
    if len(items) != 1 or type(items[0]) in BASIC_TYPES:
        return False
    return bool(items[0].dtype == BOOL and items[0].shape == array.shape)


def _axes_used(item: Any) -> int:
    if item is None or item is Ellipsis:
        return 0
    return 1 if type(item) in BASIC_TYPES or item.dtype != BOOL else int(item.ndim)


def _apply_all(array: ndarray, items: tuple[Any, ...]) -> tuple[ndarray, advanced.Indices]:
    """Return the view that the basic items select, and the array items."""
    spare = array.ndim - sum(map(_axes_used, items))
    if spare < 0:
        raise too_many_indices(array.ndim, array.ndim - spare)
    basic: list[Any] = []
    arrays: list[advanced.Index] = []
    fancy: list[tuple[int, int]] = []  # (place in the key, place in the view) of arrays and ints
    axis = kept = 0
    for place, item in enumerate(items):
        used = spare if item is Ellipsis else _axes_used(item)
        if type(item) is int or type(item) not in BASIC_TYPES:
            fancy.append((place, kept))
        if type(item) in BASIC_TYPES:
            basic.append(item)
        else:
            arrays.append(advanced.Index(item, kept, used, axis))
            basic += [WHOLE] * used
        axis += used
        kept += 1 if item is None else 0 if type(item) is int else used
    view = basic_view(array, tuple(basic))
    adjacent = arrays and fancy[-1][0] - fancy[0][0] == len(fancy) - 1
    return view, advanced.Indices(arrays, fancy[0][1] if adjacent else 0)


UPCALLS.select, UPCALLS.assign = select, assign
