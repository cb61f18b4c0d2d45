"""Launches scans and compactions."""

from collections.abc import Callable

from xp_cuda._backends.cuda.launches import BLOCK, blocks_for
from xp_cuda._backends.cuda.plans import MAX_SPLIT_TILES, STATE_BYTES, WARP, Plan, Planner
from xp_cuda._backends.cuda.runtime import Runtime
from xp_cuda._core.backend import Expression, Mailbox, Memory, Reduction, Region, address_of
from xp_cuda._core.dtypes import DType

_BOARD_BYTES = 128  # of long_scan.cuh's Board
_SLOT_BYTES = 2 * STATE_BYTES  # the most that its Slot takes
_BAND = 256  # the same in scan.cuh
_COUNTS_BYTES = 8 * (1 + MAX_SPLIT_TILES * (1 + BLOCK // WARP))  # of compact.cuh's Counts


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
        shared = None
        if plan.totals[0] > 1:
            long = plan.skeleton == "long_scan"
            shared = self._blank_board(plan) if long else self._offsets(plan, addresses, expression)
        plan.launch([*addresses, target, shared.ptr if shared else 0, 0, 1.0], expression.scalars)

    def _offsets(self, plan: Plan, addresses: list[int], expression: Expression) -> Memory:
        """Return what precedes each segment of some columns, by scan.cuh's first launches."""
        segments, columns = plan.totals
        bands = blocks_for(segments, _BAND)
        offsets = self._runtime.pool.allocate((segments + bands) * columns * STATE_BYTES)
        for stage in range(2 + (bands > 1)):
            plan.launch([*addresses, 0, offsets.ptr, stage, 1.0], expression.scalars)
        return offsets

    def _blank_board(self, plan: Plan) -> Memory:
        """Return zeros for tiles to publish their totals in. A graph records the clearing too."""
        runtime, (tiles, rows) = self._runtime, plan.totals
        nbytes = _BOARD_BYTES + rows * (tiles + tiles // 32 + tiles // 1024) * _SLOT_BYTES
        board = runtime.pool.allocate(nbytes)
        runtime.scheduler.lane.clear(board.ptr, nbytes)
        return board

    def compact(
        self, expression: Expression, dtype: DType, count: int | None
    ) -> tuple[Memory, int]:
        runtime = self._runtime
        runtime.scheduler.refuse_capture("A result whose size depends on the data")
        plan, addresses = self._planned(expression, Planner.compact, dtype)
        counts = runtime.pool.scratch("compaction", _COUNTS_BYTES)
        answer = self._mailbox.open() if count is None else 0
        plan.launch([*addresses, 0, counts, answer, 1.0], expression.scalars)
        if count is None:
            count = self._mailbox.collect(answer)
        memory = runtime.pool.allocate(count * dtype.itemsize)
        if count:
            plan.launch([*addresses, memory.ptr, counts, 0, 1.0], expression.scalars)
        return memory, count
