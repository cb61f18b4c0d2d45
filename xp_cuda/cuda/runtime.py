"""CUDA's runtime API, under CuPy's names. Addresses and streams are integers.

A call that touches memory launches pending work first, on the current device. CUDA's constants are
here too, as in `cudaDevAttrWarpSize` and `memcpyHostToDevice`.
"""

from typing import Any, NamedTuple

from xp_cuda._core.device import (
    Device,
    backend_for,
    cuda_runtime,
    device_count,
    get_device_id,
    require_gpu,
)
from xp_cuda._core.errors import CUDARuntimeError, DeviceUnavailableError
from xp_cuda._engine import LOCK, materialize_all, raise_if_spoilt

__all__ = [
    "CUDARuntimeError", "PointerAttributes", "deviceCanAccessPeer", "deviceGetAttribute",
    "deviceGetLimit", "deviceGetPCIBusId", "deviceSetLimit", "deviceSynchronize",
    "driverGetVersion", "free", "freeHost", "getDevice", "getDeviceCount", "getDeviceProperties",
    "hostAlloc", "hostRegister", "hostUnregister", "ipcCloseMemHandle", "ipcGetMemHandle",
    "ipcOpenMemHandle", "is_hip", "malloc", "mallocManaged", "memGetInfo", "memcpy", "memcpyAsync",
    "memset", "memsetAsync", "pointerGetAttributes", "pointerGetMemoryType", "profilerStart",
    "profilerStop", "runtimeGetVersion", "setDevice", "streamCreate", "streamCreateWithFlags",
    "streamDestroy", "streamSynchronize",
]  # fmt: skip

is_hip = False
_NO_DEVICE = 100  # cudaErrorNoDevice


def _ask(name: str, *arguments: object) -> Any:
    return cuda_runtime().call(name, *arguments)


def _on_device(name: str, *arguments: object) -> Any:
    """Make a call in the current GPU's context, after the work that has been written so far."""
    gpu = require_gpu(backend_for(None), name)
    with LOCK:
        materialize_all()
        gpu.runtime.scheduler.launch_queue.lend()
    with gpu.activated:
        return _ask(name, *arguments)


def getDeviceCount() -> int:
    """Return the number of GPUs. Raise CUDARuntimeError if there is none, as CUDA does."""
    if count := device_count():
        return count
    error = DeviceUnavailableError("cudaErrorNoDevice: there is no GPU, or no driver for one")
    error.status = _NO_DEVICE
    raise error


def getDevice() -> int:
    """Return the ordinal of the current device."""
    return get_device_id()


def setDevice(device: int) -> None:
    """Make a GPU the one on which this thread creates arrays."""
    Device(device).use()


def getDeviceProperties(device: int) -> dict[str, Any]:
    """Return the fields of a GPU's `cudaDeviceProp`. Its "name" is bytes."""
    return dict(cuda_runtime().properties(device))


def deviceGetAttribute(attrib: int, device: int) -> int:
    """Return one of a GPU's attributes, such as `cudaDevAttrWarpSize`."""
    return int(
        _ask("cudaDeviceGetAttribute", cuda_runtime().member("cudaDeviceAttr", attrib), device)
    )


def deviceGetPCIBusId(device: int) -> str:
    """Return a GPU's place on the bus."""
    return str(cuda_runtime().pci_bus_id(device))


def deviceCanAccessPeer(device: int, peerDevice: int) -> int:
    """Return 1 if one GPU can address the memory of another, and otherwise 0."""
    return int(_ask("cudaDeviceCanAccessPeer", device, peerDevice))


def deviceGetLimit(limit: int) -> int:
    """Return one of the current GPU's limits, such as `cudaLimitStackSize`."""
    return int(_on_device("cudaDeviceGetLimit", cuda_runtime().member("cudaLimit", limit)))


def deviceSetLimit(limit: int, value: int) -> None:
    """Set one of the current GPU's limits."""
    _on_device("cudaDeviceSetLimit", cuda_runtime().member("cudaLimit", limit), value)


def deviceSynchronize() -> None:
    """Launch all pending work, and wait for the current device."""
    Device().synchronize()


def memGetInfo() -> tuple[int, int]:
    """Return the current GPU's free and total bytes."""
    return Device().mem_info


def driverGetVersion() -> int:
    """Return the driver's CUDA version as 1000 * major + 10 * minor: 0 if there is none."""
    return int(_ask("cudaDriverGetVersion"))


def runtimeGetVersion() -> int:
    """Return the runtime's version in the same form."""
    return int(_ask("cudaRuntimeGetVersion"))


class PointerAttributes(NamedTuple):
    """What CUDA knows of an address. `type` is a constant such as `memoryTypeDevice`."""

    device: int
    devicePointer: int
    hostPointer: int
    type: int


def pointerGetAttributes(ptr: int) -> PointerAttributes:
    """Return what CUDA knows of an address."""
    found = _on_device("cudaPointerGetAttributes", ptr)
    return PointerAttributes(*(int(getattr(found, name)) for name in PointerAttributes._fields))


def pointerGetMemoryType(ptr: int) -> int:
    """Return the `type` of `pointerGetAttributes`."""
    return pointerGetAttributes(ptr).type


def malloc(size: int) -> int:
    """Return the address of new device memory, which belongs to no pool."""
    return int(_on_device("cudaMalloc", size))


def mallocManaged(size: int, flags: int = 1) -> int:
    """Return the address of new managed memory."""
    return int(_on_device("cudaMallocManaged", size, flags))


def free(ptr: int) -> None:
    """Free what `malloc` or `mallocManaged` returned."""
    _on_device("cudaFree", ptr)


def ipcGetMemHandle(devPtr: int) -> bytes:
    """Return a handle by which another process can open the block that starts at an address.

    Only plain memory has one: see `MemoryPool.set_kind`.
    """
    with require_gpu(backend_for(None), "ipcGetMemHandle").activated:
        return bytes(cuda_runtime().ipc_handle(devPtr))


def ipcOpenMemHandle(handle: bytes, flags: int = 1) -> int:
    """Return this process's address for another's block, which `UnownedMemory` can wrap."""
    return int(_on_device("cudaIpcOpenMemHandle", cuda_runtime().as_ipc_handle(handle), flags))


def ipcCloseMemHandle(devPtr: int) -> None:
    """Wait for the current device, and undo `ipcOpenMemHandle`."""
    deviceSynchronize()
    _on_device("cudaIpcCloseMemHandle", devPtr)


def hostAlloc(size: int, flags: int) -> int:
    """Return the address of new page-locked memory."""
    return int(_on_device("cudaHostAlloc", size, flags))


def freeHost(ptr: int) -> None:
    """Free what `hostAlloc` returned."""
    _on_device("cudaFreeHost", ptr)


def hostRegister(ptr: int, size: int, flags: int) -> None:
    """Page-lock some of the host's memory."""
    _on_device("cudaHostRegister", ptr, size, flags)


def hostUnregister(ptr: int) -> None:
    """Undo `hostRegister`."""
    _on_device("cudaHostUnregister", ptr)


def memcpy(dst: int, src: int, size: int, kind: int) -> None:
    """Copy bytes on the default stream. `kind` is a constant such as `memcpyDeviceToHost`."""
    _on_device("cudaMemcpy", dst, src, size, cuda_runtime().member("cudaMemcpyKind", kind))
    raise_if_spoilt()


def memcpyAsync(dst: int, src: int, size: int, kind: int, stream: int) -> None:
    """Queue a copy of bytes on a stream."""
    direction = cuda_runtime().member("cudaMemcpyKind", kind)
    _on_device("cudaMemcpyAsync", dst, src, size, direction, stream)
    raise_if_spoilt()  # a copy to pageable memory waits


def memset(ptr: int, value: int, size: int) -> None:
    """Fill bytes, on the default stream."""
    _on_device("cudaMemset", ptr, value, size)


def memsetAsync(ptr: int, value: int, size: int, stream: int) -> None:
    """Queue a filling of bytes on a stream."""
    _on_device("cudaMemsetAsync", ptr, value, size, stream)


def streamCreate() -> int:
    """Return a new stream, which `ExternalStream` can wrap."""
    return int(_on_device("cudaStreamCreate"))


def streamCreateWithFlags(flags: int) -> int:
    """Return a new stream: with `streamNonBlocking`, one that may overlap the default stream."""
    return int(_on_device("cudaStreamCreateWithFlags", flags))


def streamDestroy(stream: int) -> None:
    """Destroy what `streamCreate` returned."""
    _on_device("cudaStreamDestroy", stream)


def streamSynchronize(stream: int) -> None:
    """Wait for a stream's work."""
    _on_device("cudaStreamSynchronize", stream)
    raise_if_spoilt()


def profilerStart() -> None:
    """Have a profiler that was told to wait for this call start recording."""
    _on_device("cudaProfilerStart")


def profilerStop() -> None:
    """Have it stop."""
    _on_device("cudaProfilerStop")


def __getattr__(name: str) -> int:
    """Return a constant. CuPy drops "cuda" from the names of some."""
    known: dict[str, int] = {} if name.startswith("_") else cuda_runtime().constants()
    for spelling in (name, f"cuda{name[:1].upper()}{name[1:]}"):
        if spelling in known:
            return known[spelling]
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
