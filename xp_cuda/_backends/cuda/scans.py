"""Launches scans and compactions."""

from collections.abc import Callable

import numpy as np
from cuda.bindings import driver as cu

from xp_cuda._backends.cuda.driver import check
from xp_cuda._backends.cuda.plans import MAX_SPLIT_TILES, WARP, Plan, Planner
from xp_cuda._backends.cuda.runtime import BLOCK, Runtime
from xp_cuda._core.backend import Expression, Mailbox, Memory, Reduction, Region, Step, address_of
from xp_cuda._core.dtypes import DType, accumulator_dtype
from xp_cuda._core.layout import packed

_BOARD_BYTES = 128  # of long_scan.cuh's Board
_COUNTS_BYTES = 8 * (1 + MAX_SPLIT_TILES * (1 + BLOCK // WARP))  # of compact.cuh's Counts


class _Stored:
    """The Expression that just reads a region."""

    def __init__(self, region: Region) -> None:
        self.shape = region[2].shape
        self.steps: list[Step] = [region[2]]
        self.inputs = [region]
        self.scalars: list[np.generic] = []
        self.stores: list[int] = []
        self.outputs: list[Region] = []
        self.results: tuple[int, ...] = (0,)


class Scans:
    """`planned` is the backend's way to look up a plan."""

    def __init__(
        self,
        runtime: Runtime,
        mailbox: Mailbox,
        planned: Callable[..., tuple[Plan, list[int]]],
    ) -> None:
        self._runtime, self._mailbox = runtime, mailbox
        self._planned = planned

    def scan(self, expression: Expression, reduction: Reduction, out: Region) -> None:
        target = address_of(out)
        plan, addresses = self._planned(expression, Planner.scan, reduction, out[2], target & 15)
        if plan.totals[0] == 1:
            plan.launch([*addresses, target, 0, 0, 1.0], expression.scalars)
            return
        if plan.skeleton == "long_scan":
            shared = self._blank_board(plan, reduction.dtype)
        else:
            layout = packed(plan.totals, accumulator_dtype(reduction.dtype))
            totals = self._runtime.allocate(layout.nbytes)
            plan.launch([*addresses, 0, totals.ptr, 0, 1.0], expression.scalars)
            shared = self._scanned((totals, 0, layout), reduction.name)
        plan.launch([*addresses, target, shared.ptr, 0, 1.0], expression.scalars)

    def _scanned(self, region: Region, name: str) -> Memory:
        """Return the running totals of a packed array along its first axis."""
        layout = region[2]
        running = self._runtime.allocate(layout.nbytes)
        self.scan(_Stored(region), Reduction(name, layout.dtype, (0,)), (running, 0, layout))
        return running

    def _blank_board(self, plan: Plan, dtype: DType) -> Memory:
        """Return zeros for tiles to publish their totals in. A graph records the clearing too."""
        runtime, (tiles, rows) = self._runtime, plan.totals
        slot_bytes = 32 if dtype.kind == "c" else 16
        nbytes = _BOARD_BYTES + rows * (tiles + tiles // 32 + tiles // 1024) * slot_bytes
        board = runtime.allocate(nbytes)
        runtime.activate()
        check(cu.cuMemsetD8Async(board.ptr, 0, nbytes, runtime.lane.handle))
        return board

    def compact(
        self, expression: Expression, dtype: DType, count: int | None
    ) -> tuple[Memory, int]:
        runtime = self._runtime
        runtime.refuse_capture("A result whose size depends on the data")
        plan, addresses = self._planned(expression, Planner.compact, dtype)
        counts = runtime.scratch("compaction", _COUNTS_BYTES)
        answer = self._mailbox.open() if count is None else 0
        plan.launch([*addresses, 0, counts, answer, 1.0], expression.scalars)
        if count is None:
            count = self._mailbox.collect(answer)
        memory = runtime.allocate(count * dtype.itemsize)
        if count:
            plan.launch([*addresses, memory.ptr, counts, 0, 1.0], expression.scalars)
        return memory, count
