"""The names under which pickles of 0.1.0 have two of ndarray's methods."""

from xp_cuda._core.array import ndarray

getitem, setitem = ndarray.__getitem__, ndarray.__setitem__
