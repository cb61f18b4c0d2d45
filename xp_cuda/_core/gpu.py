"""What a GPU's backend has beyond the primitives. `xp_cuda.cuda` and the raw kernels use it."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol, Self, SupportsInt, TypeVar

from xp_cuda._core.backend import Backend

GROUP_ID_BYTES = 128


class Queue(Protocol):
    """The owner of one of the driver's streams."""

    def lend(self) -> SupportsInt:
        """Launch the tape, and return the stream."""

    def borrow(self, external: int, change: int) -> None:
        """Start (+1) or stop (-1) running on another library's stream."""


_Queue = TypeVar("_Queue", bound=Queue)


class ThreadState(Protocol[_Queue]):
    queue: _Queue
    stream: Any  # the `xp_cuda.cuda.Stream` of that queue, which the backend only keeps alive
    outer: list[Any]  # those that `with` blocks will restore


class Scheduler(Protocol[_Queue]):
    """Takes back only the queues that it has given out."""

    default_queue: _Queue
    idle_queues: list[_Queue]

    @property
    def thread(self) -> ThreadState[_Queue]: ...

    @property
    def launch_queue(self) -> _Queue:
        """The thread's queue, or during a capture the one that records."""

    @property
    def capturing(self) -> bool: ...

    def new_queue(self, non_blocking: bool, priority: int = 0) -> _Queue:
        """Return a queue that nobody is using. Append it to `idle_queues` when done."""

    def priority_of(self, stream: int) -> int: ...

    def can_use(self, stream: int) -> bool:
        """Tell whether another library's stream is one that this GPU's kernels can run on."""

    def refuse_capture(self, action: str) -> None: ...

    def is_idle(self, stream: int) -> bool: ...

    def hold_up(self, stream: int, event: Any) -> None:
        """Make one of this GPU's streams wait for an `Event` of any GPU."""

    def synchronize(self, stream: int) -> None: ...


class Pool(Protocol):
    allocator: Callable[[int], Any] | None  # it may return NotImplemented, for the pool's memory

    @property
    def limit(self) -> int:
        """The most that arrays may hold, or 0 if only the GPU's size limits them."""

    @property
    def kind(self) -> str:
        """Of the memory that new arrays get: "pool" or "plain"."""

    def set_kind(self, kind: str) -> None: ...

    def device_memory(self) -> tuple[int, int]:
        """Return the GPU's free and total bytes."""

    def reserved_bytes(self) -> int: ...

    def spare_count(self) -> int: ...

    def free_unused(self) -> None: ...


class Event(Protocol):
    @property
    def handle(self) -> SupportsInt: ...

    def record(self, stream: int) -> None: ...

    def done(self) -> bool: ...

    def synchronize(self) -> None: ...

    def seconds_since(self, start: Self) -> float: ...


class Recording(Protocol):
    """A capture that has begun, and once it is finished, its graph."""

    def finish(self, keep: bool) -> None: ...

    def upload(self) -> None: ...

    def launch(self) -> None: ...


class Build(NamedTuple):
    """How to compile a raw module."""

    options: tuple[str, ...] = ()
    names: tuple[str, ...] = ()  # of C++, whose symbols are wanted
    is_hosted: bool = False  # whether the source expects the standard library, as under nvcc
    on_log: Callable[[str], object] | None = None


class Span(NamedTuple):
    """The fields of a `cuda::std::mdspan`, as an argument of a raw kernel."""

    address: int
    extents: bytes
    strides: bytes


class RawFunction(Protocol):
    def attribute(self, name: str) -> int: ...

    def set_attribute(self, name: str, value: int) -> None: ...

    def launch(
        self,
        grid: Sequence[int],
        block: Sequence[int],
        args: Sequence[object],
        shared_bytes: int,
        is_cooperative: bool,
    ) -> None: ...


class LoadedModule(Protocol):
    def function(self, name: str) -> RawFunction: ...

    def variable(self, name: str) -> tuple[int, int]:
        """Return the address and size of a global variable."""


class FftPlans(Protocol):
    def keep_plans(self, limit: int | None) -> None:
        """Drop the plans, and from now on keep at most so many."""

    def plan_counts(self) -> tuple[int, int, int | None, int]:
        """Return the hits, the misses, the limit, and the number that are kept."""


class Message(NamedTuple):
    """One call of NCCL's. `operands` are its addresses, and `size` is in elements of `dtype`."""

    function: str  # as nccl4py spells it
    operands: tuple[int, ...]
    size: int
    dtype: str
    op: str | None = None
    rank: int | None = None  # the root, or the peer


class Communicator(Protocol):
    """This process's end of a group of GPUs. What fails raises GroupError."""

    def post(self, name: str, messages: Sequence[Message]) -> None:
        """Queue messages that progress together. The caller holds the lock, which this may lend."""

    def wait(self) -> None:
        """Wait for all that has been posted."""

    def abort(self, reason: str) -> None: ...

    def close(self) -> None: ...


class Hardware(Protocol):
    @property
    def architecture(self) -> str:
        """For example "sm_90"."""

    @property
    def memory(self) -> int: ...


class Runtime(Protocol):
    @property
    def scheduler(self) -> Scheduler[Any]: ...

    @property
    def pool(self) -> Pool: ...


class GpuBackend(Backend, Protocol):
    @property
    def gpu(self) -> Hardware: ...

    @property
    def runtime(self) -> Runtime: ...

    @property
    def fft_plans(self) -> FftPlans: ...

    def lend_blas(self) -> int:
        """Return the thread's own cuBLAS handle, set to its stream. Ours is never lent."""

    def lend_cudnn(self) -> object:
        """Likewise for cuDNN."""

    def new_group_id(self) -> bytes: ...

    def join_group(self, size: int, rank: int, group_id: bytes, timeout: float) -> Communicator:
        """Wait for the other ranks."""

    def limit_memory(self, nbytes: int) -> None:
        """Set the pool's `limit`."""

    def copy_to_peer(self, start: int, peer: "GpuBackend", landing: int, nbytes: int) -> None:
        """Copy bytes to another GPU, in the order of the thread's streams on both."""

    def drop_finished(self) -> None:
        """Let go of what was kept alive for work that has ended. The caller holds the lock."""

    def new_event(self, block: bool, timed: bool) -> Event: ...

    def new_recording(self) -> Recording: ...

    def pinned_bytes(self, nbytes: int) -> object:
        """Return page-locked memory that `numpy.asarray` can view."""

    def raw_module(self, code: str | bytes, build: Build) -> LoadedModule:
        """Build source text, or load the bytes of a cubin or of PTX."""
