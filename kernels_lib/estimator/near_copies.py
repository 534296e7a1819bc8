"""Find the points that repeat a neighbour's noise, as rounded or jittered copies of a row do.

No fixed tolerance can tell them from chance, so each point is judged by its own neighbours. The
farther ones show how near, and how alike in t, the nearest would be if it were not a copy.
"""

import numpy as np
import scipy
from numpy.typing import ArrayLike, NDArray

from .._numerics.distances import column_spreads
from .._numerics.threads import thread_count
from .._numerics.validation import Array

Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]

YARDSTICK = 16  # neighbours
RATE = 0.5  # of false discoveries, which can be high because the final fit has every point


def _neighbours(tree: scipy.spatial.KDTree, U: Array, ranks: ArrayLike) -> tuple[Array, Indices]:
    """Return the distances and indices of the neighbours of these ranks; 0 is the point itself."""
    # A rough search still finds a copy, and is quick in any number of columns.
    r, J = tree.query(U, np.add(ranks, 1), eps=2 * U.shape[1] - 2, workers=thread_count())
    return np.maximum(r, 1e-150, out=r), J


def chances(U: Array, t: Array) -> tuple[Array, Array, Indices]:
    """Return how easily chance makes each neighbour so near and alike, its distance and index."""
    # The yardstick must reach past a point's own copies, whose number the equal targets suggest.
    _, value, equal = np.unique(t, return_inverse=True, return_counts=True)
    step = max(min(int(np.mean(equal[value])) // 2, len(t) // 64), 1)
    k, sample = min(YARDSTICK, len(t) - 1), scipy.spatial.KDTree(U[::step], balanced_tree=False)
    r, J = _neighbours(sample, U, [*range(1, k // 4 + 1), k])
    r, J, radius = r[:, :-1], step * J[:, :-1], r[:, -1:]
    if step > 1:  # the nearest of all, and one of the sample to hold a large group together
        near, nearest = _neighbours(scipy.spatial.KDTree(U, balanced_tree=False), U, range(1, 5))
        r, J = np.hstack([near, r[:, :1]]), np.hstack([nearest, J[:, :1]])

    some = slice(None, None, len(t) // 2500 + 1)
    far, others = _neighbours(sample, U[some], range(1, k + 1))

    # The number of points that would lie so near grows as a power of the distance.
    doubling = np.mean(np.log2(far[:, -1] / far[:, k // 2 - 1]))
    dimension = 1 / np.clip(doubling, 1 / U.shape[1], 1)
    crowd = k * step * np.minimum(r / radius, 1) ** dimension

    # The differences in t also fall as the neighbours get nearer; carry that on to the nearest.
    gaps = np.abs(t[step * others] - t[some, None])
    inner, outer = gaps[:, k // 4 : k // 2], np.sort(gaps[:, k // 2 :], axis=None)
    usual = outer * min(inner.mean() / (outer.mean() or 1), 1) ** np.log2(0.75 * k * step)
    gap = np.abs(t[J] - t[:, None])
    below, at_most = (np.searchsorted(usual, gap, side) / len(usual) for side in ("left", "right"))

    # However near two points lie, unlike targets make them replicates, not copies.
    chance = np.sqrt((at_most + 1 / len(usual)) * (crowd + below))
    # A copy all but keeps its point, or keeps a target that seldom ties. The rest are clusters.
    chance += 20 * np.minimum((gap > 0) / len(usual) + at_most**2, crowd ** (1 / dimension))
    return np.where(crowd < 0.9 * step, chance, 1), r, J  # within the sample's usual gap


def _groups(linked: Mask, J: Indices) -> Indices:
    """Number the groups that form when each point is joined to the marked neighbours."""
    i, j = np.nonzero(linked)
    links = scipy.sparse.coo_array((np.ones(len(i)), (i, J[i, j])), shape=(len(J), len(J)))
    return np.asarray(scipy.sparse.csgraph.connected_components(links, directed=False)[1])


def on_plateaus(linked: Mask, t: Array, r: Array, J: Indices) -> Mask:
    """Return which points are linked only because the signal is flat where they lie."""
    groups, suspect = _groups(linked | (t[J] == t[:, None]), J), linked.any(axis=1)
    inside, reach, margin = groups[J] == groups[:, None], np.zeros(len(t)), np.full(len(t), np.inf)
    np.maximum.at(reach, groups[suspect], r.min(axis=1, where=inside, initial=np.inf)[suspect])
    np.minimum.at(margin, groups, r.min(axis=1, where=~inside, initial=np.inf))
    # Plateaus mostly run up to other points, which copies do only now and then.
    flat = margin < 1.1 * reach
    flat &= flat[groups[suspect]].sum() > suspect.sum() / 2
    # On a grid one plateau is sure: at its edge, a member and an outsider are equally far.
    tied = np.diff(inside) & (np.abs(np.diff(r)) < 1e-6 * r[:, 1:])
    flat[groups[tied.any(axis=1)]] = True
    return np.asarray(flat[groups])


def originals(X: Array, t: Array) -> Indices:
    """Return each point's original, or itself, by the rule of Benjamini and Hochberg."""
    if (n := len(t)) < 5:
        return np.arange(n)
    spreads = column_spreads(X)
    U = (X - X[0]).compress(spreads > 0, axis=1) / spreads[spreads > 0]
    chance, r, J = chances(U.clip(-1e150, 1e150, out=U), t)
    least = np.sort(chance.min(axis=1))
    linked = chance <= least[least <= RATE * np.arange(1, n + 1) / n].max(initial=-1)
    groups = _groups(linked & ~on_plateaus(linked, t, r, J)[:, None], J)
    return np.unique(groups, return_index=True)[1][groups]
