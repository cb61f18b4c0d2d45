"""NumPy's text for an array, downloading only the elements that it shows."""

from typing import Any

import numpy as np

from xp_cuda._engine import relaid

_WITHOUT_SHAPE = ("1.13", "1.21", "1.25", "2.1")  # values of the `legacy` option


def _corners(array: Any) -> np.ndarray | None:
    """Return a small array that NumPy summarises like `array`, or None if all is shown."""
    options = np.get_printoptions()
    if array.size <= max(options["threshold"], 0) or not array.ndim:
        return None
    edge = options["edgeitems"]
    # One element beyond the edges keeps each long axis long enough for its "...".
    ends, layout = edge + 1, array._layout
    axes: list[tuple[int, int]] = []
    for n, stride in zip(layout.shape, layout.strides, strict=True):
        axes += (
            [(2, (n - ends) * stride), (ends, stride)] if n > 2 * edge else [(n, stride)] * (n > 1)
        )
    shape, strides = tuple([n for n, _ in axes]), tuple([stride for _, stride in axes])
    shown = relaid(array, layout.viewed(shape, strides)).get()
    corners: np.ndarray = shown.reshape([2 * ends if n > 2 * edge else n for n in layout.shape])
    return corners


def array_str(array: Any) -> str:
    corners = _corners(array)
    return str(array.get()) if corners is None else np.array2string(corners, threshold=0)


def array_repr(array: Any) -> str:
    corners = _corners(array)
    if corners is None:
        return repr(array.get())
    body = np.array2string(corners, separator=", ", prefix="array(", suffix=")", threshold=0)
    text = f"array({body},"
    dtype_name = repr(np.zeros(1, array.dtype))[:-1].partition("dtype=")[2]  # unless it is implied
    shown = [] if np.get_printoptions()["legacy"] in _WITHOUT_SHAPE else [f"shape={array.shape}"]
    shown += [f"dtype={dtype_name}"] if dtype_name else []
    if not shown:
        return f"array({body})"
    extras = ", ".join(shown) + ")"
    last_line = text.rpartition("\n")[2]
    fits = len(last_line) + 1 + len(extras) <= np.get_printoptions()["linewidth"]
    return text + (" " if fits else "\n      ") + extras
