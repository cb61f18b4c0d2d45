"""The backend Protocol on a GPU."""

import math
from collections.abc import Callable, Sequence
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING, Any, Literal

from xp_cuda._backends.cuda.algorithms import components, envelope, recurrences, splines, windows
from xp_cuda._backends.cuda.algorithms.banded import solve_banded
from xp_cuda._backends.cuda.algorithms.correlate import correlate
from xp_cuda._backends.cuda.algorithms.decompose import decompose
from xp_cuda._backends.cuda.algorithms.elimination import eliminate
from xp_cuda._backends.cuda.algorithms.geometry import search_tree, sum_over_pairs
from xp_cuda._backends.cuda.algorithms.join import join
from xp_cuda._backends.cuda.algorithms.matmul import integer_matmul
from xp_cuda._backends.cuda.algorithms.polyphase import polyphase
from xp_cuda._backends.cuda.algorithms.scans import Scans
from xp_cuda._backends.cuda.algorithms.select import select_in_rows, tally_indices
from xp_cuda._backends.cuda.algorithms.sort import Sort
from xp_cuda._backends.cuda.algorithms.sparse_entries import interleave, owners
from xp_cuda._backends.cuda.algorithms.sparse_rows import sum_rows
from xp_cuda._backends.cuda.algorithms.substitution import substitute_sparse
from xp_cuda._backends.cuda.algorithms.swaps import follow_swaps
from xp_cuda._backends.cuda.algorithms.updates import fold_runs, update_atomically
from xp_cuda._backends.cuda.codegen.interpreter import INTERPRETER, case_of
from xp_cuda._backends.cuda.codegen.plans import Plan, Planner, filling_blocks
from xp_cuda._backends.cuda.codegen.stages import StagedPlanner, has_stages
from xp_cuda._backends.cuda.codegen.tape import load_tape, open_tape
from xp_cuda._backends.cuda.runtime.driver import Gpu
from xp_cuda._backends.cuda.runtime.events import Event
from xp_cuda._backends.cuda.runtime.graphs import Recording
from xp_cuda._backends.cuda.runtime.mailbox import PinnedMailbox
from xp_cuda._backends.cuda.runtime.parts import Runtime
from xp_cuda._backends.cuda.runtime.peers import copy_to_peer
from xp_cuda._backends.cuda.runtime.pinned import PinnedBytes
from xp_cuda._backends.cuda.runtime.raw import Module
from xp_cuda._core.backend import Expression, Mailbox, Memory, Region, Scan
from xp_cuda._core.dtypes import DType, kind_of
from xp_cuda._core.gpu import Build
from xp_cuda._core.images import Window
from xp_cuda._engine import MAX_SPLIT_RESULTS, SETTINGS, Engine, Launch, Reduction

if TYPE_CHECKING:
    from xp_cuda._backends.cuda.libraries.blas import Blas, LentHandle
    from xp_cuda._backends.cuda.libraries.cudnn import CudnnHandle
    from xp_cuda._backends.cuda.libraries.fft import Transforms
    from xp_cuda._backends.cuda.libraries.nccl import Communicator
    from xp_cuda._backends.cuda.libraries.solver import Solver
    from xp_cuda._backends.cuda.libraries.sparse import SparseProducts


_TICKET_BYTES = 4 * MAX_SPLIT_RESULTS
_PARTIAL_BYTES = 48 << 10  # of a reduction's partial results, which need no allocation


class CudaBackend(Engine):
    def __init__(self, gpu: Gpu) -> None:
        self.gpu, self.name = gpu, f"cuda:{gpu.ordinal}"
        self.runtime = runtime = Runtime(gpu)
        super().__init__(runtime.pool)
        scheduler, transfers = runtime.scheduler, runtime.transfers
        self.activate, self.activated = runtime.context.activate, runtime.context
        self.upload, self.download = transfers.upload, transfers.download
        self.new_inbox, self.start_download = transfers.new_inbox, transfers.start_download
        self.end_downloads = transfers.end_downloads
        self.order, self.synchronize = scheduler.order, scheduler.synchronize
        self.signal, self.stream_number = scheduler.signal, scheduler.stream_number
        self.share = scheduler.share
        self.open_tape, self.load_tape = partial(open_tape, runtime), partial(load_tape, runtime)
        self.case_of, self.filling_blocks = case_of, filling_blocks(runtime)
        self.mailbox: Mailbox = PinnedMailbox(runtime)
        self.update_atomically = partial(update_atomically, runtime)
        self.fold_runs, self.join = partial(fold_runs, runtime), partial(join, runtime)
        self.correlate = partial(correlate, runtime)
        self.owners, self.interleave = partial(owners, runtime), partial(interleave, runtime)
        self._scans = Scans(runtime, self.mailbox)
        self._idle_solvers: list[Solver] = []  # each serves one thread at a time

    def counts(self) -> tuple[int, int]:
        """Launch the tapes first, so that the count does not depend on what comes later."""
        for queue in self.runtime.scheduler.queues:
            queue.lend()
        return self.runtime.context.kernel_count, self.runtime.kernels.compile_count

    def prepare_for_exit(self) -> None:
        self.runtime.kernels.exiting = True

    def tier_counts(self) -> tuple[int, int, int]:
        context = self.runtime.context
        return context.tape_count, context.interpreted_count, self.runtime.tiers.under_way()

    def start_compiles(self) -> Callable[[float | None], bool]:
        self.programs.clear()  # so that a warm-up at another size is planned too
        return self.runtime.tiers.start_all()

    def load_interpreter(self) -> None:
        """If it has yet to be built, expressions are compiled as they come until it has been."""
        kernels, tiers = self.runtime.kernels, self.runtime.tiers
        candidate = tiers.candidate(INTERPRETER)
        if SETTINGS.tier != "interpreted":
            if not candidate.is_loaded and candidate.build is None:
                tiers.start(candidate, is_lasting=True)
            if not tiers.is_ready(candidate, 0):
                return
        kernel = kernels.named("xp_interpreter", INTERPRETER)
        self.runtime.context.interpreter_bytes = kernels.allow_all_shared_memory(kernel)
        self.interpreter = kernels.launch_of(kernel, 0, 0, b"")

    def plan(
        self, expression: Expression, reduction: Reduction | None
    ) -> Callable[[float | None], Launch | Literal[False] | None]:
        """Return a function of the seconds spent without the kernel; given None, it waits.

        It gives False for pending reductions that are better launched apart.
        """
        runtime, tiers = self.runtime, self.runtime.tiers
        plan: Plan | None
        if reduction is not None:
            plan = Planner(runtime, expression).reduce(reduction)
        elif not has_stages(expression):
            plan = Planner(runtime, expression).map()
        elif (plan := StagedPlanner(runtime, expression).plan()) is None:
            return lambda seconds: False
        candidate = cache(partial(tiers.candidate, plan.recipe))

        def launch_if_ready(seconds: float | None) -> Launch | None:
            if seconds is not None and not tiers.is_ready(candidate(), seconds):
                return None
            launch = plan.launch(self.runtime)
            if plan.grid[1] > 1:
                nbytes = math.prod(plan.totals) * plan.state_bytes
                launch.scratch = partial(self.room_for_partials, nbytes)
            return launch

        return launch_if_ready

    def room_for_partials(self, nbytes: int) -> tuple[int, int, Memory | None]:
        tickets = self.runtime.pool.scratch("reduction", _TICKET_BYTES + _PARTIAL_BYTES)
        if nbytes <= _PARTIAL_BYTES:
            return tickets + _TICKET_BYTES, tickets, None
        partials = self.allocate(nbytes)
        return partials.ptr, tickets, partials

    def scan(self, expression: Expression, scan: Scan, out: Region) -> None:
        self._scans.scan(expression, scan, out)

    def compact(
        self, expression: Expression, dtype: DType, count: int | None
    ) -> tuple[Memory, int] | None:
        return self._scans.compact(expression, dtype, count)

    def reduce_windows(self, *regions: Region, **options: Any) -> None:
        windows.reduce_windows(self.runtime, *regions, **options)

    def reduce_fused_windows(
        self, source: Expression, element: DType, out: Region, *, window: Window
    ) -> bool:
        return windows.reduce_fused_windows(self.runtime, source, element, out, window)

    def resample(self, *regions: Region, **options: Any) -> None:
        splines.resample(self.runtime, *regions, **options)

    def find_components(self, *regions: Region, **options: Any) -> None:
        components.find_components(self.runtime, *regions, **options)

    def find_fused_components(
        self, mask: Expression, element: DType, roots: Region, **options: Any
    ) -> bool:
        return components.find_fused_components(self.runtime, mask, roots, **options)

    def lower_envelope(self, *regions: Region, **options: Any) -> None:
        envelope.lower_envelope(self.runtime, *regions, **options)

    def sum_over_pairs(self, *regions: Region, **options: Any) -> None:
        sum_over_pairs(self.runtime, *regions, **options)

    def search_tree(self, *regions: Region, **options: Any) -> None:
        search_tree(self.runtime, *regions, **options)

    def select(self, rows: Region, ranks: Region, out: Region) -> None:
        select_in_rows(self.runtime, rows, ranks, out)

    def tally(self, indices: Region, counts: Region) -> None:
        tally_indices(self.runtime, indices, counts)

    def sort(self, rows: Region, out: Region, *, descending: bool, indices: bool) -> None:
        Sort(self.runtime, rows, out, descending, indices).run()

    def matmul(self, a: Region, b: Region, out: Region) -> None:
        if kind_of(out[2].dtype) in "fc":
            self._blas.matmul(a, b, out)
        else:
            integer_matmul(self.runtime, a, b, out)

    def sum_rows(self, bounds: Region, x: Region, out: Region, *entries: Region) -> None:
        sum_rows(self.runtime, bounds, x, out, *entries)

    def recur(
        self, x: Region, sections: Region, states: Region, out: Region, *, chunk: int, writing: bool
    ) -> None:
        recurrences.recur(self.runtime, x, sections, states, out, chunk, writing)

    def recur_fused(self, *arguments: Any, **options: Any) -> bool:
        return recurrences.recur_fused(self.runtime, *arguments, **options)

    def carry(
        self, matrix: Region, terms: Region, states: Region, *, run: int, spread: bool
    ) -> None:
        recurrences.carry(self.runtime, matrix, terms, states, run, spread)

    def polyphase(
        self, x: Region, taps: Region, out: Region, *, up: int, down: int, start: int
    ) -> None:
        polyphase(self.runtime, x, taps, out, up, down, start)

    def sparse_by_sparse(self, *regions: Region, **options: Any) -> None:
        self._sparse.multiply(*regions, **options)

    def substitute_sparse(self, *regions: Region, lower: bool) -> None:
        substitute_sparse(self.runtime, *regions, lower=lower)

    def factorize_sparse(self, *matrix: Region, ordering: str | None) -> object | None:
        from xp_cuda._backends.cuda.libraries.direct import lu_factors

        return lu_factors(self.runtime, matrix)

    def solve_sparse(self, *regions: Region, factors: Any) -> None:
        factors.solve(*regions[3:])

    def fft(self, source: Region, out: Region, rank: int, *, inverse: bool) -> None:
        self._transforms.run(source, out, rank, inverse)

    def eliminate(self, *regions: Region, name: str) -> None:
        eliminate(self.runtime, self.mailbox, name, regions)

    def decompose(self, *regions: Region, name: str) -> None:
        decompose(self.runtime, self.mailbox, name, regions)

    def substitute(self, a: Region, b: Region, **options: bool) -> None:
        from xp_cuda._backends.cuda.libraries.triangular import substitute

        substitute(self.runtime, self._blas, a, b, **options)

    def follow_swaps(self, swaps: Region, places: Region, *, forward: bool) -> None:
        follow_swaps(self.runtime, swaps, places, forward)

    def solve_banded(self, *regions: Region, below: int) -> None:
        solve_banded(self.runtime, *regions, below=below)

    def factorize(self, name: str, inputs: Sequence[Region], outputs: Sequence[Region]) -> None:
        self.runtime.scheduler.refuse_capture("A factorisation")
        solver = self._idle_solvers.pop() if self._idle_solvers else self._new_solver()
        try:
            with self.runtime.kernels.launching(f"cuSOLVER {name}") as stream:
                solver.run(name, [*inputs, *outputs], stream)
        finally:
            self._idle_solvers.append(solver)

    # What `xp_cuda.cuda` and the raw kernels are built on.

    @property
    def fft_plans(self) -> "Transforms":
        return self._transforms

    def lend_blas(self) -> int:
        return self._lent_blas.on_current_stream()

    def lend_cudnn(self) -> object:
        return self._lent_cudnn.on_current_stream()

    def new_group_id(self) -> bytes:
        from xp_cuda._backends.cuda.libraries.nccl import new_group_id

        return new_group_id()

    def join_group(self, size: int, rank: int, group_id: bytes, timeout: float) -> "Communicator":
        from xp_cuda._backends.cuda.libraries.nccl import Communicator

        return Communicator(self.runtime, size, rank, group_id, timeout)

    def limit_memory(self, nbytes: int) -> None:
        self.runtime.pool.capacity, self.sweep_above = nbytes or self.gpu.memory, 0

    def copy_to_peer(self, start: int, peer: Any, landing: int, nbytes: int) -> None:
        copy_to_peer(self.runtime, start, peer.runtime, landing, nbytes)

    def drop_finished(self) -> None:
        self.runtime.context.drop_finished()

    def new_event(self, block: bool, timed: bool) -> Event:
        return Event(self.runtime.context, block, timed)

    def new_recording(self) -> Recording:
        return Recording(self.runtime)

    def pinned_bytes(self, nbytes: int) -> PinnedBytes:
        return PinnedBytes(self.runtime.context, nbytes)

    def raw_module(self, code: str | bytes, build: Build) -> Module:
        return Module(self.runtime, code, build)

    # Each library is loaded when it is first needed.

    @cached_property
    def _blas(self) -> "Blas":
        from xp_cuda._backends.cuda.libraries.blas import Blas

        return Blas(self.runtime)

    @cached_property
    def _lent_blas(self) -> "LentHandle":
        from xp_cuda._backends.cuda.libraries.blas import LentHandle

        return LentHandle(self.runtime)

    @cached_property
    def _lent_cudnn(self) -> "CudnnHandle":
        from xp_cuda._backends.cuda.libraries.cudnn import CudnnHandle

        return CudnnHandle(self.runtime)

    @cached_property
    def _transforms(self) -> "Transforms":
        from xp_cuda._backends.cuda.libraries.fft import Transforms

        return Transforms(self.runtime)

    def _new_solver(self) -> "Solver":
        from xp_cuda._backends.cuda.libraries.solver import Solver

        return Solver(self.runtime, self._blas)

    @cached_property
    def _sparse(self) -> "SparseProducts":
        from xp_cuda._backends.cuda.libraries.sparse import SparseProducts

        return SparseProducts(self.runtime)
