"""The ndarray class. Its methods are spellings of the namespace's functions."""

from __future__ import annotations

import contextlib
import functools
import math
import operator
import os
import pickle
import sys
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from types import GenericAlias, ModuleType
from typing import TYPE_CHECKING, Any, Generic, Literal, NoReturn, Self, TypeVar, Unpack, overload

import numpy as np

from xp_cuda._core.annotations import (
    ArrayLike,
    Axes,
    Casting,
    DTypeLike,
    File,
    IndexMode,
    IntLike,
    Order,
    RealLike,
    ShapeLike,
    Side,
    SortKind,
    StreamLike,
    UfuncOptions,
)
from xp_cuda._core.byte_order import download_in_byte_order
from xp_cuda._core.call_site import name_being_called, warn
from xp_cuda._core.device import Device, backend_for, device_named
from xp_cuda._core.dtypes import asked_dtype, check_cast
from xp_cuda._core.flags import Flags
from xp_cuda._core.layout import Role, as_integers, reshaped, resolve_shape
from xp_cuda._core.memory_pointer import MemoryPointer, pointer_to
from xp_cuda._core.narrowing import narrowed
from xp_cuda._core.printing import array_repr, array_str
from xp_cuda._core.routines import ROUTINES
from xp_cuda._core.scalars import scalar_attribute
from xp_cuda._core.transfer import download
from xp_cuda._engine import (
    UPCALLS,
    Array,
    array_at,
    number_in,
    only_element,
    recast,
    relaid,
    repoint,
)

if TYPE_CHECKING:
    import typing_extensions  # every checker has its stub, and Python 3.11 lacks `default`

    from xp_cuda._core.flat import flatiter

    _Shape = typing_extensions.TypeVar(
        "_Shape", covariant=True, bound=tuple[int, ...], default=tuple[Any, ...]
    )
    _DType = typing_extensions.TypeVar(
        "_DType", covariant=True, bound=np.dtype[Any], default=np.dtype[Any]
    )
else:
    _Shape, _DType = TypeVar("_Shape"), TypeVar("_DType")

API_VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12", "2025.12")
_DISPATCHER = type(np.concatenate)
_SCALAR = Role.SCALAR
_SIGNS_OF_AN_ARRAY = ("__array_ufunc__", "__array_priority__")
_UNEQUAL_TO_NUMBERS = (str, bytes, dict, set, frozenset, slice, type(None))


def _spread(values: tuple[Any, ...]) -> Any:
    """Accept both `f(1, 2)` and `f((1, 2))`."""
    return values[0] if len(values) == 1 else values


def _out_and_keepdims(
    name: str, positional: tuple[Any, ...], dtype: DTypeLike | None, out: object, keepdims: bool
) -> tuple[Any, ...]:
    """NumPy's `all` and `any` methods take a `dtype` before `out`, which their docs leave out."""
    if positional:
        keepdims_is_second = len(positional) == 2 and isinstance(positional[1], int)
        if not (isinstance(positional[0], ndarray) or keepdims_is_second):
            dtype, positional = positional[0], positional[1:]
        if (positional and out is not None) or (len(positional) > 1 and keepdims):
            raise TypeError(f"{name}() got an argument both by position and by name")
    if dtype is not None and np.dtype(dtype) != bool:
        raise TypeError(f"{name}() computes in bool, not in {np.dtype(dtype)}")
    return positional + (out, keepdims)[len(positional) :]


class ndarray(Array, Generic[_Shape, _DType]):
    """An n-dimensional array on a GPU or on the CPU, with NumPy's semantics.

    Make one with `asarray`, `zeros`, `arange` and the like. Its operations return before they have
    run, and reading a value waits for them. `ndarray(shape, dtype, memptr, strides)` views the
    memory at a `cuda.MemoryPointer`.

    Examples
    --------
    >>> a = xp.arange(6).reshape(2, 3)
    >>> (2 * a).sum(axis=1)
    array([ 6, 24])
    """

    __module__ = "xp_cuda"
    __slots__ = ()
    __array_priority__: float = 100.0

    if TYPE_CHECKING:

        @property
        def dtype(self) -> _DType: ...

    else:
        __class_getitem__ = classmethod(GenericAlias)

    def __new__(
        cls,
        shape: ShapeLike,
        dtype: DTypeLike | None = float,
        memptr: MemoryPointer | None = None,
        strides: ShapeLike | None = None,
        order: Order = "C",
    ) -> Self:
        if memptr is not None or strides is not None:
            return recast(ROUTINES.view_of_memory(memptr, shape, dtype, strides, order), cls)
        return recast(ROUTINES.empty(shape, dtype, order), cls)

    def _reshape_in_place(self, shape: Any) -> None:
        if reshaped(self._layout, resolve_shape(self.size, as_integers(shape))) is None:
            raise AttributeError("Incompatible shape for in-place modification. Use `.reshape()`.")
        repoint(self, self.reshape(shape))

    @property
    def device(self) -> Device:
        """Where the elements are."""
        return device_named(self._storage.backend.name)

    @property
    def flags(self) -> Flags:
        """Whether the array is contiguous, and whether it can be written."""
        return Flags(self)

    @property
    def base(self) -> ndarray | None:
        """An array over all of the memory that this one views, or None if it is that array."""
        storage = self._storage  # arrays keep no link to their owner
        if self._layout.role is _SCALAR:
            return None
        if (owner := storage.owner) is not None:
            return None if owner is self else owner
        whole = storage.layout
        is_whole = not self._offset and self._layout.with_role(whole.role) == whole
        return None if is_whole else array_at(storage, 0, whole)

    @property
    def data(self) -> MemoryPointer:
        """The memory. Its `ptr` is the address of the first element, on the device."""
        return pointer_to(self)

    @property
    def flat(self) -> flatiter:
        """The elements in C order, to index, assign or iterate over as one axis."""
        return ROUTINES.flatiter(self)

    @flat.setter
    def flat(self, value: ArrayLike) -> None:
        self.flat[:] = value

    @property
    def mT(self) -> ndarray:
        """A view with the last two axes interchanged."""
        return ROUTINES.matrix_transpose(self)

    @property
    def real(self) -> ndarray:
        """A view of the real parts."""
        return ROUTINES.real(self)

    @real.setter
    def real(self, value: ArrayLike) -> None:
        ROUTINES.real(self)[...] = value

    @property
    def imag(self) -> ndarray:
        """A view of the imaginary parts: read-only zeros, for a real array."""
        return ROUTINES.imag(self)

    @imag.setter
    def imag(self, value: ArrayLike) -> None:
        if self.dtype.kind != "c":
            raise TypeError("array does not have imaginary part to set")
        ROUTINES.imag(self)[...] = value

    def _compare_with_no_number(self, other: object, differs: bool) -> Any:
        kind = type(other)
        is_unequal = isinstance(other, _UNEQUAL_TO_NUMBERS)
        if not is_unequal and any(hasattr(kind, x) for x in _SIGNS_OF_AN_ARRAY):
            return NotImplemented
        is_by_identity = kind.__eq__ is object.__eq__ and kind.__ne__ is object.__ne__
        if is_unequal or (is_by_identity and not hasattr(kind, "__getitem__")):
            return ROUTINES.full_like(self, differs, bool, subok=False)
        # Only Python can ask such an object, a Fraction say, about each element.
        answers = np.asarray(self) != other if differs else np.asarray(self) == other
        return ROUTINES.asarray(answers, device=self.device)[()]

    def __divmod__(self, other: ArrayLike, /) -> tuple[ndarray, ndarray]:
        return ROUTINES.divmod_operator(self, other)

    def __rdivmod__(self, other: ArrayLike, /) -> tuple[ndarray, ndarray]:
        return ROUTINES.divmod_operator(other, self)

    def __iter__(self) -> Iterator[ndarray]:
        if not self.shape:
            raise TypeError("iteration over a 0-d array")
        return map(self.__getitem__, range(self.shape[0]))

    def __contains__(self, value: object, /) -> bool:
        return bool(ROUTINES.any(self == value))

    def __complex__(self) -> complex:
        return complex(only_element(self))

    def _refuse_as_index(self) -> NoReturn:
        # `bytearray` asks for an index first, and has no hook of its own: it goes on to iterate.
        if self.shape and self.itemsize > 1 and name_being_called(sys._getframe(1)) == "bytearray":
            warn("bytearray(x) takes one byte for each element: use bytearray(x.tobytes())")
        raise TypeError("only integer scalar arrays can be converted to a scalar index")

    @overload
    def __round__(self, ndigits: None = None) -> int: ...
    @overload
    def __round__(self, ndigits: int) -> ndarray: ...
    def __round__(self, ndigits: int | None = None) -> int | ndarray:
        return round(only_element(self)) if ndigits is None else ROUTINES.round(self, ndigits)

    def __trunc__(self) -> int:
        return int(self)

    def __floor__(self) -> int:
        return math.floor(only_element(self))  # type: ignore[no-any-return]

    def __ceil__(self) -> int:
        return math.ceil(only_element(self))  # type: ignore[no-any-return]

    as_integer_ratio: Callable[[], tuple[int, int]] = scalar_attribute("as_integer_ratio")
    bit_count: Callable[[], int] = scalar_attribute("bit_count")
    denominator: int = scalar_attribute("denominator")
    hex: Callable[[], str] = scalar_attribute("hex")
    is_integer: Callable[[], bool] = scalar_attribute("is_integer")
    numerator: int = scalar_attribute("numerator")

    def __hash__(self) -> int:
        if self._layout.role is not _SCALAR:
            raise TypeError("unhashable type: 'xp_cuda.ndarray'")
        return hash(self.item())

    def __repr__(self) -> str:
        return array_repr(self)

    def __str__(self) -> str:
        return array_str(self)

    def __format__(self, spec: str, /) -> str:
        return object.__format__(self, spec) if self.shape else format(self.get(), spec)

    def get(
        self,
        stream: StreamLike | None = None,
        order: Order = None,
        out: np.ndarray | None = None,
        blocking: bool = True,
    ) -> np.ndarray:
        """Return a copy as a NumPy array, or fill `out`.

        Parameters
        ----------
        stream
            The stream to use, in the place of the current one.
        order
            The layout of a new result: "C", "F", "A", or by default "K".
        out
            A NumPy array of the same shape and dtype, to fill and return.
        blocking
            If false, and `out` is pinned, return before the copy has happened.

        Examples
        --------
        >>> type(xp.ones(2).get())
        <class 'numpy.ndarray'>
        """
        if stream is None and order is None and out is None:
            return download(self)
        return ROUTINES.get_into(self, stream, out, blocking, order)

    def set(self, arr: np.ndarray, stream: StreamLike | None = None) -> None:
        """Overwrite the elements with those of a NumPy array.

        Parameters
        ----------
        arr
            A NumPy array of the same shape and dtype.
        stream
            With one, a pinned `arr` is read after the return: do not change it until then.

        Examples
        --------
        >>> import numpy
        >>> a = xp.zeros(2)
        >>> a.set(numpy.array([1.0, 2.0]))
        >>> a
        array([1., 2.])
        """
        ROUTINES.set_from(self, arr, stream)

    def to_numpy(self) -> np.ndarray:
        """Return a copy as a NumPy array, as `get()` does.

        Examples
        --------
        >>> type(xp.ones(2).to_numpy())
        <class 'numpy.ndarray'>
        """
        return download(self)

    def tolist(self) -> Any:
        """Return the elements as nested lists of Python scalars."""
        return self.get().tolist()

    def tobytes(self, order: Order = "C") -> bytes:
        """Return the bytes of the elements, on the host."""
        return download_in_byte_order(self).tobytes(order)

    def __bytes__(self) -> bytes:
        is_count = not self.shape and self.dtype.kind in "iu"  # as for any integer
        return bytes(int(self)) if is_count else self.tobytes()

    def tofile(self, fid: File, /, sep: str = "", format: str = "%s") -> None:
        """Write the elements to a file, as raw bytes or with `sep` as text."""
        download_in_byte_order(self).tofile(fid, sep, format)

    def dumps(self) -> bytes:
        """Return a pickle of this array."""
        return pickle.dumps(self)

    def dump(self, file: File) -> None:
        """Write a pickle of this array to a path or an open file."""
        write = Path(file).write_bytes if isinstance(file, str | os.PathLike) else file.write
        write(self.dumps())

    def item(self, *args: ShapeLike) -> Any:
        """Return one element as a Python scalar."""
        index = _spread(args)
        if not args:
            if self.size != 1:
                raise ValueError("can only convert an array of size 1 to a Python scalar")
            return number_in(self)
        return (self if isinstance(index, tuple) else self.ravel())[index].item()

    def to_device(self, device: str | Device, /, *, stream: StreamLike | None = None) -> ndarray:
        """Return this array on `device`, copying it only if it is elsewhere."""
        if stream is not None and not isinstance(stream, ROUTINES.Stream):
            raise TypeError(f"stream must be an xp_cuda.cuda.Stream, not {type(stream).__name__}")
        with stream or contextlib.nullcontext():
            if device is None or backend_for(device) is self._storage.backend:
                return self
            moved = ROUTINES.asarray(self, device=device)
            return moved[()] if self._layout.role is _SCALAR else moved

    def astype(
        self,
        dtype: DTypeLike | None,
        order: Order = "K",
        casting: Casting = "unsafe",
        subok: bool = True,
        copy: bool = True,
    ) -> ndarray:
        """Return the values as `dtype`: in a copy, unless `copy=False` and nothing changes."""
        if casting != "unsafe":
            check_cast(self.dtype, asked_dtype(dtype), casting)
        result = ROUTINES.array(
            self, asked_dtype(dtype), copy=copy or None, order=order, subok=subok
        )
        return result[()] if self._layout.role is _SCALAR else result

    def copy(self, order: Order = "C") -> ndarray:
        """Return a copy, by default in C order."""
        result = ROUTINES.array(self, order=order, subok=True)
        return result[()] if self._layout.role is _SCALAR else result

    def view(self, dtype: DTypeLike | None = None, type: type | None = None) -> ndarray:
        """Return a view of the same bytes, read as `dtype`, and as an instance of `type`."""
        if dtype is type is None:
            return relaid(self, self._layout)
        return ROUTINES.view(self, dtype, type)

    def getfield(self, dtype: DTypeLike, offset: IntLike = 0) -> ndarray:
        """Return a view of some of the bytes of each element, read as `dtype`."""
        return ROUTINES.field(self, dtype, offset)

    def setfield(self, val: ArrayLike, /, dtype: DTypeLike, offset: IntLike = 0) -> None:
        """Assign to some of the bytes of each element, read as `dtype`."""
        ROUTINES.set_field(self, val, dtype, offset)

    def byteswap(self, inplace: bool = False) -> ndarray:
        """Reverse the bytes of each number, in a copy or in place."""
        return ROUTINES.byteswap(self, inplace)

    def setflags(
        self, write: bool | None = None, align: bool | None = None, uic: bool | None = None
    ) -> None:
        """Allow or forbid writes through this view."""
        if uic or not (align is None or align):
            raise ValueError("an xp_cuda array is always aligned, and never a write-back copy")
        if write is not None:
            self.flags.writeable = write

    def resize(self, *new_shape: ShapeLike, refcheck: bool = True) -> None:
        """Change the shape in place, dropping elements or adding zeros."""
        if new_shape and new_shape[0] is not None:
            ROUTINES.resize_in_place(self, _spread(new_shape))

    def fill(self, value: ArrayLike) -> None:
        """Set every element to one value."""
        if getattr(value, "ndim", 0) or isinstance(value, list | tuple):
            raise ValueError("setting an array element with a sequence.")
        self[...][...] = value  # as in NumPy, a scalar fills a copy of itself

    def reshape(self, *shape: ShapeLike, order: Order = "C", copy: bool | None = None) -> ndarray:
        """Return the elements in a new shape, as a view where the strides allow."""
        if not shape:
            raise TypeError("reshape() takes exactly 1 argument (0 given)")
        return ROUTINES.reshape(self, _spread(shape), order, copy=copy)

    def transpose(self, *axes: ShapeLike | None) -> ndarray:
        """Return a view with the axes permuted: reversed, by default."""
        return ROUTINES.transpose(self, _spread(axes) if axes else None)

    def flatten(self, order: Order = "C") -> ndarray:
        """Return the elements as a 1-D array that is always a copy."""
        return ROUTINES.ravel(self, order).copy()

    def sort(
        self,
        axis: IntLike = -1,
        kind: SortKind = None,
        order: None = None,
        *,
        stable: bool | None = None,
        descending: bool = False,
    ) -> None:
        """Sort along an axis, in place. Equal elements keep their order."""
        self[...] = ROUTINES.sort(
            self, operator.index(axis), kind, order, stable=stable, descending=descending
        )

    def partition(
        self,
        kth: ArrayLike,
        /,
        axis: IntLike = -1,
        kind: Literal["introselect"] = "introselect",
        order: None = None,
    ) -> None:
        """Put each `kth` element in its sorted place, with none larger before it, in place."""
        self[...] = ROUTINES.partition(self, kth, operator.index(axis), kind, order)

    def compress(
        self, condition: ArrayLike, axis: IntLike | None = None, out: ndarray | None = None
    ) -> ndarray:
        """Return the slices along an axis at which a 1-D condition is true."""
        return ROUTINES.compress(condition, self, axis, out)

    def put(self, indices: ArrayLike, values: ArrayLike, /, mode: IndexMode = "raise") -> None:
        """Set the elements at flat positions. Too few values are repeated."""
        ROUTINES.put(self[...], indices, values, mode)

    def choose(
        self,
        choices: ArrayLike,
        *more: ArrayLike,
        out: ndarray | None = None,
        mode: IndexMode = "raise",
    ) -> ndarray:
        """Take each element from the choice that this array names there.

        The choices are one sequence, or one argument each.
        """
        return ROUTINES.choose(self, (choices, *more) if more else choices, out, mode)

    def conjugate(self, out: ndarray | None = None, /) -> ndarray:
        """Negate the imaginary parts. A real array is returned as it is."""
        if self.dtype.kind == "c":
            return ROUTINES.conjugate(self, out=out)
        return self if out is None else ROUTINES.deliver(self, out, "same_kind")

    conj = conjugate

    def all(
        self,
        axis: Axes | None = None,
        *positional: ndarray | DTypeLike | bool | None,
        dtype: DTypeLike | None = None,
        out: ndarray | None = None,
        keepdims: bool = False,
        where: ArrayLike = True,
    ) -> ndarray:
        """Tell whether every element is true, over some axes."""
        options = _out_and_keepdims("all", positional, dtype, out, keepdims)
        return ROUTINES.all(self, axis, *options, where=where)

    def any(
        self,
        axis: Axes | None = None,
        *positional: ndarray | DTypeLike | bool | None,
        dtype: DTypeLike | None = None,
        out: ndarray | None = None,
        keepdims: bool = False,
        where: ArrayLike = True,
    ) -> ndarray:
        """Tell whether any element is true, over some axes."""
        options = _out_and_keepdims("any", positional, dtype, out, keepdims)
        return ROUTINES.any(self, axis, *options, where=where)

    def argmax(
        self, axis: IntLike | None = None, out: ndarray | None = None, *, keepdims: bool = False
    ) -> ndarray:
        """Return the position of the first largest value, or first NaN, along an axis."""
        return ROUTINES.argmax(self, axis, out, keepdims=keepdims)

    def argmin(
        self, axis: IntLike | None = None, out: ndarray | None = None, *, keepdims: bool = False
    ) -> ndarray:
        """Return the position of the first smallest value, or first NaN, along an axis."""
        return ROUTINES.argmin(self, axis, out, keepdims=keepdims)

    def argpartition(
        self,
        kth: ArrayLike,
        axis: IntLike | None = -1,
        kind: Literal["introselect"] = "introselect",
        order: None = None,
    ) -> ndarray:
        """Return the indices that put each `kth` element in its sorted place along an axis."""
        return ROUTINES.argpartition(self, kth, axis, kind, order)

    def argsort(
        self,
        axis: IntLike | None = -1,
        kind: SortKind = None,
        order: None = None,
        *,
        stable: bool | None = None,
        descending: bool = False,
    ) -> ndarray:
        """Return the indices that sort this array along an axis."""
        return ROUTINES.argsort(self, axis, kind, order, stable=stable, descending=descending)

    def clip(
        self,
        min: ArrayLike | None = None,
        max: ArrayLike | None = None,
        out: ndarray | None = None,
        **kwargs: Unpack[UfuncOptions],
    ) -> ndarray:
        """Limit the values to an interval. A bound of None leaves that side open."""
        return ROUTINES.clip(self, min, max, out, **kwargs)

    def cumprod(
        self,
        axis: IntLike | None = None,
        dtype: DTypeLike | None = None,
        out: ndarray | None = None,
    ) -> ndarray:
        """Return running products along an axis, or of the flattened array."""
        return ROUTINES.cumprod(self, axis, dtype, out)

    def cumsum(
        self,
        axis: IntLike | None = None,
        dtype: DTypeLike | None = None,
        out: ndarray | None = None,
    ) -> ndarray:
        """Return running sums along an axis, or of the flattened array."""
        return ROUTINES.cumsum(self, axis, dtype, out)

    def diagonal(self, offset: IntLike = 0, axis1: IntLike = 0, axis2: IntLike = 1) -> ndarray:
        """Return a read-only view of a diagonal, as the last axis."""
        return ROUTINES.diagonal(self, offset, axis1, axis2)

    def dot(self, b: ArrayLike, out: ndarray | None = None) -> ndarray:
        """Contract the last axis with the second to last of another array, or its only one."""
        return ROUTINES.dot(self, b, out)

    def max(
        self,
        axis: Axes | None = None,
        out: ndarray | None = None,
        keepdims: bool = False,
        initial: ArrayLike | None = None,
        where: ArrayLike = True,
    ) -> ndarray:
        """Return the largest value over some axes, or NaN if there is one."""
        return ROUTINES.max(self, axis, out, keepdims, initial, where)

    def mean(
        self,
        axis: Axes | None = None,
        dtype: DTypeLike | None = None,
        out: ndarray | None = None,
        keepdims: bool = False,
        *,
        where: ArrayLike = True,
    ) -> ndarray:
        """Return the arithmetic mean over some axes."""
        return ROUTINES.mean(self, axis, dtype, out, keepdims, where=where)

    def min(
        self,
        axis: Axes | None = None,
        out: ndarray | None = None,
        keepdims: bool = False,
        initial: ArrayLike | None = None,
        where: ArrayLike = True,
    ) -> ndarray:
        """Return the smallest value over some axes, or NaN if there is one."""
        return ROUTINES.min(self, axis, out, keepdims, initial, where)

    def nonzero(self) -> tuple[ndarray, ...]:
        """Return the indices of the true elements, one array for each axis."""
        return ROUTINES.nonzero(self)

    def prod(
        self,
        axis: Axes | None = None,
        dtype: DTypeLike | None = None,
        out: ndarray | None = None,
        keepdims: bool = False,
        initial: ArrayLike | None = None,
        where: ArrayLike = True,
    ) -> ndarray:
        """Multiply over some axes."""
        return ROUTINES.prod(self, axis, dtype, out, keepdims, initial, where)

    def ravel(self, order: Order = "C") -> ndarray:
        """Return the elements as a contiguous 1-D array, a view where possible."""
        return ROUTINES.ravel(self, order)

    def repeat(self, repeats: ArrayLike, axis: IntLike | None = None) -> ndarray:
        """Repeat each element along an axis, or of the flattened array."""
        return ROUTINES.repeat(self, repeats, axis)

    def round(self, decimals: IntLike = 0, out: ndarray | None = None) -> ndarray:
        """Round half to even, to a number of decimals."""
        return ROUTINES.round(self, decimals, out)

    def searchsorted(
        self, v: ArrayLike, side: Side = "left", sorter: ArrayLike | None = None
    ) -> ndarray:
        """Return where each of some values would go in this sorted 1-D array."""
        return ROUTINES.searchsorted(self, v, side, sorter)

    def squeeze(self, axis: Axes | None = None) -> ndarray:
        """Return a view without some, or all, of the axes of length one."""
        return ROUTINES.squeeze(self, axis)

    def std(
        self,
        axis: Axes | None = None,
        dtype: DTypeLike | None = None,
        out: ndarray | None = None,
        ddof: RealLike = 0,
        keepdims: bool = False,
        *,
        where: ArrayLike = True,
        mean: ArrayLike | None = None,
        correction: RealLike | None = None,
    ) -> ndarray:
        """Return the standard deviation over some axes."""
        return ROUTINES.std(
            self, axis, dtype, out, ddof, keepdims, where=where, mean=mean, correction=correction
        )

    def sum(
        self,
        axis: Axes | None = None,
        dtype: DTypeLike | None = None,
        out: ndarray | None = None,
        keepdims: bool = False,
        initial: ArrayLike | None = None,
        where: ArrayLike = True,
    ) -> ndarray:
        """Sum over some axes. Floats are accumulated in at least double precision."""
        return ROUTINES.sum(self, axis, dtype, out, keepdims, initial, where)

    def swapaxes(self, axis1: IntLike, axis2: IntLike) -> ndarray:
        """Return a view with two axes interchanged."""
        return ROUTINES.swapaxes(self, axis1, axis2)

    def take(
        self,
        indices: ArrayLike,
        axis: IntLike | None = None,
        out: ndarray | None = None,
        mode: IndexMode = "raise",
    ) -> ndarray:
        """Take the elements at some positions along an axis, or of the flattened array."""
        return ROUTINES.take(self, indices, axis, out, mode)

    def trace(
        self,
        offset: IntLike = 0,
        axis1: IntLike = 0,
        axis2: IntLike = 1,
        dtype: DTypeLike | None = None,
        out: ndarray | None = None,
    ) -> ndarray:
        """Return the sum of a diagonal."""
        return ROUTINES.trace(self, offset, axis1, axis2, dtype, out)

    def var(
        self,
        axis: Axes | None = None,
        dtype: DTypeLike | None = None,
        out: ndarray | None = None,
        ddof: RealLike = 0,
        keepdims: bool = False,
        *,
        where: ArrayLike = True,
        mean: ArrayLike | None = None,
        correction: RealLike | None = None,
    ) -> ndarray:
        """Return the variance over some axes, in one pass and in double precision."""
        return ROUTINES.var(
            self, axis, dtype, out, ddof, keepdims, where=where, mean=mean, correction=correction
        )

    def __copy__(self) -> ndarray:
        return self.copy("K")

    def __deepcopy__(self, memo: object) -> ndarray:
        return self.copy("K")

    def __reduce__(self) -> tuple[Any, ...]:
        # A pickle opens on the reader's default device, unless the CPU was a deliberate choice.
        build: Any = ROUTINES.asarray
        if self.device == "cpu" and backend_for(None).name != "cpu":
            build = functools.partial(ROUTINES.asarray, device="cpu")
        return build, (self.get(),), {"scalar": True} if self._layout.role is _SCALAR else None

    def __setstate__(self, state: dict[str, bool]) -> None:
        if state["scalar"]:
            repoint(self, relaid(self, self._layout.with_role(_SCALAR)))

    def __array_namespace__(self, /, *, api_version: str | None = None) -> ModuleType:
        if api_version is not None and api_version not in API_VERSIONS:
            raise ValueError(
                f"Version {api_version!r} of the Array API Standard is not supported: "
                f"choose one of {', '.join(API_VERSIONS)}"
            )
        return ROUTINES.namespace

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> np.ndarray:
        return ROUTINES.to_host(self, dtype, copy, sys._getframe().f_back)

    def __array_ufunc__(
        self, ufunc: np.ufunc, method: str, /, *inputs: object, **kwargs: object
    ) -> Any:
        return ROUTINES.dispatch_ufunc(ufunc, method, inputs, kwargs)

    def __array_function__(
        self,
        function: Callable[..., object],
        types: Collection[type],
        args: tuple[object, ...],
        kwargs: dict[str, object],
    ) -> Any:
        if type(function) is _DISPATCHER:
            return ROUTINES.dispatch_function(function, types, args, kwargs)
        with self.device:  # this is the `like=` of a function that makes an array
            return ROUTINES.dispatch_function(function, types, args, kwargs)

    def __dlpack_device__(self) -> tuple[int, int]:
        return ROUTINES.dlpack_device(self)

    def __dlpack__(
        self,
        /,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> typing_extensions.CapsuleType:
        return ROUTINES.to_dlpack(self, stream, max_version, dl_device, copy)  # type: ignore[no-any-return]

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        return ROUTINES.cuda_array_interface(self)


UPCALLS.set_array_type(ndarray)
UPCALLS.default_backend, UPCALLS.narrowed = backend_for, narrowed
