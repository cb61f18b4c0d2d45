"""Matrices that are known by their products."""

from __future__ import annotations

import numbers
import operator
from collections.abc import Callable
from typing import Any, ClassVar, Protocol, TypeAlias, cast, overload

import numpy as np

from xp_cuda._core.annotations import ArrayLike, DTypeLike, Number, ShapeLike
from xp_cuda._core.array import ndarray
from xp_cuda._core.backend import Backend
from xp_cuda._core.call_site import warn
from xp_cuda._core.convert import as_array
from xp_cuda._core.dtypes import DType, as_dtype
from xp_cuda._core.layout import Shape, as_integers
from xp_cuda._core.pickling import PublicState
from xp_cuda._core.ufunc import is_operand
from xp_cuda._core.views import backend_of
from xp_cuda._routines.creation.filled import zeros
from xp_cuda._routines.manipulation.joining import stack
from xp_cuda._routines.manipulation.shapes import atleast_2d
from xp_cuda.sparse._arithmetic import is_scipy_sparse
from xp_cuda.sparse._container import Operand
from xp_cuda.sparse._formats import csr_array, issparse
from xp_cuda.sparse._keys import filled

Product: TypeAlias = Callable[[ndarray], ArrayLike]


class OperatorLike(Protocol):
    """A `LinearOperator`, or anything else with a shape and `matvec`."""

    @property
    def shape(self) -> Shape: ...

    def matvec(self, x: ndarray, /) -> ArrayLike: ...


Matrix: TypeAlias = Operand | OperatorLike


def _is_number(x: Any) -> bool:
    return isinstance(x, numbers.Number | np.generic | ndarray) and not getattr(x, "ndim", 0)


class LinearOperator(PublicState):
    """A matrix that is known by its product with a vector.

    Give it `shape` and `matvec`, and perhaps `rmatvec`, `matmat`, `dtype` and `rmatmat`. Or derive
    a class that passes `dtype` and `shape`, and defines `_matvec` or `_matmat`, and perhaps
    `_rmatvec`, `_rmatmat` or `_adjoint`. The functions get our arrays, whatever `xp` is.
    """

    ndim = 2
    shape: Shape
    dtype: DType
    args: tuple[object, ...] = ()
    __array_ufunc__ = None
    _pickled = ("_matvec", "_rmatvec", "_matmat", "_rmatmat")

    @overload
    def __init__(
        self,
        shape: ShapeLike,
        matvec: Product,
        rmatvec: Product | None = None,
        matmat: Product | None = None,
        dtype: DTypeLike | None = None,
        rmatmat: Product | None = None,
        xp: object = None,
    ) -> None: ...
    @overload
    def __init__(self, dtype: DTypeLike | None, shape: ShapeLike, xp: object = None) -> None: ...
    def __init__(self, *args: object, **kwargs: object) -> None:
        given = type(self) is LinearOperator or "matvec" in kwargs or any(map(callable, args[1:2]))
        if not (given or self._defines("_matvec") or self._defines("_matmat")):
            message = "A LinearOperator should implement at least one of _matvec and _matmat"
            warn(message, RuntimeWarning)
        start: Callable[..., None] = self._take_functions if given else self._describe
        start(*args, **kwargs)

    def _describe(self, dtype: Any, shape: Any, xp: Any = None) -> None:
        self.shape = as_integers(shape)
        if len(self.shape) != 2:
            raise ValueError(f"invalid shape {self.shape}: a linear operator has two dimensions")
        self.dtype = cast(DType, dtype if dtype is None else as_dtype(dtype))

    def _take_functions(
        self,
        shape: Any,
        matvec: Any,
        rmatvec: Any = None,
        matmat: Any = None,
        dtype: Any = None,
        rmatmat: Any = None,
        xp: Any = None,
    ) -> None:
        functions = zip(self._pickled, (matvec, rmatvec, matmat, rmatmat), strict=True)
        vars(self).update({name: x for name, x in functions if x is not None})
        self._describe(dtype, shape)
        self._init_dtype()

    def _init_dtype(self) -> None:
        if self.dtype is None:
            try:
                self.dtype = self.matvec(zeros(self.shape[1], "int8")).dtype
            except OverflowError:  # from a Python integer that int8 cannot hold
                self.dtype = self.matvec(zeros(self.shape[1], int)).dtype

    def _defines(self, name: str) -> bool:
        return name in vars(self) or getattr(type(self), name) is not getattr(LinearOperator, name)

    def _matvec(self, x: ndarray) -> ArrayLike:
        if not self._defines("_matmat"):
            raise NotImplementedError("matvec is not defined")
        return self.matmat(x.reshape(len(x), 1))

    def _rmatvec(self, x: ndarray) -> ArrayLike:
        if self._defines("_adjoint"):
            return self.H.matvec(x)
        if not self._defines("_rmatmat"):
            raise NotImplementedError("rmatvec is not defined")
        return self.rmatmat(x.reshape(len(x), 1))

    def _matmat(self, X: ndarray) -> ArrayLike:
        return _by_columns(self.matvec, X, self.shape[0])

    def _rmatmat(self, X: ndarray) -> ArrayLike:
        if self._defines("_adjoint"):
            return self.H.matmat(X)
        return _by_columns(self.rmatvec, X, self.shape[1])

    def _adjoint(self) -> LinearOperator:
        return _Adjoint(self)

    def _transpose(self) -> LinearOperator:
        return _Conjugate(self.H)

    def matvec(self, x: ArrayLike) -> ndarray:
        """Multiply a vector or a single column."""
        return _times_vector(self._matvec, x, self.shape)

    def rmatvec(self, x: ArrayLike) -> ndarray:
        """Multiply a vector or a single column by the conjugate transpose."""
        return _times_vector(self._rmatvec, x, self.shape[::-1])

    def matmat(self, X: ArrayLike) -> ndarray:
        """Multiply a dense matrix."""
        return _times_matrix(self._matmat, X, self.shape)

    def rmatmat(self, X: ArrayLike) -> ndarray:
        """Multiply a dense matrix by the conjugate transpose."""
        return _times_matrix(self._rmatmat, X, self.shape[::-1])

    def adjoint(self) -> LinearOperator:
        """Return the conjugate transpose."""
        return self._adjoint()

    def transpose(self) -> LinearOperator:
        """Return the transpose."""
        return self._transpose()

    @property
    def H(self) -> LinearOperator:
        """The conjugate transpose."""
        return self._adjoint()

    @property
    def T(self) -> LinearOperator:
        """The transpose."""
        return self._transpose()

    @overload
    def dot(self, x: LinearOperator | Number) -> LinearOperator: ...  # type: ignore[overload-overlap]
    @overload
    def dot(self, x: ArrayLike) -> ndarray: ...
    def dot(self, x: LinearOperator | ArrayLike) -> LinearOperator | ndarray:
        """Multiply a vector or a matrix. With an operator or a scalar, make another operator."""
        if isinstance(x, LinearOperator):
            return _Product(self, x)
        if _is_number(x):
            return _Scaled(self, x)
        x = _dense(x)
        return self.matvec(x) if x.ndim == 1 else self.matmat(x)

    __mul__ = __call__ = dot

    @overload
    def __matmul__(self, x: LinearOperator) -> LinearOperator: ...
    @overload
    def __matmul__(self, x: ArrayLike) -> ndarray: ...
    def __matmul__(self, x: LinearOperator | ArrayLike) -> LinearOperator | ndarray:
        return self.dot(_not_a_number(x))

    @overload
    def __rmul__(self, x: Number) -> LinearOperator: ...  # type: ignore[overload-overlap]
    @overload
    def __rmul__(self, x: ArrayLike) -> ndarray: ...
    def __rmul__(self, x: ArrayLike) -> LinearOperator | ndarray:
        return _Scaled(self, x) if _is_number(x) else self.__rmatmul__(x)

    def __rmatmul__(self, x: ArrayLike) -> ndarray:
        return self.T.dot(_dense(_not_a_number(x)).T).T

    def __truediv__(self, x: Number) -> LinearOperator:
        if not _is_number(x):
            raise ValueError("Can only divide a linear operator by a scalar.")
        return _Scaled(self, 1 / x)

    def __pow__(self, p: int) -> LinearOperator:
        return _Power(self, p) if _is_number(p) else NotImplemented

    def __add__(self, x: LinearOperator) -> LinearOperator:
        return _Sum(self, x) if isinstance(x, LinearOperator) else NotImplemented

    def __sub__(self, x: LinearOperator) -> LinearOperator:
        return _Sum(self, -x) if isinstance(x, LinearOperator) else NotImplemented

    def __neg__(self) -> LinearOperator:
        return _Scaled(self, -1)

    def __repr__(self) -> str:
        dtype = "unspecified dtype" if self.dtype is None else f"dtype={self.dtype}"
        return f"<{self.shape[0]}x{self.shape[1]} {type(self).__name__} with {dtype}>"


def _not_a_number(x: Any) -> LinearOperator | ndarray:
    if _is_number(x):
        raise ValueError("@ does not take a scalar: use *")
    return x if isinstance(x, LinearOperator) else _dense(x)


def _dense(x: Any) -> ndarray:
    if type(x) is ndarray:
        return x
    if issparse(x) or is_scipy_sparse(x):
        raise TypeError(
            "Unable to multiply a LinearOperator with a sparse matrix. Use aslinearoperator on it."
        )
    return as_array(x)


def _times_vector(product: Product, x: Any, shape: Shape) -> ndarray:
    x = _dense(x)
    if x.shape not in ((shape[1],), (shape[1], 1)):
        raise ValueError(f"dimension mismatch between {shape} and {x.shape}")
    return as_array(product(x), backend_of(x)).reshape(shape[0], *x.shape[1:])


def _times_matrix(product: Product, x: Any, shape: Shape) -> ndarray:
    x = _dense(x)
    if x.ndim != 2 or len(x) != shape[1]:
        raise ValueError(f"dimension mismatch between {shape} and {x.shape}")
    return as_array(product(x), backend_of(x))


def _by_columns(product: Callable[[ndarray], ndarray], x: ndarray, rows: int) -> ndarray:
    # Each is copied, since a function may return the same buffer every time.
    columns = [product(column).copy() for column in x.T]
    return stack(columns, 1) if columns else filled(x, (rows, 0), 0)


class Composite(LinearOperator):
    """An operator that is made of its `args`, and multiplies vectors as it does matrices."""

    args: tuple[Any, ...]
    _made_by: ClassVar[Any]  # the public function of `args` that a pickle names

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self)._made_by, self.args

    def __init__(self, shape: Shape, *args: Any) -> None:
        dtypes = [x.dtype for x in args if getattr(x, "dtype", None) is not None]
        self.shape, self.args = shape, args
        self.dtype = np.result_type(*dtypes) if dtypes else args[0].dtype

    def _matvec(self, x: ndarray) -> ArrayLike:
        return self._matmat(x)


class MatrixOperator(Composite):
    def __init__(self, matrix: Any) -> None:
        super().__init__(matrix.shape, matrix)
        self.A = matrix

    def __reduce__(self) -> tuple[Any, ...]:
        return aslinearoperator, self.args

    def _matmat(self, X: ndarray) -> Any:
        return self.A @ X

    def _adjoint(self) -> LinearOperator:
        return MatrixOperator(self.A.T.conj() if self.dtype.kind == "c" else self.A.T)


class _Adjoint(Composite):
    _made_by = LinearOperator.adjoint

    def __init__(self, a: LinearOperator) -> None:
        super().__init__(a.shape[::-1], a)

    def _matvec(self, x: ndarray) -> Any:
        return self.args[0].rmatvec(x)

    def _matmat(self, X: ndarray) -> Any:
        return self.args[0].rmatmat(X)

    def _adjoint(self) -> Any:
        return self.args[0]


class _Conjugate(Composite):
    def __init__(self, a: LinearOperator) -> None:
        super().__init__(a.shape, a)

    def __reduce__(self) -> tuple[Any, ...]:
        return LinearOperator.transpose, (self.args[0].H,)

    def _matmat(self, X: ndarray) -> Any:
        return self.args[0].dot(X.conj()).conj()

    def _adjoint(self) -> LinearOperator:
        return _Conjugate(self.args[0].H)


class _Sum(Composite):
    _made_by = operator.add

    def __init__(self, a: LinearOperator, b: LinearOperator) -> None:
        if a.shape != b.shape:
            raise ValueError(f"cannot add {a} and {b}: shape mismatch")
        super().__init__(a.shape, a, b)

    def _matmat(self, X: ndarray) -> Any:
        return self.args[0].dot(X).copy() + self.args[1].dot(X)

    def _adjoint(self) -> LinearOperator:
        return _Sum(self.args[0].H, self.args[1].H)


class _Product(Composite):
    _made_by = operator.matmul

    def __init__(self, a: LinearOperator, b: LinearOperator) -> None:
        if a.shape[1] != b.shape[0]:
            raise ValueError(f"cannot multiply {a} and {b}: shape mismatch")
        super().__init__((a.shape[0], b.shape[1]), a, b)

    def _matmat(self, X: ndarray) -> Any:
        return self.args[0].dot(self.args[1].dot(X))

    def _adjoint(self) -> LinearOperator:
        return _Product(self.args[1].H, self.args[0].H)


class _Scaled(Composite):
    _made_by = operator.mul

    def __init__(self, a: LinearOperator, factor: Any) -> None:
        if isinstance(a, _Scaled):
            a, factor = a.args[0], a.args[1] * factor
        super().__init__(a.shape, a, factor)
        own = getattr(factor, "dtype", type(factor))
        self.dtype = np.result_type(own if a.dtype is None else a.dtype, own)

    def _matmat(self, X: ndarray) -> Any:
        return self.args[1] * self.args[0].dot(X)

    def _adjoint(self) -> LinearOperator:
        factor = self.args[1]
        return _Scaled(self.args[0].H, factor.conjugate() if self.dtype.kind == "c" else factor)


class _Power(Composite):
    _made_by = operator.pow

    def __init__(self, a: LinearOperator, p: Any) -> None:
        if a.shape[0] != a.shape[1]:
            raise ValueError(f"only a square operator has powers, and not {a}")
        if p < 0 or p != int(p):
            raise ValueError(f"the power must be an integer that is not negative, not {p}")
        super().__init__(a.shape, a, int(p))

    def _matmat(self, X: ndarray) -> ndarray:
        X = X.copy()
        for _ in range(self.args[1]):
            X = self.args[0].dot(X)
        return X

    def _adjoint(self) -> LinearOperator:
        return _Power(self.args[0].H, self.args[1])


def as_operator(matrix: Any, backend: Backend | None = None) -> LinearOperator:
    """`aslinearoperator`, with the device that a matrix on the host goes to."""
    if isinstance(matrix, LinearOperator):
        return matrix
    if type(matrix).__module__.startswith("scipy.sparse.linalg"):  # those that need no download
        if type(matrix).__name__ == "MatrixLinearOperator":
            return as_operator(matrix.A, backend)
        if type(matrix).__name__ == "IdentityOperator":
            same: Product = ndarray.copy
            return LinearOperator(matrix.shape, same, same, same, matrix.dtype, same)
    if hasattr(matrix, "shape") and hasattr(matrix, "matvec"):
        more = (getattr(matrix, name, None) for name in ("rmatvec", "matmat", "dtype", "rmatmat"))
        return LinearOperator(matrix.shape, matrix.matvec, *more)
    if is_scipy_sparse(matrix):
        matrix = csr_array(matrix, device=backend.name if backend else None)
    elif not issparse(matrix):
        if not is_operand(matrix):
            raise TypeError(f"type not understood: {type(matrix).__name__} is not a matrix")
        matrix = atleast_2d(as_array(matrix, backend))
    if matrix.ndim > 2:
        raise ValueError("Only 2-D input is supported: array must have ndim <= 2")
    return MatrixOperator(matrix if matrix.ndim == 2 else matrix.reshape(1, -1))


def aslinearoperator(A: Matrix) -> LinearOperator:
    """Wrap a dense or sparse matrix, or any object that has a shape and `matvec`."""
    return as_operator(A)
