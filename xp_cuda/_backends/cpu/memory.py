"""Host memory, and NumPy views of it."""

import os
from types import SimpleNamespace

import numpy as np

from xp_cuda._core.backend import Region
from xp_cuda._core.dtypes import DType, is_bfloat16
from xp_cuda._core.layout import Role, Shape
from xp_cuda._engine import Context, Layout, Pool, Scheduler


class HostPool(Pool):
    def __init__(self) -> None:
        installed = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
        super().__init__(Scheduler(Context()), installed)

    def fresh(self, nbytes: int, block_bytes: int, layout: Layout | None) -> tuple[int, object]:
        block = np.empty(nbytes, np.uint8)
        return block.__array_interface__["data"][0], block


def view_at(address: int, shape: Shape, strides: Shape | None, dtype: DType) -> np.ndarray:
    """Return a NumPy view that owns nothing: the caller keeps the memory alive."""
    interface = {
        "version": 3,
        "data": (address, False),
        "shape": shape,
        "strides": strides,
        "typestr": dtype.str,
    }
    view = np.asarray(SimpleNamespace(__array_interface__=interface))
    return view.view(dtype) if is_bfloat16(dtype) else view  # its typestr says only "two bytes"


def as_numpy(region: Region) -> np.ndarray:
    memory, offset, layout = region
    if layout.role is Role.IOTA:
        axes = np.indices(layout.shape, np.int64, sparse=True)
        terms = [axis * step for axis, step in zip(axes, layout.strides, strict=True) if step]
        return np.broadcast_to(sum(terms, np.int64(offset)), layout.shape)
    if not layout.size:
        return np.empty(layout.shape, layout.dtype)
    return view_at(memory.ptr + offset, layout.shape, layout.strides, layout.dtype)
