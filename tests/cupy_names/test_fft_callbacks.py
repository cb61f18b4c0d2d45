"""cuFFT's callbacks, against NumPy's transforms of data that is changed beforehand or after."""

import numpy as np
import pytest
import scipy.fft
from cuda.pathfinder import find_nvidia_header_directory

import xp_cuda as xp
import xp_cuda.scipy.fft
from xp_cuda._run.cupy import fft_plans
from xp_cuda._run.cupy.fft_callbacks import set_cufft_callbacks

pytestmark = pytest.mark.kernels

OURS = fft_plans.with_callbacks(vars(xp.fft))
WINDOW = """
#include <cufftXt.h>
__device__ cufftDoubleComplex window(void* in, unsigned long long k, void* weights, void* shared) {
  cufftDoubleComplex z = ((cufftDoubleComplex*)in)[k];
  z.x *= ((double*)weights)[k];
  return z;
}"""
SQUARES_OF_EVEN = """
__device__ void even(void* out, size_t k, cufftDoubleReal x, void* info, void* shared) {
  if (k % 2 == 0) ((cufftDoubleReal*)out)[k] = x * x;
}
__device__ cufftCallbackStoreD d_storeCallbackPtr = even;"""
PARTS = np.random.default_rng(0).random((2, 3, 6))
Z = PARTS[0] + 1j * PARTS[1]


def windowed(weights):
    data = xp.asarray(weights).data
    return set_cufft_callbacks(WINDOW, cb_load_name="window", cb_load_data=data, cb_ver="jit")


def assert_close(ours, expected):
    np.testing.assert_allclose(ours.get(), expected, atol=1e-12, strict=True)


@pytest.mark.parametrize("name", ["fft", "ifft", "irfft", "fft2", "ifftn", "irfft2"])
@pytest.mark.parametrize("norm", [None, "ortho", "forward"])
def test_a_load_has_its_data_and_offset(name, norm):
    weights = np.arange(18.0).reshape(3, 6)
    with windowed(weights):
        ours = OURS[name](xp.asarray(Z), norm=norm)
    assert_close(ours, getattr(np.fft, name)(Z.real * weights + 1j * Z.imag, norm=norm))
    assert_close(OURS[name](xp.asarray(Z)), getattr(np.fft, name)(Z))


def test_a_load_sees_the_padded_axis_last():
    weights, padded = np.arange(24.0).reshape(6, 4), np.pad(Z, ((0, 1), (0, 0)))
    with windowed(weights):
        ours = OURS["fft"](xp.asarray(Z), 4, 0)
    assert_close(ours, np.fft.fft(padded.real * weights.T + 1j * padded.imag, axis=0))


@pytest.mark.parametrize("name", ["rfft", "ihfft", "hfft", "rfftn", "hfft2", "ihfftn"])
def test_no_callback_changes_nothing(name):
    x = Z if name[0] == "h" else Z.real
    with set_cufft_callbacks():
        ours = fft_plans.with_plans(vars(xp.scipy.fft))[name](xp.asarray(x))
    assert_close(ours, getattr(scipy.fft, name)(x))


def test_a_store_comes_before_the_scaling():
    with set_cufft_callbacks(cb_store=SQUARES_OF_EVEN):
        ours = OURS["irfft"](xp.asarray(Z))
    assert_close(ours, np.fft.irfft(Z, norm="forward") ** 2 / 10 * (np.arange(10) % 2 == 0))


def test_a_plan_keeps_its_callbacks():
    z, planned = xp.asarray(Z), fft_plans.with_plans(vars(xp.scipy.fft))["fft"]
    plain = fft_plans.get_fft_plan(z, axes=1)
    with windowed(np.zeros(18)):
        plan = fft_plans.get_fft_plan(z, axes=1)
        assert_close(planned(z, plan=plain), np.fft.fft(Z))
    assert_close(planned(z, plan=plan), np.fft.fft(1j * Z.imag))
    with plan:
        assert_close(OURS["fft"](z), np.fft.fft(1j * Z.imag))


def test_what_is_refused():
    with windowed(np.ones(18)), pytest.raises(xp.cuda.CompileException, match="for_this_dtype"):
        OURS["fft"](xp.asarray(Z, "complex64"))
    with pytest.raises(TypeError, match="CUDA source"):
        set_cufft_callbacks(b"compiled")
    with pytest.raises(TypeError, match="MemoryPointer"):
        set_cufft_callbacks(WINDOW, cb_load_data=xp.ones(2))
    with pytest.raises(ValueError, match="cb_ver"):
        set_cufft_callbacks(WINDOW, cb_ver="new")


@pytest.mark.gpu
@pytest.mark.skipif(not find_nvidia_header_directory("cudart"), reason="needs CUDA's headers")
def test_a_callback_has_cudas_complex_functions():
    code = """__device__ void turn(void* out, size_t k, cufftDoubleComplex z, void*, void*) {
      ((cuDoubleComplex*)out)[k] = cuCmul(z, make_cuDoubleComplex(0, 1));
    }"""
    with set_cufft_callbacks(cb_store=code, cb_store_name="turn"):
        assert_close(OURS["fft"](xp.asarray(Z)), 1j * np.fft.fft(Z))
