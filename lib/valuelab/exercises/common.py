"""Inputs and messages that the exercises of several chapters share."""

from typing import Any

import numpy as np
from gymnasium.spaces import Discrete
from numpy.random import Generator

from valuelab.exercises.exercise import Case

NEXT_VALUE = "gamma * w[next_action] @ x_next"
MAX_IN_TARGET = "Your target uses the best next action, which makes it Q-learning. Sarsa's last A is the action that the agent will really take."
PAST_THE_END = "You add a next value even when the episode has terminated. No rewards follow the goal, so what is the target there?"
LAST_REWARD = "When the episode terminates, your target is 0. Only the next value drops out: the last reward still counts."
TILDE = "`~` on a Python bool gives −1 or −2, so your next value has the wrong sign. Use `not terminated`."
WRONG_SIGN = (
    "You move away from the target. The error is target minus estimate, and the step is added."
)
NO_GRADIENT = (
    "Your step leaves out the gradient. Each weight should move in proportion to its feature."
)
EVERY_ROW = "Every action's row of `w` moves. The gradient of q̂(S, A) is zero outside row A."
FLAG_REVERSED = (
    "You bootstrap only when the episode has terminated. It should be the other way round."
)
ARGMAX = "Your target holds the index of the best next action. It needs that action's value."
STATE_STAYS = "Every update goes to the first state's features. After a step, S′ becomes S."
TRACE_UNUSED = "Only the weights of the current features move. The point of a trace is to reach the earlier ones."
LAST_TO_FIRST = "You update from the last step to the first. That is Monte Carlo too, with the same targets; the library goes forwards, so its weights differ slightly."
NO_DISCOUNT = (
    "The next value enters your target undiscounted. The car has γ = 1, but other problems do not."
)


def numbers(rng: Generator, *shape: int) -> np.ndarray:
    """Draw short decimals, none of them zero, which a student can work with by hand."""
    return rng.integers(1, 20, shape) * rng.choice([-1, 1], shape) / 10


def rates(rng: Generator) -> Case:
    """Draw α and γ, neither of them 1."""
    return {
        "alpha": float(rng.choice([0.1, 0.2, 0.3])),
        "gamma": float(rng.choice([0.5, 0.8, 0.9])),
    }


class Script:
    """Plays out a fixed episode. Its policy seems random: asked twice, it changes its mind."""

    def __init__(self, case: Case) -> None:
        self.case, self.played, self.asked, self.ready = case, list[int](), 0, False
        self.action_space: Discrete = Discrete(len(case["w"]))

    def reset(self, **_: Any) -> tuple[int, dict]:
        self.played, self.ready = [], True
        return 0, {}

    def step(self, action: int) -> tuple[int, float, bool, bool, dict]:
        if not self.ready:
            raise RuntimeError("step() was called, but no episode is under way")
        self.played.append(int(action))
        t, ending, self.asked = len(self.played), self.case["ending"], 0
        self.ready = t < len(self.case["rewards"])
        flags = (not self.ready and flag in ending for flag in ("terminated", "truncated"))
        return t, float(self.case["rewards"][t - 1]), next(flags), next(flags), {}

    def features(self, observation: int) -> np.ndarray:
        if not isinstance(observation, int):
            raise TypeError("features() takes one observation")
        return self.case["xs"][observation].copy()

    def choose(self, q: np.ndarray) -> int:
        if np.shape(q) != (len(self.case["w"]),):
            raise TypeError("choose() takes a value for each action")
        t, self.asked = len(self.played), self.asked + 1
        again = self.asked - 1 if t else 0
        return int(np.argmax(np.round(q, 9)) + self.case["_whims"][t] + again) % len(q)
