"""Logarithms, roots and hypot give a result exactly where it can be held, and round the rest."""

import numpy as np
import pytest

import xp_cuda as xp
from tests.oracle import FLOATS, assert_same, sample, special_values

pytestmark = pytest.mark.kernels

each_float = pytest.mark.parametrize("dtype", FLOATS)


def held(dtype, *columns):
    """Keep the rows of integers that the dtype holds, up to a power of two."""
    columns = np.array(columns, np.longdouble)
    with np.errstate(all="ignore"):
        return columns[:, (columns.astype(dtype) == columns).all(0)].astype(dtype)


def scales(dtype, step):
    info = np.finfo(dtype)
    exponents = np.arange(info.minexp - info.nmant, info.maxexp, step)
    return np.ldexp(np.longdouble(1), exponents)[:, None]


@each_float
def test_logarithms(dtype):
    info = np.finfo(dtype)
    exponents = np.arange(info.minexp - info.nmant, info.maxexp)
    powers = np.ldexp(1.0, exponents).astype(dtype)
    assert_same(xp.log2(xp.asarray(powers)), exponents.astype(dtype))
    assert_same(2 ** xp.asarray(exponents.astype(dtype)), powers)
    assert_same(xp.exp2(xp.asarray(exponents.astype(dtype))), powers)
    exponents = np.arange(int(np.log10(info.tiny)), int(np.log10(info.max)) + 1)
    powers = np.array([f"1e{k}" for k in exponents], dtype)
    assert_same(xp.log10(xp.asarray(powers)), exponents.astype(dtype))
    assert_same(10 ** xp.asarray(exponents.astype(dtype)), powers, ulps=1)


def test_the_idioms_that_count_digits():
    assert int(xp.log2(8)) == 3 and float(xp.ceil(xp.log10(0.01))) == -2
    n = np.unique([base**k + d for base in (2, 3, 10) for k in range(1, 15) for d in (-1, 0, 1)])
    for name in ("log2", "log10"):
        assert_same(xp.floor(getattr(xp, name)(xp.asarray(n))), np.floor(getattr(np, name)(n)))
    assert_same(xp.log(xp.asarray([1, np.e])), np.array([0.0, 1.0]))
    for base in (2, 3, 5, 10):
        powers = float(base) ** np.arange(1, 19)
        assert_same(xp.log(xp.asarray(powers)) / xp.log(base), np.log(powers) / np.log(base))


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
def test_complex_logarithms(dtype):
    k = np.arange(1, 10)
    assert_same(xp.log2(xp.asarray(-(2**k), dtype)).real, k.astype(np.finfo(dtype).dtype))
    assert_same(xp.log10(xp.asarray(10**k * 1j, dtype)).real, k.astype(np.finfo(dtype).dtype))


@each_float
def test_cube_roots(dtype):
    roots = (np.arange(-300, 301) * scales(dtype, 7 if dtype == "float64" else 1)).ravel()
    roots, cubes = held(dtype, roots, roots**3)
    assert_same(xp.cbrt(xp.asarray(cubes)), roots)


@each_float
@pytest.mark.parametrize(("up", "down"), [(1, 4), (3, 2), (3, 4), (-1, 2), (5, 2), (1, 8)])
def test_fractional_powers(dtype, up, down):
    roots = (np.arange(1, 200) * np.longdouble(2) ** np.arange(-20, 21, 4)[:, None]).ravel()
    bases, powers = held(dtype, roots**down, roots**up)
    assert_same(xp.asarray(bases) ** (up / down), powers)


def test_a_third_as_a_power():
    cubes = np.arange(1.0, 12) ** 3
    assert_same(
        xp.asarray(cubes) ** (1 / 3), (cubes.astype(np.longdouble) ** (1 / 3)).astype(float)
    )


def triples(dtype):
    m, n = np.triu_indices(70, 1)
    return held(
        dtype,
        *[(side * scales(dtype, 29)).ravel() for side in (n**2 - m**2, 2 * m * n, n**2 + m**2)],
    )


@each_float
def test_hypot(dtype):
    a, b, c = triples(dtype)
    assert_same((xp.hypot(xp.asarray(a), -b), xp.hypot(xp.asarray(b), a)), (c, c))
    if dtype != "float16":
        assert_same(abs(xp.asarray(a + 1j * b)), c)


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
def test_complex_square_roots(dtype):
    roots = (np.arange(1, 40) + 1j * np.arange(-40, 40)[:, None]).astype(dtype)
    squares = xp.asarray(roots * roots)
    assert_same((xp.sqrt(squares), squares**0.5), (roots, roots))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("name", ["log2", "log10", "cbrt", "hypot", "power"])
def test_other_results_are_within_a_little_over_half_an_ulp(dtype, name):
    rng = np.random.default_rng(0)
    x = np.concatenate([rng.uniform(0.5, 2, 6000), np.exp(rng.uniform(-16, 16, 6000))])
    operands = np.array([x, rng.uniform(-4, 4, x.size)], dtype)[: getattr(np, name).nin]
    exact = getattr(np, name)(*operands.astype(np.longdouble))
    actual = getattr(xp, name)(*xp.asarray(operands)).get()
    assert (abs(actual - exact) / abs(np.spacing(exact.astype(dtype)))).max() < 0.6


@pytest.mark.parametrize("largest", [4, 70, 1100])
def test_whole_powers_of_float32_over_its_range(largest):
    rng = np.random.default_rng(0)
    n = (rng.integers(2, largest + 1, 12000) * rng.choice([-1, 1], 12000)).astype("float32")
    x = (2 ** (rng.uniform(-126, 127.9, n.size) / n) * rng.choice([-1, 1], n.size)).astype("f")
    exact = x.astype(np.longdouble) ** n
    errors = (xp.power(*xp.asarray([x, n])).get() - exact) / np.spacing(exact.astype("float32"))
    assert abs(errors).max() < 0.6


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_the_sign_of_a_nan(dtype):
    host = np.copysign(np.array([np.nan, np.nan, 2, 0], dtype), np.array([1, -1, -1, 1], dtype))
    for name in ("absolute", "fabs", "negative"):
        ours = getattr(xp, name)(xp.asarray(host))
        assert np.signbit(ours.get()).tolist() == np.signbit(getattr(np, name)(host)).tolist()


def test_a_cube_in_single_precision_is_rounded_from_double():
    x = np.append(sample(500, "float32") * 1e3, special_values("float32"))
    with np.errstate(all="ignore"):
        expected = (x.astype(float) * x * x).astype("float32")
    assert_same(xp.asarray(x) ** 3, expected)
