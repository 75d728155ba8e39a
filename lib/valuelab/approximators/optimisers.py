"""Mini-batch descent on a network's squared error, by plain SGD or by Adam."""

import math
from typing import Literal

import numpy as np

from valuelab.approximators.network_layers import Layers, Pass
from valuelab.compiling import compilable
from valuelab.validation import affordable, whole

Method = Literal["adam", "sgd"]


@compilable
class Optimiser:
    """Turns gradients into steps. Adam is Kingma and Ba's (2015), with their constants."""

    adam: bool
    mean: np.ndarray  # a running average of the gradient
    square: np.ndarray  # and of its square
    seen: np.ndarray  # the total weight in each average so far, which starts at 0 and nears 1

    def __init__(self, method: Method, size: int) -> None:
        if method not in ("adam", "sgd"):
            raise ValueError(f"optimiser is {method!r}. Choose 'adam' or 'sgd'.")
        self.adam = method == "adam"
        self.mean, self.square, self.seen = np.zeros(size), np.zeros(size), np.zeros(2)

    def step(self, w: np.ndarray, gradient: np.ndarray, alpha: float) -> None:
        """Move w against the gradient."""
        if not self.adam:
            for i in range(len(w)):
                w[i] -= alpha * np.float64(gradient[i])
            return
        mean, square, seen = self.mean, self.square, self.seen
        seen[0] += 0.1 * (1 - seen[0])
        seen[1] += 0.001 * (1 - seen[1])
        step, unbias = alpha / seen[0], 1 / seen[1]
        for i in range(len(w)):
            # The 1e-30 keeps a dead unit's averages from sinking to slow, subnormal numbers.
            g = np.float64(gradient[i]) + 1e-30
            mean[i] += 0.1 * (g - mean[i])
            square[i] += 0.001 * (g * g - square[i])
            w[i] -= step * mean[i] / (math.sqrt(square[i] * unbias) + 1e-8)


@compilable
class MiniBatch:
    """States (in `x`), actions and targets, which the caller fills in and then descends on.

    The passes run in float32, which is twice as fast. The weights add up their steps in float64.
    """

    x: Pass
    rounded: np.ndarray  # the weights in float32
    actions: np.ndarray
    targets: np.ndarray
    optimiser: Optimiser

    def __init__(self, q: Layers, w: np.ndarray, size: int, method: Method) -> None:
        size = whole("batch_size", size)
        affordable(3 * size * int(q.first_unit[-1]), "This mini-batch", "Lower batch_size.")
        h, delta, gradient, self.rounded = (a.astype(np.float32) for a in (*q.room(size), w))
        self.x, self.optimiser = (h, delta, gradient), Optimiser(method, q.size)
        self.actions, self.targets = np.zeros(size, np.int64), np.zeros(size)

    def descend(self, q: Layers, w: np.ndarray, alpha: float) -> float:
        """Take a step down ½ mean (q̂ − target)², and return the mean square before the step."""
        x, size, total = self.x, len(self.targets), 0.0
        for k in range(size):
            q.ask(self.actions[k], x, k)
        q.forward(self.rounded, x)
        q.clear_errors(x)
        for k in range(size):
            row = q.output(self.actions[k])
            error = x[0][row, k] - self.targets[k]
            x[1][row, k] = error / size
            total += error * error
        q.backward(self.rounded, x)
        self.optimiser.step(w, x[2], alpha)
        for i in range(len(w)):
            self.rounded[i] = w[i]
        return total / size
