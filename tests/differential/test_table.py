"""Runs each row of table/ against NumPy."""

import warnings

import numpy as np
import pytest

from tests.differential.case import all_cases
from tests.oracle import check, sample

DTYPES = ["bool", "uint8", "int64", "float16", "float32", "float64", "complex128"]
SPECIAL = [[np.nan, 1.5, -np.inf, 5e-324], [0.0, np.inf, 2.0, -1e-310], [-3.0, 0.25, 1.0, 4.0]]

# A shape, and the view of it that the call is given.
ARRANGEMENTS = {
    "matrix": ((3, 4), lambda x: x),
    "vector": ((6,), lambda x: x),
    "reversed": ((5, 8), lambda x: x[::-1, ::-2]),
    "fortran": ((4, 1, 3), lambda x: x.T),
    "0-d": ((), lambda x: x),
    "empty": ((0, 3), lambda x: x),
}


def inputs_for(case):
    """Yield (label, a, b, view): every dtype as a matrix, and one dtype in every arrangement."""
    dtypes = [dtype for dtype in DTYPES if np.dtype(dtype).kind in case.kinds]
    main = "float64" if "float64" in dtypes else dtypes[-1]
    for name, (shape, view) in ARRANGEMENTS.items():
        if case.empty or name != "empty":
            for dtype in dtypes if name == "matrix" else [main]:
                yield f"{name} {dtype}", sample(shape, dtype), sample(shape, dtype, 1), view
    if case.special and main == "float64":
        special = np.array(SPECIAL)
        yield "special matrix", special, special[::-1], lambda x: x
        yield "special vector", special.ravel(), special.ravel()[::-1], lambda x: x


@pytest.mark.parametrize("case", all_cases(), ids=lambda case: case.source)
def test_matches_numpy(case):
    succeeded = False
    for label, *arrays, view in inputs_for(case):

        def program(np, a, b, i, view=view):
            with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
                return eval(case.source, {"np": np, "a": view(a), "b": view(b), "i": i})

        print(label)
        succeeded |= check(program, *arrays, np.array([0, -1, 0]), ulps=case.ulps, scale=1)
    assert succeeded, "NumPy refused every input"
