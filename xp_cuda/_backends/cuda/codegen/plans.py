"""Plans: the kernel, grid and constant arguments for an expression over given layouts."""

from typing import Any, NamedTuple

from xp_cuda._backends.cuda.codegen.geometry import (
    SMALL,
    Geometry,
    Operand,
    crossing_axis,
    largest,
    runs_along,
    slowest_first,
)
from xp_cuda._backends.cuda.codegen.source import (
    Consumer,
    Form,
    Input,
    kernel_source,
    reducer_named,
)
from xp_cuda._backends.cuda.codegen.user_code import user_kernel_source, user_options
from xp_cuda._backends.cuda.runtime.compiler import Recipe
from xp_cuda._backends.cuda.runtime.launches import BLOCK, blocks_for
from xp_cuda._backends.cuda.runtime.parts import Runtime
from xp_cuda._core.backend import Expression, Region, Scan
from xp_cuda._core.dtypes import BOOL, FLOAT32, INT64, DType
from xp_cuda._core.layout import Layout, Role, Shape, broadcast_strides, packed_strides
from xp_cuda._core.user_op import UserOp
from xp_cuda._engine import Launch, Reduction, order_of

WARP = 32
MAX_SPLIT_TILES = 4096
STATE_BYTES = 40  # the most that a reducer's State takes

_BLOCKS_PER_MULTIPROCESSOR = 4
_MAX_UNROLLED_STEPS = 512  # keeps compiles of long expressions quick
_MIN_SCAN_TURNS = 8
_ROW_FOR_ONE_THREAD = 16  # elements
_LONG_ROW = 512  # a shorter one is scanned by one warp
_LONG_AMONG_MANY = 2048  # the same, where a warp for each row fills the GPU
_RUN_BYTES = 128  # of a tile, for each thread; the same in long_scan.cuh
_SHORTEST_RUN = 4  # elements, which make a whole number of packets
_SCAN_LOADS = 16  # elements in flight for each thread


class ScanOrder(NamedTuple):
    """What decides the bits of a scan, beside its shape. A long scan's need nothing more."""

    group: int = 1  # threads, which share a short row
    lanes: int = 1  # that each has at a time
    span: int = 0  # of a segment of columns, if they are cut


class Plan(NamedTuple):
    """A launch that lacks only addresses and scalars, and perhaps its kernel's machine code."""

    recipe: Recipe
    name: str  # that a profile shows
    grid: tuple[int, int]
    constants: bytes
    skeleton: str
    totals: Shape  # partial results: one for each split of the reduced axes, by each output
    state_bytes: int = STATE_BYTES  # of each of those
    threads: int = BLOCK
    counts: bool = False  # its last input is the position of each term
    scan_order: ScanOrder = ScanOrder()

    def launch(self, runtime: Runtime) -> Launch:
        """Compiles the kernel, if need be."""
        kernel = runtime.kernels.named(f"xp_{self.skeleton}", self.recipe)._replace(name=self.name)
        launch = runtime.kernels.launch_of(kernel, *self.grid, self.constants)
        launch.threads, launch.counts = self.threads, self.counts
        return launch


class Order(NamedTuple):
    """How a reduction takes its terms: see _engine/order.pxi."""

    axes: Shape
    by_rows: bool
    is_row: bool
    is_exact: bool
    run: int
    group: int
    splits: int


def filling_blocks(runtime: Runtime) -> int:
    """Return how many blocks keep the GPU busy."""
    return min(runtime.gpu.multiprocessors * _BLOCKS_PER_MULTIPROCESSOR, MAX_SPLIT_TILES)


class Planner:
    """Plans one expression. Operands are listed as in `codegen.Form`."""

    def __init__(self, runtime: Runtime, expression: Expression) -> None:
        self._runtime = runtime
        self._expression = expression
        self._shape = expression.shape
        self._axes = range(len(self._shape))
        self._steps = [_generalised(step) for step in expression.steps]
        self._results = expression.results
        self._counts = False
        ops = [step[0] for step in self._steps if type(step) is tuple]
        self._user_op = next((op for op in ops if isinstance(op, UserOp)), None)
        # A packet may repeat an element, which code that indexes for itself could notice.
        self._singly = self._user_op is not None and any(
            parameter.raw_rank is not None for parameter in self._user_op.parameters
        )
        self._inputs = [self._operand(region) for region in expression.inputs]
        self._outputs = [self._operand(region) for region in expression.outputs]
        self._target_blocks = filling_blocks(runtime)

    def _operand(self, region: Region) -> Operand:
        memory, offset, layout = region
        if layout.role is Role.TABLE:
            return Operand((0,) * len(self._shape), 1, 0, False)
        strides = broadcast_strides(layout, self._shape)
        stored = layout.role is not Role.IOTA
        return Operand(strides, layout.dtype.itemsize, (memory.ptr + offset) % 16, stored)

    def _unroll(self, wanted: int, geometry: Geometry) -> int:
        return max(1, min(wanted, _MAX_UNROLLED_STEPS // (geometry.form.width * len(self._steps))))

    def _form_of(
        self, skeleton: str, geometry: Geometry, unroll: int, consumer: Consumer | None
    ) -> Form:
        dtypes = [region[2].dtype for region in self._expression.outputs]
        stores = tuple(zip(self._expression.stores, dtypes, strict=True))
        return Form(
            tuple(self._steps), stores, self._results, geometry.form, unroll, skeleton, consumer
        )

    def _plan(
        self,
        skeleton: str,
        geometry: Geometry,
        unroll: int,
        consumer: Consumer | None,
        constants: bytes,
        grid: tuple[int, int],
        totals: Shape = (),
    ) -> Plan:
        form = self._form_of(skeleton, geometry, unroll, consumer)
        recipe, name = Recipe(kernel_source, (form,)), f"xp_{skeleton}"
        if self._user_op is not None:
            recipe = Recipe(user_kernel_source, (form,), user_options(self._user_op))
            name = self._user_op.name
        return Plan(recipe, name, grid, constants, skeleton, totals, counts=self._counts)

    def _thread_for_each(self, threads: int) -> Plan:
        order = [axis for axis in self._axes if self._shape[axis] > 1]
        geometry = Geometry(self._shape, self._inputs + self._outputs, order, max_width=1)
        grid = (blocks_for(geometry.kept, threads), 1)
        plan = self._plan("user_threads", geometry, 1, None, geometry.pack(), grid)
        return plan._replace(threads=threads)

    def map(self) -> Plan:
        if self._user_op is not None and self._user_op.setup.block_size:
            return self._thread_for_each(self._user_op.setup.block_size)
        # A scatter has no output to follow.
        strides = self._outputs[-1].strides if self._outputs else packed_strides(self._shape, 1)
        order = [axis for axis in slowest_first(strides, self._axes) if self._shape[axis] > 1]
        operands = self._inputs + self._outputs
        crossing = None if self._singly else crossing_axis(self._shape, operands, order)
        if crossing is not None:
            order.remove(crossing)
            order.insert(-1, crossing)
            geometry = Geometry(self._shape, operands, order, max_width=1)
            constants = geometry.pack(span=geometry.cut_into_tiles())
            return self._plan("tiles", geometry, 4, None, constants, (geometry.kept, 1))
        geometry = Geometry(self._shape, operands, order, max_width=self._widest())
        singly = geometry.small or self._singly
        unroll = 1 if singly else self._unroll(4 // geometry.form.width, geometry)
        blocks = blocks_for(geometry.kept, BLOCK * unroll)
        return self._plan("map", geometry, unroll, None, geometry.pack(), (blocks, 1))

    def _widest(self) -> int:
        """Return a cap on the packet width, for the sake of registers and compile time."""
        if self._singly:
            return 1
        moved = [operand for operand in self._inputs + self._outputs if operand.in_packets]
        return (
            16 if len(self._steps) <= 16 and len(moved) == len(self._inputs + self._outputs) else 4
        )

    def reduce(self, reduction: Reduction) -> Plan:
        shape, reduced, out = self._shape, reduction.axes, reduction.computed
        kept = [axis for axis in self._axes if axis not in reduced]
        target = Operand(_placed(out.strides, kept, len(shape)), out.dtype.itemsize, 0, False)
        if reduction.name.startswith("arg"):
            self._count_terms(reduced)
        operands = [*self._inputs, *self._outputs, target]
        order = Order(*order_of(reduction, self._target_blocks))
        if self._user_op is not None:
            order = order._replace(is_exact=False, run=1 if self._singly else order.run)
        geometry, run = self._in_order(order, operands, slowest_first(target.strides, kept))
        unroll, constants, grid, totals = self._over_groups(order, geometry, run)
        reducer = reducer_named(f"Reduce_{reduction.name}", out.dtype)
        consumer = Consumer(reducer, reduction.dtype, out.dtype, run)
        return self._plan("reduce", geometry, unroll, consumer, constants, grid, totals)

    def _count_terms(self, reduced: Shape) -> None:
        """Make the position one more input, so that the axes can be taken in any order."""
        steps = packed_strides(tuple([self._shape[axis] for axis in reduced]), 1)
        self._inputs.append(Operand(_placed(steps, reduced, len(self._shape)), 8, 0, False))
        self._results = (*self._results, len(self._steps))
        self._steps.append(Input(INT64, Role.IOTA))
        self._counts = True

    def _over_groups(
        self, order: Order, geometry: Geometry, run: int, loads: int = 8
    ) -> tuple[int, bytes, tuple[int, int], Shape]:
        """Return reduce.cuh's unrolling, constants, grid and partial results.

        A thread has `loads` single elements in flight, or four packets.
        """
        width, by_rows = geometry.form.width, geometry.form.lane_axis >= geometry.form.kept
        turns = blocks_for(geometry.reduced, order.group * order.splits)
        unroll = self._unroll(min(4 if width > 1 else loads, power_of_two_from(turns)), geometry)
        unroll = 1 if self._singly else 4 if geometry.small else blocks_for(unroll, run) * run
        constants = geometry.pack(order.group.bit_length() - 1, order.splits)
        grid = blocks_for(geometry.kept, BLOCK // order.group), order.splits
        return unroll, constants, grid, (order.splits, geometry.kept * (1 if by_rows else width))

    def _in_order(
        self, order: Order, operands: list[Operand], kept: list[int], columns: int = 4
    ) -> tuple[Geometry, int]:
        """Return a geometry that can keep to an order, and how many of its packets make a run."""
        main = largest(self._shape, operands)
        by_rows = order.by_rows or (order.group >= 8 and runs_along(self._shape, main, order.axes))
        has_runs = by_rows and not order.is_exact
        widest = min(self._widest(), order.run if has_runs else 16 if by_rows else columns)
        while True:
            geometry = Geometry(
                self._shape, operands, kept, order.axes, lanes_are_reduced=by_rows, max_width=widest
            )
            form = geometry.form
            # A short packet anywhere but at the very end would shift the runs after it.
            if not (has_runs and form.ragged and form.lane_axis > form.kept):
                return geometry, order.run // form.width if has_runs else 1
            widest = form.width // 2

    def scan(
        self, scan: Scan, out: Layout, misalignment: int, model: ScanOrder | None = None
    ) -> Plan:
        """Given a model, try to keep to it, in the most general kernel that can."""
        target = Operand(
            broadcast_strides(out, self._shape), out.dtype.itemsize, misalignment, True
        )
        operands = [*self._inputs, target]
        kept = [axis for axis in self._axes if axis not in scan.axes]
        by_rows = runs_along(self._shape, target, scan.axes)
        geometry = Geometry(
            self._shape,
            operands,
            slowest_first(target.strides, kept),
            scan.axes,
            lanes_are_reduced=by_rows,
            max_width=4 if model is None else model.lanes,
            as_if_small=model is not None and model.lanes == 1,
        )
        consumer = Consumer(f"Running_{scan.name}", scan.dtype, out.dtype)
        length = self._shape[scan.axes[0]]
        crowded = geometry.kept * WARP >= self._target_blocks * BLOCK
        is_long = by_rows and length >= (_LONG_AMONG_MANY if crowded else _LONG_ROW)
        has_pairs = is_long or (not by_rows and out.size > SMALL)
        is_single_sum = scan.name == "add" and scan.dtype == out.dtype == FLOAT32
        if has_pairs and is_single_sum and self._runtime.gpu.has_slow_doubles:
            consumer = consumer._replace(reducer="Running_add_in_pairs")
        if is_long:
            return self._long_scan(geometry, consumer, length)
        unroll = self._unroll(4, geometry)
        group = 1
        if by_rows and length > _ROW_FOR_ONE_THREAD:
            group = min(power_of_two_from(blocks_for(geometry.reduced, unroll)), WARP)
        turns = blocks_for(geometry.reduced, group * unroll)
        room = 0 if by_rows else self._target_blocks * BLOCK // geometry.kept
        # Splitting reads the input twice, so it is done only where the GPU would be mostly idle.
        wanted = max(1, min(room, turns // _MIN_SCAN_TURNS)) if room >= 3 else 1
        span = blocks_for(turns, wanted) * group * unroll
        if model is not None and not by_rows:
            span = blocks_for(model.span or length, unroll) * unroll
        splits = blocks_for(geometry.reduced, span)
        constants = geometry.pack(group.bit_length() - 1, splits, span)
        # The segments' totals are scanned with a thread for each lane.
        threads = max(splits, geometry.form.width) if splits > 1 else group
        grid = (blocks_for(geometry.kept * threads), 1)
        totals = (splits, geometry.kept * (1 if by_rows else geometry.form.width))
        order = ScanOrder(group, geometry.form.width if group > 1 else 1, span if splits > 1 else 0)
        plan = self._plan("scan", geometry, unroll, consumer, constants, grid, totals)
        return plan._replace(scan_order=order)

    def _long_scan(self, geometry: Geometry, consumer: Consumer, length: int) -> Plan:
        """Cut each row into tiles, which are smaller where that helps to fill the GPU."""
        longest_run = _RUN_BYTES // max(consumer.target.itemsize, 4)
        share = min(length, geometry.kept * length // self._target_blocks)
        run = min(power_of_two_from(max(blocks_for(share), _SHORTEST_RUN)), longest_run)
        width = geometry.form.width
        wanted = 4 if geometry.small else min(_SCAN_LOADS, longest_run) // width
        unroll = 1 << self._unroll(wanted, geometry).bit_length() - 1
        tiles = blocks_for(length, BLOCK * run)
        constants = geometry.pack(splits=tiles, span=BLOCK * run // width)
        grid, totals = (geometry.kept * tiles, 1), (tiles, geometry.kept)
        return self._plan("long_scan", geometry, unroll, consumer, constants, grid, totals)

    def compact(self, dtype: DType, as_if_small: bool = False) -> Plan:
        operands = [*self._inputs, Operand((0,) * len(self._shape), 1, 0, False)]
        geometry = Geometry(
            self._shape,
            operands,
            (),
            self._axes,
            lanes_are_reduced=True,
            max_width=4,
            as_if_small=as_if_small,
        )
        unroll = self._unroll(4 if geometry.small or geometry.form.width > 1 else 8, geometry)
        turns = blocks_for(geometry.reduced, self._target_blocks * BLOCK * unroll)
        blocks = blocks_for(geometry.reduced, turns * BLOCK * unroll)
        constants = geometry.pack(splits=blocks, span=turns * WARP * unroll)
        consumer = Consumer("Running_add", BOOL, dtype)
        return self._plan("compact", geometry, unroll, consumer, constants, (blocks, 1))


def _generalised(step: Any) -> Any:
    if type(step) is not Layout:
        return step
    return Input(step.dtype, step.role if step.role in (Role.IOTA, Role.TABLE) else Role.WRITABLE)


def _placed(strides: Shape, axes: Any, ndim: int) -> Shape:
    """Spread the strides of some axes over all `ndim`, with zeros for the rest."""
    by_axis = dict(zip(axes, strides, strict=True))
    return tuple([by_axis.get(axis, 0) for axis in range(ndim)])


def power_of_two_from(n: int) -> int:
    return 1 << (n - 1).bit_length()
