"""Copies between the host and a GPU, on the thread's queue."""

import ctypes
import threading
from functools import cached_property
from typing import Any

import numpy as np
from cuda.bindings import driver as cu

from xp_cuda._backends.cuda.runtime.driver import check
from xp_cuda._backends.cuda.runtime.pinned import allocate_pinned
from xp_cuda._backends.cuda.runtime.scheduler import Scheduler
from xp_cuda._backends.cuda.runtime.staging import SMALLEST_STAGED, Staging, is_pageable
from xp_cuda._core.backend import Memory
from xp_cuda._core.dtypes import buffer_of
from xp_cuda._engine import LOCK, raise_if_spoilt

_LARGEST_QUEUED_UPLOAD = 64 << 10
_SLOT_BYTES = 4 << 10


def _drain_before_copy(stream: Any, wait: bool) -> None:
    """Other threads cannot launch while a copy of pageable memory waits for its stream."""
    if wait:
        check(cu.cuStreamSynchronize(stream))


class Transfers:
    def __init__(self, scheduler: Scheduler) -> None:
        self._scheduler, self._context = scheduler, scheduler.context
        self._slots: list[int] = []  # idle pinned memory, for small downloads

    def upload(self, host: np.ndarray, memory: Any, offset: int = 0, wait: bool = True) -> None:
        if self._scheduler.capture is not None:
            memory.unfilled = False  # it is new, and the copy is made now
        self._context.note(transfers=1, transferred_bytes=host.nbytes)
        with self._context:
            stream, address = self._scheduler.thread.queue.lend(), memory.ptr + offset
            if wait and host.nbytes <= _LARGEST_QUEUED_UPLOAD:
                # The driver stages pageable memory before it returns, without waiting for the
                # GPU. The copy makes sure that it is pageable.
                check(cu.cuMemcpyHtoDAsync(address, host.tobytes(), host.nbytes, stream))
                return
            if self._needs_staging(host):
                self._staging.copy(host, address, stream, upward=True)
            else:
                _drain_before_copy(stream, wait)
                check(cu.cuMemcpyHtoDAsync(address, buffer_of(host), host.nbytes, stream))
            self._end_transfer(host, stream, wait)

    def upload_arguments(self, host: np.ndarray, memory: Memory) -> None:
        """Copy what a kernel is to be told. It is no array's data, so it counts as no transfer."""
        with self._context:
            stream, data = self._scheduler.thread.queue.lend(), host.tobytes()
            for start in range(0, len(data), _LARGEST_QUEUED_UPLOAD):  # a larger one could wait
                piece = data[start : start + _LARGEST_QUEUED_UPLOAD]
                check(cu.cuMemcpyHtoDAsync(memory.ptr + start, piece, len(piece), stream))

    def download(self, memory: Memory, offset: int, host: np.ndarray, wait: bool = True) -> None:
        if wait and host.nbytes <= _SLOT_BYTES:
            # By way of pinned memory, which is quicker than the driver's own staging.
            slot = self._slots.pop() if self._slots else self.new_inbox(_SLOT_BYTES)
            self.start_download(memory.ptr + offset, slot, host.nbytes)
            self._wait()
            host[...] = np.ndarray(host.shape, host.dtype, ctypes.string_at(slot, host.nbytes))
            self._slots.append(slot)
            return
        self._note_download(host.nbytes)
        with self._context:
            stream, address = self._scheduler.thread.queue.lend(), memory.ptr + offset
            if self._needs_staging(host):
                self._staging.copy(host, address, stream, upward=False)
            else:
                _drain_before_copy(stream, wait)
                # The binding would take a 0-d array itself for an address.
                check(cu.cuMemcpyDtoHAsync(buffer_of(host), address, host.nbytes, stream))
            self._end_transfer(host, stream, wait)

    def _note_download(self, nbytes: int) -> None:
        self._scheduler.refuse_capture("Reading a value on the host")
        self._context.note(transfers=1, transferred_bytes=nbytes)

    def new_inbox(self, nbytes: int) -> int:
        return allocate_pinned(self._context, nbytes)

    def start_download(self, source: int, inbox: int, nbytes: int) -> None:
        if self._scheduler.capture or self._context.observer:
            self._note_download(nbytes)
        with self._context:
            check(cu.cuMemcpyDtoHAsync(inbox, source, nbytes, self._scheduler.thread.queue.lend()))

    def end_downloads(self) -> None:
        LOCK.without(self._wait)

    def _wait(self) -> None:
        self._context.note(waits=1)
        with self._context:
            check(cu.cuStreamSynchronize(self._scheduler.thread.queue.lend()))
        raise_if_spoilt()
        self._context.drop_finished()

    def _needs_staging(self, host: np.ndarray) -> bool:
        # Python starts no new worker once the main thread has ended.
        large = host.nbytes >= SMALLEST_STAGED
        return large and threading.main_thread().is_alive() and is_pageable(host)

    @cached_property
    def _staging(self) -> Staging:
        return Staging(self._context)

    def _end_transfer(self, host: np.ndarray, stream: Any, wait: bool) -> None:
        if wait:
            self._wait()
        else:
            self._context.drop_finished()
            self._context.keep_until_done(stream, host)
