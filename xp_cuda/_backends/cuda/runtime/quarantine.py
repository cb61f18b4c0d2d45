"""Dropped blocks that another library's stream, which we cannot name, may still be using."""

from collections import deque
from typing import Any

from xp_cuda._backends.cuda.runtime.blocks import Blocks
from xp_cuda._backends.cuda.runtime.context import Context
from xp_cuda._backends.cuda.runtime.driver import check

_SHARE_OF_MEMORY = 32
_LEAST_CHARGE = 1 << 20  # bytes; it bounds the number of blocks


class Quarantine:
    """To wait for a whole context spoils anyone's capture, so a finalizer only lists a block."""

    def __init__(self, context: Context, source: Blocks) -> None:
        self._context, self._source = context, source
        self._blocks: deque[tuple[int, object]] = deque()
        self._room = self._budget = context.gpu.memory // _SHARE_OF_MEMORY

    def __len__(self) -> int:
        return len(self._blocks)

    @property
    def is_full(self) -> bool:
        return self._room < 0

    def add(self, ptr: int, nbytes: int, owner: object) -> None:
        self._blocks.append((ptr, owner))
        self._room -= max(nbytes, _LEAST_CHARGE)

    def free(self, count: int, stream: Any) -> None:
        """Free the oldest blocks, on a stream that comes after all the work that used them."""
        self._room = self._budget
        for _ in range(min(count, len(self._blocks))):
            ptr, owner = self._blocks.popleft()
            if owner is None:
                check(self._source.free(ptr, stream))
            else:
                self._context.keep_until_done(stream, owner)
