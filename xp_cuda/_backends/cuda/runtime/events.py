"""Driver events."""

from typing import Any, Self

from cuda.bindings import driver as cu

from xp_cuda._backends.cuda.runtime.context import Context
from xp_cuda._backends.cuda.runtime.driver import check
from xp_cuda._engine import raise_if_spoilt


def has_finished(query: tuple[Any, ...]) -> bool:
    """Read the result of asking after an event or a stream."""
    if query[0] == cu.CUresult.CUDA_ERROR_NOT_READY:
        return False
    check(query)
    raise_if_spoilt()
    return True


class Event:
    handle: Any = None

    def __init__(self, context: Context, block: bool = False, timed: bool = True) -> None:
        self._context = context
        flags = cu.CUevent_flags
        chosen = block * flags.CU_EVENT_BLOCKING_SYNC | (not timed) * flags.CU_EVENT_DISABLE_TIMING
        with context:
            self.handle = check(cu.cuEventCreate(chosen))

    def __del__(self) -> None:
        if (handle := self.handle) is not None:
            destroy = self._context.driver.cuEventDestroy
            self._context.finalize(lambda: destroy(handle))

    def record(self, stream: Any) -> None:
        with self._context:
            check(cu.cuEventRecord(self.handle, stream))

    def done(self) -> bool:
        with self._context:
            return has_finished(cu.cuEventQuery(self.handle))

    def synchronize(self) -> None:
        with self._context:
            check(cu.cuEventSynchronize(self.handle))
        raise_if_spoilt()

    def seconds_since(self, start: Self) -> float:
        start.synchronize()
        self.synchronize()
        with self._context:
            return float(check(cu.cuEventElapsedTime(start.handle, self.handle))) / 1e3
