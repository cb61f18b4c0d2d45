"""Deciding who makes a draw: the device, or NumPy.

Our generators derive from NumPy's, since libraries check for that. Those libraries then hand what
they draw to compiled code, so they are given NumPy's arrays.
"""

import functools
import inspect
import math
import sys
from collections.abc import Callable
from types import FrameType, FunctionType
from typing import Any, TypeVar

import numpy as np

from xp_cuda._core.array import ndarray
from xp_cuda._core.convert import as_array
from xp_cuda._core.dtypes import SCALAR_TYPES, as_dtype, kind_of
from xp_cuda._core.layout import as_shape
from xp_cuda._routines.math.elementwise import minimum
from xp_cuda.random._host_draws import draw_on_host
from xp_cuda.random._numpy_stream import NumpyStream

_Class = TypeVar("_Class", bound=type)

_HOST_LIBRARIES = frozenset({
    "arviz", "emcee", "imblearn", "matplotlib", "networkx", "pandas", "scipy", "seaborn", "skimage",
    "sklearn", "statsmodels", "umap",
})  # fmt: skip
_FEW = 4096  # values, which NumPy draws in about the time that a launch takes
_NOT_DRAWS = frozenset({"get_state", "seed", "set_state", "spawn"})
_PLAIN_TYPES = SCALAR_TYPES | {type(None), str, type}
_BELOW_ONE = frozenset({"rand", "random_sample"})
_WITHOUT_DTYPE = frozenset({"bytes", "choice", "permutation", "randint", "shuffle"})


def is_host_library(caller: FrameType) -> bool:
    return str(caller.f_globals.get("__name__")).partition(".")[0] in _HOST_LIBRARIES


def routed(cls: _Class) -> _Class:
    """Wrap each method that draws."""
    is_legacy = issubclass(cls, np.random.RandomState)
    wrappers: dict[FunctionType, Any] = {}
    for name, method in inspect.getmembers(cls, inspect.isfunction):
        if not name.startswith("_") and name not in _NOT_DRAWS:
            if method not in wrappers:  # or it is an alias
                wrappers[method] = _routed(method, is_legacy)
            setattr(cls, name, wrappers[method])
    return cls


def _routed(method: FunctionType, is_legacy: bool) -> Callable[..., Any]:
    name, code = method.__name__, inspect.unwrap(method).__code__
    names = code.co_varnames[1 : code.co_argcount]
    is_variadic = bool(code.co_flags & inspect.CO_VARARGS)
    before_size = names.index("size") if "size" in names else 0
    takes_dtype = is_legacy and name not in _WITHOUT_DTYPE
    can_jump = not is_legacy and name in ("random", "uniform")

    @functools.wraps(method)
    def wrapper(self: Any, *args: Any, **kwargs: Any) -> Any:
        if takes_dtype and ("dtype" in kwargs or (len(args) == len(names) + 1 and not is_variadic)):
            dtype = kwargs.pop("dtype") if "dtype" in kwargs else args[-1]
            values = wrapper(self, *(args if is_variadic else args[: len(names)]), **kwargs)
            return _converted(values, dtype, name in _BELOW_ONE)
        bits, values = self._bits, (*args, *kwargs.values())
        if self._scalars_on_host and len(args) <= before_size and kwargs.get("size") is None:
            is_list = name in ("choice", "shuffle") and args and type(args[0]) is list
            plain = _PLAIN_TYPES.issuperset(map(type, values[1:] if is_list else values))
            if plain and name != "permutation" and not (is_list and _has_rows(args[0], name)):
                return getattr(self._host(), name)(*args, **kwargs)
        if is_host_library(sys._getframe(1)) and not any(isinstance(x, ndarray) for x in values):
            return getattr(self._host(), name)(*args, **kwargs)
        if type(bits) is not NumpyStream:
            return method(self, *args, **kwargs)
        if not is_variadic and (len(args) > len(names) or kwargs.keys() & names[: len(args)]):
            return method(self, *args, **kwargs)  # for Python's own TypeError
        arguments = {"args": args} if is_variadic else dict(zip(names, args, strict=False))
        arguments.update(kwargs)
        if can_jump and bits.can_jump and _suits_device(arguments, self._scalars_on_host):
            return method(self, *args, **kwargs)
        backend = bits._backend_among(values)
        result = draw_on_host(bits.host, name, arguments, backend)
        if type(result) in SCALAR_TYPES and not self._scalars_on_host:
            return as_array(result, backend)[()]
        return result

    if takes_dtype:
        wrapper.__signature__ = _with_dtype(method)  # type: ignore[attr-defined]
    return wrapper


def _has_rows(items: list[Any], name: str) -> bool:
    return name == "choice" and bool(items) and type(items[0]) not in _PLAIN_TYPES


def _suits_device(arguments: dict[str, Any], prefers_host: bool) -> bool:
    out, size = arguments.get("out"), arguments.get("size")
    if out is not None:  # NumPy fills it in the order of its memory
        return isinstance(out, ndarray) and out.flags.c_contiguous
    if not prefers_host or any(isinstance(x, ndarray) and x.ndim for x in arguments.values()):
        return True
    return size is not None and math.prod(as_shape(size)) > _FEW


def _with_dtype(method: FunctionType) -> inspect.Signature:
    signature = inspect.signature(method)
    *parameters, last = signature.parameters.values()
    kind = last.KEYWORD_ONLY if last.kind is last.VAR_POSITIONAL else last.POSITIONAL_OR_KEYWORD
    dtype = inspect.Parameter("dtype", kind, default=None, annotation="DTypeLike | None")
    return signature.replace(parameters=[*parameters, last, dtype])


def _converted(values: Any, dtype: Any, is_below_one: bool) -> Any:
    """Apply CuPy's `dtype`, which may round a real value but not truncate it."""
    if dtype is None:
        return values
    array, target = as_array(values), as_dtype(dtype)
    if kind_of(array.dtype) == "f" and kind_of(target) != "f":
        raise TypeError(f"dtype must be a real floating-point type, not {target}")
    result = array.astype(target, copy=False)
    return minimum(result, 1 - np.finfo(target).epsneg) if is_below_one else result
