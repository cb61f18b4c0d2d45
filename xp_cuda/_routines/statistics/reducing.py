"""What all reductions share: axes, keepdims, empty input, `where=` and `initial=`."""

import math
import operator
from typing import Any

import numpy as np

from xp_cuda._core.array import ndarray
from xp_cuda._core.axes import normalize_axis_index, normalize_axis_tuple
from xp_cuda._core.convert import copied, warn_if_imaginary_part_is_lost
from xp_cuda._core.dtypes import BOOL, DType, kind_of
from xp_cuda._core.layout import Layout, Role, Shape, as_integers, broadcasts_to
from xp_cuda._core.primitives import apply, constant, reduce
from xp_cuda._core.ufunc import as_mask, sparse_among
from xp_cuda._core.views import array_layout, backend_of
from xp_cuda._engine import Reduction
from xp_cuda._routines.math.elementwise import signbit

_IDENTITIES = {
    **dict.fromkeys(("add", "bitwise_or", "bitwise_xor", "gcd", "hypot"), 0),
    **dict.fromkeys(("logical_or", "logical_xor"), False),
    **dict.fromkeys(("logaddexp", "logaddexp2"), -math.inf),
    "bitwise_and": np.int8(-1),  # unlike a Python int, it wraps when it is made unsigned
    "logical_and": True,
    "multiply": 1,
}
REORDERABLE = frozenset({*_IDENTITIES, "fmax", "fmin", "maximum", "minimum"})
"""The ufuncs whose terms may be reduced in any order, as the backends' reductions and scans do."""


def plan(
    name: str, layout: Layout, axis: Any, keepdims: bool, dtype: DType, output: DType
) -> Reduction:
    return Reduction(
        name,
        layout,
        None if axis is None else _axes(name, axis, layout.ndim),
        keepdims,
        dtype,
        output,
    )


def _axes(name: str, axis: Any, ndim: int) -> Shape:
    if isinstance(axis, tuple | range):
        return normalize_axis_tuple(as_integers(axis), ndim)
    if not ndim and operator.index(axis) in (0, -1) and name not in ("mean", "variance"):
        return ()
    return (normalize_axis_index(operator.index(axis), ndim),)


def run(reduction: Reduction, x: ndarray, if_empty: Any, divisor: float = 1.0) -> ndarray:
    if not array_layout(x).size:
        return constant(backend_of(x), reduction.returned, if_empty)
    return reduce(x, reduction, divisor)


def by_method(a: Any, name: str, keepdims: bool, initial: Any, where: Any) -> Any:
    """Return a sparse array's method for a reduction, or None for any other array."""
    if type(a) is ndarray or sparse_among([a]) is None:
        return None
    if keepdims or initial is not None or where is not True:
        raise TypeError(f"the {name} of a sparse array takes no keepdims, initial or where")
    return getattr(a, name)


def mask_for(where: Any, x: ndarray) -> ndarray:
    mask = as_mask(where, backend_of(x))
    if not broadcasts_to(mask.shape, x.shape):
        raise ValueError(f"where= has shape {mask.shape}, which does not broadcast to {x.shape}")
    return mask


def check_start(name: str, start: Any, terms: int, where: Any) -> None:
    """Refuse a reduction that may have no terms, unless it has a value to start from."""
    if start is None and where is not True:
        raise ValueError(
            f"reduction operation {name!r} does not have an identity, "
            "so to use a where mask one has to specify 'initial'"
        )
    if start is None and not terms:
        raise ValueError(f"zero-size array to reduction operation {name} which has no identity")


def reduce_with(
    name: str, x: ndarray, axis: Any, dtype: DType, keepdims: bool, initial: Any, where: Any
) -> ndarray:
    """Reduce with the ufunc of that name, one of REORDERABLE."""
    layout = array_layout(x)
    if initial is None and where is True and layout.size and layout.dtype.kind != "c":
        return reduce(x, plan(name, layout, axis, bool(keepdims), dtype, dtype))
    start = _IDENTITIES.get(name, initial)
    warn_if_imaginary_part_is_lost(layout.dtype, dtype)
    if where is not True:
        check_start(name, start, 1, where)
        x = apply("where", (BOOL, dtype, dtype), dtype, mask_for(where, x), x, start)
    reduction = plan(name, array_layout(x), axis, bool(keepdims), dtype, dtype)
    check_start(name, start, reduction.terms, True)
    result = run(reduction, x, 0 if start is None else start)
    if initial is None:
        return result
    if name == "add" and kind_of(dtype) in "fc" and _has_negative_zero(initial):
        result = _with_negative_zeros(result, x, axis, keepdims, where)
    return apply(name, (dtype, dtype), dtype, result, initial)


def _has_negative_zero(value: Any) -> bool:
    parts = (value.real, value.imag) if isinstance(value, float | complex | np.inexact) else ()
    return any(part == 0 and np.signbit(part) for part in parts)


def _with_negative_zeros(
    total: ndarray, x: ndarray, axis: Any, keepdims: bool, where: Any
) -> ndarray:
    """A backend's sum starts from +0.0, and so loses the sign where every term is -0.0."""
    if total.dtype.kind == "c":
        parts = [
            _with_negative_zeros(*pair, axis, keepdims, where)
            for pair in ((total.real, x.real), (total.imag, x.imag))
        ]
        total = copied(total, array_layout(total).with_role(Role.WRITABLE))
        total.real, total.imag = parts
        return total
    negative = reduce_with("logical_and", signbit(x.real), axis, BOOL, keepdims, None, where)
    return apply(
        "where", (BOOL, total.dtype, total.dtype), total.dtype, negative, -abs(total), total
    )
