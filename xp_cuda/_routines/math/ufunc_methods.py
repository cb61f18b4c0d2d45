"""`reduce`, `accumulate` and `reduceat`. They take NumPy's ufunc, which picks the loop."""

import operator
from functools import cache
from typing import Any

import numpy as np

from xp_cuda._core.array import ndarray
from xp_cuda._core.axes import normalize_axis_index
from xp_cuda._core.backend import Op, op_of
from xp_cuda._core.convert import as_array, contiguous, warn_if_imaginary_part_is_lost
from xp_cuda._core.dtypes import FLOAT32, INT64, DType, as_dtype, is_half
from xp_cuda._core.layout import packed
from xp_cuda._core.primitives import constant
from xp_cuda._core.ufunc import deliver, single_output
from xp_cuda._core.views import array_layout, backend_of
from xp_cuda._routines.manipulation.joining import concatenate
from xp_cuda._routines.manipulation.shapes import along, broadcast_to, moveaxis, ordered_like
from xp_cuda._routines.math.elementwise import maximum
from xp_cuda._routines.math.segments import fold_in_blocks, fold_in_order, may_regroup, running_fold
from xp_cuda._routines.statistics import reducing
from xp_cuda._routines.statistics.reductions import scan


@cache
def _reduction_step(function: np.ufunc, given: DType, dtype: Any, out: DType | None) -> Op:
    signature = (dtype, None, None)
    loop = function.resolve_dtypes(
        (out, given, None), signature=signature, casting="unsafe", reduction=True
    )
    first, second, output = map(as_dtype, loop)
    return op_of(function.__name__, (first, second), output)


def _prepared(
    method: str, function: np.ufunc, array: Any, dtype: Any, out: Any
) -> tuple[ndarray, Op]:
    """Return the input as an array, and the operation that folds it."""
    if function.signature is not None:
        raise RuntimeError("Reduction not defined on ufunc with signature")
    if (function.nin, function.nout) != (2, 1):
        raise ValueError(f"{method} only supported for binary functions returning a single value")
    target = single_output(out)
    x = as_array(array, None if target is None else backend_of(target))
    dtype = None if dtype is None else as_dtype(dtype)
    step = _reduction_step(function, x.dtype, dtype, None if target is None else target.dtype)
    if method != "reduce" and step.inputs != (step.output, step.output):
        raise TypeError(f"the resolved dtypes are not compatible with {step.name}.{method}")
    return x, step


def _only_axis(method: str, x: ndarray, axis: Any) -> int:
    if not x.ndim:
        raise TypeError(f"cannot {method} on a scalar")
    axes = range(x.ndim) if axis is None else axis if isinstance(axis, tuple) else [axis]
    if len(axes) != 1:
        raise ValueError(f"{method} does not allow multiple axes")
    return normalize_axis_index(operator.index(axes[0]), x.ndim)


def reduce(
    function: np.ufunc,
    array: Any,
    axis: Any,
    dtype: Any,
    out: Any,
    keepdims: bool,
    initial: Any,
    where: Any,
) -> ndarray:
    x, step = _prepared("reduce", function, array, dtype, out)
    if step.name in reducing.REORDERABLE:
        result = reducing.reduce_with(step.name, x, axis, step.output, keepdims, initial, where)
        return deliver(result, out)
    reduction = reducing.plan(
        step.name, array_layout(x), axis, bool(keepdims), step.output, step.output
    )
    axes = reduction.axes
    if len(axes) > 1:
        raise ValueError(
            f"reduction operation {step.name!r} is not reorderable, "
            "so at most one axis may be specified"
        )
    reducing.check_start(step.name, initial, reduction.terms, where)

    def lines(y: ndarray) -> ndarray:
        return moveaxis(y, axes[0], 0) if axes else y[None]

    values = lines(x.astype(step.inputs[1], copy=False))
    if initial is None:
        result = fold_in_order(step, values, 1, len(values), lines(x)[0].astype(step.output))
    else:
        mask = None if where is True else lines(broadcast_to(reducing.mask_for(where, x), x.shape))
        result = _fold_from(initial, step, values, mask)
    result = result.reshape(reduction.returned.shape) if keepdims else result
    return deliver(ordered_like(result, reduction.returned), out)


def _fold_from(initial: Any, step: Op, values: ndarray, mask: ndarray | None) -> ndarray:
    totals = broadcast_to(as_array(initial, backend_of(values), step.output), values.shape[1:])
    totals = totals.astype(step.output)
    if mask is None:
        return fold_in_order(step, values, 0, len(values), totals)
    counts = mask.sum(0)
    stops = counts.cumsum().reshape(counts.shape)
    chosen = moveaxis(values, 0, -1)[moveaxis(mask, 0, -1)]
    return fold_in_order(step, chosen, stops - counts, stops, totals)


def accumulate(function: np.ufunc, array: Any, axis: Any, dtype: Any, out: Any) -> ndarray:
    x, step = _prepared("accumulate", function, array, dtype, out)
    axis = _only_axis("accumulate", x, axis)
    if step.name not in reducing.REORDERABLE:
        warn_if_imaginary_part_is_lost(x.dtype, step.output)
        result = moveaxis(running_fold(step, moveaxis(x, axis, 0)), 0, axis)
        return deliver(ordered_like(result, array_layout(x)), out)
    result = scan(step.name, x, axis, step.output, None)
    if step.name in ("gcd", "hypot"):
        # The first element is only copied, so it keeps its sign.
        result[along(axis, slice(1))] = x[along(axis, slice(1))]
    return deliver(result, out)


def _checked_starts(indices: Any, x: ndarray, length: int, name: str) -> ndarray:
    starts = as_array(indices, backend_of(x), None if hasattr(indices, "dtype") else INT64)
    starts = starts.astype(INT64, casting="safe", copy=False)
    if starts.ndim != 1:
        raise ValueError(f"reduceat needs 1-D indices, not {starts.ndim}-D")
    invalid = (starts < 0) | (starts >= length)
    if invalid.any():
        raise IndexError(
            f"index {int(starts[invalid][0])} out-of-bounds in {name}.reduceat [0, {length})"
        )
    return starts


def reduceat(
    function: np.ufunc, array: Any, indices: Any, axis: Any, dtype: Any, out: Any
) -> ndarray:
    x, step = _prepared("reduceat", function, array, dtype, out)
    axis = _only_axis("reduceat", x, axis)
    values = moveaxis(x.astype(step.output, copy=False), axis, 0)
    starts = _checked_starts(indices, x, len(values), step.name)
    end = constant(backend_of(x), packed((1,), INT64), len(values))
    stops = maximum(concatenate([starts, end])[1:], starts + 1)
    output = step.output
    if is_half(output) and step.name in ("add", "multiply"):
        values, step = values.astype(FLOAT32), op_of(step.name, (FLOAT32, FLOAT32), FLOAT32)
    column = (slice(None), *[None] * (x.ndim - 1))
    fold = fold_in_blocks if may_regroup(step, step.output) else fold_in_order
    result = fold(step, values, starts[column] + 1, stops[column], values.take(starts, 0))
    return deliver(contiguous(moveaxis(result, 0, axis), output), out)
