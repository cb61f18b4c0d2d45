"""Groups whose ranks are threads, over a mock of NCCL."""

import doctest
import pickle
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from queue import SimpleQueue
from types import SimpleNamespace

import numpy as np
import pytest

import xp_cuda as xp
from tests.clusters import local_client
from tests.distributed.mock_nccl import MockNccl
from tests.distributed.programs import PROGRAMS
from tests.oracle import assert_same
from xp_cuda._backends.cuda.libraries import nccl
from xp_cuda._engine import SPOILERS, raise_if_spoilt
from xp_cuda._run.cupy import nccl as cupys
from xp_cuda.distributed import DaskGroup, Group, GroupError, _dask, unique_id


def at_each(size, function):
    with ThreadPoolExecutor(size) as pool:
        return list(pool.map(function, range(size)))


def run(size, program, **options):
    group_id = unique_id()

    def at_rank(rank):
        with Group(size, rank, group_id, timeout=20, **options) as group:
            return program(group)

    return at_each(size, at_rank)


@pytest.mark.parametrize("program", PROGRAMS)
def test_three_ranks(mock, program):
    run(3, program)
    assert [comm.ending for comm in mock.comms] == ["destroyed"] * 3


def test_a_contiguous_array_is_reduced_where_it_lies(mock):
    x = xp.ones(6, "complex64")
    run(1, lambda group: group.all_reduce(x, out=x))
    assert mock.log == [("all_reduce", x.data.ptr, x.data.ptr, 12, 7, 0)]


def test_a_checked_group_names_the_calls_that_differ(mock):
    def program(group):
        for own, other, call in [
            ("(2,)", "(3,)", lambda rank: group.all_gather(xp.ones(2 + rank))),
            ("int32", "float32", lambda rank: group.broadcast(xp.ones(2, "if"[rank]))),
            ("by min", "by max", lambda rank: group.all_reduce(1, ("min", "max")[rank])),
            ("to rank 0", "to rank 1", lambda rank: group.reduce(1, root=rank)),
        ]:
            with pytest.raises(ValueError) as caught:
                call(group.rank)
            assert own in str(caught.value) and other in str(caught.value)
        return int(group.all_reduce(2))

    assert run(2, program, checked=True) == [4, 4]


@pytest.mark.parametrize(
    ("error", "words", "arguments"),
    [
        (ValueError, "at least one rank", {"size": 0}),
        (ValueError, "rank=2 is not a rank in a group of 2", {"rank": 2}),
        (TypeError, "must be bytes", {"unique_id": "x" * 128}),
        (ValueError, "128 bytes, not 3", {"unique_id": b"abc"}),
        (ValueError, "timeout must be", {"timeout": float("nan")}),
    ],
)
def test_bad_arguments_to_join(mock, error, words, arguments):
    with pytest.raises(error, match=words):
        Group(**{"size": 2, "rank": 0, "unique_id": bytes(128)} | arguments)
    assert not mock.comms


def test_what_is_missing_is_named(monkeypatch):
    with xp.Device("cpu"), pytest.raises(xp.cuda.DeviceUnavailableError, match="needs a GPU"):
        unique_id()
    monkeypatch.setitem(sys.modules, "nccl.bindings.nccl", None)
    with pytest.raises(ImportError, match=r"pip install \"xp_cuda\[nccl"):
        nccl.bindings.__wrapped__()


def test_a_closed_group(mock):
    with Group(1, 0, unique_id()) as group:
        assert repr(group) == "<Group of 1, at rank 0 on cpu>"
        with pytest.raises(TypeError, match="cannot be pickled"):
            pickle.dumps(group)
        mock.runtime.scheduler.capturing = True
        with pytest.raises(xp.cuda.CaptureError, match="all_reduce cannot be captured"):
            group.all_reduce(1)
    group.close()
    group.abort()
    with pytest.raises(GroupError, match="is closed"):
        group.all_reduce(1)


def test_a_peer_that_never_joins(mock):
    with pytest.raises(GroupError, match=r"joining the group took more than .* 0\.05 s"):
        Group(2, 0, unique_id(), timeout=0.05)
    assert mock.comms[0].ending == "aborted" and not SPOILERS


def until_aborted(comm):
    deadline = time.monotonic() + 20
    while comm.ending != "aborted":
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.mark.parametrize(("status", "words"), [(0, "operation 2 took more"), (6, "mock status 6")])
def test_the_watchdog_ends_an_operation_that_is_stuck(mock, status, words):
    group = Group(1, 0, unique_id(), timeout=100 if status else 0.2)
    group.barrier()
    mock.stalled = []
    group.all_reduce(1)
    mock.comms[0].error = status
    until_aborted(mock.comms[0])
    for action in (raise_if_spoilt, raise_if_spoilt, group.barrier):
        with pytest.raises(GroupError, match=words):
            action()
    group.close()
    raise_if_spoilt()


def test_a_barrier_vouches_only_for_operations_that_have_ended(mock):
    mock.stalled = []
    with Group(1, 0, unique_id(), timeout=0.1) as group:
        group.all_reduce(1)
        with pytest.raises(GroupError, match="operation 1 took more"):
            group.barrier()
    assert len(mock.log) == 1


def test_a_barrier_is_not_deceived_by_what_an_aborted_peer_leaves(mock, monkeypatch):
    def program(group):
        group.barrier()
        with pytest.raises(GroupError, match="a peer has failed"):
            group.barrier()

    def stale(*arguments):
        sums.append(MockNccl._all_reduce(mock, *arguments))
        return sums[0]

    sums = []
    monkeypatch.setattr(mock, "_all_reduce", stale)
    run(2, program)


def test_closing_raises_a_failure_that_nothing_else_has(mock):
    mock.stalled = []
    with pytest.raises(GroupError, match="operation 1 took more"):  # noqa: SIM117
        with Group(1, 0, unique_id(), timeout=0.1) as group:
            group.all_reduce(1)
    assert not SPOILERS


def test_time_between_operations_does_not_count(mock):
    with Group(1, 0, unique_id(), timeout=0.1) as group:
        group.barrier()
        time.sleep(0.3)
        assert int(group.all_reduce(3)) == 3


def test_an_error_in_the_block_does_not_wait_for_peers(mock):
    mock.stalled = []
    with pytest.raises(ZeroDivisionError), Group(1, 0, unique_id(), timeout=1000) as group:
        group.all_reduce(1)
        raise ZeroDivisionError
    assert mock.comms[0].ending == "aborted" and not SPOILERS


def test_the_host_does_not_run_far_ahead_of_a_stuck_operation(mock):
    mock.stalled = []
    with Group(1, 0, unique_id(), timeout=0.3) as group:
        for _ in range(2):
            group.all_reduce(1)
            mock.runtime.context.kernel_count += 100
        with pytest.raises(GroupError, match="operation 1 took more"):
            group.all_reduce(1)
    assert len(mock.log) == 2


@pytest.mark.kernels
@pytest.mark.parametrize("tape", [pytest.param(on, marks=pytest.mark.tape(on)) for on in (0, 1)])
def test_no_wait_gives_values_while_they_may_be_garbage(tape):
    def fail():
        raise GroupError

    x = xp.asarray(np.arange(2000.0))
    stream = xp.cuda.get_current_stream()
    waits = [x.get, x[:3].get, lambda: float(x[0]), xp.synchronize, stream.synchronize]
    waits += [lambda: stream.done, lambda: stream.record().synchronize()]
    SPOILERS.append(fail)
    try:
        for wait in waits:
            with pytest.raises(GroupError):
                wait()
    finally:
        SPOILERS.remove(fail)
    assert float(x[1]) == 1


def test_cupys_names(mock, monkeypatch):
    monkeypatch.setattr(cupys, "require_gpu", lambda backend, feature: backend)
    group_id = cupys.get_unique_id()
    signed = tuple(np.frombuffer(group_id, "int8").tolist())  # as CuPy 13 has it
    comms = [cupys.NcclCommunicator(2, each, rank) for rank, each in enumerate([group_id, signed])]
    arrays = [xp.arange(3.0), xp.ones(3)]
    for comm, x in zip(comms, arrays, strict=True):
        comm.reduce(x.data.ptr, x.data.ptr, 3, cupys.NCCL_DOUBLE, cupys.NCCL_MAX, 1, 0)
    comms[0].check_async_error()
    assert [x.tolist() for x in arrays] == [[0, 1, 2], [1, 1, 2]]
    mock.comms[1].error = 6
    with pytest.raises(cupys.NcclError, match="mock status 6") as caught:
        comms[1].check_async_error()
    assert caught.value.status == 6
    comms[0].destroy()
    comms[1].abort()
    assert [comm.ending for comm in mock.comms] == ["destroyed", "aborted"]
    assert (comms[0].comm, cupys.get_build_version()) == (0, 23207)


def from_mpi(rank, mailbox):
    def bcast(value):
        if rank == 0:
            mailbox.put(value)
        return mailbox.get(timeout=20) if rank else value

    return Group.from_mpi(SimpleNamespace(Get_rank=lambda: rank, Get_size=lambda: 2, bcast=bcast))


def test_kmeans_from_mpi(mock, examples, centres):
    from kmeans import at_one_rank

    def at_rank(rank):
        with from_mpi(rank, mailbox) as group:
            return at_one_rank(group)

    mailbox = SimpleQueue()
    for found in at_each(2, at_rank):
        assert_same(found, centres, ulps=256, scale=1.0)


def test_an_error_at_mpis_root_reaches_every_rank(mock, monkeypatch):
    def fail():
        raise mock.NCCLError(2)

    def at_rank(rank):
        with pytest.raises(GroupError, match="mock status 2"):
            from_mpi(rank, mailbox)

    mailbox = SimpleQueue()
    monkeypatch.setattr(mock, "get_unique_id", fail)
    at_each(2, at_rank)


@pytest.fixture
def client(mock):
    with local_client(processes=False, protocol="tcp") as client:
        yield client


def test_kmeans_on_dask(client, examples, centres):
    from with_dask import on_chunks, on_nccl

    for route in (on_nccl, on_chunks):
        assert_same(route(client), centres, ulps=256, scale=1.0)


def test_the_examples_of_help(client):
    for value in (unique_id, Group, DaskGroup):
        names = {"xp": xp, "client": client}
        test = doctest.DocTestParser().get_doctest(value.__doc__, names, value.__name__, None, None)
        assert test.examples and not doctest.DocTestRunner().run(test).failed


def test_dasks_arguments_and_errors(mock, client):
    def total(group, x, *, op="sum"):
        return group.rank, int(group.all_reduce(x, op))

    with pytest.raises(ValueError, match="distinct workers"):
        DaskGroup(client, [*client.nthreads()] * 2)
    with DaskGroup(client, timeout=1000) as ranks:
        assert ranks.run(total, 3, op="prod") == [(0, 9), (1, 9)]
        assert ranks.run(total, client.submit(abs, -4)) == [(0, 8), (1, 8)]
        assert ranks.map(total, [1, client.submit(abs, -5)]) == [(0, 6), (1, 6)]
        assert ranks.run(lambda group, function: function, function=3) == [3, 3]
        x = client.persist(pytest.importorskip("dask.array").arange(2, 4, chunks=1))
        chunks = [client.compute(chunk) for chunk in x.blocks]
        assert ranks.map(lambda group, chunk: total(group, chunk[0]), chunks) == [(0, 5), (1, 5)]
        with pytest.raises(ValueError, match="each of 2 ranks"):
            ranks.map(total, [1])
        with pytest.raises(ZeroDivisionError):  # and rank 1 is not left to wait
            ranks.run(lambda group: group.all_reduce(1 / group.rank))
    with pytest.raises(GroupError, match="is closed"):
        ranks.run(total, 1)
    assert [comm.ending for comm in mock.comms] == ["aborted"] * 2 and not SPOILERS


def test_dask_loses_a_worker(client):
    with DaskGroup(client, timeout=1000) as ranks:
        client.retire_workers([ranks.workers[1]], close_workers=True)
        with pytest.raises(GroupError, match=f"lost its worker at {ranks.workers[1]}"):
            ranks.run(Group.barrier)
    _dask._leave(ranks._name, 1)  # as the end of its process would
    assert not SPOILERS
