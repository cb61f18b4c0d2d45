"""The fourteen dtypes, which are NumPy's own."""

from collections.abc import Callable
from functools import cache, partial
from operator import mul
from typing import Any, TypeAlias

import numpy as np

from xp_cuda._core.call_site import warn
from xp_cuda._engine import DTYPES

DType: TypeAlias = np.dtype[Any]

BOOL: DType = np.dtype("bool")
INT64: DType = np.dtype("int64")
UINT64: DType = np.dtype("uint64")
FLOAT16: DType = np.dtype("float16")
FLOAT32: DType = np.dtype("float32")
FLOAT64: DType = np.dtype("float64")
COMPLEX128: DType = np.dtype("complex128")

ALL: tuple[DType, ...] = DTYPES

# Aliases (longlong) and the other byte order map to one object per dtype.
_CANONICAL = {spelling: dtype for dtype in ALL for spelling in (dtype, dtype.newbyteorder())}
_DTYPE_METACLASS: Any = type(np.dtype)


def asked_dtype(spec: Any) -> DType:
    """Like `numpy.dtype`, which would take a class such as `Float32DType` for `object`."""
    dtype: DType = np.dtype((spec.type or spec) if type(spec) is _DTYPE_METACLASS else spec)
    return dtype


def as_dtype(spec: Any) -> DType:
    """Return the dtype that a caller asks for. Warn if its byte order cannot be had."""
    asked = asked_dtype(spec)
    dtype = native_dtype(asked)
    if not asked.isnative:
        warn(
            f"xp_cuda holds {asked.str!r} in native byte order, as {dtype}. An array that is "
            "created or cast so has that order in its tobytes() and tofile(), but one that is "
            f"derived from it may not: to be sure, write x.get().astype({asked.str!r})"
        )
    return dtype


def native_dtype(dtype: DType) -> DType:
    """Return the dtype that holds the values of some data, or raise TypeError if there is none."""
    try:
        return _CANONICAL[dtype]
    except KeyError:
        raise TypeError(
            f"xp_cuda does not support dtype {dtype}: arrays hold bool, 8- to 64-bit integers, "
            "float16, float32, float64, complex64 or complex128"
        ) from None


def check_cast(source: DType, target: DType, casting: Any, what: str = "array data") -> None:
    if not np.can_cast(source, target, casting):
        raise TypeError(
            f"Cannot cast {what} from {source!r} to {target!r} according to the rule {casting!r}"
        )


def real_dtype(dtype: DType) -> DType:
    """Return the dtype of the real part."""
    return np.dtype(f"f{dtype.itemsize // 2}") if dtype.kind == "c" else dtype


def complex_dtype(dtype: DType) -> DType:
    """Return the narrowest complex dtype that holds `dtype`."""
    return np.promote_types(dtype, np.complex64)


def accumulator_dtype(dtype: DType) -> DType:
    """Return the dtype that sums and products are carried in: double precision for any float."""
    return np.promote_types(dtype, FLOAT64) if dtype.kind in "fc" else dtype


@cache
def exact_cast(kind: type, dtype: DType) -> Callable[[Any], Any] | None:
    """Return a multiplication by one, where it casts a Python number as NumPy's slower ways do."""
    exact = dtype.kind in {int: "fiu", float: "f"}.get(kind, "")
    return partial(mul, dtype.type(1)) if exact else None


def scalar_cast(kind: type, dtype: DType) -> Callable[[Any], Any]:
    """Return what turns a scalar of some type into an operand of a loop over `dtype`."""
    if dtype.kind in {float: "iu", complex: "iuf"}.get(kind, ""):
        return lambda value: np.asarray(value).astype(dtype)[()]  # only `casting="unsafe"` asks
    return exact_cast(kind, dtype) or dtype.type
