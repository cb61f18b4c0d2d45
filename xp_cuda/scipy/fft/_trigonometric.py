"""Cosine and sine transforms: each is a gather, one Fourier transform, and a weighted gather.

Types 2 and 3 follow Makhoul (1980), whose order of the terms also serves for type 4. A sine
transform is the cosine transform with one side reversed, and the other's signs alternating.
"""

from __future__ import annotations

import math
from typing import Literal

from xp_cuda._core.annotations import ArrayLike, IntLike
from xp_cuda._core.array import ndarray
from xp_cuda._core.bounds import Axes, take_unchecked
from xp_cuda._core.convert import contiguous
from xp_cuda._core.dtypes import FLOAT64, complex_dtype, kind_of, real_dtype
from xp_cuda._core.layout import packed
from xp_cuda._core.primitives import iota, new_array
from xp_cuda._core.views import array_layout, backend_of
from xp_cuda._routines.creation.filled import empty_like
from xp_cuda._routines.manipulation.shapes import ordered_like
from xp_cuda._routines.math.elementwise import cos, minimum, sin
from xp_cuda._routines.math.rounding import clip
from xp_cuda._routines.sorting.searching import where
from xp_cuda.fft import fft, irfft, rfft
from xp_cuda.fft._transforms import Norm, resized
from xp_cuda.scipy.fft._arguments import Ints, Transform, along, check_execution, over

TransformType = Literal[1, 2, 3, 4]
_ROOT_2 = math.sqrt(2)


def _at(x: ndarray, places: ndarray) -> ndarray:
    last = x.ndim - 1
    return take_unchecked(x, [places], Axes((last,), (last,), last))


def _count(n: int, like: ndarray) -> ndarray:
    return iota(backend_of(like), (n,))


def _times(x: ndarray, weights: ndarray) -> ndarray:
    """Weights are computed in double precision, and rounded once."""
    dtype = complex_dtype(x.dtype) if weights.dtype.kind == "c" else x.dtype
    return x * contiguous(weights, dtype)


def _turn(angle: ndarray) -> ndarray:
    return cos(angle) + 1j * sin(angle)


def _alternating(x: ndarray, k: ndarray) -> ndarray:
    return where(k & 1, -x, x)


def _evens_then_odds_reversed(k: ndarray) -> ndarray:
    return minimum(2 * k, 2 * (k.size - k) - 1)


def _reordered(x: ndarray, k: ndarray, alternates: bool) -> ndarray:
    """Return the even terms and then the odd ones reversed, which perhaps are negated."""
    if array_layout(x).c_contiguous:
        places = _evens_then_odds_reversed(k)
        return _alternating(_at(x, places), places) if alternates else _at(x, places)
    # Two copies reorder the terms in passing.
    result, evens = new_array(backend_of(x), packed(x.shape, x.dtype)), (k.size + 1) // 2
    odds = x[..., 1::2][..., ::-1]
    result[..., :evens], result[..., evens:] = x[..., ::2], -odds if alternates else odds
    return result


def _type_1(x: ndarray, k: ndarray, sine: bool, scale: float, orthogonal: bool) -> ndarray:
    n = k.size
    if sine:
        j = _count(2 * n + 2, x)
        term = _at(x, clip(minimum(j - 1, 2 * n + 1 - j), 0, n - 1))
        odd = where((j == 0) | (j == n + 1), 0, where(j > n, term, -term))
        return rfft(odd).imag[..., 1:-1] * scale
    j = _count(2 * n - 2, x)
    gain = _ROOT_2 if orthogonal else 1.0
    even = _times(_at(x, minimum(j, 2 * n - 2 - j)), where((j == 0) | (j == n - 1), gain, 1.0))
    return _times(rfft(even).real, where((k == 0) | (k == n - 1), scale / gain, scale))


def _type_2(x: ndarray, k: ndarray, sine: bool, scale: float, orthogonal: bool) -> ndarray:
    n, spectrum = k.size, rfft(_reordered(x, k, sine))
    k = n - 1 - k if sine else k
    # The second half of the spectrum is the conjugate of the first.
    places = minimum(k, n - k)
    real, imag = _at(spectrum.real, places), _at(spectrum.imag, places)
    angle = k * (math.pi / (2 * n))
    size = where(k == 0, _ROOT_2 if orthogonal else 2.0, 2.0) * scale
    return _times(real, size * cos(angle)) + _times(
        imag, where(2 * k > n, -size, size) * sin(angle)
    )


def _type_3(x: ndarray, k: ndarray, sine: bool, scale: float, orthogonal: bool) -> ndarray:
    n = k.size
    j = _count(n // 2 + 1, x)
    x = x[..., ::-1] if sine else x
    pairs = x[..., : j.size] - 1j * where(j == 0, 0, _at(x, minimum(n - j, n - 1)))
    size = where(j == 0, _ROOT_2 if orthogonal else 1.0, 1.0) * scale
    signal = irfft(_times(pairs, size * _turn(j * (math.pi / (2 * n)))), n, norm="forward")
    result = _at(signal, where(k & 1, n - 1 - (k >> 1), k >> 1))
    return _alternating(result, k) if sine else result


def _type_4(x: ndarray, k: ndarray, sine: bool, scale: float, orthogonal: bool) -> ndarray:
    n, places = k.size, _evens_then_odds_reversed(k)
    terms = _at(x, n - 1 - places if sine else places)
    spectrum = fft(_times(_alternating(terms, places), _turn(k * (-math.pi / n))))
    angle, size = (2 * k + 1) * (math.pi / (4 * n)), 2 * scale
    result = _times(spectrum.real, size * cos(angle)) + _times(spectrum.imag, size * sin(angle))
    return _alternating(result, k) if sine else result


_TYPES = {1: _type_1, 2: _type_2, 3: _type_3, 4: _type_4}


def _of_real(
    transform: Transform, kind: int, orthogonal: bool, sine: bool, inverse: bool
) -> ndarray:
    x, lengths, axes, norm = transform
    dtype = real_dtype(complex_dtype(x.dtype)) if kind_of(x.dtype) == "f" else FLOAT64
    x = resized(x, axes, lengths)
    # From the axis that is last in memory, which needs no transposing.
    for axis in sorted(axes, key=lambda axis: abs(x.strides[axis])):
        n = x.shape[axis]
        period = 2 * (n + (kind == 1) * (1 if sine else -1))
        power = 0.5 if norm == "ortho" else (norm == "backward") == inverse
        is_last = axis == x.ndim - 1
        rows = x if is_last else x.swapaxes(axis, -1)
        rows = rows if kind == 2 and rows.dtype == dtype else contiguous(rows, dtype)
        rows = _TYPES[kind](rows, _count(n, x), sine, period**-power, orthogonal)
        x = rows if is_last else rows.swapaxes(axis, -1)
    return ordered_like(x, array_layout(transform.x))


def _transformed(
    transform: Transform, kind: int, orthogonal: bool | None, *, sine: bool, inverse: bool
) -> ndarray:
    x, lengths, axes, norm = transform
    if kind not in _TYPES:
        raise ValueError(f"invalid {'DST' if sine else 'DCT'} type {kind!r}: it is 1, 2, 3 or 4")
    if not axes:
        return x
    if kind == 1 and not sine and 1 in lengths:
        raise RuntimeError("a cosine transform of type 1 needs at least two points")
    if inverse and kind in (2, 3):
        kind = 5 - kind
    options = kind, norm == "ortho" if orthogonal is None else orthogonal, sine, inverse
    if x.dtype.kind != "c":
        return _of_real(transform, *options)
    real, imag = (_of_real(transform._replace(x=part), *options) for part in (x.real, x.imag))
    result = empty_like(real, x.dtype)
    result.real, result.imag = real, imag
    return result


# fmt: off
def dct(
    x: ArrayLike, type: TransformType = 2, n: IntLike | None = None, axis: IntLike = -1,
    norm: Norm = None, overwrite_x: bool = False, workers: IntLike | None = None,
    orthogonalize: bool | None = None,
) -> ndarray:
    """Return the discrete cosine transform of type 1, 2, 3 or 4 along one axis."""
    check_execution(workers)
    return _transformed(along(x, n, axis, norm), type, orthogonalize, sine=False, inverse=False)


def idct(
    x: ArrayLike, type: TransformType = 2, n: IntLike | None = None, axis: IntLike = -1,
    norm: Norm = None, overwrite_x: bool = False, workers: IntLike | None = None,
    orthogonalize: bool | None = None,
) -> ndarray:
    """Return the inverse of `dct` of the same type."""
    check_execution(workers)
    return _transformed(along(x, n, axis, norm), type, orthogonalize, sine=False, inverse=True)


def dst(
    x: ArrayLike, type: TransformType = 2, n: IntLike | None = None, axis: IntLike = -1,
    norm: Norm = None, overwrite_x: bool = False, workers: IntLike | None = None,
    orthogonalize: bool | None = None,
) -> ndarray:
    """Return the discrete sine transform of type 1, 2, 3 or 4 along one axis."""
    check_execution(workers)
    return _transformed(along(x, n, axis, norm), type, orthogonalize, sine=True, inverse=False)


def idst(
    x: ArrayLike, type: TransformType = 2, n: IntLike | None = None, axis: IntLike = -1,
    norm: Norm = None, overwrite_x: bool = False, workers: IntLike | None = None,
    orthogonalize: bool | None = None,
) -> ndarray:
    """Return the inverse of `dst` of the same type."""
    check_execution(workers)
    return _transformed(along(x, n, axis, norm), type, orthogonalize, sine=True, inverse=True)


def dctn(
    x: ArrayLike, type: TransformType = 2, s: Ints = None, axes: Ints = None, norm: Norm = None,
    overwrite_x: bool = False, workers: IntLike | None = None, orthogonalize: bool | None = None,
) -> ndarray:
    """Return the discrete cosine transform of type 1, 2, 3 or 4 over several axes."""
    check_execution(workers)
    return _transformed(over(x, s, axes, norm), type, orthogonalize, sine=False, inverse=False)


def idctn(
    x: ArrayLike, type: TransformType = 2, s: Ints = None, axes: Ints = None, norm: Norm = None,
    overwrite_x: bool = False, workers: IntLike | None = None, orthogonalize: bool | None = None,
) -> ndarray:
    """Return the inverse of `dctn` of the same type."""
    check_execution(workers)
    return _transformed(over(x, s, axes, norm), type, orthogonalize, sine=False, inverse=True)


def dstn(
    x: ArrayLike, type: TransformType = 2, s: Ints = None, axes: Ints = None, norm: Norm = None,
    overwrite_x: bool = False, workers: IntLike | None = None, orthogonalize: bool | None = None,
) -> ndarray:
    """Return the discrete sine transform of type 1, 2, 3 or 4 over several axes."""
    check_execution(workers)
    return _transformed(over(x, s, axes, norm), type, orthogonalize, sine=True, inverse=False)


def idstn(
    x: ArrayLike, type: TransformType = 2, s: Ints = None, axes: Ints = None, norm: Norm = None,
    overwrite_x: bool = False, workers: IntLike | None = None, orthogonalize: bool | None = None,
) -> ndarray:
    """Return the inverse of `dstn` of the same type."""
    check_execution(workers)
    return _transformed(over(x, s, axes, norm), type, orthogonalize, sine=True, inverse=True)
# fmt: on
