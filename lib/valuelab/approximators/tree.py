"""Regression trees: cut the states into boxes, and predict the mean target in each.

A tree has no gradient, so it learns from batches only.
Extra trees: Geurts, Ernst and Wehenkel (2006).
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Discrete
from numpy.typing import ArrayLike
from sklearn import config_context
from sklearn.tree import DecisionTreeRegressor, ExtraTreeRegressor

from valuelab.approximators.features import space_of
from valuelab.approximators.fitting import examples, one_each
from valuelab.problems.protocol import as_states
from valuelab.validation import whole


class Tree:
    """One tree with the best cuts, or with `trees=`, the mean of that many with random cuts.

    A tree grows until it has `leaves` leaves, or until no cut leaves `min_leaf` examples a side.
    """

    def __init__(
        self,
        problem: object,
        leaves: int | None = None,
        *,
        trees: int | None = None,
        min_leaf: int = 1,
        seed: int | np.random.SeedSequence | np.random.Generator | None = 0,
    ) -> None:
        self.space, self.min_leaf = space_of(problem), whole("min_leaf", min_leaf)
        self.leaves = None if leaves is None else whole("leaves", leaves)
        self.trees = None if trees is None else whole("trees", trees)
        first = int(np.random.default_rng(seed).integers(2**31))
        self._seeds = [first]
        if self.trees:  # the seeds that ExtraTreesRegressor(random_state=first) gives its trees
            self._seeds = np.random.RandomState(first).randint(2**31 - 1, size=self.trees).tolist()

    def __repr__(self) -> str:
        return f"<Tree(leaves={self.leaves}, trees={self.trees}, min_leaf={self.min_leaf})>"

    def fit(
        self, states: ArrayLike, targets: ArrayLike, weights: ArrayLike | None = None
    ) -> "FittedTree":
        """Return a newly grown tree, or forest."""
        rows, shares = examples(self.space, states, weights)
        wanted = one_each("targets", targets, len(rows))
        # scikit-learn overlooks differences below about 1e-7, so both sides are brought to size 1.
        low, width = rows.min(axis=0), _unit(np.ptp(rows, axis=0))
        unit = float(_unit(np.ptp(wanted)))
        settings = {
            "max_leaf_nodes": self.leaves and max(min(self.leaves, len(rows)), 2),
            "min_samples_split": len(rows) + 1 if self.leaves == 1 else 2,
            "min_samples_leaf": self.min_leaf,
        }
        # These are ExtraTreesRegressor's trees, without its checks of every argument at every fit.
        kind = ExtraTreeRegressor if self.trees else DecisionTreeRegressor
        places = ((rows - low) / width).astype(np.float32)
        given = places, wanted / unit, None if weights is None else shares
        with config_context(skip_parameter_validation=True):
            grown = [
                kind(random_state=s, **settings).fit(*given, check_input=False) for s in self._seeds
            ]
        return FittedTree(self.space, grown, low, width, unit)


@dataclass(frozen=True, eq=False)
class FittedTree:
    """A grown tree or forest. `trees` are scikit-learn's, and work in scaled units."""

    space: Box | Discrete
    trees: list
    low: np.ndarray
    width: np.ndarray
    unit: float

    def __repr__(self) -> str:
        return f"<fitted Tree: {self.leaves:,} leaves, {self.parameters:,} parameters>"

    @property
    def leaves(self) -> int:
        return sum(int(tree.get_n_leaves()) for tree in self.trees)

    @property
    def parameters(self) -> int:
        """A value for each leaf; a dimension and a threshold for each cut."""
        return self.leaves + 2 * (self.leaves - len(self.trees))

    def predict(self, states: ArrayLike) -> Any:
        """Return a value for one observation, or one for each of several."""
        rows, batch = as_states(self.space, states)
        places = np.clip((rows - self.low) / self.width, 0, 1).astype(np.float32)  # cuts are inside
        total = sum(tree.predict(places, check_input=False) for tree in self.trees)
        return np.reshape(self.unit * (total / len(self.trees)), batch)[()]


def _unit(spread: Any) -> Any:
    """The next power of 2 above: dividing by it adds no rounding."""
    return np.ldexp(1.0, np.frexp(spread)[1])
