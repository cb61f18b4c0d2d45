"""Our arrays as the chunks of dask arrays."""

from typing import Any

# dask may load us from halfway through importing dask.array: these modules do not need the rest.
from dask.array import dispatch
from dask.array.chunk_types import register_chunk_type
from dask.tokenize import normalize_token

from xp_cuda._core.array import ndarray
from xp_cuda._routines.creation.filled import empty
from xp_cuda._routines.execution import asnumpy


def _token(x: ndarray) -> Any:
    return "xp_cuda.ndarray", str(x.device), normalize_token(x.get())


def _percentile(x: ndarray, q: Any, method: str = "linear") -> Any:
    from dask.array.percentile import _percentile

    return _percentile(x, q, method)


register_chunk_type(ndarray)
normalize_token.register(ndarray, _token)
dispatch.empty_lookup.register(ndarray, empty)
dispatch.percentile_lookup.register(ndarray, _percentile)
dispatch.to_numpy_dispatch.register(ndarray, asnumpy)
