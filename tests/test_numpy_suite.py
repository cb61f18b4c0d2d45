"""The runner of NumPy's own tests, and the limits on what its rules may explain."""

import importlib
import json

import numpy as np
import pytest

import xp_cuda as xp
from conformance import numpy_assertions
from tests.oracle import ROOT, run_python


def test_a_part_of_numpys_own_suite(tmp_path):
    pytest.importorskip("hypothesis")
    output, dump = tmp_path / "results.json", tmp_path / "tests.tsv"
    arguments = ["--device=cpu", "--quick", f"--output={output}", f"--dump={dump}"]
    result = run_python(ROOT / "conformance" / "numpy_suite.py", *arguments)
    assert result.returncode == 0, result.stdout + result.stderr
    counts = json.loads(output.read_text("utf-8"))["counts"]
    assert counts["passed"] > 50
    assert len(dump.read_text("utf-8").splitlines()) == sum(counts.values())


@pytest.mark.parametrize(
    ("test", "error", "explained"),
    [
        ("test_a", "TypeError: xp_cuda does not support dtype object", True),
        ("test_a", "WrongValue: 1 is not 2, and xp_cuda does not support dtype object", False),
        ("test_subclass", "AssertionError:", True),
        ("test_subclass", "WrongValue: 1 is not 2", False),
        ("test_subclass", "Failed: Timeout (>60.0s) from pytest-timeout.", False),
        ("test_subclass", "", False),
        ("test_a", "AssertionError:", False),
    ],
)
def test_no_rule_hides_a_wrong_value_or_a_crash(test, error, explained, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "conformance")
    kind_of = importlib.import_module("numpy_suite").kind_of
    notes = {"error": error, "statement": "assert a == b"}
    assert bool(kind_of(f"lib.tests.test_any::{test}", notes)) == explained


def test_a_missing_warning_is_excused_but_not_a_wrong_value_beside_it():
    warns = numpy_assertions.excusing(pytest.warns)
    compare = numpy_assertions.comparing(np.testing.assert_equal)
    numpy_assertions.notes.clear()
    with warns(RuntimeWarning):
        compare(xp.ones(2) / 0, np.inf)
    assert "DID NOT WARN" in numpy_assertions.notes["excused"]
    with pytest.raises(numpy_assertions.WrongValue), warns(RuntimeWarning):
        compare(xp.ones(2) / 0, 1)
