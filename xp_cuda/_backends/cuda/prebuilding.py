"""Builds the kernels that a first run would otherwise wait for. setup.py runs this as a script."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor

import numpy as np

from xp_cuda._backends.cuda.algorithms.correlate import correlate_source
from xp_cuda._backends.cuda.algorithms.decompose import decompose_source
from xp_cuda._backends.cuda.algorithms.elimination import elimination_source
from xp_cuda._backends.cuda.algorithms.join import join_source
from xp_cuda._backends.cuda.algorithms.select import select_source, tally_source
from xp_cuda._backends.cuda.algorithms.sort import sort_recipes
from xp_cuda._backends.cuda.algorithms.stand_ins import stand_in_recipes
from xp_cuda._backends.cuda.algorithms.updates import atomic_source, runs_source
from xp_cuda._backends.cuda.codegen.interpreter import INTERPRETER
from xp_cuda._backends.cuda.codegen.tape import tape_recipe
from xp_cuda._backends.cuda.libraries.sources import steps_source
from xp_cuda._backends.cuda.runtime import cache, driver
from xp_cuda._backends.cuda.runtime.compiler import (
    OPTIONS,
    Recipe,
    compile_program,
    nvrtc_version,
    stored_cubin,
)
from xp_cuda._core.backend import op_of
from xp_cuda._core.dtypes import FLOAT32, FLOAT64, INT64
from xp_cuda._core.errors import CudaError
from xp_cuda._engine import DTYPES

# Each serves the later GPUs of its generation too, and takes a core about a minute.
_COMMON = ("sm_90", "sm_80", "sm_120", "sm_100", "sm_75")
_INT32 = np.dtype("int32")
_EVERYDAY = (FLOAT32, FLOAT64, _INT32, INT64)


def recipes() -> Iterator[Recipe]:
    """The longest to compile come first."""
    yield INTERPRETER
    yield from map(tape_recipe, reversed(range(len(DTYPES))))
    yield from stand_in_recipes(_EVERYDAY)
    for dtype in _EVERYDAY:
        yield from sort_recipes(dtype)
        yield from [Recipe(source, (dtype,)) for source in (select_source, correlate_source)]
        yield from [Recipe(atomic_source, (dtype, name)) for name in ("add", "maximum", "minimum")]
    for dtype in (FLOAT32, FLOAT64):
        yield from [Recipe(decompose_source, (dtype, is_svd, True)) for is_svd in (False, True)]
        yield Recipe(steps_source, (dtype,))
        for working in dict.fromkeys((dtype, FLOAT64)):  # to `add.at`, a Python number is wide
            add = op_of("add", (working, working), working)
            yield Recipe(runs_source, (add, dtype, _INT32, True))
        for order in (2, 3, 4):  # for det, for solve, and for inv
            yield from [Recipe(elimination_source, (dtype, order, n)) for n in (0, 1, order)]
    yield from [Recipe(tally_source, (dtype,)) for dtype in (_INT32, INT64)]
    yield from [Recipe(join_source, (itemsize,)) for itemsize in (1, 4, 8)]


def architectures() -> Sequence[str]:
    """Return those that XP_CUDA_ARCHITECTURES names, or else those of this machine's GPUs.

    With neither, take a common one for every two cores. A GPU that needs an older NVRTC gets none.
    """
    if (named := os.environ.get("XP_CUDA_ARCHITECTURES")) is not None:
        if not all(re.fullmatch(r"sm_\d+", name) for name in named.split()):
            raise ValueError(f"XP_CUDA_ARCHITECTURES must be like 'sm_80 sm_90', not {named!r}")
        return named.split()
    try:
        gpus = [driver.Gpu(ordinal) for ordinal in range(driver.device_count())]
    except CudaError:
        gpus = []
    if not gpus:
        return _COMMON[: max(len(os.sched_getaffinity(0)) // 2, 1)]
    return sorted({gpu.architecture for gpu in gpus if gpu.newest_cuda >= driver.OLDEST_DRIVER})


def is_built(architecture: str) -> bool:
    return all(
        stored_cubin(recipe.source(), architecture, (*OPTIONS, *recipe.options))
        for recipe in recipes()
    )


def build(wanted: Iterable[Recipe], targets: Sequence[str]) -> None:
    """Build what is missing, side by side, and remove what is no longer wanted."""
    jobs = {}
    for recipe in wanted:
        source, options = recipe.source(), (*OPTIONS, *recipe.options)
        for target in targets:
            path = cache.prebuilt_path(cache.digest_of(source, options), target, nvrtc_version())
            jobs[path] = source, target, options
    for path in set(cache.PREBUILT.glob("*.cubin")) - jobs.keys():
        path.unlink()
    missing = [path for path in jobs if cache.read(path) is None]
    with ProcessPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        started = {path: pool.submit(compile_program, *jobs[path]) for path in missing}
        for path, compiled in started.items():
            cache.write(path, compiled.result()[0])


if __name__ == "__main__":
    build(recipes(), architectures())
