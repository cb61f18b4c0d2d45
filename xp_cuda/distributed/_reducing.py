"""Making NCCL's reductions give NumPy's values, for the dtypes and operations where they differ."""

from collections.abc import Callable
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from xp_cuda._core.array import ndarray
from xp_cuda._core.dtypes import real_dtype, widened
from xp_cuda._routines.math.elementwise import isnan
from xp_cuda._routines.sorting.searching import where

Op: TypeAlias = Literal["sum", "prod", "min", "max"]


class Terms(NamedTuple):
    """An array that NCCL can reduce, and how to make the result wanted from its own."""

    array: ndarray
    dtype: str  # as NCCL is to see its elements
    op: str
    restore: Callable[[ndarray], ndarray] | None = None


def terms_for(x: ndarray, op: Op) -> Terms | None:
    """Return None if NCCL has no way to reduce `x`."""
    dtype = x.dtype
    if op not in ("sum", "prod", "min", "max"):
        raise ValueError(f"op must be 'sum', 'prod', 'min' or 'max', not {op!r}")
    if dtype.kind == "b":
        return Terms(x, "uint8", {"sum": "max", "prod": "min"}.get(op, op))
    if dtype.kind == "c":
        return Terms(x, real_dtype(dtype).name, op) if op == "sum" else None
    if dtype.kind in "iu" and dtype.itemsize == 2:
        return Terms(x.astype("int32"), "int32", op, lambda wide: wide.astype(dtype))
    if dtype.kind in "iu" or op in ("sum", "prod"):
        return Terms(x, dtype.name, op)
    # NCCL would drop a NaN. Among integers of the same order, it can be made the extreme.
    floats = x.astype(widened(dtype), copy=False)
    limits = np.iinfo(f"i{floats.itemsize}")
    keys = where(isnan(floats), getattr(limits, op), _flipped(floats.view(limits.dtype)))
    return Terms(
        keys,
        keys.dtype.name,
        op,
        lambda best: _flipped(best).view(floats.dtype).astype(dtype, copy=False),
    )


def _flipped(bits: ndarray) -> ndarray:
    """Turn the bits of floats into integers of the same order, or back."""
    return where(bits < 0, bits ^ np.iinfo(bits.dtype).max, bits)
