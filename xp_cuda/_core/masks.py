"""Remembers where a mask is true, since `a[mask] = f(a[mask], b[mask])` asks three times.

A first use is noted on the mask's storage, and a second keeps the positions. A write drops both.
"""

from typing import NamedTuple

from xp_cuda._core.array import ndarray, wrap
from xp_cuda._core.dtypes import BOOL
from xp_cuda._core.layout import Layout
from xp_cuda._core.pending import materialize, members
from xp_cuda._core.primitives import backend_of, compact, iota
from xp_cuda._core.storage import LOCK, View, notes_on

_SHARE_OF_CAPACITY = 256


class _Use(NamedTuple):
    offset: int
    layout: Layout
    positions: View | None


def _last_use(mask: ndarray) -> _Use | None:
    storage, offset, layout = mask._view
    use: _Use | None = notes_on(storage).get("mask")
    if use is None or use.offset != offset or use.layout is not layout:
        return None
    in_graph = storage.backend.capturing or (storage.op is None and storage.memory.fixed)
    return None if storage.exposed or in_graph else use  # it may have changed unseen


def is_known(mask: ndarray) -> bool:
    """Tell whether a mask has indexed before as it is now, and its positions are worth keeping."""
    return _last_use(mask) is not None


def _store_if_costly(mask: View) -> None:
    """A compaction reads its mask twice, so only comparisons and logic are left to be repeated."""
    with LOCK:
        if any(storage.layout.dtype != BOOL for storage in members([mask])[1]):
            materialize(mask[0])


def first_selection(mask: ndarray, values: ndarray) -> ndarray:
    storage, offset, layout = mask._view
    _store_if_costly(mask._view)
    selected = compact(mask, values)
    if 8 * selected.size <= storage.backend.capacity // _SHARE_OF_CAPACITY:
        notes_on(storage)["mask"] = _Use(offset, layout, None)
    return selected


def true_positions(mask: ndarray) -> ndarray:
    """Return the flat positions where a mask is true. They must not be written or handed out."""
    use = _last_use(mask)
    if use is not None and use.positions is not None:
        return wrap(use.positions)
    positions = first_selection(mask, iota(backend_of(mask), mask.shape))
    if use is not None:
        notes_on(mask._view[0])["mask"] = use._replace(positions=positions._view)
    return positions
