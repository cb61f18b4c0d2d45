"""The variates that distributions are built from."""

from typing import Any, ClassVar, NamedTuple

from xp_cuda._core.array import ndarray
from xp_cuda._core.backend import Backend
from xp_cuda._core.convert import as_array
from xp_cuda._core.device import Device
from xp_cuda._core.dtypes import FLOAT64, DType
from xp_cuda._core.layout import Shape
from xp_cuda._routines.math.elementwise import log
from xp_cuda.random._bit_generators import MT19937, PCG64
from xp_cuda.random._bits import Bits
from xp_cuda.random._numpy_stream import NumpyStream
from xp_cuda.random._parameters import batch_shape
from xp_cuda.random._philox import as_philox


class Draws(NamedTuple):
    """Makes arrays of one shape on one device, each independent of the others."""

    bits: Bits
    backend: Backend
    shape: Shape

    def of_shape(self, *shape: int) -> "Draws":
        return Draws(self.bits, self.backend, shape)

    def sample(self, sampler: str, dtype: DType, *parameters: Any) -> ndarray:
        return self.bits._draw(self.backend, self.shape, sampler, dtype, *parameters)

    def unit(self, dtype: DType = FLOAT64) -> ndarray:
        """Uniform on [0, 1)."""
        return self.sample(f"float{8 * dtype.itemsize}", dtype)

    def open_unit(self) -> ndarray:
        """Uniform on (0, 1), and symmetric about 1/2."""
        return self.sample("open", FLOAT64)

    def normal(self, dtype: DType = FLOAT64) -> ndarray:
        return self.sample(f"normal_float{8 * dtype.itemsize}", dtype)

    def exponential(self, dtype: DType = FLOAT64) -> ndarray:
        if dtype == FLOAT64:
            return -log(self.open_unit())
        return self.sample("exponential_float32", dtype)

    def gamma(self, shape: ndarray) -> ndarray:
        return self.sample("gamma", FLOAT64, shape)

    def chisquare(self, df: ndarray, noncentrality: ndarray | None = None) -> ndarray:
        if noncentrality is None:
            return 2 * self.gamma(df / 2)
        return 2 * self.gamma(df / 2 + self.sample("poisson", FLOAT64, noncentrality / 2))


class Source:
    """Owns a bit generator."""

    _bits: Any  # a Philox or a NumpyStream
    _numpys: ClassVar[Any]  # NumPy's class of the same name
    _scalars_on_host = False  # whether one value comes as a Python number, as from NumPy

    def _start(self, size: Any, *parameters: Any, near: Any = None) -> tuple[Draws, list[ndarray]]:
        """Return draws of the result's shape, and the checked parameters on their device."""
        backend = self._bits._backend_among((*parameters, near))
        shape = batch_shape(size, *[x.shape for x in parameters])
        return Draws(self._bits, backend, shape), [as_array(x, backend) for x in parameters]

    def _draws(self, size: Any, *near: Any) -> Draws:
        """Return draws of a size, on the device of any array among `near`."""
        return Draws(self._bits, self._bits._backend_among(near), batch_shape(size))

    def _public_bits(self) -> Any:
        bits = self._bits
        return bits.host._bit_generator if type(bits) is NumpyStream else bits

    def _host(self) -> Any:
        """Return one of NumPy's generators that draws from our state."""
        bits = self._bits
        return bits.host if type(bits) is NumpyStream else self._numpys(bits._lend())

    @property
    def _bit_generator(self) -> Any:
        """What NumPy and SciPy read, to draw in compiled code."""
        return self._host()._bit_generator

    def _use(self, seed: Any, device: str | Device | None) -> None:
        seed = seed._public_bits() if isinstance(seed, Source) else seed
        if isinstance(seed, PCG64 | MT19937):
            self._bits = NumpyStream(self._numpys(seed), device)
        else:
            self._bits = as_philox(seed, device)

    def __reduce__(self) -> tuple[Any, ...]:
        # The stand-ins of `run` have NumPy's names, by which a pickle would find NumPy's classes.
        cls = next(x for x in type(self).__mro__ if x.__module__ != "numpy.random")
        bits, state = self._bits, {"scalars_on_host": self._scalars_on_host}
        if type(bits) is NumpyStream:
            return cls, (PCG64(0),), {**state, "host": bits.host, "device": bits._device}
        return (cls, (bits,), state) if self._scalars_on_host else (cls, (bits,))

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._scalars_on_host = state["scalars_on_host"]
        if "host" in state:
            self._bits = NumpyStream(state["host"], state["device"])

    def __repr__(self) -> str:
        return f"{type(self).__name__}({type(self._public_bits()).__name__})"

    __str__ = __repr__
