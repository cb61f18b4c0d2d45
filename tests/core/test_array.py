import copy
import operator
import pickle
import pickletools
from fractions import Fraction
from unittest import mock

import numpy as np
import pytest

import xp_cuda as xp
from tests.oracle import DTYPES, agree, assert_same, check, refuse, sample

BINARY = ["add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "and_", "or_", "xor"]
BINARY += ["lshift", "rshift", "lt", "le", "eq", "ne", "gt", "ge"]


@pytest.mark.parametrize("name", BINARY)
@pytest.mark.parametrize("dtype", ["bool", "uint8", "float32"])
def test_operators(name, dtype):
    function = getattr(operator, name)
    in_place = getattr(operator, "i" + name.rstrip("_"), function)
    a = np.abs(sample(6, dtype))
    for other in (3, 2.5, True, np.int16(2), np.float64(2), [1, 2, 3, 4, 5, 6], np.ones(6, "int8")):
        check(lambda np, a, other=other: function(a, other), a, ulps=4)
        check(lambda np, a, other=other: function(other, a), a, ulps=4)
        check(lambda np, a, other=other: in_place(a, other), a, ulps=4)


def test_other_operators():
    agree(lambda np, a: (-a, +a, abs(a), ~a, divmod(a, 3), divmod(7, a)), sample(6, "int8"))
    agree(lambda np, a: (a == None, a != "text"), sample(3))  # noqa: E711
    for other in (object(), {}, b"text", float, ..., range(3)):
        agree(lambda np, a, x=other: (a == x, a != x), np.arange(3))
    assert (xp.arange(3) == type("Aloof", (), {"__array_ufunc__": None})()) is False
    with xp.transfer_policy("allow"):  # these are asked about each element
        for other in (Fraction(1), mock.ANY):
            agree(lambda np, a, x=other: (a == x, a != x), np.arange(3))
    refuse(lambda np, a: a + object(), sample(3))
    assert 2 in xp.arange(3) and 5 not in xp.arange(3)


def test_results_that_numpy_gives_as_scalars_have_value_semantics():
    def program(np, a):
        total = first = a.sum()
        total /= 2
        element = a[0]
        element += 0.5
        true_array = alias = np.asarray(1)
        true_array += 1
        return total, first, element, alias

    agree(program, sample(4, "int32"))
    assert {xp.arange(3)[1]: "one"}[1] == "one"
    assert round(xp.asarray([2.5])[0]) == 2
    with pytest.raises(TypeError, match="unhashable"):
        hash(xp.zeros(2))


def test_conversions_to_python():
    a = xp.asarray([[1.5, 0], [2, 3]])
    assert (float(a[0, 0]), int(a[0, 0]), complex(a[1, 0]), bool(a[0, 1])) == (1.5, 1, 2, False)
    assert (a.item(2), a.item(1, 1), a[:1, :1].item()) == (2, 3, 1.5)
    assert a.T.tolist() == [[1.5, 2], [0, 3]]
    assert [10, 20][xp.asarray(1)] == 20
    assert [row.shape for row in a] == [(2,), (2,)]
    for convert in (bool, float, operator.index, lambda a: a.item(), lambda a: len(a[0, 0, ...])):
        refuse(lambda np, a, convert=convert: convert(a), a.get())
    refuse(lambda np, a: bool(a), np.zeros(0))


@pytest.mark.parametrize("dtype", ["bool", "int8", "int64", "float32", "float64", "complex128"])
@pytest.mark.parametrize(
    "shape", [(), (0,), (2, 0), (3, 4), (2000,), (3, 700), (40, 7, 6), (100, 100)]
)
def test_text_is_numpys(shape, dtype):
    a = sample(shape, dtype)
    for options in ({}, {"edgeitems": 1, "precision": 2, "linewidth": 40}):
        with np.printoptions(**options):
            assert (repr(xp.asarray(a)), str(xp.asarray(a))) == (repr(a), str(a))


def test_format():
    assert f"{xp.asarray(1.256):.1f} {xp.arange(3).sum():03d} {xp.arange(2)}" == "1.3 003 [0 1]"
    refuse(lambda np, a: format(a, ".1f"), sample(2))


@pytest.mark.parametrize("dtype", DTYPES)
def test_pickle_and_copy(dtype):
    host = sample((3, 4), dtype)[::-1, 1:]
    for clone in (copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))):
        original = xp.asarray(host)
        duplicate = clone(original)
        original[...] = 0
        assert_same(duplicate, host)
        assert duplicate.device == original.device


def test_pickles_hold_only_public_names():
    data = pickle.dumps([xp.ones(2), xp.ones(2, device="cpu"), xp.sin, xp.Device("cpu")])
    names = {argument for _, argument, _ in pickletools.genops(data) if isinstance(argument, str)}
    assert {name for name in names if name.startswith("xp_cuda")} == {"xp_cuda", "xp_cuda:sin"}
    _, on_cpu, function, device = pickle.loads(data)
    assert (on_cpu.device, function, device) == ("cpu", xp.sin, "cpu")


LAYOUTS = {
    "C": lambda a: a,
    "F": lambda a: a.T,
    "permuted": lambda a: a.transpose(1, 2, 0),
    "strided": lambda a: a.transpose(2, 0, 1)[::-1, :, ::2],
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("order", "CFAK")
def test_memory_order(layout, order):
    host = LAYOUTS[layout](sample((2, 4, 3)))
    array = LAYOUTS[layout](xp.asarray(sample((2, 4, 3))))
    assert array.strides == host.strides
    assert (
        array.flags.c_contiguous == host.flags["C"] and array.flags["F"] == host.flags.f_contiguous
    )
    for make in (
        lambda np, x: x.copy(order),
        lambda np, x: np.copy(x, order),
        lambda np, x: np.array(x, order=order, copy=None),
        lambda np, x: x.astype("float32", order),
        lambda np, x: np.zeros_like(x, order=order),
        lambda np, x: np.negative(x, order=order),
        lambda np, x: x.ravel(order),
        lambda np, x: x + x[0],
        lambda np, x: x.max(1),
    ):
        ours, theirs = make(xp, array), make(np, host)
        assert_same(ours, theirs)
        assert ours.strides == theirs.strides


def test_views_as_another_dtype():
    agree(lambda np, a: (a.view("uint8"), a.T.view("int64"), a.view("complex128")), sample((2, 4)))
    refuse(lambda np, a: a.T.view("uint8"), sample((2, 4)))
    with pytest.raises(ValueError, match="aligned"):
        xp.zeros(9, "uint8")[1:].view("float64")


def test_an_array_can_be_made_read_only():
    a = xp.zeros(3)
    a.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        a[1:] = 1
    a.flags["WRITEABLE"] = True
    a.fill(2)
    assert_same(a, np.full(3, 2.0))


def test_astype_rules():
    a = xp.ones(2)
    assert a.astype(float, copy=False) is a
    refuse(lambda np, a: a.astype(int, casting="safe"), sample(2))
    with pytest.warns(np.exceptions.ComplexWarning):
        xp.ones(2, complex).astype(float)


def test_constructor():
    a = xp.ndarray((2, 3), "int8", order="F")
    assert (a.shape, a.dtype, a.strides, a.nbytes, a.itemsize) == ((2, 3), "int8", (1, 2), 6, 1)
