"""Correlation and convolution with given weights."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import numpy as np

from xp_cuda._core.annotations import ArrayLike, Axes, ComplexLike, IntLike
from xp_cuda._core.array import ndarray
from xp_cuda._core.axes import normalize_axis_index
from xp_cuda._core.dtypes import DType, real_dtype
from xp_cuda._core.images import Border, Window
from xp_cuda._core.layout import Shape, packed
from xp_cuda._core.primitives import constant
from xp_cuda._core.views import backend_of
from xp_cuda._routines.execution import asnumpy
from xp_cuda.scipy.ndimage._arguments import (
    Integers,
    Mode,
    Output,
    border_of,
    by_parts,
    check_one_mode,
    checked_axes,
    image_of,
    joined,
    number,
    target_of,
)
from xp_cuda.scipy.ndimage._windows import (
    check_rank,
    line_window,
    mirrored_origins,
    reduced,
    steps_of,
    taps_of,
)

_NEGLIGIBLE = np.finfo(np.float64).eps  # to SciPy, in a weight or between two


@lru_cache(64)
def _pairing(weight_bytes: bytes) -> int:
    weights = np.frombuffer(weight_bytes)
    half = len(weights) // 2
    if len(weights) % 2:
        for sign in (1, -1):
            with np.errstate(all="ignore"):
                if not (np.abs(weights[:half] - sign * weights[:half:-1]) > _NEGLIGIBLE).any():
                    return sign
    return 0


def line_sums(
    weights: np.ndarray,
    image: ndarray,
    fill: float,
    dtype: DType,
    *,
    axis: int,
    border: Border,
    origin: IntLike = 0,
    divisor: float = 1.0,
    is_for_single: bool = False,
) -> ndarray:
    """Correlate a real image with real weights along one axis, in SciPy's order of operations."""
    if weights.ndim != 1 or not weights.size:
        raise RuntimeError("no filter weights given: they must be 1-D, and not empty")
    weights = weights.astype(np.float64)
    window = line_window("sum", image.ndim, axis, len(weights), origin, border, fill)
    pairing = _pairing(weights.tobytes())
    window = window._replace(
        values=weights, pairing=pairing, divisor=divisor, is_for_single=is_for_single
    )
    return reduced(image, window, dtype)


def _window_sums(
    weights: np.ndarray,
    image: ndarray,
    fill: float,
    dtype: DType,
    *,
    axes: Shape,
    border: Border,
    origin: Any,
) -> ndarray:
    footprint = np.abs(weights.astype(np.float64)) > _NEGLIGIBLE
    steps = steps_of(footprint, origin, axes, image.ndim)
    if not len(steps):
        return constant(backend_of(image), packed(image.shape, dtype), 0)
    return reduced(image, Window("sum", steps, taps_of(weights, footprint), border, fill), dtype)


def _weighted(
    sums: Callable[[np.ndarray, ndarray, float, DType], ndarray],
    image: ndarray,
    weights: np.ndarray,
    output: Output,
    cval: Any,
) -> ndarray:
    """Run `sums` on each pair of parts of the image and the weights."""
    is_complex = "c" in (image.dtype.kind, weights.dtype.kind)
    target = target_of(output, image.dtype, image.shape, is_complex)
    if weights.dtype.kind != "c":
        return target.filled(by_parts(partial(sums, weights), image, cval, target.dtype))
    if image.dtype.kind != "c" and np.iscomplexobj(number(cval)):
        raise ValueError("Cannot provide a complex-valued cval when the input is real.")
    cval, part = complex(number(cval)), real_dtype(target.dtype)
    both = weights.real, weights.imag
    real, imaginary = (sums(each, image.real, cval.real, part) for each in both)
    if image.dtype.kind == "c":
        by_real, by_imaginary = (sums(each, image.imag, cval.imag, part) for each in both)
        real, imaginary = real - by_imaginary, imaginary + by_real
    return target.filled(joined(real, imaginary, target.dtype))


def _along_axis(
    image: ndarray,
    weights: np.ndarray,
    axis: IntLike,
    output: Output,
    mode: Mode,
    cval: Any,
    at: IntLike,
) -> ndarray:
    axis = normalize_axis_index(axis, image.ndim)
    sums = partial(line_sums, axis=axis, border=border_of(mode), origin=at)
    return _weighted(sums, image, weights, output, cval)


def correlate1d(
    input: ArrayLike,
    weights: ArrayLike,
    axis: IntLike = -1,
    output: Output = None,
    mode: Mode = "reflect",
    cval: ComplexLike = 0.0,
    origin: IntLike = 0,
) -> ndarray:
    """Correlate each line along an axis with a vector of weights, conjugated if complex."""
    image = image_of(input, weights, output)
    return _along_axis(image, asnumpy(weights).conj(), axis, output, mode, cval, origin)


def convolve1d(
    input: ArrayLike,
    weights: ArrayLike,
    axis: IntLike = -1,
    output: Output = None,
    mode: Mode = "reflect",
    cval: ComplexLike = 0.0,
    origin: IntLike = 0,
) -> ndarray:
    """Convolve each line along an axis with a vector of weights."""
    image, flipped = image_of(input, weights, output), np.flip(asnumpy(weights))
    (origin,) = mirrored_origins([origin], [flipped.size])
    return _along_axis(image, flipped, axis, output, mode, cval, origin)


def _over_axes(
    image: ndarray, weights: np.ndarray, axes: Shape, output: Output, mode: Mode, cval: Any, at: Any
) -> ndarray:
    check_one_mode(mode)
    sums = partial(_window_sums, axes=axes, border=border_of(mode), origin=at)
    return _weighted(sums, image, weights, output, cval)


def correlate(
    input: ArrayLike,
    weights: ArrayLike,
    output: Output = None,
    mode: Mode = "reflect",
    cval: ComplexLike = 0.0,
    origin: Integers = 0,
    *,
    axes: Axes | None = None,
) -> ndarray:
    """Sum the neighbours of each element, times the weights, which are conjugated if complex."""
    image, given = image_of(input, weights, output), np.asarray(asnumpy(weights).conj())
    axes = checked_axes(axes, image.ndim)
    check_rank(given, "weights", axes)
    return _over_axes(image, given, axes, output, mode, cval, origin)


def convolve(
    input: ArrayLike,
    weights: ArrayLike,
    output: Output = None,
    mode: Mode = "reflect",
    cval: ComplexLike = 0.0,
    origin: Integers = 0,
    *,
    axes: Axes | None = None,
) -> ndarray:
    """Sum the neighbours of each element, times the weights reversed along every axis."""
    image, flipped = image_of(input, weights, output), np.asarray(np.flip(asnumpy(weights)))
    axes = checked_axes(axes, image.ndim)
    check_rank(flipped, "weights", axes)
    sizes = flipped.shape
    if len(axes) < image.ndim:
        sizes = tuple([sizes[sorted(axes).index(axis)] for axis in axes])
    return _over_axes(image, flipped, axes, output, mode, cval, mirrored_origins(origin, sizes))
