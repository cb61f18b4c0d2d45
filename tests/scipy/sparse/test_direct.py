import itertools
from types import SimpleNamespace

import numpy as np
import pytest
import scipy.sparse.linalg
from nvmath.bindings import cudss

import xp_cuda as xp
from tests.scipy.sparse.systems import SIZE, assert_close, both, general, noise, poisson
from tests.sparse.samples import INEXACT, untidy, uploaded
from xp_cuda._backends.cpu.memory import view_at
from xp_cuda._backends.cuda.libraries import direct
from xp_cuda._core.device import backend_for
from xp_cuda._core.primitives import run
from xp_cuda.scipy.sparse import linalg


@pytest.fixture
def allowed():
    with xp.transfer_policy("allow"):
        yield


@pytest.mark.parametrize("dtype", INEXACT)
def test_spsolve_and_factorized(dtype, allowed):
    a = general(dtype).tocsc()
    solve = linalg.factorized(ours := uploaded(a))
    ours.data[:] = 0
    for shape in [SIZE, (SIZE, 1), (SIZE, 3)]:
        b = noise(shape, dtype)
        assert_close(*both("spsolve", a, b))
        assert_close(solve(b), scipy.sparse.linalg.factorized(a)(b))
    assert_close(*both("spsolve", a, noise(SIZE, "complex128"), "NATURAL"))
    assert solve(np.zeros((SIZE, 0), dtype)).shape == (SIZE, 0)


def test_a_sparse_right_hand_side(allowed, monkeypatch):
    monkeypatch.setattr(linalg._direct, "_MOST_DENSE", 2 * SIZE)
    ours, theirs = both("spsolve", general().tocsc(), general(shape=(SIZE, 5)).tocsc())
    assert type(ours).__name__ == type(theirs).__name__
    assert_close(ours.toarray(), theirs.toarray())


def test_singular_matrices_and_bad_shapes(allowed):
    for singular in (np.ones((3, 3)), np.zeros((3, 3))):
        with pytest.warns(scipy.sparse.linalg.MatrixRankWarning):
            assert xp.isnan(linalg.spsolve(singular, np.ones(3))).all()
        with pytest.raises(RuntimeError, match="singular"):
            linalg.factorized(singular)
    with pytest.raises(np.linalg.LinAlgError, match="singular"):
        linalg.spsolve_triangular(np.diag([1, 0]), [1, 1])
    for function in (linalg.spsolve, linalg.spsolve_triangular):
        for a, b in [(np.ones((2, 3)), np.ones(2)), (np.eye(2), np.ones(3)), (np.eye(2), 1)]:
            with pytest.raises(ValueError):
                function(a, b)
    with pytest.raises(TypeError, match="cast"):
        linalg.factorized(np.eye(2))([1j, 1])


def check_substitution(dtype, size, sides, index="int32"):
    a = untidy("csr_array", (size, size), dtype, count=3 * size, index=index) / 30
    a = (a + scipy.sparse.diags_array(np.linspace(2, 3, size))).astype(dtype)
    b = noise((size, *sides), dtype)
    for lower, unit in itertools.product([True, False], repeat=2):
        expected = scipy.linalg.solve_triangular(a.toarray(), b, lower=lower, unit_diagonal=unit)
        assert_close(linalg.spsolve_triangular(uploaded(a), b, lower, unit_diagonal=unit), expected)


@pytest.mark.parametrize("dtype", INEXACT)
def test_substitution(dtype):
    check_substitution(dtype, 40, ())
    check_substitution(dtype, 1, (2,))


@pytest.mark.kernels
@pytest.mark.parametrize(("dtype", "index"), [("float64", "int32"), ("complex64", "int64")])
def test_the_substitution_kernel(dtype, index):
    """Each row of a chain waits for the one before: in its warp, its block, or an earlier block."""
    chain = scipy.sparse.diags_array([-1, 1, -1], offsets=[-1, 0, 1], shape=(300, 300), dtype=dtype)
    chain = chain.tocsr()
    parts = [
        *map(xp.asarray, (chain.indptr.astype(index), chain.indices.astype(index), chain.data))
    ]
    for lower, columns in [(True, 1), (False, 3)]:
        b, x = noise((300, columns), dtype), xp.empty((300, columns), dtype)
        run(
            "substitute_sparse",
            *parts,
            xp.asarray(np.ones(300, dtype)),
            xp.asarray(b),
            x,
            lower=lower,
        )
        order = slice(None, None, 1 if lower else -1)
        np.testing.assert_array_equal(x.get(), b[order].cumsum(0)[order])


@pytest.mark.gpu
def test_substitution_at_real_sizes():
    check_substitution("complex128", 3000, (5,))
    a = scipy.sparse.tril(poisson(1000), format="csr")
    assert_close(*both("spsolve_triangular", a, noise(10**6)))


@pytest.mark.gpu
def test_cudss_downloads_nothing():
    if not direct._is_installed():
        pytest.skip("needs the extra `cudss`")
    for a in [poisson(300), *(general(dtype)[::-1] for dtype in INEXACT)]:
        assert_close(
            *both("spsolve", a, noise((a.shape[0], 2), a.dtype)), 1e5 * np.finfo(a.dtype).eps
        )


class Library:
    """Stands for cuDSS on the simulator, and solves with what its calls describe."""

    def __init__(self, monkeypatch):
        self.live, self.phases, self.pivots = {}, [], 0
        self._handles = itertools.count(1)
        for name in [
            "create",
            "config_create",
            "data_create",
            "matrix_create_csr",
            "matrix_create_dn",
        ]:
            monkeypatch.setattr(cudss, name, self._create)
        for name in ["destroy", "config_destroy", "data_destroy", "matrix_destroy"]:
            monkeypatch.setattr(cudss, name, lambda *args: self.live.pop(args[-1]))
        for name in "config_set", "set_stream":
            monkeypatch.setattr(cudss, name, lambda handle, *args: self.live[handle])
        monkeypatch.setattr(cudss, "execute", self._execute)
        monkeypatch.setattr(cudss, "data_get", self._get)
        monkeypatch.setattr(direct, "_is_installed", lambda: True)
        loaded = SimpleNamespace(abs_path="/lib/libcudss.so.1")
        monkeypatch.setattr(direct, "load_nvidia_dynamic_lib", lambda name: loaded)
        monkeypatch.setattr(cudss, "set_threading_layer", self._lack_openmp)

    def _lack_openmp(self, handle, path):
        self.threading_layer = path
        raise cudss.cuDSSError(cudss.Status.INVALID_VALUE)

    def _create(self, *args):
        self.live[handle := next(self._handles)] = args
        return handle

    def _get(self, handle, data, name, address, nbytes, written):
        view_at(address, (1,), None, np.dtype(f"i{nbytes}"))[0] = self.pivots * (
            name.name == "NPIVOTS"
        )

    def _execute(self, handle, phase, config, data, matrix, x, b):
        self.phases.append(phase.name)
        rows, _, count, starts, _, indices, values, *_ = self.live[matrix]
        parts = zip((values, indices, starts), (count, count, rows + 1), "dii", strict=True)
        a = scipy.sparse.csr_array(tuple(view_at(p, (n,), None, np.dtype(t)) for p, n, t in parts))
        x, b = (
            view_at(address, (m, n), (8, 8 * lead), np.dtype("d"))
            for m, n, lead, address, *_ in (self.live[x], self.live[b])
        )
        if phase.name == "SOLVE":
            x[...] = np.linalg.solve(a.toarray(), b)


@pytest.mark.kernels
def test_the_calls_of_cudss(monkeypatch):
    if backend_for(None).gpu.handle:
        pytest.skip("the stand-in reads the simulator's memory")
    library, a, b = Library(monkeypatch), general(), noise((3, SIZE))
    parts, x = [*map(xp.asarray, (a.indptr, a.indices, a.data))], xp.asarray(0 * b)
    factors = run("factorize_sparse", *parts, ordering=None)
    run("solve_sparse", *parts, xp.asarray(b), x, factors=factors)
    assert_close(x, np.linalg.solve(a.toarray(), b.T).T)
    assert library.phases == ["ANALYSIS", "FACTORIZATION", "SOLVE"]
    assert library.threading_layer == "/lib/libcudss_mtlayer_gomp.so.1"
    library.pivots = 1
    assert run("factorize_sparse", *parts, ordering=None) is None
    del factors
    assert library.live == {}


@pytest.mark.parametrize("factors", [None, SimpleNamespace(solve=lambda b: b)])
def test_factors_that_are_missing_or_wrong_give_way_to_a_counted_fallback(factors, monkeypatch):
    monkeypatch.setattr(backend_for("cpu"), "factorize_sparse", lambda *_, ordering: factors)
    with xp.Device("cpu"):
        with pytest.raises(xp.TransferError, match="cuDSS"):
            linalg.spsolve(general(), noise(SIZE))
        with xp.transfer_policy("allow"):
            assert_close(*both("spsolve", general(), noise(SIZE)))


@pytest.mark.parametrize("name", ["splu", "spilu"])
def test_superlus_factors_take_and_give_our_arrays(name):
    a = scipy.sparse.diags_array([1.0, 4, 2], offsets=[-1, 0, 1], shape=(9, 9), format="csc")
    b = np.arange(9.0)
    with xp.transfer_policy("allow"):
        factors = getattr(linalg, name)(uploaded(a))
        assert_close(factors.solve(xp.asarray(b), "T"), np.linalg.solve(a.toarray().T, b), 1e-3)
        inverse = linalg.LinearOperator(factors.shape, factors.solve)
        assert linalg.gmres(uploaded(a), b, M=inverse, restart=2, maxiter=1)[1] == 0
    assert isinstance(factors, linalg.SuperLU)
    assert xp.sparse.issparse(factors.L) and isinstance(factors.perm_r, xp.ndarray)
