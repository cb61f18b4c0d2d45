"""The functions of `xp_cuda.fft`."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from typing import Any, Literal

from xp_cuda._core.annotations import ArrayLike, Axes, DTypeLike, IntLike, RealLike
from xp_cuda._core.array import ndarray
from xp_cuda._core.axes import normalize_axis_tuple
from xp_cuda._core.convert import as_array, contiguous
from xp_cuda._core.device import Device
from xp_cuda._core.dtypes import (
    FLOAT64,
    DType,
    as_dtype,
    complex_dtype,
    is_half,
    kind_of,
    real_dtype,
)
from xp_cuda._core.layout import Shape, axis_order, packed
from xp_cuda._core.primitives import constant, new_array, run
from xp_cuda._core.ufunc import deliver
from xp_cuda._core.views import array_layout, backend_of, have_one_base, is_exposed, offset_in_base
from xp_cuda._routines.creation.ranges import arange
from xp_cuda._routines.manipulation.rearranging import flip, roll
from xp_cuda._routines.manipulation.shapes import moveaxis, ordered_like
from xp_cuda._routines.sorting.searching import where

Norm = Literal["backward", "ortho", "forward"] | None

_MAX_RANK = 3  # axes to one call of the backend


def check_norm(norm: Norm) -> Norm:
    if norm not in (None, "backward", "ortho", "forward"):
        raise ValueError(f'Invalid norm value {norm!r}, should be "backward", "ortho" or "forward"')
    return norm or "backward"


class Request:
    """The checked arguments of a transform. `lengths` are those of the signal, not the spectrum."""

    def __init__(self, a: Any, s: Any, axes: Any, norm: Norm, *, half: bool = False) -> None:
        self.x = x = as_array(a)
        self.dtype = complex_dtype(x.dtype if kind_of(x.dtype) in "fc" else FLOAT64)
        self._norm = check_norm(norm)
        if axes is None:
            axes = range(-(x.ndim if s is None else len(s)), 0)
        self.axes = normalize_axis_tuple(axes, x.ndim, allow_duplicate=True)
        if s is not None and len(s) != len(self.axes):
            raise ValueError("Shape and axes have different lengths.")
        self.lengths = [x.shape[axis] for axis in self.axes]
        if half and self.axes and (s is None or s[-1] is None):
            self.lengths[-1] = 2 * (self.lengths[-1] - 1)
        for position, n in enumerate(() if s is None else s):
            if n is not None and n != -1:
                self.lengths[position] = operator.index(n)
        for n in self.lengths:
            if n < 1:
                raise ValueError(f"Invalid number of FFT data points ({n}) specified.")

    def split(self) -> int:
        """Return how many axes of a real transform cannot go into one call with the last."""
        if not self.axes:
            raise IndexError("a real transform needs at least one axis")
        together = len(set(self.axes)) == len(self.axes) <= _MAX_RANK and min(self.lengths) > 1
        return 0 if together else len(self.axes) - 1

    def finish(self, result: ndarray, inverse: bool, out: ndarray | None) -> ndarray:
        size = math.prod(self.lengths)
        if self._norm == "ortho":
            result = result * (1 / math.sqrt(size))
        elif (self._norm == "backward") == inverse:
            result = result * (1 / size)
        if out is None:
            if is_half(self.x.dtype) and result.dtype.kind == "f" and len(self.axes) == 1:
                result = result.astype(self.x.dtype)  # as NumPy, which has no complex half
            return ordered_like(result, array_layout(self.x))
        return deliver(result, out, "same_kind")


def resized(x: ndarray, axes: Sequence[int], lengths: Sequence[int]) -> ndarray:
    """Crop or pad with zeros."""
    shape = list(x.shape)
    for axis, n in zip(axes, lengths, strict=True):
        shape[axis] = n
    if tuple(shape) == x.shape:
        return x
    x = x[tuple(map(slice, shape))]
    if tuple(shape) == x.shape:
        return x
    padded = constant(backend_of(x), packed(tuple(shape), x.dtype), 0)
    padded[tuple(map(slice, x.shape))] = x
    return padded


def _run(
    x: ndarray, axes: Sequence[int], read_as: DType, dtype: DType, last: int, inverse: bool
) -> ndarray:
    """Transform some distinct axes in one call. `last` is the result's length along the last."""
    every_axis = range(x.ndim)
    order = [*(k for k in axis_order("K", x.ndim, array_layout(x)) if k not in axes), *axes]
    in_place = order == list(every_axis)
    source = contiguous(x if in_place else moveaxis(x, order, every_axis), read_as)
    if kind_of(read_as) == "f" and (offset_in_base(source) % dtype.itemsize or is_exposed(source)):
        source = source.copy()  # cuFFT wants real input aligned like complex
    shape: Shape = (*source.shape[:-1], last)
    result = new_array(backend_of(x), packed(shape, dtype))
    if result.size:
        run("fft", source, result, rank=len(axes), inverse=inverse)
    return result if in_place else moveaxis(result, every_axis, order)


def _complex(
    x: ndarray, axes: Sequence[int], lengths: Sequence[int], dtype: DType, inverse: bool
) -> ndarray:
    """Return the unscaled transform, which may be `x` itself if there is nothing to do."""
    if len(set(axes)) < len(axes):
        for axis, n in zip(reversed(axes), reversed(lengths), strict=True):
            x = _complex(x, [axis], [n], dtype, inverse)
        return x
    x = resized(x, axes, lengths)
    remaining = sorted(axis for axis in axes if x.shape[axis] > 1)
    while remaining:
        remaining, group = remaining[:-_MAX_RANK], remaining[-_MAX_RANK:]
        x = _run(x, group, dtype, dtype, x.shape[group[-1]], inverse)
    return x


def _complex_transform(request: Request, inverse: bool, out: ndarray | None) -> ndarray:
    result = _complex(request.x, request.axes, request.lengths, request.dtype, inverse)
    if have_one_base(result, request.x) or result.dtype != request.dtype:
        result = result.astype(request.dtype)
    return request.finish(result, inverse, out)


def _from_real(request: Request) -> ndarray:
    x, axes, lengths, dtype = request.x, request.axes, request.lengths, request.dtype
    if x.dtype.kind == "c":
        raise TypeError(f"a real transform needs real input, not {x.dtype}")
    split = request.split()
    x = resized(x, axes[split:], lengths[split:])
    if lengths[-1] == 1:
        x = x.astype(dtype)
    else:
        x = _run(x, axes[split:], real_dtype(dtype), dtype, lengths[-1] // 2 + 1, inverse=False)
    return _complex(x, axes[:split], lengths[:split], dtype, inverse=False)


def _to_real(request: Request, x: ndarray) -> ndarray:
    split, dtype = request.split(), request.dtype
    x = _complex(x, request.axes[:split], request.lengths[:split], dtype, inverse=True)
    axes, (*lengths, n) = request.axes[split:], request.lengths[split:]
    x = resized(x, axes, [*lengths, n // 2 + 1])
    if n == 1:
        return x.real.astype(real_dtype(dtype))
    last = tuple(range(x.ndim - len(axes), x.ndim))
    spectrum = moveaxis(x, axes, last).astype(dtype, "C")  # a copy: the transform destroys it
    # The first and the middle terms are their own mirror images. NumPy ignores the part of them
    # that breaks the symmetry; cuFFT's result is undefined unless there is none.
    ends = spectrum[..., :: n // 2 if n % 2 == 0 else n]
    if others := last[:-1]:
        ends[...] = 0.5 * ends + 0.5 * roll(flip(ends, others), 1, others).conj()
    else:
        ends.imag = 0
    return moveaxis(_run(spectrum, last, dtype, real_dtype(dtype), n, inverse=True), last, axes)


def _one_axis(
    a: Any, n: IntLike | None, axis: IntLike, norm: Norm, *, half: bool = False
) -> Request:
    if n is not None and n < 1:
        raise ValueError(f"Invalid number of FFT data points ({n}) specified.")
    return Request(a, [n], [axis], norm, half=half)


def fftn(
    a: ArrayLike,
    s: Sequence[IntLike] | None = None,
    axes: Sequence[IntLike] | None = None,
    norm: Norm = None,
    out: ndarray | None = None,
) -> ndarray:
    """Return the discrete Fourier transform over several axes."""
    return _complex_transform(Request(a, s, axes, norm), False, out)


def ifftn(
    a: ArrayLike,
    s: Sequence[IntLike] | None = None,
    axes: Sequence[IntLike] | None = None,
    norm: Norm = None,
    out: ndarray | None = None,
) -> ndarray:
    """Return the inverse of `fftn`."""
    return _complex_transform(Request(a, s, axes, norm), True, out)


def rfftn(
    a: ArrayLike,
    s: Sequence[IntLike] | None = None,
    axes: Sequence[IntLike] | None = None,
    norm: Norm = None,
    out: ndarray | None = None,
) -> ndarray:
    """Return the transform of real input over several axes, halved along the last."""
    request = Request(a, s, axes, norm)
    return request.finish(_from_real(request), False, out)


def irfftn(
    a: ArrayLike,
    s: Sequence[IntLike] | None = None,
    axes: Sequence[IntLike] | None = None,
    norm: Norm = None,
    out: ndarray | None = None,
) -> ndarray:
    """Return the inverse of `rfftn`."""
    request = Request(a, s, axes, norm, half=True)
    return request.finish(_to_real(request, request.x), True, out)


def fft(
    a: ArrayLike,
    n: IntLike | None = None,
    axis: IntLike = -1,
    norm: Norm = None,
    out: ndarray | None = None,
) -> ndarray:
    """Return the discrete Fourier transform along one axis."""
    return _complex_transform(_one_axis(a, n, axis, norm), False, out)


def ifft(
    a: ArrayLike,
    n: IntLike | None = None,
    axis: IntLike = -1,
    norm: Norm = None,
    out: ndarray | None = None,
) -> ndarray:
    """Return the inverse of `fft`."""
    return _complex_transform(_one_axis(a, n, axis, norm), True, out)


def rfft(
    a: ArrayLike,
    n: IntLike | None = None,
    axis: IntLike = -1,
    norm: Norm = None,
    out: ndarray | None = None,
) -> ndarray:
    """Return the non-negative frequencies of the transform of real input."""
    request = _one_axis(a, n, axis, norm)
    return request.finish(_from_real(request), False, out)


def irfft(
    a: ArrayLike,
    n: IntLike | None = None,
    axis: IntLike = -1,
    norm: Norm = None,
    out: ndarray | None = None,
) -> ndarray:
    """Return the inverse of `rfft`."""
    request = _one_axis(a, n, axis, norm, half=True)
    return request.finish(_to_real(request, request.x), True, out)


def hfft(
    a: ArrayLike,
    n: IntLike | None = None,
    axis: IntLike = -1,
    norm: Norm = None,
    out: ndarray | None = None,
) -> ndarray:
    """Return the real transform of a signal with Hermitian symmetry, given its first half."""
    request = _one_axis(a, n, axis, norm, half=True)
    return request.finish(_to_real(request, request.x.conj()), False, out)


def ihfft(
    a: ArrayLike,
    n: IntLike | None = None,
    axis: IntLike = -1,
    norm: Norm = None,
    out: ndarray | None = None,
) -> ndarray:
    """Return the inverse of `hfft`."""
    request = _one_axis(a, n, axis, norm)
    return request.finish(_from_real(request).conj(), True, out)


def fft2(
    a: ArrayLike,
    s: Sequence[IntLike] | None = None,
    axes: Sequence[IntLike] | None = (-2, -1),
    norm: Norm = None,
    out: ndarray | None = None,
) -> ndarray:
    """Return the Fourier transform over two axes: by default, the last."""
    return fftn(a, s, axes, norm, out)


def ifft2(
    a: ArrayLike,
    s: Sequence[IntLike] | None = None,
    axes: Sequence[IntLike] | None = (-2, -1),
    norm: Norm = None,
    out: ndarray | None = None,
) -> ndarray:
    """Return the inverse of `fft2`."""
    return ifftn(a, s, axes, norm, out)


def rfft2(
    a: ArrayLike,
    s: Sequence[IntLike] | None = None,
    axes: Sequence[IntLike] | None = (-2, -1),
    norm: Norm = None,
    out: ndarray | None = None,
) -> ndarray:
    """Return the Fourier transform of real input over two axes, halved along the second."""
    return rfftn(a, s, axes, norm, out)


def irfft2(
    a: ArrayLike,
    s: Sequence[IntLike] | None = None,
    axes: Sequence[IntLike] | None = (-2, -1),
    norm: Norm = None,
    out: ndarray | None = None,
) -> ndarray:
    """Return the inverse of `rfft2`."""
    return irfftn(a, s, axes, norm, out)


def _frequencies(cycles: ndarray, n: int, d: RealLike, dtype: Any) -> ndarray:
    dtype = as_dtype(dtype)
    if kind_of(dtype) != "f":
        raise ValueError(f"frequencies need a real floating-point dtype, not {dtype}")
    return (cycles * (1.0 / (n * d))).astype(dtype, copy=False)


def _window_length(n: Any) -> int:
    if not hasattr(n, "__index__") or n < 0:
        raise ValueError("n should be a non-negative integer")
    return operator.index(n)


def fftfreq(
    n: IntLike,
    d: RealLike = 1.0,
    device: str | Device | None = None,
    *,
    dtype: DTypeLike | None = None,
) -> ndarray:
    """Return the frequencies of the terms of `fft`, for samples `d` apart."""
    n = _window_length(n)
    cycles = arange(n, device=device)
    return _frequencies(where(cycles < (n + 1) // 2, cycles, cycles - n), n, d, dtype)


def rfftfreq(
    n: IntLike,
    d: RealLike = 1.0,
    device: str | Device | None = None,
    *,
    dtype: DTypeLike | None = None,
) -> ndarray:
    """Return the frequencies of the terms of `rfft`, for samples `d` apart."""
    n = _window_length(n)
    return _frequencies(arange(n // 2 + 1, device=device), n, d, dtype)


def _shifted(x: Any, axes: Any, sign: int) -> ndarray:
    x = as_array(x)
    axes = (
        range(x.ndim) if axes is None else normalize_axis_tuple(axes, x.ndim, allow_duplicate=True)
    )
    return roll(x, [sign * (x.shape[axis] // 2) for axis in axes], tuple(axes))


def fftshift(x: ArrayLike, axes: Axes | None = None) -> ndarray:
    """Move the zero frequency to the centre."""
    return _shifted(x, axes, 1)


def ifftshift(x: ArrayLike, axes: Axes | None = None) -> ndarray:
    """Return the inverse of `fftshift`."""
    return _shifted(x, axes, -1)
