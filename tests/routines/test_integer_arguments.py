"""An integer argument may be any NumPy or 0-d integer, and means what the Python int does."""

import numpy as np
import pytest

import xp_cuda as xp
from tests.oracle import assert_same, sample

SPELLINGS = {
    "uint8": np.uint8,
    "int8": np.int8,
    "uint64": np.uint64,
    "host array": lambda n: np.array(n, "uint8"),
    "array": lambda n: xp.asarray(n, "uint16"),
    "scalar": lambda n: xp.asarray([n], "uint8")[0],
}
# `n` spells an integer. `a` is 3 by 4, and `v` is longer than a byte can count.
CALLS = [
    "np.hanning(n(4)), np.hamming(n(5)), np.bartlett(n(0)), np.blackman(n(1)), np.kaiser(n(4), 2)",
    "np.triu_indices(n(3), n(0)), np.triu_indices_from(a, n(0)), np.diag_indices(n(3), n(2))",
    "np.diag(v[:200], n(100)), np.vander(a[0], n(3)), np.rot90(a, n(3))",
    "np.tensordot(a, a, n(2)), np.tensordot(a, a, n(0)), np.tensordot(a, a, (n(1), n(1)))",
    "np.unpackbits(np.arange(3, dtype='uint8'), n(0), n(100))",
    "np.gradient(a, n(100), axis=n(1), edge_order=n(2)), np.unwrap(v * 9, period=n(4))",
    "np.var(v, ddof=n(1)), np.std(v, correction=n(1)), np.nanvar(v, ddof=n(1))",
    "np.cov(v, ddof=n(1)), np.average(a, n(1)), np.median(a, n(0))",
    "a.sum(n(1)), a.mean((n(0), n(1))), a.var(n(0)), a.any(n(1)), np.nanmax(a, n(1))",
    "np.subtract.reduce(a, n(1)), np.linalg.vector_norm(a, axis=n(1)), np.count_nonzero(a, n(0))",
    "np.array_split(a, n(3), n(1)), np.split(v, n(2)), np.array(a, ndmin=n(3))",
    "np.poly1d(v)[n(2)], np.fft.fft(a, n(100), n(0)), np.roll(v, n(5)), np.repeat(v, n(2))",
]


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("call", CALLS)
def test_any_integer_will_do(call, spelling):
    a, v = sample((3, 4)), sample(300)
    expected = eval(call, {"np": np, "a": a, "v": v, "n": int})
    names = {"np": xp, "a": xp.asarray(a), "v": xp.asarray(v), "n": SPELLINGS[spelling]}
    assert_same(eval(call, names), expected, ulps=64, scale=1)


def test_an_unsigned_ddof_larger_than_the_count():
    with pytest.warns(RuntimeWarning, match="Degrees of freedom"):
        assert xp.var(xp.arange(3.0), ddof=np.uint8(5)) == np.inf
