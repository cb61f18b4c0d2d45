"""Makes the methods of ndarray that only spell a function of the namespace."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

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
