"""In `random`, `sparse` and `special`, any integer does what Python's does.

The numbers are near the top of int8 and uint8, so that arithmetic in those types would wrap.
"""

import numpy as np
import pytest

import xp_cuda as xp
from tests.oracle import assert_same, sample
from tests.routines.test_integer_arguments import SPELLINGS

RANDOM = [
    "random.default_rng(I(100)).random(3)",
    "random.default_rng([I(100), I(2)]).random(3)",
    "random.RandomState(I(100)).rand(I(100), I(3))",
    "(old.seed(I(100)), old.randn(I(100), I(3)))[1]",
    "random.Philox(key=I(100), counter=I(127)).advance(I(127)).jumped(I(3)).random_raw(I(100))",
    "[child.random(2) for child in (*rng.spawn(I(127)), *rng.spawn(I(127)), *rng.spawn(I(3)))]",
    "rng.random((I(100), I(3)))",
    "rng.random(I(100), out=xp.empty(100))",
    "rng.bytes(I(127))",
    "rng.integers(I(127), size=I(100), endpoint=True)",
    "rng.integers(I(0), I(127), (I(100), I(3)), 'int8')",
    "rng.integers(-200, I(127), 5)",
    "rng.integers(I(127), 1000, 5)",
    "rng.integers(I(127), 2**64, 5, 'uint64')",
    "old.randint(I(3), I(127), I(100))",
    "old.tomaxint(I(100))",
    "rng.choice(I(127), (I(100), I(3)))",
    "rng.choice(I(127), I(100), replace=False)",
    "rng.choice(dense, I(100), axis=I(1))",
    "old.choice(I(2), I(100), p=[0.5, 0.5])",
    "rng.permutation(I(127))",
    "rng.permutation(dense, I(1))",
    "rng.permuted(dense, axis=I(1))",
    "(rng.shuffle(dense, I(1)), dense)[1]",
    "(rng.shuffle(items := list(range(9)), I(0)), items)[1]",
    "rng.binomial(I(127), 0.5, I(100))",
    "rng.hypergeometric(I(127), I(127), I(100), I(3))",
    "rng.negative_binomial(I(127), 0.5, I(3))",
    "rng.multinomial(I(127), [0.5, 0.5], I(100))",
    "rng.multivariate_hypergeometric([I(127), I(127), I(127)], I(100), I(100))",
    "rng.multivariate_normal([0, 0], np.eye(2), (I(100), I(3)))",
    "rng.dirichlet([I(100), I(127)], I(100))",
    "old.uniform(I(127), I(3), I(3))",
    "rng.triangular(I(1), I(100), I(127), I(3))",
    "rng.noncentral_f(I(100), I(127), I(100), I(3))",
    "rng.wald(I(127), I(127), I(3))",
    "rng.poisson(I(127), I(3))",
]
BUILDING = [
    "sparse.eye_array(I(127), I(120), k=I(100))",
    "sparse.eye(I(127), k=I(3), format='csr')",
    "sparse.identity(I(127))",
    "sparse.diags_array([np.ones(200), np.ones(227)], offsets=[I(127), I(100)])",
    "sparse.diags([1.0, 2.0], [I(100), -3], (I(127), I(120)))",
    "sparse.diags(np.ones(200), I(127))",
    "sparse.spdiags(np.ones((1, 127)), I(100), I(127), I(120))",
    "sparse.random_array((I(127), I(120)), rng=I(100))",
    "sparse.rand(I(127), I(120), random_state=I(100))",
    "sparse.csr_array((I(127), I(120)))",
    "sparse.coo_array(([1.0], ([I(126)], [I(127)])))",
    "sparse.csr_array(([1.0], ([1], [2])), shape=(I(127), I(120)))",
    "sparse.dia_array((np.ones((1, 127)), I(100)), shape=(I(127), I(120)))",
    "sparse.linalg.LinearOperator((I(127), I(127)), abs).shape",
    "sparse.linalg.cg(sparse.diags(np.arange(1.0, 9)), np.ones(8), maxiter=I(2))",
    "special.betainc(I(100), I(127), np.array([0.4]))",
    "special.erf(dense, out=xp.empty(dense.shape))[I(127)]",
]
METHODS = [
    "A.diagonal(I(100))",
    "A.trace(I(3))",
    "(A.setdiag(5, I(100)), A)[1]",
    "(A.setdiag(np.arange(9), I(3)), A)[1]",
    "sparse.tril(A, I(100))",
    "sparse.triu(A, I(100))",
    "A.reshape(I(120), -1)",
    "A.reshape((I(100), 450), order='F')",
    "A.transpose((I(1), I(0)))",
    "A.sum(I(1)), A.mean(I(0)), A.max(I(1)), A.min((I(0),)), A.count_nonzero(I(1))",
    "A[I(127), I(100)], A[I(127)], A[:, I(127)], A[[I(127), I(3)]]",
    "A[I(100) : I(127), I(3) :: I(100)], A[I(127) :: -1]",
    "(A.__setitem__((I(127), I(100)), 9), A)[1]",
    "A.power(I(3))",
    "round(A * 1.2345, I(2))",
    "sparse.linalg.norm(A, I(1)), sparse.linalg.norm(A, I(3), I(1))",
    "sparse.linalg.norm(A, I(1), (I(1), I(0)))",
    "M.getrow(I(127)), M.getcol(I(127)), M.getnnz(I(1)), M[:3, :3] ** I(3)",
]


def assert_alike(actual, expected):
    assert type(actual) is type(expected)
    if isinstance(expected, tuple | list):
        for pair in zip(actual, expected, strict=True):
            assert_alike(*pair)
    elif xp.sparse.issparse(expected):
        assert_alike((actual.shape, actual.toarray()), (expected.shape, expected.toarray()))
    elif isinstance(expected, xp.ndarray):
        assert_same(actual, expected.get(), ulps=4)
    else:
        assert actual == expected


def result(text, integer, format="csr"):
    dense = xp.asarray(sample((150, 300)) * (sample((150, 300), seed=1) > 1))
    names = {"np": np, "xp": xp, "random": xp.random, "sparse": xp.sparse, "special": xp.special}
    names |= {"rng": xp.random.default_rng(1), "old": xp.random.RandomState(1), "dense": dense}
    if text in METHODS:
        names["A"] = xp.sparse.csr_array(dense).asformat(format)
        names["M"] = xp.sparse.csr_matrix(dense).asformat(format)
    return eval(text, names | {"I": integer})


@pytest.mark.parametrize("kind", SPELLINGS)
@pytest.mark.parametrize("text", RANDOM + BUILDING)
def test_functions(text, kind):
    assert_alike(result(text, SPELLINGS[kind]), result(text, int))


@pytest.mark.parametrize("format", ["csr", "csc", "coo", "dia"])
@pytest.mark.parametrize("text", METHODS)
def test_sparse_methods(text, format):
    expected = result(text, int, format)
    for integer in SPELLINGS.values():
        assert_alike(result(text, integer, format), expected)
