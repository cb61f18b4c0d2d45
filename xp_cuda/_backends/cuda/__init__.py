"""The `cuda:N` devices."""

import contextlib
import threading

from xp_cuda._backends.cuda.backend import CudaBackend
from xp_cuda._backends.cuda.codegen.interpreter import interpreter_source
from xp_cuda._backends.cuda.codegen.tape import tape_source
from xp_cuda._backends.cuda.runtime.compiler import check_compiler
from xp_cuda._backends.cuda.runtime.driver import Gpu, device_count
from xp_cuda._backends.cuda.runtime.report import describe
from xp_cuda._core.dtypes import FLOAT32, FLOAT64
from xp_cuda._core.gpu import GpuBackend
from xp_cuda._engine import DTYPES

__all__ = ["describe", "device_count", "open_device"]


def open_device(ordinal: int) -> GpuBackend:
    writer = threading.Thread(target=_write_sources, name="xp_cuda sources")
    gpu = Gpu(ordinal)
    gpu.check_age()
    check_compiler(gpu)
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(RuntimeError):  # no thread can start while Python shuts down
            writer.start()
            stack.callback(writer.join)
        return CudaBackend(gpu)


def _write_sources() -> None:
    """The first launch needs these, and the driver takes longer to create a context."""
    interpreter_source()
    for dtype in (FLOAT64, FLOAT32):
        tape_source(DTYPES.index(dtype))
