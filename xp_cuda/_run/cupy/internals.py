"""The few of CuPy's private names that libraries such as cuCIM import."""

import math

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

import xp_cuda as xp
from xp_cuda import ElementwiseKernel, RawKernel, RawModule, ReductionKernel, ndarray
from xp_cuda._core.annotations import ArrayLike, Axes, DTypeLike
from xp_cuda._run.cupy.namespace import clear_memo, memoize

__all__ = [
    "ElementwiseKernel", "PerformanceWarning", "RawKernel", "RawModule", "ReductionKernel",
    "_ndarray_argwhere", "_normalize_axis_index", "_normalize_axis_indices", "clear_memo",
    "elementwise_copy", "get_typename", "memoize", "ndarray", "prod",
]  # fmt: skip

PerformanceWarning = xp.TransferWarning
_ndarray_argwhere, _normalize_axis_index, prod = xp.argwhere, normalize_axis_index, math.prod

_C_TYPES = {
    "bool": "bool", "int8": "signed char", "int16": "short", "int32": "int", "int64": "long long",
    "uint8": "unsigned char", "uint16": "unsigned short", "uint32": "unsigned int",
    "uint64": "unsigned long long", "float16": "float16", "float32": "float", "float64": "double",
    "bfloat16": "bfloat16", "complex64": "complex<float>", "complex128": "complex<double>",
}  # fmt: skip


def get_typename(dtype: DTypeLike) -> str:
    """Return what a kernel's code calls a dtype."""
    return _C_TYPES[np.dtype(dtype).name]


def _normalize_axis_indices(
    axes: Axes | None, ndim: int, sort_axes: bool = True
) -> tuple[int, ...]:
    found = tuple(range(ndim)) if axes is None else normalize_axis_tuple(axes, ndim)  # type: ignore[arg-type]
    return tuple(sorted(found)) if sort_axes else found


def elementwise_copy(source: ArrayLike, out: ndarray | None = None) -> ndarray:
    """Copy values, converting them to the dtype of `out`."""
    if out is None:
        return xp.array(source)
    xp.copyto(out, source, "unsafe")
    return out
