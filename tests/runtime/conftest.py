from unittest import mock

import pytest

import xp_cuda as xp
from xp_cuda._backends.cuda import graphs
from xp_cuda._core.device import backend_for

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


@pytest.fixture
def capture(_device, monkeypatch):
    """Return `xp.cuda.capture`. The simulator drops what is recorded, so it cannot replay."""
    backend = backend_for(None)
    if type(backend).__name__ == "SimulatedBackend":
        driver = mock.Mock()
        for call in ("StreamBeginCapture", "StreamEndCapture", "GraphInstantiate"):
            getattr(driver, f"cu{call}").return_value = 0, None
        monkeypatch.setattr(graphs, "cu", driver)
        kernels = backend.runtime.kernels
        launch = kernels.start_with_care

        def launch_or_drop(*args):
            if backend.capturing:
                backend.runtime.context.launches += 1
            else:
                launch(*args)

        monkeypatch.setattr(kernels, "start_with_care", launch_or_drop)
    return xp.cuda.capture
