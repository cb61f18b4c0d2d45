import numpy as np
import pytest

import xp_cuda as xp
from tests.oracle import DTYPES, agree, assert_same, check, refuse, sample


@pytest.mark.parametrize("dtype", [None, *DTYPES])
def test_constants(dtype):
    agree(lambda np: (np.zeros((2, 3), dtype), np.ones(2, dtype), np.full((), 1, dtype)))
    agree(lambda np: (np.eye(3, 4, -1, dtype), np.identity(2, dtype), np.eye(0, dtype=dtype)))
    assert xp.empty((2, 0), dtype).dtype == xp.empty_like([1.0], dtype).dtype == np.dtype(dtype)


@pytest.mark.parametrize("shape", [-1, (2, -1), 2.0, (2, None), (1,) * 65])
def test_bad_shapes(shape):
    refuse(lambda np: np.zeros(shape))


@pytest.mark.parametrize(
    "bounds",
    [(5,), (0,), (3, -4, -2), (0.5, 4), (0, 1, 0.1), (1, 2, 5), (1, 0), (2**60, 2**60 + 4)],
)
@pytest.mark.parametrize("dtype", [None, "int64", "float32", "complex128"])
def test_arange(bounds, dtype):
    agree(lambda np: np.arange(*bounds, dtype=dtype))


def test_arange_refuses():
    refuse(lambda np: np.arange(0, float("nan")))
    refuse(lambda np: np.arange(5, dtype=bool))
    with pytest.raises(ZeroDivisionError):
        xp.arange(0, 1, 0)


@pytest.mark.parametrize(
    "ends", [(0, 1), (2.5, -7), (1, 1), (np.float32(0), 3), (1j, 2), ([0, 1], 5)]
)
@pytest.mark.parametrize("num", [-1, 0, 1, 7])
def test_linspace(ends, num):
    check(lambda np: (np.linspace(*ends, num), np.linspace(*ends, num, False, axis=-1)), ulps=1)


def test_linspace_options():
    agree(lambda np: np.linspace(-5, 5, 8, dtype=int))
    assert xp.linspace(0, 1, 5, retstep=True)[1] == 0.25


def test_array_of_a_device_array():
    a = xp.asarray(sample((2, 3)))
    assert xp.asarray(a) is xp.array(a, copy=False) is xp.array(a, copy=None, order="C") is a
    duplicate, padded = xp.array(a), xp.array(a, copy=None, ndmin=4)
    a[...] = 0
    assert_same([duplicate, padded], [sample((2, 3)), np.zeros((1, 1, 2, 3))])
    refuse(lambda np, a: np.array(a, copy=False, order="F"), sample((2, 3)))
    refuse(lambda np, a: np.asarray(a, "float32", copy=False), sample(2))
    refuse(lambda np: np.asarray([1], copy=False))


def test_nested_sequences_of_device_arrays():
    agree(lambda np, a: np.array([[a[0], 2], [a.max(), a[1]]]), sample(2, "float32"))
    agree(lambda np, a: np.asarray((a, [1, 2]), "int8"), sample(2))
    refuse(lambda np, a: np.array([a, a[1:]]), sample(3))


def test_the_cpu_device_shares_host_memory_on_request():
    host = np.zeros(3)
    shared = xp.asarray(host, device="cpu", copy=False)
    before = shared + 1
    host[0] = 5
    assert_same([shared, before], [host, np.ones(3)])
