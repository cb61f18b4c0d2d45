"""Our arrays as the frames that dask sends and spills: in host memory, or for UCX in the GPU's."""

import pickle
from typing import Any, TypeAlias

import numpy as np
from distributed.protocol import cuda_deserialize, cuda_serialize, dask_deserialize, dask_serialize

from xp_cuda._core.annotations import Order
from xp_cuda._core.array import ndarray
from xp_cuda._core.views import is_scalar
from xp_cuda._routines.creation.conversion import asarray

_Header: TypeAlias = dict[str, Any]


def _to_host_frames(x: ndarray) -> tuple[_Header, list[Any]]:
    if type(x) is not ndarray:
        raise NotImplementedError("a subclass may have more state")  # so dask pickles it
    build, (host,), state = x.__reduce__()
    header, frames = dask_serialize(host)
    return {"host": header, "recipe": pickle.dumps((build, state))}, frames


def _from_host_frames(header: _Header, frames: list[Any]) -> ndarray:
    build, state = pickle.loads(header["recipe"])
    x: ndarray = build(dask_deserialize.dispatch(np.ndarray)(header["host"], frames))
    if state is not None:
        x.__setstate__(state)
    return x


def _to_device_frames(x: ndarray) -> tuple[_Header, list[Any]]:
    if type(x) is not ndarray or x.device == "cpu" or is_scalar(x) or not x.size:
        raise NotImplementedError("this is more than a GPU's bytes")  # so dask tries the host's
    order: Order = "F" if x.flags.f_contiguous else "C"
    header = {"shape": x.shape, "dtype": x.dtype.name, "order": order}
    return header, [x.ravel(order).view("uint8")]


def _from_device_frames(header: _Header, frames: list[Any]) -> ndarray:
    elements = asarray(frames[0]).view(header["dtype"])
    return elements.reshape(header["shape"], order=header["order"])


dask_serialize.register(ndarray, _to_host_frames)
dask_deserialize.register(ndarray, _from_host_frames)
cuda_serialize.register(ndarray, _to_device_frames)
cuda_deserialize.register(ndarray, _from_device_frames)
