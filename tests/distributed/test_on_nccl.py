"""Two processes on one GPU, which the real NCCL joins over loopback."""

import ast
import multiprocessing
import shutil
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool

import numpy as np
import pytest

from tests.clusters import local_client
from tests.distributed import ranks
from tests.distributed.programs import PROGRAMS
from tests.oracle import CHILD_SECONDS, ROOT, assert_same
from xp_cuda.distributed import GroupError, unique_id

pytestmark = pytest.mark.gpu
SECONDS = 60


class Pair:
    def __init__(self):
        pytest.importorskip("nccl.bindings.nccl")
        spawn = multiprocessing.get_context("spawn")
        self.pools = [ProcessPoolExecutor(1, spawn, ranks.become_a_host) for _ in range(2)]
        self.call(int)

    def submit(self, function, *args):
        return [pool.submit(function, *args) for pool in self.pools]

    def call(self, function, *args):
        return [future.result(SECONDS) for future in self.submit(function, *args)]

    def new_id(self):
        return self.pools[0].submit(unique_id).result(SECONDS)

    def meet(self, function, *args):
        """Call `function(rank, group_id, *args)` at both."""
        group_id = self.new_id()
        futures = [pool.submit(function, r, group_id, *args) for r, pool in enumerate(self.pools)]
        return [future.result(SECONDS) for future in futures]

    def end(self):
        for pool in self.pools:
            for process in pool._processes.values():
                process.kill()
            pool.shutdown()


@pytest.fixture(scope="module")
def pair(examples):
    pair = Pair()
    try:
        pair.meet(ranks.join, 30)
        yield pair
        pair.call(ranks.leave)
    finally:
        pair.end()


@pytest.mark.parametrize(
    "program",
    [
        *PROGRAMS,
        ranks.several_streams,
        ranks.no_wait_for_a_late_peer,
        ranks.refusals_that_need_a_gpu,
    ],
)
def test_two_ranks(pair, program):
    pair.call(ranks.run, program)


def test_kmeans(pair, centres):
    np.testing.assert_allclose(pair.call(ranks.run, ranks.kmeans), [centres] * 2, atol=1e-12)


def test_cupys_names(pair):
    pair.meet(ranks.under_cupys_names)


def test_a_peer_that_is_absent_then_silent_then_dead():
    pair = Pair()
    try:
        with pytest.raises(GroupError, match="joining the group took more than"):
            pair.pools[0].submit(ranks.join, 0, pair.new_id(), 2).result(SECONDS)
        pair.meet(ranks.join, 30)
        assert "timeout of 2 s" in pair.call(ranks.run, ranks.lose_a_peer, False)[0]
        pair.call(ranks.leave)
        pair.meet(ranks.join, 30)
        survivor, victim = pair.submit(ranks.run, ranks.lose_a_peer, True)
        assert "the group has failed at rank 0 of 2" in survivor.result(SECONDS)
        assert isinstance(victim.exception(SECONDS), BrokenProcessPool)
    finally:
        pair.end()


def test_kmeans_on_dask(examples, centres):
    pytest.importorskip("nccl.bindings.nccl")
    with local_client() as client:
        from with_dask import on_chunks, on_nccl

        client.run(ranks.become_a_host)
        for route in (on_nccl, on_chunks):
            assert_same(route(client), centres, ulps=256, scale=1.0)


def test_kmeans_from_mpi(examples, centres, monkeypatch):
    pytest.importorskip("nccl.bindings.nccl")
    pytest.importorskip("mpi4py")
    if not (launcher := shutil.which("mpiexec.gforker")):
        pytest.skip("needs MPICH, whose gforker starts ranks on this machine alone")
    monkeypatch.setenv("PYTHONPATH", ":".join([str(ROOT), *sys.path]))
    for name, value in ranks.MPI_LOOPBACK.items():
        monkeypatch.setenv(name, value)
    program = "from tests.distributed import ranks; ranks.become_a_host(); import with_mpi"
    command = [launcher, "-n", "2", sys.executable, "-c", program]
    result = subprocess.run(command, capture_output=True, text=True, timeout=CHILD_SECONDS)
    assert result.returncode == 0, result.stdout + result.stderr
    found = next(line for line in result.stdout.splitlines() if line.startswith("[["))
    np.testing.assert_allclose(ast.literal_eval(found), centres, atol=1e-12)
