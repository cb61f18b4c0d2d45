"""SciPy's conventions for matrices: their dtypes, their checks, and their right-hand sides."""

from collections.abc import Sequence

import numpy as np

from xp_cuda._core.array import ndarray
from xp_cuda._core.convert import as_arrays
from xp_cuda._core.dtypes import kind_of
from xp_cuda._routines.creation.matrices import eye, tril, triu
from xp_cuda._routines.manipulation.joining import stack
from xp_cuda._routines.math.elementwise import isfinite
from xp_cuda._routines.sorting.searching import where


def operands(*values: object, check_finite: bool) -> list[ndarray]:
    """Return arrays of the narrowest of LAPACK's dtypes that holds them all."""
    arrays = as_arrays(*values)
    if check_finite:
        require_finite(arrays)
    dtype = np.result_type(*[np.promote_types(x.dtype, np.float32) for x in arrays])
    return [x.astype(dtype, copy=False) for x in arrays]


def require_finite(arrays: Sequence[ndarray]) -> None:
    verdicts = [isfinite(x).all() for x in arrays if kind_of(x.dtype) in "fc"]
    if verdicts and not stack(verdicts).all():
        raise ValueError("array must not contain infs or NaNs")


def require_matrices(a: ndarray) -> None:
    if a.ndim < 2:
        raise ValueError(
            f"Input array has shape {a.shape}: expected a matrix, at least two-dimensional"
        )


def require_square(a: ndarray) -> None:
    require_matrices(a)
    if a.shape[-1] != a.shape[-2]:
        raise ValueError(f"expected square matrix. Last 2 dimensions differ in shape {a.shape}")


def as_columns(b: ndarray, rows: int) -> ndarray:
    """Return a vector as a matrix. Anything of more axes is a stack of matrices already."""
    columns = b[:, None] if b.ndim == 1 else b
    if not b.ndim or columns.shape[-2] != rows:
        raise ValueError(f"Shape mismatch: {rows} rows and b {b.shape} are incompatible shapes")
    return columns


def shaped_like(x: ndarray, b: ndarray) -> ndarray:
    """Undo `as_columns`, for the solution."""
    return x[..., 0] if b.ndim == 1 else x


def identity_like(a: ndarray) -> ndarray:
    return eye(a.shape[-2], a.shape[-1], dtype=a.dtype, device=a.device)


def diagonals(a: ndarray) -> ndarray:
    return a.diagonal(0, -2, -1)


def adjoint(a: ndarray) -> ndarray:
    return a.mT.conj() if a.dtype.kind == "c" else a.mT


def hermitian(a: ndarray, lower: bool) -> ndarray:
    """Return the matrices that one triangle defines."""
    half = tril(a, -1) if lower else triu(a, 1)
    return where(identity_like(a) != 0, a.real, half + adjoint(half))


def norm_1(a: ndarray) -> ndarray:
    return abs(a).sum(-2).max(-1, initial=0)
