"""The cost of `python -m xp_cuda run`, beside the same programs with their import changed.

Processes take turns of a few milliseconds at each program, so that whatever else slows the
machine meets both. As a script, this is one of them: it times the programs that its input names,
on whatever `numpy` is, or with `changed`, on xp_cuda.
"""

import contextlib
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy
from loop_cases import LOOPS
from program_cases import PROGRAMS

import xp_cuda

# With its import changed a program draws by Philox. NumPy's stream is other work, on the host.
LAUNCHERS = {"xp_cuda": (), "under run": ("-m", "xp_cuda", "run", "--fast-random")}
# A process keeps the luck of its memory's layout, so there is more than one pair.
PAIRS, TURNS, REPEATS, STARTS = 2, 3, 3, 3
SHORTEST = "import {} as np\nprint(np.arange(10.0).sum())\n"
BY_NAME = {program.name: program for program in (*PROGRAMS, *LOOPS)}


def _seconds(function, *args):
    began = time.perf_counter()
    result = function(*args)  # noqa: F841  (a result that is dropped is never computed)
    xp_cuda.synchronize()
    return time.perf_counter() - began


def _serve(np, toy):
    program = None
    for name in map(str.strip, sys.stdin):
        if program is not BY_NAME[name]:
            program = BY_NAME[name]
            inputs = program.inputs(xp_cuda, program.toy_size if toy else program.size)
            for _ in range(REPEATS):
                _seconds(program.run, np, *inputs)
            xp_cuda.wait_for_compiles()
        print(min(_seconds(program.run, np, *inputs) for _ in range(REPEATS)), flush=True)


def _started(launcher, toy):
    flags = ["changed"] * (not launcher) + ["toy"] * toy
    command = [sys.executable, *launcher, __file__, *flags]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def _turn(worker, name):
    print(name, file=worker.stdin, flush=True)
    return float(worker.stdout.readline())


def _whole_process(launcher):
    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder, "shortest.py")
        script.write_text(SHORTEST.format("numpy" if launcher else "xp_cuda"), "utf-8")
        began = time.perf_counter()
        subprocess.check_output([sys.executable, *launcher, script])
        return time.perf_counter() - began


def _best(timings):
    return {"cells": {way: min(t for by, t in timings if by == way) for way in LAUNCHERS}}


def rows(_, options):
    pairs, turns, starts = (1, 1, 1) if options.toy else (PAIRS, TURNS, STARTS)
    ways = list(LAUNCHERS.items())
    with contextlib.ExitStack() as stack:
        workers = [(way, stack.enter_context(_started(x, options.toy))) for way, x in ways * pairs]
        for name in filter(re.compile(options.match).search, BY_NAME):
            yield name, _best([(way, _turn(worker, name)) for way, worker in workers * turns])
    timings = [(way, _whole_process(launcher)) for way, launcher in ways * starts]
    yield "a whole process that prints one sum", _best(timings)


if __name__ == "__main__":
    _serve(xp_cuda if "changed" in sys.argv else numpy, "toy" in sys.argv)
