"""Views of memory that another library owns."""

from collections.abc import Callable
from ctypes import c_int64
from types import SimpleNamespace
from typing import Any

import numpy as np

from xp_cuda._core.array import ndarray
from xp_cuda._core.backend import Backend
from xp_cuda._core.device import backend_for
from xp_cuda._core.dtypes import as_dtype
from xp_cuda._core.errors import CaptureError
from xp_cuda._core.layout import Layout, Role, Shape, packed_strides
from xp_cuda._engine import holding, mark_exposed

DLPACK_CPU, DLPACK_CUDA, DLPACK_PINNED, DLPACK_MANAGED = 1, 2, 3, 13
_NO_STREAM = -1


def is_foreign_gpu_array(value: Any) -> bool:
    if isinstance(value, np.ndarray | np.generic | list | tuple | float | int):
        return False
    if hasattr(value, "__dlpack_device__"):
        return value.__dlpack_device__()[0] in (DLPACK_CUDA, DLPACK_MANAGED)
    return hasattr(value, "__cuda_array_interface__")


def is_lazy_view(value: Any) -> bool:
    """Tell whether this is a PyTorch tensor whose memory lacks a conjugation or a negation."""
    return hasattr(type(value), "resolve_neg") and (value.is_conj() or value.is_neg())


def resolved(value: Any) -> Any:
    """Return a value whose memory holds its elements: a copy of a lazy view, or else itself."""
    return value.resolve_conj().resolve_neg() if is_lazy_view(value) else value


def _imported(backend: Backend, share: Callable[[Any, int], Any], value: Any) -> Any:
    try:
        with backend.activated:
            return share(value, backend.stream_number())
    except Exception as error:
        if "capture" not in str(error).lower() or not backend.capturing:
            raise
        raise CaptureError(
            "a wait for another library's stream cannot be captured in a graph: "
            "call xp_cuda.asarray on its array before the capture"
        ) from error


def view_of_foreign(value: Any) -> ndarray:
    """Share a GPU array's memory, after the work that its library has launched on it."""
    from cuda.core.utils import StridedMemoryView

    if hasattr(value, "__dlpack__"):
        backend = backend_for(f"cuda:{value.__dlpack_device__()[1]}")
        shared = _imported(backend, StridedMemoryView.from_dlpack, resolved(value))
    else:
        # cuda.core reads only version 3, which just adds an optional stream to the earlier ones.
        interface = {**value.__cuda_array_interface__, "version": 3}
        current = SimpleNamespace(__cuda_array_interface__=interface, owner=value)
        share = StridedMemoryView.from_cuda_array_interface
        with backend_for("cuda").activated:  # the interface names no GPU: only its address tells
            backend = backend_for(share(current, _NO_STREAM).device_id)
        shared = _imported(backend, share, current)
    itemsize = as_dtype(shared.dtype).itemsize
    shape = tuple(shared.shape)
    if shared.strides is None:
        strides = packed_strides(shape, itemsize)
    else:
        # CuPy 14 divides a negative stride by the itemsize as an unsigned number.
        strides = tuple([c_int64(step * itemsize).value for step in shared.strides])
    return adopted(backend, shared, shared.ptr, shape, strides, shared.dtype, shared.readonly)


def view_of_host(host: np.ndarray) -> ndarray:
    """Share a NumPy array's memory, on the cpu device."""
    readonly = not host.flags.writeable
    address = host.__array_interface__["data"][0]
    return adopted(
        backend_for("cpu"), host, address, host.shape, host.strides, host.dtype, readonly
    )


def adopted(
    backend: Backend,
    owner: object,
    address: int,
    shape: Shape,
    strides: Shape,
    dtype: Any,
    readonly: bool,
) -> ndarray:
    layout = Layout(shape, strides, as_dtype(dtype), Role.READONLY if readonly else Role.WRITABLE)
    if not dtype.isnative or any(position % dtype.itemsize for position in (address, *strides)):
        raise ValueError("memory that is byte-swapped or misaligned cannot be shared: copy it")
    array = holding(backend, layout, backend.adopt(address, owner))
    mark_exposed(array)
    return array
