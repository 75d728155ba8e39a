"""Where batch methods get their experience: from a problem, or from stored transitions."""

from collections.abc import Mapping
from typing import Any, TypedDict

import numpy as np
from gymnasium.spaces import Discrete

from valuelab.approximators.protocol import Approximator
from valuelab.compiling import apart, compilable
from valuelab.learners.playing import collect
from valuelab.learners.task import Seed
from valuelab.learners.transitions import Transitions
from valuelab.policies import GivenPolicy
from valuelab.problems.protocol import AnyProblem, Outcome, State
from valuelab.status import Progress

Source = AnyProblem | Transitions


class Gathering(TypedDict, total=False):
    """How to get experience from a problem: give `episodes`, `steps` or `states`."""

    episodes: int | None
    steps: int | None
    max_steps: int | None
    states: int | None  # `states` and `hold` are those of `Transitions.uniform`
    hold: int
    seed: Seed
    progress: Progress | None
    warn: bool


def refuse_budget(settings: Mapping[str, Any], policy: GivenPolicy) -> None:
    """Stored transitions are used as they are, so settings for playing would be ignored."""
    given = {**settings, "policy": policy}
    for name in ("episodes", "steps", "max_steps", "states", "hold", "policy"):
        if given.get(name) is not None:
            raise ValueError(
                f"{name}= says how to gather experience, and these transitions are gathered "
                "already. Leave it out. To use only some of them, pass a slice: data[:1000]."
            )


def gather(source: Source, policy: GivenPolicy, options: Gathering) -> Transitions:
    """Return the transitions that were given, or get them from the problem."""
    if unknown := options.keys() - Gathering.__annotations__.keys():
        raise TypeError(f"There is no setting called {min(unknown)!r} here. Check its spelling.")
    if isinstance(source, Transitions):
        refuse_budget(options, policy)
        return source
    given: dict[str, Any] = {k: v for k, v in options.items() if v is not None and k != "warn"}
    if not given.keys() & {"states", "hold"}:
        return collect(source, policy, **given)
    given.pop("progress", None)
    if policy is not None or "states" not in given or given.keys() - {"states", "hold", "seed"}:
        raise ValueError(
            "Either play (episodes= or steps=), or try every action from uniformly drawn states "
            "(states=, and perhaps hold=). The two sets of settings do not mix."
        )
    return Transitions.uniform(source, **given)  # type: ignore[arg-type]


def require_endings(gamma: float, terminations: int, rewarded: bool) -> None:
    """Refuse to solve for undiscounted values when nothing stops the rewards from adding up."""
    if gamma == 1 and rewarded and not terminations:
        raise ValueError(
            "No episode terminated, so with gamma=1 these steps determine no finite values. "
            "Choose a gamma below 1, or gather steps that reach the end."
        )


def by_action(data: Transitions) -> list[np.ndarray]:
    """Return the rows in which each action was taken."""
    choices, taken = data.action_space, set(np.unique(data.actions).tolist())
    numbers = range(choices.start, choices.start + choices.n)
    if len(taken) < choices.n:
        raise ValueError(
            f"Action {next(a for a in numbers if a not in taken)} is never taken in these "
            f"transitions, so its value cannot be learned. Include every action from {numbers[0]} "
            f"to {numbers[-1]}, or say which actions exist: vl.Transitions(..., problem=problem)."
        )
    return [np.flatnonzero(data.actions == action) for action in numbers]


@compilable
class Recording:
    """Stored transitions, posing as a problem that goes through them whatever the action."""

    states: np.ndarray
    rewards: np.ndarray
    next_states: np.ndarray
    terminated: np.ndarray
    truncated: np.ndarray
    row: np.ndarray
    continuing = True  # so that no time limit is imposed

    def __init__(self, data: Transitions, approximator: Approximator) -> None:
        self.states, self.next_states = data.rows_for(approximator)
        self.rewards, self.terminated = data.rewards, data.terminated
        self.truncated, self.row = data.truncated | data.gaps(), apart(np.zeros(1, np.int64))
        self.observation_space, self.action_space = approximator.space, Discrete(1)

    def reset(self, rng: np.random.Generator) -> State:
        return self.states[self.row[0]]

    def step(self, state: State, action: int, rng: np.random.Generator) -> Outcome:
        row = self.row[0]
        self.row[0] += 1
        return self.next_states[row], self.rewards[row], self.terminated[row], self.truncated[row]
