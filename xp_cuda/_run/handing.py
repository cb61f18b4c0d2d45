"""Turning the arguments of a call into what NumPy's users would have passed."""

import copy
import functools
import operator
import pkgutil
import sys
from collections.abc import Callable
from types import EllipsisType, FunctionType, GeneratorType, MethodType, NoneType
from typing import Any

import numpy as np

import xp_cuda as xp
from xp_cuda._core import dtypes
from xp_cuda._core.call_site import users_line
from xp_cuda._core.lending import lend
from xp_cuda._core.transfer import note_implicit_download
from xp_cuda._core.views import is_scalar
from xp_cuda._run import array_class
from xp_cuda._run.rewriting import HOOKS

HOST_TYPES: set[type] = {
    *(bool, int, float, complex, str, bytes, range, NoneType, EllipsisType, np.ndarray),
    *(dtype.type for dtype in dtypes.ALL),
}
"""Types whose values never hold anything of ours."""

_CONTAINERS = (list, tuple, dict, set, frozenset)


def is_ours(value: Any) -> bool:
    """Tell whether a class or a function is defined by xp_cuda."""
    return str(getattr(value, "__module__", "")).partition(".")[0] == "xp_cuda"


def is_the_users(module: str) -> bool:
    return HOOKS in getattr(sys.modules.get(module), "__dict__", ())


def name_of(function: Any) -> str:
    name = getattr(function, "__qualname__", None) or getattr(function, "__name__", None)
    return str(name or type(function).__name__)


def their_ufunc(ufunc: xp.ufunc) -> Any:
    if isinstance(ufunc._function, np.ufunc):
        return ufunc._function
    return pkgutil.resolve_name(f"scipy.special:{ufunc.__name__}")


def reduced_as_theirs(value: Any, protocol: int) -> tuple[Any, ...]:
    """Pickle one of our objects as its counterpart, which plain Python can open."""
    return copy.copy, (Handover().converted(value),)


class _Callback:
    """A function of the user's, as a library calls it: it returns NumPy's arrays and scalars."""

    def __init__(self, function: Callable[..., Any]) -> None:
        functools.update_wrapper(self, function)
        self.__wrapped__ = function

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        function = self.__wrapped__
        return Handover().of(function(*args, **kwargs), f"The result of {name_of(function)}")

    def __getattr__(self, name: str) -> Any:
        if name == "__wrapped__":
            raise AttributeError(name)
        return getattr(self.__wrapped__, name)  # older libraries read `__code__`

    def __repr__(self) -> str:
        return repr(self.__wrapped__)

    def __reduce__(self) -> tuple[Any, ...]:
        return copy.copy, (self.__wrapped__,)

    def __deepcopy__(self, memo: object) -> "_Callback":
        return self


def _items(container: Any) -> Any:
    return [*container, *container.values()] if isinstance(container, dict) else container


def _are_same(first: Any, second: Any) -> bool:
    return len(first) == len(second) and all(map(operator.is_, first, second))


def _refill(container: list[Any] | dict[Any, Any], items: list[Any]) -> None:
    """The inverse of `_items`."""
    container.clear()
    if isinstance(container, list):
        container += items
        return
    for key, value in zip(items, items[len(items) // 2 :], strict=False):
        container[key] = value


class Handover:
    """Converts values. An array is lent, so what is written to its copy is carried back."""

    def __init__(self, callbacks: bool = False) -> None:
        self._callbacks = callbacks
        self._converted: dict[int, Any] = {}
        self._originals: dict[int, Any] = {}  # by the id of what each became
        self._copies: list[tuple[Any, list[Any]]] = []  # of lists and dicts, with their items
        self._nbytes, self._site = 0, ""
        self.arrays: list[tuple[np.ndarray, Any]] = []
        """Each array that was handed over, and what the caller passed for it."""

    def of(self, value: Any, purpose: str) -> Any:
        """Convert a value, and count that as one implicit download, unless it is all scalars."""
        converted = self.converted(value)
        if self._nbytes:
            note_implicit_download(self._nbytes, purpose, site=self._site)
        return converted

    def converted(self, value: Any) -> Any:
        """Convert a value, explicitly."""
        kind = type(value)
        if kind in HOST_TYPES:
            if kind is np.ndarray:
                self.arrays.append((value, value))
            return value
        if id(value) not in self._converted:
            self._converted[id(value)] = value  # in case it contains itself
            self._converted[id(value)] = converted = self._counterpart(value)
            self._originals[id(converted)] = value
        return self._converted[id(value)]

    def _counterpart(self, value: Any) -> Any:
        kind = type(value)
        if issubclass(kind, xp.ndarray):
            return self._array(value)
        if issubclass(kind, _CONTAINERS) and not hasattr(kind, "shape"):  # SciPy's DOK is a dict
            return self._container(value)
        if value is array_class.ndarray:
            return np.ndarray
        if kind is slice:
            return slice(*map(self.converted, (value.start, value.stop, value.step)))
        if kind in (zip, map) or (kind is GeneratorType and value.__name__ == "<genexpr>"):
            return (Handover().of(item, "Iterating for a library") for item in value)
        if kind is FunctionType or kind is MethodType:
            may_give_ours = HOOKS in getattr(value, "__globals__", ()) or is_ours(value)
            return _Callback(value) if self._callbacks and may_give_ours else value
        if issubclass(kind, np.ndarray):
            self.arrays.append((value, value))
        if (draws := sys.modules.get("xp_cuda.random._draws")) and issubclass(kind, draws.Source):
            return value._host()
        return self._object(value) if is_ours(kind) else value

    def _array(self, array: xp.ndarray) -> Any:
        if is_scalar(array):
            return array.get()[()]
        self._nbytes += array.nbytes
        self._site = self._site or users_line()[0]
        host = lend(array, False, self._site) if array.size else array.get()
        self.arrays.append((host, array))
        return host

    def _container(self, value: Any) -> Any:
        given = _items(value)
        kinds = set(map(type, given))
        if kinds <= HOST_TYPES and np.ndarray not in kinds:
            return value
        items = list(map(self.converted, given))
        if _are_same(items, given):
            return value
        if isinstance(value, list | dict):
            self._copies.append((result := copy.copy(value), items))
            _refill(result, items)
            return result
        plain = next(kind for kind in _CONTAINERS if isinstance(value, kind))
        return getattr(value, "_make", plain)(items)

    def carry_back(self) -> None:
        """Repeat in the caller's lists and dicts what was done to their copies."""
        for copied, before in self._copies:
            if not _are_same(now := _items(copied), before):
                _refill(self._originals[id(copied)], [self._originals.get(id(x), x) for x in now])

    def _object(self, value: Any) -> Any:
        if isinstance(value, xp.ufunc):
            return their_ufunc(value)
        if isinstance(value, xp.poly1d):
            return np.poly1d(self.converted(value.coeffs), variable=value.variable)
        if isinstance(value, xp.flatiter):
            return self.converted(value.base).flat
        if (sparse := sys.modules.get("xp_cuda.sparse")) and sparse.issparse(value):
            self._nbytes += value.data.nbytes
            return value.get()
        return getattr(value, "_theirs", value)
