"""`matmul`, and the other ufuncs that contract an axis."""

from __future__ import annotations

import inspect
import math
import operator
from collections.abc import Callable
from functools import lru_cache, reduce
from typing import Any

import numpy as np

from xp_cuda._core.annotations import (
    ArrayLike,
    Axes,
    Casting,
    DTypeLike,
    IntLike,
    LoopSignature,
    Order,
)
from xp_cuda._core.array import ndarray
from xp_cuda._core.convert import as_array, as_arrays, contiguous
from xp_cuda._core.dtypes import BOOL, DType, check_cast, is_bfloat16, widened
from xp_cuda._core.layout import (
    PLAN_CACHE_SIZE,
    Layout,
    Shape,
    as_integers,
    broadcast_shapes,
    broadcast_strides,
    order_letter,
    packed,
    reshaped,
    result_layout,
)
from xp_cuda._core.primitives import constant, multiply_matrices, same_backend
from xp_cuda._core.ufunc import (
    Out,
    deliver,
    is_operand,
    loop_signature,
    resolve_loop,
    single_output,
    sparse_among,
    ufunc,
)
from xp_cuda._core.views import array_layout, relaid
from xp_cuda._engine import small_product
from xp_cuda._routines.manipulation.shapes import broadcast_to, moveaxis, reshape, swapaxes
from xp_cuda._routines.math.elementwise import multiply
from xp_cuda._routines.statistics import reducing

_Product = Callable[[ndarray, ndarray], ndarray]


def matrix_transpose(x: ArrayLike, /) -> ndarray:
    """Return a view with the last two axes interchanged."""
    x = as_array(x)
    if x.ndim < 2:
        raise ValueError(f"Input array must be at least 2-dimensional, but it is {x.ndim}")
    return swapaxes(x, -1, -2)


def _sum_of_products(a: ndarray, b: ndarray, dtype: DType, axis: int = -1) -> ndarray:
    """Contract an axis in one fused reduction."""
    working = widened(dtype)
    products = multiply(a, b, dtype=working, casting="unsafe")
    total = reducing.reduce_with("add", products, axis, working, False, None, True)
    return total if working is dtype else total.astype(dtype)


def _suits_blas(x: Layout) -> bool:
    rows, columns = x.shape[-2:]
    down, across = x.strides[-2:]
    unit = x.dtype.itemsize
    by_rows = (columns == 1 or across == unit) and (rows == 1 or down >= columns * unit)
    by_columns = (rows == 1 or down == unit) and (columns == 1 or across >= rows * unit)
    return (by_rows or by_columns) and min(x.strides) >= 0


@lru_cache(PLAN_CACHE_SIZE)
def _batch_layout(x: Layout, batch: Shape, dtype: DType) -> Layout | None:
    """Return the view of some matrices that the backend multiplies, if they need no copy."""
    if x.dtype != dtype or not _suits_blas(x):
        return None
    shape = (*batch, *x.shape[-2:])
    spread = x.viewed(shape, (*broadcast_strides(x, shape)[:-2], *x.strides[-2:]))
    return reshaped(spread, (math.prod(batch), *shape[-2:]))


def _as_batch(x: ndarray, matrices: Layout, batch: Shape, dtype: DType) -> ndarray:
    if (layout := _batch_layout(matrices, batch, dtype)) is not None:
        return relaid(x, layout)
    x = relaid(x, matrices)
    if x.dtype != dtype or not _suits_blas(matrices):
        x = contiguous(x, dtype)
    return reshape(broadcast_to(x, (*batch, *x.shape[-2:])), (-1, *x.shape[-2:]))


def _product(a: ndarray, b: ndarray, dtype: DType) -> ndarray:
    product = small_product(a, b, widened(dtype))
    if product is None:
        return _plan_product(array_layout(a), array_layout(b), dtype)(a, b)
    return product if product.dtype == dtype else product.astype(dtype)


@lru_cache(PLAN_CACHE_SIZE)
def _plan_product(a: Layout, b: Layout, dtype: DType) -> _Product:
    """Settle how to multiply vectors, matrices or stacks of them."""
    ranks, depth = (len(a.shape), len(b.shape)), a.shape[-1]
    if depth != b.shape[max(ranks[1] - 2, 0)]:
        raise ValueError(
            f"matmul: the core dimensions of shapes {a.shape} and {b.shape} do not match"
        )
    batch = broadcast_shapes(a.shape[:-2], b.shape[:-2])
    result = result_layout((*batch, *a.shape[-2:-1], *b.shape[-1:][: ranks[1] - 1]), dtype)
    if not (result.size and depth):
        return lambda x, y: constant(same_backend((x, y)), result, 0)
    if ranks[0] == 1:
        a = a.viewed((1, depth), (0, a.strides[0]))
    elif ranks[1] <= 2 < ranks[0] and a.c_contiguous:
        a = packed((a.size // depth, depth), a.dtype)  # one tall product beats many small ones
    if ranks[1] == 1:
        b = b.viewed((depth, 1), (b.strides[0], 0))
    return _plan_matrix_product(a, b, result)


def _plan_matrix_product(a: Layout, b: Layout, result: Layout) -> _Product:
    """`a` and `b` are the operands as they are to be viewed, with two axes or more."""
    batch, dtype = broadcast_shapes(a.shape[:-2], b.shape[:-2]), result.dtype
    out = packed((math.prod(batch), a.shape[-2], b.shape[-1]), dtype)

    def product(x: ndarray, y: ndarray) -> ndarray:
        left, right = _as_batch(x, a, batch, dtype), _as_batch(y, b, batch, dtype)
        return multiply_matrices(left, right, out, result)

    return product


def _vector_product(a: ndarray, b: ndarray, dtype: DType) -> ndarray:
    if a.shape[-1] != b.shape[-1]:
        raise ValueError(f"vecdot: the vectors have lengths {a.shape[-1]} and {b.shape[-1]}")
    return _sum_of_products(a.conj(), b, dtype)


def _matrix_by_vector(a: ndarray, b: ndarray, dtype: DType) -> ndarray:
    return _product(a, b, dtype) if b.ndim == 1 else _product(a, b[..., None], dtype)[..., 0]


def _vector_by_matrix(a: ndarray, b: ndarray, dtype: DType) -> ndarray:
    return _matrix_by_vector(swapaxes(b, -1, -2), a.conj(), dtype)


def _last(rank: int) -> Shape:
    return tuple(range(-rank, 0))


class _Contraction(ufunc):
    """A generalised ufunc that sums over one axis of each of two operands."""

    def __init__(
        self,
        function: np.ufunc,
        contract: Callable[[ndarray, ndarray, DType], ndarray],
        ranks: tuple[int, int] | None,
    ) -> None:
        super().__init__(function)
        self._contract = contract
        self._ranks = ranks  # of the operands' cores; None if each may be a vector or a matrix

    def __call__(  # type: ignore[override]
        self,
        x1: ArrayLike,
        x2: ArrayLike,
        /,
        out: Out = None,
        *,
        axes: list[Axes] | None = None,
        axis: IntLike | None = None,
        keepdims: bool = False,
        casting: Casting = "same_kind",
        order: Order = "K",
        dtype: DTypeLike | None = None,
        subok: bool = True,
        signature: LoopSignature = None,
    ) -> ndarray:
        if (
            (sparse := sparse_among((x1, x2))) is not None
            and not keepdims
            and all(option is None for option in (out, axes, axis, dtype, signature))
        ):
            return sparse._through(self._function, (x1, x2))  # type: ignore[no-any-return]
        a, b = as_arrays(x1, x2)
        target = single_output(out)
        ranks = self._ranks or (min(a.ndim, 2) or 1, min(b.ndim, 2) or 1)
        if a.ndim < ranks[0] or b.ndim < ranks[1]:
            raise ValueError(f"{self.__name__}: an input operand does not have enough dimensions")
        if dtype is None and signature is None and target is None and casting == "same_kind":
            dtype = np.promote_types(a.dtype, b.dtype)
        else:
            signature = loop_signature(self._function, dtype, signature)
            dtype = self._loop_dtype(a, b, target, signature, casting)
        if axes is None and axis is None and not keepdims:
            result = self._contract(a, b, dtype)
            if target is not None and (self._ranks or ranks == (2, 2)):
                # `out` may widen the batch. With a vector in matmul, its axes would be ambiguous.
                core = ranks[0] + ranks[1] - 2
                batch = target.shape[: target.ndim - core]
                result = broadcast_to(result, batch + result.shape[result.ndim - core :])
        else:
            first, second, placed = self._core_axes(ranks, axes, axis, keepdims)
            a, b = moveaxis(a, first, _last(len(first))), moveaxis(b, second, _last(len(second)))
            result = self._contract(a, b, dtype)
            if placed:
                result = moveaxis(
                    result[..., None] if keepdims else result, _last(len(placed)), placed
                )
        if order != "K" and order_letter(order, "K") in "CF":
            result = result.astype(dtype, order, copy=False)
        return deliver(result, target)

    def _loop_dtype(
        self, a: ndarray, b: ndarray, target: ndarray | None, signature: Any, casting: Any
    ) -> DType:
        out = None if target is None else target.dtype
        wanted = signature[-1] if isinstance(signature, tuple) else None
        if signature is None:
            wanted = reduce(np.promote_types, (a.dtype, b.dtype, BOOL if out is None else out))
        if not (isinstance(wanted, np.dtype) and is_bfloat16(wanted)):
            layouts = array_layout(a), array_layout(b)
            return resolve_loop(self._function, layouts, [out], signature, casting)[2]
        # NumPy has no loop for bfloat16, and would use that of float32.
        casts = [(a.dtype, wanted), (b.dtype, wanted), (wanted, wanted if out is None else out)]
        for source, cast in casts:
            check_cast(source, cast, casting, f"an operand of {self.__name__!r}")
        return wanted

    def _core_axes(
        self, ranks: tuple[int, int], axes: Any, axis: Any, keepdims: bool
    ) -> list[Shape]:
        """Return the core axes of each operand, and those of the result."""
        if (axis is not None or keepdims) and self._ranks != (1, 1):
            raise TypeError(f"{self.__name__}: axis and keepdims need a single core dimension")
        if axis is not None and axes is not None:
            raise TypeError("cannot specify both 'axis' and 'axes'")
        wanted = (*ranks, 1 if keepdims else ranks[0] + ranks[1] - 2)
        if axes is None:
            return [(-1 if axis is None else operator.index(axis),) * rank for rank in wanted]
        if not isinstance(axes, list):
            raise TypeError("axes should be a list.")
        if len(axes) == 2 and ranks == (1, 1):
            axes = [*axes, _last(wanted[2])]
        if len(axes) != 3:
            raise ValueError("axes should be a list with an entry for all inputs and outputs")
        cores = [as_integers(entry) for entry in axes]
        if tuple(map(len, cores)) != wanted:
            raise np.exceptions.AxisError(
                f"{self.__name__}: axes needs entries of lengths {wanted}"
            )
        return cores

    def _plain_op(self, *kinds: type) -> None:
        return None

    def _operate(self, left: Any, right: Any, out: ndarray | None = None) -> ndarray:
        if type(left) is type(right) is ndarray and out is None and left.ndim and right.ndim:
            return _product(left, right, np.promote_types(left.dtype, right.dtype))
        if not (is_operand(left) and is_operand(right)):
            return NotImplemented  # type: ignore[no-any-return]
        return self(left, right, out)

    def _signature(self) -> inspect.Signature:
        return inspect.signature(self.__call__)


matmul = _Contraction(np.matmul, _product, None)
"""Multiply the matrices in the last two axes, broadcasting the rest: `x1 @ x2`."""
matvec = _Contraction(np.matvec, _matrix_by_vector, (2, 1))
"""Multiply each matrix of `x1` by the vector of `x2` that broadcasts to it."""
vecdot = _Contraction(np.vecdot, _vector_product, (1, 1))
"""Return the dot products of vectors along the last axis, conjugating those of `x1`."""
vecmat = _Contraction(np.vecmat, _vector_by_matrix, (1, 2))
"""Multiply each vector of `x1`, conjugated, by the matrix of `x2` that broadcasts to it."""
