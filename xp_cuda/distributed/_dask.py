"""A group whose ranks are the workers of a dask cluster."""

import queue
import threading
import uuid
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, Self, TypeVar

from xp_cuda._core.errors import GroupError
from xp_cuda.distributed._group import TIMEOUT, Group, unique_id

if TYPE_CHECKING:
    from distributed import Client

_P = ParamSpec("_P")
_T = TypeVar("_T")

_ROLL_CALL_SECONDS = 0.5
# In a worker: its groups by name and rank, each with a lock that a running function holds.
_joined: dict[tuple[str, int], tuple[Group, threading.Lock]] = {}


def _join(name: str, rank: int, size: int, group_id: bytes, options: dict[str, Any]) -> None:
    _joined[name, rank] = Group(size, rank, group_id, **options), threading.Lock()


def _call(name: str, rank: int, function: Callable[..., _T], *args: Any) -> _T:
    group, running = _joined[name, rank]
    with running:
        return function(group, *args)


def _abort(name: str) -> None:
    for (other, _), (group, _) in list(_joined.items()):
        if other == name:
            group.abort()


def _leave(name: str, rank: int) -> None:
    group, running = _joined.pop((name, rank))
    with running:
        group.close()


class DaskGroup:
    """A `Group` with a rank on each worker of a dask cluster, which its client drives.

    Each worker needs a GPU, and the client none. The ranks follow the order of `workers`.

    Parameters
    ----------
    client
        A `distributed.Client`.
    workers
        Their addresses. By default, all that there are now.
    timeout, checked
        As for `Group`.

    Examples
    --------
    With the `client` of two workers:

    >>> with xp.distributed.DaskGroup(client) as ranks:
    ...     ranks.map(lambda group, x: int(group.all_reduce(x)), [1, 2])
    [3, 3]
    """

    def __init__(
        self,
        client: "Client",
        workers: Sequence[str] | None = None,
        *,
        timeout: float = TIMEOUT,
        checked: bool = False,
    ) -> None:
        self._client, self._name = client, uuid.uuid4().hex
        present = sorted(client.nthreads())
        self._workers = tuple(present if workers is None else workers)
        if not self._workers or len({*self._workers} & {*present}) < len(self._workers):
            raise ValueError(f"a group needs one or more distinct workers among {present}")
        self._is_open, size = True, len(self._workers)
        (group_id,) = self._results({self._workers[0]: (unique_id,)})
        options = {"timeout": timeout, "checked": checked}
        self._on_each(_join, [(size, group_id, options)] * size)

    @property
    def workers(self) -> tuple[str, ...]:
        """The address of each rank."""
        return self._workers

    def run(
        self, function: Callable[Concatenate[Group, _P], _T], /, *args: _P.args, **kwargs: _P.kwargs
    ) -> list[_T]:
        """Call `function(group, *args, **kwargs)` at every rank, and return the results in order.

        If one raises, or a worker is lost, the group is aborted and this raises.

        Parameters
        ----------
        function
            Its first argument is that worker's `Group`.
        args, kwargs
            The same for all.
        """
        size = len(self._workers)
        return self.map(_with_keywords, *([x] * size for x in (function, args, kwargs)))

    def map(self, function: Callable[..., _T], *iterables: Iterable[object]) -> list[_T]:
        """Like `run`, with other arguments for each rank.

        Parameters
        ----------
        function
            Its first argument is that worker's `Group`.
        iterables
            Each has an item for each rank. A dask future stands for its result.
        """
        if not self._is_open:
            raise GroupError("the group is closed")
        columns: list[list[object]] = [[function] * len(self._workers), *map(list, iterables)]
        if any(len(column) != len(self._workers) for column in columns):
            raise ValueError(f"each iterable needs an item for each of {len(self._workers)} ranks")
        try:
            return self._on_each(_call, list(zip(*columns, strict=True)))
        except BaseException:
            self._client.run(_abort, self._name, on_error="ignore")
            raise

    def close(self) -> None:
        """Close the group at each worker that is left."""
        if self._is_open:
            self._is_open, present = False, self._client.nthreads()
            ranks = enumerate(self._workers)
            self._results({at: (_leave, self._name, rank) for rank, at in ranks if at in present})

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _on_each(self, task: Callable[..., _T], arguments: Sequence[tuple[Any, ...]]) -> list[_T]:
        ranks = enumerate(self._workers)
        return self._results({at: (task, self._name, rank, *arguments[rank]) for rank, at in ranks})

    def _results(self, calls: dict[str, tuple[Any, ...]]) -> list[Any]:
        """dask itself would wait for ever for a task whose only worker has gone."""
        client = self._client
        futures = [client.submit(*call, workers=[at], pure=False) for at, call in calls.items()]
        finished: queue.SimpleQueue[Any] = queue.SimpleQueue()
        for future in futures:
            future.add_done_callback(finished.put)
        results: dict[Any, Any] = {}
        while len(results) < len(futures):
            try:
                future = finished.get(timeout=_ROLL_CALL_SECONDS)
            except queue.Empty:
                if lost := calls.keys() - client.nthreads().keys():
                    raise GroupError(f"the group has lost its worker at {min(lost)}") from None
            else:
                results[future] = future.result()
        return [results[future] for future in futures]


def _with_keywords(
    group: Group, function: Callable[..., _T], args: Sequence[Any], kwargs: dict[str, Any]
) -> _T:
    return function(group, *args, **kwargs)
