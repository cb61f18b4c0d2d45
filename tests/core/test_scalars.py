import copy
import math
import operator
import pickle

import numpy as np
import pytest

import xp_cuda as xp
from tests.oracle import DTYPES, agree, assert_same, refuse, sample

STILL_SCALARS = {
    "T": lambda np, s: s.T,
    "transpose": lambda np, s: np.transpose(s),
    "squeeze": lambda np, s: np.squeeze(s),
    "reshape": lambda np, s: s.reshape(()),
    "moveaxis": lambda np, s: np.moveaxis(s, [], []),
    "real": lambda np, s: s.real,
    "imag": lambda np, s: s.imag,
    "conj": lambda np, s: s.conj(),
    "view": lambda np, s: s.view(s.dtype),
    "byteswap": lambda np, s: s.byteswap().byteswap(),
    "astype": lambda np, s: s.astype(s.dtype, copy=False),
    "copy": lambda np, s: s.copy(),
    "deepcopy": lambda np, s: copy.deepcopy(s),
    "pickle": lambda np, s: pickle.loads(pickle.dumps(s)),
    "index": lambda np, s: s[()],
}
ARRAYS = {
    "reshape 1": lambda np, s: s.reshape(1),
    "ravel": lambda np, s: np.ravel(s),
    "asarray": lambda np, s: np.asarray(s),
    "asarray as": lambda np, s: np.asarray(s, s.dtype),
    "asanyarray": lambda np, s: np.asanyarray(s),
    "ascontiguousarray": lambda np, s: np.ascontiguousarray(s),
    "ellipsis": lambda np, s: s[...],
    "newaxis": lambda np, s: s[None, None],
    "expand_dims": lambda np, s: np.expand_dims(s, 0),
    "flatten": lambda np, s: s.flatten(),
}


@pytest.mark.parametrize("dtype", ["int32", "float64", "complex64"])
@pytest.mark.parametrize("name", [*STILL_SCALARS, *ARRAYS])
def test_nothing_made_from_a_scalar_can_change_it(name, dtype):
    def program(np, a):
        scalar = a.max()
        made = alias = (STILL_SCALARS | ARRAYS)[name](np, scalar)
        assert np.isscalar(made) == (name in STILL_SCALARS)
        alias += 1
        return scalar, made, alias

    agree(program, sample(4, dtype))


def test_methods_that_write_leave_a_scalar_alone():
    def program(np, a):
        scalar = a.max()
        scalar.fill(70)
        scalar.put(0, 80)
        assert scalar.base is None
        return scalar

    agree(program, sample(3))
    refuse(lambda np, a: a.max().byteswap(inplace=True), sample(3))
    assert xp.isscalar(xp.ones(2).sum().to_device("cpu"))


def test_pickles_keep_scalars_and_0d_arrays_apart():
    table, array = pickle.loads(pickle.dumps(({xp.arange(4).sum(): "six"}, xp.asarray(6))))
    assert table[6] == "six" and not xp.isscalar(array)


@pytest.mark.parametrize("dtype", ["uint8", "int64"])
@pytest.mark.parametrize("sequence", [[0], [], (1, 2), "ab", b"ab", [[1.5], None]])
def test_an_integer_scalar_repeats_a_sequence(sequence, dtype):
    count = xp.asarray([1, 3], dtype).max()
    for product in (sequence * count, count * sequence, operator.imul(count, sequence)):
        assert type(product) is type(sequence) and product == sequence * 3


def test_repetition_in_place_and_what_is_still_a_product():
    items = alias = [7]
    items *= xp.arange(3).argmax()
    assert items is alias and items == [7, 7]
    agree(lambda np, a: ([1, 2] * a[1, ...], np.multiply([1, 2], a[1]), [1, 2] * a), np.arange(2))


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(
    "name", ["is_integer", "as_integer_ratio", "bit_count", "hex", "numerator", "denominator"]
)
def test_the_attributes_of_numpys_scalars(name, dtype):
    host = np.array([2.5, 7]).astype(dtype)
    array = xp.asarray(host)
    assert not hasattr(array, name) and not hasattr(array[0, ...], name)
    for ours, theirs in zip(array, host, strict=True):
        assert hasattr(ours, name) == hasattr(theirs, name)
        found, expected = getattr(ours, name, None), getattr(theirs, name, None)
        assert found() == expected() if callable(expected) else found == expected


@pytest.mark.parametrize("function", [math.trunc, math.floor, math.ceil])
def test_rounding_to_python_integers(function):
    for value in (-2.5, 2.5, 2**62 + 1):
        result = function(xp.asarray([value])[0])
        assert type(result) is int and result == function(value)
    refuse(lambda np, a: function(a), sample(2))


@pytest.mark.parametrize("dtype", DTYPES)
def test_numpys_scalar_types_read_a_value_explicitly(dtype):
    kind, before = np.dtype(dtype).type, xp.transfer_counts()
    for value in (xp.arange(3.0).sum(), xp.asarray(3.0)):
        assert type(kind(value)) is kind and kind(value) == kind(3)
    assert xp.transfer_counts() == before
    with pytest.raises(xp.TransferError):
        kind(xp.ones(1))
    assert_same(xp.arange(3), np.array(list(xp.arange(3))))
