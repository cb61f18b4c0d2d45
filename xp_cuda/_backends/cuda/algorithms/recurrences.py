"""`Backend.recur` and `Backend.carry`: drives recurrence.cuh, long_recurrence.cuh and carry.cuh."""

import struct
from typing import NamedTuple

import numpy as np

from xp_cuda._backends.cuda.codegen.elements import SECONDS_TO_STORE, ElementWriter, flat_form
from xp_cuda._backends.cuda.codegen.plans import power_of_two_from
from xp_cuda._backends.cuda.codegen.source import Form, arithmetic_on, c_type
from xp_cuda._backends.cuda.runtime.compiler import header, headers
from xp_cuda._backends.cuda.runtime.launches import blocks_for
from xp_cuda._backends.cuda.runtime.parts import Runtime
from xp_cuda._core.backend import MAX_CARRIED_BYTES, Expression, Region, address_of
from xp_cuda._core.dtypes import FLOAT32, DType, real_dtype

_NO_LINES = (0, 0, 0, 0)


def _types(source: DType, target: DType) -> str:
    return f"typedef {c_type(source)} In;\ntypedef {c_type(target)} Out;"


class _Filter(NamedTuple):
    """What recurrence.cuh is given."""

    source: DType
    target: DType
    sections: int
    order: int
    in_pairs: bool

    def definitions(self) -> str:
        return (
            f"{_types(self.source, self.target)}\n"
            f"constexpr int SECTIONS = {self.sections}, ORDER = {self.order};\n"
            f"constexpr bool IN_PAIRS = {self.in_pairs:d};"
        )


def _filter_of(runtime: Runtime, source: DType, sections: Region, out: Region) -> _Filter:
    (count, _, terms), target = sections[2].shape, out[2].dtype
    is_single = real_dtype(target) == FLOAT32 and np.can_cast(source, target)
    return _Filter(source, target, count, terms - 1, is_single and runtime.gpu.has_slow_doubles)


def _cascade_source(working: DType, given: _Filter) -> str:
    return "\n".join([arithmetic_on(working), given.definitions(), headers("recurrence")])


def _fused_source(form: Form, given: _Filter) -> str:
    return ElementWriter(form, f"typedef f64 T;\n{given.definitions()}").source()


def _long_source(working: DType, source: DType, target: DType) -> str:
    return "\n".join([arithmetic_on(working), _types(source, target), header("long_recurrence")])


def _carry_source(lanes: int) -> str:
    return f"constexpr int LANES = {lanes};\n{headers('types', 'carry')}"


def _lines(region: Region) -> tuple[int, ...]:
    return address_of(region), *region[2].strides


def _cascade(
    x: tuple[int, ...], sections: Region, states: Region, out: Region, chunk: int, writing: bool
) -> tuple[int, bytes]:
    """Return the blocks of a launch of recurrence.cuh, and its Cascade."""
    (outer, length, inner), chunks = out[2].shape, states[2].shape[1]
    tasks, pointers = outer * chunks * inner, (address_of(sections), address_of(states))
    lines = *x, *(_lines(out) if writing else _NO_LINES)
    return blocks_for(tasks), struct.pack(
        "15q", *lines, *pointers, length, inner, chunk, chunks, tasks
    )


def _is_long(states: Region) -> bool:
    return states[2].shape[-1] * states[2].dtype.itemsize > MAX_CARRIED_BYTES


def recur(
    runtime: Runtime,
    x: Region,
    sections: Region,
    states: Region,
    out: Region,
    chunk: int,
    writing: bool,
) -> None:
    (outer, length, inner), working, kernels = x[2].shape, sections[2].dtype, runtime.kernels
    given = _filter_of(runtime, x[2].dtype, sections, out)
    if _is_long(states):
        kernel = kernels.function("xp_recur_long", _long_source, working, x[2].dtype, out[2].dtype)
        spare = runtime.pool.allocate(states[2].nbytes)
        lines = *_lines(x), *(_lines(out) if writing else _NO_LINES)
        pointers = address_of(sections), address_of(states), spare.ptr
        kernels.launch_with(kernel, outer * inner, *lines, *pointers, length, inner, given.order)
    else:
        kernel = kernels.function("xp_recur", _cascade_source, working, given)
        blocks, cascade = _cascade((0, *x[2].strides), sections, states, out, chunk, writing)
        kernels.launch_of(kernel, blocks, 1, cascade).run(struct.pack("q", address_of(x)))


def recur_fused(
    runtime: Runtime,
    x: Expression,
    element: DType,
    sections: Region,
    states: Region,
    out: Region,
    chunk: int,
    writing: bool,
) -> bool:
    form, (_, offset, layout) = flat_form(x, element, "recurrence"), out
    if form is None or sections[2].dtype.kind == "c" or _is_long(states):
        return False
    given, seconds = _filter_of(runtime, element, sections, out), SECONDS_TO_STORE * layout.size
    kernel = runtime.tiers.if_ready("xp_recur", _fused_source, form, given, seconds=seconds)
    if kernel is None:
        return False
    places = tuple([nbytes // layout.dtype.itemsize for nbytes in (offset, *layout.strides)])
    blocks, cascade = _cascade(places, sections, states, out, chunk, writing)
    x.order()
    runtime.kernels.launch_of(kernel, blocks, 1, cascade).run_expression(x, 0, 0, 0)
    return True


def carry(
    runtime: Runtime, matrix: Region, terms: Region, states: Region, run: int, spread: bool
) -> None:
    outer, length, inner, size = terms[2].shape
    runs, lanes = states[2].shape[1], power_of_two_from(size)
    kernel = runtime.kernels.function("xp_carry", _carry_source, lanes)
    tasks = outer * runs * inner
    sizes = size, length, inner, min(run, length), runs, tasks, spread
    pointers = map(address_of, (matrix, terms, states))
    runtime.kernels.launch_with(kernel, blocks_for(tasks * lanes), *pointers, *sizes)
