"""Passing floats and tables to hand-written kernels."""

import struct
from collections.abc import Sequence

import numpy as np

from xp_cuda._backends.cuda.runtime.launches import Kernel
from xp_cuda._backends.cuda.runtime.parts import Runtime
from xp_cuda._core.backend import Memory


def launch_with_floats(
    runtime: Runtime, kernel: Kernel, blocks: int, integers: Sequence[int], floats: Sequence[float]
) -> None:
    """Launch a kernel whose argument is a struct of 64-bit integers and pointers, then doubles."""
    arguments = struct.pack(f"{len(integers)}q{len(floats)}d", *integers, *floats)
    runtime.kernels.launch_of(kernel, blocks, 1, b"").run(arguments)


def as_pairs(values: np.ndarray) -> np.ndarray:
    """Return doubles whose bytes are those of a `Pair<f32>` of twofold.cuh, for each value."""
    with np.errstate(all="ignore"):
        high = np.asarray(values, np.float32)
        return np.stack([high, values - high], 1, dtype=np.float32).view(np.float64).ravel()


def uploaded(runtime: Runtime, table: np.ndarray) -> Memory:
    memory = runtime.pool.allocate(table.nbytes)
    runtime.transfers.upload(table, memory)
    return memory
