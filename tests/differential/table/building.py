"""Creating arrays, and asking about them."""

from tests.differential.case import Case

CASES = [
    Case("np.asanyarray(a), np.asanyarray(a, 'complex128', 'F', copy=True)", kinds="i"),
    Case("np.asarray_chkfinite(a)", kinds="ifc"),
    Case("np.require(a, float, ['F', 'W']), np.require(a, requirements='CO', like=a)", kinds="i"),
    Case("np.zeros(2, like=a), np.ones((), like=a), np.full(2, 3, like=a)", kinds="i"),
    Case("np.eye(2, like=a), np.identity(2, like=a), np.arange(1, 9, 2, like=a)", kinds="i"),
    Case("np.empty((0, 2), like=a), np.empty_like(a, shape=0)", kinds="i"),
    Case("np.linspace(a, b, 4), np.linspace(a, 9, 3, False, axis=-1)", kinds="i"),
    Case("np.logspace(a, b, 3, base=2)", ulps=64, kinds="if", special=False),
    Case("np.logspace(0, a, 3, False, abs(b) + 1, 'float32', -1)", kinds="i"),
    Case(
        "np.geomspace(a, a * 8, 4), np.geomspace(a, a * 2, 2, False, axis=-1)",
        kinds="fc",
        special=False,
    ),
    Case("np.tri(3, like=a), np.tri(2, 4, 1, bool, like=a)", kinds="i"),
    Case("np.diag(a), np.diag(a, -1), np.diag(a, k=2)"),
    Case("np.diagflat(a), np.diagflat(a, -2)", kinds="i"),
    Case("np.vander(a.ravel(), 4), np.vander(i, increasing=True), np.vander(i, 0)"),
    Case("np.indices(a.shape), np.indices(a.shape, 'int8', sparse=True)", kinds="i"),
    Case("np.fromfunction(lambda x, y, k: x * k + y, (2, 3), dtype=int, like=a, k=3)", kinds="i"),
    Case("np.fromiter(range(9), 'int8', 4, like=a)", kinds="i"),
    Case("np.frombuffer(a.tobytes() + bytes(16), a.dtype, offset=8, like=a)", kinds="i"),
    Case("np.fromstring('1, 2.5', sep=',', like=a)", kinds="i"),
    Case("np.loadtxt(['1 2', '3 4'], unpack=True, like=a)", kinds="i"),
    Case("np.genfromtxt(['1,', '3,4'], delimiter=',', filling_values=9, like=a)", kinds="i"),
    Case("np.r_[a, b], np.r_['-1', a, b], np.c_[a, b]", kinds="i"),
    Case("np.mgrid[i[:, None] : 4 : 3j, 0:i:3j], np.ogrid[i[:, None] : 4 : 3j, 0:i:3j]", kinds="i"),
    Case("np.mgrid[:2, 1:2:3j], np.ogrid[:2, 1:2:0.5]", kinds="i"),
    Case("np.full_like(i, np.shares_memory(a, a.T) + 2 * np.may_share_memory(a, b))", kinds="i"),
    Case(
        "np.full_like(i, np.ndim(a) + np.size(a)), np.zeros_like(i, shape=np.shape(a))", kinds="i"
    ),
    Case("np.full_like(i, np.isfortran(a) + 2 * np.isscalar(a) + 4 * np.iterable(a))", kinds="i"),
    Case("np.zeros_like(i, np.min_scalar_type(a)), np.zeros_like(i, np.common_type(a, i))"),
    Case("np.zeros_like(i, np.result_type(a, 1.5)), np.full_like(i, np.can_cast(a, int))"),
    Case("np.full_like(i, np.isdtype(a.dtype, ('bool', 'real floating', np.int64)))"),
    Case("np.full_like(i, np.issubdtype(a.dtype, np.inexact))"),
    Case("np.full_like(i, hash((np.array2string(a, precision=2), np.array_str(a, 20, 3))))"),
    Case("np.full_like(i, hash(np.array_repr(a, precision=3, suppress_small=True)))"),
]
