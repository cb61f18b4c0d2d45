"""A test that hangs must say where, and let the rest of the suite run."""

import pytest

from tests import oracle

HANGING = """
import ctypes

def test_stuck():
    ctypes.PyDLL(None).sleep(100)  # holds the GIL

def test_next():
    pass
"""


def test_a_stuck_test_prints_its_stack_and_the_others_run(tmp_path):
    (tmp_path / "test_hanging.py").write_text(HANGING)
    options = ["-c", oracle.ROOT / "pyproject.toml", "-o", "faulthandler_timeout=1", "-n1"]
    run = oracle.run_python("-m", "pytest", "-p", "no:cacheprovider", *options, tmp_path)
    assert "line 5 in test_stuck" in run.stderr and "1 failed, 1 passed" in run.stdout


def test_a_stuck_child_prints_its_stack(monkeypatch):
    monkeypatch.setattr(oracle, "CHILD_SECONDS", 3)
    with pytest.raises(pytest.fail.Exception, match="line 2 in <module>"):
        oracle.run_python("-c", "import time\ntime.sleep(100)")
