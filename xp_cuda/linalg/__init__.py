"""Linear algebra on stacks of matrices."""

from numpy.linalg import LinAlgError

from xp_cuda._routines.linear_algebra import matmul, matrix_transpose, tensordot, vecdot
from xp_cuda.linalg._decompositions import cholesky, eig, eigh, eigvals, eigvalsh, qr, svd, svdvals
from xp_cuda.linalg._norms import matrix_norm, norm, vector_norm
from xp_cuda.linalg._products import cross, diagonal, outer, trace
from xp_cuda.linalg._solving import det, inv, matrix_power, matrix_rank, pinv, slogdet, solve

__all__ = [
    "LinAlgError",
    "cholesky",
    "cross",
    "det",
    "diagonal",
    "eig",
    "eigh",
    "eigvals",
    "eigvalsh",
    "inv",
    "matmul",
    "matrix_norm",
    "matrix_power",
    "matrix_rank",
    "matrix_transpose",
    "norm",
    "outer",
    "pinv",
    "qr",
    "slogdet",
    "solve",
    "svd",
    "svdvals",
    "tensordot",
    "trace",
    "vecdot",
    "vector_norm",
]
