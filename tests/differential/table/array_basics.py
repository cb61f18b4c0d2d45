"""Creation, inspection, and the methods that spell the standard's functions."""

from tests.differential.case import Case


def _case(source, **limits):
    """One dtype is enough: what these build on is tried with all of them."""
    return Case(source, kinds="i", **limits)


CASES = [
    _case(
        "np.zeros(a.shape), np.ones(a.shape, a.dtype, 'F'), np.eye(3, a.ndim, -1), np.identity(2)"
    ),
    _case("np.empty(a.shape, a.dtype) * 0, np.empty_like(a) * 0, np.ndarray(a.shape, int) * 0"),
    _case("np.arange(a.size), np.arange(1, 2, 0.25), np.linspace(a, b, 5, axis=-1)"),
    _case("np.from_dlpack(a.copy())"),
    _case(
        "np.array([np.ndim(a), np.size(a), *np.shape(a), *np.broadcast_shapes(a.shape, (1, 1))])"
    ),
    _case("np.array(np.can_cast(a.dtype, 'int8'), np.result_type(a, 1.5))"),
    _case("np.array([a.ndim, a.size, a.itemsize, a.nbytes, *a.shape, a.flags.f_contiguous])"),
    Case("np.array(a.strides), np.array(a.tolist())", kinds="i", empty=False, most=1 << 20),
    _case("np.array(a.item(-1)), np.array(list(a.tobytes('F')))", most=1 << 20),
    _case("np.array([np.add.nin, np.add.nout, np.add.nargs, np.add.identity])"),
    _case("a.T, a.real, a.imag, a.conjugate(), a.copy('F'), a.astype('float32'), a.round(-1)"),
    _case("a.ravel(), a.reshape(-1, 1), a.transpose(), a[None].swapaxes(0, -1), a.squeeze()"),
    _case("a.all(), a.any(), a.prod(), a.cumsum(), a.cumprod(), a.repeat(2)"),
    _case("a.max(), a.min(), a.argmax(), a.argmin(), a.mean(), a.var(), a.std(ddof=0)"),
    _case("a.nonzero(), a.take(i), a.dot(b.T), np.sort(a, None).searchsorted(b)", most=1 << 19),
    _case("a.diagonal(), a.trace()"),
    _case("np.array([np.add.signature is None, a.dtype == b.dtype])"),
    _case("a.fill(3)"),
    _case("a.sort()"),
]
