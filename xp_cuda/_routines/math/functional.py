"""Applying a Python function to parts of an array."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from xp_cuda._core.annotations import ArrayLike, Axes, IntLike
from xp_cuda._core.array import ndarray
from xp_cuda._core.axes import normalize_axis_index
from xp_cuda._core.convert import as_array, backend_among
from xp_cuda._core.dtypes import BOOL, numpys_own
from xp_cuda._core.layout import as_integers
from xp_cuda._core.transfer import note_implicit_download
from xp_cuda._core.views import backend_of
from xp_cuda._routines.creation.conversion import asarray
from xp_cuda._routines.creation.filled import empty, zeros_like
from xp_cuda._routines.io.host_calls import downloaded
from xp_cuda._routines.manipulation.joining import concatenate
from xp_cuda._routines.manipulation.shapes import expand_dims, moveaxis


def apply_along_axis(
    func1d: Callable[..., Any], axis: IntLike, arr: ArrayLike, *args: object, **kwargs: object
) -> ndarray:
    """Call a function on each 1-D slice along an axis. Its result's axes replace that one."""
    x = as_array(arr)
    axis = normalize_axis_index(axis, x.ndim)
    lines = moveaxis(x, axis, -1)
    outer = lines.shape[:-1]
    results = None
    for index in np.ndindex(outer):
        value = as_array(func1d(lines[index], *args, **kwargs), backend_of(x))
        if results is None:
            results = empty((*outer, *value.shape), value.dtype, like=x)
        results[index] = value
    if results is None:
        raise ValueError("Cannot apply_along_axis when any iteration dimensions are 0")
    own = range(len(outer), results.ndim)
    return moveaxis(results, own, range(axis, axis + len(own)))


def apply_over_axes(func: Callable[..., Any], a: ArrayLike, axes: Axes) -> ndarray:
    """Call `func(a, axis)` for one axis after another, restoring any that it removes."""
    x = as_array(a)
    for axis in as_integers(axes):
        axis = axis + x.ndim if axis < 0 else axis
        result = as_array(func(x, axis), backend_of(x))
        if result.ndim not in (x.ndim, x.ndim - 1):
            raise ValueError("function is not returning an array of the correct shape")
        x = result if result.ndim == x.ndim else expand_dims(result, axis)
    return x


def piecewise(
    x: ArrayLike,
    condlist: ArrayLike,
    funclist: Sequence[Callable[..., ArrayLike] | ArrayLike],
    *args: object,
    **kw: object,
) -> ndarray:
    """Give the elements under each condition to its function. One more function takes the rest."""
    points = as_array(x)
    masks = asarray(condlist, BOOL, like=points)
    if not masks.ndim or (masks.ndim == 1 and points.ndim):
        masks = masks[None]
    if len(funclist) == len(masks) + 1:
        masks = concatenate([masks, ~masks.any(0, keepdims=True)])
    if len(funclist) != len(masks):
        count = len(masks)
        raise ValueError(f"with {count} conditions, {count} or {count + 1} functions are expected")
    result = zeros_like(points)
    for mask, piece in zip(masks, funclist, strict=True):
        if not callable(piece):
            result[mask] = piece
        elif (chosen := points[mask]).size:
            result[mask] = piece(chosen, *args, **kw)
    return result


def _on_host(value: object) -> object:
    """`numpy.vectorize` cannot give bfloat16, so the function is not given it either."""
    host = downloaded(value)
    return host.astype(numpys_own(host.dtype), copy=False) if isinstance(value, ndarray) else host


class vectorize(np.vectorize):
    """Makes a Python function of scalars take arrays, by calling it for each element."""

    def __call__(self, *args: object, **kwargs: object) -> ndarray | Any:
        given = (*args, *kwargs.values())
        if arrays := [x for x in given if isinstance(x, ndarray)]:
            note_implicit_download(sum(x.nbytes for x in arrays), "Calling a vectorized function")
        keywords = {name: _on_host(value) for name, value in kwargs.items()}
        result = super().__call__(*map(_on_host, args), **keywords)
        if result is self:  # used as a decorator with arguments
            return self
        backend = backend_among(given)
        if isinstance(result, tuple):
            return tuple([as_array(part, backend) for part in result])
        return as_array(result, backend)
