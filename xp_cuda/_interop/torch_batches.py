"""Letting PyTorch's `DataLoader` batch our arrays and scalars, as it does NumPy's."""

from collections.abc import Sequence
from typing import Any

from torch.utils.data._utils.collate import collate, default_collate_fn_map

from xp_cuda._core.array import ndarray
from xp_cuda._interop.keys import key_on_host


def _batch(samples: Sequence[Any], *, collate_fn_map: Any = None) -> Any:
    return collate(key_on_host(list(samples), "a DataLoader"), collate_fn_map=collate_fn_map)


default_collate_fn_map[ndarray] = _batch
