"""The primitives that a device provides. Every public function is written over these.

The names of elementwise operations are NumPy's, with these additions. A table is an argument of
role TABLE.

- `copy(x)`
- `position(index, length, cell)`: adds the length to a negative index; for one out of range, gives
  zero and sets a Mailbox's cell
- `load(table, offset)`: the element at a byte offset
- `take(table, offset, cell, *(index, length, stride))`: loads at the offset, plus each stride times
  a `position`
- `store(table, offset, value, enabled)` and `store_max(table, offset, value)`
- `roll(table, offset, *(place, cut, length, stride))`: loads `cut` places round each axis
- `search_left(table, length, value)` and `search_right`: bisection of a contiguous table
- `horner(table, count, x, total)`: `total * x + element`, for each element of a contiguous table
- `range_sum(table, begin, end)`: the sum of a short slice of a contiguous table
- `first_at_most(tree, leaves, start, forward, bound, strict)` and `range_min(tree, leaves, begin,
  end)`: searches in a table of minima, which `scipy/signal/_minimum_tree.py` describes

Reductions are named after ufuncs, or are argmin, argmax, or one of two that end with a division:
mean (of the sum) and variance (of the squared deviations).
"""

from collections.abc import Callable, Collection, Sequence
from contextlib import AbstractContextManager
from typing import NamedTuple, Protocol, TypeAlias

import numpy as np

from xp_cuda._core.dtypes import DType
from xp_cuda._core.geometry import GeometryPrimitives
from xp_cuda._core.images import ImagePrimitives
from xp_cuda._core.layout import Layout, Shape
from xp_cuda._engine import Expression as Expression
from xp_cuda._engine import Memory as Memory
from xp_cuda._engine import Op as Op
from xp_cuda._engine import Reduction as Reduction
from xp_cuda._engine import copy_op as copy_op
from xp_cuda._engine import op_of as op_of

Region: TypeAlias = tuple[Memory, int, Layout]
"""Elements in memory: the block, the byte offset of the first element, and their layout."""

MAX_CARRIED_BYTES = 256
"""Of the state of a recursive filter that runs in chunks: a warp's worth of float64."""
ATOMIC_UPDATES = ("add", "maximum", "minimum", "bitwise_and", "bitwise_or", "bitwise_xor")


def address_of(region: Region) -> int:
    return region[0].ptr + region[1]


class Scan(NamedTuple):
    """What a scan combines its values with. They are first cast to `dtype`."""

    name: str
    dtype: DType
    axes: Shape


class Observer(Protocol):
    """Is told what a device does."""

    def kernel(self, name: str, seconds: Callable[[], float]) -> None:
        """Note a launch. Calling `seconds` waits for it to end."""

    def count(self, **amounts: int) -> None:
        """Note compiles, waits, transfers and transferred_bytes."""


class Mailbox(Protocol):
    """Integers that a kernel can write and the host can read."""

    def open(self) -> int:
        """Return the address of an int64 cell that holds zero. The caller holds the lock."""

    def seal(self, address: int) -> None:
        """Promise that work launched from now on leaves a cell at zero, if it is zero by then."""

    def collect(self, address: int) -> int:
        """Wait for the current stream, or just up to the seal; return and close the cell."""


class Backend(GeometryPrimitives, ImagePrimitives, Protocol):
    """One device, built on the engine's `Engine`. Callers never pass a primitive an empty region.

    They hold `LOCK`, except perhaps for a call that waits. Primitives that take an Expression order
    their own accesses among streams; for the others, the caller calls `order`.

    For maps and reductions, the engine asks a GPU for a `plan`, and calls the cpu device's `map`
    and `reduce`.
    """

    name: str
    observer: Observer | None
    mailbox: Mailbox

    @property
    def capacity(self) -> int: ...

    @property
    def bytes_in_use(self) -> int: ...

    @property
    def inherited(self) -> bool:
        """Whether this process was forked from the one that can use the device."""

    @property
    def capturing(self) -> bool:
        """Whether launches are being recorded in a graph."""

    def counts(self) -> tuple[int, int]:
        """Return how many kernels have been launched, and how many compiled."""

    def tier_counts(self) -> tuple[int, int, int]:
        """Return the launches of the tape and of the interpreter, and the compiles under way."""

    def start_compiles(self) -> Callable[[float | None], bool]:
        """Start on the kernels that are being done without. Return a wait, with a time limit."""

    def prepare_for_exit(self) -> None:
        """From now on, start nothing on a daemon thread that is unsafe to cut short."""

    def __hash__(self) -> int: ...

    def activate(self) -> None:
        """Make this the calling thread's device, for the sake of another library's calls."""

    @property
    def activated(self) -> AbstractContextManager[None]:
        """The same for a `with` block, after which the thread has the device that it had."""

    def allocate(self, nbytes: int, layout: Layout | None = None) -> Memory:
        """`layout` is for the error message, should there be no room."""

    def adopt(self, ptr: int, owner: object) -> Memory:
        """Wrap memory that stays valid for as long as `owner` lives."""

    def order(self, reads: Collection[Memory], writes: Collection[Memory]) -> None:
        """Make the current stream wait for conflicting work on others, before these accesses.

        Raises CaptureError for a read of memory that only a graph, not yet launched, would fill.
        """

    def upload(self, host: np.ndarray, memory: Memory, offset: int = 0, wait: bool = True) -> None:
        """Copy a C-contiguous host array. Without `wait`, it may be read after the return."""

    def download(self, memory: Memory, offset: int, host: np.ndarray, wait: bool = True) -> None:
        """Fill a C-contiguous host array. Without `wait`, perhaps after the return."""

    def share(self, memory: Memory, low: int, high: int) -> None:
        """Order a block with any other that has some of the bytes from `ptr + low` to `high`."""

    def new_inbox(self, nbytes: int) -> int:
        """Return the address of host memory that the device can write, and that lasts."""

    def start_download(self, source: int, inbox: int, nbytes: int) -> None: ...

    def end_downloads(self) -> None:
        """Wait for them, and let other threads work meanwhile."""

    def stream_number(self) -> int:
        """Return the current stream, as DLPack and the CUDA array interface number it."""

    def synchronize(self) -> None: ...

    def signal(self, stream: int) -> None:
        """Make another library's stream wait for the work launched so far."""

    def scan(self, expression: Expression, scan: Scan, out: Region) -> None:
        """Write the running sum or product of the result along one axis."""

    def compact(
        self, expression: Expression, dtype: DType, count: int | None
    ) -> tuple[Memory, int] | None:
        """Gather the second result wherever the first is true, in C order; also count them.

        Given the count, it does not wait. If another thread writes an input during the wait, it
        returns None.
        """

    def matmul(self, a: Region, b: Region, out: Region) -> None:
        """Multiply (batch, m, k) by (batch, k, n) into a C-contiguous `out` of the same dtype.

        Each matrix has contiguous rows or contiguous columns, and no stride is negative.
        """

    def sort(self, rows: Region, out: Region, *, descending: bool, indices: bool) -> None:
        """Stably sort a C-contiguous array's last axis, giving values or int64 positions."""

    def select(self, rows: Region, ranks: Region, out: Region) -> None:
        """Give the elements that would be at int64 `ranks[i]` if real row `i` were sorted.

        All three are C-contiguous matrices, and the ranks are in range.
        """

    def tally(self, indices: Region, counts: Region) -> None:
        """Add one to an int64 count for each signed index that is in range. Both are contiguous."""

    def update_atomically(
        self, table: Region, keys: Region, values: Region | None = None, *, name: str
    ) -> None:
        """Combine row `i` of `values`, or else `i`, into row `keys[i]` of `table`, in any order.

        The name is among ATOMIC_UPDATES. The matrices have any strides, and one real dtype of four
        or eight bytes. The keys are contiguous int64, and in range.
        """

    def fold_runs(
        self, table: Region, keys: Region, values: Region, *, step: Op, regroups: bool
    ) -> None:
        """Like `update_atomically`, but in order, for sorted keys and any step of a `Fold`.

        The values are contiguous. With `regroups`, those of a long run may be combined first.
        """

    def join(self, parts: np.ndarray, out: Region) -> None:
        """Copy matrices side by side into a C-contiguous one of the same dtype.

        Each has a row of int64 in `parts`: its address, or zero if it is to be left out; its first
        column in `out`; and its two strides.
        """

    def correlate(
        self, signal: Region, taps: Region, out: Region, known: Region | None = None, *, before: int
    ) -> None:
        """Sum `signal[k + j - before] * taps[j]`, over the terms that exist, into column `k`.

        The rows of the C-contiguous `out` are partial sums, which the caller adds. An output
        for which the contiguous mask `known` is true is left as it is.
        """

    def owners(self, bounds: Region, out: Region) -> None:
        """Set `out[bounds[i]:bounds[i + 1]]` to `i`. Both are contiguous, with one dtype."""

    def interleave(self, *regions: Region) -> None:
        """Merge the entries of two canonical CSR matrices, each (indptr, indices, data).

        The seventh region gets their indices, and the eighth a row of values for each matrix. A
        place that both have comes twice: with both values, and then with zeros.
        """

    def sum_rows(self, bounds: Region, x: Region, out: Region, *entries: Region) -> None:
        """Set `out[i]` to the sum of `x[bounds[i]:bounds[i + 1]]`. The caller keeps runs short.

        Given the indices and data of a CSR matrix, sum `data[k] * x[indices[k]]` instead. All are
        contiguous, with one dtype for the values, and int32 or int64 for the others.
        """

    def recur(
        self, x: Region, sections: Region, states: Region, out: Region, *, chunk: int, writing: bool
    ) -> None:
        """Filter each chunk of each line from its own state, and leave its last state there.

        `x` and `out` are (outer, length, inner), with any strides. The others are contiguous, and
        float64 or complex128. `states` is (outer, chunks, inner, count * order). `sections` is
        (count, 2, order + 1): the numerator and monic denominator of each filter in a cascade, in
        transposed direct form II. Past MAX_CARRIED_BYTES, there is one section and one chunk.
        Where doubles are slow, a single-precision `out` may come from pairs of float32.
        """

    def recur_fused(
        self,
        x: Expression,
        element: DType,
        sections: Region,
        states: Region,
        out: Region,
        *,
        chunk: int,
        writing: bool,
    ) -> bool:
        """Do so on an expression's result; or return False, if that is better stored first.

        `out` is a view of a whole block, whose elements are in the C order of the expression's.
        """

    def carry(
        self, matrix: Region, terms: Region, states: Region, *, run: int, spread: bool
    ) -> None:
        """Repeat `state = (matrix[0] + matrix[1]) @ state + term` over each run, rounding once.

        All are contiguous float64. `terms` is (outer, length, inner, size), and `states` has one
        for each run. With `spread`, each term is replaced by the state before it.
        """

    def polyphase(
        self, x: Region, taps: Region, out: Region, *, up: int, down: int, start: int
    ) -> None:
        """Set `out[r, m]` to the sum over `i` of `x[r, i] * taps[start + m * down - i * up]`.

        Terms out of range are left out. All are contiguous, of one float dtype, and `start >= 0`.
        """

    def sparse_by_sparse(
        self, *regions: Region, columns: int, allocate: Callable[[int], list[Region]]
    ) -> None:
        """Multiply two canonical CSR matrices of floats, each (indptr, indices, data) with int32.

        The product is canonical and `columns` wide. The seventh region is its indptr, and
        `allocate(count)` gives its indices and data.
        """

    def substitute_sparse(self, *regions: Region, lower: bool) -> None:
        """Solve a triangular system: CSR's indptr, indices and data; the diagonal, `b` and `x`.

        Entries on the diagonal or beyond it are passed over. All are contiguous, and of floats.
        """

    def factorize_sparse(self, *matrix: Region, ordering: str | None) -> object | None:
        """Return the LU factors of a square matrix, given as to `sparse_by_sparse`.

        Give None if the device lacks the means, or had to alter a pivot. `ordering` is SuperLU's.
        """

    def solve_sparse(self, *regions: Region, factors: object) -> None:
        """Given the matrix again and then `b` and `x`, solve for each contiguous row of `b`."""

    def fft(self, source: Region, out: Region, rank: int, *, inverse: bool) -> None:
        """Transform the last `rank` axes without scaling. Both regions are C-contiguous.

        The dtypes say whether the transform is real. A complex-to-real one may destroy `source`.
        """

    def eliminate(self, *regions: Region, name: str) -> None:
        """Run `numpy.linalg`'s inv, solve, det or slogdet on matrices of order up to 32.

        The regions are its arguments, with one batch axis and any strides, and then its results,
        which are C-contiguous. Failure raises LinAlgError.
        """

    def decompose(self, *regions: Region, name: str) -> None:
        """Run `numpy.linalg`'s qr or svd on many small matrices, given as to `eliminate`.

        The results are r and perhaps q; or s, and perhaps vh and u, of matrices that are not wider
        than tall. Their shapes choose among the variants.
        """

    def substitute(
        self, a: Region, b: Region, *, lower: bool, transposed: bool, unit: bool
    ) -> None:
        """Solve with one triangle of `a`, or with its transpose: `b` becomes the solution.

        Both are batches as `factorize` takes them. With `unit`, the diagonal is not read.
        """

    def follow_swaps(self, swaps: Region, places: Region, *, forward: bool) -> None:
        """Trace each place through the swaps of `k` with `swaps[i, k]`, from the first or the last.

        Both are C-contiguous matrices of int64.
        """

    def solve_banded(
        self, bands: Region, b: Region, x: Region, singular: Region, *, below: int
    ) -> None:
        """Solve systems of two to five diagonals, with pivoting. All arrays are C-contiguous.

        `bands` is (system, diagonal, column) with the highest diagonal first, and `b` and `x` are
        (system, row, side). The one boolean `singular` is set to whether any pivot was zero.
        """

    def factorize(self, name: str, inputs: Sequence[Region], outputs: Sequence[Region]) -> None:
        """Run a `numpy.linalg` routine on a batch, with the batch axis first.

        Matrices are packed in column-major order, and the inputs may be destroyed. The shapes
        of the outputs choose among a routine's variants. Failure raises LinAlgError.

        | name           | inputs | outputs                              |
        |----------------|--------|--------------------------------------|
        | solve          | a, b   | none: b becomes the solution         |
        | inv            | a      | inverse                              |
        | det            | a      | determinant                          |
        | slogdet        | a      | sign, logarithm                      |
        | cholesky       | a      | none: a's lower triangle is replaced |
        | lu             | a      | int64 swaps, from 0; a becomes l, u  |
        | qr             | a      | [q]; a's upper triangle becomes r    |
        | eigh, eigvalsh | a      | w; for eigh, a becomes the vectors   |
        | eig            | a      | w, [v], both complex                 |
        | svd            | a      | s, [u, vh]; a is not wider than tall |
        """
