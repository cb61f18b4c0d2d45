"""Choosing a device, and moving data between it and the host."""

import warnings

import numpy as np
import pytest

import xp_cuda as xp
from tests.oracle import assert_same, run_python, sample

NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}


def test_devices_compare_by_value():
    assert xp.Device("cuda") == xp.Device("cuda:0") == "cuda:0" != xp.Device("cpu")
    assert len({xp.zeros(1).device, xp.ones(1).device}) == 1
    assert [xp.Device(name).index for name in ("cuda:0", "cuda:3", "cpu")] == [0, 3, None]
    with pytest.raises(ValueError, match="unknown device 'tpu'"):
        xp.zeros(1, device="tpu")
    with pytest.raises(RuntimeError, match=r"cuda:99|no NVIDIA driver|no GPU"):
        xp.zeros(1, device="cuda:99")


def test_without_a_gpu_the_default_is_the_cpu_with_one_warning():
    code = "import xp_cuda as xp; print(xp.ones(2).device, xp.zeros(2).device)"
    result = run_python("-W", "always", "-c", code, XP_CUDA_DEVICE=None, **NO_GPU)
    assert result.stdout == "cpu cpu\n"
    assert result.stderr.count("running on the CPU") == 1 and result.stderr.startswith("<string>:1")


@pytest.mark.parametrize(
    ("name", "message"), [("cuda", "NVIDIA driver"), ("gpu", "XP_CUDA_DEVICE")]
)
def test_a_forced_device_that_is_absent_is_an_error(name, message):
    result = run_python("-c", "import xp_cuda as xp; xp.ones(1)", XP_CUDA_DEVICE=name, **NO_GPU)
    assert result.returncode and message in result.stderr.splitlines()[-1]


def test_import_loads_nothing_of_cuda():
    code = "import sys, xp_cuda; xp_cuda.get_array_module(1); print(*sys.modules)"
    modules = run_python("-c", code).stdout.split()
    assert "xp_cuda" in modules
    assert not [name for name in modules if name.startswith(("cuda.", "nvmath"))]


def test_get_array_module():
    assert xp.get_array_module(np.ones(1), 2, xp.ones(1)) is xp
    assert xp.get_array_module(np.ones(1), [1]) is xp.get_array_module() is np


@pytest.mark.kernels
def test_mixed_devices_raise():
    here, there = xp.arange(3), xp.arange(3, device="cpu")
    for mix in (
        lambda: here + there,
        lambda: here[there],
        lambda: here[there > 0],
        lambda: here.__setitem__(..., there),
        lambda: here @ there,
        lambda: xp.concat([here, there]),
        lambda: xp.add(here, 1, out=there),
    ):
        with pytest.raises(ValueError, match="different devices"):
            mix()
    assert_same(here + there.to_device(here.device), np.arange(0, 6, 2))
    assert xp.add(there, [1, 2, 3]).device == here.to_device("cpu").device == "cpu"


def test_host_input_of_any_byte_order_stride_or_alignment():
    values = sample((4, 6))
    misaligned = np.zeros(values.nbytes + 1, "uint8")[1:].view(float).reshape(4, 6)
    misaligned[...] = values
    for host in (
        values.astype(">f8"),
        values[::-1, ::2],
        values.T,
        misaligned,
        np.broadcast_to(values[0], (2, 6)),
    ):
        assert_same(xp.asarray(host), host.astype(float))


@pytest.mark.parametrize("size", [3, 1 << 20])
def test_an_upload_and_a_download_are_snapshots(size):
    host = np.ones(size)
    array = xp.asarray(host)
    host[:] = 2
    for download in (xp.asnumpy, xp.ndarray.get, xp.ndarray.to_numpy):
        download(array)[:] = 3
    assert_same(array, np.ones(size))


@pytest.mark.parametrize("value", ["text", [None], np.zeros(1, "M8[s]"), np.zeros(1, "i4,i4")])
def test_other_dtypes_are_named(value):
    with pytest.raises(TypeError, match="does not support dtype"):
        xp.asarray(value)


def test_transfer_policies():
    a = xp.ones(3)
    with pytest.raises(xp.TransferError, match="24 bytes"):
        np.asarray(a)
    with xp.transfer_policy("warn"), pytest.warns(xp.TransferWarning) as caught:
        for _ in range(3):
            np.testing.assert_array_equal(np.asarray(a), np.ones(3))
    assert [warning.filename for warning in caught] == [__file__]
    assert xp.transfer_counts()[f"{__file__}:{caught[0].lineno}"] == 3
    with pytest.raises(ValueError, match="policy"), xp.transfer_policy("never"):
        pass


def test_the_default_policy_warns_from_one_mebibyte(monkeypatch):
    monkeypatch.delenv("XP_CUDA_TRANSFERS")
    with warnings.catch_warnings(record=True, action="always") as caught:
        np.asarray(xp.ones((1 << 20) - 1, "uint8"))
        np.asarray(xp.ones(1 << 20, "uint8"))
    assert [str(1 << 20) in str(warning.message) for warning in caught] == [True]


def test_a_size_that_overflows_is_refused():
    with pytest.raises(ValueError, match="too big"):
        xp.zeros((2**40, 2**40))


@pytest.mark.gpu
def test_running_out_of_memory_is_survivable():
    a = xp.arange(3)
    with pytest.raises(MemoryError, match="Unable to allocate"):
        xp.empty(2**44)
    assert_same(a + 1, np.arange(1, 4))


@pytest.mark.gpu
def test_the_first_call_can_come_from_a_new_thread():
    code = """if True:
        import threading, xp_cuda as xp
        def work():
            m = xp.ones((300, 3000))
            print(float((m @ m.T).sum()))
        for _ in range(2):
            thread = threading.Thread(target=work)
            thread.start()
            thread.join()
    """
    result = run_python("-c", code)
    assert (result.stdout, result.stderr) == ("270000000.0\n" * 2, "")


@pytest.mark.gpu
def test_a_forked_child_gets_a_clear_error():
    code = """if True:
        import os, xp_cuda as xp
        a = xp.arange(3)
        print(a + 1, flush=True)
        os.wait() if os.fork() else print(a + 1)
    """
    # From Python 3.12 the parent warns of its threads, before or after the child has failed.
    result = run_python("-W", "ignore::DeprecationWarning", "-c", code)
    assert result.stdout == "[1 2 3]\n"
    assert "forked" in result.stderr.splitlines()[-1]
