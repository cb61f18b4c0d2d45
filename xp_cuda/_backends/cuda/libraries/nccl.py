"""Groups of GPUs on NCCL, which is an extra, and the watchdog that keeps them from hanging.

NCCL's kernels wait for their peers for ever, unless the communicator is aborted. They then end,
and leave garbage. So before an abort the engine is given a function that makes every wait raise.
"""

import atexit
import contextlib
import ctypes
import importlib
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any

from cuda.bindings import driver as cu
from cuda.pathfinder import DynamicLibNotFoundError

from xp_cuda._backends.cuda.runtime.driver import check, install_command
from xp_cuda._backends.cuda.runtime.parts import Runtime
from xp_cuda._backends.cuda.runtime.pinned import allocate_pinned
from xp_cuda._core.errors import CaptureError, GroupError
from xp_cuda._core.gpu import Message
from xp_cuda._engine import LOCK, SPOILERS

_SUCCESS, _IN_PROGRESS = 0, 7
_OPS = {"sum": 0, "prod": 1, "max": 2, "min": 3}
_DTYPES = {
    "int8": 0, "uint8": 1, "int32": 2, "uint32": 3, "int64": 4, "uint64": 5,
    "float16": 6, "float32": 7, "float64": 8, "bfloat16": 9,
}  # fmt: skip
_WATCH_SECONDS = 0.05
# The tape is launched with the GIL held, so it must never find the driver's queue full of work
# that waits for a dead peer: the watchdog could not run.
_MOST_KERNELS_AHEAD = 64


@cache
def bindings() -> Any:
    """Load the layer of nccl4py that takes addresses. Its upper one imports PyTorch and CuPy."""
    try:
        module = importlib.import_module("nccl.bindings.nccl")
        module.get_version()
    except (ImportError, DynamicLibNotFoundError) as error:
        raise ImportError(f"NCCL is not installed: run {install_command(extra='nccl')}") from error
    return module


@contextlib.contextmanager
def _translating_errors() -> Iterator[None]:
    nccl = bindings()
    try:
        yield
    except nccl.NCCLError as error:
        detail = nccl.get_last_error(nccl.Comm())
        raise GroupError(f"NCCL failed: {error}. {detail}".strip()) from None


def new_group_id() -> bytes:
    with _translating_errors():
        return bytes(bindings().get_unique_id())


class Communicator:
    """A `gpu.Communicator`. It does not block in NCCL, where no timeout could reach it.

    The stream counts in pinned memory as each post begins and ends, so the count is odd while one
    is running. The watchdog reads that, since a call to the driver could be held up as well.
    """

    def __init__(self, runtime: Runtime, size: int, rank: int, group_id: bytes, timeout: float):
        self._nccl = nccl = bindings()
        self._runtime, self._timeout = runtime, timeout
        self._name = f"rank {rank} of {size}"
        # Never freed: that would wait for the whole GPU.
        self._reached = ctypes.c_uint64.from_address(allocate_pinned(runtime.context, 8))
        self._reached.value = self._issued = 0
        self._checkpoint = 0, runtime.context.kernel_count
        self._queue = runtime.scheduler.thread.queue
        self._in_nccl = threading.RLock()
        self._ended = threading.Event()
        self._failure, self._is_reported = "", False
        config = nccl.Config()
        config.blocking = 0
        with runtime.context, _translating_errors():
            self._comm = nccl.comm_init_rank_config(size, bytearray(group_id), rank, config.ptr)
        with self._aborting_on_error():
            self._wait_for_peers("joining the group")
        threading.Thread(target=self._watch, name="xp_cuda watchdog", daemon=True).start()
        atexit.register(self.close)

    def post(self, name: str, messages: Sequence[Message]) -> None:
        runtime = self._runtime
        self._check_open()
        if runtime.scheduler.capturing:
            raise CaptureError(f"{name} cannot be captured in a graph, where no timeout could act")
        if not messages:
            return
        self._keep_within_reach()
        with runtime.kernels.launching(f"NCCL {name}") as stream, self._aborting_on_error():
            earlier, self._queue = self._queue, runtime.scheduler.thread.queue
            if earlier is not self._queue:  # so that the count only rises
                earlier.hold_up(stream)
            LOCK.without(self._launch, name, messages, stream)  # a peer may be another thread

    def wait(self) -> None:
        self._wait_until_reached(self._issued)

    def abort(self, reason: str) -> None:
        self._is_reported = True
        with self._runtime.context:
            self._fail(reason)

    def close(self) -> None:
        atexit.unregister(self.close)
        was_reported = self._is_reported
        with contextlib.suppress(GroupError), self._aborting_on_error():
            self.wait()
            with self._in_nccl:
                self._check_open()
                self._nccl.comm_finalize(self._comm)  # which sends what is still on the host
            self._wait_for_peers("closing the group")
            with self._in_nccl:
                self._check_open()
                self._ended.set()
                self._nccl.comm_destroy(self._comm)
        if self._raise_spoilt in SPOILERS:
            SPOILERS.remove(self._raise_spoilt)
            if not was_reported:
                raise GroupError(self._failure)

    def _fail(self, reason: str) -> None:
        with self._in_nccl:
            if self._ended.is_set():
                return
            self._failure = f"the group has failed at {self._name}: {reason}"
            if self._reached.value < self._issued:
                SPOILERS.append(self._raise_spoilt)
            self._ended.set()
            self._nccl.comm_abort(self._comm)

    def _launch(self, name: str, messages: Sequence[Message], stream: int) -> None:
        self._issued += 2
        self._count(stream, self._issued - 1)
        self._enqueue(messages, stream)
        self._wait_for_peers(name)  # NCCL launches from a thread of its own
        self._count(stream, self._issued)

    def _count(self, stream: int, count: int) -> None:
        check(cu.cuStreamWriteValue64(stream, ctypes.addressof(self._reached), count, 0))

    def _enqueue(self, messages: Sequence[Message], stream: int) -> None:
        with self._in_nccl:
            self._check_open()
            self._nccl.group_start()
            try:
                for function, operands, count, dtype, op, rank in messages:
                    given = [x for x in (op and _OPS[op], rank) if x is not None]
                    call = getattr(self._nccl, function)
                    call(*operands, count, _DTYPES[dtype], *given, self._comm, stream)
            finally:
                self._nccl.group_end()

    def _check_open(self) -> None:
        if self._ended.is_set():
            self._is_reported = True
            raise GroupError(self._failure or "the group is closed")

    def _raise_spoilt(self) -> None:
        self._is_reported = True
        raise GroupError(
            f"{self._failure}. What depends on its unfinished operations is undefined, so nothing "
            "can be read from a GPU until the group is closed"
        )

    @contextlib.contextmanager
    def _aborting_on_error(self) -> Iterator[None]:
        """After any error, even an interrupt, the ranks are out of step."""
        try:
            with self._runtime.context, _translating_errors():
                yield
        except BaseException as error:
            self.abort(str(error) or type(error).__name__)
            raise

    def _is_settled(self) -> bool:
        """Tell whether NCCL has done the host's part of all calls. Raise its error, if any."""
        with self._in_nccl:
            if self._ended.is_set():
                return True
            status = self._nccl.comm_get_async_error(self._comm)
        if status not in (_SUCCESS, _IN_PROGRESS):
            raise self._nccl.NCCLError(status)
        return bool(status == _SUCCESS)

    def _wait_until(self, is_done: Callable[[float], bool]) -> None:
        """`is_done` is told the seconds so far."""
        start = time.monotonic()
        while not (self._ended.is_set() or is_done(waited := time.monotonic() - start)):
            time.sleep(min(waited / 8, _WATCH_SECONDS))
        self._check_open()

    def _wait_for_peers(self, task: str) -> None:
        def is_done(waited: float) -> bool:
            if not (is_settled := self._is_settled()) and waited > self._timeout:
                raise GroupError(self._too_long(task))
            return is_settled

        self._wait_until(is_done)

    def _wait_until_reached(self, count: int) -> None:
        def is_done(waited: float) -> bool:
            if waited > _WATCH_SECONDS:  # after a kernel's crash the count would stand still
                self._runtime.scheduler.is_idle(self._queue.lend())
            return self._reached.value >= count

        self._wait_until(is_done)

    def _keep_within_reach(self) -> None:
        count, kernels = self._checkpoint
        if self._runtime.context.kernel_count - kernels > _MOST_KERNELS_AHEAD:
            LOCK.without(self._wait_until_reached, count)
            self._checkpoint = self._issued, self._runtime.context.kernel_count

    def _too_long(self, task: str) -> str:
        return (
            f"{task} took more than the timeout of {self._timeout:g} s: a peer has died, is too "
            "far behind, or has made a different call"
        )

    def _watch(self) -> None:
        last, since = 0, time.monotonic()
        with self._runtime.context:  # or an abort would open one on the first GPU
            while not self._ended.wait(_WATCH_SECONDS):
                count = self._reached.value
                if count != last or count % 2 == 0:
                    last, since = count, time.monotonic()
                    continue
                try:
                    with _translating_errors():
                        self._is_settled()
                except GroupError as error:
                    self._fail(str(error))
                if time.monotonic() - since > self._timeout:
                    self._fail(self._too_long(f"operation {count // 2 + 1}"))
