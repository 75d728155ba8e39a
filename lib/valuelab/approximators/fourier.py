"""The Fourier basis: x_c(s) = cos(π c · s̃), with s scaled to s̃ in [0, 1].

Konidaris, Osentoski and Thomas (2011); Sutton and Barto, Section 9.5.2.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from valuelab.approximators.features import Features, bounds, scaled
from valuelab.compiling import compilable
from valuelab.problems.protocol import State
from valuelab.validation import affordable, whole


@compilable
class Fourier(Features):
    """A cosine for each vector c of whole numbers from 0 to `order`.

    With `damped`, each cosine is divided by √‖c‖. That makes it learn exactly as a full-size one
    would with the step size α / ‖c‖, the usual advice for keeping fast ripples small.
    """

    low: np.ndarray
    width: np.ndarray
    frequencies: np.ndarray
    amplitudes: np.ndarray
    direct: np.ndarray
    derived: np.ndarray
    active: int
    shown = ("order", "damped")

    def __init__(
        self,
        problem: object,
        order: int = 3,
        *,
        damped: bool = False,
        low: ArrayLike | None = None,
        high: ArrayLike | None = None,
    ) -> None:
        super().__init__(problem)
        self.low, self.width = bounds(problem, low, high)
        self.order, dimensions = whole("order", order, least=0), len(self.low)
        self.damped = bool(damped)
        self.size = self.active = (self.order + 1) ** dimensions
        affordable(3 * self.size * dimensions, "This Fourier basis", "Use a lower order.")
        self.frequencies = np.indices([self.order + 1] * dimensions, float).reshape(dimensions, -1)
        lengths = np.maximum(np.linalg.norm(self.frequencies, axis=0), 1)
        self.amplitudes = lengths**-0.5 if damped else np.ones(self.size)

        # Only the cosines whose c is all 0s and 1s need `math.cos`. Each of the others has an
        # entry of 2 or more, and follows from three earlier ones: those with that entry lowered
        # by 1 and by 2, and the one with only that entry, set to 1.
        large = self.frequencies >= 2
        self.direct, later = np.flatnonzero(~large.any(axis=0)), np.flatnonzero(large.any(axis=0))
        unit = (self.order + 1) ** (dimensions - 1 - large.argmax(axis=0)[later])
        derived = np.column_stack([later, later - unit, later - 2 * unit, unit])
        self.derived = derived.astype(np.uint64)  # spares compiled code the test for negatives

    def encode(self, state: State, indices: np.ndarray, values: np.ndarray) -> None:
        direct, derived = self.direct, self.derived
        for k in range(len(direct)):
            values[direct[k]] = 0.0
        for d in range(len(state)):
            angle = math.pi * scaled(state[d], self.low[d], self.width[d])
            for k in range(len(direct)):
                values[direct[k]] += self.frequencies[d, direct[k]] * angle
        for k in range(len(direct)):
            values[direct[k]] = math.cos(values[direct[k]])
        for k in range(len(derived)):  # cos(a + θ) = 2 cos θ cos a − cos(a − θ)
            product = 2 * values[derived[k, 3]] * values[derived[k, 1]]
            values[derived[k, 0]] = product - values[derived[k, 2]]
        for i in range(self.active):
            indices[i] = i
            values[i] *= self.amplitudes[i]
