"""`cupy.polynomial.polyutils`. Coefficients run from the lowest power to the highest."""

from collections.abc import Iterable

import xp_cuda as xp
from xp_cuda._core.annotations import ArrayLike

__all__ = ["as_series", "trimcoef", "trimseq"]


def _through_last(values: xp.ndarray, is_kept: xp.ndarray) -> xp.ndarray:
    """Return at least one value."""
    return values[: int(xp.where(is_kept, xp.arange(len(values), like=values), 0).max()) + 1]


def trimseq(seq: ArrayLike) -> xp.ndarray:
    """Drop the zeros at the end, but never the first element."""
    values = xp.asarray(seq)
    if len(values) == 0:
        return values
    if values.ndim != 1:
        raise ValueError(f"expected a 1-D sequence, not one of shape {values.shape}")
    return values if len(values) == 1 else _through_last(values, values != 0)


def as_series(alist: Iterable[ArrayLike], trim: bool = True) -> list[xp.ndarray]:
    """Return 1-D copies of some coefficients, in one inexact dtype."""
    series = [xp.array(item, copy=None, ndmin=1) for item in alist]
    if any(item.size == 0 for item in series):
        raise ValueError("Coefficient array is empty")
    if any(item.ndim != 1 for item in series):
        raise ValueError("Coefficient array is not 1-d")
    if any(item.dtype == bool for item in series):
        raise ValueError("Coefficient arrays have no common type")
    dtype = xp.common_type(*series)
    return [xp.array(trimseq(item) if trim else item, dtype) for item in series]


def trimcoef(c: ArrayLike, tol: float = 0) -> xp.ndarray:
    """Drop the coefficients at the end that are no larger than `tol`. If all are, give a zero."""
    if tol < 0:
        raise ValueError("tol must be non-negative")
    (series,) = as_series([c])
    is_large = abs(series) > tol
    return _through_last(series, is_large) * is_large.any()
