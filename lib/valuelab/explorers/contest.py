"""A contest of approximators: the same noisy examples, and the same number of parameters."""

from collections.abc import Callable

import numpy as np
from gymnasium.spaces import Discrete

import valuelab as vl
from valuelab.approximators.fitting import Model
from valuelab.validation import whole

SPACE = Discrete(200)
STATES = np.arange(200)

# True values, as functions of the state scaled to [0, 1]. Each stays between −1 and 1.
TARGETS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "slope": lambda s: 1.8 * s - 0.9,
    "waves": lambda s: 0.9 * np.sin(4 * np.pi * s**1.5),
    "cliffs": lambda s: np.select([s < 0.29, s < 0.62], [-0.7, 0.8], -0.2),
    "no pattern": lambda s: np.random.default_rng(0).uniform(-1, 1, len(s)),
}

# Each makes a model from a budget d and a seed. None is made until needed: a tree loads sklearn.
KINDS: dict[str, Callable[[int, int], Model]] = {
    "table": lambda d, seed: vl.Table(SPACE),
    "aggregation": lambda d, seed: vl.Aggregation(SPACE, groups=d),
    "polynomial": lambda d, seed: vl.Polynomial(SPACE, order=d - 1),
    "Fourier": lambda d, seed: vl.Fourier(SPACE, order=d - 1),
    "radial": lambda d, seed: vl.RadialBasis(SPACE, centres=d),
    "tiles": lambda d, seed: vl.TileCoding(SPACE, n := min(d // 3, 4), tiles=d // n - 1),
    "tree": lambda d, seed: vl.Tree(SPACE, leaves=(d + 2) // 3, seed=seed),  # two numbers a cut
    "network": lambda d, seed: vl.Network(SPACE, hidden=(d - 1) // 3, activation="tanh"),
}


def contestants(budget: int, seed: int = 0) -> dict[str, Model]:
    """Return models with at most `budget` parameters each, after the table with its 200."""
    budget = whole("budget", budget, least=4)
    return {name: make(budget, seed) for name, make in KINDS.items()}


class Contest:
    """Examples at random `states`, whose `targets` are the `truth` plus Gaussian noise."""

    def __init__(
        self, target: str = "waves", examples: int = 200, noise: float = 0.3, seed: int = 0
    ) -> None:
        if target not in TARGETS:
            raise ValueError(f"target is {target!r}. Choose from {', '.join(TARGETS)}.")
        self.truth = TARGETS[target](STATES / STATES[-1])
        where, jitter = np.random.default_rng(seed).spawn(2)  # so more examples extend fewer
        self.states = where.choice(STATES, whole("examples", examples))
        self.targets = self.truth[self.states] + jitter.normal(0, noise, len(self.states))

    def predict(self, model: Model) -> np.ndarray:
        """Fit a model to the examples, and return its value for each of `STATES`."""
        return model.fit(self.states, self.targets).predict(STATES)

    def error(self, values: np.ndarray) -> float:
        """Return the root mean squared distance from the truth, over all states."""
        return float(np.sqrt(np.mean((values - self.truth) ** 2)))

    def errors(self, models: dict[str, Model]) -> dict[str, float]:
        """Return each model's error."""
        return {name: self.error(self.predict(model)) for name, model in models.items()}
