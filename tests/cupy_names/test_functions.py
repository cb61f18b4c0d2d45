"""What only the modules named `cupy` and `cupyx` have, taken from where it is defined."""

import numpy as np
import pytest
from numpy.polynomial import polynomial as np_polynomial
from numpy.polynomial import polyutils as np_polyutils

import xp_cuda as xp
from tests.docs.waiting import driver_waits
from tests.oracle import assert_same
from xp_cuda._core.views import is_pending
from xp_cuda._run.cupy import (
    cuda,
    extensions,
    fft_config,
    former_numpy,
    methods,
    namespace,
    polynomial,
    polyutils,
    profiler,
    random,
)


def test_cupys_parameters():
    a = namespace.array([[1, 2], [3, 4]], "float32", True, "F", False, 3)
    assert (a.shape, a.dtype, a.flags.f_contiguous) == ((1, 2, 2), np.float32, True)
    assert namespace.array(a, None, False) is a is namespace.asarray(a, blocking=True)
    assert namespace.asnumpy(a).flags.c_contiguous
    out = np.empty(a.shape, a.dtype)
    assert namespace.asnumpy(a, None, "C", out) is out and out.sum() == 10
    row = xp.arange(6)
    works = ("MAY_SHARE_BOUNDS", "MAY_SHARE_EXACT", None)
    assert [namespace.shares_memory(row[::2], row[1::2], x) for x in works] == [True, False, False]


@pytest.mark.kernels
def test_blocking_waits(monkeypatch):
    waits = driver_waits(monkeypatch)
    namespace.asarray(np.ones(3))
    assert not waits
    namespace.asarray(np.ones(3), blocking=True)
    assert waits


@pytest.mark.kernels
@pytest.mark.parametrize("for_each_device", [False, True])
def test_memoize(for_each_device):
    calls = []
    kept = namespace.memoize(for_each_device)(lambda x, device=0: calls.append(x) or [x, device])
    assert kept(1) is kept(1) is not kept(1, device=2)
    with xp.Device("cpu"):
        kept(1)
    assert len(calls) == 2 + for_each_device
    namespace.clear_memo()
    kept(1)
    assert len(calls) == 3 + for_each_device


@pytest.mark.parametrize("version", [None, (1, 0)])
def test_a_capsule_serves_once(version):
    a = xp.arange(6.0)
    capsule = a[::2].__dlpack__(max_version=version) if version else methods.toDlpack(a[::2])
    shared = namespace.fromDlpack(capsule)
    a[2] = -1
    assert shared.tolist() == [0, -1, 4]
    for spent in (capsule, a):
        with pytest.raises(ValueError, match="serves once"):
            namespace.fromDlpack(spent)


@pytest.mark.parametrize(
    ("name", "ufunc"), [("add", np.add), ("max", np.maximum), ("min", np.minimum)]
)
def test_scatters(name, ufunc):
    host, values = np.ones((2, 3)), np.array([5.0, -2.0, 3.0])
    a = xp.asarray(host)
    getattr(extensions, f"scatter_{name}")(a, np.s_[:, xp.asarray([0, 0, 2])], xp.asarray(values))
    ufunc.at(host, np.s_[:, [0, 0, 2]], values)
    assert_same(a, host)


def test_rsqrt():
    x = xp.asarray([4.0, 0.0, -1.0, np.inf], "float32")
    assert_same(extensions.rsqrt(x), np.array([0.5, np.inf, np.nan, 0], "float32"))
    assert extensions.rsqrt(x, x) is x and float(x[0]) == 0.5
    assert_same(extensions.rsqrt(xp.asarray([16])), np.array([0.25]))


@pytest.mark.kernels
@pytest.mark.parametrize("order", "CFAK")
@pytest.mark.parametrize("axes", [(0, 1, 2), (2, 1, 0), (1, 2, 0)])
@pytest.mark.parametrize("shape", [None, (5, 6, 7), 4])
def test_pinned_arrays_like_another(order, axes, shape):
    host = np.ones((2, 3, 4)).transpose(axes)
    ours = extensions.zeros_like_pinned(xp.asarray(host), "int16", order, shape=shape)
    theirs = np.zeros_like(host, "int16", order, shape=shape)
    assert (ours.strides, ours.tolist()) == (theirs.strides, theirs.tolist())


def test_linalg_always_raises():
    with extensions.errstate(linalg="raise", divide="ignore"):
        assert extensions.geterr().items() >= {("linalg", "raise"), ("divide", "ignore")}
    with pytest.raises(NotImplementedError, match="LinAlgError"):
        extensions.seterr(linalg="ignore")


def test_a_benchmark_launches_what_the_function_returns():
    a, results = xp.asarray(np.ones(100_000)), []
    timings = profiler.benchmark(
        lambda x, by: results.append(x * by), (a,), {"by": 2}, 3, n_warmup=2, name="double"
    )
    assert len(results) == 5 and not any(map(is_pending, results))
    assert (timings.cpu_times.shape, timings.gpu_times.shape) == ((3,), (1, 3))
    assert str(timings).startswith("double") and (timings.gpu_times >= 0).all()
    before = xp.counters().kernels
    assert len(profiler.benchmark(lambda: a + 1, n_warmup=0, max_duration=0).cpu_times) == 1
    assert xp.counters().kernels == before + 1


def test_time_ranges(monkeypatch):
    seen = []
    for name in ("RangePush", "RangePushC", "RangePop"):
        monkeypatch.setattr(profiler.nvtx, name, lambda *args: seen.append(args))
    with pytest.raises(ZeroDivisionError), profiler.time_range("outer", argb_color=5, sync=True):
        profiler.time_range(color_id=2)(divmod)(1, 0)
    assert seen == [("outer", 5), ("divmod", 2), (), ()]


@pytest.mark.gpu
def test_the_cache_of_plans():
    cache, a = fft_config.get_plan_cache(), xp.ones(64, complex)
    size = cache.get_size()
    try:
        for limit, memsize, kept in [(2, -1, 2), (0, -1, 0), (-1, 0, 0), (-1, 1, 3)]:
            cache.set_size(limit)
            cache.set_memsize(memsize)
            assert [complex(xp.fft.fft(a, n)[0]) for n in (8, 16, 32)] == [8, 16, 32]
            assert fft_config.get_plan_cache().get_curr_size() == kept
    finally:
        cache.set_memsize(-1)
        cache.set_size(size)


@pytest.mark.kernels
def test_an_allocator_of_two_functions():
    held = {}

    def malloc(size, device):
        pointer = xp.get_default_memory_pool().malloc(size)
        return held.setdefault(pointer.ptr, pointer).ptr

    pointer = cuda.PythonFunctionAllocator(malloc, lambda ptr, device: held.pop(ptr)).malloc(64)
    assert list(held) == [pointer.ptr]
    del pointer
    assert not held


def test_the_shared_random_state(monkeypatch):
    monkeypatch.setattr(xp.random._shared, "_bits", None)  # to have it restored
    random.set_random_state(xp.random.RandomState(5))
    drawn = [float(xp.random.rand()), float(random.get_random_state().rand())]
    again = xp.random.RandomState(5)
    assert drawn == [float(again.rand()), float(again.rand())]


def test_names_that_numpy_has_dropped():
    a = xp.asarray([[3, 1], [2, 4]])
    assert_same(former_numpy.in1d(a, [1, 2], invert=True), np.array([True, False, False, True]))
    assert_same(former_numpy.msort(a), np.array([[2, 1], [3, 4]]))
    assert former_numpy.asfarray(a, int).dtype == float
    assert former_numpy.byte_bounds(a[::-1, 1]) == (a.data.ptr + 8, a.data.ptr + 32)


@pytest.mark.parametrize("dtype", ["int32", "float32", "complex128"])
@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("polyval", ([[1, 2], [3, -1]], [[1, 0], [2, 3], [4, 1]])),
        ("polyval", ([1, 2], [[1, 0], [2, 3]], False)),
        ("polyval", ([1, 2], [7])),
        ("polyvalfromroots", ([1, 2, 3], [[1, 0], [2, 3]])),
        ("polyvander", ([[1, 2], [3, 4]], 3)),
        ("polycompanion", ([1, 2, 3, 4, 0],)),
        ("polycompanion", ([1, 2],)),
        ("trimseq", ([0, 1, 0, 0],)),
        ("trimseq", ([0, 0],)),
        ("trimcoef", ([0, 3, 1, 0], 2)),
        ("trimcoef", ([1, 1], 2)),
    ],
)
def test_polynomials(name, arguments, dtype):
    ours, theirs = (polynomial, np_polynomial) if "poly" in name else (polyutils, np_polyutils)
    result, expected = (
        getattr(module, name)(*(array(x, dtype) if type(x) is list else x for x in arguments))
        for module, array in ((ours, xp.array), (theirs, np.array))
    )
    assert_same(result, expected)


@pytest.mark.gpu
def test_a_host_function_follows_the_streams_work():
    stream, host, seen = xp.cuda.Stream(non_blocking=True), xp.cuda.zeros_pinned(1 << 20), []
    with stream:
        (xp.ones(host.size) * 2).get(out=host, blocking=False)
    methods.add_callback(stream, lambda *given: seen.append((*given, host[-1])), "tag")
    assert seen == [(stream, 0, "tag", 2)]


@pytest.mark.gpu
def test_an_upload_runs_nothing():
    total = xp.zeros(2)
    with xp.cuda.capture() as graph:
        total += 1
    methods.upload(graph)
    graph.launch()
    assert total.tolist() == [1, 1]


@pytest.mark.gpu
def test_managed_memory_is_moved_and_has_a_size():
    pointer, stream = xp.cuda.malloc_managed(1 << 16), xp.cuda.get_current_stream()
    a = xp.ndarray(1 << 13, "float64", pointer)
    a[...] = 3
    pointer.mem.advise(xp.cuda.runtime.cudaMemAdviseSetReadMostly, xp.Device())
    pointer.mem.prefetch(stream, device_id=-1)
    pointer.mem.prefetch(stream)
    assert a.sum() == 3 << 13
    with pytest.raises(ValueError, match="does not fit"):
        xp.ndarray(1 << 14, "float64", pointer)
    assert methods.from_pci_bus_id(xp.Device().pci_bus_id) == xp.Device()
