"""Fitting a network to states whose values are given."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Discrete
from numpy.typing import ArrayLike

from valuelab import status
from valuelab.approximators.blas import one_blas_thread
from valuelab.approximators.network_layers import Layers
from valuelab.approximators.optimisers import Method, MiniBatch
from valuelab.approximators.protocol import values_at
from valuelab.compiling import jitable, run
from valuelab.problems.protocol import as_states
from valuelab.schedules import Ramp, Schedule, StepSize, as_schedule
from valuelab.validation import affordable, whole

_SLICE = 20_000_000  # weights × states between two chances to be interrupted
_BLOW_UP = 1e12  # a squared error this many times the targets' variance has diverged


@dataclass(eq=False, repr=False)
class FittedNetwork:
    """What `Network.fit` returns."""

    space: Box | Discrete
    layers: Layers
    weights: np.ndarray
    losses: np.ndarray  # each mini-batch's mean squared error, before its update
    diverged: bool

    @property
    def parameters(self) -> int:
        """How many numbers were learned."""
        return self.layers.size

    def predict(self, states: ArrayLike) -> Any:
        """Return the value of an observation, or an array of values for several."""
        if self.diverged:
            raise ValueError("This fit diverged, so its values mean nothing. Try a smaller alpha.")
        rows, batch = as_states(self.space, states)
        return values_at(self.layers, self.weights, rows).reshape(batch)[()]

    def __repr__(self) -> str:
        ending = ", diverged" if self.diverged else ""
        return f"<Fitted network: {self.parameters:,} weights{ending}>"


@jitable
def _descend(
    q: Layers,
    w: np.ndarray,
    batch: MiniBatch,
    examples: tuple[np.ndarray, np.ndarray],
    picks: np.ndarray,
    schedule: Schedule,
    first: int,
    losses: np.ndarray,
) -> None:
    states, targets = examples
    for t in range(len(picks)):
        for k in range(picks.shape[1]):
            q.put(states[picks[t, k]], batch.x, k)
            batch.targets[k] = targets[picks[t, k]]
        losses[first + t] = batch.descend(q, w, schedule.at(first + t))


def fit_layers(
    q: Layers,
    states: np.ndarray,
    targets: np.ndarray,
    shares: np.ndarray,
    method: Method,
    alpha: StepSize | None,
    updates: int,
    batch_size: int,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray, bool]:
    """Return the weights, each update's loss, and whether they diverged."""
    updates, w = whole("updates", updates), q.initial_weights(rng)
    batch = MiniBatch(q, w, batch_size, method)
    affordable(2 * updates, "The losses of this many updates", "Lower updates.")
    # SGD's steps add up over the units, so a wide network needs smaller ones.
    usual = Ramp(0.03 if method == "adam" else min(0.1, 2 / q.widths.sum()), 0, over=updates)
    schedule = as_schedule(usual if alpha is None else alpha)
    # Learning on targets with mean 0 and variance 1 lets one step size suit values of any size.
    chances = shares / shares.sum()
    mean = chances @ targets
    spread = np.sqrt(chances @ (targets - mean) ** 2)
    examples = states, (targets - mean) / (spread or 1)
    losses, size = np.zeros(updates), len(batch.targets)
    stride, diverged = _SLICE // ((q.size + 100) * size) + 1, False
    with status.working("Fitting") as report, one_blas_thread():
        for first in range(0, updates, stride):
            picks = rng.choice(len(states), (min(stride, updates - first), size), p=chances)
            run(_descend, q, w, batch, examples, picks, schedule, first, losses)
            done = first + len(picks)
            report(done / updates)
            diverged = not (losses[first:done].max() < _BLOW_UP and np.abs(w).max() < _BLOW_UP)
            if diverged:
                break
    with np.errstate(over="ignore", invalid="ignore"):
        last = q.matrix(w, len(q.widths) - 2)
        last *= spread  # the output layer takes the scaling back
        last[0, -1] += mean
        return w, losses[:done] * spread**2, diverged
