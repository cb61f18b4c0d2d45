"""Collective operations among GPUs, on NCCL. Needs the `nccl` extra."""

from xp_cuda._core.errors import GroupError
from xp_cuda._publishing import publish as _publish
from xp_cuda.distributed._dask import DaskGroup
from xp_cuda.distributed._group import Group, unique_id

__all__ = ["DaskGroup", "Group", "GroupError", "unique_id"]

_publish(__name__)
