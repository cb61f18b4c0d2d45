"""NumPy and the Python Array API standard on NVIDIA GPUs, with automatic kernel fusion."""

# ruff: noqa: I001, RUF022
# fmt: off
import importlib as _importlib

from numpy import (
    bool, bool_, complex128, complex64, complexfloating, dtype, e, euler_gamma, float16, float32,
    float64, floating, generic, inexact, inf, int16, int32, int64, int8, integer, intp, isdtype,
    issubdtype, nan, newaxis, number, pi, promote_types, signedinteger, uint16, uint32, uint64,
    uint8, unsignedinteger,
)

from xp_cuda import cuda, emath, fft, linalg
from xp_cuda._config import show_config
from xp_cuda._core.array import ndarray
from xp_cuda._core.device import Device
from xp_cuda._core.transfer import TransferError, TransferWarning, transfer_counts, transfer_policy
from xp_cuda._core.ufunc import ufunc
from xp_cuda._custom.array_kernels import ElementwiseKernel, ReductionKernel
from xp_cuda._custom.fuse import fuse
from xp_cuda._custom.raw_kernels import RawKernel, RawModule
from xp_cuda._interop.exchange import from_dlpack
from xp_cuda._profiling import profile
from xp_cuda._routines.creation import (
    arange, array, asarray, ascontiguousarray, asfortranarray, copy, empty, empty_like, eye, full,
    full_like, identity, linspace, meshgrid, ones, ones_like, tril, triu, zeros, zeros_like,
)
from xp_cuda._routines.data_types import (
    __array_namespace_info__, astype, can_cast, finfo, iinfo, result_type,
)
from xp_cuda._routines.elementwise import (
    abs, absolute, acos, acosh, add, arccos, arccosh, arcsin, arcsinh, arctan, arctan2, arctanh,
    around, asin, asinh, atan, atan2, atanh, bitwise_and, bitwise_count, bitwise_invert,
    bitwise_left_shift, bitwise_not, bitwise_or, bitwise_right_shift, bitwise_xor, cbrt, ceil, clip,
    conj, conjugate, copysign, cos, cosh, deg2rad, degrees, divide, divmod, equal, exp, exp2, expm1,
    fabs, float_power, floor, floor_divide, fmax, fmin, fmod, frexp, gcd, greater, greater_equal,
    heaviside, hypot, imag, invert, isfinite, isinf, isnan, lcm, ldexp, left_shift, less,
    less_equal, log, log10, log1p, log2, logaddexp, logaddexp2, logical_and, logical_not,
    logical_or, logical_xor, maximum, minimum, mod, modf, multiply, negative, nextafter, not_equal,
    positive, pow, power, rad2deg, radians, real, reciprocal, remainder, right_shift, rint, round,
    sign, signbit, sin, sinh, spacing, sqrt, square, subtract, tan, tanh, true_divide, trunc,
)
from xp_cuda._routines.execution import asnumpy, counters, evaluate, get_array_module, synchronize
from xp_cuda._routines.flat import flatiter
from xp_cuda._routines.indexing import diagonal, take, take_along_axis
from xp_cuda._routines.linear_algebra import (
    dot, matmul, matrix_transpose, matvec, outer, tensordot, trace, vecdot, vecmat,
)
from xp_cuda._routines.manipulation import (
    broadcast_arrays, broadcast_shapes, broadcast_to, concat, concatenate, expand_dims, flip,
    moveaxis, permute_dims, ravel, repeat, reshape, roll, squeeze, stack, swapaxes, tile, transpose,
    unstack,
)
from xp_cuda._routines.numeric import (
    allclose, angle, array_equal, array_equiv, fix, i0, isclose, iscomplex, iscomplexobj, isfortran,
    isneginf, isposinf, isreal, isrealobj, isscalar, nan_to_num, real_if_close, sinc,
)
from xp_cuda._routines.searching import (
    argmax, argmin, count_nonzero, flatnonzero, nonzero, searchsorted, where,
)
from xp_cuda._routines.sets import isin, unique_all, unique_counts, unique_inverse, unique_values
from xp_cuda._routines.sorting import argsort, sort
from xp_cuda._routines.statistical import (
    amax, amin, cumprod, cumsum, cumulative_prod, cumulative_sum, max, mean, min, prod, std, sum,
    var,
)
from xp_cuda._routines.utility import all, any, diff, ndim, shape, size
from xp_cuda.cuda._memory import get_default_memory_pool

# Reached only through ndarray's methods.
from xp_cuda._core import indexing as _indexing  # noqa: F401
from xp_cuda._interop import numpy_dispatch as _numpy_dispatch  # noqa: F401
from xp_cuda._routines import copying as _copying  # noqa: F401
from xp_cuda._routines import memory as _memory  # noqa: F401
from xp_cuda._routines import ufunc_methods as _ufunc_methods  # noqa: F401

__version__ = "0.1.0"
__array_api_version__ = "2025.12"

__all__ = [
    "Device", "ElementwiseKernel", "RawKernel", "RawModule", "ReductionKernel", "TransferError",
    "TransferWarning", "__array_api_version__", "__array_namespace_info__", "abs", "absolute",
    "acos", "acosh", "add", "all", "allclose", "amax", "amin", "angle", "any", "arange", "arccos",
    "arccosh", "arcsin", "arcsinh", "arctan", "arctan2", "arctanh", "argmax", "argmin", "argsort",
    "around", "array", "array_equal", "array_equiv", "asarray", "ascontiguousarray",
    "asfortranarray", "asin", "asinh", "asnumpy", "astype", "atan", "atan2", "atanh", "bitwise_and",
    "bitwise_count", "bitwise_invert", "bitwise_left_shift", "bitwise_not", "bitwise_or",
    "bitwise_right_shift", "bitwise_xor", "bool", "bool_", "broadcast_arrays", "broadcast_shapes",
    "broadcast_to", "can_cast", "cbrt", "ceil", "clip", "complex128", "complex64",
    "complexfloating", "concat", "concatenate", "conj", "conjugate", "copy", "copysign", "cos",
    "cosh", "count_nonzero", "counters", "cuda", "cumprod", "cumsum", "cumulative_prod",
    "cumulative_sum", "deg2rad", "degrees", "diagonal", "diff", "divide", "divmod", "dot", "dtype",
    "e", "emath", "empty", "empty_like", "equal", "euler_gamma", "evaluate", "exp", "exp2",
    "expand_dims", "expm1", "eye", "fabs", "fft", "finfo", "fix", "flatiter", "flatnonzero", "flip",
    "float16", "float32", "float64", "float_power", "floating", "floor", "floor_divide", "fmax",
    "fmin", "fmod", "frexp", "from_dlpack", "full", "full_like", "fuse", "gcd", "generic",
    "get_array_module", "get_default_memory_pool", "greater", "greater_equal", "heaviside", "hypot",
    "i0", "identity", "iinfo", "imag", "inexact", "inf", "int16", "int32", "int64", "int8",
    "integer", "intp", "invert", "isclose", "iscomplex", "iscomplexobj", "isdtype", "isfinite",
    "isfortran", "isin", "isinf", "isnan", "isneginf", "isposinf", "isreal", "isrealobj",
    "isscalar", "issubdtype", "lcm", "ldexp", "left_shift", "less", "less_equal", "linalg",
    "linspace", "log", "log10", "log1p", "log2", "logaddexp", "logaddexp2", "logical_and",
    "logical_not", "logical_or", "logical_xor", "matmul", "matrix_transpose", "matvec", "max",
    "maximum", "mean", "meshgrid", "min", "minimum", "mod", "modf", "moveaxis", "multiply", "nan",
    "nan_to_num", "ndarray", "ndim", "negative", "newaxis", "nextafter", "nonzero", "not_equal",
    "number", "ones", "ones_like", "outer", "permute_dims", "pi", "positive", "pow", "power",
    "prod", "profile", "promote_types", "rad2deg", "radians", "ravel", "real", "real_if_close",
    "reciprocal", "remainder", "repeat", "reshape", "result_type", "right_shift", "rint", "roll",
    "round", "searchsorted", "shape", "show_config", "sign", "signbit", "signedinteger", "sin",
    "sinc", "sinh", "size", "sort", "spacing", "sqrt", "square", "squeeze", "stack", "std",
    "subtract", "sum", "swapaxes", "synchronize", "take", "take_along_axis", "tan", "tanh",
    "tensordot", "tile", "trace", "transfer_counts", "transfer_policy", "transpose", "tril", "triu",
    "true_divide", "trunc", "ufunc", "uint16", "uint32", "uint64", "uint8", "unique_all",
    "unique_counts", "unique_inverse", "unique_values", "unsignedinteger", "unstack", "var",
    "vecdot", "vecmat", "where", "zeros", "zeros_like",
]
# fmt: on


def __getattr__(name: str) -> object:
    if name == "testing":  # on demand, because numpy.testing is slow to import
        return _importlib.import_module("xp_cuda.testing")
    raise AttributeError(f"module 'xp_cuda' has no attribute {name!r}")
