"""Handles for the user's own calls to cuDNN, which is an extra."""

import importlib
import threading
import weakref
from functools import partial

from cuda.pathfinder import DynamicLibNotFoundError, load_nvidia_dynamic_lib

from xp_cuda._backends.cuda.runtime.driver import install_command
from xp_cuda._backends.cuda.runtime.parts import Runtime


class CudnnHandle(threading.local):
    """One for each thread, as cuDNN requires."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        try:
            # The frontend looks for these in few places, and needs them at its import.
            for library in ("cudart", "cudnn"):
                load_nvidia_dynamic_lib(library)
            self._cudnn = importlib.import_module("cudnn")
        except (ImportError, DynamicLibNotFoundError) as error:
            message = f"cuDNN is not installed: run {install_command(extra='cudnn')}"
            raise ImportError(message) from error
        with runtime.context:
            self._handle: object = self._cudnn.create_handle()
        destroy = partial(self._cudnn.destroy_handle, self._handle)
        weakref.finalize(
            threading.current_thread(), runtime.context.finalize, destroy
        ).atexit = False

    def on_current_stream(self) -> object:
        with self._runtime.context:
            self._cudnn.set_stream(self._handle, int(self._runtime.scheduler.launch_queue.lend()))
        return self._handle
