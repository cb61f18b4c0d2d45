"""Computes a part of a pending array that is too large to store, by narrowing its operands."""

from typing import Any

from xp_cuda._engine import Array, Layout, Role, array_at, broadcast_strides, compacted, deferred

Walk = list[int]
"""How far one move goes along each axis of an array, in elements."""


def narrowed(part: Array) -> Array | None:
    """Return a new array with the values of a view, if that picks along the axes of its storage."""
    whole, layout = part._storage.layout, part._layout
    if layout.dtype is not whole.dtype or layout.role is Role.TABLE:
        return None
    if (start := _walk(whole, part._offset)) is None:
        return None
    walks, least, most = [], list(start), list(start)
    for length, stride in zip(layout.shape, broadcast_strides(layout, layout.shape), strict=True):
        if (end := _walk(whole, part._offset + stride)) is None:
            return None
        walks.append([there - here for here, there in zip(start, end, strict=True)])
        for axis, step in enumerate(walks[-1]):
            (most if step > 0 else least)[axis] += step * (length - 1)
    if min(least) < 0 or any(k >= n for k, n in zip(most, whole.shape, strict=True)):
        return None  # it runs from one row into the next
    result: Array = _picked(array_at(part._storage, 0, whole), start, walks, layout)
    return result


def _walk(whole: Layout, offset: int) -> Walk | None:
    """Return the index of the element at a byte offset."""
    if offset % whole.dtype.itemsize or not 0 <= offset < whole.nbytes:
        return None
    return [offset // stride % n for n, stride in zip(whole.shape, whole.strides, strict=True)]


def _picked(operand: Any, start: Walk, walks: list[Walk], like: Layout) -> Any:
    if not isinstance(operand, Array) or operand._layout.role is Role.TABLE:
        return operand
    storage, layout = operand._storage, operand._layout
    if storage.op is not None:
        arguments = [_picked(argument, start, walks, like) for argument in storage.arguments]
        return deferred(storage.backend, storage.op, arguments, compacted(like, layout.dtype))
    strides = broadcast_strides(layout, tuple(start))
    shift, *steps = (
        sum(k * stride for k, stride in zip(walk, strides, strict=True)) for walk in (start, *walks)
    )
    return array_at(storage, operand._offset + shift, layout.viewed(like.shape, tuple(steps)))
