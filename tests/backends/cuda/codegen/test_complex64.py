"""complex64's functions use no doubles, so they are swept densely against NumPy's complex128."""

import numpy as np
import pytest

import xp_cuda as xp
from tests.oracle import assert_same

pytestmark = pytest.mark.kernels

NAMES = [
    "absolute", "arccos", "arccosh", "arcsin", "arcsinh", "arctan", "arctanh", "cos", "cosh", "exp",
    "expm1", "log", "log10", "log1p", "log2", "sin", "sinh", "sqrt", "tan", "tanh",
]  # fmt: skip


def points(count):
    """Any bits, the usual sizes, and beside the branch points, the poles and each overflow."""
    rng = np.random.default_rng(0)

    def decades(low, high):
        return rng.choice([-1, 1], count) * 10 ** rng.uniform(low, high, count)

    circle = np.exp(1j * rng.uniform(-4, 4, count))
    parts = [
        rng.integers(2**32, size=2 * count, dtype="uint32").view("complex64"),
        decades(-3, 2.4) + 1j * decades(-3, 2.4),
        decades(-45, -25) + 1j * decades(-45, -25),
        np.sign(circle.real) + decades(-8, -1) + 1j * decades(-30, 0),
        np.pi / 2 * rng.integers(-99, 99, count) + decades(-8, -1) + 1j * decades(-30, 0),
        decades(1.8, 2.3) + 1j * decades(-45, 1),
        circle,
        circle - 1,
    ]
    z = np.concatenate(parts, dtype="complex64")
    z = z[np.isfinite(z)]
    return np.concatenate([z, 1j * z])


def in_double(name, z):
    """NumPy's log1p loses digits near zero."""
    exact = getattr(np, name)(z)
    if name == "log1p":
        near = abs(z) < 0.5
        exact.real[near] = np.log1p(z.real * (2 + z.real) + z.imag**2)[near] / 2
    return exact


@pytest.mark.parametrize("count", [1000, pytest.param(250_000, marks=pytest.mark.large)])
@pytest.mark.parametrize("name", NAMES)
def test_finite_arguments(name, count):
    with np.errstate(all="ignore"):
        z = points(count)
        actual = getattr(xp, name)(xp.asarray(z)).get()
        expected = in_double(name, z.astype(complex)).astype(actual.dtype)
    finite = np.isfinite(expected)
    assert_same(xp.asarray(actual[finite], device="cpu"), expected[finite], 8)
    for part in (np.real, np.imag):
        infinite = np.isinf(part(expected))
        np.testing.assert_array_equal(part(actual)[infinite], part(expected)[infinite])
        np.testing.assert_array_equal(np.isfinite(part(actual)), ~infinite)
