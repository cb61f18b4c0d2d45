"""What code outside the core may ask of an array. Only the core knows how one is put together.

An array's *base* is all of the memory that it is a view of, whether that is filled yet or not.
"""

from collections.abc import Hashable, Iterable

from xp_cuda._core.array import ndarray, wrap
from xp_cuda._core.backend import Backend
from xp_cuda._core.layout import NOMINAL_ADDRESS, Layout, Role, Shape
from xp_cuda._core.pending import materialize_one, materialize_together
from xp_cuda._core.storage import View


def view_of(array: ndarray) -> View:
    """Return the array as the gates take it, to be passed on unopened."""
    return array._view


def backend_of(array: ndarray) -> Backend:
    return array._view[0].backend


def array_layout(array: ndarray) -> Layout:
    return array._view[2]


def is_scalar(array: ndarray) -> bool:
    """Tell whether it stands where NumPy has a scalar."""
    return array._view[2].role is Role.SCALAR


def is_exposed(array: ndarray) -> bool:
    """Tell whether another library has the address of its base."""
    return array._view[0].exposed


def base_layout(array: ndarray) -> Layout:
    return array._view[0].layout


def offset_in_base(array: ndarray) -> int:
    """Return the bytes from the first element of the base to the array's."""
    return array._view[1]


def have_one_base(a: ndarray, b: ndarray) -> bool:
    return a._view[0] is b._view[0]


def base_of(array: ndarray) -> ndarray | None:
    """`ndarray.base`. Arrays keep no link to their owner, so it is told from the storage."""
    storage, offset, layout = array._view
    if layout.role is Role.SCALAR:
        return None
    owner = storage.handle() if hasattr(storage, "handle") else None
    if isinstance(owner, ndarray) and owner._view[0] is storage:
        return None if owner is array else owner
    whole = storage.layout
    is_whole = not offset and layout.with_role(whole.role) is whole.with_role(whole.role)
    return None if is_whole else wrap((storage, 0, whole))


def place_of(array: ndarray) -> tuple[Hashable, int]:
    """Return an address space, and the array's address in it, which has the true alignment.

    Memory that no other library has seen is a space of its own, and need not exist yet.
    """
    storage, offset, layout = array._view
    space = storage.backend.name if storage.exposed else storage
    start = storage.memory.ptr if storage.exposed and layout.size else NOMINAL_ADDRESS
    return space, start + offset


def relaid(array: ndarray, layout: Layout, shift: int = 0) -> ndarray:
    """Return another view of an array's base, starting `shift` bytes further on."""
    storage, offset, _ = array._view
    return wrap((storage, offset + shift, layout))


def restrided(array: ndarray, shape: Shape, strides: Shape, shift: int = 0) -> ndarray:
    return relaid(array, array._view[2].viewed(shape, strides), shift)


def with_role(array: ndarray, role: Role) -> ndarray:
    return relaid(array, array._view[2].with_role(role))


def repoint(array: ndarray, other: ndarray) -> None:
    """Make an array the same view as another."""
    array._view = other._view


def launch(array: ndarray) -> None:
    """Give an array its memory, if it is pending."""
    if (storage := array._view[0]).op is not None:
        materialize_one(storage)


def launch_all(arrays: Iterable[ndarray]) -> None:
    """Like `launch`, in one kernel where neighbours share work or inputs."""
    materialize_together([array._view[0] for array in arrays])
