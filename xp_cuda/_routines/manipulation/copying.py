"""`ndarray.get` and `ndarray.set`: copies to and from a given host array, on a given stream."""

import contextlib
from typing import Any

import numpy as np

from xp_cuda._core.array import ndarray
from xp_cuda._core.convert import contiguous
from xp_cuda._core.device import check_stream
from xp_cuda._core.errors import CaptureError
from xp_cuda._core.layout import order_letter, packed
from xp_cuda._core.primitives import copy_into, new_array
from xp_cuda._core.views import array_layout, backend_of
from xp_cuda._engine import LOCK, check_writable, prepare_to_fill, read, write
from xp_cuda._routines.creation.conversion import asarray


def _check_match(array: ndarray, host: Any, label: str) -> None:
    if not isinstance(host, np.ndarray):
        raise TypeError(f"{label} must be a NumPy array, not {type(host).__name__}")
    if host.dtype != array.dtype:
        raise TypeError(f"{label} has dtype {host.dtype}, but the device array has {array.dtype}")
    if host.shape != array.shape:
        raise ValueError(f"{label} has shape {host.shape}, but the device array has {array.shape}")


def get_into(
    array: ndarray, stream: Any, out: Any, blocking: bool | None, order: Any = None
) -> np.ndarray:
    check_stream(stream, backend_of(array), "array")
    with stream or contextlib.nullcontext():
        if out is None:
            in_order = order_letter(order, "K")
            if in_order == "A":
                in_order = "F" if array.flags.fnc else "C"
            return asarray(array, order=in_order).get()
        _check_match(array, out, "out")
        if not out.flags.writeable:
            raise ValueError("out is read-only")
        source, host = (
            (array.T, out.T) if out.flags.f_contiguous and array.ndim > 1 else (array, out)
        )
        if not (host.flags.c_contiguous and host.size):
            host[...] = source.get()
            return np.asarray(out)
        backend = backend_of(array)
        with LOCK:
            memory, offset, _ = read(contiguous(source))
            backend.order([memory], ())
        backend.download(memory, offset, host, wait=blocking or blocking is None)
    return out  # type: ignore[no-any-return]


def set_from(array: ndarray, host: Any, stream: Any) -> None:
    _check_match(array, host, "the source")
    check_writable(array_layout(array))
    if not host.size:
        return
    backend = backend_of(array)
    check_stream(stream, backend, "array")
    if host.flags.f_contiguous and host.ndim > 1:
        array, host = array.T, host.T
    with stream or contextlib.nullcontext():
        if backend.capturing:
            raise CaptureError("ndarray.set cannot be captured in a graph: call it before a launch")
        direct = array.flags.c_contiguous
        landing = array if direct else new_array(backend, packed(array.shape, array.dtype))
        with LOCK:
            prepare_to_fill(landing)
            memory, offset, _ = write(landing)
            backend.order((), [memory])
        # Outside the lock, since it may wait.
        backend.upload(np.asarray(host, order="C"), memory, offset, wait=stream is None)
        if not direct:
            copy_into(array, landing)
