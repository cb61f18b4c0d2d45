"""Sharing memory with other libraries: DLPack and the CUDA array interface."""

from typing import Any

import numpy as np

from xp_cuda._core.array import ndarray, wrap
from xp_cuda._core.device import Device, backend_for
from xp_cuda._core.foreign import (
    DLPACK_CPU,
    DLPACK_CUDA,
    DLPACK_MANAGED,
    view_of_foreign,
    view_of_host,
)
from xp_cuda._core.layout import Role
from xp_cuda._core.primitives import backend_of
from xp_cuda._core.storage import LOCK
from xp_cuda._core.writing import expose
from xp_cuda._routines.creation import asarray

_LEGACY_DEFAULT_STREAM = 1


def dlpack_device(array: ndarray) -> tuple[int, int]:
    device = array.device
    return (DLPACK_CPU if device.type == "cpu" else DLPACK_CUDA), device.id


def _interface(array: ndarray) -> dict[str, Any]:
    """Return the entries that NumPy's array interface and CUDA's have in common."""
    layout = array._view[2]
    address = expose(array._view)
    return {
        "version": 3,
        "shape": layout.shape,
        "strides": None if layout.c_contiguous else layout.strides,
        "typestr": layout.dtype.str,
        "data": (address if layout.size else 0, layout.role is Role.READONLY),
    }


def cuda_array_interface(array: ndarray) -> dict[str, Any]:
    if array.device == "cpu":
        raise AttributeError("an array on the cpu device has no __cuda_array_interface__")
    interface = _interface(array)
    return {
        **interface,
        "descr": [("", interface["typestr"])],
        "stream": backend_of(array).stream_number(),
    }


class _Exported:
    """Offers an array under one interface alone, and keeps it alive."""

    def __init__(self, array: ndarray, name: str, interface: dict[str, Any]) -> None:
        self._array = array
        setattr(self, name, interface)


def to_dlpack(
    array: ndarray,
    stream: Any,
    max_version: tuple[int, int] | None,
    dl_device: tuple[int, int] | None,
    copy: bool | None,
) -> Any:
    if dl_device is not None and tuple(dl_device) != dlpack_device(array):
        kind, ordinal = dl_device
        if kind not in (DLPACK_CPU, DLPACK_CUDA):
            raise BufferError(f"cannot export to DLPack device type {kind}")
        target = "cpu" if kind == DLPACK_CPU else f"cuda:{ordinal}"
        if copy is False:
            raise BufferError(f"exporting an array on {array.device} to {target} needs a copy")
        array = array.to_device(target)
    elif copy:
        array = array.copy("K")
    if array._view[2].role is Role.READONLY and (max_version is None or max_version[0] < 1):
        if copy is False:
            raise BufferError("DLPack before 1.0 cannot mark an array as read-only")
        array = array.copy()

    if array.device == "cpu":
        if stream is not None:
            raise ValueError(f"stream must be None for an export to the CPU, not {stream!r}")
        if not array.size:
            return array.get().__dlpack__(max_version=max_version)
        shared = np.asarray(_Exported(array, "__array_interface__", _interface(array)))
        return shared.__dlpack__(max_version=max_version)
    if stream is not None and (not isinstance(stream, int) or stream == 0 or stream < -1):
        raise ValueError(f"stream must be None, -1, 1, 2 or a stream's handle, not {stream!r}")
    return _gpu_capsule(array, stream, max_version)


def _gpu_capsule(array: ndarray, stream: int | None, max_version: tuple[int, int] | None) -> Any:
    from cuda.core.utils import StridedMemoryView

    backend = backend_of(array)
    exported = _Exported(array, "__cuda_array_interface__", _interface(array))
    with LOCK:
        backend.activate()
        if stream != -1:
            backend.signal(stream or _LEGACY_DEFAULT_STREAM)
        view = StridedMemoryView.from_cuda_array_interface(exported, -1)
    return view.__dlpack__(max_version=max_version)


def from_dlpack(
    x: Any, /, *, device: str | Device | None = None, copy: bool | None = None
) -> ndarray:
    """Share another library's array. Without `device`, the result is on the device of `x`."""
    if not hasattr(x, "__dlpack__"):
        raise AttributeError(f"{type(x).__name__!r} object has no attribute '__dlpack__'")
    if isinstance(x, ndarray):
        shared = x.view()
    elif x.__dlpack_device__()[0] in (DLPACK_CUDA, DLPACK_MANAGED):
        shared = wrap(view_of_foreign(x))
    else:
        shared = wrap(view_of_host(np.from_dlpack(x)))
    if copy is False and device is not None and backend_for(device) is not backend_of(shared):
        raise BufferError(f"moving an array from {shared.device} to {device} needs a copy")
    return asarray(shared, device=device, copy=copy)
