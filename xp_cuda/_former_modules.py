"""The private modules that pickles of 0.1.0 name, and that have moved since."""

import importlib
import sys
from collections.abc import Callable
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType

_ROUTINES = """
    assignment averages binning bit_packing calculus choosing conversion coordinates copying
    creation einstein elementwise flat fourier functional grids histograms indexing input_output
    iteration joining linear_algebra manipulation matrices memory nan_statistics numeric overlap
    padding quantiles resizing searching selection sets sorting statistical utility
    vector_products windows
"""
_FORMER = {f"xp_cuda._routines.{name}" for name in _ROUTINES.split()} | {"xp_cuda.cuda._memory"}

# Where to look before the public namespace.
_HEIRS = {
    "_memory": "cuda",
    "elementwise": "_routines.math.elementwise",
    "fourier": "fft",
    "grids": "_routines.creation.grids",
    "input_output": "_routines.io.files",
    "linear_algebra": "_routines.products.matrices",
}


def _lookup_for(former: str) -> Callable[[str], object]:
    heir = _HEIRS.get(former.rpartition(".")[2], "results")

    def lookup(name: str) -> object:
        if not name.startswith("__") or name == "__array_namespace_info__":
            for place in (f"xp_cuda.{heir}", "xp_cuda.results", "xp_cuda"):
                found = vars(importlib.import_module(place)).get(name)
                if found is not None and not isinstance(found, ModuleType):
                    return found
        raise AttributeError(f"module {former!r} has no attribute {name!r}")

    return lookup


class _Finder(MetaPathFinder, Loader):
    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in _FORMER else None

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = _lookup_for(module.__name__)


def install() -> None:
    finder = _Finder()
    sys.meta_path.append(finder)
    for name in _FORMER & sys.modules.keys():  # the name is still in use, or is again
        finder.exec_module(sys.modules[name])
