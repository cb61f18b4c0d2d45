"""Interpolation on a rectilinear grid, one axis after another."""

from __future__ import annotations

import inspect
import math
import operator
from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any, Literal, TypeAlias

import numpy as np
from scipy.sparse.linalg import gcrotmk

from xp_cuda._core.annotations import ArrayLike
from xp_cuda._core.array import ndarray
from xp_cuda._core.convert import as_array, as_arrays, backend_among, contiguous
from xp_cuda._core.dtypes import FLOAT64, kind_of
from xp_cuda._core.pickling import PublicState
from xp_cuda._core.views import backend_of
from xp_cuda._routines.creation.filled import ones_like, zeros_like
from xp_cuda._routines.execution import asnumpy
from xp_cuda._routines.manipulation.rearranging import flip
from xp_cuda._routines.manipulation.shapes import broadcast_arrays, moveaxis
from xp_cuda._routines.manipulation.splitting import unstack
from xp_cuda._routines.math.elementwise import isnan
from xp_cuda._routines.sorting.searching import where
from xp_cuda.scipy.interpolate._bspline import basis_at, interpolating
from xp_cuda.scipy.interpolate._cubic import (
    hermite_terms,
    inner_monotone_slope,
    outer_monotone_slope,
)
from xp_cuda.scipy.interpolate._tables import in_double, interval_of, rows_from, weighted_sum

Method: TypeAlias = Literal[
    "linear", "nearest", "slinear", "cubic", "quintic", "pchip",
    "slinear_legacy", "cubic_legacy", "quintic_legacy",
]  # fmt: skip
# Along an axis: the first point that is read, and what combines the values from there on.
_Stencil: TypeAlias = tuple[ndarray, Callable[[Callable[[int], ndarray]], ndarray]]

_SPLINES = {"slinear": 1, "cubic": 3, "quintic": 5}
_SPLINES |= {f"{name}_legacy": degree for name, degree in _SPLINES.items()}
_DEGREES = {"linear": 0, "nearest": 0, "pchip": 3, **_SPLINES}  # an axis needs one point more


def _place(points: ndarray, x: ndarray) -> tuple[ndarray, ndarray]:
    """Return each point's interval, and its share of the way across."""
    interval = interval_of(points, x)
    low, high = map(rows_from(points, interval), (0, 1))
    return interval, (x - low) / (high - low)


def _nearest(points: ndarray, x: ndarray) -> _Stencil:
    interval, share = _place(points, x) if len(points) > 1 else (zeros_like(x, int), 0)
    return interval + (share > 0.5), lambda value: value(0)


def _linear(points: ndarray, x: ndarray) -> _Stencil:
    if len(points) == 1:
        return zeros_like(x, int), partial(weighted_sum, [ones_like(x)])
    interval, share = _place(points, x)
    return interval, partial(weighted_sum, [1 - share, share])


def _monotone(points: ndarray, x: ndarray) -> _Stencil:
    """Four points fix the slopes at both ends of an interval, which is any of the three between."""
    interval = interval_of(points, x)
    first = (interval - 1).clip(0, len(points) - 4)
    at, which = [*map(rows_from(points, first), range(4))], interval - first
    h = [at[k + 1] - at[k] for k in range(3)]

    def chosen(options: list[ndarray]) -> ndarray:
        return where(which == 0, options[0], where(which == 1, options[1], options[2]))

    def joined(value: Callable[[int], ndarray]) -> ndarray:
        y = [*map(value, range(4))]
        m = [(y[k + 1] - y[k]) / h[k] for k in range(3)]
        slopes = [
            outer_monotone_slope(h[0], h[1], m[0], m[1]),
            inner_monotone_slope(h[0], h[1], m[0], m[1]),
            inner_monotone_slope(h[1], h[2], m[1], m[2]),
            outer_monotone_slope(h[2], h[1], m[2], m[1]),
        ]
        a, b, c = hermite_terms(chosen(h), chosen(m), chosen(slopes), chosen(slopes[1:]))
        step = x - chosen(at)
        return ((a * step + b) * step + c) * step + chosen(y)

    return first, joined


def _combined(table: ndarray, stencils: list[_Stencil]) -> ndarray:
    count = len(stencils)
    steps = [math.prod(table.shape[axis + 1 : count]) for axis in range(count)]
    corner: Any = sum(first * step for (first, _), step in zip(stencils, steps, strict=True))
    row = rows_from(table.reshape(steps[0] * len(table), *table.shape[count:]), corner)

    def along(axis: int, offset: int) -> ndarray:
        if axis == count:
            return row(offset)
        return stencils[axis][1](lambda rank: along(axis + 1, offset + rank * steps[axis]))

    return along(0, 0)


class RegularGridInterpolator(PublicState):
    """A function through `values` on a grid, whose coordinates along each axis are `points`."""

    _ALL_METHODS = tuple(_DEGREES)
    _pickled, _caches = ("_grid", "_values"), ("_fits",)

    def __init__(
        self,
        points: Sequence[ArrayLike],
        values: ArrayLike,
        method: Method = "linear",
        bounds_error: bool = True,
        fill_value: ArrayLike | None = math.nan,
        *,
        solver: Callable[..., Any] | None = None,
        solver_args: dict[str, Any] | None = None,
    ) -> None:
        values, *axes = as_arrays(values, *points)
        if len(axes) > values.ndim:
            raise ValueError(
                f"There are {len(axes)} point arrays, but values has {values.ndim} dimensions"
            )
        for axis, along in enumerate(axes):
            if along.ndim != 1:
                raise ValueError(f"The points in dimension {axis} must be 1-dimensional")
            if len(along) > 1 and along[0] > along[1]:
                along, values = along[::-1], flip(values, axis)
            if not (along[1:] > along[:-1]).all():
                raise ValueError(
                    f"The points in dimension {axis} must be strictly ascending or descending"
                )
            axes[axis] = contiguous(along, FLOAT64)
        self._grid = tuple(axes)
        self.values = values
        self.method, self.bounds_error, self.fill_value = method, bounds_error, fill_value
        self._check(method)
        fill: Any = fill_value if hasattr(fill_value, "dtype") else np.asarray(fill_value or 0)
        if not np.can_cast(fill.dtype, self.values.dtype, "same_kind"):
            raise ValueError("fill_value must be either 'None' or of a type compatible with values")
        if (solver or solver_args) and method not in ("slinear", "cubic", "quintic"):
            raise ValueError(f"method = {method!r} does not accept the 'solver' argument.")
        if solver or solver_args:  # never called, but it must be fit for that
            inspect.signature(solver or gcrotmk).bind(values, values, **solver_args or {})

    @property
    def grid(self) -> tuple[ndarray, ...]:
        """The rising coordinates along each axis."""
        return self._grid

    @property
    def values(self) -> ndarray:
        """The values on `grid`. Others can be put in their place."""
        return self._values

    @values.setter
    def values(self, given: ArrayLike) -> None:
        values = as_array(given, backend_among(self.grid))
        for axis, count in enumerate(map(len, self.grid)):
            if (found := values.shape[axis] if axis < values.ndim else 0) != count:
                raise ValueError(f"There are {count} points and {found} values in dimension {axis}")
        self._values = contiguous(values, None if kind_of(values.dtype) in "fc" else FLOAT64)
        self._fits: dict[int, tuple[list[ndarray], ndarray]] = {}

    def _check(self, method: str) -> None:
        if method not in self._ALL_METHODS:
            raise ValueError(f"Method '{method}' is not defined")
        if method == "pchip" and self.values.dtype.kind == "c":
            raise ValueError("`PchipInterpolator` only works with real values.")
        for axis, points in enumerate(self.grid):
            if len(points) <= _DEGREES[method]:
                raise ValueError(
                    f"There are {len(points)} points in dimension {axis}, but method {method} "
                    f"requires at least {_DEGREES[method] + 1} points per dimension."
                )

    def _coordinates(self, xi: Any) -> list[ndarray]:
        count, backend = len(self.grid), backend_of(self.values)
        xi = xi[0] if isinstance(xi, tuple) and len(xi) == 1 else xi
        if isinstance(xi, tuple):
            found = list(broadcast_arrays(*[as_array(x, backend) for x in xi]))
        else:
            xi = as_array(xi, backend)
            found = list(unstack(xi.reshape(-1, count) if xi.ndim < 2 else xi, axis=-1))
        if len(found) != count:
            raise ValueError(
                f"The requested sample points xi have dimension {len(found)}, but this "
                f"RegularGridInterpolator has dimension {count}"
            )
        row = [None] * (self.values.ndim - count)
        return [x[(..., *row)].astype(FLOAT64, copy=False) for x in found]

    def _spline(self, degree: int, xs: list[ndarray], nu: Any) -> tuple[ndarray, list[_Stencil]]:
        """The product of splines is fitted an axis at a time, and so without iteration."""
        if degree not in self._fits:
            knots: list[ndarray] = []
            c = in_double(self.values)
            for axis, points in enumerate(self.grid):
                t, c = interpolating(points, moveaxis(c, axis, 0), degree)
                knots, c = [*knots, t], moveaxis(c, 0, axis)
            self._fits[degree] = knots, contiguous(c)
        knots, c = self._fits[degree]
        orders = np.zeros(len(xs), int) if nu is None else asnumpy(nu)
        if orders.shape != (len(xs),) or (orders < 0).any():
            raise ValueError(f"nu must have {len(xs)} orders that are not negative, not {nu}")
        bases = [
            basis_at(t, degree, x, n) for t, x, n in zip(knots, xs, orders.tolist(), strict=True)
        ]
        return c, [(first, partial(weighted_sum, weights)) for first, weights in bases]

    def __call__(
        self, xi: ArrayLike, method: Method | None = None, *, nu: Sequence[int] | None = None
    ) -> ndarray:
        """Return the values at points whose coordinates are the last axis of `xi`, or a tuple.

        For a spline, `nu` gives an order of derivative for each axis.
        """
        method = self.method if method is None else method
        self._check(method)
        if nu is not None and method not in ("slinear", "cubic", "quintic"):
            raise ValueError(f"Can only compute derivatives for a spline, got method = {method!r}.")
        xs = self._coordinates(xi)
        pairs = list(zip(self.grid, xs, strict=True))
        within = [(x >= points[0]) & (x <= points[-1]) for points, x in pairs]
        inside = reduce(operator.and_, within)
        if self.bounds_error and not inside.all():
            axis = next(k for k, x in enumerate(within) if not x.all())
            raise ValueError(f"One of the requested xi is out of bounds in dimension {axis}")
        if method in _SPLINES:
            result = _combined(*self._spline(_SPLINES[method], xs, nu))
        else:
            stencil = {"linear": _linear, "nearest": _nearest, "pchip": _monotone}[method]
            result = _combined(self.values, [stencil(points, x) for points, x in pairs])
        if self.bounds_error:
            return result
        if self.fill_value is not None:
            fill = as_array(self.fill_value, backend_of(result)).astype(result.dtype, copy=False)
            result = where(inside, result, fill)
        return where(reduce(operator.or_, map(isnan, xs)), math.nan, result)


def interpn(
    points: Sequence[ArrayLike],
    values: ArrayLike,
    xi: ArrayLike,
    method: Method | Literal["splinef2d"] = "linear",
    bounds_error: bool = True,
    fill_value: ArrayLike | None = math.nan,
) -> ndarray:
    """Interpolate `values` on a grid at the points `xi`, as `RegularGridInterpolator` does."""
    backend = backend_among([values, xi, *points, *(xi if isinstance(xi, tuple) else ())])
    values = as_array(values, backend)
    if method == "splinef2d":  # the bicubic spline of the real part
        if len(points) != 2 or values.ndim != 2:
            raise ValueError("The method splinef2d can only be used for scalar 2-dimensional data")
        if not bounds_error and fill_value is None:
            raise ValueError("The method splinef2d does not support extrapolation.")
        method, values = "cubic", values.astype(FLOAT64, copy=False)
    return RegularGridInterpolator(points, values, method, bounds_error, fill_value)(xi)
