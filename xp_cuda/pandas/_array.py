"""The array behind a column on the device: pandas' extension interface."""

import operator
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray, no_default
from pandas.api.indexers import check_array_indexer
from pandas.api.types import is_bool, is_integer, is_list_like, is_scalar, pandas_dtype
from pandas.compat.numpy import function as numpy_arguments
from pandas.core import arraylike, roperator
from pandas.core.groupby.ops import WrappedCythonOp
from pandas.core.indexers import unpack_tuple_and_ellipses
from pandas.core.missing import check_value_size

import xp_cuda as xp
from xp_cuda.pandas import _ordering, _reductions, _values
from xp_cuda.pandas._aggregations import AGGREGATIONS, Groups
from xp_cuda.pandas._dtype import DeviceDtype
from xp_cuda.pandas._operators import operate
from xp_cuda.pandas._printing import summary
from xp_cuda.pandas._values import downloaded, may_be_missing, operand, replaced
from xp_cuda.typing import ArrayLike, DTypeLike

_BOXES = (pd.Series, pd.Index, pd.DataFrame)
_REFLECTED = {
    getattr(roperator, f"r{op.__name__}"): op
    for op in (
        *(operator.add, operator.sub, operator.mul, operator.truediv, operator.floordiv),
        *(operator.mod, divmod, operator.pow, operator.and_, operator.or_, operator.xor),
    )
}


def _wrapped(result: Any) -> Any:
    """Return vectors of numbers as columns, a 0-d array as a scalar, and the rest as it is."""
    if isinstance(result, tuple):
        return tuple(map(_wrapped, result))
    if isinstance(result, xp.ndarray) and result.ndim != 1:
        return result if result.ndim else result.get()[()]
    is_vector = isinstance(result, xp.ndarray | np.ndarray) and result.ndim == 1
    return DeviceArray(result) if is_vector and _values.is_numeric(result.dtype) else result


def _reduction(name: str) -> Callable[..., np.generic]:
    def method(self: "DeviceArray", *, skipna: bool = True, **options: object) -> np.generic:
        result: np.generic = self._reduce(name, skipna=skipna, keepdims=False, **options)
        return result

    method.__name__, method.__doc__ = name, f"Return what `Series.{name}` does."
    return method


class DeviceArray(arraylike.OpsMixin, ExtensionArray):  # type: ignore[misc]
    """The values of a pandas column or index, in an xp_cuda array.

    Parameters
    ----------
    values
        A vector. An xp_cuda array is shared, and anything else is uploaded.

    Examples
    --------
    >>> import pandas as pd
    >>> from xp_cuda.pandas import DeviceArray
    >>> frame = pd.DataFrame({"x": DeviceArray(xp.arange(3.0))})
    >>> xp.asarray(frame.x * 2)
    array([0., 2., 4.])
    """

    __array_priority__ = 1000
    __pandas_priority__ = 1500  # between pandas' other arrays and its indexes
    _readonly = False

    def __init__(self, values: ArrayLike) -> None:
        self._data = _values.column_of(values, None)
        self._dtype = DeviceDtype(self._data.dtype)

    @property
    def dtype(self) -> DeviceDtype:
        """The dtype, such as `xp_cuda[float64]`."""
        return self._dtype

    @property
    def nbytes(self) -> int:
        """The bytes that the elements take on the device."""
        return self._data.nbytes

    def __len__(self) -> int:
        return self._data.size

    def __repr__(self) -> str:
        elements = summary(self._data, repr, indent_for_name=False).rstrip(", \n")
        return f"<DeviceArray>\n{elements}\nLength: {len(self)}, dtype: {self.dtype}"

    def __reduce__(self) -> tuple[type, tuple[xp.ndarray]]:
        # A copy, or the columns that share memory until one is written would open as one array.
        return DeviceArray, (self._data.copy(),)

    # To the device

    @classmethod
    def _from_sequence(cls, scalars: Any, *, dtype: Any = None, copy: bool = False) -> Self:
        if dtype is not None:
            dtype = pandas_dtype(dtype)
            dtype = dtype.numpy_dtype if isinstance(dtype, DeviceDtype) else dtype
        x = _values.column_of(scalars, dtype)
        # pandas does not ask for a copy of an array that is neither NumPy's nor its own.
        is_borrowed = isinstance(scalars, xp.ndarray) or not x.flags.writeable
        return cls(x.copy() if copy or is_borrowed else x)

    @classmethod
    def _from_sequence_of_strings(
        cls, strings: Any, *, dtype: DeviceDtype, copy: bool = False, **spellings: Any
    ) -> Self:
        if dtype.kind != "b":
            return cls._from_sequence(np.asarray(strings, object), dtype=dtype)
        parse = pd.arrays.BooleanArray._from_sequence_of_strings
        return cls._from_sequence(parse(strings, dtype=pd.BooleanDtype(), **spellings), dtype=dtype)

    @classmethod
    def _from_factorized(cls, values: np.ndarray, original: Self) -> Self:
        return cls(xp.asarray(values, device=original._data.device))

    @classmethod
    def _from_scalars(cls, scalars: Any, *, dtype: DeviceDtype) -> Self:
        """A Python function's results get the column's dtype only if they are of its kind."""
        x = _values.column_of(scalars, None)
        is_alike = x.dtype.kind == dtype.kind and _values.fits(x, dtype.numpy_dtype)
        return cls(x.astype(dtype.numpy_dtype, copy=False) if is_alike or not x.size else x)

    def _cast_pointwise_result(self, values: Any) -> Any:
        try:
            return self._from_scalars(values, dtype=self.dtype)
        except (TypeError, ValueError):
            return pd.Series(values, dtype=object).infer_objects()._values

    @classmethod
    def _empty(cls, shape: int | tuple[int], dtype: DeviceDtype) -> Self:
        return cls(xp.full(shape, np.nan if dtype.kind in "fc" else 0, dtype.numpy_dtype))

    @classmethod
    def _concat_same_type(cls, to_concat: Sequence[Self]) -> Self:
        return cls(xp.concatenate([part._data for part in to_concat]))

    def _as_device_array(self, copy: bool | None = None) -> xp.ndarray:
        if not self._readonly:
            return self._data
        view = self._data.view()
        view.flags.writeable = False
        return view

    # To the host

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> np.ndarray:
        if copy is False:
            raise ValueError("Unable to avoid copy while converting an xp_cuda column to NumPy")
        return np.asarray(downloaded(self._data), dtype)

    def to_numpy(
        self, dtype: DTypeLike | None = None, copy: bool = False, na_value: object = no_default
    ) -> np.ndarray:
        """Return a copy on the host, with `na_value` for each NaN. It is an implicit download."""
        host = downloaded(self._data)
        if na_value is no_default or not may_be_missing(self._data):
            return np.asarray(host, dtype)
        missing = np.isnan(host)
        if not missing.any():
            return np.asarray(host, dtype)
        if dtype is None:
            dtype = host.dtype if isinstance(na_value, int | float | np.number) else object
        result = np.where(missing, 0, host).astype(dtype)
        result[missing] = na_value
        return result

    def __iter__(self) -> Iterator[complex]:
        return iter(self.tolist())

    def tolist(self) -> list[complex]:
        """Return the elements as Python's numbers. It is an implicit download."""
        elements: list[complex] = downloaded(self._data).tolist()
        return elements

    def __arrow_array__(self, type: object = None) -> object:
        import pyarrow

        return pyarrow.array(downloaded(self._data), type, from_pandas=True)

    def _plain(self) -> Any:
        """Return a Series on the host, for what only pandas can do."""
        return pd.Series(downloaded(self._data), copy=False)

    def _values_for_factorize(self) -> tuple[np.ndarray, float]:
        return downloaded(self._data), np.nan

    def astype(self, dtype: object, copy: bool = True) -> np.ndarray | ExtensionArray:
        """Cast, on the device if the dtype is an xp_cuda one, and otherwise on the host."""
        dtype = pandas_dtype(dtype)
        if dtype == self.dtype:
            return self.copy() if copy else self
        if isinstance(dtype, DeviceDtype):
            return DeviceArray(_values.cast(self._data, dtype.numpy_dtype))
        if isinstance(dtype, np.dtype) and dtype.kind in "SU":
            return np.asarray(self, dtype)
        return self._plain().astype(dtype)._values

    # Selecting and assigning

    def _key(self, key: Any) -> Any:
        if isinstance(key, tuple):
            key = unpack_tuple_and_ellipses(key)
        if _values.is_on_device(key):
            return xp.asarray(key)
        if is_list_like(key):
            return check_array_indexer(self, key)
        if key is Ellipsis:
            return slice(None)
        if not (is_integer(key) or isinstance(key, slice | np.ndarray)):
            raise IndexError(
                "only integers, slices (`:`), ellipsis (`...`), numpy.newaxis (`None`) and "
                "integer or boolean arrays are valid indices"
            )
        return key

    def __getitem__(self, key: object) -> Any:
        key = self._key(key)
        if not isinstance(key, slice):
            return _wrapped(self._data[key])
        # A view of a pending array would be stored, and pandas takes many that are all of it.
        is_whole = key.indices(len(self)) == (0, len(self), 1)
        view = DeviceArray(self._data if is_whole else self._data[key])
        view._readonly = self._readonly
        return view

    def __setitem__(self, key: object, value: object) -> None:
        if self._readonly:
            raise ValueError("Cannot modify read-only array")
        key = self._key(key)
        if is_integer(key) and is_list_like(value):
            raise ValueError("setting an array element with a sequence.")
        self._data[key] = _values.storable(value, self._data)

    def copy(self) -> "DeviceArray":
        """Return a copy on the same device."""
        return DeviceArray(self._data.copy())

    def insert(self, loc: int, item: object) -> "DeviceArray":
        """Return a copy with one more element, which must fit the dtype."""
        with self._data.device:
            return super().insert(loc, _values.storable(item, self._data))  # type: ignore[no-any-return]

    def reshape(self, shape: int | tuple[int]) -> "DeviceArray":
        """Return a view, which must have the same shape. `DataFrame.isin` asks for one."""
        return DeviceArray(self._data.reshape(shape))

    def take(
        self, indices: ArrayLike, *, allow_fill: bool = False, fill_value: object = None
    ) -> "DeviceArray":
        """Return the elements at some positions. With `allow_fill`, -1 gives `fill_value`."""
        x = self._data
        positions = xp.asarray(indices, np.intp, device=x.device)
        if not positions.size:
            return self[:0].copy()  # type: ignore[no-any-return]
        lowest, highest = xp.stack([positions.min(), positions.max()]).tolist()
        if allow_fill and lowest < -1:
            raise ValueError(f"'indices' contains values less than allowed ({lowest} < -1)")
        if not x.size and (highest >= 0 or not allow_fill):
            raise IndexError("cannot do a non-empty take from an empty axes: out of bounds")
        if highest >= x.size or (lowest < -x.size and not allow_fill):
            index = highest if highest >= x.size else lowest
            raise IndexError(f"index {index} is out of bounds for axis 0 with size {x.size}")
        if lowest >= 0:
            return DeviceArray(_ordering.gathered(x, positions))
        if not allow_fill:
            return DeviceArray(xp.take(x, positions, mode="wrap"))
        taken = _ordering.gathered(x, positions) if x.size else xp.zeros_like(positions, x.dtype)
        return DeviceArray(replaced(taken, positions < 0, fill_value))

    def _where(self, mask: Any, value: Any) -> "DeviceArray":
        return DeviceArray(replaced(self._data, ~operand(mask, self._data), value))

    def shift(self, periods: int = 1, fill_value: object = None) -> "DeviceArray":
        """Move the elements along, and put `fill_value` in the places that they leave."""
        if not periods:
            return self.copy()
        x, filler = _values.widened_for(fill_value, self._data)
        moved, is_left = _ordering.shifted(x, periods)
        return DeviceArray(xp.where(is_left, filler, moved))

    def _differences(self, periods: int) -> "DeviceArray":
        x, dtype = self._data, _reductions.float_dtype(self._data)
        if x.dtype in (np.int8, np.int16):
            x, dtype = x.astype("float32"), np.dtype("float32")
        earlier, is_left = _ordering.shifted(x, periods)
        changes = x != earlier if x.dtype == bool else x - earlier
        return DeviceArray(xp.where(is_left, np.nan, changes.astype(dtype, copy=False)))

    # Missing values

    def isna(self) -> np.ndarray:
        """Return where the NaNs are, as pandas needs it: on the host."""
        if not self._hasna:
            return np.zeros(len(self), bool)
        return downloaded(xp.isnan(self._data), "the mask of a column's missing values")

    @property
    def _hasna(self) -> bool:
        return may_be_missing(self._data) and bool(xp.isnan(self._data).any())

    def dropna(self) -> "DeviceArray":
        """Return the elements that are not NaN."""
        return DeviceArray(_reductions.present(self._data).copy())

    def fillna(self, value: object, limit: int | None = None, copy: bool = True) -> "DeviceArray":
        """Replace the NaNs, or the first `limit` of them."""
        x = self._data
        check_value_size(value, slice(None), len(self))
        places = x != x
        if limit is not None:
            places &= places.cumsum() <= limit
        filled = replaced(x, places, value)
        if is_bool(value) and limit is None and _values.were_bools(x):
            filled = filled.astype(bool)
        return self._updated(filled, copy)

    def _updated(self, x: xp.ndarray, copy: bool) -> "DeviceArray":
        if copy or x.dtype != self._data.dtype:
            return DeviceArray(x)
        self[:] = x
        return self

    def _pad_or_backfill(
        self,
        *,
        method: str,
        limit: int | None = None,
        limit_area: str | None = None,
        copy: bool = True,
    ) -> "DeviceArray":
        step = 1 if method in ("pad", "ffill") else -1
        x = self._data[::step]
        rows = _ordering.positions_in(x)
        known = xp.where(x == x, rows, -1)
        sources = xp.maximum.accumulate(known)
        fills = sources >= 0
        if limit is not None:
            fills &= rows - sources <= limit
        if limit_area is not None:
            fills &= (rows < known.max(initial=-1)) == (limit_area == "inside")
        return self._updated(xp.where(fills, _ordering.gathered(x, sources), x)[::step], copy)

    def interpolate(
        self, *, axis: int, index: object, copy: bool, **options: object
    ) -> "DeviceArray":
        """Fill the NaNs as `Series.interpolate` does, on the host."""
        filled = self._plain().set_axis(index).interpolate(**options).to_numpy()
        return self._updated(xp.asarray(filled, device=self._data.device), copy)

    # Arithmetic

    def _arith_method(self, other: Any, op: Callable[..., Any]) -> Any:
        if isinstance(other, _BOXES):
            return NotImplemented
        x = self._data
        y = other._data if isinstance(other, DeviceArray) else operand(other, x)
        if y is None:  # text, times, objects or a nullable array
            result = op(self._plain(), other)
            parts = result if isinstance(result, tuple) else (result,)
            with x.device:
                arrays = _wrapped(tuple([part._values for part in parts]))
            return arrays if isinstance(result, tuple) else arrays[0]
        if isinstance(y, xp.ndarray) and y.shape not in ((), (1,), x.shape):
            raise ValueError(f"Lengths must match: the shapes are {x.shape} and {y.shape}")
        return _wrapped(operate(_REFLECTED[op], y, x) if op in _REFLECTED else operate(op, x, y))

    _cmp_method = _logical_method = _arith_method

    def __neg__(self) -> "DeviceArray":
        return DeviceArray(-self._data)

    def __pos__(self) -> "DeviceArray":
        return self.copy()

    def __abs__(self) -> "DeviceArray":
        return DeviceArray(abs(self._data))

    def __invert__(self) -> "DeviceArray":
        return DeviceArray(~self._data)

    def round(self, decimals: int = 0, out: None = None) -> "DeviceArray":
        """Round half to even, to a number of decimals."""
        numpy_arguments.validate_round((), {"out": out})
        return self.copy() if self.dtype.kind == "b" else DeviceArray(self._data.round(decimals))

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: object, **options: Any) -> Any:
        if any(isinstance(value, _BOXES) for value in (*inputs, *options.get("out", ()))):
            return NotImplemented
        arguments = self, ufunc, method, *inputs
        result = arraylike.maybe_dispatch_ufunc_to_dunder_op(*arguments, **options)
        if result is NotImplemented and "out" in options:
            return arraylike.dispatch_ufunc_with_out(*arguments, **options)
        if result is NotImplemented and method == "reduce":
            result = arraylike.dispatch_reduction_ufunc(*arguments, **options)
        if result is not NotImplemented:
            return result
        arrays = [xp.asarray(x) if isinstance(x, DeviceArray) else x for x in inputs]
        with self._data.device:
            return _wrapped(getattr(ufunc, method)(*arrays, **options))

    def equals(self, other: object) -> bool:
        """Tell whether another column has the same dtype and elements, NaNs included."""
        if not (isinstance(other, DeviceArray) and self.dtype == other.dtype):
            return False
        return bool(xp.array_equal(self._data, other._data, equal_nan=True))

    def __contains__(self, item: object) -> bool:
        if not is_scalar(item) or (number := operand(item, self._data)) is None:
            return False
        return self._hasna if number != number else bool((self._data == number).any())

    # Reductions

    def _reduce(
        self, name: str, *, skipna: bool = True, keepdims: bool = False, **options: Any
    ) -> Any:
        own = {key: options.pop(key) for key in ("min_count", "ddof") if key in options}
        if options.pop("axis", None) not in (None, 0, -1):
            raise ValueError("`axis` must be 0 or None: a column has one dimension")
        numpy_arguments.validate_stat_func((), options, fname=name)
        if name in ("argmin", "argmax"):
            result = np.intp(_reductions.position_of(self._data, name[3:], skipna))
            return np.array([result]) if keepdims else result
        if name not in _reductions.REDUCTIONS:
            raise TypeError(f"dtype {self.dtype} does not support operation '{name}'")
        result = _reductions.reduced(self._data, name, skipna, **own)
        return DeviceArray(xp.full(1, result, device=self._data.device)) if keepdims else result

    all, any, count = _reduction("all"), _reduction("any"), _reduction("count")
    sum, prod, min, max = map(_reduction, ("sum", "prod", "min", "max"))
    mean, median, skew, kurt = map(_reduction, ("mean", "median", "skew", "kurt"))
    var, std, sem = map(_reduction, ("var", "std", "sem"))

    def argmin(self, skipna: bool = True) -> int:
        """Return the position of the first smallest element."""
        return _reductions.position_of(self._data, "min", skipna)

    def argmax(self, skipna: bool = True) -> int:
        """Return the position of the first largest element."""
        return _reductions.position_of(self._data, "max", skipna)

    def _accumulate(self, name: str, *, skipna: bool = True, **options: Any) -> "DeviceArray":
        return DeviceArray(_reductions.accumulated(self._data, name, skipna))

    def _quantile(self, qs: np.ndarray, interpolation: str) -> "DeviceArray":
        return DeviceArray(_reductions.quantiles(self._data, qs, interpolation))

    def _groupby_op(
        self, *, how: str, has_dropped_na: bool, ngroups: int, ids: np.ndarray, **options: Any
    ) -> Any:
        x = self._data
        if how in AGGREGATIONS:
            codes = xp.asarray(ids, device=x.device)
            groups = Groups(xp.where(codes < 0, ngroups, codes), ngroups)
            return DeviceArray(groups.aggregate(x, how, **options))
        settings = {"how": how, "has_dropped_na": has_dropped_na}
        if hasattr(WrappedCythonOp, "get_kind_from_how"):  # before pandas 3.1
            settings["kind"] = WrappedCythonOp.get_kind_from_how(how)
        result = WrappedCythonOp(**settings).cython_operation(
            values=downloaded(x), axis=0, comp_ids=ids, ngroups=ngroups, **options
        )
        with x.device:
            return result if how in ("idxmin", "idxmax") else _wrapped(result)

    # Order and distinct values

    def argsort(
        self,
        *,
        ascending: bool = True,
        kind: str | None = None,
        na_position: str = "last",
        **options: object,
    ) -> np.ndarray:
        """Sort on the device, always stably, and return the positions on the host."""
        numpy_arguments.validate_argsort((), options)
        order = _ordering.sort_order(self._data, ascending, na_position)
        return downloaded(order, "the order of a sorted column")

    def searchsorted(
        self,
        value: ArrayLike,
        side: Literal["left", "right"] = "left",
        sorter: ArrayLike | None = None,
    ) -> np.ndarray | np.intp:
        """Return where values would go in this sorted column, on the host."""
        places = xp.searchsorted(self._data, value, side, sorter)
        return downloaded(places, "positions in a column") if places.ndim else np.intp(int(places))

    def factorize(self, use_na_sentinel: bool = True) -> tuple[np.ndarray, "DeviceArray"]:
        """Return each element's code, on the host, and the distinct values as they appear."""
        factors = _ordering.factorized(self._data, sort=False, dropna=use_na_sentinel)
        codes = downloaded(factors.codes_for_pandas(), "the codes of a column's values")
        return codes, DeviceArray(factors.uniques)

    def unique(self) -> "DeviceArray":
        """Return the distinct values, in the order in which they appear."""
        return DeviceArray(_ordering.factorized(self._data, sort=False, dropna=False).uniques)

    def value_counts(self, dropna: bool = True) -> pd.Series:
        """Count each distinct value, in the order in which they appear."""
        factors = _ordering.factorized(self._data, sort=False, dropna=dropna)
        index = pd.Index(DeviceArray(factors.uniques), copy=False)
        return pd.Series(DeviceArray(factors.counts()), index, name="count", copy=False)

    def _mode(self, dropna: bool = True) -> "DeviceArray":
        factors = _ordering.factorized(self._data, sort=True, dropna=dropna)
        counts = factors.counts()
        return DeviceArray(factors.uniques[counts == counts.max(initial=0)])

    def duplicated(self, keep: Literal["first", "last", False] = "first") -> np.ndarray:
        """Return where the repeated values are, on the host."""
        return downloaded(_ordering.repeats(self._data, keep), "the mask of a column's repeats")

    def isin(self, values: ArrayLike) -> "DeviceArray":
        """Tell whether each element is among some values."""
        return DeviceArray(_ordering.members(self._data, _values.matchable(values, self._data)))


DeviceDtype._array_class = DeviceArray
