"""Streams, events, devices, memory and graphs. The names are CuPy's, where it has them."""

from xp_cuda._core.device import Device, device_count, get_device_id, is_available
from xp_cuda._core.errors import (
    CaptureError,
    CompileException,
    ContextLostError,
    CudaError,
    CUDARuntimeError,
    DeviceUnavailableError,
    OutOfMemoryError,
)
from xp_cuda._core.memory_pointer import BaseMemory, MemoryPointer
from xp_cuda.cuda import nvtx, runtime
from xp_cuda.cuda._graphs import Graph, capture
from xp_cuda.cuda._memory import (
    MemoryPool,
    UnownedMemory,
    alloc,
    get_allocator,
    malloc_managed,
    set_allocator,
    using_allocator,
)
from xp_cuda.cuda._pinned import (
    PinnedMemory,
    PinnedMemoryPointer,
    PinnedMemoryPool,
    alloc_pinned_memory,
    set_pinned_memory_allocator,
)
from xp_cuda.cuda._pinned_arrays import empty_like_pinned, empty_pinned, zeros_pinned
from xp_cuda.cuda._streams import (
    Event,
    ExternalStream,
    Stream,
    get_current_stream,
    get_elapsed_time,
)

__all__ = [
    "BaseMemory",
    "CUDARuntimeError",
    "CaptureError",
    "CompileException",
    "ContextLostError",
    "CudaError",
    "Device",
    "DeviceUnavailableError",
    "Event",
    "ExternalStream",
    "Graph",
    "MemoryPointer",
    "MemoryPool",
    "OutOfMemoryError",
    "PinnedMemory",
    "PinnedMemoryPointer",
    "PinnedMemoryPool",
    "Stream",
    "UnownedMemory",
    "alloc",
    "alloc_pinned_memory",
    "capture",
    "device_count",
    "empty_like_pinned",
    "empty_pinned",
    "get_allocator",
    "get_current_stream",
    "get_device_id",
    "get_elapsed_time",
    "is_available",
    "malloc_managed",
    "nvtx",
    "runtime",
    "set_allocator",
    "set_pinned_memory_allocator",
    "using_allocator",
    "zeros_pinned",
]
