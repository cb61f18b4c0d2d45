"""One GPU's context: its memory, its loaded kernels, launches and copies."""

import ctypes
import struct
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
from cuda.bindings import driver as cu

from xp_cuda._backends.cuda import compiler
from xp_cuda._backends.cuda.driver import Gpu, check
from xp_cuda._backends.cuda.memory import Pool
from xp_cuda._core.backend import Memory

BLOCK = 256  # threads; the same in types.cuh

_LARGEST_QUEUED_UPLOAD = 64 << 10


class Parameters:
    """Storage for a kernel's arguments: a struct packed at each launch, and a constant one."""

    __slots__ = ("_constant", "_pointers", "address", "buffer", "pack_into")

    def __init__(self, fields: str, constant: bytes = b"") -> None:
        layout = struct.Struct(f"@{fields}0q")
        self.pack_into = layout.pack_into
        self.buffer = ctypes.create_string_buffer(layout.size)
        self._constant = ctypes.create_string_buffer(constant)
        self._pointers = (ctypes.c_void_p * 2)(
            ctypes.addressof(self.buffer), ctypes.addressof(self._constant)
        )
        self.address = ctypes.addressof(self._pointers)


class Runtime(Pool):
    def __init__(self, ordinal: int) -> None:
        self.gpu = Gpu(ordinal)
        compiler.nvrtc_version()  # a missing compiler is reported now, not at some later launch
        super().__init__(self.gpu)
        self.kernel_count = 0
        self.compile_count = 0
        self._modules: dict[Hashable, Any] = {}
        self._functions: dict[tuple[Hashable, str], Any] = {}

    def function(self, name: str, generate: Callable[..., str], *form: Hashable) -> Any:
        """Return a kernel from the source `generate(*form)`, which is built only once."""
        key = (generate, form)
        function = self._functions.get((key, name))
        if function is None:
            self.activate()
            if key not in self._modules:
                cubin, compiled = compiler.cached_cubin(generate(*form), self.gpu.architecture)
                self.compile_count += compiled
                self._modules[key] = check(cu.cuModuleLoadData(cubin))
            function = check(cu.cuModuleGetFunction(self._modules[key], name.encode()))
            self._functions[key, name] = function
        return function

    def launch(self, function: Any, blocks: int, splits: int, parameters: Parameters) -> None:
        self.kernel_count += 1
        cu.cuCtxSetCurrent(self.context)
        result = cu.cuLaunchKernel(
            function, blocks, splits, 1, BLOCK, 1, 1, 0, self.stream, parameters.address, 0
        )
        if result[0]:
            check(result)

    def launch_with(self, function: Any, blocks: int, *integers: int) -> None:
        """Launch a kernel whose one argument is a struct of pointers and 64-bit integers."""
        parameters = Parameters(f"{len(integers)}q")
        parameters.pack_into(parameters.buffer, 0, *integers)
        self.launch(function, blocks, 1, parameters)

    def upload(self, host: np.ndarray, memory: Memory) -> None:
        self.activate()
        if host.nbytes <= _LARGEST_QUEUED_UPLOAD:
            # The driver stages pageable memory before it returns, without waiting for the GPU.
            # The copy makes sure that it is pageable.
            check(cu.cuMemcpyHtoDAsync(memory.ptr, host.tobytes(), host.nbytes, self.stream))
        else:
            check(cu.cuMemcpyHtoD(memory.ptr, host.__array_interface__["data"][0], host.nbytes))

    def download(self, memory: Memory, offset: int, host: np.ndarray) -> None:
        cu.cuCtxSetCurrent(self.context)
        # The binding would take a 0-d array itself for an address.
        check(cu.cuMemcpyDtoH(host.data, memory.ptr + offset, host.nbytes))

    def uploaded(self, host: np.ndarray) -> Memory:
        memory = self.allocate(host.nbytes)
        self.upload(host, memory)
        return memory

    def synchronize(self) -> None:
        self.activate()
        check(cu.cuStreamSynchronize(self.stream))

    def signal(self, stream: int) -> None:
        self.activate()
        event = check(cu.cuEventCreate(cu.CUevent_flags.CU_EVENT_DISABLE_TIMING))
        try:
            check(cu.cuEventRecord(event, self.stream))
            check(cu.cuStreamWaitEvent(stream, event, 0))
        finally:
            cu.cuEventDestroy(event)


def blocks_for(items: int, per_block: int = BLOCK) -> int:
    return -(-items // per_block)
