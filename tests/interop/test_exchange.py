"""DLPack and the CUDA array interface."""

import ctypes
import gc
import struct
from types import SimpleNamespace

import numpy as np
import pytest

import xp_cuda as xp
from tests.oracle import BFLOAT16, DTYPES, assert_same, sample
from xp_cuda._core.device import backend_for


def only_dlpack(array, **forced):
    return SimpleNamespace(
        __dlpack__=lambda **options: array.__dlpack__(**options | forced),
        __dlpack_device__=array.__dlpack_device__,
    )


def only_interface(array):
    return SimpleNamespace(__cuda_array_interface__=array.__cuda_array_interface__, owner=array)


@pytest.mark.parametrize("dtype", [*DTYPES, BFLOAT16])
@pytest.mark.parametrize("version", [None, (1, 0)])
def test_round_trip(dtype, version):
    host = sample((3, 4), dtype)
    for view in (lambda x: x, lambda x: x.T[1:, ::2], lambda x: x[0, 0, ...], lambda x: x[:0]):
        array = view(xp.asarray(host))
        shared = xp.from_dlpack(only_dlpack(array, max_version=version))
        assert shared.device == array.device
        assert_same(shared, view(host))
        array[...] = 1
        assert_same(shared, np.ones_like(view(host)))


@pytest.mark.parametrize(
    ("version", "name"), [(None, '"dltensor"'), ((1, 0), "dltensor_versioned")]
)
def test_capsule_kinds(version, name):
    assert name in repr(xp.ones(2).__dlpack__(max_version=version))


def capsule_fields(array, **options):
    """Return whether an export is marked as a copy, its data pointer and its device."""
    capsule = array.__dlpack__(max_version=(1, 0), **options)
    contents = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
        ("PyCapsule_GetPointer", ctypes.pythonapi)
    )
    header = ctypes.string_at(contents(capsule, b"dltensor_versioned"), 48)
    flags, data, *device = struct.unpack("24xQQii", header)
    return bool(flags & 2), data, tuple(device)


@pytest.mark.kernels
def test_a_copy_is_marked_as_one():
    a = xp.arange(6).reshape(2, 3)
    here = a.__dlpack_device__()
    assert capsule_fields(a) == capsule_fields(a, copy=False) == (False, a.data.ptr, here)
    assert capsule_fields(a, copy=True)[::2] == capsule_fields(a[::-1])[::2] == (True, here)
    assert capsule_fields(a, dl_device=(1, 0))[::2] == (True, (1, 0))
    assert not capsule_fields(a[:1, ::2][::-1])[0]  # that stride is never taken


@pytest.mark.kernels
@pytest.mark.parametrize("view", [lambda x: x[:0], lambda x: x[::-1, :0], lambda x: x[:0].copy()])
@pytest.mark.parametrize("device", [None, "cpu"])
def test_an_empty_array_is_exported_on_its_device(view, device):
    empty = view(xp.ones((3, 4), device=device))
    assert capsule_fields(empty) == (False, 0, empty.__dlpack_device__())


@pytest.mark.parametrize("version", [None, (1, 0)])
@pytest.mark.parametrize("copy", [None, False])
def test_negative_strides_are_copied_unless_that_is_forbidden(copy, version):
    host = sample((3, 4))
    array = xp.asarray(host).T[1:, ::-2]
    imported = xp.from_dlpack(only_dlpack(array, copy=copy, max_version=version))
    assert_same(imported, host.T[1:, ::-2])
    assert xp.shares_memory(imported, array) == (min(imported.strides) < 0) == (copy is False)


def test_a_capsule_outlives_a_resize():
    a = xp.arange(1000)
    shared = xp.from_dlpack(only_dlpack(a))
    a.resize(2000)
    xp.evaluate(a, xp.zeros(1000, int))
    assert_same(shared, np.arange(1000))


def test_reads_of_shared_memory_are_not_deferred():
    a = xp.zeros(4)
    before = a + 1
    alias = xp.from_dlpack(only_dlpack(a))
    after = a + 2
    alias[...] = 5
    assert_same([before, after, a], [np.full(4, value) for value in (1.0, 2.0, 5.0)])


def test_overlap_through_two_imports():
    a = xp.arange(100_000)
    a[1:] = xp.from_dlpack(only_dlpack(a))[:-1]
    assert_same(a, np.maximum(np.arange(100_000) - 1, 0))


def test_the_capsule_keeps_the_memory_alive_and_then_frees_it():
    gc.collect()
    before = xp.counters().bytes_in_use
    shared = xp.from_dlpack(only_dlpack(xp.arange(1000)))
    xp.evaluate(xp.zeros(1000, int))
    assert_same(shared, np.arange(1000))
    del shared
    xp.arange(1000).__dlpack__()
    assert xp.counters().bytes_in_use == before


def test_copy_and_device_options():
    a = xp.arange(3)
    copies = [xp.from_dlpack(only_dlpack(a, copy=True)), xp.from_dlpack(a, copy=True)]
    on_host = np.from_dlpack(a, device="cpu", copy=True)
    a += 1
    assert_same(copies, [on_host, np.arange(3)])
    assert_same(xp.from_dlpack(on_host, device=a.device), on_host)
    assert xp.from_dlpack(on_host).device == "cpu"
    with pytest.raises(BufferError):
        a.__dlpack__(dl_device=(7, 0))
    with pytest.raises(ValueError, match="stream"):
        a.__dlpack__(stream=0)
    with pytest.raises(AttributeError):
        xp.from_dlpack([1])


def test_read_only_arrays_stay_so():
    view = xp.broadcast_to(xp.arange(2), (3, 2))
    assert not xp.from_dlpack(only_dlpack(view)).flags.writeable
    with pytest.raises(BufferError):
        view.__dlpack__(copy=False)


def test_only_gpu_arrays_have_the_cuda_interface():
    assert not hasattr(xp.ones(1, device="cpu"), "__cuda_array_interface__")


@pytest.mark.gpu
def test_crossing_devices_needs_a_copy():
    with pytest.raises(BufferError):
        xp.ones(2).__dlpack__(dl_device=(1, 0), copy=False)
    with pytest.raises(BufferError):
        xp.from_dlpack(np.ones(2), device="cuda", copy=False)
    assert np.from_dlpack(xp.ones(2), device="cpu").tolist() == [1, 1]


SIZE = 1 << 24


class CuPy:
    def __init__(self):
        self.module = pytest.importorskip("cupy")
        self.from_dlpack, self.from_interface = self.module.from_dlpack, self.module.asarray

    def side_stream(self):
        return self.module.cuda.Stream(non_blocking=True)

    def zeros(self):
        return self.module.zeros(SIZE, "float32")

    def address(self, array):
        return array.data.ptr


class PyTorch:
    def __init__(self):
        self.module = pytest.importorskip("torch")
        self.from_dlpack = self.module.from_dlpack

    def from_interface(self, array):
        xp.synchronize()  # PyTorch does not read the interface's stream
        return self.module.as_tensor(array, device="cuda")

    def side_stream(self):
        return self.module.cuda.stream(self.module.cuda.Stream())

    def zeros(self):
        return self.module.zeros(SIZE, device="cuda")

    def address(self, array):
        return array.data_ptr()


def count_slowly(array):
    """Queue enough work that a missing wait would see a smaller number than 300."""
    for _ in range(300):
        array += 1
    return array


def address(array):
    return array.__cuda_array_interface__["data"][0]


@pytest.mark.gpu
@pytest.mark.filterwarnings("ignore")  # the peers' own, on import
@pytest.mark.parametrize("library", [CuPy, PyTorch])
@pytest.mark.parametrize("protocol", ["dlpack", "interface"])
class TestWithPeers:
    def test_export(self, library, protocol):
        peer = library()
        for _ in range(2):  # the first turn compiles, which would hide a race
            ours = count_slowly(xp.zeros(SIZE, "float32"))
            with peer.side_stream():
                theirs = (
                    peer.from_dlpack(ours)
                    if protocol == "dlpack"
                    else peer.from_interface(only_interface(ours))
                )
                assert float(theirs.min()) == 300
                assert peer.address(theirs) == address(ours)
                before = ours * 2
                xp.synchronize()
                theirs += 1
                assert float(theirs.min()) == 301
                assert (float(ours.min()), float(before.max())) == (301, 600)
                del ours
                xp.evaluate(xp.zeros(SIZE, "float32"))
                xp.synchronize()
                assert float(theirs.min()) == 301

    def test_operands(self, library, protocol):
        theirs = library().zeros()[:3] + 2
        ours = xp.ones(3, "float32")
        operand = theirs if protocol == "dlpack" else only_interface(theirs)
        assert_same(ours + operand, np.full(3, 3, "float32"))

    def test_import(self, library, protocol):
        peer = library()
        for _ in range(2):
            with peer.side_stream():
                theirs = count_slowly(peer.zeros())
                if protocol == "interface" and library is PyTorch:
                    float(theirs[0])  # its interface names no stream, so the producer has to wait
                ours = (
                    xp.from_dlpack(theirs)
                    if protocol == "dlpack"
                    else xp.asarray(only_interface(theirs))
                )
                assert float(ours.min()) == 300
                assert address(ours) == peer.address(theirs)
                before = ours * 2
                xp.synchronize()
                theirs += 1
                assert float(theirs.min()) == 301
                assert (float(ours.min()), float(before.max())) == (301, 600)
                del theirs
                peer.zeros()
                result = count_slowly(ours) + 0
                del ours
                peer.zeros()
                assert float(result.min()) == 601


@pytest.mark.gpu
@pytest.mark.filterwarnings("ignore")
class TestLayoutsWithPeers:
    @pytest.mark.parametrize("library", [CuPy, PyTorch])
    @pytest.mark.parametrize("dtype", ["bool", "float16", "int64", "complex64"])
    def test_flipped_and_empty_arrays_go_there_and_back(self, library, dtype):
        host = sample((3, 4), dtype)
        for view in (np.flip, lambda x: x[:1, ::2][::-1], lambda x: x[:0], lambda x: x[1, 1, ...]):
            theirs = library().from_dlpack(view(xp.asarray(host)))
            assert theirs.__dlpack_device__() == (2, 0)
            assert_same(xp.asarray(theirs), view(host))

    @pytest.mark.parametrize("device", ["cuda", "cpu"])
    @pytest.mark.parametrize("view", [lambda x: x.conj(), lambda x: x.conj().imag.T])
    def test_lazy_conjugates_and_negations(self, view, device):
        host = sample((3, 4), "complex64")
        lazy, expected = view(PyTorch().module.as_tensor(host, device=device)), view(host)
        assert lazy.is_conj() or lazy.is_neg()
        ones = xp.ones(expected.shape, expected.dtype)
        results = [xp.asarray(lazy), xp.from_dlpack(lazy), ones * lazy, xp.multiply(lazy, ones)]
        assert_same(results, [expected] * 4)
        with pytest.raises(BufferError, match="copy"):
            xp.from_dlpack(lazy, copy=False)
        with pytest.raises(ValueError, match="copy"):
            xp.asarray(lazy, copy=False)

    @pytest.mark.parametrize("dtype", ["int8", "float32", "complex128"])
    def test_negative_strides_through_the_interface_and_from_cupy(self, dtype):
        host, cupy, torch = sample((3, 4), dtype), CuPy().module, PyTorch().module
        assert_same(xp.asarray(cupy.asarray(host)[::-1, ::-2]), host[::-1, ::-2])
        flipped = xp.flip(xp.asarray(host))
        cupy.asarray(flipped)[0] = 1
        assert flipped[0].tolist() == [1] * 4
        with pytest.raises(TypeError, match="read only"):
            torch.as_tensor(flipped, device="cuda")

    @pytest.mark.parametrize("library", [CuPy, PyTorch])
    def test_an_import_during_a_capture(self, library):
        theirs, ours = library().zeros()[:3] + 2, xp.ones(3, "float32")
        with pytest.raises(xp.cuda.CaptureError, match="asarray"), xp.cuda.capture():
            ours + theirs
        assert_same(ours + theirs, np.full(3, 3, "float32"))


@pytest.mark.gpu
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("library", [CuPy, PyTorch])
class TestDropping:
    def test_it_waits_for_no_other_stream(self, library, stall):
        peer, busy, stalled = library(), xp.cuda.Stream(non_blocking=True), xp.cuda.Event()
        shared = [peer.from_dlpack(xp.ones(SIZE, "float32")), xp.from_dlpack(peer.zeros())]
        with busy:
            stall(0.5)
            stalled.record()
        shared.clear()
        assert not stalled.done

    def test_it_spoils_no_capture(self, library):
        peer, torch = library(), PyTorch().module
        shared = [peer.from_dlpack(xp.ones(SIZE, "float32")), xp.from_dlpack(peer.zeros())]
        count, graph = torch.zeros(3, device="cuda") + 1, torch.cuda.CUDAGraph()
        count += 1
        with torch.cuda.graph(graph):
            count += 1
            shared.clear()
        graph.replay()
        assert count.tolist() == [3] * 3

    def test_an_export_is_not_reused_under_the_other_library(self, library, monkeypatch):
        peer, quarantine = library(), backend_for(None).runtime.scheduler.quarantine
        for full in (False, False, True):  # the first turn compiles, which would hide a race
            with peer.side_stream():
                count_slowly(peer.from_dlpack(xp.zeros(SIZE, "float32")))
            assert len(quarantine) == 1
            if full:
                monkeypatch.setattr(quarantine, "_room", -1)
            ours = xp.ones(SIZE, "float32")
            xp.evaluate(ours)
            assert len(quarantine) == (not full)
            xp.synchronize()
            assert float(ours.max()) == 1 and not len(quarantine)
