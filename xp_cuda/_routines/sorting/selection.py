"""Order statistics and partitions, by selection where that beats a sort."""

from __future__ import annotations

import math
from typing import Any, Literal

import numpy as np

from xp_cuda._core.annotations import ArrayLike, IntLike
from xp_cuda._core.array import ndarray
from xp_cuda._core.axes import normalize_axis_index
from xp_cuda._core.convert import as_array, contiguous, copied
from xp_cuda._core.dtypes import INT64, kind_of
from xp_cuda._core.layout import packed
from xp_cuda._core.primitives import iota, new_array, run, scatter_into
from xp_cuda._core.views import array_layout, backend_of
from xp_cuda._routines.execution import asnumpy
from xp_cuda._routines.manipulation.shapes import moveaxis, ordered_like, reshape
from xp_cuda._routines.sorting.searching import where
from xp_cuda._routines.sorting.sorts import argsort, pick, sort

_SHORTEST_ROW = 1 << 14  # a row's counters take 64 KiB, however short it is
_MOST_RANKS = 16
_MOST_PIVOTS = 2  # each costs two scans


def _suits_selection(rows: ndarray) -> bool:
    return rows.dtype.kind != "c" and rows.shape[1] >= _SHORTEST_ROW and rows.size > 0


def order_statistics(rows: ndarray, ranks: ndarray) -> ndarray:
    """Return what `pick` would from the sorted rows."""
    shape = (rows.shape[0], ranks.shape[-1])
    if not math.prod(shape):
        return new_array(backend_of(rows), packed(shape, rows.dtype))
    if not _suits_selection(rows) or shape[1] > _MOST_RANKS:
        return pick(sort(rows), ranks)
    result = new_array(backend_of(rows), packed(shape, rows.dtype))
    run("select", contiguous(rows), copied(ranks, packed(shape, INT64)), result)
    return result


def _precedes(a: ndarray, b: ndarray) -> ndarray:
    return (a < b) | ((b != b) & (a == a)) if kind_of(a.dtype) == "f" else a < b


def _destinations(rows: ndarray, pivots: ndarray) -> ndarray:
    """Return each element's column once it is grouped: below a pivot, equal to it, and so on."""
    length = rows.shape[1]
    counter = np.dtype("int32") if length < 2**31 else INT64
    # Elements of the last group fill the row from its end, and so need no scan of their own.
    from_end = (length - 1 - iota(backend_of(rows), (length,))).astype(counter)
    groups, taken, start = [], None, None
    for k in range(pivots.shape[1]):
        pivot = pivots[:, k : k + 1]
        for within in (_precedes(rows, pivot), ~_precedes(pivot, rows)):
            member = within if taken is None else within & ~taken
            seen = member.cumsum(1, counter)
            groups.append((member, seen - 1 if start is None else seen - 1 + start))
            start = seen[:, -1:] if start is None else start + seen[:, -1:]
            from_end = from_end + seen
            taken = within if taken is None else taken | within
    for member, column in groups:
        from_end = where(member, column, from_end)
    return from_end.astype(INT64)


def _checked_ranks(kth: Any, length: int) -> list[int]:
    ranks = asnumpy(kth)
    if ranks.dtype.kind == "b":
        raise ValueError("Booleans unacceptable as partition index")
    if ranks.dtype.kind not in "iu":
        raise TypeError("Partition index must be integer")
    if ranks.ndim > 1:
        raise ValueError("kth array must have dimension <= 1")
    wanted = ranks.ravel().tolist() if length else []
    for k in wanted:
        if not -length <= k < length:
            raise ValueError(f"kth(={k}) out of bounds ({length})")
    return sorted({k % length for k in wanted})


def _partitioned(
    x: ndarray, kth: Any, axis: IntLike | None, kind: str, order: None, indices: bool
) -> ndarray:
    if not isinstance(kind, str):
        raise TypeError(f"select kind must be str, not {type(kind).__name__}")
    if kind != "introselect":
        raise ValueError(f"select kind must be 'introselect' (got {kind!r})")
    if axis is None:
        x, axis = reshape(x, -1), 0
    length = x.shape[normalize_axis_index(axis, x.ndim)]
    ranks = _checked_ranks(kth, length if x.size else 0)
    lines = moveaxis(x, axis, -1)
    rows = reshape(lines, (math.prod(lines.shape[:-1]), length))
    if order is not None or not (_suits_selection(rows) and 0 < len(ranks) <= _MOST_PIVOTS):
        result = (argsort if indices else sort)(rows, order=order)
    else:
        backend, rows = backend_of(x), contiguous(rows)
        columns = _destinations(rows, order_statistics(rows, as_array(ranks, backend)))
        result = new_array(backend, packed(rows.shape, INT64 if indices else x.dtype))
        offsets = (columns + iota(backend, rows.shape, (length, 0))) * result.itemsize
        values = iota(backend, rows.shape, (0, 1)) if indices else rows
        scatter_into(result, "store", offsets, values, True)
    result = moveaxis(reshape(result, lines.shape), -1, axis)
    return contiguous(result) if indices else ordered_like(result, array_layout(x))


def partition(
    a: ArrayLike,
    kth: ArrayLike,
    axis: IntLike | None = -1,
    kind: Literal["introselect"] = "introselect",
    order: None = None,
) -> ndarray:
    """Return a copy with each `kth` element in its sorted place, and none larger before it."""
    return _partitioned(as_array(a), kth, axis, kind, order, indices=False)


def argpartition(
    a: ArrayLike,
    kth: ArrayLike,
    axis: IntLike | None = -1,
    kind: Literal["introselect"] = "introselect",
    order: None = None,
) -> ndarray:
    """Return the indices that partition an array along an axis."""
    x = as_array(a)
    return _partitioned(x if x.ndim else x[None], kth, axis, kind, order, indices=True)
