"""CUDA graphs: record a block of array code once, and replay it without Python's overhead."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from xp_cuda._core.annotations import StreamLike
from xp_cuda._core.device import backend_for, check_stream, require_gpu
from xp_cuda._core.errors import CaptureError
from xp_cuda._core.gpu import GpuBackend, Recording
from xp_cuda._core.lending import close_loans
from xp_cuda._engine import LOCK, all_pending, fill, materialize_all, members


def _abandon_dependents(gpu: GpuBackend) -> None:
    """Leave unfilled, and with no memory, all that is pending on work that will never run."""
    doomed = [
        storage
        for storage in all_pending()
        if storage.backend is gpu and any(x.memory.unfilled for x in members(storage)[0])
    ]
    for storage in doomed:
        nothing = gpu.adopt(0, None)
        nothing.unfilled = True
        fill(storage, nothing)


class Graph:
    """Recorded work, which keeps alive all the memory that it touches. Made by `capture`.

    Needs a GPU.

    Examples
    --------
    >>> total = xp.zeros(2)
    >>> with xp.cuda.capture() as graph:
    ...     total += 1
    >>> graph.launch()
    >>> total
    array([1., 1.])
    """

    __module__ = "xp_cuda.cuda"

    def __init__(self, gpu: GpuBackend) -> None:
        self._gpu = gpu
        self._recording: Recording | None = None  # until the capture has ended well
        with LOCK:
            if gpu.capturing:
                raise CaptureError("a graph is already being captured")
            close_loans()
            materialize_all(must=True)
            self._unfinished: Recording | None = gpu.new_recording()
            # Held until the capture ends, so that no other thread's work joins the graph.
            LOCK.acquire()

    def _finish(self, keep: bool) -> None:
        recording, self._unfinished = self._unfinished, None
        assert recording is not None
        with contextlib.ExitStack() as cleanup:
            cleanup.callback(LOCK.release)
            cleanup.callback(_abandon_dependents, self._gpu)
            complete = False
            try:
                if keep:
                    materialize_all(must=True)
                    complete = True
            finally:
                recording.finish(complete)
            if complete:
                self._recording = recording

    def _finished(self, action: str) -> Recording:
        if self._gpu.capturing or self._recording is None:
            raise CaptureError(f"a graph can be {action} only after its capture, outside any other")
        return self._recording

    def launch(self, stream: StreamLike | None = None) -> None:
        """Run the recorded work again, on the same memory and with the same scalars.

        Parameters
        ----------
        stream
            The stream to use, in the place of the current one.
        """
        check_stream(stream, self._gpu, "graph")
        with stream or contextlib.nullcontext(), LOCK:
            recording = self._finished("launched")
            close_loans()
            materialize_all(must=True)  # the replay may overwrite what they read
            recording.launch()


@contextlib.contextmanager
def capture() -> Iterator[Graph]:
    """Record a block's GPU work as a `Graph`, instead of running it. Needs a GPU.

    In the block, a call that would wait raises `CaptureError`, and so does a random draw. Other
    threads' array operations are held up until it ends.

    Examples
    --------
    >>> state, weights = xp.ones(2), xp.asarray([[0.0, 1.0], [1.0, 1.0]])
    >>> with xp.cuda.capture() as graph:
    ...     state[...] = weights @ state
    >>> for _ in range(5):
    ...     graph.launch()
    >>> state
    array([ 8., 13.])
    """
    graph = Graph(require_gpu(backend_for(None), "A graph"))
    try:
        yield graph
    except BaseException:
        graph._finish(keep=False)
        raise
    graph._finish(keep=True)
