import numpy as np
import pytest

import xp_cuda as xp
from tests.oracle import agree, assert_same, sample


def norm_of(a):
    """Stands for a NumPy function that has no native version, and that changes its argument."""
    np.fill_diagonal(np.atleast_2d(a), 7)
    return np.linalg.norm(a), [a[0], a.T]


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


def test_ufunc_methods_stay_on_the_device():
    def program(_, a):
        np.add.at(a, (slice(None), [1, 1]), 1)
        return (
            *(np.maximum.reduce(a, 1), np.add.accumulate(a), np.add.reduceat(a, [0, 2])),
            *(np.subtract.outer(a, [1, 2]), np.divmod(a, 2), np.emath.sqrt(a * a)),
        )

    agree(program, sample((3, 3), "int64"))


def test_other_functions_run_on_the_host_under_the_policy():
    with pytest.raises(xp.TransferError, match="norm_of"):
        xp.ones(3).__array_function__(norm_of, (xp.ndarray,), (xp.ones(3),), {})

    def program(library, a):
        if library is np:
            return norm_of(a)
        return a.__array_function__(norm_of, (xp.ndarray,), (a,), {})

    with xp.transfer_policy("allow"):
        agree(program, sample((3, 3)))
        assert_same(np.frompyfunc(abs, 1, 1)(xp.ones(2)).astype(float) + xp.zeros(2), np.ones(2))


@pytest.mark.parametrize(
    "write",
    [
        lambda host, a: np.cumsum(a, 0, None, host),
        lambda host, a: np.cumsum(a, out=host),
        lambda host, a: np.copyto(host, a),
        lambda host, a: np.add.at(host, [0, 0, 1], a),
    ],
)
def test_a_numpy_destination_is_written_on_the_host(write):
    host, expected = np.zeros(3), np.zeros(3)
    with pytest.raises(xp.TransferError):
        write(host, xp.ones(3))
    with xp.transfer_policy("allow"):
        write(host, xp.ones(3))
    write(expected, np.ones(3))
    assert host.tolist() == expected.tolist()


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


@pytest.mark.kernels
def test_a_wrapper_that_forwards_attributes_is_not_mistaken_for_its_array():
    class Wrapper:
        def __getattr__(self, name):
            return getattr(a, name)

        def __array_ufunc__(self, *args, **kwargs):
            return "ufunc"

        def __rmul__(self, other):
            return "reflected"

    a = xp.ones(2)
    assert (a * Wrapper(), np.multiply(a, Wrapper())) == ("reflected", "ufunc")


def test_array_protocol():
    a = xp.arange(3)
    with xp.transfer_policy("allow"):
        assert_same(a.astype(float), np.array(a, float))
        with pytest.raises(ValueError, match="copy"):
            np.asarray(a, copy=False)
