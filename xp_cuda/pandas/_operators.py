"""Operators, where pandas' answer is not NumPy's."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

import xp_cuda as xp
from xp_cuda.pandas._values import were_bools

_LOGICAL = (operator.and_, operator.or_, operator.xor)


def _kind(value: Any) -> str:
    return (value.dtype if isinstance(value, xp.ndarray) else np.result_type(value)).kind


def _truth(value: Any) -> Any:
    return value if _kind(value) == "b" else (value != 0) & (value == value)


def _logical(op: Callable[..., Any], left: Any, right: Any) -> Any:
    """A shifted or aligned mask has missing values. On the left they give False, as in pandas."""
    kinds = {_kind(left), _kind(right)}
    if "b" not in kinds and not all(
        isinstance(x, xp.ndarray) and were_bools(x) for x in (left, right)
    ):
        return op(left, right)
    if kinds & {"f", "c"}:
        return op(_truth(left), _truth(right)) & (left == left)
    return op(left, right).astype(bool, copy=False)


def _integer_division(op: Callable[..., Any], left: Any, right: Any) -> Any:
    """A zero divisor makes the result floats, with an infinity or NaN where NumPy has zero."""
    result, by_zero = op(left, right), right == 0
    if not (result.size and np.any(by_zero)):
        return result
    undefined = xp.true_divide(left, right).astype(float) if op is operator.floordiv else np.nan
    return xp.where(by_zero, undefined, result.astype(float))


def operate(op: Callable[..., Any], left: Any, right: Any) -> Any:
    """Apply a binary operator to two vectors, or to a vector and a number."""
    if op is divmod:
        return operate(operator.floordiv, left, right), operate(operator.mod, left, right)
    if op in _LOGICAL:
        return _logical(op, left, right)
    if op in (operator.floordiv, operator.mod) and {_kind(left), _kind(right)} <= set("biu"):
        return _integer_division(op, left, right)
    return op(left, right)
