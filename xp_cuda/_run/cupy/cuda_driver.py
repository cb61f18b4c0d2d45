"""`cupy.cuda.driver`: the error that programs catch."""

from xp_cuda.cuda import CUDARuntimeError as CUDADriverError

__all__ = ["CUDADriverError"]
