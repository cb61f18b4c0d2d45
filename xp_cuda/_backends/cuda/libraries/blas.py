"""Matrix products on cuBLAS."""

import threading
import weakref
from functools import lru_cache, partial

import numpy as np
from nvmath.bindings import cublas

from xp_cuda._backends.cuda.libraries.calling import Failures, set_up
from xp_cuda._backends.cuda.runtime.parts import Runtime
from xp_cuda._core.backend import Region, address_of
from xp_cuda._core.dtypes import widened
from xp_cuda._core.layout import PLAN_CACHE_SIZE, Layout

# cudaDataType, by NumPy's character code.
DATA_TYPES = {"f": 0, "d": 1, "e": 2, "F": 4, "D": 5, "E": 14}
_WORKSPACE_BYTES = 32 << 20


class Blas:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._failures = Failures(runtime.pool, "a matrix product")
        self.handle = set_up(runtime.pool, "cuBLAS", cublas.create)
        # TF32 stays off, and products of halves are summed in float32 throughout.
        cublas.set_math_mode(self.handle, cublas.Math.DISALLOW_REDUCED_PRECISION_REDUCTION)
        self._target = (-1, 0)
        self._one_and_zero = {code: np.array([1, 0], code) for code in "fdFD"}
        self._arguments = lru_cache(PLAN_CACHE_SIZE)(self._arguments_for)

    def follow(self, stream: int) -> None:
        """Send calls to a stream. Without a workspace for each, results could vary by a bit."""
        target = stream, self._runtime.pool.scratch("cuBLAS", _WORKSPACE_BYTES)
        if target != self._target:
            cublas.set_stream(self.handle, stream)
            cublas.set_workspace(self.handle, target[1], _WORKSPACE_BYTES)
            self._target = target

    def matmul(self, a: Region, b: Region, out: Region) -> None:
        first, of_b, of_a, last = self._arguments(a[2], b[2], out[2])
        with self._runtime.kernels.launching("cuBLAS gemm") as stream, self._failures:
            self.follow(stream)
            cublas.gemm_strided_batched_ex_64(
                *first, address_of(b), *of_b, address_of(a), *of_a, address_of(out), *last
            )

    def _arguments_for(self, a: Layout, b: Layout, out: Layout) -> tuple[tuple[int, ...], ...]:
        """Return what comes before, between and after the three addresses."""
        code = out.dtype.char
        batch, m, n = out.shape
        data_type = DATA_TYPES[code]
        compute = cublas.ComputeType.COMPUTE_64F if code in "dD" else cublas.ComputeType.COMPUTE_32F
        scales = self._one_and_zero[widened(out.dtype).char]
        one, zero = scales.ctypes.data, scales[1:].ctypes.data
        # cuBLAS is column-major, so it is asked for out.T = b.T @ a.T.
        op_a, lead_a, step_a = _as_transposed(a)
        op_b, lead_b, step_b = _as_transposed(b)
        return (
            (self.handle, int(op_b), int(op_a), n, m, a.shape[2], one),
            (data_type, lead_b, step_b),
            (data_type, lead_a, step_a, zero),
            (data_type, n, m * n, batch, int(compute), int(cublas.GemmAlgo.DEFAULT)),
        )


class LentHandle(threading.local):
    """A handle for each thread's own calls, which would upset the settings of ours."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._handle: int = set_up(runtime.pool, "cuBLAS", cublas.create)
        destroy = partial(cublas.destroy, self._handle)
        weakref.finalize(
            threading.current_thread(), runtime.context.finalize, destroy
        ).atexit = False

    def on_current_stream(self) -> int:
        with self._runtime.context:
            cublas.set_stream(self._handle, int(self._runtime.scheduler.launch_queue.lend()))
        return self._handle


def _as_transposed(layout: Layout) -> tuple[int, int, int]:
    """Return the operation, leading dimension and batch step by which cuBLAS sees the transpose."""
    batch, rows, columns = layout.shape
    step, down, across = (stride // layout.dtype.itemsize for stride in layout.strides)
    step = step if batch > 1 else 0
    if (columns == 1 or across == 1) and (rows == 1 or down >= columns):
        return cublas.Operation.N, down if rows > 1 else columns, step
    return cublas.Operation.T, across if columns > 1 else rows, step
