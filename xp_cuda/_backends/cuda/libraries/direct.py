"""LU factors of sparse matrices, on cuDSS, which is an extra."""

import contextlib
import ctypes
from collections.abc import Iterator, Sequence
from functools import cache, partial
from pathlib import Path

import numpy as np
from cuda.pathfinder import DynamicLibNotFoundError, load_nvidia_dynamic_lib
from nvmath.bindings import cudss

from xp_cuda._backends.cuda.libraries.blas import DATA_TYPES
from xp_cuda._backends.cuda.libraries.calling import Failures, set_up
from xp_cuda._backends.cuda.runtime.parts import Runtime
from xp_cuda._core.backend import Region, address_of

_INT32 = 10  # CUDA_R_32I
_SETTINGS = {
    # Its pivots stay within a block, so large entries are first moved to the diagonal and scaled.
    cudss.ConfigParam.MATCHING_ALG: cudss.MatchingAlg.AUTO,
    cudss.ConfigParam.IR_N_STEPS: 1,
}


@cache
def _is_installed() -> bool:
    try:
        return bool(cudss.get_property(0) == 1)  # the major version that nvmath binds
    except DynamicLibNotFoundError:
        return False


def _share_among_threads(handle: int) -> None:
    """The ordering is found on the host, and takes nearly all of the time."""
    library = Path(str(load_nvidia_dynamic_lib("cudss").abs_path))
    with contextlib.suppress(cudss.cuDSSError):  # it needs the system's OpenMP
        cudss.set_threading_layer(handle, str(library.with_name("libcudss_mtlayer_gomp.so.1")))


@contextlib.contextmanager
def _dense(rows: int, kind: int, address: int, columns: int) -> Iterator[int]:
    dense = cudss.matrix_create_dn(rows, columns, rows, address, kind, cudss.Layout.COL_MAJOR)
    try:
        yield dense
    finally:
        cudss.matrix_destroy(dense)


class _Factors:
    """cuDSS keeps the addresses of the matrix, and its own memory outside the pool."""

    def __init__(self, runtime: Runtime, matrix: Sequence[Region]) -> None:
        self._runtime = runtime
        self._cleanup = cleanup = contextlib.ExitStack()
        indptr, _, data = (region[2] for region in matrix)
        self._rows, kind = indptr.size - 1, DATA_TYPES[data.dtype.char]
        self._dense = partial(_dense, self._rows, kind)
        # Solves share the factors' working space, so `order` must see each as a write to this.
        self._vectors = runtime.pool.allocate(2 * self._rows * data.dtype.itemsize)
        cleanup.callback([*matrix, self._vectors].clear)
        self._handle = set_up(runtime.pool, "cuDSS", cudss.create)
        cleanup.callback(cudss.destroy, self._handle)
        _share_among_threads(self._handle)
        self._config = cudss.config_create()
        cleanup.callback(cudss.config_destroy, self._config)
        self._data = cudss.data_create(self._handle)
        cleanup.callback(cudss.data_destroy, self._handle, self._data)
        for name, value in _SETTINGS.items():
            setting = np.array([value], cudss.get_config_param_dtype(name))
            cudss.config_set(self._config, name, setting.ctypes.data, setting.nbytes)
        starts, indices, values = map(address_of, matrix)
        self._matrix = cudss.matrix_create_csr(
            *(self._rows, self._rows, data.size, starts, 0, indices, values),
            *(_INT32, _INT32, kind),
            *(cudss.MatrixType.GENERAL, cudss.MatrixViewType.FULL, cudss.IndexBase.ZERO),
        )
        cleanup.callback(cudss.matrix_destroy, self._matrix)
        b, x = self._vectors.ptr, self._vectors.ptr + self._rows * data.dtype.itemsize
        self._b, self._x = (cleanup.enter_context(self._dense(place, 1)) for place in (b, x))

    def __del__(self) -> None:
        context = self._runtime.context
        self._cleanup.callback(context.driver.cuCtxSynchronize)  # which so comes first
        context.finalize(self._cleanup.close)

    def _execute(self, phase: cudss.Phase, b: int, x: int) -> None:
        self._runtime.scheduler.order((), [self._vectors])
        with self._runtime.kernels.launching(f"cuDSS {phase.name.lower()}") as stream:
            cudss.set_stream(self._handle, stream)
            cudss.execute(self._handle, phase, self._config, self._data, self._matrix, x, b)

    def _fact(self, name: cudss.DataParam) -> int:
        value, written = ctypes.c_int32(), ctypes.c_size_t()
        places = ctypes.addressof(value), ctypes.sizeof(value), ctypes.addressof(written)
        cudss.data_get(self._handle, self._data, name, *places)
        return value.value

    def factorize(self) -> bool:
        """Tell whether that went well. cuDSS reports no singular matrix: it replaces the pivot."""
        for phase in (cudss.Phase.ANALYSIS, cudss.Phase.FACTORIZATION):
            self._execute(phase, self._b, self._x)
        self._runtime.scheduler.synchronize()
        return not (self._fact(cudss.DataParam.INFO) or self._fact(cudss.DataParam.NPIVOTS))

    def solve(self, b: Region, x: Region) -> None:
        self._runtime.scheduler.refuse_capture("A solve with sparse factors")
        columns = b[2].size // self._rows
        with (
            self._runtime.context,
            Failures(self._runtime.pool, "a sparse solve"),
            self._dense(address_of(b), columns) as sides,
            self._dense(address_of(x), columns) as solutions,
        ):
            self._execute(cudss.Phase.SOLVE, sides, solutions)


def lu_factors(runtime: Runtime, matrix: Sequence[Region]) -> _Factors | None:
    runtime.scheduler.refuse_capture("A sparse factorisation")
    if not _is_installed():
        return None
    with runtime.context, Failures(runtime.pool, "a sparse factorisation"):
        factors = _Factors(runtime, matrix)
        try:
            return factors if factors.factorize() else None
        except cudss.cuDSSError as error:
            if error.status == cudss.Status.ALLOC_FAILED:
                raise
            return None  # as when no matching exists, because the matrix is singular
