"""RawKernel and RawModule: CUDA C++ that the user launches."""

from __future__ import annotations

import contextlib
import operator
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, Any, Literal, cast

import numpy as np

from xp_cuda._core.annotations import DTypeLike, ShapeLike
from xp_cuda._core.array import ndarray
from xp_cuda._core.backend import Backend, address_of
from xp_cuda._core.convert import as_array
from xp_cuda._core.device import backend_for, check_stream, require_gpu
from xp_cuda._core.dtypes import as_dtype
from xp_cuda._core.foreign import adopted, is_foreign_gpu_array
from xp_cuda._core.gpu import Build, LoadedModule, RawFunction
from xp_cuda._core.layout import as_shape
from xp_cuda._core.memory_pointer import MemoryPointer
from xp_cuda._core.pickling import PublicState
from xp_cuda._core.primitives import same_backend
from xp_cuda._custom.mdspan import MdSpan
from xp_cuda._custom.signature import strings
from xp_cuda._engine import LOCK, mixed_devices, write
from xp_cuda.cuda._streams import Stream

_ATTRIBUTES = (
    "binary_version", "cache_mode_ca", "const_size_bytes", "local_size_bytes",
    "max_dynamic_shared_size_bytes", "max_threads_per_block", "num_regs",
    "preferred_shared_memory_carveout", "ptx_version", "shared_size_bytes",
)  # fmt: skip
_RELOCATABLE = re.compile(r"-dc|--device-c|--?(rdc|relocatable-device-code)=true")
_FOR_THE_HOST = re.compile(r"-O\d|-Xcompiler.*|--compiler-options.*")


def _attribute(name: str, is_settable: bool = False) -> int:
    """Return a property, which a type checker should see as the integer that it gives."""

    def read(kernel: RawKernel) -> int:
        return kernel._on(backend_for(None)).attribute(name)

    def write(kernel: RawKernel, value: int) -> None:
        kernel._on(backend_for(None)).set_attribute(name, operator.index(value))

    return cast(int, property(read, write if is_settable else None, doc=f"`attributes[{name!r}]`."))


class RawModule(PublicState):
    """CUDA C++ source, or a compiled file, with its kernels and variables. Needs a GPU.

    It is built for each GPU on first use.

    Parameters
    ----------
    code, path
        The source, or else the path of a cubin or PTX file.
    options
        NVRTC's options.
    backend, jitify
        NVRTC compiles in any case. With "nvcc" or `jitify`, the source may include the commonest
        standard headers, and has their constants and integer types.
    translate_cucomplex
        Whether the types of `cuComplex.h` are `complex<T>`, in place of CUDA's own.
    enable_cooperative_groups
        Whether to launch so that a whole grid can synchronise.
    name_expressions
        The C++ names to make available, such as `"scale<float>"`.

    Examples
    --------
    >>> module = xp.RawModule(
    ...     code='extern "C" __global__ void count(double* x) { x[threadIdx.x] = threadIdx.x; }'
    ... )
    >>> x = xp.zeros(3)
    >>> module.get_function("count")((1,), (3,), (x,))
    >>> x
    array([0., 1., 2.])
    """

    _caches = ("_loaded",)
    # These are absent from the pickles of 0.1.0.
    backend: str = "nvrtc"
    enable_cooperative_groups: bool = False
    jitify: bool = False
    translate_cucomplex: bool = False

    def __init__(
        self,
        *,
        code: str | None = None,
        path: str | os.PathLike[str] | None = None,
        options: Sequence[str] = (),
        backend: Literal["nvrtc", "nvcc"] = "nvrtc",
        translate_cucomplex: bool = False,
        enable_cooperative_groups: bool = False,
        name_expressions: Sequence[str] | None = None,
        jitify: bool | None = None,
    ) -> None:
        if backend not in ("nvrtc", "nvcc"):
            raise ValueError(f"backend must be 'nvrtc' or 'nvcc', not {backend!r}")
        self.backend, self.jitify = backend, bool(jitify)
        self.translate_cucomplex = bool(translate_cucomplex)
        self.enable_cooperative_groups = bool(enable_cooperative_groups)
        if (code is None) == (path is None):
            raise TypeError("give exactly one of code= and path=")
        if path is not None and (options or name_expressions):
            raise ValueError("options and name_expressions apply only to code=")
        self.code, self.file_path = code, path
        self.options = strings("options", options)
        self.name_expressions = strings("name_expressions", name_expressions)
        self._loaded: dict[str, LoadedModule] = {}

    def _source_and_options(self) -> tuple[str | bytes, list[str]]:
        if self.code is None:
            return Path(self.file_path or "").read_bytes(), []
        code, options = self.code, list(self.options)
        if any(map(_RELOCATABLE.fullmatch, options)):
            if "<<<" in code:
                raise NotImplementedError(
                    "xp_cuda lacks dynamic parallelism: launch the inner kernel from Python"
                )
            options = [x for x in options if not _RELOCATABLE.fullmatch(x)]
        if self.translate_cucomplex:
            code = re.sub(r'[<"]cuComplex\.h[>"]', "<cupy/cucomplex.cuh>", code)
        if self.backend == "nvcc":
            options = [x for x in options if not _FOR_THE_HOST.fullmatch(x)]
        return code, options

    def _on(self, backend: Backend, log_stream: IO[str] | None = None) -> LoadedModule:
        if backend.name not in self._loaded:
            gpu, (code, options) = require_gpu(backend, "A raw kernel"), self._source_and_options()
            on_log = None if log_stream is None else log_stream.write
            is_hosted = self.jitify or self.backend == "nvcc"
            build = Build(tuple(options), self.name_expressions, is_hosted, on_log)
            self._loaded[backend.name] = gpu.raw_module(code, build)
        return self._loaded[backend.name]

    def compile(self, log_stream: IO[str] | None = None) -> None:
        """Build for the current GPU now, instead of on first use.

        Parameters
        ----------
        log_stream
            Where to write the compiler's warnings.
        """
        with LOCK:
            self._on(backend_for(None), log_stream)

    def get_function(self, name: str) -> RawKernel:
        """Return one of the kernels, building the module if need be.

        Parameters
        ----------
        name
            That of an `extern "C"` function, or one of `name_expressions`.
        """
        kernel = RawKernel.__new__(RawKernel)
        kernel._attach(self, name)
        kernel.compile()
        return kernel

    def get_global(self, name: str, dtype: DTypeLike | None = "uint8") -> ndarray:
        """Return a `__device__` or `__constant__` variable as a 1-D array that shares it.

        Parameters
        ----------
        name
            The variable's name.
        dtype
            What to read its bytes as.
        """
        backend, dtype = backend_for(None), as_dtype(dtype)
        with LOCK:
            address, nbytes = self._on(backend).variable(name)
        shape, strides = (nbytes // dtype.itemsize,), (dtype.itemsize,)
        return adopted(backend, self, address, shape, strides, dtype, readonly=False)


def _three(label: str, dimensions: Any) -> tuple[int, ...]:
    sizes = as_shape(dimensions)
    if not 1 <= len(sizes) <= 3 or max(sizes) >= 2**31:
        raise ValueError(f"{label} must be one to three sizes below 2**31, not {dimensions!r}")
    return (*sizes, 1, 1)[:3]


def _backend_of(arrays: list[ndarray], pointers: list[MemoryPointer]) -> Backend:
    backends = [same_backend(arrays)] if arrays else []
    backends += [backend_for(pointer.device) for pointer in pointers]
    for other in backends[1:]:
        if other is not backends[0]:
            raise mixed_devices(backends[0], other)
    return backends[0] if backends else backend_for(None)


def _passed(value: object, addresses: Iterator[int]) -> object:
    if isinstance(value, MdSpan):
        return value.at(next(addresses))
    return np.uint64(next(addresses)) if isinstance(value, ndarray) else value


class RawKernel(PublicState):
    """One CUDA C++ function, called as `kernel(grid, block, args)`. Needs a GPU.

    `grid` and `block` have one to three sizes each. An array in `args` is passed as the address of
    its first element, and a `MemoryPointer` as its own. `shared_mem=` is in bytes. A call does not
    wait for the GPU.

    Parameters
    ----------
    code
        Source that defines the function as `extern "C" __global__`.
    name
        The function's name.
    options
        NVRTC's options, such as `("-DWIDTH=4",)`.
    backend, translate_cucomplex, enable_cooperative_groups, jitify
        As for `RawModule`.

    Examples
    --------
    >>> double = xp.RawKernel(
    ...     'extern "C" __global__ void twice(double* x) { x[threadIdx.x] *= 2; }', "twice"
    ... )
    >>> x = xp.ones(3)
    >>> double((1,), (3,), (x,))
    >>> x
    array([2., 2., 2.])
    """

    _pickled, _caches = ("_module",), ("_loaded",)

    binary_version = _attribute("binary_version")
    cache_mode_ca = _attribute("cache_mode_ca")
    const_size_bytes = _attribute("const_size_bytes")
    local_size_bytes = _attribute("local_size_bytes")
    max_dynamic_shared_size_bytes = _attribute("max_dynamic_shared_size_bytes", is_settable=True)
    max_threads_per_block = _attribute("max_threads_per_block")
    num_regs = _attribute("num_regs")
    preferred_shared_memory_carveout = _attribute(
        "preferred_shared_memory_carveout", is_settable=True
    )
    ptx_version = _attribute("ptx_version")
    shared_size_bytes = _attribute("shared_size_bytes")

    def __init__(
        self,
        code: str,
        name: str,
        options: Sequence[str] = (),
        backend: Literal["nvrtc", "nvcc"] = "nvrtc",
        *,
        translate_cucomplex: bool = False,
        enable_cooperative_groups: bool = False,
        jitify: bool | None = None,
    ) -> None:
        module = RawModule(
            code=code,
            options=options,
            backend=backend,
            translate_cucomplex=translate_cucomplex,
            enable_cooperative_groups=enable_cooperative_groups,
            jitify=jitify,
        )
        self._attach(module, name)

    def _attach(self, module: RawModule, name: str) -> None:
        self._module, self.name, self.code = module, name, module.code
        self._loaded: dict[str, RawFunction] = {}

    def _on(self, backend: Backend) -> RawFunction:
        with LOCK:
            if backend.name not in self._loaded:
                self._loaded[backend.name] = self._module._on(backend).function(self.name)
            return self._loaded[backend.name]

    def compile(self, log_stream: IO[str] | None = None) -> None:
        """Build for the current GPU now, instead of on first use.

        Parameters
        ----------
        log_stream
            Where to write the compiler's warnings.
        """
        self._module.compile(log_stream)
        self._on(backend_for(None))

    @property
    def attributes(self) -> dict[str, int]:
        """The resources that the compiled kernel uses."""
        return {name: self._on(backend_for(None)).attribute(name) for name in _ATTRIBUTES}

    def __call__(
        self,
        grid: ShapeLike,
        block: ShapeLike,
        args: Sequence[object],
        *,
        shared_mem: int = 0,
        stream: Stream | None = None,
    ) -> None:
        """Launch. An array is passed as the address of its first element, and may be written."""
        if not isinstance(args, tuple | list):
            raise TypeError(f"args must be a tuple, not {type(args).__name__}")
        grid, block = _three("grid", grid), _three("block", block)
        with stream or contextlib.nullcontext(), LOCK:
            values = [
                as_array(x) if not isinstance(x, ndarray) and is_foreign_gpu_array(x) else x
                for x in args
            ]
            held = [x.array if isinstance(x, MdSpan) else x for x in values]
            arrays = [x for x in held if isinstance(x, ndarray)]
            pointers = [x for x in values if isinstance(x, MemoryPointer)]
            backend = _backend_of(arrays, pointers)
            check_stream(stream, backend, "launch")
            function = self._on(backend)
            values = [np.uint64(x.ptr) if isinstance(x, MemoryPointer) else x for x in values]
            regions = [write(x) for x in arrays]
            backend.order((), [region[0] for region in regions])
            addresses = map(address_of, regions)
            values = [_passed(x, addresses) for x in values]
            function.launch(grid, block, values, shared_mem, self._module.enable_cooperative_groups)
