"""Two GPUs in one process. See tests/second_gpu.py for what stands in for cuda:1."""

import copy
import pickle
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest

import xp_cuda as xp
from tests import second_gpu, simulator
from tests.oracle import assert_same, sample
from xp_cuda._backends.cuda.runtime import context as context_module
from xp_cuda._core.device import backend_for

pytestmark = pytest.mark.kernels


@pytest.fixture(autouse=True)
def second(_device, monkeypatch):
    backend = second_gpu.install(monkeypatch)
    backend_for(0).activate()
    return backend


def context_of(ordinal):
    return int(backend_for(ordinal).runtime.context.handle)


def current_context():
    return int(context_module.cu.cuCtxGetCurrent()[1])


def in_a_new_thread(function):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function).result()


class TestTheCurrentDevice:
    def test_a_block_sets_the_context_and_gives_it_back(self):
        with xp.Device(1):
            assert current_context() == context_of(1)
            with pytest.raises(KeyError), xp.Device(0):
                assert current_context() == context_of(0)
                raise KeyError
            with xp.Device("cpu"):
                assert current_context() == context_of(1)
            xp.Device(0).use()
            assert (xp.Device(), current_context()) == ("cuda:0", context_of(0))
        assert (xp.Device(), current_context()) == ("cuda:0", context_of(0))

    def test_cuda_means_the_last_gpu_that_the_thread_chose(self):
        with xp.Device(1):
            assert xp.empty(1, device="cuda").device == xp.Device("cuda") == "cuda:1"
            with xp.Device("cpu"):
                assert xp.asarray([1.0]).to_device("cuda").device == "cuda:1"
            assert in_a_new_thread(lambda: xp.Device("cuda")) == "cuda:0"
        assert xp.Device("cuda") == "cuda:0"

    def test_use_lasts_until_the_end_of_any_block(self):
        with xp.Device("cpu"):
            xp.Device(1).use()
            xp.Device("cpu").use()
            assert (xp.Device("cuda"), current_context()) == ("cuda:1", context_of(1))
        assert (xp.Device("cuda"), current_context()) == ("cuda:0", context_of(0))

    @pytest.mark.parametrize(("name", "gpu"), [("cuda:1", 1), ("cuda", 0), ("cpu", 0)])
    def test_otherwise_cuda_means_the_default_gpu(self, monkeypatch, name, gpu):
        monkeypatch.setenv("XP_CUDA_DEVICE", name)
        assert xp.Device("cuda").index == gpu

    @pytest.mark.parametrize("ordinal", [0, 1])
    def test_a_thread_with_no_context_is_left_only_the_one_that_cuda_implies(self, ordinal):
        a = xp.asarray([1.0, 2.0], device=ordinal)
        found = in_a_new_thread(lambda: ((a + a).tolist(), current_context()))
        assert found == ([2.0, 4.0], 0 if ordinal else context_of(0))


class _Spy:
    """Stands between the runtime and the driver, and notes the context of each call."""

    def __init__(self, driver):
        self._driver, self.calls = driver, set()

    def __getattr__(self, name):
        found = getattr(self._driver, name)
        if not name.startswith("cu") or name in ("cuCtxGetCurrent", "cuuint64_t"):
            return found
        return lambda *args: self.calls.add((name, current_context())) or found(*args)


def _runtime_work(device):
    a = xp.asarray(np.arange(20_000.0), device=device)
    small = xp.asarray([1.0, 2.0], device=device)
    with device:
        stream, pool = xp.cuda.Stream(non_blocking=True, priority=-1), xp.get_default_memory_pool()
    with stream:
        total = (a + a).sum()
    event = stream.record()
    stream.wait_event(event)
    event.synchronize()
    stream.synchronize()
    assert stream.priority <= 0 and event.done and stream.done
    assert xp.cuda.get_elapsed_time(event, event) == 0
    assert float(total) == 19_999 * 20_000 and (small + small).tolist() == [2, 4]
    assert_same([a + a, a[a > 19_998]], [np.arange(0, 40_000.0, 2), np.array([19_999.0])])
    xp.empty(1 << 26, "uint8", device=device).data.memset(0, 0)
    del a, event
    device.synchronize()
    with device:
        pool.free_all_blocks()


@pytest.mark.parametrize(
    "tier",
    [
        pytest.param("compiled", marks=pytest.mark.tier("compiled")),
        pytest.param("interpreted", marks=[pytest.mark.tier("interpreted"), pytest.mark.gpu]),
        pytest.param("tape", marks=pytest.mark.tape(True)),
    ],
)
@pytest.mark.parametrize(("ours", "callers"), [(1, 0), (0, 1)])
def test_each_call_is_made_in_the_arrays_context_and_the_callers_is_kept(
    monkeypatch, tier, ours, callers
):
    spy = _Spy(context_module.cu)
    xp.synchronize()
    with xp.Device(callers), monkeypatch.context() as patch:
        for module in simulator.CALLERS:
            patch.setattr(module, "cu", spy)
        patch.setattr(backend_for(ours).runtime.context, "driver", spy)
        _runtime_work(xp.Device(ours))
        assert current_context() == context_of(callers)
    assert len(spy.calls) > 12
    assert not {name for name, handle in spy.calls if handle != context_of(ours)}


@pytest.mark.parametrize(
    "tape", [pytest.param(on, marks=pytest.mark.tape(on)) for on in (False, True)]
)
def test_the_engine_launches_in_the_arrays_context(request, second, tape):
    a = xp.asarray([1.0, 2.0], device="cuda:1")
    assert (a + a).tolist() == [2, 4] and current_context() == context_of(0)
    if isinstance(second, simulator.SimulatedBackend):  # a GPU would have refused the launch
        assert request.getfixturevalue("simulator").get("launched_in") == context_of(1)


VIEWS = [
    *(lambda x: x, lambda x: x.T, lambda x: x[1:], lambda x: x[::-1, ::2], lambda x: x[:0]),
    *(lambda x: x[1, 2, ...], lambda x: x[1:2, 2:3], lambda x: np.broadcast_to(x[0], (2, 4))),
]


class TestCopies:
    @pytest.mark.parametrize("view", VIEWS)
    @pytest.mark.parametrize(("source", "target"), [("cuda:0", "cuda:1"), ("cuda:1", "cuda:0")])
    def test_a_copy_does_not_pass_through_python(self, monkeypatch, view, source, target):
        host = sample((3, 4))
        a = view(xp.asarray(host, device=source))
        with monkeypatch.context() as patch:
            for call in ("download", "start_download"):
                patch.setattr(backend_for(source), call, None)
            moved = a.to_device(target)
        assert moved.device == target and moved.flags.writeable
        assert moved.flags.f_contiguous == a.get().flags.f_contiguous
        assert_same(moved, view(host))

    @pytest.mark.tape(True)
    def test_pending_arrays_scalars_and_conversions(self):
        a = xp.arange(4, device="cuda:0")
        assert_same((a * 2).to_device("cuda:1"), np.arange(0, 8, 2))
        assert_same(xp.asarray(a, "float32", device="cuda:1"), np.arange(4, dtype="float32"))
        assert_same(a.sum().to_device("cuda:1") + 1, np.int64(7))
        assert_same(xp.full((), 2.5).to_device("cuda:1"), np.array(2.5))
        moved = a.to_device("cuda:1")
        a += 1
        assert_same([a, moved], [np.arange(1, 5), np.arange(4)])
        moved.data.copy_from_device(a.data, 8)
        assert_same(moved, np.array([1, 1, 2, 3]))
        with pytest.raises(ValueError, match="different devices"):
            a + moved
        with pytest.raises(ValueError, match="not cuda:1"):
            xp.asarray(a, device="cuda:1", copy=False)

    def test_a_copy_is_not_captured(self, capture):
        here, there = xp.asarray([1.0]), xp.asarray([1.0], device="cuda:1")
        for array, target in ((here, "cuda:1"), (there, "cuda:0")):
            with pytest.raises(xp.cuda.CaptureError, match="between GPUs"), capture():
                array.to_device(target)

    @pytest.mark.gpu
    @pytest.mark.parametrize("own_streams", [False, True])
    def test_a_copy_is_ordered_on_both_streams(self, stall, own_streams):
        with xp.Device(1):
            theirs = xp.cuda.Stream(null=not own_streams, non_blocking=True)
        size = 1 << 20
        with xp.cuda.Stream(null=not own_streams, non_blocking=True) as ours, theirs:
            a, late = xp.zeros(size), xp.zeros(size, device="cuda:1")
            for turn in (1, 2, 3):  # the first loads kernels, which would hide a race
                dropped = xp.empty(size, device="cuda:1")
                xp.synchronize()
                with xp.Device(1):
                    stall(0.1 * (turn == 2))
                dropped[...] = -1
                xp.evaluate(dropped)
                del dropped  # the copy gets its memory
                stall(0.1 * (turn == 3))
                a[...] = turn
                moved = a.to_device("cuda:1")
                assert turn == 1 or not (ours.done or theirs.done)
                a[...] = 0
                late[...] = moved
                assert float(late.min()) == float(late.max()) == turn


class TestStreamsAndEvents:
    def test_each_gpu_has_its_own_current_stream(self):
        with xp.Device(1):
            stream = xp.cuda.Stream()
        with stream:
            assert xp.cuda.get_current_stream(1) == stream != xp.cuda.get_current_stream()
            assert (xp.Device(), stream.device) == ("cuda:0", "cuda:1")

    def test_a_stream_or_an_event_of_the_wrong_gpu_is_refused(self):
        a, event = xp.asarray([1.0]), xp.cuda.get_current_stream().record()
        wrong = xp.cuda.get_current_stream(1)
        for call in (
            lambda: a.get(wrong),
            lambda: a.set(np.ones(1), wrong),
            lambda: event.record(wrong),
            lambda: xp.ElementwiseKernel("T x", "T y", "y = x")(a, stream=wrong),
            lambda: xp.ReductionKernel("T x", "T y", "x", "a + b", "y = a", 0)(a, stream=wrong),
            lambda: xp.RawKernel("", "k")(1, 1, (a,), stream=wrong),
        ):
            with pytest.raises(ValueError, match=r"stream is on cuda:1, but the \w+ is on cuda:0"):
                call()
        with pytest.raises(ValueError, match="cuda:0 and cuda:1"):
            xp.cuda.get_elapsed_time(event, wrong.record())

    @pytest.mark.gpu
    def test_an_external_stream_of_another_gpu_is_refused_and_spoils_nothing(self):
        with xp.Device(1):
            theirs = xp.cuda.Stream()
        with pytest.raises(ValueError, match="not one of cuda:0's"):
            xp.cuda.Stream.from_external(theirs).__enter__()
        assert xp.cuda.get_current_stream() == xp.cuda.Stream.null
        for ordinal, pointer in (1, theirs.ptr), (0, 0), (1, 1), (1, 2):
            with xp.cuda.ExternalStream(pointer, ordinal):
                assert (xp.asarray([1.0, 2.0], device=ordinal) * 2).tolist() == [2, 4]

    @pytest.mark.gpu
    def test_a_stream_waits_for_an_event_of_the_other_gpu(self, stall):
        waiting = xp.cuda.get_current_stream(1)
        stall(0.2)
        event = xp.cuda.get_current_stream().record()
        waiting.wait_event(event)
        waiting.synchronize()
        assert event.done


def test_an_allocator_is_called_with_the_arrays_device_current():
    def noting(nbytes):
        seen.append((xp.Device(), current_context()))
        return xp.get_default_memory_pool().malloc(nbytes)

    seen = []
    with xp.Device(1), xp.cuda.using_allocator(noting), xp.Device(0):
        kept = [xp.empty(3, device=ordinal) for ordinal in (0, 1)]
    assert len(kept) == 2 and seen == [("cuda:1", context_of(1))]


@pytest.mark.parametrize("protocol", ["dlpack", "cuda_array_interface"])
def test_an_import_orders_the_stream_of_the_gpu_that_has_the_memory(monkeypatch, second, protocol):
    def view(producer, stream):
        ordered.append((stream, current_context()))
        facts = {"shape": (2,), "strides": None, "dtype": a.dtype, "readonly": False}
        return SimpleNamespace(ptr=a.data.ptr, device_id=1, **facts)

    # On one GPU, cuda.core would find every address to be cuda:0's.
    views = SimpleNamespace(from_dlpack=view, from_cuda_array_interface=view)
    monkeypatch.setattr("cuda.core.utils.StridedMemoryView", views)
    monkeypatch.setattr(second, "stream_number", lambda: 77)
    a, ordered = xp.asarray([1.0, 2.0], device="cuda:1"), []
    names = [name for name in dir(a) if name.startswith(f"__{protocol}")]
    imported = xp.asarray(SimpleNamespace(**{name: getattr(a, name) for name in names}))
    assert [call for call in ordered if call[0] != -1] == [(77, context_of(1))]
    assert (imported.device, imported.tolist()) == ("cuda:1", [1, 2])
    assert current_context() == context_of(0)


@pytest.mark.gpu
def test_dlpack_carries_an_array_on_the_second_gpu(stall):
    a = xp.zeros(1 << 16, device="cuda:1")
    producer = SimpleNamespace(__dlpack_device__=a.__dlpack_device__)
    with xp.Device(1):
        writing, reading = (xp.cuda.Stream(non_blocking=True) for _ in range(2))

    def export(**options):
        with writing:
            with xp.Device(1):
                stall()
            a[...] += 1
            return a.__dlpack__(**options)

    producer.__dlpack__ = export
    with reading:
        for turn in (1, 2):
            imported = xp.from_dlpack(producer)
            assert (imported.device, float(imported.min())) == ("cuda:1", turn)


@pytest.mark.tape(True)
def test_a_pickle_opens_on_the_current_gpu_and_a_copy_stays():
    a = xp.asarray([1.0, 2.0], device="cuda:1")
    assert copy.deepcopy(a).device == "cuda:1" and pickle.loads(pickle.dumps(a)).device == "cuda:0"
    with xp.Device(1):
        opened = pickle.loads(pickle.dumps(a))
    assert (opened.device, opened.tolist()) == ("cuda:1", [1, 2])


def test_a_seed_gives_the_same_numbers_on_each_gpu():
    expected = xp.random.default_rng(1).random(5)
    with xp.Device(1):
        drawn = [xp.random.default_rng(1).random(5)]
        bound = xp.random.default_rng(1, device="cuda")
    drawn += [pickle.loads(pickle.dumps(bound)).random(5), bound.random(5)]
    assert {x.device for x in drawn} == {"cuda:1"}
    assert_same(drawn, [expected.get()] * 3)


def test_what_a_function_makes_for_itself_is_on_its_arguments_device():
    from xp_cuda.scipy.sparse.linalg import svds

    a = xp.asarray(np.diag([1.0, 2.0, 3.0, 4.0]), device="cpu")  # the default is cuda:0
    for found, expected in [
        (np.arange(2.0, like=a), [0, 1]),
        (np.ones(2, like=a), [1, 1]),
        (xp.clip([0.0, 5.0], a[0, 0], 3), [1, 3]),
        (svds(a, 1, return_singular_vectors=False), [4]),
    ]:
        assert (found.device, found.tolist()) == ("cpu", pytest.approx(expected))


_TWICE = 'extern "C" __global__ void twice(double* x) { x[threadIdx.x] *= 2; }'


@pytest.mark.gpu
@pytest.mark.tape(True)
@pytest.mark.tier("auto")
def test_threads_use_the_libraries_and_kernels_of_both_gpus_at_once():
    import scipy.sparse

    host, large = sample((40, 40)) + 40 * np.eye(40), np.arange(5e6)
    twice, square = xp.RawKernel(_TWICE, "twice"), xp.ElementwiseKernel("T x", "T y", "y = x * x")

    def work(ordinals):
        ours, callers = ordinals
        xp.Device(callers).use()
        a, doubled, staged = (xp.asarray(x, device=ours) for x in (host, host[0], large))
        sparse = xp.sparse.csr_array(a)
        twice(1, 40, (doubled,))
        for _ in range(2):  # interpreted, and then on a kernel from the background
            fused = (staged * 3 - 1) * 0.5
            xp.evaluate(fused)
            assert xp.wait_for_compiles()
        for found, expected in [
            (a @ a, host @ host),
            (xp.fft.fft(a), np.fft.fft(host)),
            (xp.linalg.solve(a, a[0]), np.linalg.solve(host, host[0])),
            (xp.linalg.eigvalsh(a + a.T), np.linalg.eigvalsh(host + host.T)),
            ((sparse @ sparse).toarray(), (scipy.sparse.csr_array(host) @ host)),
            (square(doubled), 4 * host[0] ** 2),
            (xp.sort(a), np.sort(host)),
            (fused, (large * 3 - 1) * 0.5),
        ]:
            assert found.device.index == ours
            np.testing.assert_allclose(found.get(), expected, rtol=1e-9, atol=1e-9)
        return current_context()

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(work, [(1, 0), (0, 1)])) == [context_of(0), context_of(1)]


@pytest.mark.gpu
def test_a_graph_replays_on_its_own_gpu():
    state = xp.asarray([1.0, 2.0], device="cuda:1")
    with xp.Device(1), xp.cuda.capture() as graph:
        state *= 2
    graph.launch()
    graph.launch()
    assert state.tolist() == [4, 8] and current_context() == context_of(0)
    with pytest.raises(ValueError, match="graph is on cuda:1"):
        graph.launch(xp.cuda.get_current_stream())
