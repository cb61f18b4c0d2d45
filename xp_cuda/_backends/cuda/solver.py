"""`Backend.factorize` on cuSOLVER, with cuBLAS for batches of small LU factorisations."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.linalg import LinAlgError
from nvmath.bindings import cublas
from nvmath.bindings import cusolverDn as cusolver

from xp_cuda._backends.cuda.blas import DATA_TYPES, Blas
from xp_cuda._backends.cuda.codegen import arithmetic_on
from xp_cuda._backends.cuda.compiler import headers
from xp_cuda._backends.cuda.driver import loading
from xp_cuda._backends.cuda.runtime import Runtime, blocks_for
from xp_cuda._core.backend import Memory, Region, address_of
from xp_cuda._core.dtypes import DType

_PREFIXES = {"f": "s", "d": "d", "F": "c", "D": "z"}
_LOWER, _NO_TRANSPOSE = cublas.FillMode.LOWER, cublas.Operation.N
_LARGEST_BATCHED = 256  # above this order, one matrix at a time fills the GPU
_LARGEST_JACOBI = 32  # gesvdjBatched's limit
_CHUNK = 2048  # matrices to a batched eigenvalue or SVD call, whose workspace is large


def _source(dtype: DType) -> str:
    return "\n".join([arithmetic_on(dtype, complex_too=True), headers("linalg")])


class _Batch(NamedTuple):
    """Packed arrays, one after another."""

    address: int
    step: int  # in bytes
    shape: tuple[int, ...]
    dtype: DType
    memory: Memory

    @classmethod
    def of(cls, region: Region) -> "_Batch":
        layout = region[2]
        step = layout.nbytes // layout.shape[0]
        return cls(address_of(region), step, layout.shape, layout.dtype, region[0])

    @property
    def type(self) -> int:
        return DATA_TYPES[self.dtype.char]

    @property
    def suits_batching(self) -> bool:
        return self.shape[0] > 1 and self.shape[1] <= _LARGEST_BATCHED

    def at(self, index: int) -> int:
        return self.address + index * self.step

    def typed(self, index: int) -> tuple[int, int]:
        return self.type, self.at(index)

    def matrix(self, index: int) -> tuple[int, int, int]:
        """Return the data type, address and leading dimension, as the 64-bit API takes them."""
        return self.type, self.at(index), self.shape[1]


def _routine(library: Any, name: str, a: _Batch) -> Any:
    return getattr(library, _PREFIXES[a.dtype.char] + name)


def _chunks(count: int) -> Iterator[tuple[int, int]]:
    return ((first, min(_CHUNK, count - first)) for first in range(0, count, _CHUNK))


class Solver:
    def __init__(self, runtime: Runtime, blas: Blas) -> None:
        self._runtime = runtime
        self._blas, self._follow = blas.handle, blas.follow
        runtime.activate()
        with loading("cuSOLVER"):
            self._handle = cusolver.create()
        self._params = cusolver.create_params()
        self._jacobi = cusolver.create_gesvdj_info()

    def run(self, name: str, regions: list[Region], stream: int) -> None:
        self._follow(stream)
        cusolver.set_stream(self._handle, stream)
        getattr(self, f"_{name}")(*map(_Batch.of, regions))

    def _new(self, dtype: Any, *shape: int) -> _Batch:
        dtype = np.dtype(dtype)
        step = math.prod(shape[1:]) * dtype.itemsize
        memory = self._runtime.allocate(shape[0] * step)
        return _Batch(memory.ptr, step, shape, dtype, memory)

    def _statuses(self, a: _Batch) -> _Batch:
        """Return zeros: some routines leave the status alone when they return early."""
        memory = self._runtime.uploaded(np.zeros(a.shape[0], np.int32))
        return _Batch(memory.ptr, 4, a.shape[:1], np.dtype(np.int32), memory)

    def _check(self, statuses: _Batch, failure: str) -> None:
        host = np.empty(statuses.shape, statuses.dtype)
        self._runtime.download(statuses.memory, 0, host)
        if host.any():
            raise LinAlgError(failure)

    def _kernel(self, name: str, a: _Batch, threads: int, *arguments: int) -> None:
        function = self._runtime.function(name, _source, a.dtype)
        self._runtime.launch_with(function, blocks_for(threads), *arguments)

    def _pointers(self, a: _Batch) -> _Batch:
        count = a.shape[0]
        pointers = self._new(np.int64, count)
        self._kernel("xp_pointers", a, count, pointers.address, a.address, a.step, count)
        return pointers

    def _copy_blocks(self, source: _Batch, target: _Batch, columns: int, adjoint: bool) -> None:
        count, rows, _ = target.shape
        unit = source.dtype.itemsize
        self._kernel(
            *("xp_copy_blocks", source, count * rows * columns),
            *(source.address, source.step // unit, source.shape[1]),
            *(target.address, target.step // unit, count, rows, columns, adjoint),
        )

    def _call(self, name: str, arguments: tuple[Any, ...], status: int, **extras: Any) -> None:
        """Call a routine of the 64-bit API, with the workspaces that it asks for.

        `last` are arguments after the status; `sizing` replaces those of the size query.
        """
        context, last = (self._handle, self._params), extras.get("last", ())
        query = getattr(cusolver, f"{name}_buffer_size")
        device_bytes, host_bytes = query(*context, *extras.get("sizing", arguments), *last)
        on_device, on_host = self._runtime.allocate(device_bytes), np.empty(host_bytes, np.uint8)
        workspaces = (on_device.ptr, device_bytes, on_host.ctypes.data, host_bytes)
        getattr(cusolver, name)(*context, *arguments, *workspaces, status, *last)
        if host_bytes:
            # The host workspace must outlive the work.
            self._runtime.synchronize(self._runtime.lane.handle)

    def _lu(self, a: _Batch) -> tuple[_Batch, _Batch]:
        """Return the pivots, which are 32-bit if the batched routine ran, and the statuses."""
        count, n, _ = a.shape
        statuses = self._statuses(a)
        if a.suits_batching:
            pivots, matrices = self._new(np.int32, count, n), self._pointers(a)
            factor = _routine(cublas, "getrf_batched", a)
            factor(self._blas, n, matrices.address, n, pivots.address, statuses.address, count)
            return pivots, statuses
        pivots = self._new(np.int64, count, n)
        for i in range(count):
            matrix = (n, n, *a.matrix(i))
            self._call(
                "xgetrf", (*matrix, pivots.at(i), a.type), statuses.at(i), sizing=(*matrix, a.type)
            )
        return pivots, statuses

    def _solve(self, a: _Batch, b: _Batch) -> None:
        count, n, columns = b.shape
        pivots, statuses = self._lu(a)
        unused = self._statuses(a) if pivots.dtype == np.int64 else np.zeros(1, np.int32)
        if isinstance(unused, np.ndarray):
            left, right = self._pointers(a), self._pointers(b)
            _routine(cublas, "getrs_batched", a)(
                *(self._blas, _NO_TRANSPOSE, n, columns, left.address, n, pivots.address),
                *(right.address, n, unused.ctypes.data, count),
            )
        else:
            for i in range(count):
                cusolver.xgetrs(
                    *(self._handle, self._params, _NO_TRANSPOSE, n, columns),
                    *(*a.matrix(i), pivots.at(i), *b.matrix(i), unused.at(i)),
                )
        self._check(statuses, "Singular matrix")

    def _inv(self, a: _Batch, out: _Batch) -> None:
        count, n, _ = a.shape
        if not a.suits_batching:
            self._kernel("xp_identities", a, count * n * n, out.address, count, n)
            self._solve(a, out)
            return
        pivots, statuses = self._lu(a)
        factors, inverses = self._pointers(a), self._pointers(out)
        _routine(cublas, "getri_batched", a)(
            *(self._blas, n, factors.address, n, pivots.address),
            *(inverses.address, n, statuses.address, count),
        )
        self._check(statuses, "Singular matrix")

    def _det(self, a: _Batch, value: _Batch, logarithm: _Batch | None = None) -> None:
        count, n, _ = a.shape
        pivots, _ = self._lu(a)
        self._kernel(
            *("xp_determinants", a, count, a.address, pivots.address, pivots.dtype.itemsize // 4),
            *(value.address, 0 if logarithm is None else logarithm.address, count, n),
        )

    _slogdet = _det

    def _cholesky(self, a: _Batch) -> None:
        count, n, _ = a.shape
        statuses = self._statuses(a)
        if a.suits_batching:
            matrices = self._pointers(a)
            factor = _routine(cusolver, "potrf_batched", a)
            factor(self._handle, _LOWER, n, matrices.address, n, statuses.address, count)
        else:
            for i in range(count):
                self._call("xpotrf", (_LOWER, n, *a.matrix(i), a.type), statuses.at(i))
        self._check(statuses, "Matrix is not positive definite")

    def _qr(self, a: _Batch, q: _Batch | None = None) -> None:
        count, m, n = a.shape
        reflectors = min(m, n)
        tau, unused = self._new(a.dtype, count, reflectors), self._statuses(a)
        for i in range(count):
            self._call("xgeqrf", (m, n, *a.matrix(i), *tau.typed(i), a.type), unused.at(i))
        if q is None:
            return
        self._copy_blocks(a, q, reflectors, adjoint=False)
        name = "ungqr" if a.dtype.kind == "c" else "orgqr"
        sizes = (self._handle, m, q.shape[2], reflectors)
        length = _routine(cusolver, f"{name}_buffer_size", a)(*sizes, q.address, m, tau.address)
        work = self._new(a.dtype, length)
        for i in range(count):
            _routine(cusolver, name, a)(
                *sizes, q.at(i), m, tau.at(i), work.address, length, unused.at(i)
            )

    def _eigh(self, a: _Batch, w: _Batch, vectors: bool = True) -> None:
        count, n, _ = a.shape
        statuses = self._statuses(a)

        def arguments(i: int) -> tuple[int, ...]:
            return int(vectors), _LOWER, n, *a.matrix(i), *w.typed(i), a.type

        if a.suits_batching:
            for first, size in _chunks(count):
                self._call("xsyev_batched", arguments(first), statuses.at(first), last=(size,))
        else:
            for i in range(count):
                self._call("xsyevd", arguments(i), statuses.at(i))
        self._check(statuses, "Eigenvalues did not converge")

    def _eigvalsh(self, a: _Batch, w: _Batch) -> None:
        self._eigh(a, w, vectors=False)

    def _eig(self, a: _Batch, w: _Batch, v: _Batch | None = None) -> None:
        count, n, _ = a.shape
        statuses = self._statuses(a)
        right = v if v is None or a.dtype.kind == "c" else self._new(a.dtype, *a.shape)
        absent = (a.type, 0, n)
        for i in range(count):
            vectors = (*absent, *(absent if right is None else right.matrix(i)))
            arguments = (0, int(v is not None), n, *a.matrix(i), *w.typed(i), *vectors, a.type)
            self._call("xgeev", arguments, statuses.at(i))
        if v is not None and right is not None and right is not v:
            addresses = (w.address, right.address, v.address)
            self._kernel("xp_unpack_eigenvectors", a, count * n * n, *addresses, count, n)
        self._check(statuses, "Eigenvalues did not converge")

    def _svd(self, a: _Batch, s: _Batch, u: _Batch | None = None, vh: _Batch | None = None) -> None:
        count, m, n = a.shape
        statuses = self._statuses(a)
        if count > 1 and m <= _LARGEST_JACOBI:
            self._jacobi_svd(a, s, u, vh, statuses)
        else:
            job = ord("N" if u is None else "A" if u.shape[2] == m else "S")
            for i in range(count):
                left = (a.type, 0, m) if u is None else u.matrix(i)
                right = (a.type, 0, n) if vh is None else vh.matrix(i)
                arguments = (job, job, m, n, *a.matrix(i), *s.typed(i), *left, *right, a.type)
                self._call("xgesvd", arguments, statuses.at(i))
        self._check(statuses, "SVD did not converge")

    def _jacobi_svd(
        self, a: _Batch, s: _Batch, u: _Batch | None, vh: _Batch | None, statuses: _Batch
    ) -> None:
        count, m, n = a.shape
        left, right = self._new(a.dtype, count, m, m), self._new(a.dtype, count, n, n)
        for i, size in _chunks(count):
            arguments: tuple[int, ...] = (
                self._handle,
                int(u is not None),
                m,
                n,
                a.at(i),
                m,
                s.at(i),
            )
            arguments += (left.at(i), m, right.at(i), n)
            length = _routine(cusolver, "gesvdj_batched_buffer_size", a)(
                *arguments, self._jacobi, size
            )
            work = self._new(a.dtype, length)
            decompose = _routine(cusolver, "gesvdj_batched", a)
            decompose(*arguments, work.address, length, statuses.at(i), self._jacobi, size)
        if u is not None and vh is not None:
            self._copy_blocks(left, u, u.shape[2], adjoint=False)
            self._copy_blocks(right, vh, n, adjoint=True)
