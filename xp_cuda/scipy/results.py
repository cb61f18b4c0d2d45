"""The types of what `xp_cuda.scipy`'s functions return, for annotations and for pickles to name."""

from typing import Any, NamedTuple

import numpy as np
from scipy.integrate import DenseOutput, OdeSolution

from xp_cuda._core.annotations import ArrayLike
from xp_cuda._core.array import ndarray
from xp_cuda._core.convert import as_array
from xp_cuda._core.device import backend_for
from xp_cuda._core.views import backend_of
from xp_cuda._routines.execution import asnumpy, evaluate
from xp_cuda._routines.manipulation.joining import concatenate

__all__ = [
    "BinnedStatistic2dResult",
    "BinnedStatisticResult",
    "BinnedStatisticddResult",
    "Interpolant",
    "Solution",
]


class BinnedStatisticResult(NamedTuple):
    """What `stats.binned_statistic` returns."""

    statistic: ndarray
    bin_edges: ndarray
    binnumber: ndarray


class BinnedStatistic2dResult(NamedTuple):
    """What `stats.binned_statistic_2d` returns."""

    statistic: ndarray
    x_edge: ndarray
    y_edge: ndarray
    binnumber: ndarray


class BinnedStatisticddResult(NamedTuple):
    """What `stats.binned_statistic_dd` returns."""

    statistic: ndarray
    bin_edges: list[ndarray]
    binnumber: ndarray


class Interpolant(DenseOutput):  # type: ignore[misc]
    """A polynomial in the share `s` of a step. Each term has one more factor, `s` or `1 - s`."""

    def __init__(self, t_old: float, t: float, terms: list[ndarray], alternating: bool) -> None:
        super().__init__(t_old, t)
        evaluate(*terms)
        self.terms, self.alternating = terms, alternating

    def __call__(self, t: ArrayLike) -> ndarray:
        """Return the state at a time, or a column for each of several."""
        share = (np.asarray(asnumpy(t), float) - self.t_old) / (self.t - self.t_old or 1)
        s: Any = as_array(share, backend_of(self.terms[0])) if share.ndim else float(share)
        result: Any = 0
        for order, term in reversed(list(enumerate(self.terms))):
            factor = 1 - s if self.alternating and order % 2 else s
            result = (term[:, None] if share.ndim else term) + factor * result
        return result  # type: ignore[no-any-return]


class Solution(OdeSolution):  # type: ignore[misc]
    """The `sol` of `integrate.solve_ivp`, which gives our arrays."""

    def __init__(self, ts: list[float], interpolants: list[DenseOutput], device: str) -> None:
        super().__init__(ts, interpolants)
        self.device = device

    def __call__(self, t: ArrayLike) -> ndarray:
        """Return the state at a time, or a column for each of several."""
        times, backend = np.asarray(asnumpy(t), float), backend_for(self.device)
        sign = 1 if self.ts[-1] >= self.ts[0] else -1
        pieces = np.searchsorted(sign * self.ts[1:-1], sign * times)
        if not times.ndim:
            return as_array(self.interpolants[pieces](times), backend)
        parts = [
            self.interpolants[k](times[pieces == k]) for k in np.unique(pieces).tolist() or [0]
        ]
        places = pieces.argsort(kind="stable").argsort()
        return concatenate([as_array(x, backend) for x in parts], 1)[:, places]
