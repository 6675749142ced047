"""Factorisations in NumPy's `clongdouble`, which has 64 bits of mantissa on x86."""

from functools import partial

import numpy as np


@partial(np.vectorize, signature="(n,n)->(n,n)")
def cholesky(matrix):
    """The lower factor. Only the lower triangle is read."""
    factor = np.tril(matrix.astype(np.clongdouble))
    for k in range(len(factor)):
        factor[k:, k] -= factor[k:, :k] @ factor[k, :k].conj()
        factor[k, k] = factor[k, k].real
        factor[k:, k] /= np.sqrt(factor[k, k].real)
    return factor


@partial(np.vectorize, signature="(m,n),()->(m,k),(k,n)")
def qr(matrix, full_matrices):
    """By Householder reflections with LAPACK's signs, which fix every column of Q."""
    r = matrix.astype(np.clongdouble)
    q = np.eye(len(r), dtype=np.clongdouble)
    for k in range(min(r.shape)):
        first, below = r[k, k], r[k + 1 :, k]
        if first.imag == 0 and not below.any():
            continue
        diagonal = -np.copysign(np.linalg.norm(r[k:, k]), first.real)
        scale = (diagonal - first) / diagonal
        vector = np.append(1, below / (first - diagonal))
        r[k:, k:] -= np.outer(scale.conj() * vector, vector.conj() @ r[k:, k:])
        q[:, k:] -= np.outer(q[:, k:] @ vector, scale * vector.conj())
    columns = len(r) if full_matrices else min(r.shape)
    return q[:, :columns], np.triu(r)[:columns]
