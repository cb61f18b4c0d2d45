"""The operations of `xp_cuda.special`, which SciPy computes on this device."""

import importlib
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

_PREFIX = "special_"
_WIDEST = {"i": np.int64, "f": np.float64, "c": np.complex128}


def find(operation: str) -> Callable[..., Any] | None:
    """Return the function for an operation, if it is a special function."""
    if not operation.startswith(_PREFIX):
        return None
    name = operation.removeprefix(_PREFIX).removeprefix("complex_")
    try:
        module = importlib.import_module("scipy.special")
    except ImportError as error:
        raise ImportError(
            f"On the cpu device, xp_cuda.special.{name} needs SciPy: pip install scipy"
        ) from error
    return partial(_in_double, getattr(module, name))


def _in_double(function: Callable[..., Any], *operands: np.ndarray) -> Any:
    """Some of SciPy's float32 loops lose digits."""
    return function(*[x.astype(_WIDEST[x.dtype.kind], copy=False) for x in operands])
