"""Linear systems, inverses, determinants and ranks."""

from __future__ import annotations

import operator
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.linalg import LinAlgError

from xp_cuda._core.annotations import ArrayLike, IntLike, RealLike
from xp_cuda._core.array import ndarray
from xp_cuda._core.convert import as_array, as_arrays, copied
from xp_cuda._core.dtypes import DType, accumulator_dtype, real_dtype
from xp_cuda._core.layout import Shape, broadcast_shapes, compacted, result_layout
from xp_cuda._core.primitives import constant, factorize, new_array, run
from xp_cuda._core.views import array_layout, backend_of
from xp_cuda._routines.creation.filled import empty
from xp_cuda._routines.creation.matrices import eye
from xp_cuda._routines.manipulation.shapes import broadcast_to
from xp_cuda._routines.math.elementwise import isfinite, isnan
from xp_cuda._routines.sorting.searching import count_nonzero, where
from xp_cuda.linalg._batches import (
    matrices,
    new_batch,
    square_matrices,
    stacked,
    unbatched,
    working_copy,
    working_dtype,
)
from xp_cuda.linalg._decompositions import svd, svdvals
from xp_cuda.linalg._norms import matrix_norm

_LARGEST_ELIMINATED = 32


class SlogdetResult(NamedTuple):
    """From `linalg.slogdet`: the determinant is `sign * exp(logabsdet)`."""

    sign: ndarray
    logabsdet: ndarray


def _is_small(x: ndarray) -> bool:
    """Tell whether `Backend.eliminate` takes a stack of square matrices."""
    return x.shape[-1] <= _LARGEST_ELIMINATED and x.size > 0


def _eliminated(name: str, inputs: list[ndarray], shape: Shape, *dtypes: DType) -> list[ndarray]:
    """Return a result of each dtype. The first is also the dtype to compute in."""
    results = [new_array(backend_of(inputs[0]), result_layout(shape, dtype)) for dtype in dtypes]
    run("eliminate", *[stacked(x, dtypes[0]) for x in inputs], *results, name=name)
    return results


def solve(a: ArrayLike, b: ArrayLike) -> ndarray:
    """Solve `a @ x = b`, for a vector `b` or a stack of matrices. Singular `a`: LinAlgError."""
    a, b = as_arrays(a, b)
    a = square_matrices(a)
    if b.ndim == 1:
        return solve(a, b[:, None])[..., 0]
    if not b.ndim or b.shape[-2] != a.shape[-1]:
        raise ValueError(
            f"solve: the core dimensions of shapes {a.shape} and {b.shape} do not match"
        )
    dtype, batch = working_dtype(a, b), broadcast_shapes(a.shape[:-2], b.shape[:-2])
    a, b = (x if x.shape[:-2] == batch else broadcast_to(x, batch + x.shape[-2:]) for x in (a, b))
    if a.size and not b.size:
        solve(a, a[..., :1])  # which raises if it is singular
    if _is_small(a) and b.size:
        return _eliminated("solve", [a, b], b.shape, dtype)[0]
    left, right = working_copy(a, dtype), working_copy(b, dtype)
    if right.size:
        factorize("solve", [left, right])
    return unbatched(right, batch)


def _identity_like(x: ndarray) -> ndarray:
    return eye(x.shape[-1], dtype=x.dtype, device=x.device)


def inv(a: ArrayLike) -> ndarray:
    """Return the inverse of each matrix. Raises LinAlgError if one is singular."""
    x = square_matrices(a)
    dtype = working_dtype(x)
    if _is_small(x):
        return _eliminated("inv", [x], x.shape, dtype)[0]
    work = working_copy(x, dtype)
    inverse = new_batch(work, dtype, *x.shape[-2:])
    if x.size:
        factorize("inv", [work], [inverse])
    return unbatched(inverse, x.shape[:-2])


def det(a: ArrayLike) -> ndarray:
    """Return the determinant of each matrix."""
    x = square_matrices(a)
    dtype, batch = working_dtype(x), x.shape[:-2]
    if not x.size:
        return constant(backend_of(x), result_layout(batch, dtype), 1)
    if _is_small(x):
        return _eliminated("det", [x], batch, dtype)[0]
    work = working_copy(x, dtype)
    value = new_batch(work, dtype)
    factorize("det", [work], [value])
    return unbatched(value, batch)


def slogdet(a: ArrayLike) -> SlogdetResult:
    """Return the sign of each determinant, and the logarithm of its absolute value."""
    x = square_matrices(a)
    dtype, batch = working_dtype(x), x.shape[:-2]
    if not x.size:
        zeros = constant(backend_of(x), result_layout(batch, real_dtype(dtype)), 0)
        return SlogdetResult(det(x), zeros)
    if _is_small(x):
        return SlogdetResult(*_eliminated("slogdet", [x], batch, dtype, real_dtype(dtype)))
    work = working_copy(x, dtype)
    results = [new_batch(work, dtype), new_batch(work, real_dtype(dtype))]
    factorize("slogdet", [work], results)
    return SlogdetResult(*[unbatched(result, batch) for result in results])


def matrix_power(a: ArrayLike, n: IntLike) -> ndarray:
    """Raise each matrix to an integer power, by repeated squaring."""
    x, n = square_matrices(a), operator.index(n)
    if n == 0:
        return copied(_identity_like(x), compacted(array_layout(x)))
    result = base = inv(x) if n < 0 else x
    for bit in f"{abs(n):b}"[1:]:
        result = result @ result
        result = result @ base if bit == "1" else result
    return result.copy("K") if result is x else result


def _cutoff(x: ndarray, s: ndarray, rtol: Any) -> ndarray:
    """Return the size up to which a singular value counts as zero."""
    if rtol is None:
        rtol = max(x.shape[-2:]) * np.finfo(s.dtype).eps
    if not isinstance(rtol, int | float | np.generic):
        rtol = as_array(rtol, backend_of(x))[..., None]
    return s[..., :1] * rtol  # type: ignore[no-any-return]


def matrix_rank(
    A: ArrayLike,
    tol: ArrayLike | None = None,
    hermitian: bool = False,
    *,
    rtol: ArrayLike | None = None,
) -> ndarray:
    """Count the singular values above `tol`, or above `rtol` times the largest."""
    if tol is not None and rtol is not None:
        raise ValueError("`tol` and `rtol` can't be both set.")
    x = as_array(A)
    if x.ndim < 2:
        return count_nonzero(x.any())
    s = svd(x, compute_uv=False, hermitian=hermitian)
    cutoff = _cutoff(x, s, rtol) if tol is None else as_array(tol, backend_of(x))[..., None]
    return count_nonzero(s > cutoff, -1)


def pinv(
    a: ArrayLike,
    rcond: ArrayLike | None = None,
    hermitian: bool = False,
    *,
    rtol: ArrayLike | None = None,
) -> ndarray:
    """Return the pseudo-inverse, dropping singular values up to `rtol` times the largest."""
    if rcond is not None and rtol is not None:
        raise ValueError("`rtol` and `rcond` can't be both set.")
    x = matrices(a)
    if 0 in x.shape[-2:]:
        return as_array(a).mT.copy()  # of its own dtype, as in NumPy
    u, s, vh = svd(x, full_matrices=False, hermitian=hermitian)
    inverted = where(s > _cutoff(x, s, rtol if rcond is None else rcond), 1 / s, 0)
    result: ndarray = vh.conj().mT @ (inverted[..., None] * u.conj().mT)
    return result


def lstsq(
    a: ArrayLike, b: ArrayLike, rcond: RealLike | None = None
) -> tuple[ndarray, ndarray, ndarray, ndarray]:
    """Return the shortest least-squares solution, the residuals, the rank and singular values."""
    a, b = as_arrays(a, b)
    if a.ndim != 2 or b.ndim not in (1, 2) or len(a) != len(b):
        raise LinAlgError(f"Incompatible dimensions: {a.shape} and {b.shape}")
    dtype, (m, n) = working_dtype(a, b), a.shape
    wide, real = accumulator_dtype(dtype), real_dtype(dtype)
    a, columns = (x.astype(wide, copy=False) for x in (a, b if b.ndim == 2 else b[:, None]))
    if rcond is None:
        rcond = float(np.finfo(wide).eps) * max(m, n)
    elif not 0 < rcond < 1:
        rcond = float(np.finfo(wide).epsneg)  # as LAPACK does
    u, s, vh = svd(a, full_matrices=False)
    kept = s > _cutoff(a, s, rcond)
    x = vh.conj().T @ (where(kept, 1 / s, 0)[:, None] * (u.conj().T @ columns))
    rank = kept.sum(dtype="int32")
    if m > n and rank == n:
        residuals = (abs(columns - a @ x) ** 2).sum(0).astype(real, copy=False)
    else:
        residuals = empty(0, real, device=a.device)
    x = x if b.ndim == 2 else x[:, 0]
    return x.astype(dtype, copy=False), residuals, rank, s.astype(real, copy=False)


def cond(x: ArrayLike, p: float | Literal["fro", "nuc"] | None = None) -> ndarray:
    """Return the condition number of each matrix in the norm `p`: infinite, if it is singular."""
    x = matrices(x)
    if 0 in x.shape[-2:]:
        raise LinAlgError("cond is not defined on empty arrays")
    if p in (None, 2, -2):
        s = svdvals(x)
        ratio = s[..., -1] / s[..., 0] if p == -2 else s[..., 0] / s[..., -1]
    else:
        dtype = working_dtype(square_matrices(x))
        x = x.astype(accumulator_dtype(dtype), copy=False)
        # One singular matrix would make `inv` refuse the whole stack.
        regular = isfinite(slogdet(x).logabsdet)
        inverse = inv(where(regular[..., None, None], x, _identity_like(x)))
        ratio = where(regular, matrix_norm(x, ord=p) * matrix_norm(inverse, ord=p), np.nan)
        ratio = ratio.astype(real_dtype(dtype), copy=False)
    return where(isnan(ratio) & ~isnan(x).any((-2, -1)), np.inf, ratio)
