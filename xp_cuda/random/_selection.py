"""Uniform integers, and the choices and permutations that are made with them."""

import math
import operator
from collections.abc import MutableSequence
from typing import Any

import numpy as np

from xp_cuda._core.annotations import IntLike
from xp_cuda._core.array import ndarray
from xp_cuda._core.axes import normalize_axis_index
from xp_cuda._core.convert import as_array
from xp_cuda._core.dtypes import INT64, UINT64, DType, as_dtype, kind_of
from xp_cuda._core.primitives import gather, iota
from xp_cuda._core.views import backend_of
from xp_cuda._routines.indexing.taking import take
from xp_cuda._routines.manipulation.joining import concatenate
from xp_cuda._routines.math.elementwise import log
from xp_cuda._routines.sorting.searching import searchsorted
from xp_cuda._routines.sorting.sets import unique_all
from xp_cuda._routines.sorting.sorts import argsort, sort
from xp_cuda.random._draws import Draws, Source
from xp_cuda.random._parameters import batch_shape, in_place, reals, refuse

# A sample this much smaller than a population this large is not worth a whole permutation.
_SPARSE_RATIO, _SPARSE_POPULATION = 8, 1 << 16


def _bound(value: Any) -> Any:
    """Return a Python integer, which may be past any dtype's range, or an array of integers."""
    x: Any = value if type(value) is int else in_place(value)
    if type(x) is int or not (x.ndim or isinstance(x, ndarray)):
        return int(x)
    return x if x.dtype.kind in "iuO" else x.astype(INT64)


def _word(bound: Any, less: int = 0) -> Any:
    """Return `bound - less` modulo 2**64."""
    if type(bound) is int:
        return np.uint64((bound - less) % 2**64)
    if bound.dtype.kind == "O":
        return ((bound - less) % 2**64).astype(UINT64)
    return bound.astype(UINT64) - less


def _below(draws: Draws, count: int) -> ndarray:
    return draws.sample("integer", INT64, _word(0), _word(count, 1))


def _order(draws: Draws, axis: int = -1) -> ndarray:
    """Return a permutation along an axis, by sorting keys too wide for ties to matter."""
    keys = draws.sample("bits", UINT64).astype(INT64) ^ -(2**63)  # whose sort comes ready
    return argsort(keys, axis)


def _distinct(draws: Draws, count: int, population: int) -> ndarray:
    if population < max(_SPARSE_POPULATION, _SPARSE_RATIO * count):
        return _order(draws.of_shape(population))[:count].copy()
    found = _below(draws.of_shape(0), population)
    while found.size < count:
        found = concatenate([found, _below(draws.of_shape(count + count // 8), population)])
        found = take(found, sort(unique_all(found).indices), mode="clip")
    return found[:count]


def _checked_weights(p: Any, population: int) -> Any:
    given = in_place(p)
    if given.ndim != 1 or len(given) != population:
        raise ValueError("p must be 1-dimensional, with a probability for each item of a")
    precision = np.finfo(given.dtype if kind_of(given.dtype) == "f" else float).eps
    weights = reals(p)
    refuse(~(weights >= 0), "Probabilities must be non-negative, and not NaN")
    refuse(abs(weights.sum() - 1) > math.sqrt(precision), "Probabilities do not sum to 1")
    return weights


def _chosen(draws: Draws, population: int, replace: bool, p: Any) -> ndarray:
    count = math.prod(draws.shape)
    if count and population <= 0:
        raise ValueError("a must be positive, or not empty, unless no samples are taken")
    if not replace and count > max(population, 0):
        raise ValueError("Cannot take a larger sample than population when replace is False")
    p = None if p is None else _checked_weights(p, population)
    if not count or (replace and p is None):
        return _below(draws, population)
    if p is None:
        return _distinct(draws, count, population).reshape(draws.shape)
    weights = as_array(p, draws.backend)
    if replace:
        edges = weights.cumsum()
        return searchsorted(edges, draws.unit() * edges[-1], "right")
    refuse((p > 0).sum() < count, "Fewer non-zero entries in p than size")
    # Items in order of exponential arrival times are successive draws from those that are left.
    times = log(draws.of_shape(population).exponential()) - log(weights)
    return argsort(times)[:count].copy().reshape(draws.shape)


def _taken(items: Any, positions: ndarray, axis: int) -> ndarray | Any:
    """Take on the device, unless it cannot hold the items: strings, say."""
    if kind_of(items.dtype) not in "biufc":
        return items.take(positions.get(), axis)
    return take(as_array(items, backend_of(positions)), positions, axis, mode="clip")


class Selection(Source):
    """The bodies of methods whose signatures differ between Generator and RandomState."""

    def bytes(self, length: IntLike) -> bytes:
        """Return random bytes, on the host."""
        length = batch_shape(operator.index(length))[0]
        return self._draws(-(-length // 8)).sample("bits", UINT64).tobytes()[:length]

    def _integers(self, low: Any, high: Any, size: Any, dtype: Any, endpoint: bool) -> ndarray:
        kind: DType = as_dtype(dtype)
        if kind.kind not in "biu":
            raise TypeError(f"Unsupported dtype {kind!r} for random integers")
        low, high = (0, _bound(low)) if high is None else (_bound(low), _bound(high))
        past = 0 if endpoint else 1
        draws, words = self._start(size, _word(low), _word(high, past))
        if all(draws.shape):
            least, most = (0, 1) if kind.kind == "b" else (np.iinfo(kind).min, np.iinfo(kind).max)
            refuse(low < least, f"low is out of bounds for {kind}")
            refuse(high > most + past, f"high is out of bounds for {kind}")
            refuse(*((low > high, "low > high") if endpoint else (low >= high, "low >= high")))
        return draws.sample("integer", kind, *words)

    def _choice(self, a: Any, size: Any, replace: bool, p: Any, axis: IntLike) -> ndarray | Any:
        items = in_place(a)
        draws = self._draws(size, items, p)
        if items.ndim:
            axis = normalize_axis_index(axis, items.ndim)
            return _taken(items, _chosen(draws, items.shape[axis], replace, p), axis)
        if items.dtype.kind not in "biu" or int(items) >= 2**63:
            raise ValueError("a must be a sequence, or an integer that fits int64")
        return _chosen(draws, int(items), replace, p)

    def _permutation(self, x: Any, axis: IntLike) -> ndarray | Any:
        items = in_place(x)
        if not items.ndim and items.dtype.kind in "iu":
            return _order(self._draws(max(int(items), 0), items))
        axis = normalize_axis_index(axis, items.ndim)
        return _taken(items, _order(self._draws(items.shape[axis], items)), axis)

    def _shuffle(self, x: Any, axis: IntLike) -> None:
        length = len(x)
        if isinstance(x, ndarray):
            x[...] = self._permutation(x, axis)
        elif isinstance(x, np.ndarray):
            axis = normalize_axis_index(axis, x.ndim)
            x[...] = x.take(_order(self._draws(x.shape[axis])).get(), axis)
        elif axis != 0:
            raise NotImplementedError("Axis argument is only supported on ndarray objects")
        elif isinstance(x, MutableSequence):
            for place, item in enumerate([x[k] for k in _order(self._draws(length)).tolist()]):
                x[place] = item
        else:
            raise TypeError(f"cannot shuffle a {type(x).__name__}: pass an array or a list")

    def _permuted(self, x: ndarray, axis: IntLike | None) -> ndarray:
        if axis is None:
            flat: ndarray = self._permutation(x.reshape(-1), 0)
            return flat.reshape(x.shape)
        axis = normalize_axis_index(axis, x.ndim)
        draws = self._draws(x.shape, x)
        others = iota(draws.backend, x.shape, (*x.strides[:axis], 0, *x.strides[axis + 1 :]))
        return gather(x, _order(draws, axis) * x.strides[axis] + others)
