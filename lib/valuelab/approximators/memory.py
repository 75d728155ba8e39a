"""Keep the examples, and answer a query from those near it (Sutton and Barto, 9.9 and 9.10)."""

import copy
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from valuelab.approximators.eviction import RULES, Merge
from valuelab.approximators.features import bounds, space_of
from valuelab.approximators.fitting import Refit, blocks, distinct, examples, one_each
from valuelab.approximators.kernels import KERNELS, along_a_plane, relevance
from valuelab.problems.protocol import as_states
from valuelab.validation import affordable, positive, whole

_FARTHEST = 1e7  # ranges; much further out, rounding hides which example is nearest


class _Index(NamedTuple):
    points: np.ndarray  # scaled
    weights: np.ndarray
    tree: KDTree | None  # None if all points count
    owners: np.ndarray | None  # each example's point, if those at one point were pooled


class Memory:
    """The mean target of the `k` nearest examples, or with a `bandwidth`, a kernel-weighted mean.

    With a bandwidth all examples count, unless `k` is given too; with neither, k is 5.
    `local="linear"` fits a plane in place of the mean. Distances are in fractions of each
    dimension's range. Beyond `capacity`, `evict` is "oldest", "reservoir" or "merge".
    """

    _index: _Index | None

    def __init__(
        self,
        problem: object,
        k: int | None = None,
        *,
        bandwidth: float | None = None,
        kernel: str | None = None,
        local: str = "mean",
        capacity: int | None = None,
        evict: str = "oldest",
        seed: int | np.random.SeedSequence | np.random.Generator | None = 0,
        low: ArrayLike | None = None,
        high: ArrayLike | None = None,
    ) -> None:
        if kernel is not None and bandwidth is None:
            raise ValueError("A kernel needs a width. Pass bandwidth=, such as 0.1 of the range.")
        self.space = space_of(problem)
        self.low, self.width = bounds(problem, low, high)
        if k is None and bandwidth is None:
            k = 5
        self.k = None if k is None else whole("k", k)
        self.bandwidth = None if bandwidth is None else positive("bandwidth", bandwidth)
        self.kernel = _one_of("kernel", kernel or "gaussian", list(KERNELS))
        self.local = _one_of("local", local, ["mean", "linear"])
        self.capacity = None if capacity is None else whole("capacity", capacity)
        self.evict = _one_of("evict", evict, list(RULES))
        self._seed = np.random.default_rng(seed).integers(2**62)
        self._empty()

    def __repr__(self) -> str:
        names = ["k", "local"]
        names += ["bandwidth", "kernel"] if self.bandwidth else []
        names += ["capacity", "evict"] if self.capacity else []
        settings = ", ".join(f"{name}={getattr(self, name)!r}" for name in names)
        return f"<Memory({settings}): {self.size:,} examples>"

    @property
    def size(self) -> int:
        """How many examples are held."""
        return len(self._rows())

    @property
    def states(self) -> np.ndarray:
        return self._rows()[:, :-2].reshape(self.size, *self.space.shape or ()).copy()

    @property
    def targets(self) -> np.ndarray:
        return self._rows()[:, -2].copy()

    @property
    def weights(self) -> np.ndarray:
        return self._rows()[:, -1].copy()

    @property
    def parameters(self) -> int:
        """How many numbers are stored: states, targets, and weights if they differ."""
        return self._rows().size - (self.size if len(np.unique(self.weights)) == 1 else 0)

    def add(self, states: ArrayLike, targets: ArrayLike, weights: ArrayLike | None = None) -> None:
        """Store one example or several, in this memory. One of weight 0 is left out."""
        rows, shares = examples(self.space, states, weights)
        self._scaled(rows)  # refuses a far-off state before it is stored
        new = np.column_stack([rows, one_each("targets", targets, len(rows)), shares])
        self._waiting.append(new[shares > 0])  # filed in bulk, so that a stream costs little
        self._index = None
        if self.capacity and len(self._waiting) * len(new) > self.capacity:
            self._rows()

    def fit(
        self, states: ArrayLike, targets: ArrayLike, weights: ArrayLike | None = None
    ) -> "Memory":
        """Return a new memory with these settings, which holds only these examples."""
        fitted = copy.copy(self)
        fitted._empty()
        fitted.add(states, targets, weights)
        fitted._rows()
        return fitted

    def predict(self, states: ArrayLike) -> Any:
        """Return a value for one observation, or one for each of several."""
        rows, batch = as_states(self.space, states)
        targets = self._pooled(self._rows()[:, -2])
        values = [_weighted_sum(*block, targets) for block in self._shares(rows)]
        return np.concatenate(values).reshape(batch)[()]

    def refitter(self, states: ArrayLike, queries: ArrayLike) -> Refit:
        """Return `lambda targets: self.fit(states, targets).predict(queries)`, but search once."""
        given, ones = examples(self.space, states, None)
        count = len(given)
        fitted = self.fit(states, np.arange(count))  # the targets tell which examples were kept
        rows, batch = as_states(self.space, queries)
        if fitted.size < count and self.evict == "merge":  # which are joined depends on no target
            offered = np.split(np.column_stack([given, ones, ones]), [fitted.size])
            kept, owners = np.arange(count), Merge(self.width, self._rule.rng).owners(*offered)
        else:
            kept, owners = fitted.targets.astype(int), np.arange(fitted.size)
        reach = min(self.k or count, len(fitted._indexed().points))
        affordable(2 * len(rows) * reach, "This many neighbours", "Pass k=, such as 20.")
        found = list(fitted._shares(rows))

        def refit(targets: ArrayLike) -> np.ndarray:
            totals = np.bincount(owners, one_each("targets", targets, count)[kept])
            pooled = fitted._pooled(totals / fitted.weights)
            return np.concatenate([_weighted_sum(*b, pooled) for b in found]).reshape(batch)

        return refit

    def _empty(self) -> None:
        self._held = np.empty((0, len(self.low) + 2))
        self._waiting: list[np.ndarray] = []
        self._index = None
        self._rule = RULES[self.evict](self.width, np.random.default_rng(self._seed))

    def _rows(self) -> np.ndarray:
        """Return what is held, a row for each example: state, target, weight."""
        if self._waiting:
            rows = np.concatenate([self._held, *self._waiting])
            if self.capacity and len(rows) > self.capacity:
                rows = self._rule.admit(rows[: self.capacity], rows[self.capacity :])
            self._held, self._waiting = rows, []
        return self._held

    def _scaled(self, rows: np.ndarray) -> np.ndarray:
        places = (rows - self.low) / self.width
        if np.abs(places).max(initial=0) > _FARTHEST:
            raise ValueError(
                f"A state lies over {_FARTHEST:,.0f} ranges outside the bounds, too far to compare "
                "distances. Check its units, or pass low= and high= that cover it."
            )
        return places

    def _indexed(self) -> _Index:
        if self._index is None:
            if not self.size:
                raise ValueError(
                    "This memory is empty. Call memory.add(states, targets), or predict with the "
                    "new memory that memory.fit(states, targets) returns."
                )
            points, weights = self._scaled(self._rows()[:, :-2]), self.weights
            if self.k and self.k < self.size:
                self._index = _Index(points, weights, KDTree(points), None)
            else:  # all examples count, so those at one point may as well be one
                points, owners = distinct(points)
                self._index = _Index(points, np.bincount(owners, weights), None, owners)
        return self._index

    def _pooled(self, targets: np.ndarray) -> np.ndarray:
        _, weights, _, owners = self._indexed()
        return targets if owners is None else np.bincount(owners, self.weights * targets) / weights

    def _shares(self, rows: np.ndarray) -> Iterator[tuple[Any, np.ndarray]]:
        """Yield, for a block of queries at a time, their neighbours and how much each counts."""
        points, weights, tree, _ = self._indexed()
        reach = self.k if tree and self.k else len(points)
        for queries in blocks(self._scaled(rows), 4 * reach * len(self.low)):
            if tree:
                distances, which = (a.reshape(-1, reach) for a in tree.query(queries, reach))
            else:
                distances, which = cdist(queries, points), slice(None)
            if self.bandwidth:
                shares = relevance(self.kernel, distances / self.bandwidth) * weights[which]
            else:
                shares = np.ones_like(distances) * weights[which]
            shares /= shares.sum(axis=1, keepdims=True)
            if self.local == "linear":
                shares = along_a_plane(shares, points[which] - queries[:, None])
            yield which, shares


def _weighted_sum(which: Any, shares: np.ndarray, targets: np.ndarray) -> np.ndarray:
    return np.einsum("...i,...i->...", shares, targets[which])


def _one_of(name: str, value: str, choices: list[str]) -> str:
    if value not in choices:
        raise ValueError(f"{name} is {value!r}. Choose one of {', '.join(map(repr, choices))}.")
    return value
