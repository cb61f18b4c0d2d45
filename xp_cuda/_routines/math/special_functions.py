"""The special functions that NumPy has at its top level."""

from __future__ import annotations

import math

from xp_cuda._core.annotations import ArrayLike
from xp_cuda._core.array import ndarray
from xp_cuda._core.convert import as_array
from xp_cuda._core.dtypes import FLOAT64, kind_of
from xp_cuda._core.primitives import apply
from xp_cuda._routines.math.elementwise import sin
from xp_cuda._routines.sorting.searching import where


def sinc(x: ArrayLike) -> ndarray:
    """Return `sin(pi * x) / (pi * x)`, which is one at zero."""
    phase = math.pi * as_array(x)
    return where(phase == 0, 1, sin(phase) / phase)


def i0(x: ArrayLike) -> ndarray:
    """Return the modified Bessel function of the first kind and order zero."""
    x = as_array(x)
    if x.dtype.kind == "c":
        raise TypeError("i0 not supported for complex values")
    dtype = x.dtype if kind_of(x.dtype) == "f" else FLOAT64
    return apply("i0", (FLOAT64,), dtype, x)
