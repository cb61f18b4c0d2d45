"""Whole frames and series: moving them, and selecting their rows."""

from collections.abc import Callable
from typing import Any, TypeVar

import pandas as pd

import xp_cuda as xp
from xp_cuda.pandas._array import DeviceArray
from xp_cuda.pandas._index import DeviceIndex
from xp_cuda.pandas._ordering import gathered
from xp_cuda.pandas._values import downloaded, is_numeric

_Table = TypeVar("_Table", pd.DataFrame, pd.Series)
_KEEP_THE_INDEX = "The index is on the host: xp_cuda.pandas.to_device() moves it too."


def columns_of(table: Any) -> list[Any]:
    return [table._values] if table.ndim == 1 else list(table._iter_column_arrays())


def is_all_on_device(table: Any) -> bool:
    blocks = table._mgr.blocks
    return bool(blocks) and all(isinstance(block.values, DeviceArray) for block in blocks)


def _rebuilt(table: Any, columns: list[Any], index: Any) -> Any:
    """Return a table like another, which owns some new columns."""
    if table.ndim == 1:
        result = table._constructor(columns[0], index, columns[0].dtype, copy=False)
    else:  # a Series keeps a column of objects from being taken for text
        series = (pd.Series(column, index, column.dtype, copy=False) for column in columns)
        result = table._constructor(dict(enumerate(series)), index, copy=False)
        result.columns = table.columns.view()
    return result.__finalize__(table)


def _labels_at(index: Any, positions: xp.ndarray) -> Any:
    if isinstance(index, DeviceIndex):
        labels: Any = DeviceArray(gathered(index._values._data, positions))
    elif isinstance(index, pd.RangeIndex):
        labels = positions * index.step + index.start
        labels = downloaded(labels, "the labels of selected rows", _KEEP_THE_INDEX)
    else:
        return index.take(downloaded(positions, "the positions of selected rows"))
    return pd.Index(labels, name=index.name, copy=False)


def rows_at(table: Any, positions: xp.ndarray, ignore_index: bool = False) -> Any:
    """Select from a table that `is_all_on_device`. Its index stays on the side where it is."""
    index = pd.RangeIndex(positions.size) if ignore_index else _labels_at(table.index, positions)
    columns = [DeviceArray(gathered(column._data, positions)) for column in columns_of(table)]
    return _rebuilt(table, columns, index)


def _moved(table: Any, move: Callable[[Any], Any], move_index: Callable[[Any], Any]) -> Any:
    if not isinstance(table, pd.DataFrame | pd.Series):
        raise TypeError(f"expected a DataFrame or a Series, not {type(table).__name__}")
    return _rebuilt(table, list(map(move, columns_of(table))), move_index(table.index).view())


def with_columns_downloaded(table: Any) -> Any:
    """Return a copy for pandas to work on, under the transfer policy."""
    columns = [x.to_numpy() if isinstance(x, DeviceArray) else x.copy() for x in columns_of(table)]
    return _rebuilt(table, columns, table.index)


def to_device(table: _Table, device: str | xp.Device | None = None) -> _Table:
    """Return a copy whose columns of numbers and bools are on the device, each with its own dtype.

    An index of numbers goes too, so that selecting and sorting rows download nothing. Other
    columns stay on the host, as do those of pandas' nullable dtypes.

    Parameters
    ----------
    table
        A DataFrame or a Series.
    device
        Where to put it, if not on the default device.

    Examples
    --------
    >>> import pandas as pd
    >>> from xp_cuda.pandas import to_device
    >>> to_device(pd.Series([True, False]))
    0     True
    1    False
    dtype: xp_cuda[bool]
    """
    device = xp.Device() if device is None else device

    def can_move(values: Any) -> bool:
        return isinstance(values, DeviceArray | DeviceIndex) or is_numeric(values.dtype)

    def move(values: Any) -> Any:
        return DeviceArray(xp.array(values, device=device)) if can_move(values) else values.copy()

    def move_index(index: Any) -> Any:
        if isinstance(index, pd.RangeIndex):
            labels = DeviceArray(xp.arange(len(index), device=device) * index.step + index.start)
        elif can_move(index):
            labels = move(index._values)
        else:
            return index
        return pd.Index(labels, name=index.name, copy=False)

    return _moved(table, move, move_index)


def to_host(table: _Table) -> _Table:
    """Return a copy in which NumPy holds what the device did, labels included.

    Like `asnumpy`, this is explicit: it is not counted, and no transfer policy applies.

    Parameters
    ----------
    table
        A DataFrame or a Series.

    Examples
    --------
    >>> import pandas as pd
    >>> from xp_cuda.pandas import to_host
    >>> to_host(pd.Series([1, 2], dtype="xp_cuda[int32]")).dtype
    dtype('int32')
    """

    def move(values: Any) -> Any:
        return values._data.get() if isinstance(values, DeviceArray) else values.copy()

    def move_index(index: Any) -> Any:
        if isinstance(index, pd.MultiIndex):
            return index.set_levels(list(map(move_index, index.levels)), verify_integrity=False)
        if isinstance(index, DeviceIndex):
            return pd.Index(move(index._values), name=index.name, copy=False)
        return index

    result = _moved(table, move, move_index)
    if result.ndim == 2:
        result.columns = move_index(result.columns)
    return result
