"""The ndarray methods that deal in its memory: they have no function to spell."""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from xp_cuda._core.annotations import OrderLetter
from xp_cuda._core.array import ndarray
from xp_cuda._core.byte_order import note_byte_order, note_swapping, swapping_of, unit_of
from xp_cuda._core.call_site import warn
from xp_cuda._core.device import backend_for
from xp_cuda._core.dtypes import DType, asked_dtype, native_dtype
from xp_cuda._core.foreign import adopted
from xp_cuda._core.layout import (
    Layout,
    Role,
    as_integers,
    as_shape,
    axis_order,
    order_letter,
    packed,
    reinterpreted,
)
from xp_cuda._core.memory_pointer import MemoryPointer
from xp_cuda._core.views import (
    array_layout,
    base_layout,
    is_scalar,
    place_of,
    recast,
    relaid,
    repoint,
)
from xp_cuda._routines.creation.filled import empty, empty_like, zeros

_ON_THE_HOST = "do this to the NumPy array, before an upload or after x.get()"


def view(array: ndarray, dtype: Any, kind: Any) -> ndarray:
    if kind is None and isinstance(dtype, type) and issubclass(dtype, ndarray | np.ndarray):
        dtype, kind = None, dtype
    if not (kind is None or (isinstance(kind, type) and issubclass(kind, ndarray | np.ndarray))):
        raise ValueError("Type must be a sub-type of ndarray type")
    kind = ndarray if kind is None or kind is np.ndarray else kind
    if not issubclass(kind, ndarray):
        raise TypeError(f"device memory cannot be viewed as a {kind.__name__}: call get() first")
    result: ndarray = recast(array if dtype is None else _reread(array, dtype, _as_type), kind)
    return result


def view_of_memory(pointer: Any, shape: Any, dtype: Any, strides: Any, order: Any) -> ndarray:
    """Return an array over the memory at a pointer, or for None over a new block of its size."""
    shape, asked = as_shape(shape), asked_dtype(dtype)
    if not asked.isnative:
        raise ValueError("memory that is byte-swapped cannot be viewed: copy it")
    if pointer is None:
        pointer = empty(shape, asked).data
    elif isinstance(pointer, ndarray):  # as from `RawModule.get_global`, where CuPy gives a pointer
        pointer = pointer.data
    elif not isinstance(pointer, MemoryPointer):
        raise TypeError(f"memptr must be a cuda.MemoryPointer, not {type(pointer).__name__}")
    layout = packed(
        shape, native_dtype(asked), axis_order(order_letter(order, "C", "CF"), len(shape))
    )
    if strides is not None:
        if len(strides := as_integers(strides)) != len(shape):
            raise ValueError("strides, if given, must be the same length as shape")
        layout = Layout(shape, strides, layout.dtype, Role.WRITABLE)
    block, start = pointer.mem, pointer._start
    if layout.size and block._is_size_exact:
        if start + layout.low < 0 or start + layout.high > block.size:
            raise ValueError(
                f"an array with shape {shape} and strides {layout.strides} does not fit at "
                f"offset {start:,} of a block of {block.size:,} bytes"
            )
    elif layout.size and not block.ptr:
        raise ValueError("memptr is a null pointer")
    backend = backend_for(pointer.device)
    return adopted(backend, pointer, pointer.ptr, shape, layout.strides, asked, False)


def _reread(array: ndarray, spec: Any, read: Callable[[ndarray, DType], ndarray]) -> ndarray:
    """Return `read(array, dtype)`, of the bytes that NumPy would hold, in the order asked for."""
    asked = asked_dtype(spec)
    dtype, swapped = native_dtype(asked), swapping_of(array)
    if swapped is None and asked.isnative:
        return read(array, dtype)
    if swapped and dtype == array.dtype:
        # Its dtype reads native, so the order that is asked for may mean "the same" or "the other".
        # What is meant in practice is to leave the values as they were before any `byteswap`.
        warn(f"the byte order of this array is not that of its dtype: {_ON_THE_HOST}")
        return read(_reversed_bytes(array) if swapped.byteswapped else array, dtype)
    warn(f"bytes that are read in another byte order give a copy, not a view: {_ON_THE_HOST}")
    result = read(_reversed_bytes(array) if swapped else array, dtype)
    if not asked.isnative:
        result = _reversed_bytes(result)
        note_byte_order(result, asked)
    return result


def _as_type(array: ndarray, dtype: DType) -> ndarray:
    layout, unit = reinterpreted(array_layout(array), dtype), dtype.itemsize
    _, address = place_of(array)
    steps = [s for s, n in zip(layout.strides, layout.shape, strict=True) if n > 1]
    if layout.size and any(position % unit for position in (address, *steps)):
        raise ValueError(f"a {dtype} view must be aligned to {unit} bytes")
    return relaid(array, layout)


def field(array: ndarray, dtype: Any, offset: int) -> ndarray:
    return _reread(array, dtype, partial(_field, offset=operator.index(offset)))


def set_field(array: ndarray, value: Any, dtype: Any, offset: int) -> None:
    asked, is_swapped = asked_dtype(dtype), swapping_of(array) is not None
    whole = _reversed_bytes(array) if is_swapped else array
    part = _field(whole, native_dtype(asked), operator.index(offset))
    part[...] = value
    if not asked.isnative:
        _reversed_bytes(part, part)
    if is_swapped:
        _reversed_bytes(whole, array)


def _field(array: ndarray, dtype: DType, offset: int) -> ndarray:
    layout = array_layout(array)
    if not 0 <= offset <= array.itemsize - dtype.itemsize:
        raise ValueError(f"a {dtype} at offset {offset} does not fit in a {array.dtype}")
    if offset % dtype.itemsize:
        raise ValueError(f"a {dtype} field must be aligned to {dtype.itemsize} bytes")
    return relaid(array, Layout(layout.shape, layout.strides, dtype, layout.role), offset)


def _bytes_of(array: ndarray) -> ndarray:
    """Return a view with two more axes: the real and imaginary parts, and the bytes of each."""
    unit = unit_of(array.dtype)
    parts = _as_type(array[..., None], np.dtype("uint8"))
    return parts.reshape(*array.shape, array.itemsize // unit, unit)


def _reversed_bytes(array: ndarray, out: ndarray | None = None) -> ndarray:
    out = empty_like(array, order="A", subok=False) if out is None else out
    _bytes_of(out)[...] = _bytes_of(array)[..., ::-1]
    return out[()] if is_scalar(array) else out


def byteswap(array: ndarray, inplace: bool) -> ndarray:
    if inplace and is_scalar(array):
        raise ValueError("cannot byteswap a scalar in-place")
    result = _reversed_bytes(array, array if inplace else None)
    if swapped := swapping_of(array):
        note_swapping(result, swapped._replace(byteswapped=not swapped.byteswapped))
    return result


def resize(array: ndarray, new_shape: Any) -> None:
    """Views of the array keep its old memory, so there are no references to check."""
    if not array.flags.forc:
        raise ValueError("resize only works on single-segment arrays")
    order: OrderLetter = "F" if array.flags.fnc else "C"
    resized = zeros(as_shape(new_shape), array.dtype, order, device=array.device)
    if resized.size == array.size:
        resized = array.reshape(resized.shape, order=order)
    elif array.nbytes != base_layout(array).nbytes:
        raise ValueError("cannot resize this array: it does not own its data")
    else:
        kept = min(array.size, resized.size)
        resized.ravel(order)[:kept] = array.ravel(order)[:kept]
    repoint(array, resized)
