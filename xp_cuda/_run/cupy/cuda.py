"""What `cupy.cuda` has beyond `xp_cuda.cuda`, or has in another form."""

import weakref
from collections.abc import Callable
from typing import Any

import xp_cuda as xp
from xp_cuda._run.cupy.profiler import profile
from xp_cuda.cuda import Device, MemoryPointer, MemoryPool, Stream, UnownedMemory
from xp_cuda.cuda._memory import ManagedMemory, Memory

__all__ = [
    "ManagedMemory",
    "Memory",
    "MemoryAsyncPool",
    "PythonFunctionAllocator",
    "from_pointer",
    "get_allocator",
    "get_compute_capability",
    "get_cublas_handle",
    "get_current_stream",
    "get_local_runtime_version",
    "malloc_async",
    "profile",
]

MemoryAsyncPool = MemoryPool  # ours is one of the driver's stream-ordered pools
malloc_async = xp.get_default_memory_pool().malloc


class PythonFunctionAllocator:
    """Allocates by `malloc_func(size, device_id)`, and frees by `free_func(ptr, device_id)`."""

    def __init__(
        self, malloc_func: Callable[[int, int], int], free_func: Callable[[int, int], object]
    ) -> None:
        self._malloc, self._free = malloc_func, free_func

    def malloc(self, size: int) -> MemoryPointer:
        ordinal = Device().id
        block = UnownedMemory(size and self._malloc(size, ordinal), size, None, ordinal)
        if block.ptr:
            weakref.finalize(block, self._free, block.ptr, ordinal).atexit = False
        return MemoryPointer(block, 0)


def from_pointer(ptr: int) -> Device:
    """Return the device that has an address."""
    return UnownedMemory(ptr, 0, None).device


def get_local_runtime_version() -> int:
    """Return the version of CUDA's runtime, as `runtime.runtimeGetVersion` does."""
    return xp.cuda.runtime.runtimeGetVersion()


def get_allocator() -> Callable[[int], Any]:
    """Return the function that this thread's arrays get their memory from."""
    return xp.cuda.get_allocator() or malloc_async


def get_current_stream(device_id: int = -1) -> Stream:
    """Return the stream that this thread's work goes to, on a GPU or for -1 the current one."""
    return xp.cuda.get_current_stream(None if device_id == -1 else device_id)


def get_compute_capability() -> str:
    """Return that of the current GPU, for example "90"."""
    return Device().compute_capability


def get_cublas_handle() -> int:
    """Return that of the current GPU."""
    return Device().cublas_handle
