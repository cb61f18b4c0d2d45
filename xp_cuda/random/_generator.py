"""Generator and default_rng."""

from __future__ import annotations

import operator
import sys
from collections.abc import MutableSequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from xp_cuda._core.annotations import ArrayLike, DTypeLike, IntLike, RealLike, ShapeLike
from xp_cuda._core.array import ndarray
from xp_cuda._core.convert import as_array
from xp_cuda._core.device import Device
from xp_cuda._core.dtypes import FLOAT32, FLOAT64, DType
from xp_cuda._core.layout import as_shape
from xp_cuda._core.ufunc import deliver
from xp_cuda.random._bit_generators import MT19937, PCG64
from xp_cuda.random._draws import Source
from xp_cuda.random._multivariate import Multivariate
from xp_cuda.random._numpy_stream import NumpyStream
from xp_cuda.random._parameters import in_place, non_negative
from xp_cuda.random._philox import Philox, Seed, as_philox
from xp_cuda.random._routing import is_host_library, routed
from xp_cuda.random._selection import Selection
from xp_cuda.random._univariate import Continuous, Discrete

if TYPE_CHECKING:  # whose methods promise NumPy's arrays
    _Numpys = object
else:
    _Numpys = np.random.Generator


def _check_out(out: Any) -> None:
    if not isinstance(out, ndarray):
        raise TypeError(f"out must be an xp_cuda array, not {type(out).__name__}")


def _size_and_dtype(size: Any, dtype: Any, out: ndarray | None) -> tuple[Any, DType]:
    kind = np.dtype(dtype)
    if kind not in (FLOAT32, FLOAT64):
        raise TypeError(f"Unsupported dtype {kind!r}: choose float32 or float64")
    if out is None:
        return size, kind
    _check_out(out)
    if out.dtype != kind:
        raise TypeError(f"Supplied output array has the wrong type: {out.dtype}, not {kind}")
    if size is not None and as_shape(size) != out.shape:
        raise ValueError("size must match out.shape when used together")
    return out.shape, kind


@routed
class Generator(Continuous, Discrete, Multivariate, Selection, _Numpys):
    """Draws from distributions, on a device. `default_rng` makes one.

    The device is `device` if given; otherwise that of a call's arrays, or else the default one.
    """

    _numpys = np.random.Generator

    def __init__(
        self, bit_generator: Philox | np.random.BitGenerator, *, device: str | Device | None = None
    ) -> None:
        if not isinstance(bit_generator, Philox | np.random.BitGenerator):
            raise TypeError("Generator takes a bit generator: for a seed, use default_rng(seed)")
        self._use(bit_generator, device)

    @property
    def bit_generator(self) -> Philox | PCG64 | MT19937:
        """The source of bits, which holds all of the state."""
        lends = is_host_library(sys._getframe(1))
        bits: Philox = self._bit_generator if lends else self._public_bits()
        return bits

    def spawn(self, n_children: IntLike) -> list[Generator]:
        """Return independent generators on the same device."""
        children = self._public_bits().spawn(operator.index(n_children))
        return [_generator_like(self, bits, type(self)) for bits in children]

    def random(
        self,
        size: ShapeLike | None = None,
        dtype: DTypeLike | None = np.float64,
        out: ndarray | None = None,
    ) -> ndarray:
        """Draw uniformly from [0, 1)."""
        size, dtype = _size_and_dtype(size, dtype, out)
        return deliver(self._draws(size, out).unit(dtype), out)

    def standard_normal(
        self,
        size: ShapeLike | None = None,
        dtype: DTypeLike | None = np.float64,
        out: ndarray | None = None,
    ) -> ndarray:
        """Draw from the normal distribution with mean 0 and variance 1."""
        size, dtype = _size_and_dtype(size, dtype, out)
        return deliver(self._draws(size, out).normal(dtype), out)

    def standard_exponential(
        self,
        size: ShapeLike | None = None,
        dtype: DTypeLike | None = np.float64,
        method: Literal["zig", "inv"] = "zig",
        out: ndarray | None = None,
    ) -> ndarray:
        """Draw from the exponential distribution with mean 1. Either method gives inversion."""
        if method not in ("zig", "inv"):
            raise ValueError("method must be 'zig' or 'inv'")
        size, dtype = _size_and_dtype(size, dtype, out)
        return deliver(self._draws(size, out).exponential(dtype), out)

    def standard_gamma(
        self,
        shape: ArrayLike,
        size: ShapeLike | None = None,
        dtype: DTypeLike | None = np.float64,
        out: ndarray | None = None,
    ) -> ndarray:
        """Draw from a gamma distribution of scale 1."""
        size, dtype = _size_and_dtype(size, dtype, out)
        draws, (k,) = self._start(size, non_negative("shape", shape), near=out)
        return deliver(draws.sample("gamma", dtype, k), out)

    def uniform(
        self, low: ArrayLike = 0.0, high: ArrayLike = 1.0, size: ShapeLike | None = None
    ) -> ndarray:
        """Draw uniformly from [low, high)."""
        return self._uniform(low, high, size, ordered=True)

    def integers(
        self,
        low: ArrayLike,
        high: ArrayLike | None = None,
        size: ShapeLike | None = None,
        dtype: DTypeLike | None = np.int64,
        endpoint: bool = False,
    ) -> ndarray:
        """Draw integers from [low, high), or from [0, low); with `endpoint`, the end too."""
        return self._integers(low, high, size, dtype, endpoint)

    def choice(
        self,
        a: ArrayLike,
        size: ShapeLike | None = None,
        replace: bool = True,
        p: ArrayLike | None = None,
        axis: IntLike = 0,
        shuffle: bool = True,
    ) -> ndarray | Any:
        """Sample along an axis, or from `range(a)`. The order is random even if not `shuffle`."""
        return self._choice(a, size, replace, p, axis)

    def permutation(self, x: ArrayLike, axis: IntLike = 0) -> ndarray | Any:
        """Return the slices along an axis, or `range(x)`, in random order."""
        return self._permutation(x, axis)

    def permuted(
        self, x: ArrayLike, *, axis: IntLike | None = None, out: ndarray | None = None
    ) -> ndarray:
        """Shuffle each line along an axis on its own, or all elements if `axis` is None."""
        items = as_array(in_place(x), self._bits._backend_among((out,)))
        if out is not None:
            _check_out(out)
            if out.shape != items.shape:
                raise ValueError("out must have the same shape as x")
        return deliver(self._permuted(items, axis), out, "safe")

    def shuffle(self, x: ndarray | np.ndarray | MutableSequence[Any], axis: IntLike = 0) -> None:
        """Reorder the slices of an array, or the items of a list, in place."""
        self._shuffle(x, axis)

    def multivariate_hypergeometric(
        self,
        colors: ArrayLike,
        nsample: IntLike,
        size: ShapeLike | None = None,
        method: Literal["marginals", "count"] = "marginals",
    ) -> ndarray:
        """Count each colour in a sample taken without replacement. The methods are the same."""
        if method not in ("marginals", "count"):
            raise ValueError("method must be 'count' or 'marginals'")
        return self._multivariate_hypergeometric(colors, nsample, size)

    def multivariate_normal(
        self,
        mean: ArrayLike,
        cov: ArrayLike,
        size: ShapeLike | None = None,
        check_valid: Literal["warn", "raise", "ignore"] = "warn",
        tol: RealLike = 1e-8,
        *,
        method: Literal["svd", "eigh", "cholesky"] = "svd",
    ) -> ndarray:
        """Draw normal vectors, factorising the covariance by `method`."""
        return self._multivariate_normal(mean, cov, size, check_valid, tol, method)


def _generator_like(source: Source, bits: Any, cls: type[Generator]) -> Generator:
    """Return a generator with the settings of `source`, over a bit generator of the same kind."""
    if isinstance(bits, Philox):
        rng = cls(bits)
    else:  # which may be NumPy's own, and would be taken for a seed
        rng = cls(PCG64(0))
        rng._bits = NumpyStream(np.random.Generator(bits), source._bits._device)
    rng._scalars_on_host = source._scalars_on_host
    return rng


def default_rng(seed: Seed = None, *, device: str | Device | None = None) -> Generator:
    """Return a Generator from a seed, a SeedSequence or a generator; for None, from the OS."""
    if isinstance(seed, PCG64 | MT19937):
        return Generator(seed, device=device)
    if not isinstance(seed, Source):
        return Generator(as_philox(seed, device))
    seed._bits._check_device(device)
    if isinstance(seed, Generator):
        return seed
    return _generator_like(seed, seed._public_bits(), Generator)
