"""Compiles kernels with NVRTC, and keeps them on disk."""

import contextlib
import hashlib
import os
from functools import cache
from importlib import resources
from typing import Any

from xp_cuda._backends.cuda.driver import loading

_CACHE_LIMIT = 1 << 30
_DIGEST_SIZE = hashlib.sha256().digest_size

# Without contraction or flushing, a fused kernel rounds exactly as separate ones do.
_OPTIONS: dict[str, Any] = {
    "std": "c++17",
    "fma": False,
    "ftz": False,
    "device_as_default_execution_space": True,
}


@cache
def header(name: str) -> str:
    return resources.files(__package__).joinpath("kernels", f"{name}.cuh").read_text("utf-8")


@cache
def nvrtc_version() -> tuple[int, int]:
    from cuda.bindings import nvrtc

    with loading("NVRTC"):
        _, major, minor = nvrtc.nvrtcVersion()
    return major, minor


def compile_cubin(source: str, architecture: str) -> bytes:
    """Compile to machine code, which unlike PTX loads on a driver older than NVRTC."""
    from cuda.core import Program, ProgramOptions

    program = Program(source, "c++", ProgramOptions(arch=architecture, **_OPTIONS))
    return bytes(program.compile("cubin").code)


def cache_directory() -> str:
    import platformdirs

    return os.environ.get("XP_CUDA_CACHE_DIR") or platformdirs.user_cache_dir("xp_cuda")


@cache
def _disk_cache(directory: str) -> Any:
    from cuda.core.utils import FileStreamProgramCache

    return FileStreamProgramCache(directory, max_size_bytes=_CACHE_LIMIT)


def cached_cubin(source: str, architecture: str) -> tuple[bytes, bool]:
    """Return the machine code, and whether it had to be compiled.

    The cache is only a saving: where it cannot be read or written, kernels are compiled.
    """
    key = f"{nvrtc_version()} {architecture} {_OPTIONS}\n{source}"
    with contextlib.suppress(KeyError, OSError):
        entry = _disk_cache(cache_directory())[key]
        # The driver can crash on a damaged cubin, so each is stored with its digest.
        cubin = entry[_DIGEST_SIZE:]
        if hashlib.sha256(cubin).digest() == entry[:_DIGEST_SIZE]:
            return cubin, False
    cubin = compile_cubin(source, architecture)
    with contextlib.suppress(OSError):
        _disk_cache(cache_directory())[key] = hashlib.sha256(cubin).digest() + cubin
    return cubin, True
