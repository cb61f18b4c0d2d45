"""An index whose labels are on the device."""

from typing import Any

import numpy as np
import pandas as pd
from pandas.util import cache_readonly

import xp_cuda as xp
from xp_cuda.pandas._array import DeviceArray
from xp_cuda.pandas._dtype import DeviceDtype
from xp_cuda.pandas._printing import summary
from xp_cuda.pandas._values import downloaded, is_numeric, may_be_missing, operand, storable


def _is_name(key: object) -> bool:
    """pandas tries the names of columns and attributes as labels, which needs no download."""
    return key is None or isinstance(key, str)


class DeviceIndex(pd.Index):  # type: ignore[misc]
    """What `pandas.Index` returns for values on the device.

    Selecting and sorting rows leave it there. Looking up a label downloads it, once.

    Parameters
    ----------
    data, dtype, copy, name, tupleize_cols
        As for `pandas.Index`.

    Examples
    --------
    >>> import pandas as pd
    >>> import xp_cuda.pandas
    >>> pd.Index([3, 1], dtype="xp_cuda[int64]")
    DeviceIndex([3, 1], dtype='xp_cuda[int64]')
    """

    @cache_readonly  # type: ignore[untyped-decorator]
    def _plain(self) -> Any:
        return pd.Index(downloaded(self._values._data, "the labels of an index"), copy=False)

    # pandas would otherwise look up and join an extension array's labels as Python objects.
    @property
    def _engine(self) -> Any:
        return self._plain._engine

    def _get_engine_target(self) -> Any:
        return self._plain._values

    def _from_join_target(self, result: np.ndarray) -> DeviceArray:
        return DeviceArray._from_factorized(result, self._values)

    @property
    def _can_hold_na(self) -> bool:
        return may_be_missing(self._values._data)

    def _validate_fill_value(self, value: Any) -> Any:
        """On a TypeError, pandas widens the index."""
        storable(value, self._values._data)
        return value

    def _format_data(self, name: str | None = None) -> str:
        return summary(self._values._data, str, name=name or type(self).__name__)

    def __contains__(self, key: object) -> bool:
        return not _is_name(key) and key in self._plain

    def get_loc(self, key: object) -> int | slice | np.ndarray:
        """Return where a label is."""
        if _is_name(key):
            raise KeyError(key)
        place: int | slice | np.ndarray = self._plain.get_loc(key)
        return place

    def insert(self, loc: int, item: object) -> pd.Index:
        """Return an index with one more label, on the host if the labels are then objects."""
        longer = self._plain.rename(self.name).insert(loc, item)
        if not is_numeric(longer.dtype):
            return longer
        labels = DeviceArray._from_factorized(longer._values, self._values)
        return pd.Index(labels, name=self.name, copy=False)

    def equals(self, other: object) -> bool:
        """Tell whether another index has the same labels in the same order, wherever it is."""
        if self.is_(other):
            return True
        if not isinstance(other, pd.Index) or len(other) != len(self):
            return False
        labels = operand(other, self._values._data)
        if labels is None:
            return bool(self._plain.equals(other))
        return bool(xp.array_equal(self._values._data, labels, equal_nan=True))

    def isin(self, values: object, level: object = None) -> np.ndarray:
        """Tell whether each label is among some values, on the host."""
        return np.asarray(super().isin(values, level))


DeviceDtype.index_class = DeviceIndex
