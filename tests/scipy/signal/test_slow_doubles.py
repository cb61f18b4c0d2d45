"""On a GPU with slow doubles, a single-precision recursive filter runs in pairs of float32."""

import numpy as np
import pytest
import scipy.signal

import xp_cuda as xp
from tests.oracle import assert_same, sample
from xp_cuda.scipy import signal

pytestmark = [pytest.mark.kernels, pytest.mark.usefixtures("slow_doubles")]

B, A = np.float32(scipy.signal.butter(4, 0.2))
SOS = np.float32(scipy.signal.butter(4, 0.1, output="sos"))
NARROW = np.float32(scipy.signal.ellip(8, 0.1, 90, [0.001, 0.0012], "band", output="sos"))
SHAPES = [((2, 512), 1), ((2, 513), 1), ((3000, 5), 0)]
SHAPES += [
    pytest.param(*case, marks=pytest.mark.large)
    for case in [(10**7 + 3, 0), ((1000, 10**4), 1), ((10**4, 1000), 0)]
]


def assert_rounds_doubles(program, *arrays):
    """SciPy's own single precision is far less exact, so its double precision is the oracle."""
    expected = program(scipy.signal, *[x.astype(np.promote_types(x.dtype, float)) for x in arrays])
    actual = program(signal, *map(xp.asarray, arrays))
    pairs = zip(actual, expected, strict=True) if type(actual) is tuple else [(actual, expected)]
    for ours, theirs in pairs:
        assert_same(ours, theirs.astype(np.result_type(*arrays)), 1, abs(theirs).max())


@pytest.mark.parametrize("dtype", ["float32", "complex64"])
@pytest.mark.parametrize(("shape", "axis"), SHAPES)
def test_filters(shape, axis, dtype):
    x = sample(shape, dtype)
    zi = sample((2, *x.shape[:axis], 2, *x.shape[axis + 1 :]), dtype)
    assert_rounds_doubles(lambda s, x: s.lfilter(B, A, x, axis), x)
    assert_rounds_doubles(lambda s, x, zi: s.sosfilt(SOS, x, axis, zi), x, zi)


@pytest.mark.parametrize("length", [40_000, pytest.param(10**7, marks=pytest.mark.large)])
def test_narrow_sections_of_high_order(length):
    assert_rounds_doubles(lambda s, x: s.sosfilt(NARROW, x), sample(length, "float32"))


def test_an_integer_signal():
    assert_rounds_doubles(
        lambda s, x, b: s.lfilter(b, A, x), (sample(700) * 999).astype("int16"), B
    )


def test_a_response_decays_through_the_subnormals():
    x = np.eye(1, 700, dtype="float32")[0]
    b, a = np.float32([[1, 0], [1, -0.5]])
    assert_same(signal.lfilter(b, a, xp.asarray(x)), scipy.signal.lfilter(b, a, x))


@pytest.mark.parametrize("value", [np.inf, np.nan])
def test_special_values_go_where_scipys_do(value):
    x = sample(300, "float32")
    x[200] = value
    assert_same(signal.lfilter(B, A, xp.asarray(x)), scipy.signal.lfilter(B, A, x), 64, 1)


def test_a_pending_input_gives_the_same_bits():
    x = sample(20_000, "float32")
    fused = signal.sosfilt(SOS, xp.asarray(x) * 2 - 1)
    assert_same(fused, signal.sosfilt(SOS, xp.asarray(x * 2 - 1)).get())
