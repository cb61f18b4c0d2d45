"""`python -m xp_cuda run`, with plain Python as the oracle."""

import importlib.util
import os
import textwrap
import zipapp
from pathlib import Path

import pytest

import xp_cuda as xp
from tests.oracle import ROOT, run_python
from xp_cuda._core import forking

PROGRAMS = Path(__file__).parent / "programs"
RUN = "-m", "xp_cuda", "run"
KIND = "lambda x: x.__class__.__module__"  # `type(x)` would answer as NumPy does


def run(*arguments, **environment):
    return run_python(*RUN, *arguments, **{"XP_CUDA_TRANSFERS": None} | environment)


def printed(*arguments, **environment):
    result = run(*arguments, **environment)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout.splitlines()


def assert_as_under_python(*arguments):
    expected, found = run_python(*arguments), run(*arguments)
    assert found.stderr == expected.stderr
    assert found.stdout.splitlines() == expected.stdout.splitlines()
    assert found.returncode == expected.returncode
    return found


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(name, source):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(source).replace("KIND", KIND), "utf-8")
        return name

    return write


def test_what_we_lack_runs_on_numpy():
    assert assert_as_under_python(PROGRAMS / "everyday.py").returncode == 0


def test_libraries_take_our_arrays_scalars_and_generators():
    for name in ("h5py", "matplotlib", "pandas", "PIL", "sklearn"):
        if importlib.util.find_spec(name) is None:
            pytest.skip(f"needs {name}")
    assert assert_as_under_python(PROGRAMS / "libraries.py").returncode == 0


TENSORS = """
    import numpy as np, torch
    x, t = np.linspace(1, 2, 3), torch.ones(3)
    t[np.argmin(x)] = x[1]
    t[x > 1] += x[2]
    alias = t
    alias *= x[1]
    print(t / np.sqrt(4), np.sqrt(4) * t, t.add(x[1]), t[np.arange(2)], torch.from_numpy(x))
    print(*torch.utils.data.DataLoader([(x * i, x[i]) for i in range(3)], batch_size=3))

    class Rows(torch.utils.data.Dataset[tuple]):
        def __len__(self): return 3
        def __getitem__(self, i): return x * i, x[i]

    print(*torch.utils.data.DataLoader(Rows(), batch_size=3))
"""
IMAGES = """
    import cv2, numpy as np
    image = np.zeros((48, 64, 3), np.uint8)
    cv2.circle(image[10:], (9, 9), 5, (255, 0, 0), -1)
    print(image.sum(), cv2.cvtColor(image, cv2.COLOR_BGR2GRAY).max())
"""


@pytest.mark.parametrize(
    ("library", "script"), [("torch", TENSORS), ("cv2", IMAGES)], ids=["torch", "cv2"]
)
def test_compiled_libraries(write, library, script):
    if importlib.util.find_spec(library) is None:
        pytest.skip(f"needs {library}")
    assert assert_as_under_python(write("main.py", script)).returncode == 0


def test_only_the_users_code_gets_our_arrays(write, tmp_path, monkeypatch):
    module = """
        from numpy import *
        made, given = ones(2), KIND
    """
    for name in ("app/beside", "app/deep/below", "far/away", "app/site-packages/installed"):
        write(f"{name}.py", module)
    write("app/site-packages/named/part.py", module)
    write("app/compiled.py", f"{module}\n        if False: import numba")
    script = """
        import numpy as np
        import beside, deep.below, named.part, installed, away, compiled
        for module in (beside, deep.below, named.part, installed, away, compiled):
            print(module.made.__class__.__module__, module.given(np.ones(2)))
    """
    write("app/main.py", script)
    folders = os.environ.get("PYTHONPATH"), "far", "app/site-packages"
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(filter(None, folders)))
    for _ in ("compiled", "from the cache"):
        lines = printed("--package", "named", "app/main.py", PYTHONDONTWRITEBYTECODE=None)
        assert lines == ["xp_cuda xp_cuda"] * 3 + ["numpy numpy"] * 3
    assert list(tmp_path.glob("app/__pycache__/beside*"))
    assert run_python("app/main.py").stdout.splitlines() == ["numpy numpy"] * 6


def test_numeric_work_stays_on_the_device(write):
    script = """
        import functools, numpy as np
        from scipy import ndimage
        x = np.random.default_rng(0).random((70, 70)) + np.r_[0:70]
        steps = [np.linalg.inv(x), np.fft.fft(x), ndimage.sobel(x), np.uint8(x), x.astype(int)]
        steps += [np.add.reduce(x), functools.partial(np.dot, x)(x), np.array([[1, 2]]), x.sum()]
        print(*{str(step.device) + " " + (KIND)(step) for step in steps})
    """
    assert printed(write("main.py", script), XP_CUDA_TRANSFERS="raise") == [
        f"{xp.Device()} xp_cuda"
    ]


def test_a_long_generated_expression(write):
    script = "import numpy as np\nprint(" + " + ".join(["np.pi"] * 1200) + ")"
    assert assert_as_under_python(write("main.py", script)).returncode == 0


DESCRIBING = '''
    """The docstring."""
    from __future__ import annotations
    import sys, numpy
    size: list(range(len(sys.argv)))
    print(sys.argv, sys.path[0], __name__, __file__, __doc__, __package__, __annotations__)
    print(__spec__ and __spec__.name, sys.modules["__main__"].__dict__ is globals())
    sys.exit(3)
'''


@pytest.mark.parametrize("program", [["app/main.py"], ["app"], ["-m", "app.main"], ["-m", "app"]])
def test_arguments_names_and_status(write, program):
    write("app/main.py", DESCRIBING), write("app/__main__.py", DESCRIBING)
    found = assert_as_under_python(*program, "--profile", "-m", "--", "-h", "a b")
    assert found.returncode == 3


def test_a_zip_file(write):
    write("app/__main__.py", "import sys, numpy\nprint(sys.path[0][-7:], __file__, numpy.ones(1))")
    zipapp.create_archive("app")
    assert assert_as_under_python("app.pyz").returncode == 0


def test_a_gpu_that_is_not_there_gets_one_line(write):
    result = run(write("main.py", "import numpy\nnumpy.ones(1)"), XP_CUDA_DEVICE="cuda:99")
    (line,) = result.stderr.splitlines()
    assert line.startswith("error: ") and result.returncode == 1


@pytest.mark.parametrize(
    "failure",
    [
        "try: np.ones(3)[5]\nexcept IndexError as error: raise KeyError(1) from error",
        "import broken",
        "open('missing.txt')",
        "raise KeyboardInterrupt",
        "np.zeros('wide')",
    ],
)
def test_tracebacks(write, failure):
    write("broken.py", "def f(:\n")
    source = f"import numpy as np\ndef fail(x):\n{textwrap.indent(failure, ' ')}\n[fail][0](np)"
    assert "Traceback" in assert_as_under_python(write("main.py", source)).stderr


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ([], 2, "give a script"),
        (["missing.py"], 2, "can't open file"),
        (["-m", "missing.part"], 1, "No module named missing.part"),
        (["--package", "missing", __file__], 2, "No module named missing"),
    ],
)
def test_a_wrong_command_says_why(arguments, status, message):
    result = run(*arguments)
    assert result.returncode == status
    assert message in result.stderr and "Traceback" not in result.stderr


WORKERS = """
    import multiprocessing, sys
    import numpy as np

    table = np.arange(12.0).reshape(3, 4) * 2
    column = table[::-1, 1]

    class Result:
        def __init__(self, value): self.value = value

    def work(row):
        table[0, 1] = 7
        return Result(np.sum(row * table[1]) + column.sum()), (KIND)(np.ones(1))

    if __name__ == "__main__":
        for method in sys.argv[1:]:
            with multiprocessing.get_context(method).Pool(1) as pool:
                results = pool.map(work, table)
                print([x.value for x, _ in results], pool.map(np.sum, table), results[0][1])
            table += 1
"""


def test_workers(write):
    arguments = write("main.py", WORKERS), "fork", "fork", "spawn", "forkserver"
    expected = run_python(*arguments).stdout.replace("numpy", "xp_cuda").splitlines()
    assert printed(*arguments, PYTHONWARNINGS="ignore::DeprecationWarning") == expected


@pytest.mark.kernels
def test_a_fork_gets_the_arrays_of_a_gpu(monkeypatch):
    monkeypatch.setattr(forking.gc, "get_objects", lambda: [table, column, total])
    table = xp.arange(12.0).reshape(3, 4).T * 2
    column, total = table[::-1, 1], table.sum()
    forking._download_arrays()
    with pytest.MonkeyPatch.context() as child, xp.Device():
        child.setitem(os.environ, "XP_CUDA_DEVICE", "cuda")
        child.setattr(forking.device, "_default_backend", None)
        child.setattr(forking, "_left_behind", [])
        forking._move_to_cpu()
        table[0, 1] = -1
        assert (column + xp.ones(4)).tolist() == [15, 13, 11, 0]
        assert (total.device, float(total)) == ("cpu", 132)


def test_a_cupy_program_keeps_numpy(write):
    write("beside.py", "import numpy\nmade = numpy.ones(1)")
    script = """
        import cupy as cp, numpy as np, beside
        print(*map(KIND, [cp.ones(1), np.ones(1), beside.made]), isinstance(cp.ones(1), np.ndarray))
    """
    assert printed(write("main.py", script)) == ["xp_cuda numpy numpy False"]


def test_fast_random_draws_from_philox(write):
    script = "import numpy as np\nprint(np.random.default_rng(1).normal(size=2).tolist())"
    expected = str(xp.random.default_rng(1).normal(size=2).tolist())
    assert printed("--fast-random", write("main.py", script)) == [expected]


def test_profile_names_the_lines_that_ran_on_the_host(write):
    script = "import numpy as np\nx = np.arange(3)\nprint(x.sum())\nx.astype(str)\nexit(4)"
    result = run("--profile", write("main.py", script))
    assert (result.returncode, result.stdout) == (4, "3\n")
    table, on_cpu = result.stderr.split("Ran on the CPU")
    assert "main.py:3" in table
    assert "main.py:4: Running ndarray.astype on the host" in on_cpu


def test_the_notebook_extension(write):
    pytest.importorskip("IPython")
    write("beside.py", "import numpy\nmade = numpy.ones(1)")
    cells = [
        "import numpy as np, json",
        "%load_ext xp_cuda",
        "import beside; from numpy import ones; x = np.arange(3.0); kind = KIND",
        "print(*map(kind, [x, ones(1), beside.made]), json.dumps(x.mean()), [x.sum()])",
        "%unload_ext xp_cuda",
        "from numpy import ones; print(kind(np.ones(1)), kind(ones(1)), [x.sum()])",
    ]
    script = f"""
        from IPython import InteractiveShell
        shell = InteractiveShell.instance(ipython_dir=".")
        for cell in {cells}: shell.run_cell(cell).raise_error()
    """
    assert run_python(write("main.py", script)).stdout.splitlines() == [
        "xp_cuda xp_cuda xp_cuda 1.0 [np.float64(3.0)]",
        "numpy numpy [array(3.)]",
    ]


def test_a_notebooks_tracebacks_and_numba(write):
    pytest.importorskip("IPython")
    write("numba.py", "")
    cells = [
        "%load_ext xp_cuda",
        "import numpy as np, os; np.reshape(np.ones(2), 3)",
        "import numba",
        "print((KIND)(np.ones(1)))",
        "%unload_ext xp_cuda",
        "print(os.environ.get('XP_CUDA_TRANSFERS'))",
    ]
    script = f"""
        from IPython import InteractiveShell
        shell = InteractiveShell.instance(ipython_dir=".")
        for cell in {cells}: shell.run_cell(cell)
    """
    shown = run_python(write("main.py", script), XP_CUDA_TRANSFERS=None).stdout
    assert "cannot reshape" in shown and "forwarding" not in shown and "on_host" not in shown
    assert shown.splitlines()[-2:] == ["numpy", "None"]


def test_the_comparison_of_scripts_sees_a_difference(write):
    same = write("same.py", "import numpy as np\nx = np.arange(3) / 7\nprint(x.mean())")
    other = write("other.py", "import numpy as np\nx = np.full(2, len((KIND)(np.ones(1))))")
    result = run_python(ROOT / "conformance" / "scripts.py", same, other, "--device=cpu")
    assert result.returncode == 1
    assert result.stdout.splitlines()[-2:] == [
        "    other values in x",
        "1 same, 1 DIFFERS, 0 fails on NumPy",
    ]
