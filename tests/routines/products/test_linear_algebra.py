import numpy as np
import pytest

import xp_cuda as xp
from tests.oracle import DTYPES, agree, assert_same, refuse, sample

SHAPES = [
    ((5,), (5,)),
    ((5,), (5, 3)),
    ((4, 5), (5,)),
    ((1, 5), (5, 1)),
    ((4, 1), (1, 3)),
    ((2, 4, 5), (5, 3)),
    ((4, 5), (2, 5, 3)),
    ((5,), (2, 5, 3)),
    ((2, 1, 4, 5), (3, 5, 2)),
    ((4, 0), (0, 3)),
    ((0, 4, 5), (5, 3)),
    ((70, 130), (130, 33)),
]


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(("left", "right"), SHAPES)
def test_shapes(left, right, dtype):
    agree(
        lambda np, a, b: a @ b, sample(left, dtype), sample(right, dtype, 1), ulps=4, scale=left[-1]
    )


VIEWS = ["x[:, :4, :4]", "x.mT[:, 1:5, :4]", "x[::-1, ::2, ::-2]", "x[0, 1:5, 3:7]", "x[0, 0, ::2]"]
VIEWS += ["x[1, :4, 2]", "np.broadcast_to(x[0, 0, :4], (4, 4))"]


@pytest.mark.parametrize("dtype", ["int32", "float16", "float32", "complex128"])
@pytest.mark.parametrize("left", VIEWS)
def test_strides(left, dtype):
    for right in VIEWS:
        program = lambda np, x, right=right: eval(f"{left} @ {right}")  # noqa: E731
        agree(program, sample((2, 8, 8), dtype), ulps=4, scale=4)


def test_mixed_dtypes_and_options():
    a, b = sample((3, 3), "int8"), sample((3, 3), "float32")
    agree(
        lambda np, a, b: (a @ b, np.matmul(a, a, dtype="int32"), [1, 2, 3] @ a),
        a,
        b,
        ulps=4,
        scale=9,
    )
    agree(lambda np, a, b: np.matmul(a, a, out=b), a, b)
    refuse(lambda np, a, b: np.matmul(b, b, out=a), a, b)
    refuse(lambda np, a: a @ a[:2], a)
    refuse(lambda np, a: a @ 2, a)


def test_float32_is_not_rounded_to_tf32():
    a = sample((256, 256), "float32")
    assert_same(xp.asarray(a) @ xp.eye(256, dtype="float32"), a)


def test_a_product_is_in_c_order_whatever_its_operands_are_in():
    assert (xp.ones((4, 3, 2)).T @ xp.ones(4)).flags.c_contiguous


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex128", "int32"])
@pytest.mark.parametrize("shape", [(2, 131_072), (2, 131_073), (32, 9001), (33, 9001)])
@pytest.mark.parametrize("order", ["C", "F"])
def test_a_few_long_rows_and_a_vector(shape, dtype, order):
    rng = np.random.default_rng(0)
    whole = [rng.integers(-3, 4, size) for size in (shape, *shape)]  # so that every sum is exact
    matrix, short, long = [x.astype(dtype, order) for x in whole]
    ours = xp.asarray(matrix)
    np.testing.assert_array_equal((ours @ xp.asarray(long)).get(), matrix @ long, strict=True)
    np.testing.assert_array_equal((xp.asarray(short) @ ours).get(), short @ matrix, strict=True)
