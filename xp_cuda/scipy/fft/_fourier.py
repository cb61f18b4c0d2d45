"""The Fourier transforms of `scipy.fft`, over those of `xp_cuda.fft`."""

from __future__ import annotations

import math
from types import ModuleType
from typing import cast

from xp_cuda import fft as _fft
from xp_cuda._core.annotations import ArrayLike, IntLike, RealLike
from xp_cuda._core.array import ndarray
from xp_cuda._core.device import Device
from xp_cuda._core.dtypes import is_half
from xp_cuda.fft._transforms import Norm
from xp_cuda.scipy.fft._arguments import Ints, Transform, along, check_execution, over

_OPPOSITE: dict[Norm, Norm] = {"backward": "forward", "ortho": "ortho", "forward": "backward"}


def _complex(transform: Transform, inverse: bool) -> ndarray:
    if not transform.axes:
        return transform.x
    return (_fft.ifftn if inverse else _fft.fftn)(*transform)


def _with_axes(transform: Transform) -> Transform:
    if not transform.axes:
        raise ValueError("at least 1 axis must be transformed")
    return transform


def _from_real(transform: Transform, inverse: bool) -> ndarray:
    if transform.x.dtype.kind == "c":
        raise TypeError("x must be a real sequence")
    x, lengths, axes, norm = _with_axes(transform)
    if inverse:
        return _fft.rfftn(x, lengths, axes, _OPPOSITE[norm]).conj()
    return _fft.rfftn(x, lengths, axes, norm)


def _to_real(transform: Transform, inverse: bool) -> ndarray:
    x, lengths, axes, norm = _with_axes(transform)
    if is_half(x.dtype):  # which NumPy's would return
        x = x.astype("float32")
    if inverse and norm == "backward" and x.dtype.kind == "c":
        # The spectrum is copied anyway, so scaling it spares a pass over the result.
        return _fft.irfftn(x * (1 / math.prod(lengths)), lengths, axes, "forward")
    if inverse:
        return _fft.irfftn(x, lengths, axes, norm)
    return _fft.irfftn(x.conj() if x.dtype.kind == "c" else x, lengths, axes, _OPPOSITE[norm])


# fmt: off
def fft(
    x: ArrayLike, n: IntLike | None = None, axis: IntLike = -1, norm: Norm = None,
    overwrite_x: bool = False, workers: IntLike | None = None, *, plan: None = None,
) -> ndarray:
    """Return the discrete Fourier transform along one axis."""
    check_execution(workers, plan)
    return _complex(along(x, n, axis, norm), inverse=False)


def ifft(
    x: ArrayLike, n: IntLike | None = None, axis: IntLike = -1, norm: Norm = None,
    overwrite_x: bool = False, workers: IntLike | None = None, *, plan: None = None,
) -> ndarray:
    """Return the inverse of `fft`."""
    check_execution(workers, plan)
    return _complex(along(x, n, axis, norm), inverse=True)


def rfft(
    x: ArrayLike, n: IntLike | None = None, axis: IntLike = -1, norm: Norm = None,
    overwrite_x: bool = False, workers: IntLike | None = None, *, plan: None = None,
) -> ndarray:
    """Return half of the Fourier transform of real input along one axis."""
    check_execution(workers, plan)
    return _from_real(along(x, n, axis, norm), inverse=False)


def irfft(
    x: ArrayLike, n: IntLike | None = None, axis: IntLike = -1, norm: Norm = None,
    overwrite_x: bool = False, workers: IntLike | None = None, *, plan: None = None,
) -> ndarray:
    """Return the inverse of `rfft`."""
    check_execution(workers, plan)
    return _to_real(along(x, n, axis, norm, half=True), inverse=True)


def hfft(
    x: ArrayLike, n: IntLike | None = None, axis: IntLike = -1, norm: Norm = None,
    overwrite_x: bool = False, workers: IntLike | None = None, *, plan: None = None,
) -> ndarray:
    """Return the real transform along one axis of a Hermitian signal, from its half."""
    check_execution(workers, plan)
    return _to_real(along(x, n, axis, norm, half=True), inverse=False)


def ihfft(
    x: ArrayLike, n: IntLike | None = None, axis: IntLike = -1, norm: Norm = None,
    overwrite_x: bool = False, workers: IntLike | None = None, *, plan: None = None,
) -> ndarray:
    """Return the inverse of `hfft`."""
    check_execution(workers, plan)
    return _from_real(along(x, n, axis, norm), inverse=True)


def fftn(
    x: ArrayLike, s: Ints = None, axes: Ints = None, norm: Norm = None, overwrite_x: bool = False,
    workers: IntLike | None = None, *, plan: None = None,
) -> ndarray:
    """Return the discrete Fourier transform over several axes."""
    check_execution(workers, plan)
    return _complex(over(x, s, axes, norm), inverse=False)


def ifftn(
    x: ArrayLike, s: Ints = None, axes: Ints = None, norm: Norm = None, overwrite_x: bool = False,
    workers: IntLike | None = None, *, plan: None = None,
) -> ndarray:
    """Return the inverse of `fftn`."""
    check_execution(workers, plan)
    return _complex(over(x, s, axes, norm), inverse=True)


def rfftn(
    x: ArrayLike, s: Ints = None, axes: Ints = None, norm: Norm = None, overwrite_x: bool = False,
    workers: IntLike | None = None, *, plan: None = None,
) -> ndarray:
    """Return half of the Fourier transform of real input over several axes."""
    check_execution(workers, plan)
    return _from_real(over(x, s, axes, norm), inverse=False)


def irfftn(
    x: ArrayLike, s: Ints = None, axes: Ints = None, norm: Norm = None, overwrite_x: bool = False,
    workers: IntLike | None = None, *, plan: None = None,
) -> ndarray:
    """Return the inverse of `rfftn`."""
    check_execution(workers, plan)
    return _to_real(over(x, s, axes, norm, half=True), inverse=True)


def hfftn(
    x: ArrayLike, s: Ints = None, axes: Ints = None, norm: Norm = None, overwrite_x: bool = False,
    workers: IntLike | None = None, *, plan: None = None,
) -> ndarray:
    """Return the real transform over several axes of a Hermitian signal, from its half."""
    check_execution(workers, plan)
    return _to_real(over(x, s, axes, norm, half=True), inverse=False)


def ihfftn(
    x: ArrayLike, s: Ints = None, axes: Ints = None, norm: Norm = None, overwrite_x: bool = False,
    workers: IntLike | None = None, *, plan: None = None,
) -> ndarray:
    """Return the inverse of `hfftn`."""
    check_execution(workers, plan)
    return _from_real(over(x, s, axes, norm), inverse=True)


def fft2(
    x: ArrayLike, s: Ints = None, axes: Ints = (-2, -1), norm: Norm = None,
    overwrite_x: bool = False, workers: IntLike | None = None, *, plan: None = None,
) -> ndarray:
    """Return the discrete Fourier transform over two axes."""
    return fftn(x, s, axes, norm, overwrite_x, workers, plan=plan)


def ifft2(
    x: ArrayLike, s: Ints = None, axes: Ints = (-2, -1), norm: Norm = None,
    overwrite_x: bool = False, workers: IntLike | None = None, *, plan: None = None,
) -> ndarray:
    """Return the inverse of `fft2`."""
    return ifftn(x, s, axes, norm, overwrite_x, workers, plan=plan)


def rfft2(
    x: ArrayLike, s: Ints = None, axes: Ints = (-2, -1), norm: Norm = None,
    overwrite_x: bool = False, workers: IntLike | None = None, *, plan: None = None,
) -> ndarray:
    """Return half of the Fourier transform of real input over two axes."""
    return rfftn(x, s, axes, norm, overwrite_x, workers, plan=plan)


def irfft2(
    x: ArrayLike, s: Ints = None, axes: Ints = (-2, -1), norm: Norm = None,
    overwrite_x: bool = False, workers: IntLike | None = None, *, plan: None = None,
) -> ndarray:
    """Return the inverse of `rfft2`."""
    return irfftn(x, s, axes, norm, overwrite_x, workers, plan=plan)


def hfft2(
    x: ArrayLike, s: Ints = None, axes: Ints = (-2, -1), norm: Norm = None,
    overwrite_x: bool = False, workers: IntLike | None = None, *, plan: None = None,
) -> ndarray:
    """Return the real transform over two axes of a Hermitian signal, from its half."""
    return hfftn(x, s, axes, norm, overwrite_x, workers, plan=plan)


def ihfft2(
    x: ArrayLike, s: Ints = None, axes: Ints = (-2, -1), norm: Norm = None,
    overwrite_x: bool = False, workers: IntLike | None = None, *, plan: None = None,
) -> ndarray:
    """Return the inverse of `hfft2`."""
    return ihfftn(x, s, axes, norm, overwrite_x, workers, plan=plan)
# fmt: on


def fftfreq(
    n: IntLike,
    d: RealLike = 1.0,
    *,
    xp: ModuleType | None = None,
    device: str | Device | None = None,
) -> ndarray:
    """Return the frequencies of the terms of `fft`: ours, unless `xp` is another library."""
    return cast(ndarray, (_fft if xp is None else xp.fft).fftfreq(n, d=d, device=device))


def rfftfreq(
    n: IntLike,
    d: RealLike = 1.0,
    *,
    xp: ModuleType | None = None,
    device: str | Device | None = None,
) -> ndarray:
    """Return the frequencies of the terms of `rfft`: ours, unless `xp` is another library."""
    return cast(ndarray, (_fft if xp is None else xp.fft).rfftfreq(n, d=d, device=device))
