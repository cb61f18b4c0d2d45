"""Reusing the blocks of an allocator that is slow."""

import operator
from collections.abc import Callable
from typing import Any

from xp_cuda._core.block_sizes import rounded_size
from xp_cuda._core.errors import OutOfMemoryError
from xp_cuda._engine import LOCK


def byte_count(size: int) -> int:
    if (size := operator.index(size)) < 0:
        raise ValueError(f"size must not be negative, got {size}")
    return size


class Lease:
    """The use of a block, which goes back to its list when this is dropped."""

    def __init__(self, block: Any, size: int, home: list[Any]) -> None:
        self._block, self._home = block, home
        self.size = size
        self.ptr: int = block.ptr

    def __del__(self) -> None:
        self._home.append(self._block)


class Recycler:
    def __init__(self, source: Callable[[int], Any]) -> None:
        self._source = source
        self._free: dict[int, list[Any]] = {}  # by size
        self._total = 0
        self.limit = 0

    def lease(self, size: int) -> Lease:
        size = byte_count(size)
        nbytes = rounded_size(size)
        with LOCK:
            if self.limit and self.used_bytes() + nbytes > self.limit:
                raise OutOfMemoryError(
                    f"Unable to allocate {size:,} bytes: {self.used_bytes():,} bytes are in use, "
                    f"and the limit is {self.limit:,}"
                )
            free = self._free.setdefault(nbytes, [])
            return Lease(free.pop() if free else self._new(nbytes), size, free)

    def _new(self, nbytes: int) -> Any:
        try:
            block = self._source(nbytes)
        except MemoryError:
            self.drop_free()
            block = self._source(nbytes)
        self._total += nbytes
        return block

    def total_bytes(self) -> int:
        return self._total

    def used_bytes(self) -> int:
        with LOCK:
            return self._total - sum(size * len(free) for size, free in self._free.items())

    def free_count(self) -> int:
        with LOCK:
            return sum(map(len, self._free.values()))

    def drop_free(self) -> None:
        with LOCK:
            for size, free in self._free.items():
                while free:
                    free.pop()
                    self._total -= size
