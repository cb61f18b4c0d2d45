"""Ufuncs beyond the standard's, the methods of ufuncs and arrays, and elementwise functions."""

from tests.differential.case import Case

CASES = [
    Case("np.exp2(a), np.float_power(a, 3), np.fmax(a, b), np.fmin(a, 1)", kinds="fc"),
    Case("np.cbrt(a), np.fabs(a), np.fmod(a, b), np.heaviside(a, b), np.spacing(a)", kinds="f"),
    Case("np.deg2rad(a), np.rad2deg(a), np.degrees(a), np.radians(a)", kinds="f", empty=False),
    Case("np.logaddexp2(a, b), np.ldexp(a, 3), np.frexp(a), np.modf(a)", kinds="f"),
    Case("np.gcd(a, b), np.lcm(a, b), np.bitwise_count(a), np.divmod(a, b)", kinds="i"),
    Case("np.divmod(a, b, out=(b, a))", kinds="f"),
    Case("np.add(a, b, signature='dd->d', subok=False)", kinds="i"),
    Case("np.matvec(a, b[0]), np.vecmat(a[..., 0], b), np.matvec(a[None], b)", kinds="ifc"),
    Case("np.vecdot(a, b, axis=0, keepdims=True), np.vecdot(a, b, axes=[0, 0])", kinds="i"),
    Case("np.matmul(a, b, axes=[(1, 0), (0, 1), (1, 0)], order='F')", kinds="i", most=1 << 19),
    Case("np.add.reduce(a), np.maximum.reduce(a, None, keepdims=True)", kinds="bf"),
    Case("np.subtract.reduce(a), np.subtract.reduce(a, -1, keepdims=True, initial=2)", kinds="i"),
    Case("np.fmax.reduce(a, -1), np.fmin.accumulate(a)", kinds="f"),
    Case("np.add.accumulate(a), np.subtract.accumulate(a, -1)", kinds="i"),
    Case("np.add.reduceat(a, [0, 2, 1]), np.subtract.outer(a, i)", kinds="i"),
    Case("np.add.at(a, i, b[0])", kinds="i"),
    Case("np.around(a, 1), np.fix(a), np.sinc(a), np.i0(a)", kinds="if"),
    Case(
        "np.angle(a), np.angle(a, deg=True), np.real_if_close(a), np.real_if_close(a, 1e30)",
        kinds="ic",
    ),
    Case("np.nan_to_num(a, nan=np.ones((1, len(a), 1)))", kinds="f"),
    Case("np.nan_to_num(a), np.nan_to_num(b, False, 1, posinf=2, neginf=-3)", kinds="ifc"),
    Case("np.iscomplex(a), np.isreal(a)", kinds="ic"),
    Case("np.isposinf(a), np.isneginf(a, out=b)", kinds="f"),
    Case(
        "np.isclose(a, b, 0.5, 0.1), np.isclose(a, a, equal_nan=True), np.isclose(1, a)", kinds="uf"
    ),
    Case(
        "np.array([np.allclose(a, a), np.array_equal(a, a, True), np.array_equiv(a, b[None])])",
        kinds="f",
    ),
    Case("np.array([np.iscomplexobj(a), np.isrealobj(a), np.isscalar(a), np.isfortran(a)])"),
    Case("np.clip(a, 0, 1, out=b, where=a != 0, dtype='float64', casting='unsafe')", kinds="i"),
    Case("np.emath.sqrt(a), np.emath.log(a), np.emath.power(a, -2)", kinds="if", special=False),
    Case("np.emath.log2(a), np.emath.log10(a), np.emath.logn(3, a)", kinds="i"),
    Case("np.emath.arccos(a), np.emath.arcsin(a), np.emath.arctanh(a * 2)", kinds="i"),
    Case("a.flat[1::2], a.flat[-1], a.flat[i], a.flat.copy(), a.flat == 1", kinds="i"),
    Case("a.byteswap().view('int64'), b.byteswap(True)", kinds="i"),
    Case("a.getfield('int16', 2), b.setfield(7, 'uint8', 1) or b", kinds="i"),
]
