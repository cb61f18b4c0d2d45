"""Ufuncs that NumPy does not have, with SciPy's type rules."""

import pkgutil
from collections.abc import Sequence
from typing import Any, NoReturn, cast

import numpy as np

from xp_cuda._core.array import ndarray
from xp_cuda._core.backend import Op, op_of
from xp_cuda._core.convert import as_operands
from xp_cuda._core.dtypes import INT64, DType, check_cast, kind_of, real_dtype
from xp_cuda._core.ufunc import DEFAULTS, Bound, Options, ufunc

_STAND_INS: dict[type, complex] = {int: 0, float: 0.0, complex: 0j}
_HIGHEST_DEGREE = 2.0**53


class _Loops:
    """Picks among some loops, in the place of a NumPy ufunc."""

    nout = 1
    identity = signature = None

    def __init__(self, name: str, types: list[str]) -> None:
        self.__name__ = f"special_{name}"  # of the device operation
        self._name, self.types = name, types
        self._loops = [tuple(map(np.dtype, loop.replace("->", ""))) for loop in types]
        self.nargs = len(self._loops[0])
        self.nin = self.nargs - 1
        self.integers = [dtype == INT64 for dtype in self._loops[0][:-1]]
        self.takes_complex = any(x.kind == "c" for loop in self._loops for x in loop[:-1])

    def resolve_dtypes(
        self, dtypes: Any, *, signature: Any = None, casting: Any = None, reduction: bool = False
    ) -> tuple[DType, ...]:
        *given, out = dtypes
        inputs = self._strengthened(given)
        if lacking := self.lacks(inputs):
            raise TypeError(
                f"xp_cuda.special.{self._name} does not support {lacking}: "
                f"use scipy.special.{self._name} on xp_cuda.asnumpy(x)"
            )
        loop = self._fitting(inputs, self._requested(signature))
        casts = [*zip(inputs, loop, strict=False), *([] if out is None else [(loop[-1], out)])]
        for source, target in casts:
            check_cast(source, target, casting or "same_kind", f"an operand of {self._name!r}")
        return loop

    def lacks(self, inputs: Sequence[DType]) -> str:
        """Name what SciPy may have a loop for, where we have none."""
        if any(x.kind == "c" for x in inputs) and not self.takes_complex:
            return "complex input"
        if any(
            kind_of(x) in "fc" and whole for x, whole in zip(inputs, self.integers, strict=True)
        ):
            return "a degree that is not a whole number"
        return ""

    def _strengthened(self, given: list[Any]) -> list[DType]:
        """Give Python scalars the dtype that they take beside the other operands."""
        places = list(zip(given, self.integers, strict=True))
        strong = [np.dtype(x) for x, whole in places if x not in _STAND_INS and not whole]
        reals = [real_dtype(x) for x in strong]

        def narrowest(kind: type) -> DType:
            promoted = [np.result_type(dtype, _STAND_INS[kind]) for dtype in reals]
            return min(promoted, key=lambda dtype: dtype.itemsize, default=np.dtype(kind))

        return [
            narrowest(x) if x in _STAND_INS and not whole else np.dtype(x) for x, whole in places
        ]

    def _fitting(self, inputs: list[DType], loops: list[tuple[DType, ...]]) -> tuple[DType, ...]:
        inputs = [INT64 if whole else x for x, whole in zip(inputs, self.integers, strict=True)]
        exact = [loop for loop in loops if list(loop[:-1]) == inputs]
        safe = [loop for loop in loops if all(map(np.can_cast, inputs, loop))]
        if not safe and loops is self._loops:
            raise TypeError(f"ufunc {self._name!r} is not supported for the input types")
        return (exact or safe or loops)[0]

    def _requested(self, signature: Any) -> list[tuple[DType, ...]]:
        entries = signature.replace("->", "") if isinstance(signature, str) else signature
        if entries is not None and len(entries) != self.nargs:
            raise ValueError(f"the signature of {self._name} must have {self.nargs} entries")
        wanted = {k: np.dtype(x) for k, x in enumerate(entries or ()) if x is not None}
        loops = [loop for loop in self._loops if all(loop[k] == x for k, x in wanted.items())]
        if not loops:
            raise TypeError(f"ufunc {self._name!r} has only the loops {self.types}")
        return loops if wanted else self._loops


def _as_integers(degrees: Any) -> Any:
    """Convert floats if all are whole, for which an array of them waits."""
    if isinstance(degrees, float):
        return int(degrees) if degrees.is_integer() else degrees
    values = np.asarray(degrees) if isinstance(degrees, np.generic) else degrees
    if isinstance(values, list | tuple) and all(isinstance(x, int | float) for x in values):
        values = np.asarray(values)
    if not (isinstance(values, ndarray | np.ndarray) and kind_of(values.dtype) == "f"):
        return degrees
    values = values.astype(float)
    is_whole = (values.clip(0, _HIGHEST_DEGREE).round() == values).all()
    return values.astype(INT64) if is_whole else degrees


class SpecialUfunc(ufunc):
    """A function of `scipy.special`. Inputs take the first of the loops that holds them.

    `loops` has a letter for each loop of one dtype, or lists them as `types` does. With
    `complex_apart`, the complex loops are an operation of their own, which real kernels leave out.
    """

    def __init__(
        self, name: str, nin: int, loops: str | list[str] = "fd", complex_apart: bool = False
    ) -> None:
        types = [f"{x * nin}->{x}" for x in loops] if isinstance(loops, str) else loops
        self._loops, self._complex_apart = _Loops(name, types), complex_apart
        super().__init__(cast(np.ufunc, self._loops))
        self.__name__ = name

    def __reduce__(self) -> tuple[Any, ...]:
        return pkgutil.resolve_name, (f"xp_cuda.special:{self.__name__}",)

    def _refuse_to_fold(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise TypeError(
            f"xp_cuda.special.{self.__name__} does not support reduce, accumulate, reduceat or at"
        )

    reduce = accumulate = reduceat = at = _refuse_to_fold

    def _op_for(self, loop: Sequence[DType]) -> Op:
        apart = "complex_" * (self._complex_apart and loop[-1].kind == "c")
        return op_of(f"special_{apart}{self.__name__}", tuple(loop[:-1]), loop[-1])

    def _plain_op(self, *kinds: type) -> Op | None:
        dtypes = [np.dtype(kind) for kind in kinds]
        if self._loops.lacks(dtypes) or any(dtype.kind == "c" for dtype in dtypes):
            return None
        return super()._plain_op(*kinds)

    def _bind(self, operands: Sequence[Any], options: Options = DEFAULTS) -> Bound:
        backend, op, args, layout = super()._bind(self._with_whole_degrees(operands), options)
        return backend, self._op_for((*op.inputs, op.output)), args, layout

    def _with_whole_degrees(self, operands: Sequence[Any]) -> list[Any]:
        places = zip(operands, self._loops.integers, strict=True)
        return [_as_integers(x) if whole else x for x, whole in places]

    def _declines(self, method: str, operands: Any) -> bool:
        """Tell whether a call of SciPy's ufunc must be left to SciPy."""
        if method not in ("__call__", "outer"):
            return True
        values = as_operands(self._with_whole_degrees(operands))
        dtypes = [x.dtype if isinstance(x, ndarray) else np.dtype(type(x)) for x in values]
        return bool(self._loops.lacks(dtypes))
