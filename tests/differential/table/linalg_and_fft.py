"""The standard's two extensions."""

from tests.differential.case import Case

# Well-conditioned and positive definite, with a finite determinant at any size. The Gram matrix
# gives it the input's dtype.
_SQUARE = "(a @ np.conj(a.mT) / (8 * a.shape[-1]) + np.eye(a.shape[-2], dtype=a.dtype))"


def _factorising(source):
    return Case(
        f"(lambda m: ({source}))({_SQUARE})", ulps=512, kinds="c", special=False, most=1 << 19
    )


def _transform(source, kinds="c"):
    return Case(source, ulps=64, kinds=kinds, empty=False, special=False)


CASES = [
    _factorising("np.linalg.cholesky(m), np.linalg.cholesky(m, upper=True)"),
    _factorising("np.linalg.inv(m), np.linalg.solve(m, b), np.linalg.matrix_power(m, -2)"),
    _factorising("np.linalg.det(m), np.linalg.slogdet(m)"),
    _factorising("np.linalg.eigvalsh(m), np.linalg.eigh(m)[0], np.linalg.svdvals(m)"),
    _factorising("np.linalg.matrix_rank(m), np.linalg.pinv(m), np.matmul(*np.linalg.qr(m))"),
    Case("np.linalg.norm(a), np.linalg.vector_norm(a, ord=1, keepdims=True)", kinds="f"),
    Case("np.linalg.matrix_norm(a), np.linalg.matrix_norm(a, ord=1)", kinds="c", empty=False),
    Case(
        "np.linalg.diagonal(a, offset=1), np.linalg.trace(a), np.linalg.matrix_transpose(a)",
        kinds="i",
    ),
    Case("np.linalg.matmul(a, b.mT), np.linalg.vecdot(a, b)", kinds="i", most=1 << 19),
    Case("np.linalg.tensordot(a, b, axes=a.ndim), np.linalg.outer(a.ravel(), i)", kinds="i"),
    Case("np.linalg.cross(a[..., :3], b[..., :3])", kinds="i"),
    _transform("np.fft.fft(a), np.fft.ifft(a, 5, 0, 'ortho')"),
    _transform("np.fft.fft2(a), np.fft.ifft2(a, norm='forward')"),
    _transform("np.fft.fftn(a[None]), np.fft.ifftn(a[None], (2, 5), (0, -1))"),
    _transform("np.fft.rfft(a.real), np.fft.ihfft(a.real), np.fft.rfftn(a.real[None])"),
    _transform("np.fft.irfft(a, 6), np.fft.hfft(a, 5), np.fft.irfftn(a, (4,), (0,))"),
    _transform("np.fft.irfft(a, 4), np.fft.hfft(a, 4), np.fft.irfft2(a, (2, 4))", "f"),
    _transform("np.fft.rfft2(a.real), np.fft.irfft2(a)"),
    Case("np.fft.fftshift(a), np.fft.ifftshift(a, -1)", kinds="i"),
    Case("np.fft.fftfreq(a.size + 1), np.fft.rfftfreq(a.size + 1, 0.25)", kinds="i"),
]
