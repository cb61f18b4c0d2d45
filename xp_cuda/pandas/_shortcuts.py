"""Wrappers for the steps that pandas would take on the host, or an element at a time."""

import functools
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_hashable
from pandas.core.groupby import groupby
from pandas.core.groupby.ops import BaseGrouper
from pandas.core.indexing import _LocationIndexer
from pandas.io.formats import format as formats

import xp_cuda as xp
from xp_cuda.pandas._array import DeviceArray
from xp_cuda.pandas._frames import columns_of, is_all_on_device, rows_at, with_columns_downloaded
from xp_cuda.pandas._grouper import DeviceGrouper
from xp_cuda.pandas._index import DeviceIndex
from xp_cuda.pandas._ordering import gathered, positions_in, sort_order
from xp_cuda.pandas._values import is_on_device
from xp_cuda.pandas._wrapping import Function, ahead_of

_FORMAT_SETTINGS = (
    "decimal", "digits", "float_format", "justify", "leading_space", "na_rep", "quoting", "space",
)  # fmt: skip


def _device_vector(value: Any) -> xp.ndarray | None:
    values = value._values if isinstance(value, pd.Series | pd.Index) else value
    if isinstance(values, DeviceArray):
        return values._data
    return values if isinstance(values, xp.ndarray) and values.ndim == 1 else None


@ahead_of(pd.DataFrame, "_getitem_bool_array")
@ahead_of(pd.Series, "__getitem__")
def _masked(table: Any, key: Any) -> Any:
    mask = _device_vector(key)
    if mask is None or mask.dtype != bool or len(mask) != len(table) or not is_all_on_device(table):
        return NotImplemented
    if isinstance(key, pd.Series) and not key.index.equals(table.index):
        return NotImplemented
    positions = xp.flatnonzero(mask)
    return table.copy(deep=False) if len(positions) == len(table) else rows_at(table, positions)


@ahead_of(_LocationIndexer, "_getbool_axis")
def _masked_by_loc(indexer: Any, key: Any, axis: int) -> Any:
    return _masked(indexer.obj, key) if axis == 0 else NotImplemented


@ahead_of(pd.DataFrame, "take")
@ahead_of(pd.Series, "take")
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


@ahead_of(pd.Series, "sort_values")
def _sorted_series(series: Any, **options: Any) -> Any:
    return _sorted(series, [series._values], **options)


@ahead_of(pd.DataFrame, "sort_values")
def _sorted_frame(frame: Any, by: Any, **options: Any) -> Any:
    if not (is_all_on_device(frame) and frame.columns.is_unique and frame.columns.nlevels == 1):
        return NotImplemented
    labels, levels = by if isinstance(by, list) else [by], frame.index.names
    if not all(is_hashable(x) and x in frame.columns and x not in levels for x in labels):
        return NotImplemented
    return _sorted(frame, [frame[label]._values for label in labels], **options)


@ahead_of(pd.Series, "count")
def _count(series: Any) -> Any:
    return series._values.count()


@ahead_of(groupby.GroupBy, "count")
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


@ahead_of(pd.DataFrame, "apply")
def _applied(frame: Any, func: Any, axis: Any = 0, *args: Any, **options: Any) -> Any:
    """pandas would wait for each element of each row."""
    if axis not in (1, "columns") or isinstance(func, str | np.ufunc):
        return NotImplemented
    return with_columns_downloaded(frame).apply(func, axis, *args, **options)


@ahead_of(pd.Series, "combine")
def _combined(series: Any, other: Any, *args: Any, **options: Any) -> Any:
    other = with_columns_downloaded(other) if isinstance(other, pd.Series) else other
    result = with_columns_downloaded(series).combine(other, *args, **options)
    values = series._values._cast_pointwise_result(result.to_numpy())
    return series._constructor(values, result.index, values.dtype, result.name, copy=False)


@ahead_of(formats._ExtensionArrayFormatter, "_format_strings")
def _as_text(formatter: Any) -> Any:
    """pandas has cut the column down to the rows shown. They print as a NumPy column's would."""
    if not isinstance(formatter.values, DeviceArray):
        return NotImplemented
    settings = {name: getattr(formatter, name) for name in _FORMAT_SETTINGS}
    return formats.format_array(formatter.values._data.get(), formatter.formatter, **settings)


def _lender(table: Any) -> Function:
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
