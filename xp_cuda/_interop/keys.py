"""Downloading the keys by which another library's container is indexed."""

from typing import Any

from xp_cuda._core.array import ndarray
from xp_cuda._core.transfer import note_implicit_download
from xp_cuda._core.views import is_scalar


def numpy_scalar(value: Any) -> Any:
    """Return NumPy's scalar for one of ours, and anything else as it is."""
    return value.get()[()] if type(value) is ndarray and is_scalar(value) else value


def key_on_host(key: Any, library: str) -> Any:
    """Return NumPy's array or scalar for one of ours, also within a slice, a tuple or a list."""
    kind = type(key)
    if kind is ndarray:
        if not is_scalar(key):
            note_implicit_download(key.nbytes, f"Giving an xp_cuda array to {library}")
        return key.get()[()]
    if kind is not slice and kind is not tuple and kind is not list:
        return key
    parts = (key.start, key.stop, key.step) if kind is slice else key
    if {ndarray, list, slice}.isdisjoint(map(type, parts)):
        return key
    parts = [key_on_host(part, library) for part in parts]
    return slice(*parts) if kind is slice else kind(parts)
