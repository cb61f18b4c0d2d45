"""Filters that estimate each sample from its neighbourhood."""

import operator
from functools import lru_cache
from typing import Any, Literal

import numpy as np
import scipy.signal
from numpy.polynomial import legendre

from xp_cuda._core.annotations import ArrayLike, IntLike, RealLike
from xp_cuda._core.array import ndarray
from xp_cuda._core.call_site import warn
from xp_cuda._core.convert import as_array, backend_among, from_host
from xp_cuda._core.dtypes import FLOAT64, kind_of
from xp_cuda._core.views import backend_of
from xp_cuda._routines.execution import asnumpy
from xp_cuda._routines.manipulation.joining import stack
from xp_cuda._routines.manipulation.shapes import atleast_1d, moveaxis
from xp_cuda._routines.sorting.searching import where
from xp_cuda.scipy import ndimage
from xp_cuda.scipy.signal._designs import designed


def _sizes(given: Any, x: ndarray) -> list[int]:
    sizes = asnumpy(3 if given is None else given)
    if sizes.shape not in ((), (x.ndim,)):
        raise ValueError(f"need one size, or one for each of {x.ndim} axes, not {sizes}")
    return [int(size) for size in np.broadcast_to(sizes, x.ndim)]


def medfilt(volume: ArrayLike, kernel_size: ArrayLike | None = None) -> ndarray:
    """Return the median of the box around each element, with zeros beyond the edges."""
    x = atleast_1d(as_array(volume))
    sizes = _sizes(kernel_size, x)
    result = _medians(x, sizes)
    if any(size > n for size, n in zip(sizes, x.shape, strict=True)):
        warn("kernel_size exceeds volume extent: the volume will be zero-padded.")
    return result


def medfilt2d(input: ArrayLike, kernel_size: ArrayLike = 3) -> ndarray:
    """Return `medfilt` of a matrix."""
    x = as_array(input)
    if x.ndim != 2:
        raise ValueError(f"the input must be a 2-D array, not of shape {x.shape}")
    return _medians(x, _sizes(kernel_size, x))


def _medians(x: ndarray, sizes: list[int]) -> ndarray:
    if x.dtype.kind not in "iu" and x.dtype.char not in "fd":
        raise ValueError(f"dtype={x.dtype} is not supported by medfilt")
    if not all(size % 2 for size in sizes):
        raise ValueError("Each element of kernel_size should be odd.")
    return ndimage.median_filter(x, sizes, mode="constant")


def wiener(
    im: ArrayLike, mysize: ArrayLike | None = None, noise: ArrayLike | None = None
) -> ndarray:
    """Draw each element to its local mean, by the share of the local variance that is noise."""
    x = as_array(im, backend_among((im, noise)))
    sizes, wide = _sizes(mysize, x), np.promote_types(x.dtype, FLOAT64)
    x = x if kind_of(x.dtype) in "fc" else x.astype(wide)
    mean, mean_square = (
        ndimage.uniform_filter(z.astype(wide, copy=False), sizes, mode="constant")
        for z in (x, x * x)
    )
    variance = mean_square - mean * mean
    level = variance.mean() if noise is None else as_array(noise, backend_of(x))
    return where(variance < level, mean, mean + (x - mean) * (1 - level / variance))


def savgol_filter(
    x: ArrayLike,
    window_length: IntLike,
    polyorder: IntLike,
    deriv: IntLike = 0,
    delta: RealLike = 1.0,
    axis: IntLike = -1,
    mode: Literal["mirror", "constant", "nearest", "wrap", "interp"] = "interp",
    cval: RealLike = 0.0,
) -> ndarray:
    """Return the value, or a derivative, of the polynomial that best fits around each sample."""
    if mode not in ("mirror", "constant", "nearest", "wrap", "interp"):
        raise ValueError("mode must be 'mirror', 'constant', 'nearest', 'wrap' or 'interp'.")
    window_length, polyorder, deriv = map(operator.index, (window_length, polyorder, deriv))
    data = as_array(x)
    data = data if data.dtype.char in "fd" else data.astype(FLOAT64)
    sizes = window_length, polyorder, deriv, float(delta)
    taps = designed(scipy.signal.savgol_coeffs, window_length, *sizes)
    lines = moveaxis(data, axis, -1)
    if mode == "interp" and window_length > lines.shape[-1]:
        raise ValueError(
            "In mode 'interp', window_length must be less than or equal to the size of x."
        )
    y = ndimage.convolve1d(
        data, taps, axis, mode="constant" if mode == "interp" else mode, cval=cval
    )
    if mode == "interp" and (half := window_length // 2):
        fit, values = (from_host(m, backend_of(data)) for m in _edge_fit(*sizes))
        ends = stack([lines[..., :window_length], lines[..., -window_length:]]) @ fit @ values
        target = moveaxis(y, axis, -1)
        target[..., :half], target[..., -half:] = ends[0, ..., :half], ends[1, ..., -half:]
    return y


@lru_cache(32)
def _edge_fit(length: int, order: int, deriv: int, delta: float) -> tuple[np.ndarray, np.ndarray]:
    """Return the matrices from a window to its polynomial, and from that to the results in it."""
    places = np.linspace(-1, 1, length)
    derivatives = legendre.legder(np.eye(order + 1), deriv, 2 / ((length - 1) * delta))
    return np.linalg.pinv(legendre.legvander(places, order)).T, legendre.legval(places, derivatives)
