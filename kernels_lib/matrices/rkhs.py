"""From a positive semi-definite matrix back to features, and to its space of functions."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import qr

from .._numerics.factors import (
    as_psd,
    positive_eigenpairs,
    product,
    psd_defect,
    rounding_level,
    well_conditioned_cholesky,
)
from .._numerics.validation import Array, as_square, as_targets


def is_psd(K: ArrayLike) -> bool:
    r""":math:`K = K^\top` and :math:`s^\top K s \ge 0` for every :math:`s`, up to rounding.

    Parameters
    ----------
    K : array_like, shape (n, n)

    Examples
    --------
    >>> is_psd([[1, 1], [1, 1]]), is_psd([[1, 2], [2, 1]])
    (True, False)
    """
    return psd_defect("K", as_square("K", K)) is None


def spectral_features(K: ArrayLike) -> Array:
    r""":math:`\Psi = D^{1/2} U^\top` for :math:`K = U D U^\top`, so :math:`\Psi^\top\Psi = K`.

    Parameters
    ----------
    K : array_like, shape (n, n)
        A symmetric positive semi-definite matrix, which may be singular.

    Returns
    -------
    Psi : ndarray, shape (rank K, n)
        Orthogonal rows, longest first. In each, the first entry of at least a third of the
        largest magnitude is positive.

    Examples
    --------
    >>> spectral_features([[1, 2], [2, 4]])
    array([[1., 2.]])
    """
    values, vectors = positive_eigenpairs(as_psd("K", K))
    size = np.abs(vectors)
    leading = vectors[np.argmax(size >= size.max(axis=0) / 3, axis=0), np.arange(len(values))]
    return np.asarray((vectors * np.copysign(np.sqrt(values), leading)).T)


def cholesky_features(K: ArrayLike) -> Array:
    r""":math:`R` upper triangular with :math:`R^\top R = K`.

    Parameters
    ----------
    K : array_like, shape (n, n)
        A symmetric positive semi-definite matrix, which may be singular.

    Returns
    -------
    R : ndarray, shape (rank K, n)
        Zero below its diagonal and non-negative on it, with the points in their given order.

    Examples
    --------
    >>> cholesky_features([[4, 2], [2, 2]])
    array([[2., 1.],
           [0., 1.]])
    """
    K = as_psd("K", K)
    lower = well_conditioned_cholesky(K, 0, rounding_level(len(K), float(K.trace())))
    if lower is not None:
        return np.triu(lower.T)
    # Elimination in a fixed order would divide by rounding errors; rotating features cannot.
    Psi = spectral_features(K)
    R = qr(Psi, mode="r")[0] if len(Psi) else Psi
    return np.triu(R * np.where(R.diagonal() < 0, -1.0, 1.0)[:, None])


def _coordinates(name: str, f: ArrayLike, U: Array) -> Array:
    """Return U.T f, for functions in the span of the orthonormal columns of U."""
    f = as_targets(name, f, len(U))
    along = product(U.T, f)
    outside = np.hypot.reduce(f - product(U, along), initial=0)
    # Functions of norm 1 reach sqrt(mu) along an eigenvector, also where mu was rounded to 0.
    if np.any(outside > 10 * np.sqrt(rounding_level(len(U), 1)) * np.hypot.reduce(f, initial=0)):
        raise ValueError(
            f"{name} is not in the RKHS of K: it lies at distance {np.max(outside):.3g} "
            "from the image of K"
        )
    return along


def rkhs_inner(K: ArrayLike, f: ArrayLike, g: ArrayLike) -> float | Array:
    r""":math:`(f, g) = f^\top K^+ g`, the inner product of the RKHS :math:`\mathrm{Im}\,K`.

    Parameters
    ----------
    K : array_like, shape (n, n)
        A symmetric positive semi-definite matrix, which may be singular.
    f, g : array_like, shape (n,) or (n, k)
        The values of functions in the image of K, one function a column.

    Returns
    -------
    float or ndarray
        Shaped like ``f.T @ g``.

    Raises
    ------
    ValueError
        If a function lies outside the image of K by more than rounding can explain, which is
        about a millionth of its length.

    Examples
    --------
    >>> round(rkhs_inner([[1, 1], [1, 1]], [3, 3], [2, 2]), 9)
    6.0
    """
    mu, U = positive_eigenpairs(as_psd("K", K))
    along_f, along_g = _coordinates("f", f, U), _coordinates("g", g, U)  # U.T f and U.T g
    inner = (along_f.T / np.sqrt(mu)) @ (along_g.T / np.sqrt(mu)).T
    return inner if inner.ndim else float(inner)
