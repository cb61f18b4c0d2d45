"""Lists of other libraries' GPU arrays."""

import numpy as np
import pytest

import xp_cuda as xp
from tests.oracle import assert_same, sample
from xp_cuda._core import convert


def check_nested_lists(foreign):
    a, b = sample(3, "float32"), sample(3, "int16")
    assert_same(xp.asarray([foreign(a), foreign(b)]), np.asarray([a, b]))
    assert_same(xp.array([[b, foreign(a)]], "float64"), np.array([[b, a]], "float64"))
    assert_same(xp.asarray((foreign(a[0, ...]), 2.5)), np.asarray((a[0], 2.5)))
    assert_same(xp.asarray(a) + [foreign(a), xp.asarray(b)], a + [a, b])  # noqa: RUF005
    assert_same(xp.full(3, foreign(a)), a)
    assert xp.asnumpy([foreign(b)]).tolist() == [b.tolist()]
    with pytest.raises(ValueError, match="inhomogeneous"):
        xp.asarray([foreign(a), foreign(a[:2])])


@pytest.mark.gpu
def test_lists_of_cupy_arrays():
    check_nested_lists(pytest.importorskip("cupy").asarray)


@pytest.mark.gpu
def test_lists_of_torch_tensors():
    torch = pytest.importorskip("torch")
    check_nested_lists(lambda host: torch.tensor(host, device="cuda"))


class Opaque:
    def __init__(self, host):
        self.array = xp.asarray(host)
        self.__cuda_array_interface__ = {}


class Refusing(Opaque):
    def __array__(self, dtype=None, copy=None):
        raise TypeError("no implicit conversion")


@pytest.mark.parametrize("kind", [Opaque, Refusing])
def test_lists_of_stand_ins(kind, monkeypatch):
    monkeypatch.setattr(convert, "view_of_foreign", lambda value: value.array)
    check_nested_lists(kind)


def test_bad_host_lists_keep_numpys_errors():
    endless = [1]
    endless.append(endless)
    for bad in ([[1], [1, 2]], endless):
        with pytest.raises(ValueError, match="sequence"):
            xp.asarray(bad)
