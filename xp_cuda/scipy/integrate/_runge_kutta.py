"""Embedded Runge-Kutta pairs, with the step control of Hairer, Nørsett and Wanner, section II.4.

The tableaux are SciPy's. A stage is one fused expression, and a step waits once, for its error.
"""

import math
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

import numpy as np
from scipy.integrate import DOP853

from xp_cuda._core.array import ndarray
from xp_cuda._core.call_site import warn
from xp_cuda._core.convert import as_array
from xp_cuda._core.views import backend_of
from xp_cuda._routines.execution import evaluate
from xp_cuda._routines.manipulation.joining import stack
from xp_cuda._routines.math.elementwise import maximum
from xp_cuda.scipy.results import Interpolant

_SAFETY, _MOST_SHRINKAGE, _MOST_GROWTH = 0.9, 0.2, 10.0
_LEAST_RTOL = 100 * float(np.finfo(float).eps)

Derivative = Callable[[float, ndarray], ndarray]


class StepTooSmallError(Exception):
    pass


def _combined(weights: np.ndarray, slopes: list[ndarray]) -> Any:
    terms = [weight * k for weight, k in zip(weights.tolist(), slopes, strict=False) if weight]
    return sum(terms[1:], terms[0])


def _mean_squares(*vectors: ndarray) -> list[float]:
    return stack([(abs(x) ** 2).mean() for x in vectors]).tolist()  # type: ignore[no-any-return]


class Step:
    """One step from `(t_old, y_old)` to `(t, y)`."""

    def __init__(
        self, pair: Any, f: Derivative, t_old: float, t: float, y: ndarray, slope: ndarray
    ):
        self._pair, self._f, self.t_old, self.t, self._y_old = pair, f, t_old, t, y
        self.slopes = [slope]
        self._add_stages(pair.A[1:], pair.C[1:])
        self.y = y + (t - t_old) * _combined(pair.B, self.slopes)
        evaluate(self.y)
        self.slopes.append(f(t, self.y))
        self.last_slope = self.slopes[-1]

    def _add_stages(self, rows: np.ndarray, nodes: np.ndarray) -> None:
        h = self.t - self.t_old
        for row, node in zip(rows, nodes.tolist(), strict=True):
            y = self._y_old + h * _combined(row, self.slopes)
            self.slopes.append(self._f(self.t_old + node * h, y))

    def error(self, rtol: Any, atol: Any) -> float:
        """Return the estimate of the error, as a share of what is allowed."""
        allowed = atol + rtol * maximum(abs(self._y_old), abs(self.y))
        h, pair = abs(self.t - self.t_old), self._pair
        if pair is not DOP853:
            return h * math.sqrt(*_mean_squares(_combined(pair.E, self.slopes) / allowed))
        fifth, third = _mean_squares(
            *[_combined(e, self.slopes) / allowed for e in (pair.E5, pair.E3)]
        )
        return fifth and h * fifth / math.sqrt(fifth + third / 100)

    @cached_property
    def interpolant(self) -> "Interpolant":
        pair = self._pair
        if pair is not DOP853:
            weights = pair.P.T
        else:  # Hermite's cubic, and four more terms that need three more stages
            self._add_stages(pair.A_EXTRA, pair.C_EXTRA)
            ends = np.eye(len(self.slopes))[[0, pair.n_stages]]
            rise = np.pad(pair.B, (0, len(self.slopes) - pair.n_stages))
            weights = np.vstack([rise, ends[0] - rise, 2 * rise - ends.sum(0), pair.D])
        terms = [(self.t - self.t_old) * _combined(row, self.slopes) for row in weights]
        return Interpolant(self.t_old, self.t, [self._y_old, *terms], pair is DOP853)


class Stepper:
    def __init__(
        self,
        pair: Any,
        f: Derivative,
        y0: ndarray,
        *,
        max_step: float = math.inf,
        rtol: Any = 1e-3,
        atol: Any = 1e-6,
        first_step: float | None = None,
        **unused: Any,
    ) -> None:
        if unused:
            names = ", ".join(f"`{name}`" for name in unused)
            warn(f"The following arguments have no effect for a chosen solver: {names}.")
        if max_step <= 0:
            raise ValueError("`max_step` must be positive.")
        if first_step is not None and first_step <= 0:
            raise ValueError("`first_step` must be positive.")
        rtol, atol = (as_array(x, backend_of(y0)) for x in (rtol, atol))
        if atol.ndim and atol.shape != y0.shape:
            raise ValueError("`atol` has wrong shape.")
        if (atol < 0).any():
            raise ValueError("`atol` must be positive.")
        if (rtol < _LEAST_RTOL).any():
            warn(f"At least one element of `rtol` is too small. Raising it to {_LEAST_RTOL}.")
        self._rtol, self._atol = maximum(rtol, _LEAST_RTOL), atol
        evaluate(self._rtol)
        self._pair, self._f, self._y0 = pair, f, y0
        self._max_step, self._first_step = float(max_step), first_step
        self._exponent = -1 / (pair.error_estimator_order + 1)

    def _first_size(self, t: float, slope: ndarray, span: float) -> float:
        """Judge by the sizes of `y`, of its slope, and of the slope's change over an Euler step."""
        if self._first_step is not None:
            if self._first_step > abs(span):
                raise ValueError("`first_step` exceeds bounds.")
            return float(self._first_step)
        y, allowed = self._y0, self._atol + self._rtol * abs(self._y0)
        size, speed = map(math.sqrt, _mean_squares(y / allowed, slope / allowed))
        trial = min(1e-6 if min(size, speed) < 1e-5 else size / speed / 100, abs(span))
        h = math.copysign(trial, span)
        change = math.sqrt(*_mean_squares((self._f(t + h, y + h * slope) - slope) / allowed))
        rate = max(speed, change / trial if trial else math.inf)
        guess = max(1e-6, trial / 1000) if rate <= 1e-15 else (100 * rate) ** self._exponent
        return min(100 * trial, guess, abs(span))

    def steps(self, t: float, end: float) -> Iterator[Step]:
        """Yield the steps that are accepted."""
        y, slope = self._y0, self._f(t, self._y0)
        if t == end or not y.size:
            return
        size = self._first_size(t, slope, end - t)
        while t != end:
            least = 10 * abs(math.nextafter(t, math.copysign(math.inf, end - t)) - t)
            size, growth = min(max(least, size), self._max_step), _MOST_GROWTH
            while True:
                if size < least:
                    raise StepTooSmallError
                later = min(t + size, end) if end > t else max(t - size, end)
                step = Step(self._pair, self._f, t, later, y, slope)
                error = step.error(self._rtol, self._atol)
                factor = _SAFETY * error**self._exponent if error else growth
                size = abs(later - t) * min(growth, max(_MOST_SHRINKAGE, factor))
                if error < 1:
                    break
                growth = 1.0  # not straight after a failure
            yield step
            t, y, slope = later, step.y, step.last_slope
