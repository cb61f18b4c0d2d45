"""Host memory, and NumPy views of it."""

from types import SimpleNamespace
from typing import Any

import numpy as np

from xp_cuda._core.backend import Region
from xp_cuda._core.dtypes import DType
from xp_cuda._core.layout import Role, Shape


class HostMemory:
    __slots__ = ("_account", "_nbytes", "_owner", "fixed", "ptr", "shared")

    def __init__(self, ptr: int, owner: object, account: Any, nbytes: int) -> None:
        self.ptr = ptr
        self.shared = self.fixed = False
        self._owner = owner
        self._account = account
        self._nbytes = nbytes
        account.bytes_in_use += nbytes

    def __del__(self) -> None:
        self._account.bytes_in_use -= self._nbytes


def view_at(address: int, shape: Shape, strides: Shape | None, dtype: DType) -> np.ndarray:
    """Return a NumPy view that owns nothing: the caller keeps the memory alive."""
    interface = {
        "version": 3,
        "data": (address, False),
        "shape": shape,
        "strides": strides,
        "typestr": dtype.str,
    }
    return np.asarray(SimpleNamespace(__array_interface__=interface))


def as_numpy(region: Region) -> np.ndarray:
    memory, offset, layout = region
    if layout.role is Role.IOTA:
        axes = np.indices(layout.shape, np.int64, sparse=True)
        terms = [axis * step for axis, step in zip(axes, layout.strides, strict=True) if step]
        return np.broadcast_to(sum(terms, np.int64(offset)), layout.shape)
    if not layout.size:
        return np.empty(layout.shape, layout.dtype)
    return view_at(memory.ptr + offset, layout.shape, layout.strides, layout.dtype)
