"""Sets the code of an ElementwiseKernel or a ReductionKernel inside our own skeletons."""

import os
import re
from collections.abc import Iterator

from xp_cuda._backends.cuda.codegen.source import Consumer, Form, Writer, c_type
from xp_cuda._backends.cuda.runtime import dialect
from xp_cuda._backends.cuda.runtime.compiler import header, headers
from xp_cuda._core.backend import Op
from xp_cuda._core.dtypes import ALL, DType
from xp_cuda._core.user_op import USER_OUTPUT, Parameter, UserOp

_CLASSES = {"e": "float16", "E": "bfloat16", "F": "complex<float>", "D": "complex<double>"}

_BUILT_IN_HEADERS = frozenset({"thrust/complex.h", *dialect.STANDARD_HEADERS})
_IGNORE_UNUSED = "--diag-suppress=177"  # or our own variables would crowd a log of errors
_PROCESS = os.urandom(8).hex()
# Such as an M_PI of the user's own, which our macro would spoil.
_CONSTANT = re.compile(r"\b(?:auto|double|float|int|long)\s+([A-Z]\w+)\s*=")
_MACRO = re.compile(r"^[ \t]*#[ \t]*define[ \t]+(\w+)", re.MULTILINE)

_ELEMENTWISE = """
__forceinline__ void _operation({parameters}, ptrdiff_t i, {indexer} _ind) {{
  {shapes}
  {{{loop_prep};
    if ({is_in_loop}) do {{{operation};}} while (false);  // so that `continue` works
    {after_loop};
  }}
}}"""
_IS_IN_LOOP = "(ptrdiff_t)blockIdx.x * blockDim.x + threadIdx.x < _ind.size()"

_REDUCTION = """
typedef {reduce_type} _type_reduce;
static_assert(sizeof(_type_reduce) <= 32, "reduce_type may take up to 32 bytes");
struct _Reducer {{
  typedef _type_reduce State;
  static __forceinline__ State identity() {{ return State({identity}); }}
  static __forceinline__ State merge(State a, State b) {{ return ({reduce_expr}); }}
  static __forceinline__ State step(State a, State b, long long) {{ return merge(a, b); }}
  static __forceinline__ State close(State a) {{ return a; }}
}};
__forceinline__ _type_reduce _mapped({parameters}, const Extent _in_ind, const Extent _out_ind) {{
  if (_in_ind.size() == 0) return _Reducer::identity();
  {positions}
  return ({map_expr});
}}
__forceinline__ auto _finished(_type_reduce a, const Extent _in_ind, const Extent _out_ind) {{
  {outputs}{post_map_expr};
  return {result};
}}"""


def _user_type(dtype: DType) -> str:
    return f"dialect::{_CLASSES[dtype.char]}" if dtype.char in _CLASSES else c_type(dtype)


def user_kernel_source(form: Form) -> str:
    return _UserWriter(form).source()


def _is_built_in(name: str) -> bool:
    return name in dialect.own_headers() or name in _BUILT_IN_HEADERS


def _without_built_ins(text: str) -> str:
    return dialect.INCLUDE.sub(lambda found: "" if _is_built_in(found[1]) else found[0], text)


def _other_headers(op: UserOp) -> list[str]:
    named = [name for text in op.sections.values() for name in dialect.INCLUDE.findall(text)]
    return [name for name in dict.fromkeys(named) if not _is_built_in(name)]


def user_options(op: UserOp) -> tuple[str, ...]:
    options = (_IGNORE_UNUSED, *dialect.split_options(op.setup.options)[1])
    if not _other_headers(op):
        return options
    # A header can change without the source changing, so no other process may use this kernel.
    return *options, *dialect.options_for_cudas_headers(), f"-DXP_PROCESS={_PROCESS}"


class _UserWriter(Writer):
    """The user's code goes in a namespace of its own, where its names cannot clash with ours."""

    _op: UserOp
    _unread_outputs: Iterator[Parameter]

    def _operation(self, op: Op, positions: tuple[int, ...]) -> None:
        if op is USER_OUTPUT:
            parameter = next(self._unread_outputs)
            self._define(c_type(parameter.dtype), f"dialect::as_stored(user_{parameter.name})")
            return
        if not isinstance(op, UserOp):
            super()._operation(op, positions)
            return
        self._op = op
        remaining = iter(positions)

        def shape(rank: int) -> str:
            count, *extents = [f"v{next(remaining)}" for _ in range(rank + 1)]
            return f"{{{count}, {{{', '.join(extents)}}}}}"

        arguments = []
        for parameter in op.parameters:
            element, value = _user_type(parameter.dtype), next(remaining)
            if parameter.raw_rank is not None:
                arguments.append(f"{{({element}*)v{value}, {shape(parameter.raw_rank)}}}")
                continue
            self._body.append(
                f"{element} user_{parameter.name} = {self._value(value, c_type(parameter.dtype))};"
            )
            arguments.append(f"user_{parameter.name}")
        outputs = [p for p in op.parameters if p.is_output and p.raw_rank is None]
        self._unread_outputs = iter(outputs)
        if op.reduction is not None:
            *counters, in_size, out_size = [f"v{position}" for position in remaining]
            arguments += [*counters, f"{{{in_size}}}", f"{{{out_size}}}"]
            self._define("user::_type_reduce", f"user::_mapped({', '.join(arguments)})")
            return
        i, rank = f"v{next(remaining)}", op.setup.rank
        indexer = f"{{v{next(remaining)}}}" if rank is None else f"{{{shape(rank)}, {i}}}"
        self._body.append(f"user::_operation({', '.join(arguments)}, {i}, {indexer});")
        self._define("bool", "true")

    def _consume(self, consumer: Consumer) -> list[str]:
        self._keep("first", f"v{self._form.results[0]}", "user::_type_reduce")
        self._keep("second", "0", "i32")
        count = len(self._scalar_fields)
        sizes = f"{{a.s{count - 2}}}, {{a.s{count - 1}}}"  # they are the last two scalars
        return [
            "typedef user::_Reducer Reducer;",
            f"#define FINISH(state) dialect::as_stored(user::_finished(state, {sizes}))",
            *self._target(consumer),
        ]

    def _headers(self) -> str:
        op = self._op
        # The markers make the compiler's messages count the user's own lines.
        code = {
            name: f'\n#line 1 "{name}"\n{_without_built_ins(text)}\n#line 1 "generated"\n'
            for name, text in op.sections.items()
        }
        names = [*[(dtype.name, dtype) for dtype in ALL if dtype.kind != "b"], *op.placeholders]
        macros = dialect.split_options(op.setup.options)[0]
        defined = _MACRO.findall("\n".join([*macros, *op.sections.values()]))
        lines = [
            # Outside any namespace. Their guards then make the user's own line do nothing.
            *[f'#if __has_include("{x}")\n#include "{x}"\n#endif' for x in _other_headers(op)],
            headers(*self._header_names(), "user"),
            "namespace dialect::user {",
            *[f"typedef {_user_type(dtype)} {name};" for name, dtype in names],
            *[f"#undef {name}" for name in _CONSTANT.findall("\n".join(op.sections.values()))],
            *macros,
            code["preamble"],
            _elementwise(op, code) if op.reduction is None else _reduction(op, code, *op.reduction),
            "}",
            "namespace user = dialect::user;",
            # The rest is ours again, and so are the macros.
            *[f"#undef {name}" for name in defined],
            *re.findall(r"^#define .*", header("types"), re.MULTILINE),
        ]
        return "\n".join(lines)


def _elementwise(op: UserOp, code: dict[str, str]) -> str:
    rank = op.setup.rank
    looped = [] if rank is None else [p.name for p in op.parameters if p.raw_rank is None]
    return _ELEMENTWISE.format(
        parameters=", ".join(map(_declaration, op.parameters)),
        indexer="const Extent" if rank is None else f"CIndexer<{rank}>",
        shapes=" ".join(f"const CShape<{rank}> _raw_{name} = _ind;" for name in looped),
        is_in_loop=_IS_IN_LOOP if op.setup.block_size else "true",
        **{"loop_prep": "", "after_loop": "", **code},
    )


def _reduction(
    op: UserOp, code: dict[str, str], outputs: tuple[Parameter, ...], chosen: int
) -> str:
    if not op.sections["reduce_type"]:
        code["reduce_type"] = _user_type(outputs[0].dtype)
    counters = ["const ptrdiff_t _i", "const ptrdiff_t _J"] * op.setup.counts
    return _REDUCTION.format(
        parameters=", ".join([*map(_declaration, op.parameters), *counters]),
        positions="const ptrdiff_t _j = _J * _out_ind.size() + _i;" * op.setup.counts,
        outputs=" ".join(f"{_user_type(p.dtype)} {p.name} = {{}};" for p in outputs),
        result=outputs[chosen].name,
        **code,
    )


def _declaration(parameter: Parameter) -> str:
    qualifier, element = "" if parameter.is_output else "const ", _user_type(parameter.dtype)
    if parameter.raw_rank is not None:
        return f"{qualifier}CArray<{element}, {parameter.raw_rank}> {parameter.name}"
    return f"{qualifier}{element}& {parameter.name}"
