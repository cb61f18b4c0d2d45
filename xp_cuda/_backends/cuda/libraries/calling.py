"""Calling NVIDIA's libraries: their failures become our errors."""

from collections.abc import Callable
from typing import TypeVar

from xp_cuda._backends.cuda.runtime.driver import loading
from xp_cuda._backends.cuda.runtime.memory import Pool
from xp_cuda._core.errors import CudaError, OutOfMemoryError

_Result = TypeVar("_Result")

_NO_ROOM = ("ALLOC_FAILED", "INSUFFICIENT_RESOURCES")
# What they say when a handle, a stream or a kernel of their own finds no room.
_VAGUE = ("NOT_INITIALIZED", "INTERNAL_ERROR", "EXEC", "SETUP_FAILED")
_NEARLY_FULL = 128 << 20


class Failures:
    """A context, which can be entered any number of times, for calls that do some `task`."""

    def __init__(self, pool: Pool, task: str) -> None:
        self._pool, self._task = pool, task

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: type | None, error: BaseException | None, traceback: object) -> None:
        if kind is None or not kind.__module__.startswith("nvmath."):
            return
        free = self._pool.device_memory()[0]  # this raises if the cause is a kernel that crashed
        reason = str(error)
        library = kind.__name__.removesuffix("Error") if hasattr(error, "status") else "nvmath"
        message = f"{library} failed in {self._task}: {reason}"
        if any(word in reason for word in _NO_ROOM + _VAGUE * (free < _NEARLY_FULL)):
            raise OutOfMemoryError(f"{message}; {free:,} bytes are free on the GPU") from error
        raise CudaError(message) from error


def set_up(pool: Pool, library: str, create: Callable[[], _Result]) -> _Result:
    """Make a handle or a plan. Those allocate outside the pool, which may be hoarding the room."""
    failures = Failures(pool, "setting up")
    with pool.context, loading(library):
        try:
            with failures:
                return create()
        except OutOfMemoryError:
            pool.free_unused()
        with failures:
            return create()
