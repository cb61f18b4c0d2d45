"""Turning what users pass (arrays, lists, scalars) into arrays and operation arguments."""

from collections.abc import Iterable
from contextvars import ContextVar
from functools import lru_cache
from typing import Any

import numpy as np

from xp_cuda._core import dtypes
from xp_cuda._core.array import ndarray
from xp_cuda._core.backend import Backend, copy_op
from xp_cuda._core.byte_order import inherit_byte_order, note_byte_order
from xp_cuda._core.call_site import warn
from xp_cuda._core.device import backend_for, require_gpu
from xp_cuda._core.dtypes import (
    SCALAR_TYPES,
    WEAK_TYPES,
    DType,
    as_dtype,
    kind_of,
    native_dtype,
    promoted,
)
from xp_cuda._core.foreign import is_foreign_gpu_array, resolved, view_of_foreign
from xp_cuda._core.layout import PLAN_CACHE_SIZE, Layout, Role, axis_order, packed
from xp_cuda._core.subclasses import as_plain, stripped
from xp_cuda._core.transfer import copy_between_gpus, upload
from xp_cuda._engine import count_layouts, deferred, join_into, new_array, recast

_READY_TYPES = SCALAR_TYPES | {ndarray}


class NestedDeviceArrayError(Exception):
    """Raised by `__array__` while `reading_sequence` is set, in place of a download."""


reading_sequence: ContextVar[bool] = ContextVar("xp_cuda_reading_sequence", default=False)


def copied(array: ndarray, layout: Layout) -> ndarray:
    """Return a new array of `layout` with the values of `array`, cast and broadcast."""
    copy = deferred(array._storage.backend, copy_op(layout.dtype), (array,), layout)
    inherit_byte_order(copy, array)
    return copy


def contiguous(array: ndarray, dtype: DType | None = None) -> ndarray:
    """Return the array in C order and as `dtype`, copying only if it must."""
    layout = array._layout
    if layout.c_contiguous and (dtype is None or dtype == layout.dtype):
        return array
    return copied(array, packed(layout.shape, layout.dtype if dtype is None else dtype))


def warn_if_imaginary_part_is_lost(source: DType, target: DType) -> None:
    if source.kind == "c" and target.kind not in "cb":
        warn(
            "Casting complex values to real discards the imaginary part",
            np.exceptions.ComplexWarning,
        )


def backend_among(values: Iterable[Any]) -> Backend:
    """Return the device of the first of our arrays, or else the default one."""
    for value in values:
        if isinstance(value, ndarray):
            return value._storage.backend
    return backend_for(None)


def as_array(value: Any, backend: Backend | None = None, dtype: DType | None = None) -> ndarray:
    """Return `value` as an array. `backend` and `dtype` apply only to data from the host."""
    if type(value) is ndarray:
        return value
    if _starts_with_ours(value):
        return _stacked(value, backend or value[0]._storage.backend, dtype)
    if isinstance(value, ndarray):  # which a proxy also claims to be
        return value if issubclass(type(value), ndarray) else value.view()
    if hasattr(value, "_as_device_array"):  # an object of ours that stands for an array
        return as_array(value._as_device_array())
    if is_foreign_gpu_array(value):
        return view_of_foreign(value)
    host = host_array(value, dtype)
    if host is None:
        return _stacked(value, backend, dtype)
    return from_host(host, backend or backend_for(None))


def as_inexact(value: Any, backend: Backend | None = None) -> ndarray:
    """Return `value` as an array, with integers and bools as float64."""
    array = as_array(value, backend)
    return array if kind_of(array.dtype) in "fc" else array.astype(dtypes.FLOAT64)


def as_arrays(*values: Any) -> list[ndarray]:
    if {ndarray}.issuperset(map(type, values)):
        return list(values)
    backend = backend_among(values)
    return [as_array(value, backend) for value in values]


def host_array(value: Any, dtype: DType | None = None, *, strip: bool = False) -> np.ndarray | None:
    """Return host data as a NumPy array, or None for anything that holds device arrays.

    With `strip`, any subclass gives its bare elements, as it does to `numpy.asarray`.
    """
    if type(value) is np.ndarray and dtype is None:
        return value
    if hasattr(value, "_as_device_array") or _starts_with_ours(value):
        return None
    token = reading_sequence.set(isinstance(value, list | tuple))
    try:
        host = (np.asarray if strip else np.asanyarray)(resolved(value), dtype)
    except NestedDeviceArrayError:
        return None
    except (TypeError, ValueError, RuntimeError):
        # Other libraries' GPU arrays refuse in their own ways. A search up front would slow lists.
        if _first_device_array(value) is None:
            raise
        return None
    finally:
        reading_sequence.reset(token)
    if host.dtype.hasobject and _first_device_array(value) is not None:
        return None
    return host if type(host) is np.ndarray else as_plain(host)


def _starts_with_ours(value: Any) -> bool:
    return type(value) in (list, tuple) and bool(value) and type(value[0]) is ndarray


def _first_device_array(value: Any) -> Any:
    """Search nested lists for an array of ours or on a GPU. Return None if there is none."""
    if _starts_with_ours(value):
        return value[0]
    unseen, seen = [value], set()
    while unseen:
        item = unseen.pop()
        if isinstance(item, ndarray) or is_foreign_gpu_array(item):
            return item
        if isinstance(item, list | tuple) and id(item) not in seen:
            seen.add(id(item))
            unseen += reversed(item)
    return None


def host_value(value: Any) -> Any:
    """Download one of our arrays, as NumPy's scalar if it is 0-d. Anything else stays as it is."""
    return value.get()[()] if isinstance(value, ndarray) else value


def from_host(host: np.ndarray, backend: Backend, order: str = "K") -> ndarray:
    dtype = native_dtype(host.dtype)
    if host.ndim == 1:
        array = upload(backend, host, dtype, None)
    elif host.ndim:
        like = Layout(host.shape, host.strides, dtype, Role.WRITABLE)
        array = upload(backend, host, dtype, axis_order(order, host.ndim, like))
    else:
        # One value travels as a kernel argument, with no transfer of its own.
        array = deferred(backend, copy_op(dtype), [dtype.type(host[()])], packed((), dtype))
    if not host.dtype.isnative:
        note_byte_order(array, host.dtype, announced=False)
    return array


def moved(array: ndarray, backend: Backend) -> ndarray:
    """Return a copy on another device."""
    if "cpu" in (backend.name, array._storage.backend.name):
        return from_host(array.get(), backend)
    return copy_between_gpus(array, require_gpu(backend, "A peer copy"))


def _as_item(part: Any) -> Any:
    """NumPy reads a 0-d subclass in a list as a number, so that `masked` is NaN, with a warning."""
    return (
        np.asarray([part])[0] if isinstance(part, np.ndarray) and not part.ndim else stripped(part)
    )


def _stacked(sequence: Any, backend: Backend | None, dtype: DType | None) -> ndarray:
    if backend is None and (first := _first_device_array(sequence)) is not None:
        backend = as_array(first)._storage.backend
    backend = backend or backend_for(None)
    parts = [x if type(x) is ndarray else as_array(_as_item(x), backend, dtype) for x in sequence]
    layouts = count_layouts(parts)
    if len({layout.shape for layout in layouts}) > 1:
        raise ValueError(
            "setting an array element with a sequence. The requested array has an "
            f"inhomogeneous shape: its items have shapes {sorted({p.shape for p in parts})}"
        )
    if dtype is None:
        kinds: dict[Any, None] = dict.fromkeys([layout.dtype.type for layout in layouts])
        dtype = _promoted(*kinds)
    result = new_array(backend, packed((len(parts), *parts[0].shape), dtype))
    join_into(result, parts, 0)
    return result


def as_operands(values: Iterable[Any]) -> list[Any]:
    """Return each value as one of our arrays or as one of SCALAR_TYPES, with at least one array."""
    operands = list(values)
    kinds = set(map(type, operands))
    if ndarray in kinds and kinds <= _READY_TYPES:
        return operands
    backend = backend_among(operands)
    for position, value in enumerate(operands):
        if type(value) is ndarray or type(value) in SCALAR_TYPES:
            continue
        if isinstance(value, np.ndarray | np.generic) and not value.ndim:
            operands[position] = native_dtype(value.dtype).type(as_plain(np.asanyarray(value))[()])
        else:
            operands[position] = recast(as_array(value, backend), ndarray)
    if not any(type(value) is ndarray for value in operands):
        strong = [i for i, value in enumerate(operands) if type(value) not in WEAK_TYPES]
        position = strong[0] if strong else 0
        operands[position] = as_array(operands[position], backend)
    return operands


def common_dtype(operands: Iterable[Any]) -> DType:
    """Promote the results of `as_operands` by NEP 50."""
    kinds: list[Any] = [x.dtype.type if isinstance(x, ndarray) else type(x) for x in operands]
    return _promoted(*kinds)


@lru_cache(PLAN_CACHE_SIZE)
def _promoted(*kinds: type) -> DType:
    return as_dtype(promoted(*[kind(0) for kind in kinds]))
