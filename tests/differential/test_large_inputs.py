"""Runs each row of table/ above the sizes at which the code changes path."""

import math
import os
import tracemalloc
import warnings

import numpy as np
import pytest

from tests.differential.case import all_cases
from tests.differential.running import INDEX, dtypes_of, program_of
from tests.oracle import LARGEST, check, sample
from xp_cuda._backends.cuda.codegen import geometry

pytestmark = pytest.mark.tier(os.environ.get("XP_CUDA_TIER") or "compiled")
each_case = pytest.mark.parametrize("case", all_cases(), ids=lambda case: case.source)

# For a number of elements, a shape of more than that, and the view of it that the call is given.
# Rows that are written for a 3 x 4 matrix fit the wide one or the tall one.
ARRANGEMENTS = {
    "square": (lambda n: (math.isqrt(n) + 1, math.isqrt(n) // 4 * 4 + 4), lambda x: x),
    "vector": (lambda n: (n + 2,), lambda x: x),
    "wide": (lambda n: (3, n // 3 + 2), lambda x: x),
    "tall": (lambda n: (n // 4 + 1, 4), lambda x: x),
    "reversed": (lambda n: (math.isqrt(n) + 1, 2 * math.isqrt(n) + 4), lambda x: x[::-1, ::-2]),
    "fortran": (lambda n: (math.isqrt(n) + 2, 1, math.isqrt(n) + 1), lambda x: x.T),
}


def arrays_of(shape, dtype):
    """Floats have few bits, so that NumPy's long sums are exact, and its products finite."""
    pair = [sample(shape, dtype, seed) for seed in (0, 1)]
    steps, divisor = {"float16": (2, 2), "complex128": (32, 64)}.get(dtype, (32, 32))
    return *[np.round(x * steps) / divisor if x.dtype.kind in "fc" else x for x in pair], INDEX


def peak_bytes(program, arrays):
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        tracemalloc.start()
        try:
            program(np, *arrays)
        except (TypeError, ValueError, IndexError, OverflowError):
            pass
        finally:
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
    return peak


def fitting_size(size, case, arrangement, dtype):
    shape_for, view = ARRANGEMENTS[arrangement]
    program, size = program_of(case, view), min(size, case.most)
    if size > 2048 and peak_bytes(program, arrays_of(shape_for(2048), dtype)) > 1 << 20:
        return 2 * math.isqrt(size)  # the result grows as the square, and it is large enough
    return size


def check_above(size, case, arrangement, dtype):
    shape_for, view = ARRANGEMENTS[arrangement]
    program, size = program_of(case, view), fitting_size(size, case, arrangement, dtype)
    print(arrangement, dtype, shape_for(size))
    ulps = 4 * case.ulps  # NumPy's own error, when it adds thousands of rounded terms in order
    check(program, *arrays_of(shape_for(size), dtype), ulps=ulps, scale=LARGEST)


@each_case
def test_above_the_small_kernels(case):
    main, *others = dtypes_of(case)
    for arrangement in ARRANGEMENTS:
        check_above(1 << 15, case, arrangement, main)
    for dtype in others:
        check_above(1 << 15, case, "square", dtype)


@each_case
@pytest.mark.large
@pytest.mark.parametrize("size", [1 << 20, 1 << 23])
def test_above_the_thresholds_of_gathers_selections_tallies_and_stores(case, size):
    for arrangement in ("square", "vector"):
        check_above(size, case, arrangement, dtypes_of(case)[0])


@each_case
@pytest.mark.large
def test_with_64_bit_indices(case, monkeypatch):
    monkeypatch.setattr(geometry, "_NARROW_LIMIT", geometry.SMALL)
    check_above(geometry.SMALL, case, "square", dtypes_of(case)[0])
