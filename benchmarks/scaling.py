"""How KernelRegressor() does as rows, columns and copies grow. Prints Markdown tables.

Arguments, if any, select among large, series and sweep.
"""

import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any

import numpy as np
import scipy

from kernels_lib._numerics.validation import Array
from kernels_lib.estimator import KernelRegressor

NEW_ROWS = 2000
Problem = tuple[Array, Array, Array, Array]  # X, y, X_new, y_new, with noise of variance 1
Method = Callable[[Array, Array], Callable[[Array], Any]]


def problem(kind: str, n: int, d: int = 8, seed: int = 0) -> Problem:
    """A series and a map grow longer at one density. A table fills the same cloud more densely."""
    rng = np.random.default_rng(seed)
    if kind == "series":
        X = np.r_[np.arange(n, dtype=float), rng.uniform(0, n - 1, NEW_ROWS)][:, None]
        f = 8 * np.sin(X[:, 0] / 5) + 5 * np.sin(X[:, 0] / 17) + 20 * np.sin(X[:, 0] / 900)
    elif kind == "map":
        X = rng.uniform(0, np.sqrt(n / 5), (n + NEW_ROWS, 2))
        f = 6 * np.sin(X @ [1.1, 0.4]) + 5 * np.cos(X @ [-0.3, 0.9])
    else:
        X = rng.standard_normal((n + NEW_ROWS, d))
        f = 3 * np.sin(X[:, 0] + X[:, 1 % d]) + X[:, 0] * X[:, 2 % d]
    y = f + rng.standard_normal(len(f))
    return X[:n], y[:n], X[n:], y[n:]


def ours(X: Array, y: Array) -> Callable[[Array], Any]:
    model = KernelRegressor().fit(X, y)
    return lambda X_new: model.predict(X_new, return_std=True)


def celerite(X: Array, y: Array) -> Callable[[Array], Any]:
    """One damped oscillator and noise, tuned by the evidence from a start near the answer."""
    from celerite2 import GaussianProcess, terms

    def process(logs: Array) -> Any:
        sigma, rho, quality, noise = np.exp(logs)
        kernel = terms.SHOTerm(sigma=sigma, rho=rho, Q=quality)
        return GaussianProcess(kernel, X[:, 0], mean=y.mean(), yerr=noise, quiet=True)

    start = np.log([y.std(), 100, 0.6, 1])
    bounds = np.column_stack([start - 5, start + 5])
    best = scipy.optimize.minimize(lambda p: -process(p).log_likelihood(y), start, bounds=bounds).x

    def predict(X_new: Array) -> Any:  # its variances need a dense matrix, so it gives none
        order = np.argsort(X_new[:, 0])
        return process(best).predict(y, X_new[order, 0])[np.argsort(order)], np.nan

    return predict


def score(method: Method, X: Array, y: Array, X_new: Array, y_new: Array) -> list[float]:
    """Return the error over the noise, the share inside the 95% band, and the seconds to fit."""
    start = time.perf_counter()
    predict = method(X, y)
    seconds = time.perf_counter() - start
    mean, std = predict(X_new)
    return [np.sqrt(np.mean((mean - y_new) ** 2)), np.mean(abs(mean - y_new) < 1.96 * std), seconds]


def score_and_memory(method: Method, kind: str, n: int) -> list[float]:
    found = score(method, *problem(kind, n))
    return [*found, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024e-6]


def in_new_process(method: Method, kind: str, n: int) -> list[float]:
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
        return pool.submit(score_and_memory, method, kind, n).result()


def header(*names: str) -> None:
    print(f"\n| {' | '.join(names)} |\n|{'---|' * len(names)}")


def large() -> None:
    header("data", "rows", "error / noise", "in the 95% band", "fit, seconds", "MB")
    for kind in "series", "map", "table":
        for n in 1000, 10_000, 100_000, 1_000_000:
            error, share, seconds, peak = in_new_process(ours, kind, n)
            print(f"| {kind} | {n:,} | {error:.2f} | {share:.1%} | {seconds:.1f} | {peak:.0f} |")


def series() -> None:
    header(
        "rows of the series", "error / noise", "fit, seconds", "celerite2's error", "its seconds"
    )
    for n in 10_000, 100_000, 1_000_000:
        both = (in_new_process(method, "series", n) for method in (ours, celerite))
        print(f"| {n:,} | {' | '.join(f'{r[0]:.2f} | {r[2]:.1f}' for r in both)} |", flush=True)


def copied(copies: int, jitter: float, d: int, seed: int, kind: str = "table") -> Problem:
    """A hundred rows and their copies, moved by up to this share of the usual gap."""
    X, y, X_new, y_new = problem(kind, 100, d, seed)
    moves = np.random.default_rng(seed).uniform(-1, 1, (100 * copies, d)) / np.sqrt(d)
    gap = np.quantile(scipy.spatial.KDTree(X).query(X, [2])[0], 0.75)
    more = np.tile(X, (copies, 1)) + jitter * gap * moves
    return np.vstack([X, more]), np.tile(y, copies + 1), X_new, y_new


def rounded(step: float, seed: int) -> Problem:
    """A hundred rows, and the same again with X and y rounded to multiples of this step."""
    X, y, X_new, y_new = problem("table", 100, 4, seed)
    X, y = (np.concatenate([values, step * np.round(values / step)]) for values in (X, y))
    return X, y, X_new, y_new


def sweep() -> None:
    """Both sides of each size at which the method changes, as the mean of three draws."""
    rows = 199, 201, 399, 400, 500, 501, 599, 600, 2500, 2501
    jitters = 0, 1e-6, 0.01, 0.1, 0.2, 0.3, 0.4, 0.5, 0.7, 1
    lines: dict[str, tuple[tuple[Any, ...], Callable[[Any, int], Problem]]] = {
        "rows of a table": (rows, lambda n, seed: problem("table", n, 4, seed)),
        "rows of a series": (rows, lambda n, seed: problem("series", n, 1, seed)),
        "columns, 150 rows": (
            (3, 10, 20, 21, 50, 51, 100),
            lambda d, s: problem("table", 150, d, s),
        ),
        "a copy rounded to": ((0.001, 0.01, 0.1, 0.2, 0.3, 0.4, 0.45, 0.5, 0.7, 1), rounded),
        "copies of 100 rows": ((0, 1, 9, 10, 19, 99), lambda c, seed: copied(c, 0, 1, seed)),
        "copies, moved by 0.01": ((1, 2, 3, 4, 8, 16, 19), lambda c, s: copied(c, 0.01, 1, s)),
        "1 copy in 1 column, moved by": (jitters, lambda j, seed: copied(1, j, 1, seed)),
        "1 copy in 4 columns, moved by": (jitters, lambda j, seed: copied(1, j, 4, seed)),
        "9 copies in 1 column, moved by": (jitters, lambda j, seed: copied(9, j, 1, seed)),
        "9 copies in 4 columns, moved by": (jitters, lambda j, seed: copied(9, j, 4, seed)),
        "9 copies of a series, moved by": (jitters, lambda j, s: copied(9, j, 1, s, "series")),
    }
    for name, (values, make) in lines.items():
        found = [
            np.mean([score(ours, *make(v, seed)) for seed in range(3)], axis=0) for v in values
        ]
        header(name, *map(str, values))
        print(f"| error / noise | {' | '.join(f'{r[0]:.2f}' for r in found)} |")
        print(f"| in the 95% band | {' | '.join(f'{r[1]:.0%}' for r in found)} |", flush=True)


if __name__ == "__main__":
    for job in sys.argv[1:] or ["large", "series", "sweep"]:
        {"large": large, "series": series, "sweep": sweep}[job]()
