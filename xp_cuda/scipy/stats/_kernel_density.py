"""Density estimates with a Gaussian kernel."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Any, Literal, TypeAlias, cast

import numpy as np
from numpy.linalg import LinAlgError
from scipy.stats import gaussian_kde as host_kde

import xp_cuda.linalg as xp_linalg
from xp_cuda import special
from xp_cuda._core.annotations import ArrayLike
from xp_cuda._core.array import ndarray
from xp_cuda._core.pickling import PublicState
from xp_cuda._routines.creation.conversion import asarray
from xp_cuda._routines.creation.filled import empty_like
from xp_cuda._routines.execution import asnumpy
from xp_cuda._routines.manipulation.shapes import atleast_1d, atleast_2d, broadcast_to
from xp_cuda._routines.math.elementwise import add, exp, isfinite, log, square
from xp_cuda._routines.math.logic import isscalar
from xp_cuda._routines.math.rounding import nan_to_num
from xp_cuda._routines.statistics.averages import cov
from xp_cuda.random._philox import Seed
from xp_cuda.scipy._fallback import fallback
from xp_cuda.scipy.stats._distribution import generator_of, in_double
from xp_cuda.scipy.stats._on_host import MODULE

Bandwidth: TypeAlias = (
    "Literal['scott', 'silverman'] | float | Callable[[gaussian_kde], Any] | None"
)

# In one pass. They take no memory where they fuse, but do in many dimensions and on the cpu device.
_MOST_PAIRS = 1 << 25


def _mixture(
    centers: ndarray, weights: ndarray, whitening: ndarray, x: ndarray, logged: bool
) -> ndarray:
    """Return a density of normals at the columns of `x`. `whitening` is triangular."""
    centers, x = (whitening / math.sqrt(2) @ (z - centers[:, :1]) for z in (centers, x))
    log_volume = log(math.sqrt(math.tau) / whitening.diagonal()).sum()
    result, step = empty_like(x[0]), max(_MOST_PAIRS // len(weights), 1)
    for start in range(0, len(result), step):
        part = slice(start, start + step)
        squares: Any = sum(square(a[part, None] - b) for a, b in zip(x, centers, strict=True))
        if logged:
            exponents = log(weights) - squares
            top = nan_to_num(exponents.max(1), neginf=0)
            result[part] = log(exp(exponents - top[:, None]).sum(1)) + top
        else:
            result[part] = (weights * exp(-squares)).sum(1)
    return result - log_volume if logged else result * exp(-log_volume)


def _box_by_scipy(dataset: Any, factor: float, weights: Any, *args: Any, **kwargs: Any) -> Any:
    return host_kde(dataset, factor, weights).integrate_box(*args, **kwargs)


class gaussian_kde(PublicState):
    """An estimate of the density of `dataset`, which has a row for each dimension."""

    _pickled = ("_spread", "_root", "_inverse_root")

    def __init__(
        self, dataset: ArrayLike, bw_method: Bandwidth = None, weights: ArrayLike | None = None
    ) -> None:
        data, given = in_double(dataset, 1 if weights is None else weights)
        self.dataset = atleast_2d(data)
        if self.dataset.size <= 1:
            raise ValueError("`dataset` input should have multiple elements.")
        self.d, self.n = self.dataset.shape
        if self.d > self.n:
            raise ValueError(
                "Number of dimensions is greater than number of samples: "
                "`gaussian_kde` takes each column of `dataset` as a point."
            )
        if weights is not None and given.shape != (self.n,):
            raise ValueError(f"`weights` input should be one-dimensional, and of length {self.n}")
        given = broadcast_to(given, self.n)
        self.weights = given / given.sum()
        self.neff = float(1 / square(self.weights).sum())
        self._spread = atleast_2d(cov(self.dataset, aweights=self.weights))
        if not isfinite(self._spread).all():
            raise ValueError("array must not contain infs or NaNs")
        try:
            self._root = xp_linalg.cholesky(self._spread)
        except LinAlgError as error:
            raise LinAlgError(
                "The data appears to lie in a lower-dimensional subspace: it has no density."
            ) from error
        self._inverse_root = xp_linalg.inv(self._root)
        self.set_bandwidth(bw_method)

    def scotts_factor(self) -> float:
        """Return `neff ** (-1 / (d + 4))`."""
        return float(self.neff ** (-1 / (self.d + 4)))

    def silverman_factor(self) -> float:
        """Return `(neff * (d + 2) / 4) ** (-1 / (d + 4))`."""
        return float((self.neff * (self.d + 2) / 4) ** (-1 / (self.d + 4)))

    def covariance_factor(self) -> float:
        """Return the kernel's width over the data's. A subclass may override it."""
        return self.scotts_factor()

    def set_bandwidth(self, bw_method: Bandwidth = None) -> None:
        """Choose `factor` by a rule's name, as a number, or by a function of this estimate."""
        rules = {"scott": self.scotts_factor, "silverman": self.silverman_factor}
        if isinstance(bw_method, str) and bw_method in rules:
            vars(self)["covariance_factor"] = rules[bw_method]
        elif callable(bw_method):
            vars(self)["covariance_factor"] = partial(bw_method, self)
        elif isscalar(bw_method) and not isinstance(bw_method, str):
            vars(self)["covariance_factor"] = partial(float, cast(float, bw_method))
        elif bw_method is not None:
            raise ValueError("`bw_method` should be 'scott', 'silverman', a scalar or a callable.")
        self._compute_covariance()

    def _compute_covariance(self) -> None:
        """Older programs call this by name, after they replace `covariance_factor`."""
        self.factor = float(self.covariance_factor())
        self.covariance, self.cho_cov = self._spread * self.factor**2, self._root * self.factor

    @property
    def inv_cov(self) -> ndarray:
        """The inverse of `covariance`."""
        return self._inverse_root.T @ self._inverse_root / self.factor**2

    def _density(self, points: ArrayLike, logged: bool) -> ndarray:
        x = atleast_2d(in_double(points, self.dataset)[0])
        if x.shape == (1, self.d):
            x = x.T
        if x.ndim != 2 or len(x) != self.d:
            raise ValueError(f"points have dimension {len(x)}, dataset has dimension {self.d}")
        return _mixture(self.dataset, self.weights, self._inverse_root / self.factor, x, logged)

    def evaluate(self, points: ArrayLike) -> ndarray:
        """Return the density at each column of `points`."""
        return self._density(points, logged=False)

    __call__ = evaluate

    def pdf(self, x: ArrayLike) -> ndarray:
        """Return the density at each column of `x`."""
        return self.evaluate(x)

    def logpdf(self, x: ArrayLike) -> ndarray:
        """Return the logarithm of the density, which stays finite far from the data."""
        return self._density(x, logged=True)

    def _widened(self, cov: ndarray, points: ndarray) -> ndarray:
        whitening = xp_linalg.inv(xp_linalg.cholesky(self.covariance + cov))
        return _mixture(self.dataset, self.weights, whitening, points, logged=False)

    def integrate_gaussian(self, mean: ArrayLike, cov: ArrayLike) -> ndarray:
        """Return the integral of the density times that of a normal distribution."""
        mean, cov, _ = in_double(mean, cov, self.dataset)
        mean, cov = atleast_1d(mean.squeeze()), atleast_2d(cov)
        if mean.shape != (self.d,) or cov.shape != (self.d, self.d):
            raise ValueError(f"mean or covariance does not have dimension {self.d}")
        return self._widened(cov, mean[:, None])[0]

    def integrate_kde(self, other: gaussian_kde) -> ndarray:
        """Return the integral of the product of two estimates."""
        if other.d != self.d:
            raise ValueError("KDEs are not the same dimensionality")
        return self._widened(other.covariance, other.dataset) @ other.weights

    def integrate_box_1d(self, low: ArrayLike, high: ArrayLike) -> ndarray:
        """Return the probability of an interval, for data of one dimension."""
        if self.d != 1:
            raise ValueError("integrate_box_1d() only handles 1D pdfs")
        above, below = (special.ndtr((x - self.dataset[0]) / self.cho_cov[0]) for x in (high, low))
        return (self.weights * (above - below)).sum()

    def integrate_box(
        self,
        low_bounds: ArrayLike,
        high_bounds: ArrayLike,
        maxpts: int | None = None,
        *,
        rng: int | np.random.Generator | None = None,
    ) -> ndarray:
        """Return the probability of a box. A host fallback: this runs SciPy's on copies."""
        function = fallback(_box_by_scipy, "gaussian_kde.integrate_box", MODULE)
        estimate = self.dataset, self.factor, self.weights
        return asarray(function(*estimate, low_bounds, high_bounds, maxpts, rng=rng))

    def resample(self, size: int | None = None, seed: Seed = None) -> ndarray:
        """Return `size` random points as columns, or `neff` of them."""
        rng, count = generator_of(seed), int(self.neff) if size is None else size
        chosen = rng.choice(self.dataset, count, p=self.weights, axis=1)
        noise = rng.standard_normal((self.d, count)).to_device(self.dataset.device)
        return add(chosen, self.cho_cov @ noise)

    def marginal(self, dimensions: ArrayLike) -> gaussian_kde:
        """Return the estimate for some of the dimensions, with the same `factor`."""
        kept = np.atleast_1d(asnumpy(dimensions))
        if kept.dtype.kind not in "iu":
            raise ValueError("Elements of `dimensions` must be integers: they are indices.")
        if (wrong := kept[(kept < -self.d) | (kept >= self.d)]).size:
            raise ValueError(
                f"Dimensions {wrong} are invalid for a distribution in {self.d} dimensions."
            )
        if len(set(kept % self.d)) < len(kept):
            raise ValueError("All elements of `dimensions` must be unique.")
        return gaussian_kde(self.dataset[kept], self.factor, self.weights)
