"""What a kernel is, and how kernels combine: sums, products, multiples and choices of columns."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from numbers import Real
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import khatri_rao

from .._numerics import tiles
from .._numerics.validation import (
    Array,
    Points,
    as_floats,
    as_nonnegative,
    as_objects,
    as_points,
    as_positions,
    require_same_columns,
)

# Maps a matrix of weights W to sum(W * dK / d log p), for each parameter p in turn.
Slopes = Callable[[Array], list[float]]
Leaf = tuple["Kernel", Any]  # with the index of the columns that it sees

MOST_FEATURES = 1000


def _format(value: object) -> str:
    if isinstance(value, tuple) and len(value) > 1:
        return f"({', '.join(map(_format, value))})"
    return f"{value:.6g}" if isinstance(value, float) else repr(value)


class Kernel(ABC):
    r""":math:`k(x, y) = \langle \psi(x), \psi(y) \rangle`, for points of any kind.

    To make your own, subclass this and define `evaluate`. Kernels combine as ``k1 + k2``,
    ``k1 * k2`` and ``c * k``, and `on` shows a kernel only some columns.

    Examples
    --------
    >>> class SharedLetters(Kernel):
    ...     def evaluate(self, X, Y):
    ...         return [[len(set(x) & set(y)) for y in Y] for x in X]
    >>> (2 * SharedLetters())(["dual", "primal"])
    array([[ 8.,  4.],
           [ 4., 12.]])
    """

    __array_ufunc__ = None  # so that np.float64(2) * kernel is a kernel
    tunable_fields: ClassVar[tuple[str, ...]] = ()

    @abstractmethod
    def evaluate(self, X: Points, Y: Points) -> ArrayLike:
        """Return the matrix of k(x, y) for x in X and y in Y.

        Numeric points arrive as the rows of float arrays, and others as 1-d arrays of objects.
        A large matrix is asked for in pieces, from several threads at once.
        """

    def __call__(self, X: Any, Y: Any = None) -> Array:
        """Return the matrix of k(x, y) for x in X and y in Y, which defaults to X."""
        X = self.read_points("X", X)
        if Y is None and self.is_proved_psd():
            return tiles.symmetric_matrix(self.tile_values, X, mirror=True)
        return tiles.matrix(self.tile_values, X, X if Y is None else self.read_like(X, "Y", Y))

    def diag(self, X: Any) -> Array:
        """Return k(x, x) for each x in X, without forming the matrix."""
        return self.diagonal_values(self.read_points("X", X))

    def on(self, columns: int | Sequence[int]) -> Kernel:
        """Return the kernel that sees only these columns of the points, counted from 0.

        Examples
        --------
        >>> from kernels_lib import Gaussian, Linear
        >>> k = Gaussian(2).on([0, 1]) + Linear().on(2)
        >>> k([[0, 0, 3]], [[0, 0, 5]])
        array([[16.]])
        """
        return OnColumns(self, as_positions("columns", columns))

    def __add__(self, other: Kernel | float) -> Kernel:
        return Sum.of(self, other)

    def __radd__(self, other: float) -> Kernel:
        return self if other == 0 else Sum.of(other, self)

    def __mul__(self, other: Kernel | float) -> Kernel:
        return Product.of(self, other)

    def __rmul__(self, other: float) -> Kernel:
        return Product.of(other, self)

    def __repr__(self) -> str:
        fields = (f"{k}={_format(v)}" for k, v in vars(self).items() if not k.startswith("_"))
        return f"{type(self).__name__}({', '.join(fields)})"

    # The rest is what a fit asks of a kernel. These defaults serve a reader's own, and the
    # names are long so as not to clash with the reader's.

    def read_points(self, name: str, X: Any) -> Points:
        """Validate the argument `name`. The methods below take points that have been read."""
        return as_objects(name, X)

    def read_like(self, known: Points, name: str, X: Any) -> Points:
        if known.dtype == object:  # sequences stay objects, even if these happen to be equally long
            return as_objects(name, X, or_numbers=False)
        points = self.read_points(name, X)
        require_same_columns(name, points, known)
        return points

    def tile_values(self, X: Points, Y: Points) -> Array:
        """Return a piece of the kernel matrix as a new array, which the caller may overwrite."""
        name = f"{type(self).__name__}.evaluate(X, Y)"
        values = as_floats(name, self.evaluate(X.copy(), Y.copy()))
        if values.shape != (len(X), len(Y)):
            raise ValueError(f"{name} has shape {values.shape}, not {(len(X), len(Y))}")
        return values.copy()

    def tile_logs(self, X: Points, Y: Points) -> Array | None:
        """Return the logarithms of those values, if they can be had without underflow."""
        return None

    def tile_slopes(self, X: Points, Y: Points) -> tuple[Array, Slopes]:
        """Return those values, and their derivatives in the `tunable_fields`."""
        return self.tile_values(X, Y), lambda weights: []

    def diagonal_values(self, X: Points) -> Array:
        pieces = (self.tile_values(X[rows], X[rows]) for rows in tiles.blocks(len(X), 8))
        return np.concatenate([K.diagonal() for K in pieces])

    def explicit_features(self, X: Points) -> Array | None:
        """Return Psi with Psi.T Psi = K, if the kernel has at most MOST_FEATURES features."""
        return None

    def term_heights(self, X: Points) -> Array:
        """Return the size of each term, when the kernel is multiplied out."""
        return np.array([self.diagonal_values(X).max()])

    def leaf_kernels(self) -> list[Leaf]:
        """List the kernels that this one is built from, in the order in which they print."""
        return [(self, slice(None))]

    def with_leaf_kernels(self, leaves: Iterator[Kernel]) -> Kernel:
        return next(leaves)

    def is_proved_psd(self) -> bool:
        return all(isinstance(leaf, BuiltIn) for leaf, _ in self.leaf_kernels())


class BuiltIn(Kernel):
    """A kernel that the book proves to be positive semi-definite, so that no fit tests it."""

    def __init_subclass__(cls) -> None:
        if {"evaluate", "__call__"} & vars(cls).keys():  # fits would ignore the change
            raise TypeError("subclass Kernel, and call the built-in kernel from your evaluate")

    def evaluate(self, X: Points, Y: Points) -> Array:
        return self(X, Y)


@dataclass(frozen=True, repr=False)
class Constant(BuiltIn):
    r""":math:`k(x, y) = c`, on points of any kind.

    Parameters
    ----------
    value : float
        The constant :math:`c \ge 0`. The kernel ``c * k`` is ``Constant(c) * k``.

    Examples
    --------
    >>> Constant(2)([0, 1], [5])
    array([[2.],
           [2.]])
    """

    value: float = 1.0
    tunable_fields = ("value",)

    def __post_init__(self) -> None:
        name = "the constant value or multiple of a kernel"
        vars(self).update(value=as_nonnegative(name, self.value))

    def tile_values(self, X: Points, Y: Points) -> Array:
        return np.full((len(X), len(Y)), self.value)

    def tile_logs(self, X: Points, Y: Points) -> Array:
        return np.full((len(X), len(Y)), np.log(self.value) if self.value else -np.inf)

    def tile_slopes(self, X: Points, Y: Points) -> tuple[Array, Slopes]:
        values = np.broadcast_to(self.value, (len(X), len(Y)))
        return values, lambda weights: [self.value * weights.sum()]

    def diagonal_values(self, X: Points) -> Array:
        return np.full(len(X), self.value)

    def explicit_features(self, X: Points) -> Array:
        return np.full((1, len(X)), np.sqrt(self.value))


@dataclass(frozen=True, repr=False)
class Combination(BuiltIn):
    """Kernels joined entry by entry."""

    parts: tuple[Kernel, ...]
    join: ClassVar[np.ufunc]
    join_logs: ClassVar[np.ufunc]

    @classmethod
    def of(cls, *operands: Kernel | float) -> Kernel:
        parts: list[Kernel] = []
        for operand in operands:
            if not isinstance(operand, Kernel | Real):
                raise TypeError(f"a kernel combines with kernels and numbers, not {operand!r}")
            kernel = operand if isinstance(operand, Kernel) else Constant(operand)
            parts += kernel.parts if isinstance(kernel, cls) else [kernel]
        return cls(tuple(parts))

    def read_points(self, name: str, X: Any) -> Points:
        # A Constant accepts anything, so a choosier part should be the first to see the input.
        for part in sorted(self.parts, key=lambda k: type(k).read_points is Kernel.read_points):
            X = part.read_points(name, X)
        return np.asarray(X)

    def tile_values(self, X: Points, Y: Points) -> Array:
        values = (part.tile_values(X, Y) for part in self.parts)
        return reduce(lambda total, K: self.join(total, K, out=total), values)

    def tile_logs(self, X: Points, Y: Points) -> Array | None:
        logs = [log for part in self.parts if (log := part.tile_logs(X, Y)) is not None]
        return reduce(self.join_logs, logs) if len(logs) == len(self.parts) else None

    def tile_slopes(self, X: Points, Y: Points) -> tuple[Array, Slopes]:
        values, of_parts = zip(*(part.tile_slopes(X, Y) for part in self.parts), strict=True)

        def slopes(weights: Array) -> list[float]:
            found = []
            for i, of_part in enumerate(of_parts):
                # By the product rule, the other factors join the weights.
                others = values[:i] + values[i + 1 :] if isinstance(self, Product) else ()
                found += of_part(reduce(np.multiply, others, weights))
            return found

        return reduce(self.join, values), slopes

    def diagonal_values(self, X: Points) -> Array:
        return reduce(self.join, [part.diagonal_values(X) for part in self.parts])

    def explicit_features(self, X: Points) -> Array | None:
        each = [Psi for part in self.parts if (Psi := part.explicit_features(X)) is not None]
        if len(each) < len(self.parts) or self.join.reduce(list(map(len, each))) > MOST_FEATURES:
            return None
        return reduce(khatri_rao, each) if isinstance(self, Product) else np.vstack(each)

    def term_heights(self, X: Points) -> Array:
        each = [part.term_heights(X) for part in self.parts]
        if isinstance(self, Product):
            return np.ravel(reduce(np.multiply.outer, each))
        return np.concatenate(each, axis=None)

    def leaf_kernels(self) -> list[Leaf]:
        return [leaf for part in self.parts for leaf in part.leaf_kernels()]

    def with_leaf_kernels(self, leaves: Iterator[Kernel]) -> Kernel:
        return replace(self, parts=tuple(part.with_leaf_kernels(leaves) for part in self.parts))


class Sum(Combination):
    """k1 + k2 + ..., with the terms in `parts`."""

    join, join_logs = np.add, np.logaddexp

    def __repr__(self) -> str:
        return " + ".join(map(repr, self.parts))


class Product(Combination):
    """k1 * k2 * ..., with the factors in `parts`."""

    join, join_logs = np.multiply, np.add

    def __repr__(self) -> str:
        def factor(kernel: Kernel) -> str:
            if isinstance(kernel, Constant):
                return _format(kernel.value)
            return f"({kernel!r})" if isinstance(kernel, Sum) else repr(kernel)

        return " * ".join(map(factor, self.parts))


@dataclass(frozen=True, repr=False)
class OnColumns(BuiltIn):
    """kernel(x[columns], y[columns])."""

    kernel: Kernel
    columns: tuple[int, ...]

    def read_points(self, name: str, X: Any) -> Points:
        points = as_points(name, X)
        if not -points.shape[1] <= min(self.columns) <= max(self.columns) < points.shape[1]:
            raise ValueError(f"{name} has {points.shape[1]} columns, too few for {self!r}")
        self.kernel.read_points(f"{name}[:, {list(self.columns)}]", points[:, self.columns])
        return points

    def tile_values(self, X: Points, Y: Points) -> Array:
        return self.kernel.tile_values(X[:, self.columns], Y[:, self.columns])

    def tile_logs(self, X: Points, Y: Points) -> Array | None:
        return self.kernel.tile_logs(X[:, self.columns], Y[:, self.columns])

    def tile_slopes(self, X: Points, Y: Points) -> tuple[Array, Slopes]:
        return self.kernel.tile_slopes(X[:, self.columns], Y[:, self.columns])

    def diagonal_values(self, X: Points) -> Array:
        return self.kernel.diagonal_values(X[:, self.columns])

    def explicit_features(self, X: Points) -> Array | None:
        return self.kernel.explicit_features(X[:, self.columns])

    def term_heights(self, X: Points) -> Array:
        return self.kernel.term_heights(X[:, self.columns])

    def leaf_kernels(self) -> list[Leaf]:
        return [(leaf, np.array(self.columns)[seen]) for leaf, seen in self.kernel.leaf_kernels()]

    def with_leaf_kernels(self, leaves: Iterator[Kernel]) -> Kernel:
        return replace(self, kernel=self.kernel.with_leaf_kernels(leaves))

    def __repr__(self) -> str:
        inner = f"({self.kernel!r})" if isinstance(self.kernel, Combination) else repr(self.kernel)
        return f"{inner}.on({list(self.columns) if self.columns[1:] else self.columns[0]})"
