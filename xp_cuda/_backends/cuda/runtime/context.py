"""One GPU's context, and what all the parts of its runtime share."""

import os
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from cuda.bindings import driver as cu

from xp_cuda import _engine as engine
from xp_cuda._backends.cuda.runtime.driver import OLDEST_DRIVER, Gpu, check

_T = TypeVar("_T")

_ENGINE_CALLS = (
    *(b"cuLaunchKernel", b"cuStreamQuery"),
    *(b"cuCtxGetCurrent", b"cuCtxSetCurrent", b"cuCtxPushCurrent", b"cuCtxPopCurrent"),
)


class Context(engine.Context):
    """Call the driver inside `with context:`, since the thread's own may be another GPU's."""

    def __init__(self, gpu: Gpu) -> None:
        self.gpu = gpu
        self.handle = gpu.open_context()
        calls = [check(cu.cuGetProcAddress(name, OLDEST_DRIVER, 0))[0] for name in _ENGINE_CALLS]
        self.connect(int(self.handle), gpu.ordinal == 0, *map(int, calls))
        self.debug = os.environ.get("XP_CUDA_DEBUG") == "1"
        os.register_at_fork(after_in_child=partial(setattr, self, "inherited", True))
        self._in_flight: deque[tuple[Any, object]] = deque()
        self._postponed: list[Callable[[], object]] | None = None
        # Finalizers run as late as interpreter shutdown, when module globals may be gone.
        self.driver = cu
        self._untimed = cu.CUevent_flags.CU_EVENT_DISABLE_TIMING
        self._relaxed = cu.CUstreamCaptureMode.CU_STREAM_CAPTURE_MODE_RELAXED

    def activate(self) -> None:
        """Leave it current, for a thread of ours or one whose user has chosen this GPU."""
        if (result := cu.cuCtxSetCurrent(self.handle))[0]:
            check(result)

    def fail(self, status: int) -> None:
        """Raise the error for a status that the engine was given."""
        check((cu.CUresult(status),))

    def note(self, **counts: int) -> None:
        if self.observer is not None:
            self.observer.count(**counts)

    def chain(self, earlier: Any, later: Any) -> tuple[Any, ...]:
        """Make a stream wait for the work now on another, and return the driver's status."""
        driver = self.driver
        created = driver.cuEventCreate(self._untimed)
        if created[0]:
            return tuple(created)
        recorded = driver.cuEventRecord(created[1], earlier)
        result = recorded if recorded[0] else driver.cuStreamWaitEvent(later, created[1], 0)
        driver.cuEventDestroy(created[1])
        return tuple(result)

    def keep_until_done(self, stream: Any, value: object) -> None:
        """Hold a reference until the work now on a stream has finished."""
        if not self.driver.cuStreamQuery(stream)[0]:
            return
        status, event = self.driver.cuEventCreate(self._untimed)
        if not status:
            self.driver.cuEventRecord(event, stream)
            self._in_flight.append((event, value))

    def drop_finished(self) -> None:
        while self._in_flight:
            entry = self._in_flight.popleft()  # another thread, or a finalizer, may be here too
            with self:
                if self.driver.cuEventQuery(entry[0])[0]:
                    self._in_flight.appendleft(entry)
                    return
                self.driver.cuEventDestroy(entry[0])

    def record_all_work(self, event: Any) -> None:
        """Have an event stand for the work so far on every stream, other libraries' too."""
        if self.gpu.driver_version >= 12050:
            check(cu.cuCtxRecordEvent(self.handle, event))
        else:  # it cannot, so leave no work for the event to stand for
            check(cu.cuCtxSynchronize())

    def is_recording(self, stream: Any) -> bool:
        """Tell whether work on a stream would now go into another library's capture."""
        failed, status = self.driver.cuStreamIsCapturing(stream)
        return bool(failed or status)

    def finalize(self, action: Callable[[], object]) -> None:
        """Call the driver from a finalizer: on any thread, at any time, raising nothing."""
        if (postponed := self._postponed) is not None:
            postponed.append(action)
            return
        try:
            with self:
                self.beside_captures(action)
        except Exception:  # only a lost context fails here, and that is reported elsewhere
            return

    def beside_captures(self, call: Callable[..., _T], *arguments: object) -> _T:
        """Make a call that would spoil a capture of another library's, as even a query does."""
        mode = self.driver.cuThreadExchangeStreamCaptureMode(self._relaxed)[1]
        try:
            return call(*arguments)
        finally:
            self.driver.cuThreadExchangeStreamCaptureMode(mode)

    def postpone_finalizers(self) -> None:
        """For a capture, which a wait would spoil."""
        self._postponed = []

    def resume_finalizers(self) -> None:
        postponed, self._postponed = self._postponed, None
        while postponed:
            self.finalize(postponed.pop())
