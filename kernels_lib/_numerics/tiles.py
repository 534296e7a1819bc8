"""Cut a kernel matrix into tiles that fit in the cache, and spread them over threads."""

from collections.abc import Callable

import numpy as np

from .threads import parallel_map, tile_product
from .validation import Array, Points, require_room

Tile = Callable[[Points, Points], Array]

SIDE = 512
SMALL = 3 * SIDE  # the most rows of a small matrix


def blocks(n: int, most: int) -> list[slice]:
    """Cut range(n) into equal slices of at most `most` items."""
    count = -(-n // most)
    return [slice(n * i // count, n * (i + 1) // count) for i in range(count)]


def row_blocks(n: int, width: int) -> list[slice]:
    """Cut n rows of this width into blocks of about 32 MB, but tall enough for BLAS."""
    return blocks(n, max(2**22 // width, 1024))


def grid(n: int, m: int) -> tuple[list[slice], list[slice]]:
    """Return the row and column slices of an n x m matrix; a thin one gets long tiles."""
    return blocks(n, SIDE**2 // min(m, SIDE)), blocks(m, SIDE**2 // min(n, SIDE))


def over_upper_tiles[Result](work: Callable[[tuple[slice, slice]], Result], n: int) -> list[Result]:
    """Call `work` on the rows and columns of each tile in the upper triangle of an n x n matrix."""
    # A small matrix gets small tiles, since those on the diagonal do half their work twice, and
    # one thread, since others would mostly wait for the interpreter.
    small = n <= SMALL
    cuts = blocks(n, SIDE // 2 if small else SIDE)
    tiles = [(rows, columns) for i, rows in enumerate(cuts) for columns in cuts[i:]]
    return parallel_map(work, tiles, alone=small)


def matrix(tile: Tile, X: Points, Y: Points, out: Array | None = None) -> Array:
    require_room(len(X), len(Y))
    K = np.empty((len(X), len(Y))) if out is None else out

    def fill(where: tuple[slice, slice]) -> None:
        K[where] = tile(X[where[0]], Y[where[1]])

    row_cuts, column_cuts = grid(*K.shape)
    parallel_map(fill, [(rows, columns) for columns in column_cuts for rows in row_cuts])
    return K


def symmetric_matrix(tile: Tile, X: Points, *, mirror: bool) -> Array:
    """Evaluate the upper triangle alone. Without `mirror`, the rest is not meant to be read."""
    require_room(len(X), len(X))
    K = np.zeros((len(X), len(X)))

    def fill(where: tuple[slice, slice]) -> None:
        rows, columns = where
        values = tile(X[rows], X[columns])
        if mirror and rows == columns:
            np.minimum(values, values.T, out=K[where])  # they differ by rounding at most
            return
        K[where] = values
        if mirror:
            K[columns, rows] = values.T

    over_upper_tiles(fill, len(X))
    return K


def times(tile: Tile, X: Points, Y: Points, s: Array) -> Array:
    """Return K(X, Y) @ s, holding only one tile a thread."""
    columns_of_s = s.reshape(len(s), -1)
    result = np.zeros((len(X), columns_of_s.shape[1]))
    row_cuts, column_cuts = grid(len(X), len(Y))

    def accumulate(rows: slice) -> None:
        for columns in column_cuts:
            result[rows] += tile_product(tile(X[rows], Y[columns]), columns_of_s[columns])

    parallel_map(accumulate, row_cuts)
    return result.reshape(len(X), *s.shape[1:])


def exp_in_place(logs: Array) -> Array:
    """Exponentiate, rounding to 0 below 1e-300: underflow would take four times as long."""
    if logs.min() > -690:
        return np.exp(logs, out=logs)
    kept = logs > -690
    np.exp(logs.clip(-690, 0, out=logs), out=logs)
    return np.multiply(logs, kept, out=logs)


def power(base: Array, exponent: int) -> Array:
    """Square and multiply: for small exponents, many times faster than np.power."""
    if exponent < 2:
        return base if exponent else np.ones_like(base)
    result = power(base * base, exponent // 2)
    return np.multiply(result, base, out=result) if exponent % 2 else result
