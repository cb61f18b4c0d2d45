"""Sample data, and comparison with NumPy."""

import os
import signal
import subprocess
import sys
import warnings
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import xp_cuda as xp
from xp_cuda._core.device import backend_for
from xp_cuda._engine import SETTINGS

INTEGERS = ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
FLOATS = ["float16", "float32", "float64"]
COMPLEXES = ["complex64", "complex128"]
DTYPES = ["bool", *INTEGERS, *FLOATS, *COMPLEXES]
BFLOAT16 = np.dtype(ml_dtypes.bfloat16)
ROOT = Path(__file__).parent.parent
LARGEST = "the largest value"  # a `scale`, for long sums, whose errors follow their partial sums
CHILD_SECONDS = 200  # less than a test's own limit, in pyproject.toml


def sample(shape, dtype="float64", seed=0):
    """Return small values, with repeats among the integers."""
    rng, dtype = np.random.default_rng(seed), np.dtype(dtype)
    if dtype.kind in "biu":
        low, high = {"b": (0, 2), "i": (-9, 10), "u": (0, 19)}[dtype.kind]
        return np.asarray(rng.integers(low, high, shape), dtype)
    values = rng.standard_normal(shape)
    return np.asarray(
        values + 1j * rng.standard_normal(shape) if dtype.kind == "c" else values, dtype
    )


def special_values(dtype):
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.kind in "iu":
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
        values = {low, low + 1, -7, -2, -1, 0, 1, 2, 3, 7, 8, 31, 32, 64, high - 1, high}
        return np.array(sorted(value for value in values if value >= low), dtype)
    info = np.finfo(dtype)
    if dtype.kind != "c":
        sizes = [
            0,
            info.smallest_subnormal,
            info.tiny,
            0.1,
            0.5,
            1,
            1.5,
            2,
            2.5,
            3,
            10,
            700,
            info.max,
            np.inf,
        ]
        return np.array([*sizes, *[-float(size) for size in sizes], np.nan], dtype)
    parts = [0.0, -0.0, 1e-3, 0.5, -0.5, 1.0, -1.0, 2.5, -30.0, np.inf, -np.inf, np.nan]
    return np.array([complex(re, im) for re in parts for im in parts], dtype)


def assert_same(actual, expected, ulps=0, scale=0.0):
    """Compare shape, dtype and values: exactly, or to `ulps` of each value plus `scale`."""
    if isinstance(expected, tuple | list):
        assert len(actual) == len(expected)
        for pair in zip(actual, expected, strict=True):
            assert_same(*pair, ulps, scale)
        return
    assert isinstance(actual, xp.ndarray)
    actual, expected = actual.get(), np.asarray(expected)
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    dtype = expected.dtype
    if dtype == BFLOAT16:  # in which NumPy's assertions do not know a NaN
        with np.errstate(invalid="ignore"):
            actual, expected = actual.astype("float32"), expected.astype("float32")
    if not ulps or expected.dtype.kind not in "fc":
        np.testing.assert_array_equal(actual.real, expected.real)
        np.testing.assert_array_equal(actual.imag, expected.imag)
        return
    if scale is LARGEST:
        scale = float(np.abs(expected).max(initial=1, where=np.isfinite(expected)))
    info = np.finfo(dtype)
    tolerance = ulps * float(info.eps)
    floor = ulps * float(info.smallest_subnormal) + tolerance * scale
    wide = np.promote_types(expected.dtype, "float64")
    with np.errstate(all="ignore"):
        np.testing.assert_allclose(actual.astype(wide), expected.astype(wide), tolerance, floor)


def check(program, *arrays, ulps=0, scale=0.0):
    """Run `program(namespace, *arrays)` on both libraries: same result, side effects or error."""
    ours, theirs = [xp.asarray(x) for x in arrays], [np.array(x) for x in arrays]
    try:
        with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
            expected = program(np, *theirs)
    except (TypeError, ValueError, IndexError, OverflowError) as error:
        public = next(kind for kind in type(error).__mro__ if "._" not in kind.__module__)
        with pytest.raises(public):
            program(xp, *ours)
        assert_same(ours, list(arrays))
        return False
    actual = program(xp, *ours)
    if expected is not None:
        assert_same(actual, expected, ulps, scale)
    assert_same(ours, theirs, ulps, scale)
    return True


def agree(program, *arrays, **tolerances):
    """Like `check`, for a program that must succeed."""
    assert check(program, *arrays, **tolerances), "NumPy raised an error"


def refuse(program, *arrays):
    """Like `check`, for a program that must fail."""
    assert not check(program, *arrays), "NumPy raised no error"


def kernels_run_by(action):
    """Count with the tape off: it would make one kernel of any number of small ones.

    A scan's stand-in would make two of one, so the tier is the compiled one.
    """
    xp.synchronize()
    before = xp.counters().kernels
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(SETTINGS, "tape", False)
        patch.setattr(SETTINGS, "tier", "compiled")
        action()
    return xp.counters().kernels - before


def run_python(*arguments, **environment):
    """Run Python on this checkout. A variable given as None is unset."""
    path = os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))
    merged = os.environ | {"PYTHONPATH": path} | environment
    merged = {name: str(value) for name, value in merged.items() if value is not None}
    command, pipe = [sys.executable, "-X", "faulthandler", *arguments], subprocess.PIPE
    with subprocess.Popen(command, env=merged, stdout=pipe, stderr=pipe, text=True) as child:
        try:
            output = child.communicate(timeout=CHILD_SECONDS)
        except subprocess.TimeoutExpired:
            child.send_signal(signal.SIGABRT)  # so that it prints its stacks
            pytest.fail(f"still running after {CHILD_SECONDS} s:\n{child.communicate()[1]}")
    return subprocess.CompletedProcess(command, child.returncode, *output)


def forget_plans(monkeypatch):
    """For a test that changes what the planner would decide."""
    backend = backend_for(None)
    monkeypatch.setattr(backend, "plans", {})
    monkeypatch.setattr(backend._scans, "_plans", {})
