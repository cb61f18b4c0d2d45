"""The libraries under test, behind one small interface."""

import importlib
import importlib.util
from types import SimpleNamespace

import numpy as np

import xp_cuda


class Ours:
    name = "xp_cuda"
    namespace = xp_cuda
    upload = staticmethod(xp_cuda.asarray)
    download = staticmethod(xp_cuda.asnumpy)
    launch = staticmethod(xp_cuda.evaluate)
    wait = staticmethod(xp_cuda.synchronize)

    def release_memory(self):
        xp_cuda.get_default_memory_pool().free_all_blocks()


class CuPy:
    name, module = "CuPy", "cupy"
    launch = None

    def __init__(self):
        cupy = self.namespace = importlib.import_module(self.module)
        self.upload, self.download = cupy.asarray, cupy.asnumpy
        self.wait = cupy.cuda.Device().synchronize
        self.release_memory = cupy.get_default_memory_pool().free_all_blocks


class PyTorch:
    name, module = "PyTorch", "torch"
    launch = None

    def __init__(self):
        torch = importlib.import_module(self.module)
        numpy_spellings = {
            "arange": lambda n: torch.arange(n, device="cuda"),
            "astype": torch.Tensor.to,
            "copy": torch.clone,
            "cumsum": lambda x, axis=0: torch.cumsum(x, axis),
            "max": torch.amax,
            "maximum": torch.clamp_min,
            "sort": lambda x: torch.sort(x).values,
            "var": lambda x: torch.var(x, correction=0),
        }
        self.namespace = SimpleNamespace(**vars(torch) | numpy_spellings)
        self.upload = lambda x: torch.from_numpy(x).cuda()
        self.download = lambda x: x.cpu().numpy() if torch.is_tensor(x) else np.asarray(x)
        self.wait, self.release_memory = torch.cuda.synchronize, torch.cuda.empty_cache


def installed():
    peers = [peer() for peer in (CuPy, PyTorch) if importlib.util.find_spec(peer.module)]
    return [Ours(), *peers]
