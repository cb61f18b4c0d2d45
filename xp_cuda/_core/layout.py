"""How an array's elements sit in memory. Pure arithmetic: nothing here touches data."""

import enum
import math
import operator
import sys
from collections.abc import Iterable, Sequence
from functools import lru_cache
from types import SimpleNamespace
from typing import Any, TypeAlias

import numpy as np

from xp_cuda._core.dtypes import DType

Shape: TypeAlias = tuple[int, ...]

MAX_DIMENSIONS = 64
PLAN_CACHE_SIZE = 1 << 14
NOMINAL_ADDRESS = 1 << 56  # far from null, in place of which NumPy would allocate memory
_SEQUENCES = (tuple, list, range)
_OVERLAP_EFFORT = 100  # candidate solutions; past that, views count as overlapping


class Role(enum.IntEnum):
    """What a view may be used for."""

    WRITABLE = 0
    READONLY = 1
    SCALAR = 2  # 0-d, standing where NumPy has a scalar: `+=` rebinds the name
    IOTA = 3  # backed by no memory: each element's value is its own offset
    TABLE = 4  # given whole to an operation that does its own addressing


class Layout:
    """Shape, byte strides, dtype and role. Made by `layout_of`, and hashed by identity."""

    __slots__ = (
        "c_contiguous",
        "dense",
        "dtype",
        "element",
        "f_contiguous",
        "high",
        "low",
        "nbytes",
        "role",
        "shape",
        "size",
        "strides",
    )

    def __init__(self, shape: Shape, strides: Shape, dtype: DType, role: Role) -> None:
        if len(shape) > MAX_DIMENSIONS:
            raise ValueError(
                f"maximum supported dimension for an ndarray is {MAX_DIMENSIONS}, "
                f"found {len(shape)}"
            )
        self.shape = shape
        self.strides = strides
        self.dtype = dtype
        self.role = role
        self.element: Layout | None = None  # of a single element, once one has been indexed
        self.size = math.prod(shape)
        self.nbytes = self.size * dtype.itemsize
        if self.nbytes > sys.maxsize:
            raise ValueError(f"array is too big: shape {shape} of {dtype} overflows a byte count")
        # The view touches bytes low <= b < high, counted from its first element.
        self.low = self.high = 0
        self.c_contiguous = self.f_contiguous = self.dense = True
        if self.size:
            self._measure([axis for axis in zip(strides, shape, strict=True) if axis[1] > 1])

    def _measure(self, axes: list[tuple[int, int]]) -> None:
        self.high = unit = self.dtype.itemsize
        for stride, n in axes:
            if stride < 0:
                self.low += stride * (n - 1)
            else:
                self.high += stride * (n - 1)
        self.c_contiguous = self.f_contiguous = self.dense = _is_packed(axes[::-1], unit)
        if len(axes) > 1:
            self.f_contiguous = _is_packed(axes, unit)
            self.dense = self.c_contiguous or _is_packed(sorted(axes), unit)

    def may_overlap_itself(self) -> bool:
        """Tell whether some stride fails to clear all that the smaller ones reach."""
        reach = self.dtype.itemsize
        for stride, length in sorted(zip(map(abs, self.strides), self.shape, strict=True)):
            if length > 1 and stride < reach:
                return bool(self.size)
            reach += stride * (length - 1)
        return False

    def with_role(self, role: Role) -> "Layout":
        return layout_of(self.shape, self.strides, self.dtype, role)

    def viewed(self, shape: Shape, strides: Shape) -> "Layout":
        """Return the layout of another view of the same elements."""
        role = Role.WRITABLE if shape and self.role is Role.SCALAR else self.role
        return layout_of(shape, strides, self.dtype, role)


# Interned, so that plans can be looked up by identity. An eviction costs only a plan miss.
layout_of = lru_cache(PLAN_CACHE_SIZE)(Layout)


def _is_packed(fastest_first: Iterable[tuple[int, int]], itemsize: int) -> bool:
    for stride, n in fastest_first:
        if stride != itemsize:
            return False
        itemsize *= n
    return True


def packed_strides(shape: Shape, unit: int, slowest_first: Sequence[int] | None = None) -> Shape:
    """Return gapless strides, in C order unless the order of the axes is given."""
    strides = [0] * len(shape)
    for axis in reversed(range(len(shape)) if slowest_first is None else slowest_first):
        strides[axis] = unit
        unit *= shape[axis] or 1
    return tuple(strides)


@lru_cache(PLAN_CACHE_SIZE)
def packed(shape: Shape, dtype: DType, slowest_first: Shape | None = None) -> Layout:
    """Return the layout of a new array."""
    return layout_of(
        shape, packed_strides(shape, dtype.itemsize, slowest_first), dtype, Role.WRITABLE
    )


@lru_cache(PLAN_CACHE_SIZE)
def compacted(layout: Layout) -> Layout:
    """Return the layout of a copy that keeps the order of the axes in memory."""
    return packed(layout.shape, layout.dtype, axis_order("K", len(layout.shape), layout))


Gaps: TypeAlias = tuple[tuple[int, Layout], ...]
"""Bytes of a block, as views of unsigned integers, each with its offset."""


@lru_cache(PLAN_CACHE_SIZE)
def gaps_around(layout: Layout, offset: int, nbytes: int) -> Gaps | None:
    """Return the bytes of a block that a view leaves out, if its axes run forwards and nest."""
    axes = sorted([axis for axis in zip(layout.strides, layout.shape, strict=True) if axis[1] > 1])
    unit = math.gcd(8, layout.dtype.itemsize, offset, nbytes, *layout.strides)
    extent = layout.dtype.itemsize
    runs: list[tuple[int, int, list[tuple[int, int]]]] = []  # start, length, and how it repeats
    for k, (stride, n) in enumerate(axes):
        if stride < extent:
            return None
        runs.append((offset + extent, stride - extent, [(stride, n - 1), *axes[k + 1 :]]))
        extent += stride * (n - 1)
    end = offset + extent
    if offset == nbytes - end:
        runs.append((0, offset, [(end, 2)]))
    else:
        runs += [(0, offset, []), (end, nbytes - end, [])]
    gaps = []
    for start, length, repeats in runs:
        if length:
            strides, shape = zip(*repeats[::-1], (unit, length // unit), strict=True)
            gaps.append((start, layout_of(shape, strides, np.dtype(f"u{unit}"), Role.WRITABLE)))
    return tuple(gaps)


def result_layout(shape: Shape, dtype: DType, slowest_first: Shape | None = None) -> Layout:
    """Like `packed`, for a result that NumPy would return as a scalar when it is 0-d."""
    return packed(shape, dtype, slowest_first) if shape else layout_of((), (), dtype, Role.SCALAR)


def order_letter(order: str | None, default: str, allowed: str = "CFAK") -> str:
    if order is None:
        return default
    if not isinstance(order, str):
        raise TypeError(f"order must be str, not {type(order).__name__}")
    if len(order) != 1 or order.upper() not in allowed:
        raise ValueError(f"order must be one of {', '.join(map(repr, allowed))} (got {order!r})")
    return order.upper()


def axis_order(order: str, ndim: int, like: Layout | None = None) -> Shape:
    """Return the axes of a new array from slowest to fastest, for an `order` letter."""
    axes = tuple(range(ndim))
    if like is not None and order in "AK" and not like.c_contiguous:
        if like.f_contiguous:
            order = "F"
        elif order == "K" and len(like.shape) == ndim:
            return tuple(sorted(axes, key=lambda axis: -abs(like.strides[axis])))
    return axes[::-1] if order == "F" else axes


def common_axis_order(shape: Shape, layouts: Iterable[Layout]) -> Shape:
    """Return the memory order the operands agree on, slowest first; C order where they do not."""
    operands = [broadcast_strides(layout, shape) for layout in layouts]
    fastest_first: list[int] = []
    for axis in reversed(range(len(shape))):
        place = len(fastest_first)
        for position in reversed(range(place)):
            other = fastest_first[position]
            faster = [abs(s[axis]) < abs(s[other]) for s in operands if s[axis] and s[other]]
            if not all(faster):
                break
            if faster:
                place = position
        fastest_first.insert(place, axis)
    return tuple(reversed(fastest_first))


def broadcast_strides(layout: Layout, shape: Shape) -> Shape:
    """Return the strides that walk `layout` over `shape`: zero where it does not move."""
    own = [0 if n == 1 else s for n, s in zip(layout.shape, layout.strides, strict=True)]
    return (0,) * (len(shape) - len(own)) + tuple(own)


def broadcasts_to(shape: Shape, target: Shape) -> bool:
    return len(shape) <= len(target) and all(
        n in (1, m) for n, m in zip(reversed(shape), reversed(target), strict=False)
    )


def broadcast_shapes(*shapes: Shape) -> Shape:
    # numpy.broadcast_shapes stops at 32 dimensions, and takes several microseconds.
    result = [1] * max(map(len, shapes), default=0)
    for shape in shapes:
        for axis, n in enumerate(shape, len(result) - len(shape)):
            if result[axis] == 1:
                result[axis] = n
            elif n not in (1, result[axis]):
                raise ValueError(
                    "operands could not be broadcast together with shapes "
                    + " ".join(map(str, shapes))
                )
    return tuple(result)


def as_integers(values: Any) -> Shape:
    """Return an integer or a sequence of them as a tuple of Python ints."""
    if isinstance(values, _SEQUENCES) or getattr(values, "ndim", 0) > 0:
        return tuple(map(operator.index, values))
    return (operator.index(values),)


def as_shape(values: Any) -> Shape:
    shape = as_integers(values)
    if shape and min(shape) < 0:
        raise ValueError("negative dimensions are not allowed")
    return shape


def footprint(layout: Layout, address: int = NOMINAL_ADDRESS) -> np.ndarray:
    """Return a NumPy array to ask about views and overlaps. Its elements must never be read."""
    interface = {
        "version": 3,
        "data": (address, True),
        "shape": layout.shape,
        "strides": layout.strides,
        "typestr": layout.dtype.str,
    }
    return np.asarray(SimpleNamespace(__array_interface__=interface))


@lru_cache(PLAN_CACHE_SIZE)
def may_share_bytes(a: Layout, b: Layout, distance: int) -> bool:
    """Tell whether `a` has a byte in common with `b`, which starts `distance` bytes further on."""
    first, second = footprint(a), footprint(b, NOMINAL_ADDRESS + distance)
    return np.may_share_memory(first, second, max_work=_OVERLAP_EFFORT)  # type: ignore[arg-type]


@lru_cache(PLAN_CACHE_SIZE)
def resolve_shape(size: int, requested: Shape) -> Shape:
    """Fill in the -1 of a requested shape, and check it against the size."""
    shape: Shape = np.broadcast_to(False, size).reshape(requested).shape
    return shape


@lru_cache(PLAN_CACHE_SIZE)
def reshaped(layout: Layout, shape: Shape) -> Layout | None:
    """Return the layout of a C-order reshape, or None if it would need a copy."""
    try:
        view = footprint(layout).reshape(shape, copy=False)
    except ValueError:
        return None
    return layout.viewed(shape, view.strides)


def reinterpreted(layout: Layout, dtype: DType) -> Layout:
    """Return the layout of the same bytes read as another dtype."""
    view = footprint(layout).view(dtype)
    return layout_of(view.shape, view.strides, dtype, layout.role)
