"""KernelRegressor against refits by brute force, scikit-learn, and known functions."""

import tracemalloc
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import DATES, assert_same_bands, bands, coverage, kriging, refits, rmse, wave
from sklearn.datasets import load_diabetes, make_friedman1
from sklearn.gaussian_process.kernels import RBF
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LinearRegression, RidgeCV
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import check_random_state

from kernels_lib import Gaussian, Kernel, Linear, Periodic, datasets, kernel_ridge, ridge_path
from kernels_lib.estimator import KernelRegressor, models, target
from kernels_lib.estimator.sites import Sites

FOLDS = KFold(5, shuffle=True, random_state=0)


# The formulas


@pytest.mark.parametrize("exact_rows", [40, 39], ids=["exact", "nystrom"])
@pytest.mark.parametrize("lam", [1e-3, 0.3, 100])
def test_a_given_kernel_and_lam_match_the_bordered_system(lam, exact_rows, monkeypatch):
    monkeypatch.setattr(target, "EXACT", exact_rows)
    monkeypatch.setattr(models, "NEIGHBOURS", 2)  # too few to be chosen
    (X, y), X_new = wave(40, d=1), np.linspace(-2, 2, 7)[:, None]
    y, kernel, reference = 30 * y + 1000, Gaussian(1.5), RBF(1.5)
    model = KernelRegressor(kernel, lam).fit(X, y)
    assert (model.kernel_, model.lam_, model.approximated_) == (kernel, lam, exact_rows < 40)
    residuals, variances = refits(reference, X, y, lam)
    tried = np.random.default_rng(check_random_state(0).randint(2**31 - 1)).permutation(40)
    height = np.mean((residuals**2 / variances)[np.argsort(X[:, 0])][tried[:exact_rows]])
    mean, variance = kriging(reference, X, y, lam, X_new)
    assert_same_bands(model.predict(X_new, True), (mean, np.sqrt(height * variance)), 1e-4)
    assert_allclose(model.loo_residuals_, residuals, atol=1e-4)
    assert model.loo_error_ == pytest.approx(np.mean(residuals**2))
    assert model.noise_ == pytest.approx(height * lam)
    assert model.dof_ == pytest.approx(np.trace(kriging(reference, X, np.eye(40), lam, X)[0]))
    assert model.intercept_ == pytest.approx(kriging(reference, X, y, lam, [[1e3]])[0][0], rel=1e-5)


def test_the_linear_kernel_is_ridge_regression():
    X, y = load_diabetes(return_X_y=True)
    model = KernelRegressor(Linear(), 0.1).fit(X + 1, y)
    peer = RidgeCV([0.1]).fit(X + 1, y)
    assert_allclose(model.predict(X), peer.predict(X), rtol=1e-7)
    assert model.intercept_ == pytest.approx(peer.intercept_)
    assert model.loo_error_ == pytest.approx(-peer.best_score_)


def test_lam_0_gives_least_squares_and_its_prediction_interval():
    X, y = wave(30)
    model, peer = KernelRegressor(Linear(), 0).fit(X, y), LinearRegression().fit(X, y)
    mean, std = model.predict(X, return_std=True)
    assert_allclose(mean, peer.predict(X), atol=1e-10)
    design = np.column_stack([np.ones(30), X])
    leverage = np.diag(design @ np.linalg.pinv(design))
    assert_allclose(std**2, model.noise_ * (1 + leverage), rtol=1e-2)
    assert_allclose(model.loo_residuals_, (y - mean) / (1 - leverage), atol=1e-8)


def test_lam_0_averages_repeated_points():
    X = [[0], [1], [1], [2]]
    model = KernelRegressor(Gaussian(1), 0).fit(X, [0, 1, 3, 0])
    assert_allclose(model.predict(X), [0, 2, 2, 0], atol=1e-10)


def test_the_intercept_is_not_penalised():
    X, y = [[-1], [0], [1]], [99, 100, 101]
    for model in KernelRegressor(), KernelRegressor(lam=1e6), KernelRegressor(Gaussian(1)):
        assert model.fit(X, y).predict([[0]]) == pytest.approx(100)


def test_the_chosen_kernel_acts_on_the_columns_as_given():
    X, y = wave(80, d=3)
    X = np.column_stack([X * [1, 50, 0.1], np.ones(80)])
    model = KernelRegressor().fit(X, y)
    assert_allclose(model.predict(X), kriging(model.kernel_, X, y, model.lam_, X)[0])
    assert_allclose(model.loo_residuals_, refits(model.kernel_, X, y, model.lam_)[0], atol=1e-7)
    assert (model.approximated_, model.local_, model.rank_) == (False, False, 80)


@pytest.mark.parametrize("case", ["diabetes", "dates", "low rank", "local"])
def test_the_chosen_kernel_and_lam_can_be_passed_back(case, small_limits):
    X, y = {
        "diabetes": [part[:250] for part in load_diabetes(return_X_y=True)],
        "dates": (DATES["s"], np.sin(np.arange(50) / 4) + wave(50)[1] / 9),
        "low rank": wave(900),
        "local": (np.arange(2000)[:, None], np.sin(np.arange(2000) / 3) + wave(2000)[1] / 9),
    }[case]
    model = KernelRegressor().fit(X, y)
    again = KernelRegressor(model.kernel_, model.lam_).fit(X, y)
    assert again.local_ == model.local_ == (case == "local")
    assert_allclose(again.predict(X), model.predict(X))


def test_a_local_fit_and_its_attributes(small_limits):
    x = np.random.default_rng(0).uniform(0, 900, (1500, 1))
    y, kernel = 9 + np.sin(x[:, 0]) + wave(1500)[1] / 9, Gaussian(1.5)
    model = KernelRegressor(kernel, 0.01).fit(x, y)
    assert (model.local_, model.approximated_, model.rank_) == (True, True, 40)
    assert model.intercept_ == pytest.approx(y.mean())
    J = np.argsort(np.abs(x - x[0])[:, 0])[:40]
    fits = [kernel_ridge(kernel, x[rows], y[rows] - y.mean(), 0.01)(x[:1]) for rows in (J, J[1:])]
    assert_allclose([model.predict(x[:1]), y[:1] - model.loo_residuals_[0]], fits + y.mean())
    whole = ridge_path(kernel(x), y, 0.01)
    assert model.dof_ == pytest.approx(whole.dof[0], rel=0.01)


def test_weights_match_the_bordered_system_and_zero_drops_a_row():
    (X, y), kernel = wave(30), Gaussian(1)
    w = np.r_[0, np.geomspace(1, 50, 29)]
    model = KernelRegressor(kernel, 0.1).fit(X, y, sample_weight=7 * w)
    noise = 0.1 * w[1:].mean() / w[1:]
    A = np.block([[kernel(X[1:]) + np.diag(noise), np.ones((29, 1))], [np.ones(29), 0]])
    *s, b = np.linalg.solve(A, np.r_[y[1:], 0])
    assert_allclose(model.predict(X), kernel(X, X[1:]) @ s + b)
    left_out = np.r_[y[0] - model.predict(X[:1]), s / np.linalg.inv(A).diagonal()[:-1]]
    assert_allclose(model.loo_residuals_, left_out)
    assert model.loo_error_ == pytest.approx(np.average(left_out**2, weights=w))


@pytest.mark.parametrize(
    ("w", "message"),
    [
        ([1, -1, 1], r"sample_weight\[1\]"),
        ([1, np.nan, 1], r"sample_weight\[1\]"),
        ([1, 1], "sample_weight has 2"),
        ([0, 0, 0], "zero for every row"),
        ([1, 1, 2e7], r"sample_weight\[2\] is over"),
    ],
)
def test_bad_weights(w, message):
    with pytest.raises(ValueError, match=message):
        KernelRegressor().fit([[0], [1], [2]], [0, 1, 0], sample_weight=w)


def test_a_weight_just_under_the_limit_pins_its_row_and_spoils_no_other():
    (X, y), (X_new, f) = wave(100, d=1), wave(200, d=1, noise=0, seed=1)
    y[0], w = wave(100, d=1, noise=0)[1][0], np.r_[9e6, np.ones(99)]
    model = KernelRegressor().fit(X, y, sample_weight=w)
    assert model.predict(X[:1]) == pytest.approx(y[0], abs=1e-4)
    assert rmse(model.predict(X_new), f) < 0.08


@pytest.mark.parametrize("accident", [ValueError, KeyboardInterrupt, None])
def test_a_refit_that_fails_or_new_settings_change_nothing(accident, monkeypatch):
    X, y = wave(30)
    table = pd.DataFrame(X, columns=["a", "b"])
    model = KernelRegressor().fit(table, y)
    before = model.predict(table, return_std=True)
    if accident is KeyboardInterrupt:
        monkeypatch.setattr(target, "global_model", Mock(side_effect=KeyboardInterrupt))
    if accident:
        with pytest.raises(accident):
            model.fit(9 * X[:, :1], y * (np.nan if accident is ValueError else 1))
    else:
        model.set_params(kernel=Linear(), lam=5)
    assert_array_equal(model.predict(table, return_std=True), before)
    assert list(model.feature_names_in_) == ["a", "b"]


# The search


@pytest.mark.parametrize("height", [1e-12, 1, 1e12])
def test_lam_minimises_the_leave_one_out_error_wherever_it_lies(height):
    X, y = wave(30)
    errors = [np.mean(refits(RBF(1), X, y, lam)[0] ** 2) for lam in np.logspace(-5, 2, 22)]
    model = KernelRegressor(height * Gaussian(1)).fit(X, y)
    assert model.loo_error_ == pytest.approx(min(errors), rel=1 / 30)


@pytest.mark.parametrize("cycles", [0.02, 1, 40])
def test_the_search_widens_to_any_scale(cycles):
    rng = np.random.default_rng(0)
    x, x_new = rng.random((2, 400, 1))
    f, f_new = np.sin(2 * np.pi * cycles * np.array([x, x_new])[..., 0])
    model = KernelRegressor().fit(x, f + 0.05 * f.std() * rng.standard_normal(400))
    assert rmse(model.predict(x_new), f_new) < 0.12 * f.std()


def test_an_outlier_in_x_does_not_hide_the_rest():
    (X, y), (X_new, f) = wave(150, d=1), wave(200, d=1, noise=0, seed=1)
    X[0] = 1e5
    assert rmse(KernelRegressor().fit(X, y).predict(X_new), f) < 0.15


def test_irrelevant_columns_get_long_scales():
    (X, y), (X_new, f) = wave(150, d=8), wave(300, d=8, noise=0, seed=1)
    model = KernelRegressor().fit(X, y)
    assert min(model.kernel_.scale[1:-1]) > 3 * model.kernel_.scale[0]
    assert rmse(model.predict(X_new), f) < 0.15


def test_verbose_reports_progress(capsys):
    KernelRegressor().fit(*wave(20))
    assert not capsys.readouterr().out
    KernelRegressor(verbose=True).fit(*wave(20))
    assert capsys.readouterr().out.count(" rows, ") > 3


# Real data


def real_data(name):
    if name == "diabetes":
        return load_diabetes(return_X_y=True)
    x, y = getattr(datasets, name)()
    return x[:, None], y


@pytest.mark.parametrize("name", ["diabetes", "nile", "sunspots"])
def test_accuracy_and_coverage_on_held_out_real_data(name):
    X, y = real_data(name)
    grid = {
        "gamma": np.logspace(*((-2, 0) if X.shape[1] > 1 else (0, 3)), 4),
        "alpha": [0.01, 0.1, 1],
    }
    peer = make_pipeline(StandardScaler(), GridSearchCV(KernelRidge(kernel="rbf"), grid, cv=FOLDS))
    ours, std, theirs = np.zeros((3, len(y)))
    for train, test in KFold(3, shuffle=True, random_state=0).split(X):
        ours[test], std[test] = bands(X[train], y[train], X[test])
        centre = y[train].mean()
        theirs[test] = centre + peer.fit(X[train], y[train] - centre).predict(X[test])
    assert rmse(ours, y) <= 1.05 * rmse(theirs, y)
    assert 0.91 <= np.mean(np.abs(ours - y) <= 1.96 * std) <= 0.98


# Awkward samples


@pytest.mark.parametrize("shape", [(), (1,), (3,)])
def test_results_are_shaped_like_y(shape):
    X, y = wave(30)
    Y = np.multiply.outer(y, np.ones(shape))
    model = KernelRegressor().fit(X, Y)
    mean, std = model.predict(X, return_std=True)
    assert mean.shape == std.shape == model.loo_residuals_.shape == Y.shape
    assert np.shape(model.intercept_) == np.shape(model.noise_) == shape
    assert_same_bands((mean.reshape(30, -1)[:, -1], std.reshape(30, -1)[:, -1]), bands(X, y))


@pytest.mark.parametrize("copies", [2, 5, "some"])
def test_copied_rows_do_not_reward_interpolation(copies):
    (X, y), (X_new, y_new) = wave(100, noise=0.5), wave(2000, noise=0.5, seed=1)
    counts = np.random.default_rng(0).integers(1, 4, 100) if copies == "some" else copies
    rows = np.repeat(np.arange(100), counts)
    model, plain = KernelRegressor().fit(X[rows], y[rows]), KernelRegressor().fit(X, y)
    assert rmse(model.predict(X_new), y_new) < 1.05 * rmse(plain.predict(X_new), y_new)
    assert 0.92 < coverage(model, X_new, y_new) < 0.99
    weighted = KernelRegressor().fit(X, y, sample_weight=np.bincount(rows))
    assert_same_bands(model.predict(X_new, True), weighted.predict(X_new, True))
    assert_allclose(model.loo_residuals_, weighted.loo_residuals_[rows])


@pytest.mark.parametrize("noise", [0.001, 0.3])
def test_replicates_at_a_few_levels_give_the_mean_of_each(noise):
    levels = np.arange(90) % 3
    y = np.array([0, 5, 1])[levels] + noise * np.random.default_rng(0).standard_normal(90)
    means = [y[levels == level].mean() for level in range(3)]
    assert_allclose(bands(levels[:, None], y, [[0], [1], [2]])[0], means, atol=0.05)


def test_a_replicate_is_left_out_alone():
    X, y = np.repeat(wave(10)[0], 3, axis=0), wave(30)[1]
    model = KernelRegressor(Gaussian(1), 0.3).fit(X, y)
    assert_allclose(model.loo_residuals_, refits(RBF(1), X, y, 0.3)[0])


def test_one_row_has_no_error_bar():
    model = KernelRegressor().fit([[1, 2]], [7])
    mean, std = model.predict([[0, 0]], return_std=True)
    assert mean == 7
    assert np.isnan([*std, model.loo_error_, model.noise_]).all()


def test_two_and_three_rows():
    model = KernelRegressor().fit([[0], [1]], [1, 3])
    assert_allclose(model.loo_residuals_, [-2, 2])
    mean, std = model.predict([[0], [0.5]], return_std=True)
    assert mean[1] == pytest.approx(2)
    assert (std > 1).all()
    assert (bands([[0, 1], [1, 5], [3, 2]], [1, 3, 2], [[2, 2]])[1] > 0.5).all()


@pytest.mark.parametrize("n", [20, 400])
def test_constant_y_or_constant_x(n, small_limits):
    X, y = wave(n)
    assert_same_bands(bands(X, np.full(n, 0.1)), (np.full(n, 0.1), np.zeros(n)), 1e-15)
    textbook = np.full(n, y.mean()), np.full(n, y.std(ddof=1) * np.sqrt(1 + 1 / n))
    assert_same_bands(bands(np.ones((n, 2)), y), textbook, 1e-3)


# A given kernel


def test_a_period_is_in_the_units_of_x():
    x = np.random.default_rng(0).uniform(0, 30, (60, 1))
    model = KernelRegressor(Periodic(1, period=12)).fit(x, np.sin(np.pi * x[:, 0] / 6))
    assert_allclose(model.predict([[1203], [1209]]), [1, -1], atol=1e-3)


class SharedLetters(Kernel):
    def evaluate(self, X, Y):
        return [[len(set(x) & set(y)) for y in Y] for x in X]


def test_a_kernel_on_strings():
    words, y = ["dual", "primal", "kernel", "ridge", "norm"], np.array([4.0, 6, 6, 5, 4])
    model = KernelRegressor(SharedLetters(), 0.5).fit(words, y)
    assert_allclose(model.predict(["gram"]), kriging(SharedLetters(), words, y, 0.5, ["gram"])[0])


@pytest.mark.parametrize("kernel", [None, Gaussian(1)])
def test_the_fit_keeps_its_own_copy_of_the_data(kernel):
    X, y = wave(30)
    model = KernelRegressor(kernel).fit(X, y)
    assert_array_equal(np.c_[X, y], np.c_[wave(30)])
    before = model.predict([[0, 0]], return_std=True)
    X += 10
    y += 10
    assert_array_equal(model.predict([[0, 0]], return_std=True), before)


def test_a_fit_does_not_follow_a_kernel_that_changes():
    class Scaled(Kernel):
        height = 1

        def evaluate(self, X, Y):
            return self.height * Gaussian()(X, Y)

    kernel, (X, y) = Scaled(), wave(20)
    model = KernelRegressor(kernel).fit(X, y)
    before = model.predict(X + 1, return_std=True)
    kernel.height = 5
    assert_array_equal(model.predict(X + 1, return_std=True), before)


@pytest.mark.parametrize("n", [200, 3000])
def test_a_linear_kernel_sees_small_columns_beside_timestamps(n):
    X, y = wave(n, 3)
    raw = X * [1e-3, 1e3, 1e9] + [0, 1.7e9, 0]
    found = KernelRegressor(Linear(), lam=0).fit(raw, y).predict(raw, return_std=True)
    expected = KernelRegressor(Linear(), lam=0).fit(X, y).predict(X, return_std=True)
    assert_allclose(found[0], expected[0], atol=1e-6)
    assert_allclose(found[1], expected[1], rtol=1e-4)  # variances by subtraction round at lam = 0


# Many rows


def test_accuracy_takes_no_step_where_the_method_switches(small_limits):
    X, y = make_friedman1(2000, n_features=6, noise=0.5, random_state=0)
    models = [KernelRegressor().fit(X[:n], y[:n]) for n in (300, 301, 1000)]
    assert [model.approximated_ for model in models] == [False, True, True]
    exact, past, more = (rmse(model.predict(X[1000:]), y[1000:]) for model in models)
    assert more < past < 1.04 * exact
    assert all(0.91 < coverage(model, X[1000:], y[1000:]) < 0.98 for model in models)


def test_100_000_rows(small_limits, monkeypatch):
    monkeypatch.setattr(target, "EXACT", 1000)
    (X, y), (X_new, f) = wave(100_000), wave(2000, noise=0, seed=1)
    tracemalloc.start()
    model = KernelRegressor().fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert model.approximated_ and not model.local_
    assert peak < 200e6
    assert rmse(model.predict(X_new), f) < 0.01
    assert model.noise_ == pytest.approx(0.2**2, rel=3 * (2 / 1000) ** 0.5)
    assert 0.93 < coverage(model, *wave(2000, seed=2)) < 0.97


@pytest.mark.parametrize(
    ("n", "length", "spared"), [(4700, 3000, False), (4900, 3000, True), (4900, 200, False)]
)
def test_sparing_a_hopeless_low_rank_fit_changes_nothing(
    small_limits, monkeypatch, n, length, spared
):
    rng = np.random.default_rng(0)
    x = rng.uniform(0, length, (n, 1))
    y = np.sin(x[:, 0]) + 0.2 * rng.normal(size=n)
    sites, kernel = Sites(x, y, np.ones(n)), Gaussian(1.5)
    assert len(target.contenders(kernel, sites, rng.permutation(n)[:300], 0)) == 2 - spared

    def both(kernel, sites, J, seed):
        return [target.global_model(kernel, sites, n, seed), target.Local(kernel, sites)]

    quick = KernelRegressor(kernel).fit(x, y).predict(x[:50] + 0.1, return_std=True)
    monkeypatch.setattr(target, "contenders", both)
    assert_allclose(KernelRegressor(kernel).fit(x, y).predict(x[:50] + 0.1, return_std=True), quick)
