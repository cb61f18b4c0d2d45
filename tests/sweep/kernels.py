"""The kernels of the sweep: each pair of operations that can be fused, as the planner writes it."""

from functools import cache
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np

import xp_cuda as xp
from xp_cuda._backends.cuda.codegen.plans import Planner
from xp_cuda._core.backend import Op, Scan, op_of
from xp_cuda._core.dtypes import ALL, BOOL, INT64
from xp_cuda._core.layout import Layout, Role, packed
from xp_cuda._engine import Reduction
from xp_cuda.special import _functions
from xp_cuda.special._ufunc import SpecialUfunc

FORMS = ("map", "small", "ragged", "tiles", "wide", "rows", "columns", "scan", "long", "compact")
_SHAPES = {"small": (99,), "ragged": (1 << 20 | 1,), "wide": (1 << 32,), "scan": (4096, 64)}
_RUNTIME = SimpleNamespace(gpu=SimpleNamespace(multiprocessors=132, has_slow_doubles=True))
_MEMORY = SimpleNamespace(ptr=0)
_ON_TABLES = {"load", "roll", "search_left"}
_PARTS = {"divmod": ["divmod_quotient"], "frexp": ["frexp_mantissa", "frexp_exponent"]}
_PARTS["modf"] = ["modf_fraction"]
# These are written as another operation, or as none, so a pair with one is no new kernel.
_ALIASES = {"degrees", "fabs", "float_power", "positive", "radians"}
_IDLE_ON_INTEGERS = {"ceil", "conjugate", "floor", "isfinite", "isinf", "isnan", "trunc"}


class Pair(NamedTuple):
    """`second(first(x, ...), ...)`, whose other operands are scalars or arrays, after any table."""

    first: Op
    second: Op
    form: str
    scalars: bool

    def __str__(self):
        others = "scalars" if self.scalars else "arrays"
        chain = f"{self.second.name}({self.first.name}({self.first.inputs[0]}))"
        return f"{chain} with {others}, as {self.form}"


@cache
def operations(dtype):
    """Return the operations whose first operand has a dtype."""
    found = {op_of("where", (BOOL, x, x), x) for x in (INT64, np.dtype("f4")) if dtype == BOOL}
    found |= {op_of("copy", (x,), x) for x in map(np.dtype, "?lf") if x != dtype}
    if dtype == INT64:
        found |= {op_of("load", (INT64,) * 2, INT64), op_of("position", (INT64,) * 3, INT64)}
        found |= {op_of("roll", (INT64,) * 6, INT64), op_of("search_left", (INT64,) * 3, INT64)}
    for ufunc in {f for f in vars(xp).values() if isinstance(f, xp.ufunc) and not f.signature}:
        name = ufunc.__name__
        if name in _ALIASES or (dtype.kind in "biu" and name in _IDLE_ON_INTEGERS):
            continue
        given = (dtype, np.dtype("i4")) if name == "ldexp" else (dtype,) * ufunc.nin
        try:
            loop = ufunc.resolve_dtypes(given + (None,) * ufunc.nout, casting="no")
        except TypeError:
            continue
        parts = zip(_PARTS.get(name, [name]), loop[ufunc.nin :], strict=False)
        found |= {op_of(part, given, output) for part, output in parts}
    return sorted(found, key=lambda op: (op.name, op.output.char))


def _special_operations():
    found = [*vars(xp.special).values(), *vars(_functions).values(), *_functions.SPHERICAL.values()]
    ufuncs = dict.fromkeys(x for x in found if isinstance(x, SpecialUfunc))
    return [f._op_for([*map(np.dtype, x.replace("->", ""))]) for f in ufuncs for x in f.types]


def _chains(dtype):
    """Yield the pairs, and their places. A special function, being large, has only two partners."""
    for row, first in enumerate(operations(dtype)):
        for column, second in enumerate(operations(first.output)):
            yield first, second, row + column
    partner = op_of("maximum", (dtype, dtype), dtype)
    for row, op in enumerate(op for op in _special_operations() if op.output == dtype):
        yield op, partner, row + 1
        if op.inputs[0] == dtype:
            yield from [(op, op, row), (partner, op, row + 2)]


def all_pairs():
    """Each pair in each dtype comes twice: as an unrolled map with scalars, where the optimiser has
    the most to do, and in one more of the forms, which take turns."""
    pairs, others = [], [(form, scalars) for form in FORMS for scalars in (True, False)][1:]
    for turn, dtype in enumerate(ALL):
        for first, second, place in _chains(dtype):
            other = others[(turn + place) % len(others)]
            pairs += [Pair(first, second, "map", True), Pair(first, second, *other)]
    return pairs


def _expression(pair, shape):
    made = SimpleNamespace(shape=shape, steps=[], inputs=[], scalars=[], stores=[], outputs=[])

    def operand(dtype, scalar, order=None):
        if scalar:
            made.scalars.append(dtype.type(1))
        else:
            made.inputs.append((_MEMORY, 0, packed(shape, dtype, order)))
        made.steps.append(dtype.type if scalar else made.inputs[-1][2])
        return len(made.steps) - 1

    value = operand(pair.first.inputs[0], False, (1, 0) if pair.form == "tiles" else None)
    for op in (pair.first, pair.second):
        arguments = [value]
        if op.name in _ON_TABLES:
            made.inputs.append((_MEMORY, 0, packed((9,), INT64).with_role(Role.TABLE)))
            made.steps.append(made.inputs[-1][2])
            arguments.insert(0, len(made.steps) - 1)
        arguments += [operand(dtype, pair.scalars) for dtype in op.inputs[len(arguments) :]]
        made.steps.append((op, *arguments))
        value = len(made.steps) - 1
    made.results = (value,)
    return made


def source_of(pair):
    shape, dtype = _SHAPES.get(pair.form, (1024, 2048)), pair.second.output
    expression = _expression(pair, shape)
    if pair.form in ("rows", "columns"):
        reduction = Reduction(
            "add", packed(shape, dtype), [int(pair.form == "rows")], False, dtype, dtype
        )
        plan = Planner(_RUNTIME, expression).reduce(reduction)
    elif pair.form in ("scan", "long"):
        plan = Planner(_RUNTIME, expression).scan(Scan("add", dtype, (1,)), packed(shape, dtype), 0)
    elif pair.form == "compact":
        positions = Layout(shape, (shape[1], 1), INT64, Role.IOTA)
        expression.results += (len(expression.steps),)
        expression.steps.append(positions)
        expression.inputs.append((_MEMORY, 0, positions))
        plan = Planner(_RUNTIME, expression).compact(INT64)
    else:
        expression.stores, expression.results = list(expression.results), ()
        expression.outputs = [(_MEMORY, 0, packed(shape, dtype))]
        plan = Planner(_RUNTIME, expression).map()
    return plan.recipe.source()
