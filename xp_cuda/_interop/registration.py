"""Making our arrays known to libraries that keep a list of array types, without importing them."""

import importlib
import math
import sys
import warnings
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from xp_cuda._core.array import ndarray

# A library's module, and the one of ours to import after it.
_ADAPTERS = {
    "dask.array": "xp_cuda._interop.dask_chunks",
    "distributed.protocol": "xp_cuda._interop.dask_serializers",
    "einops": "xp_cuda._interop.einops_backend",
    "h5py": "xp_cuda._interop.h5py_keys",
    "pandas": "xp_cuda._interop.pandas_values",
    "PIL.Image": "xp_cuda._interop.pillow_images",
    "scipy.fft": "xp_cuda._interop.scipy_fft_backend",
    "torch.utils.data": "xp_cuda._interop.torch_batches",
}


def _adapt(library: str) -> None:
    try:
        importlib.import_module(_ADAPTERS[library])
    except (ImportError, AttributeError) as error:  # a new version must not break either import
        message = f"xp_cuda cannot register its arrays with this version of {library}: {error}"
        warnings.warn(message, RuntimeWarning, stacklevel=2)


class _LoaderWithAdapter:
    """Stands in for a library's loader until the library starts to run."""

    def __init__(self, loader: Any) -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        _adapt(module.__name__)


def found_after(ours: Any, name: str, path: Any, target: ModuleType | None) -> ModuleSpec | None:
    """Ask the finders that come after one of ours."""
    for finder in sys.meta_path[sys.meta_path.index(ours) + 1 :]:
        if hasattr(finder, "find_spec") and (spec := finder.find_spec(name, path, target)):
            return spec
    return None


class _Finder:
    """Finds the libraries where the other finders do, and leaves every other module to them."""

    def find_spec(
        self, name: str, path: Any = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in _ADAPTERS:
            return None
        spec = found_after(self, name, path, target)
        if spec is not None and spec.loader is not None:
            spec.loader = _LoaderWithAdapter(spec.loader)  # type: ignore[assignment]
        return spec


def register_sizeof(sizeof: Any) -> None:
    """The `dask.sizeof` entry point, by which a worker knows how much memory its chunks hold."""

    def bytes_held(x: ndarray) -> int:
        extents = (n if step else min(n, 1) for n, step in zip(x.shape, x.strides, strict=True))
        return math.prod(extents) * x.itemsize

    sizeof.register(ndarray, bytes_held)


def _install() -> None:
    sys.meta_path.insert(0, _Finder())
    for library in _ADAPTERS:
        if sys.modules.get(library) is not None:
            _adapt(library)


_install()
