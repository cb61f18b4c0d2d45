"""Reductions by group."""

from typing import Any

import numpy as np

import xp_cuda as xp
from xp_cuda.pandas._ordering import gathered, positions_in
from xp_cuda.pandas._reductions import UFUNCS, float_dtype, neutral, neutralized
from xp_cuda.pandas._values import may_be_missing, replaced

AGGREGATIONS = frozenset(
    "all any count first last max mean min prod sem std sum var".split()  # noqa: SIM905
)


class Groups:
    """Rows, by their codes. Those with the code `size` fill one more bin, which is dropped."""

    def __init__(self, codes: xp.ndarray, size: int) -> None:
        self._codes, self._bins = codes, size + 1

    def aggregate(
        self, x: xp.ndarray, how: str, min_count: int = -1, skipna: bool = True, ddof: int = 1
    ) -> xp.ndarray:
        """Return one of `AGGREGATIONS` for each group."""
        if how == "count":
            return self._counts(x)[:-1]
        if how in ("any", "all"):
            truths = (neutralized(x, how) if skipna else x) != 0
            return self._count(truths)[:-1] > 0 if how == "any" else self._count(~truths)[:-1] == 0
        if x.dtype == np.float16 and how in ("sum", "prod"):  # which would soon overflow
            x = x.astype("float32")
        terms = x if skipna else None
        if how in ("first", "last"):
            result = self._at_edge(x, how, skipna)
        elif how in ("var", "std", "sem"):
            result, min_count = self._spread(x, how, ddof), ddof + 1
        elif how == "mean":
            result = self._means(x).astype(float_dtype(x), copy=False)
        elif how in ("sum", "prod"):
            result = _narrowed(self._totals(neutralized(x, how), how), x.dtype)
        else:
            result = self._folded(neutralized(x, how), how)
        result = result[:-1]
        if how not in ("sum", "prod"):
            min_count = max(min_count, 1)
        if not skipna and how not in ("first", "last"):
            result = replaced(result, self._count(x != x)[:-1] > 0)
        if min_count > 0:
            result = replaced(result, self._counts(terms)[:-1] < min_count)
        return result

    def _count(self, chosen: xp.ndarray) -> xp.ndarray:
        return xp.bincount(xp.where(chosen, self._codes, self._bins - 1), minlength=self._bins)

    def _counts(self, x: xp.ndarray | None) -> xp.ndarray:
        """Count each group's values that are not missing, or with None its rows."""
        if x is not None and may_be_missing(x):
            return self._count(x == x)
        return xp.bincount(self._codes, minlength=self._bins)

    def _folded(self, x: xp.ndarray, how: str) -> xp.ndarray:
        table = xp.full(self._bins, neutral(how, x.dtype), device=x.device)
        UFUNCS[how].at(table, self._codes, x)
        return table

    def _totals(self, x: xp.ndarray, how: str) -> xp.ndarray:
        """Return sums or products, in the widest dtype of their kind."""
        wide = {"u": "uint64", "f": "float64", "c": "complex128"}.get(x.dtype.kind, "int64")
        if how == "sum" and x.dtype.kind == "f":  # nearer to the true sums than `add.at`
            return xp.bincount(self._codes, x, self._bins).astype(wide, copy=False)
        return self._folded(x.astype(wide, copy=False), how)

    def _means(self, x: xp.ndarray) -> xp.ndarray:
        terms = neutralized(x, "sum").astype(float_dtype(x), copy=False)
        return self._totals(terms, "sum") / self._counts(x)

    def _spread(self, x: xp.ndarray, how: str, ddof: int) -> xp.ndarray:
        squares = xp.where(x == x, abs(x - gathered(self._means(x), self._codes)) ** 2, 0)
        counts = self._counts(x)
        # A mean is rounded, but a group of equal values must have no spread at all.
        firsts = gathered(self._at_edge(x, "first", True), self._codes)
        varies = self._count((x != firsts) & (x == x)) > 0
        variances = varies * self._totals(squares, "sum") / (counts - ddof)
        if how != "var":
            variances = xp.sqrt(variances / counts if how == "sem" else variances)
        return variances.astype(np.finfo(float_dtype(x)).dtype, copy=False)

    def _at_edge(self, x: xp.ndarray, how: str, skipna: bool) -> xp.ndarray:
        if not x.size:
            return xp.zeros(self._bins, x.dtype, device=x.device)
        rows, extreme = positions_in(x), "min" if how == "first" else "max"
        if skipna:
            rows = xp.where(x == x, rows, x.size if how == "first" else -1)
        return gathered(x, self._folded(rows, extreme))


def _narrowed(totals: xp.ndarray, dtype: np.dtype[Any]) -> xp.ndarray:
    """Totals have the column's dtype, unless they are integers that do not fit."""
    if dtype.kind == "b" or dtype == totals.dtype:
        return totals
    narrow = totals.astype(dtype)
    return narrow if may_be_missing(narrow) or (narrow == totals)[:-1].all() else totals
