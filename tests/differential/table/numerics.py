"""Einstein sums, products of vectors, calculus, windows and polynomials."""

from tests.differential.case import Case

CASES = [
    Case(
        "np.einsum('ij,kj', a, b), np.einsum('ij,ij->i', a, b), np.einsum('ij->', a)", most=1 << 19
    ),
    Case("np.einsum('...i,...i', a, b), np.einsum('i...->...i', a), np.einsum('...', a)", 16, "i"),
    Case("np.einsum('ij->ji', a, dtype='int8'), np.einsum('ij->j', a, dtype=complex)", kinds="i"),
    Case("np.einsum('ii->i', a[:, :3]), np.einsum('ii', a[:, :3])", kinds="i"),
    Case(
        "np.einsum(a, [0, ...], b, [1, ...], [..., 1, 0], dtype='float64')", kinds="i", most=1 << 17
    ),
    Case(
        "np.einsum('ij,kj,kl->li', a, b, a, optimize='optimal', order='F')", 64, "ic", most=1 << 19
    ),
    Case(
        "np.einsum('ij,kj,k', a, b, i, optimize=np.einsum_path('ij,kj,k', a, b, i)[0])",
        0,
        "i",
        most=1 << 19,
    ),
    Case("np.inner(a, b), np.inner(a, 2), np.vdot(a, b)", kinds="bifc", most=1 << 20),
    Case("np.cross(a, b, axis=0), np.cross(a, i, axisa=0, axisc=0)", kinds="ic", empty=False),
    Case("np.convolve(a.ravel(), b.ravel()[:4]), np.convolve(i, a.ravel(), 'same')", 64),
    Case("np.correlate(a.ravel(), b.ravel()[:4]), np.correlate(a.ravel(), i, 'full')", 64, "ic"),
    Case("np.correlate(a.ravel()[:2], b.ravel(), 'same')", kinds="c"),
    Case("np.interp(a, [-2, 0, 1.5], [3, -1, 2]), np.interp(a, [0], [2], -1, 5)", kinds="if"),
    Case("np.interp(np.arange(-1, 13, 0.5), np.arange(a.size), a.ravel())", kinds="fc"),
    Case("np.interp(a, [5, -1, 1.5], [3, -1, 2], period=4)", kinds="i"),
    Case("np.gradient(a), np.gradient(a, 0.5, axis=-1, edge_order=2)", 64, "bufc"),
    Case("np.gradient(a, np.arange(len(a)) ** 2, axis=0, edge_order=2)", kinds="i", empty=False),
    Case("np.gradient(a, [0, 1, 3], np.arange(4))", kinds="i"),
    Case("np.trapezoid(a), np.trapezoid(a, b, axis=0), np.trapezoid(a, dx=0.1)", kinds="ifc"),
    Case("np.trapezoid(a, i, axis=0)", kinds="i"),
    Case("np.ediff1d(a), np.ediff1d(a, [1, 2], b)", kinds="bif"),
    Case("np.unwrap(a * 4), np.unwrap(a, axis=0, period=4), np.unwrap(a, 4, period=3)", 64, "if"),
    *[
        Case(f"[np.{name}(n) for n in (-1, 0, 1, 2, a.size)]", kinds="i")
        for name in ("bartlett", "blackman", "hamming", "hanning")
    ],
    Case(
        "[np.kaiser(n, beta) for n in (0, 1, a.size) for beta in (0, 8.6, 90)]",
        64,
        "i",
        most=1 << 20,
    ),
    Case("np.poly(a.ravel()[:4]), np.poly([1j, -1j, 2])", 64, "ic"),
    Case("np.poly(a[:, :3])", 4096, "i"),
    Case("np.polyval(a.ravel()[:3], b), np.polyval([0.5, 1], a)", kinds="ifc"),
    Case("np.polyadd(a.ravel(), i), np.polysub(i, a.ravel()), np.polymul(i, a.ravel())", 64, "ic"),
    Case(
        "np.polydiv(a.ravel(), [2, 1, 1]), np.polydiv([1, 2], [1, 2, 3])",
        64,
        "ic",
        empty=False,
        most=200,
    ),
    Case("np.polyder(a.ravel(), 2), np.polyint(a.ravel()), np.polyint(i, 2, [1, 2])", kinds="ic"),
    Case("np.sort(np.roots([0, 1, -3, 2, 0])), np.sort(abs(np.roots(a.ravel()[:5])))", 4096, "i"),
    Case("np.poly1d(a.ravel()[:3])(b), (np.poly1d(i) * np.poly1d(i, True)).coeffs", kinds="i"),
    Case("np.polyfit(np.arange(len(a)), a, 1, full=True)[:4]", 1024, "ic", empty=False),
    Case("np.polyfit(a.ravel(), b.ravel(), 2, w=np.arange(a.size), cov=True)", 4096, "i"),
    Case(
        "np.linalg.lstsq(a.T, b.T), np.linalg.lstsq(a, b[:, 0], 0.5)",
        1024,
        "ifc",
        True,
        False,
        most=1 << 19,
    ),
    Case("np.linalg.cond(a), np.linalg.cond(a, -2)", 1024, "ifc", special=False, most=1 << 19),
    Case("np.linalg.cond(a[:, :3], 1), np.linalg.cond(0 * a[:, :3], 'fro')", 1024, "ic"),
    Case(
        "np.linalg.multi_dot([a, b.T, a]), np.linalg.multi_dot([i, a, b.T, i])",
        64,
        "ic",
        most=1 << 19,
    ),
    Case("np.linalg.tensorinv((a.T @ b + np.eye(4)).reshape(2, 2, 4))", 2**16, "c"),
    Case("np.linalg.tensorsolve((a.T @ b + np.eye(4)).reshape(2, 2, 4), a[0], (0, 1))", 2**16, "c"),
    Case("np.linalg.qr(a, 'raw'), np.linalg.qr(a.mT, 'raw')", 256, "ic", most=1 << 17),
    Case(
        "np.linalg.matmul(a, b.T), np.linalg.vecdot(a, b), np.linalg.tensordot(a, b)",
        16,
        "i",
        most=1 << 19,
    ),
]
