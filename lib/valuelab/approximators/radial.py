"""Radial basis functions: x_i(s) = exp(−‖s̃ − c_i‖² / 2h²), with s scaled to s̃ in [0, 1].

Sutton and Barto, Section 9.5.5.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from valuelab.approximators.features import Features, bounds, divisions, each_dimension, scaled
from valuelab.compiling import compilable
from valuelab.problems.protocol import State, as_states
from valuelab.validation import affordable, positive


@compilable
class RadialBasis(Features):
    """A Gaussian bump at each centre. `normalised` bumps add up to 1 in every state.

    `centres` is a count for each dimension of an even grid, or observations, one in each row.
    `width` is h, as a fraction of a dimension's range; by default, the spacing of the centres.
    """

    low: np.ndarray
    width: np.ndarray
    places: np.ndarray  # the scaled centres, with a row for each dimension
    bandwidth: np.ndarray
    normalised: bool
    active: int
    shown = ("bandwidth", "normalised")

    def __init__(
        self,
        problem: object,
        centres: ArrayLike = 5,
        width: ArrayLike | None = None,
        *,
        normalised: bool = False,
        low: ArrayLike | None = None,
        high: ArrayLike | None = None,
    ) -> None:
        super().__init__(problem)
        self.low, self.width = bounds(problem, low, high)
        dimensions = len(self.low)
        if np.ndim(centres) > 1 or (dimensions == 1 and np.size(centres) > 1):
            self.places = ((as_states(self.space, centres)[0] - self.low) / self.width).T.copy()
            across = self.places.shape[1] ** (1 / dimensions)
            if not across:
                raise ValueError("centres holds no points. Give at least one.")
        else:
            across = divisions("centres", centres, dimensions)
            self.places = _grid(across.tolist())
        self.centres = self.low + self.places.T * self.width
        self.size = self.active = len(self.centres)
        widths = 1 / np.maximum(across - 1, 1) if width is None else width
        self.bandwidth = np.array(
            [positive("width", w) for w in each_dimension("width", widths, dimensions)]
        )
        self.normalised = bool(normalised)

    def encode(self, state: State, indices: np.ndarray, values: np.ndarray) -> None:
        for i in range(self.active):
            indices[i], values[i] = i, 0.0
        for d in range(len(state)):
            s, per_h = scaled(state[d], self.low[d], self.width[d]), 1 / self.bandwidth[d]
            for i in range(self.active):
                values[i] += ((s - self.places[d, i]) * per_h) ** 2
        # Measuring from the nearest centre changes no ratio, and avoids 0 / 0 far from all of them.
        nearest = values.min() if self.normalised else 0.0
        total = 0.0
        for i in range(self.active):
            values[i] = math.exp((nearest - values[i]) / 2)
            total += values[i]
        if self.normalised:
            for i in range(self.active):
                values[i] /= total


def _grid(counts: list[int]) -> np.ndarray:
    affordable(3 * math.prod(counts) * len(counts), "This radial basis", "Use fewer centres.")
    axes = [np.linspace(0, 1, count) if count > 1 else [0.5] for count in counts]
    return np.array(np.meshgrid(*axes, indexing="ij")).reshape(len(counts), -1)
