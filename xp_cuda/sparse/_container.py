"""What every sparse array has: components, a shape, copies and conversions."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Sequence
from typing import (
    TYPE_CHECKING,
    Any,
    ClassVar,
    NoReturn,
    Protocol,
    Self,
    TypeAlias,
    TypeGuard,
    cast,
)

import numpy as np

from xp_cuda._core.annotations import ArrayLike, Casting, DTypeLike, Order, ShapeLike
from xp_cuda._core.array import ndarray
from xp_cuda._core.convert import as_array
from xp_cuda._core.device import Device, backend_for
from xp_cuda._core.dtypes import DType, as_dtype, is_half
from xp_cuda._core.layout import Shape, as_integers, resolve_shape
from xp_cuda._core.primitives import same_backend
from xp_cuda._core.ufunc import deliver
from xp_cuda._core.views import backend_of
from xp_cuda.sparse._keys import as_int64, index_dtype, pick
from xp_cuda.sparse._stored import Stored, check_format_name, from_coordinates
from xp_cuda.sparse._structure import Structure, as_plane

if TYPE_CHECKING:
    from xp_cuda.sparse._formats import Sparse


class SparseLike(Protocol):
    """A sparse array of ours, or of SciPy's."""

    def tocoo(self) -> object: ...


Operand: TypeAlias = SparseLike | ArrayLike

CLASSES: dict[tuple[str, bool], type[Sparse]] = {}
"""The public classes, by format and by whether they are matrices."""

_MOST_PRINTED = 50


def value_dtype(spec: Any) -> DType:
    dtype = as_dtype(spec)
    if is_half(dtype):
        raise ValueError(f"sparse arrays do not support {dtype}: use float32")
    return dtype


def wrapped(stored: Stored, matrix: bool, vector: bool = False) -> Sparse:
    """Return the public object. With `vector`, its one row or column becomes a 1-D array."""
    if vector and stored.shape[0] != 1:
        stored = stored.transposed()
    if vector and stored.structure.format not in ("csr", "coo"):
        stored = stored.asformat("coo")
    result = object.__new__(CLASSES[stored.structure.format, matrix])
    result._structure, result._data = stored
    result._vector = vector
    return result


def is_sparse(x: Any) -> TypeGuard[Container]:
    return isinstance(x, Container)


class Container:
    format: ClassVar[str]
    _matrix: ClassVar[bool]

    _structure: Structure
    _data: ndarray
    _vector: bool

    def _stored(self) -> Stored:
        """Return the components, after validating any that have changed."""
        structure, data = self._structure, self._data
        structure.check()
        structure.check_data(data)
        return Stored(structure, data)

    def _like(self, stored: Stored) -> Sparse:
        return wrapped(stored, self._matrix, self._vector)

    def _alike(self, stored: Stored) -> Self:
        """`_like`, for components of this array's own format."""
        return cast(Self, self._like(stored))

    def _become(self, stored: Stored) -> None:
        self._structure, self._data = stored

    def _device_arrays(self) -> tuple[ndarray, ...]:
        return self._data, *self._structure.arrays

    def _set_index(self, position: int, value: Any) -> None:
        arrays = list(self._structure.arrays)
        array = as_array(value, backend_of(self._data))
        same_backend((self._data, array))
        arrays[position] = as_int64(array) if array.dtype.kind == "u" else array
        self._structure = self._structure.with_arrays(*arrays)

    @property
    def data(self) -> ndarray:
        """The stored values. They can be written, or replaced."""
        return self._data

    @data.setter
    def data(self, value: ArrayLike) -> None:
        data = as_array(value, backend_of(self._data))
        same_backend((self._data, data))
        value_dtype(data.dtype)
        self._data = data

    @property
    def shape(self) -> Shape:
        """The length of each axis."""
        return self._structure.shape[self._vector :]

    @property
    def ndim(self) -> int:
        """The number of axes: one or two."""
        return 2 - self._vector

    @property
    def dtype(self) -> DType:
        """The dtype of the values."""
        return self._data.dtype

    @property
    def device(self) -> Device:
        """Where the components are."""
        return self._data.device

    @property
    def nnz(self) -> int:
        """The number of stored values, explicit zeros and duplicates included."""
        return self._data.size

    @property
    def size(self) -> int:
        """The number of stored values, as `nnz` is."""
        return self.nnz

    def check_format(self, full_check: bool = True) -> None:
        """Raise ValueError if the components are malformed. `full_check` reads them anew."""
        self._structure.check(always=full_check)
        self._stored()

    def _description(self) -> str:
        return (
            f"<{type(self).__name__} of dtype {self.dtype} with {self.nnz} stored elements "
            f"and shape {self.shape}>"
        )

    def __repr__(self) -> str:
        return self._description()

    def __str__(self) -> str:
        *where, values = (x[:_MOST_PRINTED].get() for x in self._stored().coordinates())
        places = zip(*[x.tolist() for x in where[self._vector :]], strict=True)
        lines = [f"  {place}\t{value}" for place, value in zip(places, values, strict=True)]
        return "\n".join([self._description(), *lines, *["  ..."] * (self.nnz > _MOST_PRINTED)])

    def __len__(self) -> NoReturn:
        raise TypeError("the length of a sparse array is ambiguous: use nnz or shape[0]")

    def __bool__(self) -> bool:
        if math.prod(self.shape) != 1:
            raise ValueError("the truth value of a sparse array is ambiguous, unless it is 1 by 1")
        return bool(self.toarray())

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NoReturn:
        raise TypeError(
            "a sparse array is not made dense implicitly: call toarray(), or get() for SciPy's"
        )

    def copy(self) -> Self:
        """Return a copy that shares no component."""
        return self._alike(self._stored().copy())

    def __copy__(self) -> Self:
        return self.copy()

    def __deepcopy__(self, memo: object) -> Self:
        return self.copy()

    def _packed(self, data: Any, *indices: Any) -> tuple[Any, ...]:
        """Arrange components as the constructor takes them."""
        return (data, indices[self._vector :]) if self.format == "coo" else (data, *indices)

    def _on_host(self) -> tuple[Any, ...]:
        self._stored()
        return self._packed(*[array.get() for array in self._device_arrays()])

    def __reduce__(self) -> tuple[Any, ...]:
        # As with a dense array: only the CPU, chosen deliberately, is remembered.
        build: Any = type(self)
        if self.device == "cpu" and backend_for(None).name != "cpu":
            build = functools.partial(build, device="cpu")
        return build, (self._on_host(), self.shape)

    def get(self) -> Any:
        """Return a copy as the SciPy class of the same name.

        Examples
        --------
        >>> host = xp.sparse.eye_array(2, format="csr").get()
        >>> type(host).__module__.startswith("scipy.sparse"), host.nnz
        (True, 2)
        """
        import scipy.sparse

        name = f"{self.format}_{'matrix' if self._matrix else 'array'}"
        return getattr(scipy.sparse, name)(self._on_host(), self.shape)

    def to_device(self, device: str | Device, /) -> Self:
        """Return this array on a device, copying it only if it is elsewhere.

        Parameters
        ----------
        device
            A Device, or its name.

        Examples
        --------
        >>> xp.sparse.eye_array(2).to_device("cpu").device
        Device('cpu')
        """
        if backend_for(device) is backend_of(self._data):
            return self
        structure, data = self._stored()
        moved = structure.with_arrays(*[array.to_device(device) for array in structure.arrays])
        return self._alike(Stored(moved.following(structure), data.to_device(device)))

    def astype(self, dtype: DTypeLike, casting: Casting = "unsafe", copy: bool = True) -> Self:
        """Convert the values, and then sum any duplicates."""
        if value_dtype(dtype) == self.dtype:
            return self.copy() if copy else self
        stored = self._stored()
        return self._alike(stored.with_data(stored.data.astype(dtype, casting=casting)).canonical())

    def asformat(self, format: str | None, copy: bool = False) -> Sparse:
        """Convert to "csr", "csc", "coo" or "dia". None keeps the format."""
        if format is None or format == self.format:
            return cast("Sparse", self.copy() if copy else self)
        if format == "array":
            return self.toarray()  # type: ignore[return-value]  # SciPy's undocumented format
        check_format_name(format)
        if self._vector and format in ("csc", "dia"):
            raise ValueError(f"a 1-D sparse array cannot have the format {format!r}")
        stored = self._stored()
        result = stored.asformat(format)
        return self._like(Stored(result.structure, _apart(result.data, stored.data)))

    def tocsr(self, copy: bool = False) -> Sparse:
        """Convert to compressed rows."""
        return self.asformat("csr", copy)

    def tocsc(self, copy: bool = False) -> Sparse:
        """Convert to compressed columns."""
        return self.asformat("csc", copy)

    def tocoo(self, copy: bool = False) -> Sparse:
        """Convert to coordinates."""
        return self.asformat("coo", copy)

    def todia(self, copy: bool = False) -> Sparse:
        """Convert to diagonals."""
        return self.asformat("dia", copy)

    def toarray(self, order: Order = None, out: ndarray | None = None) -> ndarray:
        """Return a dense array on the same device."""
        if order is not None and out is not None:
            raise ValueError("order cannot be specified if out is not None")
        if out is not None and out.dtype != self.dtype:
            raise ValueError(f"out has dtype {out.dtype}, and should have {self.dtype}")
        dense = self._stored().dense()
        dense = dense[0] if self._vector else dense
        return deliver(dense.astype(self.dtype, order or "K", copy=False), out)

    todense = toarray

    def transpose(self, axes: Sequence[int] | None = None, copy: bool = False) -> Sparse:
        """Exchange rows and columns. Except for DIA, the result shares the components."""
        if axes is not None and tuple(axes) != (1, 0)[self._vector :]:
            raise ValueError("a sparse array can only be transposed by reversing its axes")
        stored = self._stored() if self._vector else self._stored().transposed()
        return self._like(stored.copy() if copy or self.format == "dia" else stored)

    @property
    def T(self) -> Sparse:
        """The transpose."""
        return self.transpose()

    @property
    def mT(self) -> Sparse:
        """The transpose of a 2-D array."""
        if self._vector:
            raise ValueError("a matrix transpose needs two dimensions")
        return self.transpose()

    def reshape(self, *shape: ShapeLike, order: Order = "C", copy: bool = False) -> Sparse:
        """Return a COO array of another shape, or this array if the shape is its own."""
        wanted = as_integers(shape[0] if len(shape) == 1 else shape)
        wanted = resolve_shape(math.prod(self.shape), wanted)
        if order not in ("C", "F"):
            raise ValueError("'order' must be 'C' or 'F'")
        if self._matrix and len(wanted) != 2:
            raise ValueError("a sparse matrix must have two dimensions")
        if wanted == self.shape:
            return cast("Sparse", self.copy() if copy else self)
        stored, plane = self._stored(), as_plane(wanted)
        row, column, values = stored.coordinates()
        if order == "C":
            row, column = divmod(row * stored.shape[1] + column, plane[1])
        else:
            column, row = divmod(column * stored.shape[0] + row, plane[0])
        result = from_coordinates(plane, row, column, values.copy(), stored.structure.wide)
        return wrapped(result, self._matrix, len(wanted) == 1)

    def nonzero(self) -> tuple[ndarray, ...]:
        """Return the coordinates of the stored values that are not zero."""
        stored = self._stored()
        if self.format == "csc":  # row by row, which is also the order of `A[mask]`
            stored = stored.asformat("csr")
        *where, values = stored.coordinates()
        (kept,) = values.nonzero()
        dtype = index_dtype(*stored.shape, wide=stored.structure.wide)
        return tuple(pick(x, kept).astype(dtype) for x in where[self._vector :])

    def _axis(self, axis: Any) -> int | None:
        """Return the axis of the stored plane that a reduction runs along, or None for all."""
        if axis is None:
            return None
        axes = [operator.index(x) for x in (axis if isinstance(axis, tuple) else (axis,))]
        if not all(-self.ndim <= x < self.ndim for x in axes):
            raise np.exceptions.AxisError(f"axis {axis} is out of range for {self.ndim} dimensions")
        if len({x % self.ndim for x in axes}) < max(len(axes), 1):
            raise ValueError(f"axis {axis} must name one axis or more, each once")
        return None if len(axes) == self.ndim else axes[0] % 2


def _apart(array: ndarray, source: ndarray) -> ndarray:
    return array.copy() if array is source else array
