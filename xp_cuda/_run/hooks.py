"""What the user's code calls, once it has been rewritten."""

import importlib
import sys
from types import ModuleType
from typing import Any

import numpy as np

import xp_cuda as xp
from xp_cuda._core.views import is_scalar
from xp_cuda._interop.keys import numpy_scalar
from xp_cuda._run import array_class
from xp_cuda._run.arrays import imitate_numpy
from xp_cuda._run.handing import is_ours
from xp_cuda._run.routing import container, route
from xp_cuda._run.stand_ins import THEIR_CLASSES, stand_in

__all__ = ["container", "import_all", "is_instance", "module", "numpy_scalar", "route", "type_of"]

_OURS = xp.ndarray


def module(name: str) -> ModuleType:
    imitate_numpy()
    return stand_in(name)


def import_all(name: str) -> None:
    """Replace what `from name import *` has just bound."""
    real, namespace = importlib.import_module(name), sys._getframe(1).f_globals
    names = getattr(real, "__all__", None) or [x for x in vars(real) if not x.startswith("_")]
    namespace.update({x: getattr(module(name), x) for x in names})


def type_of(value: Any) -> type:
    kind = type(value)
    if kind is _OURS:
        return value.dtype.type if is_scalar(value) else array_class.ndarray
    return array_class.ndarray if kind is np.ndarray else kind


def is_instance(value: Any, kinds: Any) -> bool:
    """Like `isinstance`, but ours and NumPy's or SciPy's pass for one another."""
    if type(value) is _OURS and is_scalar(value):
        return kinds is _OURS or isinstance(value.dtype.type(), kinds)
    if isinstance(value, kinds):
        return True
    if type(kinds) is tuple:
        return any(is_instance(value, kind) for kind in kinds)
    if is_ours(type(value)) and hasattr(value, "_theirs"):  # one of SciPy's distributions
        return isinstance(value._theirs, kinds)
    return kinds in THEIR_CLASSES and isinstance(value, THEIR_CLASSES[kinds])
