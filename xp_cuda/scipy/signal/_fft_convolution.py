"""Convolution by Fourier transforms."""

import operator
from typing import Any

import numpy as np
from scipy.fft import next_fast_len

from xp_cuda import fft
from xp_cuda._core.annotations import ArrayLike, Axes
from xp_cuda._core.array import ndarray
from xp_cuda._core.dtypes import FLOAT32, FLOAT64, kind_of
from xp_cuda._routines.creation.filled import empty
from xp_cuda._routines.manipulation.shapes import moveaxis
from xp_cuda.scipy.signal._lines import extended, segments
from xp_cuda.scipy.signal._regions import Mode, kept, operands

_BLOCK_RATIO = 8  # of a block to the shorter input, so that little of it is overlap
_SHORTEST_BLOCK = 1024


def fftconvolve(
    in1: ArrayLike, in2: ArrayLike, mode: Mode = "full", axes: Axes | None = None
) -> ndarray:
    """Convolve along some axes, by default all, with one transform of each input."""
    return _convolved(in1, in2, mode, axes, in_blocks=False)


def oaconvolve(
    in1: ArrayLike, in2: ArrayLike, mode: Mode = "full", axes: Axes | None = None
) -> ndarray:
    """Convolve along some axes, by transforming blocks of an input that is much the longer."""
    return _convolved(in1, in2, mode, axes, in_blocks=True)


def _checked_axes(axes: Any, ndim: int) -> list[int]:
    if axes is None:
        return list(range(ndim))
    try:
        given = [operator.index(axis) for axis in (axes if np.iterable(axes) else [axes])]
    except TypeError:
        raise ValueError("axes must be a scalar or iterable of integers") from None
    if not given:
        raise ValueError("when provided, axes cannot be empty")
    if not all(-ndim <= axis < ndim for axis in given):
        raise ValueError("axes exceeds dimensionality of input")
    if len(distinct := {axis % ndim for axis in given}) < len(given):
        raise ValueError("all axes must be unique")
    return sorted(distinct)


def _convolved(in1: ArrayLike, in2: ArrayLike, mode: str, given: Any, in_blocks: bool) -> ndarray:
    x, y = operands(in1, in2)
    if not x.ndim:
        return x * y
    if not (x.size and y.size):
        return empty(0, device=x.device)
    axes = [
        axis for axis in _checked_axes(given, x.ndim) if 1 not in (x.shape[axis], y.shape[axis])
    ]
    region = kept(x, y, mode, axes)
    if not axes:
        return (x * y)[tuple(region)].copy()
    kinds = [z.dtype if kind_of(z.dtype) in "fc" else FLOAT64 for z in (x, y)]
    x, y = (z.astype(np.result_type(*kinds, FLOAT32), copy=False) for z in (x, y))
    if in_blocks:
        _, axis = max((max(x.shape[k] / y.shape[k], y.shape[k] / x.shape[k]), k) for k in axes)
        x, y = (x, y) if x.shape[axis] > y.shape[axis] else (y, x)
        block = max(1 << (_BLOCK_RATIO * y.shape[axis] - 1).bit_length(), _SHORTEST_BLOCK)
        if x.shape[axis] > 2 * block:
            return _by_blocks(x, y, region, axes, axis, block)
    return _circular(x, y, region, axes).copy()


def _circular(x: ndarray, y: ndarray, region: list[slice], axes: list[int]) -> ndarray:
    """Use periods so short that the parts outside the region may wrap onto one another."""
    real = x.dtype.kind != "c"
    least = [max(x.shape[k] + y.shape[k] - 1 - region[k].start, region[k].stop) for k in axes]
    periods = [next_fast_len(n, real=True) for n in least]
    forward, inverse = (fft.rfftn, fft.irfftn) if real else (fft.fftn, fft.ifftn)
    x, y = (x, y) if x.size >= y.size else (y, x)
    spectrum = forward(x, periods, axes) * forward(y, periods, axes, "forward")
    return inverse(spectrum, periods, axes, "forward")[tuple(region)]


def _by_blocks(
    x: ndarray, y: ndarray, region: list[slice], axes: list[int], axis: int, block: int
) -> ndarray:
    """Let the blocks of the input overlap, so that those of the output need no adding."""
    x, y = moveaxis(x, axis, -1), moveaxis(y, axis, -1)
    wanted, overlap = region[axis], y.shape[-1] - 1
    step, length = block - overlap, wanted.stop - wanted.start
    count = -(-length // step)
    padded = extended(x, overlap, max(wanted.start + count * step - x.shape[-1], 0))
    blocks = segments(padded[..., wanted.start :], block, step)[..., :count, :]
    inner = [*region[:axis], *region[axis + 1 :], slice(None), slice(overlap, block)]
    others = [k - (k > axis) for k in axes if k != axis]
    sums = _circular(blocks, y[..., None, :], inner, [*others, x.ndim])
    return moveaxis(sums.reshape(*sums.shape[:-2], -1)[..., :length], -1, axis)
