"""The coefficients of the B-spline that passes through an image's elements.

They are a convolution whose weights fall off geometrically. It is cut where float64 cannot tell,
so unlike the usual recursion it is parallel along a line.
"""

import operator
from functools import cache, partial, reduce
from typing import Any

import numpy as np

from xp_cuda._core.annotations import ArrayLike, IntLike
from xp_cuda._core.array import ndarray
from xp_cuda._core.axes import normalize_axis_index
from xp_cuda._core.dtypes import DType
from xp_cuda._core.images import Border
from xp_cuda._core.layout import Shape
from xp_cuda.scipy.ndimage._arguments import (
    Mode,
    Output,
    border_of,
    by_parts,
    image_of,
    number,
    target_of,
)
from xp_cuda.scipy.ndimage._linear import line_sums

_AT_THE_INTEGERS = {2: [1, 6, 1], 3: [1, 4, 1], 4: [1, 76, 230, 76, 1], 5: [1, 26, 66, 26, 1]}
_LEAST_WEIGHT = 2.0**-55


@cache
def _weights(order: int) -> np.ndarray:
    """Invert the sampled B-spline: each root inside the unit circle gives an exponential."""
    distances = np.abs(np.arange(-64, 65))
    poles = [root for root in np.roots(_AT_THE_INTEGERS[order]) if abs(root) < 1]
    weights = reduce(np.convolve, [(1 - z) / (1 + z) * z**distances for z in poles])
    half = weights[len(weights) // 2 :]
    half = half[np.abs(half) > _LEAST_WEIGHT]
    return np.concatenate([half[:0:-1], half])


def checked_order(order: Any, least: int = 0) -> int:
    if not least <= number(order) <= 5:
        raise RuntimeError(f"spline order not supported: {order}")
    return operator.index(order)


def _border_of_coefficients(mode: object) -> Border:
    border = border_of(mode)
    if border in ("nearest", "reflect"):
        return "reflect"
    return "wrap" if mode == "grid-wrap" else "mirror"


def coefficients(
    order: int,
    axes: Shape,
    mode: object,
    image: ndarray,
    _: float,
    dtype: DType,
    is_for_single: bool = False,
) -> ndarray:
    """Filter a real image along some axes, into a new array."""
    result, border = image, _border_of_coefficients(mode)
    sums = partial(line_sums, border=border, is_for_single=is_for_single)
    for axis in axes:
        if order > 1 and image.shape[axis] > 1:
            result = sums(_weights(order), result, 0.0, dtype, axis=axis)
    return image.astype(dtype) if result is image else result


def _filtered(image: ndarray, order: int, axes: Shape, output: Output, mode: Mode) -> ndarray:
    target = target_of(output, image.dtype, image.shape, image.dtype.kind == "c")
    return target.filled(by_parts(partial(coefficients, order, axes, mode), image, 0, target.dtype))


def spline_filter1d(
    input: ArrayLike,
    order: IntLike = 3,
    axis: IntLike = -1,
    output: Output = np.float64,
    mode: Mode = "mirror",
) -> ndarray:
    """Return the coefficients of the B-spline through each line along an axis."""
    order, image = checked_order(order), image_of(input, output)
    axes = (normalize_axis_index(axis, image.ndim),) if order > 1 else ()
    return _filtered(image, order, axes, output, mode)


def spline_filter(
    input: ArrayLike, order: IntLike = 3, output: Output = np.float64, mode: Mode = "mirror"
) -> ndarray:
    """Return the coefficients of the B-spline through an image, for use with `prefilter=False`."""
    order, image = checked_order(order, least=2), image_of(input, output)
    return _filtered(image, order, tuple(range(image.ndim)), output, mode)
