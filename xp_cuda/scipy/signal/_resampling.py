"""Changing the rate of a signal."""

import math
import operator
from collections.abc import Callable
from typing import Any, Literal, get_args, overload

import numpy as np
import scipy.signal
from numpy.typing import NDArray

from xp_cuda import fft
from xp_cuda._core.annotations import ArrayLike, ComplexLike, IntLike
from xp_cuda._core.array import ndarray
from xp_cuda._core.convert import as_array, as_arrays, backend_among
from xp_cuda._core.dtypes import FLOAT64, kind_of
from xp_cuda._core.views import backend_of
from xp_cuda._routines.creation.filled import zeros
from xp_cuda._routines.creation.ranges import arange
from xp_cuda._routines.manipulation.rearranging import roll
from xp_cuda._routines.manipulation.shapes import moveaxis
from xp_cuda._routines.statistics import reductions
from xp_cuda._routines.statistics.quantiles import median
from xp_cuda._routines.statistics.reductions import mean
from xp_cuda.scipy.signal._designs import designed
from xp_cuda.scipy.signal._filtering import lfilter, sosfilt
from xp_cuda.scipy.signal._lines import Extension, Window, extended, polyphase
from xp_cuda.scipy.signal._zero_phase import filtfilt, sosfiltfilt

_LEVELS: dict[str, Callable[..., ndarray]] = {
    "maximum": reductions.max,
    "mean": mean,
    "median": median,
    "minimum": reductions.min,
}
_HALF_WIDTH = 10  # of a default low-pass filter, in samples of the slower signal

Taper = Window | Callable[[NDArray[np.float64]], ArrayLike] | None
Domain = Literal["time", "freq"]


def _filtered(
    x: ndarray, taps: ndarray, up: int, down: int, start: int, count: int, mode: Any, value: Any
) -> ndarray:
    """`polyphase`, on signals that go on beyond their ends."""
    dtype = np.result_type(x.dtype, taps.dtype, np.float32)
    if mode != "constant" or value != 0:
        before = max((taps.size - 1 - start) // up, 0)
        after = max((start + (count - 1) * down) // up + 1 - x.shape[-1], 0)
        x = extended(x.astype(dtype, copy=False), before, after, mode, value)
        start += before * up
    return polyphase(x, taps, dtype, count, start, up, down)


def upfirdn(
    h: ArrayLike,
    x: ArrayLike,
    up: IntLike = 1,
    down: IntLike = 1,
    axis: IntLike = -1,
    mode: Extension = "constant",
    cval: ComplexLike = 0,
) -> ndarray:
    """Put `up - 1` zeros between samples, convolve with `h`, and keep one sample in `down`."""
    data, taps = as_arrays(x, h)
    if taps.ndim != 1 or not taps.size:
        raise ValueError(f"h must be 1-D with non-zero length, not of shape {taps.shape}")
    up, down = int(up), int(down)
    if min(up, down) < 1:
        raise ValueError("Both up and down must be >= 1")
    if mode.lower() not in get_args(Extension):
        raise ValueError(f"Unknown mode: {mode}")
    lines = moveaxis(data, axis, -1)
    count = max(((lines.shape[-1] - 1) * up + taps.size - 1) // down + 1, 0)
    return moveaxis(_filtered(lines, taps, up, down, 0, count, mode.lower(), cval), -1, axis)


def resample_poly(
    x: ArrayLike,
    up: IntLike,
    down: IntLike,
    axis: IntLike = 0,
    window: Window = ("kaiser", 5.0),
    padtype: Extension | Literal["maximum", "mean", "median", "minimum"] = "constant",
    cval: ComplexLike | None = None,
) -> ndarray:
    """Change the rate by `up / down`, through a low-pass filter that has no delay."""
    data = as_array(x, backend_among((x, window)))
    for name, given in ("up", up), ("down", down):
        if given != int(given) or given < 1:
            raise ValueError(f"{name} must be an integer, and >= 1")
    if cval is not None and padtype != "constant":
        raise ValueError(f"cval has no effect when padtype is {padtype!r}")
    up, down = (int(rate) // math.gcd(int(up), int(down)) for rate in (up, down))
    if up == down:
        return data.copy()
    if padtype not in (choices := (*_LEVELS, *get_args(Extension))):
        raise ValueError(f"padtype must be one of: {', '.join(choices)}")
    if isinstance(window, str | tuple | float | int):
        rate = max(up, down)
        length = 2 * _HALF_WIDTH * rate + 1
        design = designed(scipy.signal.firwin, length, length, 1 / rate, window=window)
        window = design.astype(data.dtype if kind_of(data.dtype) in "fc" else FLOAT64)
    taps = as_array(window, backend_of(data))
    if taps.ndim != 1 or not taps.size:
        raise ValueError(f"window must be 1-D and not empty, but its shape is {taps.shape}")
    lines = moveaxis(data, axis, -1)
    grid = up, down, (taps.size - 1) // 2, -(-lines.shape[-1] * up // down)
    if padtype in _LEVELS:
        level = _LEVELS[padtype](lines, axis=-1, keepdims=True)
        lines = lines.astype(np.result_type(lines.dtype, taps.dtype, np.float32), copy=False)
        result = _filtered(lines - level, taps * up, *grid, "constant", 0) + level
    else:
        result = _filtered(lines, taps * up, *grid, padtype, 0 if cval is None else cval)
    return moveaxis(result, -1, axis)


def decimate(
    x: ArrayLike,
    q: IntLike,
    n: IntLike | None = None,
    ftype: Literal["iir", "fir"] | scipy.signal.dlti = "iir",
    axis: IntLike = -1,
    zero_phase: bool = True,
) -> ndarray:
    """Keep one sample in `q`, after a low-pass filter."""
    data, q = moveaxis(as_array(x), axis, -1), operator.index(q)
    n = None if n is None else operator.index(n)
    if q < 1:
        raise ValueError(f"q must be positive, not {q}")
    dtype = data.dtype if data.dtype.char in "fdFD" else FLOAT64
    if ftype == "iir":
        order = 8 if n is None else n
        sections = designed(scipy.signal.cheby1, order, order, 0.05, 0.8 / q, output="sos")
        sections = sections.astype(dtype)
        y = (sosfiltfilt if zero_phase else sosfilt)(sections, data)[..., ::q]
    elif ftype == "fir":
        order = 2 * _HALF_WIDTH * q if n is None else n
        taps = designed(scipy.signal.firwin, order, order + 1, 1 / q)
        y = _thinned(data, taps.astype(dtype), q, zero_phase)
    elif isinstance(ftype, scipy.signal.dlti):
        roots, ratio = ftype.to_zpk(), ftype.to_tf()
        if not roots.poles.size:
            y = _thinned(data, ratio.num / ratio.den, q, zero_phase)
        elif np.iscomplex([*roots.poles, *roots.zeros, roots.gain]).any():
            y = (filtfilt if zero_phase else lfilter)(ratio.num, ratio.den, data)[..., ::q]
        else:
            sections = scipy.signal.zpk2sos(roots.zeros, roots.poles, roots.gain).astype(dtype)
            y = (sosfiltfilt if zero_phase else sosfilt)(sections, data)[..., ::q]
    else:
        raise ValueError(f"invalid ftype {ftype!r}: give 'iir', 'fir' or a dlti")
    return moveaxis(y, -1, axis)


def _thinned(x: ndarray, taps: np.ndarray, q: int, zero_phase: bool) -> ndarray:
    if zero_phase:
        return resample_poly(x, 1, q, -1, taps)
    return upfirdn(taps, x, 1, q)[..., : -(-x.shape[-1] // q)]


@overload
def resample(
    x: ArrayLike,
    num: IntLike,
    t: None = None,
    axis: IntLike = 0,
    window: Taper = None,
    domain: Domain = "time",
) -> ndarray: ...
@overload
def resample(
    x: ArrayLike,
    num: IntLike,
    t: ArrayLike,
    axis: IntLike = 0,
    window: Taper = None,
    domain: Domain = "time",
) -> tuple[ndarray, ndarray]: ...
def resample(
    x: ArrayLike,
    num: IntLike,
    t: ArrayLike | None = None,
    axis: IntLike = 0,
    window: Taper = None,
    domain: Domain = "time",
) -> ndarray | tuple[ndarray, ndarray]:
    """Return `num` samples of a periodic signal, by cutting or padding its spectrum.

    Given the times `t` of the samples, return the new ones too.
    """
    if domain not in ("time", "freq"):
        raise ValueError(f"Parameter {domain=} not in ('time', 'freq')!")
    data, num = as_array(x, backend_among((x, t, window))), operator.index(num)
    lines = moveaxis(data, axis, -1)
    n, shared = lines.shape[-1], min(lines.shape[-1], num)
    if shared < 1:
        raise ValueError(f"cannot resample {n} samples to {num}")
    weights = None if window is None else _spectral_weights(window, lines)
    # With an even length, one bin of the shorter spectrum stands for two of the longer.
    middle, paired = shared // 2, shared % 2 == 0 and num != n
    if domain == "time" and lines.dtype.kind != "c":
        spectrum = fft.rfft(lines)[..., : middle + 1]
        if weights is not None:
            spectrum *= ((weights + roll(weights[::-1], 1)) / 2)[: middle + 1]
        if paired:
            spectrum[..., middle] *= 2 if num < n else 0.5
        y = fft.irfft(spectrum, num, norm="forward") / n
    else:
        old = fft.fft(lines) if domain == "time" else lines
        old = old if weights is None else old * weights
        dtype = np.result_type(old.dtype if kind_of(old.dtype) in "fc" else FLOAT64, np.complex64)
        new = zeros((*old.shape[:-1], num), dtype, device=old.device)
        new[..., num - middle :] = old[..., n - middle :]
        new[..., : shared - middle] = old[..., : shared - middle]
        if paired and num < n:
            new[..., middle] += old[..., middle]
        elif paired:
            new[..., middle] = new[..., num - middle] = old[..., middle] / 2
        y = fft.ifft(new, norm="forward") / n
    y = moveaxis(y, -1, axis)
    if t is None:
        return y
    times = as_array(t, backend_of(data))
    return y, times[0] + (times[1] - times[0]) * (n / num) * arange(num, device=data.device)


def _spectral_weights(window: Any, lines: ndarray) -> ndarray:
    n = lines.shape[-1]
    if callable(window):
        window = window(np.fft.fftfreq(n))
    elif not getattr(window, "shape", ()):
        window = np.fft.fftshift(scipy.signal.get_window(window, n))
    weights = as_array(window, backend_of(lines))
    if weights.shape != (n,):
        raise ValueError(f"window.shape={weights.shape} != ({n},), the number of frequency bins")
    return weights
