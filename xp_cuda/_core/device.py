"""Device names, the default device, and the backend behind each."""

import atexit
import importlib
import os
import re
import sys
import threading
import warnings
from functools import cache
from types import ModuleType
from typing import Any, Self, cast

import numpy as np

from xp_cuda._core.backend import Backend
from xp_cuda._core.call_site import call_site
from xp_cuda._core.errors import DeviceUnavailableError
from xp_cuda._core.gpu import GpuBackend
from xp_cuda._engine import LOCK, materialize_all


class _ThreadState(threading.local):
    def __init__(self) -> None:
        self.backend: Backend | None = None
        self.gpu: str | None = None  # the last that was chosen
        # For each `with` block, the two above as it will restore them, and its own device.
        self.outer: list[tuple[Backend | None, str | None, Backend]] = []

    def choose(self, backend: Backend) -> None:
        self.backend = backend
        if backend.name != "cpu":
            self.gpu = backend.name


_thread = _ThreadState()


class Device:
    """Where an array lives: `cpu` or `cuda:N`. Equal to its name, and to devices of that name.

    `with device:` or `device.use()` makes it the one on which this thread creates arrays. A GPU
    also becomes CUDA's current device, for other libraries.

    Parameters
    ----------
    name
        "cpu", "cuda:N", the ordinal of a GPU, "cuda" for the current GPU, or a Device. By default,
        the current device.

    Examples
    --------
    >>> with xp.Device("cpu"):
    ...     xp.ones(2).device
    Device('cpu')
    >>> xp.Device(1) == "cuda:1"
    True
    """

    __module__ = "xp_cuda"
    __slots__ = ("_name",)

    def __init__(self, name: "int | str | Device | None" = None) -> None:
        if name is None:
            name = backend_for(None).name
        elif isinstance(name, int | np.integer):
            name = f"cuda:{name}"
        elif name == "cuda":
            name = _current_gpu()
        match = re.fullmatch(r"cpu|cuda(?::(\d+))?", str(name))
        if match is None:
            raise ValueError(f"unknown device {name!r}: expected 'cpu', 'cuda' or 'cuda:N'")
        self._name = "cpu" if name == "cpu" else f"cuda:{int(match[1] or 0)}"

    @property
    def type(self) -> str:
        """Either "cpu" or "cuda"."""
        return self._name.partition(":")[0]

    @property
    def id(self) -> int:
        """The GPU's ordinal; 0 for the CPU."""
        return int(self._name.partition(":")[2] or 0)

    @property
    def index(self) -> int | None:
        """The GPU's ordinal, under PyTorch's name for it; None for the CPU."""
        return None if self._name == "cpu" else self.id

    @property
    def mem_info(self) -> tuple[int, int]:
        """The GPU's free and total bytes."""
        return require_gpu(backend_for(self), "mem_info").runtime.pool.device_memory()

    @property
    def compute_capability(self) -> str:
        """For example "90"."""
        gpu = require_gpu(backend_for(self), "compute_capability").gpu
        return gpu.architecture.removeprefix("sm_")

    @property
    def attributes(self) -> dict[str, int]:
        """The GPU's attributes, by CUDA's names: "MultiProcessorCount", "WarpSize" and so on."""
        require_gpu(backend_for(self), "attributes")
        return dict(cuda_runtime().attributes(self.id))

    @property
    def pci_bus_id(self) -> str:
        """For example "0000:17:00.0"."""
        require_gpu(backend_for(self), "pci_bus_id")
        return str(cuda_runtime().pci_bus_id(self.id))

    @property
    def cublas_handle(self) -> int:
        """A `cublasHandle_t` for this thread's own calls, set to the stream that is current now."""
        gpu = require_gpu(backend_for(self), "cublas_handle")
        with LOCK:
            return gpu.lend_blas()

    @property
    def cudnn_handle(self) -> object:
        """Likewise a handle for the `cudnn` package, which needs the `cudnn` extra."""
        gpu = require_gpu(backend_for(self), "cudnn_handle")
        with LOCK:
            return gpu.lend_cudnn()

    def __int__(self) -> int:
        return self.id

    def use(self) -> Self:
        """Make this the device on which this thread creates arrays, and return it."""
        backend = backend_for(self)
        backend.activate()
        _thread.choose(backend)
        return self

    def __enter__(self) -> Self:
        backend = backend_for(self)
        backend.activated.__enter__()
        _thread.outer.append((_thread.backend, _thread.gpu, backend))
        _thread.choose(backend)
        return self

    def __exit__(self, *exception: object) -> None:
        last_gpu = _thread.gpu
        _thread.backend, _thread.gpu, entered = _thread.outer.pop()
        entered.activated.__exit__(None, None, None)
        if entered.name == "cpu" and last_gpu != _thread.gpu:  # `use` has changed CUDA's device
            backend_for("cuda").activate()

    def synchronize(self) -> None:
        """Launch all pending work, and wait for all of this device's streams."""
        with LOCK:
            materialize_all()
            backend_for(self).synchronize()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Device | str) and self._name == str(other)

    def __hash__(self) -> int:
        return hash(self._name)

    def __str__(self) -> str:
        return self._name

    def __repr__(self) -> str:
        return f"Device({self._name!r})"

    def __reduce__(self) -> tuple[object, tuple[str]]:
        return Device, (self._name,)


device_named = cache(Device)
open_backends: dict[str, Backend] = {}


def backend_package(kind: str) -> ModuleType:
    """Load a backend by name, so that importing xp_cuda loads nothing of CUDA's."""
    if kind != "cpu" and sys.platform != "linux":
        raise DeviceUnavailableError("xp_cuda uses a GPU only on Linux, which includes WSL 2")
    return importlib.import_module(f"xp_cuda._backends.{kind}")


def cuda_runtime() -> ModuleType:
    """Load the calls into CUDA's runtime library, which only `xp_cuda.cuda.runtime` offers."""
    return backend_package("cuda.runtime.cudart")


def backend_for(device: int | str | Device | None) -> Backend:
    if device is None:
        return _thread.backend or _default_backend()
    device = Device(device)
    with LOCK:
        if str(device) not in open_backends:
            open_backends[str(device)] = backend_package(device.type).open_device(device.id)
        return open_backends[str(device)]


def forced_device() -> Device | None:
    """Return the device that XP_CUDA_DEVICE names, without opening it."""
    try:
        name = os.environ.get("XP_CUDA_DEVICE")
        return Device(0 if name == "cuda" else name) if name else None
    except ValueError as error:
        raise ValueError(f"XP_CUDA_DEVICE: {error}") from None


def _current_gpu() -> str:
    """Return the name of the last GPU that this thread has chosen, or else of the default one."""
    name = _thread.gpu or str(forced_device())
    return name if name.startswith("cuda") else "cuda:0"


@cache
def _default_backend() -> Backend:
    if (device := forced_device()) is not None:
        return backend_for(device)
    try:
        return backend_for("cuda:0")
    except DeviceUnavailableError as reason:
        warnings.warn(
            f"xp_cuda is running on the CPU: {reason}. "
            "Set XP_CUDA_DEVICE=cpu to choose that without this warning.",
            RuntimeWarning,
            stacklevel=call_site()[1],
        )
        return backend_for("cpu")


def require_gpu(backend: Backend, feature: str) -> GpuBackend:
    """Return a GPU's backend, which has more to it than the Protocol."""
    if backend.name == "cpu":
        raise DeviceUnavailableError(f"{feature} needs a GPU, but the device is cpu")
    return cast(GpuBackend, backend)


def check_stream(stream: Any, backend: Backend, what: str) -> None:
    """Refuse a stream that is given for work on another GPU, where it would have no effect."""
    name = getattr(stream, "_gpu", backend).name
    if backend.name not in (name, "cpu"):
        raise ValueError(f"the stream is on {name}, but the {what} is on {backend.name}")


def device_count() -> int:
    """Return the number of GPUs: zero, if there is no driver.

    Examples
    --------
    >>> gpus = [xp.Device(ordinal) for ordinal in range(xp.cuda.device_count())]
    """
    try:
        return int(backend_package("cuda").device_count())
    except DeviceUnavailableError:
        return 0


def is_available() -> bool:
    """Tell whether there is a GPU.

    Examples
    --------
    >>> xp.cuda.is_available() == (xp.cuda.device_count() > 0)
    True
    """
    return device_count() > 0


def get_device_id() -> int:
    """Return the ordinal of the current device, which for the CPU is 0.

    Examples
    --------
    >>> xp.cuda.get_device_id() == xp.Device().id
    True
    """
    return Device().id


def available_devices() -> tuple[Device, ...]:
    return (*map(Device, range(device_count())), Device("cpu"))


@atexit.register
def _prepare_for_exit() -> None:
    """Let daemon threads finish the call they are in, and start no other that is unsafe to cut."""
    for backend in list(open_backends.values()):
        backend.prepare_for_exit()
    if LOCK.acquire(timeout=10):
        LOCK.release()
