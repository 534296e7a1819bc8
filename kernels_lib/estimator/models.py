"""The two models between which held-out error decides: a global fit and a local one."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular, svd

from .._numerics import tiles
from .._numerics.factors import half_digits, positive_eigenpairs, product, rounding_level
from .._numerics.orthogonal import row_space, triangularise
from .._numerics.validation import Array, Points
from ..fits.function import features
from ..fits.leave_one_out import leave_one_out, ridge_spectrum
from ..fits.neighbours import NeighbourPosterior
from ..fits.nystrom import nystrom_system
from ..fits.problem import upper_gram
from ..kernels.kernel import Kernel
from .near_copies import Indices
from .sites import Sites

NEIGHBOURS = 40


class LeftOut(NamedTuple):
    """What leaving out some sites shows, with a row for each site and a column for each lam."""

    held_out: Array  # the residual of the fit without the site
    slack: Array  # 1 - S_ii
    rest: Array  # the prior variance that the model cannot express, whatever lam is


class Global(ABC):
    """Weighted kernel PCA, in whose coordinates ridge regression with any lam is a division.

    A point has the coordinates z = (basis(x) - means) @ axes. Over the sites, their weighted
    products are diag(mu), and `overlaps` are those with t. A lam below `floor` drowns in rounding.
    """

    kernel: Kernel
    sites: Sites
    means: Array
    axes: Array
    mu: Array
    overlaps: Array
    floor: float
    rank: int
    lost = 0.0  # eigenvalues below this were dropped

    @abstractmethod
    def basis(self, X: Points) -> Array: ...

    @abstractmethod
    def squared_length(self, X: Points, basis: Array) -> Array:
        """Return the squared distance from psi(x) to the mean of the sites' features."""

    def coordinates(self, X: Points) -> tuple[Array, Array]:
        """Return z, and the squared length of the part of the features that z leaves out."""
        basis = self.basis(X)
        Z, length = product(basis - self.means, self.axes), self.squared_length(X, basis)
        rest = length - np.sum(Z**2, axis=1)
        return Z, rest * (rest > rounding_level(len(self.means), 1) * length)

    def eigenvectors(self, J: Indices) -> tuple[Array, Array]:
        Z, rest = self.coordinates(self.sites.X[J])
        U = np.column_stack([np.full(len(J), self.sites.w.sum() ** -0.5), Z / np.sqrt(self.mu)])
        return np.sqrt(self.sites.w[J, None]) * U, rest

    def left_out(self, J: Indices, lams: Array) -> LeftOut:
        (U, rest), root = self.eigenvectors(J), np.sqrt(self.sites.w[J])
        mu, along = np.append(np.inf, self.mu), np.append(0, self.overlaps / np.sqrt(self.mu))
        held_out, slack = leave_one_out(U, mu, along, root * self.sites.t[J], lams)
        return LeftOut(held_out / root[:, None], slack, rest)

    def intercept(self, lam: float) -> float:
        return float(-self.means @ self.axes @ (self.overlaps / (self.mu + lam)))

    def mean(self, X: Points, lam: float) -> Array:
        return product(self.basis(X) - self.means, self.axes @ (self.overlaps / (self.mu + lam)))

    def variance(self, X: Points, lam: float) -> Array:
        Z, rest = self.coordinates(X)
        return np.asarray(lam / self.sites.w.sum() + Z**2 @ (lam / (self.mu + lam)) + rest)


class OnFeatures(Global):
    """The primal side: the basis is the kernel's own features."""

    def __init__(self, kernel: Kernel, sites: Sites) -> None:
        self.kernel, self.sites, self.rank = kernel, sites, len(sites.t)
        Psi, root = features(kernel, sites.X), np.sqrt(sites.w)[:, None]
        self.means = Psi[:, 0] + np.average(Psi - Psi[:, :1], axis=1, weights=sites.w)
        centred = root * (Psi.T - self.means)
        order = np.argsort(-np.abs(centred).max(axis=0))  # so small singular values stay accurate
        R, c = triangularise(centred[:, order], root * sites.t[:, None])
        count = min(row_space(R, self.rank).shape[1], self.rank - 1)
        U, sigma, Vt = svd(R, full_matrices=False, lapack_driver="gesvd")
        self.mu, self.axes = sigma[:count] ** 2, Vt[:count, np.argsort(order)].T
        self.overlaps, self.floor = (c[:, 0] @ U * sigma)[:count], 1e-8 * min(self.mu, default=1)

    def basis(self, X: Points) -> Array:
        return features(self.kernel, X).T

    def squared_length(self, X: Points, basis: Array) -> Array:
        return np.asarray(np.sum((basis - self.means) ** 2, axis=1))


class OnCentres(Global):
    """The dual side: the basis is k(x, centres), and the mean feature has the coefficients c."""

    centres: Points
    c: Array

    def basis(self, X: Points) -> Array:
        return tiles.matrix(self.kernel.tile_values, X, self.centres)

    def squared_length(self, X: Points, basis: Array) -> Array:
        mean_square = float(self.means @ self.c)
        return self.kernel.diagonal_values(X) - 2 * product(basis, self.c) + mean_square


class Exact(OnCentres):
    def __init__(self, kernel: Kernel, sites: Sites) -> None:
        self.kernel, self.sites, self.centres, self.rank = kernel, sites, sites.X, len(sites.t)
        K, root, self.c = np.triu(upper_gram(kernel, sites.X)), sites.w**0.5, sites.w / sum(sites.w)
        K += np.triu(K, 1).T
        self.U, mu, level = ridge_spectrum(root * K * root[:, None], np.sqrt(self.c))
        self.lost = level * (len(mu) < self.rank)
        self.means, self.mu, self.floor = K @ self.c, mu[1:], 100 * level or 1.0
        self.axes = root[:, None] * self.U[:, 1:] / np.sqrt(self.mu)
        self.axes -= np.outer(self.c, self.axes.sum(axis=0))  # rounding must not add a constant
        self.overlaps = sites.t @ self.axes * self.mu

    def eigenvectors(self, J: Indices) -> tuple[Array, Array]:
        return self.U[J], np.zeros(len(J))


class LowRank(OnCentres):
    def __init__(self, kernel: Kernel, sites: Sites, rank: int, seed: int) -> None:
        self.kernel, self.sites, total = kernel, sites, sites.w.sum()
        one_and_t = np.column_stack([np.ones(len(sites.t)), sites.t])
        system = nystrom_system(kernel, sites.X, one_and_t, sites.w, rank, seed)
        self.centres, R, L, sums, self.lost = system
        mean, level = sums[:, 0] / total, rounding_level(len(L), float(L.trace()))
        mu, V = positive_eigenpairs(L - total * np.outer(mean, mean))
        self.mu, V, self.rank = mu[mu > level], V[:, mu > level], len(R)
        self.c, self.means, self.axes = solve_triangular(R, mean), mean @ R, solve_triangular(R, V)
        self.overlaps, self.floor = sums[:, 1] @ V, 100 * level or 1.0


class Local:
    """Each point is predicted from its nearest sites, about the mean of all."""

    lost = 0.0

    def __init__(self, kernel: Kernel, sites: Sites) -> None:
        self.kernel, self.sites, self.rank = kernel, sites, min(NEIGHBOURS, len(sites.t))
        self.floor = 2 * half_digits(kernel.diagonal_values(sites.X).max()) * sites.w.max() or 1.0
        self._fits: dict[float, NeighbourPosterior] = {}

    def _fit(self, lam: float) -> NeighbourPosterior:
        if lam not in self._fits:
            X, t, noise = self.sites.X, self.sites.t, max(lam, self.floor) / self.sites.w
            self._fits = {lam: NeighbourPosterior(self.kernel, X, t, noise, self.rank)}
        return self._fits[lam]

    def left_out(self, J: Indices, lams: Array) -> LeftOut:
        X, found = self.sites.X, []
        for i, near in zip(J, self._fit(lams[0]).nearest(X[J]), strict=True):
            near = np.append(i, near[near != i])
            root = np.sqrt(self.sites.w[near])
            K, t = self.kernel.tile_values(X[near], X[near]), root * self.sites.t[near]
            U, mu, _ = ridge_spectrum(root * K * root[:, None], None)
            held_out, slack = leave_one_out(U[:1], mu, t @ U, t[:1], lams)
            found.append((held_out[0] / root[0], slack[0]))
        held_out, slack = np.swapaxes(found, 0, 1)
        return LeftOut(held_out, slack, np.zeros(len(J)))

    def intercept(self, lam: float) -> float:
        return 0.0

    def mean(self, X: Points, lam: float) -> Array:
        return self._fit(lam).mean(X)

    def variance(self, X: Points, lam: float) -> Array:
        return self._fit(lam).variance(X)
