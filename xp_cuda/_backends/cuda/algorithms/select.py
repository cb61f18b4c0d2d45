"""Drives the counting kernels: radix selection in select.cuh, and tally.cuh."""

import numpy as np

from xp_cuda._backends.cuda.codegen.source import c_type
from xp_cuda._backends.cuda.runtime.compiler import header, headers
from xp_cuda._backends.cuda.runtime.launches import BLOCK, blocks_for
from xp_cuda._backends.cuda.runtime.parts import Runtime
from xp_cuda._core.backend import Region, address_of
from xp_cuda._core.dtypes import DType, kind_of

_DIGIT = 11  # bits found in a pass
_GROUP = 4  # ranks that share the reads of a row
_LOADS = 8  # in flight for each thread
_SEARCH_BYTES = 8 * (1 + _GROUP * (2 + (1 << _DIGIT)))
_SHARED_BINS = _GROUP << _DIGIT
_RESIDENT_BLOCKS = 6  # on a multiprocessor, with that many 32-bit counters each


def radix_settings(dtype: DType) -> str:
    infinite = np.array(np.inf, dtype).view(f"u{dtype.itemsize}") if kind_of(dtype) == "f" else 0
    return (
        f"typedef u{8 * dtype.itemsize} Bits; constexpr Bits INFINITE = {infinite}ULL;\n"
        f"constexpr bool SIGNED = {dtype.kind == 'i':d}, BOOLEAN = {dtype.kind == 'b':d};"
    )


def select_source(dtype: DType) -> str:
    settings = (
        f"constexpr int DIGIT = {_DIGIT}, GROUP = {_GROUP}, LOADS = {_LOADS};\n"
        f"constexpr int RESIDENT = {_RESIDENT_BLOCKS};"
    )
    return "\n".join([header("types"), radix_settings(dtype), settings, headers("select")])


def tally_source(dtype: DType) -> str:
    settings = f"typedef {c_type(dtype)} Index; constexpr int SHARED_BINS = {_SHARED_BINS};"
    return "\n".join([header("types"), settings, header("tally")])


def _pieces(runtime: Runtime, length: int, rows: int = 1) -> int:
    """Return how many blocks share a row: enough to fill the GPU, and for no counter to wrap."""
    filling = runtime.gpu.multiprocessors * _RESIDENT_BLOCKS // rows
    return max(min(filling, blocks_for(length, 4 * BLOCK * _LOADS)), blocks_for(length, 1 << 31))


def select_in_rows(runtime: Runtime, source: Region, ranks: Region, out: Region) -> None:
    dtype, (rows, length), count = source[2].dtype, source[2].shape, ranks[2].shape[1]
    searches_per_row = blocks_for(count, _GROUP)
    searches = rows * searches_per_row
    pieces = _pieces(runtime, length, searches)
    state = runtime.pool.allocate(searches * _SEARCH_BYTES)
    pointers = (*map(address_of, (source, ranks, out)), state.ptr)

    def launch(name: str, blocks: int, high: int) -> None:
        function = runtime.kernels.function(name, select_source, dtype)
        sizes = (length, count, searches_per_row, pieces, max(high - _DIGIT, 0), high)
        runtime.kernels.launch_with(function, blocks, *pointers, *sizes)

    launch("xp_select_start", searches, 0)
    for high in range(8 * dtype.itemsize, 0, -_DIGIT):
        launch("xp_select_digit", searches * pieces, high)


def tally_indices(runtime: Runtime, indices: Region, counts: Region) -> None:
    length = indices[2].size
    blocks = _pieces(runtime, length)
    function = runtime.kernels.function("xp_tally", tally_source, indices[2].dtype)
    pointers = address_of(indices), address_of(counts)
    runtime.kernels.launch_with(function, blocks, *pointers, length, counts[2].size, blocks)
