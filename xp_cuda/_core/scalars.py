"""What a 0-d array does where it stands for one of NumPy's scalars."""

from __future__ import annotations

from typing import Any

# The class of that module is built on this one, so it is looked up late.
import xp_cuda._core.array as arrays
from xp_cuda._core.backend import copy_op, identity_op
from xp_cuda._core.deferring import deferred
from xp_cuda._core.layout import Role, Shape, packed
from xp_cuda._core.storage import View
from xp_cuda._core.transfer import download_element


def array_from_scalar(view: View, shape: Shape = ()) -> arrays.ndarray:
    """Return a scalar as an array of one element: a copy, so that a write cannot change it."""
    storage, _, layout = view
    op = copy_op(layout.dtype) if shape else identity_op(layout.dtype)
    return deferred(storage.backend, op, [view], packed(shape, layout.dtype))


def scalar_attribute(name: str) -> property:
    """Return an attribute of NumPy's scalars. It is absent where NumPy's value would lack it."""

    def read(self: arrays.ndarray) -> Any:
        layout = self._view[2]
        if layout.role is not Role.SCALAR or not hasattr(layout.dtype.type, name):
            kind = "scalar" if layout.role is Role.SCALAR else "array"
            raise AttributeError(f"an xp_cuda {layout.dtype} {kind} has no attribute {name!r}")
        return getattr(layout.dtype.type(download_element(self._view)), name)

    return property(read, doc=f"`{name}` of NumPy's scalar, for a result that stands for one.")
