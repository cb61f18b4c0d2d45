"""Drives the merge sort of sort.cuh."""

from xp_cuda._backends.cuda.codegen import c_type
from xp_cuda._backends.cuda.compiler import header
from xp_cuda._backends.cuda.runtime import BLOCK, Runtime, blocks_for
from xp_cuda._core.backend import Memory, Region, address_of
from xp_cuda._core.dtypes import DType


def sort_source(dtype: DType, position_size: int, items: int) -> str:
    """A `position_size` of zero sorts the keys alone."""
    settings = (
        f"typedef {c_type(dtype)} T; typedef {'u64' if position_size == 8 else 'u32'} Position;\n"
        f"constexpr int ITEMS = {items}; constexpr bool INDEXED = {position_size} > 0;"
    )
    return "\n".join([header("types"), header("ordering"), settings, header("sort")])


def sort_rows(
    runtime: Runtime, source: Region, out: Region, descending: bool, indices: bool
) -> None:
    layout = source[2]
    rows, length = layout.shape
    position_size = (4 if length <= 2**32 else 8) if indices else 0
    items = 11 if layout.dtype.itemsize + position_size <= 8 else 7
    tile = BLOCK * items
    tiles_per_row = blocks_for(length, tile)
    merges = (tiles_per_row - 1).bit_length()
    tiles = rows * tiles_per_row

    def launch(name: str, blocks: int, *pointers_and_run: int) -> None:
        *pointers, run = pointers_and_run
        function = runtime.function(name, sort_source, layout.dtype, position_size, items)
        runtime.launch_with(
            function, blocks, *pointers, rows, length, tiles_per_row, run, descending
        )

    held: list[Memory] = []

    def scratch(nbytes: int) -> int:
        held.append(runtime.allocate(nbytes))
        return held[-1].ptr

    # Passes alternate between two sets of keys and positions, ending in the first. That one lies
    # inside the output as far as it fits: the last pass only writes it.
    result = address_of(out)
    positions_bytes = layout.size * position_size
    sets = [(result, 0)]
    if indices and merges > 1:
        keys_fit = layout.dtype.itemsize + position_size <= 8
        sets = [(result + positions_bytes if keys_fit else scratch(layout.nbytes), result)]
    if merges:
        sets.append((scratch(layout.nbytes), scratch(positions_bytes)))

    def targets(passes_left: int) -> tuple[int, int, int]:
        return (0, 0, result) if indices and not passes_left else (*sets[passes_left % 2], 0)

    threads = min(1 << (blocks_for(length, items) - 1).bit_length(), BLOCK)
    blocks = blocks_for(rows, BLOCK // threads) * tiles_per_row
    launch("xp_sort_tiles", blocks, address_of(source), 0, *targets(merges), 0, threads)
    cuts = scratch(8 * tiles) if merges else 0
    for done in range(merges):
        arguments = (*sets[(merges - done) % 2], *targets(merges - done - 1), cuts, tile << done)
        launch("xp_partition", blocks_for(tiles), *arguments)
        launch("xp_merge", tiles, *arguments)
