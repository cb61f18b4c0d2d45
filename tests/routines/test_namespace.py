import numpy as np
import pytest

import xp_cuda as xp
from tests.oracle import agree, refuse, run_python, sample


def test_constants():
    assert (
        np.isnan(xp.nan) and xp.newaxis is None and (xp.pi, xp.e, xp.inf) == (np.pi, np.e, np.inf)
    )


@pytest.mark.parametrize("version", [None, "2021.12", "2022.12", "2023.12", "2024.12", "2025.12"])
def test_array_namespace(version):
    assert xp.ones(1).__array_namespace__(api_version=version) is xp
    with pytest.raises(ValueError, match="not supported"):
        xp.ones(1).__array_namespace__(api_version="2020.10")


def test_inspection():
    info = xp.__array_namespace_info__()
    assert info.default_device() == xp.ones(1).device
    assert "cpu" in info.devices()
    assert info.capabilities() == np.__array_namespace_info__().capabilities()
    assert info.default_dtypes() == np.__array_namespace_info__().default_dtypes()
    for kind in (None, "integral", ("bool", "complex floating")):
        assert info.dtypes(kind=kind) == np.__array_namespace_info__().dtypes(kind=kind)


def test_data_type_functions():
    a = xp.ones((2, 3), "float32")
    assert xp.result_type(a, 1j, "int8") == "complex64"
    assert xp.can_cast(a, "float64") and not xp.can_cast(a, "int64")
    assert type(xp.finfo(a).eps) is float and xp.finfo(a).eps == 2**-23
    assert xp.iinfo(a.astype("int8")).min == -128
    assert (xp.shape(a), xp.ndim([a, a]), xp.size(a, 1), xp.size(3)) == ((2, 3), 3, 3, 1)


def test_astype_keeps_a_scalar_a_scalar():
    total = xp.ones(2).sum()
    assert xp.isscalar(xp.astype(total, "int8")) and xp.astype(total, float, copy=False) is total
    assert not xp.isscalar(xp.astype(xp.ones(()), "int8"))


def test_broadcast_shapes():
    assert xp.broadcast_shapes((2, 1), 3, ()) == (2, 3)
    refuse(lambda np: np.broadcast_shapes((2,), (3,)))


@pytest.mark.parametrize("shape", [(0,), (0, 2), (0, 0, 2, 0)])
def test_nonzero_of_empty_arrays(shape):
    agree(lambda np, a: np.nonzero(a), np.zeros(shape))


def test_where_promotes_its_choices():
    agree(lambda np, a, b: np.where(a > 0, a, b), sample(9), sample(9, "int8"))


def test_scalars_are_told_from_0d_arrays():
    a = xp.ones(2)
    assert xp.isscalar(a.sum()) and xp.isscalar(a[0]) and xp.isscalar(1.5)
    assert not (xp.isscalar(a) or xp.isscalar(xp.ones(())))


def test_testing_is_imported_on_first_use():
    program = """if True:
        import sys, xp_cuda
        assert "numpy.testing" not in sys.modules and not hasattr(xp_cuda, "tested")
        xp_cuda.testing.assert_equal(1, 1)"""
    result = run_python("-c", program)
    assert result.returncode == 0, result.stderr


def test_testing_downloads_explicitly():
    a = xp.asarray([1.0, 2.0])
    xp.testing.assert_allclose(a, desired=a + 1e-9)
    xp.testing.assert_equal({"k": (a, a[0])}, {"k": ([1, 2], 1)})
    xp.testing.assert_array_equal([a, a], [[1, 2], [1, 2]])
    xp.testing.assert_almost_equal(a.sum(), 3)
    with pytest.raises(AssertionError, match="Mismatched elements: 1 / 2"):
        xp.testing.assert_array_less(a, 2)
    with pytest.raises(AssertionError, match="dtype"):
        xp.testing.assert_array_equal(a, a.astype(int), strict=True)


def test_slow_submodules_are_imported_when_first_used():
    code = """if True:
        import sys, xp_cuda as xp
        names = "random", "sparse", "testing"
        print([f"xp_cuda.{name}" in sys.modules for name in names], set(names) <= set(dir(xp)))
        print([getattr(xp, name).__name__ for name in names])"""
    assert run_python("-c", code).stdout.splitlines() == [
        "[False, False, False] True",
        "['xp_cuda.random', 'xp_cuda.sparse', 'xp_cuda.testing']",
    ]
