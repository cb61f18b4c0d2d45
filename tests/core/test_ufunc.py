import inspect

import numpy as np
import pytest

import xp_cuda as xp
from tests.oracle import DTYPES, agree, assert_same, check, refuse, sample


@pytest.mark.parametrize("left", DTYPES)
def test_promotion(left):
    a = np.ones(2, left)
    for name in ("add", "divide", "less", "bitwise_and", "arctan2"):
        for right in (
            *[np.ones(2, dtype) for dtype in DTYPES],
            True,
            1,
            1.0,
            1j,
            np.float32(1),
            np.array(1),
        ):
            try:
                expected = getattr(np, name)(a, right).dtype
            except TypeError:
                with pytest.raises(TypeError):
                    getattr(xp, name)(xp.asarray(a), right)
            else:
                assert getattr(xp, name)(xp.asarray(a), right).dtype == expected


def test_python_integers_out_of_range():
    a = sample(4, "uint8")
    refuse(lambda np, a: a + 300, a)
    refuse(lambda np, a: a * -1, a)
    agree(lambda np, a: (a < 300, a == -1, np.greater(-(10**30), a), a / 1000), a)


def test_scalars_alone():
    agree(lambda np: (np.add(1, 2), np.add(1, np.float32(2)), np.sqrt(4), np.less(1, 2.5)))


@pytest.mark.parametrize("casting", ["no", "safe", "same_kind", "unsafe"])
@pytest.mark.parametrize("dtype", [None, "int16", "float32", "float64"])
@pytest.mark.parametrize("out", [None, "int8", "float32", "complex128"])
def test_dtype_out_and_casting(casting, dtype, out):
    def program(np, a, b, target):
        return np.multiply(a, b, out=target if out else None, dtype=dtype, casting=casting)

    check(program, sample(5, "float32"), sample(5, "int8"), np.zeros((2, 5), out))


def test_out():
    a, out = xp.ones(3), xp.zeros(3)
    assert xp.negative(a, out) is out
    assert xp.add(1, 2, out=(out,)) is out
    assert_same(out, np.full(3, 3.0))
    refuse(lambda np, a: np.add(a, a[:, None], out=a), sample(3))
    refuse(lambda np, a: np.add(a, a, a, out=a), sample(3))
    refuse(lambda np, a: np.add(a), sample(3))
    with pytest.raises(TypeError, match="xp_cuda array"):
        xp.add(a, a, out=np.zeros(3))


def test_where():
    a, out = sample((2, 3)), sample((2, 3), "float32", 1)
    for mask in (True, False, [True, False, True], a > 0):
        agree(lambda np, a, out, mask=mask: np.divide(1, a, out=out, where=mask), a, out)
    refuse(lambda np, a: np.negative(a, out=a, where=a), a)
    assert_same(xp.negative(a, where=a > 0)[a > 0], -a[a > 0])


def test_negative_integer_powers():
    refuse(lambda np, a: a**-1, sample(3, "int32"))
    refuse(lambda np, a: 2**a, np.array([1, -1]))
    agree(lambda np, a: (2**a, a**3, 2.0**-a), np.array([1, 5]))


def test_subnormals_are_kept():
    agree(lambda np, a: (a * 0.5, a + a, np.sqrt(a), a > 0), np.array([1e-40, 3e-45], "float32"))


def test_products_are_rounded_before_they_are_added():
    a = sample(1000, "float32")
    agree(lambda np, a, square: a * a - square, a, a * a)


def test_introspection():
    assert list(inspect.signature(xp.add).parameters)[:3] == ["x1", "x2", "out"]
    assert (xp.add.nin, xp.add.__name__, repr(xp.acos)) == (2, "add", "<ufunc 'arccos'>")
    assert "dd->d" in xp.add.types and "OO->O" not in xp.add.types and xp.modf.ntypes == 3
    assert xp.add.resolve_dtypes((np.dtype("int8"), float, None)) == (np.dtype(float),) * 3


def test_numpys_ufuncs_are_all_there_with_their_keywords():
    for name, theirs in vars(np).items():
        if isinstance(theirs, np.ufunc) and name != "isnat":
            ours = getattr(xp, name)
            assert (ours.nin, ours.nout, ours.signature) == (
                theirs.nin,
                theirs.nout,
                theirs.signature,
            )
            assert list(inspect.signature(ours).parameters) == list(
                inspect.signature(theirs).parameters
            )


def test_signature_keyword():
    a = sample(3, "int8")
    agree(lambda np, a: np.add(a, 1, signature=(None, None, "float32"), out=...), a)
    refuse(lambda np, a: np.add(a, a, signature="dd->d", dtype=float), a)
    refuse(lambda np, a: np.add(a, a, signature="??->?"), a)


def test_two_outputs():
    a, b = sample(4) * 9, sample(4, seed=1)
    agree(lambda np, a, b: (np.modf(a, b), np.divmod(7, 2), np.divmod(7, 2.0, a, b)), a, b)
    agree(lambda np, a, b: np.modf(a, out=(a, b), where=a > 0), a, b)
    agree(lambda np, a, b: np.frexp(a, out=(None, b)), a, b)
    agree(lambda np, a: (np.divmod(a, 2, dtype="float32"), divmod(-np.inf, a)), a)
    refuse(lambda np, a, b: np.modf(a, out=b), a, b)
    refuse(lambda np, a, b: np.modf(a, out=(b,)), a, b)
    refuse(lambda np, a, b: np.modf(a, a, b[1:]), a, b)
    refuse(lambda np, a, b: np.modf(a, a, b), a, sample(4, "int8"))


def test_core_axes_of_products():
    a = sample((3, 3, 3), "int64")
    agree(lambda np, a: np.matvec(a, a[0], axes=[(0, 1), 0, 0]), a)
    agree(lambda np, a: np.vecdot(a, a, axes=[0, 1, 1], keepdims=True), a)
    refuse(lambda np, a: np.matvec(a, a, axis=0), a)
    refuse(lambda np, a: np.matmul(a, a, axes=[0, 0, 0]), a)
    refuse(lambda np, a: np.vecmat(a, a[0, 0]), a)
    refuse(lambda np, a: np.matvec(a, a[0, 0, :1]), a)


@pytest.mark.parametrize("dtype", ["bool", "int8", "float16", "complex64"])
def test_the_square_operator(dtype):
    agree(
        lambda np, a: (a**2, a[1] ** 2, a**2.0, np.power(a, 2), (a + 0).__ipow__(2)),
        sample(4, "int8").clip(-5, 5).astype(dtype),
    )


@pytest.mark.parametrize("dtype", ["int8", "uint64", "float16", "float32", "float64"])
@pytest.mark.parametrize("statement", ["a = a + x", "a = x - a", "a *= x", "a[1] = x", "a = a < x"])
def test_a_repeated_operation_casts_each_python_number(dtype, statement):
    def outcome(namespace, x):
        names = {"a": namespace.asarray(np.array([-0.0, 1], dtype)), "x": x}
        try:
            with np.errstate(all="ignore"):
                exec(statement, names)
        except (OverflowError, TypeError, ValueError) as error:
            return next(k for k in (OverflowError, TypeError, ValueError) if isinstance(error, k))
        return repr(names["a"].tolist()), names["a"].dtype

    for x in (1, -1, 300, 2**60 + 2**36 + 1, 2**64, 10**400, 0.1, -0.0, 0.0, 1e-45, 1e39):
        assert outcome(xp, x) == outcome(np, x), x
