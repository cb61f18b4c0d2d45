"""Folding runs of an array's first axis with any elementwise operation."""

from typing import Any

from xp_cuda._core.array import ndarray
from xp_cuda._core.backend import Op, op_of
from xp_cuda._core.convert import contiguous
from xp_cuda._core.dtypes import DType, kind_of
from xp_cuda._core.folds import fold_op, running_fold_op
from xp_cuda._core.layout import Role, result_layout
from xp_cuda._core.primitives import apply_op, iota, new_array, scatter_op
from xp_cuda._core.views import array_layout, backend_of, launch, launch_all, with_role
from xp_cuda._routines.math.elementwise import check_exponents
from xp_cuda._routines.sorting.searching import where
from xp_cuda._routines.statistics.reducing import REORDERABLE, reduce_with

_BLOCK = 64


def _is_integer_power(step: Op) -> bool:
    return step.name == "power" and step.output.kind == "i"


def may_regroup(step: Op, total: DType) -> bool:
    """Tell whether the step is still associative when each result is cast to `total`."""
    if step.name not in REORDERABLE or step.inputs[1] != step.output:
        return False
    if step.name == "multiply" and kind_of(total) in "fc":
        return False  # a block's product may overflow where the running one does not
    kinds = {kind_of(total), kind_of(step.output)}
    return total == step.output or (step.name == "add" and (len(kinds) == 1 or kinds == {"i", "u"}))


def _line_offsets(values: ndarray) -> ndarray:
    return iota(backend_of(values), values.shape[1:], values.strides[1:])


def fold_in_order(step: Op, values: ndarray, start: Any, stop: Any, totals: ndarray) -> ndarray:
    """Fold `values[start:stop]` into `totals`, which has the shape of the result.

    The bounds are ints, or int64 arrays that broadcast with `values[0]`.
    """
    if _is_integer_power(step):
        least = op_of("minimum", step.inputs, step.output)
        check_exponents(fold_in_order(least, values, start, stop, (totals * 0).astype(step.output)))
    stride = values.strides[0]
    operands = (_line_offsets(values) + start * stride, stride, stop - start, totals)
    op = fold_op(step, values.dtype, totals.dtype)
    layout = result_layout(totals.shape, totals.dtype)
    result = apply_op(op, (with_role(values, Role.TABLE), *operands), layout)
    launch(result)  # far too costly to recompute inside other kernels
    return result


def fold_in_blocks(
    step: Op, values: ndarray, start: ndarray, stop: ndarray, totals: ndarray
) -> ndarray:
    """Like `fold_in_order`, for an associative step: a long run takes whole blocks at a time."""
    blocks = len(values) // _BLOCK
    if blocks < 2:
        launch_all((start, stop, totals))
        return fold_in_order(step, values, start, stop, totals)
    whole = values[: blocks * _BLOCK].reshape(blocks, _BLOCK, *values.shape[1:])
    coarse = reduce_with(step.name, whole, 1, values.dtype, False, None, True)
    long = stop - start >= 2 * _BLOCK
    head = where(long, start + -start % _BLOCK, stop)
    tail = where(long, stop - stop % _BLOCK, stop)
    launch_all((start, head, tail, stop, totals))  # so that every fold is the same kernel
    totals = fold_in_order(step, values, start, head, totals)
    totals = fold_in_blocks(step, coarse, head // _BLOCK, tail // _BLOCK, totals)
    return fold_in_order(step, values, tail, stop, totals)


def running_fold(step: Op, values: ndarray) -> ndarray:
    """Return every total along the first axis, in order."""
    values = contiguous(values, step.output)
    result = new_array(backend_of(values), array_layout(values).with_role(Role.WRITABLE))
    if _is_integer_power(step):
        check_exponents(values[1:])
    if values.size:
        offsets = _line_offsets(values)
        operands = (with_role(values, Role.TABLE), offsets, values.strides[0], len(values))
        scatter_op(result, running_fold_op(step), operands, offsets)
    return result
