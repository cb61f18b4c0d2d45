"""Large copies of pageable memory, through pinned buffers that several threads fill or drain.

The driver does the same on one thread, which the host's memcpy and page faults then limit.
"""

import contextlib
import gc
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from cuda.bindings import driver as cu

from xp_cuda._backends.cuda.runtime.context import Context
from xp_cuda._backends.cuda.runtime.driver import check
from xp_cuda._backends.cuda.runtime.events import Event
from xp_cuda._backends.cuda.runtime.pinned import PinnedBytes

_WORKERS = 8
_CHUNK = 4 << 20
SMALLEST_STAGED = _WORKERS * _CHUNK


def is_pageable(host: np.ndarray) -> bool:
    memory_type = cu.CUpointer_attribute.CU_POINTER_ATTRIBUTE_MEMORY_TYPE
    return not check(cu.cuPointerGetAttributes(1, [memory_type], host.ctypes.data))[0]


@contextlib.contextmanager
def _without_collection() -> Iterator[None]:
    """A finalizer that ran on a worker could wait for ever, for a lock that the caller holds."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


class Staging:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._in_use = threading.Lock()
        self._buffers = np.asarray(PinnedBytes(context, _WORKERS * _CHUNK)).reshape(_WORKERS, -1)

    def copy(self, host: np.ndarray, address: int, stream: Any, upward: bool) -> None:
        """Copy a C-contiguous array, after the stream's work so far, and wait for the copy."""
        data = host.reshape(-1).view(np.uint8)

        def work(worker: int) -> None:
            copied = Event(self._context, timed=False)
            for start in range(worker * _CHUNK, data.size, _WORKERS * _CHUNK):
                piece = data[start : start + _CHUNK]
                staged = self._buffers[worker, : piece.size]
                if upward:
                    staged[...] = piece
                    check(cu.cuMemcpyHtoDAsync(address + start, staged.data, piece.size, stream))
                else:
                    check(cu.cuMemcpyDtoHAsync(staged.data, address + start, piece.size, stream))
                copied.record(stream)
                copied.synchronize()
                if not upward:
                    piece[...] = staged

        with (
            self._in_use,
            _without_collection(),
            ThreadPoolExecutor(_WORKERS, initializer=self._context.activate) as pool,
        ):
            list(pool.map(work, range(_WORKERS)))
