"""What `cupy` has beyond NumPy's names, and the functions to which it gives other parameters."""

import functools
import sys
import weakref
from collections.abc import Callable
from types import ModuleType
from typing import Any, ParamSpec, TypeVar

import numpy as np

import xp_cuda as xp
from xp_cuda._core.annotations import ArrayLike, DTypeLike, Order, StreamLike
from xp_cuda._core.device import backend_for
from xp_cuda._interop.capsules import Holder
from xp_cuda.cuda import PinnedMemoryPool, _pinned, is_available

__all__ = [
    "__version__",
    "array",
    "asanyarray",
    "asarray",
    "asnumpy",
    "clear_memo",
    "fromDlpack",
    "get_array_module",
    "get_default_pinned_memory_pool",
    "is_available",
    "memoize",
    "shares_memory",
]

__version__ = "14.2.0"  # the release whose interface this follows: libraries compare it

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")


def _arrived(result: xp.ndarray) -> xp.ndarray:
    if result.device != "cpu":
        xp.cuda.get_current_stream(result.device).synchronize()
    return result


def array(
    obj: ArrayLike,
    dtype: DTypeLike | None = None,
    copy: bool | None = True,
    order: Order = "K",
    subok: bool = False,
    ndmin: int = 0,
    *,
    blocking: bool = False,
    **options: Any,
) -> xp.ndarray:
    """As `xp_cuda.array`. With `blocking`, wait until the data has reached the GPU."""
    result = xp.array(obj, dtype, copy=copy, order=order, subok=subok, ndmin=ndmin, **options)
    return _arrived(result) if blocking else result


def asarray(
    a: ArrayLike,
    dtype: DTypeLike | None = None,
    order: Order = None,
    *,
    blocking: bool = False,
    **options: Any,
) -> xp.ndarray:
    """As `xp_cuda.asarray`. With `blocking`, wait until the data has reached the GPU."""
    result = xp.asarray(a, dtype, order, **options)
    return _arrived(result) if blocking else result


asanyarray = asarray


def asnumpy(
    a: object,
    stream: StreamLike | None = None,
    order: Order = "C",
    out: np.ndarray | None = None,
    *,
    blocking: bool = True,
) -> np.ndarray:
    """As `xp_cuda.asnumpy`, but by default in C order."""
    return xp.asnumpy(a, stream, order, out, blocking=blocking)


def with_dtype(search: Callable[..., xp.ndarray]) -> Callable[..., xp.ndarray]:
    @functools.wraps(search)
    def function(*args: Any, dtype: DTypeLike | None = None, **kwargs: Any) -> xp.ndarray:
        found = search(*args, **kwargs)
        return found if dtype is None else found.astype(dtype, copy=False)

    return function


def with_dtypes(members: dict[str, Any]) -> dict[str, Any]:
    return {name: with_dtype(members[name]) for name in ("argmax", "argmin")}


def get_array_module(*args: object) -> ModuleType:
    """Return cupy if any argument is one of its arrays, and otherwise numpy."""
    return np if xp.get_array_module(*args) is np else sys.modules["cupy"]


def shares_memory(a: ArrayLike, b: ArrayLike, max_work: int | str | None = None) -> bool:
    """As `xp_cuda.shares_memory`. `max_work` may be "MAY_SHARE_BOUNDS" or "MAY_SHARE_EXACT"."""
    if max_work == "MAY_SHARE_BOUNDS":
        return xp.may_share_memory(a, b)
    return xp.shares_memory(a, b, -1 if max_work in (None, "MAY_SHARE_EXACT") else max_work)  # type: ignore[arg-type]


def get_default_pinned_memory_pool() -> PinnedMemoryPool:
    """Return the pool that `cuda.alloc_pinned_memory` starts with."""
    return _pinned.DEFAULT_POOL


def fromDlpack(dltensor: object) -> xp.ndarray:
    """Share the memory of a DLPack capsule, which can be used once."""
    return xp.from_dlpack(Holder(dltensor))


_MEMOS: "weakref.WeakSet[Any]" = weakref.WeakSet()


def memoize(
    for_each_device: bool = False,
) -> Callable[[Callable[_Parameters, _Result]], Callable[_Parameters, _Result]]:
    """Return a decorator that keeps a function's results: apart for each device, if asked."""

    def decorate(function: Callable[_Parameters, _Result]) -> Callable[_Parameters, _Result]:
        @functools.cache
        def kept(device: str | None, /, *args: Any, **kwargs: Any) -> _Result:
            return function(*args, **kwargs)

        @functools.wraps(function)
        def memoized(*args: Any, **kwargs: Any) -> _Result:
            return kept(backend_for(None).name if for_each_device else None, *args, **kwargs)

        _MEMOS.add(kept)
        return memoized

    return decorate


def clear_memo() -> None:
    """Drop all the results that `memoize` has kept."""
    for memo in list(_MEMOS):
        memo.cache_clear()
