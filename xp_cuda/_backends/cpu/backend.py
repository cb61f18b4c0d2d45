"""The backend Protocol on NumPy. Like a GPU, it reports no floating-point warnings."""

import ctypes
import functools
import math
import time
import typing
from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext
from typing import Any, TypeVar

import numpy as np

from xp_cuda._backends.cpu import (
    components,
    envelope,
    geometry,
    recurrences,
    sparse,
    splines,
    triangular,
    updates,
    windows,
)
from xp_cuda._backends.cpu.correlation import correlate
from xp_cuda._backends.cpu.counting import select_in_rows, tally_indices
from xp_cuda._backends.cpu.lookups import HostMailbox
from xp_cuda._backends.cpu.memory import HostPool, as_numpy, view_at
from xp_cuda._backends.cpu.operations import cast, evaluate
from xp_cuda._backends.cpu.polyphase import polyphase
from xp_cuda._core.backend import Expression, Mailbox, Memory, Op, Region, Scan
from xp_cuda._core.dtypes import DType, accumulator_dtype
from xp_cuda._engine import Engine, Reduction

_Method = TypeVar("_Method", bound=Callable[..., Any])


def _kernel(method: _Method) -> _Method:
    """Count and time a primitive, and silence NumPy's warnings in it."""

    @functools.wraps(method)
    def run(self: "CpuBackend", *args: Any, **options: Any) -> Any:
        self._context.kernel_count += 1
        start = time.perf_counter()
        with np.errstate(all="ignore"):
            result = method(self, *args, **options)
        if self.observer is not None:
            seconds = time.perf_counter() - start
            self.observer.kernel(f"xp_{method.__name__}", lambda: seconds)
        return result

    return typing.cast(_Method, run)


class CpuBackend(Engine):
    name = "cpu"

    def __init__(self) -> None:
        pool = HostPool()
        super().__init__(pool)
        self._context = pool.scheduler.context
        self._inboxes: list[np.ndarray] = []
        self.mailbox: Mailbox = HostMailbox()

    def counts(self) -> tuple[int, int]:
        return self._context.kernel_count, 0

    def tier_counts(self) -> tuple[int, int, int]:
        return 0, 0, 0

    def start_compiles(self) -> Callable[[float | None], bool]:
        return lambda timeout: True

    def prepare_for_exit(self) -> None:
        pass

    activated = nullcontext()

    def activate(self) -> None:
        pass

    def synchronize(self) -> None:
        pass

    def signal(self, stream: int) -> None:
        pass

    def share(self, memory: Memory, low: int, high: int) -> None:
        pass

    def order(self, reads: Iterable[Memory], writes: Iterable[Memory]) -> None:
        pass

    def stream_number(self) -> int:
        return -1

    def _note_transfer(self, nbytes: int) -> None:
        if self.observer is not None:
            self.observer.count(transfers=1, transferred_bytes=nbytes)

    def _transferred(self, memory: Memory, offset: int, host: np.ndarray) -> np.ndarray:
        self._note_transfer(host.nbytes)
        return view_at(memory.ptr + offset, host.shape, None, host.dtype)

    def upload(self, host: np.ndarray, memory: Memory, offset: int = 0, wait: bool = True) -> None:
        self._transferred(memory, offset, host)[...] = host

    def download(self, memory: Memory, offset: int, host: np.ndarray, wait: bool = True) -> None:
        host[...] = self._transferred(memory, offset, host)

    def new_inbox(self, nbytes: int) -> int:
        inbox = np.empty(nbytes, np.uint8)
        self._inboxes.append(inbox)
        return inbox.ctypes.data

    def start_download(self, source: int, inbox: int, nbytes: int) -> None:
        self._note_transfer(nbytes)
        ctypes.memmove(inbox, source, nbytes)

    def end_downloads(self) -> None:
        pass

    @_kernel
    def map(self, expression: Expression) -> None:
        evaluate(expression, self._context)

    @_kernel
    def reduce(
        self, expression: Expression, reduction: Reduction, out: Region, divisor: float
    ) -> None:
        name, dtype, axes = reduction.name, reduction.dtype, reduction.axes
        values = cast(evaluate(expression, self._context)[0], dtype)
        result: Any
        if name in ("argmin", "argmax"):
            result = getattr(np, name)(values, axes[0] if len(axes) == 1 else None)
        elif name == "variance":
            count = math.prod(values.shape[axis] for axis in axes)
            result = np.var(values, axes, np.float64) * count / np.float64(divisor)
        elif name in ("add", "mean", "multiply"):
            function = np.multiply if name == "multiply" else np.add
            result = function.reduce(values, axes, accumulator_dtype(dtype))
            result = result / divisor if name == "mean" else result
        else:
            result = getattr(np, name).reduce(values, axes)
        as_numpy(out)[...] = cast(result, out[2].dtype)

    @_kernel
    def scan(self, expression: Expression, scan: Scan, out: Region) -> None:
        name, dtype, (axis,) = scan
        values = cast(evaluate(expression, self._context)[0], dtype)
        as_numpy(out)[...] = getattr(np, name).accumulate(values, axis, accumulator_dtype(dtype))

    @_kernel
    def compact(
        self, expression: Expression, dtype: DType, count: int | None
    ) -> tuple[Memory, int]:
        mask, values = evaluate(expression, self._context)
        chosen = values[mask]
        memory = self.allocate(chosen.nbytes)
        view_at(memory.ptr, chosen.shape, None, dtype)[...] = chosen
        return memory, chosen.size

    @_kernel
    def matmul(self, a: Region, b: Region, out: Region) -> None:
        np.matmul(as_numpy(a), as_numpy(b), out=as_numpy(out))

    @_kernel
    def update_atomically(
        self, table: Region, keys: Region, values: Region | None = None, *, name: str
    ) -> None:
        updates.update_atomically(table, keys, values, name=name)

    @_kernel
    def fold_runs(
        self, table: Region, keys: Region, values: Region, *, step: Op, regroups: bool
    ) -> None:
        updates.fold_runs(table, keys, values, step)

    @_kernel
    def join(self, parts: np.ndarray, out: Region) -> None:
        result = as_numpy(out)
        ends = [*parts[1:, 1].tolist(), result.shape[1]]
        for (address, start, *strides), end in zip(parts.tolist(), ends, strict=True):
            if address:
                shape = len(result), end - start
                result[:, start:end] = view_at(address, shape, tuple(strides), result.dtype)

    @_kernel
    def correlate(
        self, signal: Region, taps: Region, out: Region, known: Region | None = None, *, before: int
    ) -> None:
        correlate(signal, taps, out, known, before)

    @_kernel
    def owners(self, bounds: Region, out: Region) -> None:
        as_numpy(out)[...] = sparse.rows_of_entries(bounds)

    @_kernel
    def interleave(self, *regions: Region) -> None:
        sparse.interleave(*regions)

    @_kernel
    def sum_rows(self, bounds: Region, x: Region, out: Region, *entries: Region) -> None:
        sparse.sum_rows(bounds, x, out, *entries)

    @_kernel
    def recur(
        self, x: Region, sections: Region, states: Region, out: Region, *, chunk: int, writing: bool
    ) -> None:
        recurrences.recur(x, sections, states, out, chunk, writing)

    @_kernel
    def carry(
        self, matrix: Region, terms: Region, states: Region, *, run: int, spread: bool
    ) -> None:
        recurrences.carry(matrix, terms, states, run, spread)

    @_kernel
    def polyphase(
        self, x: Region, taps: Region, out: Region, *, up: int, down: int, start: int
    ) -> None:
        polyphase(x, taps, out, up, down, start)

    @_kernel
    def sparse_by_sparse(self, *regions: Region, **options: Any) -> None:
        sparse.by_sparse(*regions, **options)

    @_kernel
    def substitute_sparse(self, *regions: Region, lower: bool) -> None:
        sparse.substitute(*regions, lower=lower)

    @_kernel
    def factorize_sparse(self, *matrix: Region, ordering: str | None) -> Any:
        return sparse.lu_factors(matrix, ordering)

    @_kernel
    def solve_sparse(self, *regions: Region, factors: Any) -> None:
        as_numpy(regions[4])[...] = factors.solve(as_numpy(regions[3]).T).T

    @_kernel
    def reduce_windows(self, *regions: Region, **options: Any) -> None:
        windows.reduce_windows(*regions, **options)

    def reduce_fused_windows(self, *arguments: Any, **options: Any) -> bool:
        return False  # NumPy stores every step anyway

    find_fused_components = recur_fused = reduce_fused_windows

    @_kernel
    def resample(self, *regions: Region, **options: Any) -> None:
        splines.resample(*regions, **options)

    @_kernel
    def find_components(self, *regions: Region, **options: Any) -> None:
        components.find_components(*regions, **options)

    @_kernel
    def lower_envelope(self, *regions: Region, **options: Any) -> None:
        envelope.lower_envelope(*regions, **options)

    @_kernel
    def sum_over_pairs(self, *regions: Region, **options: Any) -> None:
        geometry.sum_over_pairs(*regions, **options)

    @_kernel
    def search_tree(self, *regions: Region, **options: Any) -> None:
        geometry.search_tree(*regions, **options)

    @_kernel
    def select(self, rows: Region, ranks: Region, out: Region) -> None:
        select_in_rows(rows, ranks, out)

    @_kernel
    def tally(self, indices: Region, counts: Region) -> None:
        tally_indices(indices, counts)

    @_kernel
    def sort(self, rows: Region, out: Region, *, descending: bool, indices: bool) -> None:
        values = as_numpy(rows).reshape(-1, rows[2].shape[-1])
        if descending:
            # Sorting the reversed row and reversing the result keeps ties in their order.
            flipped = np.argsort(values[:, ::-1], kind="stable")[:, ::-1]
            order = values.shape[1] - 1 - flipped
            nan_class = np.isnan(values.real) * 2 + np.isnan(values.imag)
            nan_last = np.argsort(np.take_along_axis(nan_class, order, 1), kind="stable")
            order = np.take_along_axis(order, nan_last, 1)
        else:
            order = np.argsort(values, kind="stable")
        result = order if indices else np.take_along_axis(values, order, 1)
        as_numpy(out)[...] = result.reshape(out[2].shape)

    @_kernel
    def fft(self, source: Region, out: Region, rank: int, *, inverse: bool) -> None:
        values, result = as_numpy(source), as_numpy(out)
        axes = tuple(range(-rank, 0))
        if values.dtype.kind == "f":
            result[...] = np.fft.rfftn(values, axes=axes)
        elif result.dtype.kind == "f":
            result[...] = np.fft.irfftn(values, result.shape[-rank:], axes, "forward")
        elif inverse:
            result[...] = np.fft.ifftn(values, axes=axes, norm="forward")
        else:
            result[...] = np.fft.fftn(values, axes=axes)

    @_kernel
    def eliminate(self, *regions: Region, name: str) -> None:
        arrays, count = [as_numpy(region) for region in regions], 1 + (name == "solve")
        results = getattr(np.linalg, name)(*arrays[:count])
        pairs = zip(arrays[count:], results if name == "slogdet" else [results], strict=True)
        for target, result in pairs:
            target[...] = result.reshape(target.shape)

    @_kernel
    def decompose(self, *regions: Region, name: str) -> None:
        a, *targets = map(as_numpy, regions)
        square = targets[-1].shape[-1] == a.shape[1]  # of q or u, if that is wanted
        results: Sequence[Any]
        if name == "qr":
            results = np.linalg.qr(a, "complete" if square and targets[1:] else "reduced")[::-1]
        elif not np.isfinite(a).all():
            raise np.linalg.LinAlgError("SVD did not converge")
        elif len(targets) == 1:
            results = [np.linalg.svdvals(a)]
        else:
            u, s, vh = np.linalg.svd(a, square)
            results = s, vh, u
        for target, result in zip(targets, results, strict=False):
            target[...] = result.reshape(target.shape)

    @_kernel
    def substitute(
        self, a: Region, b: Region, *, lower: bool, transposed: bool, unit: bool
    ) -> None:
        matrices = as_numpy(a).mT if transposed else as_numpy(a)
        triangular.substitute(matrices, as_numpy(b), lower != transposed, unit)

    @_kernel
    def follow_swaps(self, swaps: Region, places: Region, *, forward: bool) -> None:
        triangular.follow_swaps(as_numpy(swaps), as_numpy(places), forward)

    @_kernel
    def solve_banded(self, *regions: Region, below: int) -> None:
        bands, b, x, singular = map(as_numpy, regions)
        singular[...] = triangular.solve_banded(bands, b, x, below)

    @_kernel
    def factorize(self, name: str, inputs: Sequence[Region], outputs: Sequence[Region]) -> None:
        operands = [as_numpy(region) for region in inputs]
        targets = [as_numpy(region) for region in outputs]
        a = operands[0]
        results: Sequence[Any]
        if name == "lu":
            return triangular.factor(a, targets[0])
        if name in ("solve", "cholesky"):
            targets, results = operands[-1:], [getattr(np.linalg, name)(*operands)]
        elif name in ("det", "eigvalsh", "inv"):
            results = [getattr(np.linalg, name)(a)]
        elif name == "qr":
            complete = bool(targets) and targets[0].shape[2] == a.shape[1]
            q, r = np.linalg.qr(a, "complete" if complete else "reduced")
            targets, results = [a[:, : r.shape[1]], *targets], [r, q]
        elif name == "eigh":
            targets, results = [*targets, a], np.linalg.eigh(a)
        elif name == "svd" and len(targets) == 1:
            results = [np.linalg.svdvals(a)]
        elif name == "svd":
            u, s, vh = np.linalg.svd(a, full_matrices=targets[1].shape[2] == a.shape[1])
            results = [s, u, vh]
        else:
            results = getattr(np.linalg, name)(a)
        for target, result in zip(targets, results, strict=False):
            target[...] = result
