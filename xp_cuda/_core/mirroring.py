"""Downloads that keep a view's strides, for code that applies `x.strides` to `numpy.asarray(x)`."""

from typing import NamedTuple

import numpy as np

from xp_cuda._core.dtypes import buffer_of
from xp_cuda._core.layout import Layout, Role, packed
from xp_cuda._core.transfer import download
from xp_cuda._engine import Array, array_at

# Stride tricks reach beyond a view, so all of its storage is copied up to this size.
_WHOLE_BYTES = 1 << 17
# Otherwise its gaps hold zeros. Past both bounds they are narrowed, and the strides differ.
_GAPS_RATIO, _GAPS_BYTES = 4, 1 << 24


class Mirror(NamedTuple):
    array: np.ndarray  # the view's copy
    owner: np.ndarray  # lives as long as `array` or any view of that
    source: Array  # all that was downloaded
    copy: np.ndarray  # of `source`, in the same memory as `array`, but with no hold on `owner`


def _whole(view: Array) -> Array:
    """Return all that a storage holds, as words that divide its own elements and the view's."""
    storage, layout = view._storage, view._layout
    low, high = storage.layout.low, storage.layout.high
    size = min(layout.dtype.itemsize, storage.layout.dtype.itemsize, 8)
    return array_at(storage, low, packed(((high - low) // size,), np.dtype(f"u{size}")))


def _narrowed(layout: Layout) -> Layout:
    """Shrink each gap to one element. With none, NumPy would give views where it should copy."""
    unit, strides = layout.dtype.itemsize, list(layout.strides)
    filled = narrow = unit  # the stride that would leave no gap, before and after
    for axis in sorted(range(len(strides)), key=lambda axis: abs(strides[axis])):
        stride, length = strides[axis], layout.shape[axis]
        if stride and length > 1:
            narrow += unit * (abs(stride) != filled)
            strides[axis] = narrow if stride > 0 else -narrow
            filled, narrow = abs(stride) * length, narrow * length
    return Layout(layout.shape, tuple(strides), layout.dtype, Role.WRITABLE)


def mirror(view: Array, with_base: bool) -> Mirror:
    """Copy a non-empty view. `with_base` puts it inside a copy of its storage, however large."""
    offset, layout = view._offset, view._layout
    source = _whole(view)
    if with_base or source.nbytes <= _WHOLE_BYTES:
        memory = copy = download(source)
        start = offset - source._offset
    elif layout.dense:
        source, copy = view, download(view)
        memory, start = copy.ravel("K"), 0
    else:
        if layout.high - layout.low > max(_GAPS_RATIO * layout.nbytes, _GAPS_BYTES):
            layout = _narrowed(layout)
        source, memory, start = view, np.zeros(layout.high - layout.low, np.uint8), -layout.low
        copy = np.ndarray(layout.shape, layout.dtype, memory, start, layout.strides)
        copy[...] = download(view)
    # The `base` of NumPy's views goes back as far as an array over a buffer, and no further.
    owner = np.frombuffer(buffer_of(memory), np.uint8)
    array = np.ndarray(layout.shape, layout.dtype, owner, start, layout.strides)
    return Mirror(array, owner, source, copy)
