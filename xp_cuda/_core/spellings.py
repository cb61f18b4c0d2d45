"""Makes the methods of ndarray that only spell a function of the namespace."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

# As in array.py, its attributes are looked up when a method is called.
import xp_cuda as xp

if TYPE_CHECKING:
    from xp_cuda._core.array import ndarray


def method_of(name: str) -> Callable[..., ndarray]:
    def method(self: ndarray, /, *args: Any, **kwargs: Any) -> ndarray:
        result: ndarray = getattr(xp, name)(self, *args, **kwargs)
        return result

    method.__name__ = name
    method.__doc__ = f"See `xp_cuda.{name}`."
    return method


def truth_method(name: str) -> Callable[..., ndarray]:
    """Return `all` or `any`. NumPy's methods take a `dtype` before `out`, unlike its functions."""
    spelled = method_of(name)

    @functools.wraps(spelled, updated=())
    def method(self: ndarray, /, *args: Any, dtype: Any = None, **kwargs: Any) -> ndarray:
        keepdims_is_third = len(args) == 3 and isinstance(args[2], int)
        if len(args) > 1 and not (isinstance(args[1], xp.ndarray) or keepdims_is_third):
            dtype, args = args[1], (args[0], *args[2:])
        if dtype is not None and np.dtype(dtype) != bool:
            raise TypeError(f"{name}() computes in bool, not in {np.dtype(dtype)}")
        return spelled(self, *args, **kwargs)

    return method
