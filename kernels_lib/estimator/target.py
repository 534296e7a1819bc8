"""The fit of one target: a kernel from the search, then a model and lam by leave-one-out."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np

from .._numerics import tiles
from .._numerics.distances import column_spreads
from .._numerics.validation import Array, Points
from ..fits.pivoting import pivoted_cholesky
from ..fits.problem import refuse_if_swamped
from ..kernels.kernel import Kernel
from ..kernels.stationary import Matern
from ..matrices.least_squares import solve_primal
from .models import Exact, Global, LeftOut, Local, LowRank, OnFeatures
from .near_copies import Indices
from .search import Summit, search
from .sites import Sites

EXACT = 2500  # the most sites for an exact fit, and the most that are left out to choose a model
IGNORED = 1e300  # the scale of a constant column


def choose_kernel(sites: Sites, seed: int, verbose: bool) -> tuple[Kernel, Summit | None]:
    """Search on standardised columns, and return the kernel in the units of the given ones."""
    spreads, scale = column_spreads(sites.X), np.full(sites.X.shape[1], IGNORED)
    used = spreads > 0
    if not (used.any() and sites.t.any()):
        return Matern(scale), None
    summit = search((sites.X - sites.X[0])[:, used] / spreads[used], sites, seed, verbose)
    scale[used] = summit.kernel(spreads[used]).scale
    return replace(summit.kernel(), scale=scale), summit


def rank_for(n: int) -> int:
    """The rank falls gently from n, so that accuracy takes no step at the switch."""
    return int(EXACT * min(EXACT / n, 1) ** 0.25)


def global_model(kernel: Kernel, sites: Sites, distinct: int, seed: int) -> Global:
    """Return the model for sites of which so many are not near copies."""
    if kernel.explicit_features(sites.X[:1]) is not None:
        return OnFeatures(kernel, sites)
    if len(sites.t) <= EXACT:
        return Exact(kernel, sites)
    return LowRank(kernel, sites, rank_for(distinct), seed)


def ladder(kernel: Kernel, sites: Sites, floor: float) -> Array:
    """Return lams from where the fit is flat down to the floor, four to a decade."""
    top = 1e4 * max(sites.w @ kernel.diagonal_values(sites.X), floor)
    return np.asarray(10 ** (np.arange(np.ceil(4 * np.log10(top)), 4 * np.log10(floor), -1) / 4))


def leave_out(model: Global | Local, J: Indices, lams: Array) -> LeftOut:
    with np.errstate(invalid="ignore"):  # one site has no others
        return model.left_out(J, np.maximum(lams, model.floor))


def expected_error(sites: Sites, J: Indices, trial: LeftOut) -> Array:
    """Return the leave-one-out error of the sites J for each lam, less their own scatter.

    Where a point has many rows, a new row is likely to meet a fit that has seen that point. Its
    error there is Mallows' C_p: the residual, plus twice the leverage times the pure error.
    """
    unseen = 0.5 ** (sites.rows[J] - 1)
    squares = sites.w[J, None] * trial.held_out**2
    seen = squares * trial.slack**2 + 2 * (1 - trial.slack) * sites.pure_error[J, None]
    return np.asarray(unseen @ squares + (1 - unseen) @ seen)


def contenders(kernel: Kernel, sites: Sites, J: Indices, seed: int) -> list[Global | Local]:
    """Return the models that could have the least error on the sites J.

    A low-rank fit takes a pass over all sites. That is spared if a fit of its rank to J alone,
    judged on the very rows that it has seen, still has twice the local fit's left-out error.
    """
    n, rank, few = len(sites.t), rank_for(len(sites.t)), J[: len(J) // 10]
    if n <= EXACT or sites.X.dtype == object or kernel.explicit_features(sites.X[:1]) is not None:
        return [global_model(kernel, sites, n, seed)]
    local, root = Local(kernel, sites), np.sqrt(sites.w[J])
    if 2 * rank < EXACT and len(Psi := pivoted_cholesky(kernel, sites.X[J], rank, seed)[0]) == rank:
        missed = root * (sites.t[J] - solve_primal(root * Psi, root * sites.t[J]) @ Psi)
        trial = leave_out(local, few, ladder(kernel, sites, local.floor))
        if np.sum(missed[: len(few)] ** 2) > 2 * expected_error(sites, few, trial).min():
            return [local]
    return [global_model(kernel, sites, n, seed), local]


def calibrate(sites: Sites, J: Indices, trial: LeftOut, i: int, lam: float) -> tuple[float, float]:
    """Return the height of the prior and the noise, from column i of a trial, which used this lam.

    The prior is height * k and the noise height * lam / w, for the height that makes the left-out
    residuals as large as their error bars say.
    """
    held_out, slack, w = trial.held_out[:, i], trial.slack[:, i], sites.w[J]
    replicated, height = sites.rows[J] > 1, 0.0
    if len(J) > 1 or not replicated[0]:
        with np.errstate(divide="ignore"):
            height = float(np.mean(held_out**2 / (lam / (w * slack) + trial.rest)))
    # Rows also scatter about their site's mean. If the fit follows that mean more closely than
    # the noise allows for, it has followed their scatter, and new rows lie farther off.
    excess = replicated * (1 - slack) @ (sites.pure_error[J] - height * lam)
    scatter = sites.scatter.sum() / sites.w.sum() + 2 * max(0, excess) / w.sum()
    return height, height * lam / sites.w.mean() + scatter


def choose_lam(sites: Sites, lams: Array, errors: Array, summit: Summit | None) -> int:
    """Return the position of the largest lam whose error is within one row's share of the least.

    Luck at one outlying row can favour a tiny lam, whose fit swings wildly beyond the data. So the
    lam that the search found is a prior, with the standard deviation 1 on the scale of logarithms.
    """
    with np.errstate(divide="ignore"):
        loss = np.log(errors)
    if summit and len(lams) > 1:
        loss += np.log(lams / np.median(sites.w) / summit.lam) ** 2 / sites.rows.sum()
    return int(np.argmax(loss <= loss.min() + np.log1p(1 / sites.rows.sum())))


class TargetFit:
    """The model and the lam that best predict sites that are left out, with its error bars.

    Leaving out a site tests nothing while a near copy stays in, so all choices are made on the
    thinned `sites`. The fit itself is to `everything`.
    """

    def __init__(
        self,
        everything: Sites,
        sites: Sites,
        kernel: Kernel,
        summit: Summit | None,
        lam: float | None,
        seed: int,
    ) -> None:
        self.sites, self.thinned, self.kernel, self.summit = everything, sites, kernel, summit
        J, more = np.split(np.random.default_rng(seed).permutation(len(sites.t)), [EXACT])
        models = contenders(kernel, sites, J, seed)
        floor = min(model.floor for model in models)
        lams = ladder(kernel, sites, floor) if lam is None else np.array([lam])

        # The model: the one with the least error on the sites J.
        trials = [leave_out(model, J, lams) for model in models]
        errors = np.array([expected_error(sites, J, trial) for trial in trials])
        best = errors.min(axis=1).argmin()
        self.model = self.tuned = models[best]

        curve = np.where(errors.argmin(axis=0) == best, errors[best], np.inf)
        if isinstance(self.model, LowRank):  # quick to leave out, and precise enough to need more
            for some in (more[i] for i in tiles.blocks(min(len(more), 20 * EXACT), EXACT)):
                curve += expected_error(sites, some, leave_out(self.model, some, lams))
        i = choose_lam(sites, lams, curve, summit)
        self.lam = float(lams[i])
        # A large choice may only mean that the term which holds the signal was lost.
        refuse_if_swamped(kernel, sites.X, min(self.lam, 1) if lam is None else lam, models[0].lost)

        self.safe_lam = max(self.lam, self.model.floor)
        self.height, self.noise = calibrate(sites, J, trials[best], i, self.safe_lam)
        if summit:  # the model's variance at nine in ten of the sites left out was below this
            _, slack, rest = trials[best]
            self.tested = np.quantile(
                self.safe_lam / sites.w[J] * (1 / slack[:, i] - 1) + rest, 0.9
            )
        self.error = errors[best, i] / sites.w[J].sum()
        if everything is not sites and isinstance(self.tuned, Local):
            self.model = Local(kernel, everything)
        elif everything is not sites:
            self.model = global_model(kernel, everything, len(sites.t), seed)

    def _in_blocks(self, moment: Callable[[Points, float], Array], X: Points, lam: float) -> Array:
        blocks = tiles.row_blocks(len(X), min(self.model.rank, EXACT))
        return np.concatenate([moment(X[rows], lam) for rows in blocks])

    def mean(self, X: Points) -> Array:
        t = self._in_blocks(self.model.mean, X, self.lam)
        return np.asarray(self.sites.level + self.sites.unit * t)

    def std(self, X: Points) -> Array:
        unknown = self._in_blocks(self.model.variance, X, self.safe_lam)
        variance = self.height * unknown + self.noise
        if self.summit:  # Akaike's allowance (AICc) for the p parameters that the search fitted
            n, p = len(self.thinned.t), self.summit.parameters
            variance += self.error * np.expm1(2 * p / max(n - p - 1, p, 1))
            # Rows that give each other away say nothing of the height. The targets' spread does.
            spread = np.average(self.thinned.t**2, weights=self.thinned.w)
            variance = np.maximum(variance, spread * (unknown - self.tested))
        return np.asarray(self.thinned.unit * np.sqrt(variance))

    @property
    def intercept(self) -> float:
        return float(self.sites.level + self.sites.unit * self.model.intercept(self.lam))

    @property
    def dof(self) -> float:
        return float(np.sum(1 - self.left_out[1]))

    @property
    def row_residuals(self) -> Array:
        return np.asarray(self.thinned.unit * self.thinned.row_residuals(*self.left_out))

    @cached_property
    def left_out(self) -> tuple[Array, Array]:
        """The residual of every thinned site when it is left out, and 1 - S_ii."""
        J, lams = np.arange(len(self.thinned.t)), np.array([self.lam])
        pieces = [leave_out(self.tuned, J[i], lams)[:2] for i in tiles.row_blocks(len(J), EXACT)]
        held_out, slack = np.concatenate(pieces, axis=1)[..., 0]
        return held_out, slack
