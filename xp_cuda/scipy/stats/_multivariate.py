"""The normal distribution of a vector."""

from __future__ import annotations

import math
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.linalg import LinAlgError
from scipy.stats import Covariance

import xp_cuda.linalg as xp_linalg
from xp_cuda._core.annotations import ArrayLike, ShapeLike
from xp_cuda._core.array import ndarray
from xp_cuda._core.convert import backend_among
from xp_cuda._core.device import Device
from xp_cuda._core.layout import as_shape
from xp_cuda._routines.creation.matrices import diag
from xp_cuda._routines.manipulation.dimensions import size
from xp_cuda._routines.manipulation.shapes import broadcast_to
from xp_cuda._routines.math.elementwise import exp, isfinite, sqrt, square
from xp_cuda._routines.sorting.searching import where
from xp_cuda.random._philox import Seed
from xp_cuda.scipy.stats._distribution import Seeded, generator_of, in_double
from xp_cuda.scipy.stats._on_host import Family, OnHost

_NEGLIGIBLE = 1e6 * np.finfo(float).eps  # SciPy's share of the largest eigenvalue


def _mean_and_covariance(mean: Any, cov: Any) -> tuple[ndarray, ndarray]:
    center, cov = in_double(0 if mean is None else mean, 1 if cov is None else cov)
    dim = center.size if mean is not None else len(cov) if cov.ndim > 1 else 1
    if mean is None or dim == 1:
        center = broadcast_to(center.reshape(-1), dim)
    if center.ndim != 1:
        raise ValueError(f"Array 'mean' must be a vector of length {dim}.")
    if dim == 1 and cov.size == 1:
        cov = cov.reshape(1, 1)
    if cov.ndim < 2:
        cov = diag(cov if cov.ndim else broadcast_to(cov, dim))
    if cov.shape != (dim, dim):
        raise ValueError(
            f"Dimension mismatch: array 'cov' is of shape {cov.shape}, "
            f"but 'mean' is a vector of length {dim}."
        )
    return center, cov


class FrozenNormal(Seeded, OnHost):
    """A multivariate normal distribution, whose covariance has been factorised."""

    def __init__(self, mean: Any, cov: Any, allow_singular: bool, seed: Seed, options: Any) -> None:
        self._name, self.random_state = "multivariate_normal", seed
        if isinstance(cov, Covariance):
            cov, allow_singular = cov.covariance, allow_singular or cov.rank < cov.shape[-1]
            if mean is not None and size(mean) not in (1, len(cov)):
                raise ValueError(
                    f"`cov` represents a covariance matrix in {len(cov)} dimensions, unlike `mean`."
                )
            mean = mean if mean is None else broadcast_to(mean, len(cov))
        self.mean, self.cov = _mean_and_covariance(mean, cov)
        self.dim, self.allow_singular = len(self.mean), allow_singular
        self._made_by = partial(multivariate_normal, self.mean, self.cov, allow_singular, **options)
        if not isfinite(self.cov).all():
            raise ValueError("array must not contain infs or NaNs")
        variances, self._axes = xp_linalg.eigh(self.cov)
        spectrum = variances.get()
        self._floor = _NEGLIGIBLE * abs(spectrum).max()
        if spectrum[0] < -self._floor:
            raise ValueError("The input matrix must be symmetric positive semidefinite.")
        self._nullity = int((spectrum <= self._floor).sum())
        if self._nullity and not allow_singular:
            raise LinAlgError(
                "When `allow_singular is False`, the input matrix must be symmetric positive "
                "definite."
            )
        self._deviations = sqrt(variances[self._nullity :])
        self._log_volume = float(np.log(math.tau * spectrum[self._nullity :]).sum()) / 2

    @cached_property
    def _theirs(self) -> Any:
        return multivariate_normal._frozen_by_scipy(*self._made_by.args, **self._made_by.keywords)

    def logpdf(self, x: ArrayLike) -> ndarray:
        """Return the logarithm of the density at points whose components are the last axis."""
        x, mean = in_double(x, self.mean)
        x = x[..., None] if self.dim == 1 and x.ndim < 2 else x
        along = (x - mean) @ self._axes
        null, rest = along[..., : self._nullity], along[..., self._nullity :]
        value = -0.5 * square(rest / self._deviations).sum(-1) - self._log_volume
        if self._nullity:
            value = where(xp_linalg.norm(null, axis=-1) < 1e3 * self._floor, value, -math.inf)
        return value.squeeze()[()] if 1 in value.shape else value

    def pdf(self, x: ArrayLike) -> ndarray:
        """Return the density at points whose components are the last axis."""
        return exp(self.logpdf(x))

    def rvs(self, size: ShapeLike | None = 1, random_state: Seed = None) -> ndarray:
        """Return random vectors, from `xp.random`: a seed does not give SciPy's."""
        shape = (*as_shape(() if size is None else size), len(self._deviations))
        draws = generator_of(random_state, self._generator).standard_normal(shape)
        factor = self._axes[:, self._nullity :] * self._deviations
        return (self.mean + draws.to_device(factor.device) @ factor.T).squeeze()[()]


class _Normal(Seeded, Family):
    """The normal distribution of a vector. `cov` is a matrix, its diagonal, or one variance."""

    def __call__(
        self,
        mean: ArrayLike | None = None,
        cov: ArrayLike | None = 1,
        allow_singular: bool = False,
        seed: Seed = None,
        **kwds: Any,
    ) -> FrozenNormal:
        """Return the distribution with these parameters. `kwds` are for SciPy's `cdf`."""
        return FrozenNormal(mean, cov, allow_singular, seed, kwds)

    def logpdf(
        self,
        x: ArrayLike,
        mean: ArrayLike | None = None,
        cov: ArrayLike | None = 1,
        allow_singular: bool = False,
    ) -> ndarray:
        """Return the logarithm of the density at points whose components are the last axis."""
        with Device(backend_among([x, mean, cov]).name):
            return self(mean, cov, allow_singular).logpdf(x)

    def pdf(
        self,
        x: ArrayLike,
        mean: ArrayLike | None = None,
        cov: ArrayLike | None = 1,
        allow_singular: bool = False,
    ) -> ndarray:
        """Return the density at points whose components are the last axis."""
        return exp(self.logpdf(x, mean, cov, allow_singular))

    def rvs(
        self,
        mean: ArrayLike | None = None,
        cov: ArrayLike | None = 1,
        size: ShapeLike | None = 1,
        random_state: Seed = None,
    ) -> ndarray:
        """Return random vectors, from `xp.random`: a seed does not give SciPy's."""
        return self(mean, cov, True, self._generator).rvs(size, random_state)


multivariate_normal = _Normal("multivariate_normal")
