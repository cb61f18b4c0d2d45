"""Single operations, their inputs and their targets."""

from typing import NamedTuple

import numpy as np

LARGE = 4 * 2**26  # bytes in each of a, b, c, m and t


class Case(NamedTuple):
    source: str
    least_bytes: float  # that it must move, which sets its floor; 0 if it has none
    limit: float
    relative_to: str  # "floor", or "peer": the fastest other library


CASES = [
    Case("a + b", 3 * LARGE, 1.1, "floor"),
    Case("u + u", LARGE / 2, 1.25, "floor"),
    Case("xp.sqrt(a*a + b*b) * 2.0 + xp.exp(-c)", 4 * LARGE, 1.15, "floor"),
    Case("m + m[0]", 2 * LARGE, 1.15, "floor"),
    Case("m + m.T", 2 * LARGE, 0.65, "peer"),
    Case("stencil(m)", 2 * LARGE, 1.6, "floor"),
    Case("xp.sum(a)", LARGE, 1.15, "floor"),
    Case("xp.sum(m, axis=0)", LARGE, 1.25, "floor"),
    Case("xp.sum(m, axis=1)", LARGE, 1.15, "floor"),
    Case("xp.sum(t, axis=0)", LARGE, 1.25, "floor"),
    Case("xp.sum(t, axis=1)", 1.25 * LARGE, 1.15, "floor"),
    Case("xp.var(a)", LARGE, 1.3, "floor"),
    Case("xp.argmax(m, axis=0)", LARGE, 1.4, "floor"),
    Case("xp.sum((a - b) ** 2)", 2 * LARGE, 1.15, "floor"),
    Case("xp.sum((p[:, None] - p[None]) ** 2, axis=-1)", LARGE / 4, 0.25, "peer"),
    Case("softmax(xp, m)", 2 * LARGE, 0.6, "peer"),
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
    Case("xp.sqrt(s*s + s*s) * 2.0 + xp.exp(-s)", 0, 0.4, "peer"),
    Case("xp.sum(s)", 0, 1.25, "peer"),
    Case("s[1:-1]", 0, 1.0, "peer"),
    Case("float(xp.sum(s))", 0, 1.1, "peer"),
]


def stencil(m):
    return m[:-2, 1:-1] + m[2:, 1:-1] + m[1:-1, :-2] + m[1:-1, 2:] - 4 * m[1:-1, 1:-1]


def softmax(xp, m):
    weights = xp.exp(m - xp.max(m, axis=1, keepdims=True))
    return weights / xp.sum(weights, axis=1, keepdims=True)


def inputs():
    rng = np.random.default_rng(0)
    shapes = {"a": 2**26, "b": 2**26, "c": 2**26, "m": (8192, 8192), "t": (2**24, 4)}
    shapes |= {"q": (4096, 4096), "p": (4096, 16), "s": 1000, "rows": (16384, 1024)}
    return {name: rng.random(shape, np.float32) for name, shape in shapes.items()} | {
        "u": rng.integers(0, 256, 2**26, np.uint8),
        "i": rng.integers(0, 2**26, 2**24),
        "labels": rng.integers(0, 1000, 2**24),
        "blocks": rng.random((20000, 8, 8)) + 8 * np.eye(8),
    }
