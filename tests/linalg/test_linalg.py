import itertools

import numpy as np
import pytest

import xp_cuda as xp
from tests.oracle import agree, assert_same, check, refuse, sample

INEXACT = ["float32", "float64", "complex64", "complex128"]
# Alone and in batches, on either side of the limits of the batched routines.
SQUARE = [
    (1, 1),
    (5, 5),
    (70, 70),
    (3, 1, 1),
    (2, 3, 4, 4),
    (2, 40, 40),
    (2, 260, 260),
    (0, 0),
    (0, 3, 3),
    (2, 0, 0),
]
OBLONG = [(6, 3), (3, 6), (1, 4), (4, 7, 2), (4, 2, 7), (2, 50, 20), (0, 3), (2, 3, 0)]
OBLONG += [(90, 50), (50, 90)]  # too large to decompose alone in one kernel

dtypes = pytest.mark.parametrize("dtype", INEXACT)


def adjoint(x):
    return x.conj().swapaxes(-1, -2)


def well_conditioned(shape, dtype):
    n = max(shape[-1], 1)
    return (sample(shape, dtype) / n**0.5 / 4 + np.eye(shape[-1])[::-1]).astype(dtype)


def assert_near(actual, expected, size, ratio=30):
    """Compare in the maximum norm, allowing an error that grows with the order."""
    assert actual.shape == expected.shape
    limit = ratio * max(size, 2) * np.finfo(actual.dtype).eps * np.abs(expected).max(initial=0)
    assert np.abs(actual - expected).max(initial=0) <= limit


def assert_orthonormal_columns(q):
    gram = adjoint(q) @ q
    assert_near(gram, np.broadcast_to(np.eye(q.shape[-1]), gram.shape), q.shape[-2])


def run(name, a, *args, **kwargs):
    """Return our results, having checked their shapes and dtypes, and that the input is intact."""
    array = xp.asarray(a[..., ::-1])[..., ::-1]
    results = getattr(xp.linalg, name)(array, *args, **kwargs)
    expected = getattr(np.linalg, name)(a, *args, **kwargs)
    assert_same(array, a)
    assert results._fields == expected._fields
    assert [(x.shape, x.dtype) for x in results] == [(x.shape, x.dtype) for x in expected]
    return [x.get() for x in results], expected


@dtypes
@pytest.mark.parametrize("shape", SQUARE)
def test_solving(shape, dtype):
    def program(np, a, b):
        la = np.linalg
        return (
            la.inv(a),
            la.solve(a.mT, b),
            la.solve(a, b[:, 0]),
            la.det(a),
            la.slogdet(a),
            la.matrix_power(a, -3),
        )

    n = shape[-1]
    agree(program, well_conditioned(shape, dtype), sample((n, 2), dtype), ulps=30 + 4 * n, scale=4)


@dtypes
@pytest.mark.parametrize("shape", SQUARE)
def test_cholesky(shape, dtype):
    a = well_conditioned(shape, dtype)
    a = a @ adjoint(a)

    def program(np, a):
        return np.linalg.cholesky(np.tril(a)), np.linalg.cholesky(np.triu(a), upper=True)

    agree(program, a, ulps=30, scale=1)


@pytest.mark.parametrize("batch", [(), (3,)])
def test_singular_and_indefinite_matrices(batch):
    a = np.broadcast_to(np.eye(3), (*batch, 3, 3)).copy()
    a.reshape(-1, 3, 3)[-1, 1, 1] = 0
    for function in (xp.linalg.inv, xp.linalg.cholesky, lambda a: xp.linalg.solve(a, xp.ones(3))):
        with pytest.raises(np.linalg.LinAlgError):
            function(xp.asarray(a))
    agree(lambda np, a: (np.linalg.det(a), np.linalg.slogdet(a), np.linalg.matrix_rank(a)), a)


@pytest.mark.parametrize("batch", [(), (3,)])
def test_a_large_singular_matrix(batch):
    a = well_conditioned((*batch, 40, 40), "float64")
    a.reshape(-1, 40, 40)[-1, 7] = 0
    refuse(lambda np, a: np.linalg.inv(a), a)
    refuse(lambda np, a: np.linalg.solve(a, a), a)
    agree(lambda np, a: (np.linalg.det(a), np.linalg.slogdet(a)), a, ulps=200, scale=1)


def test_a_determinant_whose_partial_products_overflow():
    a = np.diag([1e300, 1e300, 1e-300, -1e-300, 3])
    agree(lambda np, a: (np.linalg.det(a), np.linalg.slogdet(a)), a, ulps=4096)


@dtypes
@pytest.mark.parametrize("shape", SQUARE + OBLONG)
@pytest.mark.parametrize("mode", ["reduced", "complete"])
def test_qr(shape, dtype, mode):
    a = sample(shape, dtype)
    (q, r), _ = run("qr", a, mode)
    assert_near(q @ r, a, max(shape[-2:]))
    assert_orthonormal_columns(q)
    np.testing.assert_array_equal(r, np.triu(r))
    assert_same(xp.linalg.qr(a, "r"), r[..., : min(shape[-2:]), :])


@dtypes
@pytest.mark.parametrize("shape", SQUARE)
@pytest.mark.parametrize("triangle", "LU")
def test_eigh(shape, dtype, triangle):
    a = sample(shape, dtype)
    a = a + adjoint(a)
    stored = np.tril(a) if triangle == "L" else np.triu(a)
    (w, v), expected = run("eigh", stored, triangle)
    assert_near(w, expected[0], shape[-1])
    assert_near(xp.linalg.eigvalsh(stored, triangle).get(), expected[0], shape[-1])
    assert_near((v * w[..., None, :]) @ adjoint(v), a, shape[-1])


@dtypes
@pytest.mark.parametrize("shape", [shape for shape in SQUARE if shape[-1] < 100])
def test_eig(shape, dtype):
    a = sample(shape, dtype)
    w, v = (x.get() for x in xp.linalg.eig(a))
    assert w.dtype == v.dtype == np.promote_types(dtype, "complex64")
    assert_near(a @ v, v * w[..., None, :], shape[-1])
    assert_near(np.linalg.norm(v, axis=-2), np.ones(w.shape), shape[-1])
    for values in (w, xp.linalg.eigvals(a).get()):
        assert_near(np.sort(abs(values)), np.sort(abs(np.linalg.eigvals(a))), 4 * shape[-1])


@dtypes
@pytest.mark.parametrize("shape", SQUARE + OBLONG)
@pytest.mark.parametrize("kind", ["random", "rank one", "zero"])
def test_svd(shape, dtype, kind):
    a = {"random": sample, "rank one": np.ones, "zero": np.zeros}[kind](shape, dtype)
    size, k = max(shape[-2:]), min(shape[-2:])
    for full in (True, False):
        (u, s, vh), expected = run("svd", a, full)
        assert_near(s, expected[1], size)
        # NumPy itself, on OpenBLAS, reaches a ratio of 30.2 for a large matrix of rank one.
        assert_near((u[..., :k] * s[..., None, :]) @ vh[..., :k, :], a, size, ratio=50)
        assert_orthonormal_columns(u)
        assert_orthonormal_columns(adjoint(vh))
    assert_near(xp.linalg.svdvals(a).get(), expected[1], size)


def test_hermitian_svd():
    a = sample((2, 4, 4), "complex128")
    a = a + adjoint(a)
    (u, s, vh), expected = run("svd", a, hermitian=True)
    assert_near(s, expected[1], 4)
    assert_near((u * s[..., None, :]) @ vh, a, 4)


@pytest.mark.parametrize("scale", [1e-35, 1e35])
@pytest.mark.parametrize("batch", [(), (2,)])
def test_extreme_scales(scale, batch):
    a = sample((*batch, 5, 5), "float32") * np.float32(scale)
    agree(lambda np, a: (np.linalg.svdvals(a), np.linalg.eigvalsh(a)), a, ulps=100, scale=scale)


def test_a_large_batch():
    a = well_conditioned((70_000, 3, 3), "float64")

    def program(np, a):
        la = np.linalg
        return la.inv(a), la.det(a), la.svdvals(a), la.eigvalsh(a), la.cholesky(a @ a.mT), a @ a

    agree(program, a, ulps=100, scale=1)


@pytest.mark.parametrize("name", ["svd", "eig", "eigh", "pinv"])
def test_non_finite_input_is_refused(name):
    with pytest.raises(np.linalg.LinAlgError):
        getattr(xp.linalg, name)(xp.full((3, 3), xp.nan))


@pytest.mark.parametrize("name", ["inv", "det", "cholesky", "eigh", "eig", "svd", "qr"])
def test_bad_input(name):
    refuse(lambda np, a: getattr(np.linalg, name)(a), sample(3))
    refuse(lambda np, a: getattr(np.linalg, name)(a), np.eye(2, dtype="float16"))
    if name not in ("svd", "qr"):
        refuse(lambda np, a: getattr(np.linalg, name)(a), sample((2, 3)))


@pytest.mark.parametrize(
    ("shape", "dtype"),
    [*itertools.product([(4, 3), (2, 3, 3)], ["int32", *INEXACT]), ((3, 0), "float32")],
)
def test_derived_functions(shape, dtype):
    calls = [
        lambda la, a: (la.pinv(a), la.pinv(a, rtol=0.5), la.matrix_rank(a), la.matrix_rank(a, 1.5)),
        lambda la, a: (la.diagonal(a, offset=1), la.trace(a), la.outer(a.ravel(), a.ravel())),
        lambda la, a: (la.cross(a, a[::-1]), la.vecdot(a, a), la.matrix_transpose(a)),
        lambda la, a: [la.matrix_power(a, n) for n in (0, 1, 5)],
        lambda la, a: (la.norm(a), la.norm(a, 1, 0), la.norm(a, "nuc", (1, 0), True)),
    ]
    for order in (None, 0, 1, 2, -1, -2, 3.5, np.inf, -np.inf, "fro", "nuc"):
        calls.append(lambda la, a, order=order: la.matrix_norm(a, ord=order, keepdims=True))
        calls.append(lambda la, a, order=order: la.vector_norm(a, ord=order, axis=(0, -1)))
    for call in calls:
        check(lambda np, a, call=call: call(np.linalg, a), sample(shape, dtype), ulps=200, scale=1)


def test_a_singular_matrix_is_refused_with_nothing_to_solve_for():
    assert xp.linalg.solve(xp.eye(3), xp.zeros((3, 0))).shape == (3, 0)
    with pytest.raises(np.linalg.LinAlgError):
        xp.linalg.solve(xp.zeros((3, 3)), xp.zeros((3, 0)))


@pytest.mark.parametrize("shape", [(3, 0), (2, 0, 3), (0, 2, 3)])
def test_the_pseudo_inverse_of_no_elements_has_numpys_dtype(shape):
    host = np.zeros(shape, "int32")
    assert_same(xp.linalg.pinv(xp.asarray(host)), np.linalg.pinv(host))
