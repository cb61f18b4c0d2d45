"""The `cpu` device: the backend primitives on NumPy."""

from xp_cuda._backends.host.backend import HostBackend


def open_device(ordinal: int) -> HostBackend:
    return HostBackend()
