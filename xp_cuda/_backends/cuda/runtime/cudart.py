"""CUDA's runtime API, for the programs that ask for it. Nothing else here needs it.

It shares the driver's primary contexts with us, and works in whichever is current.
"""

import ctypes
import enum
from functools import cache
from typing import TYPE_CHECKING, Any

from cuda.bindings import driver as cu
from cuda.bindings import runtime as rt

from xp_cuda._backends.cuda.runtime.driver import check
from xp_cuda._core.errors import CudaError, OutOfMemoryError

if TYPE_CHECKING:
    from xp_cuda._backends.cuda.backend import CudaBackend

_IPC_HANDLE_BYTES = 64

# CUDA 13 took these out of `cudaDeviceProp`, and programs still read them.
_FORMER_PROPERTIES = {
    "clockRate": "ClockRate",
    "memoryClockRate": "MemoryClockRate",
    "computeMode": "ComputeMode",
    "kernelExecTimeoutEnabled": "KernelExecTimeout",
}


def call(name: str, *arguments: Any) -> Any:
    """Return the value of a call, or raise its error."""
    status, *values = getattr(rt, name)(*arguments)
    if status:
        rt.cudaGetLastError()  # or the next caller's check would find it
        error = CudaError(f"{status.name}: {rt.cudaGetErrorString(status)[1].decode()}")
        error.status = int(status)
        raise error
    return values[0] if values else None


def member(kind: str, value: int) -> enum.Enum:
    found: enum.Enum = getattr(rt, kind)(value)
    return found


@cache
def constants() -> dict[str, int]:
    """Return the members of every enumeration, and the flags that are macros."""
    found = {}
    for name, value in vars(rt).items():
        if isinstance(value, type) and hasattr(value, "__members__"):
            found.update({key: int(member) for key, member in value.__members__.items()})
        elif type(value) is int and name.startswith("cuda"):
            found[name] = value
    return found


@cache
def attributes(ordinal: int) -> dict[str, int]:
    found = {}
    for name, attribute in rt.cudaDeviceAttr.__members__.items():
        status, value = rt.cudaDeviceGetAttribute(attribute, ordinal)
        if not status and "Reserved" not in name.removeprefix("cudaDevAttrReservedShared"):
            found[name.removeprefix("cudaDevAttr")] = int(value)
    rt.cudaGetLastError()  # a driver refuses those that are newer than it is
    return found


def properties(ordinal: int) -> dict[str, Any]:
    record = call("cudaGetDeviceProperties", ordinal)
    found = {name: getattr(record, name) for name in dir(record) if not name.startswith("_")}
    found = {k: tuple(v) if type(v) is list else v for k, v in found.items() if not callable(v)}
    found["name"], found["uuid"] = record.name.split(b"\0")[0], bytes(record.uuid.bytes)
    known = attributes(ordinal)
    return found | {name: known[key] for name, key in _FORMER_PROPERTIES.items() if key in known}


def pci_bus_id(ordinal: int) -> str:
    return str(call("cudaDeviceGetPCIBusId", 32, ordinal).split(b"\0")[0].decode().strip())


def device_holding(address: int) -> int | None:
    found = call("cudaPointerGetAttributes", address)
    return None if found.type == rt.cudaMemoryType.cudaMemoryTypeUnregistered else found.device


def ipc_handle(address: int) -> bytes:
    try:
        handle = call("cudaIpcGetMemHandle", address)
    except CudaError as error:
        if error.status == rt.cudaError_t.cudaErrorInvalidValue:
            error.add_note("Memory from a pool has no IPC handle: set XP_CUDA_ALLOCATOR=plain.")
        raise
    if offset := address - int(check(cu.cuMemGetAddressRange(address))[0]):
        raise ValueError(
            f"the address is {offset:,} bytes into its block, and a handle opens a block at its "
            "start: share `x.data.mem.ptr`, and the offset beside it"
        )
    return ctypes.string_at(handle.getPtr(), _IPC_HANDLE_BYTES)


def as_ipc_handle(data: bytes) -> Any:
    if len(data := bytes(memoryview(data))) != _IPC_HANDLE_BYTES:
        raise ValueError(f"an IPC handle has {_IPC_HANDLE_BYTES} bytes, not {len(data)}")
    handle = rt.cudaIpcMemHandle_t()
    ctypes.memmove(handle.getPtr(), data, _IPC_HANDLE_BYTES)
    return handle


def _location(ordinal: int) -> Any:
    """Return a GPU's memory, or for -1 the host's."""
    place, kinds = rt.cudaMemLocation(), rt.cudaMemLocationType
    place.type = kinds.cudaMemLocationTypeHost if ordinal == -1 else kinds.cudaMemLocationTypeDevice
    place.id = max(ordinal, 0)
    return place


class Allocation:
    """A block that belongs to no pool."""

    ptr = 0

    def __init__(self, backend: "CudaBackend", nbytes: int, is_managed: bool) -> None:
        self._context, self._free = backend.runtime.context, rt.cudaFree
        name, *flags = (
            ("cudaMallocManaged", rt.cudaMemAttachGlobal) if is_managed else ("cudaMalloc",)
        )
        try:
            with self._context:
                self.ptr = int(call(name, nbytes, *flags)) if nbytes else 0
        except CudaError as error:
            if error.status != rt.cudaError_t.cudaErrorMemoryAllocation:
                raise
            raise OutOfMemoryError(f"Unable to allocate {nbytes:,} bytes by {name}") from None

    def _place(self, name: str, *arguments: Any) -> None:
        """CUDA 12 has the calls that take a location under a second name."""
        with self._context:
            call(f"{name}_v2" if hasattr(rt, f"{name}_v2") else name, self.ptr, *arguments)

    def prefetch(self, nbytes: int, ordinal: int, stream: int) -> None:
        self._place("cudaMemPrefetchAsync", nbytes, _location(ordinal), 0, stream)

    def advise(self, nbytes: int, advice: int, ordinal: int) -> None:
        self._place("cudaMemAdvise", nbytes, member("cudaMemoryAdvise", advice), _location(ordinal))

    def __del__(self) -> None:
        if address := self.ptr:
            free = self._free
            self._context.finalize(lambda: free(address))
