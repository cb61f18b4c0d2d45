"""Sparse arrays and matrices on the device, with the interface of `scipy.sparse`."""

# ruff: noqa: I001
# fmt: off
from xp_cuda._publishing import publish as _publish
from xp_cuda.sparse import linalg
from xp_cuda.sparse._blocks import (
    block_array, block_diag, bmat, find, hstack, kron, kronsum, tril, triu, vstack,
)
from xp_cuda.sparse._creation import (
    diags, diags_array, eye, eye_array, identity, rand, random, random_array, spdiags,
)
from xp_cuda.sparse._formats import (
    coo_array, coo_matrix, csc_array, csc_matrix, csr_array, csr_matrix, dia_array, dia_matrix,
    issparse, isspmatrix, isspmatrix_coo, isspmatrix_csc, isspmatrix_csr, isspmatrix_dia, sparray,
    spmatrix,
)

__all__ = [
    "block_array", "block_diag", "bmat", "coo_array", "coo_matrix", "csc_array", "csc_matrix",
    "csr_array", "csr_matrix", "dia_array", "dia_matrix", "diags", "diags_array", "eye",
    "eye_array", "find", "hstack", "identity", "issparse", "isspmatrix", "isspmatrix_coo",
    "isspmatrix_csc", "isspmatrix_csr", "isspmatrix_dia", "kron", "kronsum", "linalg", "rand",
    "random", "random_array", "sparray", "spdiags", "spmatrix", "tril", "triu", "vstack",
]
# fmt: on

_publish(__name__)
