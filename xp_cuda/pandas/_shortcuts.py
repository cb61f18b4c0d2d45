"""Wrappers for the steps in which pandas has no hook for an extension array.

Each steps in only for columns on the device, and gives what NumPy's would. Otherwise it returns
NotImplemented, and pandas' own code runs. The parameters have pandas' names.
"""

import functools
import os
from collections.abc import Callable
from typing import Any

import pandas as pd
from pandas.api.types import is_hashable
from pandas.core import algorithms
from pandas.core.dtypes.cast import find_common_type
from pandas.core.groupby import groupby
from pandas.core.groupby.ops import BaseGrouper
from pandas.core.indexing import _LocationIndexer
from pandas.core.internals.managers import BlockManager
from pandas.core.reshape import merge
from pandas.io.formats import format as formats

import xp_cuda as xp
from xp_cuda.pandas._array import DeviceArray
from xp_cuda.pandas._dtype import DeviceDtype
from xp_cuda.pandas._frames import columns_of, is_all_on_device, rows_at
from xp_cuda.pandas._grouper import DeviceGrouper
from xp_cuda.pandas._index import DeviceIndex
from xp_cuda.pandas._ordering import gathered, positions_in, sort_order
from xp_cuda.pandas._values import is_on_device

_Function = Callable[..., Any]
_INSIDE_PANDAS = os.path.join(os.path.dirname(pd.__file__), "<a wrapper of xp_cuda.pandas>")
_FORMAT_SETTINGS = (
    "decimal", "digits", "float_format", "justify", "leading_space", "na_rep", "quoting", "space",
)  # fmt: skip


def _ahead_of(owner: Any, name: str) -> Callable[[_Function], _Function]:
    def install(shortcut: _Function) -> _Function:
        original = getattr(owner, name)

        def wrapper(*args: Any, **options: Any) -> Any:
            result = shortcut(*args, **options)
            return original(*args, **options) if result is NotImplemented else result

        # pandas lays a warning at the first frame outside its folder, which must be the user's.
        wrapper.__code__ = wrapper.__code__.replace(co_filename=_INSIDE_PANDAS)
        setattr(owner, name, functools.update_wrapper(wrapper, original))
        return shortcut

    return install


def _device_vector(value: Any) -> xp.ndarray | None:
    values = value._values if isinstance(value, pd.Series | pd.Index) else value
    if isinstance(values, DeviceArray):
        return values._data
    return values if isinstance(values, xp.ndarray) and values.ndim == 1 else None


@_ahead_of(pd.DataFrame, "_getitem_bool_array")
@_ahead_of(pd.Series, "__getitem__")
def _masked(table: Any, key: Any) -> Any:
    mask = _device_vector(key)
    if mask is None or mask.dtype != bool or len(mask) != len(table) or not is_all_on_device(table):
        return NotImplemented
    if isinstance(key, pd.Series) and not key.index.equals(table.index):
        return NotImplemented
    positions = xp.flatnonzero(mask)
    return table.copy(deep=False) if len(positions) == len(table) else rows_at(table, positions)


@_ahead_of(_LocationIndexer, "_getbool_axis")
def _masked_by_loc(indexer: Any, key: Any, axis: int) -> Any:
    return _masked(indexer.obj, key) if axis == 0 else NotImplemented


@_ahead_of(pd.DataFrame, "take")
@_ahead_of(pd.Series, "take")
def _taken(table: Any, indices: Any, axis: Any = 0, **others: Any) -> Any:
    positions = _device_vector(indices)
    if positions is None or axis not in (0, "index") or others or not is_all_on_device(table):
        return NotImplemented
    return rows_at(table, xp.take(positions_in(columns_of(table)[0]._data), positions))


def _sorted(
    table: Any,
    keys: list[Any],
    *,
    axis: Any = 0,
    ascending: Any = True,
    kind: Any = None,
    na_position: str = "last",
    ignore_index: bool = False,
    key: Any = None,
    **others: Any,
) -> Any:
    directions = ascending if isinstance(ascending, list | tuple) else [ascending] * len(keys)
    is_plain = axis in (0, "index") and key is None and not others
    is_valid = 0 < len(keys) == len(directions) and all(x in (True, False) for x in directions)
    if not (is_plain and is_valid):
        return NotImplemented
    order = sort_order(keys[-1]._data, directions[-1], na_position)
    for column, direction in zip(keys[-2::-1], directions[-2::-1], strict=True):
        order = gathered(order, sort_order(gathered(column._data, order), direction, na_position))
    return rows_at(table, order, ignore_index)


@_ahead_of(pd.Series, "sort_values")
def _sorted_series(series: Any, **options: Any) -> Any:
    if not is_all_on_device(series):
        return NotImplemented
    return _sorted(series, [series._values], **options)


@_ahead_of(pd.DataFrame, "sort_values")
def _sorted_frame(frame: Any, by: Any, **options: Any) -> Any:
    if not (is_all_on_device(frame) and frame.columns.is_unique and frame.columns.nlevels == 1):
        return NotImplemented
    labels, levels = by if isinstance(by, list) else [by], frame.index.names
    if not all(is_hashable(x) and x in frame.columns and x not in levels for x in labels):
        return NotImplemented
    return _sorted(frame, [frame[label]._values for label in labels], **options)


@_ahead_of(pd.Series, "count")
def _count(series: Any) -> Any:
    return series._values.count() if is_all_on_device(series) else NotImplemented


@_ahead_of(groupby.GroupBy, "count")
def _count_by_group(grouped: Any) -> Any:
    if not is_all_on_device(grouped._obj_with_exclusions):
        return NotImplemented
    return grouped._cython_agg_general("count")


_get_grouper = groupby.get_grouper


@functools.wraps(_get_grouper)
def _grouper(*args: Any, **options: Any) -> Any:
    grouper, *others = _get_grouper(*args, **options)
    if type(grouper) is BaseGrouper and all(
        is_on_device(key.grouping_vector)
        and (key._sort, key._dropna) == (grouper._sort, grouper.dropna)
        for key in grouper.groupings
    ):
        grouper = DeviceGrouper(grouper.axis, grouper.groupings, grouper._sort, grouper.dropna)
    return grouper, *others


groupby.get_grouper = _grouper


@_ahead_of(merge, "_factorize_keys")
def _matched(lk: Any, rk: Any, *args: Any, **options: Any) -> Any:
    """pandas' hash tables fail on the keys of extension columns whose dtypes differ."""
    if not (isinstance(lk, DeviceArray) or isinstance(rk, DeviceArray)):
        return NotImplemented
    keys = [x.to_numpy() if isinstance(x, DeviceArray) else x for x in (lk, rk)]
    return merge._factorize_keys(*keys, *args, **options)


@_ahead_of(algorithms, "diff")
def _changes(arr: Any, n: Any, axis: int = 0) -> Any:
    """pandas would use `^` on bools, which takes the missing ones for false."""
    if not (isinstance(arr, DeviceArray) and arr.dtype.kind == "b" and axis == 0):
        return NotImplemented
    return abs(algorithms.diff(arr.astype(DeviceDtype(float)), n))


@_ahead_of(BlockManager, "_interleave")
def _as_matrix(manager: Any, dtype: Any = None, **options: Any) -> Any:
    """`to_numpy` would make Python objects of several extension columns."""
    if dtype is not None or not any(isinstance(x.values, DeviceArray) for x in manager.blocks):
        return NotImplemented
    common = find_common_type([block.dtype for block in manager.blocks])
    if not isinstance(common, DeviceDtype):
        return NotImplemented
    return manager._interleave(common.numpy_dtype, **options)


@_ahead_of(formats._ExtensionArrayFormatter, "_format_strings")
def _as_text(formatter: Any) -> Any:
    """pandas has cut the column down to the rows shown. They print as a NumPy column's would."""
    if not isinstance(formatter.values, DeviceArray):
        return NotImplemented
    settings = {name: getattr(formatter, name) for name in _FORMAT_SETTINGS}
    return formats.format_array(formatter.values._data.get(), formatter.formatter, **settings)


def _lender(table: Any) -> _Function:
    """Serve `xp_cuda.asarray`, which looks for this attribute."""
    if not (isinstance(table, DeviceIndex) or is_all_on_device(table)):
        raise AttributeError("_as_device_array")

    def lend(copy: bool | None = None) -> xp.ndarray:
        if table.ndim == 1:  # read-only, since pandas shares columns until they are written
            view = table._values[:]
            view._readonly = True
            return xp.asarray(view)
        if copy is False:
            raise ValueError("Unable to avoid copy while joining a DataFrame's columns")
        return xp.stack([column._data for column in columns_of(table)], axis=1)

    return lend


for _class in (pd.DataFrame, pd.Series, DeviceIndex):
    _class._as_device_array = property(_lender)
