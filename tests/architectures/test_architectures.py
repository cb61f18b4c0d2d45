"""A seeded sample. `python -m tests.architectures` compiles the whole."""

import json

from tests.architectures.limits import Launch, Usage, faults_of, usage_in
from tests.oracle import run_python


def test_a_sample_fits_the_smallest_gpu_and_a_consumers():
    quick = "--only=xp_(?!tape|interpreter)"
    run = run_python("-m", "tests.architectures", "sm_75", "sm_86", "--sample=6", "--jobs=1", quick)
    assert not run.returncode and run.stdout.count("6 modules, 0 faults") == 2, run


_MOST_ASKED = """
from tests.architectures.workload import interpreted_on
print([max(x.dynamic_bytes for x in interpreted_on(name)) for name in ("sm_75", "sm_100")])
"""


def test_the_interpreter_asks_only_for_the_shared_memory_that_there_is():
    run = run_python("-c", _MOST_ASKED)
    assert not run.returncode, run.stderr
    turing, blackwell = json.loads(run.stdout)
    assert 48 << 10 < turing < 64 << 10 < blackwell < 227 << 10


_ASSEMBLE = """
from xp_cuda._backends.cuda.runtime.compiler import compile_program
source = '''extern "C" __global__ void k(int* x) {
  __shared__ int room[1000];
  room[x[0]] = 1, __syncthreads(), x[1] = room[x[2]];
}'''
compile_program(source, "sm_75", ("--ptxas-options=-v",), (), print)
"""


def test_what_a_kernel_uses_is_read_and_held_to_the_limits():
    usage = usage_in(run_python("-c", _ASSEMBLE, CUDA_CACHE_DISABLE=1).stdout)["k"]
    assert usage.static_bytes == 4000 and 4 <= usage.registers <= 32
    for launch, used, excess in [
        (Launch("k", 1024, 65536 - 4000), Usage(64, 4000, 0), []),
        (Launch("k", 1024, 65537 - 4000), Usage(64, 4000, 0), ["65,537 bytes of shared"]),
        (Launch("k", 1024), Usage(65, 49153, 0), ["73,728 registers", "49,153 bytes of static"]),
        (Launch("k", 1025), usage, ["1,025 threads"]),
    ]:
        faults = list(faults_of("sm_75", launch, used))
        assert all(text in fault for text, fault in zip(excess, faults, strict=True))
