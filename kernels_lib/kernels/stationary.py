"""Kernels that depend on the difference of two points: each is a distance and a profile."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from .._numerics.distances import (
    as_scale,
    column_shares,
    column_spreads,
    require_measurable,
    squared_distances,
    typical_gap,
)
from .._numerics.threads import tile_product, tile_sum
from .._numerics.tiles import exp_in_place
from .._numerics.validation import Array, as_number, as_points, as_positive
from .kernel import BuiltIn, Slopes


@dataclass(frozen=True, repr=False)
class Stationary(BuiltIn):
    """A function of r^2, the squared distance in units of the scale, which is 1 at r = 0."""

    scale: float | Sequence[float] | Array = 1.0  # kept as a float or a tuple
    tunable_fields: ClassVar[tuple[str, ...]] = ("scale",)

    def __post_init__(self) -> None:
        scale = as_scale(self.scale)
        vars(self).update(scale=tuple(scale.tolist()) if scale.ndim else float(scale))

    @abstractmethod
    def _log_profile(self, r2: Array) -> Array:
        """Return log k, in place of r2 if convenient."""

    @abstractmethod
    def _decay(self, r2: Array) -> Array | float:
        """Return -2 d(log k) / d(r^2)."""

    def _profile(self, r2: Array) -> Array:
        return exp_in_place(self._log_profile(r2))

    def _embed(self, X: Array, Y: Array) -> tuple[Array, Array, Array]:
        """Return the points and the scale in the space where distance is measured."""
        return X, Y, np.asarray(self.scale)

    def _squared_distances(self, X: Array, Y: Array) -> Array:
        return squared_distances(*self._embed(X, Y))

    def _other_slopes(self, X: Array, Y: Array, r2: Array, weighted: Array) -> list[float]:
        """Return sum(weighted * d(log k) / d(log p)) for each parameter p after the scale."""
        return []

    def natural_scales(self, X: Array, count: int) -> Array:
        """Return rows of scales that fall from the spread of the points to their gaps."""
        spread = column_spreads(X)
        if not isinstance(self.scale, tuple):
            spread = spread.max(keepdims=True)
        unit = np.where(spread > 0, spread, self.scale)
        return np.outer(np.geomspace(X.shape[1] ** 0.5, typical_gap(X, unit), count), unit)

    def read_points(self, name: str, X: Any) -> Array:
        points = as_points(name, X)
        require_measurable(name, points, np.asarray(self.scale))
        return points

    def tile_values(self, X: Array, Y: Array) -> Array:
        return self._profile(self._squared_distances(X, Y))

    def tile_logs(self, X: Array, Y: Array) -> Array:
        return self._log_profile(self._squared_distances(X, Y))

    def diagonal_values(self, X: Array) -> Array:
        return np.ones(len(X))

    def tile_slopes(self, X: Array, Y: Array) -> tuple[Array, Slopes]:
        r2 = self._squared_distances(X, Y)
        K = self._profile(r2.copy())

        def slopes(weights: Array) -> list[float]:
            weighted, decay = weights * K, self._decay(r2)
            others = self._other_slopes(X, Y, r2, weighted)
            weighted *= decay
            if not isinstance(self.scale, tuple):
                return [tile_sum(weighted, r2), *others]
            shares = column_shares(*self._embed(X, Y), weighted, np.max(decay))
            return [*shares.reshape(-1, X.shape[1]).sum(axis=0), *others]

        return K, slopes


class Radial(Stationary):
    """A mixture of Gaussians exp(-u r^2 / 2) over the precision u."""

    @abstractmethod
    def draw_precisions(self, count: int, rng: np.random.Generator) -> Array: ...


@dataclass(frozen=True, repr=False)
class Gaussian(Radial):
    r""":math:`k(x, y) = \exp(-r^2 / 2)`, where :math:`r = \|x - y\| / \ell`.

    Parameters
    ----------
    scale : float or sequence of float
        The length :math:`\ell > 0`, or one for each column.

    Examples
    --------
    >>> Gaussian(1)([0], [0, 1, 2]).round(3)
    array([[1.   , 0.607, 0.135]])
    """

    def _log_profile(self, r2: Array) -> Array:
        return np.multiply(r2, -0.5, out=r2)

    def _decay(self, r2: Array) -> float:
        return 1.0

    def draw_precisions(self, count: int, rng: np.random.Generator) -> Array:
        return np.ones(count)


class MaternFamily(Radial):
    """p(z) exp(-z) for z = sqrt(2 nu) r and a polynomial p of degree nu - 1/2."""

    nu: float

    def _minus_z(self, r2: Array) -> Array:
        return np.multiply(np.sqrt(r2, out=r2), -math.sqrt(2 * self.nu), out=r2)

    def _polynomial(self, minus_z: Array) -> Array | float:
        if self.nu == 0.5:
            return 1.0
        return 1 - minus_z if self.nu == 1.5 else (minus_z * (1 / 3) - 1) * minus_z + 1

    def _profile(self, r2: Array) -> Array:
        minus_z = self._minus_z(r2)
        return np.multiply(self._polynomial(minus_z), exp_in_place(minus_z), out=minus_z)

    def _log_profile(self, r2: Array) -> Array:
        minus_z = self._minus_z(r2)
        return np.add(minus_z, np.log(self._polynomial(minus_z)), out=minus_z)

    def _decay(self, r2: Array) -> Array:
        z: Array = np.sqrt(2 * self.nu * r2)
        if self.nu == 0.5:
            return np.reciprocal(z, out=z, where=z > 0)  # at z = 0 the scale has no effect
        return 3 / (1 + z) if self.nu == 1.5 else 5 / (3 + z * z / (1 + z))

    def draw_precisions(self, count: int, rng: np.random.Generator) -> Array:
        return 1 / rng.gamma(self.nu, 1 / self.nu, count)


@dataclass(frozen=True, repr=False)
class Laplace(MaternFamily):
    r""":math:`k(x, y) = \exp(-r)`, where :math:`r = \|x - y\| / \ell` in the Euclidean norm.

    Parameters
    ----------
    scale : float or sequence of float
        The length :math:`\ell > 0`, or one for each column.

    Examples
    --------
    >>> np.log(Laplace(1)([[0, 0]], [[3, 4]]))
    array([[-5.]])
    """

    nu = 0.5


@dataclass(frozen=True, repr=False)
class Matern(MaternFamily):
    r""":math:`k(x, y) = p_\nu(z)\, e^{-z}`, where :math:`z = \sqrt{2\nu}\, \|x - y\| / \ell`.

    Here :math:`p_{1/2} = 1`, :math:`p_{3/2} = 1 + z` and :math:`p_{5/2} = 1 + z + z^2/3`.

    Parameters
    ----------
    scale : float or sequence of float
        The length :math:`\ell > 0`, or one for each column.
    nu : {0.5, 1.5, 2.5}
        The smoothness :math:`\nu`, which `maximize_evidence` leaves alone.

    Examples
    --------
    >>> Matern(1, nu=2.5)([0], [0, 1, 2]).round(3)
    array([[1.   , 0.524, 0.139]])
    """

    nu: float = 1.5

    def __post_init__(self) -> None:
        super().__post_init__()
        vars(self).update(nu=as_number("nu", self.nu))
        if self.nu not in (0.5, 1.5, 2.5):
            raise ValueError(f"nu must be 0.5, 1.5 or 2.5, not {self.nu:g}")


@dataclass(frozen=True, repr=False)
class RationalQuadratic(Radial):
    r""":math:`k(x, y) = (1 + r^2 / 2\alpha)^{-\alpha}`, where :math:`r = \|x - y\| / \ell`.

    Parameters
    ----------
    scale : float or sequence of float
        The length :math:`\ell > 0`, or one for each column.
    alpha : float
        The shape :math:`\alpha > 0`. Large values approach the Gaussian kernel.

    Examples
    --------
    >>> RationalQuadratic(1, alpha=1)([0], [0, 1, 2]).round(3)
    array([[1.   , 0.667, 0.333]])
    """

    alpha: float = 1.0
    tunable_fields = ("scale", "alpha")

    def __post_init__(self) -> None:
        super().__post_init__()
        vars(self).update(alpha=as_positive("alpha", self.alpha))

    def _log_profile(self, r2: Array) -> Array:
        r2 *= 0.5 / self.alpha
        # log(1 + x) takes a third of the time of log1p, and is off by alpha eps in the end.
        logs = np.log(np.add(r2, 1, out=r2), out=r2) if self.alpha < 100 else np.log1p(r2, out=r2)
        return np.multiply(logs, -self.alpha, out=r2)

    def _decay(self, r2: Array) -> Array:
        return 1 / (1 + r2 * (0.5 / self.alpha))

    def _other_slopes(self, X: Array, Y: Array, r2: Array, weighted: Array) -> list[float]:
        return [tile_sum(weighted, self._log_profile(r2.copy()) + r2 * self._decay(r2) / 2)]

    def draw_precisions(self, count: int, rng: np.random.Generator) -> Array:
        return rng.gamma(self.alpha, 1 / self.alpha, count)


@dataclass(frozen=True, repr=False)
class Periodic(Stationary):
    r""":math:`k(x, y) = \prod_j \exp(-2 \sin^2(\pi (x_j - y_j) / p) / \ell^2)`.

    This is the Gaussian kernel after each coordinate is wound onto a circle.

    Parameters
    ----------
    scale : float or sequence of float
        The length :math:`\ell > 0` on the unit circle, or one for each column.
    period : float
        The period :math:`p > 0`.

    Examples
    --------
    >>> Periodic(1, period=12)([0], [0, 6, 12]).round(3)
    array([[1.   , 0.135, 1.   ]])
    """

    period: float = 1.0
    tunable_fields = ("scale", "period")

    def __post_init__(self) -> None:
        super().__post_init__()
        vars(self).update(period=as_positive("period", self.period))

    _log_profile, _decay = Gaussian._log_profile, Gaussian._decay

    def natural_scales(self, X: Array, count: int) -> Array:
        return np.outer(np.geomspace(2, 0.25, count), np.ones_like(self.scale))

    def wind(self, X: Array) -> Array:
        # fmod is exact, so the angle is right however many periods x lies from 0.
        angle = np.fmod(X, self.period) * (2 * np.pi / self.period)
        return np.hstack([np.cos(angle), np.sin(angle)])

    def _embed(self, X: Array, Y: Array) -> tuple[Array, Array, Array]:
        scale = self.scale + self.scale if isinstance(self.scale, tuple) else self.scale
        return self.wind(X), self.wind(Y), np.asarray(scale)

    def _other_slopes(self, X: Array, Y: Array, r2: Array, weighted: Array) -> list[float]:
        total = 0.0
        for j, scale in enumerate(np.broadcast_to(self.scale, X.shape[1])):
            x, y = X[:, [j]], Y[:, [j]]
            sine_of_difference = tile_product(self.wind(x)[:, ::-1] * [1, -1], self.wind(y).T)
            total += tile_sum(weighted, sine_of_difference * (x - y.T)) / scale**2
        return [total * 2 * np.pi / self.period]
