"""Operators and elementwise functions."""

from __future__ import annotations

import operator
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Protocol, Self, TypeVar, cast, overload

import numpy as np

from xp_cuda._core.annotations import ArrayLike, DTypeLike, Number
from xp_cuda._core.array import ndarray
from xp_cuda._core.convert import as_array, contiguous
from xp_cuda._core.dtypes import FLOAT32, FLOAT64, INT64, SCALAR_TYPES, is_half
from xp_cuda._core.layout import packed
from xp_cuda._core.primitives import new_array, run, same_backend
from xp_cuda._core.ufunc import is_operand
from xp_cuda._core.views import backend_of
from xp_cuda._routines.execution import evaluate
from xp_cuda._routines.manipulation.shapes import broadcast_to
from xp_cuda._routines.math import elementwise
from xp_cuda._routines.sorting.searching import flatnonzero, searchsorted
from xp_cuda.sparse._container import CLASSES, Container, Operand, SparseLike, value_dtype, wrapped
from xp_cuda.sparse._indexing import submatrix
from xp_cuda.sparse._keys import filled, index_dtype, pick, settled
from xp_cuda.sparse._products import times_dense, times_sparse
from xp_cuda.sparse._stored import Stored, elements_of, from_coordinates, from_dense
from xp_cuda.sparse._structure import Compressed, Plane, as_plane

if TYPE_CHECKING:
    from xp_cuda.sparse._formats import Sparse

_Function = Callable[..., Any]
_Kind = TypeVar("_Kind", bound="Arithmetic")

ZERO_PRESERVING = (
    *("arcsin", "arcsinh", "arctan", "arctanh", "ceil", "deg2rad", "expm1", "floor", "log1p"),
    *("rad2deg", "rint", "sign", "sin", "sinh", "sqrt", "tan", "tanh", "trunc"),
)

# The methods that serve NumPy's ufuncs: with the sparse array first, and with it second.
_UFUNC_METHODS = {
    **{name: (name,) for name in (*ZERO_PRESERVING, "conjugate")},
    **{name: (name, name) for name in ("maximum", "minimum")},
    "absolute": ("__abs__",),
    "negative": ("__neg__",),
    "add": ("__add__", "__radd__"),
    "subtract": ("__sub__", "__rsub__"),
    "multiply": ("__mul__", "__rmul__"),
    "divide": ("__truediv__",),
    "power": ("__pow__",),
    "matmul": ("__matmul__", "__rmatmul__"),
    "equal": ("__eq__", "__eq__"),
    "not_equal": ("__ne__", "__ne__"),
    "less": ("__lt__", "__gt__"),
    "less_equal": ("__le__", "__ge__"),
    "greater": ("__gt__", "__lt__"),
    "greater_equal": ("__ge__", "__le__"),
}


def is_scipy_sparse(x: Any) -> bool:
    scipy_sparse = sys.modules.get("scipy.sparse")
    return scipy_sparse is not None and bool(scipy_sparse.issparse(x))


def _is_scalar(x: Any) -> bool:
    return not getattr(x, "ndim", 0)


def _storable(values: ndarray) -> ndarray:
    return values.astype(FLOAT32) if is_half(values.dtype) else values


def _combined(function: _Function, a: Stored, b: Stored) -> Stored:
    """Apply a function that maps two zeros to zero, and drop the zeros that it makes."""
    same_backend((a.data, b.data))
    axis, wide = a.structure.axis, a.structure.wide or b.structure.wide
    a, b = a.compressed(axis), b.compressed(axis)
    size, dtype = a.data.size + b.data.size, np.promote_types(a.data.dtype, b.data.dtype)
    index = index_dtype(*a.shape, size, wide=wide)
    operands = []
    for structure, data in (a, b):
        operands += [
            *[contiguous(x, index) for x in structure.arrays[::-1]],
            contiguous(data, dtype),
        ]
    indices = new_array(backend_of(a.data), packed((size,), index))
    pairs = new_array(backend_of(a.data), packed((2, size), dtype))
    if size:
        run("interleave", *operands, indices, pairs)
    values = function(pairs[0], pairs[1])
    kept = flatnonzero(values)
    indices, values = pick(indices, kept), pick(values, kept)
    evaluate(indices, values)
    indptr = searchsorted(kept, operands[0] + operands[3])
    structure = Compressed.of(a.shape, axis, indices, indptr, wide)
    return Stored(structure.trusted(canonical=True), values)


def _stretched(a: Stored, shape: Plane) -> Stored:
    """Broadcast by repeating the only row or column."""
    if a.shape == shape:
        return a
    rows, columns = (
        range(new) if old == new else filled(a.data, (new,), 0, INT64)
        for old, new in zip(a.shape, shape, strict=True)
    )
    return submatrix(a, rows, columns)


class Operator(Protocol):
    """A bound operator that gives a dense result for a dense operand."""

    @overload
    def __call__(self, other: SparseLike | Number, /) -> Sparse: ...  # type: ignore[overload-overlap]
    @overload
    def __call__(self, other: ArrayLike, /) -> ndarray: ...


def _binary(method: _Function) -> Any:
    """Make an operator that takes a scalar, a dense array or a sparse one, from anywhere."""

    def operate(self: Arithmetic, other: Operand) -> Sparse | ndarray | Any:
        operand = self._operand(other)
        return NotImplemented if operand is None else method(self, operand)

    return operate


def _comparison(function: _Function) -> Any:
    return _binary(lambda self, other: self._elementwise(function, other))


def _ufunc_method(name: str) -> Any:
    def method(self: _Kind) -> _Kind:
        return self._mapped(getattr(elementwise, name))

    method.__name__, method.__doc__ = name, f"Apply `{name}` to each element."
    return method


class Arithmetic(Container):
    __array_priority__ = 101.0
    __hash__ = None  # type: ignore[assignment]

    def _operand(self, other: Any) -> Any:
        """Return a scalar, or one of our arrays, or None for what an operator should decline."""
        if type(other) in SCALAR_TYPES or isinstance(other, ndarray | Container):
            return other
        if is_scipy_sparse(other):
            kind: Any = CLASSES["csr", self._matrix and other.ndim == 2]
            return kind(other, device=self.device)
        return as_array(other, backend_of(self._data)) if is_operand(other) else None

    def _required(self, other: Any) -> Any:
        operand = self._operand(other)
        if operand is None:
            raise TypeError(f"a sparse array cannot be combined with {type(other).__name__}")
        return operand

    def __array_ufunc__(
        self, ufunc: np.ufunc, method: str, /, *inputs: object, **options: object
    ) -> Any:
        side = int(inputs[0] is not self)
        names = _UFUNC_METHODS.get(ufunc.__name__, ())
        if method != "__call__" or side >= len(names):
            return NotImplemented
        if options:  # `host += A` and `host -= A` arrive with `out`
            dense_sum = ufunc in (np.add, np.subtract) and side and inputs[1] is self
            return ufunc(inputs[0], self.toarray(), **options) if dense_sum else NotImplemented
        return getattr(self, names[side])(*inputs[1 - side :][: len(inputs) - 1])

    def _through(self, ufunc: np.ufunc, operands: tuple[object, ...]) -> Any:
        """Serve a call of one of our ufuncs."""
        if (result := self.__array_ufunc__(ufunc, "__call__", *operands)) is NotImplemented:
            raise TypeError(f"{ufunc.__name__} does not take a sparse array: call toarray()")
        return result

    def _scaled(self, function: _Function) -> Self:
        """Apply a function that distributes over duplicates."""
        stored = self._stored()
        return self._alike(stored.with_data(_storable(function(stored.data))))

    def _mapped(self, function: _Function) -> Self:
        """Apply any function that maps zero to zero."""
        stored = self._stored().canonical()
        return self._alike(stored.with_data(_storable(function(stored.data))))

    def _paired(self, function: _Function, other: Container) -> Sparse:
        if self.shape != other.shape:
            raise ValueError(f"inconsistent shapes: {self.shape} and {other.shape}")
        return self._like(_combined(function, self._stored(), other._stored()))

    def _elementwise(self, function: _Function, other: Any) -> Sparse | ndarray:
        """Apply a comparison or an extreme, which may well turn zeros into something else."""
        format = "csc" if self.format == "csc" else "csr"
        zero = filled(self._data, (), 0)
        if isinstance(other, Container):
            if self.shape != other.shape or not function(zero, zero):
                return self._paired(function, other)
            dense = function(self.toarray(), other.toarray())
        elif _is_scalar(other) and not function(zero, other):
            stored = self._stored().compressed(self._structure.axis)
            return self._like(stored.with_data(function(stored.data, other)).without_zeros())
        else:
            dense = function(self.toarray(), other)
            if not _is_scalar(other):
                return cast(ndarray, dense)
        return self._like(from_dense(dense.reshape(self._structure.shape), format))

    __eq__: Operator = _comparison(operator.eq)  # type: ignore[assignment]
    __ne__: Operator = _comparison(operator.ne)  # type: ignore[assignment]
    __lt__: Operator = _comparison(operator.lt)
    __le__: Operator = _comparison(operator.le)
    __gt__: Operator = _comparison(operator.gt)
    __ge__: Operator = _comparison(operator.ge)

    def maximum(self, other: Operand) -> Sparse | ndarray:
        """Return the larger of this array and another, or a scalar, at each element."""
        return self._elementwise(elementwise.maximum, self._required(other))

    def minimum(self, other: Operand) -> Sparse | ndarray:
        """Return the smaller of this array and another, or a scalar, at each element."""
        return self._elementwise(elementwise.minimum, self._required(other))

    def _sum(self, function: _Function, other: Any) -> Any:
        if isinstance(other, Container):
            if function is not operator.add and self.dtype == other.dtype == bool:
                function = operator.ne  # SciPy subtracts booleans, though NumPy does not
            return self._banded_if_both_are(self._paired(function, other), other)
        if not _is_scalar(other):
            return function(self.toarray(), broadcast_to(other, self.shape))
        if other != 0:
            raise NotImplementedError("adding a nonzero scalar would fill a sparse array")
        return self._scaled(lambda data: function(data, data.dtype.type(0)))

    def _banded_if_both_are(self, result: Sparse, other: Container) -> Sparse:
        return result.todia() if self.format == other.format == "dia" else result

    __add__: Operator = _binary(lambda self, other: self._sum(operator.add, other))
    __radd__: Operator = __add__
    __sub__: Operator = _binary(lambda self, other: self._sum(operator.sub, other))
    __rsub__: Operator = _binary(lambda self, other: self._sum(lambda x, y: y - x, other))

    def multiply(self, other: Operand) -> Sparse:
        """Multiply element by element, with broadcasting."""
        other = self._required(other)
        if _is_scalar(other):
            return cast("Sparse", self._scaled(lambda data: data * other))
        if isinstance(other, Container):
            shape = np.broadcast_shapes(self.shape, other.shape)
            a, b = (_stretched(x._stored(), as_plane(shape)) for x in (self, other))
            result = wrapped(_combined(operator.mul, a, b), self._matrix, len(shape) == 1)
            return self._banded_if_both_are(result, other)
        return self._with_dense(operator.mul, other)

    def _with_dense(self, function: _Function, other: ndarray) -> Sparse:
        """Combine the stored entries alone with a dense array."""
        shape = np.broadcast_shapes(self.shape, other.shape)
        plane = as_plane(shape)
        same_backend((self._data, other))
        stored = _stretched(self._stored(), plane)
        row, column, values = stored.coordinates()
        values = _storable(function(values, elements_of(broadcast_to(other, plane), row, column)))
        result = from_coordinates(plane, row, column, settled(values), stored.structure.wide)
        return wrapped(result, self._matrix, len(shape) == 1)

    def _divide(self, other: Any) -> Any:
        if isinstance(other, Container):
            if self.shape != other.shape:
                raise ValueError(f"inconsistent shapes: {self.shape} and {other.shape}")
            return self.toarray() / other.toarray()
        if not _is_scalar(other):
            return self._with_dense(operator.truediv, other)
        # SciPy divides anything real in double precision.
        dtype = FLOAT64 if self.dtype.kind != "c" else self.dtype
        return self._scaled(lambda data: data.astype(dtype, copy=False) / other)

    __truediv__: Callable[[Operand], Sparse | Any] = _binary(_divide)

    def _update(self, function: _Function, other: Any) -> Any:
        if not _is_scalar(other):
            return NotImplemented
        function(self._data, other)
        return self

    __imul__: Callable[[Operand], Self] = _binary(
        lambda self, other: self._update(operator.imul, other)
    )
    __itruediv__: Callable[[Operand], Self] = _binary(
        lambda self, other: self._update(operator.itruediv, other)
    )

    def _product(self, other: Any, reflected: bool = False) -> Any:
        if _is_scalar(other):
            raise ValueError("@ does not take a scalar: use *")
        left, right = (other, self) if reflected else (self, other)
        if other.ndim > 2 or left.shape[-1] != right.shape[0]:
            raise ValueError(f"matmul: dimension mismatch between {left.shape} and {right.shape}")
        if isinstance(other, Container):
            return self._sparse_product(left, right)
        if not reflected:
            result = times_dense(self._stored(), other)
            return result[0] if self._vector else result
        result = times_dense(
            self._stored() if self._vector else self._stored().transposed(), other.T
        )
        return result[0] if self._vector else result.T

    def _sparse_product(self, left: Container, right: Container) -> Any:
        b = right._stored().transposed() if right._vector else right._stored()
        stored = times_sparse(left._stored(), b)
        if left._vector and right._vector:
            return stored.dense()[0, 0]
        if left._vector or right._vector:
            stored = stored.asformat("coo" if right._vector else "csr")
        result = wrapped(stored, self._matrix and not right._vector, left._vector or right._vector)
        return result.todia() if left.format == right.format == "dia" else result

    __matmul__: Operator = _binary(_product)
    __rmatmul__: Operator = _binary(lambda self, other: self._product(other, reflected=True))

    def _star(self, other: Any, reflected: bool = False) -> Any:
        if self._matrix and not _is_scalar(other):
            return self._product(other, reflected)
        return self.multiply(other)

    __mul__ = _binary(_star)
    __rmul__ = _binary(lambda self, other: self._star(other, reflected=True))

    def dot(self, other: Operand) -> Sparse | ndarray:
        """Return the matrix product, or scale by a scalar."""
        other = self._required(other)
        return self.multiply(other) if _is_scalar(other) else self._product(other)

    def power(self, n: Number | ndarray, dtype: DTypeLike | None = None) -> Self:
        """Raise each element to a positive scalar power."""
        n = self._required(n)
        if not _is_scalar(n):
            raise NotImplementedError("the exponent must be a scalar")
        if n == 0:
            raise NotImplementedError("a power of zero would fill a sparse array")
        dtype = self.dtype if dtype is None else value_dtype(dtype)
        return self._mapped(lambda data: data.astype(dtype, copy=False) ** n)

    def __pow__(self, n: Number | ndarray) -> Sparse:
        return cast("Sparse", self.power(n))

    def __neg__(self) -> Self:
        if self.dtype.kind == "b":
            raise NotImplementedError("a boolean sparse array cannot be negated")
        return self._scaled(operator.neg)

    def __abs__(self) -> Self:
        return self._mapped(abs)

    def __round__(self, ndigits: int = 0) -> Self:
        return self._mapped(lambda data: data.round(ndigits).copy())

    def conjugate(self, copy: bool = True) -> Self:
        """Negate the imaginary parts."""
        if self.dtype.kind != "c":
            return self.copy() if copy else self
        return self._scaled(elementwise.conjugate)

    conj = conjugate

    @property
    def real(self) -> Self:
        """The real parts, as a sparse array."""
        return self._scaled(lambda data: data.real.copy())

    @property
    def imag(self) -> Self:
        """The imaginary parts, as a sparse array."""
        return self._scaled(lambda data: data.imag.copy())

    arcsin: Callable[[], Self] = _ufunc_method("arcsin")
    arcsinh: Callable[[], Self] = _ufunc_method("arcsinh")
    arctan: Callable[[], Self] = _ufunc_method("arctan")
    arctanh: Callable[[], Self] = _ufunc_method("arctanh")
    ceil: Callable[[], Self] = _ufunc_method("ceil")
    deg2rad: Callable[[], Self] = _ufunc_method("deg2rad")
    expm1: Callable[[], Self] = _ufunc_method("expm1")
    floor: Callable[[], Self] = _ufunc_method("floor")
    log1p: Callable[[], Self] = _ufunc_method("log1p")
    rad2deg: Callable[[], Self] = _ufunc_method("rad2deg")
    rint: Callable[[], Self] = _ufunc_method("rint")
    sign: Callable[[], Self] = _ufunc_method("sign")
    sin: Callable[[], Self] = _ufunc_method("sin")
    sinh: Callable[[], Self] = _ufunc_method("sinh")
    sqrt: Callable[[], Self] = _ufunc_method("sqrt")
    tan: Callable[[], Self] = _ufunc_method("tan")
    tanh: Callable[[], Self] = _ufunc_method("tanh")
    trunc: Callable[[], Self] = _ufunc_method("trunc")
