"""CUDA source for an expression, set inside the skeleton of a map, a reduction or a scan."""

from typing import Any, NamedTuple

import numpy as np

from xp_cuda._backends.cuda.codegen.geometry import Walks
from xp_cuda._backends.cuda.runtime.compiler import header, headers, optional_ops
from xp_cuda._core.backend import Op
from xp_cuda._core.dtypes import DType, is_bfloat16, real_dtype, widened
from xp_cuda._core.folds import Fold
from xp_cuda._core.layout import Role

# These, and operations on tables, take a half as it is stored. The others compute in float32.
_HALF_OPS = {"copy", "store_at", "where", "nextafter", "spacing"}


class Input(NamedTuple):
    dtype: DType
    role: Role  # WRITABLE for any that is simply read


class Consumer(NamedTuple):
    """What a reduction, scan or compaction does with the expression's results."""

    reducer: str  # a template in reducers.cuh
    dtype: DType  # that the first result is cast to
    target: DType
    run: int = 1  # the packets that a thread of a reduction takes side by side


class Form(NamedTuple):
    """All that decides a kernel's source. Its operands are the inputs, outputs and target."""

    steps: tuple[Any, ...]  # as in an Expression, with an Input for each Layout
    stores: tuple[tuple[int, DType], ...]
    results: tuple[int, ...]
    walks: Walks
    unroll: int
    skeleton: str
    consumer: Consumer | None


def c_type(dtype: DType) -> str:
    if is_bfloat16(dtype):
        return "bf16"
    return "bool" if dtype.kind == "b" else f"{dtype.kind}{8 * dtype.itemsize}"


def arithmetic_on(dtype: DType, complex_too: bool = False) -> str:
    """Return the start of a hand-written kernel, for elements of type T with parts of type Real."""
    names = ["types", "real", *["complex"] * (dtype.kind == "c" or complex_too)]
    types = f"typedef {c_type(dtype)} T; typedef {c_type(real_dtype(dtype))} Real;"
    return f"{headers(*names)}\n{types}"


def working_type(dtype: DType) -> str:
    return c_type(widened(dtype))


def reducer_named(name: str, output: DType) -> str:
    """A variance that is wanted in double precision must not round its deviations to float32."""
    return "Reduce_wide_variance" if name == "Reduce_variance" and output.char in "dD" else name


def _cast(value: str, source: str, *targets: str) -> str:
    for target in targets:
        if target != source:
            value, source = f"cast<{target}>({value})", target
    return value


def call_of(op: Op, values: list[tuple[str, str]]) -> str:
    """Return the code for an operation on values, each given with its type."""
    on_table = any(source.endswith("*") for _, source in values)
    working = c_type if on_table or op.name in _HALF_OPS else working_type
    args = [
        value if source.endswith("*") else _cast(value, source, c_type(dtype), working(dtype))
        for (value, source), dtype in zip(values, op.inputs, strict=True)
    ]
    if isinstance(op, Fold):
        total, element = c_type(op.total), c_type(op.inputs[0])
        step = call_of(op.step, [("total", total), ("x", element)][: len(op.step.inputs)])
        args.insert(0, f"[]({total} total, {element} x) {{ return cast<{total}>({step}); }}")
    return f"cast<{c_type(op.output)}>(op_{op.name}({', '.join(args)}))"


def kernel_source(form: Form) -> str:
    return Writer(form).source()


class Writer:
    def __init__(self, form: Form) -> None:
        self._form = form
        self._types: list[str] = []  # of each step
        self._operands = 0
        self._scalar_fields: list[str] = []
        self._input_fields: list[str] = []
        self._value_fields: list[str] = []
        self._loads: list[str] = []
        self._body: list[str] = []
        self._stores: list[str] = []
        for step in form.steps:
            if isinstance(step, Input):
                self._input(step)
            elif isinstance(step, tuple):
                self._operation(step[0], step[1:])
            else:
                self._scalar(np.dtype(step))
        for position, dtype in form.stores:
            self._output(position, dtype)

    def _define(self, type_name: str, value: str) -> None:
        self._body.append(f"{type_name} const v{len(self._types)} = {value};")
        self._types.append(type_name)

    def _value(self, position: int, *types: str) -> str:
        return _cast(f"v{position}", self._types[position], *types)

    def _stride(self, operand: int, axis: int) -> str:
        walk = self._form.walks.walk_of[operand]
        constant = self._form.walks.walks[walk][axis]
        return f"g.stride[{walk}][{axis}]" if constant is None else str(constant)

    def _offset(self, operand: int) -> str:
        strides = [self._stride(operand, axis) for axis in range(len(self._form.walks.walks[0]))]
        terms = [
            f"(sindex)p.at[{axis}] * {step}" for axis, step in enumerate(strides) if step != "0"
        ]
        return f"({' + '.join(terms) or 0})"

    def _input(self, step: Input) -> None:
        index, element = self._operands, c_type(step.dtype)
        self._operands += 1
        if step.role is Role.TABLE:
            self._define(f"{element}*", f"({element}*)a.operand[{index}]")
            return
        lane_stride = self._stride(index, self._form.walks.lane_axis)
        address = f"a.operand[{index}] + {self._offset(index)}"
        if step.role is Role.IOTA:
            packet = f"count_packet((i64){address}, {lane_stride}, p.lanes(g))"
        elif lane_stride == "0":
            self._input_fields.append(f"{element} x{index};")
            self._loads.append(f"in.x{index} = load_one<{element}>({address});")
            self._define(element, f"in.x{index}")
            return
        else:
            packet = f"load_packet<{element}>({address}, p.lanes(g))"
        self._input_fields.append(f"Packet<{element}> x{index};")
        self._loads.append(f"in.x{index} = {packet};")
        self._define(element, f"in.x{index}.lane[i]")

    def _scalar(self, dtype: DType) -> None:
        name, element = f"s{len(self._scalar_fields)}", c_type(dtype)
        if dtype.kind == "c":
            self._scalar_fields.append(f"f{4 * dtype.itemsize} {name}[2];")
            self._define(element, f"{element}{{a.{name}[0], a.{name}[1]}}")
        else:
            self._scalar_fields.append(f"{element} {name};")
            self._define(element, f"a.{name}")

    def _operation(self, op: Op, positions: tuple[int, ...]) -> None:
        values = [(f"v{position}", self._types[position]) for position in positions]
        self._define(c_type(op.output), call_of(op, values))

    def _keep(self, name: str, value: str, element: str) -> None:
        self._value_fields.append(f"Packet<{element}> {name};")
        self._body.append(f"out.{name}.lane[i] = {value};")

    def _output(self, position: int, dtype: DType) -> None:
        index, element = self._operands, c_type(dtype)
        self._operands += 1
        self._keep(f"y{index}", self._value(position, element), element)
        address = f"a.operand[{index}] + {self._offset(index)}"
        self._stores.append(f"store_packet({address}, out.y{index}, p.lanes(g));")

    def _consume(self, consumer: Consumer) -> list[str]:
        first, *rest = self._form.results
        element = working_type(consumer.dtype)
        self._keep("first", self._value(first, c_type(consumer.dtype), element), element)
        self._keep("second", *((f"v{rest[0]}", self._types[rest[0]]) if rest else ("0", "i32")))
        return [
            f"typedef {consumer.reducer}<{element}> Reducer;",
            "#define FINISH(state) Reducer::finish(state, a.divisor)",
            *self._target(consumer),
        ]

    def _target(self, consumer: Consumer) -> list[str]:
        return [
            f"constexpr int RUN = {consumer.run};",
            f"typedef {c_type(consumer.target)} Target;",
            "INLINE sindex target_offset(const Geometry& g, const Point& p) {",
            f"  return {self._offset(self._operands)};",
            "}",
            "#define PUT_RESULT(state, point) \\",
            "  *(Target*)(a.target + target_offset(g, point)) = cast<Target>(FINISH(state))",
        ]

    def _headers(self) -> str:
        return headers(*self._header_names())

    def _header_names(self) -> list[str]:
        form = self._form
        ops = [step[0] for step in form.steps if type(step) is tuple]
        ops += [op.step for op in ops if isinstance(op, Fold)]
        used = [op.name.removeprefix("Reduce_") for op in ops]
        dtypes = [dtype for op in ops for dtype in op.inputs]
        names = ["types", "real"]
        if form.consumer is not None:
            dtypes.append(form.consumer.dtype)
            used.append(form.consumer.reducer.partition("_")[2])
        if any(dtype.kind == "c" for dtype in dtypes):
            names.append("complex")
        optional = optional_ops()
        return [*names, *[optional[name] for name in used if name in optional]]

    def _preamble(self) -> list[str]:
        walks, consumer = self._form.walks, self._form.consumer
        return [
            self._headers(),
            f"constexpr int NDIM = {len(walks.walks[0])}, KEPT = {walks.kept};",
            f"constexpr int LANE_AXIS = {walks.lane_axis}, WALKS = {len(walks.walks)};",
            f"constexpr int V = {walks.width}, U = {self._form.unroll};",
            f"constexpr bool RAGGED = {walks.ragged:d}, WIDE = {walks.wide:d};",
            header("iteration"),
            "struct Arguments {",
            f"  char* operand[{self._operands}];" if self._operands else "",
            "  char *target, *scratch, *extra; f64 divisor;" if consumer else "",
            *indented(self._scalar_fields),
            "};",
        ]

    def source(self) -> str:
        consumer = self._form.consumer
        consuming = [] if consumer is None else [header("reducers"), *self._consume(consumer)]
        lines = [
            *self._preamble(),
            f"struct Inputs {{ {' '.join(self._input_fields)} }};",
            f"struct Values {{ {' '.join(self._value_fields)} }};",
            "INLINE void load(const Arguments& a, const Geometry& g, const Point& p, Inputs& in) {",
            *indented(self._loads),
            "}",
            "INLINE void compute(const Arguments& a, const Inputs& in, Values& out) {",
            "  UNROLL for (int i = 0; i < V; ++i) {",
            *indented(indented(self._body)),
            "  }",
            "}",
            "INLINE void store(const Arguments& a, const Geometry& g, const Point& p,",
            "                  const Values& out) {",
            *indented(self._stores),
            "}",
            *consuming,
            headers(self._form.skeleton),
        ]
        return "\n".join(lines)


def indented(lines: list[str]) -> list[str]:
    return [f"  {line}" for line in lines]
