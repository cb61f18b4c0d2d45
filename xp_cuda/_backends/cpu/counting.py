"""Selection, tallies and sums of ranges, on NumPy."""

from typing import Any

import numpy as np

from xp_cuda._backends.cpu.memory import as_numpy
from xp_cuda._core.backend import Region
from xp_cuda._core.dtypes import is_half


def select_in_rows(rows: Region, ranks: Region, out: Region) -> None:
    values, wanted = as_numpy(rows), as_numpy(ranks)
    if is_half(values.dtype):  # with AVX-512, NumPy's quicksort can misorder negative float16
        values = values.astype(np.float32)
    arranged = np.partition(values, np.unique(wanted))
    as_numpy(out)[...] = np.take_along_axis(arranged, wanted, 1)


def tally_indices(indices: Region, counts: Region) -> None:
    named, totals = as_numpy(indices), as_numpy(counts)
    totals += np.bincount(named[(named >= 0) & (named < totals.size)], minlength=totals.size)


def range_sum(table: Region, begin: np.ndarray, end: np.ndarray) -> Any:
    values = as_numpy(table)
    bounds = np.minimum(np.stack([begin, end], -1).ravel(), values.size)
    sums = np.add.reduceat(np.pad(values, (0, 1)), bounds)[::2]
    return np.where(begin < end, sums, 0)
