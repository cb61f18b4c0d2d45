"""Runs the rows of table/ on bfloat16, where NumPy is no oracle: its sums drift, and its `nansum`
keeps NaN. So NumPy is given float16, with values that both dtypes hold, and we must do as it does.
"""

import os
import re
import warnings

import numpy as np
import pytest

import xp_cuda as xp
from tests.differential import test_large_inputs as large
from tests.differential.case import all_cases
from tests.differential.running import ARRANGEMENTS, INDEX, SPECIAL, program_of
from tests.oracle import BFLOAT16, sample

# What depends on the format itself, which tests/core/test_bfloat16.py compares with ml_dtypes.
OWN = re.compile(
    r"hash\(|nextafter|spacing|nan_to_num|float_power|degrees|radians|histogram"
    r"|unique\(a, axis"  # NumPy puts a row of float16 that starts with NaN first
)
CASES = [case for case in all_cases() if "f" in case.kinds and not OWN.search(case.source)]
each_case = pytest.mark.parametrize("case", CASES, ids=lambda case: case.source)


def assert_alike(actual, expected, ulps):
    if isinstance(expected, tuple | list):
        for pair in zip(actual, expected, strict=True):
            assert_alike(*pair, ulps)
        return
    actual, expected = actual.get(), np.asarray(expected)
    assert actual.shape == expected.shape
    assert actual.dtype == (BFLOAT16 if expected.dtype == np.float16 else expected.dtype)
    actual, expected = actual.astype(complex), expected.astype(complex)
    scale = np.abs(expected).max(initial=1, where=np.isfinite(expected))
    with np.errstate(all="ignore"):
        np.testing.assert_allclose(actual, expected, atol=ulps * 2.0**-7 * scale)


def check_like_float16(case, view, a, b):
    program = program_of(case, view)
    theirs = [a.astype("float16"), b.astype("float16"), INDEX.copy()]
    ours = [xp.asarray(a, BFLOAT16), xp.asarray(b, BFLOAT16), xp.asarray(INDEX)]
    try:
        with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
            expected = program(np, *theirs)
    except (TypeError, ValueError, IndexError, OverflowError):
        return
    actual = program(xp, *ours)
    if expected is not None:
        assert_alike(actual, expected, 2)
    assert_alike(ours, theirs, 2)


def pair_of(shape):
    return [np.round(sample(shape, seed=seed) * 8) / 8 for seed in (0, 1)]


@each_case
def test_does_as_float16(case):
    for name in ("matrix", "vector"):
        shape, view = ARRANGEMENTS[name]
        check_like_float16(case, view, *pair_of(shape))
    if case.special:
        special = np.array(SPECIAL)
        check_like_float16(case, lambda x: x, special, special[::-1])


@pytest.mark.tier(os.environ.get("XP_CUDA_TIER") or "compiled")
@pytest.mark.parametrize(
    "case",
    [
        pytest.param(case, id=case.source, marks=[pytest.mark.large] * (k % 10 != 1))
        for k, case in enumerate(CASES)
        if "unwrap" not in case.source  # whose corrections add up an error of eight bits
    ],
)
def test_does_as_float16_above_the_small_kernels(case):
    for name in ("square", "vector"):
        shape_for, view = large.ARRANGEMENTS[name]
        size = large.fitting_size(1 << 15, case, name, "float16")
        check_like_float16(case, view, *large.arrays_of(shape_for(size), "float16")[:2])
