"""Older GPUs, drivers and compilers each get one sentence that names the fix."""

from types import SimpleNamespace

import pytest
from cuda.bindings import driver as cu

import xp_cuda as xp
from xp_cuda._backends import cuda
from xp_cuda._backends.cuda import prebuilding
from xp_cuda._backends.cuda.runtime import cache, compiler, context, driver, raw, report


@pytest.fixture
def machine():
    """Pretend to have one GPU, and some versions of the bindings and NVRTC.

    The shared `monkeypatch` would last until after the real devices have been synchronized.
    """

    def install(capability, version, bindings=13000, nvrtc=(13, 0)):
        attributes = {
            getattr(cu.CUdevice_attribute, f"CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_{part}"): value
            for part, value in zip(("MAJOR", "MINOR"), capability, strict=True)
        }
        calls = SimpleNamespace(
            CUresult=cu.CUresult,
            CUdevice_attribute=cu.CUdevice_attribute,
            cuInit=lambda flags: (0,),
            cuDriverGetVersion=lambda: (0, version),
            cuDeviceGetCount=lambda: (0, 1),
            cuDeviceGet=lambda ordinal: (0, ordinal),
            cuDeviceGetName=lambda size, handle: (0, b"Card\0"),
            cuDeviceTotalMem=lambda handle: (0, 1 << 30),
            cuDeviceGetAttribute=lambda attribute, handle: (0, attributes.get(attribute, 1)),
        )
        monkeypatch.setattr(driver, "cu", calls)
        monkeypatch.setattr(driver, "OLDEST_DRIVER", bindings)
        monkeypatch.setattr(compiler, "nvrtc_version", lambda: nvrtc)

    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(driver, "start", driver.start.__wrapped__)
        monkeypatch.setattr(driver, "_started_in", [])
        monkeypatch.setattr(cuda, "CudaBackend", lambda gpu: gpu)
        yield install


@pytest.mark.parametrize(
    ("capability", "version", "error", "message"),
    [
        ((6, 1), 13000, xp.cuda.DeviceUnavailableError, "Card is too old: .* 6.1, .* needs 7.0"),
        ((7, 0), 13000, xp.cuda.CudaError, r"up to 12.9, .*xp_cuda\[cu12\]"),
        ((8, 6), 12020, xp.cuda.CudaError, r"supports CUDA 12.2, .*xp_cuda\[cu12\]"),
        ((8, 6), 11080, xp.cuda.CudaError, "supports CUDA 11.8, .*install NVIDIA driver"),
    ],
)
def test_what_is_too_old_gets_one_sentence(machine, capability, version, error, message):
    machine(capability, version)
    with pytest.raises(error, match=message) as caught:
        cuda.open_device(0)
    assert "\n" not in str(caught.value)


def test_no_extra_is_said_to_fit_a_gpu_that_is_too_old(machine, monkeypatch):
    machine((6, 1), 13000)
    monkeypatch.setattr(report, "_LIBRARIES", {})
    lines = dict(cuda.describe())
    assert lines["cuda:0"].endswith("too old for xp_cuda") and "extra that fits" not in lines


def test_cuda_12_takes_a_v100_and_driver_525(machine):
    machine((7, 0), 12000, bindings=12000, nvrtc=(12, 4))
    gpu = cuda.open_device(0)
    assert gpu.architecture == "sm_70"
    with pytest.raises(xp.cuda.CudaError, match="driver 550"):
        raw.Function(SimpleNamespace(gpu=gpu), "kernel", None)


@pytest.mark.parametrize(
    ("capability", "version", "extra", "built"),
    [
        ((7, 0), 13000, "cu12", []),
        ((7, 5), 13020, "cu13", ["sm_75"]),
        ((9, 0), 14000, "cu13", ["sm_90"]),
    ],
)
def test_the_extra_and_the_build_fit_the_gpu(
    machine, monkeypatch, capability, version, extra, built
):
    machine(capability, version)
    monkeypatch.delenv("XP_CUDA_ARCHITECTURES", raising=False)
    lines = iter(cuda.describe())  # the later ones load libraries
    assert f"[{extra}]" in next(value for name, value in lines if name == "extra that fits")
    assert prebuilding.architectures() == built


def test_an_architecture_that_nvrtc_lacks_is_not_blamed_on_the_source():
    with pytest.raises(xp.cuda.CudaError, match="for sm_990: run pip install --upgrade"):
        compiler.compile_program("", "sm_990")


def test_cuda_12_uses_no_kernel_that_13_built():
    assert cache.prebuilt_path("", "sm_90", (12, 9)) != cache.prebuilt_path("", "sm_90", (13, 0))


@pytest.mark.parametrize(("version", "call"), [(12040, "wait"), (12050, "record")])
def test_a_driver_that_cannot_record_a_context_waits_for_it(monkeypatch, version, call):
    made = []
    calls = SimpleNamespace(
        cuCtxSynchronize=lambda: made.append("wait") or (0,),
        cuCtxRecordEvent=lambda handle, event: made.append("record") or (0,),
    )
    old = SimpleNamespace(gpu=SimpleNamespace(driver_version=version), handle=0)
    with monkeypatch.context() as patch:
        patch.setattr(context, "cu", calls)
        context.Context.record_all_work(old, None)
    assert made == [call]
