"""What distributions of one variable share: parameters, supports, and freezing."""

from __future__ import annotations

import inspect
import math
from functools import cached_property, partial
from typing import Any, ClassVar, cast

import numpy as np

from xp_cuda._core.annotations import ArrayLike, ShapeLike
from xp_cuda._core.array import ndarray
from xp_cuda._core.convert import as_arrays, backend_among
from xp_cuda._core.device import Device
from xp_cuda._core.dtypes import FLOAT64
from xp_cuda._core.layout import as_shape, broadcast_shapes
from xp_cuda._routines.math.elementwise import log, log1p
from xp_cuda._routines.sorting.searching import where
from xp_cuda.random import Generator, default_rng, get_bit_generator
from xp_cuda.random._philox import Seed
from xp_cuda.scipy.stats._on_host import Family, OnHost


def generator_of(*seeds: Seed) -> Generator:
    """Return one for the first seed that is not None, or else for `xp.random`'s shared state."""
    return default_rng(next((seed for seed in seeds if seed is not None), get_bit_generator()))


def in_double(*values: Any) -> list[ndarray]:
    return [x.astype(FLOAT64, casting="safe", copy=False) for x in as_arrays(*values)]


class Seeded:
    _generator: Generator | None = None

    @property
    def random_state(self) -> Generator:
        """What `rvs` draws from by default. It can be set to a seed."""
        return generator_of(self._generator)

    @random_state.setter
    def random_state(self, seed: Seed) -> None:
        self._generator = None if seed is None else default_rng(seed)

    def _own_random_state(self) -> Generator | None:
        return self._generator


class Distribution(Seeded, Family):
    """A subclass gives the standard form, as `_cdf(x, *shapes)` and so on, inside the support."""

    _shapes: ClassVar[tuple[str, ...]] = ()
    _placement: ClassVar[dict[str, int]] = {"loc": 0, "scale": 1}
    _low: ClassVar[float] = -math.inf
    _cdf: Any
    _sf: Any
    _ppf: Any
    _isf: Any
    _draw: Any  # of a generator, a size and the shapes

    def __init__(self, name: str) -> None:
        super().__init__(name)
        kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
        defaults = dict.fromkeys(self._shapes, inspect.Parameter.empty) | self._placement
        self._signature = inspect.Signature(
            [inspect.Parameter(key, kind, default=value) for key, value in defaults.items()]
        )

    def _high(self, *shapes: Any) -> Any:
        return math.inf

    def _accepts(self, *shapes: Any) -> Any:
        return math.prod([x > 0 for x in shapes], start=True) != 0

    def _parameters(self, args: Any, kwds: Any) -> list[Any]:
        """Return the location, the scale, and then the shapes."""
        bound = self._signature.bind(*args, **kwds)
        bound.apply_defaults()
        given = bound.arguments
        return [given["loc"], given.get("scale", 1), *[given[name] for name in self._shapes]]

    def _standardised(self, x: Any, args: Any, kwds: Any) -> tuple[ndarray, ndarray, list[ndarray]]:
        """Return the points, the scale and the shapes. A point is NaN if a parameter is wrong."""
        x, loc, scale, *shapes = in_double(x, *self._parameters(args, kwds))
        divisor = where(self._accepts(*shapes) & (scale > 0), scale, math.nan)
        return (x - loc) / divisor, divisor, shapes

    def _tail(
        self, formula: Any, below: float, above: float, x: Any, args: Any, kwds: Any
    ) -> ndarray:
        x, _, shapes = self._standardised(x, args, kwds)
        inside = where(x >= self._high(*shapes), above, formula(x, *shapes))
        return where(self._is_below(x), below, inside)[()]

    def _is_below(self, x: ndarray) -> ndarray:
        return x <= self._low

    def _logcdf(self, *args: Any, **_: Any) -> ndarray:
        return _log_of_tail(self._cdf(*args), self._sf(*args))

    def _logsf(self, *args: Any, **_: Any) -> ndarray:
        return _log_of_tail(self._sf(*args), self._cdf(*args))

    def cdf(self, x: ArrayLike, *args: ArrayLike, **kwds: ArrayLike) -> ndarray:
        """Return the probability of a value of at most `x`."""
        return self._tail(self._cdf, 0, 1, x, args, kwds)

    def sf(self, x: ArrayLike, *args: ArrayLike, **kwds: ArrayLike) -> ndarray:
        """Return the probability of a value above `x`."""
        return self._tail(self._sf, 1, 0, x, args, kwds)

    def logcdf(self, x: ArrayLike, *args: ArrayLike, **kwds: ArrayLike) -> ndarray:
        """Return the logarithm of `cdf`."""
        return self._tail(self._logcdf, -math.inf, 0, x, args, kwds)

    def logsf(self, x: ArrayLike, *args: ArrayLike, **kwds: ArrayLike) -> ndarray:
        """Return the logarithm of `sf`."""
        return self._tail(self._logsf, 0, -math.inf, x, args, kwds)

    def _quantile(self, q: Any, upper: bool, args: Any, kwds: Any) -> ndarray:
        q, loc, scale, *shapes = in_double(q, *self._parameters(args, kwds))
        x = (self._isf if upper else self._ppf)(q, *shapes)
        x = where(q == upper, self._before_all(), where(q == 1 - upper, self._high(*shapes), x))
        valid = self._accepts(*shapes) & (scale > 0) & (q >= 0) & (q <= 1)
        return where(valid, x * scale + loc, math.nan)[()]

    def _before_all(self) -> float:
        return self._low

    def ppf(self, q: ArrayLike, *args: ArrayLike, **kwds: ArrayLike) -> ndarray:
        """Return the least `x` at which `cdf` reaches `q`."""
        return self._quantile(q, False, args, kwds)

    def isf(self, q: ArrayLike, *args: ArrayLike, **kwds: ArrayLike) -> ndarray:
        """Return the least `x` at which `sf` falls to `q`."""
        return self._quantile(q, True, args, kwds)

    def rvs(
        self,
        *args: Any,
        size: ShapeLike | None = None,
        random_state: Seed = None,
        **kwds: ArrayLike,
    ) -> ndarray:
        """Return random values, from `xp.random`: a seed does not give SciPy's."""
        if len(args) == len(self._signature.parameters) + 1 and size is None:
            args, size = args[:-1], args[-1]
        # Parameters that are on the host are checked there, without a wait.
        given = self._parameters(args, kwds)
        loc, scale, *shapes = given = [
            x if isinstance(x, ndarray) else np.asarray(x) for x in given
        ]
        if not (self._accepts(*shapes) & (scale >= 0)).all():
            raise ValueError(f"Domain error in arguments: {self._name} has no such parameters")
        shape = broadcast_shapes(*[x.shape for x in given])
        if size is not None:
            wanted = as_shape(size)
            extra = len(shape) - len(wanted)
            if broadcast_shapes(shape, wanted) != (1,) * extra + wanted:
                raise ValueError(f"size {wanted} does not match the parameters' shape, {shape}")
            shape = wanted
            loc, scale, *shapes = [x.reshape(x.shape[max(x.ndim - len(shape), 0) :]) for x in given]
        rng = generator_of(random_state, self._generator)
        with Device(backend_among(given).name):
            return self._placed(self._draw(rng, shape, *shapes), loc, scale)

    def _placed(self, draws: ndarray, loc: ArrayLike, scale: ArrayLike) -> ndarray:
        return (draws * scale + loc)[()]

    def freeze(self, *args: ArrayLike, **kwds: ArrayLike) -> Frozen:
        """Return the distribution with these parameters."""
        self._parameters(args, kwds)
        return Frozen(self, args, kwds)

    __call__ = freeze


def _log_of_tail(tail: ndarray, rest: ndarray) -> ndarray:
    return where(tail < 0.5, log(tail), log1p(-rest))


class Frozen(Seeded, OnHost):
    """A distribution with its parameters."""

    def __init__(self, dist: Distribution, args: tuple[Any, ...], kwds: dict[str, Any]) -> None:
        self.dist, self.args, self.kwds, self._name = dist, args, kwds, dist._name
        self._made_by = partial(dist, *args, **kwds)

    @cached_property
    def _theirs(self) -> Any:
        return self.dist._frozen_by_scipy(*self.args, **self.kwds)

    def _at(self, function: str, x: ArrayLike) -> ndarray:
        return cast(ndarray, getattr(self.dist, function)(x, *self.args, **self.kwds))

    def pdf(self, x: ArrayLike) -> ndarray:
        """Return the density at `x`."""
        return self._at("pdf", x)

    def logpdf(self, x: ArrayLike) -> ndarray:
        """Return the logarithm of `pdf`."""
        return self._at("logpdf", x)

    def pmf(self, k: ArrayLike) -> ndarray:
        """Return the probability of the count `k`."""
        return self._at("pmf", k)

    def logpmf(self, k: ArrayLike) -> ndarray:
        """Return the logarithm of `pmf`."""
        return self._at("logpmf", k)

    def cdf(self, x: ArrayLike) -> ndarray:
        """Return the probability of a value of at most `x`."""
        return self._at("cdf", x)

    def logcdf(self, x: ArrayLike) -> ndarray:
        """Return the logarithm of `cdf`."""
        return self._at("logcdf", x)

    def sf(self, x: ArrayLike) -> ndarray:
        """Return the probability of a value above `x`."""
        return self._at("sf", x)

    def logsf(self, x: ArrayLike) -> ndarray:
        """Return the logarithm of `sf`."""
        return self._at("logsf", x)

    def ppf(self, q: ArrayLike) -> ndarray:
        """Return the least `x` at which `cdf` reaches `q`."""
        return self._at("ppf", q)

    def isf(self, q: ArrayLike) -> ndarray:
        """Return the least `x` at which `sf` falls to `q`."""
        return self._at("isf", q)

    def rvs(self, size: ShapeLike | None = None, random_state: Seed = None) -> ndarray:
        """Return random values."""
        seed = self._generator if random_state is None else random_state
        return self.dist.rvs(*self.args, size=size, random_state=seed, **self.kwds)
