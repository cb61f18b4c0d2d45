"""The ndarray methods that deal in its memory: they have no function to spell."""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from xp_cuda._core.array import ndarray, wrap
from xp_cuda._core.byte_order import note_byte_order, note_swapping, swapping_of, unit_of
from xp_cuda._core.call_site import warn
from xp_cuda._core.dtypes import DType, native_dtype
from xp_cuda._core.layout import Role, as_shape, layout_of, reinterpreted
from xp_cuda._core.writing import expose
from xp_cuda._routines.creation import empty_like, zeros

_ON_THE_HOST = "do this to the NumPy array, before an upload or after x.get()"


class MemoryPointer:
    """`ndarray.data`: with CuPy's `ptr`, since device memory cannot be a Python buffer."""

    def __init__(self, array: ndarray) -> None:
        self._array = array

    @property
    def ptr(self) -> int:
        """The address of the first element. From now on, no read of this memory is deferred."""
        return expose(self._array._view)


def base(array: ndarray) -> ndarray | None:
    """Arrays keep no link to their owner, so it is told from the storage."""
    storage, offset, layout = array._view
    if layout.role is Role.SCALAR:
        return None
    owner = storage.handle() if hasattr(storage, "handle") else None
    if isinstance(owner, ndarray) and owner._view[0] is storage:
        return None if owner is array else owner
    whole = storage.layout
    if not offset and (layout.shape, layout.strides, layout.dtype) == (
        whole.shape,
        whole.strides,
        whole.dtype,
    ):
        return None
    return wrap((storage, 0, whole))


def view(array: ndarray, dtype: Any, kind: Any) -> ndarray:
    if kind is None and isinstance(dtype, type) and issubclass(dtype, ndarray | np.ndarray):
        dtype, kind = None, dtype
    if not (kind is None or (isinstance(kind, type) and issubclass(kind, ndarray | np.ndarray))):
        raise ValueError("Type must be a sub-type of ndarray type")
    kind = ndarray if kind is None or kind is np.ndarray else kind
    if not issubclass(kind, ndarray):
        raise TypeError(f"device memory cannot be viewed as a {kind.__name__}: call get() first")
    result: ndarray = object.__new__(kind)
    result._view = (array if dtype is None else _reread(array, dtype, _as_type))._view
    return result


def _reread(array: ndarray, spec: Any, read: Callable[[ndarray, DType], ndarray]) -> ndarray:
    """Return `read(array, dtype)`, of the bytes that NumPy would hold, in the order asked for."""
    asked = np.dtype(spec)
    dtype, swapped = native_dtype(asked), swapping_of(array._view)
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
        note_byte_order(result._view, asked)
    return result


def _as_type(array: ndarray, dtype: DType) -> ndarray:
    storage, offset, layout = array._view
    layout, unit = reinterpreted(layout, dtype), dtype.itemsize
    address = offset + (storage.memory.ptr if storage.exposed else 0)
    steps = [s for s, n in zip(layout.strides, layout.shape, strict=True) if n > 1]
    if layout.size and any(position % unit for position in (address, *steps)):
        raise ValueError(f"a {dtype} view must be aligned to {unit} bytes")
    return wrap((storage, offset, layout))


def field(array: ndarray, dtype: Any, offset: int) -> ndarray:
    return _reread(array, dtype, partial(_field, offset=operator.index(offset)))


def set_field(array: ndarray, value: Any, dtype: Any, offset: int) -> None:
    asked, is_swapped = np.dtype(dtype), swapping_of(array._view) is not None
    whole = _reversed_bytes(array) if is_swapped else array
    part = _field(whole, native_dtype(asked), operator.index(offset))
    part[...] = value
    if not asked.isnative:
        _reversed_bytes(part, part)
    if is_swapped:
        _reversed_bytes(whole, array)


def _field(array: ndarray, dtype: DType, offset: int) -> ndarray:
    storage, start, layout = array._view
    if not 0 <= offset <= array.itemsize - dtype.itemsize:
        raise ValueError(f"a {dtype} at offset {offset} does not fit in a {array.dtype}")
    if offset % dtype.itemsize:
        raise ValueError(f"a {dtype} field must be aligned to {dtype.itemsize} bytes")
    return wrap(
        (storage, start + offset, layout_of(layout.shape, layout.strides, dtype, layout.role))
    )


def _bytes_of(array: ndarray) -> ndarray:
    """Return a view with two more axes: the real and imaginary parts, and the bytes of each."""
    unit = unit_of(array.dtype)
    parts = _as_type(array[..., None], np.dtype("uint8"))
    return parts.reshape(*array.shape, array.itemsize // unit, unit)


def _reversed_bytes(array: ndarray, out: ndarray | None = None) -> ndarray:
    out = empty_like(array, order="A", subok=False) if out is None else out
    _bytes_of(out)[...] = _bytes_of(array)[..., ::-1]
    return out[()] if array._view[2].role is Role.SCALAR else out


def byteswap(array: ndarray, inplace: bool) -> ndarray:
    if inplace and array._view[2].role is Role.SCALAR:
        raise ValueError("cannot byteswap a scalar in-place")
    result = _reversed_bytes(array, array if inplace else None)
    if swapped := swapping_of(array._view):
        note_swapping(result._view, swapped._replace(byteswapped=not swapped.byteswapped))
    return result


def resize(array: ndarray, new_shape: Any) -> None:
    """Views of the array keep its old memory, so there are no references to check."""
    if not array.flags.forc:
        raise ValueError("resize only works on single-segment arrays")
    order = "F" if array.flags.fnc else "C"
    resized = zeros(as_shape(new_shape), array.dtype, order, device=array.device)
    if resized.size == array.size:
        resized = array.reshape(resized.shape, order=order)
    elif array.nbytes != array._view[0].layout.nbytes:
        raise ValueError("cannot resize this array: it does not own its data")
    else:
        kept = min(array.size, resized.size)
        resized.ravel(order)[:kept] = array.ravel(order)[:kept]
    array._view = resized._view
