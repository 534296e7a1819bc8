"""Rounded and jittered copies of a row do not mislead the tuning, and are still fitted."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from samples import coverage, rmse, wave

from kernels_lib import Gaussian, datasets
from kernels_lib.estimator import KernelRegressor
from kernels_lib.estimator.near_copies import originals
from kernels_lib.estimator.sites import Sites


def kept(X, y):
    return originals(X, y) == np.arange(len(y))


def with_copies(X, y, copies, in_X, in_y=0.0):
    rng = np.random.default_rng(1)
    X_more, y_more = np.tile(X, (copies, 1)), np.tile(y, copies)
    X_more += in_X * rng.uniform(-1, 1, X_more.shape)
    return np.r_[X, X_more], np.r_[y, y_more + in_y * rng.uniform(-1, 1, y_more.shape)]


@pytest.mark.parametrize(
    ("d", "copies", "in_X", "in_y"),
    [(1, 1, 1e-7, 0), (1, 1, 3e-3, 0.02), (1, 9, 1e-4, 0), (4, 3, 0.05, 0.02), (4, 6, 0.1, 0)],
)
def test_jittered_copies_change_little(d, copies, in_X, in_y):
    (X, y), (X_new, y_new) = wave(100, d, noise=0.5), wave(2000, d, noise=0.5, seed=1)
    plain = KernelRegressor().fit(X, y)
    model = KernelRegressor().fit(*with_copies(X, y, copies, in_X, in_y))
    assert rmse(model.predict(X_new), y_new) < 1.03 * rmse(plain.predict(X_new), y_new)
    assert coverage(model, X_new, y_new) == pytest.approx(coverage(plain, X_new, y_new), abs=0.02)


@pytest.mark.parametrize("d", [2, 4])
@pytest.mark.parametrize("seed", range(3))
def test_a_copy_of_the_table_rounded_to_one_decimal_changes_little(d, seed):
    (X, y), (X_new, y_new) = wave(100, d, noise=0.5, seed=seed), wave(2000, d, noise=0.5, seed=9)
    plain = KernelRegressor().fit(X, y)
    model = KernelRegressor().fit(np.r_[X, X.round(1)], np.r_[y, y.round(1)])
    assert rmse(model.predict(X_new), y_new) < 1.05 * rmse(plain.predict(X_new), y_new)
    assert coverage(model, X_new, y_new) == pytest.approx(coverage(plain, X_new, y_new), abs=0.03)


@pytest.mark.parametrize("first", [1750, 1800, 1850, 1900])
def test_sunspots_entered_again_as_whole_numbers_keep_their_left_out_error(first):
    rows = np.lib.stride_tricks.sliding_window_view(datasets.sunspots(first)[1], 3)[:80]
    plain, model = (
        KernelRegressor().fit(table[:, :2], table[:, 2])
        for table in (rows, np.r_[rows, rows.round()])
    )
    assert model.loo_error_**0.5 == pytest.approx(plain.loo_error_**0.5, rel=0.05)


@pytest.mark.parametrize("n", [3, 8, 9, 100, 3000])
@pytest.mark.parametrize("binary", [False, True])
def test_one_of_each_pair_is_kept(n, binary):
    X, y = wave(n, 3)
    mask = kept(*with_copies(X, 1.0 * (y > 0) if binary else y, 1, 1e-6))
    assert (mask[:n] ^ mask[n:]).mean() > 0.98


def test_ordinary_rows_grids_and_replicates_are_kept():
    for seed in range(20):
        assert kept(*wave(300, 1 + seed % 5, seed=seed)).mean() > 0.97
    days = np.arange(500.0)
    assert kept(days[:, None], np.round(5 * np.sin(days / 30))).all()
    X, y = with_copies(*wave(100, noise=0), 2, 1e-3)
    assert kept(X, y + np.random.default_rng(2).normal(size=300)).mean() > 0.9


def test_the_fit_is_to_every_row():
    X, y = with_copies(*wave(30), 1, 0.01)
    assert kept(X, y).sum() == 30
    model = KernelRegressor(Gaussian(1)).fit(X, y)
    A = np.block([[Gaussian(1)(X) + model.lam_ * np.eye(60), np.ones((60, 1))], [np.ones(60), 0]])
    *s, b = np.linalg.solve(A, np.r_[y, 0])
    assert_allclose(model.predict(X), Gaussian(1)(X) @ s + b)


def test_a_local_fit_of_copied_rows(small_limits):
    rng = np.random.default_rng(0)
    X, X_new = rng.uniform(0, 900, (2, 1500, 1))
    y, y_new = (np.sin(P[:, 0]) + 0.2 * rng.normal(size=1500) for P in (X, X_new))
    plain, model = (
        KernelRegressor(Gaussian(1.5)).fit(*data) for data in ((X, y), with_copies(X, y, 1, 1e-3))
    )
    assert model.local_
    assert rmse(model.predict(X_new), y_new) < 1.03 * rmse(plain.predict(X_new), y_new)
    assert model.noise_ == pytest.approx(0.2**2, rel=0.15)


def test_tight_clusters_that_follow_the_signal_are_not_copies():
    def error(rng):
        X = 2 * rng.normal(size=(6, 2))[rng.integers(6, size=530)] + rng.normal(0, 0.15, (530, 2))
        y = (X @ [1, 0.5]) ** 2
        return rmse(KernelRegressor().fit(X[:30], y[:30]).predict(X[30:]), y[30:]) / y.std()

    assert np.mean([error(np.random.default_rng(seed)) for seed in range(5)]) < 0.01


def test_equal_targets_in_a_cluster_or_along_a_grid_are_not_copies():
    rng = np.random.default_rng(0)
    visits = np.repeat(rng.normal(size=(60, 8)), 5, axis=0) + 0.05 * rng.normal(size=(300, 8))
    assert kept(visits, 1.0 * (visits[:, 0] + rng.normal(size=300) > 0)).all()
    grid = np.argwhere(rng.random((5, 100)) < 0.8) * 1.0
    assert kept(grid, np.round(3 * grid[:, 0] + 2 * np.sin(grid[:, 1] / 10))).mean() > 0.9


DAYS = np.arange(1400.0)
CALENDARS = {
    "working days": DAYS[DAYS % 7 < 5],
    "missing days": DAYS[np.random.default_rng(0).random(1400) < 0.7],
    "months": np.arange(600).astype("M8[M]").astype("M8[D]").astype(float) / 30,
    "a drifting clock": DAYS + np.random.default_rng(0).uniform(-0.01, 0.01, 1400),
}


@pytest.mark.parametrize("calendar", CALENDARS)
def test_rounded_and_carried_values_on_a_calendar_are_not_copies(calendar):
    x = CALENDARS[calendar]
    carried = np.random.default_rng(1).normal(size=101)[(x // 14).astype(int)]
    for y in carried, np.round(5 * np.sin(x / 30)):
        assert kept(x[:, None], y).mean() > 0.9


@pytest.mark.parametrize("held", [20, 50])
@pytest.mark.parametrize("seed", range(8))
def test_values_carried_forward_between_irregular_times_are_mostly_kept(held, seed):
    rng = np.random.default_rng(seed)
    x = np.sort(rng.uniform(0, 1000, 800))
    y = np.cumsum(rng.normal(size=50))[(x // held).astype(int)]
    assert kept(x[:, None], y).mean() > 0.5


@pytest.mark.parametrize("held", [10, 30])
def test_values_carried_forward_through_bursts_of_readings_are_predicted(held):
    def errors(rng):
        x = np.cumsum(rng.lognormal(0, 1.5, 800))
        y = np.cumsum(rng.normal(size=100))[(x / x[-1] * 600 / held).astype(int)]
        old, new = np.split(rng.permutation(800), [600])
        fit = KernelRegressor().fit(x[old, None], y[old]).predict(x[new, None])
        old.sort()
        return rmse(fit, y[new]), rmse(np.interp(x[new], x[old], y[old]), y[new])

    ours, straight_lines = np.sum([errors(np.random.default_rng(s)) for s in range(3)], axis=0)
    assert ours < 1.1 * straight_lines


@pytest.mark.parametrize("seed", range(3))
def test_clouds_of_copies_come_apart_gradually(seed):
    X, y = wave(100, 1, noise=0.5, seed=seed)
    tables = (with_copies(X, y, 9, 0.04 * gaps) for gaps in np.arange(1, 21) / 20)
    counts = [len(Sites(*table, np.ones(1000)).thinned().t) for table in tables]
    assert counts[0] < 130
    assert np.diff(counts).max() < 100


def test_copies_of_a_regular_series_are_found_only_while_they_keep_apart():
    x = np.arange(100.0)[:, None]
    y = 3 * np.sin(x[:, 0] / 5) + np.random.default_rng(0).normal(size=100)
    assert kept(*with_copies(x, y, 3, 0.2)).sum() == 100
    assert kept(*with_copies(x, y, 9, 0.5)).mean() > 0.9  # now a series that is carried forward


def test_twins_are_found_beside_plateaus():
    rng = np.random.default_rng(0)
    x = np.sort(rng.uniform(0, 60, 400))
    y = np.where(x < 50, rng.normal(size=60)[x.astype(int)], rng.normal(size=400))
    mask = kept(np.r_[x, x[x >= 50] + 1e-7][:, None], np.r_[y, y[x >= 50]])
    assert mask[:400].mean() > 0.95
    assert not mask[400:].any()


@pytest.mark.parametrize("copies", [2, 4, 6])
def test_evenly_shifted_copies_are_not_a_grid(copies):
    X, y = wave(150, 4)
    shifted = np.vstack([X + 0.02 * j for j in range(copies)])
    assert kept(shifted, np.tile(y, copies)).sum() == pytest.approx(150, abs=3)


@pytest.mark.parametrize("visits", [2, 4])
def test_visits_with_one_target_leave_a_band_for_new_patients(visits):
    def share(seed):
        X, y = wave(560, 3, noise=0.5, seed=seed)
        X, y = np.c_[X.repeat(visits, axis=0), np.tile(range(visits), 560)], y.repeat(visits)
        old, new = slice(60 * visits), slice(60 * visits, None)
        return coverage(KernelRegressor().fit(X[old], y[old]), X[new], y[new])

    # Leave-one-out alone gives 0. The fit follows the noise, so 95% is not reached.
    assert 0.75 < np.mean([share(seed) for seed in range(4)]) < 0.97


@pytest.mark.parametrize(("in_X", "in_y", "weight"), [(1e-7, 0, 1), (0, 1e-7, 1), (1e-7, 0, 0.01)])
def test_a_row_is_left_out_with_its_copy(in_X, in_y, weight):
    X, y = wave(100, 5)
    plain = KernelRegressor(Gaussian(1.5), 0.1).fit(X, y)
    model = KernelRegressor(Gaussian(1.5), 0.2 if in_X else 0.1)  # twice the points, twice the lam
    model.fit(*with_copies(X, y, 1, in_X, in_y), sample_weight=np.repeat([1, weight], 100))
    assert_allclose(model.loo_residuals_, np.tile(plain.loo_residuals_, 2), atol=1e-5)
    assert model.noise_ == pytest.approx(plain.noise_, rel=1e-4)


def test_copies_that_pass_the_limit_of_an_exact_fit_cost_no_rank(small_limits):
    X, y = np.arange(290.0)[:, None], np.random.default_rng(0).normal(size=290)
    model = KernelRegressor(Gaussian(0.5), lam=1e-4).fit(*with_copies(X, y, 2, 1e-6))
    assert model.approximated_
    assert_allclose(model.predict(X), y, atol=1e-3)


def test_a_search_with_lam_0_interpolates():
    X, y = wave(20, noise=0)
    assert_allclose(KernelRegressor(lam=0).fit(X, y).predict(X), y, atol=1e-3)
