"""The CUDA driver: starting it, and turning its status codes into exceptions."""

import contextlib
import os
from collections.abc import Iterator
from functools import cache
from typing import Any

from cuda.bindings import driver as cu
from cuda.pathfinder import DynamicLibNotFoundError

from xp_cuda._core.errors import ContextLostError, CudaError, DeviceUnavailableError

# cuda-bindings serves one major version of CUDA, and needs a driver for that.
OLDEST_DRIVER = cu.CUDA_VERSION // 1000 * 1000
UPDATE_DRIVER = "install NVIDIA driver 580 or newer (or 525, for CUDA 12)"
_OLDEST_CAPABILITY = (7, 0)

# A kernel crashed: illegal address, timeout, assertion, bad stack, instruction, alignment...
_FATAL_STATUSES = (700, 702, 710, 714, 715, 716, 717, 718, 719)

_started_in: list[int] = []


def check(result: tuple[Any, ...]) -> Any:
    """Return the value of a driver call, or raise its error."""
    status = result[0]
    if not status:
        return result[1] if len(result) == 2 else result[1:]
    if _started_in and _started_in[0] != os.getpid():
        raise CudaError(
            "CUDA cannot be used in a process forked from one that has used it: "
            'start processes with multiprocessing.get_context("spawn")'
        )
    description = cu.cuGetErrorString(status)[1] or b"unknown error"
    if status in _FATAL_STATUSES:
        raise ContextLostError(
            f"a kernel crashed ({status.name}: {description.decode()}). The CUDA context is lost, "
            "and every array in it: restart the process. XP_CUDA_DEBUG=1 finds the kernel."
        )
    raise CudaError(f"{status.name}: {description.decode()}")


@cache
def start() -> int:
    """Initialise the driver, and return its CUDA version as 1000 * major + 10 * minor."""
    try:
        (status,) = cu.cuInit(0)
    except (RuntimeError, OSError) as error:  # the driver's library is not there
        raise DeviceUnavailableError("no NVIDIA driver was found") from error
    if status in (cu.CUresult.CUDA_ERROR_NO_DEVICE, cu.CUresult.CUDA_ERROR_STUB_LIBRARY):
        raise DeviceUnavailableError("the NVIDIA driver sees no GPU")
    if status:
        raise CudaError(
            f"the NVIDIA driver did not start ({status.name}): check that nvidia-smi runs, "
            "or set XP_CUDA_DEVICE=cpu"
        )
    version: int = check(cu.cuDriverGetVersion())
    if version < OLDEST_DRIVER:
        fix = f"run {install_command(12000)}" if version >= 12000 else UPDATE_DRIVER
        raise CudaError(
            f"the NVIDIA driver supports CUDA {version_text(version)}, and this installation needs "
            f"{version_text(OLDEST_DRIVER)}: {fix}, or set XP_CUDA_DEVICE=cpu"
        )
    _started_in.append(os.getpid())
    return version


def install_command(version: int = OLDEST_DRIVER, extra: str | None = None) -> str:
    """Return the command that installs the libraries, or one more, for a version of CUDA."""
    name = f"cu{min(version // 1000, 13)}"
    if extra is not None:
        name = extra if version >= 13000 else f"{extra}-{name}"
    return f'pip install "xp_cuda[{name}]"'


def version_text(version: int) -> str:
    return f"{version // 1000}.{version % 1000 // 10}"


def device_count() -> int:
    try:
        start()
    except DeviceUnavailableError:
        return 0
    count: int = check(cu.cuDeviceGetCount())
    return count


class Gpu:
    """What the driver says of one GPU. Asking creates no context."""

    def __init__(self, ordinal: int) -> None:
        self.driver_version = start()
        if ordinal >= device_count():
            raise DeviceUnavailableError(
                f"there is no device cuda:{ordinal}: this machine has {device_count()} GPU(s)"
            )
        self.ordinal = ordinal
        self.handle = check(cu.cuDeviceGet(ordinal))
        self.name: str = check(cu.cuDeviceGetName(256, self.handle)).split(b"\0")[0].decode()
        self.memory: int = check(cu.cuDeviceTotalMem(self.handle))
        self.multiprocessors = self._attribute("MULTIPROCESSOR_COUNT")
        self.most_shared_bytes = self._attribute("MAX_SHARED_MEMORY_PER_BLOCK_OPTIN")
        self.has_slow_doubles = self._has_slow_doubles()
        self.has_memory_pools = bool(self._attribute("MEMORY_POOLS_SUPPORTED"))
        major, minor = (
            self._attribute(f"COMPUTE_CAPABILITY_{part}") for part in ("MAJOR", "MINOR")
        )
        self.capability, self.architecture = (major, minor), f"sm_{major}{minor}"

    @property
    def newest_cuda(self) -> int:
        """Of those that the driver runs. CUDA 13 does not compile for Volta."""
        return self.driver_version if self.capability >= (7, 5) else min(self.driver_version, 12090)

    @property
    def is_too_old(self) -> bool:
        return self.capability < _OLDEST_CAPABILITY

    def check_age(self) -> None:
        if self.is_too_old:
            has, needed = ("{}.{}".format(*x) for x in (self.capability, _OLDEST_CAPABILITY))
            raise DeviceUnavailableError(
                f"the {self.name} is too old: its compute capability is {has}, and xp_cuda needs "
                f"{needed} or more"
            )

    def open_context(self) -> Any:
        """Return the primary one, which other libraries share."""
        return check(cu.cuDevicePrimaryCtxRetain(self.handle))

    def _has_slow_doubles(self) -> bool:
        setting = os.environ.get("XP_CUDA_DOUBLES") or "auto"
        if setting not in ("auto", "fast", "slow"):
            raise ValueError(f"XP_CUDA_DOUBLES must be auto, fast or slow, not {setting!r}")
        if setting == "auto":  # the ratio is 2, or else from 32 up
            return self._attribute("SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO") > 8
        return setting == "slow"

    def _attribute(self, name: str) -> int:
        attribute = getattr(cu.CUdevice_attribute, f"CU_DEVICE_ATTRIBUTE_{name}")
        return int(check(cu.cuDeviceGetAttribute(attribute, self.handle)))


@contextlib.contextmanager
def loading(library: str) -> Iterator[None]:
    """Name the fix when the first call into a CUDA library cannot find it."""
    try:
        yield
    except DynamicLibNotFoundError as error:
        raise CudaError(f"{library} is not installed: run {install_command()}") from error
