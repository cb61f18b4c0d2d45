"""Which arrays NumPy would hold in the other byte order. A device holds them all in its own."""

from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from xp_cuda._core.call_site import warn
from xp_cuda._core.dtypes import DType, asked_dtype, real_dtype
from xp_cuda._core.transfer import download
from xp_cuda._engine import Array, Storage


class Swapped(NamedTuple):
    """Says of a storage that in NumPy, each of its numbers would have its bytes reversed."""

    unit: int  # the size of a number: half of a complex element
    announced: bool  # the user asked for the order, and was warned then
    byteswapped: bool = False  # an odd number of times


_swapped: WeakKeyDictionary[Storage, Swapped] = WeakKeyDictionary()


def unit_of(dtype: DType) -> int:
    return real_dtype(dtype).itemsize


def swapping_of(array: Array) -> Swapped | None:
    swapped = _swapped.get(array._storage) if _swapped else None
    return swapped if swapped and swapped.unit == unit_of(array.dtype) else None


def note_swapping(array: Array, swapped: Swapped | None) -> None:
    if swapped:
        _swapped[array._storage] = swapped
    elif _swapped:
        _swapped.pop(array._storage, None)


def inherit_byte_order(copy: Array, source: Array) -> None:
    """Give a new array of another's elements the same byte order."""
    if _swapped and copy.dtype is source.dtype:
        note_swapping(copy, swapping_of(source))


def note_byte_order(array: Array, spec: Any, announced: bool = True) -> None:
    """Remember the byte order of the dtype that a new array was made with."""
    if not (dtype := asked_dtype(spec)).isnative:
        note_swapping(array, Swapped(unit_of(dtype), announced))


def download_in_byte_order(array: Array) -> np.ndarray:
    """Return a NumPy array with the bytes that NumPy's would have."""
    host = download(array)
    if (swapped := swapping_of(array)) is None:
        return host
    dtype = host.dtype.newbyteorder()
    if not swapped.announced:
        warn(
            f"these bytes are {dtype.str!r}, the byte order that the array was uploaded in, though "
            f"its dtype reads {host.dtype.str!r}: choose an order with x.get().astype(...)"
        )
    return host.astype(dtype)
