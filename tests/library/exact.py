"""Reference answers in 80-digit arithmetic, from the textbook formulas."""

import mpmath
import numpy as np

mp = mpmath.mp.clone()
mp.dps = 80


def matrix(array):
    return mp.matrix(np.asarray(array, dtype=float).tolist())


def to_floats(M):
    return np.array(M.tolist(), dtype=float)


def primal(Psi, t, lam):
    """A penalty of 1e-40 stands in for the limit that gives the shortest minimiser."""
    P = matrix(Psi)
    shift = mp.mpf(lam or "1e-40") * mp.eye(P.rows)
    return to_floats(mp.lu_solve(P * P.T + shift, P * matrix(t))).ravel()


def gram(profile, X, Y):
    """`profile` takes the list of coordinate differences of two points."""
    differences = lambda x, y: [mp.mpf(a) - mp.mpf(b) for a, b in zip(x, y, strict=True)]  # noqa: E731
    return mp.matrix([[profile(differences(x, y)) for y in Y] for x in X])


def gaussian_ridge_fit(x, t, lam):
    points = np.asarray(x, dtype=float)[:, None]
    K = gram(lambda u: mp.exp(-(u[0] ** 2) / 2), points, points)
    shift = mp.mpf(lam or "1e-40") * mp.eye(len(x))
    return to_floats(K * mp.lu_solve(K + shift, matrix(t))).ravel()


def posterior(kernel, x, t, noise, z):
    """Return the mean and the variance at z, and the log evidence, for points on the line."""
    x, z = [mp.mpf(a) for a in x], mp.mpf(z)
    lower, k, white = [], [], []  # the rows of the Cholesky factor L, then L^-1 k_z and L^-1 t
    for a, target, lam in zip(x, t, noise, strict=True):
        row = []
        for b, above in zip(x, lower, strict=False):
            row.append((kernel(a, b) - mp.fdot(row, above)) / above[-1])
        pivot = mp.sqrt(kernel(a, a) + mp.mpf(float(lam)) - mp.fdot(row, row))
        k.append((kernel(a, z) - mp.fdot(row, k)) / pivot)
        white.append((float(target) - mp.fdot(row, white)) / pivot)
        lower.append([*row, pivot])
    deviance = mp.fdot(white, white) + sum(mp.log(2 * mp.pi * row[-1] ** 2) for row in lower)
    return [float(v) for v in (mp.fdot(k, white), kernel(z, z) - mp.fdot(k, k), -deviance / 2)]
