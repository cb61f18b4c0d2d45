"""Text for a column or an index, from only the elements that are shown."""

from collections.abc import Callable
from typing import Any

from pandas.io.formats.printing import format_object_summary

import xp_cuda as xp


class _Shown:
    """A sequence for pandas' printer, which reads it by its two ends if it is long."""

    def __init__(self, x: xp.ndarray) -> None:
        self._x = x

    def __len__(self) -> int:
        return self._x.size

    def __getitem__(self, key: int | slice) -> Any:
        return self._x[key].tolist()

    def __iter__(self) -> Any:
        return iter(self[:])


def summary(x: xp.ndarray, formatter: Callable[[Any], str], **options: Any) -> str:
    return str(format_object_summary(_Shown(x), formatter, **options))
