"""Arrays as a raw kernel's `cuda::std::mdspan`."""

import numpy as np
import pytest
from cuda.pathfinder import find_nvidia_header_directory

import xp_cuda as xp
from tests.oracle import assert_same
from xp_cuda._backends.cuda.runtime.raw import _span_bytes
from xp_cuda._custom.mdspan import MdSpan

COPY = """
#include <cuda/std/mdspan>
using namespace cuda::std;
extern "C" __global__ void copy(
    mdspan<float, dextents<int, 2>, layout_stride> x, mdspan<float, dextents<long long, 2>> y) {
  y(threadIdx.x, threadIdx.y) = x(threadIdx.x, threadIdx.y) + x.extent(1);
}"""


@pytest.mark.gpu
@pytest.mark.skipif(not find_nvidia_header_directory("cccl"), reason="needs CUDA's headers")
def test_a_kernel_sees_the_shape_the_strides_and_later_writes():
    host = np.arange(24, dtype="float32").reshape(4, 6)
    x, y = xp.asarray(host), xp.zeros((3, 4), "float32")
    spans = MdSpan(x[:, ::2].T, "int32", False), MdSpan(y, "int64", False)
    x += 1
    before = y + 1
    xp.RawKernel(COPY, "copy", ("--std=c++17",))((1,), y.shape, spans)
    assert_same(y, host[:, ::2].T + 5)
    assert (before == 1).all()


def test_the_parameters_size_tells_whether_it_has_strides():
    span = MdSpan(xp.zeros((2, 3, 8))[..., ::2], "int32", False).at(7)
    fields = {size: np.frombuffer(_span_bytes(span, size), "int32").tolist() for size in (24, 32)}
    assert fields == {24: [7, 0, 2, 3, 4, 0], 32: [7, 0, 2, 3, 4, 24, 8, 2]}


def test_what_is_refused():
    for unsafe, why in (xp.zeros((2, 0)), "1-th.*size zero"), (xp.zeros(2)[::-1], "0-th.*stride"):
        with pytest.raises(RuntimeError, match=why):
            MdSpan(unsafe, "int64", False)
        assert MdSpan(unsafe, "int64", True).array.shape == unsafe.shape
    with pytest.raises(ValueError, match="int32 or int64"):
        MdSpan(xp.zeros(2), "uint32", False)
    with pytest.raises(ValueError, match="exceeds int32"):
        MdSpan(xp.broadcast_to(xp.zeros(1), (2**31,)), "int32", True)
