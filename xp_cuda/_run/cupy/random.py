"""What `cupy.random` has beyond NumPy's names."""

import os

import xp_cuda.random as ours

__all__ = ["Philox4x3210", "get_random_state", "set_random_state"]

Philox4x3210 = ours.Philox
_chosen = ours._shared


def get_random_state() -> ours.RandomState:
    """Return the RandomState that the module's functions draw from."""
    return _chosen if _chosen._bits is ours._shared._bits else ours._shared


def set_random_state(rs: ours.RandomState) -> None:
    """Have the module's functions draw from the stream of a RandomState, and so advance it."""
    global _chosen
    if not isinstance(rs, ours.RandomState):
        raise TypeError(f"expected a RandomState, not {type(rs).__name__}")
    _chosen, ours._shared._bits = rs, rs._bits


def prepare() -> None:
    """As in CuPy, CUPY_SEED seeds the module, and a Generator's source of bits can be replaced."""
    if seed := os.environ.get("CUPY_SEED"):
        ours.seed(int(seed))
    source = vars(ours.Generator)["bit_generator"]
    ours.Generator.bit_generator = source.setter(ours.Generator.__init__)  # type: ignore[method-assign]
