"""What runs in the processes that share a GPU as two ranks of the real NCCL."""

import os
import signal
import time

import numpy as np
import pytest

import xp_cuda as xp
from tests.oracle import assert_same
from xp_cuda.distributed import Group, GroupError

LOOPBACK = {
    "NCCL_SOCKET_IFNAME": "lo",
    "NCCL_SOCKET_FAMILY": "AF_INET",
    "NCCL_NET": "Socket",
    "NCCL_RAS_ENABLE": "0",  # it would listen on a fixed port
}
MPI_LOOPBACK = {"FI_PROVIDER": "tcp", "FI_TCP_IFACE": "lo", "UCX_TLS": "self,sm"}
joined = []


def become_a_host():
    """NCCL refuses two ranks on one GPU, unless it takes them for two machines."""
    os.environ.update(LOOPBACK, NCCL_HOSTID=f"host{os.getpid()}")


def join(rank, group_id, timeout):
    xp.ones(1).get()
    joined.append(Group(2, rank, group_id, timeout=timeout))


def run(program, *args):
    return program(joined[-1], *args)


def leave():
    joined.pop().close()


def several_streams(group):
    length = 1 << 20
    x = xp.arange(float(length))
    for _ in range(3):
        for stream in (xp.cuda.Stream(non_blocking=True), xp.cuda.Stream(), xp.cuda.Stream.null):
            with stream:
                x = group.all_reduce(x * 0.5 + group.rank)
    assert_same(x, np.arange(float(length)) + 9)


def no_wait_for_a_late_peer(group):
    x = xp.asarray([1.0, 2.0])
    group.all_reduce(x).get()  # which connects
    time.sleep(2 * group.rank)
    total = group.all_reduce(x)
    assert group.rank or not xp.cuda.get_current_stream().done
    assert total.tolist() == [2, 4]


def refusals_that_need_a_gpu(group):
    x = xp.asarray([1.0, 2.0])
    with pytest.raises(ValueError, match="different devices"):
        group.all_reduce(x.to_device("cpu"))
    with pytest.raises(xp.cuda.CaptureError, match="cannot be captured"), xp.cuda.capture():
        group.all_reduce(x)
    assert group.all_reduce(x).tolist() == [2, 4]


def kmeans(group):
    from kmeans import at_one_rank

    return at_one_rank(group).get()


def under_cupys_names(rank, group_id):
    xp.stand_in_for_cupy()
    import cupy
    from cupy.cuda import nccl

    assert nccl.available and min(nccl.get_version(), nccl.get_build_version()) > 21800
    comm, stream = nccl.NcclCommunicator(2, group_id, rank), cupy.cuda.get_current_stream().ptr
    assert (comm.size(), comm.rank_id(), comm.device_id()) == (2, rank, 0)
    x, y = cupy.zeros(2, "f"), cupy.zeros(4, "f")
    source, target, kind = x.data.ptr, y.data.ptr, nccl.NCCL_FLOAT32
    x += cupy.arange(2) + 10 * rank
    comm.allGather(source, target, 2, kind, stream)
    assert y.tolist() == [0, 1, 10, 11]
    comm.allReduce(target, target, 4, kind, nccl.NCCL_SUM, stream)
    comm.reduceScatter(target, source, 2, kind, nccl.NCCL_MAX, stream)
    assert x.tolist() == [20 * rank, 20 * rank + 2]
    nccl.groupStart()
    comm.send(source, 2, kind, 1 - rank, stream)
    comm.recv(target, 2, kind, 1 - rank, stream)
    nccl.groupEnd()
    assert y.tolist() == [20 - 20 * rank, 22 - 20 * rank, 20, 22]
    comm.reduce(source, source, 2, kind, nccl.NCCL_AVG, 1, stream)
    comm.bcast(source, 2, kind, 1, stream)
    assert x.tolist() == [10, 12]
    comm.check_async_error()
    alone = comm.commSplit(rank - 1, 0, nccl.NcclConfig())
    assert alone.size() == 1 if rank else alone is None
    with pytest.raises(nccl.NcclError, match="InvalidArgument"):
        comm.bcast(source, 2, kind, 5, stream)
    comm.destroy()
    assert comm.comm == 0
    (single,) = nccl.NcclCommunicator.initAll(1)
    assert single.size() == 1


def lose_a_peer(group, dies):
    """Rank 1 makes no more calls, or is killed. Rank 0 returns what it was told."""
    x = xp.asarray([1.0, 2.0])
    group.all_reduce(x).get()
    group.barrier()
    if group.rank:
        if dies:
            time.sleep(0.5)
            os.kill(os.getpid(), signal.SIGKILL)
        return None
    group._link.communicator._timeout = 2  # which would be too short for joining
    total = group.all_reduce(x)
    with pytest.raises(GroupError) as caught:
        float(total[0])
    reads = [total.get, xp.synchronize, lambda: float(total.sum())]
    for read in [*reads, lambda: xp.cuda.runtime.streamSynchronize(0)]:
        with pytest.raises(GroupError, match="until the group is closed"):
            read()
    group.close()
    assert (x + 1).tolist() == [2, 3]
    return str(caught.value)
