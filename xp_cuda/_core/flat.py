"""`ndarray.flat`."""

from __future__ import annotations

import operator
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from xp_cuda._core.annotations import ArrayLike, DTypeLike, Key
from xp_cuda._core.array import ndarray
from xp_cuda._core.convert import as_array, copied
from xp_cuda._core.dtypes import INT64
from xp_cuda._core.layout import Shape, packed, packed_strides, reshaped
from xp_cuda._core.primitives import gather, iota, scatter_into
from xp_cuda._core.views import array_layout, backend_of
from xp_cuda._engine import check_writable


def _comparison(
    compare: Callable[[ndarray, Any], ndarray],
) -> Callable[[flatiter, object], ndarray]:
    def method(self: flatiter, other: object) -> ndarray:
        return compare(self.copy(), other)

    return method


class flatiter:
    """Indexes and iterates over an array as if it were 1-D, in C order."""

    __module__ = "xp_cuda"

    def __init__(self, base: ndarray) -> None:
        self.base = base
        self.index = 0

    @property
    def coords(self) -> Shape:
        """The indices of the next element."""
        shape, rest, indices = self.base.shape, self.index, []
        for step in packed_strides(shape, 1):
            index, rest = divmod(rest, step)
            indices.append(index)
        return tuple(indices)

    def __len__(self) -> int:
        return self.base.size

    def __iter__(self) -> flatiter:
        return self

    def __next__(self) -> ndarray:
        if self.index >= len(self):
            raise StopIteration
        element = self.base[self.coords]
        self.index += 1
        return element

    def copy(self) -> ndarray:
        """Return the elements as a new 1-D array."""
        return self.base.flatten()

    def _as_device_array(self, copy: bool | None = None) -> ndarray:
        if copy is False:
            raise ValueError("Unable to avoid copy while creating an array from a flat iterator")
        return self.copy()

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> np.ndarray:
        return self.copy().__array__(dtype, copy)

    def _is_evenly_spaced(self) -> bool:
        return reshaped(array_layout(self.base), (len(self),)) is not None

    def _offsets(self, key: Any) -> ndarray:
        """Return the byte offsets of the elements that a key selects."""
        base = self.base
        if isinstance(key, int | slice):
            chosen: Any = range(len(self))[key]
            positions = (
                as_array(chosen, backend_of(base))
                if isinstance(chosen, int)
                else iota(backend_of(base), (len(chosen),), (chosen.step,), chosen.start)
            )
        else:
            positions = copied(iota(backend_of(base), (len(self),)), packed((len(self),), INT64))[
                key
            ]
        axes = zip(packed_strides(base.shape, 1), base.shape, base.strides, strict=True)
        terms = [positions // step % n * stride for step, n, stride in axes]
        return sum(terms[1:], terms[0])

    def __getitem__(self, key: Key) -> ndarray:
        key = _single(key)
        if not self._is_evenly_spaced():
            return gather(self.base, self._offsets(key))
        selected = self.base.reshape(-1)[key]
        return selected.copy()

    def __setitem__(self, key: Key, value: ArrayLike) -> None:
        base, key = self.base, _single(key)
        check_writable(array_layout(base))
        values = as_array(value, backend_of(base), base.dtype)
        line = base.reshape(-1) if self._is_evenly_spaced() else None
        if line is not None and values.size == 1:
            line[key] = values.reshape(())
            return
        selected = self._offsets(key) if line is None else line[key]
        if not selected.ndim and values.size != 1:
            raise ValueError("Error setting single item of array.")
        if not (values.size and selected.size):
            return
        # The values are repeated as often as it takes.
        turns = iota(backend_of(base), selected.shape) % values.size
        values = values.take(turns, mode="clip")
        if line is not None:
            line[key] = values
        elif isinstance(key, int | slice):
            scatter_into(base, "store", selected, values, True)
        else:  # an index may repeat, and assignment knows that the last one wins
            line = self.copy()
            line[key] = values
            base[...] = line.reshape(base.shape)

    __eq__ = _comparison(operator.eq)  # type: ignore[assignment]
    __ne__ = _comparison(operator.ne)  # type: ignore[assignment]
    __lt__ = _comparison(operator.lt)
    __le__ = _comparison(operator.le)
    __gt__ = _comparison(operator.gt)
    __ge__ = _comparison(operator.ge)


def _single(key: Any) -> Any:
    items = key if isinstance(key, tuple) else (key,)
    if len(items) > 1 or any(item is None for item in items):
        raise IndexError("a flat iterator takes one integer, slice, ellipsis or array as its index")
    if not items or items[0] is Ellipsis:
        return slice(None)
    if isinstance(items[0], bool | np.bool_):
        message = "Indexing a flat iterator with a 0-dimensional boolean index is deprecated"
        warnings.warn(message, DeprecationWarning, stacklevel=3)
        return 0 if items[0] else slice(0)
    return int(items[0]) if isinstance(items[0], np.integer) else items[0]
