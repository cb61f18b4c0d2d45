"""Evaluates an expression with NumPy, one operation at a time."""

from collections.abc import Callable
from functools import partial
from itertools import starmap
from operator import setitem
from typing import Any

import numpy as np

from xp_cuda._backends.cpu import folds, minimum_trees, special
from xp_cuda._backends.cpu.counting import range_sum
from xp_cuda._backends.cpu.lookups import checked_position
from xp_cuda._backends.cpu.memory import as_numpy, view_at
from xp_cuda._backends.cpu.random_pcg import PCG_FUNCTIONS
from xp_cuda._backends.cpu.random_samplers import RANDOM_FUNCTIONS
from xp_cuda._core.backend import Expression, Op, Region
from xp_cuda._core.dtypes import DType, is_half, kind_of
from xp_cuda._core.folds import Fold
from xp_cuda._core.layout import Layout, Role
from xp_cuda._engine import Context


def evaluate(expression: Expression, context: Context) -> list[np.ndarray]:
    """Write the expression's outputs, and return its results."""
    inputs, scalars = iter(expression.inputs), iter(expression.scalars)
    values: list[Any] = []
    for step in expression.steps:
        if type(step) is Layout:
            region = next(inputs)
            values.append(region if step.role is Role.TABLE else as_numpy(region))
        elif type(step) is tuple:
            op, *positions = step
            args = [cast(values[p], dtype) for p, dtype in zip(positions, op.inputs, strict=True)]
            function = _function(op)
            if isinstance(op, Fold):
                function = partial(function, op.step, step_function(op.step), cast)
            values.append(cast(function(*args), op.output))
        else:
            values.append(next(scalars))
    stores = zip(expression.stores, expression.outputs, strict=True)
    writes = starmap(
        setitem, [(as_numpy(out), ..., cast(values[k], out[2].dtype)) for k, out in stores]
    )
    context.launches += 1
    any(writes)  # like a kernel, they cannot be interrupted half way
    return [np.broadcast_to(values[position], expression.shape) for position in expression.results]


def _function(op: Op) -> Callable[..., Any]:
    return _FUNCTIONS.get(op.name) or special.find(op.name) or getattr(np, op.name)


def step_function(step: Op) -> Callable[..., Any]:
    """Prefer NumPy's own ufunc, which can accumulate: on integers, ours do not depart from it."""
    return _function(step) if kind_of(step.output) == "f" else getattr(np, step.name)


def cast(value: Any, dtype: DType) -> Any:
    if type(value) is tuple:  # a table
        return value
    value = np.asarray(value)
    if value.dtype.kind == "c" and dtype.kind not in "cb":
        value = value.real
    elif is_half(value.dtype) and dtype.kind in "iu":  # or bfloat16 would not wrap, as on a GPU
        value = value.astype(np.float32)
    return value.astype(dtype, copy=False)


def _addressed(table: Region, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return a view with an element at every byte of the table, and the offsets' places in it."""
    memory, start, layout = table
    length = layout.high - layout.low - layout.dtype.itemsize + 1
    every_byte = view_at(memory.ptr + start + layout.low, (length,), (1,), layout.dtype)
    return every_byte, offsets - layout.low


def _load(table: Region, offsets: np.ndarray) -> Any:
    every_byte, places = _addressed(table, offsets)
    return every_byte[places]


def _take(table: Region, offsets: np.ndarray, mailbox: np.ndarray, *axes: np.ndarray) -> Any:
    for index, length, stride in zip(axes[::3], axes[1::3], axes[2::3], strict=True):
        offsets = offsets + stride * checked_position(index, length, mailbox)
    return _load(table, offsets)


def _roll(table: Region, offsets: np.ndarray, *axes: np.ndarray) -> Any:
    for place, cut, length, stride in zip(*[axes[k::4] for k in range(4)], strict=True):
        offsets = offsets + ((place + cut) % length - place) * stride
    return _load(table, offsets)


def _store(table: Region, offsets: np.ndarray, values: np.ndarray, enabled: np.ndarray) -> bool:
    every_byte, places = _addressed(table, offsets)
    places, values, enabled = np.broadcast_arrays(places, values, enabled)
    every_byte[places[enabled]] = values[enabled]
    return True


def _store_max(table: Region, offsets: np.ndarray, values: np.ndarray) -> bool:
    np.maximum.at(as_numpy(table), offsets // table[2].dtype.itemsize, values)
    return True


def _horner(table: Region, count: np.ndarray, x: np.ndarray, total: np.ndarray) -> Any:
    for coefficient in as_numpy(table)[: int(count)]:
        total = total * x + coefficient
    return total


def _search(side: Any, table: Region, length: np.ndarray, values: np.ndarray) -> Any:
    return np.searchsorted(as_numpy(table)[: int(length)], values, side)


# The next five depart from NumPy's ufuncs, for the special values that the standard lists.


def _power(x: np.ndarray, y: np.ndarray) -> Any:
    if x.dtype.kind == "i":
        return np.power(x, np.maximum(y, 0))  # negative only where `where=` discards the result
    result = np.power(x, y)
    if kind_of(x.dtype) != "f":
        return result
    return np.where((y == 0.5) & ((x == 0) | np.isinf(x)), np.abs(x), result)


def _floor_divide(x: np.ndarray, y: np.ndarray) -> Any:
    result = np.floor_divide(x, y)
    return np.where(np.isinf(x) | np.isinf(y), x / y, result) if kind_of(x.dtype) == "f" else result


def _expm1(x: np.ndarray) -> Any:
    if x.dtype.kind != "c":
        return np.expm1(x)
    near = np.where(x == 0, np.abs(x), np.expm1(x))
    return np.where(np.isfinite(x) & (np.abs(x.real) < 1), near, np.exp(x) - 1)


def _sign(x: np.ndarray) -> Any:
    return (
        np.where(np.isnan(x), complex(np.nan, np.nan), np.sign(x))
        if x.dtype.kind == "c"
        else np.sign(x)
    )


def _tanh(x: np.ndarray) -> Any:
    result = np.asarray(np.tanh(x))
    if x.dtype.kind == "c":
        np.copysign(0, x.imag, out=result.imag, where=np.isinf(x.real))
    return result


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **folds.FUNCTIONS,
    **minimum_trees.FUNCTIONS,
    **PCG_FUNCTIONS,
    **RANDOM_FUNCTIONS,
    "copy": np.asarray,
    "expm1": _expm1,
    "floor_divide": _floor_divide,
    "horner": _horner,
    "load": _load,
    "position": checked_position,
    "power": _power,
    "range_sum": range_sum,
    "roll": _roll,
    "search_left": partial(_search, "left"),
    "search_right": partial(_search, "right"),
    "sign": _sign,
    "store": _store,
    "store_max": _store_max,
    "take": _take,
    "tanh": _tanh,
}
