"""The `cuda:N` devices."""

from xp_cuda._backends.cuda.backend import CudaBackend as open_device
from xp_cuda._backends.cuda.driver import device_count
from xp_cuda._backends.cuda.report import describe

__all__ = ["describe", "device_count", "open_device"]
