"""Scans and compactions of stored arrays, in a few general kernels that are built with the package.

One stands in for an expression's own kernel, once the interpreter has stored the expression.
"""

import struct
from collections.abc import Callable, Iterator, Sequence
from itertools import product
from types import SimpleNamespace
from typing import cast

import numpy as np

from xp_cuda._backends.cuda.codegen.plans import Plan, Planner, ScanOrder
from xp_cuda._backends.cuda.runtime.compiler import Recipe
from xp_cuda._backends.cuda.runtime.parts import Runtime
from xp_cuda._core.backend import Expression, Region, Scan, address_of
from xp_cuda._core.dtypes import BOOL, FLOAT32, DType
from xp_cuda._core.layout import Layout, packed
from xp_cuda._engine import Launch, run_expression

_ALIGNED = SimpleNamespace(ptr=0)
_ANY_GPU, _SLOW_DOUBLES = (
    cast(Runtime, SimpleNamespace(gpu=SimpleNamespace(multiprocessors=1, has_slow_doubles=slow)))
    for slow in (False, True)
)


def _planner(runtime: Runtime, *layouts: Layout) -> Planner:
    """Plan as if for an expression that only reads some new arrays."""
    inputs, results = [(_ALIGNED, 0, layout) for layout in layouts], tuple(range(len(layouts)))
    reading = SimpleNamespace(
        shape=layouts[0].shape, steps=layouts, inputs=inputs, results=results, stores=(), outputs=()
    )
    return Planner(runtime, cast(Expression, reading))


def scan_in_place(runtime: Runtime, scan: Scan, out: Region, model: ScanOrder) -> Plan | None:
    """Return a plan that gives the bits that its model does, if there is one."""
    layout = out[2]
    if scan.dtype != layout.dtype or address_of(out) % 16:
        return None
    is_exact = scan.dtype.kind in "biu"
    model = model._replace(lanes=1) if is_exact else model
    plan = _planner(runtime, layout).scan(scan, layout, 0, model)
    return plan if is_exact or plan.scan_order == model else None


def plain_compaction(runtime: Runtime, size: int, itemsize: int) -> Plan:
    word = np.dtype("complex128" if itemsize == 16 else f"u{itemsize}")
    return _planner(runtime, packed((size,), BOOL), packed((size,), word)).compact(word, True)


def start_on_stored(
    launch: Launch, expression: Expression, regions: Sequence[Region]
) -> Callable[[int, int, int], None]:
    """Store an expression's results, and return what launches a stand-in on them."""
    for position, region in zip(expression.results, regions, strict=True):
        expression.write(position, region)
    run_expression(expression)

    def start(target: int, scratch: int, extra: int) -> None:
        addresses = *map(address_of, regions), target, scratch, extra
        launch.run(struct.pack(f"{len(addresses)}Qd", *addresses, 1))

    return start


def stand_in_recipes(scanned: Sequence[DType]) -> Iterator[Recipe]:
    """Yield those of any compaction, and of the common scans down columns and along rows."""
    for itemsize in (1, 2, 4, 8, 16):
        yield plain_compaction(_ANY_GPU, 1, itemsize).recipe
    scan = Scan("add", FLOAT32, (0,))
    for layout in packed((1 << 12,), FLOAT32), packed((1 << 9, 64), FLOAT32):
        yield _planner(_SLOW_DOUBLES, layout).scan(scan, layout, 0, ScanOrder(lanes=1)).recipe
    for name, dtype in product(("add", "multiply", "maximum", "minimum"), scanned):
        widths = [
            n for n in (1, 2, 4) if n == 1 or (dtype.kind == "f" and n * dtype.itemsize <= 16)
        ]
        cases = [((1 << 12,), 0, 1), ((1 << 9, 64), 0, 1), *[((1 << 9, 64), 1, n) for n in widths]]
        for shape, axis, lanes in cases:
            layout, model = packed(shape, dtype), ScanOrder(lanes=lanes)
            yield (
                _planner(_ANY_GPU, layout).scan(Scan(name, dtype, (axis,)), layout, 0, model).recipe
            )
