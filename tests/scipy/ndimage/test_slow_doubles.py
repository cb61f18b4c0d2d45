"""On a GPU with slow doubles, large float32 images are filtered and resampled without them."""

import numpy as np
import pytest
import scipy.ndimage

import xp_cuda as xp
from tests.oracle import assert_same, run_python
from tests.scipy.ndimage.calls import agree, image
from xp_cuda.scipy import ndimage

pytestmark = [pytest.mark.kernels, pytest.mark.usefixtures("slow_doubles")]

VALUES = image((130, 140), "float32")
KERNEL = image((3, 4))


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
    [
        (0, "constant"),
        (1, "constant"),
        (1, "reflect"),
        (2, "mirror"),
        (3, "constant"),
        (3, "grid-constant"),
    ],
)
def test_resampling(order, mode):
    options = {"order": order, "mode": mode, "cval": 2.5, "tolerance": order > 0}
    agree("rotate", VALUES, 30, **options)
    agree("shift", VALUES, (0.5, -3), **options)
    agree("zoom", VALUES, (1.1, 0.7), **options)
    agree("affine_transform", VALUES, [[0.1, 0.7], [-0.3, 0.9]], (0.2, 3), **options)


def assert_nearly_scipys(name, values, *arguments, **keywords):
    """Beside its own rounding, a result errs as its coordinates do, which grow with the length."""
    expected = getattr(scipy.ndimage, name)(values, *arguments, **keywords)
    actual = getattr(ndimage, name)(xp.asarray(values), *arguments, **keywords).get()
    finite = np.isfinite(expected)
    np.testing.assert_array_equal(actual[~finite], expected[~finite], strict=True)
    actual, expected = actual[finite].astype(float), expected[finite]
    largest = float(abs(values).max(where=np.isfinite(values), initial=0))
    slack = 2.0**-44 * max(*values.shape, 256) * largest
    assert (abs(actual - expected) <= np.spacing(abs(expected)).astype(float) + slack).all()


def chequered(shape):
    """The coefficients of this image are the largest beside its values."""
    return (np.indices(shape).sum(0) % 2 * 1.8 - 0.9).astype("float32")


@pytest.mark.parametrize("scale", [1, 3e38, 1e-24, 1e-36, 1e-42])
@pytest.mark.parametrize(("shape", "order"), [((130, 140), 3), ((28, 9, 70), 5)])
def test_a_rough_image_keeps_its_digits_at_any_scale(shape, order, scale):
    for values in (chequered(shape), image(shape, "float32") / 64):
        assert_nearly_scipys("shift", values * np.float32(scale), 0.3, order=order, mode="mirror")


def test_the_prefilter_over_lines_too_short_for_a_tile():
    assert_nearly_scipys("zoom", image((9, 2000), "float32"), 1.3, mode="grid-wrap")


def test_resampling_through_special_values():
    assert_nearly_scipys("rotate", with_extremes(VALUES), 30, order=1)
    assert_nearly_scipys("rotate", with_extremes(VALUES), 30, prefilter=False)


@pytest.mark.parametrize("order", [0, 1, 2, 3])
def test_a_coordinate_beside_a_knot_takes_scipys_taps(order):
    """A NaN shows which those are, and so does a zero that stays one."""
    values = np.float32(image((130, 130)) > 15)
    values[::11, ::7] = np.nan
    knots = np.random.default_rng(0).integers(2, 256, (2, 3000)) / 2
    beside = knots + np.spacing(knots) * np.random.default_rng(1).integers(-2, 3, knots.shape)
    for name, argument in [
        ("zoom", 388 / 130),
        ("affine_transform", [0.1, 0.5]),
        ("shift", (2, -0.5)),
        ("map_coordinates", beside),
        ("map_coordinates", np.float32(knots)),
    ]:
        options = {"order": order, "prefilter": False}
        expected = getattr(scipy.ndimage, name)(values, argument, **options)
        actual = getattr(ndimage, name)(xp.asarray(values), argument, **options)
        assert_same(actual, expected, 1, 2.0**-12)
        if order < 2:
            assert_same(actual == 0, expected == 0)


@pytest.mark.parametrize("size", [3.3, 3.9, 1e9 + 0.3])
def test_coordinates_whose_terms_cancel(size):
    assert_nearly_scipys("affine_transform", VALUES, [[size, -size], [0.5, 0.5]], 0.1, order=1)


def test_stored_coefficients_are_doubles_and_may_give_float32():
    agree("spline_filter", VALUES, tolerance=16)
    coefficients = scipy.ndimage.spline_filter(VALUES)
    assert_nearly_scipys("rotate", coefficients, 30, output="float32", prefilter=False)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_given_coordinates(dtype):
    places = np.random.default_rng(0).uniform(-9, 149, (2, 3000)).astype(dtype)
    places[:, :1000] = places[:, :1000].round()
    agree("map_coordinates", VALUES, places, order=1, tolerance=1)


def test_a_whole_shift_is_exact():
    agree("shift", VALUES, (2, -3), order=1)


REAL_SHAPES = [(4096, 4099), (203, 190, 211)]


@pytest.mark.large
@pytest.mark.parametrize("shape", REAL_SHAPES)
@pytest.mark.parametrize(
    ("name", "argument"),
    [("gaussian_filter", 2), ("uniform_filter", 15), ("sobel", 0), ("correlate", None)],
)
def test_filters_at_real_sizes(name, argument, shape):
    argument = image((3,) * len(shape)) if argument is None else argument
    agree(name, image(shape, "float32"), argument, tolerance=1)


@pytest.mark.large
@pytest.mark.parametrize("shape", [*REAL_SHAPES, (2**22,), (2**22 + 1,)])
@pytest.mark.parametrize("order", [0, 1, 2, 3, 5])
def test_resampling_at_real_sizes(order, shape):
    values = image(shape, "float32")
    assert_nearly_scipys("zoom", values, 0.37, order=order, mode="reflect")
    if len(shape) > 1:
        assert_nearly_scipys("rotate", values, 30, reshape=False, order=order)
    places = np.random.default_rng(0).uniform(-0.01, 1.01, (10**6, len(shape))) * shape
    assert_nearly_scipys("map_coordinates", chequered(shape), places.T, order=order)


@pytest.mark.gpu
def test_the_setting():
    program = (
        "from xp_cuda._backends.cuda.runtime.driver import Gpu; print(Gpu(0).has_slow_doubles)"
    )
    assert run_python("-c", program, XP_CUDA_DOUBLES="slow").stdout == "True\n"
    assert "must be auto, fast or slow" in run_python("-c", program, XP_CUDA_DOUBLES="no").stderr
