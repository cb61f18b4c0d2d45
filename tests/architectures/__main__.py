"""Compiles every kind of kernel for other GPUs, and holds each launch to their limits."""

import argparse
import os
import random
import re
import sys
from concurrent.futures import ProcessPoolExecutor

from cuda.bindings import nvrtc

from tests.architectures.limits import ARCHITECTURES, faults_of, usage_in
from tests.architectures.workload import kernels_in, launches_on
from xp_cuda._backends.cuda.runtime import compiler
from xp_cuda._core.errors import CompileException


def parse_arguments():
    parser = argparse.ArgumentParser(prog="python -m tests.architectures", description=__doc__)
    parser.add_argument("architectures", nargs="*", default=list(ARCHITECTURES))
    parser.add_argument("--only", default="", help="a pattern for the kernels' names")
    parser.add_argument("--sample", type=int, help="how many modules for each; by default all")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    arguments = parser.parse_args()
    if unknown := set(arguments.architectures) - set(ARCHITECTURES):
        parser.error(f"the limits of {min(unknown)} are not known")
    return arguments


def check(architecture, module, launches):
    """Return a module's faults, and what its kernels use."""
    (source, options), log = module, []
    try:
        compiler.compile_program(
            source, architecture, (*options, "--ptxas-options=-v"), (), log.append
        )
    except CompileException as error:
        return [f"{min(launches).name} does not compile: {error.log}"], []
    usage = usage_in(log[0])
    faults = [x for each in launches for x in faults_of(architecture, each, usage[each.name])]
    return faults, [(each, usage[each.name]) for each in launches]


def never_launched(launches):
    headers = [file for file in compiler.KERNELS.iterdir() if file.name.endswith(".cuh")]
    names = {name for file in headers for name in kernels_in(file.read_text("utf-8"))}
    return names - {each.name for module in launches.values() for each in module}


def report(architecture, arguments, pool):
    """Print the faults and a summary, and return how many faults there are."""
    launches = launches_on(architecture)
    faults = [f"the workload does not launch {name}" for name in never_launched(launches)]
    modules = [x for x in launches if any(re.search(arguments.only, y.name) for y in launches[x])]
    random.Random(f"{arguments.seed} {architecture}").shuffle(modules)
    modules = sorted(modules[: arguments.sample], key=lambda module: -len(module[0]))
    used = []
    for started in [pool.submit(check, architecture, x, launches[x]) for x in modules]:
        found, usage = started.result()
        faults, used = faults + found, used + usage
    for fault in faults:
        print(f"{architecture}: {fault}")
    shared = max((x.dynamic_bytes + usage.static_bytes for x, usage in used), default=0)
    spilled = max(((usage.spilled_bytes, x.name) for x, usage in used), default=(0, "none"))
    print(
        f"{architecture}: {len(modules)} modules, {len(faults)} faults; at most {shared:,} bytes "
        f"of shared memory, and {spilled[0]:,} spilled ({spilled[1]})",
        flush=True,
    )
    return len(faults)


def main():
    arguments, faults = parse_arguments(), 0
    os.environ["CUDA_CACHE_DISABLE"] = "1"  # with a driver, NVRTC would skip the assembler's report
    print("NVRTC {}.{}".format(*compiler.nvrtc_version()), flush=True)
    known = [f"sm_{number}" for number in nvrtc.nvrtcGetSupportedArchs()[1]]
    with ProcessPoolExecutor(arguments.jobs) as pool:
        for architecture in arguments.architectures:
            if architecture in known:
                faults += report(architecture, arguments, pool)
            else:
                print(f"{architecture}: not checked, since this NVRTC lacks it")
    return int(faults > 0)


if __name__ == "__main__":
    sys.exit(main())
