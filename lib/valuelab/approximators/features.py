"""What all linear features share: a box to scale states by, and x(s) as an array."""

from functools import cached_property
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium.spaces import Box, Discrete, Space
from numpy.typing import ArrayLike

from valuelab.approximators.fitting import Refit
from valuelab.approximators.linear import Linear
from valuelab.compiling import compilable, jitable, run
from valuelab.problems.protocol import State, as_states, dimensions, limits, observations
from valuelab.validation import affordable, whole

if TYPE_CHECKING:
    from valuelab.approximators.regression import FittedLinear, LeastSquares

_LARGEST_LOOKUP = 10_000_000  # entries


class Features:
    """A map from a state to x(s): `size` numbers, of which at most `active` are not zero."""

    size: int
    active: int
    binary = False  # is every feature either 0 or 1?
    shown: tuple[str, ...] = ()  # the attributes that repr lists

    def __init__(self, problem: object) -> None:
        self.space = space_of(problem)

    def __repr__(self) -> str:
        settings = [f"{name}={_briefly(getattr(self, name))}" for name in self.shown]
        counts = f"{self.size:,} features, {self.active:,} active"
        return f"<{type(self).__name__}({', '.join(settings)}): {counts}>"

    def encode(self, state: State, indices: np.ndarray, values: np.ndarray) -> None:
        """Write which features are active, and their values. Every index is below `size`."""
        raise NotImplementedError

    def __call__(self, observation: ArrayLike) -> np.ndarray:
        """Return x(s) in full: a vector for one observation, a row each for several."""
        states, batch = as_states(self.space, observation)
        affordable(len(states) * self.size, "This feature matrix", "Pass fewer observations.")
        indices, values = self.encode_all(states)
        if batch:
            indices += self.size * np.arange(len(states))[:, None]
        x = np.bincount(indices.ravel(), values.ravel(), len(states) * self.size)
        return x.reshape(*batch, self.size)

    def encode_all(self, states: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the active features' indices and values, with a row for each row of `states`."""
        shape = len(states), self.active
        affordable(2 * shape[0] * shape[1], "This feature matrix", "Use fewer states or features.")
        indices, values = np.empty(shape, np.int64), np.empty(shape)
        run(_encode_all, self, np.ascontiguousarray(states, dtype=float), indices, values)
        return indices, values

    def fit(
        self,
        states: ArrayLike,
        targets: ArrayLike,
        weights: ArrayLike | None = None,
        *,
        ridge: float = 0.0,
    ) -> "FittedLinear":
        """Return the least-squares fit, in which each example counts by its entry of `weights`."""
        return self._least_squares(states, weights, ridge).fit(targets)

    def refitter(self, states: ArrayLike, queries: ArrayLike, *, ridge: float = 0.0) -> Refit:
        """Return `lambda targets: self.fit(states, targets).predict(queries)`, but factor once."""
        return self._least_squares(states, None, ridge).refitter(queries)

    def _least_squares(
        self, states: ArrayLike, weights: ArrayLike | None, ridge: float
    ) -> "LeastSquares":
        from valuelab.approximators.regression import LeastSquares  # scipy is slow to import

        return LeastSquares(self, states, weights, ridge)

    def value_function(self, outputs: int) -> Linear:
        affordable(outputs * self.size, "This weight vector", "Use fewer features.")
        return Linear(self._encoder or self, outputs)

    @cached_property
    def _encoder(self) -> "Lookup | None":
        # With few states, looking x(s) up is faster, and one compiled learner serves all features.
        if not isinstance(self.space, Discrete) or self.space.n * self.active > _LARGEST_LOOKUP:
            return None
        states = self.space.start + np.arange(self.space.n, dtype=float)[:, None]
        return Lookup(*self.encode_all(states), self.size, int(self.space.start))


@compilable
class Lookup:
    """The features of every state of a finite problem, worked out beforehand."""

    all_indices: np.ndarray
    all_values: np.ndarray
    first: int

    def __init__(self, indices: np.ndarray, values: np.ndarray, size: int, first: int) -> None:
        self.all_indices, self.all_values, self.first = indices, values, first
        self.size, self.active = size, indices.shape[1]

    def encode(self, state: State, indices: np.ndarray, values: np.ndarray) -> None:
        row = int(min(max(state[0] - self.first, 0), len(self.all_indices) - 1))
        for k in range(len(indices)):
            indices[k], values[k] = self.all_indices[row, k], self.all_values[row, k]


@jitable
def _encode_all(features: Any, states: np.ndarray, indices: np.ndarray, values: np.ndarray) -> None:
    for row in range(len(states)):
        features.encode(states[row], indices[row], values[row])


@jitable
def scaled(number: float, low: float, width: float) -> float:
    """Place a coordinate between 0 and 1. Beyond the bounds, it counts as the nearest bound."""
    share = (number - low) / width
    return min(share, 1.0) if share > 0 else 0.0


def space_of(problem: object) -> Box | Discrete:
    """Return the observations of a problem, or a gymnasium space that stands in for one."""
    if isinstance(problem, Space):
        problem = SimpleNamespace(observation_space=problem)
    return observations(problem)


def _briefly(setting: object) -> object:
    numbers = np.ravel(setting).tolist()  # type: ignore[call-overload]
    return numbers[0] if len(set(numbers)) == 1 else numbers


def bounds(
    problem: object, low: ArrayLike | None, high: ArrayLike | None
) -> tuple[np.ndarray, np.ndarray]:
    """Return the low corner and the widths of the box that features cover."""
    space = space_of(problem)
    if isinstance(space, Discrete):
        usual: tuple = space.start, space.start + max(int(space.n) - 1, 1)
    else:
        usual = limits(space)
    lows = each_dimension("low", usual[0] if low is None else low, dimensions(space))
    highs = each_dimension("high", usual[1] if high is None else high, dimensions(space))
    if unbounded := np.flatnonzero(~(np.maximum(abs(lows), abs(highs)) < 1e30)).tolist():
        raise ValueError(
            f"Observations are unbounded in the dimensions {unbounded}, and features need a range "
            f"to cover. Pass low=[...] and high=[...], each with {len(lows)} finite numbers."
        )
    if (lows >= highs).any():
        raise ValueError(f"low is {lows} and high is {highs}. Make each low less than its high.")
    return lows, highs - lows


def each_dimension(name: str, value: ArrayLike, count: int) -> np.ndarray:
    """Accept one number for all dimensions, or one for each."""
    numbers = np.array(value, dtype=float).ravel()
    if len(numbers) not in (1, count):
        raise ValueError(
            f"{name} has {len(numbers)} numbers. Give one, or one for each of {count} dimensions."
        )
    return np.resize(numbers, count)


def divisions(name: str, value: ArrayLike, count: int) -> np.ndarray:
    """Accept one whole number for all dimensions, or one for each."""
    return np.array([whole(name, n) for n in each_dimension(name, value, count).tolist()], np.int64)
