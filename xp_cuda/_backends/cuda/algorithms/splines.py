"""Drives splines.cuh."""

import math

import numpy as np

from xp_cuda._backends.cuda.algorithms.arguments import as_pairs, launch_with_floats
from xp_cuda._backends.cuda.algorithms.windows import BORDERS
from xp_cuda._backends.cuda.codegen.source import c_type
from xp_cuda._backends.cuda.runtime.compiler import header, headers
from xp_cuda._backends.cuda.runtime.launches import BLOCK, blocks_for
from xp_cuda._backends.cuda.runtime.parts import Runtime
from xp_cuda._core.backend import Region, address_of
from xp_cuda._core.dtypes import FLOAT32, FLOAT64, DType
from xp_cuda._core.images import Spline
from xp_cuda._core.layout import Shape, packed_strides

_BEYONDS = ("extend", "fill", "fold", "cycle")  # as in splines.cuh
_RUN = 4  # likewise
_LONGEST_IN_PAIRS = 1 << 22  # so that a float32 holds each index, and each half
_FURTHEST, _LEAST_LENGTH = 4, 256  # a coordinate's terms may sum to so many of the image's lengths
_EXACT_STEP = 2.0**-10  # that far, pairs hold every sum of products of its multiples


def spline_source(
    element: DType,
    result: DType,
    coordinate: DType | None,
    order: int,
    axes: int,
    ndim: int,
    fills: bool,
    in_pairs: bool = False,
) -> str:
    settings = (
        f"typedef {c_type(element)} T; typedef {c_type(result)} Out;\n"
        f"typedef {c_type(FLOAT64 if coordinate is None else coordinate)} Coordinate;\n"
        f"constexpr int ORDER = {order}, AXES = {axes}, NDIM = {ndim};\n"
        f"constexpr bool MAPPED = {coordinate is not None:d}, FILLS = {fills:d};\n"
        f"#define IN_PAIRS {in_pairs:d}"
    )
    return "\n".join([header("types"), settings, headers("splines")])


def _patch_bits(rows: int, columns: int) -> tuple[int, int]:
    """Return log2 of the widths of a warp's patch and a block's: 8 and 32, if the shape allows."""
    row_bits, column_bits = (rows - 1).bit_length(), (columns - 1).bit_length()
    warp = min(max(3, 5 - row_bits), column_bits)
    return warp, min(max(5, 8 - row_bits), column_bits, warp + 3)


def _pairs_for(spline: Spline, own: Shape, shape: Shape) -> np.ndarray | None:
    """Return each axis's start and exactness, unless its coordinates need a double's digits."""
    if max(*own, *shape) > _LONGEST_IN_PAIRS:
        return None
    with np.errstate(all="ignore"):
        reach = abs(spline.offset) + abs(spline.matrix) @ (abs(spline.lead) + shape)
    if not reach.max() <= _FURTHEST * max(*own, _LEAST_LENGTH):
        return None
    terms = np.column_stack([spline.offset, spline.matrix, spline.lead * (spline.matrix != 0)])
    is_exact = (terms % _EXACT_STEP == 0).all(1)
    return np.array([spline.margin + spline.offset + spline.matrix @ spline.lead, is_exact])


def resample(runtime: Runtime, source: Region, out: Region, *at: Region, spline: Spline) -> None:
    own, shape = source[2].shape, out[2].shape
    strides = packed_strides(own, source[2].dtype.itemsize)
    carried = [0] * len(shape)
    for axis in set(range(len(own))) - set(spline.axes):
        carried[axis] = strides[axis]
    lead, matrix = spline.lead.tolist(), spline.matrix.tolist()
    if len(shape) == 1:
        shape, carried, lead = (1, *shape), [0, *carried], [0.0, *lead]
        matrix = [[0.0, *row] for row in matrix]
    warp_bits, block_bits = _patch_bits(*shape[-2:])
    patch = _RUN * BLOCK >> block_bits, 1 << block_bits
    blocks = (*shape[:-2], *map(blocks_for, shape[-2:], patch))

    dtypes = source[2].dtype, out[2].dtype, at[0][2].dtype if at else None
    form = *dtypes, spline.order, len(spline.axes), len(shape), spline.border == "constant"
    integers = [address_of(source), address_of(out), address_of(at[0]) if at else 0]
    integers += [BORDERS.index(spline.border), _BEYONDS.index(spline.beyond), out[2].size]
    integers += [warp_bits, block_bits, *shape, *blocks, *carried]
    integers += [each[axis] for each in (own, strides) for axis in spline.axes]
    floats = [spline.fill, spline.margin, *lead, *spline.offset.tolist()]
    floats += [entry for row in matrix for entry in row]
    lasts = [own[axis] - 1 for axis in spline.axes]
    floats += lasts + [
        last - spline.order // 2 if source[2].nbytes < 2**32 else 0 for last in lasts
    ]
    is_single = dtypes[0].kind == "f" and dtypes[1] == FLOAT32 and source[2].nbytes < 2**32
    wants_pairs = runtime.gpu.has_slow_doubles and is_single
    pairs = _pairs_for(spline, own, out[2].shape) if wants_pairs else None
    if pairs is not None:
        start, is_exact = pairs
        values = np.concatenate([start, *matrix, lasts, [spline.fill], is_exact])
        floats += as_pairs(values).tolist()
    kernel = runtime.kernels.function("xp_spline", spline_source, *form, pairs is not None)
    launch_with_floats(runtime, kernel, math.prod(blocks), integers, floats)
