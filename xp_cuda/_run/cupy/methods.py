"""The methods that only CuPy's classes have. Ours get them once `cupy` is imported."""

import functools
import operator
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

import xp_cuda as xp
from xp_cuda._core.annotations import DTypeLike, StreamLike
from xp_cuda._core.device import cuda_runtime
from xp_cuda._custom.mdspan import MdSpan
from xp_cuda._engine import LOCK
from xp_cuda._run.cupy.extensions import scatter_add, scatter_max, scatter_min
from xp_cuda._run.cupy.namespace import with_dtype
from xp_cuda.cuda import Device, Graph, MemoryPool, Stream


def toDlpack(self: xp.ndarray) -> Any:
    """Return a DLPack capsule, for use on the current stream."""
    return self.__dlpack__(stream=None if self.device == "cpu" else -1)


def mdspan(self: xp.ndarray, *, index_type: DTypeLike, allow_unsafe: bool = False) -> MdSpan:
    """Return an argument for a raw kernel's `cuda::std::mdspan`, whose extents are dynamic."""
    return MdSpan(self, index_type, allow_unsafe)


def _get_polynomial(self: xp.poly1d, stream: StreamLike | None = None) -> np.poly1d:
    return np.poly1d(self.coeffs.get(stream), variable=self.variable)


def _set_polynomial(self: xp.poly1d, polyin: np.poly1d, stream: StreamLike | None = None) -> None:
    if not isinstance(polyin, np.poly1d):
        raise TypeError(f"expected a numpy.poly1d, not {type(polyin).__name__}")
    self.coeffs.set(polyin.coeffs, stream)
    self.variable = polyin.variable


def _by_ordinal(compare: Callable[[int, int], bool]) -> Callable[[Device, object], Any]:
    return lambda a, b: compare(a.id, b.id) if isinstance(b, Device) else NotImplemented


def from_pci_bus_id(pci_bus_id: str) -> Device:
    """Return the GPU at a place on the bus."""
    return Device(int(cuda_runtime().call("cudaDeviceGetByPCIBusId", pci_bus_id.encode())))


def launch_host_func(self: Stream, callback: Callable[[Any], object], arg: object) -> None:
    """Wait for the stream's work so far, and call `callback(arg)`.

    CUDA's own thread would need the GIL, which a launch into a full queue waits with.
    """
    self.synchronize()
    callback(arg)


def add_callback(self: Stream, callback: Callable[[Stream, int, Any], object], arg: object) -> None:
    """As `launch_host_func`, with the stream and a status of success ahead of `arg`."""
    launch_host_func(self, functools.partial(callback, self, 0), arg)


def upload(self: Graph, stream: Stream | None = None) -> None:
    """Send the graph to the GPU now, which its first launch would otherwise do."""
    with stream or xp.cuda.get_current_stream(), LOCK:
        self._finished("uploaded").upload()


def free_all_free(self: MemoryPool) -> None:
    """The deprecated name of `free_all_blocks`."""
    warnings.warn("free_all_free is deprecated: use free_all_blocks", DeprecationWarning, 2)
    self.free_all_blocks()


def _named(*functions: Callable[..., Any]) -> dict[str, Any]:
    return {function.__name__: function for function in functions}


def add_to_classes() -> None:
    additions = {
        xp.ndarray: {
            **_named(toDlpack, mdspan, scatter_add, scatter_max, scatter_min),
            **_named(with_dtype(xp.ndarray.argmax), with_dtype(xp.ndarray.argmin)),
            "_c_contiguous": property(lambda self: self.flags.c_contiguous),
            "_f_contiguous": property(lambda self: self.flags.f_contiguous),
        },
        xp.poly1d: {"get": _get_polynomial, "set": _set_polynomial},
        Device: {
            **{f"__{x}__": _by_ordinal(getattr(operator, x)) for x in ("lt", "le", "gt", "ge")},
            "from_pci_bus_id": staticmethod(from_pci_bus_id),
        },
        Stream: _named(launch_host_func, add_callback),
        Graph: _named(upload),
        MemoryPool: _named(free_all_free),
    }
    for owner, members in additions.items():
        for name, member in members.items():
            setattr(owner, name, member)
