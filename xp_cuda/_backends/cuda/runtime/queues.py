"""The owners of streams. All that is given a stream, of ours or another library's, asks `lend`."""

import threading
from typing import Any

from cuda.bindings import driver as cu

from xp_cuda import _engine as engine
from xp_cuda._backends.cuda.runtime.context import Context
from xp_cuda._backends.cuda.runtime.driver import check


class Queue(engine.Queue):
    """A stream that is never destroyed, so that memory can always name the one that last used it.

    While another library's stream is in use, that stands in for it.
    """

    def __init__(self, context: Context, stream: Any, flags: int = 0, priority: int = 0) -> None:
        super().__init__(context, stream)
        self._context = context
        self._own_stream = stream
        self.flags, self.priority = flags, priority
        self.borrowers = 0
        self.scratch: dict[str, Any] = {}  # memory that successive launches reuse

    def borrow(self, external: int, change: int) -> None:
        """Start (+1) or stop (-1) running on an external stream.

        Once stopped, the queue's own stream has waited for it, and its owner may destroy it.
        """
        self.borrowers += change
        stream = cu.CUstream(external) if self.borrowers else self._own_stream
        if int(stream) != int(self.lend()):
            self.hold_up(stream)
            self.use_stream(stream)

    def hold_up(self, stream: Any) -> None:
        """Make a stream wait for the work so far."""
        with self._context:
            check(self._context.chain(self.lend(), stream))

    def clear(self, address: int, nbytes: int) -> None:
        with self._context:
            check(cu.cuMemsetD8Async(address, 0, nbytes, self.lend()))


class Capture(Queue):
    """Where launches go while a graph is recorded, and all that the graph must keep alive."""

    def __init__(self, context: Context, stream: Any) -> None:
        super().__init__(context, stream)
        self.memories: dict[Any, None] = {}
        self.fills: set[Any] = set()  # the unfilled blocks that a launch will fill
        self.needs: set[Any] = set()  # those that it reads, and another graph must fill first
        self.written: set[Any] = set()
        self.plans: list[object] = []
        self.thread = threading.get_ident()

    def note_new(self, memory: engine.Memory) -> None:
        memory.unfilled = True
        self.memories[memory] = None
        self.fills.add(memory)
