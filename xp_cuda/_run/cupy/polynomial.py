"""`cupy.polynomial.polynomial`. Coefficients run from the lowest power to the highest."""

import operator

import xp_cuda as xp
from xp_cuda._core.annotations import ArrayLike
from xp_cuda._core.dtypes import kind_of
from xp_cuda._run.cupy.polyutils import as_series

__all__ = ["polycompanion", "polyval", "polyvalfromroots", "polyvander"]


def _inexact(values: ArrayLike) -> xp.ndarray:
    array = xp.array(values, copy=None, ndmin=1)
    return array if kind_of(array.dtype) in "fc" else array.astype(float)


def _against(terms: xp.ndarray, x: ArrayLike) -> xp.ndarray:
    return terms.reshape(terms.shape + (1,) * xp.ndim(x))


def polyval(x: ArrayLike, c: ArrayLike, tensor: bool = True) -> xp.ndarray:
    """Evaluate polynomials whose coefficients run down the first axis of `c`."""
    points = xp.asarray(x) if isinstance(x, list | tuple) else x
    terms = _against(_inexact(c), points) if tensor else _inexact(c)
    total = terms[-1] + xp.zeros_like(points, xp.result_type(terms, points))
    for term in terms[-2::-1]:
        total = term + total * points
    return total


def polyvalfromroots(x: ArrayLike, r: ArrayLike, tensor: bool = True) -> xp.ndarray:
    """Evaluate monic polynomials whose roots run down the first axis of `r`."""
    roots = _inexact(r)
    if not tensor and xp.ndim(x) >= roots.ndim:
        raise ValueError("x.ndim must be < r.ndim when tensor == False")
    return xp.subtract(x, _against(roots, x) if tensor else roots).prod(axis=0)


def polyvander(x: ArrayLike, deg: int) -> xp.ndarray:
    """Return the powers of `x` from 0 to `deg`, along a new last axis."""
    if operator.index(deg) < 0:
        raise ValueError("deg must be non-negative")
    points = _inexact(x)
    powers = [xp.ones_like(points)]
    for _ in range(deg):
        powers.append(powers[-1] * points)
    return xp.moveaxis(xp.stack(powers), 0, -1)


def polycompanion(c: ArrayLike) -> xp.ndarray:
    """Return the matrix whose eigenvalues are a polynomial's roots."""
    (series,) = as_series([c])
    if len(series) < 2:
        raise ValueError("Series must have maximum degree of at least 1.")
    matrix = xp.eye(len(series) - 1, k=-1, dtype=series.dtype, device=series.device)
    matrix[:, -1] -= series[:-1] / series[-1]
    return matrix
