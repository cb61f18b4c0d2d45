"""Einstein summation, as a sequence of matrix products and fused reductions."""

from __future__ import annotations

import math
import operator
import string
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from xp_cuda._core.annotations import ArrayLike, Casting, DTypeLike, Order
from xp_cuda._core.array import ndarray
from xp_cuda._core.convert import as_arrays
from xp_cuda._core.dtypes import FLOAT32, as_dtype, is_half
from xp_cuda._core.layout import PLAN_CACHE_SIZE, Shape, order_letter
from xp_cuda._core.ufunc import deliver, single_output
from xp_cuda._core.views import restrided
from xp_cuda._routines.manipulation.dimensions import shape
from xp_cuda._routines.manipulation.shapes import reshape

_LETTERS = string.ascii_uppercase + string.ascii_lowercase


class _Term(NamedTuple):
    """An array with a distinct label for each axis."""

    array: ndarray
    labels: str

    def length(self, label: str) -> int:
        return self.array.shape[self.labels.index(label)]

    def arranged(self, labels: Sequence[str]) -> ndarray:
        """Return a view with these axes. Those that the term lacks have length one."""
        axes = dict(
            zip(self.labels, zip(self.array.shape, self.array.strides, strict=True), strict=True)
        )
        pairs = [axes.get(label, (1, 0)) for label in labels]
        return restrided(self.array, tuple(n for n, _ in pairs), tuple(s for _, s in pairs))

    def summed(self, keep: str) -> _Term:
        axes = tuple(k for k, label in enumerate(self.labels) if label not in keep)
        if not axes:
            return self
        kept = "".join(label for label in self.labels if label in keep)
        return _Term(self.array.sum(axes, self.array.dtype), kept)


def _spelled(sublist: Any) -> str:
    items = list(sublist)
    if not all(item is ... or 0 <= operator.index(item) < len(_LETTERS) for item in items):
        raise ValueError(f"subscript is not within the valid range [0, {len(_LETTERS)})")
    return "".join("..." if item is ... else _LETTERS[item] for item in items)


def _split_call(arguments: Sequence[Any]) -> tuple[str, Sequence[Any]]:
    """Return the subscripts and the operands of either form of call."""
    if len(arguments) < 2:
        raise ValueError("einsum needs subscripts and at least one operand")
    if isinstance(arguments[0], str):
        return arguments[0], arguments[1:]
    output = f"->{_spelled(arguments[-1])}" if len(arguments) % 2 else ""
    return ",".join(map(_spelled, arguments[1::2])) + output, arguments[:-1:2]


def _expanded(inputs: list[str], output: str | None, ranks: list[int]) -> tuple[list[str], str]:
    """Give the axes of each ellipsis labels of their own, and make the output explicit."""
    named = "".join(inputs).replace("...", "")
    counts = [rank - len(term.replace("...", "")) for term, rank in zip(inputs, ranks, strict=True)]
    for term, count in zip(inputs, counts, strict=True):
        if count < 0 or (count and "..." not in term):
            raise ValueError(f"einsum subscripts {term!r} do not fit the operand's dimensions")
    spare = "".join(chr(0x100 + k) for k in range(max(counts)))
    if output is None:
        output = "..." + "".join(sorted(label for label in named if named.count(label) == 1))
    elif spare and "..." not in output:
        raise ValueError("einsum output has no '...' for the extra dimensions of the operands")
    output = output.replace("...", spare)
    if len(set(output)) < len(output) or not set(output) <= {*named, *spare}:
        raise ValueError("each einsum output subscript must occur once, and in some input too")
    tails = [spare[len(spare) - count :] for count in counts]
    return [term.replace("...", tail) for term, tail in zip(inputs, tails, strict=True)], output


@lru_cache(PLAN_CACHE_SIZE)
def _parsed(subscripts: str, shapes: tuple[Shape, ...]) -> tuple[list[str], str]:
    """Return the labels of each input and of the output, once the lengths are checked."""
    left, arrow, right = subscripts.replace(" ", "").partition("->")
    inputs = left.split(",")
    if not all(set(term.replace("...", "", 1)) <= set(_LETTERS) for term in (*inputs, right)):
        raise ValueError(f"einsum subscripts must be letters and '...', not {subscripts!r}")
    if len(inputs) != len(shapes):
        raise ValueError(f"einsum got {len(shapes)} operands for {len(inputs)} sets of subscripts")
    inputs, output = _expanded(inputs, right if arrow else None, list(map(len, shapes)))
    lengths: dict[str, int] = {}
    for term, sizes in zip(inputs, shapes, strict=True):
        for label, n in zip(term, sizes, strict=True):
            known = lengths.get(label, 1)
            if n != sizes[term.index(label)] or (n != known and 1 not in (n, known)):
                raise ValueError(f"shapes {shapes} do not fit the subscripts {subscripts!r}")
            lengths[label] = known if n == 1 else n
    return inputs, output


def _term(x: ndarray, labels: str) -> _Term:
    """Merge repeated labels into diagonals, and drop the axes of length one, which broadcast."""
    lengths: dict[str, int] = {}
    strides: dict[str, int] = {}
    for label, n, stride in zip(labels, x.shape, x.strides, strict=True):
        if n != 1:
            lengths[label], strides[label] = n, strides.get(label, 0) + stride
    return _Term(restrided(x, tuple(lengths.values()), tuple(strides.values())), "".join(lengths))


def _contracted(a: _Term, b: _Term, keep: str) -> _Term:
    a, b = a.summed(keep + b.labels), b.summed(keep + a.labels)
    rows = [label for label in a.labels if label not in b.labels]
    columns = [label for label in b.labels if label not in a.labels]
    batch = [label for label in a.labels if label in b.labels and label in keep]
    depth = [label for label in a.labels if label not in keep]
    # A product that no value takes part in twice gains nothing from BLAS, unless it is one gemv.
    if not depth or not (rows or columns) or (batch and not (rows and columns)):
        labels = a.labels + "".join(columns)
        return _Term(a.arranged(labels) * b.arranged(labels), labels).summed(keep)

    def matrices(term: _Term, *groups: list[str]) -> ndarray:
        lengths = [math.prod(map(term.length, group)) for group in groups]
        return reshape(term.arranged([label for group in groups for label in group]), lengths)

    product = matrices(a, batch, rows, depth) @ matrices(b, batch, depth, columns)
    lengths = [*map(a.length, batch + rows), *map(b.length, columns)]
    return _Term(reshape(product, lengths), "".join(batch + rows + columns))


def _stand_ins(shapes: Sequence[Shape]) -> list[np.ndarray]:
    return [np.broadcast_to(0.0, lengths) for lengths in shapes]


@lru_cache(PLAN_CACHE_SIZE)
def _greedy_path(subscripts: str, shapes: tuple[Shape, ...]) -> list[Any]:
    return np.einsum_path(subscripts, *_stand_ins(shapes), optimize=("greedy", 2**62))[0][1:]


def _path(subscripts: str, shapes: tuple[Shape, ...], optimize: Any) -> Sequence[Sequence[int]]:
    if not isinstance(optimize, bool) and optimize is not None:
        return np.einsum_path(subscripts, *_stand_ins(shapes), optimize=optimize)[0][1:]
    return [range(len(shapes))] if len(shapes) <= 2 else _greedy_path(subscripts, shapes)


def _evaluated(terms: list[_Term], output: str, path: Sequence[Sequence[int]]) -> _Term:
    for positions in path:
        group = [terms[k] for k in positions]
        terms = [term for k, term in enumerate(terms) if k not in positions]
        result = group.pop(0)
        while group:
            other = group.pop(0)
            result = _contracted(result, other, output + "".join(t.labels for t in terms + group))
        terms.append(result)
    return terms[0].summed(output)


def einsum(
    *operands: str | ArrayLike,
    out: ndarray | None = None,
    optimize: bool | str | Sequence[object] = False,
    dtype: DTypeLike | None = None,
    order: Order = "K",
    casting: Casting = "safe",
) -> ndarray:
    """Sum products over labelled axes. Without a path in `optimize`, a greedy one is taken."""
    subscripts, given = _split_call(operands)
    arrays, target = as_arrays(*given), single_output(out)
    shapes = tuple(x.shape for x in arrays)
    inputs, output = _parsed(subscripts, shapes)
    asked = None if dtype is None else as_dtype(dtype)
    is_view = len(arrays) == 1 and target is None and set(inputs[0]) <= set(output)
    if asked is None or is_view:  # NumPy returns a view whatever `dtype` is
        asked = np.result_type(*[x.dtype for x in (*arrays, target) if x is not None])
    dtype = as_dtype(asked)
    arrays = [x.astype(dtype, casting=casting, copy=False) for x in arrays]
    if is_half(dtype) and len(arrays) > 1:
        arrays = [x.astype(FLOAT32) for x in arrays]
    terms = list(map(_term, arrays, inputs))
    result = _evaluated(terms, output, _path(subscripts, shapes, optimize)).arranged(output)
    order = order_letter(order, "K")
    if order == "A":
        order = "F" if all(x.flags.f_contiguous for x in arrays) else "C"
    result = result.astype(dtype, order, copy=False)
    return deliver(result if output else result[()], target, casting)


def einsum_path(
    *operands: str | ArrayLike,
    optimize: bool | str | Sequence[object] = "greedy",
    einsum_call: bool = False,
) -> tuple[list[Any], Any]:
    """Return a cheap order of contraction for `einsum`, and a description of it."""
    if einsum_call:
        raise ValueError("einsum_call is internal to NumPy, and is not supported")
    subscripts, given = _split_call(operands)
    return np.einsum_path(subscripts, *_stand_ins(list(map(shape, given))), optimize=optimize)
