"""Convolution over several axes, summed directly."""

from typing import Any

import numpy as np

from xp_cuda._core.array import ndarray
from xp_cuda._core.dtypes import INT64, DType, is_half, kind_of
from xp_cuda._core.images import Border, Window
from xp_cuda._core.views import restrided
from xp_cuda._routines.data_types import result_type
from xp_cuda._routines.execution import asnumpy
from xp_cuda._routines.manipulation.padding import pad
from xp_cuda._routines.manipulation.rearranging import flip
from xp_cuda.scipy.ndimage._windows import SMALL, reduced

_PADDINGS: dict[Border, Any] = {"constant": "constant", "wrap": "wrap", "reflect": "symmetric"}
_MOST_WEIGHTS = 1 << 12  # that are worth a wait to bring to the host
_EXACT_SUM = 2.0**53


def direct_sums(
    x: ndarray, y: ndarray, region: list[slice], border: Border = "constant", fill: Any = 0
) -> ndarray:
    """Return a region of the full convolution, with `x` continued by `border`."""
    dtype, shape = result_type(x, y), tuple(part.stop - part.start for part in region)
    starts, lasts = np.array([part.start for part in region]), np.array(y.shape) - 1
    weights = _weights_for_image_filter(x, y, dtype, fill)
    if weights is None or shape != x.shape or (starts > lasts).any():
        widths = np.stack([lasts - starts, starts + shape - x.shape], 1)
        if (widths > 0).any():
            options = {"constant_values": fill} if border == "constant" else {}
            x = pad(x.astype(dtype, copy=False), widths.clip(0), _PADDINGS[border], **options)
        x, starts = x[tuple(slice(max(-before, 0), None) for before, _ in widths.tolist())], lasts
    if weights is None:
        windows = restrided(x, shape + y.shape, x.strides * 2)
        return (windows * flip(y)).sum(tuple(range(-x.ndim, 0)), dtype)
    steps = starts - np.argwhere(np.ones(y.shape))[::-1]
    window = Window("sum", steps, weights.ravel()[::-1].copy(), border, float(fill))
    sums = reduced(x, window, dtype if kind_of(dtype) == "f" else INT64)
    return sums[tuple(map(slice, shape))].astype(dtype, "C", copy=False)


def _weights_for_image_filter(x: ndarray, y: ndarray, dtype: DType, fill: Any) -> np.ndarray | None:
    """Return `y` on the host, if `ndimage`'s kernel, whose sums are float64, will serve."""
    is_whole = dtype.kind in "iu" and x.itemsize < 8
    is_real = dtype.char in "fd" and not is_half(x.dtype)
    if x.size <= SMALL or y.size > _MOST_WEIGHTS or not (is_whole or is_real):
        return None
    weights = asnumpy(y).astype(float)
    if is_whole and max(256.0**x.itemsize, abs(float(fill))) * abs(weights).sum() >= _EXACT_SUM:
        return None
    return weights
