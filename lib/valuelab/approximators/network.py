"""A multi-layer network, for the learners or for fitting to examples."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Literal

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import ArrayLike

from valuelab.approximators.features import bounds, space_of
from valuelab.approximators.fitting import examples, one_each
from valuelab.approximators.network_fit import FittedNetwork, fit_layers
from valuelab.approximators.network_layers import ACTIVATIONS, Layers
from valuelab.approximators.optimisers import Method
from valuelab.problems.protocol import limits
from valuelab.schedules import StepSize
from valuelab.validation import affordable, whole

_LAYOUTS = ("state", "state-action")


class Network:
    """Fully connected layers, with as many units as `hidden` lists, and a linear output.

    The layout "state" is s → a value for each action; "state-action" is (s, a) → one value.
    Inputs are scaled so that `low` becomes −1 and `high` 1, and are never clipped. If neither is
    given, the problem's bounds are used, and an unbounded coordinate goes in as it is.
    """

    def __init__(
        self,
        problem: object,
        hidden: int | Sequence[int] = (32,),
        *,
        activation: Literal["relu", "tanh", "sigmoid"] = "relu",
        layout: Literal["state", "state-action"] = "state",
        low: ArrayLike | None = None,
        high: ArrayLike | None = None,
    ) -> None:
        self.space = space = space_of(problem)
        if activation not in ACTIVATIONS:
            raise ValueError(f"activation is {activation!r}. Choose one of {ACTIVATIONS}.")
        if layout not in _LAYOUTS:
            raise ValueError(
                f"layout is {layout!r}. Choose 'state' (s → a value for each action) or "
                "'state-action' ((s, a) → one value)."
            )
        if isinstance(space, Box) and low is None and high is None:
            lows, highs = limits(space)
            bounded = np.isfinite(lows) & np.isfinite(highs) & (lows < highs)
            low, high = np.where(bounded, lows, -1), np.where(bounded, highs, 1)
        corner, width = bounds(problem, low, high)
        self.centre, self.radius = corner + width / 2, width / 2
        self.hidden = tuple(whole("hidden", n) for n in np.ravel(np.array(hidden, object)))
        self.activation, self.layout = activation, layout
        self.size = self.value_function(1).size  # the number of weights in v̂

    def value_function(self, outputs: int) -> Layers:
        widths = [len(self.centre), *self.hidden, outputs]
        if self.layout == "state-action" and outputs > 1:
            widths[0], widths[-1] = widths[0] + outputs, 1
        size = sum((n + 1) * m for n, m in pairwise(widths))
        affordable(8 * size, "Training this network", "Use fewer hidden units.")
        return Layers(self.centre, self.radius, widths, self.activation, outputs)

    def fit(
        self,
        states: ArrayLike,
        targets: ArrayLike,
        weights: ArrayLike | None = None,
        *,
        optimiser: Method = "adam",
        alpha: StepSize | None = None,
        updates: int = 2000,
        batch_size: int = 32,
        seed: int | np.random.SeedSequence | np.random.Generator | None = 0,
    ) -> FittedNetwork:
        """Return a new network, trained on mini-batches drawn in proportion to `weights`.

        Unless it is given, α falls in a straight line to 0: from 0.03 for Adam, and for SGD from
        2 / the number of units, or 0.1 if that is less.
        """
        rows, shares = examples(self.space, states, weights)
        wanted = one_each("targets", targets, len(rows))
        q, rng = self.value_function(1), np.random.default_rng(seed)
        learned = fit_layers(q, rows, wanted, shares, optimiser, alpha, updates, batch_size, rng)
        return FittedNetwork(self.space, q, *learned)

    def __repr__(self) -> str:
        return f"Network({self.hidden}, {self.activation}, {self.layout})"
