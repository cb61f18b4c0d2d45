"""Cells of pinned memory, through which a kernel answers the host with no copy to launch."""

import ctypes

import numpy as np

from xp_cuda._backends.cuda.pinned import PinnedBytes
from xp_cuda._backends.cuda.runtime import Runtime

_PAGE_BYTES = 4096


class PinnedMailbox:
    """A `backend.Mailbox`. A cell that is not collected is never reused: it may yet be written."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._pages: list[np.ndarray] = []
        self._free: list[int] = []

    def open(self) -> int:
        if self._runtime.capture:
            self._runtime.refuse_capture("Checking values on the host")
        if not self._free:
            page = np.asarray(PinnedBytes(self._runtime, _PAGE_BYTES))
            page.fill(0)
            self._pages.append(page)
            self._free += range(page.ctypes.data, page.ctypes.data + _PAGE_BYTES, 8)
        return self._free.pop()

    def collect(self, address: int) -> int:
        runtime = self._runtime
        runtime.synchronize(runtime.thread.queue.handle)
        cell = ctypes.c_int64.from_address(address)
        value, cell.value = cell.value, 0
        self._free.append(address)
        return value
