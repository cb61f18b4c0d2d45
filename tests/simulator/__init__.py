"""A stand-in for the CUDA driver, which builds our kernels with the host's C++ compiler.

It runs the real planner, code generator and kernels, so it finds logic errors without a GPU. It
says nothing about races, speed or CUDA's math library. NVIDIA's libraries are absent.
"""

import ctypes
import hashlib
import mmap
import os
import re
import subprocess
from concurrent.futures import Future
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from cuda.bindings import driver as real_driver

from xp_cuda._backends.cpu.backend import CpuBackend
from xp_cuda._backends.cuda.backend import CudaBackend
from xp_cuda._backends.cuda.runtime import (
    blocks,
    compiler,
    context,
    driver,
    events,
    launches,
    memory,
    peers,
    pinned,
    queues,
    scheduler,
    tiers,
    transfers,
)
from xp_cuda._core import device

_PRELUDE = Path(__file__).with_name("threads.h")
# Misaligned accesses trap, as they do on a GPU.
_COMPILE = ["g++", "-std=c++20", "-w", "-fPIC", "-ffp-contract=off", "-U_FORTIFY_SOURCE"]
_COMPILE += ["-fsanitize=alignment", "-fsanitize-undefined-trap-on-error"]
# A kernel needs nothing of the C++ library, and to link that is a third of its build.
_COMPILE += [
    "-pipe",
    "-fno-exceptions",
    "-fno-asynchronous-unwind-tables",
    "-fno-threadsafe-statics",
]
_KERNEL_LINKING = ["-fvisibility=hidden", "-nodefaultlibs", "-lm", "-lc", "-lgcc"]
CALLERS = (blocks, context, driver, events, launches, memory, peers, pinned)
CALLERS += (queues, scheduler, transfers)
_OK = (0,)
_LASTING = []  # as a real backend does: collecting one would free its blocks into a half-gone pool
_IGNORED = ("cuCtx", "cuDevice", "cuEvent", "cuFunc", "cuMemPool", "cuStream", "cuThread")


def new_backend(ordinal=0, **differences):
    """Return a device. With two multiprocessors, small arrays fill it."""
    facts = {
        "name": "simulator",
        "memory": 1 << 32,
        "multiprocessors": 2,
        "most_shared_bytes": 200 << 10,
        "architecture": "sm_90",
        "driver_version": 13000,
        "has_memory_pools": True,
        "has_slow_doubles": False,
        "open_context": lambda: ordinal + 1,
    }
    gpu = SimpleNamespace(ordinal=ordinal, handle=ordinal, **facts | differences)
    _LASTING.append(SimulatedBackend(gpu))
    return _LASTING[-1]


class Driver:
    """The calls that the runtime makes."""

    def __init__(self, compiled):
        self.compiled = compiled
        self._blocks = {}
        self._protect = ctypes.CDLL(None).mprotect

    def __getattr__(self, name):
        return (lambda *args: (0, 0)) if name.startswith(_IGNORED) else getattr(real_driver, name)

    def cuCtxGetCurrent(self):
        current = ctypes.c_void_p()
        return self.compiled.cuCtxGetCurrent(ctypes.byref(current)), current.value or 0

    def cuCtxSetCurrent(self, handle):
        return (self.compiled.cuCtxSetCurrent(ctypes.c_void_p(handle)),)

    def cuStreamGetCtx(self, stream):
        return self.cuCtxGetCurrent()

    def cuMemAlloc(self, nbytes):
        """Return garbage that ends at a guard page, so that an overrun crashes."""
        size = -(-nbytes // mmap.PAGESIZE) * mmap.PAGESIZE
        block = mmap.mmap(-1, size + mmap.PAGESIZE)
        end = ctypes.addressof(ctypes.c_char.from_buffer(block)) + size
        self._protect(ctypes.c_void_p(end), mmap.PAGESIZE, 0)
        address = (end - nbytes) & -16
        ctypes.memset(address, 0xA5, nbytes)
        self._blocks[address] = block
        return 0, address

    def cuMemFree(self, address):
        del self._blocks[address]
        return _OK

    def cuMemAllocFromPoolAsync(self, nbytes, pool, stream):
        return self.cuMemAlloc(nbytes)

    def cuMemFreeAsync(self, address, stream):
        return self.cuMemFree(address)

    def cuMemsetD8Async(self, address, value, nbytes, stream):
        ctypes.memset(address, value, nbytes)
        return _OK

    def cuMemHostAlloc(self, nbytes, flags):
        return self.cuMemAlloc(nbytes)

    def cuMemFreeHost(self, address):
        return self.cuMemFree(address)

    def cuStreamQuery(self, stream):
        return (real_driver.CUresult(self.compiled.cuStreamQuery(None)),)

    def cuGetErrorString(self, status):
        return 0, b"simulated"

    def cuMemGetInfo(self):
        return 0, 0, 0

    def cuMemcpyHtoDAsync(self, target, host, nbytes, stream):
        ctypes.memmove(target, bytes(host), nbytes)
        return _OK

    def cuMemcpyDtoHAsync(self, host, source, nbytes, stream):
        ctypes.memmove(host if type(host) is int else np.asarray(host).ctypes.data, source, nbytes)
        return _OK

    def cuMemcpyPeerAsync(self, target, its_context, source, context, nbytes, stream):
        ctypes.memmove(target, source, nbytes)
        return _OK

    def cuModuleLoadData(self, path):
        return 0, ctypes.CDLL(path)

    def cuModuleGetFunction(self, library, name):
        return 0, _address_of(library[f"run_{name.decode()}"])

    def cuGetProcAddress(self, name, version, flags):
        return 0, _address_of(self.compiled[name.decode()]), 0


def _address_of(function):
    return ctypes.cast(function, ctypes.c_void_p).value


class _Compiler:
    OPTIONS = compiler.OPTIONS

    def __init__(self, directory):
        self.stored = {}  # by this process, so that counts of compiles repeat
        basis = f"{_COMPILE}{_PRELUDE.read_text()}".encode()
        self._directory = directory / hashlib.sha256(basis).hexdigest()[:12]
        self._directory.mkdir(parents=True, exist_ok=True)
        self._prelude = self._directory / "threads.h"
        if not self._prelude.with_suffix(".h.gch").exists():
            self._build(["-x", "c++-header", _PRELUDE], "", self._prelude.with_suffix(".h.gch"))

    def _build(self, options, source, target):
        partial = f"{target}.{os.getpid()}"
        subprocess.run([*_COMPILE, *options, "-o", partial], input=source, text=True, check=True)
        os.replace(partial, target)

    def driver(self):
        source = _PRELUDE.with_name("driver.cpp").read_text()
        return ctypes.CDLL(self._library(source, ["-shared", "-x", "c++", "-"], lambda: None))

    def _library(self, source, options, check):
        library = self._directory / f"{hashlib.sha256(source.encode()).hexdigest()}.so"
        if not library.exists():
            check()
            self._build(options, source, library)
        return str(library)

    def nvrtc_version(self):
        return compiler.nvrtc_version()

    def stored_cubin(self, source, architecture, options):
        return self.stored.get(source)

    def compile(self, source, architecture, options, is_lasting):
        """Stand in for the workers in the background, and be done at once."""
        future = Future()
        future.set_result(self.cached_cubin(source, architecture, options)[0])
        return future

    def cached_cubin(self, source, architecture, options):
        entries = [f"ENTRY({name})" for name in re.findall(r"\b(xp_\w+)\(const", source)]
        library = self._library(
            "\n".join([source, *entries]),
            ["-shared", "-include", self._prelude, "-x", "c++", "-", *_KERNEL_LINKING],
            # NVRTC must agree, unless it has already built this with the package.
            lambda: (
                compiler.stored_cubin(source, architecture, options)
                or compiler.compile_program(source, architecture, options)
            ),
        )
        self.stored[source] = library
        return library, True


def _on_the_host(primitive):
    def call(backend, *args, **options):
        backend.runtime.scheduler.launch_queue.lend()  # as a library's call would
        primitive(backend, *args, **options)

    return call


class SimulatedBackend(CudaBackend):
    """Library calls go to NumPy, which can reach this device's memory."""

    _context = property(lambda self: self.runtime.context)
    fft = _on_the_host(CpuBackend.fft)
    substitute = _on_the_host(CpuBackend.substitute)
    factorize = _on_the_host(CpuBackend.factorize)
    sparse_by_sparse = _on_the_host(CpuBackend.sparse_by_sparse)

    def matmul(self, a, b, out):
        is_float = out[2].dtype.kind in "fc"
        (_on_the_host(CpuBackend.matmul) if is_float else CudaBackend.matmul)(self, a, b, out)


def replace_driver(monkeypatch, driver, compiler):
    for module in CALLERS:
        monkeypatch.setattr(module, "cu", driver)
    monkeypatch.setattr(launches, "compiler", compiler)
    monkeypatch.setattr(tiers, "workers", lambda: compiler)


def make_default(monkeypatch, backend):
    monkeypatch.setattr(device, "_default_backend", lambda: backend)
    monkeypatch.setitem(device.open_backends, backend.name, backend)


class Simulator:
    """A device named cuda:0."""

    def __init__(self, build_directory):
        self._compiler = _Compiler(build_directory)
        self._driver = Driver(self._compiler.driver())
        self._backend = None

    def set(self, **variables):
        """Set some of the variables of driver.cpp."""
        for name, value in variables.items():
            ctypes.c_int.in_dll(self._driver.compiled, name).value = value

    def get(self, name):
        return ctypes.c_int.in_dll(self._driver.compiled, name).value

    def install(self, monkeypatch):
        """Make it the default device, until `monkeypatch` is undone."""
        replace_driver(monkeypatch, self._driver, self._compiler)
        if self._backend is None:
            self._backend = new_backend()
        make_default(monkeypatch, self._backend)
