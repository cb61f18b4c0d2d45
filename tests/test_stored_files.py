"""What a release wrote still opens, with the same values."""

import pickle
import pkgutil

import numpy as np
import pytest

import xp_cuda as xp
from tests.fixtures import writing
from tests.fixtures.writing import evaluated
from tests.oracle import ROOT, assert_same

FOLDER = ROOT / "tests" / "fixtures" / "0.1.0"


def stored(group):
    return pickle.loads((FOLDER / f"{group}.pickle").read_bytes())


def openings(text, group="objects"):
    """Return the release's object, and what becomes of it and of a new one in today's format."""
    old = [pickle.loads(stored(group)[text]) for _ in range(2)]
    return [old[0], *[pickle.loads(pickle.dumps(x)) for x in (old[1], evaluated(text))]]


def assert_alike(actual, expected):
    if isinstance(expected, tuple):
        for pair in zip(actual, expected, strict=True):
            assert_alike(*pair)
    elif isinstance(expected, xp.ndarray):
        assert_same(actual, expected.get())
    elif isinstance(expected, np.ndarray | np.generic):
        assert_same(actual, expected, ulps=64, scale=1)
    else:
        assert actual == expected


@pytest.mark.parametrize("text", writing.LIKE_NUMPY)
def test_objects_that_numpy_or_scipy_has(text):
    use = writing.USES[text]
    expected = evaluated(use, np, it=evaluated(text, np))
    for opened in openings(text):
        assert type(opened) is type(evaluated(text))
        assert_alike(evaluated(use, it=opened), expected)


@pytest.mark.parametrize(
    "text",
    [
        *writing.OURS_ALONE,
        *[pytest.param(text, marks=pytest.mark.kernels) for text in writing.KERNELS],
        *[pytest.param(text, marks=pytest.mark.gpu) for text in writing.RAW_KERNELS],
    ],
)
def test_objects_of_our_own(text):
    use = writing.USES[text]
    expected = evaluated(use, it=evaluated(text))
    for opened in openings(text):
        assert_alike(evaluated(use, it=opened), expected)


@pytest.mark.kernels
@pytest.mark.parametrize("text", writing.KERNELS)
def test_kernels_that_had_been_launched(text):
    use = writing.USES[text]
    for opened in openings(text, "launched"):
        assert_alike(evaluated(use, it=opened), evaluated(use, it=evaluated(text)))


@pytest.mark.parametrize("text", writing.GENERATORS)
def test_generators_go_on_with_the_draws_of_the_release(text):
    with np.load(FOLDER / "draws.npz") as draws:
        for opened in openings(text):
            assert_same(evaluated(writing.USES[text], it=opened), list(draws[text]))


@pytest.mark.kernels
def test_arrays_open_on_the_default_device_unless_the_cpu_was_chosen():
    dense, sparse = [pickle.loads(stored("pinned")[text]) for text in writing.PINNED]
    assert dense.device == sparse.device == "cpu"
    assert_same([dense, sparse.toarray()], [np.arange(3), evaluated(writing.MATRIX, np)])
    assert pickle.loads(stored("protocols")[4]).device == xp.Device() != "cpu"


def test_every_protocol():
    opened = [pickle.loads(data) for data in stored("protocols").values()]
    assert_same(opened, [evaluated(writing.MATRIX, np)] * 6)


def test_every_function_and_class():
    names = stored("names")
    assert len(names) > 500
    for name, data in names.items():
        opened, current = pickle.loads(data), pkgutil.resolve_name(name)
        # `random.rand` and its like are methods, and come with a copy of their generator.
        assert getattr(opened, "__func__", opened) is getattr(current, "__func__", current), name


@pytest.mark.parametrize("name", ["arrays.npz", "compressed.npz"])
def test_archives(name):
    with xp.load(FOLDER / name) as archive:
        assert_same(list(archive.values()), [evaluated(text, np) for text in writing.ARRAYS])


def test_npy_and_text():
    matrix = evaluated(writing.MATRIX, np)
    assert_same(xp.load(FOLDER / "matrix.npy"), matrix[:2].T)
    assert_same(xp.loadtxt(FOLDER / "matrix.txt"), matrix)
