"""Bringing values to the device and back, by pandas' rules for casts and for missing values."""

from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like, is_scalar
from pandas.core.construction import extract_array
from pandas.core.dtypes.cast import LossySetitemError, find_result_type, np_can_hold_element
from pandas.errors import IntCastingNaNError

import xp_cuda as xp
from xp_cuda._core.dtypes import DType
from xp_cuda._core.transfer import note_implicit_download

_WIDEST = {"b": 1, "i": 8, "u": 8, "f": 8, "c": 16}


def is_number(value: object) -> bool:
    if isinstance(value, np.generic):
        return is_numeric(value.dtype)
    return isinstance(value, int | float | complex)


def is_numeric(dtype: object) -> bool:
    """Tell whether this is a NumPy dtype that a column on the device can have."""
    return isinstance(dtype, np.dtype) and 0 < dtype.itemsize <= _WIDEST.get(dtype.kind, 0)


def is_on_device(value: object) -> bool:
    return isinstance(value, xp.ndarray) or hasattr(value, "_as_device_array")


def may_be_missing(x: xp.ndarray) -> bool:
    return x.dtype.kind in "fc"


def downloaded(
    x: xp.ndarray, what: str = "an xp_cuda column", advice: str = "That work runs on the CPU."
) -> np.ndarray:
    """Return a copy for pandas, under the transfer policy."""
    if x.size:
        note_implicit_download(x.nbytes, f"Giving {what} to pandas", lambda: advice)
    return x.get()


def cast(x: xp.ndarray, dtype: DType) -> xp.ndarray:
    if dtype.kind in "iu" and may_be_missing(x) and not xp.isfinite(x).all():
        raise IntCastingNaNError(f"Cannot convert non-finite values (NA or inf) to {dtype}")
    return x.astype(dtype, copy=False)


def _on_host(data: Any, dtype: DType | None) -> np.ndarray:
    """Return a sequence as a NumPy array: of `dtype`, unless it is one of numbers already."""
    if is_numeric(getattr(data, "dtype", None)):
        return np.asarray(data)
    if not is_list_like(data):
        raise TypeError(f"expected a sequence of numbers, not {type(data).__name__}")
    if isinstance(data, range):
        return np.arange(data.start, data.stop, data.step)
    if hasattr(data, "dtype") and data.dtype != object:
        series = pd.Series(data, copy=False)
        return np.asarray(series if dtype is None else series.astype(dtype))
    missing = False if dtype is not None and dtype.kind == "b" else np.nan
    items = [missing if item is None or item is pd.NA else item for item in data]
    if dtype is not None and hasattr(data, "dtype"):  # a cast, which also reads text
        return np.asarray(pd.Series(items, dtype=object).astype(dtype))
    return np.asarray(pd.Series(items, dtype=dtype if items or dtype else float))


def column_of(data: Any, dtype: DType | None) -> xp.ndarray:
    """Return a sequence as a vector on the device, which is shared if it is one already."""
    if not is_on_device(data):
        data = _on_host(data, dtype)
        if not is_numeric(data.dtype):
            raise TypeError(f"an xp_cuda column holds numbers or bools, not {data.dtype}")
    x = xp.asarray(data)
    if x.ndim != 1:
        raise ValueError(f"an xp_cuda column must be 1-dimensional, not of shape {x.shape}")
    return x if dtype is None else cast(x, dtype)


def operand(value: Any, like: xp.ndarray) -> Any:
    """Return a number as it is, numbers as an array beside `like`, and None for anything else."""
    if is_on_device(value):
        return xp.asarray(value)
    if is_number(value):
        return value
    value = extract_array(value, extract_numpy=True, extract_range=True)
    if isinstance(value, list | tuple | range):
        value = _on_host(value, None)
    if not (isinstance(value, np.ndarray) and is_numeric(value.dtype)):
        return None
    return xp.asarray(value, device=like.device) if value.ndim else value[()]


def _is_held_exactly(number: Any, dtype: DType) -> bool:
    """Tell whether a dtype has this very number. Python compares an int and a float exactly."""
    try:
        with np.errstate(all="ignore"):
            held = dtype.type(number).item()
    except (TypeError, ValueError, OverflowError):
        return False
    return bool(held == number or (held != held and number != number))


def matchable(values: Any, x: xp.ndarray) -> xp.ndarray:
    """Return those of some values that an element of `x` could equal, in its dtype."""
    given = operand(values, x) if hasattr(values, "dtype") else None
    if given is None:
        numbers = [n.item() if isinstance(n, np.generic) else n for n in values if is_number(n)]
        numbers = [n for n in numbers if _is_held_exactly(n, x.dtype)]
        return xp.asarray(numbers, x.dtype, device=x.device)
    alike: xp.ndarray = given.astype(x.dtype)
    is_exact = (alike == given) & (alike.astype(given.dtype) == given)
    return alike[is_exact | ((alike != alike) & (given != given))]


def _invalid(value: Any, dtype: DType) -> TypeError:
    shown = f"'{value}'" if is_scalar(value) else f"of type {type(value).__name__}"
    return TypeError(f"Invalid value {shown} for dtype 'xp_cuda[{dtype}]'")


def _filler(value: Any, like: xp.ndarray) -> Any:
    """Like `operand`, for a value to be stored. Whatever means a missing number is NaN."""
    if value is None or value is pd.NA:
        return np.nan
    filler = operand(value, like)
    if filler is None and is_list_like(value) and np.ndim(value) == 1:  # objects, or nullable
        filler = operand(list(value), like)
    if filler is None:
        raise _invalid(value, like.dtype)
    return filler


def fits(filler: Any, dtype: DType) -> bool:
    if isinstance(filler, xp.ndarray):
        if filler.dtype == dtype or not filler.size:
            return True
        if dtype.kind == "b" or (filler.dtype.kind == "c" and dtype.kind != "c"):
            return False
        stored = filler.astype(dtype)
        return bool(((stored == filler) | ((stored != stored) & (filler != filler))).all())
    if isinstance(filler, bool | np.bool_):
        return True
    try:
        np_can_hold_element(dtype, filler)
    except LossySetitemError:
        return False
    return True


def storable(value: Any, x: xp.ndarray) -> Any:
    """Return what to assign to part of `x`. A value that would be changed by that is refused."""
    filler = _filler(value, x)
    if not fits(filler, x.dtype):
        raise _invalid(value, x.dtype)
    return filler


def brings_missing(value: Any, x: xp.ndarray) -> bool:
    """Tell whether `x` has integers, and could store a value but for those that it is missing."""
    if x.dtype.kind not in "iu":
        return False
    filler = _filler(value, x)
    if not isinstance(filler, xp.ndarray):
        return bool(filler != filler)
    missing = filler != filler
    return bool(missing.any()) and fits(xp.where(missing, 0, filler), x.dtype)


def were_bools(x: xp.ndarray) -> bool:
    """Tell whether floats are what bools become to hold missing values."""
    return x.dtype == float and bool(((x == 0) | (x == 1) | (x != x)).all())


def widened_for(value: Any, x: xp.ndarray) -> tuple[xp.ndarray, xp.ndarray]:
    """Return `x` and a value in one dtype, which is that of `x` if the value fits."""
    filler, dtype = _filler(value, x), x.dtype
    if not fits(filler, dtype):
        if isinstance(filler, xp.ndarray):
            dtype = np.result_type(dtype, filler.dtype)
        else:  # where pandas would turn bools into objects, they count as numbers
            dtype = find_result_type(np.dtype(int) if dtype.kind == "b" else dtype, filler)
    if not is_numeric(dtype):
        raise _invalid(value, x.dtype)
    return x.astype(dtype, copy=False), xp.asarray(filler, dtype, device=x.device)


def replaced(x: xp.ndarray, places: xp.ndarray, value: Any = None) -> xp.ndarray:
    """Return a copy with a value at a mask's places. It is widened only if there are any."""
    wide, filler = widened_for(value, x)
    if wide.dtype != x.dtype and not places.any():
        return x.copy()
    return xp.where(places, filler, wide)
