"""A pytest plugin that gives CuPy's tests xp_cuda for `cupy`, and notes how each fails."""

import random
import re
from collections import defaultdict
from collections.abc import Generator
from pathlib import Path
from typing import Any

import numpy as np
import pytest

import xp_cuda as xp
from conformance import cupy_stand_in, numpy_plugin
from conformance.crashes import exit_if_crashed
from conformance.numpy_assertions import comparing, notes
from xp_cuda._engine import SETTINGS

_COMPARISONS = (
    "assert_allclose", "assert_array_almost_equal", "assert_array_almost_equal_nulp",
    "assert_array_equal", "assert_array_less", "assert_array_max_ulp", "assert_equal",
)  # fmt: skip
_TRACEBACK = re.compile(r"^Traceback \(most.*\n|^  .*\n", re.MULTILINE)
_NO_GPU = re.compile("needs a GPU|no NVIDIA driver|is no GPU|InsufficientDriver|on the cpu device")

xp.stand_in_for_cupy()  # now, since the checkout's filters of warnings name classes of `cupy`


def pytest_addoption(parser: pytest.Parser) -> None:
    numpy_plugin.pytest_addoption(parser)
    parser.addoption("--sample", type=int)
    parser.addoption("--seed", type=int)
    parser.addoption("--simulate", action="store_true")


def pytest_configure(config: pytest.Config) -> None:
    if config.option.simulate:
        from tests.simulator import Simulator

        builds = Path(__file__).parents[1] / ".pytest_cache/d/simulator"
        Simulator(builds).install(pytest.MonkeyPatch())
        SETTINGS.tape, SETTINGS.tier = False, "compiled"  # the others take minutes to build
    cupy_stand_in.install(config.rootpath)
    for name in _COMPARISONS:
        setattr(np.testing, name, comparing(getattr(np.testing, name)))


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Function]) -> None:
    if most := config.option.sample:
        cases = defaultdict(list)
        for item in items:
            # CuPy's `parameterize` makes a class for each case of a unittest.TestCase.
            cases[re.sub(r"_param_\d+_.*(?=::)|\[.*", "", item.nodeid, flags=re.DOTALL)].append(
                item
            )
        chosen = set()
        for test, group in cases.items():
            count = min(most, len(group))
            for item in random.Random(f"{config.option.seed} {test}").sample(group, count):
                item.user_properties.append(("stands for", len(group) / count))
                chosen.add(item)
        items[:] = [item for item in items if item in chosen]
    numpy_plugin.skip_some(config, items, "CuPy")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol() -> Generator[None, Any, Any]:
    notes.clear()
    np.random.seed(0)
    xp.random.seed(0)
    try:
        return (yield)
    finally:
        exit_if_crashed()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call() -> Generator[None, Any, Any]:
    before = xp.transfer_counts()
    try:
        return (yield)
    finally:
        if xp.transfer_counts() != before:
            notes["host"] = "yes"


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(
    item: pytest.Function, call: pytest.CallInfo[None]
) -> Generator[None, Any, Any]:
    if call.when == "teardown":
        item.user_properties += notes.items()
    report = yield  # which gives a unittest.TestCase's failure to `call`
    if call.excinfo and report.failed and "error" not in notes:
        _note(call.excinfo.value)
    return report


def _note(error: BaseException) -> None:
    if str(error).startswith("Parameterized test failed") and error.__context__:
        error = error.__context__
    # CuPy's decorators quote the tracebacks of both libraries.
    text = _TRACEBACK.sub("", f"{error}\n") if "Traceback" in str(error) else str(error)
    notes["error"] = f"{type(error).__name__}: {' '.join(text[:600].split())}"
    notes["place"], notes["statement"] = numpy_plugin.statement(error, "*/cupy*_tests/*")
    if xp.Device() == "cpu" and _NO_GPU.search(text):
        notes["needs a GPU"] = "yes"
