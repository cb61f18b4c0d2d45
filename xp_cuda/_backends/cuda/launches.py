"""Loads kernels and launches them, and counts, times and debugs every launch."""

import contextlib
import ctypes
import os
import struct
import threading
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

from cuda.bindings import driver as cu

from xp_cuda._backends.cuda import compiler
from xp_cuda._backends.cuda.driver import check
from xp_cuda._backends.cuda.events import Event
from xp_cuda._backends.cuda.scheduler import Scheduler
from xp_cuda._core.call_site import call_site
from xp_cuda._core.errors import CudaError

BLOCK = 256  # threads; the same in types.cuh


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


class Kernels:
    def __init__(self, scheduler: Scheduler) -> None:
        self._scheduler, self._context = scheduler, scheduler.context
        compiler.nvrtc_version()  # a missing compiler is reported now, not at some later launch
        self.kernel_count = self.launches = 0
        self.compile_count = 0
        self.exiting = False
        self._debug = os.environ.get("XP_CUDA_DEBUG") == "1"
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
        if compiled:
            self._context.note(compiles=1)
        self._context.activate()
        return check(cu.cuModuleLoadData(image))

    def function(self, name: str, generate: Callable[..., str], *form: Hashable) -> Kernel:
        """Return a kernel from the source `generate(*form)`, which is built only once."""
        key = (generate, form)
        kernel = self._functions.get((key, name))
        if kernel is None:
            if key not in self._modules:
                self._modules[key] = self.load(
                    lambda: compiler.cached_cubin(generate(*form), self._context.gpu.architecture)
                )
            self._context.activate()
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
        scheduler, context = self._scheduler, self._context

        def launch(integers: Sequence[Any], scalars: Sequence[Any]) -> bool:
            pack(constants, *integers, *scalars)
            if not (self._debug or context.observer or scheduler.capture):
                # Setting the context costs a tenth of a launch. In another, or in none, this fails.
                queue = scheduler.thread.queue if scheduler.ordering else scheduler.default_queue
                stream = queue.lend()
                self.launches += 1
                if not start(stream, address, 0)[0]:
                    self.kernel_count += 1
                    return True
                self.launches -= 1
            self._launch_with_care(kernel.name, start, address)
            return True

        return launch

    def _launch_with_care(self, name: str, start: Callable[..., Any], address: int) -> None:
        with self.launching(name) as stream:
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
        self._context.activate()
        if self._scheduler.capture is not None or not (
            self._debug or self._context.observer is not None
        ):
            return contextlib.nullcontext(int(self._scheduler.lane.lend()))
        return self._watching(name)

    @contextlib.contextmanager
    def _watching(self, name: str) -> Iterator[int]:
        observer, stream = self._context.observer, self._scheduler.lane.lend()
        if observer is None:
            yield int(stream)
        else:
            start, end = Event(self._context), Event(self._context)
            self._context.observer = None  # a library call's own helper kernels are timed with it
            try:
                start.record(stream)
                yield int(stream)
                end.record(stream)
            finally:
                self._context.observer = observer
            observer.kernel(name, lambda: end.seconds_since(start))
        if self._debug:
            try:
                check(cu.cuStreamSynchronize(stream))
            except CudaError as error:
                raise type(error)(
                    f"kernel {name!r}, launched at {call_site()[0]}: {error}"
                ) from None


def blocks_for(items: int, per_block: int = BLOCK) -> int:
    return -(-items // per_block)
