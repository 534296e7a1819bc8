"""Gather the rows of a table at their distinct points, which leaves the ridge fit as it was."""

import pickle
from collections.abc import Hashable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._numerics.validation import Array, Points
from .near_copies import Indices, originals


def _numbered(X: Points) -> Array:
    """Return numeric points as they are, and for other points a number that equal ones share."""
    if X.dtype != object:
        return X
    numbers: dict[Any, int] = {}
    keys = (x if isinstance(x, Hashable) and type(x) is not tuple else pickle.dumps(x) for x in X)
    return np.array([[numbers.setdefault(key, len(numbers))] for key in keys], dtype=float)


def _means(group: Indices, first: NDArray[np.bool_], values: Array, w: Array) -> Array:
    """Return the weighted mean of each group, which is exact if its values are equal."""
    base = values[first]
    return np.asarray(base + np.bincount(group, w * (values - base[group])) / np.bincount(group, w))


class Sites:
    """The distinct points X, with the total weight w and the mean target t of the rows at each.

    Rows at one point whose targets agree to 3% of the usual gap are copies, and count as one row
    with their total weight. Those weights are scaled to the mean 1, or to a given `total`. The
    targets are scaled too: y = level + unit * t.
    """

    def __init__(self, X: Points, y: Array, weights: Array, total: float | None = None) -> None:
        points, gaps = _numbered(X), np.diff(np.unique(y))
        order = np.lexsort([y, *points.T[::-1]])
        points, y, weights = points[order], y[order], weights[order] / weights.max()
        new_site = np.append(True, (points[1:] != points[:-1]).any(axis=1))
        usual = np.quantile(gaps, 0.75) if gaps.size else 0  # half may be those of copies
        new_row = new_site | np.append(True, np.diff(y) > 0.03 * usual)
        row, self._site = np.cumsum(new_row) - 1, np.cumsum(new_site[new_row]) - 1
        w, y = np.bincount(row, weights), _means(row, new_row, y, weights)
        self._row, self._w = row[np.argsort(order)], w / w.sum() * (total or len(w))
        self.level = y[0] + np.average(y - y[0], weights=w)
        self.unit = np.abs(y - self.level).max()
        self._t = (y - self.level) / (self.unit or 1)
        self.X, self.w = X[order[new_site]], np.bincount(self._site, self._w).astype(float)
        self.t = _means(self._site, new_site[new_row], self._t, self._w)
        self.rows = np.bincount(self._site)
        self.scatter = np.bincount(self._site, self._w * (self._t - self.t[self._site]) ** 2)
        # The variance of a site's mean, times w, if the lightest row is one observation.
        self.pure_error = self.scatter / np.maximum(self.w / self._w.min() - 1, 1)

    def thinned(self) -> Sites:
        """Return the sites that remain when each near copy is moved on to its original."""
        if self.X.dtype == object:
            return self
        if np.array_equal(original := originals(self.X, self.t)[self._site], self._site):
            return self
        t = self.t[original] + (self._t - self.t[self._site])
        fewer = Sites(self.X[original], self.unit * t, self._w, self.w.sum())
        fewer._row = fewer._row[self._row]
        return fewer

    def row_residuals(self, held_out: Array, slack: Array) -> Array:
        """Turn the residuals of sites left out into those of the given rows, left out."""
        site, share = self._site, self._w / self.w[self._site]
        residuals = self._t - self.t[site] + (slack * held_out)[site]
        return np.asarray((residuals / (1 - share + share * slack[site]))[self._row])
