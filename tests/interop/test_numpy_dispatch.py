import numpy as np
import pytest

import xp_cuda as xp
from tests.oracle import agree, assert_same, sample


def test_native_functions_stay_on_the_device():
    host = sample((3, 3))

    def program(_, a):
        np.multiply(a, 2, out=a)
        return (
            *(np.add(host, a), host - a, host @ a, np.float32(2) * a, np.sum(a, axis=0)),
            *(np.concatenate([a, host]), np.linalg.outer(a[0], a[1]), np.fft.fftshift(a)),
            *(np.zeros(2, like=a), np.where(a > 0, a, 0), np.clip(a, 0, 1)),
        )

    agree(program, host, ulps=8, scale=1)


def test_other_functions_run_on_the_host_under_the_policy():
    with pytest.raises(xp.TransferError, match="unwrap"):
        np.unwrap(xp.ones(3))

    def program(_, a):
        np.fill_diagonal(a, 7)
        np.add.at(a, ([0, 0], [1, 1]), 1)
        return np.unwrap(a), np.ptp(a), np.hsplit(a, 3), np.maximum.reduce(a)

    with xp.transfer_policy("allow"):
        agree(program, sample((3, 3)))


def test_a_numpy_output_is_an_implicit_download():
    host = np.ones(3)
    with pytest.raises(xp.TransferError):
        host += xp.ones(3)
    with xp.transfer_policy("allow"):
        host += xp.ones(3)
    assert type(host) is np.ndarray and host.tolist() == [2, 2, 2]


def test_other_array_types_get_their_turn():
    class Wrapper:
        def __array_ufunc__(self, *args, **kwargs):
            return "ufunc"

        def __array_function__(self, *args):
            return "function"

        def __radd__(self, other):
            return "reflected"

    a = xp.ones(2)
    assert (a + Wrapper(), np.add(a, Wrapper()), np.stack([a, Wrapper()])) == (
        "reflected",
        "ufunc",
        "function",
    )


def test_array_protocol():
    a = xp.arange(3)
    with xp.transfer_policy("allow"):
        assert_same(a.astype(float), np.array(a, float))
        with pytest.raises(ValueError, match="copy"):
            np.asarray(a, copy=False)
