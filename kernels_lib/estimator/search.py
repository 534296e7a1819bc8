"""Choose a kernel by one objective: the log evidence, plus a prior that ties the scales."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from .._numerics.climb import climb
from .._numerics.distances import squared_distances, typical_gap
from .._numerics.validation import Array
from ..fits.evidence import evidence_and_gradient
from ..fits.leave_one_out import leave_one_out, ridge_spectrum
from ..kernels.stationary import Gaussian, Matern, Radial
from .sites import Sites

SAMPLE, PATCH = 500, 200  # rows
TAU = 0.5  # how far the log of a scale is expected to lie from their mean
WIDE = 3.0  # the same for their mean, the height and the noise, about their usual values
FLOOR = 1e-11  # the least noise, as a share of tr K

Block = tuple[Array, Array, Array]  # standardised points, their targets, and 1 / their weights


def radial(nu: float, scale: Array) -> Radial:
    return Gaussian(scale) if nu == np.inf else Matern(scale, nu)


def prior(d: int) -> tuple[Array, Array]:
    """Return the mean and the precision of the logs of the height, the d scales and the noise."""
    precision = np.eye(d + 2) / WIDE**2
    precision[1:-1, 1:-1] = (np.eye(d) - 1 / d) / TAU**2 + 1 / (WIDE * d) ** 2
    return np.log([1, *[d**0.5] * d, 0.1]), precision


def objective(blocks: list[Block], nu: float, place: Array) -> tuple[float, Array]:
    """Return the log evidence of the blocks plus the log prior, and its gradient."""
    height, *scale, lam = np.exp(place.clip(-50, 50))
    kernel, (usual, precision) = height * radial(nu, np.array(scale)), prior(len(scale))
    terms = [evidence_and_gradient(kernel, U, t, lam * v, FLOOR) for U, t, v in blocks]
    (values, gradients), pull = zip(*terms, strict=True), precision @ (usual - place)
    return float(sum(values) - (usual - place) @ pull / 2), sum(gradients) + pull


@dataclass
class Summit:
    blocks: list[Block]
    nu: float
    value: float
    place: Array
    stretch: float = 1.0

    def kernel(self, units: Array | float = 1.0) -> Radial:
        # Rounding keeps the result from depending on just where the climb stopped.
        return radial(self.nu, self.stretch * units * np.exp(self.place[1:-1].round(2)))

    @property
    def lam(self) -> float:
        """The noise over the height, for a row of median weight."""
        return float(np.exp((self.place[-1] - self.place[0]).round(2)))

    def squared_errors(self, blocks: list[Block]) -> Array:
        """Return the square of each leave-one-out residual in the blocks, at the best lam."""
        kernel, lams, found = self.kernel(), np.logspace(-9, 3, 37), []
        for U, t, v in blocks:
            vectors, mu, _ = ridge_spectrum(kernel(U) / np.sqrt(np.outer(v, v)), None)
            found.append(leave_one_out(vectors, mu, t / v**0.5 @ vectors, t / v**0.5, lams)[0] ** 2)
        squares = np.vstack(found)
        return squares[:, squares.sum(axis=0).argmin()]

    @cached_property
    def parameters(self) -> float:
        """How many parameters the data determined rather than the prior: MacKay's count."""
        steps = 0.01 * np.eye(len(self.place) + 1, len(self.place), -1)
        here, *moved = (objective(self.blocks, self.nu, self.place + step)[1] for step in steps)
        curvature, precision = (here - np.array(moved)) / 0.01, prior(len(here) - 2)[1]
        ratios = np.linalg.eigvals(np.linalg.solve(precision, curvature + curvature.T) / 2).real
        return float(np.sum(1 - 1 / np.maximum(ratios, 1)))


def summits(blocks: list[Block], scale: Array, noise: float, verbose: bool) -> Iterator[Summit]:
    """Climb from these scales, and on from smoothness to smoothness."""
    place = np.log([1, *scale, noise])
    for nu in np.inf, 2.5, 1.5, 0.5:
        value, place = climb(partial(objective, blocks, nu), place, ftol=1e-5)
        yield (summit := Summit(blocks, nu, value, place))
        if verbose:
            print(f"{sum(len(t) for _, t, _ in blocks)} rows, {summit.kernel()!r}: {value:.1f}")


def finest_scales(U: Array, t: Array) -> Array:
    """Return scales at which rows just reach their neighbours. Those are the nearest in all columns
    or, if that makes them more alike in t, in one, such as the time. The rows come in random order.
    """
    J = np.argsort(np.sum((U - U[0]) ** 2, axis=1))[:PATCH]
    r2 = squared_distances(U[J], U[J], np.ones(())) + np.diag(np.full(len(J), np.inf))
    along = [np.mean(np.diff(t[np.argsort(u, kind="stable")]) ** 2) for u in U.T]
    if np.mean((t[J] - t[J][r2.argmin(axis=1)]) ** 2) <= min(along):
        return np.full(U.shape[1], 2 * typical_gap(U[J], np.ones(())))
    scales, j = np.full(U.shape[1], U.shape[1] ** 0.5), np.argmin(along)
    scales[j] = 2 * np.median(np.diff(np.unique(U[:, j])))
    return scales


def search(U: Array, sites: Sites, seed: int, verbose: bool) -> Summit:
    """Take the highest summit on a random sample, unless one found on patches predicts them better.

    A sample thins the rows, and so hides fine scales. Patches of neighbours keep the true density.
    """
    order, d = np.random.default_rng(seed).permutation(len(U)), U.shape[1]
    usual = np.median(sites.w)  # a few very heavy rows must not set the units
    size = np.average(sites.t**2, weights=np.minimum(sites.w, usual)) ** 0.5
    U, t, v = U[order], sites.t[order] / size, usual / sites.w[order]
    finest, patches = finest_scales(U, t), []
    for centre in U[: min(len(U) // PATCH, 3) or 1]:
        J = np.argsort(np.sum(((U - centre) / finest) ** 2, axis=1))[:PATCH]
        patches.append((U[J], t[J], v[J]))
    coarse = summits([(U[:SAMPLE], t[:SAMPLE], v[:SAMPLE])], np.full(d, d**0.5), 0.1, verbose)
    best = max(coarse, key=lambda summit: summit.value)
    fine = summits(patches, finest, 0.01, verbose)
    rivals = [replace(summit, stretch=stretch) for summit in fine for stretch in (1, 1.5)]
    gains = best.squared_errors(patches) - [rival.squared_errors(patches) for rival in rivals]
    # Count a gain only beyond two standard errors, or luck would choose.
    sure = gains.mean(axis=1) - 2 * gains.std(axis=1) / np.sqrt(gains.shape[1])
    return rivals[np.where(sure > 0, gains.mean(axis=1), 0).argmax()] if sure.max() > 0 else best
