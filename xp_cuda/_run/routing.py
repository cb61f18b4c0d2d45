"""Deciding who is handed our arrays as they are, and who NumPy's copies of them."""

import builtins
import sys
import types
from collections.abc import Callable
from functools import cache, partial
from inspect import isroutine
from types import BuiltinFunctionType, FunctionType, MethodDescriptorType, MethodType, ModuleType
from typing import Any

import numpy as np

import xp_cuda as xp
from xp_cuda._core import dtypes
from xp_cuda._core.views import is_scalar
from xp_cuda._engine import Converting, Guarded, Router
from xp_cuda._run.fallback import PLAIN_TYPES, Fallback, method_on_host, on_host
from xp_cuda._run.handing import HOST_TYPES, Handover, is_the_users, name_of
from xp_cuda._run.settings import SETTINGS
from xp_cuda._run.stand_ins import THEIR_CLASSES

# Python's own modules store arrays or pass them on, but for these, which read numbers or bytes.
_READERS = frozenset(
    """
    array base64 binascii blake2 bz2 csv ctypes datetime decimal fractions gzip hashlib io json lzma
    mmap nt pathlib posix socket sqlite3 statistics struct tempfile time unittest wave zipfile zlib
    """.split()  # noqa: SIM905
)
# Installed libraries read arrays, but for these, which pass them on or work on the device.
_CARRIERS = frozenset(
    """
    array_api_compat array_api_extra attr attrs cupy cupyx einops joblib more_itertools opt_einsum
    toolz tqdm
    """.split()  # noqa: SIM905
)
# These compute with what the user's functions return. Others may rely on a function's identity.
_CALLING_BACK = frozenset({"json", "numpy", "pandas", "scipy", "skimage", "sklearn", "xarray"})
_PYTHONS_TYPES = {x for x in (vars(builtins) | vars(types)).values() if type(x) is type}


class _Arguments(list[Any]):
    """They are dropped as their call ends, which no Python frame of ours is there to see."""

    def __init__(self, args: Any, handover: Handover) -> None:
        super().__init__(args)
        self._handover = handover

    def __del__(self) -> None:
        self._handover.carry_back()


def _handed(callbacks: bool, function: Any, args: Any, kwargs: Any) -> Any:
    handover = Handover(callbacks)
    args, kwargs = handover.of((args, kwargs), f"Calling {name_of(function)}")
    return _Arguments(args, handover), kwargs


_to_library = partial(Converting, HOST_TYPES, partial(_handed, False))
_to_calling_library = partial(Converting, HOST_TYPES, partial(_handed, True))
_guarded_method = partial(Guarded, PLAIN_TYPES, Fallback(None))


def _module_of(callee: Any) -> str:
    if isinstance(callee, BuiltinFunctionType):
        owner = callee.__self__
        if owner is not None and not isinstance(owner, ModuleType):
            callee = owner if isinstance(owner, type) else type(owner)
            callee = np.ndarray if issubclass(callee, np.ndarray) else callee
    elif isinstance(callee, MethodType):
        is_python = isinstance(callee.__func__, FunctionType)
        owner = callee.__self__ if isinstance(callee.__self__, type) else type(callee.__self__)
        callee = callee.__func__ if is_python else owner
    elif not isinstance(callee, FunctionType | type):
        callee = type(callee)
    # A compiled class that names no module, such as f2py's, claims to be a builtin.
    is_unnamed = isinstance(callee, type) and callee.__module__ == "builtins"
    return "unknown" if is_unnamed and callee not in _PYTHONS_TYPES else str(callee.__module__)


def _cast(kind: type[np.generic]) -> Callable[..., Any]:
    """`numpy.uint8(x)` is a cast, which can stay on the device."""

    def cast(*args: Any) -> Any:
        is_array = len(args) == 1 and type(args[0]) is xp.ndarray and not is_scalar(args[0])
        return args[0].astype(kind) if is_array else kind(*args)

    return cast


def _drawn_by_scipy(method: Any) -> Callable[..., Any]:
    """Our distributions draw by other methods, so a seed would not give SciPy's values."""
    return lambda *args, **kwargs: method_on_host(method, args, kwargs)


def _resampled_by_scipy(method: Any) -> Callable[..., Any]:
    from scipy.stats import gaussian_kde

    def resample(dataset: Any, factor: Any, weights: Any, /, *args: Any, **kwargs: Any) -> Any:
        return gaussian_kde(dataset, factor, weights).resample(*args, **kwargs)

    ours = method.__self__
    made_of = ours.dataset, ours.factor, ours.weights
    return lambda *args, **kwargs: on_host(resample, (*made_of, *args), kwargs)


def _with_functions_routed(make: Any, /, *args: Any, **kwargs: Any) -> Any:
    """An operator's `matvec` may be a library's, such as the `solve` of SciPy's factors."""

    def routed(value: Any) -> Any:
        return route(value) if isroutine(value) else value

    return make(*map(routed, args), **{name: routed(x) for name, x in kwargs.items()})


def _unbound(method: Any) -> Callable[..., Any]:
    """Have `numpy.ndarray.sum(x)` take either kind of array."""

    def call(array: Any, /, *args: Any, **kwargs: Any) -> Any:
        bound = getattr(array, method.__name__) if type(array) is xp.ndarray else None
        return route(bound or method.__get__(array))(*args, **kwargs)

    return call if method.__objclass__ is np.ndarray else method


def _to_library_if_compiled(callee: Any) -> Any:
    """OpenCV's functions name no module. Nor do those made by `exec`, which can take our arrays."""
    return _to_library(callee) if type(callee) is BuiltinFunctionType else callee


def _routed_partial(callee: Any) -> Callable[..., Any]:
    function = route(callee.func)
    return callee if function is callee.func else partial(function, *callee.args, **callee.keywords)


def _judge_ours(callee: Any, module: str) -> Callable[[Any], Any] | None:
    if isinstance(callee, type) and callee in THEIR_CLASSES:
        guarded = Guarded(PLAIN_TYPES, Fallback(THEIR_CLASSES[callee]), callee)
        if callee.__name__ == "LinearOperator":
            return lambda _: partial(_with_functions_routed, guarded)
        return lambda _: guarded
    if not isinstance(callee, MethodType):
        return None
    if module.startswith("xp_cuda.scipy.stats") and not SETTINGS.fast_random:
        return {"rvs": _drawn_by_scipy, "resample": _resampled_by_scipy}.get(callee.__name__)
    has_counterpart = isinstance(callee.__self__, xp.ndarray | xp.ufunc) or (
        "xp_cuda.sparse" in sys.modules and xp.sparse.issparse(callee.__self__)
    )
    return _guarded_method if has_counterpart else None


def _judge(callee: Any) -> Callable[[Any], Any] | None:
    if callee is bytearray or callee is memoryview:
        return _to_library
    if isinstance(callee, type) and issubclass(callee, np.generic):
        return _cast if callee in dtypes.SCALAR_TYPES else _to_library
    if type(callee) is MethodDescriptorType:
        return _unbound
    if type(callee) is partial:
        return _routed_partial
    module = _module_of(callee)
    package = module.partition(".")[0]
    if package == "xp_cuda":
        return _judge_ours(callee, module)
    if package in sys.stdlib_module_names and package != "__main__":
        if package.lstrip("_") not in _READERS:
            return None
    elif package in _CARRIERS:
        return None
    elif module == "None":
        return _to_library_if_compiled
    if is_the_users(module):
        return None
    return _to_calling_library if package in _CALLING_BACK else _to_library


route = Router(_judge).route


class _Subscripted:
    """A library's container, whose keys and values are converted."""

    def __init__(self, container: Any) -> None:
        self._container, self._purpose = container, f"Indexing a {type(container).__name__}"

    def __getitem__(self, key: Any) -> Any:
        return self._container[Handover().of(key, self._purpose)]

    def __setitem__(self, key: Any, value: Any) -> None:
        key, value = Handover().of((key, value), self._purpose)
        self._container[key] = value


@cache
def _takes_only_numpys(kind: type) -> bool:
    return str(kind.__module__).partition(".")[0] in ("pandas", "torch")


def container(value: Any) -> Any:
    """Return what to subscript in place of `value`, so that our scalars count as numbers."""
    kind: type = type(value)
    return _Subscripted(value) if _takes_only_numpys(kind) else value
