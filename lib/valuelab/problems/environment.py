"""The way out: any problem of ours as a gymnasium environment."""

from typing import Any

import gymnasium

from valuelab.problems.protocol import (
    Problem,
    State,
    actions,
    as_observation,
    observations,
    require_steps,
)


class Environment(gymnasium.Env):
    """A problem behind gymnasium's `reset` and `step`, with the problem's own time limit."""

    def __init__(self, problem: Problem) -> None:
        self.observation_space, self.action_space = observations(problem), actions(problem)
        self.problem = require_steps(problem)
        self.state: State | None = None
        self.steps = 0

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[Any, dict]:
        super().reset(seed=seed)
        self.state, self.steps = self.problem.reset(self.np_random), 0
        return as_observation(observations(self), self.state), {}

    def step(self, action: int) -> tuple[Any, float, bool, bool, dict]:
        if self.state is None:
            raise gymnasium.error.ResetNeeded(
                "Call reset() before step(), and after a terminal state."
            )
        if not self.action_space.contains(action):
            raise ValueError(f"The action is {action!r}. Choose one from {self.action_space}.")
        state, reward, terminated, truncated = self.problem.step(
            self.state, int(action), self.np_random
        )
        self.state, self.steps = None if terminated else state, self.steps + 1
        if limit := getattr(self.problem, "max_steps", None):
            truncated = truncated or self.steps >= limit
        observation = as_observation(observations(self), state)
        return observation, float(reward), bool(terminated), bool(truncated), {}


def make(problem: str, render_mode: str | None = None, **settings: Any) -> Environment:
    """Build the problem at "module:Name" for `gymnasium.make`."""
    if render_mode is not None:
        raise ValueError(f"render_mode is {render_mode!r}, but nothing is drawn. Leave it out.")
    if "max_steps" in settings:
        raise ValueError("gymnasium.make calls the time limit max_episode_steps. Pass that.")
    made: Any = gymnasium.envs.registration.load_env_creator(problem)(**settings)
    made.max_steps = None  # gymnasium's TimeLimit takes over
    return Environment(made)
