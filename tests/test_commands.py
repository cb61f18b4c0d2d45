"""The command line, the conformance runner, and the examples in the docs."""

import doctest

import pytest

import xp_cuda as xp
from tests.oracle import ROOT, run_python


def test_demo():
    result = run_python("-m", "xp_cuda", "demo")
    assert (result.returncode, result.stderr) == (0, "")
    assert f"device {xp.ones(1).device}" in result.stdout
    assert result.stdout.count(" yes\n") == 3


def test_info_names_the_fix_for_a_missing_gpu():
    result = run_python("-m", "xp_cuda", "info", CUDA_VISIBLE_DEVICES="", XP_CUDA_DEVICE=None)
    assert (result.returncode, result.stderr) == (0, "")
    assert "install NVIDIA driver" in result.stdout


def test_show_config(capsys):
    xp.show_config()
    lines = capsys.readouterr().out.splitlines()
    assert lines[0].split() == ["xp_cuda", xp.__version__]
    assert lines[-1].split() == ["default", "device", str(xp.ones(1).device)]


def test_the_conformance_runner_says_how_to_get_the_suite(tmp_path):
    result = run_python(ROOT / "conformance" / "array_api.py", tmp_path)
    assert result.returncode and "data-apis/array-api-tests" in result.stderr


def pages():
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]:
        needs_gpu = "The examples on this page need a GPU." in page.read_text("utf-8")
        yield pytest.param(page, id=page.name, marks=[pytest.mark.gpu] * needs_gpu)


@pytest.mark.parametrize("page", list(pages()))
def test_examples_in_the_docs(page):
    text = page.read_text("utf-8").replace("```", "\n")
    examples = doctest.DocTestParser().get_doctest(text, {}, page.name, str(page), 0)
    assert not doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples).failed
