"""Drives the two sorts: by radix for one long row of narrow keys, and otherwise by merging."""

from collections.abc import Callable

import numpy as np

from xp_cuda._backends.cuda.codegen import c_type
from xp_cuda._backends.cuda.compiler import header, headers
from xp_cuda._backends.cuda.runtime import BLOCK, Runtime, blocks_for
from xp_cuda._backends.cuda.select import radix_settings
from xp_cuda._core.backend import Memory, Region, address_of
from xp_cuda._core.dtypes import DType
from xp_cuda._core.layout import packed

# For shorter rows, and for keys of eight bytes, merging measures as fast or faster.
_SHORTEST_RADIX = 1 << 23
_RADIX_ITEMS = 16
_RADIX_BLOCKS_PER_MULTIPROCESSOR = 4


def merge_source(dtype: DType, position_size: int, items: int) -> str:
    """A `position_size` of zero sorts the keys alone."""
    settings = (
        f"typedef {c_type(dtype)} T; typedef {'u64' if position_size == 8 else 'u32'} Position;\n"
        f"constexpr int ITEMS = {items}; constexpr bool INDEXED = {position_size} > 0;"
    )
    return "\n".join([header("types"), header("ordering"), settings, header("sort")])


def radix_source(dtype: DType, indexed: bool) -> str:
    settings = f"constexpr int ITEMS = {_RADIX_ITEMS}; constexpr bool INDEXED = {indexed:d};"
    return "\n".join([header("types"), radix_settings(dtype), settings, headers("radix_sort")])


class Sort:
    """A sort in passes, which alternate between two sets of keys and positions.

    The last pass writes only the output, so one set lies inside the output as far as it fits.
    """

    def __init__(
        self, runtime: Runtime, source: Region, out: Region, descending: bool, indices: bool
    ) -> None:
        self._runtime, self._source, self._result = runtime, source, address_of(out)
        self._descending = descending
        self._dtype = source[2].dtype
        self._rows, self._length = source[2].shape
        self._position_size = (4 if self._length <= 2**32 else 8) if indices else 0
        self._is_narrow = self._dtype.itemsize + self._position_size <= 8
        self._held: list[Memory] = []

    def run(self, running_sum: Callable[[Region], Memory]) -> None:
        if (
            self._rows == 1
            and self._dtype.itemsize <= 4
            and _SHORTEST_RADIX <= self._length < 2**31
        ):
            self._by_radix(running_sum)
        else:
            self._by_merging()

    def _scratch(self, nbytes: int) -> Memory:
        self._held.append(self._runtime.allocate(nbytes))
        return self._held[-1]

    def _passes(self, count: int) -> list[tuple[int, ...]]:
        """Return each pass's keys and positions, where it puts each, and its final positions."""
        layout, result = self._source[2], self._result
        positions_bytes = layout.size * self._position_size
        sets = [(result, 0)]
        if positions_bytes and count > 2:
            keys = result + positions_bytes if self._is_narrow else self._scratch(layout.nbytes).ptr
            sets = [(keys, result)]
        if count > 1:
            sets.append((self._scratch(layout.nbytes).ptr, self._scratch(positions_bytes).ptr))
        between = [sets[left % 2] for left in range(count - 1, 0, -1)]
        last = (0, 0, result) if positions_bytes else (result, 0, 0)
        sources = [(address_of(self._source), 0), *between]
        targets = [*[(*pair, 0) for pair in between], last]
        return [(*source, *target) for source, target in zip(sources, targets, strict=True)]

    def _by_merging(self) -> None:
        runtime, rows, length = self._runtime, self._rows, self._length
        items = 11 if self._is_narrow else 7
        tile = BLOCK * items
        tiles_per_row = blocks_for(length, tile)
        tiles = rows * tiles_per_row
        first, *merges = self._passes(1 + (tiles_per_row - 1).bit_length())
        cuts = self._scratch(8 * tiles if merges else 0).ptr

        def launch(name: str, blocks: int, pointers: tuple[int, ...], run: int) -> None:
            kernel = runtime.function(name, merge_source, self._dtype, self._position_size, items)
            sizes = (rows, length, tiles_per_row, run, self._descending)
            runtime.launch_with(kernel, blocks, *pointers, cuts, *sizes)

        threads = min(1 << (blocks_for(length, items) - 1).bit_length(), BLOCK)
        launch("xp_sort_tiles", blocks_for(rows, BLOCK // threads) * tiles_per_row, first, threads)
        for done, pointers in enumerate(merges):
            launch("xp_partition", blocks_for(tiles), pointers, tile << done)
            launch("xp_merge", tiles, pointers, tile << done)

    def _by_radix(self, running_sum: Callable[[Region], Memory]) -> None:
        runtime, length = self._runtime, self._length
        tile = BLOCK * _RADIX_ITEMS
        most_blocks = runtime.gpu.multiprocessors * _RADIX_BLOCKS_PER_MULTIPROCESSOR
        span = blocks_for(length, most_blocks * tile) * tile
        blocks = blocks_for(length, span)
        layout = packed((256 * blocks,), np.dtype(np.uint32))
        counts = self._scratch(layout.nbytes)
        form = (radix_source, self._dtype, self._position_size > 0)
        count, move = (runtime.function(f"xp_radix_{name}", *form) for name in ("count", "move"))
        for byte, pointers in enumerate(self._passes(self._dtype.itemsize)):
            sizes = (length, span, blocks, 8 * byte, self._descending)
            runtime.launch_with(count, blocks, *pointers, counts.ptr, 0, *sizes)
            running = running_sum((counts, 0, layout))
            runtime.launch_with(move, blocks, *pointers, counts.ptr, running.ptr, *sizes)
