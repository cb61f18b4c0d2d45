"""The exceptions that a device raises. The public home of most is `xp_cuda.cuda`."""

from collections.abc import Mapping


class CUDARuntimeError(RuntimeError):
    """CUDA failed, or is not there. `status` is the code, if a call in `cuda.runtime` gave one."""

    __module__ = "xp_cuda.cuda"

    status: int | None = None


class DeviceUnavailableError(CUDARuntimeError):
    """This machine has no such GPU, or no driver for one."""

    __module__ = "xp_cuda.cuda"


class CudaError(CUDARuntimeError):
    """A call to the CUDA driver failed."""

    __module__ = "xp_cuda.cuda"


class ContextLostError(CudaError):
    """A kernel crashed. This process cannot use that GPU again."""

    __module__ = "xp_cuda.cuda"


class CaptureError(RuntimeError):
    """An operation cannot be part of a CUDA graph."""

    __module__ = "xp_cuda.cuda"


class GroupError(RuntimeError):
    """A group has failed: a peer died or took too long, NCCL gave an error, or it was aborted."""

    __module__ = "xp_cuda.distributed"


class OutOfMemoryError(MemoryError):
    """The GPU, or the pool's limit, has no room for an allocation."""

    __module__ = "xp_cuda.cuda"


class CompileException(Exception):
    """NVRTC refused a kernel. `sources` maps the file names in the `log` to their text."""

    __module__ = "xp_cuda.cuda"

    def __init__(self, log: str, sources: Mapping[str, str]) -> None:
        super().__init__(log, sources)
        self.log = log
        self.sources = sources

    def __str__(self) -> str:
        lines = [self.log.strip()]
        for name, text in self.sources.items():
            lines += ["", f"{name}:"]
            lines += [f"{n:4}  {line}" for n, line in enumerate(text.splitlines(), 1)]
        return "\n".join(lines)
