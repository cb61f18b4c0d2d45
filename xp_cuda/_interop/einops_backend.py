"""The backend that einops finds among the subclasses of its own."""

import sys
from typing import Any

import numpy as np
from einops._backends import NumpyBackend


class Backend(NumpyBackend):  # type: ignore[misc]
    """einops's NumPy backend, calling our namespace."""

    framework_name = "xp_cuda"

    def __init__(self) -> None:
        self.np = sys.modules[self.framework_name]

    def from_numpy(self, x: np.ndarray) -> Any:
        return self.np.asarray(x)

    def to_numpy(self, x: Any) -> Any:
        return x.get()
