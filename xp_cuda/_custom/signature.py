"""Parameter lists such as "raw T x, float32 y", and the dtypes that a call gives them."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from xp_cuda._core import dtypes
from xp_cuda._core.convert import common_dtype
from xp_cuda._core.dtypes import SCALAR_TYPES, WEAK_TYPES, DType

_TYPE_NAMES = frozenset({*(dtype.name for dtype in dtypes.ALL), "bfloat16", "bool_"})
_RESERVED = ("i", "_ind", "_in_ind", "_out_ind")
_MISSING_COMMA = "Is a comma missing, perhaps between two string arguments?"


class Declared(NamedTuple):
    name: str
    type: str  # a dtype's name, or a one-letter placeholder
    is_raw: bool
    is_output: bool


def _problem_with(words: list[str], taken: list[Declared]) -> str | None:
    if len(words) > 2:
        return f"expected '[raw] type name'. {_MISSING_COMMA}"
    if len(words) < 2:
        return "expected '[raw] type name'"
    kind, name = words
    if kind not in _TYPE_NAMES and not re.fullmatch("[A-Za-z]", kind):
        return f"{kind!r} is neither a dtype, such as float32, nor a one-letter placeholder"
    if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
        return f"{name!r} is not a valid name. {_MISSING_COMMA}"
    if name in _RESERVED:
        return f"the name {name!r} is reserved"
    if name in [other.name for other in taken]:
        return f"the name {name!r} is used twice"
    return None


def parse(in_params: str, out_params: str) -> list[Declared]:
    declared: list[Declared] = []
    for label, text in (("in_params", in_params), ("out_params", out_params)):
        if not isinstance(text, str):
            raise TypeError(f"{label} must be a string, not {type(text).__name__}")
        for number, item in enumerate(text.split(",") if text.strip() else (), 1):
            words = item.split()
            is_raw = words[:1] == ["raw"]
            if problem := _problem_with(words[is_raw:], declared):
                raise ValueError(f"{label}, parameter {number} ({item.strip()!r}): {problem}")
            declared.append(Declared(words[-1], words[-2], is_raw, label == "out_params"))
    if not declared:
        raise ValueError("a kernel needs at least one parameter")
    return declared


def require_code(**sections: Any) -> None:
    """Refuse a missing piece of code, which most often means that two strings ran together."""
    for label, text in sections.items():
        if not isinstance(text, str):
            raise TypeError(f"{label} is missing or is not a string. {_MISSING_COMMA}")


def strings(label: str, values: Sequence[str] | None) -> tuple[str, ...]:
    if isinstance(values, str) or not all(isinstance(value, str) for value in values or ()):
        raise TypeError(f"{label} must be a tuple of strings, not {values!r}")
    return tuple(values or ())


def resolve(declared: Sequence[Declared], args: Sequence[Any]) -> dict[str, DType]:
    """Return the dtype of each type name. An output decides a placeholder; inputs are promoted."""
    resolved = {}
    for name in dict.fromkeys(parameter.type for parameter in declared):
        given = [(p, arg) for p, arg in zip(declared, args, strict=False) if p.type == name]
        outputs = [arg.dtype for parameter, arg in given if parameter.is_output]
        if name in _TYPE_NAMES:
            dtype = dtypes.as_dtype(name)
        elif given:
            dtype = outputs[0] if outputs else common_dtype([arg for _, arg in given])
        else:
            raise TypeError(f"nothing decides the type {name}: pass the output that has it")
        for parameter, arg in given:
            own = np.result_type(dtype, arg) if type(arg) in WEAK_TYPES else common_dtype([arg])
            if isinstance(arg, np.integer) and dtype.kind == "u" and arg >= 0:
                continue
            exact = parameter.is_output or (parameter.is_raw and type(arg) not in SCALAR_TYPES)
            if not np.can_cast(own, dtype, "no" if exact else "same_kind"):
                raise TypeError(f"argument {parameter.name!r} must be {dtype}, not {own}")
        resolved[name] = dtype
    return resolved
