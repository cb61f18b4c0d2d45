"""The table of operations and their dtypes, from which the tape and the interpreter are made."""

import re
from functools import cache
from itertools import product
from typing import Any

import numpy as np

from xp_cuda._backends.cuda.runtime.compiler import headers, optional_ops
from xp_cuda._core.dtypes import ALL, BOOL, INT64, UINT64, DType, kind_of
from xp_cuda._engine import BFLOAT16_STAND_IN, DTYPES, Op, op_of


@cache
def all_loops() -> tuple[Op, ...]:
    ops = [op_of("cast", (source,), target) for source, target in product(DTYPES, DTYPES)]
    ops += [op_of("position", (index, INT64, INT64), INT64) for index in (INT64, UINT64)]
    ops += _ufunc_loops()
    ops += [op for dtype in DTYPES for op in _other_loops(dtype)]
    return tuple(dict.fromkeys(ops))


def is_reduction(op: Op) -> bool:
    return op.name.startswith("Reduce_")


def _ufunc_loops() -> list[Op]:
    """Return those loops of NumPy's ufuncs that the headers define."""
    text = headers("real", "complex")
    defined = {*re.findall(r"(?:op_|^[A-Z_]+\()(\w+)", text, re.MULTILINE), *optional_ops()}
    by_letter: dict[str, DType] = {dtype.char: dtype for dtype in ALL}
    by_letter["E"] = BFLOAT16_STAND_IN
    found = []
    for name in sorted(defined):
        ufunc: Any = vars(np).get(name)
        if isinstance(ufunc, np.ufunc) and ufunc.__name__ == name and ufunc.nout == 1:
            # Sorted, so that what was built under one NumPy is found under another.
            loops = [x.replace("q", INT64.char).replace("Q", UINT64.char) for x in ufunc.types]
            loops += [x.replace("e", "E") for x in loops if "e" in x]  # as float16, so bfloat16
            for letters in sorted(x.replace("->", "") for x in loops):
                if set(letters) <= by_letter.keys():
                    *inputs, output = [by_letter[letter] for letter in letters]
                    found.append(op_of(name, tuple(inputs), output))
    return found


def _other_loops(dtype: DType) -> list[Op]:
    reductions = ["add", "maximum", "minimum", "multiply"]
    reductions += {
        "b": ["logical_and", "logical_or"],
        "c": ["mean"],
        "f": ["mean", "variance"],
    }.get(kind_of(dtype), [])
    return [
        op_of("where", (BOOL, dtype, dtype), dtype),
        op_of("load", (dtype, INT64), dtype),
        *[op_of(f"search_{side}", (dtype, INT64, dtype), INT64) for side in ("left", "right")],
        *[op_of(f"Reduce_{name}", (dtype,), dtype) for name in reductions],
        *[op_of(f"Reduce_{name}", (dtype,), INT64) for name in ("argmax", "argmin")],
    ]
