"""Makes the operators and methods of ndarray that only spell a function of the namespace."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

# As in array.py, its attributes are looked up when a method is called.
import xp_cuda as xp
from xp_cuda._core.layout import Role

if TYPE_CHECKING:
    from xp_cuda._core.array import ndarray

_Binary = Callable[["ndarray", Any], "ndarray"]


def operator_of(name: str) -> _Binary:
    def forward(self: ndarray, other: Any, /) -> ndarray:
        result: ndarray = getattr(xp, name)._operate(self, other)
        return result

    return forward


def operators_of(name: str) -> tuple[_Binary, _Binary, _Binary]:
    def reflected(self: ndarray, other: Any, /) -> ndarray:
        result: ndarray = getattr(xp, name)._operate(other, self)
        return result

    def in_place(self: ndarray, other: Any, /) -> ndarray:
        out = None if self._view[2].role is Role.SCALAR else self
        result: ndarray = getattr(xp, name)._operate(self, other, out)
        return result

    return operator_of(name), reflected, in_place


def method_of(name: str) -> Callable[..., ndarray]:
    def method(self: ndarray, /, *args: Any, **kwargs: Any) -> ndarray:
        result: ndarray = getattr(xp, name)(self, *args, **kwargs)
        return result

    method.__name__ = name
    method.__doc__ = f"See `xp_cuda.{name}`."
    return method
