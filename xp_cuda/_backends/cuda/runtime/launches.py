"""Loads kernels and launches them, and counts, times and debugs every launch."""

import contextlib
import struct
import threading
from collections.abc import Callable, Hashable, Iterator
from typing import Any, NamedTuple

from cuda.bindings import driver as cu

from xp_cuda._backends.cuda.runtime import compiler
from xp_cuda._backends.cuda.runtime.compiler import Recipe
from xp_cuda._backends.cuda.runtime.context import Context
from xp_cuda._backends.cuda.runtime.driver import check
from xp_cuda._backends.cuda.runtime.events import Event
from xp_cuda._backends.cuda.runtime.scheduler import Scheduler
from xp_cuda._core.call_site import call_site
from xp_cuda._core.errors import CudaError
from xp_cuda._engine import Launch

BLOCK = 256  # threads; the same in types.cuh


class Kernel(NamedTuple):
    name: str
    handle: Any


class _InContext(NamedTuple):
    """`with context:` that gives a stream. A generator would cost a small launch too much."""

    context: Context
    stream: int

    def __enter__(self) -> int:
        self.context.__enter__()
        return self.stream

    def __exit__(self, *exception: object) -> None:
        self.context.__exit__(*exception)


class Kernels:
    def __init__(self, scheduler: Scheduler) -> None:
        self._scheduler, self._context = scheduler, scheduler.context
        compiler.nvrtc_version()  # a missing compiler is reported now, not at some later launch
        self.compile_count = 0
        self.exiting = False
        self._modules: dict[Recipe, Any] = {}
        self._functions: dict[tuple[Recipe, str], Kernel] = {}

    def _stop_if_exiting(self) -> None:
        """End a daemon thread before it enters a library that is about to be torn down."""
        if self.exiting and threading.current_thread() is not threading.main_thread():
            raise SystemExit

    def count_compile(self) -> None:
        self.compile_count += 1
        self._context.note(compiles=1)

    def load(self, build: Callable[[], tuple[bytes, bool]]) -> Any:
        """Load the machine code that `build` returns, along with whether it had to compile."""
        self._stop_if_exiting()
        image, compiled = build()
        if compiled:
            self.count_compile()
        with self._context:
            return check(cu.cuModuleLoadData(image))

    def function(
        self,
        name: str,
        generate: Callable[..., str],
        *form: Hashable,
        options: tuple[str, ...] = (),
    ) -> Kernel:
        """Return a kernel from the source `generate(*form)`, which is built only once."""
        return self.named(name, Recipe(generate, form, options))

    def named(self, name: str, recipe: Recipe) -> Kernel:
        kernel = self._functions.get((recipe, name))
        if kernel is None:
            if recipe not in self._modules:
                self._modules[recipe] = self.load(lambda: compiler.cached_cubin(*self.job(recipe)))
            with self._context:
                handle = check(cu.cuModuleGetFunction(self._modules[recipe], name.encode()))
            kernel = self._functions[recipe, name] = Kernel(name, handle)
        return kernel

    def job(self, recipe: Recipe) -> tuple[str, str, tuple[str, ...]]:
        """Return what the compiler takes."""
        return recipe.source(), self._context.gpu.architecture, (*compiler.OPTIONS, *recipe.options)

    def is_loaded(self, recipe: Recipe) -> bool:
        return recipe in self._modules

    def add(self, recipe: Recipe, cubin: bytes) -> None:
        if recipe not in self._modules:
            self._modules[recipe] = self.load(lambda: (cubin, False))

    def load_if_stored(self, recipe: Recipe) -> bool:
        if recipe not in self._modules and (cubin := compiler.stored_cubin(*self.job(recipe))):
            self.add(recipe, cubin)
        return recipe in self._modules

    def allow_all_shared_memory(self, kernel: Kernel) -> int:
        """Return how much a launch may then ask for."""
        attributes = cu.CUfunction_attribute
        static = attributes.CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES
        limit = attributes.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
        with self._context:
            own: int = check(cu.cuFuncGetAttribute(static, kernel.handle))
            nbytes = self._context.gpu.most_shared_bytes - own
            check(cu.cuFuncSetAttribute(kernel.handle, limit, nbytes))
        return nbytes

    def launch_of(self, kernel: Kernel, blocks: int, splits: int, constants: bytes) -> Launch:
        name, function = kernel.name, int(kernel.handle)
        return Launch(self._scheduler, self, name, function, blocks, splits, constants)

    def start_with_care(self, launch: Launch, arguments: bytes) -> None:
        with self.launching(launch.name) as stream:
            if status := launch.start(arguments, stream):
                self._context.fail(status)

    def launch_with(self, kernel: Kernel, blocks: int, *integers: int) -> None:
        """Launch a kernel whose one argument is a struct of pointers and 64-bit integers."""
        self.launch_of(kernel, blocks, 1, b"").run(struct.pack(f"{len(integers)}q", *integers))

    def launching(self, name: str) -> contextlib.AbstractContextManager[int]:
        """Count, time and debug what the block launches, in our context, on the given stream."""
        self._stop_if_exiting()
        self._context.kernel_count += 1
        if self._scheduler.capture is not None or not (
            self._context.debug or self._context.observer is not None
        ):
            return _InContext(self._context, int(self._scheduler.launch_queue.lend()))
        return self._watching(name)

    @contextlib.contextmanager
    def _watching(self, name: str) -> Iterator[int]:
        observer, stream = self._context.observer, self._scheduler.launch_queue.lend()
        if observer is None:
            with self._context:
                yield int(stream)
        else:
            start, end = Event(self._context), Event(self._context)
            self._context.observer = None  # a library call's own helper kernels are timed with it
            try:
                start.record(stream)
                with self._context:
                    yield int(stream)
                end.record(stream)
            finally:
                self._context.observer = observer
            observer.kernel(name, lambda: end.seconds_since(start))
        if self._context.debug:
            try:
                with self._context:
                    check(cu.cuStreamSynchronize(stream))
            except CudaError as error:
                raise type(error)(
                    f"kernel {name!r}, launched at {call_site()[0]}: {error}"
                ) from None


def blocks_for(items: int, per_block: int = BLOCK) -> int:
    return -(-items // per_block)
