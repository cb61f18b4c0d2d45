"""The elements that a statistic is taken over: one region, or one for each of some labels."""

from typing import Any

import numpy as np

from xp_cuda._core.annotations import ArrayLike
from xp_cuda._core.array import ndarray
from xp_cuda._core.backend import op_of
from xp_cuda._core.convert import contiguous
from xp_cuda._core.dtypes import FLOAT64, INT64, kind_of
from xp_cuda._core.layout import broadcast_shapes, packed
from xp_cuda._core.primitives import constant, gather, iota
from xp_cuda._core.views import backend_of, launch
from xp_cuda._routines.manipulation.shapes import broadcast_to
from xp_cuda._routines.math.elementwise import minimum
from xp_cuda._routines.math.segments import fold_in_blocks
from xp_cuda._routines.sorting.searching import searchsorted, where
from xp_cuda._routines.sorting.sorts import argsort, sort
from xp_cuda._routines.statistics.quantiles import median
from xp_cuda.scipy.ndimage._arguments import image_of
from xp_cuda.scipy.ndimage._labels import places_of, unravelled


def _taken(values: ndarray, places: ndarray) -> ndarray:
    """Index the flattened values, unchecked. The result is stored, as it is read many times."""
    result = gather(contiguous(values), places.astype(INT64, copy=False) * values.itemsize)
    launch(result)
    return result


class Region:
    """All of an image, or the elements in a mask. Its results are scalars."""

    def __init__(self, image: ndarray, mask: ndarray | None) -> None:
        self.shape, self.values, self._mask = image.shape, image, mask

    def chosen(self) -> ndarray:
        return self.values if self._mask is None else self.values[self._mask]

    def coordinates(self) -> list[ndarray]:
        backend, steps = backend_of(self.values), np.eye(len(self.shape), dtype=int).tolist()
        return [iota(backend, self.shape, tuple(step)) for step in steps]

    def count(self) -> ndarray:
        if self._mask is None:
            return constant(backend_of(self.values), packed((), FLOAT64), self.values.size)
        return self._mask.sum().astype(FLOAT64)

    def total(self, terms: ndarray) -> ndarray:
        return (terms if self._mask is None else where(self._mask, terms, False)).sum()

    def spread(self, result: ndarray) -> ndarray:
        """Give each element the result of its region."""
        return result

    def ordered(self, result: ndarray) -> ndarray:
        """Arrange results as the caller's labels were."""
        return result

    def extreme(self, greatest: bool) -> ndarray:
        return self.chosen().max() if greatest else self.chosen().min()

    def place_of_extreme(self, greatest: bool) -> ndarray:
        found = self.chosen().argmax() if greatest else self.chosen().argmin()
        return found if self._mask is None else places_of(self._mask)[found]

    def median(self) -> ndarray:
        return median(self.chosen())


class Regions(Region):
    """The elements with each of some labels, sorted into runs. Its results are vectors.

    Sorting, unlike adding atomically, gives sums that are the same every time.
    """

    def __init__(self, image: ndarray, labels: ndarray, index: ndarray) -> None:
        self.shape, self.size = image.shape, index.size
        backend, wanted = backend_of(image), sort(index.reshape(-1))
        self.runs_of_index = searchsorted(wanted, index)
        if self.size:
            nearest = minimum(searchsorted(wanted, labels), self.size - 1)
            places = places_of(gather(wanted, nearest * wanted.itemsize) == labels)
        else:
            places = constant(backend, packed((0,), INT64), 0)
        runs = searchsorted(wanted, _taken(labels, places))
        runs = runs.astype(np.int32 if self.size < 2**31 else INT64)
        order = argsort(runs)
        self.runs, self._places = _taken(runs, order), _taken(places, order)
        self.values = _taken(image, self._places)
        bounds = searchsorted(self.runs, iota(backend, (self.size + 1,)))
        self._starts, self._stops = bounds[:-1], bounds[1:]

    def _zeros(self, like: ndarray) -> ndarray:
        return constant(backend_of(like), packed((self.size,), like.dtype), 0)

    def _at(self, values: ndarray, places: ndarray, missing: Any = False) -> ndarray:
        """Take an element for each run, or `missing` for one that is empty."""
        is_empty = self._starts == self._stops
        found = _taken(values, where(is_empty, 0, places)) if values.size else self._zeros(values)
        return where(is_empty, missing, found)

    def _folded(self, name: str, values: ndarray, first: ndarray | None = None) -> ndarray:
        first = self._at(values, self._starts) if first is None else first
        if not values.size:
            return first
        step = op_of(name, (values.dtype, values.dtype), values.dtype)
        return fold_in_blocks(step, values, self._starts, self._stops, first)

    def coordinates(self) -> list[ndarray]:
        return unravelled(self._places, self.shape)

    def count(self) -> ndarray:
        return (self._stops - self._starts).astype(FLOAT64)

    def total(self, terms: ndarray) -> ndarray:
        terms = terms.astype(FLOAT64, casting="safe", copy=False)
        return self._folded("add", terms, self._zeros(terms))

    def spread(self, result: ndarray) -> ndarray:
        return _taken(result, self.runs)

    def ordered(self, result: ndarray) -> ndarray:
        return _taken(result, self.runs_of_index)

    def extreme(self, greatest: bool) -> ndarray:
        """NaN counts as the greatest, as it does in SciPy's sort."""
        return self._folded("maximum" if greatest else "fmin", self.values)

    def place_of_extreme(self, greatest: bool) -> ndarray:
        """Of equal elements, the first is the least and the last is the greatest."""
        best = self.spread(self.extreme(greatest))
        is_best = (self.values == best) | ((self.values != self.values) & (best != best))
        places = where(is_best, self._places, -1 if greatest else np.iinfo(INT64).max)
        return self._folded("maximum" if greatest else "minimum", places)

    def median(self) -> ndarray:
        order = argsort(self.values)
        values = _taken(self.values, _taken(order, argsort(_taken(self.runs, order))))
        values = values if kind_of(values.dtype) in "fc" else values.astype(FLOAT64)
        middle = self._starts + self._stops
        return (self._at(values, (middle - 1) // 2, np.nan) + self._at(values, middle // 2)) / 2


def regions_of(input: ArrayLike, labels: ArrayLike | None, index: ArrayLike | None) -> Region:
    image = image_of(input, labels, index)
    if labels is None:
        return Region(image, None)
    marks = image_of(labels, image)
    if marks.shape != image.shape:
        shape = broadcast_shapes(image.shape, marks.shape)
        image, marks = broadcast_to(image, shape), broadcast_to(marks, shape)
    if index is None:
        return Region(image, marks > 0)
    wanted = image_of(np.array(index) if isinstance(index, range) else index, image)
    return Regions(image, marks, wanted) if wanted.ndim else Region(image, marks == wanted)
