"""`interp1d`, the oldest of SciPy's interfaces."""

from __future__ import annotations

import math
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from xp_cuda._core.annotations import ArrayLike
from xp_cuda._core.array import ndarray
from xp_cuda._core.convert import as_array, as_arrays, as_inexact
from xp_cuda._core.dtypes import FLOAT64
from xp_cuda._core.pickling import PublicState
from xp_cuda._core.views import backend_of
from xp_cuda._routines.creation.ranges import arange
from xp_cuda._routines.manipulation.shapes import moveaxis
from xp_cuda._routines.math.elementwise import isnan
from xp_cuda._routines.sorting.searching import searchsorted, where
from xp_cuda._routines.sorting.sorts import argsort
from xp_cuda.scipy.interpolate._bspline import BSpline, interpolating
from xp_cuda.scipy.interpolate._tables import in_double, interval_of, rows_from, with_points_at

Kind: TypeAlias = Literal[
    "linear", "nearest", "nearest-up", "previous", "next", "zero", "slinear", "quadratic", "cubic"
]
FillValue: TypeAlias = ArrayLike | tuple[ArrayLike, ArrayLike] | Literal["extrapolate"]

_DEGREES = {"zero": 0, "slinear": 1, "quadratic": 2, "cubic": 3}
_LOOKUPS = ("linear", "nearest", "nearest-up", "previous", "next")


class interp1d(PublicState):
    """A function through the points `x` and the values `y`, which run along `axis`."""

    _pickled = ("_kind", "_rows", "_spline", "_fills", "_given_fill")

    def __init__(
        self,
        x: ArrayLike,
        y: ArrayLike,
        kind: Kind | int = "linear",
        axis: int = -1,
        copy: bool = True,
        bounds_error: bool | None = None,
        fill_value: FillValue = math.nan,
        assume_sorted: bool = False,
    ) -> None:
        degree = kind if isinstance(kind, int) else _DEGREES.get(kind)
        if degree is None and kind not in _LOOKUPS:
            raise NotImplementedError(
                f"{kind} is unsupported: Use fitpack routines for other types."
            )
        x, y = (z.copy() if copy else z for z in as_arrays(x, y))
        if x.ndim != 1 or not y.ndim:
            raise ValueError("the x array must have exactly one dimension, and y at least one.")
        self.axis = normalize_axis_index(axis, y.ndim)
        if y.shape[axis] != len(x):
            raise ValueError("x and y arrays must be equal in length along interpolation axis.")
        if degree is not None and degree < 0:
            raise ValueError("Expect non-negative k.")
        if len(x) <= (degree or 0):
            raise ValueError(f"x and y arrays must have at least {(degree or 0) + 1} entries")
        if not assume_sorted:
            order = argsort(x, stable=True)
            x, y = x.take(order, mode="clip"), y.take(order, axis, mode="clip")
        self.x, self.y, self.copy, self._kind = x, as_inexact(y), copy, kind
        self.dtype = np.promote_types(self.y.dtype, FLOAT64)
        self._rows = moveaxis(self.y, axis, 0)
        self._spline = None if degree is None else self._fitted(degree)
        self.bounds_error = bounds_error
        self.fill_value = fill_value

    def _fitted(self, degree: int) -> BSpline:
        x, rows = in_double(self.x), in_double(self._rows)
        if degree > 1 and isnan(x).any():
            if isnan(x).all():
                raise ValueError("`x` array is all-nan")
            x, rows = arange(len(x), dtype=FLOAT64, device=x.device), rows * math.nan
        if degree and (x[1:] <= x[:-1]).any():
            raise ValueError("Expect x to be sorted, and to not have duplicates")
        return BSpline.construct_fast(*interpolating(x, rows, degree), degree)

    @property
    def fill_value(self) -> FillValue:
        """The value outside the points, a pair for below and above them, or "extrapolate"."""
        return self._given_fill

    @fill_value.setter
    def fill_value(self, value: FillValue) -> None:
        self._fills: list[ndarray] = []
        if isinstance(value, str) and value == "extrapolate":
            if self.bounds_error:
                raise ValueError("Cannot extrapolate and raise at the same time.")
            self.bounds_error = False
        else:
            is_pair = isinstance(value, tuple) and len(value) == 2
            sides: Any = value if is_pair else (value, value)
            self._fills = [self._broadcastable(side) for side in sides]
            self.bounds_error = True if self.bounds_error is None else self.bounds_error
        self._given_fill = value

    def _broadcastable(self, value: Any) -> ndarray:
        fill, row = as_array(value, backend_of(self.x)), self._rows.shape[1:]
        pairs = zip(fill.shape[::-1], (row or (1,))[::-1], strict=False)
        if fill.ndim > max(len(row), 1) or any(given not in (1, wanted) for given, wanted in pairs):
            raise ValueError(
                f"fill_value argument must be able to broadcast up to shape {row or (1,)} "
                f"but had shape {fill.shape}"
            )
        return fill if row else fill.reshape(())

    def _looked_up(self, x: ndarray) -> ndarray:
        points, rows, last = self.x, self._rows, len(self.x) - 1
        if self._kind == "linear":
            return self._linear(x)
        if self._kind == "previous":
            value = rows_from(rows, searchsorted(points[1:], x, "right"))(0)
            return where(x < points[0], math.nan, value)
        if self._kind == "next":
            value = rows_from(rows, searchsorted(points[:-1], x))(0)
            return where(x > points[last], math.nan, value)
        middles = points[:-1] / 2 + points[1:] / 2
        return rows_from(
            rows, searchsorted(middles, x, "left" if self._kind == "nearest" else "right")
        )(0)

    def _linear(self, x: ndarray) -> ndarray:
        points, rows = as_inexact(self.x), self._rows
        if len(points) == 1:
            return where(x == points[0], rows[0], math.nan)
        interval = interval_of(points, x)
        (low, high), (left, right) = (map(rows_from(z, interval), (0, 1)) for z in (points, rows))
        between = (right - left) / (high - low) * (x - low) + left
        return where(x == low, left, where(x == high, right, between))

    def _check_bounds(self, x: ndarray) -> None:
        below, above = x < self.x[0], x > self.x[-1]
        if (below | above).any():
            outside, side, end = (below, "below", 0) if below.any() else (above, "above", -1)
            raise ValueError(
                f"A value ({x[outside][0].item()}) in x_new is {side} the interpolation range's "
                f"{'maximum' if end else 'minimum'} value ({self.x[end].item()})."
            )

    def __call__(self, x: ArrayLike) -> ndarray:
        """Return the values at `x`."""
        given = as_inexact(x, backend_of(self.x))
        x = given[(..., *[None] * (self._rows.ndim - 1))]
        if self.x.shape != self._rows.shape[:1]:  # no lookup checks its bounds
            raise ValueError("x has been replaced by an array of another length")
        if self.bounds_error and self._fills:
            self._check_bounds(x)
        values = self._spline(given) if self._spline else self._looked_up(x)
        if self._fills and not self.bounds_error:
            below, above = (fill.astype(values.dtype, copy=False) for fill in self._fills)
            values = where(x < self.x[0], below, where(x > self.x[-1], above, values))
        return with_points_at(self.axis, values, self._rows)
