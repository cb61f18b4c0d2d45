"""Letting NumPy or SciPy serve the calls that ours cannot."""

import array
import ctypes
import mmap
import sys
import traceback
from collections.abc import Callable, Iterator
from types import FunctionType
from typing import Any

import numpy as np

import xp_cuda as xp
from xp_cuda._core import dtypes
from xp_cuda._core.call_site import call_site
from xp_cuda._interop.host_call import mapped
from xp_cuda._run.handing import HOST_TYPES, Handover, is_ours, name_of
from xp_cuda._run.rewriting import HOOKS
from xp_cuda._run.tracebacks import STAND_IN_FRAME

PLAIN_TYPES: set[type] = {*HOST_TYPES, xp.ndarray, list, tuple, type}
"""The types that are known not to be foreign. It grows as others are met."""
UNVIEWED_TYPES = PLAIN_TYPES - {np.ndarray}
"""Those of them that have no host memory of which NumPy would make a view."""

_HOST_MEMORY = (np.ndarray, array.array, bytearray, ctypes.Array, memoryview, mmap.mmap)
_REFUSALS = (TypeError, ValueError, NotImplementedError, AttributeError, OverflowError)


def is_foreign(value: Any) -> bool:
    """Tell whether NumPy would give a result of this value's own class: a Series, say."""
    kind = type(value)
    if kind in PLAIN_TYPES:
        return False
    has_own_rules = any(getattr(kind, x, None) for x in ("__array_ufunc__", "__array_wrap__"))
    is_plain = kind is np.memmap or is_ours(kind) or issubclass(kind, xp.ndarray | np.generic)
    if has_own_rules and not is_plain:
        return True
    PLAIN_TYPES.add(kind)
    if not issubclass(kind, _HOST_MEMORY):
        UNVIEWED_TYPES.add(kind)
    return False


def is_refusal(error: Exception, given: list[Any]) -> bool:
    """Tell whether a call that failed so may be repeated on the host."""
    if not isinstance(error, _REFUSALS) or isinstance(error, np.linalg.LinAlgError):
        return False
    has_iterator = any(isinstance(x, Iterator) and not is_ours(type(x)) for x in given)
    if has_iterator and "does not support dtype object" not in str(error):
        return False  # it has been read from, and not just taken for an object
    _, *frames = traceback.walk_tb(error.__traceback__)
    return not any(HOOKS in frame.f_globals for frame, _ in frames)  # the user's function failed


def _uploaded(value: Any, handover: Handover) -> Any:
    """Move a result to the device, unless that would cut it off from an argument that it views."""
    if type(value) is np.ndarray:
        for host, original in handover.arrays:
            if value is host:
                return original
        is_view = isinstance(value.base, memoryview) or (
            value.base is not None
            and any(np.may_share_memory(value, host) for host, _ in handover.arrays)
        )
        fits = dtypes.is_held(value.dtype) and value.dtype.metadata is None
        return xp.asarray(value) if fits and not is_view else value
    if (theirs := sys.modules.get("scipy.sparse")) and theirs.issparse(value):
        ours = getattr(xp.sparse, type(value).__name__, None)
        if ours and value.ndim <= 2 and value.dtype in dtypes.ALL:
            return ours(value)
    return value


_CALL = compile("lambda f, args, kwargs: f(*args, **kwargs)", "", "eval").co_consts[0]


def _from_the_users_line() -> Callable[..., Any]:
    """Return what makes a call as if from the user's line, which its warnings then name."""
    frame = sys._getframe(call_site()[1] - 1)
    place = {"co_filename": frame.f_code.co_filename, "co_firstlineno": frame.f_lineno}
    return FunctionType(_CALL.replace(co_name=STAND_IN_FRAME, **place), frame.f_globals)


def on_host(function: Callable[..., Any], args: Any, kwargs: dict[str, Any], name: str = "") -> Any:
    """Call one of NumPy's or SciPy's functions, and upload the arrays that it returns."""
    handover = Handover(callbacks=True)
    purpose = f"Running {name or name_of(function)} on the host"
    args, kwargs = handover.of((args, kwargs), purpose)
    result = _from_the_users_line()(function, args, kwargs)
    handover.carry_back()
    if isinstance(result, dict) and not hasattr(type(result), "__getattr__"):
        return result  # not a record of results
    return mapped(lambda value: _uploaded(value, handover), result)


def method_on_host(method: Any, args: Any, kwargs: dict[str, Any]) -> Any:
    """Call the method of the same name, of the counterpart of one of our objects."""

    def theirs(owner: Any, /, *args: Any, **kwargs: Any) -> Any:
        return getattr(owner, method.__name__)(*args, **kwargs)

    return on_host(theirs, (method.__self__, *args), kwargs, name_of(method))


class Fallback:
    """What a `Guarded` call does with unfamiliar arguments, or on failing.

    `theirs` is NumPy's or SciPy's function, or None for a method: that is found by its name.
    """

    def __init__(self, theirs: Callable[..., Any] | None, makes_views: bool = False) -> None:
        self._theirs, self._makes_views = theirs, makes_views

    def __call__(self, ours: Any, args: Any, kwargs: Any, error: Exception | None) -> Any:
        given = [*args, *kwargs.values()]
        views_host = self._makes_views and given and isinstance(given[0], _HOST_MEMORY)
        if error is None and not (views_host or any(map(is_foreign, given))):
            try:
                return ours(*args, **kwargs)
            except Exception as failure:
                if not is_refusal(failure, given):
                    raise
        elif error is not None and not is_refusal(error, given):
            raise error
        if self._theirs is None:
            return method_on_host(ours, args, kwargs)
        return on_host(self._theirs, args, kwargs)
