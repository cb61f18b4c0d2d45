"""Products and diagonals, where `linalg`'s signature differs from the main namespace's."""

from typing import Any

from xp_cuda._core.array import ndarray
from xp_cuda._core.convert import as_arrays
from xp_cuda._routines import indexing, linear_algebra
from xp_cuda._routines.manipulation import moveaxis, stack


def cross(x1: Any, x2: Any, /, *, axis: int = -1) -> ndarray:
    """Return the cross products of 3-element vectors along an axis."""
    a, b = (moveaxis(x, axis, 0) for x in as_arrays(x1, x2))
    if len(a) != 3 or len(b) != 3:
        raise ValueError(
            f"Both inputs must be (arrays of) 3-dimensional vectors, not {len(a)} and {len(b)}"
        )
    return stack([a[i] * b[j] - a[j] * b[i] for i, j in ((1, 2), (2, 0), (0, 1))], axis)


def diagonal(x: Any, /, *, offset: int = 0) -> ndarray:
    """Return a read-only view of a diagonal of each matrix in the last two axes."""
    return indexing.diagonal(x, offset, -2, -1)


def outer(x1: Any, x2: Any, /) -> ndarray:
    """Return the outer product of two vectors."""
    a, b = as_arrays(x1, x2)
    if a.ndim != 1 or b.ndim != 1:
        raise ValueError(f"Input arrays must be one-dimensional, not {a.ndim}-D and {b.ndim}-D")
    return linear_algebra.outer(a, b)


def trace(x: Any, /, *, offset: int = 0, dtype: Any = None) -> ndarray:
    """Return the sum of a diagonal of each matrix in the last two axes."""
    return linear_algebra.trace(x, offset, -2, -1, dtype)
