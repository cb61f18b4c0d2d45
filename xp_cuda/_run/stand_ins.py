"""The `numpy` and `scipy` of the user's code: their names, and our objects where we can."""

import functools
import importlib
import operator
import pkgutil
import sys
from functools import cache
from types import ModuleType
from typing import Any

import numpy as np

import xp_cuda as xp
from xp_cuda._engine import Guarded
from xp_cuda._run import array_class
from xp_cuda._run.fallback import PLAIN_TYPES, UNVIEWED_TYPES, Fallback, on_host
from xp_cuda._run.handing import is_ours, reduced_as_theirs
from xp_cuda._run.numpy_answers import AS_IN_NUMPY
from xp_cuda._run.rewriting import KEPT
from xp_cuda._run.scipy_modules import SCIPY_MODULES
from xp_cuda._run.settings import SETTINGS

_NUMPY_MODULES = {
    **{f"numpy{x}": f"xp_cuda{x}" for x in ("", ".fft", ".linalg", ".lib", ".lib.stride_tricks")},
    "numpy.lib.scimath": "xp_cuda.emath",
}
_COUNTERPARTS = {
    **_NUMPY_MODULES,
    **{f"scipy.{x}": f"xp_cuda.scipy.{x}" for x in SCIPY_MODULES},
    "scipy": "xp_cuda.scipy",
}
# Given one of NumPy's arrays, these return it or a view of it, through which the program may write.
_VIEWS = frozenset(
    """
    array_split as_strided asanyarray asarray asarray_chkfinite ascontiguousarray asfortranarray
    astype atleast_1d atleast_2d atleast_3d dsplit expand_dims flip fliplr flipud hsplit imag
    matrix_transpose moveaxis permute_dims ravel real real_if_close require reshape rollaxis rot90
    split squeeze swapaxes transpose trim_zeros unstack vsplit
    may_share_memory shares_memory ndim shape size
    """.split()  # noqa: SIM905
)
_SEEDED = {"scipy.sparse": ("rand", "random", "random_array")}

THEIR_CLASSES: dict[type, type] = {}
"""NumPy's or SciPy's class, for each of ours that the program has asked for."""


class _Function(Guarded):
    """One of our functions, or NumPy's or SciPy's where that refuses, or is None."""

    def __init__(self, ours: Any, theirs: Any, module: str, name: str) -> None:
        makes_views = module in _NUMPY_MODULES and name in _VIEWS
        if ours is None:
            super().__init__(set(), lambda f, args, kwargs, _: on_host(f, args, kwargs), theirs)
        else:
            kinds = UNVIEWED_TYPES if makes_views else PLAIN_TYPES
            super().__init__(kinds, Fallback(theirs, makes_views), ours)
        functools.update_wrapper(self, theirs, updated=())
        self._theirs, self._path = theirs, f"{module}:{name}"

    def __getattr__(self, name: str) -> Any:
        return getattr(self._theirs, name)

    def __repr__(self) -> str:
        return repr(self._theirs)

    def __reduce__(self) -> tuple[Any, ...]:
        return pkgutil.resolve_name, (self._path,)

    def __deepcopy__(self, memo: object) -> "_Function":
        return self


class _Indexer:
    """`r_`, `mgrid` and the like."""

    def __init__(self, ours: Any, theirs: Any) -> None:
        self._ours, self._theirs = ours, theirs
        fallback = Fallback(functools.partial(operator.getitem, theirs))
        self._index = Guarded(PLAIN_TYPES, fallback, ours.__getitem__)

    def __getitem__(self, key: Any) -> Any:
        return self._index(key)


def _runs_on_host(module: str, name: str) -> bool:
    if name in _SEEDED.get(module, ()) and not SETTINGS.fast_random:
        return True
    mirror = sys.modules.get("xp_cuda.scipy._mirror")
    kinds = mirror.KINDS.get(module.removeprefix("scipy."), {}) if mirror else {}
    # Those of `interpolate` also exchange SciPy's splines for ours, so they are called as they are.
    return kinds.get(name) == "host fallback" and module != "scipy.interpolate"


def _member(real: ModuleType, name: str) -> Any:
    theirs, module = getattr(real, name), real.__name__
    if isinstance(theirs, ModuleType):
        return stand_in(theirs.__name__) if theirs.__name__ in sys.modules else theirs
    if theirs is np.ndarray:
        return array_class.ndarray
    if name.startswith("_") or (real is np and name in KEPT):
        return theirs
    ours = getattr(importlib.import_module(_COUNTERPARTS[module]), name, theirs)
    ours = AS_IN_NUMPY.get(f"{module}.{name}", ours)
    if getattr(ours, "_scipys", ours) is theirs:
        return theirs
    if isinstance(ours, xp.ufunc):
        return ours
    if _runs_on_host(module, name):
        is_function = not isinstance(theirs, type) and not hasattr(ours, "_theirs")
        return _Function(None, theirs, module, name) if is_function else theirs
    if module == "scipy.sparse" and name.startswith("is"):
        return _Function(lambda x: ours(x) or theirs(x), theirs, module, name)
    if isinstance(ours, type):
        THEIR_CLASSES[ours] = theirs
    elif not is_ours(type(ours)) and callable(ours):
        return _Function(ours, theirs, module, name)
    elif real is np and hasattr(ours, "__getitem__"):
        return _Indexer(ours, theirs)
    return ours


@cache
def stand_in(name: str) -> ModuleType:
    """Return what takes the place of a module. That may be the module itself."""
    real = importlib.import_module(name)
    if name == "numpy.random":
        from xp_cuda._run import random

        module = random.stand_in(SETTINGS.fast_random)
        if not SETTINGS.fast_random:
            for kind in (module.Generator, module.RandomState):
                kind.__reduce_ex__ = reduced_as_theirs
        return module
    if name not in _COUNTERPARTS:
        return real
    if name == "scipy.sparse":
        from xp_cuda._run.sparse_methods import imitate_scipy

        imitate_scipy()
    module = ModuleType(name, real.__doc__)

    def find(name: str) -> Any:
        return vars(module).setdefault(name, _member(real, name))

    vars(module).update({x: vars(real)[x] for x in ("__loader__", "__package__", "__spec__")})
    vars(module).update(__getattr__=find, __dir__=lambda: dir(real))
    if real is np:  # for `eval(formula, vars(np))`
        for member, value in list(vars(np).items()):
            if member in np.__all__ and not isinstance(value, ModuleType):
                find(member)
    return module
