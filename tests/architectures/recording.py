"""A device with another GPU's limits, on which the real planners plan and no kernel runs."""

import ctypes
import mmap
from collections import defaultdict

from tests import simulator
from tests.architectures.limits import ARCHITECTURES, Launch
from xp_cuda._backends.cuda.runtime import compiler

_OK = (0,)
_LAUNCH = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_size_t, *[ctypes.c_uint] * 7)
_DO_NOTHING = ctypes.CFUNCTYPE(ctypes.c_int)(lambda: 0)


class _Compiler:
    """A module is its own source and options."""

    OPTIONS, nvrtc_version = compiler.OPTIONS, staticmethod(compiler.nvrtc_version)

    def stored_cubin(self, source, architecture, options):
        return source, options

    def cached_cubin(self, source, architecture, options):
        return (source, options), False


class _Driver(simulator.Driver):
    def __init__(self, launches):
        calls = defaultdict(lambda: _DO_NOTHING, cuLaunchKernel=_LAUNCH(self._launch))
        super().__init__(calls)
        self._launches, self._kernels = launches, []

    def _launch(self, handle, x, y, z, threads, height, depth, shared_bytes):
        module, name = self._kernels[handle]
        self._launches[module].add(Launch(name, threads * height * depth, shared_bytes))
        return 0

    def cuMemAlloc(self, nbytes):
        """Return zeros, which take no memory while nothing writes them."""
        block = mmap.mmap(-1, nbytes, mmap.MAP_PRIVATE)
        address = ctypes.addressof(ctypes.c_char.from_buffer(block))
        self._blocks[address] = block
        return 0, address

    def cuStreamQuery(self, stream):
        return _OK

    def cuModuleLoadData(self, module):
        return 0, module

    def cuModuleGetFunction(self, module, name):
        self._kernels.append((module, name.decode()))
        return 0, len(self._kernels) - 1


def install(monkeypatch, architecture):
    """Make such a device the default. Return its launches, by their module's source and options."""
    launches = defaultdict(set)
    simulator.replace_driver(monkeypatch, _Driver(launches), _Compiler())
    limits = ARCHITECTURES[architecture]._asdict()
    simulator.make_default(monkeypatch, simulator.new_backend(architecture=architecture, **limits))
    return launches
