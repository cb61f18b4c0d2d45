"""Streams and events. Arrays need neither to be correct: they are ordered automatically."""

from __future__ import annotations

import operator
import threading
from typing import Self

from xp_cuda._core.device import Device, backend_for, check_stream, device_named, require_gpu
from xp_cuda._core.errors import CaptureError
from xp_cuda._core.gpu import Queue, Scheduler
from xp_cuda._engine import LOCK, materialize_all
from xp_cuda.cuda._graphs import Graph


class _NullStream:
    """The default stream of the current device."""

    def __get__(self, instance: object, owner: type[Stream]) -> Stream:
        return Stream(null=True)


class _ThreadStream(threading.local):
    """A blocking stream for each thread and device, which is how CUDA's own behaves."""

    def __init__(self) -> None:
        self._streams: dict[object, Stream] = {}

    def __get__(self, instance: object, owner: type[Stream]) -> Stream:
        if (backend := backend_for(None)) not in self._streams:
            self._streams[backend] = Stream()
        return self._streams[backend]


class Stream:
    """A queue of GPU work. `with stream:` or `stream.use()` makes it this thread's current one.

    Arrays may pass between streams with no event: their uses are ordered for you. Needs a GPU.

    Parameters
    ----------
    null
        Whether to stand for the default stream, and make no new one.
    non_blocking
        Whether its work may overlap that of the default stream.
    ptds
        Whether to stand for the thread's own stream, `Stream.ptds`, and make no new one.
    priority
        The lower it is, the sooner its blocks are run. CUDA clamps it to a range that ends at 0.

    Examples
    --------
    >>> with xp.cuda.Stream(non_blocking=True):
    ...     a = xp.arange(4) * 2
    >>> print(a.sum())
    12
    """

    __module__ = "xp_cuda.cuda"

    null = _NullStream()
    ptds = _ThreadStream()
    _owner: object = None  # of a stream that this one stands for
    _queue: Queue
    _owns_queue = False
    _external: int | None = None
    _graph: Graph | None = None
    _capture_depth = 0  # the `with` blocks that were open when the capture began

    def __init__(
        self,
        null: bool = False,
        non_blocking: bool = False,
        ptds: bool = False,
        priority: int | None = None,
    ) -> None:
        if (null and ptds) or ((null or ptds) and priority):
            raise ValueError("give at most one of null, ptds and priority")
        priority = 0 if priority is None else operator.index(priority)
        self._gpu = gpu = require_gpu(backend_for(None), "A stream")
        scheduler: Scheduler[Queue] = gpu.runtime.scheduler
        self._scheduler = scheduler
        self.is_non_blocking = bool(non_blocking) and not (null or ptds)
        if ptds:
            self._owner = own = Stream.ptds
            self._queue = own._queue
        elif null:
            self._queue = scheduler.default_queue
        else:
            with LOCK:
                self._queue = scheduler.new_queue(non_blocking, priority)
                self._owns_queue = True

    @classmethod
    def from_external(cls, stream: object) -> Stream:
        """Wrap another library's stream on the current GPU, and keep it alive.

        Parameters
        ----------
        stream
            An object that has `__cuda_stream__`.
        """
        if not hasattr(stream, "__cuda_stream__"):
            raise TypeError(f"{type(stream).__name__} has no __cuda_stream__ method")
        wrapped = ExternalStream(stream.__cuda_stream__()[1])
        wrapped._owner = stream
        return wrapped

    def __del__(self) -> None:
        if self._owns_queue:
            self._scheduler.idle_queues.append(self._queue)

    @property
    def device(self) -> Device:
        """The GPU that the stream belongs to."""
        return device_named(self._gpu.name)

    @property
    def device_id(self) -> int:
        """The ordinal of that GPU."""
        return self.device.id

    @property
    def priority(self) -> int:
        """The priority that CUDA has given it."""
        return self._scheduler.priority_of(self.ptr)

    @property
    def ptr(self) -> int:
        """The `cudaStream_t`. While this stream is being captured, the one that records."""
        if self._scheduler.capturing and self._queue is self._scheduler.thread.queue:
            return int(self._scheduler.launch_queue.lend())
        own = int(self._queue.lend())
        return own if self._external is None else self._external

    def __cuda_stream__(self) -> tuple[int, int]:
        return 0, self.ptr

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Stream) and self._queue is other._queue

    def __hash__(self) -> int:
        return id(self._queue)

    def __repr__(self) -> str:
        return f"<Stream {self.ptr:#x} on {self.device}>"

    def _make_current(self) -> None:
        thread = self._scheduler.thread
        with LOCK:
            previous = thread.stream
            try:
                if not self._scheduler.capturing:
                    materialize_all()  # work runs on the stream that it was written under
                    thread.queue.lend()
            finally:
                thread.stream, thread.queue = self, self._queue
                for stream, change in ((self, 1), (previous, -1)):
                    if stream is not None and stream._external is not None:
                        stream._queue.borrow(stream._external, change)

    def use(self) -> Self:
        """Make this the thread's current stream until another is chosen, and return it."""
        if self._external is not None and not self._scheduler.can_use(self._external):
            raise ValueError(
                f"the external stream is not one of {self.device}'s: wrap it inside "
                "`with xp_cuda.Device(n):`, for the GPU that it was made on"
            )
        self._make_current()
        return self

    def __enter__(self) -> Self:
        thread = self._scheduler.thread
        thread.outer.append(get_current_stream(self.device))
        try:
            return self.use()
        except BaseException:
            thread.outer.pop()._make_current()
            raise

    def __exit__(self, *exception: object) -> None:
        outer = self._scheduler.thread.outer
        if exception[0] and self._graph is not None and len(outer) <= self._capture_depth:
            # Or the capture would go on for ever, and hold up every other thread.
            graph, self._graph = self._graph, None
            graph._finish(keep=False)
        outer.pop()._make_current()

    def _launch_pending(self, action: str) -> None:
        with LOCK:
            self._scheduler.refuse_capture(action)
            if self._queue is self._scheduler.thread.queue:
                materialize_all()

    @property
    def done(self) -> bool:
        """Whether all of the stream's work has finished."""
        self._launch_pending("Asking whether a stream is done")
        return self._scheduler.is_idle(self.ptr)

    def synchronize(self) -> None:
        """Wait for the stream's work, pending expressions included."""
        self._launch_pending("Synchronizing")
        self._scheduler.synchronize(self.ptr)
        with LOCK:
            self._gpu.drop_finished()

    def record(self, event: Event | None = None) -> Event:
        """Mark this stream's work so far, and return the event.

        Parameters
        ----------
        event
            The event to record. By default, a new one.
        """
        event = event or Event(device=self.device)
        event.record(self)
        return event

    def wait_event(self, event: Event) -> None:
        """Hold back the work launched on this stream from now on, until an event has happened.

        Parameters
        ----------
        event
            An event that has been recorded, on any stream of any GPU.
        """
        self._launch_pending("Waiting for an event")
        self._scheduler.hold_up(self.ptr, event._event)

    def is_capturing(self) -> bool:
        """Tell whether `begin_capture` has been called, and `end_capture` not yet."""
        return self._graph is not None

    def begin_capture(self) -> None:
        """Start recording a graph. The stream must be current. See also `capture`."""
        if self._queue is not self._scheduler.thread.queue:
            raise CaptureError(
                "only the current stream can be captured: call this in `with stream:`"
            )
        self._graph, self._capture_depth = Graph(self._gpu), len(self._scheduler.thread.outer)

    def end_capture(self) -> Graph:
        """Stop recording, and return the graph."""
        graph, self._graph = self._graph, None
        if graph is None:
            raise CaptureError("the stream is not being captured")
        graph._finish(keep=True)
        return graph


class ExternalStream(Stream):
    """Another library's stream, which its owner may destroy whenever it is not current.

    Needs a GPU.

    Parameters
    ----------
    ptr
        The `cudaStream_t`, as an integer.
    device_id
        The ordinal of its GPU, or -1 for the current one.

    Examples
    --------
    >>> theirs = xp.cuda.Stream()  # or PyTorch's, whose address is `cuda_stream`
    >>> with xp.cuda.ExternalStream(theirs.ptr):
    ...     print(xp.arange(4).sum())
    6
    """

    __module__ = "xp_cuda.cuda"

    def __init__(self, ptr: int, device_id: int = -1) -> None:
        with Device(None if device_id == -1 else device_id):
            super().__init__(non_blocking=True)
        self._external = operator.index(ptr)


def get_current_stream(device: int | str | Device | None = None) -> Stream:
    """Return the stream that this thread's work goes to. Needs a GPU.

    Parameters
    ----------
    device
        The GPU. By default, the current one.

    Examples
    --------
    >>> with xp.cuda.Stream() as stream:
    ...     xp.cuda.get_current_stream() == stream
    True
    """
    with Device(device):
        scheduler = require_gpu(backend_for(None), "A stream").runtime.scheduler
        stream: Stream | None = scheduler.thread.stream
        return stream or Stream(null=True)


class Event:
    """A point in a stream's work, to wait for or to time. Needs a GPU.

    Parameters
    ----------
    block
        Whether `synchronize` puts the thread to sleep, in the place of spinning.
    disable_timing
        Whether to leave out the time, which `get_elapsed_time` needs.
    device
        The GPU. By default, the current one.

    Examples
    --------
    >>> a = xp.ones(1000) * 2
    >>> event = xp.cuda.Event()
    >>> event.record()
    >>> event.synchronize()
    """

    __module__ = "xp_cuda.cuda"

    def __init__(
        self, block: bool = False, disable_timing: bool = False, *, device: Device | None = None
    ) -> None:
        self._gpu = require_gpu(backend_for(device), "An event")
        self._event = self._gpu.new_event(block, not disable_timing)
        self._timed, self._recorded = not disable_timing, False

    @property
    def ptr(self) -> int:
        """The `cudaEvent_t`."""
        return int(self._event.handle)

    @property
    def done(self) -> bool:
        """Whether the work before the event has finished. Asking does not wait."""
        return self._event.done()

    def record(self, stream: Stream | None = None) -> None:
        """Mark the work so far, pending expressions included.

        Parameters
        ----------
        stream
            The stream to use, in the place of the current one.
        """
        stream = stream or get_current_stream(self._gpu.name)
        check_stream(stream, self._gpu, "event")
        stream._launch_pending("Recording an event")
        self._event.record(stream.ptr)
        self._recorded = True

    def synchronize(self) -> None:
        """Return once the work before the event has finished."""
        self._event.synchronize()


def get_elapsed_time(start_event: Event, end_event: Event) -> float:
    """Return the milliseconds of the GPU's time between two events. Needs a GPU.

    Parameters
    ----------
    start_event, end_event
        Events that have been recorded, with timing.

    Examples
    --------
    >>> stream = xp.cuda.get_current_stream()
    >>> start = stream.record()
    >>> a = xp.sqrt(xp.arange(1000.0))
    >>> xp.cuda.get_elapsed_time(start, stream.record()) >= 0
    True
    """
    if not all(event._timed and event._recorded for event in (start_event, end_event)):
        raise ValueError("both events must have been recorded, and with timing enabled")
    if (first := start_event._gpu.name) != (last := end_event._gpu.name):
        raise ValueError(f"the events are on different devices, {first} and {last}")
    return end_event._event.seconds_since(start_event._event) * 1e3
