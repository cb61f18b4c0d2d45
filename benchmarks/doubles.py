"""Counts the double-precision instructions of single-precision work, with Nsight Compute.

Most GPUs run them 32 or 64 times more slowly than float32's, which an H100's times cannot show.
As a script, this runs the cases that it is given, with a marker kernel after each.
"""

import contextlib
import csv
import importlib
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import libraries
import measuring
import numpy as np
import reductions
import scipy.signal
from scipy_cases import PACKAGES

import xp_cuda as xp

SIDE = 4096
# A warp takes the units' time for all of its threads, however few are active.
METRIC, WARP = "sm__inst_executed_pipe_fp64.sum", 32
MARKER = "end_of_case"

# `u` is uniform on (0, 1), `x` is normal with a deviation of 3, and `z` is complex and normal.
CASES = {
    "elementwise": (
        "x ** 3; x ** -5; u ** 2.5; u ** x; exp(x); expm1(x); log10(u); sin(x); tanh(x); cbrt(x);"
        " hypot(x, u); x % u; round(x, 2); sinc(x)"
    ),
    "complex": (
        "z / z.conj(); abs(z); angle(z); z ** 3; z ** 2.5; sqrt(z); exp(z); log(z); sin(z);"
        " tanh(z); arcsin(z)"
    ),
    "special": (
        "erf(x); erfc(x); erfcx(x); erfinv(u); ndtr(x); log_ndtr(x); ndtri(u); expit(x);"
        " log_expit(x); logit(u); xlogy(x, u); rel_entr(u, 1 - u); gamma(9 * u); gammaln(9 * u);"
        " psi(9 * u); gammaln(x); betaln(u, 2 + u); gammainc(2.5, 9 * u); i0e(x); j0(x)"
    ),
    "reductions": (
        "sum(x); sum(z); mean(x, 0); mean(x, 1); var(x); std(x, 0); std(x, 1); linalg.norm(x);"
        " softmax(xp, x); z_score(xp, x); cumsum(x); cumsum(x, 0); cumsum(x, 1); prod(u, 1);"
        " histogram(x, 100)[0]"
    ),
    "random": (
        "rng.random(n, 'f'); rng.standard_normal(n, 'f'); rng.standard_exponential(n, 'f');"
        " rng.standard_gamma(2.5, n, 'f')"
    ),
    "ndimage": (
        "gaussian_filter(x, 2); uniform_filter(x, 15); sobel(x); correlate(x, kernel);"
        " maximum_filter(x, 9); median_filter(x, 3); fourier_gaussian(z, 2);"
        " rotate(x, 30, reshape=False, order=1); rotate(x, 30, reshape=False);"
        " shift(x, 0.3); map_coordinates(x, xp.stack([u, u.T]) * 4000, order=1)"
    ),
    "signal": (
        "fftconvolve(x, kernel); convolve2d(x, kernel); resample_poly(x, 2, 3, 1); hilbert(x);"
        " lfilter(kernel[0], kernel[1], x); lfilter(kernel[0], kernel[0, :1], x); sosfilt(sos, x);"
        " sosfilt(sos, z); savgol_filter(x, 9, 2)"
    ),
    "fft": "fft(z); dct(x)",
}
IN_SCIPY = "special", "ndimage", "signal", "fft"
_HELPERS = {"softmax": reductions.softmax, "z_score": reductions.z_score}


def _inputs():
    rng, shape = xp.random.default_rng(0), (SIDE, SIDE)
    x, y = rng.standard_normal((2, *shape), "float32")
    kernel = xp.asarray(np.geomspace(1, 1e-4, 25, dtype="float32").reshape(5, 5))
    u = rng.random(shape, "float32").clip(1e-7)
    inputs = {"x": 3 * x, "u": u, "z": x + 1j * y, "kernel": kernel}
    inputs["sos"] = xp.asarray(scipy.signal.butter(4, 0.2, output="sos"), "float32")
    xp.evaluate(*inputs.values())
    return inputs


def _scope(library, group, inputs):
    space = library.namespace
    module = f"{PACKAGES[library.module]}.{group}" if group in IN_SCIPY else library.module
    names = {"xp": space, "n": SIDE**2, "rng": space.random.default_rng(0)}
    return vars(importlib.import_module(module)) | _HELPERS | names | inputs


def _run_marked(jobs):
    """Print the error of each job, or null."""
    from cuda.bindings import driver

    ours = _inputs()
    loaded = {name: libraries.load(name) for name, _, _ in jobs}
    inputs = {name: {k: loaded[name].take(x) for k, x in ours.items()} for name in loaded}
    scopes = [_scope(loaded[name], group, inputs[name]) for name, group, _ in jobs]
    marker = xp.RawKernel(f'extern "C" __global__ void {MARKER}() {{}}', MARKER)
    xp.synchronize()
    driver.cuProfilerStart()
    errors = [None] * len(jobs)
    for number, (name, _, source) in enumerate(jobs):
        try:
            measuring.first_call(loaded[name], lambda: eval(source, scopes[number]))  # noqa: B023
        except Exception as error:
            errors[number] = measuring.describe(error)
        marker((1,), (1,), ())
        xp.synchronize()
    print(json.dumps(errors))


def _start(jobs, *profiler):
    settings = {"XP_CUDA_TIER": "compiled", "XP_CUDA_DOUBLES": "slow"}
    command = [*profiler, sys.executable, __file__, json.dumps(jobs)]
    return subprocess.Popen(command, env=os.environ | settings, stdout=subprocess.PIPE, text=True)


def _fill_caches(jobs, seconds):
    count = (len(os.sched_getaffinity(0)) - 1) | 1  # odd, so that each has both libraries' jobs
    deadline = time.monotonic() + seconds
    for worker in [_start(jobs[k::count]) for k in range(min(count, len(jobs)))]:
        with contextlib.suppress(subprocess.TimeoutExpired):
            worker.communicate(timeout=max(deadline - time.monotonic(), 0))
        worker.kill()


def totals(log):
    """Return the instructions before each marker, from the text that ncu wrote."""
    sums = [0.0]
    for kernel in csv.DictReader(line for line in log.splitlines() if line.startswith('"')):
        if kernel["Kernel Name"].startswith(MARKER):
            sums.append(0.0)
        else:
            sums[-1] += WARP * float(kernel["Metric Value"].replace(",", ""))
    return sums[:-1]


def _counted(jobs):
    """Return each job's instructions for an element, or its error."""
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "log.csv")
        options = f"--metrics {METRIC} --csv --print-units base --profile-from-start off"
        options += " --clock-control none --cache-control none"
        profiler = _start(jobs, "ncu", *options.split(), "--log-file", log)
        printed = profiler.communicate()[0]
        text = log.read_text("utf-8")
    if profiler.returncode:
        raise RuntimeError(f"ncu failed: {text[-180:]}")
    errors = json.loads(printed.splitlines()[-1])
    return [error or total / SIDE**2 for error, total in zip(errors, totals(text), strict=True)]


def rows(names, options):
    cases = [(group, source) for group in CASES for source in CASES[group].split("; ")]
    cases = [case for case in cases if re.search(options.match, case[1])]
    jobs = [(name, *case) for case in cases for name in names]
    if not options.cached:
        _fill_caches(jobs, options.deadline)
    counts = iter(_counted(jobs))
    for name in names:
        libraries.load(name)  # its version is recorded
    for group, source in cases:
        cells = {name: next(counts) for name in names}
        yield source.replace("xp, ", ""), {"group": group, "cells": cells}


if __name__ == "__main__":
    _run_marked(json.loads(sys.argv[1]))
