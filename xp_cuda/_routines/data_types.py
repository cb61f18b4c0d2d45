"""Data type functions, and the inspection namespace."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, cast

import numpy as np
import numpy.typing as npt

from xp_cuda._core import dtypes
from xp_cuda._core.annotations import ArrayLike, Casting, DTypeLike, Number
from xp_cuda._core.array import ndarray
from xp_cuda._core.convert import host_array
from xp_cuda._core.device import Device, available_devices, backend_for, device_named
from xp_cuda._core.dtypes import DType, asked_dtype, known_to_numpy, names_bfloat16, promoted
from xp_cuda._core.layout import MAX_DIMENSIONS
from xp_cuda._routines.creation.conversion import asarray
from xp_cuda._routines.math.logic import isscalar


def _dtype_or_scalar(value: Any) -> Any:
    return value.dtype if isinstance(value, ndarray) else known_to_numpy(value)


def astype(
    x: ndarray | np.generic,
    dtype: DTypeLike,
    /,
    *,
    copy: bool = True,
    device: str | Device | None = None,
) -> ndarray:
    """Return `x` as `dtype`. With `copy=False`, `x` itself if nothing has to change."""
    source = host_array(x) if isinstance(x, np.ndarray) else x  # which refuses to drop a mask
    result = asarray(source, asked_dtype(dtype), device=device, copy=copy or None)
    if not (isinstance(x, ndarray) and isscalar(x)):
        return result
    return x if not copy and (x.dtype, x.device) == (result.dtype, result.device) else result[()]


def can_cast(from_: DTypeLike | ndarray, to: DTypeLike, casting: Casting = "safe") -> bool:
    """Tell whether a dtype, or an array's, can be cast to another under a casting rule."""
    return np.can_cast(_dtype_or_scalar(from_), known_to_numpy(to), casting)


def result_type(*arrays_and_dtypes: ArrayLike | DTypeLike) -> DType:
    """Return the dtype that arrays, dtypes and Python scalars promote to."""
    return promoted(*map(_dtype_or_scalar, arrays_and_dtypes))


def isdtype(dtype: DTypeLike, kind: DTypeLike | tuple[DTypeLike, ...]) -> bool:
    """Tell whether a dtype is of a kind, such as "real floating", or of any in a tuple."""
    kinds: tuple[Any, ...] = kind if isinstance(kind, tuple) else (kind,)
    others = tuple([each for each in kinds if not names_bfloat16(each)])
    if not names_bfloat16(dtype):
        return np.isdtype(cast(DType, dtype), others)
    groups = tuple([each for each in others if isinstance(each, str)])
    return np.isdtype(np.float16, groups) or len(others) < len(kinds)


def issubdtype(arg1: DTypeLike, arg2: DTypeLike) -> bool:
    """Tell whether a dtype is another, or is under a class such as `floating`."""
    if names_bfloat16(arg1) and arg2 in (np.floating, np.inexact, np.number):
        return True
    return np.issubdtype(known_to_numpy(arg1), known_to_numpy(arg2))


def min_scalar_type(a: Number | ndarray | npt.ArrayLike, /) -> DType:
    """Return the smallest dtype that holds a scalar's value; for an array, its own dtype."""
    if not isinstance(a, ndarray):
        return np.min_scalar_type(a)
    return a.dtype if a.ndim else np.min_scalar_type(a.get())


def common_type(*arrays: ndarray | np.ndarray | np.generic) -> type[np.inexact[Any]]:
    """Return the inexact scalar type that the arrays have in common. Integers count as float64."""
    return np.common_type(*[np.empty(0, dtypes.numpys_own(x.dtype)) for x in arrays])


@dataclass(frozen=True)
class FloatInfo:
    """`numpy.finfo`, with the Python floats that the standard asks for."""

    bits: int
    dtype: DType
    eps: float
    epsneg: float
    iexp: int
    machep: int
    max: float
    maxexp: int
    min: float
    minexp: int
    negep: int
    nexp: int
    nmant: int
    precision: int
    resolution: float
    smallest_normal: float
    smallest_subnormal: float
    tiny: float


def finfo(dtype: DTypeLike | ndarray | Number) -> FloatInfo:
    """Return the limits of a floating-point dtype, or of an array's."""
    limits = np.finfo(_dtype_or_scalar(dtype))
    values = {name: getattr(limits, name) for name in FloatInfo.__dataclass_fields__}
    return FloatInfo(**{k: v.item() if isinstance(v, np.generic) else v for k, v in values.items()})


def iinfo(int_type: DTypeLike | ndarray) -> np.iinfo[Any]:
    """Return the limits of an integer dtype, or of an array's."""
    return np.iinfo(_dtype_or_scalar(int_type))


class __array_namespace_info__:
    """The standard's inspection API."""

    def capabilities(self) -> dict[str, Any]:
        """Return which of the standard's optional features there are."""
        return {
            "boolean indexing": True,
            "data-dependent shapes": True,
            "max dimensions": MAX_DIMENSIONS,
        }

    def default_device(self) -> Device:
        """Return the device on which this thread creates arrays."""
        return device_named(backend_for(None).name)

    def devices(self) -> tuple[Device, ...]:
        """Return each GPU, and then the CPU."""
        return available_devices()

    def default_dtypes(self, *, device: str | Device | None = None) -> dict[str, DType]:
        """Return the dtype that each kind of value gets when none is named."""
        _check_device(device)
        return {
            "real floating": dtypes.FLOAT64,
            "complex floating": dtypes.COMPLEX128,
            "integral": dtypes.INT64,
            "indexing": dtypes.INT64,
        }

    def dtypes(
        self, *, device: str | Device | None = None, kind: str | tuple[str, ...] | None = None
    ) -> dict[str, DType]:
        """Return the standard's dtypes of a kind. float16 is not among them."""
        _check_device(device)
        return {
            dtype.name: dtype
            for dtype in dtypes.ALL
            if dtype != np.float16 and (kind is None or np.isdtype(dtype, kind))
        }


def _check_device(device: str | Device | None) -> None:
    if device is not None:
        Device(device)
