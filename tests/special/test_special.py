"""`xp_cuda.special` against SciPy, and against mpmath's values where SciPy loses digits."""

import inspect
import itertools
import pickle
import sys

import numpy as np
import pytest
import scipy.special

import xp_cuda as xp
from tests.oracle import assert_same, kernels_run_by, run_python
from tests.special.samples import IN_PAIRS

SIZE = 4096  # of every input, so that a function needs one kernel for each dtype
rng = np.random.default_rng(0)


def even(low, high):
    return rng.uniform(low, high, SIZE)


def decades(low, high):
    return 10 ** even(low, high)


def mixed(*samples):
    return np.choose(rng.integers(len(samples), size=SIZE), samples)


def deviations():
    return mixed(even(-3, 3), even(-35, 35))


def gamma_arguments(scale=1):
    a = mixed(decades(-10, 0), decades(-1, 3))
    x = (a + 0.3) * np.exp(np.minimum(deviations() / np.sqrt(a + 0.5), 8))
    return scale * a, scale * x


def beta_arguments():
    a, b = (mixed(decades(-8, 0), decades(-1, 3), decades(1, 4)) for _ in range(2))
    spread = np.sqrt(1 / (a + 0.5) + 1 / (b + 0.5))
    return a, b, scipy.special.expit(np.log((a + 0.3) / (b + 0.3)) + deviations() * spread)


def fisher_arguments():
    return decades(-1, 3), decades(-1, 3), mixed(decades(-0.5, 0.5), decades(-2, 2))


REALS = mixed(even(-6, 6), even(-40, 40), even(-700, 700), decades(-300, 300), -decades(-300, 300))
POSITIVE = mixed(even(0, 3), even(0, 30), even(0, 700), decades(-300, 300))
UNIT = mixed(even(0, 1), decades(-300, 0), 1 - decades(-16, 0), 0.5 + decades(-16, -1))
AMONG_POLES = mixed(even(-30, 30), even(-170, 170), decades(-300, 300), -decades(-300, 0))
WAVES = mixed(even(0, 8), even(8, 100), decades(-300, 0), decades(2, 5))
SIGNS = rng.choice([-1, 1], SIZE)

# Functions, their inputs, and the relative and absolute bounds, which docs/special.md repeats.
# A bound covers SciPy's error and that which CUDA documents: up to 10 ulp, more for lgamma among
# its negative zeros, and 5e-12 absolute for Bessel functions beyond 8. SciPy's psi is poor near
# its poles, and its beta tails below 1e-250: EXACT has cases of both.
BOUNDS = [
    ("erf expit log_expit", [REALS], 4e-15, 0),
    ("erfc erfcx ndtr log_ndtr", [REALS], 5e-13, 0),
    ("erfinv", [UNIT * SIGNS], 4e-15, 0),
    ("erfcinv", [2 * UNIT], 4e-15, 0),
    ("ndtri logit", [UNIT], 4e-15, 0),
    ("entr", [POSITIVE], 4e-15, 0),
    ("xlogy xlog1py", [REALS, POSITIVE], 4e-15, 0),
    ("rel_entr", [POSITIVE, mixed(POSITIVE[::-1], POSITIVE * (1 + decades(-15, 0)))], 4e-15, 0),
    ("gamma rgamma gammasgn", [AMONG_POLES], 1e-14, 0),
    ("gammaln", [AMONG_POLES], 1e-14, 5e-14),
    ("psi", [mixed(POSITIVE, np.floor(even(-170, 0)) + even(0.05, 0.95))], 1e-14, 1e-14),
    ("beta", [mixed(decades(-8, 2.3), even(-20, 20)) for _ in range(2)], 2e-12, 0),
    ("betaln", [mixed(decades(-8, 2.3), even(-20, 20)) for _ in range(2)], 1e-13, 2e-12),
    ("gammainc gammaincc", gamma_arguments(), 5e-12, 0),
    ("chdtr chdtrc", gamma_arguments(scale=2), 5e-12, 0),
    ("betainc betaincc", beta_arguments(), 2e-12, 1e-250),
    ("stdtr", [decades(-2, 10), mixed(deviations(), SIGNS * decades(-2, 100))], 2e-12, 0),
    ("fdtr fdtrc", fisher_arguments(), 2e-12, 1e-250),
    ("j0 j1", [WAVES * SIGNS], 4e-15, 6e-12),
    ("y0 y1", [WAVES], 4e-15, 6e-12),
    ("i0 i1 i0e i1e", [REALS], 5e-15, 0),
    ("k0 k1 k0e k1e", [POSITIVE], 5e-15, 0),
]
CASES = {name: rest for names, *rest in BOUNDS for name in names.split()}
NAMES = sorted(CASES)  # test_general.py has the others
UFUNCS = [x for x in xp.special.__all__ if isinstance(getattr(xp.special, x), xp.ufunc)]

# Computed with mpmath, to 80 digits.
EXACT = [
    ("gammainc", (1e6, 994e3), 9.178900262302024e-10),
    ("gammainc", (1e8, 9.99e7), 7.369931066896994e-24),
    ("gammainc", (1e10, 9.997e9), 4.484309533409099e-198),
    ("betainc", (1e9, 3e9, 0.2499), 1.2629486023619464e-48),
    ("betainc", (1e12, 2.5, 1 - 2**-35), 2.84997635327586e-11),
    ("betaln", (1e8, 700), -9011.079215317273),
    ("betaln", (3, 1e9), -61.47665033327929),
    ("betaln", (-2.5, 1e7), 40.23899497339808),
    ("fdtrc", (10, 1e8, 1.5), 0.13206187542827388),
    ("fdtrc", (3, 1e12, 40), 7.71679038295726e-26),
    ("fdtrc", (1e8, 0.5, 1e300), 7.801245007160801e-76),
    ("stdtr", (1, -1e-8), 0.49999999681690116),
    ("stdtr", (1, -1e200), 3.1830988618379067e-201),
    ("stdtr", (1e12, -30), 4.906714922964663e-198),
    (
        "betainc",
        (464.8641966446563, 26.73560885889519, 0.20700901987905523),
        1.4883479607139995e-278,
    ),
    ("fdtrc", (66.61267096993485, 874.7617993567675, 56.42231058260553), 2.3203731980139796e-270),
    ("gammasgn", (-3053062280920.7803,), -1),
    ("psi", (-20.9986601365772,), -743.2722379127146),
    ("psi", (-2.997665027317616,), -427.007398533938),
]


def computed(name, operands, dtype="float64"):
    """Return our result, and SciPy's in double precision, rounded."""
    with np.errstate(all="ignore"):
        operands = [np.resize(x, SIZE).astype(dtype) for x in operands]
        expected = getattr(scipy.special, name)(*[x.astype(float) for x in operands]).astype(dtype)
    actual = getattr(xp.special, name)(*map(xp.asarray, operands))
    assert actual.dtype == dtype
    return actual.get(), expected


def assert_within_bounds(name, actual, expected):
    _, relative, absolute = CASES[name]
    if actual.dtype == np.float32:
        relative, floor = 2.0**-23, 2.0**-149
    else:
        floor = 1e-300  # SciPy underflows early
    actual, expected = actual.astype(float), expected.astype(float)
    np.testing.assert_allclose(actual, expected, relative, max(absolute, floor))


@pytest.mark.kernels
@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("name", NAMES)
def test_accuracy(name, dtype):
    assert_within_bounds(name, *computed(name, CASES[name][0], dtype))


def single_arguments(seed):
    """Any bits, the usual ranges, and the neighbours of each zero and each change of formula."""
    draws = np.random.default_rng(seed)
    marks = np.float32([2**-40, 0.002482, 0.5, 1, 1.4616321, 2, 2.4570247, 3, 8, 32])
    beside = marks.view("int32")[:, None] + np.arange(-50, 50, dtype="int32")
    parts = [draws.integers(2**32, size=1096, dtype="uint32"), beside.ravel()]
    usual = draws.uniform(-1, 1, (500, 4)) * [1, 4, 16, 110]
    return np.concatenate([*(x.view("float32") for x in parts), usual.ravel()], dtype="float32")


@pytest.mark.kernels
@pytest.mark.parametrize("name", [name for name in IN_PAIRS if name not in ("j0", "j1")])
def test_accuracy_over_the_range_of_float32(name):
    for seed in range(4):
        with np.errstate(all="ignore"):
            x = single_arguments(seed) * (-1) ** seed
            y = x * 1.001 if seed < 2 else np.roll(x, 700)
        assert_within_bounds(name, *computed(name, [x, y][: len(CASES[name][0])], "float32"))


@pytest.mark.kernels
@pytest.mark.parametrize("order", [0, 1])
def test_float32_waves_keep_their_digits_beside_their_zeros(order):
    """Against our float64, since SciPy's phase is rounded, which shows from 1e5 up."""
    zeros = scipy.special.jn_zeros(order, 40), np.pi * (333_750 + np.arange(40) + order / 2 - 0.25)
    marks = np.concatenate([*zeros, [2**20]], dtype="float32").view("int32")
    steps = np.unique(np.geomspace(1, 999, 30).astype("int32"))
    beside = (marks[:, None] + np.concatenate([steps, 1 - steps])).view("float32")
    x = xp.asarray(np.concatenate([beside.ravel(), single_arguments(0)]))
    function = getattr(xp.special, f"j{order}")
    for signed in (x, -x):
        assert_same(function(signed), function(signed.astype(float)).get().astype("float32"), 1)


@pytest.mark.large
@pytest.mark.parametrize("name", [name for name in IN_PAIRS if len(CASES[name][0]) == 1])
def test_every_float32_is_within_an_ulp_of_our_float64(name):
    function = getattr(xp.special, name)
    for start in range(0, 2**32, 2**28):
        x = xp.arange(start, start + 2**28).astype("uint32").view("float32")
        single, double = function(x), function(x.astype(float)).astype("float32")
        close = abs(single - double) <= xp.maximum(2.0**-23 * abs(double), 2.0**-149)
        wrong = ~(close | (single == double) | (xp.isnan(single) & xp.isnan(double)))
        assert x[wrong][:5].tolist() == []


@pytest.mark.kernels
def test_factorials_are_exact_in_float32():
    np.testing.assert_array_equal(*computed("gamma", [np.arange(1, 15)], "float32"))


@pytest.mark.kernels
@pytest.mark.parametrize("name", NAMES)
def test_special_values(name):
    values = [-np.inf, -3, -2, -1.5, -1, -0.0, 0, 0.5, 1, 2, 3, np.inf, np.nan]
    operands = np.transpose(list(itertools.product(values, repeat=len(CASES[name][0]))))
    assert_within_bounds(name, *computed(name, operands))


@pytest.mark.kernels
@pytest.mark.parametrize("name", ["beta", "betaln"])
def test_a_pole_is_cancelled_only_within_the_range_of_an_int(name):
    pairs = [(-3e18, 1e18), (1e9, -3e9), (1 - 2**31, 5), (5, 1 - 2**31), (-9, 5)]
    assert_within_bounds(name, *computed(name, np.transpose(pairs)))


@pytest.mark.kernels
@pytest.mark.parametrize(("name", "arguments", "exact"), EXACT)
def test_extreme_parameters(name, arguments, exact):
    actual, _ = computed(name, arguments)
    np.testing.assert_allclose(actual, exact, 5e-13)


@pytest.mark.kernels
@pytest.mark.parametrize("name", ["gammainc", "chdtr", "betainc", "fdtr"])
def test_tails_sum_to_one_at_any_scale(name):
    operands = [mixed(decades(-300, 300), decades(-20, 20)) for _ in CASES[name][0]]
    if name == "betainc":
        operands[-1] = UNIT
    lower, upper = computed(name, operands)[0], computed(f"{name}c", operands)[0]
    assert min(lower.min(), upper.min()) >= 0 and max(lower.max(), upper.max()) <= 1
    np.testing.assert_allclose(lower + upper, 1, 5e-13)


@pytest.mark.kernels
def test_functions_of_every_header_fuse_into_a_reduction():
    def program(special, x):
        terms = special.gammaln(x) + special.stdtr(3, x) * special.k0(x)
        return (terms + special.ndtr(special.expit(x)) + special.i0(x)).sum()

    host = np.linspace(0.1, 3, 100)
    x, results = xp.asarray(host), []
    assert kernels_run_by(lambda: results.append(program(xp.special, x))) == 1
    assert_same(results[0], program(scipy.special, host), ulps=64)


@pytest.mark.parametrize(
    ("name", "operands", "result"),
    [
        *[("erf", [kind], "float32") for kind in ("bool", "int8", "uint16", "float16", "float32")],
        *[("erf", [kind], "float64") for kind in ("int32", "uint64", "float64", 1, 1.0)],
        ("logit", ["float32"], "float32"),
        ("logit", ["int8"], "float64"),
        ("xlogy", [2.0, "float32"], "float32"),
        ("xlogy", [2.0, "int8"], "float64"),
        ("xlogy", [2, "int8"], "float32"),
        ("xlogy", [2, "bool"], "float64"),
        ("xlogy", ["int32", "float32"], "float64"),
        ("fdtr", ["int16", "uint16", 2], "float32"),
        ("fdtr", ["int8", 2.0, "float32"], "float32"),
    ],
)
def test_promotion_is_that_of_scipy_1_18(name, operands, result):
    operands = [xp.ones(0, x) if isinstance(x, str) else x for x in operands]
    assert getattr(xp.special, name)(*operands).dtype == result


def test_ufunc_keywords_and_methods():
    host, xlogy = np.array([1, 2, 3], "int32"), scipy.special.xlogy
    x, out = xp.asarray(host), xp.zeros(3)
    assert xp.special.xlogy(2, x, out=out, where=x > 2) is out
    assert_same(out, np.array([0, 0, xlogy(2.0, 3.0)]), ulps=4)
    assert_same(xp.special.xlogy(x, x, dtype="float32"), xlogy(host, host).astype("f"), ulps=1)
    assert_same(xp.special.xlogy.outer(x, x), xlogy.outer(host, host), ulps=4)
    with pytest.raises(TypeError, match="does not support reduce"):
        xp.special.xlogy.reduce(x)


def test_unsupported_types_are_refused():
    x = xp.ones(2)
    with pytest.raises(TypeError, match="psi does not support complex input"):
        xp.special.psi(x * 1j)
    with pytest.raises(TypeError, match="xlogy does not support complex input"):
        xp.special.xlogy(1j, x)
    with pytest.raises(TypeError, match="only the loops"):
        xp.special.erf(x, dtype="float16")
    with pytest.raises(TypeError, match="Cannot cast"):
        xp.special.erf(x, out=xp.ones(2, int))
    with pytest.raises(TypeError, match="Cannot cast"):
        xp.special.erf(x, signature="f->f", casting="safe")


@pytest.mark.parametrize("name", UFUNCS)
def test_introspection(name):
    ours, theirs = getattr(xp.special, name), getattr(scipy.special, name)
    assert isinstance(ours, xp.ufunc) and pickle.loads(pickle.dumps(ours)) is ours
    assert (ours.__name__, ours.nin) == (theirs.__name__, theirs.nin)
    # SciPy's complex polynomials take their degree as a float.
    assert {x for x in ours.types if x[0] != "l" or x.islower()} <= set(theirs.types)
    assert list(inspect.signature(ours).parameters).index("out") == theirs.nin


def test_scipys_ufuncs_stay_on_the_device():
    host = np.array([0.5, 2.0])
    x = xp.asarray(host)
    assert_same(scipy.special.digamma(x), scipy.special.digamma(host), ulps=16)
    for name in NAMES:
        function = getattr(scipy.special, name)
        assert isinstance(function(*[x] * function.nin), xp.ndarray)
    with pytest.raises(xp.TransferError):
        scipy.special.psi(x * 1j)
    with xp.transfer_policy("allow"):
        assert_same(scipy.special.psi(x * 1j), scipy.special.psi(host * 1j))
        assert_same(scipy.special.beta.accumulate(x), scipy.special.beta.accumulate(host))


def test_scipy_finds_the_functions_through_the_array_api():
    program = """if True:
        import sys, xp_cuda as xp
        assert "scipy" not in sys.modules
        from scipy import special
        result = special.chdtrc(xp.asarray([2.0]), xp.asarray([3.0]))
        assert type(result) is xp.ndarray and abs(float(xp.log(result[0])) + 1.5) < 1e-14"""
    result = run_python("-c", program, SCIPY_ARRAY_API=1)
    assert result.returncode == 0, result.stderr


def test_the_cpu_device_says_that_it_needs_scipy(monkeypatch):
    monkeypatch.setitem(sys.modules, "scipy.special", None)
    x = xp.ones(2, device="cpu")
    with pytest.raises(ImportError, match="pip install scipy"):
        xp.special.erf(x, out=x)


@pytest.mark.kernels
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_the_median_of_a_normal_is_a_positive_zero(dtype):
    median = xp.special.ndtri(xp.full(2, 0.5, dtype)).get()
    assert not median.any() and not np.signbit(median).any()
