"""What the table owes each name: a row if it is a drop-in, and an aliased `out=` if it has one."""

import functools
import inspect
import warnings
from collections import defaultdict
from operator import attrgetter

import numpy as np
import pytest

import xp_cuda as xp
from tests.differential.case import Case, all_cases
from tests.differential.running import inputs_for, program_of, replaced
from tests.oracle import agree
from xp_cuda._migration.coverage import Status, coverage


def names_run_by(case, arrays, view):
    """Return the attributes that a row reads and the functions it calls, or none if NumPy fails."""
    names = set()

    def record(owner, name, path, called):
        value = getattr(owner, name)
        if called or not callable(value):
            names.add(
                f"{type(owner).__name__}.{name}" if type(owner) in (np.ndarray, np.ufunc) else path
            )
        return value

    try:
        with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
            program_of(case, view, hook=record)(np, *map(np.array, arrays))
    except Exception:  # `test_matches_numpy` judges the error
        return set()
    return names - {None}


@functools.cache
def runs_by_name():
    """Map each name to the rows and inputs on which `test_matches_numpy` compares its results."""
    runs = defaultdict(list)
    for case in all_cases():
        for _, arrays, view in inputs_for(case):
            for name in names_run_by(case, arrays, view):
                runs[identity(name)].append((case, arrays, view))
    return runs


def identity(name):
    """Return a key shared by names that, in both libraries, are one function: `abs`, `absolute`."""
    entry = coverage().get(name)
    present = entry and not entry.status.at_least(Status.HOST_FALLBACK)
    if (
        present
        and entry.kind in ("function", "ufunc")
        and not name.startswith(("ndarray", "ufunc"))
    ):
        return attrgetter(name)(np), attrgetter(name)(xp)
    return name


def test_a_name_counts_only_if_it_is_run():
    def names(source):
        _, arrays, view = next(inputs_for(Case(source)))
        return names_run_by(Case(source), arrays, view)

    assert names("np.linalg.norm(a.T).item(), np.sum, 0 and np.max(a)") >= {
        "linalg.norm",
        "ndarray.T",
    }
    assert names("np.add.reduce(a), np.sum, a.std, 0 and np.max(a)") == {"ufunc.reduce"}
    assert names("np.sum(a), np.sum(a, 7)") == set()


def test_every_drop_in_has_a_row():
    # The scanner passes calls that avoid a gap in a signature, so such names need a row too.
    claimed = [
        name
        for name, entry in coverage().items()
        if entry.status is Status.DROP_IN or (entry.status is Status.DIFFERS and not entry.notes)
    ]
    missing = [name for name in claimed if identity(name) not in runs_by_name()]
    assert not missing, f"Add a row to table/, or a note to notes.toml, for: {' '.join(missing)}"


def names_with_out():
    names = {}
    for name, entry in coverage().items():
        ours = entry.status in (Status.DROP_IN, Status.DIFFERS)
        if (
            ours
            and entry.kind in ("function", "ufunc")
            and not name.startswith(("ndarray.", "random."))
        ):
            signatures = [inspect.signature(attrgetter(name)(library)) for library in (np, xp)]
            if all("out" in signature.parameters for signature in signatures):
                names.setdefault(identity(name), name)
    return list(names.values())


def overlapping(x, result, shift):
    """Return a copy of `x`, and an array like `result` that starts `shift` elements into it."""
    start = shift * result.itemsize
    memory = xp.zeros(max(x.nbytes, start + result.nbytes), "uint8")
    copy = memory[: x.nbytes].view(x.dtype).reshape(x.shape)
    copy[...] = x
    return copy, memory[start : start + result.nbytes].view(result.dtype).reshape(result.shape)


def call_with_aliased_output(function, args, kwargs, shift):
    """Return the result of a call whose output overlaps its first array, or None if none can."""
    operands = []
    replaced(operands.append, (args, kwargs))
    if not operands or {"out", "where"} & {
        *inspect.signature(function).bind(*args, **kwargs).arguments,
        *kwargs,
    }:
        return None
    result = function(*args, **kwargs)
    first, *others = result if isinstance(result, tuple) else [result]
    if not first.size or operands[0].nbytes <= first.itemsize:
        return None
    copy, out = overlapping(operands[0], first, shift)
    args, kwargs = replaced(lambda x: copy if x is operands[0] else x, (args, kwargs))
    outs = (out, *map(xp.empty_like, others))
    returned = function(*args, **kwargs, out=outs if others else out)
    assert (returned[0] if others else returned) is out
    return returned


@pytest.mark.parametrize("shift", [0, 1])
@pytest.mark.parametrize("name", names_with_out())
def test_an_output_may_alias_an_input(name, shift):
    aliased = []

    def around(path, function, args, kwargs):
        method = "ufunc." + path.rpartition(".")[2] if path not in coverage() else None
        if not aliased and identity(method or path) == identity(name):
            result = call_with_aliased_output(function, args, kwargs, shift)
            if result is not None:
                aliased.append(result)
                return result
        return function(*args, **kwargs)

    for case, arrays, view in runs_by_name().get(identity(name), []):
        agree(program_of(case, view, around=around), *arrays, ulps=case.ulps, scale=1)
        if aliased:
            return
    pytest.fail(f"No row calls {name} on an array without `out=`")
