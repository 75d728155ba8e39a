"""The polynomial basis: x_c(s) = Π_j s̃_j ^ c_j, with s scaled to s̃ in [0, 1].

Sutton and Barto, Section 9.5.1.
"""

import numpy as np
from numpy.typing import ArrayLike

from valuelab.approximators.features import Features, bounds, scaled
from valuelab.compiling import compilable
from valuelab.problems.protocol import State
from valuelab.validation import affordable, whole


@compilable
class Polynomial(Features):
    """A product of powers for each vector c of whole numbers from 0 to `order`.

    The last dimension's power changes fastest: order 1 in two dimensions gives 1, s̃₂, s̃₁, s̃₁s̃₂.
    """

    low: np.ndarray
    width: np.ndarray
    order: int
    active: int
    shown = ("order",)

    def __init__(
        self,
        problem: object,
        order: int = 3,
        *,
        low: ArrayLike | None = None,
        high: ArrayLike | None = None,
    ) -> None:
        super().__init__(problem)
        self.low, self.width = bounds(problem, low, high)
        self.order = whole("order", order, least=0)
        self.size = self.active = (self.order + 1) ** len(self.low)
        affordable(3 * self.size, "This polynomial basis", "Use a lower order.")

    def encode(self, state: State, indices: np.ndarray, values: np.ndarray) -> None:
        indices[0], values[0], known = 0, 1.0, 1
        for d in range(len(state) - 1, -1, -1):
            s = scaled(state[d], self.low[d], self.width[d])
            for i in range(known, known * (self.order + 1)):  # the products so far, times s, s², …
                indices[i], values[i] = i, values[i - known] * s
            known *= self.order + 1
