"""Calls that between them launch every kind of kernel, in the forms that take the most room.

Nothing runs, so all that is read back is zero.
"""

import itertools
import re

import numpy as np
import pytest

import xp_cuda as xp
from tests.architectures import recording
from tests.architectures.limits import Launch
from xp_cuda._backends.cuda import prebuilding
from xp_cuda._backends.cuda.algorithms.decompose import decompose_source
from xp_cuda._backends.cuda.algorithms.geometry import geometry_source
from xp_cuda._backends.cuda.algorithms.sparse_entries import entries_source
from xp_cuda._backends.cuda.algorithms.sparse_rows import rows_source
from xp_cuda._backends.cuda.algorithms.substitution import substitution_source
from xp_cuda._backends.cuda.codegen.interpreter import INTERPRETER
from xp_cuda._backends.cuda.libraries.sources import steps_source
from xp_cuda._backends.cuda.runtime.compiler import OPTIONS, Recipe, headers
from xp_cuda._backends.cuda.runtime.launches import BLOCK
from xp_cuda._engine import SETTINGS, TAPE_BLOCK
from xp_cuda.scipy import linalg, ndimage, signal, spatial

LONG = 1 << 20


def _expressions(dtype):
    a, b = xp.empty((2, 1024, 2048), dtype)
    yield from (a * b + 1, a[0, :99] * 2, a + xp.empty((2048, 1024), dtype).T)
    for function, axis in itertools.product((xp.sum, xp.var, xp.argmax, xp.cumsum), (None, 0, 1)):
        yield function(a * b, axis=axis)
    yield from (xp.cumsum(a.reshape(-1, 64), axis=1), a[a != b])
    # Values that are all alive at once, for each of which the interpreter needs shared memory.
    for count in (4, 12, 24):
        terms = [xp.empty(a.shape, dtype) for _ in range(count)]
        for function in (xp.positive, xp.sum):
            yield function(sum(terms) * sum(reversed(terms)))


def _stages(dtype):
    for length in (64, 2048, 8192, 32768):
        a = xp.empty((512, length), dtype)
        yield (a - a.mean(1, keepdims=True)) / a.var(1, keepdims=True)
    a = xp.empty((LONG, 8), dtype)
    yield a.var(0) + (a * a).var(0) + (a + 1).var(0) + a.sum(0)


def _ordering(dtype):
    for shape, function in itertools.product((99, LONG, (64, 8192)), (xp.sort, xp.argsort)):
        yield function(xp.empty(shape, dtype))
    yield xp.median(xp.empty(LONG, dtype))


def _updates(dtype):
    keys, values = xp.empty(LONG, "int64"), xp.empty(LONG, dtype)
    for ufunc, size in itertools.product((xp.add, xp.maximum, xp.multiply), (8, LONG)):
        ufunc.at(xp.empty(size, dtype), keys, values)
    yield xp.concatenate(list(values.reshape(256, -1)))


def _products(dtype):
    a = xp.empty((512, 512), dtype)
    yield from (a @ a, xp.convolve(a.ravel(), a[0]))


def _factors(dtype):
    for order, function in itertools.product((3, 32), (xp.linalg.inv, xp.linalg.det)):
        yield function(xp.empty((999, order, order), dtype))
    for below, above in (1, 1), (2, 2):
        bands = xp.empty((below + above + 1, 999), dtype)
        yield linalg.solve_banded((below, above), bands, bands[0], check_finite=False)


def _filters(dtype):
    line = xp.empty(LONG, dtype)
    for x in (line, line * 2):
        yield signal.sosfilt(signal.butter(16, 0.2, output="sos").astype("float32"), x)
    yield signal.lfilter([1.0], np.r_[1, np.full(40, 0.01)], line)
    yield signal.upfirdn(np.ones(99), line, 3, 2)


def _images(dtype):
    image, volume = xp.empty((1024, 1024), dtype), xp.empty((64, 64, 64), dtype)
    for x, taps, axis in itertools.product((image, image * 2), (9, 121), (0, 1)):
        yield ndimage.correlate1d(x, np.arange(float(taps)), axis)
    yield from (ndimage.median_filter(image, 7), ndimage.correlate(volume, np.ones((3, 3, 3))))
    yield from (ndimage.zoom(volume, 2, order=5), ndimage.shift(image, 0.5, order=1))
    yield from (ndimage.label(image > 0), ndimage.distance_transform_edt(image))


def _points(dtype):
    points = xp.empty((4096, 3), dtype)
    yield spatial.distance.cdist(points, points, "jensenshannon")


def _custom(dtype):
    a = xp.empty(LONG, dtype)
    square = xp.ElementwiseKernel("T x", "T y", "y = x * x")
    yield from (square(a), square(a, block_size=1024))
    yield xp.ReductionKernel("T x", "T y", "x * x", "a + b", "y = a", 0)(a)


# Each is run in the dtypes that give its kernels their narrowest and widest forms.
_PARTS = {
    _expressions: ("int8", "float16", "float32", "complex128"),
    _stages: ("float32", "float64", "complex128"),
    _ordering: ("bool", "float16", "int64", "complex128"),
    _updates: ("int32", "float64", "complex128"),
    _products: ("int64", "float32", "complex128"),
    _factors: ("float32", "complex128"),
    _filters: ("float32", "float64", "complex64", "complex128"),
    _images: ("uint8", "float32", "float64"),
    _points: ("float64",),
    _custom: ("float32", "complex128"),
}


def kernels_in(source):
    return re.findall(r"\b(xp_\w+)\(const", source)


def _unplanned():
    """Yield the package's own recipes, and those whose callers would need real values."""
    yield from prebuilding.recipes()
    widest, index = np.dtype("complex128"), np.dtype("int64")
    for dtype in (np.dtype("complex64"), widest):
        yield Recipe(steps_source, (dtype,))
        for flags in itertools.product((False, True), repeat=2):
            yield Recipe(decompose_source, (dtype, *flags))
            yield Recipe(rows_source, (dtype, index, *flags))
    yield Recipe(substitution_source, (widest, index))
    yield Recipe(entries_source, (index, widest.itemsize))
    yield Recipe(headers, ("types", "swaps"))
    for dimensions in (0, 4):
        yield Recipe(geometry_source, ("tree_search", f"DIMENSIONS = {dimensions}", "power"))


def _run(architecture, tier, parts):
    """Return what `recording.install` does."""
    with pytest.MonkeyPatch.context() as patch:
        launches = recording.install(patch, architecture)
        patch.setattr(SETTINGS, "tape", False)  # its reads would wait for ever
        patch.setattr(SETTINGS, "tier", tier)
        for part in parts:
            for dtype in _PARTS[part]:
                for result in part(dtype):
                    xp.evaluate(result)
        xp.synchronize()
    return launches


def _module_of(recipe):
    return recipe.source(), (*OPTIONS, *recipe.options)


def interpreted_on(architecture):
    return _run(architecture, "interpreted", [_expressions])[_module_of(INTERPRETER)]


def launches_on(architecture):
    """Return the launches of every kind of kernel, by their module's source and options."""
    launches = _run(architecture, "compiled", _PARTS)
    launches[_module_of(INTERPRETER)] = interpreted_on(architecture)
    for module in map(_module_of, _unplanned()):
        for name in kernels_in(module[0]):
            launches[module].add(Launch(name, TAPE_BLOCK if name == "xp_tape" else BLOCK))
    return launches
