"""The objects that build arrays from slices."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from xp_cuda._core.annotations import ArrayLike
from xp_cuda._core.array import ndarray
from xp_cuda._core.backend import Backend
from xp_cuda._core.convert import as_array, backend_among, common_dtype
from xp_cuda._core.dtypes import WEAK_TYPES
from xp_cuda._routines.creation.ranges import arange, linspace, meshgrid, range_bounds
from xp_cuda._routines.manipulation.joining import concatenate, stack


def _is_count(step: Any) -> bool:
    """An imaginary step is a number of points, the last of which is the stop."""
    return isinstance(step, complex | np.complexfloating)


def _count_and_step(start: Any, stop: Any, step: Any) -> tuple[int, Any]:
    if not _is_count(step):
        return math.ceil((stop - start) / step), step
    count = int(abs(step))
    return count, (stop - start) / max(count - 1, 1)


class _Grid:
    """Indexed with slices, gives coordinates. A step of `5j` means five points, ends included."""

    def __init__(self, sparse: bool) -> None:
        self.sparse = sparse

    def __getitem__(self, key: slice | Sequence[slice]) -> ndarray | Any:
        slices: Any = key if isinstance(key, tuple | list) else [key]
        bounds = [range_bounds(item.start, item.stop, item.step) for item in slices]
        if isinstance(key, slice) and not _is_count(key.step):
            return arange(*bounds[0])
        dtype = np.result_type(0, *[abs(x) if _is_count(x) else x for row in bounds for x in row])
        counts, steps = zip(*[_count_and_step(*row) for row in bounds], strict=True)
        places = [arange(count, dtype=dtype) for count in counts]
        if not self.sparse:
            places = list(meshgrid(*places, copy=False, indexing="ij"))
        # Bounds that are arrays broadcast against these, as in NumPy.
        lines = [x * step + row[0] for x, step, row in zip(places, steps, bounds, strict=True)]
        if isinstance(key, slice):
            return lines[0]
        if not self.sparse:
            return stack(lines)
        axes = range(len(lines))
        return tuple(lines[k][tuple(slice(None) if k == j else None for j in axes)] for k in axes)


mgrid = _Grid(sparse=False)
"""Indexed with slices, gives the stacked coordinates of a grid: `mgrid[0:3, 0:1:5j]`.

A step of `5j` means five points, ends included.
"""
ogrid = _Grid(sparse=True)
"""Indexed as `mgrid` is, gives one array for each axis, and these broadcast to the grid."""


class _Concatenator:
    """Indexed with arrays, scalars and slices, joins them.

    A first item of "axis", "axis,ndmin" or "axis,ndmin,position" sets the axis to join along,
    the least number of axes, and where an item with fewer puts its own.
    """

    def __init__(self, axis: int, ndmin: int, position: int) -> None:
        self._settings = axis, ndmin, position

    def __getitem__(self, key: ArrayLike | slice | str) -> ndarray:
        items: list[Any] = list(key) if isinstance(key, tuple) else [key]
        given = self._directive(items.pop(0)) if items and isinstance(items[0], str) else []
        axis, ndmin, position = *given, *self._settings[len(given) :]
        backend = backend_among(items)
        operands = [self._operand(item, backend) for item in items]
        dtype = common_dtype(operands)
        parts = [as_array(x, backend, dtype) for x in operands]
        return concatenate([self._raised(x, ndmin, position) for x in parts], axis, dtype=dtype)

    @staticmethod
    def _directive(text: str) -> list[int]:
        if text in ("r", "c"):
            raise NotImplementedError("there is no matrix class: use '0,2' or '0,2,0' for 2-D")
        try:
            return [int(number) for number in text.split(",")[:3]]
        except ValueError:
            raise ValueError(f"unknown special directive {text!r}") from None

    @staticmethod
    def _operand(item: Any, backend: Backend) -> Any:
        if isinstance(item, str):
            raise ValueError("special directives must be the first entry.")
        if not isinstance(item, slice):
            return item if type(item) in WEAK_TYPES else as_array(item, backend)
        start, stop, step = range_bounds(item.start, item.stop, item.step)
        if _is_count(step):
            return linspace(start, stop, int(abs(step)), device=backend.name)
        return arange(start, stop, step, device=backend.name)

    @staticmethod
    def _raised(x: ndarray, ndmin: int, position: int) -> ndarray:
        added = max(ndmin - x.ndim, 0)
        leading = min(position if position >= 0 else position + added + 1, added)
        return x[(*[None] * leading, ..., *[None] * (added - leading))] if added else x


r_ = _Concatenator(axis=0, ndmin=1, position=-1)
"""Indexed with arrays, scalars and slices, joins them along the first axis: `r_[0, a, 1:4]`.

A first item of "axis", "axis,ndmin" or "axis,ndmin,position" sets the axis to join along, the
least number of axes, and where an item with fewer puts its own.
"""
c_ = _Concatenator(axis=-1, ndmin=2, position=0)
"""Indexed as `r_` is, joins along the last axis, and takes vectors as columns: `c_[x, y]`."""
