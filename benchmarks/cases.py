"""Single operations, their inputs and their targets."""

import ast
import functools
import itertools
import math
from typing import NamedTuple

import libraries
from measuring import Trial

import xp_cuda

SIZE = 2**26
TOY_SIZE = 2**10
LARGE = 4 * SIZE  # bytes in each of a, b, c, m and t


class Case(NamedTuple):
    source: str
    least_bytes: float  # that it must move, which sets its floor; 0 if it has none
    limit: float
    relative_to: str  # "floor", or "peer": the fastest other eager library
    fusable: bool = False


CASES = [
    Case("a + b", 3 * LARGE, 1.1, "floor"),
    Case("u + u", LARGE / 2, 1.25, "floor"),
    Case("xp.sqrt(a*a + b*b) * 2.0 + xp.exp(-c)", 4 * LARGE, 1.15, "floor", fusable=True),
    Case("m + m[0]", 2 * LARGE, 1.15, "floor"),
    Case("m + m.T", 2 * LARGE, 0.65, "peer", fusable=True),
    Case("stencil(m)", 2 * LARGE, 1.6, "floor", fusable=True),
    Case("xp.sum(a)", LARGE, 1.15, "floor"),
    Case("xp.sum(m, axis=0)", LARGE, 1.25, "floor"),
    Case("xp.sum(m, axis=1)", LARGE, 1.15, "floor"),
    Case("xp.sum(t, axis=0)", LARGE, 1.25, "floor"),
    Case("xp.sum(t, axis=1)", 1.25 * LARGE, 1.15, "floor"),
    Case("xp.var(a)", LARGE, 1.3, "floor"),
    Case("xp.argmax(m, axis=0)", LARGE, 1.4, "floor"),
    Case("xp.sum((a - b) ** 2)", 2 * LARGE, 1.15, "floor", fusable=True),
    Case("xp.sum((p[:, None] - p[None]) ** 2, axis=-1)", LARGE / 4, 0.25, "peer", fusable=True),
    Case("softmax(xp, m)", 2 * LARGE, 0.6, "peer", fusable=True),
    Case("xp.cumsum(a)", 2 * LARGE, 1.0, "peer"),
    Case("xp.cumsum(m, axis=0)", 2 * LARGE, 0.8, "peer"),
    Case("a[i]", 0, 1.1, "peer"),
    Case("a[a > 0.5]", 1.5 * LARGE, 0.6, "peer"),
    Case("xp.sort(a)", 0, 1.0, "peer"),
    Case("xp.sort(rows)", 0, 1.0, "peer"),
    Case("xp.unique(labels)", 0, 1.0, "peer"),
    Case("xp.median(a)", 0, 0.4, "peer"),
    Case("q @ q", 0, 1.05, "peer"),
    Case("xp.fft.fft2(q)", 0, 1.05, "peer"),
    Case("xp.linalg.inv(blocks)", 0, 1.1, "peer"),
    Case("s + s", 0, 1.25, "peer"),
    Case("xp.sqrt(s*s + s*s) * 2.0 + xp.exp(-s)", 0, 0.4, "peer", fusable=True),
    Case("xp.sum(s)", 0, 1.25, "peer"),
    Case("s[1:-1]", 0, 1.0, "peer"),
    Case("float(xp.sum(s))", 0, 1.1, "peer"),
]

HOST_COSTS = {
    "element read": "x[3]",
    "element read, to Python": "float(x[3])",
    "row view": "g[3]",
    "2-D slice": "g[1:-1, 1:-1]",
    "element assignment": "g[3, 4] = 1.0",
    "element copy": "x[3] = y[4]",
    "slice assignment": "x[1:-1] = y[2:]",
    "in-place update": "x += 1",
    "update of a new shape": "z[: next(lengths)] += 1",
    "element update": "g[3, 4] += g[2, 2]",
    "axpy on a row": "g[3] -= 0.5 * g[4]",
    "dot": "xp.dot(x, y)",
    "matrix-vector product": "g @ x",
    "norm": "xp.linalg.norm(x)",
}


def stencil(m):
    return m[:-2, 1:-1] + m[2:, 1:-1] + m[1:-1, :-2] + m[1:-1, 2:] - 4 * m[1:-1, 1:-1]


def softmax(xp, m):
    weights = xp.exp(m - xp.max(m, axis=1, keepdims=True))
    return weights / xp.sum(weights, axis=1, keepdims=True)


def shapes_at(size):
    """Return the shape of every input, when `a` has this many elements."""
    side = math.isqrt(size)
    width = min(side // 2, 1024)
    return dict.fromkeys("abcu", (size,)) | {
        "m": (side, side),
        "t": (size // 4, 4),
        "q": (side // 2, side // 2),
        "p": (side // 2, 16),
        "rows": (size // 4 // width, width),
        "i": (size // 4,),
        "labels": (size // 4,),
        "blocks": (max(1, 20000 * size // SIZE), 8, 8),
        "s": (1000,),
        "x": (100,),
        "y": (100,),
        "z": (10_000,),
        "g": (100, 100),
    }


class Operation:
    """An expression or an assignment, on random inputs that are known by their names."""

    helpers = (stencil, softmax)  # that the source may call

    def __init__(self, source, size=SIZE, dtype="float32", **shapes):
        self.source, self.size, self.name = source, size, source.replace("xp.", "")
        self._tree = ast.parse(source).body[0]
        names = sorted({node.id for node in ast.walk(self._tree) if isinstance(node, ast.Name)})
        shapes = shapes_at(size) | shapes
        self.shapes = {name: shapes[name] for name in names if name in shapes}
        integer = "int32" if dtype == "int32" else "int64"
        fixed = {"u": "uint8", "i": integer, "labels": integer, "blocks": "float64"}
        self.dtypes = {name: fixed.get(name, dtype) for name in self.shapes}

    def inputs(self, xp=xp_cuda):
        rng = xp.random.default_rng(0)

        def make(name, shape, dtype):
            if "int" in dtype:
                bound = {"u": 256, "i": self.size, "labels": 1000}.get(name, 2**15)
                return rng.integers(0, bound, shape, dtype)
            if dtype == "bfloat16":
                return rng.random(shape, "float32").astype(dtype)
            values = rng.random(shape, dtype)
            return values + 8 * xp.eye(8) if name == "blocks" else values

        return [make(name, shape, self.dtypes[name]) for name, shape in self.shapes.items()]

    def function(self, library):
        """Return a function of the inputs. An assignment returns the array that it changes."""
        body = f"return {self.source}"
        if not isinstance(self._tree, ast.Expr):
            body = f"{self.source}; return {self.source[0]}"
        scope = {"xp": library.namespace} | {helper.__name__: helper for helper in self.helpers}
        scope["lengths"] = itertools.count(1)
        exec(f"def operation({', '.join(self.shapes)}): {body}", scope)
        return library.compile(scope["operation"], self.source)

    def trial(self, peers, name=None, **facts):
        name, prepared = name or self.name, self.size <= SIZE
        return Trial(name, self.inputs, self.function, tuple(peers), facts, prepared=prepared)


def operations(toy):
    """Yield a plain copy, whose best rate sets the floors, and then the cases."""
    at_size = functools.partial(Operation, size=TOY_SIZE if toy else SIZE)
    yield at_size("xp.copy(a)").trial(libraries.EAGER, least_bytes=2 * LARGE)
    for case in CASES:
        facts = {key: getattr(case, key) for key in ("least_bytes", "limit", "relative_to")}
        yield at_size(case.source).trial(libraries.EAGER, **facts)
    product = at_size("q @ q", dtype="bfloat16")
    facts = {"least_bytes": 0, "limit": 1.05, "relative_to": "peer"}
    yield product.trial(libraries.EAGER, "q @ q, in bfloat16", **facts)._replace(tolerance=2**-7)


def beside_compilers(toy):
    for case in CASES:
        if case.fusable:
            yield Operation(case.source, TOY_SIZE if toy else SIZE).trial(libraries.COMPILERS)


def host_costs(toy):
    for name, source in HOST_COSTS.items():
        operation = Operation(source, dtype="float64")
        yield operation.trial(["CuPy", "NumPy"], name, source=operation.name)
