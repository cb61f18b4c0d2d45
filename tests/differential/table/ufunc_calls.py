"""A plain call of each ufunc, in one kind of dtype. Tests of the scalar math try the others."""

import numpy as np

import xp_cuda as xp
from tests.differential.case import Case


def _case(ufunc):
    kinds = "f" if any(loop.startswith("d" * ufunc.nin) for loop in ufunc.types) else "i"
    # The special inputs reach the few values on which the Array API standard and NumPy disagree.
    special = ufunc.__name__ not in ("floor_divide", "power")
    return Case(
        f"np.{ufunc.__name__}({', '.join('ab'[: ufunc.nin])})", kinds=kinds, special=special
    )


_SHARED = [getattr(np, name) for name in xp.__all__ if hasattr(np, name)]
_UFUNCS = {x.__name__: x for x in _SHARED if isinstance(x, np.ufunc) and x.signature is None}

CASES = [_case(ufunc) for _, ufunc in sorted(_UFUNCS.items())]
