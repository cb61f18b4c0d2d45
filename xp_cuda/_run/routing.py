"""Deciding who is handed our arrays as they are, and who NumPy's copies of them."""

import sys
from collections.abc import Callable
from functools import partial
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

import xp_cuda as xp
from xp_cuda._core import dtypes
from xp_cuda._core.views import is_scalar
from xp_cuda._engine import Converting, Guarded, Router
from xp_cuda._run.fallback import PLAIN_TYPES, Fallback, method_on_host, on_host
from xp_cuda._run.handing import HOST_TYPES, Handover, name_of
from xp_cuda._run.rewriting import HOOKS
from xp_cuda._run.settings import SETTINGS
from xp_cuda._run.stand_ins import THEIR_CLASSES

# Python's own modules store arrays or pass them on, but for these, which read numbers or bytes.
_READERS = frozenset(
    """
    array base64 binascii blake2 bz2 csv ctypes datetime decimal fractions gzip hashlib io json lzma
    mmap socket sqlite3 statistics struct tempfile time wave zipfile zlib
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
    return str(callee.__module__)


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


def _judge_ours(callee: Any, module: str) -> Callable[[Any], Any] | None:
    if isinstance(callee, type) and callee in THEIR_CLASSES:
        guarded = Guarded(PLAIN_TYPES, Fallback(THEIR_CLASSES[callee]), callee)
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
    module = _module_of(callee)
    package = module.partition(".")[0]
    if package == "xp_cuda":
        return _judge_ours(callee, module)
    if package in sys.stdlib_module_names and package != "__main__":
        if package.lstrip("_") not in _READERS:
            return None
    elif package in _CARRIERS or module == "None":
        return None
    if HOOKS in getattr(sys.modules.get(module), "__dict__", ()):
        return None
    return _to_calling_library if package in _CALLING_BACK else _to_library


route = Router(_judge).route


class _Assigned:
    """A library's container, as the target of an assignment."""

    def __init__(self, container: Any) -> None:
        self._container = container

    def __getitem__(self, key: Any) -> Any:
        return route(self._container.__getitem__)(key)

    def __setitem__(self, key: Any, value: Any) -> None:
        purpose = f"Assigning to a {type(self._container).__name__}"
        key, value = Handover().of((key, value), purpose)
        self._container[key] = value


def container(value: Any) -> Any:
    """Return what to assign to in place of `value`, so that pandas stores numbers as numbers."""
    is_pandas = type(value) is not dict and type(value).__module__.startswith("pandas")
    return _Assigned(value) if is_pandas else value
