"""What holds when terms are taken in order must hold when they are taken in parallel."""

import numpy as np
import pytest

import xp_cuda as xp
from tests.oracle import agree, assert_same, forget_plans, sample
from xp_cuda._backends.cuda.codegen import plans
from xp_cuda._core.device import backend_for

pytestmark = pytest.mark.kernels

# Rows in one turn of a warp, in several, in one tile and in many; columns whole and in segments.
SCANS = [((40, 29), 1), ((9, 511), 1), ((3, 1000), 1), ((140_001,), 0), ((50, 300), 0)]
SCANS += [((9000, 2), 0), ((700, 40), 0)]


def weights(shape, dtype):
    """Of very different sizes, and most of them zero."""
    rng = np.random.default_rng(0)
    return (rng.random(shape) ** 12 * (rng.random(shape) < 0.3)).astype(dtype)


def assert_follows(totals, terms, axis, neutral, direction):
    steps = direction * np.diff(totals.get(), axis=axis)
    assert (steps >= 0).all()
    assert not steps[np.delete(terms, 0, axis) == neutral].any()


@pytest.mark.parametrize(("shape", "axis"), SCANS)
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_sum_of_weights_never_falls_and_stands_still_at_a_zero(shape, axis, dtype):
    w = weights(shape, dtype)
    totals = xp.cumsum(xp.asarray(w), axis)
    assert_follows(totals, w, axis, 0, 1)
    assert_same(totals, np.cumsum(w, axis, np.longdouble).astype(dtype), 32)


@pytest.mark.usefixtures("slow_doubles")
@pytest.mark.parametrize(
    ("shape", "axis"),
    [
        *[((3, 1001), 1), ((1, 140_001), 1), ((9000, 2), 0), ((700, 41), 0), ((9, 4000), 0)],
        *[pytest.param((4096, 4099), axis, marks=pytest.mark.large) for axis in (0, 1)],
        pytest.param((5_000_003, 3), 0, marks=pytest.mark.large),
    ],
)
def test_sums_in_pairs_keep_their_order_and_their_digits(shape, axis):
    w = weights(shape, "float32")
    ties = np.where(w > 1e-9, np.float32(2**-24), w * np.float32(2**-20))
    np.moveaxis(ties, axis, 0)[0] = 1
    for terms, direction in (w, 1), (-w, -1), (ties, 1):
        totals = xp.cumsum(xp.asarray(terms), axis)
        assert_follows(totals, terms, axis, 0, direction)
        assert_same(totals, np.cumsum(terms, axis, float).astype("float32"), 1)
    signed = sample(shape, "float32")
    expected = signed.cumsum(axis, float).astype("float32")
    assert_same(xp.asarray(signed).cumsum(axis), expected, 1, 1e-4)


@pytest.mark.usefixtures("slow_doubles")
@pytest.mark.parametrize("order", ["C", "F"])
def test_sums_in_pairs_through_special_values(order):
    a = np.round(sample((20, 1001), "float32"))
    a[:, :400], a[0, 500], a[0, 700] = -0.0, np.inf, np.nan
    a[1, 400:700] = 0
    a[1, 600:604] = 3e38, 3e38, -3e38, -3e38
    a[2] *= np.float32(2**-145)
    with np.errstate(all="ignore"):
        expected = a.cumsum(1, float).astype("float32")
    totals = xp.asarray(a).cumsum(1) if order == "C" else xp.asarray(a.T.copy()).cumsum(0).T
    assert_same(totals, expected)
    assert_same(xp.signbit(totals[:, :500]), np.signbit(expected[:, :500]))


@pytest.mark.usefixtures("slow_doubles")
@pytest.mark.parametrize("shape", [(140_001,), (700, 40)])
def test_a_sum_in_pairs_does_not_depend_on_the_width_of_its_loads(shape):
    spaced = xp.asarray(sample((*shape, 2), "float32"))[..., 0]
    assert_same(spaced.cumsum(0), xp.asarray(spaced.get().copy()).cumsum(0).get())


@pytest.mark.parametrize(("shape", "axis"), SCANS)
def test_a_product_of_probabilities_never_rises(shape, axis):
    p = 1 - weights(shape, "float64") / 100
    totals = xp.cumprod(xp.asarray(p), axis)
    assert_follows(totals, p, axis, 1, -1)
    assert_same(totals, np.cumprod(p, axis, np.longdouble).astype(float), 1024)


@pytest.mark.parametrize("shape", [(1024 * (1024 + 70),), (40_000, 2), (20_000, 4)])
def test_weights_through_every_level(shape, monkeypatch):
    backend = backend_for(None)
    monkeypatch.setattr(plans, "MAX_SPLIT_TILES", 1 << 20)
    monkeypatch.setattr(backend.gpu, "multiprocessors", 1 << 20)  # asks for the smallest parts
    forget_plans(monkeypatch)
    w = weights(shape, "float64")
    totals = xp.cumsum(xp.asarray(w), 0)
    assert_follows(totals, w, 0, 0, 1)
    assert_same(totals, np.cumsum(w, 0, np.longdouble).astype(float), 64)


def test_cumulative_weights_serve_as_bins():
    w = weights(50_000, "float64")
    draws = np.linspace(0, w.sum(), 1000, endpoint=False)
    assert w[xp.digitize(draws, xp.cumsum(xp.asarray(w))).get()].all()


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex128"])
@pytest.mark.parametrize("length", [300, 1000, 40_000])
def test_a_product_that_starts_at_zero_stays_there(dtype, length):
    def program(np, a):
        columns = np.stack([a, a], 1)
        return a.prod(), a.cumprod(), columns.prod(0), columns.cumprod(0), np.nanprod(a)

    agree(program, np.arange(length, dtype=dtype))


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
@pytest.mark.parametrize("pairs", [3, 2000, 20_000])
def test_factors_that_cancel_do_not_overflow(dtype, pairs):
    alternating = np.array([2.0**700, -(2.0**-700)] * pairs, dtype)
    agree(lambda np, a: (a.prod(), a.cumprod(), a[::-1].prod(), a[1:].cumprod()), alternating)
    swinging = np.array([2.0**-1000, 2.0**1000, 2.0**1000, 2.0**-1000] * pairs, dtype)
    agree(lambda np, a: (a.prod(), a.cumprod(), np.stack([a, a], 1).cumprod(0)), swinging)


def test_products_still_overflow_and_underflow():
    for terms in (np.arange(1.0, 3000), 0.5 * np.ones(3000), [-2, np.inf, 3], [0, np.inf, 1]):
        agree(lambda np, a: (a.prod(), a.cumprod()), np.array(terms), ulps=64)


@pytest.mark.parametrize("length", [3, 100, 40_000])
@pytest.mark.parametrize("place", [0, -1])
def test_a_variance_is_finite_wherever_numpys_is(length, place):
    for outlier in (1e154, -1.3e154, 1e160):
        a = sample(length)
        a[place] = outlier
        agree(lambda np, a: (a.std(), np.stack([a, a], 1).var(0)), a, ulps=4096)


@pytest.mark.parametrize("length", [3, 100, 300_000])
def test_a_variance_of_float32_keeps_its_digits_and_its_range(length):
    noise, first = sample(length).astype(float), np.arange(length) == 0
    rows = [noise + 1e6, 0.3 * first, 1e4 * first + noise, noise * 1e-18, noise * 1e18]
    rows += [np.sort(noise), 0 * noise + 3e38, 3e38 * np.sign(noise - noise.mean()), 2e19 * first]
    for a in np.array(rows, "float32"):
        exact = np.var(a.astype(float))
        with np.errstate(over="ignore"):
            assert_same(xp.var(xp.asarray(a)), exact.astype("float32"), 2)
        assert_same(xp.var(xp.asarray(a), dtype=float), exact, 1 << 20)


def test_variances_down_long_columns():
    """NumPy adds the rows in order, which at this length can cost it a hundred ulps."""
    host = sample((2897, 300))
    exact = np.var(host.astype(np.longdouble), 0, ddof=3).astype(float)
    assert_same(xp.nanvar(xp.asarray(host), 0, correction=3), exact, 16)
