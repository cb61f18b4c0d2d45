"""`import cupy`, in processes of their own: this one may have the real CuPy."""

import re

import pytest

from tests.oracle import ROOT, run_python


def check(program, **environment):
    result = run_python("-c", program, SCIPY_ARRAY_API=None, **environment)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def test_an_installed_cupy_is_out_of_reach(tmp_path):
    (tmp_path / "cupy" / "cuda").mkdir(parents=True)
    (tmp_path / "cupy_backends.py").write_text("")
    for name in ("__init__", "cuda/__init__", "cuda/cutensor"):
        (tmp_path / "cupy" / f"{name}.py").write_text("")
    check(
        f"""
import sys; sys.path.insert(0, {str(tmp_path)!r})
import importlib.util, pickle, numpy, pytest, xp_cuda as xp
import cupy
with pytest.raises(RuntimeError, match="imported already"):
    xp.stand_in_for_cupy()
del sys.modules["cupy"]
assert not hasattr(xp.ndarray, "toDlpack")
xp.stand_in_for_cupy()
xp.stand_in_for_cupy()
import cupy, cupyx.jit
from cupy.cuda.texture import __name__
from cupy.cuda.runtime import memcpyDefault
assert importlib.util.find_spec("cupy.cuda.cutensor") is None
assert importlib.util.find_spec("cupy").name == "cupy"
assert importlib.util.find_spec("cupy_backends") is None
assert cupy.ndarray is xp.ndarray and cupy.cuda.stream.Event is xp.cuda.Event
x = cupy.arange(3.0)
assert cupy.get_array_module(x) is cupy and cupy.get_array_module([1]) is numpy
assert pickle.loads(pickle.dumps(cupy.fromDlpack(x.toDlpack()))).tolist() == [0, 1, 2]
assert "scipy" not in sys.modules
with pytest.raises(NotImplementedError, match="cupyx.jit.rawkernel.*RawKernel"):
    cupyx.jit.rawkernel()
with pytest.raises(NotImplementedError, match="no textures"):
    from cupy.cuda.texture import CUDAarray
with pytest.raises(NotImplementedError, match="one GPU"):
    cupy.fft.config.use_multi_gpus = True
with pytest.warns(DeprecationWarning, match="no effect"):
    cupy.fft.config.enable_nd_planning = False
"""
    )


def test_scipy_hands_its_calls_over_and_every_module_imports():
    page = (ROOT / "docs" / "cupy.md").read_text("utf-8")
    example, printed = re.search(r"```python\n(.*?)```\n\n```text\n(.*?)```", page, re.S).groups()
    program = """
import importlib, pickle, numpy as np, pytest, cupy, cupyx
from scipy import ndimage, signal, fftpack
from xp_cuda._run.cupy import SOURCES
for name in SOURCES:
    importlib.import_module(name)
host = np.random.default_rng(0).random((6, 40))
x, band = cupy.asarray(host), cupy.asarray([0.1, 0.3])
sos = signal.butter(2, band, "band", output="sos")
expected = signal.butter(2, [0.1, 0.3], "band", output="sos")
for ours, theirs in [
    (ndimage.median_filter(x, 3), ndimage.median_filter(host, 3)),
    (signal.sosfilt(sos, x), signal.sosfilt(expected, host)),
    (cupyx.scipy.signal.windows.hann(5), signal.windows.hann(5)),
    (cupyx.scipy.fftpack.ifftn(x, (4, 8)), fftpack.ifftn(host, (4, 8))),
]:
    assert type(ours) is cupy.ndarray
    np.testing.assert_allclose(ours.get(), theirs, atol=1e-12)
assert cupyx.scipy.get_array_module(x) is cupyx.scipy
for wrapped in (cupy.argmax, cupy.fft.rfft, cupyx.scipy.fft.fft, cupyx.scipy.signal.butter):
    assert pickle.loads(pickle.dumps(wrapped)) is wrapped

z, fft = x + 0j, cupyx.scipy.fft
plan = fft.get_fft_plan(z, axes=1)
assert fft.fft(z, overwrite_x=True, plan=plan) is z
np.testing.assert_allclose(z.get(), np.fft.fft(host), atol=1e-12)
with pytest.raises(ValueError, match="another size"):
    fft.fft(z[1:], plan=plan)
"""
    assert check(example + program, XP_CUDA_TRANSFERS="raise") == printed


def test_an_element_is_a_view_only_in_code_that_imports_cupy(tmp_path):
    bump = "def bump(a):\n    {}\n    first = a[0]\n    first += 1\n"
    (tmp_path / "for_numpy.py").write_text(bump.format("pass"))
    (tmp_path / "for_cupy.py").write_text(bump.format("from cupy import zeros"))
    check(
        f"""
import sys; sys.path.insert(0, {str(tmp_path)!r})
import pytest, xp_cuda as xp, for_cupy, for_numpy
xp.stand_in_for_cupy()
a = xp.zeros(3)
before = a[0]
import cupy
after = a[0]
for_numpy.bump(a)
assert a.tolist() == [0, 0, 0]
for_cupy.bump(a)
assert (before, after) == (0, 1)
cupy.add(2, 3, out=a[1])
for element in a:
    element *= 2
assert a.tolist() == [2, 10, 0]
with pytest.raises(ValueError, match="read-only"):
    cupy.broadcast_to(a, (2, 3))[1, 1][...] = 0
coefficient = cupy.poly1d(a)[2]  # our own code has copies
a[0] = 7
assert coefficient == 2
"""
    )


def test_cupys_ways_to_seed():
    program = """
import xp_cuda; xp_cuda.stand_in_for_cupy()
from cupy import random
state = random.RandomState(5)
assert random.rand() == state.rand()
random.set_random_state(state)
assert random.get_random_state() is state
generator = random.default_rng()
generator.bit_generator = random.Philox4x3210(3)
assert generator.random() == random.Generator(random.Philox4x3210(3)).random()
"""
    check(program, CUPY_SEED="5")


def test_the_methods_and_the_magic():
    pytest.importorskip("IPython")
    printed = check(
        """
import numpy, xp_cuda; xp_cuda.stand_in_for_cupy()
import cupy
from IPython import InteractiveShell
a = cupy.array([[3, 9, 1]])
assert a.argmax(dtype="int8").dtype == cupy.argmin(a, 1, dtype="int8").dtype == "int8"
assert (a.argmax(), a.argmin(1).tolist()) == (1, [2])
assert sorted(map(cupy.cuda.Device, (10, 2))) == ["cuda:2", "cuda:10"]
p = cupy.poly1d([1, 2])
p.set(numpy.poly1d([3, 4], variable="z"))
assert (p.coeffs.tolist(), p.variable) == ([3, 4], "z")
cupy.who()
shell, calls = InteractiveShell(), []
shell.user_ns["calls"] = calls
shell.run_line_magic("load_ext", "cupyx.profiler")
shell.run_line_magic("gpu_timeit", "-n 2 -w 1 calls.append('a  -n' * -(-1))")
shell.run_cell_magic("gpu_timeit", "-n1 -w0", "  x = 5\\n  calls.append(x)")
assert calls == ["a  -n"] * 3 + [5]
"""
    )
    assert re.search(r"(?s)\na +1 x 3 +24 +int64\n.* 24\n(gpu_timeit +: +CPU.*){2}", printed)
