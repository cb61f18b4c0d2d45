"""SciPy's functions, run on host copies of dense and sparse arrays."""

import functools
import inspect
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import scipy.sparse

from xp_cuda import sparse
from xp_cuda._core import dtypes
from xp_cuda._core.array import ndarray
from xp_cuda._core.backend import Backend
from xp_cuda._interop.host_call import HostCall

_NOTICE = "A host fallback: this runs SciPy's `{}` on copies, and uploads the results."


class StandIn:
    """An object of ours, such as a distribution, in whose place SciPy's code gets its own."""

    _theirs: Any


class _SciPyCall(HostCall):
    def _find(self, value: Any) -> None:
        if sparse.issparse(value):
            super()._find(value.data)
        super()._find(value)

    def _count(self) -> None:
        if self._arrays or self._originals:  # `comb(5, 2)` has no array that a GPU could work on
            super()._count()

    def _download(self, array: ndarray) -> np.ndarray:
        """SciPy refuses bfloat16, or else adds it up in eight bits."""
        return array.get().astype(dtypes.numpys_own(array.dtype), copy=False)

    def _sent(self, value: Any) -> Any:
        if isinstance(value, StandIn):
            return value._theirs
        if inspect.ismethod(value) and isinstance(value.__self__, StandIn):
            return getattr(value.__self__._theirs, value.__name__)
        return value.get() if sparse.issparse(value) else super()._sent(value)

    def _restored(self, value: Any, backend: Backend) -> Any:
        ours = getattr(sparse, type(value).__name__, None)
        if ours and scipy.sparse.issparse(value) and value.ndim <= 2 and value.dtype in dtypes.ALL:
            return ours(value, device=backend.name)
        return super()._restored(value, backend)


def fallback(function: Callable[..., Any], name: str, module: str) -> Callable[..., Any]:
    """Wrap one of SciPy's functions or methods, to be published under that name in our module."""

    @functools.wraps(function, updated=())
    def on_the_host(*args: Any, **kwargs: Any) -> Any:
        return _SciPyCall(f"SciPy's {name}").run(function, args, kwargs)

    on_the_host.__module__, on_the_host.__qualname__ = module, name
    on_the_host.__name__ = name.rpartition(".")[2]
    on_the_host.__doc__ = f"{_NOTICE.format(name)}\n\n{inspect.getdoc(function) or ''}"
    return on_the_host


def with_fallbacks(cls: type, methods: Iterable[str], module: str) -> type:
    """Derive a class from one of SciPy's, in which the methods that take data are fallbacks."""
    members = {x: fallback(getattr(cls, x), f"{cls.__name__}.{x}", module) for x in methods}
    return type(cls.__name__, (cls,), {"__module__": module, "__doc__": cls.__doc__, **members})
