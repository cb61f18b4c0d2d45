import pytest

import xp_cuda as xp

_STALL = """
extern "C" __global__ void stall(unsigned long long nanoseconds) {
  unsigned long long start, now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
  do asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now)); while (now - start < nanoseconds);
}"""


@pytest.fixture(scope="session")
def stall():
    """Return a function that holds up the current stream, so that a missing wait would show."""
    kernel = xp.RawKernel(_STALL, "stall")
    return lambda seconds=0.1: kernel(1, 1, (int(seconds * 1e9),))
