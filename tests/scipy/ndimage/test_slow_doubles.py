"""On a GPU with slow doubles, large float32 images are filtered and resampled without them."""

import numpy as np
import pytest
import scipy.ndimage

import xp_cuda as xp
from tests.oracle import assert_same, run_python
from tests.scipy.ndimage.calls import agree, image
from xp_cuda._core.device import backend_for
from xp_cuda.scipy import ndimage

pytestmark = pytest.mark.kernels

VALUES = image((130, 140), "float32")
KERNEL = image((3, 4))


@pytest.fixture(autouse=True)
def _slow_doubles(_device, monkeypatch):
    monkeypatch.setattr(backend_for(None).gpu, "has_slow_doubles", True)


def with_extremes(values):
    values = values.copy()
    values[20:30, 20:30], values[60, 60], values[90, 9], values[0, 100] = (
        -3e38,
        np.inf,
        np.nan,
        3e38,
    )
    return values


@pytest.mark.parametrize("values", [VALUES, VALUES + 1e5, with_extremes(VALUES)])
@pytest.mark.parametrize(
    ("name", "arguments", "keywords"),
    [
        ("gaussian_filter1d", (2, 0), {}),
        ("gaussian_filter1d", (2, 1, 1), {"mode": "constant", "cval": 2.5}),
        ("correlate1d", ([0.1, -0.7, 0.3, 0.31],), {"mode": "wrap"}),
        ("correlate", (KERNEL,), {"mode": "constant", "cval": -1}),
    ],
)
def test_sums_are_within_an_ulp_and_nearly_all_scipys(values, name, arguments, keywords):
    expected = getattr(scipy.ndimage, name)(values, *arguments, **keywords)
    actual = getattr(ndimage, name)(xp.asarray(values), *arguments, **keywords)
    # Beside its own rounding, a sum errs by up to 2**-44 of its terms.
    terms = scipy.ndimage.maximum_filter(np.nan_to_num(abs(values), posinf=0), 17, mode="wrap")
    with np.errstate(all="ignore"):
        close = abs(actual.get() - expected) <= abs(np.spacing(expected)) + 2.0**-44 * terms
    same = (actual.get() == expected) | (np.isnan(actual.get()) & np.isnan(expected))
    assert (close | same).all() and same.mean() > 0.9


def test_a_mean_neither_overflows_nor_moves_a_constant():
    for level in (0.1, -3e38):
        flat = np.full(VALUES.shape, level, "float32")
        assert_same(ndimage.uniform_filter(xp.asarray(flat), 7), flat)
    agree("uniform_filter", VALUES, 6, tolerance=1)


def test_a_pending_input_gives_the_same_bits():
    x = xp.asarray(VALUES)
    fused = ndimage.gaussian_filter(x * 2 - 1, 2)
    assert_same(fused, ndimage.gaussian_filter(xp.asarray(VALUES * 2 - 1), 2).get())


def test_what_pairs_cannot_hold_is_left_to_doubles():
    agree("correlate1d", VALUES, [0.1, 0.7, 0.3], mode="constant", cval=0.1)
    agree("correlate1d", VALUES * 1e-30, [1e50, 3e50, 2e50])


@pytest.mark.parametrize(
    ("order", "mode"),
    [(0, "constant"), (1, "constant"), (1, "reflect"), (2, "mirror"), (3, "constant")],
)
def test_resampling(order, mode):
    options = {"order": order, "mode": mode, "cval": 2.5, "tolerance": 4 * (order > 0)}
    agree("rotate", VALUES, 30, **options)
    agree("shift", VALUES, (0.5, -3), **options)
    agree("zoom", VALUES, (1.1, 0.7), **options)
    agree("affine_transform", VALUES, [[0.1, 0.7], [-0.3, 0.9]], (0.2, 3), **options)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_given_coordinates(dtype):
    places = np.random.default_rng(0).uniform(-9, 149, (2, 3000)).astype(dtype)
    places[:, :1000] = places[:, :1000].round()
    agree("map_coordinates", VALUES, places, order=1, tolerance=4)


def test_a_whole_shift_is_exact():
    agree("shift", VALUES, (2, -3), order=1)


@pytest.mark.gpu
def test_the_setting():
    program = (
        "from xp_cuda._backends.cuda.runtime.driver import Gpu; print(Gpu(0).has_slow_doubles)"
    )
    assert run_python("-c", program, XP_CUDA_DOUBLES="slow").stdout == "True\n"
    assert "must be auto, fast or slow" in run_python("-c", program, XP_CUDA_DOUBLES="no").stderr
