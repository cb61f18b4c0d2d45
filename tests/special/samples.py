"""The points at which the functions of general order, and the complex ones, are measured."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import scipy.special

import xp_cuda as xp

SIZE = 2048  # of every input, so that rows share their kernels
rng = np.random.default_rng(0)
# The functions that take float32 without doubles.
IN_PAIRS = [
    "entr", "erf", "erfc", "erfcinv", "erfcx", "erfinv", "expit", "gamma", "gammaln", "i0", "i0e",
    "i1", "i1e", "j0", "j1", "log_expit", "log_ndtr", "logit", "ndtr", "ndtri", "psi", "rel_entr",
    "rgamma", "xlog1py", "xlogy",
]  # fmt: skip


def even(low, high):
    return rng.uniform(low, high, SIZE)


def decades(low, high):
    return 10 ** even(low, high)


def whole(low, high):
    return rng.integers(low, high + 1, SIZE)


def mixed(*samples):
    return np.choose(rng.integers(len(samples), size=SIZE), samples)


def signed(x):
    return x * rng.choice([-1, 1], SIZE)


def around(sizes):
    """Give the sizes every direction, with many near an axis."""
    near_axes = whole(0, 3) * np.pi / 2 + signed(decades(-12, -1))
    return sizes * np.exp(1j * mixed(even(-np.pi, np.pi), near_axes))


def cylinder(low, high):
    v = mixed(even(low, high), whole(low, high), whole(low, high) - 0.5, even(low, low + 2))
    v = v + mixed(0 * v, signed(decades(-14, -2)))
    turning = abs(v + even(-12, 12) * np.cbrt(v + 1))
    return v, mixed(turning, even(0, 3), even(0, 50), even(0, 2 * high), decades(-30, 6))


class Row(NamedTuple):
    names: str
    inputs: str  # in the words of docs/special.md
    arguments: tuple[np.ndarray, ...]
    bound: float  # on the difference from SciPy, whose own error is often the larger
    # For a function with zeros, a point nearby. The error is relative to the larger of the values.
    beside: Callable[..., tuple[np.ndarray, ...]] | None = None
    trusted: Callable[..., Any] = lambda name, *arguments: ...  # where SciPy is within the bound


def _quarter_wave(v, x):
    step = 1.5 * abs(x) / np.sqrt(abs(x * x - v * v) + abs(x) ** (4 / 3))
    return v, np.where(abs(x) > abs(v), x + np.sign(x) * step, x)


def _sideways(v, z):
    return v, z * (1 + 0.5 / np.maximum(abs(z), abs(v) + 1))


def _where_scipy_holds(name, v, z):
    """Its I loses a negative order's distance from a whole one, and its scaled forms fail at 85."""
    nearly_whole = (v < 0) & (abs(v - np.rint(v)) < 0.01)
    return ~(nearly_whole & (name[0] == "i")) & (name[-1] != "e" or abs(v) < 80)


def _next_degree(n, *rest):
    return n + 1, *rest


def _moved(step):
    return lambda *args: (*args[:-1], args[-1] + step)


def _nearby(n, *rest):
    return n, *rest[:-1], rest[-1] + 1 / (n + 1)


_LOW, _HIGH = cylinder(0, 20), cylinder(20, 1000)
_NEGATIVE = -even(0, 100), mixed(even(0, 3), even(0, 200))
_SPHERE = mixed(whole(0, 5), whole(0, 200)), mixed(even(0, 5), even(0, 300), decades(-30, 4))
_PLANE = around(mixed(even(0, 2), even(0, 8), even(0, 26), decades(-20, 0)))
_GAMMA = mixed(around(even(0, 12)), around(even(0, 160)), whole(-9, 2) + around(decades(-12, 0)))
_DEGREE, _INTERVAL, _UNIT = mixed(whole(0, 6), whole(0, 100)), even(-1.1, 1.1), even(-0.05, 1.05)
_SHAPES = [mixed(decades(-2, 1), decades(0, 4)) for _ in range(2)]
_TAIL = mixed(even(0, 1), decades(-100, 0), 1 - decades(-15, 0))
_LAMBERT = mixed(
    around(even(0, 8)), around(decades(-300, 300)), around(decades(-5, 0)) - np.exp(-1), even(-1, 1)
)
_WHIRL = cylinder(0, 300)
_WHIRL = _WHIRL[0] * rng.choice([-1, 1, 1], SIZE), around(np.minimum(_WHIRL[1], even(0, 1000)))
_HARMONIC = whole(0, 300)

ROWS = [
    Row("jv yv jve yve", "`v` from 0 to 20, `x` to 1e6", _LOW, 1e-12, _quarter_wave),
    Row("jv yv", "`v` to 1,000", _HIGH, 1e-9, _quarter_wave),
    Row("jv yv", "`v` from -100 to 0, `x` to 200", _NEGATIVE, 2e-12, _quarter_wave),
    Row("iv kv ive kve", "`v` from 0 to 20, `x` to 1e6", _LOW, 5e-12),
    Row("iv kv ive kve", "`v` to 1,000", _HIGH, 5e-12),
    Row("iv kv ive kve", "`v` from -100 to 0, `x` to 200", _NEGATIVE, 5e-12, _moved(0.5)),
    Row("spherical_jn spherical_yn", "`n` to 200, `x` to 1e4", _SPHERE, 2e-12, _quarter_wave),
    Row("spherical_in spherical_kn", "the same", _SPHERE, 2e-12),
    Row(
        "jv yv iv kv jve yve ive kve",
        "complex, to 1,000; `v` to ±300",
        _WHIRL,
        1e-11,
        _sideways,
        _where_scipy_holds,
    ),
    Row(
        "jv yv iv kv",
        "complex, to 50; `v` to ±20",
        (signed(_LOW[0]), around(even(0, 7) ** 2)),
        2e-12,
        _sideways,
        _where_scipy_holds,
    ),
    Row(
        "spherical_jn spherical_yn spherical_in spherical_kn",
        "complex, to 1,000",
        (_SPHERE[0], _WHIRL[1]),
        1e-11,
        _sideways,
    ),
    Row("wofz erf erfc erfcx erfi dawsn ndtr", "complex, to 26", (_PLANE,), 1e-12),
    Row("wofz", "the upper half plane, to 1e20", (np.sqrt(-around(decades(-4, 40))) * 1j,), 1e-13),
    Row("erfi dawsn", "real, to 26", (signed(mixed(even(0, 26), decades(-300, 1))),), 5e-13),
    Row("gamma rgamma", "complex, to 160", (_GAMMA,), 1e-12),
    Row("loggamma", "complex, to 1e20", (mixed(_GAMMA, around(decades(0, 20))),), 1e-13),
    Row("exp1 expi", "real, to 700", (mixed(even(0, 4), even(0, 700), decades(-300, 2)),), 1e-13),
    Row("exp1 expi", "complex, to 600", (around(mixed(even(0, 50), decades(-9, 2.78))),), 5e-12),
    Row(
        "ellipk ellipe",
        "-1e300 to 1",
        (1 - mixed(even(0, 1), decades(-16, 0), decades(0, 300)),),
        1e-14,
    ),
    Row("ellipkm1", "1e-300 to 1e300", (mixed(even(0, 2), decades(-300, 300)),), 5e-15),
    Row(
        "zeta", "0 to 1e3", (mixed(even(0, 3), decades(-9, 3), 1 + signed(decades(-15, 0))),), 1e-14
    ),
    Row(
        "zeta",
        "complex, to 100",
        (around(mixed(even(0, 100), decades(-9, 1))),),
        1e-11,
        _moved(0.1),
        lambda name, s: (abs(s) > 1e-3) & (abs(abs(s.imag) - 40) > 10),  # it loses half its digits
    ),
    Row("zeta", "-250 to 0", (-mixed(even(0, 250), decades(-18, 1)),), 5e-13, _moved(-0.1)),
    Row("zeta", "`x` to 100, `q` from 1e-3 to 1e6", (1 + decades(-9, 2), decades(-3, 6)), 1e-14),
    Row(
        "lambertw",
        "1e-300 to 1e300, branches -3 to 3",
        (_LAMBERT, mixed(whole(-1, 1), whole(-3, 3))),
        1e-13,
    ),
    Row(
        "gammaincinv gammainccinv",
        "`a` from 0.01 to 1e4, tails to 1e-100",
        (_SHAPES[0], _TAIL),
        2e-12,
    ),
    Row("betaincinv betainccinv", "`a` and `b` the same", (*_SHAPES, _TAIL), 2e-12),
    Row("stdtrit", "`df` from 1 to 1e8, tails to 1e-100", (decades(0, 8), _TAIL), 1e-12),
    Row(
        "eval_legendre eval_chebyt eval_chebyu eval_chebyc eval_chebys",
        "`n` to 100, `x` to ±1.1",
        (_DEGREE, _INTERVAL),
        5e-12,
        _nearby,
    ),
    Row(
        "eval_sh_legendre eval_sh_chebyt eval_sh_chebyu",
        "`x` from -0.05 to 1.05",
        (_DEGREE, _UNIT),
        1e-12,
        _nearby,
    ),
    Row(
        "eval_gegenbauer", "`alpha` from 0 to 10", (_DEGREE, even(0, 10), _INTERVAL), 5e-12, _nearby
    ),
    Row(
        "eval_jacobi",
        "`alpha` and `beta` from -1 to 10",
        (_DEGREE, even(-1, 10), even(-1, 10), _INTERVAL),
        1e-10,
        _nearby,
    ),
    Row(
        "eval_sh_jacobi",
        "`p` from 4 to 10, `q` to 4",
        (_DEGREE, even(4, 10), even(0, 4), _UNIT),
        1e-10,
        _nearby,
    ),
    Row("eval_laguerre", "`x` to 400", (_DEGREE, decades(-3, 2.6)), 1e-12, _next_degree),
    Row(
        "eval_genlaguerre",
        "`alpha` from -1 to 10",
        (_DEGREE, even(-1, 10), decades(-3, 2.6)),
        1e-12,
        _next_degree,
    ),
    Row(
        "eval_hermite eval_hermitenorm", "`x` to ±25", (_DEGREE, even(-25, 25)), 1e-12, _moved(0.1)
    ),
    Row(
        "eval_legendre eval_chebyu eval_laguerre",
        "complex, `n` to 10",
        (whole(0, 10), around(even(0, 3))),
        1e-9,
        _next_degree,
    ),
    Row(
        "sph_harm_y",
        "`n` to 300",
        (_HARMONIC, np.rint(_HARMONIC * even(-1, 1)).astype(int), even(0, np.pi), even(0, 7)),
        5e-12,
        _next_degree,
        lambda name, n, m, theta, phi: np.sin(theta) ** abs(m) > 1e-300,  # it underflows
    ),
]


def _dtypes(arguments):
    return [x.dtype for x in arguments]


def computed(names, arguments):
    """Return our results. Every function of these dtypes is run, so that rows share a kernel."""
    rows = [row for row in ROWS if _dtypes(row.arguments) == _dtypes(arguments)]
    family = sorted({name for row in rows for name in row.names.split()})
    operands = [xp.asarray(np.resize(x, SIZE)) for x in arguments]
    results = {name: getattr(xp.special, name)(*operands) for name in family}
    xp.evaluate(*results.values())
    return [results[name].get() for name in names]


def errors(name, row, actual, expected):
    """Return the relative errors, where the value is neither out of range nor nearly so."""
    with np.errstate(all="ignore"):
        scale = abs(expected)
        in_range = (scale > 1e-280) & (scale < 1e280)
        if row.beside:
            beside = abs(getattr(scipy.special, name)(*row.beside(*row.arguments)))
            scale = np.where(beside < 1e280, np.maximum(scale, beside), scale)
        return np.where(in_range, abs(actual - expected) / scale, 0)
