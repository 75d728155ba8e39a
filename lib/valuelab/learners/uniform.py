"""Experience from all over the state space, for problems that can be put in any state."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Discrete
from numpy.random import Generator

from valuelab.compiling import is_compilable, jitable, run
from valuelab.learners.task import Seed
from valuelab.problems.finite import FiniteProblem
from valuelab.problems.protocol import Problem, actions, dimensions, limits, observations
from valuelab.status import working
from valuelab.validation import affordable, whole

_SLICE = 100_000  # steps between two chances to interrupt


@jitable
def _hold(problem: Any, rng: Generator, hold: int, table: np.ndarray) -> None:
    for row in range(len(table)):
        line = table[row]  # state, action, reward, terminated
        state = line[:-3]
        for _ in range(hold):
            after, reward, terminated, truncated = problem.step(state, int(line[-3]), rng)
            for d in range(len(state)):
                state[d] = after[d]
            line[-2], line[-1] = line[-2] + reward, terminated
            if terminated or truncated:
                break


class _Flat:
    """A user's problem, which may give a state as a bare number."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem

    def step(self, state: np.ndarray, action: int, rng: Generator) -> tuple:
        after, *rest = self.problem.step(state, action, rng)
        return np.ravel(after), *rest


def _draw(problem: Problem, count: int, rng: Generator) -> np.ndarray:
    space = observations(problem)
    if isinstance(problem, FiniteProblem):
        return rng.choice(problem.observations[~problem.terminal], (count, 1))
    if isinstance(space, Discrete):
        return space.start + rng.integers(space.n, size=(count, 1))
    if not np.isfinite(limits(space)).all():
        raise ValueError(f"States cannot be drawn uniformly from the unbounded {space}.")
    return rng.uniform(space.low.ravel(), space.high.ravel(), (count, dimensions(space)))


def try_everywhere(problem: Problem, states: int, hold: int, seed: Seed) -> tuple:
    """Return the arrays of `Transitions.uniform`."""
    choices, width = actions(problem), dimensions(observations(problem))
    if isinstance(problem, gymnasium.Env) or not hasattr(problem, "step"):
        raise TypeError(
            "A gymnasium environment, like stored data, cannot be put in a chosen state. "
            "Use a problem such as vl.MountainCar(), or play episodes with vl.collect."
        )
    states, hold, rng = whole("states", states), whole("hold", hold), np.random.default_rng(seed)
    if hold > _SLICE:
        raise ValueError(f"hold is {hold}. Choose at most {_SLICE:,}.")
    affordable(states * int(choices.n) * 6 * (width + 2), "This many transitions", "Draw fewer.")
    starts = np.repeat(_draw(problem, states, rng), choices.n, axis=0)
    taken = np.tile(choices.start + np.arange(choices.n), states)
    table = np.column_stack([starts, taken, np.zeros((len(starts), 2))])
    stepped = problem if is_compilable(problem) else _Flat(problem)
    with working("Sampling") as report:
        for row in range(0, len(table), rows := _SLICE // hold):
            run(_hold, stepped, rng, hold, table[row : row + rows])
            report(row / len(table))
    return starts, taken, table[:, -2], table[:, :-3], table[:, -1]
