"""The inputs of a row, and running it with a hook on each attribute that it reads."""

import ast
import functools
import io
import pickle
import re
import tempfile
import warnings

import numpy as np

import xp_cuda as xp
from tests.oracle import sample

DTYPES = ["bool", "uint8", "int64", "float16", "float32", "float64", "complex128"]
SPECIAL = [[np.nan, 1.5, -np.inf, 5e-324], [0.0, np.inf, 2.0, -1e-310], [-3.0, 0.25, 1.0, 4.0]]
INDEX = np.array([0, -1, 0])
MODULES = {"io": io, "pickle": pickle, "tempfile": tempfile}

# A shape, and the view of it that the call is given.
ARRANGEMENTS = {
    "matrix": ((3, 4), lambda x: x),
    "vector": ((6,), lambda x: x),
    "reversed": ((5, 8), lambda x: x[::-1, ::-2]),
    "fortran": ((4, 1, 3), lambda x: x.T),
    "0-d": ((), lambda x: x),
    "empty": ((0, 3), lambda x: x),
}


def dtypes_of(case):
    """Return the dtypes to try, starting with the one that is tried in every arrangement."""
    dtypes = [dtype for dtype in DTYPES if np.dtype(dtype).kind in case.kinds]
    main = "float64" if "float64" in dtypes else dtypes[-1]
    return [main, *[dtype for dtype in dtypes if dtype != main]]


def inputs_for(case):
    """Yield (label, arrays, view): one dtype in every arrangement, and every dtype as a matrix."""
    main, *others = dtypes_of(case)
    pairs = [(name, main) for name in ARRANGEMENTS if case.empty or name != "empty"]
    for name, dtype in pairs + [("matrix", dtype) for dtype in others]:
        shape, view = ARRANGEMENTS[name]
        yield f"{name} {dtype}", (sample(shape, dtype), sample(shape, dtype, 1), INDEX), view
    if case.special and main == "float64":
        special = np.array(SPECIAL)
        yield "special matrix", (special, special[::-1], INDEX), lambda x: x
        yield "special vector", (special.ravel(), special.ravel()[::-1], INDEX), lambda x: x


class _Hooked(ast.NodeTransformer):
    """Turns `x.name` into `_hook(x, "name", path, called)`.

    `path` is "linalg.norm" for `np.linalg.norm`, and None where the chain does not start at `np`.
    """

    def visit_Call(self, node):
        node.func.called = True
        return self.generic_visit(node)

    def visit_Attribute(self, node):
        path = re.fullmatch(r"np\.([\w.]+)", ast.unparse(node))
        facts = [node.attr, path and path[1], hasattr(node, "called")]
        return ast.Call(
            ast.Name("_hook", ast.Load()), [self.visit(node.value), *map(ast.Constant, facts)], []
        )


@functools.cache
def _code(source):
    tree = _Hooked().visit(ast.parse(source.strip(), mode="eval"))
    return compile(ast.fix_missing_locations(tree), source, "eval")


def _plain(owner, name, path, called):
    return getattr(owner, name)


def program_of(case, view, *, around=None, hook=_plain):
    """Return a row as a program for the oracle.

    On our side, `around(path, function, args, kwargs)` makes each call of an `np.` function.
    """

    def intercept(owner, name, path, called):
        value = getattr(owner, name)
        if not (path and called):
            return value
        return lambda *args, **kwargs: around(path, value, args, kwargs)

    def program(np, a, b, i):
        names = {"np": np, "a": view(a), "b": view(b), "i": i, **MODULES}
        names["_hook"] = intercept if around and np is xp else hook
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            return eval(_code(case.source), names)

    return program


def replaced(convert, value):
    """Apply `convert` to each of our arrays in nested arguments."""
    if isinstance(value, xp.ndarray):
        return convert(value)
    if type(value) is dict:
        return {key: replaced(convert, item) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(replaced(convert, item) for item in value)
    return value
