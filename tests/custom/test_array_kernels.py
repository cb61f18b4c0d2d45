import numpy as np
import pytest

import xp_cuda as xp
from tests.oracle import assert_same, kernels_run_by, sample

pytestmark = pytest.mark.kernels

squared_difference = xp.ElementwiseKernel("T x, T y", "T z", "z = (x - y) * (x - y)", "squares")


@pytest.mark.parametrize("dtype", ["int8", "float16", "float32", "complex128"])
@pytest.mark.parametrize("shape", [(), (0, 3), (5, 3), (20_001,)])
def test_placeholders(dtype, shape):
    a = sample(shape, dtype)
    assert_same(squared_difference(xp.asarray(a), 2), (a - 2) * (a - 2), ulps=2)


def test_inputs_broadcast_promote_and_fuse():
    a, b = sample((4, 3), "float32"), sample(3, "int8")
    x, y = xp.asarray(a), xp.asarray(b)
    assert_same(squared_difference(x.T.T[::-1], y), (a[::-1] - b) ** 2)
    assert kernels_run_by(lambda: squared_difference(x * 2 + 1, y)) == 1


def test_outputs_may_be_given_read_and_overlapped():
    kernel = xp.ElementwiseKernel(
        "float64 x", "float64 y, int32 V", "if (x < 1) continue; y += x; V = i"
    )
    a, flags = xp.arange(6.0), xp.full(5, -1, "int32")
    before = a * 1
    results = kernel(a[:-1], a[1:], flags)
    assert results[1] is flags
    assert_same(
        [a, flags, before],
        [np.array([0.0, 1, 3, 5, 7, 9]), np.array([-1, 1, 2, 3, 4], "int32"), np.arange(6.0)],
    )


def test_raw_arguments_and_the_preamble():
    preamble = "__device__ T twice(T x) { return 2 * x; }"
    reverse = xp.ElementwiseKernel(
        "raw T x",
        "raw T y",
        "y[_ind.size() - 1 - i] += twice(x[i]) + x.shape()[0]",
        preamble=preamble,
    )
    host = sample((3, 7001), "int32")
    a = xp.asarray(host)
    reverse(a.T, a.T, size=a.size)
    assert_same(a, host + 2 * host[::-1, ::-1] + 7001)
    with pytest.raises(ValueError, match="size="):
        reverse(a, a)


def test_bad_calls():
    a = xp.ones(3, "float32")
    for error, message, args in [
        (TypeError, "takes 2 inputs", (a,)),
        (TypeError, "'x' must be int32", (a, a, xp.ones(3, "int32"))),
        (TypeError, "xp_cuda array", (a, a, np.ones(3))),
        (ValueError, "broadcast", (a, a[:2])),
        (ValueError, "has shape", (a[:, None], a, a)),
        (ValueError, "read-only", (a, a, xp.broadcast_to(a, 3))),
    ]:
        with pytest.raises(error, match=message):
            squared_difference(*args)


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (("T x, T yT z", "z = x", "name"), r"in_params, parameter 2 \('T yT z'\).*comma missing"),
        (("T x", "T yy = x", "name"), "out_params, parameter 1.*comma missing"),
        (("T x", "T y"), "operation is missing.*comma missing"),
        (("float x", "T y", "y = x"), "'float' is neither a dtype"),
        (("T x,", "T y", "y = x"), "parameter 2"),
        (("T x", "T x", ""), "used twice"),
        (("T i", "T y", ""), "reserved"),
    ],
)
def test_malformed_signatures(args, message):
    with pytest.raises((ValueError, TypeError), match=message):
        xp.ElementwiseKernel(*args)


def test_a_compile_error_shows_the_users_own_lines():
    kernel = xp.ElementwiseKernel("T x", "T y", "T t = x;\ny = oops(t)")
    with pytest.raises(xp.cuda.CompileException) as caught:
        kernel(xp.ones(2))
    assert "operation(2)" in caught.value.log and "oops" in caught.value.log
    assert str(caught.value).endswith("operation:\n   1  T t = x;\n   2  y = oops(t)")


@pytest.mark.parametrize(
    ("shape", "axis"), [((5,), None), ((0, 2), 0), ((0, 2), 1), ((9000, 4), 0), ((3, 40_001), 1)]
)
def test_reduction(shape, axis):
    norm = xp.ReductionKernel(
        "T x, T y", "T z", "(x - y) * (x - y)", "a + b", "z = sqrt(a)", "0", "norm"
    )
    a = sample(shape)
    expected = np.sqrt(((a - 1) ** 2).sum(axis, keepdims=True))
    assert_same(norm(xp.asarray(a), 1, axis=axis, keepdims=True), expected, ulps=200)


def test_a_reduction_with_its_own_type_and_two_outputs():
    preamble = """struct Summary {
      float low, high, total;
      __device__ Summary() : low(1e30f), high(-1e30f), total(0) {}
      __device__ Summary(float l, float h, float t) : low(l), high(h), total(t) {}
    };"""
    kernel = xp.ReductionKernel(
        "int8 x",
        "float32 spread, float16 mean",
        "Summary(x, x, x)",
        "Summary(fminf(a.low, b.low), fmaxf(a.high, b.high), a.total + b.total)",
        "spread = a.high - a.low; mean = a.total / (_in_ind.size() / _out_ind.size())",
        "",
        reduce_type="Summary",
        preamble=preamble,
    )
    a = sample((2, 30_000), "int8")
    outputs = xp.empty(2, "float32"), xp.empty(2, "float16")
    kernel(xp.asarray(a), *outputs, axis=1)
    assert_same(outputs, [np.ptp(a, 1).astype("float32"), a.mean(1).astype("float16")], ulps=1)


def test_fuse():
    @xp.fuse
    def both(x, y):
        shared = xp.exp(x)
        return shared + y, shared - y

    @xp.fuse(kernel_name="update")
    def in_place(x, y):
        xp.add(x * 2, y, out=y)

    x, y = xp.asarray(np.zeros(3)), xp.asarray(np.ones(3))
    assert kernels_run_by(lambda: both(x, y)) == 1
    assert in_place(x + 1, y) is None and in_place.__name__ == "update"
    compiles = xp.counters().compiles
    assert_same(both(x, y), [np.full(3, 4.0), np.full(3, -2.0)])
    assert xp.counters().compiles == compiles
