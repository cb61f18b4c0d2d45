"""What our arrays and ufuncs do differently once they stand in for NumPy's."""

import functools
import operator
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

import xp_cuda as xp
from xp_cuda._core.lending import lasting_copy
from xp_cuda._core.routines import ROUTINES
from xp_cuda._core.views import is_scalar
from xp_cuda._run.fallback import PLAIN_TYPES, is_foreign, is_refusal, on_host
from xp_cuda._run.handing import is_ours, is_the_users, reduced_as_theirs, their_ufunc

_OPERATORS = {
    "add": "add",
    "subtract": "sub",
    "multiply": "mul",
    "divide": "truediv",
    "power": "pow",
    "floor_divide": "floordiv",
    "remainder": "mod",
    "matmul": "matmul",
    "bitwise_and": "and",
    "bitwise_or": "or",
    "bitwise_xor": "xor",
    "left_shift": "lshift",
    "right_shift": "rshift",
    "equal": "eq",
    "not_equal": "ne",
    "less": "lt",
    "less_equal": "le",
    "greater": "gt",
    "greater_equal": "ge",
}
_ABSENT = object()

_originals: dict[tuple[Any, str], Any] = {}
_array_repr = xp.ndarray.__repr__


def is_called_by_us() -> bool:
    """Our routines count on getting our arrays, or an error."""
    caller = str(sys._getframe(2).f_globals.get("__name__"))
    return caller.startswith("xp_cuda.") and caller != "xp_cuda._run.fallback"


def _lenient_call(ufunc: xp.ufunc) -> Callable[..., Any]:
    """Wrap the general path of a ufunc. The plain calls never come here."""
    ours = ufunc._call

    @functools.wraps(ours)
    def call(*args: Any, **kwargs: Any) -> Any:
        is_plain = PLAIN_TYPES.issuperset(map(type, args)) or not any(map(is_foreign, args))
        if is_plain or is_called_by_us():
            try:
                return ours(*args, **kwargs)
            except Exception as error:
                if is_called_by_us() or not is_refusal(error, []):
                    raise
        return on_host(their_ufunc(ufunc), args, kwargs)

    return call


def _has_priority(kind: type) -> bool:
    """Tell whether NumPy's operators would leave the work to this type's."""
    if is_ours(kind):
        return not issubclass(kind, xp.ndarray)
    if hasattr(kind, "__array_ufunc__"):
        return kind.__array_ufunc__ is None
    return hasattr(kind, "__array_priority__") and not issubclass(kind, np.generic)


@functools.cache
def _needs_numpys(kind: type) -> bool:
    """A library's operators, such as a tensor's or a time span's, know only NumPy's arrays."""
    return _has_priority(kind) and not (is_ours(kind) or is_the_users(kind.__module__))


def _lenient_operator(ours: Callable[..., Any], name: str) -> Callable[..., Any]:
    def operate(left: Any, right: Any, out: xp.ndarray | None = None) -> Any:
        other = right if type(left) is xp.ndarray else left
        kind: type = type(other)
        if not (is_foreign(other) or _needs_numpys(kind)) or is_called_by_us():
            try:
                result = ours(left, right, out)
                if result is not NotImplemented or _has_priority(kind) or is_called_by_us():
                    return result
            except TypeError:
                if is_called_by_us():
                    raise
        theirs = getattr(operator, f"__{name}__" if out is None else f"__i{name}__")
        return on_host(theirs, (left, right), {})

    return operate


def _lenient_dispatch(ours: Callable[..., Any]) -> Callable[..., Any]:
    """Serve NumPy's own ufuncs, as when its dates or its matrix are on the left of an operator."""

    def dispatch(ufunc: np.ufunc, method: str, inputs: Any, kwargs: dict[str, Any]) -> Any:
        if not any(isinstance(x, np.ndarray) and is_foreign(x) for x in inputs):
            try:
                return ours(ufunc, method, inputs, kwargs)
            except TypeError:
                pass
        return on_host(getattr(ufunc, method), inputs, kwargs, ufunc.__name__)

    return dispatch


def _repr(array: xp.ndarray) -> str:
    return repr(array.get()[()]) if is_scalar(array) else _array_repr(array)


def _reduced(array: xp.ndarray, protocol: int) -> Any:
    """Pickle as NumPy's, to be opened by plain Python, or by a process that has no GPU."""
    host = array.get()
    return (host[()] if is_scalar(array) else host).__reduce_ex__(protocol)


def replace(owner: Any, name: str, value: Any) -> None:
    """Set an attribute, until `stop_imitating`."""
    _originals[owner, name] = vars(owner).get(name, _ABSENT)
    setattr(owner, name, value)


def imitate_numpy() -> None:
    if _originals:
        return
    replace(xp.ndarray, "__repr__", _repr)
    replace(xp.ndarray, "__reduce_ex__", _reduced)
    replace(xp.ufunc, "__reduce_ex__", reduced_as_theirs)
    replace(xp.poly1d, "__reduce_ex__", reduced_as_theirs)
    replace(xp.ndarray, "ctypes", property(lambda array: lasting_copy(array).ctypes))
    replace(ROUTINES, "dispatch_ufunc", _lenient_dispatch(ROUTINES.dispatch_ufunc))
    members = [*vars(xp).values(), *vars(xp.special).values()]
    for ufunc in {x for x in members if isinstance(x, xp.ufunc)}:
        replace(ufunc, "_call", _lenient_call(ufunc))
        if name := _OPERATORS.get(ufunc.__name__):
            replace(ufunc, "_operate", _lenient_operator(ufunc._operate, name))


def stop_imitating() -> None:
    while _originals:
        (owner, name), original = _originals.popitem()
        if original is _ABSENT:
            delattr(owner, name)
        else:
            setattr(owner, name, original)
