"""Subclasses of numpy.ndarray as operands."""

import io
import operator

import numpy as np
import pytest

import xp_cuda as xp
from tests.oracle import agree, assert_same, sample

pytestmark = pytest.mark.filterwarnings("ignore:the matrix subclass:PendingDeprecationWarning")

HOST = np.array([[1.0, -999.0], [3.0, 4.0]])


class Labelled(np.ndarray):
    def __array_finalize__(self, source):
        self.label = getattr(source, "label", None)


class Metres(np.ndarray):
    def __array_ufunc__(self, *args, **kwargs):
        return "metres"


class OldMetres(np.ndarray):
    def __mul__(self, other):
        return "metres"


OPERATIONS = [
    lambda np, a, x: np.mean(x),
    lambda np, a, x: np.sort(x),
    lambda np, a, x: np.sqrt(np.abs(x)),
    lambda np, a, x: np.add(a, x),
    lambda np, a, x: np.divmod(x, a),
    lambda np, a, x: np.clip(a, x, 7),
    lambda np, a, x: np.matmul(a, x),
    lambda np, a, x: np.asanyarray(x),
    lambda np, a, x: np.array(x, subok=True),
    lambda np, a, x: np.require(x),
    lambda np, a, x: np.linspace(x, 1, 3),
]


@pytest.fixture(params=["labelled", "recarray", "memmap", "unmasked"])
def plain(request, tmp_path):
    np.save(tmp_path / "a.npy", HOST)
    return {
        "labelled": HOST.view(Labelled),
        "recarray": HOST.view(np.recarray),
        "memmap": np.load(tmp_path / "a.npy", mmap_mode="r"),
        "unmasked": np.ma.array(HOST),
    }[request.param]


def test_plain_subclasses_are_arrays(plain):
    a = sample((2, 2))
    for operation in [*OPERATIONS, lambda np, a, x: (a * x, a - x, a == x)]:
        assert_same(operation(xp, xp.asarray(a), plain), operation(np, a, HOST), ulps=4)
    assert_same(np.add(plain, xp.asarray(a)), HOST + a)
    if not np.ma.isMaskedArray(plain):
        assert_same(np.concatenate([plain, xp.asarray(a)]), np.concatenate([HOST, a]))
        assert_same(np.where(xp.asarray(a) > 0, plain, 0), np.where(a > 0, HOST, 0))


@pytest.mark.parametrize("operation", OPERATIONS)
@pytest.mark.parametrize(
    ("operand", "cause"),
    [
        (np.ma.masked_equal(HOST, -999), "mask"),
        (np.ma.masked, "mask"),
        (HOST.view(Metres), "Metres"),
        (HOST.view(OldMetres), "OldMetres"),
    ],
    ids=["masked array", "masked", "ufunc", "operator"],
)
def test_a_meaning_that_would_be_dropped_is_refused(operation, operand, cause):
    with pytest.raises(TypeError, match=cause):
        operation(xp, xp.ones((2, 2)), operand)


@pytest.mark.parametrize("function", [operator.add, operator.mul, operator.matmul, np.add])
def test_operators_and_dispatch_refuse_a_mask(function):
    masked, a = np.ma.masked_equal(HOST, -999), xp.ones((2, 2))
    with pytest.raises(TypeError, match="mask"):
        function(a, masked)
    with pytest.raises(TypeError, match="MaskedArray"):
        np.concatenate([a, masked])


def test_a_masked_element_is_stored_as_nan():
    a = xp.ones(3)
    with pytest.warns(UserWarning, match="masked element"):
        a[1] = np.ma.masked
    np.testing.assert_array_equal(a.get(), [1, np.nan, 1])


def test_a_masked_arrays_own_operators_keep_its_mask():
    with xp.transfer_policy("allow"):
        assert (np.ma.masked_equal(HOST, -999) + xp.ones(2)).tolist() == [[2, None], [4, 5]]


def test_a_subclass_with_its_own_ufuncs_gets_its_turn():
    assert xp.ones(2) * HOST.view(Metres) == np.add(xp.ones(2), HOST.view(Metres)) == "metres"


def test_a_mask_behind_the_array_protocol_is_refused():
    class Variable:
        def __array__(self, dtype=None, copy=None):
            return np.ma.masked_equal(HOST, -999)

    with pytest.raises(TypeError, match="mask"):
        xp.mean(Variable())
    assert_same(xp.asarray(Variable()), HOST)


@pytest.mark.parametrize("make", [lambda a: np.ma.masked_less(a, 1), np.matrix])
def test_where_numpy_reads_only_the_elements(make):
    x, index = make(HOST), make(np.array([[1, 0]]))

    def program(np, a, b, c):
        a[...] = x
        b += x
        np.multiply(b, x, out=c)
        converted = np.asarray(x), np.array(x, "f4"), np.ascontiguousarray(x), np.copy(x)
        return *converted, np.array([x, a]), np.full((2, 2), x), a[index], a[0][index]

    agree(program, *[sample((2, 2))] * 3)
    assert type(xp.asnumpy(x)) is np.ndarray


def test_the_masked_constant_in_a_list_is_nan():
    with pytest.warns(UserWarning, match="masked element to nan"):
        agree(lambda library, a: library.array([a[0], np.ma.masked]), sample(2))


@pytest.mark.parametrize(
    "call",
    [
        lambda np, a, x: np.concatenate([a, x]),
        lambda np, a, x: np.where(a > 0, a, x),
        lambda np, a, x: np.copyto(a, x),
        lambda np, a, x: np.outer(a, x),
    ],
)
def test_functions_that_ignore_a_mask_in_numpy_warn(call):
    masked = np.ma.masked_equal(HOST, -999)
    with pytest.warns(UserWarning, match="mask") as caught:
        agree(lambda np, a: call(np, a, masked), sample((2, 2)))
    assert caught[0].filename == __file__


def test_matrices():
    a, matrix = xp.ones((2, 2)), np.matrix(HOST)
    for operands in ((a, matrix), (matrix, a)):
        with pytest.raises(TypeError, match="matrix product"):
            operator.mul(*operands)
    for call in (
        lambda np, a: a @ matrix,
        lambda np, a: matrix + a,
        lambda np, a: a[0, 0] * matrix,
    ):
        with pytest.warns(UserWarning, match="numpy.matrix") as caught:
            agree(call, np.ones((2, 2)))
        assert caught[0].filename == __file__


def test_a_numpy_subclass_as_output_or_in_an_archive():
    out, file = np.zeros(2).view(Labelled), io.BytesIO()
    with xp.transfer_policy("allow"):
        assert np.cumsum(xp.ones(2), out=out) is out and out.tolist() == [1, 2]
    np.savez(file, a=xp.ones(2), matrix=np.matrix(HOST))
    file.seek(0)
    assert np.load(file)["matrix"].tolist() == HOST.tolist()
