"""What a full memory does with new examples. An example is a row: state, target, weight.

Each rule gives the same result whether examples arrive one by one or together.
"""

import numpy as np
from scipy.spatial import KDTree

from valuelab.approximators.fitting import blocks
from valuelab.compiling import jitable, run

_STALE = -1.0


class Rule:
    """Knows the `width` of each dimension's range, and has random numbers to draw on."""

    def __init__(self, width: np.ndarray, rng: np.random.Generator) -> None:
        self.width, self.rng = width, rng

    def admit(self, held: np.ndarray, new: np.ndarray) -> np.ndarray:
        """Return as many rows as are `held`, once those that are `new` have been offered."""
        raise NotImplementedError


class Oldest(Rule):
    """Forget the oldest example: the memory follows a target that drifts."""

    def admit(self, held: np.ndarray, new: np.ndarray) -> np.ndarray:
        return np.concatenate([held, new])[len(new) :].copy()


class Reservoir(Rule):
    """The n-th example replaces a random one with the chance capacity / n (Vitter, 1985).

    Every example so far is then equally likely to be held.
    """

    offered = 0  # since the memory became full

    def admit(self, held: np.ndarray, new: np.ndarray) -> np.ndarray:
        n = len(held) + self.offered + np.arange(1, len(new) + 1)
        slots = (self.rng.random(len(new)) * n).astype(int)
        self.offered += len(new)
        held = held.copy()
        for row in np.flatnonzero(slots < len(held)):
            held[slots[row]] = new[row]
        return held


class Merge(Rule):
    """The two closest examples become one, at their weighted mean and with both their weights."""

    pairs: tuple[np.ndarray, np.ndarray] | None = None  # each row's neighbour, and squared gap

    def admit(self, held: np.ndarray, new: np.ndarray) -> np.ndarray:
        return self._merged(held, new)[0]

    def owners(self, held: np.ndarray, new: np.ndarray) -> np.ndarray:
        """Admit `new`, and return the row in which each example ends up, the `held` ones first."""
        owner, arrivals = list(range(len(held) + 1)), []
        for a, b in reversed(self._merged(held, new)[1].tolist()):  # undo one merge at a time
            owner[-1] = owner[b]
            owner[b] = owner[a]
            arrivals.append(owner[-1])
        return np.array(owner[:-1] + arrivals[::-1])

    def _merged(self, held: np.ndarray, new: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the rows that are left, and the two that were joined at each arrival."""
        rows = np.concatenate([held, new[:1]])  # the last row is where newcomers arrive
        if self.pairs is None:
            places = rows[:, :-2] / self.width
            gaps, two = KDTree(places).query(places, k=2)
            itself = two[:, 1] == np.arange(len(rows))  # a duplicate may have come first
            self.pairs = np.where(itself, two[:, 0], two[:, 1]).astype(np.int64), gaps[:, 1] ** 2
        neighbour, gap = (part.copy() for part in self.pairs)  # an interruption changes nothing
        joined = np.empty((len(new), 2), np.int64)
        for block, log in zip(blocks(new, len(rows)), blocks(joined, len(rows)), strict=True):
            run(_merge, rows, block, self.width, neighbour, gap, log)
        self.pairs = neighbour, gap
        return rows[:-1], joined


@jitable
def _merge(
    rows: np.ndarray,
    new: np.ndarray,
    width: np.ndarray,
    neighbour: np.ndarray,
    gap: np.ndarray,
    joined: np.ndarray,
) -> None:
    # Of any two rows, the one that looked last has seen the other. So the least gap is the true
    # one, and a row needs to look again only when it or its neighbour has changed.
    last, columns = len(rows) - 1, rows.shape[1]
    for arrival in range(len(new)):
        for c in range(columns):
            rows[last, c] = new[arrival, c]
        gap[last], closest = _STALE, 0
        for i in range(len(rows)):
            if gap[i] == _STALE:
                neighbour[i], gap[i] = _nearest(rows, i, width)
            if gap[i] < gap[closest]:
                closest = i
        a, b = min(closest, neighbour[closest]), max(closest, neighbour[closest])
        joined[arrival, 0], joined[arrival, 1] = a, b
        rows[a, -1] += rows[b, -1]
        for c in range(columns - 1):
            rows[a, c] += (rows[b, c] - rows[a, c]) * rows[b, -1] / rows[a, -1]
        for c in range(columns):
            rows[b, c] = rows[last, c]
        for i in range(last):
            if i in (a, b) or neighbour[i] in (a, b, last):
                gap[i] = _STALE


@jitable
def _nearest(rows: np.ndarray, i: int, width: np.ndarray) -> tuple[int, float]:
    best, least = 0, np.inf
    for j in range(len(rows)):
        squared = 0.0
        for d in range(len(width)):
            squared += ((rows[i, d] - rows[j, d]) / width[d]) ** 2
        if squared < least and j != i:
            best, least = j, squared
    return best, least


RULES = {"oldest": Oldest, "reservoir": Reservoir, "merge": Merge}
