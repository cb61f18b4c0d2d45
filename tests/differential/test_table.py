"""Runs each row of table/ against NumPy: as written, and through NumPy's dispatch."""

import contextlib
from operator import attrgetter

import numpy as np
import pytest

import xp_cuda as xp
from tests.differential.case import all_cases
from tests.differential.running import inputs_for, program_of, replaced
from tests.oracle import check

each_case = pytest.mark.parametrize("case", all_cases(), ids=lambda case: case.source)


def check_every_input(case, around=None):
    succeeded = False
    for label, arrays, view in inputs_for(case):
        print(label)
        succeeded |= check(program_of(case, view, around=around), *arrays, ulps=case.ulps, scale=1)
    assert succeeded, "NumPy refused every input"


@each_case
def test_matches_numpy(case):
    check_every_input(case)


class Probe:
    """Stands in for an array, and notes which of NumPy's functions is handed to it."""

    def __init__(self):
        self.offered = []

    def __array_function__(self, function, *_):
        self.offered.append(function)

    def __array_ufunc__(self, ufunc, method, *_, **__):
        self.offered.append(ufunc if method == "__call__" else getattr(ufunc, method))


def dispatches(function, args, kwargs):
    owner = getattr(function, "__self__", function)
    if not isinstance(owner, np.ufunc | type(np.concatenate)):
        return False
    probe = Probe()
    args, kwargs = replaced(lambda _: probe, (args, kwargs))
    # Where NumPy does not dispatch on these arguments, it goes on to treat the probe as data.
    with contextlib.suppress(Exception):
        function(*args, **kwargs)
    return probe.offered[:1] == [function]


def through_numpy(path, ours, args, kwargs):
    theirs = attrgetter(path)(np)
    return (theirs if dispatches(theirs, args, kwargs) else ours)(*args, **kwargs)


@each_case
def test_matches_numpy_through_dispatch(case):
    check_every_input(case, through_numpy)


def test_dispatch_is_recognised():
    a = xp.ones(3)
    assert dispatches(np.sum, (a,), {}) and dispatches(np.stack, ([a, a],), {})
    assert dispatches(np.add, (1, a), {}) and dispatches(np.add.reduce, (a,), {})
    assert dispatches(np.linalg.norm, (), {"x": a})
    assert not dispatches(np.asarray, (a,), {}) and not dispatches(np.add, (1, 2), {})
    assert not dispatches(np.take, ([1, 2], a), {})
