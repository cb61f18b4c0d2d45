"""Fitting CuPy's includes and options to NVRTC, which has no standard library."""

import hashlib
import re
from collections.abc import Iterable
from functools import cache

from xp_cuda._backends.cuda.runtime.compiler import KERNELS, headers

INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*[<"]([^>"\n]+)[>"]', re.MULTILINE)

# cupy/cuda_workaround.h has what kernels commonly take from these.
STANDARD_HEADERS = frozenset({
    "assert.h", "cassert", "cfloat", "climits", "cmath", "cstddef", "cstdint", "cstdio", "cstdlib",
    "float.h", "limits", "limits.h", "math.h", "stddef.h", "stdint.h", "stdio.h", "stdlib.h",
    "type_traits",
})  # fmt: skip
_OLD_STANDARD = re.compile(r"--?std=c\+\+(03|11|14)")
_DEFINITION = re.compile(r"(?:-D|--define-macro[= ])\s*([^=]+)(?:=(.*))?", re.DOTALL)


@cache
def own_headers() -> frozenset[str]:
    return frozenset(f"cupy/{file.name}" for file in KERNELS.joinpath("cupy").iterdir())


@cache
def options_for_own_headers() -> tuple[str, ...]:
    """The digest makes what is cached on disk depend on the text of the headers."""
    text = headers("cupy/bfloat16", "cupy/carray", "cupy/cucomplex", "cupy/standard")
    digest = hashlib.sha256(text.encode()).hexdigest()
    return "--device-as-default-execution-space", f"-I{KERNELS}", f"-DXP_HEADERS={digest}"


@cache
def options_for_cudas_headers() -> tuple[str, ...]:
    from cuda.pathfinder import find_nvidia_header_directory

    found = map(find_nvidia_header_directory, ("cudart", "cccl", "curand"))
    return tuple(f"-I{directory}" for directory in found if directory)


def split_options(options: Iterable[str]) -> tuple[list[str], tuple[str, ...]]:
    """Return the macros as lines to follow our headers, and the other options that suit those."""
    lines, others = [], []
    for option in options:
        if found := _DEFINITION.fullmatch(option):
            lines.append(f"#define {found[1]} {'1' if found[2] is None else found[2]}")
        elif not _OLD_STANDARD.fullmatch(option):
            others.append(option)
    return lines, tuple(others)
