"""Which queue work goes to, and the waits that keep work on one from racing work on another."""

import threading
from collections.abc import Collection
from typing import Any

from cuda.bindings import driver as cu

from xp_cuda import _engine as engine
from xp_cuda._backends.cuda.runtime.blocks import Blocks
from xp_cuda._backends.cuda.runtime.context import Context
from xp_cuda._backends.cuda.runtime.driver import check
from xp_cuda._backends.cuda.runtime.events import Event, has_finished
from xp_cuda._backends.cuda.runtime.extents import Extents
from xp_cuda._backends.cuda.runtime.quarantine import Quarantine
from xp_cuda._backends.cuda.runtime.queues import Capture, Queue
from xp_cuda._core.errors import CaptureError

_LEGACY_STREAM_NUMBER = 1  # in DLPack and the CUDA array interface


def unfilled_error() -> CaptureError:
    return CaptureError(
        "an array that was computed in a capture holds nothing, because that graph has not run: "
        "launch it first or, if the capture was abandoned, compute the array again"
    )


class _ThreadState(threading.local):
    def __init__(self, default: Queue) -> None:
        self.queue = default
        self.stream: Any = None  # the public object, kept alive while it is current
        self.outer: list[Any] = []  # those that `with` blocks will restore


class Scheduler(engine.Scheduler):
    context: Context
    default_queue: Queue
    capture: Capture | None

    def __init__(self, context: Context, blocks: Blocks) -> None:
        super().__init__(context)
        self.default_queue = Queue(context, cu.CUstream(0))
        self.queues = [self.default_queue]
        self.idle_queues: list[Queue] = []
        self.thread = _ThreadState(self.default_queue)
        self.quarantine = Quarantine(context, blocks)
        self._extents = Extents()

    @property
    def launch_queue(self) -> Queue:
        """Where a launch goes. Allocations and waits always go to the thread's queue."""
        return self.capture or self.thread.queue

    def refuse_capture(self, action: str) -> None:
        if self.capturing:
            raise CaptureError(
                f"{action} cannot be captured in a graph, because it waits for the GPU: "
                "do it before the capture, or after a launch"
            )

    def new_queue(self, non_blocking: bool, priority: int = 0) -> Queue:
        """Return a queue that nobody is using. Append it to `idle_queues` when done."""
        flags = int(non_blocking)
        self.ordering = True
        for queue in list(self.idle_queues):
            if queue.flags == flags and queue.priority == priority and not queue.borrowers:
                self.idle_queues.remove(queue)
                return queue
        with self.context:
            if priority:
                made = cu.cuStreamCreateWithPriority(flags, priority)
            else:
                made = cu.cuStreamCreate(flags)
        self.queues.append(Queue(self.context, check(made), flags, priority))
        return self.queues[-1]

    def priority_of(self, stream: int) -> int:
        with self.context:
            return int(check(cu.cuStreamGetPriority(stream)))

    def can_use(self, stream: int) -> bool:
        """Tell whether another library's stream is one that this GPU's kernels can run on."""
        with self.context:
            if int(check(cu.cuStreamGetCtx(stream))) == int(self.context.handle):
                return True
            # A green context is a share of a GPU, and runs the kernels of the primary one.
            has_green = self.context.gpu.driver_version >= 12040
            return has_green and bool(int(check(cu.cuStreamGetGreenCtx(stream))))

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
                other.hold_up(queue.lend())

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
        return int(self.launch_queue.lend()) or _LEGACY_STREAM_NUMBER

    def signal(self, stream: int) -> None:
        if stream != self.stream_number():
            self.refuse_capture("An export to another stream")
            self.thread.queue.hold_up(stream)

    def start_capturing(self, queue: Queue) -> Capture:
        self.context.postpone_finalizers()
        self.capture = Capture(self.context, queue.lend())
        return self.capture

    def stop_capturing(self) -> None:
        self.capture = None
        self.context.resume_finalizers()

    def is_idle(self, stream: int) -> bool:
        with self.context:
            return has_finished(cu.cuStreamQuery(stream))

    def hold_up(self, stream: Any, event: Event) -> None:
        """Make one of this GPU's streams wait for an event of any GPU."""
        with self.context:
            check(cu.cuStreamWaitEvent(stream, event.handle, 0))

    def wait_for(self, event: Event) -> None:
        self.context.note(waits=1)
        event.synchronize()

    def let_others_work(self, queues: Collection[Queue]) -> None:
        """Ahead of a wait that must hold the lock, wait without it for the work so far."""
        if threading.active_count() > 1 and self.capture is None:
            events = [Event(self.context, timed=False) for _ in queues]
            for event, queue in zip(events, queues, strict=True):
                event.record(queue.lend())
            for event in events:
                engine.LOCK.without(event.synchronize)

    def synchronize(self, stream: Any = None) -> None:
        """Wait for one stream, or for all."""
        context = self.context
        if self.capture or context.observer:
            self.refuse_capture("Synchronizing")
            context.note(waits=1)
        if stream is not None:
            with context:
                check(cu.cuStreamSynchronize(stream))
            context.drop_finished()
        else:
            self.let_others_work(list(self.queues))
            self.wait_for_device()
        engine.raise_if_spoilt()

    def wait_for_device(self) -> None:
        """The caller holds the lock, since this would spoil another thread's capture."""
        dropped = self._launch_tapes()
        with self.context:
            check(cu.cuCtxSynchronize())
            if dropped:
                self.quarantine.free(dropped, self.thread.queue.lend())
                check(cu.cuCtxSynchronize())
        self.context.drop_finished()

    def empty_quarantine(self) -> None:
        """The thread's stream waits for all the work so far, and the host does not."""
        dropped, event = self._launch_tapes(), Event(self.context, timed=False)
        with self.context:
            self.context.record_all_work(event.handle)
            self.hold_up(self.thread.queue.lend(), event)
            self.quarantine.free(dropped, self.thread.queue.lend())

    def _launch_tapes(self) -> int:
        """Return how many blocks in quarantine now have all of their work with the driver."""
        dropped = len(self.quarantine)
        for queue in self.queues:
            queue.lend()
        return dropped
