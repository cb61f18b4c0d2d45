"""What a launch may ask of each architecture, and what the assembler says that a kernel uses."""

import re
from typing import NamedTuple

_MOST_THREADS, _MOST_STATIC_BYTES, _REGISTERS = 1024, 48 << 10, 1 << 16  # of a block, on them all


class Hardware(NamedTuple):
    """A common GPU of an architecture. The limits are those of CUDA's programming guide."""

    multiprocessors: int
    most_shared_bytes: int  # of a block, static and dynamic together
    has_slow_doubles: bool = True


ARCHITECTURES = {
    "sm_70": Hardware(80, 96 << 10, False),
    "sm_75": Hardware(40, 64 << 10),
    "sm_86": Hardware(28, 99 << 10),
    "sm_89": Hardware(128, 99 << 10),
    "sm_100": Hardware(148, 227 << 10, False),
    "sm_120": Hardware(170, 99 << 10),
}


class Launch(NamedTuple):
    name: str
    threads: int
    dynamic_bytes: int = 0


class Usage(NamedTuple):
    registers: int
    static_bytes: int
    spilled_bytes: int


def usage_in(log):
    """Read the output of `ptxas -v`, by kernel."""
    usage = {}
    for name, text in re.findall(r"entry function '(\w+)'(.*?Used [^\n]*)", log, re.DOTALL):
        units = "registers", "bytes smem", "bytes spill stores"
        found = [re.search(rf"(\d+) {unit}", text) for unit in units]
        usage[name] = Usage(*[int(match[1]) if match else 0 for match in found])
    return usage


def faults_of(architecture, launch, usage):
    # A warp gets registers in eights for each thread, and a block gets warps in fours.
    registers = -(-usage.registers // 8) * 8 * -(-launch.threads // 128) * 128
    shared = usage.static_bytes + launch.dynamic_bytes
    for what, amount, limit in (
        ("threads", launch.threads, _MOST_THREADS),
        ("registers", registers, _REGISTERS),
        ("bytes of static shared memory", usage.static_bytes, _MOST_STATIC_BYTES),
        ("bytes of shared memory", shared, ARCHITECTURES[architecture].most_shared_bytes),
    ):
        if amount > limit:
            yield f"a block of {launch.name} takes {amount:,} {what}, and may have {limit:,}"
