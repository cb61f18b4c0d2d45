"""`cupy.cuda.nccl`: NCCL's own calls, on addresses. They have no timeout, as in CuPy."""

import operator
import sys
from typing import Any, Self

from xp_cuda._core.device import backend_for, backend_package, open_backends, require_gpu
from xp_cuda._core.errors import DeviceUnavailableError
from xp_cuda._core.gpu import GROUP_ID_BYTES

__all__ = [
    "NCCL_AVG", "NCCL_BFLOAT16", "NCCL_CHAR", "NCCL_DOUBLE", "NCCL_FLOAT", "NCCL_FLOAT16",
    "NCCL_FLOAT32", "NCCL_FLOAT64", "NCCL_HALF", "NCCL_INT", "NCCL_INT8", "NCCL_INT32",
    "NCCL_INT64", "NCCL_MAX", "NCCL_MIN", "NCCL_PROD", "NCCL_SUM", "NCCL_UINT8", "NCCL_UINT32",
    "NCCL_UINT64", "NcclCommunicator", "NcclConfig", "NcclError", "available", "check_status",
    "get_build_version", "get_unique_id", "get_version", "groupEnd", "groupStart",
]  # fmt: skip

NCCL_SUM, NCCL_PROD, NCCL_MAX, NCCL_MIN, NCCL_AVG = range(5)
NCCL_INT8, NCCL_UINT8, NCCL_INT32, NCCL_UINT32, NCCL_INT64, NCCL_UINT64 = range(6)
NCCL_FLOAT16, NCCL_FLOAT32, NCCL_FLOAT64, NCCL_BFLOAT16 = range(6, 10)
NCCL_CHAR, NCCL_INT = NCCL_INT8, NCCL_INT32
NCCL_HALF, NCCL_FLOAT, NCCL_DOUBLE = NCCL_FLOAT16, NCCL_FLOAT32, NCCL_FLOAT64


def _bindings() -> Any:
    return backend_package("cuda.libraries.nccl").bindings()


def _is_available() -> bool:
    try:
        _bindings()
    except (ImportError, DeviceUnavailableError):
        return False
    return True


available = _is_available()


class NcclError(RuntimeError):
    """NCCL gave an error, whose code is `status`."""

    __module__ = "cupy.cuda.nccl"

    def __init__(self, status: int) -> None:
        super().__init__(status)
        self.status = status

    def __str__(self) -> str:
        return str(_bindings().NCCLError(self.status))


def check_status(status: int) -> None:
    """Raise for any code but that of success."""
    if status:
        raise NcclError(status)


def _call(function: str, *args: object) -> Any:
    nccl = _bindings()
    try:
        return getattr(nccl, function)(*args)
    except nccl.NCCLError as error:
        raise NcclError(error.status) from None


def _launch(function: str, *args: object) -> None:
    """The caller may have taken the stream's handle before work that is still on the tape."""
    for backend in list(open_backends.values()):
        if backend.name != "cpu":
            backend.stream_number()
    _call(function, *args)


def get_version() -> int:
    """Return that of the library that is loaded: 22809 for 2.28.9."""
    return int(_call("get_version"))


def get_build_version() -> int:
    """Return the version of NCCL for which nccl4py was built."""
    major, minor, patch = map(int, _bindings().__version__.split(".")[:3])
    return 10000 * major + 100 * minor + patch


def get_unique_id() -> bytes:
    """Return what the ranks of one new communicator find each other by."""
    return bytes(_call("get_unique_id"))


def groupStart() -> None:
    """Hold back this thread's calls until `groupEnd`, so that they progress together."""
    _call("group_start")


def groupEnd() -> None:
    """Launch the calls since `groupStart`."""
    _launch("group_end")


class NcclConfig:
    """Settings for a new communicator."""

    def __init__(self, split_share: int = 0) -> None:
        self._config = _bindings().Config()
        self._config.split_share = split_share

    @property
    def split_share(self) -> int:
        return int(self._config.split_share)


def _address_of(config: NcclConfig | None) -> int:
    return 0 if config is None else int(config._config.ptr)


class NcclCommunicator:
    """One rank, on the current GPU. Its methods take addresses, NCCL's codes and a `Stream.ptr`."""

    _comm: Any = None

    def __init__(
        self, ndev: int, commId: bytes, rank: int, config: NcclConfig | None = None
    ) -> None:
        if len(commId) != GROUP_ID_BYTES:
            raise ValueError(f"commId must have {GROUP_ID_BYTES} bytes, not {len(commId)}")
        group_id = bytearray(byte % 256 for byte in commId)  # once a tuple of signed bytes
        with require_gpu(backend_for(None), "NCCL").activated:
            self._comm = _call("comm_init_rank_config", ndev, group_id, rank, _address_of(config))

    @classmethod
    def _holding(cls, comm: Any) -> Self:
        communicator = cls.__new__(cls)
        communicator._comm = comm
        return communicator

    @classmethod
    def initAll(cls, devices: int | list[int]) -> list[Self]:
        """Return a rank for each of some GPUs of this process, or for so many of the first."""
        ordinals = devices if isinstance(devices, list) else [*range(operator.index(devices))]
        return [cls._holding(comm) for comm in _call("comm_init_all", len(ordinals), ordinals)]

    @property
    def comm(self) -> int:
        """The `ncclComm_t`, or 0 once it is destroyed."""
        return 0 if self._comm is None else int(self._comm.handle)

    @property
    def _live(self) -> Any:
        return _bindings().Comm() if self._comm is None else self._comm  # NCCL refuses a null one

    def commSplit(self, color: int, key: int, config: NcclConfig | None = None) -> Self | None:
        """Join the ranks of this color, in the order of their keys; or for color -1, none."""
        comm = _call("comm_split", self._live, color, key, _address_of(config))
        return None if color == -1 else self._holding(comm)

    def _end(self, function: str) -> None:
        comm, self._comm = self._comm, None
        if comm is not None:
            _call(function, comm)

    def destroy(self) -> None:
        self._end("comm_destroy")

    def abort(self) -> None:
        self._end("comm_abort")

    def __del__(self) -> None:
        if not sys.is_finalizing():
            self.destroy()

    def device_id(self) -> int:
        return int(_call("comm_cu_device", self._live))

    def rank_id(self) -> int:
        return int(_call("comm_user_rank", self._live))

    def size(self) -> int:
        return int(_call("comm_count", self._live))

    def check_async_error(self) -> None:
        check_status(_call("comm_get_async_error", self._live))

    def allReduce(
        self, sendbuf: int, recvbuf: int, count: int, datatype: int, op: int, stream: int
    ) -> None:
        _launch("all_reduce", sendbuf, recvbuf, count, datatype, op, self._live, stream)

    def reduce(
        self, sendbuf: int, recvbuf: int, count: int, datatype: int, op: int, root: int, stream: int
    ) -> None:
        _launch("reduce", sendbuf, recvbuf, count, datatype, op, root, self._live, stream)

    def broadcast(
        self, sendbuff: int, recvbuff: int, count: int, datatype: int, root: int, stream: int
    ) -> None:
        _launch("broadcast", sendbuff, recvbuff, count, datatype, root, self._live, stream)

    def bcast(self, buff: int, count: int, datatype: int, root: int, stream: int) -> None:
        self.broadcast(buff, buff, count, datatype, root, stream)

    def reduceScatter(
        self, sendbuf: int, recvbuf: int, recvcount: int, datatype: int, op: int, stream: int
    ) -> None:
        _launch("reduce_scatter", sendbuf, recvbuf, recvcount, datatype, op, self._live, stream)

    def allGather(self, sendbuf: int, recvbuf: int, count: int, datatype: int, stream: int) -> None:
        _launch("all_gather", sendbuf, recvbuf, count, datatype, self._live, stream)

    def send(self, sendbuf: int, count: int, datatype: int, peer: int, stream: int) -> None:
        _launch("send", sendbuf, count, datatype, peer, self._live, stream)

    def recv(self, recvbuf: int, count: int, datatype: int, peer: int, stream: int) -> None:
        _launch("recv", recvbuf, count, datatype, peer, self._live, stream)
