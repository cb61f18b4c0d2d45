"""Sorting functions. Every sort is stable, and puts NaN last in either direction."""

from typing import Any

from numpy.lib.array_utils import normalize_axis_index

from xp_cuda._core.array import ndarray
from xp_cuda._core.convert import as_array, contiguous
from xp_cuda._core.dtypes import INT64
from xp_cuda._core.layout import packed
from xp_cuda._core.primitives import backend_of, new_array, run
from xp_cuda._routines.manipulation import moveaxis, reshape


def _check_options(kind: str | None, order: None, stable: bool | None) -> None:
    if order is not None:
        raise ValueError("Cannot specify order when the array has no fields.")
    if kind is not None and stable is not None:
        raise ValueError("`kind` and `stable` parameters can't be provided at the same time.")
    if kind not in (None, "quicksort", "mergesort", "heapsort", "stable"):
        raise ValueError(f"sort kind must be one of 'quick', 'heap', or 'stable' (got {kind!r})")


def _sorted(x: ndarray, axis: int | None, descending: bool, indices: bool) -> ndarray:
    if axis is None:
        x, axis = reshape(x, -1), 0
    axis = normalize_axis_index(axis, x.ndim)
    lines = moveaxis(x, axis, -1)
    result = new_array(backend_of(x), packed(lines.shape, INT64 if indices else x.dtype))
    if x.size:
        rows = (-1, x.shape[axis])
        source, out = reshape(contiguous(lines), rows), reshape(result, rows)
        run("sort", source, out, descending=bool(descending), indices=indices)
    return contiguous(moveaxis(result, -1, axis))


def sort(
    a: Any,
    axis: int | None = -1,
    kind: str | None = None,
    order: None = None,
    *,
    stable: bool | None = None,
    descending: bool = False,
) -> ndarray:
    """Return a copy sorted along an axis, or flattened if `axis` is None."""
    _check_options(kind, order, stable)
    return _sorted(as_array(a), axis, descending, indices=False)


def argsort(
    a: Any,
    axis: int | None = -1,
    kind: str | None = None,
    order: None = None,
    *,
    stable: bool | None = None,
    descending: bool = False,
) -> ndarray:
    """Return the indices that sort an array along an axis."""
    _check_options(kind, order, stable)
    x = as_array(a)
    return _sorted(x if x.ndim else x[None], axis, descending, indices=True)
