"""The way in: any gymnasium environment, or a user's own problem, for the compiled learners."""

import math
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Discrete

from valuelab.compiling import Callback, call_python, compilable, is_compilable
from valuelab.problems.protocol import (
    AnyProblem,
    Outcome,
    Problem,
    State,
    actions,
    dimensions,
    observations,
    require_steps,
)

_RESET = -1


@compilable
class Adapter:
    """Steps an environment in the interpreter, and hands on a checked copy of what it says."""

    advance: Callback
    state: np.ndarray
    ended: np.ndarray  # terminated, truncated
    first: int  # of the numbered states
    count: int  # 0 if observations come from a Box

    def __init__(self, source: Any, rng: np.random.Generator) -> None:
        self.observation_space = space = observations(source)
        self.action_space = actions(source)
        self.first = self.count = 0
        if isinstance(space, Discrete):
            self.first, self.count = int(space.start), int(space.n)
        self.state, self.ended = np.zeros(dimensions(space)), np.zeros(2, bool)
        shaped = self.state.reshape(space.shape or (1,))
        connect = _connect_gymnasium if isinstance(source, gymnasium.Env) else _connect_problem
        self.advance = connect(source, rng, shaped, self.ended)

    def reset(self, rng: np.random.Generator) -> State:
        self.ended[0] = False
        self.step(self.state, _RESET, rng)
        return self.state

    def step(self, state: State, action: int, rng: np.random.Generator) -> Outcome:
        reward = call_python(self.advance, action)
        if not math.isfinite(reward):
            raise ValueError(
                "The environment gave a reward that is NaN or infinite. "
                "Mend its step(), or wrap it in gymnasium.wrappers.TransformReward."
            )
        for number in self.state:
            if not math.isfinite(number):
                raise ValueError(
                    "The environment gave an observation with NaN or infinity in it. Mend its "
                    "reset() and step(), or wrap it in gymnasium.wrappers.TransformObservation."
                )
        if self.count and not self.ended[0]:  # a terminal state's number is never used
            place = self.state[0] - self.first
            if not 0 <= place < self.count or place % 1:
                raise ValueError(
                    "The environment gave an observation that its Discrete observation_space "
                    "does not hold. Discrete(n) is the whole numbers from 0 to n − 1: mend n, or "
                    "give it a start=."
                )
        return self.state, reward, self.ended[0], self.ended[1]


def _misshapen(observation: object, state: np.ndarray) -> ValueError:
    return ValueError(
        f"The environment gave the observation {observation!r}, but its observation_space has "
        f"the shape {state.shape}. Make the two agree."
    )


def _seed(env: gymnasium.Env, rng: np.random.Generator) -> int:
    """Seed what `reset(seed=...)` may miss, and return the seed to give it."""
    seed = int(rng.integers(2**31))
    env.unwrapped.np_random = np.random.default_rng(seed)  # if reset never calls super().reset
    env.action_space.seed(seed + 1)  # for policies and wrappers that sample it
    return seed


def _connect_gymnasium(
    env: gymnasium.Env, rng: np.random.Generator, state: np.ndarray, ended: np.ndarray
) -> Callback:
    first, step, flags = int(actions(env).start), env.step, ended.data
    seed: int | None = _seed(env, rng)
    shape = state.shape if state.size > 1 else None  # one number may come bare, or in an array

    def advance(action: int) -> float:
        nonlocal seed
        if action == _RESET:
            observation, reward = env.reset(seed=seed)[0], 0.0
            seed = None  # later episodes go on with the same stream
        else:
            observation, reward, terminated, truncated, _ = step(first + action)  # type: ignore[assignment]
            flags[0], flags[1] = terminated, truncated
        if shape and np.asarray(observation).shape != shape:
            raise _misshapen(observation, state)
        state[...] = observation
        return float(reward)

    return advance


def _connect_problem(
    problem: Problem, rng: np.random.Generator, state: np.ndarray, ended: np.ndarray
) -> Callback:
    first, step, theirs = int(actions(problem).start), require_steps(problem).step, None

    def advance(action: int) -> float:
        nonlocal theirs
        if action == _RESET:
            theirs, reward = problem.reset(rng), 0.0
        else:
            theirs, reward, ended[0], ended[1] = step(theirs, first + action, rng)
        if np.size(theirs) != state.size:
            raise _misshapen(theirs, state)
        state[...] = np.reshape(theirs, state.shape)  # type: ignore[arg-type]
        return float(reward)

    return advance


def adapt(problem: AnyProblem, rng: np.random.Generator) -> Problem:
    """Return one of our own problems as it is, and anything else behind the adapter."""
    actions(problem)
    return problem if is_compilable(problem) else Adapter(problem, rng)  # type: ignore[return-value]
