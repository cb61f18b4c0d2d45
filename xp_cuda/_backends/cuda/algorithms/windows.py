"""Drives the reductions over neighbours: window_lines.cuh along one axis, or else windows.cuh."""

import math
import struct
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple, get_args

import numpy as np

from xp_cuda._backends.cuda.algorithms.arguments import as_pairs, launch_with_floats, uploaded
from xp_cuda._backends.cuda.codegen.elements import SECONDS_TO_STORE, ElementWriter, flat_form
from xp_cuda._backends.cuda.codegen.geometry import SMALL
from xp_cuda._backends.cuda.codegen.source import Form, c_type
from xp_cuda._backends.cuda.runtime.compiler import headers
from xp_cuda._backends.cuda.runtime.launches import BLOCK, blocks_for
from xp_cuda._backends.cuda.runtime.parts import Runtime
from xp_cuda._core.backend import Expression, Region, address_of
from xp_cuda._core.dtypes import FLOAT32, DType
from xp_cuda._core.images import Border, Window, WindowName
from xp_cuda._core.layout import Shape, packed_strides

BORDERS = get_args(Border)

_NAMES = get_args(WindowName)
_LINES = "xp_window_lines"
_SEGMENT = 64  # the same in window_lines.cuh
_MOST_TAPS = 121  # of a line, whose tile then fills 48 KiB
_MOST_UNROLLED, _LEAST_UNROLLED_SIZE = 65, 1 << 20  # taps, and elements
_SHORTEST_LINE = 24
_LONGEST_LINE = 1 << 28  # so that its folded positions, and the bytes of its step, fit 32 bits
_NARROWEST_ACROSS = 8
_RUN = 8
_MOST_SORTED_BYTES = 400  # a network keeps its keys in registers
_SECONDS_LOOPING = 2e-12  # for an element, that unrolling would save
_PAIRED_RANGE = 2.0**100  # of the weights that a pair of float32 holds in full
_LEAST_NDIM = 3  # padding to it saves compiles


class _Terms(NamedTuple):
    """What window_terms.cuh is given."""

    element: DType
    result: DType
    name: WindowName
    pairing: int
    valued: bool
    in_pairs: bool = False

    def definitions(self) -> str:
        return (
            f"typedef {c_type(self.element)} T; typedef {c_type(self.result)} Out;\n"
            f"constexpr int NAME = {_NAMES.index(self.name)}, PAIRING = {self.pairing};\n"
            f"constexpr bool VALUED = {self.valued:d}, IN_PAIRS = {self.in_pairs:d};"
        )

    def source(self, settings: str, skeleton: str) -> str:
        parts = headers("types", "twofold"), self.definitions(), settings, headers(skeleton)
        return "\n".join(parts)


def lines_source(terms: _Terms, across: bool, taps: int = 0, fused: Form | None = None) -> str:
    settings = f"constexpr int MOST_TAPS = {_MOST_TAPS}, TAPS = {taps};"
    settings += f" constexpr bool ACROSS = {across:d};"
    if fused is None:
        return terms.source(settings, "window_lines")
    return ElementWriter(fused, f"{terms.definitions()}\n{settings}").source()


def windows_source(terms: _Terms, ndim: int, run: int, sorted_taps: int, rank: int) -> str:
    settings = f"constexpr int NDIM = {ndim}, RUN = {run}, SORTED = {sorted_taps};"
    return terms.source(f"{settings}\n{_network_source(sorted_taps or 1, rank)}", "windows")


def _network_source(count: int, rank: int) -> str:
    """Write just the comparisons that one rank depends on, which compiles several times sooner."""
    needed, lines = {rank}, list[str]()
    for i, j in reversed(list(_sorting_network(count))):
        least = f" k{i} = a < b ? a : b;" * (i in needed)
        greatest = f" k{j} = a < b ? b : a;" * (j in needed)
        if least or greatest:
            lines.append(f"  a = k{i}, b = k{j};{least}{greatest}")
            needed |= {i, j}
    keys = ", ".join(f"k{i} = keys[{i}]" for i in range(count))
    head = ["template <class K> INLINE K network(const K* keys) {", f"  K a, b, {keys};"]
    return "\n".join([*head, *reversed(lines), f"  return k{rank};", "}"])


def _sorting_network(count: int) -> Iterator[tuple[int, int]]:
    """Batcher's odd-even merges."""
    run = 1
    while run < count:
        for gap in [run >> shift for shift in range(run.bit_length())]:
            for i in range(count - gap):
                leads = (i // gap % 2 == 1) == (gap < run)
                if leads and i // (2 * run) == (i + gap) // (2 * run):
                    yield i, i + gap
        run *= 2


class _Lines(NamedTuple):
    """A launch of window_lines.cuh, but for its source."""

    across: bool
    taps: int  # if they are worth unrolling
    blocks: int
    constants: bytes


def _pairs_hold(values: np.ndarray, fill: float) -> bool:
    sizes = np.abs(values[values != 0])
    with np.errstate(over="ignore"):
        holds_fill = float(np.float32(fill)) == fill
    return holds_fill and bool(((sizes > 1 / _PAIRED_RANGE) & (sizes < _PAIRED_RANGE)).all())


def _prepared(
    runtime: Runtime, element: DType, out: Region, window: Window
) -> tuple[_Terms, Window]:
    """Return what the kernel is compiled with, and the window as that kernel takes it."""
    values = window.values
    terms = _Terms(element, out[2].dtype, window.name, window.pairing, values is not None)
    is_single = element == terms.result == FLOAT32 or (window.is_for_single and element.kind == "f")
    wants_pairs = runtime.gpu.has_slow_doubles and is_single and window.name == "sum"
    if wants_pairs and values is not None and _pairs_hold(values, window.fill):
        return terms._replace(in_pairs=True), window._replace(values=as_pairs(values))
    return terms, window


def reduce_windows(runtime: Runtime, source: Region, out: Region, *, window: Window) -> None:
    (terms, window), kernels = _prepared(runtime, source[2].dtype, out, window), runtime.kernels
    if (lines := _lines(out, window)) is None:
        return _in_any_shape(runtime, source, out, window, terms)
    kernel, form = None, (terms, lines.across)
    if lines.taps:
        seconds = _SECONDS_LOOPING * out[2].size
        kernel = runtime.tiers.if_ready(_LINES, lines_source, *form, lines.taps, seconds=seconds)
    kernel = kernel or kernels.function(_LINES, lines_source, *form)
    launch = kernels.launch_of(kernel, lines.blocks, 1, lines.constants)
    return launch.run(struct.pack("q", address_of(source)))


def reduce_fused_windows(
    runtime: Runtime, source: Expression, element: DType, out: Region, window: Window
) -> bool:
    terms, window = _prepared(runtime, element, out, window)
    lines, form = _lines(out, window), flat_form(source, element, "window_lines")
    if lines is None or form is None:
        return False
    seconds = SECONDS_TO_STORE * out[2].size
    kernel = runtime.tiers.if_ready(
        _LINES, lines_source, terms, lines.across, lines.taps, form, seconds=seconds
    )
    if kernel is None:
        return False
    source.order()
    launch = runtime.kernels.launch_of(kernel, lines.blocks, 1, lines.constants)
    launch.run_expression(source, 0, 0, 0)
    return True


def _lines(out: Region, window: Window) -> _Lines | None:
    layout, axis, count = out[2], window.line, len(window.steps)
    if axis is None or layout.size <= SMALL or count > _MOST_TAPS:
        return None
    length, inner = layout.shape[axis], math.prod(layout.shape[axis + 1 :])
    if length < max(count, _SHORTEST_LINE) or max(length, inner) > _LONGEST_LINE:
        return None
    cuts = blocks_for(length, _SEGMENT)
    segments = layout.size // length * cuts
    taps = count, -window.steps.item(0, axis), BORDERS.index(window.border)
    integers = address_of(out), length, inner, cuts, segments, *taps
    values = b"" if window.values is None else window.values.tobytes()
    constants = struct.pack(
        f"8q2d{8 * _MOST_TAPS}s", *integers, window.fill, window.divisor, values
    )
    unrolls = count <= _MOST_UNROLLED and layout.size >= _LEAST_UNROLLED_SIZE
    return _Lines(inner >= _NARROWEST_ACROSS, count * unrolls, blocks_for(segments, 32), constants)


def _merged(shape: Shape, steps: np.ndarray) -> tuple[Shape, np.ndarray]:
    """Join neighbouring axes that no tap moves along."""
    moving, lengths, kept = np.count_nonzero(steps, 0).tolist(), list[int](), list[int]()
    for axis, length in enumerate(shape):
        if axis and not (moving[axis] or moving[axis - 1]):
            lengths[-1] *= length
        else:
            lengths.append(length)
            kept.append(axis)
    padding = max(_LEAST_NDIM - len(kept), 0)
    padded = np.zeros((len(steps), padding + len(kept)), np.int64)
    padded[:, padding:] = steps[:, kept]
    return (*[1] * padding, *lengths), padded


class _Walk(NamedTuple):
    """How windows.cuh goes over an array."""

    table: np.ndarray  # of its Taps
    ndim: int
    bounds: tuple[int, ...]  # its Arguments, from `first` to `slab`
    interior_blocks: int
    edge_blocks: int


@lru_cache(64)
def _walk(whole: Shape, step_bytes: bytes, value_bytes: bytes | None, run: int) -> _Walk:
    shape, steps = _merged(whole, np.frombuffer(step_bytes, np.int64).reshape(-1, len(whole)))
    size, ndim = math.prod(shape), len(shape)
    table = np.zeros((len(steps), 2 + ndim), np.int64)
    table[:, 0], table[:, 2:] = steps @ packed_strides(shape, 1), steps
    if value_bytes is not None:
        table[:, 1] = np.frombuffer(value_bytes, np.int64)

    before = (-steps.min(0, initial=0)).tolist()
    inside = (shape - steps.max(0, initial=0) - before).tolist()
    first, end = -int(table[:, 0].min(initial=0)), size - int(table[:, 0].max(initial=0))
    has_interior = min(inside) > 0 and end - first >= BLOCK * run
    if not has_interior:
        inside = [0] * ndim
    slabs = [
        math.prod([*inside[:axis], shape[axis] - inside[axis], *shape[axis + 1 :]])
        for axis in range(ndim)
    ]
    blocks = has_interior * blocks_for(end - first, BLOCK * run), blocks_for(sum(slabs))
    return _Walk(table, ndim, (first, end, *shape, *before, *inside, *slabs), *blocks)


def _in_any_shape(
    runtime: Runtime, source: Region, out: Region, window: Window, terms: _Terms
) -> None:
    count, run = len(window.steps), 1 if window.name == "rank" else _RUN
    values = None if window.values is None else window.values.tobytes()
    walk = _walk(source[2].shape, window.steps.tobytes(), values, run)
    key_bytes = count * max(terms.element.itemsize, 4)
    is_sorted = window.name == "rank" and source[2].size > SMALL and key_bytes <= _MOST_SORTED_BYTES
    form = terms, walk.ndim, run, count * is_sorted, window.rank * is_sorted
    taps = uploaded(runtime, walk.table)
    integers = [address_of(source), address_of(out), taps.ptr, count, window.rank]
    integers += [BORDERS.index(window.border), *walk.bounds]
    for name, blocks in ("xp_windows", walk.interior_blocks), ("xp_window_edges", walk.edge_blocks):
        if blocks:
            kernel = runtime.kernels.function(name, windows_source, *form)
            launch_with_floats(runtime, kernel, blocks, integers, (window.fill, window.divisor))
