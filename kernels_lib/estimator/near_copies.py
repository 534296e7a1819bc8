"""Find the points that repeat a neighbour's noise, as rounded or jittered copies of a row do.

No fixed tolerance can tell them from chance, so each point is judged by its own neighbours. The
farther ones show how near, and how alike in t, the nearest would be if it were not a copy.
"""

from typing import NamedTuple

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


class Neighbours(NamedTuple):
    """A few near points for each point: their indices and distances."""

    J: Indices
    r: Array
    horizon: Array  # the distance at which YARDSTICK points would lie, if evenly spread
    dimension: float  # the number of points within a distance grows as this power of it


def _neighbours(tree: scipy.spatial.KDTree, U: Array, ranks: ArrayLike) -> tuple[Array, Indices]:
    """Return the distances and indices of the neighbours of these ranks; 0 is the point itself."""
    # A rough search still finds a copy, and is quick in any number of columns.
    r, J = tree.query(U, np.add(ranks, 1), eps=2 * U.shape[1] - 2, workers=thread_count())
    return np.maximum(r, 1e-150, out=r), J


def chances(U: Array, t: Array) -> tuple[Array, Neighbours]:
    """Return how easily chance makes each neighbour so near and alike."""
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
    chance[crowd >= 0.9 * step] = 1  # past the sample's usual gap
    return chance, Neighbours(J, r, radius[:, 0] / step ** (1 / dimension), dimension)


def _groups(linked: Mask, J: Indices) -> Indices:
    """Number the groups that form when each point is joined to the marked neighbours."""
    i, j = np.nonzero(linked)
    links = scipy.sparse.coo_array((np.ones(len(i)), (i, J[i, j])), shape=(len(J), len(J)))
    return np.asarray(scipy.sparse.csgraph.connected_components(links, directed=False)[1])


def on_plateaus(U: Array, t: Array, linked: Mask, near: Neighbours) -> Mask:
    """Return which points are linked only because the signal is flat where they lie.

    Plateaus run up to one another, but do not overlap. Clouds of copies lie where chance puts them,
    and few touch another without overlapping it.
    """
    J, r, horizon, dimension = near
    groups = _groups(linked | (t[J] == t[:, None]), J)
    inside, reach, margin = groups[J] == groups[:, None], np.zeros(len(t)), np.full(len(t), np.inf)
    i = np.flatnonzero(np.isin(groups, groups[linked.any(axis=1)]) & inside.any(axis=1))
    np.maximum.at(reach, groups[i], r.min(axis=1, where=inside, initial=np.inf)[i])
    np.minimum.at(margin, groups, np.where(inside, horizon[:, None], r).min(axis=1))
    closeness = (reach / (reach + margin))[groups]  # 1/2 if an outsider is as near as a member

    # A group overlaps another if an outsider lies between two of its points.
    j = i[(np.diff(inside[i]) & inside[i, 1:]).any(axis=1)]
    outsider = U[J[j, inside[j].argmin(axis=1)]]
    across = np.einsum("ijk,ik->ij", U[J[j]] - outsider[:, None], U[j] - outsider) < 0
    overlaps = np.isin(groups[i], groups[j[(across & inside[j]).any(axis=1)]])
    # A group has more ways to touch by chance if it spreads in more directions.
    columns = np.count_nonzero(U[J[i, inside[i].argmax(axis=1)]] != U[i])
    lead = np.sum((closeness[i] > 0.475) & ~overlaps) / max(min(columns, dimension * len(i)), 1)
    # On a grid one plateau is sure: at its edge, a member and an outsider are equally far.
    tied = (np.diff(inside) & (np.abs(np.diff(r)) < 1e-6 * r[:, 1:])).any(axis=1)
    flat = closeness > max(2.4 - 6 * lead, 0.02)  # from no group at 0.23 to all but twins at 0.4
    return np.asarray(flat | np.isin(groups, groups[tied]))


def originals(X: Array, t: Array) -> Indices:
    """Return each point's original, or itself, by the rule of Benjamini and Hochberg."""
    if (n := len(t)) < 5:
        return np.arange(n)
    spreads = column_spreads(X)
    U = (X - X[0]).compress(spreads > 0, axis=1) / spreads[spreads > 0]
    chance, near = chances(U.clip(-1e150, 1e150, out=U), t)
    least = np.sort(chance.min(axis=1))
    # Where most points are suspect, that rule alone would take all of them or none.
    line = np.maximum(RATE * np.arange(1, n + 1) / n, np.mean(least <= RATE) - RATE)
    linked = chance <= least[least <= line].max(initial=-1)
    groups = _groups(linked & ~on_plateaus(U, t, linked, near)[:, None], near.J)
    return np.unique(groups, return_index=True)[1][groups]
