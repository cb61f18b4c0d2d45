"""`%gpu_timeit`, which `%load_ext cupyx.profiler` adds to IPython."""

import argparse
import textwrap
from typing import Any

from xp_cuda._run.cupy.profiler import benchmark

__all__ = ["load_ipython_extension"]


def load_ipython_extension(shell: Any) -> None:
    parser = argparse.ArgumentParser("%gpu_timeit", argument_default=argparse.SUPPRESS)
    parser.add_argument("-n", "--n-repeat", type=int)
    parser.add_argument("-w", "--n-warmup", type=int)
    parser.add_argument("--max-duration", type=float)
    parser.add_argument("code", nargs=argparse.REMAINDER)

    def gpu_timeit(line: str, cell: str | None = None) -> None:
        """Time an expression or a cell by `benchmark`: `%gpu_timeit [-n N] [-w N] expression`."""
        options = vars(parser.parse_args(line.split()))
        words = options.pop("code", [])
        # The end of the line as it was typed: a string may have a run of spaces.
        expression = line.split(maxsplit=len(line.split()) - len(words))[-1] if words else ""
        source, mode = (expression, "eval") if cell is None else (textwrap.dedent(cell), "exec")
        code = compile(source, "<gpu_timeit>", mode)
        print(benchmark(eval, (code, shell.user_ns), name="gpu_timeit", **options))

    shell.register_magic_function(gpu_timeit, "line_cell")
