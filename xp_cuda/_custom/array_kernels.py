"""ElementwiseKernel and ReductionKernel. Their inputs fuse into them, as into any operation."""

from __future__ import annotations

import contextlib
import math
import operator
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from xp_cuda._core.annotations import ArrayLike, Axes, Number
from xp_cuda._core.array import ndarray
from xp_cuda._core.backend import Backend
from xp_cuda._core.call_site import warn
from xp_cuda._core.convert import as_array, backend_among, contiguous
from xp_cuda._core.device import check_stream, require_gpu
from xp_cuda._core.dtypes import BOOL, INT64, SCALAR_TYPES, DType
from xp_cuda._core.errors import CompileException
from xp_cuda._core.layout import (
    Role,
    Shape,
    broadcast_shapes,
    common_axis_order,
    packed,
    packed_strides,
)
from xp_cuda._core.pickling import PublicState
from xp_cuda._core.primitives import copy_into, iota, new_array
from xp_cuda._core.ufunc import deliver
from xp_cuda._core.user_op import USER_OUTPUT, Parameter, Setup, UserOp
from xp_cuda._core.views import array_layout, launch_all, with_role
from xp_cuda._custom.needs import NO_TEXTURES, Needs, needs_of
from xp_cuda._custom.signature import Declared, parse, require_code, resolve, strings
from xp_cuda._engine import LOCK, check_writable, prepared, read, run_expression, unspoilt, write
from xp_cuda._routines.statistics import reducing
from xp_cuda.cuda._streams import Stream

_USUAL_BLOCK, _LARGEST_BLOCK = 128, 1024  # threads


class _ArrayKernel(PublicState):
    _pickled, _caches = ("_declared", "_sections", "_no_return", "_return_tuple"), ("_ops",)
    # These two are absent from the pickles of 0.1.0.
    options: tuple[str, ...] = ()
    reduce_dims: bool = True

    def __init__(
        self,
        in_params: str,
        out_params: str,
        name: str,
        sections: dict[str, Any],
        reduce_dims: bool,
        options: Sequence[str],
    ) -> None:
        if isinstance(reduce_dims, str):
            raise TypeError("reduce_dims must be a bool: pass a preamble as preamble=")
        self.reduce_dims, self.options = bool(reduce_dims), strings("options", options)
        self._declared = parse(in_params, out_params)
        require_code(**sections)
        self._sections = sections
        self._ops: dict[Any, UserOp] = {}
        self.name = name
        self.nout = sum(parameter.is_output for parameter in self._declared)
        self.nin = len(self._declared) - self.nout

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"declared": list(map(tuple, self._declared))}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._declared = list(map(Declared._make, self._declared))

    def _bind(self, args: Sequence[Any]) -> tuple[Backend, list[Any], dict[str, DType]]:
        backend = require_gpu(backend_among(args), type(self).__name__)
        if len(args) not in (self.nin, self.nin + self.nout):
            raise TypeError(
                f"{self.name} takes {self.nin} inputs, and optionally its {self.nout} outputs; "
                f"got {len(args)} arguments"
            )
        if self._needs().has_textures:
            raise NotImplementedError(NO_TEXTURES)
        operands = []
        for parameter, arg in zip(self._declared, args, strict=False):
            if parameter.is_output and not isinstance(arg, ndarray):
                raise TypeError(f"output {parameter.name!r} must be an xp_cuda array")
            if parameter.is_output and array_layout(arg).role is Role.SCALAR:
                warn(
                    f"output {parameter.name!r} is a scalar, which is a copy as in NumPy: to write "
                    "to an array's element, pass a[k, ...] in place of a[k]",
                    RuntimeWarning,
                )
            is_scalar = type(arg) in SCALAR_TYPES and not (
                parameter.is_raw and parameter.name in self._needs().indexed
            )
            operands.append(arg if is_scalar else as_array(arg, backend))
        if self.options:  # or they would change the rounding of whatever is fused in
            launch_all(x for x in operands if isinstance(x, ndarray))
        return backend, operands, resolve(self._declared, operands)

    def _needs(self) -> Needs:
        return needs_of(*self._sections.values())

    def _parameters(
        self, operands: Sequence[Any], types: dict[str, DType]
    ) -> tuple[Parameter, ...]:
        ranks = {k: x.ndim for k, x in enumerate(operands) if isinstance(x, ndarray)}
        return tuple(
            Parameter(p.name, types[p.type], p.is_output, ranks.get(k) if p.is_raw else None)
            for k, p in enumerate(self._declared)
        )

    def _op(
        self,
        types: dict[str, DType],
        parameters: tuple[Parameter, ...],
        reduction: Any,
        setup: Setup,
    ) -> UserOp:
        placeholders = tuple([(name, dtype) for name, dtype in types.items() if len(name) == 1])
        key = (placeholders, parameters, reduction, setup)
        if key not in self._ops:
            self._ops.setdefault(key, UserOp(self.name, self._sections, *key))
        return self._ops[key]

    def _loop_shape(self, operands: Sequence[Any]) -> Shape | None:
        looped = [x for p, x in zip(self._declared, operands, strict=False) if not p.is_raw]
        shapes = [x.shape for x in looped if isinstance(x, ndarray)]
        return broadcast_shapes(*shapes) if shapes else None

    @contextlib.contextmanager
    def _launching(self) -> Iterator[None]:
        try:
            with LOCK:
                yield
        except CompileException as error:
            written = {label: text for label, text in self._sections.items() if text}
            raise CompileException(error.log, written) from None


def _arguments(parameter: Parameter, value: Any) -> list[Any]:
    if parameter.raw_rank is not None:
        return [with_role(value, Role.TABLE), *map(np.int64, (value.size, *value.shape))]
    return [value if isinstance(value, ndarray) else parameter.dtype.type(value)]


class ElementwiseKernel(_ArrayKernel):
    """Runs a CUDA C++ statement at each element of its broadcast arguments. Needs a GPU.

    Call it with the inputs, and optionally the outputs. `size=` gives the number of elements if
    every array is raw, `block_size=` the threads in a block, and `stream=` a stream. A call does
    not wait for the GPU.

    Parameters
    ----------
    in_params, out_params
        Each is `[raw] type name`, with commas between. A type is a dtype's name, or one letter that
        the arguments decide. A raw array is not broadcast: the code indexes it.
    operation
        The statement. In it, `i` is the element's position in C order.
    name
        What errors and profiles call the kernel.
    reduce_dims
        Whether axes may be merged. The code sees the true shapes in either case.
    preamble
        Helper functions and types.
    no_return
        Whether a call returns None.
    return_tuple
        Whether a single output comes in a tuple too.
    options
        NVRTC's options.
    loop_prep, after_loop
        Statements that every thread runs before and after the operation, even with no element.

    Examples
    --------
    >>> soften = xp.ElementwiseKernel("T x, T limit", "T y", "y = x / (1 + abs(x) / limit)")
    >>> soften(xp.asarray([1.0, -3.0]), 1)
    array([ 0.5 , -0.75])
    """

    def __init__(
        self,
        in_params: str,
        out_params: str,
        operation: str | None = None,
        name: str = "kernel",
        reduce_dims: bool = True,
        preamble: str = "",
        no_return: bool = False,
        return_tuple: bool = False,
        *,
        options: Sequence[str] = (),
        loop_prep: str = "",
        after_loop: str = "",
    ) -> None:
        sections = {"preamble": preamble, "operation": operation}
        sections |= {"loop_prep": loop_prep, "after_loop": after_loop}
        super().__init__(in_params, out_params, name, sections, reduce_dims, options)
        self._no_return, self._return_tuple = no_return, return_tuple

    def __call__(
        self,
        *args: ArrayLike,
        size: int | None = None,
        block_size: int | None = None,
        stream: Stream | None = None,
    ) -> ndarray | Any:
        with stream or contextlib.nullcontext():
            outputs = self._run(args, size, block_size, stream)
        if self._no_return:
            return None
        return outputs[0] if len(outputs) == 1 and not self._return_tuple else tuple(outputs)

    def _run(
        self, args: Sequence[Any], size: int | None, block_size: int | None, stream: Stream | None
    ) -> list[ndarray]:
        if block_size is not None and not 1 <= operator.index(block_size) <= _LARGEST_BLOCK:
            raise ValueError(f"block_size must be from 1 to {_LARGEST_BLOCK}, not {block_size}")
        backend, operands, types = self._bind(args)
        check_stream(stream, backend, "launch")
        shape = self._loop_shape(operands)
        if (shape is None) == (size is None):
            raise ValueError("size= is needed when, and only when, every array argument is raw")
        shape = (operator.index(size or 0),) if shape is None else shape
        if min(shape, default=0) < 0:
            raise ValueError(f"size must not be negative, got {size}")
        missing = self._declared[len(operands) :]
        outputs = operands[self.nin :] or [
            new_array(backend, packed(shape, types[p.type])) for p in missing
        ]
        parameters = self._parameters([*operands[: self.nin], *outputs], types)
        for parameter, output in zip(parameters[self.nin :], outputs, strict=True):
            check_writable(array_layout(output))
            if parameter.raw_rank is None and output.shape != shape:
                raise ValueError(f"output {parameter.name!r} has shape {output.shape}, not {shape}")
        if not math.prod(shape):
            return outputs

        # An output that we made starts as zero; one that was passed, with its own values.
        for declared, output in zip(missing, outputs, strict=False):
            if declared.is_raw:
                output.fill(0)
            operands.append(output if declared.is_raw else 0)
        values = [
            contiguous(x) if parameter.raw_rank is not None else x
            for parameter, x in zip(parameters, operands, strict=True)
        ]
        written = values[self.nin :] if len(args) > self.nin else outputs
        needs = self._needs()
        if block_size is None and (needs.threads or self._has_code_around_loop()):
            block_size = _USUAL_BLOCK
        rank = len(shape) if needs.shape else None
        setup = Setup(self.options, rank, block_size and operator.index(block_size))
        with self._launching():
            self._launch(backend, shape, self._op(types, parameters, None, setup), values, written)
        for output, actual in zip(outputs, written, strict=True):
            if actual is not output:
                copy_into(output, actual)
        return outputs

    def _has_code_around_loop(self) -> bool:
        return bool(self._sections.get("loop_prep") or self._sections.get("after_loop"))

    def _launch(
        self, backend: Backend, shape: Shape, op: UserOp, values: list[Any], written: list[ndarray]
    ) -> None:
        groups = [_arguments(*pair) for pair in zip(op.parameters, values, strict=True)]
        inputs = [arg for group in groups[: self.nin] for arg in group]
        outputs = [arg for group in groups[self.nin :] for arg in group]
        regions = [write(array) for array in written]
        for array, parameter in zip(written, op.parameters[self.nin :], strict=True):
            inputs = unspoilt(array, inputs, parameter.raw_rank is not None)
        backend.order((), [region[0] for region in regions])
        extras = [iota(backend, shape), np.int64(math.prod(shape))]
        extras += [] if op.setup.rank is None else map(np.int64, shape)
        operands = [*inputs, *outputs, *extras]
        expression, position = prepared(backend, op, operands, packed(shape, BOOL))
        for region, parameter in zip(regions, op.parameters[self.nin :], strict=True):
            if parameter.raw_rank is None:
                expression.write(expression.add_step(USER_OUTPUT, position), region)
        run_expression(expression)


def _positions(backend: Backend, shape: Shape, reduced: Shape) -> list[ndarray]:
    """Return which result each element is part of, and its place among that one's terms."""
    kept = [axis for axis in range(len(shape)) if axis not in reduced]
    found = []
    for axes in (kept, sorted(reduced)):
        steps = dict(zip(axes, packed_strides(tuple([shape[k] for k in axes]), 1), strict=True))
        found.append(iota(backend, shape, tuple([steps.get(k, 0) for k in range(len(shape))])))
    return found


class ReductionKernel(_ArrayKernel):
    """Maps each element in CUDA C++, and reduces the results over some axes. Needs a GPU.

    Call it with the inputs, and `axis=`, `keepdims=`, `out=` or `stream=`. A call does not wait
    for the GPU.

    Parameters
    ----------
    in_params, out_params
        As for `ElementwiseKernel`. No output can be raw.
    map_expr
        What an element contributes.
    reduce_expr
        How two values `a` and `b` join. It must be associative and commutative.
    post_map_expr
        The statement that sets the output from the final `a`.
    identity
        The result for no elements.
    name
        What errors and profiles call the kernel.
    reduce_type
        The C++ type of `a` and `b`, of up to 32 bytes. By default, the first output's.
    reduce_dims, preamble, options
        As for `ElementwiseKernel`.

    Examples
    --------
    >>> length = xp.ReductionKernel("T x", "T y", "x * x", "a + b", "y = sqrt(a)", "0")
    >>> length(xp.asarray([[3.0, 4.0], [5.0, 12.0]]), axis=1)
    array([ 5., 13.])
    """

    def __init__(
        self,
        in_params: str,
        out_params: str,
        map_expr: str | None = None,
        reduce_expr: str | None = None,
        post_map_expr: str | None = None,
        identity: str | Number | None = None,
        name: str = "reduce_kernel",
        reduce_type: str | None = None,
        reduce_dims: bool = True,
        preamble: str = "",
        options: Sequence[str] = (),
    ) -> None:
        sections = {
            "preamble": preamble,
            "map_expr": map_expr,
            "reduce_expr": reduce_expr,
            "post_map_expr": post_map_expr,
            "identity": repr(identity) if type(identity) in (int, float) else identity,
            "reduce_type": reduce_type or "",
        }
        super().__init__(in_params, out_params, name, sections, reduce_dims, options)
        if not (self.nin and self.nout) or any(p.is_raw for p in self._declared[self.nin :]):
            raise ValueError("a reduction needs an input and an output, and no output may be raw")

    def __call__(
        self,
        *args: ArrayLike,
        out: ndarray | None = None,
        axis: Axes | None = None,
        keepdims: bool = False,
        stream: Stream | None = None,
    ) -> ndarray | Any:
        with stream or contextlib.nullcontext():
            results = self._run(args if out is None else (*args, out), axis, bool(keepdims), stream)
        return results[0] if len(results) == 1 else tuple(results)

    def _run(
        self, args: Sequence[Any], axis: Any, keepdims: bool, stream: Stream | None
    ) -> list[ndarray]:
        backend, operands, types = self._bind(args)
        check_stream(stream, backend, "launch")
        inputs, targets = operands[: self.nin], operands[self.nin :] or [None] * self.nout
        shape = self._loop_shape(inputs)
        if shape is None:
            raise ValueError("a reduction needs an array argument that is not raw")
        parameters = self._parameters(operands, types)
        ins, outs = parameters[: self.nin], parameters[self.nin :]
        in_size = math.prod(shape)
        # An empty reduction runs over one stand-in element, which maps to the identity.
        inputs = [
            contiguous(x) if parameter.raw_rank is not None else x if in_size else 0
            for parameter, x in zip(ins, inputs, strict=True)
        ]
        arguments = [arg for pair in zip(ins, inputs, strict=True) for arg in _arguments(*pair)]
        layouts = [array_layout(x) for x in arguments if isinstance(x, ndarray)]
        terms = packed(shape, BOOL, common_axis_order(shape, layouts))
        results = []
        for chosen, output in enumerate(outs):
            reduction = reducing.plan("user", terms, axis, keepdims, INT64, output.dtype)
            results.append(new_array(backend, reduction.returned))
            if reduction.computed.size:
                with self._launching():
                    space = packed(tuple([n or 1 for n in shape]), BOOL)
                    sizes = [np.int64(in_size), np.int64(reduction.computed.size)]
                    setup = Setup(self.options, counts=self._needs().positions)
                    op = self._op(types, ins, (outs, chosen), setup)
                    places = (
                        _positions(backend, space.shape, reduction.axes) if setup.counts else []
                    )
                    expression, position = prepared(
                        backend, op, [*arguments, *places, *sizes], space
                    )
                    expression.results = (position,)
                    run_expression(expression, reduction, read(results[-1])[0])
        return list(map(deliver, results, targets))
