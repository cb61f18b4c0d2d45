"""Philox 4x32-10 and the draws that come straight from it, as in kernels/ops/random.cuh."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

_LOW = 0xFFFFFFFF
_CHUNK = 1 << 13  # keeps the temporaries of ten rounds in cache


@dataclass(frozen=True)
class Cells:
    """Some elements, each with its own sequence of blocks."""

    positions: np.ndarray
    key: int
    stream: int

    def __getitem__(self, chosen: Any) -> "Cells":
        return Cells(self.positions[chosen], self.key, self.stream)

    def bits(self, turn: int) -> tuple[Any, Any]:
        positions = self.positions.astype(np.uint64)
        a, b = positions & _LOW, positions >> 32
        c: Any = np.uint64(turn)
        d: Any = np.uint64(self.stream)
        for step in range(10):
            from_a, from_c = a * 0xD2511F53, c * 0xCD9E8D57
            a = (from_c >> 32) ^ b ^ ((self.key + step * 0x9E3779B9) & _LOW)
            c = (from_a >> 32) ^ d ^ (((self.key >> 32) + step * 0xBB67AE85) & _LOW)
            b, d = from_c & _LOW, from_a & _LOW
        return b << 32 | a, d << 32 | c

    def uniforms(self, turn: int) -> list[Any]:
        return [(word >> 11 | 1) * 2.0**-53 for word in self.bits(turn)]

    def normal(self, turn: int) -> Any:
        u, v = self.uniforms(turn)
        return np.sqrt(-2 * np.log(u)) * np.cos(np.pi * v)


def as_operation(sampler: Callable[..., Any]) -> Callable[..., Any]:
    """Turn a function of cells and 1-D parameters into an operation that broadcasts."""

    def operation(positions: Any, key: Any, stream: Any, *parameters: Any) -> Any:
        operands = np.broadcast_arrays(positions, *parameters)
        positions, *flat = [operand.reshape(-1) for operand in operands]
        cells = Cells(positions, int(key), int(stream))
        chunks = [slice(start, start + _CHUNK) for start in range(0, positions.size, _CHUNK)]
        parts = [sampler(cells[chunk], *[x[chunk] for x in flat]) for chunk in chunks]
        return np.concatenate(parts).reshape(operands[0].shape)

    return operation


def first_accepted(attempt: Callable[..., Any], cells: Cells, *parameters: Any) -> Any:
    """Repeat `attempt(cells, turn, *parameters) -> (values, rejected)` for the rejected cells."""
    result, rejected = attempt(cells, 0, *parameters)
    left = np.flatnonzero(rejected)
    for turn in itertools.count(1):
        if not left.size:
            return result
        result[..., left], rejected = attempt(cells[left], turn, *[x[left] for x in parameters])
        left = left[rejected]


def _normal_float32(cells: Cells) -> Any:
    first, second = cells.bits(0)
    u = (first | 1).astype(np.float32) * 2.0**-64
    v = (second >> 40 | 1).astype(np.float32) * 2.0**-24
    return np.sqrt(-2 * np.log(u)) * np.cos(np.pi * v)


def _high_product(x: Any, y: Any) -> Any:
    middle = (x >> 32) * (y & _LOW) + ((x & _LOW) * (y & _LOW) >> 32)
    carry = (x & _LOW) * (y >> 32) + (middle & _LOW)
    return (x >> 32) * (y >> 32) + (middle >> 32) + (carry >> 32)


def _below(cells: Cells, turn: int, count: Any) -> tuple[Any, Any]:
    word = cells.bits(turn)[0]
    rejected = word * count < -count % np.maximum(count, 1)
    return np.where(count == 0, word, _high_product(word, count)), rejected


DIRECT_SAMPLERS: dict[str, Callable[..., Any]] = {
    "bits": lambda cells: cells.bits(0)[0],
    "exponential_float32": lambda cells: -np.log(cells.uniforms(0)[0]),
    "float32": lambda cells: (cells.bits(0)[0] >> 40) * 2.0**-24,
    "float64": lambda cells: (cells.bits(0)[0] >> 11) * 2.0**-53,
    "integer": lambda cells, low, high: low + first_accepted(_below, cells, high - low + 1),
    "normal_float32": _normal_float32,
    "normal_float64": lambda cells: cells.normal(0),
    "open": lambda cells: cells.uniforms(0)[0],
}
