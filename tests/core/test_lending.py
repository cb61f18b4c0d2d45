"""Implicit downloads that stand in for their array: their strides, and what is written to them."""

import gc
import threading
import weakref

import numpy as np
import pytest
from numpy.lib.stride_tricks import as_strided

import xp_cuda as xp
from tests.oracle import DTYPES, agree, assert_same, kernels_run_by, sample
from xp_cuda._engine import LOCK

VIEWS = {
    "all": lambda a: a,
    "transposed": lambda a: a.T,
    "reversed": lambda a: a[::-1, ::-2],
    "row": lambda a: a[3],
    "block": lambda a: a[4:1:-1, 2:5].T,
    "column": lambda a: a[:, 1],
    "element": lambda a: a[2, 3, ...],
    "empty": lambda a: a[:0],
}


@pytest.fixture(autouse=True)
def _allowed():
    with xp.transfer_policy("allow"):
        yield


@pytest.mark.parametrize("side", [6, 100, 400])
@pytest.mark.parametrize("name", VIEWS)
@pytest.mark.parametrize("dtype", ["bool", "float16", "float64", "complex128"])
@pytest.mark.parametrize("kept", [False, True])
def test_a_write_to_the_copy_reaches_the_array(name, side, dtype, kept):
    def program(_, a):
        before = a == 0
        host = np.asarray(VIEWS[name](a))[...]
        host[...] = host == 0
        if not kept:
            del host
        return before, a == 0, a.copy()

    agree(program, sample((side, side), dtype))


@pytest.mark.parametrize("side", [6, 100])
@pytest.mark.parametrize("name", [name for name in VIEWS if name != "empty"])
def test_the_copy_has_the_arrays_strides(name, side):
    host = sample((side, side))
    view = VIEWS[name](xp.asarray(host))
    copy = np.asarray(view)
    assert type(copy) is np.ndarray and copy.strides == view.strides
    assert_same(view, copy)
    copy.flags.writeable = False
    copy.flags.writeable = True


def test_a_sparse_view_is_not_spread_over_its_whole_span():
    assert np.asarray(xp.ones((2000, 2000))[:, 0]).base.nbytes < 2 * 2000 * 8


@pytest.mark.parametrize("rows", [10, 5000, 25_000])
def test_numpy_copies_a_view_with_gaps_wherever_it_would_its_own(rows):
    def program(library, a):
        np.ascontiguousarray(a[:, 3])[...] = -1
        np.asarray(a[::-1, 4]).ravel().sort()
        np.asarray(a[:, :2]).reshape(-1)[...] = -2
        np.asarray(a.reshape(-1, 4, 25)[:, 1:, :2]).reshape(-1, 6)[...] = -3
        np.asarray(a.reshape(-1, 4, 25)[..., 7]).reshape(-1)[...] = -4  # a view
        return library.asarray(np.asarray(a[::-3, 9:5:-1].T))

    agree(program, sample((rows, 100)))


def test_a_large_copy_is_watched_too():
    def program(_, a):
        np.asarray(a)[::999, -1] = 0

    agree(program, sample((2100, 2000)))


@pytest.mark.parametrize("name", ["asarray", "asanyarray", "ascontiguousarray"])
def test_a_conversion_that_names_the_arrays_dtype_is_carried_back(name):
    source = f"np.{name}(\n  a if len(a) else abs(a), dtype=float).fill(7)"
    agree(lambda _, a: eval(source, {"np": np, "a": a}), sample(3))


def test_lapack_and_blas_leave_their_inputs_alone():
    lapack, blas = (pytest.importorskip(f"scipy.linalg.{name}") for name in ("lapack", "blas"))

    def program(library, a, b):
        results = lapack.dgesv(np.asarray(a.T), b)[2], lapack.dgetrf(a.T)[0]
        return list(map(library.asarray, [*results, blas.dgemv(1, a, b, 1, b)]))

    agree(program, sample((3, 3)), sample(3), ulps=64)


@pytest.mark.parametrize(
    "call",
    [
        "ndimage.binary_erosion(a > 0, output=a > 1)",
        "ndimage.binary_fill_holes(a > 0, output=a > 1)",
        "ndimage.morphological_gradient(a, 3, output=a * 0)",
        "ndimage.distance_transform_edt(a > 0, distances=a * 0)",
        "ndimage.label(a > 0, output=xp.zeros(a.shape, 'int32'))",
        "morphology.remove_small_objects(a > 0)",
    ],
)
def test_an_output_that_scipy_passes_over_is_warned_of(call):
    names = {"ndimage": pytest.importorskip("scipy.ndimage"), "xp": xp}
    if call.startswith("morphology"):
        names["morphology"] = pytest.importorskip("skimage.morphology")
    with pytest.warns(RuntimeWarning, match="writes only to NumPy's arrays") as caught:
        eval(call, names | {"a": xp.asarray(sample((6, 6)))})
    assert {warning.filename for warning in caught} == {"<string>"}


@pytest.mark.gpu
def test_a_graph_sees_what_a_live_copy_holds():
    a = xp.ones(4)
    before = np.asarray(a)
    before[0] = 5
    with xp.cuda.capture() as graph:
        a += 1
    graph.launch()
    between = np.asarray(a)
    between[1] = 10
    graph.launch()
    del before, between
    assert a.tolist() == [7, 11, 3, 3]


def test_an_export_cannot_change_a_scalar():
    total = xp.ones(3).sum()
    xp.from_dlpack(_Exporter(total))[...] = 0
    assert float(total) == 3


class _Exporter:
    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


@pytest.mark.parametrize("n", [8, 100_000])
def test_as_strided_reaches_all_of_the_base(n):
    def program(library, a):
        column, tail = a.reshape(4, -1)[:, 0], a[-2:]
        as_strided(tail, (2,), (-16,))[...] = -1
        windows = as_strided(column, (3, 2), column.strides * 2)
        return library.asarray(windows), library.asarray(as_strided(tail, (2, 4), (8, -8)))

    agree(program, sample(n))


USES = [
    lambda np, a: a + a,
    lambda np, a: 2 * a,
    lambda np, a: -a,
    lambda np, a: a[0, 0],
    lambda np, a: a.sum(),
    lambda np, a: a.cumsum(),
    lambda np, a: np.ones((3, 3), int) @ a,
    lambda np, a: np.sort(a),
    lambda np, a: a[[0, 1]],
    lambda np, a: np.arange(100)[a],
    lambda np, a: np.asarray(a.tolist()),
    lambda np, a: np.asarray(a.item(0)),
    lambda np, a: a.__iadd__(1),
    lambda np, a: a.__setitem__(0, 7),
    lambda np, a: a.__setitem__([0, 2], 7),
    lambda np, a: a.__setitem__(slice(None), a[::-1]),
]


@pytest.mark.parametrize("use", USES)
def test_any_use_sees_what_a_live_copy_holds(use):
    def program(library, source):
        a = source * 1
        use(library, a.copy())  # so that the fast paths have their plans
        host = np.asarray(a)
        library.zeros(3)[0] = 1  # not a use of `a`
        host[0] = 50
        result = use(library, a)
        return (a.copy(),) if result is None else (a.copy(), result)

    agree(program, sample((3, 3), "int64"))


@pytest.mark.parametrize("dtype", DTYPES)
def test_an_unchanged_copy_writes_nothing(dtype):
    a = xp.asarray(np.full(5, np.nan if np.dtype(dtype).kind in "fc" else 1, dtype))
    assert kernels_run_by(lambda: np.asarray(a).sum()) == 0
    host = np.asarray(a)
    a[...] = 0
    del host
    assert_same(a, np.zeros(5, dtype))


def test_changes_are_compared_by_their_bits():
    a = xp.zeros(2)
    np.asarray(a)[0] = -0.0
    assert xp.signbit(a).tolist() == [True, False]


def test_copies_of_one_array_do_not_undo_each_other():
    def program(_, a):
        first, second = np.asarray(a[0]), np.asarray(a[1])
        first[...] = 5
        assert np.asarray(a)[0, 0] == 5
        second[...] = 6
        first[0] = 7
        del second, first

    agree(program, sample((2, 3)))


def test_copies_that_numpy_would_make_too_are_separate():
    def program(library, a):
        np.array(a)[0] = 1
        np.asarray(a, "float32")[1] = 2
        (a.copy() if library is np else xp.asnumpy(a))[2] = 3
        scalar = a.max()
        np.asarray(scalar)[...] = 4
        return scalar

    agree(program, sample(3))


def test_the_copy_of_a_read_only_array_is_read_only():
    view = xp.broadcast_to(xp.arange(3), (2, 3))
    assert np.asarray(view).strides == view.strides
    with pytest.raises(ValueError, match="read-only"):
        np.asarray(view)[0] = 1


@pytest.mark.parametrize(("written", "expected"), [(False, [5, 0]), (True, [1, 1])])
def test_a_change_after_the_next_use_is_warned_of(written, expected):
    a = xp.zeros(2)
    host = np.asarray(a)
    earlier = a.__iadd__(1) * 0 if written else a * 1
    host[0] = 5
    with pytest.warns(RuntimeWarning, match="lacks" if written else "only now") as caught:
        del host
    assert caught[0].filename == __file__
    assert (a.tolist(), earlier.tolist()) == (expected, [0, 0])


def test_a_copy_may_be_dropped_inside_locked_work_or_on_another_thread():
    a, b = xp.zeros(2), xp.zeros(2)
    copies = [np.asarray(a), np.asarray(b)]
    copies[0][0] = copies[1][1] = 1
    with LOCK:
        copies.pop()
        thread = threading.Thread(target=copies.pop)
        thread.start()
        thread.join(30)
        assert not thread.is_alive()
    assert (a + 2 * b).tolist() == [1, 2]


def test_a_copy_does_not_keep_its_array_alive():
    a = xp.ones(3)
    host, storage = np.asarray(a), weakref.ref(a._storage)
    del a
    gc.collect()
    host += 1
    assert storage() is None and host.tolist() == [2, 2, 2]


def test_a_library_is_told_that_the_copy_shares_the_arrays_memory():
    a = xp.arange(6)
    assert np.may_share_memory(np.asarray(a)[1:], a) and not np.may_share_memory(np.array(a), a)
    assert sorted(np.random.default_rng(0).permutation(a)) == a.tolist() == list(range(6))


def test_scipy():
    ndimage, linalg = pytest.importorskip("scipy.ndimage"), pytest.importorskip("scipy.linalg")

    def program(library, a, out):
        ndimage.gaussian_filter(a, 1, output=out)
        first, returned = out.copy(), ndimage.grey_erosion(a, 2, output=out)
        matrices = [make(a[0]) for make in (linalg.circulant, linalg.toeplitz, linalg.hankel)]
        return first, out.copy(), *map(library.asarray, (returned, linalg.inv(a), *matrices))

    agree(program, sample((5, 5)), np.zeros((5, 5)), ulps=4)


def test_scikit_image():
    morphology = pytest.importorskip("skimage.morphology")
    agree(lambda library, a: library.asarray(morphology.erosion(a)), sample((4, 4)))


def test_libraries_that_copy_numpys_arrays_leave_ours_alone():
    pandas, scaling = pytest.importorskip("pandas"), pytest.importorskip("sklearn.preprocessing")
    host = sample((4, 2))
    a = xp.asarray(host)
    scaling.StandardScaler().fit_transform(a)
    frame, series = pandas.DataFrame(a), pandas.Series(a[0])
    frame.iloc[0, 0] = series[1] = 6
    del frame, series
    assert_same(a, host)
