"""Stacks of matrices in the forms that `Backend.factorize` and `Backend.eliminate` take."""

import math

import numpy as np
from numpy.linalg import LinAlgError

from xp_cuda._core.array import ndarray
from xp_cuda._core.convert import as_array, contiguous, copied
from xp_cuda._core.dtypes import FLOAT64, DType, is_half, kind_of
from xp_cuda._core.layout import Shape, packed
from xp_cuda._core.primitives import new_array
from xp_cuda._core.views import backend_of, restrided
from xp_cuda._routines.manipulation.shapes import reshape
from xp_cuda._routines.math.elementwise import floor, isfinite, log2, maximum, power
from xp_cuda._routines.math.rounding import clip

_COLUMN_MAJOR = (0, 2, 1)


def matrices(a: object) -> ndarray:
    x = as_array(a)
    if x.ndim < 2:
        raise LinAlgError(
            f"{x.ndim}-dimensional array given. Array must be at least two-dimensional"
        )
    return x


def square_matrices(a: object) -> ndarray:
    x = matrices(a)
    if x.shape[-1] != x.shape[-2]:
        raise LinAlgError("Last 2 dimensions of the array must be square")
    return x


def working_dtype(*arrays: ndarray) -> DType:
    first = arrays[0].dtype
    if len(arrays) == 1 and first.char in "fdFD":
        return first
    for x in arrays:
        if is_half(x.dtype):
            raise TypeError(f"array type {x.dtype} is unsupported in linalg")
    return np.result_type(*[x.dtype if kind_of(x.dtype) in "fc" else FLOAT64 for x in arrays])


def working_copy(x: ndarray, dtype: DType) -> ndarray:
    """Return a new stack of column-major matrices, with a single batch axis."""
    *batch, m, n = x.shape
    order = (*range(len(batch)), len(batch) + 1, len(batch))
    flat = packed((math.prod(batch), m, n), dtype, _COLUMN_MAJOR)
    return restrided(copied(x, packed(x.shape, dtype, order)), flat.shape, flat.strides)


def stacked(x: ndarray, dtype: DType) -> ndarray:
    """Return a non-empty stack with a single batch axis, copying only if it must."""
    x = x if x.dtype == dtype else x.astype(dtype)
    return x if x.ndim == 3 else reshape(x, (-1, *x.shape[-2:]))


def new_batch(like: ndarray, dtype: DType, *core: int) -> ndarray:
    """Return room for one scalar, vector or column-major matrix for each matrix of `like`."""
    order = _COLUMN_MAJOR if len(core) == 2 else None
    return new_array(backend_of(like), packed((like.shape[0], *core), dtype, order))


def unbatched(x: ndarray, batch: Shape) -> ndarray:
    """Restore the batch axes, and C order."""
    result = contiguous(reshape(x, (*batch, *x.shape[1:])))
    return result if result.ndim else result[()]


def balanced_copy(x: ndarray, dtype: DType, failure: str) -> tuple[ndarray, ndarray]:
    """Return a working copy scaled to about one, and the (batch, 1) powers of two that undo it.

    cuSOLVER's iterations may overflow on extreme values, and may not end on non-finite ones.
    """
    x = x.astype(dtype, copy=False)
    sizes = maximum(abs(x.real), abs(x.imag)) if dtype.kind == "c" else abs(x)
    peak = sizes.max((-2, -1), keepdims=True)
    if not isfinite(peak).all():
        raise LinAlgError(failure)
    limit = np.finfo(dtype).maxexp - 2
    exponent = clip(floor(log2(peak)), -limit, limit)
    return working_copy(x * power(2, -exponent), dtype), reshape(power(2, exponent), (-1, 1))
