"""Unusual arguments that NumPy takes, and bad ones that it refuses with a certain error."""

import numpy as np
import pytest

import xp_cuda as xp
from tests.oracle import agree, refuse, sample


@pytest.mark.parametrize(
    "call",
    [
        "np.concatenate([a.astype('float32'), 1.5, 2], axis=None)",
        "np.append(a.astype('float32'), 1.5), np.union1d(a.astype('float32'), 1.5)",
        "np.ediff1d(a.astype('int16'), to_begin=1 << 20)",
        "np.partition(a, np.array([], 'int16')).sum(), np.blackman(1)",
        "np.histogram(a, bins=()), np.ldexp(2.0, 2**63 - 1), np.ldexp(2.0, -(2**63))",
        "np.var(a.astype('float32'), mean=np.zeros(1))",
        "np.unwrap(a.astype('uint8'), period=np.int64(4))",
        "np.array(a, np.dtypes.Float32DType), np.astype(a, np.dtypes.Float32DType)",
        "a.astype(np.dtypes.Int8DType), np.add(a, 1, dtype=np.dtypes.Float64DType)",
        "np.percentile(a, 50, out=np.zeros(1))",
        "np.vecdot(a, a, out=np.zeros((3, 2), int))",
        "np.matmul(a[None], a[:, None], out=np.zeros((2, 1, 1), int))",
    ],
)
def test_taken(call):
    agree(lambda np, a: eval(call), sample(5, "int64"))


@pytest.mark.parametrize(
    "call",
    [
        "np.partition(a, 1, kind=1)",
        "np.searchsorted(a, 0, sorter=a * 0.0)",
        "np.searchsorted(a, 0, sorter=a * 0 + 5)",
        "np.convolve(a, a, None)",
        "np.ones((5, 5), int).__imatmul__(a)",
        "np.packbits(a, bitorder=1)",
        "np.matmul(a[None], a[:, None], out=np.zeros((2, 2), int))",
    ],
)
def test_refused(call):
    refuse(lambda np, a: eval(call), sample(5, "int64"))


def test_a_boolean_indexes_the_first_element_of_flat():
    a = xp.arange(4).reshape(2, 2)
    with pytest.warns(DeprecationWarning, match="boolean"):
        a.flat[True], a.flat[np.False_] = 7, 8
    assert a.tolist() == [[7, 1], [2, 3]]


def test_astype_does_not_drop_a_mask():
    with pytest.raises(TypeError, match="mask"):
        xp.astype(np.ma.masked_equal([1, 2], 2), bool)
