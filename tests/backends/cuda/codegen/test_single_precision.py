"""Everyday float32 and complex64 work keeps off the double-precision units, by its PTX."""

import re

import numpy as np
import pytest
from cuda.bindings import nvrtc

import xp_cuda as xp
from tests.special.samples import IN_PAIRS
from tests.sweep.kernels import operations
from xp_cuda._backends.cuda.codegen.source import c_type, call_of
from xp_cuda._backends.cuda.runtime.compiler import OPTIONS, headers, optional_ops
from xp_cuda._core.backend import op_of

SINGLE, COMPLEX = np.dtype("float32"), np.dtype("complex64")
# CUDA's sine, cosine and tangent take this product with pi / 2**64, for arguments over 105,615.
HUGE_ANGLE = "0d3BF921FB54442D19"
# Out of line: the extremes of a complex power, and of the gamma functions.
IN_DOUBLE = "power_by_logarithm|op_(exp|log)Id|op_special_gamma(ln)?Id|_ZN7special|__internal"


def doubles_in(names, bodies):
    """Compile a kernel for each body. Return the double-precision arithmetic of each function."""
    kernels = [f'extern "C" __global__ void {k}(char** x) {{ {v} }}' for k, v in bodies.items()]
    source = "\n".join(["typedef unsigned uindex; typedef int sindex;", headers(*names), *kernels])
    program = nvrtc.nvrtcCreateProgram(source.encode(), b"source", 0, [], [])[1]
    flags = [option.encode() for option in ("--gpu-architecture=compute_89", *OPTIONS)]
    assert not nvrtc.nvrtcCompileProgram(program, len(flags), flags)[0]
    ptx = bytearray(nvrtc.nvrtcGetPTXSize(program)[1])
    nvrtc.nvrtcGetPTX(program, ptx)
    nvrtc.nvrtcDestroyProgram(program)
    _, *parts = re.split(r"\.(?:entry|func)\s+(?:\(.*?\)\s*)?(\w+)", ptx.decode())
    arithmetic = re.compile(r"(?<![\w.])(?!ld|st\.|mov|cvt|selp)[a-z]\w+(?:\.\w+)*\.f64\s.*")
    return {
        name: [line for line in arithmetic.findall(text) if HUGE_ANGLE not in line]
        for name, text in zip(parts[::2], parts[1::2], strict=True)
    }


def stored(op):
    values = [(f"*({c_type(dtype)}*)x[{k}]", c_type(dtype)) for k, dtype in enumerate(op.inputs)]
    return f"*({c_type(op.output)}*)x[9] = {call_of(op, values)};"


def test_elementwise_operations_have_no_doubles():
    ops = [op for dtype in (SINGLE, COMPLEX) for op in operations(dtype)]
    ops += [op_of(f"special_{x}", (SINGLE,) * getattr(xp.special, x).nin, SINGLE) for x in IN_PAIRS]
    counter = tuple(map(np.dtype, ("int64", "uint64", "uint32")))
    ops += [op_of(f"random_{x}float32", counter, SINGLE) for x in ("", "normal_", "exponential_")]
    bodies = {f"{op.name}_{op.inputs[0]}_{op.output}": stored(op) for op in ops}
    bodies["control"] = "*(f64*)x[0] *= 3;"
    needed = [optional_ops()[op.name] for op in ops if op.name in optional_ops()]
    found = doubles_in(["types", "real", "complex", *needed], bodies)
    assert found.keys() >= bodies.keys()
    assert [x for x in found if found[x] and not re.search(IN_DOUBLE, x)] == ["control"]


@pytest.mark.parametrize("name", ["add", "mean", "multiply", "variance"])
def test_a_reduction_has_one_for_each_term(name):
    body = (
        f"typedef Reduce_{name}<f32> R; auto& s = *(R::State*)x[0]; s = R::step(s, *(f32*)x[1], 0);"
    )
    assert len(doubles_in(["types", "real", "reducers"], {"step": body})["step"]) == 1
