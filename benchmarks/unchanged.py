"""The cost of `python -m xp_cuda run`, beside the same programs with their import changed.

Two processes take turns of a few milliseconds at each program, so that whatever else slows the
machine meets both. As a script, this is one of them: it times the programs that its input names,
on whatever `numpy` is, or with `changed`, on xp_cuda.
"""

import contextlib
import math
import re
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy
from loop_cases import LOOPS
from program_cases import PROGRAMS

import xp_cuda

LAUNCHERS = {"xp_cuda": (), "under run": ("-m", "xp_cuda", "run")}
# A process keeps the luck of its memory's layout, so there is more than one pair.
PAIRS, TURNS, REPEATS, STARTS = 2, 5, 3, 3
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


def _turns_of_a_pair(names, toy):
    """Yield a program's name, a way to run it, and its seconds."""
    with contextlib.ExitStack() as stack:
        workers = {}
        for way, launcher in LAUNCHERS.items():
            flags = ["changed"] * (not launcher) + ["toy"] * toy
            command = [sys.executable, *launcher, __file__, *flags]
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
            workers[way] = stack.enter_context(subprocess.Popen(command, **pipes))
        for name in names:
            for way, worker in [*workers.items()] * (1 if toy else TURNS):
                print(name, file=worker.stdin, flush=True)
                yield name, way, float(worker.stdout.readline())


def _whole_processes(toy):
    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder, "shortest.py")
        for way, launcher in [*LAUNCHERS.items()] * (1 if toy else STARTS):
            script.write_text(SHORTEST.format("numpy" if launcher else "xp_cuda"), "utf-8")
            began = time.perf_counter()
            subprocess.check_output([sys.executable, *launcher, script])
            yield "a whole process that prints one sum", way, time.perf_counter() - began


def rows(_, options):
    names = [name for name in BY_NAME if re.search(options.match, name)]
    pairs = [_turns_of_a_pair(names, options.toy) for _ in range(1 if options.toy else PAIRS)]
    best = defaultdict(lambda: dict.fromkeys(LAUNCHERS, math.inf))
    for timings in (*pairs, _whole_processes(options.toy)):
        for name, way, seconds in timings:
            best[name][way] = min(seconds, best[name][way])
    return [(name, {"cells": cells}) for name, cells in best.items()]


if __name__ == "__main__":
    _serve(xp_cuda if "changed" in sys.argv else numpy, "toy" in sys.argv)
