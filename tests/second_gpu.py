"""A stand-in for cuda:1: a second context on the one GPU, or without one a second simulated device.

A context has its own streams, events, kernels and handles, so to mix them up fails as it would on
two GPUs. The memory is the same GPU's, so this says nothing of the links between real ones.
"""

from functools import cache

from cuda.bindings import driver as cu

from tests import simulator
from xp_cuda._backends.cuda.backend import CudaBackend
from xp_cuda._backends.cuda.runtime.driver import Gpu, check
from xp_cuda._core import device


class _SameGpu(Gpu):
    def __init__(self):
        super().__init__(0)
        self.ordinal = 1

    def open_context(self):
        parameters = (None,) if cu.CUDA_VERSION >= 13000 else ()
        check(cu.cuCtxCreate(*parameters, 0, self.handle))
        return check(cu.cuCtxPopCurrent())


@cache
def _backend(is_simulated):
    return simulator.new_backend(1) if is_simulated else CudaBackend(_SameGpu())


def install(monkeypatch):
    """Have a cuda:1 until `monkeypatch` is undone: the real one, if there is one."""
    is_simulated = isinstance(device.backend_for(0), simulator.SimulatedBackend)
    if is_simulated or device.device_count() == 1:
        monkeypatch.setitem(device.open_backends, "cuda:1", _backend(is_simulated))
    return device.backend_for(1)


def make_default(monkeypatch):
    """Have arrays made on it. The other's context is current, for a careless call to fail in."""
    second = install(monkeypatch)
    device.backend_for(0).activate()
    simulator.make_default(monkeypatch, second)
