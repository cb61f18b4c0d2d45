"""The backend Protocol on a GPU."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from operator import attrgetter
from typing import TYPE_CHECKING, Any

import numpy as np

from xp_cuda._backends.cuda.driver import Gpu
from xp_cuda._backends.cuda.elimination import eliminate
from xp_cuda._backends.cuda.events import Event
from xp_cuda._backends.cuda.geometry import SMALL
from xp_cuda._backends.cuda.graphs import Recording
from xp_cuda._backends.cuda.mailbox import PinnedMailbox
from xp_cuda._backends.cuda.matmul import integer_matmul
from xp_cuda._backends.cuda.pinned import PinnedBytes
from xp_cuda._backends.cuda.plans import MAX_SPLIT_TILES, STATE_BYTES, Plan, Planner
from xp_cuda._backends.cuda.raw import Module
from xp_cuda._backends.cuda.runtime import Runtime
from xp_cuda._backends.cuda.scans import Scans
from xp_cuda._backends.cuda.select import select_in_rows, tally_indices
from xp_cuda._backends.cuda.sort import Sort
from xp_cuda._backends.cuda.sparse_rows import sum_rows
from xp_cuda._core.backend import Expression, Mailbox, Memory, Reduction, Region, Repeat, address_of
from xp_cuda._core.dtypes import DType
from xp_cuda._core.layout import PLAN_CACHE_SIZE

if TYPE_CHECKING:
    from xp_cuda._backends.cuda.blas import Blas
    from xp_cuda._backends.cuda.fft import Transforms
    from xp_cuda._backends.cuda.solver import Solver
    from xp_cuda._backends.cuda.sparse import SparseProducts


_TICKET_BYTES = 4 * MAX_SPLIT_TILES
_PARTIAL_BYTES = 48 << 10  # of a reduction's partial results, which need no allocation


def _alignments(addresses: list[int]) -> list[int]:
    return [address & 15 for address in addresses]


def _is_large(expression: Expression) -> bool:
    """Tell whether a plan depends on how the operands are aligned."""
    return math.prod(expression.shape) > SMALL


def _repeat_of(launch: Repeat, expression: Expression, addresses: list[int]) -> Repeat:
    if not _is_large(expression):
        return launch
    alignments = _alignments(addresses)

    def repeat(addresses: list[int], scalars: list[np.generic]) -> bool:
        return _alignments(addresses) == alignments and launch(addresses, scalars)

    return repeat


def _part_of_runtime(path: str) -> Any:
    """Return a property whose reading runs no Python code: it is quick, and no signal splits it."""
    owner, _, name = f"runtime.{path}".rpartition(".")
    return property(
        attrgetter(f"{owner}.{name}"),
        lambda self, value: setattr(attrgetter(owner)(self), name, value),
    )


class CudaBackend:
    bytes_in_use = _part_of_runtime("pool.bytes_in_use")
    capacity = _part_of_runtime("pool.capacity")
    capturing = _part_of_runtime("scheduler.capturing")
    compile_count = _part_of_runtime("kernels.compile_count")
    exiting = _part_of_runtime("kernels.exiting")
    kernel_count = _part_of_runtime("kernels.kernel_count")
    launches = _part_of_runtime("kernels.launches")
    observer = _part_of_runtime("context.observer")
    ordering = _part_of_runtime("scheduler.ordering")

    def __init__(self, gpu: Gpu) -> None:
        self.gpu, self.name = gpu, f"cuda:{gpu.ordinal}"
        self.runtime = runtime = Runtime(gpu)
        pool, scheduler, transfers = runtime.pool, runtime.scheduler, runtime.transfers
        self.activate = runtime.context.activate
        self.allocate, self.adopt = pool.allocate, pool.adopt
        self.upload, self.download, self.peek = transfers.upload, transfers.download, transfers.peek
        self.order, self.synchronize = scheduler.order, scheduler.synchronize
        self.signal, self.stream_number = scheduler.signal, scheduler.stream_number
        self.share, self.note_filled = scheduler.share, scheduler.note_filled
        self.refuse_abandoned = scheduler.refuse_abandoned
        self.sweep_above = 0
        self.guarded = False
        self.repeats: dict[tuple[Any, ...], Any] = {}
        self._plans: dict[tuple[Any, ...], Plan] = {}
        self.mailbox: Mailbox = PinnedMailbox(runtime)
        self._scans = Scans(runtime, self.mailbox, self._planned)

    def _planned(
        self, expression: Expression, planner: Callable[..., Plan], *details: Any
    ) -> tuple[Plan, list[int]]:
        """Return `planner(..., *details)`, from the cache, and the addresses of the operands."""
        addresses = self._ordered_addresses(expression)
        key = (
            *(planner, details, expression.shape, expression.results, *expression.steps),
            *expression.stores,
            *[region[2] for region in expression.outputs],
            tuple(_alignments(addresses)) if _is_large(expression) else (),
        )
        plan = self._plans.get(key)
        if plan is None:
            if len(self._plans) >= PLAN_CACHE_SIZE:
                self._plans.clear()
            plan = self._plans[key] = planner(Planner(self.runtime, expression), *details)
        return plan, addresses

    def _ordered_addresses(self, expression: Expression) -> list[int]:
        inputs, outputs = expression.inputs, expression.outputs
        if self.ordering:
            self.order([region[0] for region in inputs], [region[0] for region in outputs])
        return [memory.ptr + offset for memory, offset, _ in (*inputs, *outputs)]

    def map(self, expression: Expression) -> Repeat:
        plan, addresses = self._planned(expression, Planner.map)
        plan.launch(addresses, expression.scalars)
        return _repeat_of(plan.launch, expression, addresses)

    def reduce(
        self, expression: Expression, reduction: Reduction, out: Region, divisor: float
    ) -> Repeat:
        plan, addresses = self._planned(expression, Planner.reduce, reduction, out[2])
        addresses.append(address_of(out))
        counter = len(expression.inputs) if reduction.name.startswith("arg") else None
        launch, (splits, outputs) = plan.launch, plan.totals
        partial_bytes = splits * outputs * STATE_BYTES

        def run(addresses: list[Any], scalars: list[np.generic]) -> bool:
            if counter is not None:
                addresses.insert(counter, 0)  # positions count from zero
            if splits == 1:
                return launch([*addresses, 0, 0, divisor], scalars)
            tickets = self.runtime.pool.scratch("reduction", _TICKET_BYTES + _PARTIAL_BYTES)
            if partial_bytes <= _PARTIAL_BYTES:
                return launch([*addresses, tickets + _TICKET_BYTES, tickets, divisor], scalars)
            partials = self.allocate(partial_bytes)
            return launch([*addresses, partials.ptr, tickets, divisor], scalars)

        repeat = _repeat_of(run, expression, addresses)
        run(addresses, expression.scalars)
        return repeat

    def scan(self, expression: Expression, reduction: Reduction, out: Region) -> None:
        self._scans.scan(expression, reduction, out)

    def compact(
        self, expression: Expression, dtype: DType, count: int | None
    ) -> tuple[Memory, int]:
        return self._scans.compact(expression, dtype, count)

    def select(self, rows: Region, ranks: Region, out: Region) -> None:
        select_in_rows(self.runtime, rows, ranks, out)

    def tally(self, indices: Region, counts: Region) -> None:
        tally_indices(self.runtime, indices, counts)

    def sort(self, rows: Region, out: Region, *, descending: bool, indices: bool) -> None:
        Sort(self.runtime, rows, out, descending, indices).run()

    def matmul(self, a: Region, b: Region, out: Region) -> None:
        if out[2].dtype.kind in "fc":
            self._blas.matmul(a, b, out)
        else:
            integer_matmul(self.runtime, a, b, out)

    def sum_rows(self, bounds: Region, x: Region, out: Region, *entries: Region) -> None:
        sum_rows(self.runtime, bounds, x, out, *entries)

    def sparse_by_sparse(self, *regions: Region, **options: Any) -> None:
        self._sparse.multiply(*regions, **options)

    def fft(self, source: Region, out: Region, rank: int, *, inverse: bool) -> None:
        self._transforms.run(source, out, rank, inverse)

    def eliminate(self, *regions: Region, name: str) -> None:
        eliminate(self.runtime, self.mailbox, name, regions)

    def factorize(self, name: str, inputs: Sequence[Region], outputs: Sequence[Region]) -> None:
        self.runtime.scheduler.refuse_capture("A factorisation")
        solver = self._solver
        with self.runtime.kernels.launching(f"cuSOLVER {name}") as stream:
            solver.run(name, [*inputs, *outputs], stream)

    # What `xp_cuda.cuda` and the raw kernels are built on.

    def new_event(self, block: bool, timed: bool) -> Event:
        return Event(self.runtime.context, block, timed)

    def new_recording(self) -> Recording:
        return Recording(self.runtime)

    def pinned_bytes(self, nbytes: int) -> PinnedBytes:
        return PinnedBytes(self.runtime.context, nbytes)

    def raw_module(self, code: str | bytes, options: Sequence[str], names: Sequence[str]) -> Module:
        return Module(self.runtime, code, options, names)

    # Each library is loaded when it is first needed.

    @cached_property
    def _blas(self) -> "Blas":
        from xp_cuda._backends.cuda.blas import Blas

        return Blas(self.runtime)

    @cached_property
    def _transforms(self) -> "Transforms":
        from xp_cuda._backends.cuda.fft import Transforms

        return Transforms(self.runtime)

    @cached_property
    def _solver(self) -> "Solver":
        from xp_cuda._backends.cuda.solver import Solver

        return Solver(self.runtime, self._blas)

    @cached_property
    def _sparse(self) -> "SparseProducts":
        from xp_cuda._backends.cuda.sparse import SparseProducts

        return SparseProducts(self.runtime)
