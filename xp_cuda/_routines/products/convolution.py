"""Convolution and correlation: summed directly, or by transforms where those are as exact."""

from __future__ import annotations

import math
import operator
from typing import Any, Literal, NamedTuple

import numpy as np

from xp_cuda._core.annotations import ArrayLike
from xp_cuda._core.array import ndarray
from xp_cuda._core.convert import as_arrays, contiguous
from xp_cuda._core.dtypes import COMPLEX128, FLOAT32, FLOAT64, INT64, DType, is_half, kind_of
from xp_cuda._core.layout import Shape, packed
from xp_cuda._core.primitives import constant, iota, new_array, run
from xp_cuda._core.views import backend_of, launch_all, restrided
from xp_cuda._routines.creation.filled import zeros
from xp_cuda._routines.manipulation.shapes import broadcast_to
from xp_cuda._routines.math.elementwise import isfinite, ldexp, maximum, rint
from xp_cuda._routines.products.matrices import vecdot
from xp_cuda._routines.sorting.searching import where

_MODES = ("valid", "same", "full")

# The backend's kernel takes over from a reduction at these numbers of outputs and of terms.
_FEWEST_TILED_OUTPUTS, _FEWEST_TILED_TERMS = 256, 1 << 20
_FILLING_OUTPUTS = 1 << 19  # with fewer, the taps are shared out too
_SMALLEST_SHARE = 1024

# Transforms take over at this many terms in all, and for each point that they would have.
_FEWEST_TRANSFORMED_TERMS, _TERMS_PER_POINT = 1 << 31, 4096
_LONGEST_TRANSFORM = 1 << 25  # each point needs some hundreds of bytes
_EXACT_BITS = 46  # a transform is far less than a half out, on whole sums of this size
_DIGITS = np.finfo(FLOAT64).nmant
_LEAST_PEAK = 2.0**-900  # a smaller input is scaled no further


class _Sliding(NamedTuple):
    """`sum(signal[k + j - before] * taps[j])` for each `k` below `outputs`. Both have one dtype."""

    signal: ndarray
    taps: ndarray
    before: int
    outputs: int


def _by_reduction(signal: ndarray, taps: ndarray, before: int, count: int) -> ndarray:
    n, m, padded = signal.size, taps.size, signal
    if count + m - 1 > n:
        padded = zeros(count + m - 1, signal.dtype, device=signal.device)
        padded[before : before + n] = signal
        if kind_of(signal.dtype) in "fc":
            # The padding must count for nothing even against an infinite tap.
            inside = zeros(padded.size, bool, device=signal.device)
            inside[before : before + n] = True
            taps = where(restrided(inside, (count, m), (1, 1)), taps, taps.dtype.type(0))
    return vecdot(taps.conj(), restrided(padded, (count, m), padded.strides * 2))


def _in_tiles(signal: ndarray, taps: ndarray, before: int, count: int) -> ndarray:
    dtype = signal.dtype
    shares = max(min(_FILLING_OUTPUTS // count, taps.size // _SMALLEST_SHARE), 1)
    if is_half(dtype):  # a share's sum is not to be rounded so coarsely
        signal, taps = signal.astype(FLOAT32), taps.astype(FLOAT32)
    sums = new_array(backend_of(signal), packed((shares, count), signal.dtype))
    run("correlate", signal, taps, sums, before=before)
    return (sums[0] if shares == 1 else sums.sum(0, signal.dtype)).astype(dtype, copy=False)


def _quick_length(least: int) -> int:
    """Return an even length with small factors."""
    return min(n << ((least - 1) // n).bit_length() for n in (2, 6, 10, 14, 18, 30, 50, 54))


def _transformed(x: ndarray, shape: Shape, dtype: DType, inverse: bool) -> ndarray:
    result = new_array(backend_of(x), packed(shape, dtype))
    run("fft", x, result, rank=1, inverse=inverse)
    return result


def _spectra(task: _Sliding, length: int, bits: int) -> tuple[ndarray, ndarray]:
    """Return the transforms of each input's whole parts, rests and sizes; and the two scales."""
    signal, taps = task.signal, task.taps
    backend, is_complex = backend_of(signal), signal.dtype.kind == "c"
    pair = constant(backend, packed((2, length), COMPLEX128 if is_complex else FLOAT64), 0)
    pair[0, : signal.size], pair[1, : taps.size] = signal, taps[::-1]
    peaks = maximum(abs(pair).max(1, keepdims=True), _LEAST_PEAK)
    exponents = (peaks.view(INT64) >> _DIGITS) - 1022  # `frexp` would wait for the compiler
    scales = ldexp(peaks / peaks, bits - exponents)  # NaN for an input that is not finite
    shape = (3, 2, length)
    scaled, kind = broadcast_to(pair, shape) * scales, iota(backend, shape, (1, 0, 0))
    whole = rint(scaled)
    parts = contiguous(where(kind == 0, whole, where(kind == 1, scaled - whole, abs(scaled))))
    points = length if is_complex else length // 2 + 1
    return _transformed(parts, (3, 2, points), COMPLEX128, inverse=False), scales


def _estimated(task: _Sliding, length: int) -> tuple[ndarray, ndarray]:
    """Return the sums by transforms, and which of them are as exact as a direct sum.

    A transform's errors follow the largest sum, and would swamp the small ones. So each input is
    scaled, and split into whole numbers and a rest. The product of the whole parts is rounded,
    which makes it exact, and what is left to err is smaller by the bits that those have. A third
    product gives the sum of the terms' sizes, which is what a direct sum's errors follow.
    """
    dtype, m, backend = task.signal.dtype, task.taps.size, backend_of(task.signal)
    bits = int(_EXACT_BITS - math.log2(task.signal.size * m) / 2) // 2
    spectra, scales = _spectra(task, length, bits)
    f, g = spectra[:, 0], spectra[:, 1]
    is_rest = iota(backend, f.shape, (1, 0)) == 1
    products = contiguous(f * g + where(is_rest, f[0] * g + f * g[0], 0))
    if dtype.kind != "c":
        products.imag[:, :: length // 2] = 0  # as cuFFT requires
    wide, first = COMPLEX128 if dtype.kind == "c" else FLOAT64, m - 1 - task.before
    sums = _transformed(products, (3, length), wide, inverse=True)[:, first : first + task.outputs]

    values = (rint(sums[0] / length) + sums[1] / length + 0.0) / scales[0] / scales[1]
    sizes = sums[2].real / length
    if dtype.kind in "biu":
        fits = broadcast_to(scales[0], values.shape) * scales[1] >= m * 2.0 ** (2 * bits - _DIGITS)
        return rint(values).astype(INT64).astype(dtype), fits
    # Each term leaves up to 2**bits in the rest. Half of a shorter dtype's spare bits are a margin.
    info = np.finfo(dtype)
    is_large = sizes >= m * 2.0 ** (bits - (_DIGITS - info.nmant) // 2)
    fits = sizes / scales[0] / scales[1] < float(info.max) / 2
    return values.astype(dtype), is_large & fits & isfinite(values)


def _by_transforms(task: _Sliding, length: int) -> ndarray:
    values, known = _estimated(task, length)
    launch_all((values, known))
    run("correlate", task.signal, task.taps, values[None], known, before=task.before)
    return values


def _sliding_products(signal: ndarray, taps: ndarray, mode: Any) -> ndarray:
    """Return `sum(signal[k + j] * taps[j])` for each `k`. The signal is the longer."""
    if not isinstance(mode, str) and 0 <= operator.index(mode) < len(_MODES):
        mode = _MODES[mode]
    if mode not in _MODES:
        raise ValueError(f"mode must be one of 'valid', 'same', or 'full' (got {mode!r})")
    dtype, n, m = np.promote_types(signal.dtype, taps.dtype), signal.size, taps.size
    before, count = {"valid": (0, n - m + 1), "same": (m // 2, n), "full": (m - 1, n + m - 1)}[mode]
    signal, taps = (x if x.dtype == dtype else x.astype(dtype) for x in (signal, taps))
    task = _Sliding(signal, taps, before, count)
    terms = min(count, n) * m
    if count < _FEWEST_TILED_OUTPUTS or terms < _FEWEST_TILED_TERMS:
        return _by_reduction(*task)
    if terms >= _FEWEST_TRANSFORMED_TERMS:
        length = _quick_length(n + m - 1)
        if length <= min(terms // _TERMS_PER_POINT, _LONGEST_TRANSFORM):
            return _by_transforms(task, length)
    return _in_tiles(*task)


def _check_signals(a: ndarray, v: ndarray) -> None:
    if a.ndim != 1 or v.ndim != 1 or not (a.size and v.size):
        raise ValueError(f"need two non-empty vectors, not shapes {a.shape} and {v.shape}")


def correlate(
    a: ArrayLike, v: ArrayLike, mode: Literal["valid", "same", "full"] = "valid"
) -> ndarray:
    """Return the cross-correlation of two vectors."""
    x, y = as_arrays(a, v)
    _check_signals(x, y)
    if x.size >= y.size:
        return _sliding_products(x, y.conj(), mode)
    return contiguous(_sliding_products(y.conj(), x, mode)[::-1])


def convolve(
    a: ArrayLike, v: ArrayLike, mode: Literal["valid", "same", "full"] = "full"
) -> ndarray:
    """Return the convolution of two vectors."""
    x, y = (z if z.ndim else z[None] for z in as_arrays(a, v))
    _check_signals(x, y)
    signal, taps = (x, y) if x.size >= y.size else (y, x)
    return _sliding_products(signal, taps[::-1], mode)
