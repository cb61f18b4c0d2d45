"""Convolution and correlation of whole arrays, and the choice of a method."""

import math
from typing import Any, Literal

import numpy as np
import scipy.signal

from xp_cuda._core.annotations import ArrayLike
from xp_cuda._core.array import ndarray
from xp_cuda._core.call_site import warn
from xp_cuda._core.dtypes import FLOAT64, INT64, kind_of
from xp_cuda._core.images import Border
from xp_cuda._routines.data_types import result_type
from xp_cuda._routines.execution import asnumpy
from xp_cuda._routines.manipulation.rearranging import flip
from xp_cuda._routines.math.elementwise import isfinite, rint, square
from xp_cuda._routines.products.convolution import convolve as convolve_vectors
from xp_cuda.scipy.signal._direct import direct_sums
from xp_cuda.scipy.signal._fft_convolution import fftconvolve, oaconvolve
from xp_cuda.scipy.signal._regions import Mode, kept, operands

Method = Literal["auto", "direct", "fft"]
Boundary = Literal["fill", "pad", "wrap", "circular", "symm", "symmetric"]

_BORDERS: dict[str, Border] = {
    "fill": "constant",
    "pad": "constant",
    "wrap": "wrap",
    "circular": "wrap",
    "symm": "reflect",
    "symmetric": "reflect",
}
# Transforms take over at this many terms in all, and for each point of the full result.
_FEWEST_TERMS, _TERMS_PER_POINT = 1 << 24, 256
_EXACT_SIZE = 2.0**46  # of the product of the norms, below which a transform errs by far under 1/2


def convolve(
    in1: ArrayLike, in2: ArrayLike, mode: Mode = "full", method: Method = "auto"
) -> ndarray:
    """Return the convolution of two arrays that have the same number of axes."""
    x, y = operands(in1, in2)
    if method not in ("auto", "direct", "fft"):
        raise ValueError(f"Acceptable method flags are 'auto', 'direct', or 'fft', not {method!r}")
    if not x.ndim:
        return x * y
    if not (x.size and y.size):
        raise ValueError(f"cannot convolve an empty array: the shapes are {x.shape}, {y.shape}")
    region = kept(x, y, mode, range(x.ndim))
    if method == "fft" or (method == "auto" and _suits_transforms(x, y, mode, region)):
        return _by_transforms(x, y, mode)
    if x.ndim == 1:
        return (
            convolve_vectors(x, y, mode) if mode == "valid" else convolve_vectors(x, y)[region[0]]
        )
    return direct_sums(*((x, y) if x.size >= y.size else (y, x)), region)


def correlate(
    in1: ArrayLike, in2: ArrayLike, mode: Mode = "full", method: Method = "auto"
) -> ndarray:
    """Return the cross-correlation of two arrays that have the same number of axes."""
    x, y = operands(in1, in2)
    return convolve(x, _reversed_conjugate(y), mode, method)


def _reversed_conjugate(y: ndarray) -> ndarray:
    return flip(y).conj() if y.dtype.kind == "c" else flip(y)


def _suits_transforms(x: ndarray, y: ndarray, mode: str, region: list[slice]) -> bool:
    """They spread rounding errors and NaNs, so they are used only where SciPy would use them."""
    terms = math.prod(part.stop - part.start for part in region) * min(x.size, y.size)
    points = math.prod(n + m - 1 for n, m in zip(x.shape, y.shape, strict=True))
    kind = result_type(x, y).kind
    if kind == "b" or terms < max(_FEWEST_TERMS, _TERMS_PER_POINT * points):
        return False
    if (
        scipy.signal.choose_conv_method(*[np.broadcast_to(0.0, z.shape) for z in (x, y)], mode)
        != "fft"
    ):
        return False
    if kind in "fc":
        return True
    first, second = (square(z.astype(FLOAT64)).sum() for z in (x, y))
    return bool(first * second < _EXACT_SIZE**2)


def _by_transforms(x: ndarray, y: ndarray, mode: Mode) -> ndarray:
    dtype, result = result_type(x, y), (oaconvolve if x.ndim == 1 else fftconvolve)(x, y, mode)
    if dtype.kind in "biu":
        whole = rint(result) if kind_of(result.dtype) == "f" else result
        return whole.astype(dtype if dtype.itemsize == 8 else INT64).astype(dtype)
    if not isfinite(result).all():
        message = "Use of fft convolution spreads a NaN or an infinity: consider method='direct'"
        warn(message, RuntimeWarning)
    return result.astype(dtype, copy=False)


def _planar(
    x: ndarray, y: ndarray, mode: str, boundary: str, fillvalue: Any, shifted: bool
) -> ndarray:
    if x.ndim != 2:
        raise ValueError("the inputs must both be 2-D arrays")
    if boundary not in _BORDERS:
        raise ValueError(f"Acceptable boundary flags are {list(_BORDERS)}, not {boundary!r}")
    region, dtype = kept(x, y, mode, (0, 1)), result_type(x, y)
    if shifted and mode == "same":
        region = [slice(m // 2, m // 2 + n) for n, m in zip(x.shape, y.shape, strict=True)]
    if mode == "valid" and x.size < y.size:
        x, y = y, x
    if _BORDERS[boundary] != "constant":
        return direct_sums(x, y, region, _BORDERS[boundary])
    fill = asnumpy(fillvalue)
    if fill.size != 1:
        raise ValueError("`fillvalue` must be scalar or an array with one element.")
    if fill.dtype.kind == "c" and dtype.kind != "c":
        raise ValueError(f"could not cast `fillvalue` directly to the output type, {dtype}")
    return direct_sums(x, y, region, fill=fill.astype(dtype).ravel()[0])


def convolve2d(
    in1: ArrayLike,
    in2: ArrayLike,
    mode: Mode = "full",
    boundary: Boundary = "fill",
    fillvalue: ArrayLike = 0,
) -> ndarray:
    """Convolve two matrices. `boundary` says how the first goes on beyond its edges."""
    return _planar(*operands(in1, in2), mode, boundary, fillvalue, shifted=False)


def correlate2d(
    in1: ArrayLike,
    in2: ArrayLike,
    mode: Mode = "full",
    boundary: Boundary = "fill",
    fillvalue: ArrayLike = 0,
) -> ndarray:
    """Cross-correlate two matrices. `boundary` says how the first goes on beyond its edges."""
    x, y = operands(in1, in2)
    if mode == "valid" and x.size < y.size:
        x, y = x.conj(), y.conj()  # SciPy conjugates the smaller, whichever it is
    return _planar(x, _reversed_conjugate(y), mode, boundary, fillvalue, shifted=True)
