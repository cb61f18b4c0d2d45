"""The kernel that runs the tape, generated from the same operations as any other kernel.

All of NumPy's loops would take a long time to compile, so there is an edition for each dtype: its
own loops and reductions, and a core of those that any program needs.
"""

from functools import cache

from xp_cuda._backends.cuda.codegen.loops import all_loops, is_reduction
from xp_cuda._backends.cuda.codegen.source import c_type, call_of, working_type
from xp_cuda._backends.cuda.runtime.compiler import (
    JUMP_TABLES,
    Recipe,
    header,
    headers,
    optional_ops,
)
from xp_cuda._backends.cuda.runtime.parts import Runtime
from xp_cuda._backends.cuda.runtime.pinned import allocate_pinned
from xp_cuda._backends.cuda.runtime.queues import Queue
from xp_cuda._core.dtypes import BOOL, FLOAT32, FLOAT64, INT64, DType
from xp_cuda._engine import DTYPES, TAPE_BLOCK, Op, op_of

_CORE_DTYPES = (BOOL, INT64, FLOAT32, FLOAT64)
_CORE_NAMES = frozenset({
    "absolute", "add", "bitwise_and", "bitwise_or", "bitwise_xor", "divide", "equal", "greater",
    "greater_equal", "invert", "left_shift", "less", "less_equal", "logical_and", "logical_not",
    "logical_or", "maximum", "minimum", "multiply", "negative", "not_equal", "right_shift", "sqrt",
    "square", "subtract", "where",
})  # fmt: skip
_INDEX_NAMES = frozenset(
    {"floor_divide", "remainder", "Reduce_add", "Reduce_maximum", "Reduce_minimum"}
)
_IN_EVERY_DTYPE = frozenset(
    {"cast", "iota", "load", "position", "store_at", "Reduce_logical_and", "Reduce_logical_or"}
)
_ON_TABLES = ("load", "search_left", "search_right")


def open_tape(runtime: Runtime, queue: Queue) -> None:
    _repertoire()
    overflow = runtime.pool.scratch("tape", queue.TAPE_OVERFLOW_BYTES)
    queue.open_tape(allocate_pinned(runtime.context, queue.TAPE_BYTES), overflow)


def tape_recipe(edition: int) -> Recipe:
    return Recipe(tape_source, (edition,), JUMP_TABLES)


def load_tape(runtime: Runtime, edition: int) -> None:
    kernel = runtime.kernels.named("xp_tape", tape_recipe(edition))
    runtime.context.add_edition(edition, int(kernel.handle))


def _is_core(op: Op) -> bool:
    if op.name in _IN_EVERY_DTYPE:
        return True
    dtype = _edition_of(op)
    return (op.name in _CORE_NAMES and dtype in _CORE_DTYPES) or (
        op.name in _INDEX_NAMES and dtype == INT64
    )


def _edition_of(op: Op) -> DType:
    return op.output if op.name == "where" else op.inputs[0]


@cache
def _repertoire() -> list[list[Op]]:
    """Return the operations of each edition, and tell each where it is to be found."""
    stores = [op_of("store_at", (INT64, dtype, BOOL), BOOL) for dtype in DTYPES]
    ops = [op_of("iota", (INT64,) * 3, INT64), *stores, *all_loops()]
    core = list(filter(_is_core, ops))
    # By name, since another thread may meanwhile put bfloat16 in the place of its stand-in.
    rest = [(c_type(_edition_of(op)), op) for op in ops if not _is_core(op)]
    editions = [core + [op for own, op in rest if own == name] for name in map(c_type, DTYPES)]
    for number, members in enumerate(editions):
        for kind in (True, False):  # reductions are numbered apart
            for code, op in enumerate(op for op in members if is_reduction(op) is kind):
                op.tape_code = code
                op.editions |= 1 << number
    return editions


def _value_of(op: Op) -> str:
    types = list(map(c_type, op.inputs))
    values = [(f"load_one<{name}>(x{k})", name) for k, name in enumerate(types)]
    if op.name == "cast":
        return f"cast<{c_type(op.output)}>({values[0][0]})"
    if op.name == "iota":
        return f"{values[0][0]} + (x1 - x2)"
    if op.name in _ON_TABLES:
        values[0] = (f"({types[0]}*)load_one<u64>(x0)", f"{types[0]}*")
    return call_of(op, values)


def _reduction_case(op: Op) -> str:
    element, working = c_type(op.inputs[0]), working_type(op.inputs[0])
    types = f"{op.name}<{working}>, {element}, {working}, {c_type(op.output)}"
    return f"REDUCTION_CASE({op.tape_code}, {types})"


@cache
def tape_source(edition: int) -> str:
    ops = _repertoire()[edition]
    optional = optional_ops()
    needed = [optional[op.name] for op in ops if op.name in optional]
    lines = [
        headers("types", "real", "complex", *needed),
        f"typedef u32 uindex; typedef i32 sindex; constexpr u32 THREADS = {TAPE_BLOCK};",
        header("reducers"),
        "INLINE void run(u32 code, char* y, const char* x0, const char* x1, const char* x2) {",
        "  switch (code) {",
        *[
            f"    case {op.tape_code}: *({c_type(op.output)}*)y = {_value_of(op)}; break;"
            for op in ops
            if not is_reduction(op)
        ],
        "  }",
        "}",
        f"#define REDUCTIONS {' '.join(map(_reduction_case, filter(is_reduction, ops)))}",
        header("tape"),
    ]
    return "\n".join(lines)
