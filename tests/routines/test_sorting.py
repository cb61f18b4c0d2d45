import math

import numpy as np
import pytest

import xp_cuda as xp
from tests.oracle import DTYPES, agree, assert_same, sample, special_values
from xp_cuda._core.device import backend_for


@pytest.mark.parametrize("dtype", DTYPES)
def test_special_values(dtype):
    a = np.random.default_rng(0).permutation(np.tile(special_values(dtype), 30))
    agree(lambda np, a: (np.sort(a, stable=True), np.argsort(a, stable=True)), a)
    agree(lambda np, a: np.searchsorted(np.sort(a), a), a)


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int64", "float32", "complex128"])
def test_descending_is_stable_with_nan_last(dtype):
    a = np.random.default_rng(0).permutation(np.tile(special_values(dtype), 200)[:6000])

    def key(position):
        z = complex(a[position]) if a.dtype.kind in "fc" else int(a[position])
        nans = [math.isnan(z.real), math.isnan(z.imag)]
        return *nans, *[
            0 if nan else -part for nan, part in zip(nans, (z.real, z.imag), strict=True)
        ]

    order = np.array(sorted(range(a.size), key=key))
    assert_same(xp.argsort(a, descending=True), order)
    assert_same(xp.sort(a, descending=True), a[order])


@pytest.mark.parametrize("axis", [0, 1, 2, 3, None])
def test_any_axis(axis):
    a = sample((7, 300, 2, 50), "int16")
    agree(lambda np, a: (np.sort(a[::-1], axis), np.argsort(a.T, axis, stable=True)), a)


@pytest.mark.parametrize("size", [1_000_003, pytest.param(9_000_003, marks=pytest.mark.gpu)])
def test_millions_of_values(size):
    agree(lambda np, a: (np.sort(a), np.argsort(a, stable=True)), sample(size, "float32"))


def test_in_place():
    agree(lambda np, a: a[:, ::2].sort(0), sample((5, 4)))


@pytest.mark.kernels
@pytest.mark.parametrize("function", [xp.sort, xp.argsort])
def test_scratch_is_about_twice_the_data_at_most(function, monkeypatch):
    backend, levels = backend_for(None), []
    a = xp.asarray(sample(50_000, "float32"))
    launch = backend.launch
    monkeypatch.setattr(
        backend, "launch", lambda *args: (levels.append(backend.bytes_in_use), launch(*args))
    )
    result = function(a)
    assert max(levels) - backend.bytes_in_use <= 2.01 * a.nbytes
    assert result.shape == a.shape


def test_each_nan_is_unique():
    values, counts = xp.unique_counts(xp.asarray([np.nan, 0.0, 1, np.nan, -0.0]))
    assert_same([values, counts], [np.array([0, 1, np.nan, np.nan]), np.array([2, 1, 1, 1])])


def test_isin_is_exact_across_signedness():
    agree(
        lambda np, a, b: np.isin(a, b),
        np.array([-1, 2**62, 2**62 + 1]),
        np.array([2**62, 2**64 - 1], "uint64"),
    )
