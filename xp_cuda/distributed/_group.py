"""A group of ranks, and its operations on arrays."""

import math
import operator
from typing import NoReturn, Protocol, Self, TypeVar

import numpy as np

from xp_cuda._core.annotations import ArrayLike
from xp_cuda._core.array import ndarray
from xp_cuda._core.convert import as_array
from xp_cuda._core.device import Device, backend_for, device_named, require_gpu
from xp_cuda._core.gpu import GROUP_ID_BYTES, Message
from xp_cuda._core.layout import Shape
from xp_cuda._core.views import array_layout, backend_of
from xp_cuda._engine import check_writable, mixed_devices
from xp_cuda._routines.creation.conversion import asarray
from xp_cuda.distributed._link import Link, bytes_message, delivered
from xp_cuda.distributed._reducing import Op, terms_for

TIMEOUT = 300.0
_DESCRIPTION_BYTES = 256
_SCRAMBLER = 0x9E3779B97F4A7C15

_T = TypeVar("_T")


class MpiCommunicator(Protocol):
    """What is used of an `mpi4py.MPI.Intracomm`."""

    def Get_rank(self) -> int: ...

    def Get_size(self) -> int: ...

    def bcast(self, obj: _T, /) -> _T: ...


def unique_id() -> bytes:
    """Return the 128 bytes by which the ranks of one new `Group` find each other. Needs a GPU.

    They name a socket of this process, which must live until all have joined.

    Examples
    --------
    >>> len(xp.distributed.unique_id())
    128
    """
    return require_gpu(backend_for(None), "A group").new_group_id()


class Group:
    """This process's place among several that work together, each with a GPU. Needs a GPU.

    To make one waits for all of the ranks. After that they must make the same calls in the same
    order, with the same shapes and dtypes. Each is queued on the current stream. Any strides and
    dtype will do, and `out`, if given, must have the result's shape and dtype.

    Parameters
    ----------
    size
        The number of ranks.
    rank
        This one's number, from 0.
    unique_id
        The result of one call of `unique_id`, which you have passed to every rank.
    timeout
        The seconds that one operation may take, waiting for peers included. The group then fails.
    checked
        Whether the ranks first compare the arguments of each call, but for sends and receives.
        It costs a wait.

    Examples
    --------
    >>> with xp.distributed.Group(1, 0, xp.distributed.unique_id()) as group:
    ...     print(group.all_gather(xp.arange(8.0)[::2]))
    [[0. 2. 4. 6.]]
    """

    def __init__(
        self,
        size: int,
        rank: int,
        unique_id: bytes,
        *,
        timeout: float = TIMEOUT,
        checked: bool = False,
    ) -> None:
        self._size = operator.index(size)
        if self._size < 1:
            raise ValueError(f"a group needs at least one rank, not {size}")
        self._rank = self._rank_named("rank", rank)
        if not isinstance(unique_id, bytes):
            raise TypeError(f"unique_id must be bytes, not {type(unique_id).__name__}")
        if len(unique_id) != GROUP_ID_BYTES:
            raise ValueError(f"unique_id must have {GROUP_ID_BYTES} bytes, not {len(unique_id)}")
        if not timeout > 0:
            raise ValueError(f"timeout must be a positive number of seconds, not {timeout!r}")
        self._is_checked, self._barriers = checked, 0
        self._gpu = require_gpu(backend_for(None), "A group")
        communicator = self._gpu.join_group(self._size, self._rank, unique_id, timeout)
        self._link = Link(self._gpu, communicator, self._size)

    @classmethod
    def from_mpi(
        cls, comm: MpiCommunicator, *, timeout: float = TIMEOUT, checked: bool = False
    ) -> Self:
        """Join the ranks of an mpi4py communicator, each of which calls this.

        Parameters
        ----------
        comm
            For example `mpi4py.MPI.COMM_WORLD`. It carries only the unique id.
        timeout, checked
            As for `Group`.
        """
        answer: bytes | Exception = b""
        if comm.Get_rank() == 0:
            try:
                answer = unique_id()
            except Exception as error:  # for all to raise, or the others would wait for ever
                answer = error
        if isinstance(answer := comm.bcast(answer), Exception):
            raise answer
        return cls(comm.Get_size(), comm.Get_rank(), answer, timeout=timeout, checked=checked)

    @property
    def size(self) -> int:
        """The number of ranks."""
        return self._size

    @property
    def rank(self) -> int:
        """This one's number."""
        return self._rank

    @property
    def device(self) -> Device:
        """The GPU that was current when it joined."""
        return device_named(self._gpu.name)

    def all_reduce(self, x: ArrayLike, op: Op = "sum", *, out: ndarray | None = None) -> ndarray:
        """Combine the ranks' arrays, element by element, and give each rank the result.

        Parameters
        ----------
        x
            This rank's array. The result has its dtype, so for bool a sum is `or`.
        op
            "sum", "prod", "min" or "max".
        out
            An array to fill and return, which may be `x`.
        """
        x = self._operand(x)
        return self._reduce("all_reduce", x, op, x.shape, out)

    def reduce(
        self, x: ArrayLike, op: Op = "sum", root: int = 0, *, out: ndarray | None = None
    ) -> ndarray | None:
        """Like `all_reduce`, but one rank alone gets the result, and the others get None.

        Parameters
        ----------
        x, op
            As for `all_reduce`.
        root
            The rank that gets it.
        out
            An array to fill there. At other ranks it is left as it is.
        """
        x, root = self._operand(x), self._rank_named("root", root)
        is_root = root == self._rank
        result = self._reduce("reduce", x, op, x.shape, out if is_root else None, root)
        return result if is_root else None

    def reduce_scatter(
        self, x: ArrayLike, op: Op = "sum", *, out: ndarray | None = None
    ) -> ndarray:
        """Return `all_reduce(x, op)[rank]`, for less traffic.

        Parameters
        ----------
        x
            An array whose first axis has an entry for each rank.
        op, out
            As for `all_reduce`.
        """
        x = self._for_each_rank(x, "reduce_scatter")
        return self._reduce("reduce_scatter", x, op, x.shape[1:], out)

    def broadcast(self, x: ArrayLike, root: int = 0, *, out: ndarray | None = None) -> ndarray:
        """Return one rank's array at every rank.

        Parameters
        ----------
        x
            At the root, the array. Elsewhere, any of the same shape and dtype.
        root
            The rank that has it.
        out
            An array to fill and return, which may be `x`.
        """
        x, root = self._operand(x), self._rank_named("root", root)
        self._check_call("broadcast", x, x.shape, out, f" from rank {root}")
        return self._link.collect("broadcast", x, x.shape, out, x.nbytes, "uint8", rank=root)

    def all_gather(self, x: ArrayLike, *, out: ndarray | None = None) -> ndarray:
        """Return the ranks' arrays, stacked along a new first axis.

        Parameters
        ----------
        x
            This rank's array.
        out
            An array to fill and return.
        """
        x = self._operand(x)
        self._check_call("all_gather", x, (self._size, *x.shape), out)
        return self._link.gather(x, out)

    def all_to_all(self, x: ArrayLike, *, out: ndarray | None = None) -> ndarray:
        """Send `x[i]` to rank `i`, and return what the ranks have sent here, stacked.

        Parameters
        ----------
        x
            An array whose first axis has an entry for each rank.
        out
            An array to fill and return.
        """
        x = self._for_each_rank(x, "all_to_all")
        self._check_call("all_to_all", x, x.shape, out)
        return self._link.transpose(x, out)

    def send(self, x: ArrayLike, to: int) -> None:
        """Send an array. The stream may be held up until the peer's `recv`.

        Parameters
        ----------
        x
            The array, which may be changed once this returns.
        to
            The peer's rank.
        """
        x, to = self._operand(x), self._peer("to", to)
        self._link.post(
            "send", x, None, lambda source, _: [bytes_message("send", source, x.nbytes, to)]
        )

    def recv(self, out: ndarray, source: int) -> ndarray:
        """Fill an array with what a peer sends, and return it.

        Parameters
        ----------
        out
            An array with the shape and dtype of what is sent.
        source
            The peer's rank.
        """
        self._check_out(out)
        peer = self._peer("source", source)
        return self._link.fill(
            "recv", None, out, lambda _, target: [bytes_message("recv", target, out.nbytes, peer)]
        )

    def send_recv(self, x: ArrayLike, to: int, out: ndarray, source: int) -> ndarray:
        """Send and receive at once, as ranks must that would otherwise wait for each other.

        Parameters
        ----------
        x, to
            As for `send`.
        out, source
            As for `recv`. `out` may be `x`.
        """
        x = self._operand(x)
        self._check_out(out)
        to, peer = self._rank_named("to", to), self._rank_named("source", source)
        if self._rank in (to, peer) and (to, x.shape, x.dtype) != (peer, out.shape, out.dtype):
            raise ValueError("a rank that sends to itself must receive just that, from itself")

        def messages(sent: int, target: int) -> list[Message]:
            return [
                bytes_message("send", sent, x.nbytes, to),
                bytes_message("recv", target, out.nbytes, peer),
            ]

        return self._link.fill("send_recv", x, out, messages)

    def barrier(self) -> None:
        """Wait until every rank is here with its operations done, which proves their results."""
        # A kernel that is aborted may pass garbage to its peers. So a rank gives its term only
        # once its own operations have ended well, and the sum is one that garbage would not match.
        self._link.communicator.wait()
        self._barriers += 1
        term = self._barriers * _SCRAMBLER % 2**64
        if int(self.all_reduce(np.uint64(term))) != term * self._size % 2**64:
            self._link.communicator.abort("a peer has failed, or made a different call")
            self._link.communicator.wait()  # which raises

    def abort(self) -> None:
        """Make the group fail now, from any thread. It must still be closed."""
        self._link.communicator.abort("it was aborted")

    def close(self) -> None:
        """Wait for what is queued, and leave. Raise if that failed, and nothing has yet said so."""
        self._link.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, Exception | KeyboardInterrupt):
            self.abort()  # the peers may never make the calls that are queued here
        self.close()

    def __repr__(self) -> str:
        return f"<Group of {self._size}, at rank {self._rank} on {self.device}>"

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Group cannot be pickled: each process joins for itself")

    def _rank_named(self, parameter: str, rank: int) -> int:
        if not 0 <= (rank := operator.index(rank)) < self._size:
            raise ValueError(f"{parameter}={rank} is not a rank in a group of {self._size}")
        return rank

    def _peer(self, parameter: str, rank: int) -> int:
        if (rank := self._rank_named(parameter, rank)) == self._rank:
            raise ValueError(f"{parameter}={rank} is this rank, which would wait for itself")
        return rank

    def _operand(self, x: ArrayLike) -> ndarray:
        array = asarray(as_array(x, self._gpu))
        if backend_of(array) is not self._gpu:
            raise mixed_devices(self._gpu, backend_of(array))
        return array

    def _for_each_rank(self, x: ArrayLike, name: str) -> ndarray:
        x = self._operand(x)
        if x.shape[:1] != (self._size,):
            raise ValueError(
                f"{name} needs a first axis of {self._size}, for the ranks, not shape {x.shape}"
            )
        return x

    def _check_out(self, out: ndarray) -> None:
        if not isinstance(out, ndarray):
            raise TypeError(f"out must be an xp_cuda array, not {type(out).__name__}")
        check_writable(array_layout(self._operand(out)))

    def _check_call(
        self, name: str, x: ndarray, shape: Shape, out: ndarray | None, detail: str = ""
    ) -> None:
        """Check `out` against the result's shape, and if so asked, the call against the peers'."""
        if out is not None:
            self._check_out(out)
            if out.shape != shape:
                raise ValueError(f"out has shape {out.shape}, but that of {name} is {shape}")
            if out.dtype != x.dtype:
                raise TypeError(f"out has dtype {out.dtype}, but that of {name} is {x.dtype}")
        if self._is_checked:
            text = f"{name}{detail} of {x.dtype} {x.shape}".encode()
            own = np.array([text], f"S{_DESCRIPTION_BYTES}")
            calls = self._link.gather(self._operand(own.view("uint8")), None).get().view(own.dtype)
            for rank, (call,) in enumerate(calls):
                if call != own[0]:
                    raise ValueError(
                        f"rank {self._rank} calls {text.decode()}, "
                        f"but rank {rank} calls {call.decode()}"
                    )

    def _reduce(
        self,
        name: str,
        x: ndarray,
        op: Op,
        shape: Shape,
        out: ndarray | None,
        root: int | None = None,
    ) -> ndarray:
        terms = terms_for(x, op)
        self._check_call(name, x, shape, out, f" by {op}" + f" to rank {root}" * (root is not None))
        if terms is None:
            stacked = (
                self._link.gather(x, None) if shape == x.shape else self._link.transpose(x, None)
            )
            return delivered(asarray(getattr(stacked, op)(0)), out)
        count = math.prod(shape) * terms.array.itemsize // np.dtype(terms.dtype).itemsize
        described = count, terms.dtype, terms.op, root
        if terms.restore is None:
            return self._link.collect(name, terms.array, shape, out, *described)
        result = terms.restore(self._link.collect(name, terms.array, shape, None, *described))
        return delivered(result, out)
