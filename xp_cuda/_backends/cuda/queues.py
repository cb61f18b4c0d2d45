"""Streams, and the waits that keep work on one from racing work on another."""

import threading
from collections import defaultdict, deque
from collections.abc import Callable, Collection
from typing import Any

from cuda.bindings import driver as cu

from xp_cuda._backends.cuda.driver import Gpu, check
from xp_cuda._backends.cuda.extents import Extents
from xp_cuda._core.errors import CaptureError

_LEGACY_STREAM_NUMBER = 1  # in DLPack and the CUDA array interface


def unfilled_error() -> CaptureError:
    return CaptureError(
        "an array that was computed in a capture holds nothing, because that graph has not run: "
        "launch it first or, if the capture was abandoned, compute the array again"
    )


class Queue:
    """A stream that is never destroyed, so that memory can always name the one that last used it.

    While another library's stream is in use, it stands in as `handle`.
    """

    def __init__(self, handle: Any, flags: int = 0) -> None:
        self.handle = self.own_handle = handle
        self.flags = flags
        self.borrowers = 0
        self.spares: defaultdict[int, list[int]] = defaultdict(list)  # freed blocks, by size
        self.scratch: dict[str, Any] = {}  # memory that successive launches reuse


class Capture(Queue):
    """Where launches go while a graph is recorded, and all that the graph must keep alive."""

    def __init__(self, handle: Any) -> None:
        super().__init__(handle)
        self.memories: dict[Any, None] = {}
        self.fills: set[Any] = set()  # the unfilled blocks that a launch will fill
        self.needs: set[Any] = set()  # those that it reads, and another graph must fill first
        self.written: set[Any] = set()
        self.plans: list[object] = []
        self.thread = threading.get_ident()


class _ThreadState(threading.local):
    def __init__(self, default: Queue) -> None:
        self.queue = default
        self.stream: Any = None  # the public object, kept alive while it is current
        self.outer: list[Any] = []  # those that `with` blocks will restore


class Scheduler:
    """One GPU's context and queues."""

    def __init__(self, gpu: Gpu) -> None:
        self.context = check(cu.cuDevicePrimaryCtxRetain(gpu.handle))
        self.default_queue = Queue(cu.CUstream(0))
        self.queues = [self.default_queue]
        self.idle_queues: list[Queue] = []
        self.thread = _ThreadState(self.default_queue)
        # One thread at a time captures, holding the lock throughout.
        self.capture: Capture | None = None
        self.ordering = False  # until there is a second queue or a graph, `order` has nothing to do
        self._extents = Extents()
        self._in_flight: deque[tuple[Any, object]] = deque()
        self._after_capture: list[Callable[[], object]] = []
        # Finalizers run as late as interpreter shutdown, when module globals may be gone.
        self.driver = cu
        self._untimed = cu.CUevent_flags.CU_EVENT_DISABLE_TIMING

    @property
    def lane(self) -> Queue:
        """Where a launch goes. Allocations and waits always go to the thread's queue."""
        return self.capture or self.thread.queue

    @property
    def capturing(self) -> bool:
        capture = self.capture
        return capture is not None and capture.thread == threading.get_ident()

    def activate(self) -> None:
        if (result := cu.cuCtxSetCurrent(self.context))[0]:
            check(result)

    def refuse_capture(self, action: str) -> None:
        if self.capturing:
            raise CaptureError(
                f"{action} cannot be captured in a graph, because it waits for the GPU: "
                "do it before the capture, or after a launch"
            )

    def new_queue(self, non_blocking: bool) -> Queue:
        """Return a queue that nobody is using. Append it to `idle_queues` when done."""
        flags = int(non_blocking)
        self.ordering = True
        for queue in list(self.idle_queues):
            if queue.flags == flags and not queue.borrowers:
                self.idle_queues.remove(queue)
                return queue
        self.activate()
        self.queues.append(Queue(check(cu.cuStreamCreate(flags)), flags))
        return self.queues[-1]

    def borrow(self, queue: Queue, external: int, change: int) -> None:
        """Start (+1) or stop (-1) running a queue on an external stream.

        Once stopped, the queue's own stream has waited for it, and its owner may destroy it.
        """
        queue.borrowers += change
        handle = cu.CUstream(external) if queue.borrowers else queue.own_handle
        if int(handle) != int(queue.handle):
            self.activate()
            check(self.chain(queue.handle, handle))
            queue.handle = handle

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

    def order(self, reads: Collection[Any], writes: Collection[Any]) -> None:
        if not self.ordering:
            return
        for memory in reads:
            if memory.unfilled:
                self._read_unfilled(memory)
        self._wait_for_conflicts(reads, writes)
        if (capture := self.capture) is not None:
            capture.memories.update(dict.fromkeys([*reads, *writes]))
            capture.written.update(writes)

    def _wait_for_conflicts(self, reads: Collection[Any], writes: Collection[Any]) -> None:
        queue, earlier = self.thread.queue, set()
        for memory in reads:
            if memory.shared:
                self._wait_for_conflicts((memory.extent.current(),), ())
            if memory.writer is not queue and queue not in memory.readers and memory.ptr:
                earlier.add(memory.writer)
                memory.readers += (queue,)
        for memory in writes:
            if memory.shared:
                self._wait_for_conflicts((), (memory.extent.current(),))
            if memory.writer is not queue or memory.readers:
                earlier.update((memory.writer, *memory.readers))
                memory.writer, memory.readers = queue, ()
        for other in earlier:
            if other is not queue:
                self.activate()
                check(self.chain(other.handle, queue.handle))

    def share(self, memory: Any, low: int, high: int) -> None:
        """Order a block with any other that has some of the bytes from `ptr + low` to `high`."""
        queue = self.thread.queue
        memory.extent, absorbed = self._extents.cover(memory.ptr + low, memory.ptr + high, queue)
        if absorbed:
            self._wait_for_conflicts((), [memory.extent, *absorbed])

    def _read_unfilled(self, memory: Any) -> None:
        if self.capture is None:
            raise unfilled_error()
        self.refuse_abandoned(memory)
        if memory not in self.capture.fills:
            self.capture.needs.add(memory)

    def refuse_abandoned(self, memory: Any) -> None:
        """Raise unless some graph may yet fill an unfilled block."""
        if not (memory.fixed or (self.capture is not None and memory in self.capture.fills)):
            raise unfilled_error()

    def note_filled(self, memory: Any) -> None:
        """Note that the next launch writes the whole of an unfilled block."""
        if self.capture is None:
            memory.unfilled = False
        else:
            self.capture.fills.add(memory)

    def stream_number(self) -> int:
        return int(self.lane.handle) or _LEGACY_STREAM_NUMBER

    def signal(self, stream: int) -> None:
        if stream != self.stream_number():
            self.refuse_capture("An export to another stream")
            self.activate()
            check(self.chain(self.thread.queue.handle, stream))

    def keep_until_done(self, queue: Queue, value: object) -> None:
        """Hold a reference until the work now on a queue has finished."""
        status, event = self.driver.cuEventCreate(self._untimed)
        if not status:
            self.driver.cuEventRecord(event, queue.handle)
            self._in_flight.append((event, value))

    def drop_finished(self) -> None:
        while self._in_flight and not cu.cuEventQuery(self._in_flight[0][0])[0]:
            cu.cuEventDestroy(self._in_flight.popleft()[0])

    def finalize(self, action: Callable[[], object]) -> None:
        """Call the driver from a finalizer: on any thread, at any time, raising nothing."""
        if self.capture is not None:
            self._after_capture.append(action)  # a wait now would spoil the capture
        elif not self.driver.cuCtxPushCurrent(self.context)[0]:
            try:
                action()
            except Exception:  # only a lost context fails here, and that is reported elsewhere
                return
            finally:
                self.driver.cuCtxPopCurrent()

    def stop_capturing(self) -> None:
        self.capture = None
        while self._after_capture:
            self.finalize(self._after_capture.pop())
