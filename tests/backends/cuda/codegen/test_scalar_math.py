"""Every elementwise operation and cast of the CUDA headers, on special and ordinary values."""

import warnings

import numpy as np
import pytest

import xp_cuda as xp
from tests.oracle import DTYPES, FLOATS, assert_same, sample, special_values
from xp_cuda._engine import materialize_all

pytestmark = pytest.mark.kernels

UFUNCS = sorted(
    {f.__name__ for f in vars(xp).values() if isinstance(f, xp.ufunc) and not f.signature}
)
POWERS = ("power", "float_power")
# CUDA's documented bounds are up to 4 ulp, and NumPy's own functions err by a few more.
INEXACT = {"cos", "cosh", "exp", "expm1", "hypot", "power", "sin", "sinh", "tan", "tanh"}
INEXACT |= {"cbrt", "exp2", "float_power"}
INEXACT |= {name for name in UFUNCS if name.startswith(("arc", "log")) and "logical" not in name}


def operands_for(name, dtype):
    values = np.concatenate([special_values(dtype), sample(24, dtype)])
    if getattr(np, name).nin == 1:
        return [
            values[values != 0] if name == "reciprocal" and values.dtype.kind in "biu" else values
        ]
    if values.dtype.kind == "c":
        values = values[::3]
    second = values[values >= 0] if name == "power" and values.dtype.kind == "i" else values
    return [grid.ravel() for grid in np.meshgrid(values, second)]


def where_numpy_is_the_oracle(name, operands):
    """Leave out the values for which the standard differs from NumPy, or neither is definite."""
    x, y = operands[0], operands[-1]
    finite = np.isfinite(x) & np.isfinite(y)
    if x.dtype.kind == "f" and name == "floor_divide":
        return ~(np.isinf(x) | np.isinf(y))
    if x.dtype.kind == "c" and name in (*POWERS, "expm1"):
        return finite
    return ~np.isnan(x) if x.dtype.kind == "c" and name == "sign" else np.ones(x.shape, bool)


def numpy_result(name, operands):
    function, dtype = getattr(np, name), operands[0].dtype
    with np.errstate(all="ignore"):
        result = function(*operands)
        if dtype.kind == "c" and name in (INEXACT | {"sqrt"}) - {"exp2"}:
            # In extended precision, because NumPy's complex log1p and expm1 lose digits.
            exact = function(*[x.astype(np.clongdouble) for x in operands]).astype(result.dtype)
            return np.where(np.isfinite(result), exact, result)
    return result


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("arity", [1, 2])
def test_ufuncs_match_numpy(dtype, arity, subtests):
    cases = {}
    for name in UFUNCS:
        if getattr(np, name).nin != arity:
            continue
        operands = operands_for(name, dtype)
        try:
            expected = numpy_result(name, operands)
        except TypeError:
            with pytest.raises(TypeError):
                getattr(xp, name)(*operands)
            continue
        cases[name] = operands, expected

    # Operations that share their inputs go into one kernel, which saves hundreds of compiles.
    uploads = {}
    results = {
        name: getattr(xp, name)(*[uploads.setdefault(x.tobytes(), xp.asarray(x)) for x in operands])
        for name, (operands, _) in cases.items()
    }
    materialize_all()
    for name, (operands, expected) in cases.items():
        with subtests.test(name):
            pair = (results[name], expected)
            for ours, theirs in zip(*pair, strict=True) if type(expected) is tuple else [pair]:
                compare(name, operands, ours.get(), theirs)


def compare(name, operands, actual, expected):
    assert actual.dtype == expected.dtype
    kept = where_numpy_is_the_oracle(name, operands)
    actual, expected = actual[kept], expected[kept]
    if expected.dtype.kind == "c" or (operands[0].dtype.kind == "c" and name == "absolute"):
        finite = np.isfinite(expected)
        np.testing.assert_array_equal(np.isfinite(actual), finite)
        if name not in POWERS:
            for part in (np.real, np.imag):  # Annex G leaves the sign open beside a NaN
                ours, theirs = part(actual[~finite]), part(expected[~finite])
                open_sign = np.isnan(expected[~finite])
                ours, theirs = (np.where(open_sign, np.abs(x), x) for x in (ours, theirs))
                np.testing.assert_allclose(ours, theirs, 1e-6)
        # Through exp(w * log(z)), a power's error grows with the size of that product.
        ulps = 256 if name in POWERS else 8
        assert_same(xp.asarray(actual[finite], device="cpu"), expected[finite], ulps)
        return
    scale = 1 if name.startswith("logaddexp") else 0
    assert_same(xp.asarray(actual, device="cpu"), expected, 8 if name in INEXACT else 0, scale)
    if expected.dtype.kind == "f" and name not in (
        "maximum",
        "minimum",
        "fmax",
        "fmin",
        "nextafter",
    ):
        zeros = (expected == 0) & (actual == 0)
        np.testing.assert_array_equal(np.signbit(actual[zeros]), np.signbit(expected[zeros]))


@pytest.mark.parametrize("source", DTYPES)
def test_casts_match_numpy(source):
    values = np.concatenate([special_values(source), sample(50, source) * 5]).astype(source)
    array = xp.asarray(values)
    with warnings.catch_warnings(action="ignore"):
        results = {target: array.astype(target) for target in DTYPES}
        xp.evaluate(*results.values())
        for target, result in results.items():
            defined = np.ones(values.shape, bool)
            if values.dtype.kind in "fc" and np.dtype(target).kind in "iu":
                limits = np.iinfo(target)  # beyond them, C leaves the result undefined
                real = values.real.astype("float64")
                defined = (real >= limits.min) & (real < limits.max)
            np.testing.assert_array_equal(
                result.get()[defined], values.astype(target)[defined], strict=True
            )


def test_signed_and_unsigned_64_bit_integers_compare_exactly():
    a, b = special_values("int64")[:, None], np.append(special_values("uint64"), np.uint64(2**63))
    for name in ("equal", "less", "greater_equal"):
        assert_same(getattr(xp, name)(a, b), getattr(np, name)(a, b))
        assert_same(getattr(xp, name)(b, a), getattr(np, name)(b, a))


@pytest.mark.parametrize("dtype", FLOATS)
def test_ldexp_takes_exponents_of_any_size(dtype):
    x = special_values(dtype)[:, None]
    for exponents in (special_values("int64"), np.arange(-1100, 1100, 7, "int32")):
        with np.errstate(all="ignore"):
            assert_same(xp.ldexp(x, exponents), np.ldexp(x, exponents))


def test_i0_on_both_sides_of_its_change_of_series():
    x = np.concatenate([special_values("float64"), np.linspace(0, 60, 241)])
    with np.errstate(all="ignore"):
        assert_same(xp.i0(x), np.i0(x), 16)


def test_logarithms_of_complex64_beside_the_unit_circle():
    circle = np.exp(1j * np.linspace(-3, 3, 4000))
    z, near = circle.astype("complex64"), (circle[1700:2300] - 1).astype("complex64")
    assert_same(xp.log(z).real, np.log(z.astype(np.clongdouble)).real.astype("float32"), 4)
    x, y = near.real.astype(np.longdouble), near.imag.astype(np.longdouble)
    assert_same(xp.log1p(near).real, (np.log1p(2 * x + x * x + y * y) / 2).astype("float32"), 8)


def test_fractional_powers_of_complex64():
    rng = np.random.default_rng(0)
    z = sample(4000, "complex128") * 2.0 ** (rng.integers(-45, 45, 4000) * rng.integers(0, 2, 4000))
    z[:4] = complex(-2, 0), complex(-2, -0.0), 3j, 1
    w = rng.uniform(-18, 18, 4000) + 1j * rng.uniform(-3, 3, 4000) * rng.integers(0, 2, 4000)
    z, w = z.astype("complex64"), w.astype("complex64")
    with np.errstate(all="ignore"):
        expected = (z.astype(complex) ** w).astype("complex64")
    actual, finite = xp.power(z, w).get(), np.isfinite(expected)
    assert_same(xp.asarray(actual[finite], device="cpu"), expected[finite], 4)
    assert not np.isfinite(actual[~finite]).any()


def test_representable_powers_are_exact():
    bases, exponents = np.arange(1, 11)[:, None], np.arange(16)
    assert_same(xp.asarray(bases * 1.0) ** exponents, (bases**exponents).astype("float64"))
    assert_same(10.0 ** -xp.arange(1.0, 23), np.array([float(f"1e-{k}") for k in range(1, 23)]))


@pytest.mark.parametrize(
    "name", ["sqrt", "log", "arcsin", "arccos", "arctanh", "exp", "cosh", "tanh"]
)
@pytest.mark.parametrize(
    ("dtype", "parts"),
    [
        ("complex64", [1e-42, 1e-25, 1e-9, 1.0, 11.0, 88.9, 180.0, 1e17, 1e25, 3.3e38]),
        ("complex128", [1e-310, 1e-200, 1e-9, 1.0, 709.9, 1e200, 1.7e308]),
    ],
)
def test_complex_functions_at_extreme_sizes(name, dtype, parts):
    z = np.array([complex(s * re, im) for re in parts for im in parts for s in (1, -1)], dtype)
    with np.errstate(all="ignore"):
        expected = getattr(np, name)(z.astype(complex)).astype(dtype)
    finite = np.isfinite(expected)
    assert_same(getattr(xp, name)(z[finite]), expected[finite], 8)


@pytest.mark.parametrize(
    "name",
    [*sorted(INEXACT - {*POWERS, "cbrt", "hypot", "arctan2", "logaddexp", "logaddexp2"}), "sqrt"],
)
def test_complex_special_values_beside_extreme_sizes(name):
    sizes = [5e-324, 1e-200, 1430.0, 1e154, 1.7e308]
    pairs = [
        (s * a, t * b) for a in (np.inf, np.nan) for b in sizes for s in (1, -1) for t in (1, -1)
    ]
    z = np.array([complex(*pair[::step]) for pair in pairs for step in (1, -1)])
    compare(name, [z], getattr(xp, name)(z).get(), numpy_result(name, [z]))
