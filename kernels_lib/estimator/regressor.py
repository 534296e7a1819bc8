"""The interface of scikit-learn, around one fit for each target."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any, Self

import numpy as np

try:
    from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
    from sklearn.utils import check_array, check_random_state
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as error:
    raise ImportError(
        "KernelRegressor needs scikit-learn 1.10 or later: pip install 'scikit-learn>=1.10'"
    ) from error

from .._numerics.validation import Array, Points, as_nonnegative, as_one_each, as_targets
from ..fits.problem import read_points
from ..kernels.kernel import Kernel
from .columns import Origins, read_columns
from .models import Local, LowRank
from .sites import Sites
from .target import TargetFit, choose_kernel


def _read_weights(sample_weight: Any, n: int) -> Array:
    w = as_one_each("sample_weight", 1 if sample_weight is None else sample_weight, n)
    if not w.any():
        raise ValueError("sample_weight is zero for every row")
    if w.max() > 1e7 * np.median(w[w > 0]):  # the other rows would drown in its rounding errors
        raise ValueError(f"sample_weight[{w.argmax()}] is over 1e7 times the median; lower it")
    return w


class KernelRegressor(MultiOutputMixin, RegressorMixin, BaseEstimator):  # type: ignore[misc]
    r""":math:`\arg\min_{b, f} \sum_i w_i (b + f(x_i) - y_i)^2 + \lambda \|f\|_H^2`, tuned for you.

    The intercept :math:`b` is not penalised. The kernel is the Matérn or Gaussian kernel, with a
    scale for each column, that has the highest evidence under a prior which expects the scales to
    be alike once the columns are standardised. So their units and offsets do not matter. Past 500
    points, the evidence is that of a random sample and of a few patches of neighbouring points.
    Leave-one-out then chooses :math:`\lambda`. Past 2,500 points no n x n matrix is formed, and
    leave-one-out also chooses between Nyström features and a *local* fit, which predicts each
    point from its 40 nearest. Each column of y gets its own kernel and :math:`\lambda`.

    X is a 2-d array or a data frame of numbers, dates and durations. Kernels see durations in
    days, and dates as the days since the earliest. Dates without a time zone count as UTC.

    The weights :math:`w_i` are relative: a row's noise variance is proportional to :math:`1 / w_i`,
    and a weight of 0 drops it. None may exceed :math:`10^7` times the median. Copies of a row, with
    the same X and a y within 3% of the usual gap between targets, merge into its weight, and the
    weights are then scaled to the mean 1. Among five or more points, near copies are found too:
    they lie closer together in X and y than chance explains. They are all fitted, but count as one
    row in the tuning, in `loo_residuals_` and in `dof_`.

    Parameters
    ----------
    kernel : Kernel, optional
        Used unchanged on X, which may then be whatever it takes, such as strings.
    lam : float, optional
        The penalty :math:`\lambda \ge 0`.
    random_state : int, RandomState or None
        Draws the rows to search on, and the Nyström centres.
    verbose : bool
        Whether to print the best kernel of each smoothness, with the value of the objective.

    Attributes
    ----------
    kernel_ : Kernel
        The given kernel, or the chosen one. It acts on the columns as given, so passing it back
        with `lam_` gives the same fit; its bands then lack the allowance for the search. A
        constant column has the scale 1e300. For k > 1 targets this is a list, and the attributes
        below that are numbers or flags are arrays of shape (k,), except `loo_error_`.
    lam_ : float
        The given one, or the largest whose leave-one-out error is within 1 + 1/n times the least.
        After a search, each error is first weighted by a prior about the search's own value. Past
        2,500 points the error is taken on a sample. Rows at one point leave together.
    intercept_ : float
        For a local fit, the weighted mean of y.
    loo_residuals_ : ndarray, shaped like y
        Each y minus its prediction from the other rows, its copies left out too; NaN if there is
        only one row. Computed on first use, which for a local fit takes 0.3 ms a row.
    loo_error_ : float
        Their weighted mean square, in y's units. The search has seen the rows, so it is a little
        optimistic.
    dof_ : float
        The trace of the hat matrix, in which the intercept of a global fit counts 1. Computed on
        first use, with `loo_residuals_`.
    noise_ : float
        The variance of an observation of average weight about the function, in y's units.
    approximated_ : bool
        Whether Nyström features or the local fit were used.
    local_ : bool
        Whether the fit is local.
    rank_ : int
        The number of points :math:`x_j` in :math:`f = \sum_j s_j k(x_j, \cdot)`: all the distinct
        ones if the fit is exact, and 40 if it is local.

    Examples
    --------
    >>> from kernels_lib.datasets import co2
    >>> years, ppm = co2()
    >>> model = KernelRegressor().fit(years[:, None], ppm)
    >>> mean, std = model.predict([[1990.04]], return_std=True)
    >>> print(f"{mean[0]:.0f} ± {2 * std[0]:.1f}")
    354 ± 0.5
    """

    _fits: list[TargetFit]

    def __init__(
        self,
        kernel: Kernel | None = None,
        lam: float | None = None,
        *,
        random_state: int | np.random.RandomState | None = 0,
        verbose: bool = False,
    ) -> None:
        self.kernel = kernel
        self.lam = lam
        self.random_state = random_state
        self.verbose = verbose

    def _read(self, X: Any, *, reset: bool) -> Points:
        """Return X as points for the kernel. With `reset`, X sets the form that later ones need."""
        kernel = self._given
        if kernel is None or (isinstance(kernel, Kernel) and kernel.is_proved_psd()):
            if not hasattr(X, "columns") and not np.ma.is_masked(X):
                if isinstance(X, list | tuple):  # each column keeps its own type
                    X = np.array(X, dtype=object)
                X = check_array(X, dtype=None, ensure_all_finite=False, input_name="X")
            validate_data(self, X, reset=reset, skip_check_array=True)
            columns = read_columns("X", X)
            if reset:
                self._origins = Origins(columns)
            X = self._origins(columns)
        elif hasattr(X, "columns"):
            validate_data(self, X, reset=reset, skip_check_array=True)
        if reset and kernel is not None:
            return read_points(kernel, X)
        if reset:  # standardising would magnify the rounding errors of a constant column
            return np.asarray(np.where(self._origins.varies, X, X[0]))
        for fit in self._fits:
            X = fit.kernel.read_like(fit.sites.X, "X", X)
        return X  # type: ignore[no-any-return]

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Choose what was not given and fit, for y of shape (n,) or (n, k).

        `sample_weight` has one weight for each row. If this fails, the previous fit stands.
        """
        if y is None:
            raise ValueError("KernelRegressor requires y to be passed, but the target y is None")
        new = KernelRegressor(
            self.kernel, self.lam, random_state=self.random_state, verbose=self.verbose
        )
        new._fit(X, y, sample_weight)
        stale = "feature_names_in_", "n_features_in_"  # the new X may have neither
        self.__dict__ = {k: v for k, v in self.__dict__.items() if k not in stale} | new.__dict__
        return self

    def _fit(self, X: Any, y: Any, sample_weight: Any) -> None:
        lam = None if self.lam is None else as_nonnegative("lam", self.lam)
        self._given = deepcopy(self.kernel)  # a reader's own may be changed later
        X = self._read(X, reset=True)
        y, w = as_targets("y", y, len(X)), _read_weights(sample_weight, len(X))
        seed, used = check_random_state(self.random_state).randint(2**31 - 1), w > 0
        self._weights, self._dropped, self._fits = w / w.max(), (X[~used], y[~used]), []
        for column in y.reshape(len(y), -1).T:
            sites, kernel, summit = Sites(X[used], column[used], w[used]), self._given, None
            thinned = sites.thinned()
            if kernel is None:
                kernel, summit = choose_kernel(thinned, seed, self.verbose)
            self._fits.append(TargetFit(sites, thinned, kernel, summit, lam, seed))

    def _like_y(self, of_fit: Callable[[TargetFit], Any]) -> Any:
        """Return one result for each target along a last axis, if y had one."""
        check_is_fitted(self)
        results = np.stack([of_fit(fit) for fit in self._fits], axis=-1)
        return results.reshape(results.shape[:-1] + self._dropped[1].shape[1:])[()]

    def _each(self, of_fit: Callable[[TargetFit], Any], join: Any = np.array) -> Any:
        check_is_fitted(self)
        results = [of_fit(fit) for fit in self._fits]
        return join(results) if results[1:] else results[0]

    def predict(self, X: Any, return_std: bool = False) -> Array | tuple[Array, Array]:
        """Return the predictions, and with `return_std` the standard deviation of a new y.

        That includes the noise of a row of average weight, the uncertainty of f and the intercept,
        and an allowance for the search, so ``mean ± 1.96 * std`` should hold 95% of new
        observations like the training rows. It is NaN if there was only one row.
        """
        check_is_fitted(self)
        X = self._read(X, reset=False)
        mean: Array = self._like_y(lambda fit: fit.mean(X))
        return (mean, self._like_y(lambda fit: fit.std(X))) if return_std else mean

    kernel_ = property(lambda self: self._each(lambda fit: fit.kernel, list))
    lam_ = property(lambda self: self._each(lambda fit: fit.lam))
    dof_ = property(lambda self: self._each(lambda fit: fit.dof))
    rank_ = property(lambda self: self._each(lambda fit: fit.model.rank))
    local_ = property(lambda self: self._each(lambda fit: isinstance(fit.model, Local)))
    approximated_ = property(
        lambda self: self._each(lambda fit: isinstance(fit.model, Local | LowRank))
    )
    intercept_ = property(lambda self: self._like_y(lambda fit: fit.intercept))
    noise_ = property(lambda self: self._like_y(lambda fit: fit.thinned.unit**2 * fit.noise))

    @property
    def loo_residuals_(self) -> Array:
        left_out = self._like_y(lambda fit: fit.row_residuals)
        (X, y), used = self._dropped, self._weights > 0
        residuals = np.empty((len(used), *y.shape[1:]))
        residuals[used] = left_out
        if len(X):
            residuals[~used] = y - self._like_y(lambda fit: fit.mean(X))
        return residuals

    @property
    def loo_error_(self) -> float:
        return float(np.average(self.loo_residuals_**2, axis=0, weights=self._weights).mean())

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_fits")
