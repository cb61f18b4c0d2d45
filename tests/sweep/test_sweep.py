"""A seeded sample of the sweep. `python -m tests.sweep` runs the whole."""

import itertools

import pytest

from tests.oracle import run_python
from tests.sweep.kernels import FORMS, all_pairs


def sweep(*options):
    return run_python("-m", "tests.sweep", "--jobs=1", *options)


@pytest.mark.parametrize(("seed", "architecture"), [(0, "sm_75"), (1, "sm_90"), (2, "sm_120")])
def test_a_sample_compiles(seed, architecture):
    run = sweep("--sample=50", f"--seed={seed}", f"--architecture={architecture}")
    assert not run.returncode and "50 of 50" in run.stdout, run.stdout + run.stderr


def test_pairs_of_integer_divisions_compile():
    division = "(floor_divide|remainder|fmod)"
    run = sweep(rf"--only={division}\({division}\(u?int64")
    assert not run.returncode and "36 of 36" in run.stdout, run.stdout + run.stderr


def test_a_kernel_over_the_limit_is_named():
    run = sweep("--sample=1", "--limit=0.001", "--only=sin.cos")
    assert run.returncode == 1 and "over the limit: " in run.stdout and "sin(cos" in run.stdout


def test_each_operation_meets_each_form():
    met = {(op.name, pair.form) for pair in all_pairs() for op in pair[:2]}
    names = {name for name, _ in met if not name.startswith("special")}
    assert met >= set(itertools.product(names, FORMS))
