"""The command line, the conformance runner, and the examples in the docs."""

import doctest
import importlib.util
import json
import re
from importlib.metadata import entry_points

import pytest

import xp_cuda as xp
from tests.oracle import ROOT, run_python
from xp_cuda.__main__ import main
from xp_cuda._backends.cuda.runtime import tiers
from xp_cuda._core.device import backend_for

LIBRARIES_PAGE = ROOT / "docs" / "libraries.md"


def test_demo():
    result = run_python("-m", "xp_cuda", "demo")
    assert (result.returncode, result.stderr) == (0, "")
    assert f"device {xp.ones(1).device}" in result.stdout
    assert result.stdout.count(" yes\n") == 3
    assert ("slower than NumPy" in result.stdout) == (xp.ones(1).device == "cpu")


def test_version(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["--version"])
    assert capsys.readouterr().out == f"xp_cuda {xp.__version__}\n"


@pytest.mark.parametrize("command", [["demo"], ["run", "-m", "this"]])
def test_a_bad_device_is_one_line(command):
    result = run_python("-m", "xp_cuda", *command, XP_CUDA_DEVICE="gpu")
    (line,) = result.stderr.splitlines()
    assert result.returncode == 1 and line.startswith("error: XP_CUDA_DEVICE: unknown device")


def test_the_cpu_device_needs_nothing_of_cuda_on_other_platforms():
    program = """if True:
        import sys, xp_cuda as xp
        from xp_cuda.__main__ import main
        import sysconfig; sysconfig.get_paths()
        sys.platform = "darwin"
        sys.modules.update(dict.fromkeys(["cuda", "nvmath"]))
        main(["info"])
        print(xp.cuda.device_count(), xp.from_dlpack(xp.linalg.inv(xp.eye(2))).sum())"""
    result = run_python("-c", program, XP_CUDA_DEVICE=None)
    assert "only on Linux" in result.stdout and result.stdout.endswith("cpu\n0 2.0\n"), (
        result.stderr
    )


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


@pytest.mark.parametrize("library", ["scipy", "scikit-learn", "array-api-extra"])
def test_a_part_of_a_librarys_own_suite(library, tmp_path):
    output = tmp_path / "results.json"
    arguments = [library, "--device=cpu", "--quick", f"--output={output}"]
    result = run_python(ROOT / "conformance" / "libraries.py", *arguments)
    if "run: pip install" in result.stderr:
        pytest.skip(f"needs a pinned version of {library}")
    assert result.returncode == 0, result.stdout + result.stderr
    assert json.loads(output.read_text("utf-8"))["counts"]["passed"] > 50


def library_examples():
    for section in LIBRARIES_PAGE.read_text("utf-8").split("\n## "):
        if ">>>" in section:
            yield pytest.param(section, id=section.partition("\n")[0])


@pytest.mark.parametrize("section", list(library_examples()))
def test_examples_with_other_libraries(section, tmp_path):
    """Each has an interpreter of its own, because SciPy reads its switch when it is imported."""
    for name in re.findall(r">>> (?:import|from) (\w+)", section):
        if not importlib.util.find_spec(name):
            pytest.skip(f"needs {name}")
    if "array.backend" in section and not entry_points(group="dask.sizeof", name="xp_cuda"):
        pytest.skip("xp_cuda is not installed")
    (tmp_path / "example.txt").write_text(section.replace("```", "\n"), "utf-8")
    result = run_python("-W", "error", "-m", "doctest", tmp_path / "example.txt")
    assert result.returncode == 0, result.stdout + result.stderr


def pages():
    for page in [ROOT / "README.md", *sorted(set(ROOT.glob("docs/*.md")) - {LIBRARIES_PAGE})]:
        needs_gpu = "The examples on this page need a GPU." in page.read_text("utf-8")
        yield pytest.param(page, id=page.name, marks=[pytest.mark.gpu] * needs_gpu)


@pytest.mark.parametrize("page", list(pages()))
def test_examples_in_the_docs(page):
    if xp.Device().type == "cuda":  # as in a new process, which plans each new expression
        backend_for(None).runtime.context.looks_left = tiers._LOOKS
    text = page.read_text("utf-8").replace("```", "\n")
    examples = doctest.DocTestParser().get_doctest(text, {}, page.name, str(page), 0)
    assert not doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples).failed
