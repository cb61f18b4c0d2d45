"""SciPy's interface to a k-d tree."""

import itertools
import math
import operator
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, Literal, get_args

import numpy as np
import scipy.spatial

import xp_cuda.linalg as xp_linalg
from xp_cuda._core.annotations import ArrayLike
from xp_cuda._core.array import ndarray
from xp_cuda._core.backend import Backend
from xp_cuda._core.convert import as_array, contiguous
from xp_cuda._core.dtypes import FLOAT64
from xp_cuda._core.layout import Role
from xp_cuda._core.transfer import note_implicit_download
from xp_cuda._core.views import backend_of, with_role
from xp_cuda._routines.creation.conversion import asarray
from xp_cuda._routines.creation.filled import empty, full, ones, zeros, zeros_like
from xp_cuda._routines.execution import asnumpy
from xp_cuda._routines.manipulation.joining import concatenate, stack
from xp_cuda._routines.manipulation.shapes import broadcast_to
from xp_cuda._routines.math.calculus import diff
from xp_cuda._routines.math.elementwise import isfinite, minimum, sqrt
from xp_cuda._routines.sorting.searching import where
from xp_cuda.scipy.spatial._tree import Tree
from xp_cuda.sparse import coo_array, coo_matrix

_Container = Literal["dok_array", "dok_matrix", "coo_array", "coo_matrix", "dict", "ndarray"]

_DERIVED = ("_data", "_leafsize", "_boxsize", "_tree", "_box", "_shaping", "_on_the_host")
_ROUNDING = 1e-12  # the share by which `eps` may widen a radius, to take in points that lie on it


def _coordinates(x: Any, name: str, backend: Backend | None = None) -> ndarray:
    points = as_array(x, backend)
    if points.dtype.kind == "c":
        raise TypeError("KDTree does not work with complex data")
    if not isfinite(points).all():
        raise ValueError(f"{name} must be finite, check for nan or inf values")
    return contiguous(points, FLOAT64)


def _checked_norm(p: float, eps: float, workers: int = 1) -> float:
    """Every search is exact, which any `eps` allows, and the device needs no workers."""
    if not p >= 1:
        raise ValueError("Only p-norms with 1<=p<=infinity permitted")
    if not eps >= 0:
        raise ValueError("eps must not be negative")
    if operator.index(workers) < 1 and workers != -1:
        raise ValueError(f"Invalid number of workers {workers}, must be -1 or > 0")
    return float(p)


def _widened(r: Any, eps: float) -> Any:
    return r * np.float64(1 + min(eps, _ROUNDING)) if eps else r


def _power(x: ndarray, p: float) -> ndarray:
    return x if p in (0, 1, math.inf) else x * x if p == 2 else sqrt(x) if p == 0.5 else x**p


class KDTree:
    """An index of the rows of `data`, for finding the neighbours of points.

    `boxsize` makes each dimension periodic, but where it is zero. The tree has its own copy of the
    points, and is always balanced and compact. `tree`, `size` and `indices` describe SciPy's tree
    of the same points, and are host fallbacks.
    """

    _scipys = scipy.spatial.KDTree
    node, innernode, leafnode = _scipys.node, _scipys.innernode, _scipys.leafnode

    def __init__(
        self,
        data: ArrayLike,
        leafsize: int = 10,
        compact_nodes: bool = True,
        copy_data: bool = False,
        balanced_tree: bool = True,
        boxsize: ArrayLike | None = None,
    ) -> None:
        points = _coordinates(data, "data")
        if points.ndim != 2 or not points.shape[1]:
            raise ValueError(f"data must be of shape (n, m) with m > 0, not {points.shape}")
        if operator.index(leafsize) < 1:
            raise ValueError("leafsize must be at least 1")
        periods, sizes = full(points.shape[1], math.inf, device=points.device), None
        if boxsize is not None:
            sizes = _coordinates(boxsize, "boxsize", backend_of(points))
            sizes = broadcast_to(sizes, periods.shape).copy()
            periods = where(sizes > 0, sizes, periods)
            if ((sizes > 0) & ((points < 0) | (points >= periods))).any():
                raise ValueError("Some input data are outside of the periodic box.")
        self._data, self._leafsize, self._boxsize = points.copy(), operator.index(leafsize), sizes
        self._tree = Tree.of(points, self._leafsize, periods)
        self._box = self._tree.boxes[1] if self.n else zeros_like(self._tree.boxes[1])
        self._shaping = {"compact_nodes": compact_nodes, "balanced_tree": balanced_tree}

    def __getstate__(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """Return the constructor's arguments, and any attributes that the user has added."""
        arguments = {"data": self._data, "leafsize": self._leafsize, "boxsize": self._boxsize}
        added = {name: value for name, value in vars(self).items() if name not in _DERIVED}
        return arguments | self._shaping, added

    def __setstate__(self, state: tuple[dict[str, Any], dict[str, Any]]) -> None:
        KDTree.__init__(self, **state[0])
        vars(self).update(state[1])

    @property
    def data(self) -> ndarray:
        """The points, as float64."""
        return with_role(self._data, Role.READONLY)

    @property
    def n(self) -> int:
        """The number of points."""
        return len(self._data)

    @property
    def m(self) -> int:
        """The number of dimensions."""
        return self._data.shape[1]

    @property
    def leafsize(self) -> int:
        """The most points in a leaf."""
        return self._leafsize

    @property
    def boxsize(self) -> ndarray | None:
        """The period of each dimension."""
        return None if self._boxsize is None else with_role(self._boxsize, Role.READONLY)

    @property
    def mins(self) -> ndarray:
        """The least coordinate in each dimension."""
        return with_role(self._box[0], Role.READONLY)

    @property
    def maxes(self) -> ndarray:
        """The greatest coordinate in each dimension."""
        return with_role(self._box[1], Role.READONLY)

    @cached_property
    def _on_the_host(self) -> Any:
        note_implicit_download(self.data.nbytes, "Building SciPy's k-d tree, to show its nodes")
        boxsize = None if self.boxsize is None else self.boxsize.get()
        return self._scipys(self.data.get(), self.leafsize, boxsize=boxsize, **self._shaping)

    @property
    def tree(self) -> scipy.spatial.KDTree.node:
        """The root node of SciPy's tree."""
        return self._on_the_host.tree

    @property
    def size(self) -> int:
        """The number of nodes in `tree`."""
        return int(self._on_the_host.size)

    @property
    def indices(self) -> ndarray:
        """The points in the order of the leaves of `tree`."""
        return with_role(as_array(self._on_the_host.indices, backend_of(self.data)), Role.READONLY)

    def _queries(self, x: Any, radius: Any, p: float) -> tuple[ndarray, ndarray, tuple[int, ...]]:
        """Return points as rows, the limit on each one's sum of powers, and their own shape."""
        points = _coordinates(x, "'x'", backend_of(self.data))
        if points.shape[-1:] != (self.m,):
            raise ValueError(
                f"x must consist of vectors of length {self.m} but has shape {points.shape}"
            )
        if self.boxsize is not None:
            points = where(self.boxsize > 0, points % self.boxsize, points)
        radii = as_array(radius, backend_of(points)).astype(FLOAT64)
        limits = broadcast_to(where(radii < 0, -1, _power(radii, p)), points.shape[:-1])
        return contiguous(points.reshape(-1, self.m)), contiguous(limits.ravel()), limits.shape

    def query(
        self,
        x: ArrayLike,
        k: int | Sequence[int] = 1,
        eps: float = 0.0,
        p: float = 2.0,
        distance_upper_bound: float = math.inf,
        workers: int = 1,
    ) -> tuple[ndarray, ndarray]:
        """Return the distances and the indices of each point's `k` nearest, or of the ranks in `k`.

        A missing neighbour is infinitely far, and has the index `n`.
        """
        given = asnumpy(k)
        if given.dtype.kind not in "iuf" or given.ndim > 1 or not given.size or given.min() < 1:
            raise ValueError("k must be an integer or a sequence of integers, from 1 up")
        p, most = _checked_norm(p, eps, workers), int(given.max())
        queries, limits, shape = self._queries(x, distance_upper_bound, p)
        sums, labels = self._tree.nearest(queries, limits, min(most, self.n + 1), p)
        if given.ndim or most > self.n + 1:  # the last of `n + 1` is always missing
            ranks = np.minimum(given.astype(int) - 1 if given.ndim else np.arange(most), self.n)
            sums, labels = sums[:, ranks], labels[:, ranks]
        shape += labels.shape[1:] if given.ndim or most > 1 else ()
        distances = where(labels < 0, math.inf, _power(sums, 1 / p))
        indices = where(labels < 0, self.n, labels)
        if not shape and isinstance(self, cKDTree):  # which in SciPy gives Python's numbers
            return distances.item(), indices.item()
        return distances.reshape(shape)[()], indices.reshape(shape)[()]

    def query_ball_point(
        self,
        x: ArrayLike,
        r: ArrayLike,
        p: float = 2.0,
        eps: float = 0.0,
        workers: int = 1,
        return_sorted: bool | None = None,
        return_length: bool = False,
    ) -> list[int] | np.ndarray | ndarray | Any:
        """Return the sorted list of the indices within `r` of a point, or a NumPy array of lists.

        With `return_length`, just count them, on the device.
        """
        p = _checked_norm(p, eps, workers)
        queries, limits, shape = self._queries(
            x, _widened(as_array(r, backend_of(self.data)), eps), p
        )
        if return_length:
            return self._tree.counts(queries, limits, p).reshape(shape)[()]
        lists: list[list[int]] = []
        for counts, _, labels in self._tree.lists(queries, limits, p):
            flat = iter(labels.get().tolist())
            lists += [list(itertools.islice(flat, count)) for count in counts.tolist()]
        return np.fromiter(lists, object, len(lists)).reshape(shape)[()]

    def query_ball_tree(
        self, other: "KDTree", r: float, p: float = 2.0, eps: float = 0.0
    ) -> list[list[int]]:
        """Return, for each point of this tree, the indices of the other's that are within `r`."""
        lists: Any = other.query_ball_point(self.data, r, p, eps)
        return list(lists)

    def query_pairs(
        self,
        r: float,
        p: float = 2.0,
        eps: float = 0.0,
        output_type: Literal["set", "ndarray"] = "set",
    ) -> set[tuple[int, int]] | ndarray | Any:
        """Return each pair `i < j` of points within `r`: in a set, or as rows on the device."""
        if output_type not in ("set", "ndarray"):
            raise ValueError(f"Invalid output type {output_type!r}")
        parts = self._pairs(self, _widened(r, eps), _checked_norm(p, eps))
        pairs = concatenate([stack([i, j], 1)[i < j] for i, j in parts])
        return pairs if output_type == "ndarray" else set(map(tuple, pairs.get().tolist()))

    def _pairs(self, other: "KDTree", r: float, p: float) -> Iterator[tuple[ndarray, ndarray]]:
        """Yield indices of this tree's points and of the other's within `r`, a part at a time."""
        yield (empty(0, int, device=self.data.device),) * 2
        for _, rows, labels in other._tree.lists(*other._queries(self.data, r, p)[:2], p):
            yield rows, labels

    def count_neighbors(
        self,
        other: "KDTree",
        r: ArrayLike,
        p: float = 2.0,
        weights: ArrayLike | tuple[ArrayLike | None, ArrayLike | None] | None = None,
        cumulative: bool = True,
    ) -> ndarray:
        """Count the pairs of a point from each tree within each radius, or sum their weights.

        Without `cumulative`, leave out those within the radius before.
        """
        p, radii = _checked_norm(p, 0), asnumpy(r).astype(float)
        if radii.ndim > 1 or not (cumulative or (np.diff(radii.ravel()) >= 0).all()):
            raise ValueError("r must be a number or a vector, non-decreasing unless cumulative")
        if not (weights is None or isinstance(weights, tuple) or other is self):
            raise ValueError("Two different trees are used. Specify weights for both in a tuple.")
        own, others = weights if isinstance(weights, tuple) else (weights, weights)
        totals = zeros(radii.size, int if weights is None else float, device=self.data.device)
        for k, radius in enumerate(radii.flat):
            if others is None:
                queries, limits, _ = other._queries(self.data, radius, p)
                totals[k] = (other._tree.counts(queries, limits, p) * self._weights(own)).sum()
                continue
            for i, j in self._pairs(other, radius, p):
                totals[k] += (self._weights(own)[i] * other._weights(others)[j]).sum()
        totals = totals if cumulative else diff(totals, prepend=0)
        return totals.reshape(radii.shape)[()]

    def _weights(self, given: Any) -> ndarray:
        weights = ones(self.n, int, like=self.data) if given is None else given
        if (weights := asarray(weights, device=self.data.device)).shape != (self.n,):
            raise ValueError("Number of weights differ from the number of data points")
        return weights

    def sparse_distance_matrix(
        self,
        other: "KDTree",
        max_distance: float,
        p: float = 2.0,
        output_type: _Container = "dok_matrix",
    ) -> coo_array | coo_matrix | Any:
        """Return the distances up to a limit. Only COO stays on the device."""
        if output_type not in get_args(_Container):
            raise ValueError(f"Invalid output type {output_type!r}")
        p = _checked_norm(p, 0)
        i, j = map(concatenate, zip(*self._pairs(other, max_distance, p), strict=True))
        gaps = abs(self.data[i] - other.data[j])
        gaps = minimum(gaps, abs(other._tree.periods - gaps))
        distances = xp_linalg.vector_norm(gaps, axis=1, ord=p)
        if output_type.startswith(("coo", "dok")):
            kind = coo_array if output_type.endswith("array") else coo_matrix
            matrix = kind((distances, (i, j)), (self.n, other.n))
            return matrix if output_type.startswith("coo") else matrix.get().todok()
        records = np.empty(i.size, [("i", np.intp), ("j", np.intp), ("v", float)])
        records["i"], records["j"], records["v"] = i.get(), j.get(), distances.get()
        if output_type == "dict":
            return {(row, column): value for row, column, value in records.tolist()}
        return records


class cKDTree(KDTree):
    """`KDTree` under its older name, with larger leaves."""

    _scipys = scipy.spatial.cKDTree

    def __init__(
        self,
        data: ArrayLike,
        leafsize: int = 16,
        compact_nodes: bool = True,
        copy_data: bool = False,
        balanced_tree: bool = True,
        boxsize: ArrayLike | None = None,
    ) -> None:
        super().__init__(data, leafsize, compact_nodes, copy_data, balanced_tree, boxsize)
