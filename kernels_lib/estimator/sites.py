"""Gather the rows of a table at their distinct points, which leaves the ridge fit as it was."""

import pickle
from collections.abc import Hashable
from typing import Any

import numpy as np

from .._numerics.validation import Array, Points
from .near_copies import Indices, originals


def _numbered(X: Points) -> Array:
    """Return numeric points as they are, and for other points a number that equal ones share."""
    if X.dtype != object:
        return X
    numbers: dict[Any, int] = {}
    keys = (x if isinstance(x, Hashable) and type(x) is not tuple else pickle.dumps(x) for x in X)
    return np.array([[numbers.setdefault(key, len(numbers))] for key in keys], dtype=float)


def _runs(table: Array) -> tuple[Indices, Indices]:
    """Return the run of equal rows that each row is in, and the first row of each run."""
    starts = np.append(True, (table[1:] != table[:-1]).any(axis=1))
    return np.cumsum(starts) - 1, np.flatnonzero(starts)


class Sites:
    """The distinct points X, with the total weight w and the mean target t of the rows at each.

    Copies of a row count as one row with their total weight, and those weights are scaled to the
    mean 1, or to a given `total`. The targets are scaled too: y = level + unit * t.
    """

    def __init__(self, X: Points, y: Array, weights: Array, total: float | None = None) -> None:
        table = np.column_stack([_numbered(X), y])
        order = np.lexsort(table.T[::-1])
        row, kept = _runs(table[order])
        self._row, kept = row[np.argsort(order)], order[kept]
        self._site, first = _runs(table[kept, :-1])
        w = np.bincount(self._row, weights / weights.max())
        self._w, y = w / w.sum() * (total or len(w)), y[kept]
        self.level = y[0] + np.average(y - y[0], weights=w)
        self.unit = np.abs(y - self.level).max()
        self._t = (y - self.level) / (self.unit or 1)
        self.X, self.w = X[kept[first]], np.bincount(self._site, self._w).astype(float)
        self.t = np.bincount(self._site, self._w * self._t) / self.w
        self.rows = np.bincount(self._site)
        self.scatter = np.bincount(self._site, self._w * (self._t - self.t[self._site]) ** 2)
        # The variance of a site's mean, times w, if the lightest row is one observation.
        self.pure_error = self.scatter / np.maximum(self.w / self._w.min() - 1, 1)

    def thinned(self) -> "Sites":
        """Return these sites without their near copies, but with the same total weight."""
        if self.X.dtype == object or (kept := originals(self.X, self.t)[self._site]).all():
            return self
        X, y = self.X[self._site[kept]], self.unit * self._t[kept]
        return Sites(X, y, self._w[kept], self.w.sum())

    def row_residuals(self, held_out: Array, slack: Array) -> Array:
        """Turn the residuals of sites left out into those of the given rows, left out."""
        site, share = self._site, self._w / self.w[self._site]
        residuals = self._t - self.t[site] + (slack * held_out)[site]
        return np.asarray(residuals / (1 - share + share * slack[site]))[self._row]
