"""The kernel that runs any expression over the grid, until the expression has one of its own."""

import re
from collections.abc import Iterator
from functools import cache

import numpy as np

from xp_cuda._backends.cuda.codegen.loops import all_loops, is_reduction
from xp_cuda._backends.cuda.codegen.source import c_type, call_of, working_type
from xp_cuda._backends.cuda.runtime.compiler import (
    JUMP_TABLES,
    Recipe,
    header,
    headers,
    optional_ops,
)
from xp_cuda._core.dtypes import ALL, BOOL, FLOAT32, FLOAT64, INT64, UINT64, is_half
from xp_cuda._engine import DTYPES, FIRST_CASE, Op, op_of

_EVERYDAY = frozenset(map(np.dtype, ("?", "u1", "i4", "i8", "f4", "f8")))
_ON_TABLES = frozenset({"range_sum", "search_left", "search_right", "store", "store_max"})
# These are applied to several lanes at once in everyday dtypes, which takes longer to compile.
_LANEWISE = frozenset({
    "absolute", "add", "bitwise_and", "bitwise_or", "bitwise_xor", "cast", "divide", "equal", "exp",
    "greater", "greater_equal", "invert", "less", "less_equal", "log", "logical_and", "logical_not",
    "logical_or", "maximum", "minimum", "multiply", "negative", "not_equal", "position",
    "roll_offset", "sqrt", "square", "subtract", "tanh", "where",
})  # fmt: skip
# Complex numbers and halves have only these: the rest would take too long to compile.
_COMMON = _LANEWISE | {"conjugate", "isfinite", "isnan", "power", "store"}
_DECLARING_HEADERS = ("ops/random", "ops/special_logistic", "ops/special_normal")


def _declared_loops() -> Iterator[Op]:
    """Yield the operations that are no ufuncs of NumPy's, as their headers declare them."""
    by_name = {c_type(dtype): dtype for dtype in ALL}
    declarations = re.findall(r"(\w+) op_(\w+)\(([^)]*)\) \{", headers(*_DECLARING_HEADERS))
    for output, name, parameters in declarations:
        for real in (FLOAT32, FLOAT64):
            types = by_name | {"T": real}
            inputs = [types[parameter.split()[0]] for parameter in parameters.split(",")]
            yield op_of(name, tuple(inputs), types[output])
        if name == "random_integer":
            for dtype in (BOOL, np.dtype("u1"), np.dtype("i4"), INT64):
                yield op_of(name, tuple(inputs), dtype)


def _table_loops() -> Iterator[Op]:
    yield op_of("roll_offset", (INT64,) * 5, INT64)
    for dtype in DTYPES:
        yield op_of("store", (dtype, INT64, dtype, BOOL), BOOL)
    for dtype in (np.dtype("i4"), INT64):
        yield op_of("store_max", (dtype, INT64, dtype), BOOL)
    for dtype in (INT64, FLOAT64):
        yield op_of("range_sum", (dtype, INT64, INT64), dtype)


def _is_worth_its_size(op: Op) -> bool:
    dtype = op.inputs[0]
    if is_reduction(op):
        sums_it = op.name in ("Reduce_add", "Reduce_mean")
        return dtype in _EVERYDAY or (sums_it and (dtype.kind == "c" or dtype == UINT64))
    if dtype.kind == "c" or is_half(dtype):
        return op.name in _COMMON
    return op.name != "load"  # which is an instruction of its own


@cache
def _cases() -> dict[Op, int]:
    loops = dict.fromkeys([*all_loops(), *_table_loops(), *_declared_loops()])
    ops = sorted(
        filter(_is_worth_its_size, loops), key=lambda op: (is_reduction(op), not _is_lanewise(op))
    )
    return {op: number for number, op in enumerate(ops, FIRST_CASE)}


def case_of(op: Op) -> int:
    """Return an operation's number in the kernel, or -1 if the kernel lacks it."""
    return _cases().get(op_of(op.name, op.inputs, op.output), -1) if type(op) is Op else -1


def _is_lanewise(op: Op) -> bool:
    return op.name in _LANEWISE and {*op.inputs, op.output} <= _EVERYDAY


def _value_of(op: Op, arguments: list[str]) -> str:
    values = list(zip(arguments, map(c_type, op.inputs), strict=True))
    if op.name == "cast":
        return f"cast<{c_type(op.output)}>({arguments[0]})"
    if op.name in _ON_TABLES:
        values[0] = (f"shared<{values[0][1]}*>(x0)", f"{values[0][1]}*")
    return call_of(op, values)


def _lanewise_case(op: Op, number: int) -> str:
    widest = max(dtype.itemsize for dtype in (*op.inputs, op.output))
    places = range(len(op.inputs))
    reads = " ".join(f"READ({k}, {c_type(op.inputs[k])})" for k in places)
    operands, nexts = (" ".join(f"{name}({k})" for k in places) for name in ("OPERAND", "NEXT"))
    value = _value_of(op, [f"x{k}.lane[i]" for k in places])
    settings = f"{widest}, {op.name == 'position':d}, {c_type(op.output)}"
    return f"LANEWISE_CASE({number}, {settings}, {operands}, {reads}, {nexts}, {value})"


def _single_case(op: Op, number: int) -> str:
    arguments = [f"SINGLE({c_type(dtype)}, x{k})" for k, dtype in enumerate(op.inputs)]
    result = f"SINGLE({c_type(op.output)}, y)"
    return f"case {number}: {result} = {_value_of(op, arguments)}; break;"


def _reduction_case(op: Op, number: int) -> str:
    element, working = c_type(op.inputs[0]), working_type(op.inputs[0])
    types = f"{op.name}<{working}>, {element}, {working}, {c_type(op.output)}"
    return f"REDUCTION_CASE({number}, {types})"


@cache
def interpreter_source() -> str:
    cases, optional = _cases(), optional_ops()
    lanewise, single, reductions = [], [], []
    for op, number in cases.items():
        if is_reduction(op):
            reductions.append(_reduction_case(op, number))
        elif _is_lanewise(op):
            lanewise.append(_lanewise_case(op, number))
        else:
            single.append(_single_case(op, number))
    needed = dict.fromkeys(optional[op.name] for op in cases if op.name in optional)
    lines = [
        headers("types", "real", "complex", *needed, "cells"),
        "typedef u32 uindex; typedef i32 sindex;",
        header("reducers"),
        f"#define SINGLES {' '.join(single)}",
        f"#define LANEWISE {' '.join(lanewise)}",
        f"#define REDUCTIONS {' '.join(reductions)}",
        headers("interpreter"),
    ]
    return "\n".join(lines)


INTERPRETER = Recipe(interpreter_source, (), JUMP_TABLES)
