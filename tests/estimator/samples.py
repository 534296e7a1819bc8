"""Data and brute-force fits that the tests of the estimator share."""

import datetime

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose

from kernels_lib.estimator import KernelRegressor

# The clocks change in these weeks.
DAYS = np.datetime64("2021-03-01") + np.arange(50).astype("m8[D]")
DATES = {
    **{unit: DAYS.astype(f"M8[{unit}]")[:, None] for unit in ("D", "s", "ns")},
    "frame": pd.DataFrame(DAYS.astype("M8[ms]")),
    "zoned": pd.DataFrame(pd.to_datetime(DAYS, utc=True).tz_convert("America/New_York")),
    "dates": [[day] for day in DAYS.tolist()],
    "timestamps": [[day] for day in pd.to_datetime(DAYS, utc=True).tz_convert("Asia/Tokyo")],
    "datetimes": [
        [day.replace(hour=2, tzinfo=datetime.timezone(datetime.timedelta(hours=2)))]
        for day in DAYS.astype("M8[s]").tolist()
    ],
}


def wave(n, d=2, noise=0.2, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.uniform(-2, 2, (n, d))
    return X, np.sin(2 * X[:, 0]) + X[:, -1] / 2 + noise * rng.standard_normal(n)


def rmse(a, b):
    return np.sqrt(np.mean((a - b) ** 2))


def kriging(kernel, X, y, lam, X_new):
    """Return the mean and variance of a new y, from the system bordered by the intercept."""
    ones = np.ones((len(X), 1))
    A = np.block([[kernel(X) + lam * np.eye(len(X)), ones], [ones.T, np.zeros((1, 1))]])
    cross = np.vstack([kernel(X, X_new), np.ones(len(X_new))])
    weights = np.linalg.solve(A, cross)
    return y @ weights[:-1], np.diag(kernel(X_new)) + lam - np.sum(weights * cross, axis=0)


def refits(kernel, X, y, lam):
    """Return the residual of each row, and its variance, with the row really left out."""
    rows = np.arange(len(X))
    fits = [kriging(kernel, X[rows != i], y[rows != i], lam, X[[i]]) for i in rows]
    mean, variance = np.array(fits)[..., 0].T
    return y - mean, variance


def assert_same_bands(a, b, tolerance=1e-6):
    assert_allclose(np.array(a), np.array(b), atol=tolerance, rtol=0)


def bands(X, y, X_new=None):
    return KernelRegressor().fit(X, y).predict(X if X_new is None else X_new, return_std=True)


def coverage(model, X, y):
    mean, std = model.predict(X, return_std=True)
    return np.mean(np.abs(y - mean) <= 1.96 * std)
