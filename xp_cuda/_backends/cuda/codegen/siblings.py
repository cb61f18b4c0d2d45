"""CUDA source for reductions that share a read, and do not depend on one another."""

from functools import reduce

from xp_cuda._backends.cuda.codegen.source import (
    Consumer,
    Form,
    Writer,
    c_type,
    reducer_named,
    working_type,
)
from xp_cuda._core.backend import Op
from xp_cuda._core.dtypes import DType


def is_reduction(step: object) -> bool:
    """Its arguments are the terms and the divisor."""
    return type(step) is tuple and step[0].name.startswith("Reduce_")


def reducer_of(op: Op) -> str:
    return f"{reducer_named(op.name, op.output)}<{working_type(op.inputs[0])}>"


def siblings_source(form: Form) -> str:
    """`form.results` has only the position of each term, and only if a reduction wants that."""
    return _SiblingsWriter(form).source()


def _nested(pattern: str, parts: list[str]) -> str:
    return reduce(lambda rest, first: pattern.format(first, rest), reversed(parts))


class _SiblingsWriter(Writer):
    def __init__(self, form: Form) -> None:
        self._reductions = [k for k, step in enumerate(form.steps) if is_reduction(step)]
        self._puts: list[str] = []
        super().__init__(form)

    def _operation(self, op: Op, positions: tuple[int, ...]) -> None:
        if len(self._types) not in self._reductions:
            super()._operation(op, positions)
            return
        element = working_type(op.inputs[0])
        self._define(element, self._value(positions[0], c_type(op.inputs[0]), element))

    def _output(self, position: int, dtype: DType) -> None:
        if position not in self._reductions:
            super()._output(position, dtype)
            return
        op, _, divisor = self._form.steps[position]
        depth = self._reductions.index(position)
        state = "state" + ".rest" * depth + ".first" * (position != self._reductions[-1])
        scalar = sum(isinstance(step, type) for step in self._form.steps[:divisor])
        result = f"cast<{c_type(dtype)}>({reducer_of(op)}::finish({state}, a.s{scalar}))"
        address = f"a.operand[{self._operands}] + {self._offset(self._operands)}"
        self._puts.append(f"  *({c_type(dtype)}*)({address}) = {result};")
        self._operands += 1

    def _header_names(self) -> list[str]:
        return [*super()._header_names(), "siblings"]

    def _consume(self, consumer: Consumer) -> list[str]:
        form, places = self._form, self._reductions
        terms = _nested("Linked<{}, {}>", [self._types[k] for k in places])
        self._keep("first", _nested("{{{}, {}}}", [f"v{k}" for k in places]), terms)
        self._keep("second", *((f"v{form.results[0]}", "i64") if form.results else ("0", "i32")))
        reducers = _nested("Both<{}, {}>", [reducer_of(form.steps[k][0]) for k in places])
        return [
            f"typedef {reducers} Reducer;",
            f"constexpr int RUN = {consumer.run};",
            "INLINE void put(const Arguments& a, const Geometry& g, const Point& p,",
            "                Reducer::State state) {",
            *self._puts,
            "}",
            "#define PUT_RESULT(state, point) put(a, g, point, state)",
        ]
