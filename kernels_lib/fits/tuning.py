"""Choose the parameters of a kernel by climbing the log evidence."""

from collections.abc import Collection
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._numerics.climb import NEGLIGIBLE, climb
from .._numerics.factors import rounding_level
from .._numerics.validation import Array, Points
from ..kernels.kernel import Kernel
from ..kernels.parameters import parameters, with_parameters
from ..kernels.stationary import Stationary
from .evidence import evidence_and_gradient, factor_with_noise, log_density
from .problem import read_problem, upper_gram
from .sides import Dual


class Landscape:
    """The log evidence over the free parameters. A place holds the logs of their ratios to the
    start, and the last parameter is a multiple of the noise."""

    def __init__(self, kernel: Kernel, X: Points, t: Array, noise: Array, held: set[str]) -> None:
        positions, names, start = zip(*parameters(kernel), (-1, "noise", 1.0), strict=True)
        aliases = [{name, f"{i}.{name}"} for i, name in zip(positions, names[:-1], strict=False)]
        if unknown := held - (known := {"noise"}.union(*aliases)):
            raise ValueError(f"fixed names {sorted(unknown)}, not among {sorted(known)}")
        self.kernel, self.X, self.t, self.noise, self.start = kernel, X, t, noise, np.array(start)
        self.free = (self.start > 0) & [held.isdisjoint(each) for each in [*aliases, {"noise"}]]
        self.positions, self.names = np.array(positions)[self.free], np.array(names)[self.free]
        self.floor = 2 * rounding_level(len(X), 1) * self.free[-1]

    def model(self, place: Array) -> tuple[Kernel, Array]:
        values = self.start.copy()
        values[self.free] *= np.exp(place.clip(-100, 100))
        return with_parameters(self.kernel, values[:-1]), values[-1] * self.noise

    def __call__(self, place: Array) -> tuple[float, Array]:
        kernel, noise = self.model(place)
        value, gradient = evidence_and_gradient(kernel, self.X, self.t, noise, self.floor)
        return value, gradient[self.free] * (np.abs(place) < 100)

    def value_at(self, place: Array) -> float:
        """Return the log evidence alone, which takes a third of the time."""
        return self._survey(place)[0]

    def _survey(self, place: Array) -> tuple[float, float]:
        kernel, noise = self.model(place)
        with suppress(np.linalg.LinAlgError):
            A = factor_with_noise(upper_gram(kernel, self.X), noise, self.floor)
            return log_density(A, self.t), A.misfit(self.t) / self.t.size
        return -np.inf, 1.0

    def in_units_of_t(self, place: Array) -> Array:
        """Heights in the wrong units would sink a climb, so try the best multiple of all of A."""
        value, factor = self._survey(place)
        rescaled = place + np.isin(self.names, ["value", "noise"]) * np.log(factor or 1)
        return rescaled if not 0.1 < factor < 10 and self.value_at(rescaled) > value else place

    def fresh_starts(self, value: float, place: Array) -> list[Array]:
        """If a climb ended on a plateau, move the idle scales through those of the data."""
        pure_noise = -self.t.size * (1 + np.log(2 * np.pi * np.mean(self.t**2))) / 2
        moves, no_signal = np.zeros((6, len(place))), value < pure_noise + NEGLIGIBLE
        for position, (leaf, columns) in enumerate(self.kernel.leaf_kernels()):
            scales = (self.positions == position) & (self.names == "scale")
            if isinstance(leaf, Stationary) and scales.any():
                ladder = np.log(leaf.natural_scales(self.X[:, columns], len(moves)) / leaf.scale)
                nearby = (self.value_at(place + way * scales) for way in (-1, 1))
                one_began_idle = scales.sum() > 1 and ladder[0].min() < -1
                if no_signal or one_began_idle or max(nearby) > value - NEGLIGIBLE:
                    moves[:, scales] = ladder
        # The noise must not start so high that it hides the kernel.
        excess = self.noise.mean() / (self.kernel.diagonal_values(self.X).mean() or 1)
        quieter = (self.names == "noise") * np.log(max(10 * excess, 1))
        return [self.in_units_of_t(move - quieter) for move in moves if move.any()]


def maximize_evidence(
    kernel: Kernel, X: Any, t: ArrayLike, noise: ArrayLike, *, fixed: str | Collection[str] = ()
) -> tuple[Kernel, float | Array]:
    r""":math:`\arg\max \log p(t)` over the parameters of the kernel and the noise.

    Climbs from the given values to a local maximum, by L-BFGS on their logarithms with exact
    gradients. A summit need not be the highest, so try several starts. A plateau does not count:
    a climb that ends where a scale makes no difference, or no better than pure noise, starts again
    from scales taken from the data. Only a kernel with a multiple, such as ``1.0 * Gaussian(2.0)``,
    can change its height. On exact data the noise stops just above the rounding level of K.

    Parameters
    ----------
    kernel : Kernel
        Any sum or product. Its multiples (named ``value``) and each ``scale``, ``alpha``,
        ``period`` and ``offset`` are tuned, unless they are 0. A reader's own parts stay as given.
    X : array_like, shape (n, d) or (n,)
    t : array_like, shape (n,) or (n, k)
    noise : float or array_like of shape (n,)
        The noise variance to start from. One for each point counts as known, and is not tuned.
    fixed : str or collection of str
        What to hold: ``"noise"``; a name such as ``"period"``, in every part; or a name such as
        ``"1.scale"``, in one part. Parts count from 0 as the kernel prints, multiples included.

    Returns
    -------
    kernel : Kernel
    noise : float or ndarray of shape (n,)

    Examples
    --------
    >>> from kernels_lib import Constant
    >>> maximize_evidence(Constant(1), [0], [3], noise=1, fixed="noise")
    (Constant(value=8), 1.0)
    """
    kernel, X, t, lam = read_problem(kernel, X, t, noise, "noise")
    held = {fixed} if isinstance(fixed, str) else set(fixed)
    ground = Landscape(kernel, X, t, lam, held | {"noise"} if np.ndim(noise) else held)
    if ground.free[-1] and not lam.any():
        raise ValueError("noise must be positive to start from, or be named in fixed")
    if not t.any():
        raise ValueError("t is zero everywhere, so its evidence has no maximum")
    if not ground.free[-1]:
        Dual(kernel, X, t, lam)  # refuses a K whose rounding errors the fixed noise cannot cover
    if ground.free.any():
        level = 5e-5 * len(X)  # the curvature grows with n, so a slope this small gains nothing
        value, place = climb(ground, ground.in_units_of_t(np.zeros(ground.free.sum())), gtol=level)
        if starts := ground.fresh_starts(value, place):
            with suppress(np.linalg.LinAlgError):  # a fixed noise may be too small for them all
                second, elsewhere = climb(ground, max(starts, key=ground.value_at), gtol=level)
                place = elsewhere if second > value else place
        kernel, lam = ground.model(place)
        if not kernel.is_proved_psd():
            upper_gram(kernel, X)  # the climb may have shrunk a part that hid a negative eigenvalue
    least = ground.floor * float(kernel.diagonal_values(X).sum())
    if least > max(lam[0], 1e-6 * np.mean(t**2)):
        raise ValueError("rounding errors in K exceed the noise; centre and rescale X's columns")
    return kernel, lam + least if np.ndim(noise) else float(lam[0] + least)
