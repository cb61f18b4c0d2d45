"""Checking parameters where they already are: only those on a device cost a wait."""

from typing import Any

import numpy as np

from xp_cuda._core.array import ndarray
from xp_cuda._core.call_site import warn
from xp_cuda._core.convert import as_array, host_array
from xp_cuda._core.dtypes import FLOAT64, INT64, SCALAR_TYPES, DType, check_cast, kind_of
from xp_cuda._core.foreign import is_foreign_gpu_array
from xp_cuda._core.layout import Shape, as_shape, broadcast_shapes, broadcasts_to


def in_place(value: Any, dtype: DType | None = None) -> Any:
    """Return device data as one of our arrays, and host data as one of NumPy's."""
    if isinstance(value, ndarray) or is_foreign_gpu_array(value):
        return as_array(value)
    if isinstance(value, np.ndarray) and type(value) is not np.ndarray and np.ma.is_masked(value):
        warn("a random draw drops the mask of a masked array: pass x.filled(v) or x.compressed()")
    host = host_array(value, dtype, strip=True)  # as NumPy's generators do
    return as_array(value) if host is None else host


def _converted(value: Any, dtype: DType) -> Any:
    # Python's numbers convert by value, and arrays only if that is safe.
    array = in_place(value, None if hasattr(value, "dtype") else dtype)
    if array.ndim or kind_of(array.dtype) not in "uf":
        check_cast(array.dtype, dtype, "safe")
    return array.astype(dtype, copy=False)


def reals(value: Any) -> Any:
    return np.float64(value) if type(value) is float else _converted(value, FLOAT64)


def counts(value: Any) -> Any:
    return _converted(value, INT64)


def refuse(fault: Any, message: str) -> None:
    if fault if type(fault) in SCALAR_TYPES else fault.any():
        raise ValueError(message)


def positive(name: str, value: Any) -> Any:
    x = reals(value)
    refuse(x <= 0, f"{name} <= 0")
    return x


def non_negative(name: str, value: Any) -> Any:
    x = reals(value)
    refuse(x < 0, f"{name} < 0")
    return x


def natural(name: str, value: Any) -> Any:
    x = counts(value)
    refuse(x < 0, f"{name} < 0")
    return x


def probability(name: str, value: Any, interval: str = "[0, 1]") -> Any:
    x = reals(value)
    above = x >= 0 if interval[0] == "[" else x > 0
    below = x <= 1 if interval[-1] == "]" else x < 1
    refuse(~(above & below), f"{name} is outside {interval} or is NaN")
    return x


def batch_shape(size: Any, *shapes: Shape) -> Shape:
    """Return `size` as a shape that the parameters' shapes broadcast to; for None, the least."""
    if size is None:
        return broadcast_shapes(*shapes)
    shape = as_shape(size)
    for other in shapes:
        if other and not broadcasts_to(other, shape):
            raise ValueError(f"shape mismatch: a parameter of shape {other} with size {shape}")
    return shape
