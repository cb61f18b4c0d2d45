"""Sharing memory with other libraries: DLPack and the CUDA array interface."""

from __future__ import annotations

import sys
from typing import Any

from xp_cuda._core.annotations import SupportsDLPack
from xp_cuda._core.array import ndarray
from xp_cuda._core.device import Device, backend_for
from xp_cuda._core.foreign import (
    DLPACK_CPU,
    DLPACK_CUDA,
    DLPACK_MANAGED,
    is_lazy_view,
    resolved,
    view_of_foreign,
    view_of_host,
)
from xp_cuda._core.layout import NOMINAL_ADDRESS, Role
from xp_cuda._core.views import array_layout, backend_of
from xp_cuda._engine import LOCK, expose
from xp_cuda._interop.capsules import capsule_of, host_view
from xp_cuda._routines.creation.conversion import asarray

_LEGACY_DEFAULT_STREAM = 1


def dlpack_device(array: ndarray) -> tuple[int, int]:
    device = array.device
    return (DLPACK_CPU if device.type == "cpu" else DLPACK_CUDA), device.id


def _interface(array: ndarray) -> dict[str, Any]:
    """Return the entries that NumPy's array interface and CUDA's have in common."""
    layout = array_layout(array)
    address = expose(array)
    steps = [s if n > 1 else abs(s) for s, n in zip(layout.strides, layout.shape, strict=True)]
    return {
        "version": 3,
        "shape": layout.shape,
        "strides": None if layout.c_contiguous else tuple(steps),
        "typestr": layout.dtype.str,
        "data": (address if layout.size else 0, layout.role is Role.READONLY),
    }


def cuda_array_interface(array: ndarray) -> dict[str, Any]:
    if array.device == "cpu":
        raise AttributeError("an array on the cpu device has no __cuda_array_interface__")
    interface = _interface(array)
    if array_layout(array).low < 0 and "torch" in sys.modules:
        # PyTorch would abort the process on the negative stride, but raises on read-only memory.
        interface["data"] = interface["data"][0], True
    return {
        **interface,
        "descr": [("", interface["typestr"])],
        "stream": backend_of(array).stream_number(),
    }


def to_dlpack(
    array: ndarray,
    stream: Any,
    max_version: tuple[int, int] | None,
    dl_device: tuple[int, int] | None,
    copy: bool | None,
) -> Any:
    versioned = max_version is not None and max_version[0] >= 1
    exported = _exportable(array, versioned, dl_device, copy)
    if exported.device == "cpu":
        if stream is not None:
            raise ValueError(f"stream must be None for an export to the CPU, not {stream!r}")
    elif stream is not None and (not isinstance(stream, int) or stream == 0 or stream < -1):
        raise ValueError(f"stream must be None, -1, 1, 2 or a stream's handle, not {stream!r}")
    with LOCK:
        interface = _interface(exported)
        if stream != -1:
            backend_of(exported).signal(stream or _LEGACY_DEFAULT_STREAM)
    if not exported.size:
        interface["data"] = NOMINAL_ADDRESS, interface["data"][1]
    # A view of its own, because `resize` gives an array other memory.
    owner = exported.view()
    return capsule_of(owner, interface, dlpack_device(exported), versioned, exported is not array)


def _exportable(
    array: ndarray, versioned: bool, dl_device: tuple[int, int] | None, copy: bool | None
) -> ndarray:
    """Return the array itself, or a copy if one is wanted or needed."""
    if dl_device is not None and tuple(dl_device) != dlpack_device(array):
        kind, ordinal = dl_device
        if kind not in (DLPACK_CPU, DLPACK_CUDA):
            raise BufferError(f"cannot export to DLPack device type {kind}")
        target = "cpu" if kind == DLPACK_CPU else f"cuda:{ordinal}"
        if copy is False:
            raise BufferError(f"exporting an array on {array.device} to {target} needs a copy")
        return array.to_device(target)
    layout = array_layout(array)
    unmarked = layout.role is Role.READONLY and not versioned
    if copy is None:
        # A scalar must not change, and on a negative stride PyTorch aborts the process.
        copy = unmarked or layout.role is Role.SCALAR or layout.low < 0
    elif unmarked and not copy:
        raise BufferError("DLPack before 1.0 cannot mark an array as read-only")
    return array.copy("K") if copy else array


def from_dlpack(
    x: SupportsDLPack, /, *, device: str | Device | None = None, copy: bool | None = None
) -> ndarray:
    """Share another library's array. Without `device`, the result is on the device of `x`."""
    if not hasattr(x, "__dlpack__"):
        raise AttributeError(f"{type(x).__name__!r} object has no attribute '__dlpack__'")
    if copy is False and is_lazy_view(x):
        raise BufferError("a lazily conjugated or negated tensor cannot be shared without a copy")
    if isinstance(x, ndarray):
        shared = x.view()
    elif x.__dlpack_device__()[0] in (DLPACK_CUDA, DLPACK_MANAGED):
        shared = view_of_foreign(x)
    else:
        shared = view_of_host(host_view(resolved(x)))
    if copy is False and device is not None and backend_for(device) is not backend_of(shared):
        raise BufferError(f"moving an array from {shared.device} to {device} needs a copy")
    return asarray(shared, device=device, copy=copy)
