"""The tests run on the default device: a GPU if there is one.

Without a GPU, those marked `kernels` run on the simulator, and `--simulate` sends all there.

Small inputs would never reach a generated kernel, so those marked `kernels` run with the tape off,
unless XP_CUDA_TAPE=1. The mark `tape(on)` settles it for a test that means only one of the two.
Likewise they get compiled kernels, unless XP_CUDA_TIER or the mark `tier(name)` says otherwise.
"""

import os
import shutil
import warnings

# With these, NumPy's sort misorders long runs of negative float16, so it could not be the oracle.
os.environ["NPY_DISABLE_CPU_FEATURES"] = "AVX512_ICL AVX512_SPR"

import pytest

import xp_cuda as xp
from tests.oracle import forget_plans
from xp_cuda._core.device import backend_for, open_backends
from xp_cuda._engine import SETTINGS, materialize_all

os.environ["XP_CUDA_TRANSFERS"] = "raise"
os.environ["XP_CUDA_DOUBLES"] = "fast"  # for SciPy's bits on any GPU
with warnings.catch_warnings(action="ignore"):
    ON_GPU = xp.empty(0).device != "cpu"
os.environ["XP_CUDA_DEVICE"] = str(xp.empty(0).device)


def pytest_addoption(parser):
    parser.addoption("--simulate", action="store_true", help="run every test on the simulator")
    parser.addoption(
        "--second-gpu", action="store_true", help="run on cuda:1, while cuda:0's context is current"
    )


def pytest_report_header():
    return f"xp_cuda device: {os.environ['XP_CUDA_DEVICE']}"


def pytest_collection_modifyitems(config, items):
    for item in items:
        if item.get_closest_marker("gpu") and not ON_GPU:
            item.add_marker(pytest.mark.skip(reason="needs a GPU"))
        elif item.get_closest_marker("large") and "large" not in config.option.markexpr:
            item.add_marker(pytest.mark.skip(reason="needs 40 GiB on a GPU: run with -m large"))


@pytest.fixture(scope="session")
def simulator(pytestconfig):
    if shutil.which("g++") is None:
        pytest.skip("without a GPU, kernels are tested by building them with g++")
    from tests.simulator import Simulator

    return Simulator(pytestconfig.cache.mkdir("simulator"))


_STALL = """
extern "C" __global__ void stall(unsigned long long nanoseconds) {
  unsigned long long start, now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
  do asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now)); while (now - start < nanoseconds);
}"""


@pytest.fixture(scope="session")
def stall():
    """Return a function that holds up the current stream, so that a missing wait would show."""
    kernel = xp.RawKernel(_STALL, "stall")
    return lambda seconds=0.1: kernel(1, 1, (int(seconds * 1e9),))


@pytest.fixture(autouse=True)
def _device(request, monkeypatch):
    wanted = request.config.option.simulate or request.node.get_closest_marker("kernels")
    if wanted and not ON_GPU:
        request.getfixturevalue("simulator").install(monkeypatch)
    if request.config.option.second_gpu and (wanted or ON_GPU):
        from tests import second_gpu

        second_gpu.make_default(monkeypatch)
    if chosen := request.node.get_closest_marker("tape"):
        monkeypatch.setattr(SETTINGS, "tape", chosen.args[0])
    elif request.node.get_closest_marker("kernels") and "XP_CUDA_TAPE" not in os.environ:
        monkeypatch.setattr(SETTINGS, "tape", False)
    if chosen := request.node.get_closest_marker("tier"):
        monkeypatch.setattr(SETTINGS, "tier", chosen.args[0])
    elif request.node.get_closest_marker("kernels") and "XP_CUDA_TIER" not in os.environ:
        monkeypatch.setattr(SETTINGS, "tier", "compiled")
    yield
    if wanted and not ON_GPU:
        # While the simulator is there to run them: a later test may launch all pending work.
        materialize_all()
    for backend in open_backends.values():
        backend.synchronize()  # so that a kernel's crash is laid at the test that launched it


@pytest.fixture
def slow_doubles(_device, monkeypatch):
    """Plan as for a consumer's GPU."""
    monkeypatch.setattr(backend_for(None).gpu, "has_slow_doubles", True)
    forget_plans(monkeypatch)
