"""Device names, the default device, and the backend behind each."""

import importlib
import os
import re
import warnings
from functools import cache
from types import ModuleType

from xp_cuda._core.backend import Backend, DeviceUnavailableError
from xp_cuda._core.storage import LOCK


class Device:
    """Where an array lives: `cpu` or `cuda:N`. Equal to its name, and to devices of that name."""

    __module__ = "xp_cuda"
    __slots__ = ("_name",)

    def __init__(self, name: "str | Device") -> None:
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
    return importlib.import_module(f"xp_cuda._backends.{'host' if kind == 'cpu' else kind}")


def backend_for(device: str | Device | None) -> Backend:
    if device is None:
        return _default_backend()
    device = Device(device)
    with LOCK:
        if str(device) not in open_backends:
            open_backends[str(device)] = backend_package(device.type).open_device(device.id)
        return open_backends[str(device)]


@cache
def _default_backend() -> Backend:
    if forced := os.environ.get("XP_CUDA_DEVICE"):
        try:
            device = Device(forced)
        except ValueError as error:
            raise ValueError(f"XP_CUDA_DEVICE: {error}") from None
        return backend_for(device)
    try:
        return backend_for("cuda:0")
    except DeviceUnavailableError as reason:
        warnings.warn(
            f"xp_cuda is running on the CPU: {reason}. "
            "Set XP_CUDA_DEVICE=cpu to choose that without this warning.",
            RuntimeWarning,
            stacklevel=2,
        )
        return backend_for("cpu")


def available_devices() -> tuple[Device, ...]:
    gpus = backend_package("cuda").device_count()
    return (*[Device(f"cuda:{ordinal}") for ordinal in range(gpus)], Device("cpu"))
