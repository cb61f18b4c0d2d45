"""Subclasses of numpy.ndarray as the operands of `random`, `sparse` and `special`."""

import numpy as np
import pytest
import scipy.sparse

import xp_cuda as xp
from tests.oracle import assert_same

HOST = np.array([[2.0, 1], [1, 3]])
MASKED = np.ma.masked_equal(HOST, 3)
DRAWS = [
    "rng.normal(x, x)",
    "rng.integers(x.astype(int), 9)",
    "rng.choice(x, 3)",
    "rng.permutation(x)",
    "rng.permuted(x, axis=0)",
    "rng.multivariate_normal([0, 0], x)",
]
OPERATIONS = [
    "xp.special.erf(x)",
    "xp.special.xlogy(xp.ones(2), x)",
    "A @ x",
    "A + x",
    "A.multiply(x).toarray()",
    "A.maximum(x)",
    "(A.__setitem__(..., x), A.toarray())[1]",
    "xp.sparse.linalg.cg(x, xp.ones(2))[0]",
]


class Plain(np.ndarray):
    pass


def result(text, x):
    return eval(text, {"xp": xp, "x": x, "rng": xp.random.default_rng(0), "A": xp.sparse.eye(2)})


@pytest.mark.parametrize("x", [HOST.view(Plain), np.ma.array(HOST)], ids=["plain", "none masked"])
@pytest.mark.parametrize("text", DRAWS + OPERATIONS)
def test_plain_ones_are_arrays(text, x):
    assert_same(result(text, x), result(text, HOST).get())


@pytest.mark.parametrize("text", OPERATIONS)
def test_operations_refuse_to_drop_a_mask(text):
    with pytest.raises(TypeError, match=r"(?i)mask"):
        result(text, MASKED)


@pytest.mark.parametrize("text", OPERATIONS)
def test_operations_say_that_they_give_no_matrix(text):
    with pytest.warns(match="numpy.matrix"):
        assert_same(result(text, HOST.view(np.matrix)), result(text, HOST).get())


@pytest.mark.parametrize("text", DRAWS)
def test_draws_read_the_bare_elements_as_numpy_does(text):
    expected = result(text, HOST).get()
    assert type(eval(text, {"rng": np.random.default_rng(0), "x": MASKED})) is np.ndarray
    assert_same(result(text, HOST.view(np.matrix)), expected)
    with pytest.warns(match="mask") as caught:
        assert_same(result(text, MASKED), expected)
    assert {warning.filename for warning in caught} == {"<string>"}


def test_shuffle_moves_the_mask_with_the_values():
    x = np.ma.masked_less(np.arange(20), 5)
    xp.random.default_rng(0).shuffle(x)
    assert sorted(x.compressed()) == list(range(5, 20)) != list(x.compressed())


@pytest.mark.parametrize("x", [MASKED, HOST.view(np.matrix)], ids=["masked", "matrix"])
@pytest.mark.parametrize("name", ["csr_array", "coo_matrix"])
def test_sparse_constructors_convert_as_scipy_does(name, x):
    assert_same(getattr(xp.sparse, name)(x).toarray(), getattr(scipy.sparse, name)(x).toarray())
