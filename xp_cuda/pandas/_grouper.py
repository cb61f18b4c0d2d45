"""Grouping by columns on the device, without bringing each row's group to the host."""

import inspect
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from pandas.core.groupby.ops import BaseGrouper

import xp_cuda as xp
from xp_cuda.pandas._aggregations import AGGREGATIONS, Groups
from xp_cuda.pandas._array import DeviceArray
from xp_cuda.pandas._ordering import Factors, factorized, gathered
from xp_cuda.pandas._values import downloaded

_OPERATION = inspect.signature(BaseGrouper._cython_operation)  # pandas 3.1 drops a parameter


def _paired(major: Factors, minor: Factors, sort: bool) -> Factors:
    """Number the pairs of codes that occur, leaving out a row that either leaves out."""
    width = minor.uniques.size
    beyond = major.uniques.size * width
    is_kept = (major.codes < major.uniques.size) & (minor.codes < width)
    pairs = xp.where(is_kept, major.codes * width + minor.codes, beyond)
    codes, uniques = factorized(pairs, sort=True, dropna=False)
    factors = Factors(codes, uniques[uniques < beyond])
    return factors if sort else factors.by_appearance()


class DeviceGrouper(BaseGrouper):  # type: ignore[misc]
    @cached_property
    def _keys(self) -> list[Factors]:
        vectors = [xp.asarray(grouping.grouping_vector) for grouping in self.groupings]
        if any(len(x) != len(self.axis) for x in vectors):
            raise ValueError("Grouper and axis must be same length")
        return [factorized(x, sort=self._sort, dropna=self.dropna) for x in vectors]

    @cached_property
    def _factors(self) -> Factors:
        factors, *others = self._keys
        for key in others:
            factors = _paired(factors, key, self._sort)
        return factors

    @cached_property
    def result_index(self) -> Any:
        levels = [pd.Index(DeviceArray(key.uniques), copy=False) for key in self._keys]
        if len(levels) == 1:
            return levels[0].rename(self.names[0])
        rows = self._factors.first_rows()
        codes = xp.stack([gathered(key.codes, rows) for key in self._keys])
        on_host = downloaded(codes, "the codes of a MultiIndex", "It keeps them on the host.")
        return pd.MultiIndex(levels, list(on_host), names=self.names, verify_integrity=False)

    @cached_property
    def result_index_and_ids(self) -> tuple[Any, np.ndarray]:
        ids = downloaded(self._factors.codes_for_pandas(), "each row's group")
        return self.result_index, ids

    def __reduce__(self) -> tuple[Any, ...]:
        return BaseGrouper, (self.axis, self.groupings, self._sort, self.dropna)

    def size(self) -> Any:
        return pd.Series(DeviceArray(self._factors.counts()), self.result_index, copy=False)

    def _cython_operation(self, *args: Any, **options: Any) -> Any:
        given = _OPERATION.bind(self, *args, **options).arguments
        values, how = given["values"], given["how"]
        if not (isinstance(values, DeviceArray) and how in AGGREGATIONS):
            return super()._cython_operation(*args, **options)
        groups = Groups(self._factors.codes, self._factors.uniques.size)
        min_count, others = given.get("min_count", -1), given.get("kwargs", {})
        return DeviceArray(groups.aggregate(values._data, how, min_count, **others))
