"""One GPU's context: its memory, its loaded kernels, launches and copies."""

import contextlib
import ctypes
import os
import struct
import threading
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cache, cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from cuda.bindings import driver as cu

from xp_cuda._backends.cuda import compiler
from xp_cuda._backends.cuda.driver import Gpu, check
from xp_cuda._backends.cuda.events import Event, has_finished
from xp_cuda._backends.cuda.memory import Pool
from xp_cuda._backends.cuda.pinned import PinnedBytes
from xp_cuda._backends.cuda.staging import SMALLEST_STAGED, Staging, is_pageable
from xp_cuda._core.backend import Memory, Observer
from xp_cuda._core.call_site import call_site
from xp_cuda._core.errors import CudaError

BLOCK = 256  # threads; the same in types.cuh

_LARGEST_QUEUED_UPLOAD = 64 << 10
_SLOT_BYTES = 4 << 10


Launcher = Callable[[Sequence[Any], Sequence[Any]], bool]
"""Takes addresses and scalars. It returns True, so that it can serve as a `Repeat`."""


class Kernel(NamedTuple):
    name: str
    handle: Any


class _Parameters:
    """Room for a kernel's arguments: a struct of `fields`, and one of `constant_bytes`."""

    def __init__(self, fields: str, constant_bytes: int) -> None:
        layout = struct.Struct(f"@{constant_bytes}s0q{fields}0q")
        self._buffer = ctypes.create_string_buffer(layout.size)
        start = ctypes.addressof(self._buffer)
        self._pointers = (ctypes.c_void_p * 2)(start + blocks_for(constant_bytes, 8) * 8, start)
        self.pack = partial(layout.pack_into, self._buffer, 0)
        self.address = ctypes.addressof(self._pointers)


_parameters = cache(_Parameters)  # the driver has copied them by the time that a launch returns


class Runtime(Pool):
    def __init__(self, ordinal: int) -> None:
        self.gpu = Gpu(ordinal)
        compiler.nvrtc_version()  # a missing compiler is reported now, not at some later launch
        super().__init__(self.gpu)
        self.kernel_count = self.launches = 0
        self.compile_count = 0
        self.observer: Observer | None = None
        self.exiting = False
        self._debug = os.environ.get("XP_CUDA_DEBUG") == "1"
        self._slots: list[tuple[int, memoryview]] = []  # idle pinned memory, for small downloads
        self._modules: dict[Hashable, Any] = {}
        self._functions: dict[tuple[Hashable, str], Kernel] = {}

    def _stop_if_exiting(self) -> None:
        """End a daemon thread before it enters a library that is about to be torn down."""
        if self.exiting and threading.current_thread() is not threading.main_thread():
            raise SystemExit

    def load(self, build: Callable[[], tuple[bytes, bool]]) -> Any:
        """Load the machine code that `build` returns, along with whether it had to compile."""
        self._stop_if_exiting()
        image, compiled = build()
        self.compile_count += compiled
        if compiled and self.observer is not None:
            self.observer.count(compiles=1)
        self.activate()
        return check(cu.cuModuleLoadData(image))

    def function(self, name: str, generate: Callable[..., str], *form: Hashable) -> Kernel:
        """Return a kernel from the source `generate(*form)`, which is built only once."""
        key = (generate, form)
        kernel = self._functions.get((key, name))
        if kernel is None:
            if key not in self._modules:
                self._modules[key] = self.load(
                    lambda: compiler.cached_cubin(generate(*form), self.gpu.architecture)
                )
            self.activate()
            handle = check(cu.cuModuleGetFunction(self._modules[key], name.encode()))
            kernel = self._functions[key, name] = Kernel(name, handle)
        return kernel

    def launcher(
        self, kernel: Kernel, blocks: int, splits: int, fields: str, constants: bytes = b""
    ) -> Launcher:
        """Return a function that launches a kernel, with arguments packed as `fields` says."""
        parameters = _parameters(fields, len(constants))
        pack, address = parameters.pack, parameters.address
        start = partial(cu.cuLaunchKernel, kernel.handle, blocks, splits, 1, BLOCK, 1, 1, 0)

        def launch(integers: Sequence[Any], scalars: Sequence[Any]) -> bool:
            pack(constants, *integers, *scalars)
            if not (self._debug or self.observer or self.capture):
                # Setting the context costs a tenth of a launch. In another, or in none, this fails.
                stream = (self.thread.queue if self.ordering else self.default_queue).handle
                self.launches += 1
                if not start(stream, address, 0)[0]:
                    self.kernel_count += 1
                    return True
                self.launches -= 1
            self._launch_with_care(kernel.name, start, address)
            return True

        return launch

    def _launch_with_care(self, name: str, start: Callable[..., Any], address: int) -> None:
        with self.launching(name):
            stream = self.lane.handle
            self.launches += 1
            result = start(stream, address, 0)
            if result[0]:
                self.launches -= 1
                check(result)

    def launch_with(self, kernel: Kernel, blocks: int, *integers: int) -> None:
        """Launch a kernel whose one argument is a struct of pointers and 64-bit integers."""
        self.launcher(kernel, blocks, 1, f"{len(integers)}q")(integers, ())

    def launching(self, name: str) -> contextlib.AbstractContextManager[int]:
        """Count, time and debug what the block launches on the stream that it is given."""
        self._stop_if_exiting()
        self.kernel_count += 1
        self.activate()
        if self.capture is not None or not (self._debug or self.observer is not None):
            return contextlib.nullcontext(int(self.lane.handle))
        return self._watching(name)

    @contextlib.contextmanager
    def _watching(self, name: str) -> Iterator[int]:
        observer, stream = self.observer, self.lane.handle
        if observer is None:
            yield int(stream)
        else:
            start, end = Event(self), Event(self)
            self.observer = None  # a library call's own helper kernels are timed with it
            try:
                start.record(stream)
                yield int(stream)
                end.record(stream)
            finally:
                self.observer = observer
            observer.kernel(name, lambda: end.seconds_since(start))
        if self._debug:
            try:
                check(cu.cuStreamSynchronize(stream))
            except CudaError as error:
                raise type(error)(
                    f"kernel {name!r}, launched at {call_site()[0]}: {error}"
                ) from None

    def _note(self, **counts: int) -> None:
        if self.observer is not None:
            self.observer.count(**counts)

    def upload(self, host: np.ndarray, memory: Any, offset: int = 0, wait: bool = True) -> None:
        if self.capture is not None:
            memory.unfilled = False  # it is new, and the copy is made now
        self._note(transfers=1, transferred_bytes=host.nbytes)
        self.activate()
        queue = self.thread.queue
        if wait and host.nbytes <= _LARGEST_QUEUED_UPLOAD:
            # The driver stages pageable memory before it returns, without waiting for the GPU.
            # The copy makes sure that it is pageable.
            check(
                cu.cuMemcpyHtoDAsync(memory.ptr + offset, host.tobytes(), host.nbytes, queue.handle)
            )
            return
        if self._needs_staging(host):
            self._staging.copy(host, memory.ptr + offset, queue.handle, upward=True)
        else:
            check(cu.cuMemcpyHtoDAsync(memory.ptr + offset, host.data, host.nbytes, queue.handle))
        self._end_transfer(host, wait)

    def download(self, memory: Memory, offset: int, host: np.ndarray, wait: bool = True) -> None:
        if wait and host.nbytes <= _SLOT_BYTES:
            host[...] = np.ndarray(host.shape, host.dtype, self.peek(memory, offset, host.nbytes))
            return
        self._start_download(host.nbytes)
        self.activate()
        stream = self.thread.queue.handle
        if self._needs_staging(host):
            self._staging.copy(host, memory.ptr + offset, stream, upward=False)
        else:
            # The binding would take a 0-d array itself for an address.
            check(cu.cuMemcpyDtoHAsync(host.data, memory.ptr + offset, host.nbytes, stream))
        self._end_transfer(host, wait)

    def _start_download(self, nbytes: int, **counts: int) -> None:
        self.refuse_capture("Reading a value on the host")
        self._note(transfers=1, transferred_bytes=nbytes, **counts)

    def peek(self, memory: Memory, offset: int, nbytes: int) -> bytes:
        """Come by way of pinned memory, which is quicker than the driver's own staging."""
        if self.capture or self.observer:
            self._start_download(nbytes, waits=1)
        try:
            address, room = slot = self._slots.pop()
        except IndexError:
            page = np.asarray(PinnedBytes(self, 16 * _SLOT_BYTES)).reshape(16, -1)
            self._slots += [(row.ctypes.data, row.data) for row in page[1:]]
            address, room = slot = page.ctypes.data, page[0].data
        stream = self.thread.queue.handle
        self.activate()
        result = cu.cuMemcpyDtoHAsync(address, memory.ptr + offset, nbytes, stream)
        if result[0] or (result := cu.cuStreamSynchronize(stream))[0]:
            check(result)
        data = room[:nbytes].tobytes()
        self._slots.append(slot)
        return data

    def _needs_staging(self, host: np.ndarray) -> bool:
        # Python starts no new worker once the main thread has ended.
        large = host.nbytes >= SMALLEST_STAGED
        return large and threading.main_thread().is_alive() and is_pageable(host)

    @cached_property
    def _staging(self) -> Staging:
        return Staging(self)

    def _end_transfer(self, host: np.ndarray, wait: bool) -> None:
        if wait:
            self._note(waits=1)
            check(cu.cuStreamSynchronize(self.thread.queue.handle))
        else:
            self.drop_finished()
            self.keep_until_done(self.thread.queue, host)

    def uploaded(self, host: np.ndarray) -> Memory:
        memory = self.allocate(host.nbytes)
        self.upload(host, memory)
        return memory

    def is_idle(self, stream: int) -> bool:
        self.activate()
        return has_finished(cu.cuStreamQuery(stream))

    def wait_for(self, event: Event) -> None:
        self._note(waits=1)
        event.synchronize()

    def synchronize(self, stream: Any = None) -> None:
        """Wait for one stream, or for all."""
        if self.capture or self.observer:
            self.refuse_capture("Synchronizing")
            self._note(waits=1)
        self.activate()
        check(cu.cuCtxSynchronize() if stream is None else cu.cuStreamSynchronize(stream))
        if stream is None:
            self.drop_finished()


def blocks_for(items: int, per_block: int = BLOCK) -> int:
    return -(-items // per_block)
