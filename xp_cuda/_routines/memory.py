"""The ndarray methods that deal in its memory: they have no function to spell."""

import operator
from typing import Any

import numpy as np

from xp_cuda._core.array import ndarray, wrap
from xp_cuda._core.dtypes import DType, as_dtype, real_dtype
from xp_cuda._core.layout import Role, as_shape, layout_of, reinterpreted
from xp_cuda._core.writing import expose
from xp_cuda._routines.creation import empty_like, zeros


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
    result._view = (array if dtype is None else _as_type(array, as_dtype(dtype)))._view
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
    storage, start, layout = array._view
    dtype, offset = as_dtype(dtype), operator.index(offset)
    if not 0 <= offset <= array.itemsize - dtype.itemsize:
        raise ValueError(f"a {dtype} at offset {offset} does not fit in a {array.dtype}")
    if offset % dtype.itemsize:
        raise ValueError(f"a {dtype} field must be aligned to {dtype.itemsize} bytes")
    return wrap(
        (storage, start + offset, layout_of(layout.shape, layout.strides, dtype, layout.role))
    )


def _bytes_of(array: ndarray) -> ndarray:
    """Return a view with two more axes: the real and imaginary parts, and the bytes of each."""
    unit = real_dtype(array.dtype).itemsize
    return array[..., None].view("uint8").reshape(*array.shape, array.itemsize // unit, unit)


def byteswap(array: ndarray, inplace: bool) -> ndarray:
    is_scalar = array._view[2].role is Role.SCALAR
    if inplace and is_scalar:
        raise ValueError("cannot byteswap a scalar in-place")
    result = array if inplace else empty_like(array, order="A", subok=False)
    _bytes_of(result)[...] = _bytes_of(array)[..., ::-1]
    return result[()] if is_scalar else result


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
