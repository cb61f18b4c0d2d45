"""Filters that multiply a Fourier transform."""

import math
import operator
from collections.abc import Iterable
from functools import reduce
from typing import Any

from xp_cuda._core.annotations import ArrayLike, IntLike
from xp_cuda._core.array import ndarray
from xp_cuda._core.axes import normalize_axis_index
from xp_cuda._core.dtypes import COMPLEX128, FLOAT32, FLOAT64, kind_of, real_dtype
from xp_cuda._core.primitives import iota
from xp_cuda._core.views import backend_of
from xp_cuda._routines.math.elementwise import cos, exp, sin, sqrt
from xp_cuda._routines.sorting.searching import where
from xp_cuda.scipy.ndimage._arguments import (
    Output,
    Reals,
    check_supported,
    for_each_axis,
    image_of,
    target_of,
)
from xp_cuda.special import j1

_LARGEST_EXPONENT = 50  # beyond which SciPy's Gaussian is zero


def _phases(image: ndarray, scales: Any, n: IntLike, axis: IntLike) -> list[ndarray]:
    """Return each axis's frequencies times pi and its scale, shaped to broadcast."""
    axis, phases = normalize_axis_index(axis, image.ndim), []
    for k, scale in enumerate(map(float, for_each_axis(scales, image.ndim))):
        length = image.shape[k]
        cycles = iota(backend_of(image), (length, *[1] * (image.ndim - 1 - k))).astype(FLOAT64)
        if k == axis and operator.index(n) >= 0:
            length = operator.index(n)
        else:
            cycles = where(cycles < (length + 1) // 2, cycles, cycles - length)
        if image.shape[k] > 1:
            phases.append(cycles / length * (math.pi * scale))
    return phases


def _multiplied(
    image: ndarray, factors: Iterable[ndarray], output: Output, shifts: bool = False
) -> ndarray:
    is_complex = shifts or image.dtype.kind == "c"
    check_supported(image.real.dtype)
    keeps_dtype = kind_of(image.dtype) in ("c" if shifts else "fc")
    target = target_of(
        output, image.dtype if keeps_dtype else COMPLEX128 if shifts else FLOAT64, image.shape
    )
    if kind_of(target.dtype) not in ("c" if is_complex else "fc") or target.dtype.itemsize < 4:
        raise RuntimeError(f"output type not supported: {target.dtype}")
    if (real := real_dtype(target.dtype)) == FLOAT32:
        factors = [x.astype(target.dtype if shifts else real) for x in factors]
    return target.filled(image * reduce(operator.mul, factors, 1.0))


def _ratio(values: ndarray, divisor: ndarray) -> ndarray:
    return where(divisor == 0, 1.0, values / divisor)


def fourier_gaussian(
    input: ArrayLike,
    sigma: Reals,
    n: IntLike = -1,
    axis: IntLike = -1,
    output: Output = None,
) -> ndarray:
    """Multiply a transform by that of a Gaussian.

    For the transform of real data, `axis` is the halved one and `n` its length before.
    """
    image = image_of(input, output)
    exponents = [2 * phase * phase for phase in _phases(image, sigma, n, axis)]
    factors = [where(x > _LARGEST_EXPONENT, 0.0, exp(-x)) for x in exponents]
    return _multiplied(image, factors, output)


def fourier_uniform(
    input: ArrayLike,
    size: Reals,
    n: IntLike = -1,
    axis: IntLike = -1,
    output: Output = None,
) -> ndarray:
    """Multiply a transform by that of a box. `n` and `axis` are as for `fourier_gaussian`."""
    image = image_of(input, output)
    factors = [_ratio(sin(phase), phase) for phase in _phases(image, size, n, axis)]
    return _multiplied(image, factors, output)


def fourier_ellipsoid(
    input: ArrayLike,
    size: Reals,
    n: IntLike = -1,
    axis: IntLike = -1,
    output: Output = None,
) -> ndarray:
    """Multiply a transform by that of an ellipsoid, in up to three dimensions."""
    image = image_of(input, output)
    if image.ndim > 3:
        raise NotImplementedError("Only 1d, 2d and 3d inputs are supported")
    squares = [phase * phase for phase in _phases(image, size, n, axis)]
    if not squares:
        return _multiplied(image, [], output)
    r = sqrt(reduce(operator.add, squares))
    if image.ndim == 3:
        return _multiplied(image, [_ratio(3 * (sin(r) - r * cos(r)), r * r * r)], output)
    return _multiplied(image, [_ratio(2 * j1(r) if image.ndim == 2 else sin(r), r)], output)


def fourier_shift(
    input: ArrayLike,
    shift: Reals,
    n: IntLike = -1,
    axis: IntLike = -1,
    output: Output = None,
) -> ndarray:
    """Multiply a transform by the phases that shift its image."""
    image = image_of(input, output)
    factors = [exp(-2j * phase) for phase in _phases(image, shift, n, axis)]
    return _multiplied(image, factors, output, shifts=True)
