"""Streams, events, devices, memory and graphs. The names are CuPy's, where it has them."""

from xp_cuda._core.device import Device, device_count, is_available
from xp_cuda._core.errors import (
    CaptureError,
    CompileException,
    ContextLostError,
    CudaError,
    DeviceUnavailableError,
    OutOfMemoryError,
)
from xp_cuda.cuda._graphs import Graph, capture
from xp_cuda.cuda._memory import (
    MemoryPool,
    empty_like_pinned,
    empty_pinned,
    get_allocator,
    set_allocator,
    zeros_pinned,
)
from xp_cuda.cuda._streams import (
    Event,
    ExternalStream,
    Stream,
    get_current_stream,
    get_elapsed_time,
)

__all__ = [
    "CaptureError",
    "CompileException",
    "ContextLostError",
    "CudaError",
    "Device",
    "DeviceUnavailableError",
    "Event",
    "ExternalStream",
    "Graph",
    "MemoryPool",
    "OutOfMemoryError",
    "Stream",
    "capture",
    "device_count",
    "empty_like_pinned",
    "empty_pinned",
    "get_allocator",
    "get_current_stream",
    "get_elapsed_time",
    "is_available",
    "set_allocator",
    "zeros_pinned",
]
