"""Weighted averages, ranges and covariances."""

from __future__ import annotations

import warnings
from typing import Any, Literal, overload

import numpy as np

from xp_cuda._core.annotations import ArrayLike, Axes, DTypeLike, IntLike
from xp_cuda._core.array import ndarray
from xp_cuda._core.axes import normalize_axis_tuple
from xp_cuda._core.convert import as_array, as_arrays
from xp_cuda._core.dtypes import FLOAT64, as_dtype
from xp_cuda._core.views import backend_of
from xp_cuda._routines.creation.conversion import array
from xp_cuda._routines.creation.filled import full_like
from xp_cuda._routines.manipulation.joining import concatenate
from xp_cuda._routines.manipulation.shapes import broadcast_to, moveaxis, squeeze
from xp_cuda._routines.math.elementwise import maximum, multiply, rint, sqrt, subtract
from xp_cuda._routines.math.rounding import clip


def aligned_weights(weights: Any, x: ndarray, axis: Any) -> ndarray:
    """Return weights, given for all of `x` or along some axes, so that they broadcast to it."""
    w = as_array(weights, backend_of(x))
    if w.shape == x.shape:
        return w
    if axis is None:
        raise TypeError("Axis must be specified when shapes of a and weights differ.")
    axes = normalize_axis_tuple(axis, x.ndim)
    if w.shape != tuple(x.shape[k] for k in axes):
        raise ValueError(
            "Shape of weights must be consistent with shape of a along specified axis."
        )
    return moveaxis(w[(..., *[None] * (x.ndim - w.ndim))], range(w.ndim), axes)


@overload
def average(
    a: ArrayLike,
    axis: Axes | None = ...,
    weights: ArrayLike | None = ...,
    returned: Literal[False] = ...,
    *,
    keepdims: bool = ...,
) -> ndarray: ...
@overload
def average(
    a: ArrayLike,
    axis: Axes | None = ...,
    weights: ArrayLike | None = ...,
    *,
    returned: Literal[True],
    keepdims: bool = ...,
) -> tuple[ndarray, ndarray]: ...
@overload
def average(
    a: ArrayLike,
    axis: Axes | None = ...,
    weights: ArrayLike | None = ...,
    returned: bool = ...,
    *,
    keepdims: bool = ...,
) -> ndarray | tuple[ndarray, ndarray]: ...
def average(
    a: ArrayLike,
    axis: Axes | None = None,
    weights: ArrayLike | None = None,
    returned: bool = False,
    *,
    keepdims: bool = False,
) -> ndarray | tuple[ndarray, ndarray]:
    """Return the weighted mean over some axes, and if `returned` the sum of the weights."""
    x = as_array(a)
    if weights is None:
        result = x.mean(axis, keepdims=keepdims)
        return (result, full_like(result, x.size / result.size)) if returned else result
    w = aligned_weights(weights, x, axis)
    dtype = np.result_type(x.dtype, w.dtype, *[FLOAT64] * (x.dtype.kind in "biu"))
    total = w.sum(axis, dtype, keepdims=keepdims)
    if (total == 0).any():
        raise ZeroDivisionError("Weights sum to zero, can't be normalized")
    result = multiply(x, w, dtype=dtype).sum(axis, keepdims=keepdims) / total
    return (result, broadcast_to(total, result.shape).copy()) if returned else result


def ptp(
    a: ArrayLike, axis: Axes | None = None, out: ndarray | None = None, keepdims: bool = False
) -> ndarray:
    """Return the largest value less the smallest, over some axes."""
    x = as_array(a)
    return subtract(x.max(axis, keepdims=keepdims), x.min(axis, keepdims=keepdims), out=out)


def _observation_weights(name: str, weights: Any, data: ndarray) -> ndarray:
    w = as_array(weights, backend_of(data)).astype(FLOAT64, copy=False)
    if name == "fweights" and (w != rint(w)).any():
        raise TypeError("fweights must be integer")
    if w.shape != data.shape[1:]:
        raise RuntimeError(f"{name} must be a vector with one entry for each observation")
    if (w < 0).any():
        raise ValueError(f"{name} cannot be negative")
    return w


def _variables(m: Any, y: Any, rowvar: bool, dtype: Any) -> ndarray:
    """Return a matrix with a row for each variable."""
    parts = as_arrays(m) if y is None else as_arrays(m, y)
    if any(part.ndim > 2 for part in parts):
        raise ValueError("m and y may have at most 2 dimensions")
    dtype = np.result_type(FLOAT64, *[p.dtype for p in parts]) if dtype is None else as_dtype(dtype)
    rows = [array(part, dtype, copy=None, ndmin=2) for part in parts]
    if not rowvar:
        turned = [parts[0].ndim != 1, len(rows[-1]) != 1]
        rows = [x.T if turn else x for x, turn in zip(rows, turned, strict=False)]
    return rows[0] if y is None or not len(rows[0]) else concatenate(rows)


def cov(
    m: ArrayLike,
    y: ArrayLike | None = None,
    rowvar: bool = True,
    bias: bool = False,
    ddof: IntLike | None = None,
    fweights: ArrayLike | None = None,
    aweights: ArrayLike | None = None,
    *,
    dtype: DTypeLike | None = None,
) -> ndarray:
    """Return the covariance matrix of some variables: the rows, unless `rowvar` is false."""
    if ddof is not None and ddof != int(ddof):
        raise ValueError("ddof must be integer")
    ddof = int(not bias) if ddof is None else int(ddof)
    data = _variables(m, y, rowvar, dtype)
    if not len(data):
        return data[:, :0].real.astype(FLOAT64)
    f, a = (
        None if given is None else _observation_weights(name, given, data)
        for name, given in (("fweights", fweights), ("aweights", aweights))
    )
    w = f if a is None else a if f is None else f * a
    centred = (data - average(data, 1, w, keepdims=True)).astype(data.dtype, copy=False)
    freedom: Any
    if w is None:
        freedom = max(data.shape[1] - ddof, 0)
        if not freedom:
            warnings.warn("Degrees of freedom <= 0 for slice", RuntimeWarning, stacklevel=2)
    else:
        total = w.sum()
        freedom = maximum(total - (ddof if a is None else ddof * (w * a).sum() / total), 0)
    return squeeze(centred @ (centred if w is None else centred * w).conj().T / freedom)


def corrcoef(
    x: ArrayLike, y: ArrayLike | None = None, rowvar: bool = True, *, dtype: DTypeLike | None = None
) -> ndarray:
    """Return the matrix of Pearson correlation coefficients."""
    c = cov(x, y, rowvar, dtype=dtype)
    if not c.ndim:
        return c / c
    deviations = sqrt(c.diagonal().real)
    c = c / deviations[:, None] / deviations
    if c.dtype.kind != "c":
        return clip(c, -1, 1)
    c.real, c.imag = clip(c.real, -1, 1), clip(c.imag, -1, 1)
    return c
