"""NumPy arrays in page-locked memory."""

from typing import Any

import numpy as np

from xp_cuda._core.annotations import DTypeLike, Order, ShapeLike
from xp_cuda._core.array import ndarray
from xp_cuda._core.layout import as_shape, order_letter
from xp_cuda.cuda._memory import Allocator, current_gpu


def empty_pinned(
    shape: ShapeLike, dtype: DTypeLike | None = float, order: Order = "C"
) -> np.ndarray:
    """Return an uninitialised NumPy array in page-locked memory. Needs a GPU.

    A copy to or from such an array can go on while Python does.

    Parameters
    ----------
    shape, dtype, order
        As for `numpy.empty`.

    Examples
    --------
    >>> xp.arange(3.0).get(out=xp.cuda.empty_pinned(3))
    array([0., 1., 2.])
    """
    return host_array_in(lambda n: np.asarray(current_gpu().pinned_bytes(n)), shape, dtype, order)


def host_array_in(allocate: Allocator, shape: Any, dtype: Any, order: Any) -> np.ndarray:
    shape, dtype = as_shape(shape), np.dtype(dtype)
    if dtype.hasobject:
        raise TypeError("pinned memory cannot hold Python objects")
    layout: Any = order_letter(order, "C", "CF")
    nbytes = np.broadcast_to(np.empty((), dtype), shape).nbytes  # refuses a size that overflows
    return np.ndarray(shape, dtype, allocate(nbytes), order=layout)


def zeros_pinned(
    shape: ShapeLike, dtype: DTypeLike | None = float, order: Order = "C"
) -> np.ndarray:
    """Return a NumPy array of zeros in page-locked memory. Needs a GPU.

    Parameters
    ----------
    shape, dtype, order
        As for `numpy.zeros`.

    Examples
    --------
    >>> xp.cuda.zeros_pinned(3, "int64")
    array([0, 0, 0])
    """
    array = empty_pinned(shape, dtype, order)
    array.fill(0)
    return array


def empty_like_pinned(a: ndarray | np.ndarray, dtype: DTypeLike | None = None) -> np.ndarray:
    """Return an uninitialised, page-locked NumPy array like another. Needs a GPU.

    Parameters
    ----------
    a
        The array whose shape to take.
    dtype
        By default, that of `a`.

    Examples
    --------
    >>> a = xp.arange(3)
    >>> host = a.get(out=xp.cuda.empty_like_pinned(a), blocking=False)
    >>> xp.synchronize()
    >>> host
    array([0, 1, 2])
    """
    return empty_pinned(a.shape, a.dtype if dtype is None else dtype)
