"""Subclasses of numpy.ndarray: which are plain arrays, and what becomes of the others."""

from functools import lru_cache
from typing import Any

import numpy as np

from xp_cuda._core.call_site import functions_called, warn

_OPERATORS = ("add", "sub", "mul", "truediv", "pow", "matmul")
_HOOKS = (
    *("__array_ufunc__", "__array_function__"),
    *[f"__{side}{name}__" for name in _OPERATORS for side in ("", "r")],
)

# NumPy's own versions of these pay no heed to a mask, so ours give NumPy's values.
_IGNORING_MASKS = frozenset(
    """
    append array_equal array_equiv bincount broadcast_arrays broadcast_to column_stack concatenate
    cond convolve copyto corrcoef correlate count_nonzero cov cross delete det digitize dot dstack
    eig eigh eigvals eigvalsh einsum empty_like fft fft2 fftn fftshift fill_diagonal full_like hfft
    histogram histogram2d histogram_bin_edges hstack ifft ifft2 ifftn ifftshift ihfft insert interp
    inv irfft irfft2 irfftn isin lexsort lstsq matrix_norm matrix_rank norm ones_like outer pad pinv
    place polyfit put put_along_axis putmask qr resize rfft rfft2 rfftn roots searchsorted select
    slogdet solve stack svd svdvals take tensordot tril triu unravel_index unwrap vander vdot
    vector_norm vstack where zeros_like
    """.split()  # noqa: SIM905
)


@lru_cache
def is_plain(kind: type) -> bool:
    """Tell whether a subclass computes as ndarray does, like memmap and recarray."""
    return all(getattr(kind, name) is getattr(np.ndarray, name) for name in _HOOKS)


def stripped(value: Any) -> Any:
    """Return a NumPy array without its subclass, where NumPy too reads only the elements."""
    return np.asarray(value) if isinstance(value, np.ndarray) else value


def as_plain(host: np.ndarray) -> np.ndarray:
    """Return the elements of an operand. Raise or warn if there is more to it than those."""
    kind: type = type(host)
    if is_plain(kind):
        pass
    elif isinstance(host, np.matrix):
        warn("xp_cuda reads a numpy.matrix as a plain array, and returns no matrix: use asarray")
    elif not isinstance(host, np.ma.MaskedArray):
        raise TypeError(
            f"{kind.__name__} is a subclass of numpy.ndarray with arithmetic of its own, which "
            "xp_cuda would drop: pass xp_cuda.asarray(x) to use its bare numbers"
        )
    elif np.ma.is_masked(host):
        advice = "pass x.filled(value) or x.compressed(), or xp_cuda.asarray(x) to ignore the mask"
        if _IGNORING_MASKS.isdisjoint(functions_called()):
            raise TypeError(f"xp_cuda would drop the mask of a masked array: {advice}")
        warn(f"the mask of a masked array is dropped: {advice}")
    return np.asarray(host)
