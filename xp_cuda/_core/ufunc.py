"""Universal functions. NumPy picks the loop; the operation is deferred or stored."""

from __future__ import annotations

import inspect
import pkgutil
from collections.abc import Sequence
from functools import lru_cache
from types import EllipsisType
from typing import TYPE_CHECKING, Any, TypeAlias, Unpack

import numpy as np

from xp_cuda._core.annotations import (
    ArrayLike,
    Axes,
    Casting,
    DTypeLike,
    Key,
    LoopSignature,
    Order,
    UfuncOptions,
)
from xp_cuda._core.array import ndarray
from xp_cuda._core.backend import Backend, Op, op_of
from xp_cuda._core.convert import as_array, as_arrays, as_operands, warn_if_imaginary_part_is_lost
from xp_cuda._core.dtypes import (
    BOOL,
    SCALAR_TYPES,
    WEAK_TYPES,
    DType,
    as_dtype,
    check_cast,
    scalar_cast,
)
from xp_cuda._core.foreign import is_foreign_gpu_array
from xp_cuda._core.layout import (
    PLAN_CACHE_SIZE,
    Layout,
    axis_order,
    broadcast_shapes,
    broadcasts_to,
    order_letter,
    result_layout,
)
from xp_cuda._core.primitives import broadcast_result, constant, copy_into, copy_where
from xp_cuda._core.routines import ROUTINES
from xp_cuda._core.subclasses import stripped
from xp_cuda._engine import Ufunc, deferred, store

Bound = tuple[Backend, Op, list[Any], Layout]
Options = tuple[Any, DType | None, Any]  # from `loop_signature`, the dtype of out=, and casting=

DEFAULTS: Options = (None, None, "same_kind")
_LOOP_LETTERS = frozenset("?bBhHiIlLqQefdFD->")
_PLAIN_OPERANDS = frozenset({ndarray, np.ndarray, list, tuple, range, *SCALAR_TYPES})


def loop_signature(function: np.ufunc, dtype: Any, signature: Any) -> Any:
    """Combine the two keywords that choose a loop. None leaves the choice open."""
    if dtype is None:
        return signature
    if signature is not None:
        raise TypeError("cannot specify both 'signature' and 'dtype'")
    return (None,) * function.nin + (as_dtype(dtype),) * function.nout


def resolve_loop(
    function: np.ufunc, operands: Sequence[Any], outs: Sequence[Any], signature: Any, casting: Any
) -> list[DType]:
    """Return the dtypes of the loop for operands given as Layouts and scalar types."""
    kinds = tuple([x.dtype if type(x) is Layout else x for x in operands])
    return list(_loop(function, signature, casting, *kinds, *outs))


@lru_cache(PLAN_CACHE_SIZE, typed=True)
def _loop(function: np.ufunc, signature: Any, casting: Any, *kinds: Any) -> tuple[DType, ...]:
    given = [x if x is None or x in WEAK_TYPES else np.dtype(x) for x in kinds]
    signature = (None,) * function.nargs if signature is None else signature
    loop = _resolved(function, tuple(given), signature=signature, casting=casting)
    return tuple(map(as_dtype, loop))


def _resolved(function: np.ufunc, given: Any, **options: Any) -> tuple[DType, ...]:
    """Call `resolve_dtypes`, which crashes where "equiv" forbids converting a Python number."""
    if options.get("casting") in ("equiv", b"equiv") and not WEAK_TYPES.isdisjoint(given):
        samples = [x if x is None else x(1) if x in WEAK_TYPES else np.empty(0, x) for x in given]
        keywords = {name: value for name, value in options.items() if name != "reduction"}
        function(*samples, **keywords)  # a call raises where it should
        options["casting"] = "unsafe"
    return function.resolve_dtypes(given, **options)


@lru_cache(PLAN_CACHE_SIZE)
def _op(function: np.ufunc, options: Options, *kinds: type) -> Op:
    signature, out, casting = options
    *inputs, output = _loop(function, signature, casting, *kinds, out)
    return op_of(function.__name__, tuple(inputs), output)


def is_operand(value: Any) -> bool:
    """Tell whether an operator should take `value`, or leave it to the reflected method."""
    if type(value) in _PLAIN_OPERANDS or isinstance(value, ndarray | np.generic | int | float):
        return True
    kind = type(value)
    if getattr(kind, "__array_ufunc__", np.ndarray.__array_ufunc__) is np.ndarray.__array_ufunc__:
        return hasattr(value, "__array__") or is_foreign_gpu_array(value)
    # Asked of the type, because a wrapper such as pint's forwards attributes to its array.
    return hasattr(kind, "__dlpack_device__") and is_foreign_gpu_array(value)


def sparse_among(operands: Sequence[Any]) -> Any:
    """Return the first of our sparse arrays, which serves the call as it would NumPy's, or None."""
    for operand in operands:
        if type(operand) not in _PLAIN_OPERANDS and hasattr(type(operand), "_through"):
            return operand
    return None


def _beside_output(value: Any) -> Any:
    """Given a plain output, NumPy keeps nothing of a subclass that leaves ufuncs alone."""
    return stripped(value) if isinstance(value, np.ndarray) and is_operand(value) else value


def single_output(out: Any) -> ndarray | None:
    if isinstance(out, tuple):
        if len(out) != 1:
            raise ValueError("The 'out' tuple must have exactly one entry per ufunc output")
        (out,) = out
    elif out is Ellipsis:  # asks for an array even if it is 0-d, as ours always are
        return None
    if out is not None and not isinstance(out, ndarray):
        raise TypeError(f"out must be an xp_cuda array, not {type(out).__name__}")
    return out


def as_mask(where: Any, backend: Backend) -> ndarray:
    mask = as_array(where, backend, None if hasattr(where, "dtype") else BOOL)
    if mask.dtype != BOOL:
        raise TypeError(f"where= must be boolean, not {mask.dtype}")
    return mask


def deliver(result: ndarray, out: Any, casting: Any = "unsafe") -> ndarray:
    """Return `result`, or `out` with `result` stored in it."""
    if out is None or (target := single_output(out)) is None:
        return result
    if target.shape != result.shape:
        raise ValueError(f"out has shape {target.shape}, but the result has shape {result.shape}")
    check_cast(result.dtype, target.dtype, casting, "the result")
    copy_into(target, result)
    return target


Out: TypeAlias = ndarray | tuple[ndarray | None] | EllipsisType | None


class CallOptions(UfuncOptions, total=False):
    out: Out


class ufunc(Ufunc):
    """An elementwise function with NumPy's promotion, broadcasting and keywords."""

    __module__ = "xp_cuda"

    def __init__(self, function: np.ufunc) -> None:
        super().__init__(function.__name__, function.nin)
        self._function = function
        self.__name__ = function.__name__
        self.nin = function.nin
        self.nout = function.nout
        self.nargs = function.nargs
        self.identity: object = function.identity
        self.signature = function.signature

    @property
    def types(self) -> list[str]:
        """The loops, as NumPy spells them, whose dtypes the device has."""
        return [loop for loop in self._function.types if _LOOP_LETTERS.issuperset(loop)]

    @property
    def ntypes(self) -> int:
        """The number of `types`."""
        return len(self.types)

    def resolve_dtypes(
        self,
        dtypes: tuple[np.dtype[Any] | type | None, ...],
        *,
        signature: LoopSignature = None,
        casting: Casting | None = None,
        reduction: bool = False,
    ) -> tuple[DType, ...]:
        """Return the dtypes of the loop that a call would use."""
        given = {"signature": signature, "casting": casting}
        options = {name: value for name, value in given.items() if value is not None}
        return _resolved(self._function, dtypes, reduction=reduction, **options)

    def __repr__(self) -> str:
        return f"<ufunc {self.__name__!r}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return pkgutil.resolve_name, (f"xp_cuda:{self.__name__}",)

    if TYPE_CHECKING:

        def __call__(self, *operands: ArrayLike, **options: Unpack[CallOptions]) -> ndarray: ...

    else:  # or a checker would accept any name

        def __getattr__(self, name: str) -> inspect.Signature:
            # Built on demand; as a property it would also answer for the class itself.
            if name != "__signature__":
                raise AttributeError(f"{self!r} has no attribute {name!r}")
            return self._signature()

    def _signature(self) -> inspect.Signature:
        kind = inspect.Parameter
        names = ["x"] if self.nin == 1 else [f"x{i + 1}" for i in range(self.nin)]
        _, out, *keywords = inspect.signature(self._call).parameters.values()
        operands = [kind(name, kind.POSITIONAL_ONLY, annotation="ArrayLike") for name in names]
        return inspect.Signature(
            [*operands, out.replace(kind=kind.POSITIONAL_OR_KEYWORD), *keywords]
        )

    def _call(
        self,
        *operands: ArrayLike,
        out: Out = None,
        where: ArrayLike = True,
        casting: Casting = "same_kind",
        order: Order = "K",
        dtype: DTypeLike | None = None,
        subok: bool = True,
        signature: LoopSignature = None,
    ) -> ndarray:
        if len(operands) != self.nin:
            operands, out = self._positional_out(operands, out)
        if dtype is not None:
            signature = loop_signature(self._function, dtype, signature)
        if out is None and where is True and order == "K":
            if signature is None and (sparse := sparse_among(operands)) is not None:
                return sparse._through(self._function, operands)  # type: ignore[no-any-return]
            return deferred(*self._bind(operands, (signature, None, casting)))

        target = single_output(out)
        if target is not None:
            operands = tuple(as_operands([*map(_beside_output, operands), target])[:-1])
            if not any(type(x) is ndarray for x in operands):
                operands = (as_array(operands[0], target._storage.backend), *operands[1:])
        options = (signature, None if target is None else target.dtype, casting)
        bound = self._bind(operands, options)
        if casting == "unsafe" and target is not None:
            warn_if_imaginary_part_is_lost(bound[3].dtype, target.dtype)
        return complete(bound, target, where, order)

    def reduce(
        self,
        array: ArrayLike,
        /,
        axis: Axes | None = 0,
        dtype: DTypeLike | None = None,
        out: Out = None,
        keepdims: bool = False,
        initial: ArrayLike | None = None,
        where: ArrayLike = True,
    ) -> ndarray:
        """Reduce over some axes: over one, and in order, unless the order cannot matter."""
        return ROUTINES.ufunc_reduce(
            self._function, array, axis, dtype, out, keepdims, initial, where
        )

    def accumulate(
        self,
        array: ArrayLike,
        /,
        axis: Axes | None = 0,
        dtype: DTypeLike | None = None,
        out: Out = None,
    ) -> ndarray:
        """Return the running totals along an axis."""
        return ROUTINES.ufunc_accumulate(self._function, array, axis, dtype, out)

    def reduceat(
        self,
        array: ArrayLike,
        /,
        indices: ArrayLike,
        axis: Axes | None = 0,
        dtype: DTypeLike | None = None,
        out: Out = None,
    ) -> ndarray:
        """Reduce the slice from each index to the next, or take one element if that is empty."""
        return ROUTINES.ufunc_reduceat(self._function, array, indices, axis, dtype, out)

    def at(self, a: ndarray, indices: Key, b: ArrayLike | None = None, /) -> None:
        """Update `a[indices]` in place, once for each time that an index occurs."""
        ROUTINES.ufunc_at(self._function, a, indices, b)

    def outer(self, A: ArrayLike, B: ArrayLike, /, **kwargs: Unpack[CallOptions]) -> ndarray:
        """Apply the function to every pair of an element of `A` and one of `B`."""
        if self.signature is not None:
            raise TypeError("method outer is not allowed in ufunc with non-trivial signature")
        if self.nin != 2:
            raise ValueError("outer product only supported for binary functions")
        a, b = as_arrays(A, B)
        return self(a[(..., *[None] * b.ndim)], b, **kwargs)

    def _positional_out(self, operands: tuple[Any, ...], out: Any) -> tuple[tuple[Any, ...], Any]:
        if not self.nin < len(operands) <= self.nargs:
            raise TypeError(
                f"{self.__name__}() takes from {self.nin} to {self.nargs} positional arguments "
                f"but {len(operands)} were given"
            )
        if out is not None:
            raise TypeError("cannot specify 'out' as both a positional and keyword argument")
        outs = operands[self.nin :] + (None,) * (self.nargs - len(operands))
        return operands[: self.nin], outs

    def _plain_op(self, *kinds: type) -> Op | None:
        """Return the loop for a call without keywords, unless values have to be looked at."""
        return _op(self._function, DEFAULTS, *kinds)

    def _operate(self, left: Any, right: Any, out: ndarray | None = None) -> ndarray:
        """Serve a Python operator, or return NotImplemented."""
        if not (is_operand(left) and is_operand(right)):
            return NotImplemented  # type: ignore[no-any-return]
        if out is None:
            return deferred(*self._bind((left, right)))
        bound = self._bind((left, stripped(right)), (None, out.dtype, "same_kind"))
        return complete(bound, out, True, "K")

    def _bind(self, operands: Sequence[Any], options: Options = DEFAULTS) -> Bound:
        values = as_operands(operands)
        arrays = [x for x in values if type(x) is ndarray]
        kinds: list[Any] = [x.dtype.type if type(x) is ndarray else type(x) for x in values]
        op = _op(self._function, options, *kinds)
        layout = broadcast_result(op.output, *[x._layout for x in arrays])
        args = [
            x if type(x) is ndarray else scalar_cast(type(x), dtype)(x)
            for x, dtype in zip(values, op.inputs, strict=True)
        ]
        return arrays[0]._storage.backend, op, args, layout


def complete(bound: Bound, target: ndarray | None, where: Any, order: Order) -> ndarray:
    """Defer a bound operation, or store it, as `out=`, `where=` and `order=` ask."""
    backend, op, args, layout = bound
    mask = None if where is True else as_mask(where, backend)
    shape = layout.shape if mask is None else broadcast_shapes(layout.shape, mask.shape)
    order = order_letter(order, "K")
    if target is None:
        layout = result_layout(shape, layout.dtype, axis_order(order, len(shape), layout))
        if mask is None:
            return deferred(backend, op, args, layout)
        target = constant(backend, layout, 0)
    _check_output_shape(shape, target)
    if mask is None:
        store(target, op, args)
    else:
        values = deferred(backend, op, args, layout)
        copy_where(target, mask, values)
    return target


def _check_output_shape(shape: tuple[int, ...], out: ndarray) -> None:
    if not broadcasts_to(shape, out.shape):
        raise ValueError(
            f"non-broadcastable output operand with shape {out.shape} "
            f"doesn't match the broadcast shape {broadcast_shapes(shape, out.shape)}"
        )
