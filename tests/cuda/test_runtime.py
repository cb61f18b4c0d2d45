"""`cuda.runtime`, NVTX, and what a device and a stream say of themselves."""

import sys
import threading
from unittest import mock

import numpy as np
import pytest
from cuda.bindings.driver import CUDA_VERSION

import xp_cuda as xp
from tests.oracle import assert_same
from xp_cuda import cuda
from xp_cuda._backends.cuda.runtime import cudart, scheduler
from xp_cuda._core.views import is_pending
from xp_cuda.cuda import nvtx, runtime


def test_constants_and_versions():
    assert (runtime.cudaDevAttrWarpSize, runtime.memcpyDeviceToHost) == (10, 2)
    assert (runtime.hostAllocPortable, runtime.streamNonBlocking) == (1, 1)
    assert not hasattr(runtime, "cudaNothing")
    assert runtime.runtimeGetVersion() // 1000 == CUDA_VERSION // 1000


def test_without_a_gpu_counting_them_raises(monkeypatch):
    monkeypatch.setattr(runtime, "device_count", lambda: 0)
    with pytest.raises(runtime.CUDARuntimeError, match="cudaErrorNoDevice") as caught:
        runtime.getDeviceCount()
    assert caught.value.status == 100


def test_a_device_that_is_not_there():
    with pytest.raises(runtime.CUDARuntimeError):
        runtime.setDevice(999)
    with pytest.raises(runtime.CUDARuntimeError) as caught:
        runtime.getDeviceProperties(999)
    assert caught.value.status > 0


def test_properties_are_plain_values(monkeypatch):
    record = cudart.rt.cudaDeviceProp()
    record.name, record.maxGridSize = b"A GPU".ljust(256, b"\0"), [3, 2, 1]
    monkeypatch.setattr(cudart.rt, "cudaGetDeviceProperties", lambda ordinal: (0, record))
    monkeypatch.setattr(cudart, "attributes", lambda ordinal: {"ClockRate": 7})
    found = runtime.getDeviceProperties(0)
    assert (found["name"], found["maxGridSize"], found["clockRate"]) == (b"A GPU", (3, 2, 1), 7)
    assert {type(value) for value in found.values()} == {int, bytes, tuple}


@pytest.mark.gpu
def test_what_a_gpu_says_of_itself():
    device = xp.Device()
    found, attributes = runtime.getDeviceProperties(device.id), device.attributes
    assert runtime.getDeviceCount() == cuda.device_count()
    assert f"{found['major']}{found['minor']}" == device.compute_capability
    assert found["multiProcessorCount"] == attributes["MultiProcessorCount"] > 0
    assert (
        runtime.deviceGetAttribute(runtime.cudaDevAttrWarpSize, 0) == attributes["WarpSize"] == 32
    )
    assert int(device.pci_bus_id.split(":")[1], 16) == found["pciBusID"]
    free, total = runtime.memGetInfo()
    assert 0 < free <= total
    assert runtime.deviceGetLimit(runtime.cudaLimitStackSize) > 0


@pytest.mark.gpu
def test_raw_memory_is_ordered_with_arrays():
    address, host = runtime.malloc(80), np.zeros(10)
    a = xp.ndarray(10, float, cuda.MemoryPointer(cuda.UnownedMemory(address, 80, None), 0))
    a[...] = xp.arange(10.0)
    runtime.memset(address + 72, 0, 8)
    runtime.memcpy(host.ctypes.data, address, 80, runtime.memcpyDeviceToHost)
    assert host.tolist() == a.tolist() == [*range(9), 0]
    runtime.deviceSynchronize()
    runtime.free(address)


@pytest.mark.gpu
def test_the_cublas_handle_follows_the_stream_and_is_not_ours():
    from nvmath.bindings import cublas

    a, result = xp.arange(4.0), np.zeros(1)
    with cuda.Stream(non_blocking=True) as stream:
        handle = xp.Device().cublas_handle
        assert cublas.get_stream(handle) == stream.ptr
        cublas.dasum(handle, 4, a.data.ptr, 1, result.ctypes.data)
        stream.synchronize()
    assert result[0] == 6
    assert xp.Device().cublas_handle == handle
    assert handle != xp._core.device.backend_for(None)._blas.handle


@pytest.mark.gpu
def test_priorities():
    cuda.Stream(priority=-1)  # whose queue is then idle, and must not serve the next
    assert [cuda.Stream(priority=x).priority for x in (None, -1, 5)] == [0, -1, 0]


@pytest.mark.kernels
def test_a_stream_is_reused_only_at_its_priority(monkeypatch):
    create = mock.Mock(wraps=scheduler.cu.cuStreamCreateWithPriority)
    monkeypatch.setattr(scheduler.cu, "cuStreamCreateWithPriority", create)
    queue = cuda.Stream(priority=-2)._queue
    assert cuda.Stream()._queue is not queue
    with cuda.Stream(priority=-2) as stream:
        assert_same(xp.arange(3) + 1, np.arange(3) + 1)
    assert stream._queue is queue
    create.assert_called_once_with(0, -2)
    with pytest.raises(ValueError, match="at most one"):
        cuda.Stream(null=True, priority=-1)


@pytest.mark.kernels
def test_each_thread_has_a_stream_of_its_own():
    seen = []
    other = threading.Thread(target=lambda: seen.append(cuda.Stream.ptds))
    other.start()
    other.join()
    assert cuda.Stream(ptds=True) == cuda.Stream.ptds
    assert len({cuda.Stream.ptds, cuda.Stream.null, cuda.Stream(), *seen}) == 4


def test_ranges_reach_a_tool_after_the_work_before_them(monkeypatch):
    tool = mock.Mock()
    monkeypatch.setitem(sys.modules, "nvtx", tool)
    monkeypatch.delenv("NVTX_INJECTION64_PATH", raising=False)
    pending = xp.ones(100_000) * 2
    nvtx.RangePush("nobody listens")
    assert is_pending(pending) and not tool.mock_calls
    monkeypatch.setattr(nvtx, "os", mock.Mock(environ={"NVTX_INJECTION64_PATH": "tool.so"}))
    nvtx.RangePushC("step", 0xFF00FF00)
    assert not is_pending(pending)
    nvtx.Mark("here")
    nvtx.RangePop()
    call = mock.call
    assert tool.mock_calls == [
        call.push_range("step", 0xFF00FF00),
        call.mark("here", None),
        call.pop_range(),
    ]
    monkeypatch.setitem(sys.modules, "nvtx", None)
    with pytest.raises(ModuleNotFoundError, match=r"xp_cuda\[nvtx\]"):
        nvtx.RangePop()
