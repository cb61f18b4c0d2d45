"""Answers `import cupy` and `import cupyx` with modules that are made of xp_cuda's names."""

import importlib
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType

from xp_cuda._run.cupy.fft_config import Settings as FftSettings
from xp_cuda._run.scipy_modules import SCIPY_MODULES

_HERE = __name__

# Each of CuPy's modules has the `__all__` of some of ours. The last to have a name gives it.
_CUDA = ("xp_cuda.cuda", f"{_HERE}.cuda")
_CUDA_PARTS = ("compiler", "device", "graph", "memory", "pinned_memory", "stream")
_SCIPY_PARTS = (*SCIPY_MODULES, "signal.windows")
_PRIVATE_PARTS = ("_core", "_core._routines_indexing", "_core._scalar", "_core.internal", "_util")
SOURCES: dict[str, tuple[str, ...]] = {
    "cupy": ("xp_cuda", f"{_HERE}.exceptions", f"{_HERE}.former_numpy", f"{_HERE}.namespace"),
    **{f"cupy.{name}": (f"{_HERE}.internals",) for name in _PRIVATE_PARTS},
    "cupy.cuda": _CUDA,
    **{f"cupy.cuda.{name}": _CUDA for name in _CUDA_PARTS},
    "cupy.cuda.cufft": (f"{_HERE}.fft_plans",),
    "cupy.cuda.nccl": (f"{_HERE}.nccl",),
    "cupy.cuda.driver": (f"{_HERE}.cuda_driver",),
    "cupy.cuda.nvtx": ("xp_cuda.cuda.nvtx",),
    "cupy.cuda.profiler": (f"{_HERE}.cuda_profiler",),
    "cupy.cuda.runtime": ("xp_cuda.cuda.runtime",),
    "cupy.cuda.texture": (),
    "cupy.exceptions": (f"{_HERE}.exceptions",),
    "cupy.fft": ("xp_cuda.fft",),
    "cupy.fft.config": (f"{_HERE}.fft_config", f"{_HERE}.fft_callbacks"),
    "cupy.lib": ("xp_cuda.lib",),
    "cupy.lib.array_utils": ("xp_cuda.lib.array_utils",),
    "cupy.lib.stride_tricks": ("xp_cuda.lib.stride_tricks",),
    "cupy.linalg": ("xp_cuda.linalg",),
    "cupy.polynomial": (),
    "cupy.polynomial.polynomial": (f"{_HERE}.polynomial",),
    "cupy.polynomial.polyutils": (f"{_HERE}.polyutils",),
    "cupy.random": ("xp_cuda.random", f"{_HERE}.random"),
    "cupy.testing": ("xp_cuda.testing", f"{_HERE}.testing"),
    "cupy.typing": ("xp_cuda.typing",),
    "cupyx": (f"{_HERE}.extensions",),
    "cupyx.jit": (),
    "cupyx.profiler": (f"{_HERE}.profiler", f"{_HERE}.magics"),
    "cupyx.scipy": (f"{_HERE}.scipy",),
    **{f"cupyx.scipy.{name}": (f"xp_cuda.scipy.{name}",) for name in _SCIPY_PARTS},
    "cupyx.scipy.fft": ("xp_cuda.scipy.fft", f"{_HERE}.fft_plans"),
    "cupyx.scipy.fftpack": (f"{_HERE}.fftpack",),
}

# The file and the function that wrap some of a module's members, to take what CuPy's take.
_ADAPTERS = {
    "cupy": ("namespace", "with_dtypes"),
    "cupy.fft": ("fft_plans", "with_callbacks"),
    "cupyx.scipy.fft": ("fft_plans", "with_plans"),
    "cupyx.scipy.signal": ("scipy", "with_designs_uploaded"),
    "cupyx.scipy.signal.windows": ("scipy", "with_designs_uploaded"),
}

# These import, as libraries do at their top, and say this when a name is used.
_LACKING = {
    "cupy.cuda.texture": "xp_cuda has no textures: scipy.ndimage.map_coordinates interpolates",
    "cupyx.jit": "xp_cuda lacks cupyx.jit: use array expressions, which are fused, or a RawKernel",
}


class _Module(ModuleType):
    def __getattr__(self, name: str) -> object:
        if (path := f"{self.__name__}.{name}") in SOURCES:
            return importlib.import_module(path)
        if self.__name__ == "cupy.cuda.runtime" and not name.startswith("_"):
            return getattr(sys.modules["xp_cuda.cuda.runtime"], name)
        if self.__name__ in _LACKING and not name.startswith("_"):
            raise NotImplementedError(f"{path}: {_LACKING[self.__name__]}")
        raise AttributeError(
            f"module {self.__name__!r} has no attribute {name!r}: xp_cuda stands in for CuPy here"
        )

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *_children(self.__name__)})


class _FftConfig(FftSettings, _Module):
    pass


def _children(module: str) -> list[str]:
    parts = (path.rpartition(".") for path in SOURCES)
    return [name for parent, _, name in parts if parent == module]


def _adapt(module: str, members: dict[str, object]) -> None:
    file, adapter = _ADAPTERS[module]
    adapted = getattr(importlib.import_module(f"{_HERE}.{file}"), adapter)(members)
    for name, wrapper in adapted.items():
        if wrapper is not members[name]:
            wrapper.__module__, wrapper.__qualname__ = module, name  # where pickle looks for it
            members[name] = wrapper


class _Importer:
    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        # As packages with an empty path, they keep an installed CuPy's files from being found.
        return ModuleSpec(name, self, is_package=True) if name in SOURCES else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        kind = _FftConfig if spec.name == "cupy.fft.config" else _Module
        module = kind(spec.name, "xp_cuda, under CuPy's name.")
        members: dict[str, object] = {}
        children = _children(spec.name)
        for source in map(importlib.import_module, SOURCES[spec.name]):
            members |= {
                name: getattr(source, name) for name in source.__all__ if name not in children
            }
        if spec.name in _ADAPTERS:
            _adapt(spec.name, members)
        public = [name for name in (*members, *children) if not name.startswith("_")]
        vars(module).update(members, __all__=public)
        return module

    def exec_module(self, module: ModuleType) -> None:
        if module.__name__ == "cupy":
            importlib.import_module(f"{_HERE}.methods").add_to_classes()
            importlib.import_module(f"{_HERE}.elements").view_them_in_cupys_code()
        else:
            importlib.import_module("cupy")
        if module.__name__ == "cupy.random":
            importlib.import_module(f"{_HERE}.random").prepare()


_IMPORTER = _Importer()


def install() -> None:
    """From now on, `cupy` and `cupyx` are ours for every importer in this process."""
    if _IMPORTER in sys.meta_path:
        return
    if any(sys.modules.get(name) is not None for name in ("cupy", "cupyx")):
        raise RuntimeError("CuPy has been imported already, so xp_cuda cannot take its place")
    sys.meta_path.insert(0, _IMPORTER)
    # An installed CuPy's third package, which would reach into ours. None fails its import.
    sys.modules.setdefault("cupy_backends", None)  # type: ignore[arg-type]
