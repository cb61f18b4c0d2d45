"""Compiles kernels with NVRTC, and keeps them on disk."""

import contextlib
import hashlib
import os
import re
from functools import cache
from importlib import resources
from typing import Any

from xp_cuda._backends.cuda.driver import loading

_INCLUDE = re.compile(r'^#include "([\w/]+)\.cuh"$', re.MULTILINE)
_DEFINITION = re.compile(r"^[^\s/][^{\n]* op_(\w+)\(", re.MULTILINE)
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


def headers(*names: str) -> str:
    """Return some headers and those that they include, each once. The cache key is this text."""
    seen: set[str] = set()

    def expanded(name: str) -> str:
        if name in seen:
            return ""
        seen.add(name)
        return _INCLUDE.sub(lambda match: expanded(match[1]), header(name))

    return "\n".join(map(expanded, names))


@cache
def optional_ops() -> dict[str, str]:
    """Return the header of each operation in kernels/ops: included only where it is used."""
    files = resources.files(__package__).joinpath("kernels", "ops").iterdir()
    names = [f"ops/{file.name.removesuffix('.cuh')}" for file in files]
    return {op: name for name in names for op in _DEFINITION.findall(header(name))}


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
