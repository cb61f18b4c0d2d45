"""Recursive filters, in parallel along a line as well as across lines.

A long line is cut into chunks. One pass finds the state that each chunk would leave if it began
at rest, a tree of matrix products carries those along the line, and a second pass runs each chunk
from its true state.

The matrices are powers of the filter's transition. Those of a narrow filter are huge, and their
products with a state cancel. So they are found to many digits, and applied in twice the precision
of a float: carrying a state then adds no more error than a step of the filter does.
"""

import decimal
import math
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from xp_cuda._core.array import ndarray
from xp_cuda._core.backend import MAX_CARRIED_BYTES
from xp_cuda._core.convert import contiguous, copied, from_host
from xp_cuda._core.dtypes import FLOAT64, DType
from xp_cuda._core.layout import packed
from xp_cuda._core.primitives import constant, new_array, run, run_fused
from xp_cuda._core.views import backend_of

_SHORT_LINE = 512  # samples, up to which a line is not cut
_SHORTEST_CHUNK = 64
_ENOUGH_CHUNKS = 1 << 16  # to fill a GPU
_RADIX = 32  # of the tree
_MAX_GROWTH = 1e100  # past which a power could overflow where the filter does not
_PRECISION = decimal.Context(prec=76, Emax=9999, Emin=-9999, traps=[])
_exact = np.vectorize(decimal.Decimal.from_float, [object])


def recur(
    x: ndarray,
    sections: ArrayLike,
    axis: int,
    dtype: DType,
    initial: ndarray | None = None,
    reverse: bool = False,
) -> tuple[ndarray, ndarray]:
    """Return the output of a cascade of filters as `dtype`, and its last state.

    `sections` is on the host, and is described at `Backend.recur`. A state has the shape of `x`
    without `axis`, and then an axis of each section's delays in turn. It is in double precision.
    """
    working, backend = np.promote_types(dtype, FLOAT64), backend_of(x)
    cascade = np.ascontiguousarray(sections, working)
    before, length, after = x.shape[:axis], x.shape[axis], x.shape[axis:][1:]
    order = cascade.shape[2] - 1
    layout = packed((*before, *after, len(cascade) * order), working)
    state = constant(backend, layout, 0) if initial is None else copied(initial, layout)
    if not x.size:
        return new_array(backend, packed(x.shape, dtype)), state
    at_once = max(MAX_CARRIED_BYTES // 2 // (order * working.itemsize), 1)
    if len(cascade) > at_once:
        split = at_once * order
        x, early = recur(x, cascade[:at_once], axis, working, state[..., :split], reverse)
        y, late = recur(x, cascade[at_once:], axis, dtype, state[..., split:], reverse)
        state[..., :split], state[..., split:] = early, late
        return y, state
    outer, inner = math.prod(before), math.prod(after)
    if not after and abs(x.strides[-1]) != x.itemsize and outer > 1:
        x = contiguous(x)
    y = new_array(backend, packed(x.shape, dtype))
    source, target = (z.reshape(outer, length, inner)[:, :: -1 if reverse else 1] for z in (x, y))
    last = _run_lines(x, source, target, cascade, state.reshape(outer, 1, inner, -1))
    return y, last.reshape(state.shape)


def _run_lines(
    whole: ndarray, x: ndarray, out: ndarray, cascade: np.ndarray, state: ndarray
) -> ndarray:
    """Fill `out` from `x`, a view of `whole`. Return the last state: the first is overwritten."""

    def run_pass(states: ndarray, chunk: int, writing: bool) -> None:
        if not run_fused("recur_fused", whole, sections, states, out, chunk=chunk, writing=writing):
            run("recur", x, sections, states, out, chunk=chunk, writing=writing)

    backend, (outer, length, inner) = backend_of(x), x.shape
    sections = from_host(cascade, backend)
    chunk = max(1 << (x.size // _ENOUGH_CHUNKS).bit_length() >> 1, _SHORTEST_CHUNK)
    chunks, powers = -(-length // chunk), None
    if length > max(_SHORT_LINE, 2 * chunk) and state[0, 0, 0].nbytes <= MAX_CARRIED_BYTES:
        levels = -(-(chunks - 1).bit_length() // (_RADIX.bit_length() - 1))
        powers = _powers(cascade.tobytes(), cascade.shape, cascade.dtype, chunk, levels)
    if powers is None:
        run_pass(state, length, writing=True)
        return state
    states = constant(backend, packed((outer, chunks, inner, state.shape[3]), state.dtype), 0)
    run_pass(states, chunk, writing=False)
    _carry(from_host(powers, backend), states.view(FLOAT64), state.view(FLOAT64))
    run_pass(states, chunk, writing=True)
    return states[:, -1].copy()


def _carry(powers: ndarray, terms: ndarray, start: ndarray) -> None:
    """Replace what each chunk adds to the state with the state before that chunk."""
    outer, length, *rest = terms.shape
    if length > _RADIX:
        totals = constant(
            backend_of(terms), packed((outer, -(-length // _RADIX), *rest), FLOAT64), 0
        )
        run("carry", powers[0], terms, totals, run=_RADIX, spread=False)
        _carry(powers[1:], totals, start)
        start = totals
    run("carry", powers[0], terms, start, run=_RADIX, spread=True)


@lru_cache(64)
def _powers(
    data: bytes, shape: tuple[int, ...], dtype: DType, chunk: int, levels: int
) -> np.ndarray | None:
    """Return the transition over a node of each level, as floats and their remainders.

    Return None for a filter so unstable that it must run in order.
    """
    powers, span = [], 1
    with decimal.localcontext(_PRECISION), np.errstate(all="ignore"):
        matrix = _transition(np.frombuffer(data, dtype).reshape(shape))
        for level in range(levels):
            while span < chunk * _RADIX**level:
                matrix, span = matrix @ matrix, 2 * span
            high = matrix.astype(float)
            if not np.abs(high).max() < _MAX_GROWTH:
                return None
            powers.append((high, (matrix - _exact(high)).astype(float)))
    return np.array(powers)


def _transition(cascade: np.ndarray) -> np.ndarray:
    """Return the matrix of one step with no input. A complex delay counts as two real ones."""
    real, imag = cascade.real, cascade.imag
    blocks = np.array([[real, -imag], [imag, real]] if cascade.dtype.kind == "c" else [[real]])
    weights = _exact(np.moveaxis(blocks, (0, 1), (-2, -1)))
    parts = len(blocks)
    size = len(cascade) * (cascade.shape[2] - 1) * parts
    delays = _exact(np.eye(size)).reshape(len(cascade), -1, parts, size)
    value, rows = _exact(np.zeros((parts, size))), []
    for (forward, back), z in zip(weights, delays, strict=True):
        fed = forward @ value
        fed[:-1] += z
        value = fed[0]
        rows.append(fed[1:] - back[1:] @ value)
    return np.reshape(rows, (size, size))
