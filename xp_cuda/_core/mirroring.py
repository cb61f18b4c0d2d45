"""Downloads that keep a view's strides, for code that applies `x.strides` to `numpy.asarray(x)`."""

from typing import NamedTuple

import numpy as np

from xp_cuda._core.layout import packed
from xp_cuda._core.storage import View
from xp_cuda._core.transfer import download

# Stride tricks reach beyond a view, so all of its storage is copied where that costs little: up to
# this many times the view's size, or this many bytes.
_WHOLE_RATIO, _WHOLE_BYTES = 4, 1 << 12
# Otherwise its gaps hold zeros. Past these bounds they are closed up, and the strides differ.
_GAPS_RATIO, _GAPS_BYTES = 16, 1 << 18


class Mirror(NamedTuple):
    array: np.ndarray  # the view's copy
    owner: np.ndarray  # lives as long as `array` or any view of that
    source: View  # all that was downloaded
    copy: np.ndarray  # of `source`, in the same memory as `array`, but with no hold on `owner`


def _whole(view: View) -> View:
    """Return all that a storage holds, as words that divide its own elements and the view's."""
    storage, _, layout = view
    low, high = storage.layout.low, storage.layout.high
    size = min(layout.dtype.itemsize, storage.layout.dtype.itemsize, 8)
    return storage, low, packed(((high - low) // size,), np.dtype(f"u{size}"))


def mirror(view: View, with_base: bool) -> Mirror:
    """Copy a non-empty view. `with_base` puts it inside a copy of its storage, however large."""
    _, offset, layout = view
    shape, dtype, strides = layout.shape, layout.dtype, layout.strides
    source, span = _whole(view), layout.high - layout.low
    if with_base or source[2].nbytes <= max(_WHOLE_RATIO * layout.nbytes, _WHOLE_BYTES):
        memory = copy = download(source)
        start = offset - source[1]
    elif layout.dense or span > max(_GAPS_RATIO * layout.nbytes, _GAPS_BYTES):
        source, copy = view, download(view)
        memory, start, strides = copy.ravel("K"), 0, strides if layout.dense else copy.strides
    else:
        source, memory, start = view, np.zeros(span, np.uint8), -layout.low
        copy = np.ndarray(shape, dtype, memory, start, strides)
        copy[...] = download(view)
    # The `base` of NumPy's views goes back as far as an array over a buffer, and no further.
    owner = np.frombuffer(memory.data, np.uint8)
    return Mirror(np.ndarray(shape, dtype, owner, start, strides), owner, source, copy)
