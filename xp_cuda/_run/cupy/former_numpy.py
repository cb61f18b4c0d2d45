"""The names that NumPy 2 has moved or removed, and CuPy still has."""

import sys
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

import xp_cuda as xp
from xp_cuda._core.annotations import ArrayLike, DTypeLike
from xp_cuda._core.views import array_layout

__all__ = [
    "NAN", "NINF", "NZERO", "PINF", "PZERO", "Inf", "Infinity", "NaN", "alltrue", "asfarray",
    "byte_bounds", "cfloat", "complex_", "cumproduct", "float_", "in1d", "infty", "msort",
    "product", "round_", "row_stack", "singlecomplex", "sometrue", "trapz", "who",
]  # fmt: skip

NAN = NaN = np.nan
PINF = Inf = Infinity = infty = np.inf
NINF, PZERO, NZERO = -np.inf, 0.0, -0.0
float_, singlecomplex = np.float64, np.complex64
cfloat = complex_ = np.complex128

alltrue, sometrue, product, cumproduct = xp.all, xp.any, xp.prod, xp.cumprod
round_, trapz = xp.round, xp.trapezoid


def asfarray(a: ArrayLike, dtype: DTypeLike = np.float64) -> xp.ndarray:
    """Convert to an array of `dtype` if that is inexact, and otherwise of float64."""
    return xp.asarray(a, dtype if np.issubdtype(dtype, np.inexact) else np.float64)


def in1d(
    ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False, invert: bool = False
) -> xp.ndarray:
    """Return `isin`, flattened."""
    return xp.isin(ar1, ar2, assume_unique, invert).ravel()


def row_stack(tup: Sequence[ArrayLike], **options: Any) -> xp.ndarray:
    """The deprecated name of `vstack`."""
    warnings.warn("row_stack is deprecated: use vstack", DeprecationWarning, stacklevel=2)
    return xp.vstack(tup, **options)


def msort(a: ArrayLike) -> xp.ndarray:
    """Sort along the first axis."""
    return xp.sort(a, axis=0)


def byte_bounds(a: xp.ndarray) -> tuple[int, int]:
    """Return the address of an array's first byte, and the one after its last."""
    start, layout = a.data.ptr, array_layout(a)
    return start + layout.low, start + layout.high


def who(vardict: Mapping[str, object] | None = None) -> None:
    """Print the arrays in a dictionary: by default, the caller's globals."""
    names = sys._getframe(1).f_globals if vardict is None else vardict
    arrays = {name: x for name, x in names.items() if isinstance(x, xp.ndarray)}
    if arrays:
        print(f"{'Name':15} {'Shape':16} {'Bytes':16} Type\n{'=' * 59}\n")
    for name, x in arrays.items():
        print(f"{name:15} {' x '.join(map(str, x.shape)):16} {x.nbytes:<16} {x.dtype}")
    print(f"\nUpper bound on total bytes  =       {sum(x.nbytes for x in arrays.values())}")
