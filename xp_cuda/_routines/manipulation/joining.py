"""Joining arrays."""

from __future__ import annotations

from typing import Any

import numpy as np

from xp_cuda._core import layout as layouts
from xp_cuda._core.annotations import ArrayLike, Arrays, Casting, DTypeLike, IntLike
from xp_cuda._core.array import ndarray
from xp_cuda._core.axes import normalize_axis_index
from xp_cuda._core.convert import as_array, as_arrays, common_dtype, warn_if_imaginary_part_is_lost
from xp_cuda._core.dtypes import WEAK_TYPES, as_dtype, check_cast
from xp_cuda._core.layout import packed
from xp_cuda._core.primitives import new_array, same_backend
from xp_cuda._core.ufunc import deliver, single_output
from xp_cuda._core.views import array_layout, backend_of
from xp_cuda._engine import count_layouts, join_into
from xp_cuda._routines.manipulation.shapes import along, reshape, with_depth, with_ndim


def concatenate(
    arrays: Arrays,
    /,
    axis: IntLike | None = 0,
    out: ndarray | None = None,
    *,
    dtype: DTypeLike | None = None,
    casting: Casting = "same_kind",
) -> ndarray:
    """Join arrays along an existing axis, or flattened if `axis` is None."""
    arrays = list(arrays)
    parts = as_arrays(*arrays)
    if not parts:
        raise ValueError("need at least one array to concatenate")
    if axis is None and not WEAK_TYPES.isdisjoint(map(type, arrays)):
        operands = [
            x if type(x) in WEAK_TYPES else part for x, part in zip(arrays, parts, strict=True)
        ]
        parts = [as_array(x, same_backend(parts), common_dtype(operands)) for x in operands]
    if axis is None:
        parts, axis = [reshape(part, -1) for part in parts], 0
    first = parts[0].shape
    if not first:
        raise ValueError("zero-dimensional arrays cannot be concatenated")
    axis = normalize_axis_index(axis, len(first))
    before, after = first[:axis], first[axis + 1 :]
    counts = count_layouts(parts)
    for part in counts:
        if (part.ndim, part.shape[:axis], part.shape[axis + 1 :]) != (len(first), before, after):
            position = list(map(array_layout, parts)).index(part)
            raise ValueError(
                "all the input array dimensions except for the concatenation axis must match "
                f"exactly, but the array at index 0 has shape {first} and the array at index "
                f"{position} has shape {part.shape}"
            )
    if (target := single_output(out)) is not None:
        if dtype is not None:
            raise TypeError("concatenate() only takes `out` or `dtype`, but both were provided.")
        dtype = target.dtype
    given = {part.dtype for part in counts}
    dtype = as_dtype(np.result_type(*given) if dtype is None else dtype)
    for source in given:
        check_cast(source, dtype, casting)
        warn_if_imaginary_part_is_lost(source, dtype)

    shape = (*before, sum(part.shape[axis] * n for part, n in counts.items()), *after)
    order = layouts.common_axis_order(shape, counts)
    result = new_array(backend_of(parts[0]), packed(shape, dtype, order))
    join_into(result, parts, axis)
    return deliver(result, out)


concat = concatenate


def stack(
    arrays: Arrays,
    axis: IntLike = 0,
    out: ndarray | None = None,
    *,
    dtype: DTypeLike | None = None,
    casting: Casting = "same_kind",
) -> ndarray:
    """Join arrays of one shape along a new axis."""
    parts = as_arrays(*arrays)
    if not parts:
        raise ValueError("need at least one array to stack")
    first, *others = count_layouts(parts)
    if any(other.shape != first.shape for other in others):
        raise ValueError("all input arrays must have the same shape")
    axis = normalize_axis_index(axis, parts[0].ndim + 1)
    if first.c_contiguous and not (others or axis) and out is None and dtype is None:
        # A view of each of thousands of parts would cost more than the join.
        check_cast(first.dtype, first.dtype, casting)
        result = new_array(backend_of(parts[0]), packed((len(parts), *first.shape), first.dtype))
        join_into(result, parts, 0)
        return result
    key = along(axis, None)
    return concatenate([part[key] for part in parts], axis, out, dtype=dtype, casting=casting)


def hstack(
    tup: Arrays,
    *,
    dtype: DTypeLike | None = None,
    casting: Casting = "same_kind",
) -> ndarray:
    """Join arrays along the second axis, or vectors end to end."""
    parts = [with_ndim(x, 1) for x in as_arrays(*tup)]
    return concatenate(parts, 1 if parts and parts[0].ndim > 1 else 0, dtype=dtype, casting=casting)


def vstack(
    tup: Arrays,
    *,
    dtype: DTypeLike | None = None,
    casting: Casting = "same_kind",
) -> ndarray:
    """Join arrays along the first axis, taking vectors as rows."""
    return concatenate([with_ndim(x, 2) for x in as_arrays(*tup)], dtype=dtype, casting=casting)


def dstack(tup: Arrays) -> ndarray:
    """Join arrays along the third axis."""
    return concatenate([with_depth(x) for x in as_arrays(*tup)], 2)


def column_stack(tup: Arrays) -> ndarray:
    """Join arrays along the second axis, taking vectors as columns."""
    return concatenate([x if x.ndim > 1 else with_ndim(x, 2).T for x in as_arrays(*tup)], 1)


def _leaves(nested: Any, depth: int = 0) -> list[tuple[Any, int]]:
    """Return the blocks in nested lists, each with its depth."""
    if isinstance(nested, tuple):
        raise TypeError("only lists can arrange blocks, and a tuple is not converted to an array")
    if not isinstance(nested, list):
        return [(nested, depth)]
    if not nested:
        raise ValueError("a list of blocks cannot be empty")
    return [leaf for item in nested for leaf in _leaves(item, depth + 1)]


def block(arrays: ArrayLike) -> ndarray:
    """Assemble an array from nested lists: the innermost join along the last axis."""
    leaves, depths = zip(*_leaves(arrays), strict=True)
    if len(set(depths)) > 1:
        raise ValueError(f"List depths are mismatched: found blocks at {sorted(set(depths))}")
    blocks = as_arrays(*leaves)
    ndim = max(depths[0], *[x.ndim for x in blocks])
    remaining = iter(blocks)

    def joined(nested: Any, depth: int) -> ndarray:
        if not depth:
            return with_ndim(next(remaining), ndim)
        return concatenate([joined(item, depth - 1) for item in nested], -depth)

    return joined(arrays, depths[0]) if depths[0] else blocks[0].copy()


def append(arr: ArrayLike, values: ArrayLike, axis: IntLike | None = None) -> ndarray:
    """Return a copy with values added at the end of an axis, or of the flattened array."""
    return concatenate(as_arrays(arr, values), axis)
