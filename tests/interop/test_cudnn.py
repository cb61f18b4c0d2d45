"""The program of docs/cudnn.md, and the handle that it uses."""

import importlib.util
import re
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import signal

import xp_cuda as xp
from tests.oracle import ROOT, run_python
from xp_cuda._backends.cuda.libraries import cudnn
from xp_cuda._core.device import backend_for

# cuDNN imports PyTorch if that is installed, so it gets a process of its own.
_AFTERWARDS = """
import sys, numpy
from tests.conftest import _STALL
first = activations.get()
with xp.cuda.Stream(non_blocking=True) as stream:
    xp.RawKernel(_STALL, "stall")(1, 1, (200_000_000,))
    images *= -2
    handle = xp.Device().cudnn_handle
    assert cudnn.get_stream(handle) == stream.ptr
    graph.execute({x: images, w: filters + 0, y: result}, workspace, handle=handle)
    halved = result / -2
numpy.savez(sys.argv[1], (images / -2).get(), filters.get(), first, halved.get())
"""


@pytest.mark.gpu
def test_the_convolution_of_the_docs(tmp_path):
    if importlib.util.find_spec("cudnn") is None:
        pytest.skip("needs nvidia-cudnn-frontend")
    page = (ROOT / "docs" / "cudnn.md").read_text("utf-8")
    (program,) = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    result = run_python("-c", program + _AFTERWARDS, tmp_path / "arrays.npz")
    assert result.returncode == 0, result.stdout + result.stderr
    with np.load(tmp_path / "arrays.npz") as saved:
        images, filters, activations, again = (x.astype(float) for x in saved.values())
    expected = np.array([[signal.correlate(x, w, "same")[1] for w in filters] for x in images])
    np.testing.assert_allclose(activations, np.maximum(expected, 0), atol=1e-4)
    np.testing.assert_allclose(again, expected, atol=1e-4)


@pytest.mark.kernels
def test_the_handle_follows_the_current_stream(monkeypatch):
    streams = []
    mock = SimpleNamespace(
        create_handle=object, destroy_handle=id, set_stream=lambda *pair: streams.append(pair)
    )
    monkeypatch.setattr(cudnn, "load_nvidia_dynamic_lib", str)
    monkeypatch.setitem(sys.modules, "cudnn", None)
    with pytest.raises(ImportError, match=r"pip install \"xp_cuda\[cudnn"):
        _ = xp.Device().cudnn_handle
    monkeypatch.setitem(sys.modules, "cudnn", mock)
    try:
        handle = xp.Device().cudnn_handle
        with xp.cuda.Stream() as stream:
            assert xp.Device().cudnn_handle is handle
    finally:
        del backend_for(None)._lent_cudnn
    assert streams == [(handle, 0), (handle, stream.ptr)]


def test_the_cpu_has_no_handle():
    with pytest.raises(xp.cuda.DeviceUnavailableError, match="cudnn_handle needs a GPU"):
        _ = xp.Device("cpu").cudnn_handle
