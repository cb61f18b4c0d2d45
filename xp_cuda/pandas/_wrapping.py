"""Stepping in where pandas has no hook for an extension array."""

import functools
import os
from collections.abc import Callable
from typing import Any

import pandas as pd

from xp_cuda.pandas._array import DeviceArray

Function = Callable[..., Any]
_INSIDE_PANDAS = os.path.join(os.path.dirname(pd.__file__), "<a wrapper of xp_cuda.pandas>")


class _TableMethod:
    """A table with no column on the device gets pandas' own method, with its errors and speed."""

    def __init__(self, original: Function, wrapper: Function) -> None:
        self._original, self._wrapper = original, wrapper

    def __get__(self, table: Any, owner: type | None = None) -> Any:
        if table is not None:
            for block in table._mgr.blocks:
                if type(block.values) is DeviceArray:
                    return self._wrapper.__get__(table, owner)
        return self._original.__get__(table, owner)


def ahead_of(owner: Any, name: str) -> Callable[[Function], Function]:
    """Have a function tried before one of pandas', which runs if that returns NotImplemented.

    It must leave alone whatever is not on the device, and take pandas' keywords.
    """

    def install(ours: Function) -> Function:
        original = getattr(owner, name)

        def wrapper(*args: Any, **options: Any) -> Any:
            result = ours(*args, **options)
            return original(*args, **options) if result is NotImplemented else result

        # pandas lays a warning at the first frame outside its folder, which must be the user's.
        wrapper.__code__ = wrapper.__code__.replace(co_filename=_INSIDE_PANDAS)
        functools.update_wrapper(wrapper, original)
        is_table = owner in (pd.DataFrame, pd.Series)
        setattr(owner, name, _TableMethod(original, wrapper) if is_table else wrapper)
        return ours

    return install
