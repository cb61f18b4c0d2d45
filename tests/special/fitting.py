"""Prints the coefficients of the kernels' float32 polynomials, and the error of each fit.

Run it as `python -m tests.special.fitting`. It needs mpmath.
"""

import textwrap
from functools import partial

import mpmath as mp
import numpy as np

NODES = 200


def erfcx(x):
    return mp.exp(x * x) * mp.erfc(x)


def inverse_erf(w):
    """Return the x at which -log(1 - erf(x)**2) is w."""
    return mp.erfinv(mp.sqrt(-mp.expm1(-w)))


def bessel_ratio(order, s):
    return mp.besseli(order, x := 8 * mp.sqrt(s)) / x**order


def bessel_envelope(order, r):
    return mp.besseli(order, 1 / r) * mp.exp(-1 / r) / mp.sqrt(r)


def wave_ratio(order, t):
    return mp.besselj(order, x := mp.sqrt(32 * (t + 1))) / x**order


def far_wave(order, s):
    """Return J + iY at 8 / sqrt(s), over the first term of Hankel's expansion."""
    x = 8 / mp.sqrt(s)
    first = mp.expj(x - (2 * order + 1) * mp.pi / 4) / mp.sqrt(x)
    return (mp.besselj(order, x) + 1j * mp.bessely(order, x)) / first


def wave_phase(order, s):
    return mp.arg(far_wave(order, s)) / mp.sqrt(s)


# Each has a function, the ends of its variable, its number of terms, and how many are pairs.
# One with zeros is fitted by its absolute error.
FITS = {
    "exp": (lambda r: (mp.expm1(r) - r) / r**2, -0.35, 0.35, 6, 0),
    "erf, below 1": (lambda s: mp.erf(mp.sqrt(s)) / mp.sqrt(s), 0, 1, 7, 2),
    "erf, from 1": (lambda t: mp.log(mp.erfc(1 + t) / mp.erfc(1)) / t, 0, 3, 8, 0),
    "erfcx": (lambda t: erfcx(2 / (t + 0.5) - 2) / (t + 0.5), -0.5, 0.5, 13, 3),
    "erfinv, centre": (lambda t: (x := inverse_erf(t + 3)) / mp.erf(x), -3, 3, 12, 2),
    "erfinv, tail": (lambda t: inverse_erf((s := 1 / (t + 0.25)) ** 2) - s, -0.153, 0.16, 12, 1),
    "gammaln, below 3": (lambda t: mp.loggamma(2 + t) / (t * (t + 1)), -1, 1, 14, 3),
    "psi, below 3": (
        lambda t: (t + 1.5) * mp.digamma(t + 1.5) / (t + 1.5 - mp.findroot(mp.digamma, 1.5)),
        -1.5,
        1.5,
        17,
        3,
    ),
    "rgamma": (lambda t: mp.rgamma(1 + t), -0.5, 0.5, 15, 10),
    "arctan": (lambda s: mp.atan(mp.sqrt(s)) / mp.sqrt(s), 0, 1, 11, 4),
    "i0, below 8": (partial(bessel_ratio, 0), 0, 1, 12, 8),
    "i1, below 8": (partial(bessel_ratio, 1), 0, 1, 12, 8),
    "i0, from 8": (partial(bessel_envelope, 0), 0, 1 / 8, 7, 1),
    "i1, from 8": (partial(bessel_envelope, 1), 0, 1 / 8, 7, 1),
    "j0, below 8": (partial(wave_ratio, 0), -1, 1, 15, 10, False),
    "j1, below 8": (partial(wave_ratio, 1), -1, 1, 14, 10, False),
    "j0, amplitude": (lambda s: abs(far_wave(0, s)), 0, 1, 5, 1),
    "j1, amplitude": (lambda s: abs(far_wave(1, s)), 0, 1, 5, 1),
    "j0, phase": (partial(wave_phase, 0), 0, 1, 10, 4),
    "j1, phase": (partial(wave_phase, 1), 0, 1, 10, 4),
    "sine": (lambda s: mp.sinc(mp.sqrt(s)), 0, 1.8**2, 6, 3),
}


def fit(function, low, high, terms, pairs, is_relative=True):
    """Least squares at Chebyshev's nodes. The later terms make up for each rounding to float32."""
    nodes = low + (high - low) * (1 + np.polynomial.chebyshev.chebpts1(NODES)) / 2
    values = np.array([float(function(mp.mpf(t))) for t in nodes])
    units = values if is_relative else np.ones(NODES)
    powers = np.vander(nodes, terms, increasing=True) / units[:, None]
    rest, coefficients = values / units, []
    for k in range(terms):
        best = np.linalg.lstsq(powers[:, k:], rest)[0][0]
        coefficients.append(
            f"{best:.{12 if pairs < 10 else 16}g}" if k < pairs else str(np.float32(best))
        )
        rest -= powers[:, k] * float(best if k < pairs else np.float32(best))
    return coefficients, abs(rest).max()


if __name__ == "__main__":
    mp.mp.dps = 80
    for name, task in FITS.items():
        coefficients, error = fit(*task)
        print(f"{name}: 2**{np.log2(error):.1f}", textwrap.fill(", ".join(coefficients)), sep="\n")
