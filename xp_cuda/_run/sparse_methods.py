"""What our sparse arrays and SciPy's do differently once a program mixes them."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.sparse

from xp_cuda import ndarray, sparse
from xp_cuda._run.arrays import is_called_by_us, replace
from xp_cuda._run.fallback import on_host
from xp_cuda._run.handing import Handover, reduced_as_theirs

_MAKING_MATRICES = ("__add__", "__radd__", "__rsub__", "__sub__", "mean", "sum", "todense")
_IN_PLACE = ("prune", "resize", "set_shape")
# SciPy's raise for our scalars and sparse arrays, where they could leave the work to ours.
_UNYIELDING = "mul imul matmul truediv itruediv pow eq ne lt le gt ge"


def _borrowed(name: str) -> Callable[..., Any]:
    """Return a method of SciPy's that ours lack, run on the host."""

    def theirs(host: Any, /, *args: Any, **kwargs: Any) -> Any:
        result = getattr(host, name)(*args, **kwargs)
        return host if name in _IN_PLACE else result

    def method(array: Any, /, *args: Any, **kwargs: Any) -> Any:
        result = on_host(theirs, (array, *args), kwargs, name)
        if name not in _IN_PLACE:
            return result
        array.__dict__ = vars(result)
        return None

    method.__name__ = name
    return method


def _giving_matrices(ours: Callable[..., Any]) -> Callable[..., Any]:
    """A sparse matrix's dense results are `numpy.matrix`, whose `*` is the matrix product."""

    @functools.wraps(ours)
    def method(*args: Any, **kwargs: Any) -> Any:
        result = ours(*args, **kwargs)
        is_dense = type(result) is ndarray and result.ndim == 2
        if not is_dense or is_called_by_us():
            return result
        return Handover().of(result, "Making a numpy.matrix").view(np.matrix)

    return method


def _taking_ours(theirs: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    @functools.wraps(theirs)
    def operate(self: Any, other: Any) -> Any:
        return theirs(self, Handover().of(other, "Operating on one of SciPy's sparse arrays"))

    return operate


def imitate_scipy() -> None:
    for theirs in vars(scipy.sparse).values():
        if isinstance(theirs, type) and hasattr(theirs, "tolil"):
            for name in (f"__{x}__" for x in _UNYIELDING.split()):
                replace(theirs, name, _taking_ours(getattr(theirs, name)))
    for class_name in sparse.__all__:
        ours, theirs = getattr(sparse, class_name), getattr(scipy.sparse, class_name, None)
        if isinstance(ours, type) and hasattr(theirs, "tolil"):
            replace(ours, "__reduce_ex__", reduced_as_theirs)
            replace(ours, "__repr__", lambda array: repr(array.get()))
            replace(ours, "__str__", lambda array: str(array.get()))
            for name in _MAKING_MATRICES if class_name.endswith("_matrix") else ():
                replace(ours, name, _giving_matrices(getattr(ours, name)))
            for name in set(dir(theirs)).difference(dir(ours)):
                if not name.startswith("_") and callable(getattr(theirs, name)):
                    replace(ours, name, _borrowed(name))
