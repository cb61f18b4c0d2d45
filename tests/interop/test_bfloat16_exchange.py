"""bfloat16 through DLPack, which NumPy cannot pass it by."""

import numpy as np
import pytest

import xp_cuda as xp
from tests.oracle import BFLOAT16, assert_same, sample

pytestmark = pytest.mark.filterwarnings("ignore")  # the peers' own, on import
each_device = pytest.mark.parametrize(
    "device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)]
)
HOST = sample((5, 8), BFLOAT16)


def test_the_capsule_says_bfloat16():
    utils = pytest.importorskip("cuda.core.utils")
    view = utils.StridedMemoryView.from_dlpack(xp.asarray(HOST, device="cpu").T, -1)
    assert (view.dtype, view.shape, view.strides) == (BFLOAT16, (8, 5), (1, 8))


def test_numpys_array_is_shared():
    host = HOST.copy()
    shared = xp.from_dlpack(host)
    host += 1
    assert_same(shared, host)


@each_device
def test_with_pytorch(device):
    torch = pytest.importorskip("torch")
    ours = xp.asarray(HOST, device=device)
    theirs = torch.from_dlpack(ours.T)
    assert (theirs.dtype, theirs.device.type) == (torch.bfloat16, device)
    assert theirs.tolist() == HOST.T.tolist()
    theirs *= 3
    assert_same([xp.from_dlpack(theirs[1:]), ours], [HOST.T[1:] * 3, HOST * 3])
    if device == "cuda":
        assert_same(ours + theirs.T, HOST * 3 + HOST * 3)


@each_device
def test_with_jax(device, monkeypatch):
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    jnp = pytest.importorskip("jax.numpy")
    theirs = jnp.from_dlpack(xp.asarray(HOST, device=device))
    assert np.asarray(theirs).dtype == BFLOAT16 and theirs.tolist() == HOST.tolist()
    back = xp.from_dlpack(theirs * 3)
    assert back.device.type == device
    assert_same(back, HOST * 3)
