"""`numpy.lib.array_utils`."""

from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from xp_cuda._core.array import ndarray
from xp_cuda._core.views import array_layout
from xp_cuda._engine import expose

__all__ = ["byte_bounds", "normalize_axis_index", "normalize_axis_tuple"]


def byte_bounds(a: ndarray) -> tuple[int, int]:
    """Return the device addresses of an array's first byte, and of the one past its last."""
    address, layout = expose(a), array_layout(a)
    return address + layout.low, address + layout.high
