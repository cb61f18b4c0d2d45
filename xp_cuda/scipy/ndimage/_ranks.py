"""Filters that choose one of an element's neighbours: the least, the greatest, or by rank."""

import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from xp_cuda._core.annotations import ArrayLike, Axes, IntLike, RealLike
from xp_cuda._core.array import ndarray
from xp_cuda._core.axes import normalize_axis_index
from xp_cuda._core.call_site import warn
from xp_cuda._core.dtypes import BOOL, FLOAT32, FLOAT64, INT64, DType, is_half, kind_of
from xp_cuda._core.images import Window, WindowName
from xp_cuda._core.layout import Shape
from xp_cuda._routines.execution import asnumpy
from xp_cuda.scipy.ndimage._arguments import (
    Integers,
    Mode,
    Modes,
    Output,
    border_of,
    check_one_mode,
    check_supported,
    checked_axes,
    for_each_axis,
    number,
    real_image_of,
    real_number,
    target_of,
)
from xp_cuda.scipy.ndimage._windows import (
    as_element,
    check_rank,
    line_window,
    mirrored_origins,
    reduced,
    steps_of,
    taps_of,
)


class Neighbourhood(NamedTuple):
    """A box of `sizes`, or else a footprint, perhaps with heights."""

    axes: Shape
    sizes: list[Any]
    footprint: np.ndarray | None
    heights: np.ndarray | None
    origin: Any

    def mirrored(self) -> "Neighbourhood":
        sizes = self.sizes if self.footprint is None else self.footprint.shape
        footprint, heights = (x if x is None else np.flip(x) for x in self[2:4])
        origin = mirrored_origins(self.origin, sizes)
        return self._replace(footprint=footprint, heights=heights, origin=origin)


def _warn_of_both(size: object, footprint: object) -> None:
    if size is not None and footprint is not None:
        warn("ignoring size because footprint is set")


def neighbourhood_of(
    ndim: int, size: Any, footprint: Any, structure: Any, origin: Any, axes: Any
) -> Neighbourhood:
    _warn_of_both(size, footprint)
    axes = checked_axes(axes, ndim)
    chosen = None if footprint is None else asnumpy(footprint).astype(bool)
    heights = None if structure is None else asnumpy(structure).astype(np.float64)
    if chosen is None and heights is not None:
        chosen = np.ones(heights.shape, bool)
    if chosen is None and size is None:
        raise RuntimeError("no footprint provided")
    if chosen is not None and not chosen.any():
        raise ValueError("All-zero footprint is not supported.")
    if chosen is None or (heights is None and chosen.all()):
        sizes = for_each_axis(size if chosen is None else chosen.shape, len(axes))
        return Neighbourhood(axes, sizes, None, None, origin)
    check_rank(chosen, "footprint", axes)
    if heights is not None and heights.shape != chosen.shape:
        raise RuntimeError("structure and footprint must have the same shape")
    return Neighbourhood(axes, [], chosen, heights, origin)


def _along_line(
    name: WindowName,
    image: ndarray,
    axis: int,
    size: int,
    origin: IntLike,
    mode: object,
    cval: Any,
    dtype: DType,
) -> ndarray:
    window = line_window(name, image.ndim, axis, size, origin, border_of(mode), real_number(cval))
    if window.border == "constant" and float(as_element(window.fill, image.dtype)) != window.fill:
        check_supported(image.dtype)
        image = image.astype(FLOAT64)  # in which SciPy compares, along a line
    return reduced(image, window, dtype)


def extremes(
    name: WindowName, image: ndarray, around: Neighbourhood, mode: Any, cval: Any, dtype: DType
) -> ndarray:
    """Return a new array of the least or greatest neighbours, less or plus their heights."""
    axes, sizes, footprint, heights, origin = around
    if footprint is None:
        result, settings = image, [for_each_axis(value, len(axes)) for value in (origin, mode)]
        for axis, size, origin, mode in zip(axes, sizes, *settings, strict=True):
            if size > 1:
                result = _along_line(name, result, axis, int(size), origin, mode, cval, dtype)
        return image.astype(dtype) if result is image else result
    check_one_mode(mode)
    steps = steps_of(footprint, origin, axes, image.ndim)
    if heights is not None:
        heights = taps_of(-heights if name == "minimum" else heights, footprint)
        image = image.astype(np.uint8) if image.dtype == BOOL else image
    return reduced(image, Window(name, steps, heights, border_of(mode), real_number(cval)), dtype)


def _extreme_filter(
    name: WindowName, input: ArrayLike, output: Output, mode: Any, cval: Any, *around: Any
) -> ndarray:
    image = real_image_of(input, output)
    neighbourhood = neighbourhood_of(image.ndim, *around)
    target = target_of(output, image.dtype, image.shape)
    return target.filled(extremes(name, image, neighbourhood, mode, cval, target.dtype))


def _extreme_filter1d(
    name: WindowName,
    input: ArrayLike,
    size: IntLike,
    axis: IntLike,
    output: Output,
    mode: Mode,
    cval: RealLike,
    origin: IntLike,
) -> ndarray:
    image = real_image_of(input, output)
    axis = normalize_axis_index(axis, image.ndim)
    if (size := operator.index(size)) < 1:
        raise RuntimeError(f"incorrect filter size: {size}")
    target = target_of(output, image.dtype, image.shape)
    return target.filled(_along_line(name, image, axis, size, origin, mode, cval, target.dtype))


def minimum_filter1d(
    input: ArrayLike,
    size: IntLike,
    axis: IntLike = -1,
    output: Output = None,
    mode: Mode = "reflect",
    cval: RealLike = 0.0,
    origin: IntLike = 0,
) -> ndarray:
    """Return the least of `size` neighbours along one axis."""
    return _extreme_filter1d("minimum", input, size, axis, output, mode, cval, origin)


def minimum_filter(
    input: ArrayLike,
    size: Integers | None = None,
    footprint: ArrayLike | None = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: RealLike = 0.0,
    origin: Integers = 0,
    *,
    axes: Axes | None = None,
) -> ndarray:
    """Return the least element in a box, or under a footprint, around each one."""
    return _extreme_filter(
        "minimum", input, output, mode, cval, size, footprint, None, origin, axes
    )


def maximum_filter1d(
    input: ArrayLike,
    size: IntLike,
    axis: IntLike = -1,
    output: Output = None,
    mode: Mode = "reflect",
    cval: RealLike = 0.0,
    origin: IntLike = 0,
) -> ndarray:
    """Return the greatest of `size` neighbours along one axis."""
    return _extreme_filter1d("maximum", input, size, axis, output, mode, cval, origin)


def maximum_filter(
    input: ArrayLike,
    size: Integers | None = None,
    footprint: ArrayLike | None = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: RealLike = 0.0,
    origin: Integers = 0,
    *,
    axes: Axes | None = None,
) -> ndarray:
    """Return the greatest element in a box, or under a footprint, around each one."""
    return _extreme_filter(
        "maximum", input, output, mode, cval, size, footprint, None, origin, axes
    )


def _ranked(
    rank_among: Callable[[int], int],
    input: ArrayLike,
    size: Any,
    footprint: Any,
    output: Output,
    mode: Any,
    cval: Any,
    origin: Any,
    axes: Any,
) -> ndarray:
    _warn_of_both(size, footprint)
    image = real_image_of(input, output)
    axes = checked_axes(axes, image.ndim)
    if footprint is None and size is None:
        raise RuntimeError("no footprint or filter size provided")
    if footprint is None:
        footprint = np.ones(for_each_axis(size, len(axes)))
    chosen = asnumpy(footprint).astype(bool)
    check_rank(chosen, "footprint", axes)
    steps = steps_of(chosen, origin, axes, image.ndim)
    rank, count = rank_among(len(steps)), len(steps)
    if not -count <= rank < count:
        raise RuntimeError("rank not within filter footprint size")
    rank %= count
    if rank in (0, count - 1):
        if len(axes) < image.ndim:  # where a box's sizes follow the order of `axes`
            origin, mode = (_by_axis(value, axes) for value in (origin, mode))
        around = None, chosen, None, origin, sorted(axes)
        return _extreme_filter("maximum" if rank else "minimum", image, output, mode, cval, *around)
    check_one_mode(mode)
    target = target_of(output, image.dtype, image.shape)
    window = Window("rank", steps, None, border_of(mode), real_number(cval), rank=rank)
    if image.ndim != 1:
        return target.filled(reduced(image, window, target.dtype))
    # SciPy widens a vector, so it takes float16, and a fill that the dtype cannot hold.
    if is_half(image.dtype):
        image = image.astype(FLOAT32)
    elif kind_of(image.dtype) != "f" and float(as_element(window.fill, image.dtype)) != window.fill:
        image = image.astype(INT64)
    return target.filled(reduced(image, window, image.dtype))


def _by_axis(value: Any, axes: Shape) -> Any:
    if isinstance(value, str):
        return value
    values = for_each_axis(value, len(axes))
    return [values[axes.index(axis)] for axis in sorted(axes)]


def rank_filter(
    input: ArrayLike,
    rank: IntLike,
    size: Integers | None = None,
    footprint: ArrayLike | None = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: RealLike = 0.0,
    origin: Integers = 0,
    *,
    axes: Axes | None = None,
) -> ndarray:
    """Return the neighbour that would be at index `rank`, if each element's were sorted."""
    rank = operator.index(rank)
    return _ranked(lambda _: rank, input, size, footprint, output, mode, cval, origin, axes)


def median_filter(
    input: ArrayLike,
    size: Integers | None = None,
    footprint: ArrayLike | None = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: RealLike = 0.0,
    origin: Integers = 0,
    *,
    axes: Axes | None = None,
) -> ndarray:
    """Return the median of each element's neighbours: of an even number, the upper middle one."""
    return _ranked(lambda n: n // 2, input, size, footprint, output, mode, cval, origin, axes)


def percentile_filter(
    input: ArrayLike,
    percentile: RealLike,
    size: Integers | None = None,
    footprint: ArrayLike | None = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: RealLike = 0.0,
    origin: Integers = 0,
    *,
    axes: Axes | None = None,
) -> ndarray:
    """Return the neighbour at a percentile, which counts back from 100 if it is negative."""
    percent = number(percentile)
    percent += 100 * (percent < 0)
    if not 0 <= percent <= 100:
        raise RuntimeError(f"invalid percentile: {percentile}")

    def rank_among(count: int) -> int:
        return min(int(count * percent / 100.0), count - 1)

    return _ranked(rank_among, input, size, footprint, output, mode, cval, origin, axes)
