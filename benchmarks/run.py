"""Times single operations and whole programs on xp_cuda, CuPy and PyTorch, as Markdown tables."""

import argparse
import functools
import os
import statistics
import sys
import time
from unittest import mock

import cases
import graphs
import libraries
import numpy as np

import xp_cuda
from xp_cuda import _demo

ROUNDS = 5
ROUND_SECONDS = 0.02
PROGRAM_SIZE = 2**28


def seconds_per_call(library, function, rounds=ROUNDS):
    """Return the median wall time of a warm call, with its result kept and its work launched."""

    def timed(calls):
        launch = library.launch
        library.wait()
        start = time.perf_counter()
        for _ in range(calls):
            result = function()
            if launch:
                launch(result)
        library.wait()
        return (time.perf_counter() - start) / calls

    timed(2)
    calls = max(1, min(2000, round(ROUND_SECONDS / timed(3))))
    return statistics.median(timed(calls) for _ in range(rounds))


def compare(name, contenders, functions, rounds=ROUNDS):
    """Check that the libraries agree, and then time them."""
    reference, times = None, []
    for library, function in zip(contenders, functions, strict=True):
        result = function()
        result = library.download(result[-1] if isinstance(result, tuple) else result)
        spaced = np.asarray(result.reshape(-1)[:: 1 + result.size // 10**6 // 2 * 2], complex)
        reference = spaced if reference is None else reference
        tolerance = 1e-4 * np.abs(reference).max()
        np.testing.assert_allclose(
            spaced, reference, 0, tolerance, err_msg=f"{name} on {library.name}"
        )
        times.append(seconds_per_call(library, function, rounds))
        library.release_memory()
    return times


def print_row(*cells):
    print("| " + " | ".join(cells) + " |", flush=True)


def print_header(*cells):
    print()
    print_row(*cells)
    print("|---" + "|--:" * (len(cells) - 1) + "|")


def copy_rate(contenders, scopes):
    """Return the best rate at which any library copies an array, in bytes read and written."""
    return (
        2
        * cases.LARGE
        / min(
            seconds_per_call(library, eval("lambda: xp.copy(a)", scope))
            for library, scope in zip(contenders, scopes, strict=True)
        )
    )


def time_operations(contenders, selected):
    host = cases.inputs()
    scopes = [
        vars(cases) | {"xp": library.namespace} | {k: library.upload(x) for k, x in host.items()}
        for library in contenders
    ]
    rate = copy_rate(contenders, scopes)
    print(f"\nCopy rate {rate / 1e12:.2f} TB/s. Microseconds per call:")
    print_header(
        "case", "floor", *[library.name for library in contenders], "ratio", "target", "met"
    )
    for case in cases.CASES:
        if selected not in case.source:
            continue
        functions = [eval(f"lambda: {case.source}", scope) for scope in scopes]
        ours, *peers = compare(case.source, contenders, functions)
        floor = case.least_bytes / rate
        ratio = ours / (floor if case.relative_to == "floor" else min(peers, default=np.nan))
        times = [f"{t * 1e6:.{1 if t < 1e-4 else 0}f}" if t else "" for t in (floor, ours, *peers)]
        verdict = (
            f"{ratio:.2f}",
            f"{case.limit} x {case.relative_to}",
            "yes" if ratio <= case.limit else "no",
        )
        print_row(f"`{case.source.replace('xp.', '')}`", *times, *verdict)


def time_programs(contenders):
    print(f"\nMilliseconds per run, on inputs of {PROGRAM_SIZE:,} float32 values:")
    names = [library.name for library in contenders]
    print_header("program", *names, *[f"{name} / xp_cuda" for name in names[1:]])
    for name, program, make_inputs in _demo.CASES:
        host = make_inputs(PROGRAM_SIZE)

        def runner(library, program=program, host=host):
            arrays = [library.upload(x) for x in host]

            def run():
                with mock.patch.object(
                    _demo.programs, "get_array_module", lambda *_: library.namespace
                ):
                    result = program(*arrays)
                xp_cuda.evaluate(*(result if isinstance(result, tuple) else [result]))
                return result

            return run

        times = compare(name, contenders, map(runner, contenders), rounds=3)
        print_row(
            name, *[f"{t * 1e3:.1f}" for t in times], *[f"{t / times[0]:.1f}" for t in times[1:]]
        )


def time_graphs(contenders):
    print(f"\nMicroseconds per kernel, in a step of {graphs.KERNELS} kernels on 1,000 values:")
    print_header("library", "graph replay", "from Python")
    for library in contenders:
        times = [seconds_per_call(library, run) for run in graphs.replay_and_eager(library)]
        print_row(library.name, *[f"{t * 1e6 / graphs.KERNELS:.2f}" for t in times])


def time_transfers(contenders):
    host = np.random.default_rng(0).random(cases.LARGE // 4, np.float32)
    print(f"\nGB/s for {host.nbytes >> 20} MiB of pageable memory:")
    print_header("library", "upload", "download")
    for library in contenders:
        array = library.upload(host)
        np.testing.assert_array_equal(library.download(array), host)
        copies = functools.partial(library.upload, host), functools.partial(library.download, array)
        rates = [host.nbytes / seconds_per_call(library, copy) for copy in copies]
        print_row(library.name, *[f"{rate / 1e9:.1f}" for rate in rates])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "part",
        nargs="?",
        choices=["operations", "programs", "graphs", "transfers"],
        help="default: all",
    )
    parser.add_argument("--match", default="", help="time only the operations that contain this")
    arguments = parser.parse_args()
    os.environ["XP_CUDA_DEVICE"] = "cuda"
    gpu = xp_cuda._core.device.backend_for("cuda").gpu
    contenders = libraries.installed()
    modules = [getattr(library, "module", "xp_cuda") for library in contenders]
    print(gpu.name, *[f"{name} {sys.modules[name].__version__}" for name in modules], sep=", ")
    if arguments.part in (None, "operations"):
        time_operations(contenders, arguments.match)
    if arguments.part in (None, "programs"):
        time_programs(contenders)
    if arguments.part in (None, "graphs"):
        time_graphs(contenders)
    if arguments.part in (None, "transfers"):
        time_transfers(contenders)


if __name__ == "__main__":
    main()
