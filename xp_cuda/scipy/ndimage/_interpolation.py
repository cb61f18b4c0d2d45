"""Resampling an image with B-splines."""

import operator
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, Literal, NamedTuple

import numpy as np
import scipy.special

from xp_cuda._core.annotations import ArrayLike, ComplexLike, IntLike, RealLike
from xp_cuda._core.array import ndarray
from xp_cuda._core.call_site import warn
from xp_cuda._core.convert import contiguous
from xp_cuda._core.dtypes import FLOAT32, FLOAT64, DType
from xp_cuda._core.images import Spline
from xp_cuda._core.layout import Shape, packed
from xp_cuda._core.primitives import constant, new_array, run
from xp_cuda._core.views import backend_of
from xp_cuda._routines.execution import asnumpy
from xp_cuda._routines.manipulation.padding import pad
from xp_cuda._routines.math.elementwise import copysign, fmax
from xp_cuda._routines.sorting.searching import where
from xp_cuda.scipy.ndimage._arguments import (
    Mode,
    Output,
    Reals,
    border_of,
    by_parts,
    check_supported,
    for_each_axis,
    image_of,
    number,
    real_image_of,
    shape_of,
    target_of,
)
from xp_cuda.scipy.ndimage._prefilter import checked_order, coefficients
from xp_cuda.scipy.ndimage._windows import SMALL, narrowed

_MARGIN = 12  # SciPy's, for the two borders that the prefilter cannot follow exactly
_BEYOND: dict[str, Literal["extend", "fill", "fold", "cycle"]] = {
    "nearest": "extend",
    "grid-constant": "extend",
    "constant": "fill",
    "wrap": "cycle",
}


class _Grid(NamedTuple):
    """Where a result of some shape samples the image: see `Spline`."""

    shape: Shape
    matrix: Any
    lead: Any = 0.0
    offset: Any = 0.0
    axes: Shape | None = None
    coordinates: tuple[ndarray, ...] = ()


def _rounded(values: ndarray, dtype: DType) -> ndarray:
    """Round halves away from zero, and saturate."""
    if dtype.kind not in "iu":
        return narrowed(values, dtype)
    limits = np.iinfo(dtype)
    values = fmax(values + copysign(0.5, values), float(limits.min))
    return where(values >= float(limits.max), limits.max, values.astype(dtype))


def _evaluated(image: ndarray, spline: Spline, grid: _Grid, dtype: DType) -> ndarray:
    backend, is_large = backend_of(image), image.size > SMALL
    layout = packed(grid.shape, FLOAT32 if is_large and dtype == FLOAT32 else FLOAT64)
    if not (image.size and layout.size):
        return _rounded(constant(backend, layout, spline.fill), dtype)
    out, source = new_array(backend, layout), contiguous(image, None if is_large else FLOAT64)
    at = [
        contiguous(x, None if is_large and x.dtype == FLOAT32 else FLOAT64)
        for x in grid.coordinates
    ]
    run("resample", source, out, *at, spline=spline)
    return _rounded(out, dtype)


def _resampled(
    image: ndarray,
    grid: _Grid,
    output: Output,
    order: IntLike,
    mode: Mode,
    cval: Any,
    prefilter: bool,
) -> ndarray:
    order, border = checked_order(order), border_of(mode)
    if not (image.ndim and grid.shape):
        raise RuntimeError("input and output rank must be > 0")
    if min(grid.shape) < 0:
        raise ValueError("negative dimensions are not allowed")
    target = target_of(output, image.dtype, grid.shape, image.dtype.kind == "c")
    axes, beyond = grid.axes or tuple(range(image.ndim)), _BEYOND.get(mode, "fold")
    filters = bool(prefilter and order > 1 and image.size)
    margin = _MARGIN if filters and beyond == "extend" else 0
    matrix = np.zeros((len(axes), len(grid.shape))) + grid.matrix
    lead, offset = np.zeros(len(grid.shape)) + grid.lead, np.zeros(len(axes)) + grid.offset
    border = "mirror" if beyond in ("fill", "cycle") else border

    def resample_part(part: ndarray, fill: float, dtype: DType) -> ndarray:
        check_supported(part.dtype)
        check_supported(dtype)
        if margin:
            widths = [(margin * (axis in axes),) * 2 for axis in range(part.ndim)]
            part = (
                pad(part, widths, "edge")
                if mode == "nearest"
                else pad(part, widths, constant_values=fill)
            )
        if filters:
            is_for_single = dtype == FLOAT32 and part.size > SMALL
            part = coefficients(order, axes, mode, part, fill, FLOAT64, is_for_single)
        spline = Spline(order, axes, border, beyond, fill, margin, matrix, lead, offset)
        return _evaluated(part, spline, grid, dtype)

    return target.filled(by_parts(resample_part, image, cval, target.dtype))


def map_coordinates(
    input: ArrayLike,
    coordinates: ArrayLike,
    output: Output = None,
    order: IntLike = 3,
    mode: Mode = "constant",
    cval: ComplexLike = 0.0,
    prefilter: bool = True,
) -> ndarray:
    """Interpolate at given points. `coordinates[k]` holds their positions along axis `k`."""
    image = image_of(input, coordinates, output)
    at = real_image_of(coordinates, image)
    if image.ndim and at.ndim > 1 and len(at) != image.ndim:
        raise RuntimeError(f"invalid shape for coordinate array: {at.shape}")
    grid = _Grid(at.shape[1:], 0.0, coordinates=(at,))
    return _resampled(image, grid, output, order, mode, cval, prefilter)


def _affine_grid(image: ndarray, matrix: np.ndarray, offset: Any, shape: Shape) -> _Grid:
    ndim = image.ndim
    if matrix.ndim not in (1, 2) or not len(matrix):
        raise RuntimeError("no proper affine matrix provided")
    if matrix.ndim == 2 and matrix.shape[1] == ndim + 1 and len(matrix) in (ndim, ndim + 1):
        bottom = [0] * ndim + [1]
        if (matrix[ndim:] != bottom).any():
            raise ValueError(
                f"Expected homogeneous transformation matrix with shape {matrix.shape} for image "
                f"shape {image.shape}, but bottom row was not equal to {bottom}"
            )
        matrix, offset = matrix[:ndim, :ndim], matrix[:ndim, ndim]
    if len(matrix) != ndim:
        raise RuntimeError("affine matrix has wrong number of rows")
    if matrix.shape[-1] != len(shape):
        raise RuntimeError("affine matrix has wrong number of columns")
    offset = np.array(for_each_axis(offset, ndim), np.float64)
    if matrix.ndim == 2:
        return _Grid(shape, matrix, offset=offset)
    # SciPy shifts before it scales, and a coordinate at the very edge shows how that rounds.
    lead = np.divide(offset, matrix, out=np.zeros(ndim), where=matrix != 0)
    return _Grid(shape, np.diag(matrix), lead, np.where(matrix != 0, 0, offset))


def affine_transform(
    input: ArrayLike,
    matrix: ArrayLike,
    offset: Reals = 0.0,
    output_shape: Sequence[IntLike] | None = None,
    output: Output = None,
    order: IntLike = 3,
    mode: Mode = "constant",
    cval: ComplexLike = 0.0,
    prefilter: bool = True,
) -> ndarray:
    """Interpolate at `matrix @ index + offset`, for each index of the result.

    The matrix may be just a diagonal, or be homogeneous and hold the offset too.
    """
    image = image_of(input, matrix, output)
    if output_shape is None:
        output_shape = shape_of(output, image.shape)
    shape = tuple(map(operator.index, output_shape))
    grid = _affine_grid(image, asnumpy(matrix).astype(np.float64), offset, shape)
    return _resampled(image, grid, output, order, mode, cval, prefilter)


def shift(
    input: ArrayLike,
    shift: Reals,
    output: Output = None,
    order: IntLike = 3,
    mode: Mode = "constant",
    cval: ComplexLike = 0.0,
    prefilter: bool = True,
) -> ndarray:
    """Move an image along its axes, by distances that need not be whole."""
    image = image_of(input, output)
    distances = np.array(for_each_axis(shift, image.ndim), np.float64)
    grid = _Grid(image.shape, np.eye(image.ndim), offset=-distances)
    return _resampled(image, grid, output, order, mode, cval, prefilter)


def zoom(
    input: ArrayLike,
    zoom: Reals,
    output: Output = None,
    order: IntLike = 3,
    mode: Mode = "constant",
    cval: ComplexLike = 0.0,
    prefilter: bool = True,
    *,
    grid_mode: bool = False,
) -> ndarray:
    """Scale an image's lengths, keeping its outer elements' centres, or with `grid_mode` edges."""
    image = image_of(input, output)
    factors = for_each_axis(zoom, image.ndim)
    shape = tuple([round(n * factor) for n, factor in zip(image.shape, factors, strict=True)])
    if prefilter and set(factors) == {1}:
        checked_order(order)
        target = target_of(output, image.dtype, shape, image.dtype.kind == "c")
        return target.filled_from(image, image)
    if grid_mode and mode in ("constant", "wrap"):
        warn(
            f"It is recommended to use mode = grid-{mode} instead of {mode} when grid_mode is True."
        )
    half = 0.5 if grid_mode else 0.0
    old, new = (np.array(lengths) - (not grid_mode) for lengths in (image.shape, shape))
    steps = np.divide(old, new, out=np.ones(image.ndim), where=new != 0)
    grid = _Grid(shape, np.diag(steps), half, -half)
    return _resampled(image, grid, output, order, mode, cval, prefilter)


def _plane_of(axes: Any, ndim: int) -> Shape:
    if ndim < 2:
        raise ValueError("input array should be at least 2D")
    given = list(number(axes))
    if len(given) != 2:
        raise ValueError("axes should contain exactly two values")
    if not all(float(axis).is_integer() for axis in given):
        raise ValueError("axes should contain only integer values")
    plane = sorted({int(axis) % ndim for axis in given if -ndim <= axis < ndim})
    if len(plane) != 2:
        raise ValueError("invalid rotation plane specified")
    return tuple(plane)


def rotate(
    input: ArrayLike,
    angle: RealLike,
    axes: Sequence[IntLike] = (1, 0),
    reshape: bool = True,
    output: Output = None,
    order: IntLike = 3,
    mode: Mode = "constant",
    cval: ComplexLike = 0.0,
    prefilter: bool = True,
) -> ndarray:
    """Turn an image by some degrees in the plane of two axes. `reshape` makes room for it all."""
    image = image_of(input, output)
    grid = _turned_grid(image.shape, number(angle), _plane_of(axes, image.ndim), bool(reshape))
    return _resampled(image, grid, output, order, mode, cval, prefilter)


@lru_cache(1024, typed=True)
def _turned_grid(whole: Shape, angle: float, plane: Shape, reshape: bool) -> _Grid:
    cos, sin = scipy.special.cosdg(angle), scipy.special.sindg(angle)
    turn = np.array([[cos, sin], [-sin, cos]])
    old = new = np.take(whole, plane)
    if reshape:
        corners = turn @ (old[:, None] * [[0, 0, 1, 1], [0, 1, 0, 1]])
        new = (np.ptp(corners, axis=1) + 0.5).astype(int)
    shape, matrix = np.array(whole), np.zeros((2, len(whole)))
    shape[list(plane)], matrix[:, plane] = new, turn
    offset = (old - 1) / 2 - turn @ ((new - 1) / 2)
    return _Grid(tuple(shape.tolist()), matrix, offset=offset, axes=plane)
