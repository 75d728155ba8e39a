"""A target network: the weights that targets are computed from, copied only now and then."""

import numpy as np

from valuelab.compiling import apart, compilable
from valuelab.validation import whole


@compilable
class TargetNetwork:
    """`w` is a copy of the learner's weights; with `every` = 1 it is those weights themselves."""

    w: np.ndarray
    every: int

    def __init__(self, w: np.ndarray, every: int) -> None:
        self.every = whole("target_every", every)
        self.w = w if self.every == 1 else apart(w.copy())

    def follow(self, w: np.ndarray, updates: int) -> None:
        """Copy the weights, if that is due after so many updates."""
        if self.every > 1 and updates % self.every == 0:
            for i in range(len(w)):
                self.w[i] = w[i]
