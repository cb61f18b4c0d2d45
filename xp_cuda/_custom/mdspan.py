"""An array as a raw kernel's `cuda::std::mdspan`, whose extents are all dynamic."""

import numpy as np

from xp_cuda._core.annotations import DTypeLike
from xp_cuda._core.array import ndarray
from xp_cuda._core.gpu import Span


class MdSpan:
    """Holds the array, and takes its address only at a launch."""

    def __init__(self, array: ndarray, index_type: DTypeLike, allow_unsafe: bool) -> None:
        index = np.dtype(index_type)
        if index not in (np.int32, np.int64):
            raise ValueError(f"index_type must be int32 or int64, not {index}")
        if array.size and any(step % array.itemsize for step in array.strides):
            raise ValueError(f"the strides {array.strides} are not whole numbers of elements")
        steps = [step // array.itemsize for step in array.strides]
        reach = sum(abs(step) * (n - 1) for step, n in zip(steps, array.shape, strict=True))
        if max(array.size, reach, *array.shape) > np.iinfo(index.name).max:
            raise ValueError(f"the array's span exceeds {index} maximum: use index_type=int64")
        if not allow_unsafe:
            _check_is_defined(array.shape, steps)
        self.array = array.view()  # whose shape nobody can assign to
        self._fields = [np.array(field, index).tobytes() for field in (array.shape, steps)]

    def at(self, address: int) -> Span:
        return Span(address, *self._fields)


def _check_is_defined(shape: tuple[int, ...], steps: list[int]) -> None:
    problems = [(axis, "size zero") for axis, n in enumerate(shape) if not n]
    problems += [(axis, "non-positive stride") for axis, step in enumerate(steps) if step <= 0]
    if problems:
        axis, problem = problems[0]
        raise RuntimeError(
            f"the {axis}-th dimension has {problem}, for which C++ leaves an mdspan undefined: "
            "pass allow_unsafe=True to have one anyway"
        )
