"""A least-squares problem of many residuals, as one of a few that SciPy cannot tell from it.

A step depends on the residuals `r` and their Jacobian `J` only through `r.r`, `J.T @ r` and
`J.T @ J`. The triangle R of the QR factors of `[r J]` has the same products. So SciPy is given R's
first column for the residuals, which is the length of `r` over zeros, and the rest for `J`.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

import xp_cuda.linalg as xp_linalg
from xp_cuda._core.array import ndarray
from xp_cuda._core.dtypes import FLOAT64, kind_of
from xp_cuda._routines.execution import evaluate
from xp_cuda._routines.manipulation.joining import concatenate, stack
from xp_cuda._routines.manipulation.padding import pad
from xp_cuda._routines.math.elementwise import arctan, log1p, maximum, sqrt
from xp_cuda._routines.sorting.searching import where

_EPS = float(np.finfo(float).eps)
_BLOCK_ELEMENTS = 4096
# Each gives the loss of a square, and its two derivatives.
LOSSES: dict[str, Callable[[ndarray], tuple[Any, Any, Any]]] = {
    "linear": lambda z: (z, 1, 0),
    "soft_l1": lambda z: (2 * z / (sqrt(1 + z) + 1), (1 + z) ** -0.5, -0.5 * (1 + z) ** -1.5),
    "huber": lambda z: (
        where(z <= 1, z, 2 * sqrt(z) - 1),
        where(z <= 1, 1, z**-0.5),
        where(z <= 1, 0, -0.5 * z**-1.5),
    ),
    "cauchy": lambda z: (log1p(z), 1 / (1 + z), -1 / (1 + z) ** 2),
    "arctan": lambda z: (arctan(z), 1 / (1 + z**2), -2 * z / (1 + z**2) ** 2),
}
STEP_POWERS = {"2-point": 1 / 2, "3-point": 1 / 3, "cs": 1 / 2}

OfHostVector = Callable[[np.ndarray], ndarray]


class Remembered:
    """A function of the parameters, which is not called twice running with the same ones."""

    def __init__(self, function: Callable[[np.ndarray], Any]) -> None:
        self.function = function
        self._last: tuple[Any, Any] = None, None

    def __call__(self, x: np.ndarray) -> Any:
        key, (known, value) = (x.dtype, x.tobytes()), self._last
        if key != known:
            self._last = key, (value := self.function(x))
        return value


def differences(
    residuals: Remembered, scheme: str, bounds: Any, relative_step: Any, x: np.ndarray
) -> ndarray:
    """Return the Jacobian, from points that stay within the bounds."""
    r, function = residuals(x), residuals.function
    precision = max(np.finfo(y.dtype).eps if kind_of(y.dtype) == "f" else _EPS for y in (r, x))
    steps = float(precision) ** STEP_POWERS[scheme] * np.copysign(np.maximum(1, abs(x)), x)
    if relative_step is not None:
        steps = np.where(x + x * relative_step == x, steps, x * relative_step)
    below, above = x - bounds[0], bounds[1] - x
    columns = []
    for axis, step, down, up in zip(np.eye(len(x)), steps, below, above, strict=True):
        if scheme == "cs":
            columns.append(function(x + 1j * step * axis).imag / step)
            continue
        central, reach = scheme == "3-point" and abs(step) <= min(down, up), int(scheme[0]) - 1
        if not central and abs(step) * reach > (up if step > 0 else down):
            step = np.copysign(min(abs(step), max(down, up) / reach), up - down)
        step = (x + step * axis - x) @ axis  # as it is after rounding
        rise = function(x + step * axis) - (function(x - step * axis) if central else r)
        if scheme == "3-point" and not central:
            rise = 4 * rise - (function(x + 2 * step * axis) - r)
        columns.append(rise / (reach * step))
        evaluate(columns[-1])
    return stack(columns).T


def _triangle(columns: ndarray) -> ndarray:
    """Return R of the matrix with these columns, up to the signs of its rows.

    cuSOLVER is slow on a very tall one, so blocks of rows are first reduced to their triangles.
    """
    width = len(columns)
    height = _BLOCK_ELEMENTS // width
    while columns.shape[1] > height >= 4 * width:
        rows = pad(columns, [(0, 0), (0, -columns.shape[1] % height)]).T
        columns = xp_linalg.qr(rows.reshape(-1, height, width), "r").reshape(-1, width).T
    return xp_linalg.qr(columns.T, "r")


class Condensed:
    """Its methods `fun`, `jac` and `loss` are those arguments of SciPy's solvers."""

    def __init__(self, residuals: Remembered, jacobian: OfHostVector, loss: Any, scale: float):
        self.residuals, self._jacobian = residuals, Remembered(jacobian)
        self._loss, self._scale = loss if callable(loss) else LOSSES[loss], scale
        self._twice_the_cost = 0.0

    def _weighed(self, x: np.ndarray) -> tuple[ndarray, Any, Any, Any]:
        """Return the residuals, their losses, and the weights of the gradient and of `J`."""
        r = self.residuals(x).astype(FLOAT64, copy=False)
        z = (r / self._scale) ** 2
        losses, slope, curvature = self._loss(z)
        if losses is z:
            return r, z, 1.0, 1.0
        return r, losses, slope, sqrt(maximum(slope + 2 * curvature * z, _EPS))

    def jacobian(self, x: np.ndarray) -> ndarray:
        """Return the whole Jacobian, weighted so that it gives the curvature of the loss."""
        j, weights = self._jacobian(x), self._weighed(x)[3]
        if j.shape != (shape := (len(self.residuals(x)), len(x))):
            raise ValueError(f"The return value of `jac` has shape {j.shape}, and not {shape}.")
        return (j.T * weights).T  # type: ignore[no-any-return]

    def twice_the_cost(self, x: np.ndarray) -> float:
        self.fun(x)
        return self._twice_the_cost

    def fun(self, x: np.ndarray) -> np.ndarray:
        r, losses, slope, weights = self._weighed(x)
        sums = stack([((r * slope / weights) ** 2).sum(), losses.sum() * self._scale**2])
        square, self._twice_the_cost = sums.tolist()
        return np.pad([square**0.5], (0, len(x)))

    def jac(self, x: np.ndarray) -> np.ndarray:
        r, _, slope, weights = self._weighed(x)
        rows = concatenate([(r * slope / weights)[None], self.jacobian(x).T])
        triangle = _triangle(rows).get()
        if length := abs(triangle[0, 0]):  # outliers weigh so much that R's own row would be noisy
            triangle[0, 1:] = (rows[1:] @ rows[0]).get() / length
        return triangle[:, 1:]

    def loss(self, squares: np.ndarray) -> np.ndarray:
        """SciPy asks just after `fun`. The weights have been applied, so only the cost is left."""
        result = np.zeros((3, len(squares)))
        result[0, 0], result[1] = self._twice_the_cost, 1
        return result
