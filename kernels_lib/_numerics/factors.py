"""The one rank tolerance, the test for positive semi-definiteness, and factors of K + lam I.

Symmetric matrices are read from their upper triangle. LAPACK sees the transpose of a C-ordered
array without a copy, which is why the calls below pass ``K.T`` and ask for the lower one.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import blas, cho_solve, eigh, issymmetric, lapack, solve_triangular

from .validation import Array, as_square

EPS = float(np.finfo(np.float64).eps)


def rounding_level(n: int, norm: float) -> float:
    """Return the size below which an eigenvalue of an n x n matrix of this norm counts as zero.

    Independent rounding errors in the entries move the eigenvalues by about sqrt(n) eps norm.
    """
    return float(8 * np.sqrt(n) * EPS * norm)


def frobenius_level(K: Array) -> float:
    """The Frobenius norm bounds every eigenvalue. BLAS counts in 32 bits, so it is given rows."""
    return rounding_level(len(K), blas.dnrm2([blas.dnrm2(row) for row in K]))


def half_digits(largest: float) -> float:
    """Return the lam below which a fit by K + lam I may lose half its digits, for this max K."""
    return float(np.sqrt(EPS) * largest / 10)


def cholesky(K: Array, shift: float | Array) -> Array | None:
    """Overwrite K with a factor of K + shift I; return None if that is not positive definite.

    Only the lower triangle of the result is the factor.
    """
    K[np.diag_indices_from(K)] += shift
    lower, info = lapack.dpotrf(K.T, lower=True, overwrite_a=True, clean=False)
    return None if info else lower


def well_conditioned_cholesky(K: Array, shift: float, floor: float) -> Array | None:
    """Factor a copy of K + shift I, if its eigenvalues stay well above `floor`."""
    lower = cholesky(K.copy(), shift)
    # Told that the norm is 1, dpocon estimates the smallest eigenvalue; 10 allows for its error.
    if lower is None or lapack.dpocon(lower, 1.0, uplo="L")[0] <= 10 * floor:
        return None
    return lower


def eigenpairs(K: Array) -> tuple[Array, Array]:
    """Return all of them, smallest first, by LAPACK's fastest driver."""
    values, vectors = eigh(K.T, driver="evd", check_finite=False)
    return values, vectors


def positive_eigenpairs(K: Array) -> tuple[Array, Array]:
    """Return the eigenvalues of a PSD K above rounding level, largest first, and their vectors."""
    values, vectors = eigenpairs(K)
    rank = np.count_nonzero(values > rounding_level(len(K), values[-1]))
    return values[::-1][:rank], np.asfortranarray(vectors[:, ::-1][:, :rank])


def asymmetry(name: str, K: Array) -> str | None:
    """Describe how K differs from its transpose by more than rounding, if it does."""
    if issymmetric(K):
        return None
    difference = K - K.T
    i, j = np.unravel_index(difference.argmax(), K.shape)
    if difference[i, j] <= frobenius_level(K):
        return None
    return (
        f"{name} is not symmetric: its entries [{i}, {j}] = {K[i, j]:.6g} "
        f"and [{j}, {i}] = {K[j, i]:.6g} differ by {difference[i, j]:.3g}"
    )


def psd_defect(name: str, K: Array) -> str | None:
    """Describe why K is not symmetric positive semi-definite, if it is not."""
    if defect := asymmetry(name, K):
        return defect
    level = frobenius_level(K)
    if cholesky(K.copy(), level) is not None:  # a tenth of the cost of the eigenvalues
        return None
    lowest = eigh(K, eigvals_only=True, check_finite=False)[0]
    if lowest >= -level:
        return None
    return f"{name} is not positive semi-definite: it has the eigenvalue {lowest:.6g}"


def as_psd(name: str, value: ArrayLike) -> Array:
    K = as_square(name, value)
    if defect := psd_defect(name, K):
        raise ValueError(defect)
    return K


def product(A: Array, B: Array) -> Array:
    """Return A @ B on SciPy's BLAS: NumPy's has its own threads, which would fight LAPACK's."""
    shape = (len(A), *B.shape[1:])
    if A.size == 0 or B.size == 0:
        return np.zeros(shape)
    columns = B.reshape(len(B), -1)
    flip_a, flip_b = A.flags.c_contiguous, columns.flags.c_contiguous
    left, right = A.T if flip_a else A, columns.T if flip_b else columns
    if B.size == len(B):
        return np.reshape(blas.dgemv(1.0, left, B.ravel(), trans=flip_a), shape)
    return np.reshape(blas.dgemm(1.0, left, right, trans_a=flip_a, trans_b=flip_b), shape)


@dataclass(frozen=True)
class CholeskyFactor:
    """A = lower lower.T."""

    lower: Array

    def whiten(self, t: Array, *, overwrite: bool = False) -> Array:
        """Return w with w.T w = t.T A^-1 t."""
        return np.asarray(
            solve_triangular(self.lower, t, lower=True, overwrite_b=overwrite, check_finite=False)
        )

    def solve(self, t: Array) -> Array:
        return np.asarray(cho_solve((self.lower, True), t, check_finite=False))

    def misfit(self, t: Array) -> float:
        """Return t.T A^-1 t, summed over the columns of t."""
        return float(np.sum(self.whiten(t) ** 2))

    def log_det(self) -> float:
        return float(2 * np.log(self.lower.diagonal()).sum())


@dataclass(frozen=True)
class SpectralFactor:
    """A = D (K + lam I) D, inverted on the image of K alone, with CholeskyFactor's methods."""

    values: Array
    vectors: Array
    lam: float
    D: Array

    def whiten(self, t: Array, *, overwrite: bool = False) -> Array:
        along = product(self.vectors.T, (t.T / self.D).T)
        return np.asarray((along.T / np.sqrt(self.values + self.lam)).T)

    def solve(self, t: Array) -> Array:
        along = (self.whiten(t).T / np.sqrt(self.values + self.lam)).T
        return np.asarray((product(self.vectors, along).T / self.D).T)

    def misfit(self, t: Array) -> float:
        scaled = (t.T / self.D).T
        outside = scaled - product(self.vectors, product(self.vectors.T, scaled))
        return float(np.sum(self.whiten(t) ** 2) + np.sum(outside**2) / (self.lam or np.inf))

    def log_det(self) -> float:
        values = np.pad(self.values, (0, len(self.D) - len(self.values))) + self.lam
        with np.errstate(divide="ignore"):
            return float(np.log(values).sum() + 2 * np.log(self.D).sum())


Factor = CholeskyFactor | SpectralFactor


def factorise(K: Array, lam: float | Array, *, modulo_kernel: bool = False) -> Factor:
    """Factor K + diag(lam) for a PSD K, which may be overwritten.

    A lam below the rounding level of K counts as 0, and solutions then have no part in Ker K.
    That part has size 1 / lam and changes no fitted function, so with `modulo_kernel` it is also
    left out whenever it would cost the fit half its digits.
    """
    n, largest, level = len(K), K.diagonal().max(), rounding_level(len(K), float(K.trace()))
    floor = max(level, modulo_kernel * half_digits(largest))
    # What each penalty has above the least one is PSD, and can count as part of K.
    K[np.diag_indices(n)] += lam - np.min(lam)
    lam = float(np.min(lam))
    if lam > floor:
        lower = cholesky(K, lam)
        if lower is None:
            raise ValueError(f"K + lam I is singular to working precision; raise lam = {lam:g}")
        return CholeskyFactor(lower)
    if (lower := well_conditioned_cholesky(K, lam, floor)) is not None:
        return CholeskyFactor(lower)
    D = np.sqrt(np.maximum(K.diagonal() / (largest or 1), 1))  # so a huge penalty swamps nothing
    values, vectors = positive_eigenpairs(K / D / D[:, None])
    if len(values) and lam > rounding_level(n, values[0]):
        # Without a gap above them, the eigenvalues that were dropped are small but not zero.
        has_gap = values[-1] > floor
        if not (modulo_kernel and has_gap) and (lower := cholesky(K, lam)) is not None:
            return CholeskyFactor(lower)
    return SpectralFactor(values, vectors, lam, D)


def as_weights(lam: Array) -> tuple[Array, float]:
    """Write penalties as one penalty over weights of at most 1. A 0 among others is just tiny."""
    if not lam.any():
        return np.ones(len(lam)), 0.0
    positive = np.where(lam > 0, lam, 1e-10 * lam[lam > 0].min())
    return positive.min() / positive, float(positive.min())


def thin(remainder: Array, thresholds: Array, most: int) -> tuple[list[int], Array]:
    """Eliminate each proposed pivot whose remainder still exceeds its threshold.

    Returns those accepted, and the upper triangular factor of their block.
    """
    accepted: list[int] = []
    R = np.zeros_like(remainder)
    for j, threshold in enumerate(thresholds):
        done = R[: len(accepted)]
        row = remainder[j] - done[:, j] @ done
        if row[j] > threshold and len(accepted) < most:
            R[len(accepted)] = row / np.sqrt(row[j])
            accepted.append(j)
    return accepted, R[: len(accepted), accepted]
