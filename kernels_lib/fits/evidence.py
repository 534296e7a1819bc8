"""The log evidence, and its gradient."""

import numpy as np
from scipy.linalg import blas, lapack

from .._numerics import tiles
from .._numerics.factors import CholeskyFactor, Factor, cholesky
from .._numerics.validation import Array, Points
from ..kernels.kernel import Kernel, Slopes
from .sides import Side


def log_density(A: Factor | Side, t: Array) -> float:
    """Return log p(t) for columns of t that are independent and N(0, A)."""
    if (log_det := A.log_det()) == -np.inf:
        raise ValueError("K is singular, so t has no density unless noise is positive")
    return float(-(A.misfit(t) + t[0].size * log_det + t.size * np.log(2 * np.pi)) / 2)


def factor_with_noise(K: Array, noise: Array, floor: float) -> CholeskyFactor:
    """Overwrite K with a factor of A = K + diag(noise) + floor tr(K) I."""
    lower = cholesky(K, noise + floor * float(K.trace()))
    if lower is None:
        raise np.linalg.LinAlgError("K + noise I is singular; raise the noise, or let it vary")
    return CholeskyFactor(lower)


def evidence_and_gradient(
    kernel: Kernel, X: Points, t: Array, noise: Array, floor: float = 0.0
) -> tuple[float, Array]:
    """Return log p(t), and its slopes in the logs of the kernel's parameters and then the noise.

    Each slope is tr((s s.T - A^-1) dA) / 2, summed tile by tile, so no dA is ever stored.
    The caller must test a reader's own kernel for positive semi-definiteness.
    """
    K = np.zeros((len(X), len(X)))
    kept: dict[tuple[slice, slice], Slopes] = {}

    def fill(where: tuple[slice, slice]) -> None:
        K[where], of_tile = kernel.tile_slopes(X[where[0]], X[where[1]])
        if len(X) <= tiles.SMALL:  # a large K is evaluated again, which saves memory
            kept[where] = of_tile

    tiles.over_upper_tiles(fill, len(X))
    A, t = factor_with_noise(K, noise, floor), t.reshape(len(t), -1)
    s, log_evidence = A.solve(t), log_density(A, t)
    inverse = lapack.dpotri(A.lower, lower=True, overwrite_c=True)[0]
    W = blas.dsyrk(1.0, s, -t.shape[1], inverse, lower=True, overwrite_c=True).T  # s s.T - A^-1
    on_diagonal = W.diagonal() / 2  # an entry off the diagonal stands for its mirror image too
    np.fill_diagonal(W, on_diagonal + floor * on_diagonal.sum())

    def slopes(where: tuple[slice, slice]) -> list[float]:
        rows, columns = where
        weights = np.triu(W[where]) if rows == columns else W[where]
        return (kept.get(where) or kernel.tile_slopes(X[rows], X[columns])[1])(weights)

    gradient = np.sum(tiles.over_upper_tiles(slopes, len(X)), axis=0)
    return log_evidence, np.append(gradient, np.sum(noise * on_diagonal))
