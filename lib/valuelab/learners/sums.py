"""LSTD's A and b, summed one step at a time, and A's inverse for the recursive form."""

import numpy as np

from valuelab.approximators.linear import Active
from valuelab.compiling import Callback, apart, compilable, jitable
from valuelab.learners.solving import solve
from valuelab.learners.trace import Trace


@compilable
class Sums:
    """A and b. If `inverse` is not empty, it is kept equal to (A + ridge · I)⁻¹."""

    columns: np.ndarray  # Aᵀ, so that a feature's column lies together in memory
    b: np.ndarray
    inverse: np.ndarray
    gain: np.ndarray
    row: np.ndarray
    terminations: np.ndarray
    solve: Callback

    def __init__(self, w: np.ndarray, ridge: float, recursive: bool) -> None:
        self.columns, self.b = columns, b = apart((np.zeros((len(w), len(w))), np.zeros(len(w))))
        self.inverse = apart(np.eye(len(w)) / ridge if recursive else np.zeros((0, 0)))
        self.gain, self.row = apart((np.empty(len(w)), np.empty(len(w))))
        self.terminations = apart(np.zeros(1, np.int64))

        def update(_: int) -> float:
            if not recursive:
                w[:] = solve(columns.T, b, ridge)
            return 0.0

        self.solve = update

    def add(self, trace: Trace, x: Active, scale: float) -> None:
        """A ← A + scale · z xᵀ."""
        for k in range(len(x[0])):
            add_trace(self.columns[x[0][k]], scale * x[1][k], trace)

    def track(
        self, w: np.ndarray, trace: Trace, x: Active, x_next: Active, discount: float, delta: float
    ) -> None:
        """Update the inverse by Sherman and Morrison's formula, and w with it."""
        inverse, gain, row = self.inverse, self.gain, self.row
        for i in range(len(w)):  # gain = A⁻¹ z
            gain[i] = row[i] = 0.0
            for k in range(trace.length[0]):
                gain[i] += inverse[i, trace.live[k]] * trace.z[trace.live[k]]
        denominator = 1.0
        for (indices, values), scale in ((x, 1.0), (x_next, -discount)):  # row = (x − γx′)ᵀ A⁻¹
            for k in range(len(indices)):
                source, amount = inverse[indices[k]], scale * values[k]
                denominator += amount * gain[indices[k]]
                for j in range(len(w)):
                    row[j] += amount * source[j]
        for i in range(len(w)):
            target, amount = inverse[i], gain[i] / denominator
            w[i] += amount * delta
            for j in range(len(w)):
                target[j] -= amount * row[j]


@jitable
def add_trace(vector: np.ndarray, scale: float, trace: Trace) -> None:
    """vector ← vector + scale · z."""
    if 4 * trace.length[0] > len(vector):  # a full sweep is then the faster
        for i in range(len(vector)):
            vector[i] += scale * trace.z[i]
    else:
        for k in range(trace.length[0]):
            vector[trace.live[k]] += scale * trace.z[trace.live[k]]
