"""What CuPy's tests need beyond the product: the checkout's `cupy.testing`, and private names.

A private name is a placeholder, so that a file can be imported. A test that calls one is noted as a
test of CuPy's internals. A public name that we lack can be imported too, and fails when it is used.
"""

import contextlib
import importlib.util
import sys
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn

import numpy as np

import xp_cuda as xp
from conformance.numpy_assertions import notes
from xp_cuda._backends.cuda.runtime.compiler import nvrtc_version

# The modules that the tests import, and that we lack. The first are not in CuPy's reference.
_PRIVATE = (
    "cupy_backends", "cupy.cublas", "cupy.cuda.cub", "cupy.cuda.cublas", "cupy.cuda.curand",
    "cupy.cuda.cusolver", "cupy.cuda.cusparse", "cupy.cuda.cutensor", "cupy.cuda.driver",
    "cupy.cuda.function", "cupy.cuda.nvrtc", "cupyx.cusolver", "cupyx.cusparse", "cupyx.cutensor",
)  # fmt: skip
_PUBLIC = ("cupy.cuda.memory_hook", "cupy.cuda.memory_hooks")
_PUBLIC_GENERATORS = ("MRG32k3a", "XORWOW")

# Tests ask these whether to run, or set them to choose among CuPy's own implementations.
_ANSWERS: dict[str, Any] = {
    "available": False,
    "is_hip": False,
    "get_build_version": lambda: 13000,
    "_is_cuda_python": lambda: False,
    "check_availability": lambda name: True,
    "get_routine_accelerators": list,
    "get_reduction_accelerators": list,
    "set_routine_accelerators": len,
    "set_reduction_accelerators": len,
    "get_compute_type": lambda dtype: 0,
    "set_compute_type": lambda dtype, kind: None,
    "get_batched_gesv_limit": lambda: 0,
    "set_batched_gesv_limit": int,
    "allow_synchronize": contextlib.nullcontext,
    "get_size": lambda size: () if size is None else np.broadcast_shapes(size),
    "getVersion": lambda: 12000,
    "get_nvcc_path": lambda: "nvcc",
    "_run_cc": lambda *arguments: "release 13.0",
    "get_default_stream_ptr": lambda: 1,
    "_allocation_unit_size": 512,
    "ENABLE_SLICE_COPY": False,
    "stacked_identity": lambda stack, n, dtype: xp.tile(xp.eye(n, dtype=dtype), (*stack, 1, 1)),
    "DiskKernelCacheBackend": type("Cache", (), {"__init__": lambda self, folder: None}),
}

# Tests reach these modules' public names through the private ones in which CuPy defines them.
_HOMES = {
    "cupy._core.core": "cupy",
    "cupy._creation.from_data": "cupy",
    "cupy.random._bit_generator": "cupy.random",
    "cupy.random._distributions": "cupy.random",
    "cupy.random._generator": "cupy.random",
}


def _is_within(name: str, modules: tuple[str, ...]) -> bool:
    return any(f"{name}.".startswith(f"{module}.") for module in modules)


def _is_private(name: str) -> bool:
    return "._" in name or _is_within(name, _PRIVATE)


class _Placeholder(ModuleType):
    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or name in ("pytestmark", "_pytestfixturefunction"):
            raise AttributeError(name)
        if name in _ANSWERS:
            return _ANSWERS[name]
        if self.__name__ in _HOMES and not name.startswith("_"):
            home = importlib.import_module(_HOMES[self.__name__])
            if name in vars(home) or name in _PUBLIC_GENERATORS:
                return getattr(home, name)
        return _Placeholder(f"{self.__name__}.{name}")

    def __call__(self, *args: Any, **kwargs: Any) -> NoReturn:
        if _is_private(self.__name__):
            notes["internal"] = self.__name__
        raise NotImplementedError(f"xp_cuda lacks {self.__name__}")

    def __mro_entries__(self, bases: object) -> tuple[type]:
        return (type("Placeholder", (), {"__init__": lambda *args, **kwargs: self()}),)


class _Importer:
    """Comes after the product's, and so is asked only for what that lacks."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        is_cupys = name.partition(".")[0] in ("cupy", "cupyx", "cupy_backends")
        is_lacking = _is_private(name) or _is_within(name, _PUBLIC)
        if is_cupys and is_lacking and not name.startswith("cupy.testing."):
            return ModuleSpec(name, self, is_package=True)
        return None

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _Placeholder(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        pass


def _add_placeholders(kind: type) -> None:
    """Have the product's modules give a placeholder for a private name that they lack."""
    own = kind.__getattr__

    def attribute(module: ModuleType, name: str) -> Any:
        path = f"{module.__name__}.{name}"
        try:
            return own(module, name)
        except (AttributeError, NotImplementedError):
            is_texture = module.__name__ == "cupy.cuda.texture"
            if name.startswith("__") or not (
                name in _ANSWERS or is_texture or _is_private(path) or _is_within(path, _PUBLIC)
            ):
                raise
        return _ANSWERS[name] if name in _ANSWERS else _Placeholder(path)

    kind.__getattr__ = attribute


def install(checkout: Path) -> None:
    import cupy

    _add_placeholders(type(cupy))
    del sys.modules["cupy_backends"]
    sys.meta_path.insert(1, _Importer())
    if cupy.cuda.Device() == "cpu":  # where files ask these as they are imported
        cupy.cuda.device.get_compute_capability = lambda: "90"
        cupy.cuda.runtime.getDeviceCount = lambda: 1
        cupy.cuda.runtime.deviceGetAttribute = lambda attribute, device: 1
        cupy.get_default_memory_pool().free_all_blocks = lambda: None  # in their teardown
    importlib.import_module("cupy_backends.cuda.libs.nvrtc").getVersion = nvrtc_version
    cupy._core.create_reduction_func = lambda name, *code: _Placeholder(f"cupy._core.{name}")
    # `fix_random` saves and restores CuPy's generators, around a call of `seed`.
    generators = importlib.import_module("cupy.random._generator")
    generators._random_states = {}
    cupy.random.reset_states = lambda: setattr(generators, "_random_states", {})

    start = checkout / "cupy" / "testing" / "__init__.py"
    spec = importlib.util.spec_from_file_location("cupy.testing", start)
    sys.modules["cupy.testing"] = cupy.testing = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(cupy.testing)
