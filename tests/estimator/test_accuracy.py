"""Data on which a tuned kernel fit is easily wrong, or too sure of itself."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from kernels_lib import Gaussian, Linear, datasets
from kernels_lib.estimator import KernelRegressor, target


def rms(values):
    return np.sqrt(np.mean(np.square(values)))


def score(X, y, X_new, y_new):
    """Return the error on the new rows, and the share of them inside the 95% band."""
    mean, std = KernelRegressor().fit(X, y).predict(X_new, return_std=True)
    return rms(mean - y_new), np.mean(np.abs(mean - y_new) <= 1.96 * std)


def simulate(f, X, X_new, noise, rng):
    y, y_new = (f(P) + noise * rng.normal(size=len(P)) for P in (X, X_new))
    return X, y, X_new, y_new


def sine(n, seed):
    rng = np.random.default_rng(seed)
    X = rng.uniform(0, 10, (n + 500, 1))
    return simulate(lambda P: np.sin(P[:, 0]), X[:n], X[n:], 0.2, rng)


def cycles(short, long):
    return lambda P: (
        3 * np.sin(2 * np.pi * P[:, 0] / short) + 10 * np.sin(2 * np.pi * P[:, 0] / long)
    )


@pytest.mark.parametrize(
    ("f", "n", "noise", "extra"),
    [
        (cycles(7, 365), 1460, 0.3, 0),
        (cycles(24, 8766), 25_000, 0.3, 0),
        (cycles(24, 8766), 5000, 0.3, 2),
        (lambda P: np.sin(P[:, 0] / 3), 20_000, 0.1, 0),
    ],
    ids=["daily", "hourly", "hourly with other columns", "sine"],
)
def test_long_series_keep_their_fine_scale(f, n, noise, extra, monkeypatch):
    monkeypatch.setattr(target, "EXACT", n if n < 2500 else 600)
    rng = np.random.default_rng(0)
    times = np.r_[np.arange(n), rng.uniform(0, n - 1, 2000)]
    X = np.column_stack([times, rng.normal(size=(len(times), extra))])
    error, share = score(*simulate(f, X[:n], X[n:], noise, rng))
    assert error < 1.3 * noise
    assert 0.92 < share < 0.98


def test_a_large_map(monkeypatch):
    monkeypatch.setattr(target, "EXACT", 600)
    rng = np.random.default_rng(0)
    X = rng.uniform(0, 80, (32_000, 2))
    error, share = score(
        *simulate(lambda P: np.sin(1.3 * P).sum(axis=1), X[2000:], X[:2000], 0.1, rng)
    )
    assert error < 0.12
    assert 0.92 < share < 0.98


@pytest.mark.parametrize("copies", [2, 19, 20, 100])
def test_copying_every_row_changes_nothing(copies):
    X, y, *new = sine(20, 0)
    assert_allclose(score(np.tile(X, (copies, 1)), np.tile(y, copies), *new), score(X, y, *new))


@pytest.mark.parametrize(
    ("of_X", "of_y"),
    [
        (np.float32, np.float32),
        (np.array, lambda y: y.round(3)),
        (np.array, lambda y: y.round(1)),
        (lambda X: X.round(3), lambda y: y.round(3)),
    ],
)
def test_a_rounded_copy_changes_little(of_X, of_y):
    X, y, *new = sine(100, 0)
    assert_allclose(
        score(np.r_[X, of_X(X)], np.r_[y, of_y(y)], *new), score(X, y, *new), atol=0.015
    )


@pytest.mark.parametrize(("n", "d", "runs"), [(15, 5, 10), (60, 20, 5), (60, 21, 5)])
def test_a_search_over_many_columns_does_not_flatter_the_band(n, d, runs):
    def share(rng):
        X = rng.random((n + 500, d))
        return score(*simulate(lambda P: P[:, :3] @ [1, 2, -1], X[:n], X[n:], 0.2, rng))[1]

    assert 0.92 < np.mean([share(np.random.default_rng(seed)) for seed in range(runs)]) < 0.99


@pytest.mark.parametrize("n", [10, 12, 15])
def test_very_few_rows_give_wide_bands(n):
    errors, shares = np.transpose([score(*sine(n, seed)) for seed in range(20)])
    assert shares.mean() > 0.93
    assert errors.max() < 1.1  # the mean alone gives 0.7


def test_one_wild_cell():
    rng = np.random.default_rng(0)
    X, X_new = rng.uniform(0, 10, (2, 200, 3))
    y = np.sin(X[:, 0]) + 0.2 * rng.normal(size=200)
    X[0, 0] = 10_000
    assert score(X, y, X_new, np.sin(X_new[:, 0]))[0] < 0.08


def test_each_target_is_fitted_as_if_alone():
    rng = np.random.default_rng(0)
    x = rng.random((150, 1))
    Y = np.hstack([np.sin(25 * x), 1000 * x]) + [0.01, 300] * rng.normal(size=(150, 2))
    both, alone = KernelRegressor().fit(x, Y), [KernelRegressor().fit(x, y) for y in Y.T]
    assert both.kernel_ == [model.kernel_ for model in alone]
    assert both.lam_.tolist() == [model.lam_ for model in alone]
    assert_allclose(both.predict(x, True), np.stack([m.predict(x, True) for m in alone], axis=-1))
    assert rms(both.predict(x)[:, 0] - np.sin(25 * x[:, 0])) < 0.006


@pytest.mark.parametrize("lam", [None, 3e-4])
def test_a_trend_on_calendar_years(lam):
    years, ppm = datasets.co2()
    seen, X = np.arange(len(ppm)) % 7 > 0, years[:, None]
    raw, centred = (
        KernelRegressor(Linear() + Gaussian(0.3), lam)
        .fit(P[seen], ppm[seen])
        .predict(P[~seen], True)
        for P in (X, X - 1980)
    )
    assert_allclose(raw, centred, atol=2e-3)
    assert rms(raw[0] - ppm[~seen]) < 0.33


def test_known_errors_help():
    def errors(rng):
        x, sd = rng.uniform(0, 10, (300, 1)), rng.choice([0.5, 2, 15], 300)
        f = 20 * np.sin(x[:, 0])
        y = f + sd * rng.normal(size=300)
        return [rms(KernelRegressor().fit(x, y, w).predict(x) - f) for w in (sd**-2, None)]

    for weighted, plain in map(errors, map(np.random.default_rng, range(2))):
        assert weighted < plain / 2


def test_few_distinct_rows_with_many_copies_keep_their_signal():
    rng = np.random.default_rng(0)
    X = rng.integers(0, 3, (6000, 2))
    f = 2 + 0.5 * (X[:, 0] == 1) + 0.2 * X[:, 1]
    y = np.round(f + rng.normal(size=6000))
    model = KernelRegressor().fit(X, y)
    assert rms(model.predict(X) - f) < 0.08
    assert model.noise_ == pytest.approx(1 + 1 / 12, rel=0.1)


def test_a_wild_cell_in_a_column_of_flags():
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.integers(0, 2, 100), rng.random(100)])
    f = X[:, 0].copy()
    X[0, 0] = 9999
    assert score(X, f + 0.1 * rng.normal(size=100), X[1:], f[1:])[0] < 0.05


@pytest.mark.parametrize(
    "x",
    [
        np.geomspace(1e-3, 1e3, 60),
        np.r_[np.linspace(0, 1, 100), np.linspace(10, 1000, 100)],
        np.array([0, 0.01, 0.1, 1, 10, 100]),
    ],
    ids=["geometric", "a dense cluster", "doses"],
)
def test_points_that_crowd_together_are_not_copies(x):
    y = np.arange(len(x)) % 3 == 0
    model = KernelRegressor(Gaussian(1e-5), lam=0).fit(x[:, None], y)
    assert_allclose(model.predict(x[:, None]), y, atol=1e-9)


@pytest.mark.parametrize("exact_rows", [100, 90], ids=["exact", "nystrom"])
@pytest.mark.parametrize("lam", [None, 0.04])
def test_a_term_that_tuning_has_switched_off_changes_nothing(lam, exact_rows, monkeypatch):
    monkeypatch.setattr(target, "EXACT", exact_rows)
    X, y, X_new, _ = sine(100, 0)
    with_it, without = (
        KernelRegressor(kernel, lam).fit(X, y).predict(X_new, return_std=True)
        for kernel in (Gaussian(2) + 1e-15 * Linear(), Gaussian(2))
    )
    assert_allclose(with_it, without, atol=1e-6)


@pytest.mark.parametrize("exact_rows", [100, 90], ids=["exact", "nystrom"])
def test_a_swamped_term_is_refused_also_when_lam_is_chosen(exact_rows, monkeypatch):
    monkeypatch.setattr(target, "EXACT", exact_rows)
    X, y, *_ = sine(100, 0)
    with pytest.raises(ValueError, match="centre and rescale"):
        KernelRegressor(Linear() + Gaussian(2)).fit(X + 1.7e9, y)


@pytest.mark.parametrize("seed", [60, 79, 89, 114])
def test_luck_at_an_outlying_row_does_not_choose_a_wild_fit(seed):
    """On these draws, leave-one-out alone picks a lam whose error is 6 to 60 times the noise."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(2030, 1))
    data = simulate(lambda P: 3 * np.sin(2 * P[:, 0]) + P[:, 0] ** 2, X[:30], X[30:], 1, rng)
    assert score(*data)[0] < data[-1].std()
