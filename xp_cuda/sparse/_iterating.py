"""What the iterative solvers share: their arguments, and a way to wait once for several steps."""

import itertools
import numbers
import operator
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from xp_cuda._core.array import ndarray
from xp_cuda._core.backend import Backend
from xp_cuda._core.convert import as_array, backend_among
from xp_cuda._core.dtypes import FLOAT32, FLOAT64, DType, real_dtype
from xp_cuda._core.views import backend_of
from xp_cuda._routines.creation.filled import zeros_like
from xp_cuda._routines.manipulation.joining import concatenate
from xp_cuda._routines.math.complex_numbers import squared_magnitude
from xp_cuda._routines.math.elementwise import sqrt
from xp_cuda.sparse._formats import csr_array, issparse
from xp_cuda.sparse._operators import Composite, LinearOperator, MatrixOperator, as_operator

_State = TypeVar("_State")
Steps = Iterator[tuple[_State, Sequence[ndarray]]]
"""A recurrence on the device. Each step gives its state, and the numbers that the host needs."""

_MOST_AHEAD = 8
_MOST_WORK_AHEAD = 1 << 25  # in entries of the matrix: beyond it, a wait is cheap beside a step


def backend_for_all(*values: Any) -> Backend:
    """Return the device of the first array, dense or sparse or a part of an operator."""
    return backend_among(x.data if issparse(x) else x for x in _parts(values))


def _parts(values: Iterable[Any]) -> Iterator[Any]:
    for value in values:
        yield from _parts(value.args) if isinstance(value, Composite) else [value]


def working_dtype(*dtypes: DType | None) -> DType:
    known = [x if x.kind in "fc" else FLOAT64 for x in dtypes if x is not None]
    return np.result_type(FLOAT32, *known or [FLOAT64])


def prepared(a: LinearOperator, dtype: DType) -> LinearOperator:
    """Convert a matrix once, so that no product has to gather or cast its values."""
    if not isinstance(a, MatrixOperator):
        return a
    matrix = csr_array(a.A) if issparse(a.A) else a.A
    return MatrixOperator(matrix.astype(np.promote_types(a.dtype, dtype), copy=False))


def square_operator(matrix: Any, backend: Backend) -> LinearOperator:
    a = as_operator(matrix, backend)
    if a.shape[0] != a.shape[1]:
        raise ValueError(f"expected a square matrix, but got shape {a.shape}")
    return a


def as_vector(name: str, x: Any, length: int, backend: Backend) -> ndarray:
    vector = as_array(x, backend)
    if vector.shape not in ((length,), (length, 1)):
        raise ValueError(f"{name} has shape {vector.shape}, but the matrix calls for ({length},)")
    return vector.reshape(length)


def inner(x: ndarray, y: ndarray) -> ndarray:
    """Return `vdot(x, y)`, in one kernel with whatever is pending."""
    return (x.conj() * y).sum()


def squared_length(x: ndarray, axis: int | None = None) -> ndarray:
    return squared_magnitude(x).sum(axis)


def length(x: ndarray, axis: int | None = None) -> ndarray:
    """Squares in double precision, where those of single precision cannot overflow or vanish."""
    if x.dtype == (wide := np.promote_types(x.dtype, FLOAT64)):
        return sqrt(squared_length(x, axis))
    return length(x.astype(wide), axis).astype(real_dtype(x.dtype))


def fetched(arrays: Sequence[ndarray]) -> list[Any]:
    """Download arrays in one wait, in their common dtype. One that is 0-d becomes a number."""
    if len(arrays) == 1 and not arrays[0].ndim:
        return [arrays[0].item()]
    flat = concatenate(arrays, axis=None).get()
    ends = itertools.accumulate(x.size for x in arrays)
    return [
        flat[end - x.size : end].reshape(x.shape) if x.ndim else flat[end - 1].item()
        for x, end in zip(arrays, ends, strict=True)
    ]


def steps_per_wait(*operators: LinearOperator | None, callback: object = None) -> int:
    """A user's function could tell that it was called too often or too late, so that gives one."""
    given = [x for x in operators if x is not None]
    matrices = [x for x in given if isinstance(x, MatrixOperator)]
    if callback is not None or len(matrices) < len(given):
        return 1
    work: int = sum(x.A.size + sum(x.shape) for x in matrices)
    return min(max(_MOST_WORK_AHEAD // max(work, 1), 1), _MOST_AHEAD)


def read_ahead(
    steps: Steps[_State], limit: int, most: int, first: int = 1
) -> Iterator[tuple[_State, list[Any]]]:
    """Yield up to `limit` steps with their numbers on the host, waiting once for up to `most`.

    A reader that stops has the state of that very step. Any later ones were run in vain.
    """
    steps, count = itertools.islice(steps, max(limit, 0)), first
    while batch := list(itertools.islice(steps, count)):
        values = iter(fetched([x for _, arrays in batch for x in arrays]))
        for state, arrays in batch:
            yield state, [next(values) for _ in arrays]
        count = min(2 * count, most)


class System(NamedTuple):
    """`A @ x = b`, with a preconditioner and a guess. All of its vectors have one dtype."""

    A: LinearOperator
    M: LinearOperator | None
    b: ndarray
    x0: ndarray | None

    @classmethod
    def of(cls, A: Any, b: Any, x0: Any, M: Any) -> "System":
        b = as_array(b, backend_for_all(b, A))
        backend = backend_of(b)
        a = square_operator(A, backend)
        dtype = working_dtype(a.dtype or b.dtype, b.dtype)
        b = as_vector("b", b, a.shape[0], backend).astype(dtype)
        if M is None and hasattr(A, "psolve"):
            M = LinearOperator(a.shape, A.psolve, dtype=dtype)
        if M is not None and (M := prepared(as_operator(M, backend), dtype)).shape != a.shape:
            raise ValueError(f"the preconditioner has shape {M.shape}, and the matrix {a.shape}")
        system = cls(prepared(a, dtype), M, b, None)
        if x0 is None:
            return system
        if isinstance(x0, str) and x0 == "Mb":
            x0 = system.precondition(b)
        return system._replace(x0=as_vector("x0", x0, b.size, backend).astype(dtype))

    def multiply(self, x: ndarray) -> ndarray:
        return applied(self.A, x)

    def precondition(self, x: ndarray) -> ndarray:
        return x if self.M is None else applied(self.M, x)

    def start(self) -> tuple[ndarray, ndarray]:
        """Return the first `x`, and its residual."""
        if self.x0 is None:
            return zeros_like(self.b), self.b
        return self.x0, self.b - self.multiply(self.x0)

    def limit(self, maxiter: Any, per_row: int = 10) -> int:
        return per_row * self.b.size if maxiter is None else operator.index(maxiter)


def applied(a: LinearOperator, x: ndarray) -> ndarray:
    """Return `a @ x` in the dtype of `x`, and never in a buffer that `a` might use again."""
    product: ndarray = a.A @ x if isinstance(a, MatrixOperator) else a.dot(x).copy()
    return product.astype(x.dtype, copy=False)


def check_atol(atol: Any) -> None:
    if not isinstance(atol, numbers.Real | ndarray) or atol < 0:
        raise ValueError(f"atol must be a real number that is not negative, not {atol!r}")
