"""Everything that `help` and the reference describe."""

import importlib
from collections.abc import Iterator
from functools import cache
from types import ModuleType
from typing import Any, NamedTuple

from xp_cuda.scipy._mirror import KINDS

# In the order of the reference. What two of them export belongs to the first.
MODULES = (
    "", "linalg", "fft", "random", "special", "sparse", "sparse.linalg", "cuda", "emath",
    "lib.stride_tricks", "lib.array_utils", "testing", "results", "pandas", "distributed",
    "scipy.ndimage", "scipy.signal", "scipy.fft",
    "scipy.linalg", "scipy.optimize", "scipy.integrate", "scipy.interpolate", "scipy.stats",
    "scipy.sparse.linalg", "scipy.sparse.csgraph", "scipy.spatial", "scipy.spatial.distance",
)  # fmt: skip


class Member(NamedTuple):
    """A function, a class, an object such as `r_`, or an attribute of a class."""

    module: str  # one of MODULES
    name: str  # within it: "sum", or "ndarray.sum"
    value: Any
    owner: type = object

    @property
    def path(self) -> str:
        """The name as MIGRATION.md and waits.toml spell it."""
        return f"{self.module}.{self.name}".lstrip(".")

    @property
    def is_attribute(self) -> bool:
        return "." in self.name and not callable(self.value)


def full_name(path: str) -> str:
    return f"xp_cuda.{path}".rstrip(".")


def underlying(value: Any) -> Any:
    """Return what holds the docstring, which for a bound method is its function."""
    return getattr(value, "__func__", value)


def is_ours(value: Any) -> bool:
    return (getattr(value, "__module__", None) or "").startswith("xp_cuda")


def _attributes(module: str, name: str, kind: type) -> Iterator[Member]:
    found = {k: v for base in kind.__mro__[::-1] if is_ours(base) for k, v in vars(base).items()}
    for key, value in sorted(found.items()):
        if not key.startswith("_") and hasattr(value, "__get__"):
            yield Member(module, f"{name}.{key}", underlying(value), kind)


def exports(module: str) -> dict[str, Any]:
    namespace = importlib.import_module(full_name(module))
    # Of a module that mirrors SciPy's, only what is native.
    kinds = KINDS[module.removeprefix("scipy.")] if module.startswith("scipy.") else {}
    names = [name for name in sorted(namespace.__all__) if kinds.get(name, "native") == "native"]
    values = {name: getattr(namespace, name) for name in names}
    return {name: x for name, x in values.items() if not isinstance(x, ModuleType)}


@cache
def members() -> tuple[Member, ...]:
    """Return ours under each of their names. What is simply NumPy's is left out."""
    found = []
    for module in MODULES:
        for name, value in exports(module).items():
            if is_ours(value):
                found.append(Member(module, name, underlying(value)))
                # The members of `pandas`'s classes are an interface that pandas describes.
                if isinstance(value, type) and module != "pandas":
                    found += _attributes(module, name, value)
    return tuple(found)


@cache
def synonyms() -> dict[int, list[Member]]:
    """Group the members by the `id` of their value, with the name of its definition first."""
    groups: dict[int, list[Member]] = {}
    for member in members():
        groups.setdefault(id(member.value), []).append(member)
    for group in groups.values():
        own = getattr(group[0].value, "__name__", None)
        group.sort(key=lambda x: (x.name.rpartition(".")[2] != own, len(x.owner.__mro__)))
    return groups
