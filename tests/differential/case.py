"""A row of the differential table."""

import importlib
import pkgutil
from pathlib import Path
from typing import NamedTuple


class Case(NamedTuple):
    """A call whose results, side effects and errors must be NumPy's.

    `source` is an expression in `np`, two arrays `a` and `b` of one shape and dtype, and the index
    array `i` = [0, -1, 0]. It may use `io`, `pickle` and `tempfile`, and may give a tuple of
    results. Each input is tried, valid or not.
    """

    source: str
    ulps: float = 16  # the error allowed in floats, relative to the value plus one
    kinds: str = "biufc"  # of the dtypes to try
    empty: bool = True  # whether to try an empty array
    special: bool = True  # whether to try NaN, infinities and subnormals
    most: int = 1 << 30  # elements, for a call whose time or error grows faster than its result


def all_cases():
    modules = pkgutil.iter_modules([str(Path(__file__).with_name("table"))])
    names = [f"tests.differential.table.{module.name}" for module in modules]
    return [case for name in names for case in importlib.import_module(name).CASES]
