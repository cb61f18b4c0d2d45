"""The host fallback: another library's function, run on copies of our arrays."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np

from xp_cuda._core import dtypes
from xp_cuda._core.array import ndarray
from xp_cuda._core.backend import Backend
from xp_cuda._core.convert import from_host
from xp_cuda._core.device import backend_for
from xp_cuda._core.primitives import same_backend
from xp_cuda._core.transfer import note_implicit_download


def mapped(convert: Callable[[Any], Any], value: Any) -> Any:
    """Convert the leaves of nested lists, tuples and dicts."""
    if isinstance(value, dict) and not hasattr(value, "shape"):  # SciPy's DOK is a dict
        result = copy.copy(value)  # of its class, such as SciPy's OptimizeResult
        result.update({key: mapped(convert, item) for key, item in value.items()})
        return result
    if not isinstance(value, list | tuple) or hasattr(value, "_extra_fields"):  # SciPy's results
        return convert(value)
    items = [mapped(convert, item) for item in value]
    return value._make(items) if hasattr(value, "_make") else type(value)(items)


class HostCall:
    """Runs a function on host copies, and carries back its results and its side effects."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._arrays: dict[int, ndarray] = {}
        self._hosts: dict[int, np.ndarray] = {}  # by the id of the array that each one copies
        self._originals: dict[int, Any] = {}  # what the caller passed, by the id of what was sent

    def _find(self, value: Any) -> None:
        if isinstance(value, ndarray):
            self._arrays[id(value)] = value
        elif isinstance(value, np.ndarray):
            self._originals[id(value)] = value

    def _count(self) -> None:
        nbytes = sum(array.nbytes for array in self._arrays.values())
        note_implicit_download(nbytes, f"Running {self._name} on the host")

    def _download(self, array: ndarray) -> np.ndarray:
        return array.get()

    def _sent(self, value: Any) -> Any:
        return self._hosts.get(id(value), value)

    def _restored(self, value: Any, backend: Backend) -> Any:
        if id(value) in self._originals:
            return self._originals[id(value)]
        if type(value) is np.ndarray and dtypes.is_held(value.dtype):
            return from_host(value, backend)
        if isinstance(value, np.generic) and dtypes.is_held(value.dtype):
            return from_host(np.asarray(value), backend)[()]
        return value

    def run(self, function: Callable[..., Any], args: Any, kwargs: dict[str, Any]) -> Any:
        mapped(self._find, (args, kwargs))
        arrays = self._arrays
        backend = same_backend(list(arrays.values())) if arrays else backend_for(None)
        self._count()
        before = {key: self._download(array) for key, array in arrays.items()}
        self._hosts = hosts = {key: host.copy("K") for key, host in before.items()}
        self._originals.update({id(hosts[key]): array for key, array in arrays.items()})

        args, kwargs = mapped(self._sent, (args, kwargs))
        result = function(*args, **kwargs)
        for key, array in arrays.items():
            if hosts[key].tobytes() != before[key].tobytes():
                array[...] = hosts[key]
        return mapped(lambda value: self._restored(value, backend), result)
