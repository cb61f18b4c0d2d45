"""Sorting a column, and telling its distinct values."""

from typing import NamedTuple

import xp_cuda as xp
from xp_cuda.pandas._values import may_be_missing


def gathered(x: xp.ndarray, positions: xp.ndarray) -> xp.ndarray:
    """Take at positions that are known to be valid. That waits for nothing, and is fused."""
    return xp.take(x, positions, mode="clip") if x.size else x.copy()


def positions_in(x: xp.ndarray) -> xp.ndarray:
    return xp.arange(x.size, device=x.device)


def shifted(x: xp.ndarray, periods: int) -> tuple[xp.ndarray, xp.ndarray]:
    """Return the elements moved along, and a mask of the places that none has reached."""
    sources = positions_in(x) - max(-x.size, min(periods, x.size))
    return gathered(x, sources), (sources < 0) | (sources >= x.size)


def sort_order(x: xp.ndarray, ascending: bool, na_position: str) -> xp.ndarray:
    """Return the positions that sort a column. Ties keep their order, in either direction."""
    if na_position not in ("first", "last"):
        raise ValueError(f"invalid na_position: {na_position}")
    if not ascending:  # both reverse the order exactly, and NaN still sorts last
        x = -x if may_be_missing(x) else ~x
    order = xp.argsort(x, stable=True)
    if na_position == "first" and may_be_missing(x):
        return xp.roll(order, int((x != x).sum()))
    return order


class Factors(NamedTuple):
    """`uniques[codes]` is the column. A row that is left out has the code `len(uniques)`."""

    codes: xp.ndarray
    uniques: xp.ndarray

    def counts(self) -> xp.ndarray:
        return xp.bincount(self.codes, minlength=self.uniques.size)[: self.uniques.size]

    def first_rows(self) -> xp.ndarray:
        size = self.uniques.size
        rows = xp.full(size + 1, self.codes.size, device=self.codes.device)
        xp.minimum.at(rows, self.codes, positions_in(self.codes))
        return rows[:size]

    def by_appearance(self) -> "Factors":
        order = xp.argsort(self.first_rows())
        new_codes = xp.append(xp.argsort(order), order.size)
        return Factors(gathered(new_codes, self.codes), gathered(self.uniques, order))

    def codes_for_pandas(self) -> xp.ndarray:
        return xp.where(self.codes == self.uniques.size, -1, self.codes)


def factorized(x: xp.ndarray, *, sort: bool, dropna: bool) -> Factors:
    uniques, codes = xp.unique(x, return_inverse=True)
    if dropna and may_be_missing(x) and x.size and xp.isnan(uniques[-1]):
        uniques = uniques[:-1]
    factors = Factors(codes, uniques)
    return factors if sort else factors.by_appearance()


def repeats(x: xp.ndarray, keep: str | bool) -> xp.ndarray:
    """Return a mask of the values that occur elsewhere, but for the "first" or "last" of each."""
    if keep not in ("first", "last", False):
        raise ValueError('keep must be either "first", "last" or False')
    if keep == "last":
        return repeats(x[::-1], "first")[::-1]
    factors = factorized(x, sort=True, dropna=False)
    if keep:
        return gathered(factors.first_rows(), factors.codes) != positions_in(x)
    return gathered(factors.counts(), factors.codes) > 1


def members(x: xp.ndarray, values: xp.ndarray) -> xp.ndarray:
    """Return a mask of the elements that are among some values, of which NaN can be one."""
    return xp.isin(x, values) | ((x != x) & (values != values).any())
