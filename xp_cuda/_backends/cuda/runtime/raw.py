"""Modules and kernels that the user wrote whole."""

import ctypes
import itertools
import re
import struct
from collections.abc import Sequence
from typing import Any

import numpy as np
from cuda.bindings import driver as cu

from xp_cuda._backends.cuda.runtime import compiler, dialect
from xp_cuda._backends.cuda.runtime.driver import check
from xp_cuda._backends.cuda.runtime.parts import Runtime
from xp_cuda._core.errors import CompileException, CudaError
from xp_cuda._core.gpu import Build, Span

# How a Python number is passed, by the size of the parameter that receives it.
_NUMBER_FORMATS = {int: {1: "b", 2: "h", 4: "i", 8: "q"}, float: {2: "e", 4: "f", 8: "d"}}
_STANDARD = "cupy/cuda_workaround.h"


def _fitted(code: str, build: Build) -> tuple[str, tuple[str, ...]]:
    """Return the source and options, with our headers ahead of any macro that could break them."""
    named = [x for x in dialect.INCLUDE.findall(code) if x in dialect.own_headers()]
    if build.is_hosted:
        named.append(_STANDARD)
        code = dialect.INCLUDE.sub(lambda x: "" if x[1] in dialect.STANDARD_HEADERS else x[0], code)
    if not named:
        return code, build.options
    macros, others = dialect.split_options(build.options)
    lines = [*[f"#include <{name}>" for name in named], *macros, '#line 1 "source"', code]
    return "\n".join(lines), (*others, *dialect.options_for_own_headers())


def compiled(code: str, architecture: str, build: Build) -> tuple[bytes, bool, dict[str, bytes]]:
    """Return machine code, whether it had to be compiled, and the symbol of each C++ name."""
    source, options = _fitted(code, build)
    ours = [x for x in dialect.INCLUDE.findall(source) if x in dialect.own_headers()]
    reads_files = len(re.findall(r"#\s*include", source)) > len(ours)
    reads_files = reads_files or any("include" in option for option in build.options)
    try:
        if not (reads_files or build.names or build.on_log):
            return *compiler.cached_cubin(source, architecture, options), {}
        # Not kept on disk: a header can change without the source changing.
        options += dialect.options_for_cudas_headers()
        if reads_files and not ours:  # one of the user's headers may include them
            options += dialect.options_for_own_headers()
        cubin, symbols = compiler.compile_program(
            source, architecture, options, build.names, build.on_log
        )
    except CompileException as error:
        raise CompileException(error.log, {"source": code}) from None
    return cubin, True, symbols


class Module:
    def __init__(self, runtime: Runtime, code: str | bytes, build: Build) -> None:
        """`code` is source text, or the bytes of a cubin or of PTX."""
        self._runtime = runtime
        self._lowered: dict[str, bytes] = {}

        def image() -> tuple[bytes, bool]:
            if not isinstance(code, str):
                return code + b"\0", False
            cubin, is_new, self._lowered = compiled(code, runtime.gpu.architecture, build)
            return cubin, is_new

        self._handle = runtime.kernels.load(image)

    def _find(self, lookup: Any, name: str, kind: str) -> Any:
        with self._runtime.context:
            result = lookup(self._handle, self._lowered.get(name, name.encode()))
        if result[0] == cu.CUresult.CUDA_ERROR_NOT_FOUND:
            raise ValueError(
                f'the module has no {kind} named {name!r}: declare it extern "C", '
                "or list it in name_expressions"
            )
        return check(result)

    def function(self, name: str) -> "Function":
        return Function(self._runtime, name, self._find(cu.cuModuleGetFunction, name, "kernel"))

    def variable(self, name: str) -> tuple[int, int]:
        """Return the address and size of a global variable."""
        address, nbytes = self._find(cu.cuModuleGetGlobal, name, "variable")
        return int(address), nbytes


class Function:
    def __init__(self, runtime: Runtime, name: str, handle: Any) -> None:
        self._runtime, self._name, self._handle = runtime, name, handle
        if runtime.gpu.driver_version < 12040:
            raise CudaError("a RawKernel needs NVIDIA driver 550 or newer, to check its arguments")
        # Asking past the last parameter is the only way that a 13.0 driver tells their number.
        answers = (cu.cuFuncGetParamInfo(handle, index) for index in itertools.count())
        with runtime.context:
            self._sizes = [answer[2] for answer in itertools.takewhile(lambda a: not a[0], answers)]

    def attribute(self, name: str) -> int:
        with self._runtime.context:
            return int(check(cu.cuFuncGetAttribute(_attribute_named(name), self._handle)))

    def set_attribute(self, name: str, value: int) -> None:
        with self._runtime.context:
            result = cu.cuFuncSetAttribute(self._handle, _attribute_named(name), value)
        if result[0] == cu.CUresult.CUDA_ERROR_INVALID_VALUE:
            raise ValueError(f"{name} of kernel {self._name!r} cannot be {value} on this GPU")
        check(result)

    def _packed(self, position: int, value: Any) -> bytes:
        size = self._sizes[position]
        where = f"argument {position} of kernel {self._name!r}"
        if isinstance(value, np.generic) or (isinstance(value, np.ndarray) and value.size == 1):
            data = value.tobytes()
        elif isinstance(value, Span):
            data = _span_bytes(value, size)
        elif value is None:
            data = struct.pack("P", 0)
        elif isinstance(value, complex):
            data = struct.pack("2f" if size == 8 else "2d", value.real, value.imag)
        elif isinstance(value, int | float):
            code = _NUMBER_FORMATS[float if isinstance(value, float) else int].get(size, "")
            try:
                data = struct.pack(
                    code.upper() if isinstance(value, int) and value > 0 else code, value
                )
            except (struct.error, OverflowError):
                raise OverflowError(
                    f"{where} takes {size} bytes, which cannot hold {value}"
                ) from None
        else:
            raise TypeError(
                f"{where} must be a device array or a scalar, not {type(value).__name__}"
            )
        if len(data) != size:
            raise TypeError(f"{where} takes {size} bytes, but was given {len(data)}")
        return data

    def launch(
        self,
        grid: Sequence[int],
        block: Sequence[int],
        args: Sequence[Any],
        shared_bytes: int,
        is_cooperative: bool,
    ) -> None:
        if len(args) != len(self._sizes):
            raise TypeError(
                f"kernel {self._name!r} takes {len(self._sizes)} arguments, not {len(args)}"
            )
        buffers = [ctypes.create_string_buffer(self._packed(*pair)) for pair in enumerate(args)]
        pointers = (ctypes.c_void_p * len(buffers))(*map(ctypes.addressof, buffers))
        if not all(grid):
            return
        with self._runtime.kernels.launching(self._name) as stream:
            if shared_bytes and shared_bytes > self.attribute("max_dynamic_shared_size_bytes"):
                limit = _attribute_named("max_dynamic_shared_size_bytes")
                cu.cuFuncSetAttribute(
                    self._handle, limit, shared_bytes
                )  # the launch reports failure
            address = ctypes.addressof(pointers) if buffers else 0
            given = (self._handle, *grid, *block, shared_bytes, stream, address)
            result = (
                cu.cuLaunchCooperativeKernel(*given)
                if is_cooperative
                else cu.cuLaunchKernel(*given, 0)
            )
            if result[0] == cu.CUresult.CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE:
                raise ValueError(
                    f"kernel {self._name!r} uses cooperative groups, so its whole grid must fit "
                    f"on the GPU at once, which {grid} blocks of {block} do not"
                )
            if result[0] in (
                cu.CUresult.CUDA_ERROR_INVALID_VALUE,
                cu.CUresult.CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES,
            ):
                raise ValueError(
                    f"kernel {self._name!r} cannot run with grid {grid}, block {block} and "
                    f"{shared_bytes} bytes of shared memory; its blocks can have up to "
                    f"{self.attribute('max_threads_per_block')} threads"
                )
            check(result)


def _span_bytes(span: Span, size: int) -> bytes:
    """Only `layout_stride` has strides, and the size of the parameter shows whether it is that."""
    head = struct.pack("P", span.address) + span.extents
    whole, padded = head + span.strides, head + bytes(-len(head) % 8)
    return padded if len(padded) == size != len(whole) else whole


def _attribute_named(name: str) -> Any:
    return getattr(cu.CUfunction_attribute, f"CU_FUNC_ATTRIBUTE_{name.upper()}")
