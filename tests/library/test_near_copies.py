"""Rounded and jittered copies of a row do not mislead the tuning, and are still fitted."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from samples import coverage, rmse, wave

from kernels_lib import Gaussian
from kernels_lib.estimator import KernelRegressor
from kernels_lib.estimator.near_copies import originals


def with_copies(X, y, copies, in_X, in_y=0.0):
    rng = np.random.default_rng(1)
    X_more, y_more = np.tile(X, (copies, 1)), np.tile(y, copies)
    X_more += in_X * rng.uniform(-1, 1, X_more.shape)
    return np.r_[X, X_more], np.r_[y, y_more + in_y * rng.uniform(-1, 1, y_more.shape)]


@pytest.mark.parametrize(
    ("d", "copies", "in_X", "in_y"),
    [(1, 1, 1e-7, 0), (1, 1, 3e-3, 0.02), (1, 9, 1e-4, 0), (4, 3, 0.05, 0.02), (4, 6, 0.2, 0)],
)
def test_jittered_copies_change_little(d, copies, in_X, in_y):
    (X, y), (X_new, y_new) = wave(100, d, noise=0.5), wave(2000, d, noise=0.5, seed=1)
    plain = KernelRegressor().fit(X, y)
    model = KernelRegressor().fit(*with_copies(X, y, copies, in_X, in_y))
    assert rmse(model.predict(X_new), y_new) < 1.03 * rmse(plain.predict(X_new), y_new)
    assert coverage(model, X_new, y_new) == pytest.approx(coverage(plain, X_new, y_new), abs=0.02)


@pytest.mark.parametrize("n", [3, 8, 9, 100, 3000])
@pytest.mark.parametrize("binary", [False, True])
def test_one_of_each_pair_is_kept(n, binary):
    X, y = wave(n, 3)
    kept = originals(*with_copies(X, 1.0 * (y > 0) if binary else y, 1, 1e-6))
    assert (kept[:n] ^ kept[n:]).mean() > 0.98


def test_ordinary_rows_grids_and_replicates_are_kept():
    for seed in range(20):
        assert originals(*wave(300, 1 + seed % 5, seed=seed)).mean() > 0.97
    days = np.arange(500.0)
    assert originals(days[:, None], np.round(5 * np.sin(days / 30))).all()
    X, y = with_copies(*wave(100, noise=0), 2, 1e-3)
    assert originals(X, y + np.random.default_rng(2).normal(size=300)).mean() > 0.9


def test_the_fit_is_to_every_row():
    X, y = with_copies(*wave(30), 1, 0.01)
    assert originals(X, y).sum() == 30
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
