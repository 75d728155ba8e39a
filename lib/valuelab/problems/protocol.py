"""What a problem is, and how its observations become states.

Inside the library a *state* is a flat sequence of numbers, and actions count from 0. An
observation from a `Discrete` space is a state of one number.
"""

import inspect
import math
from collections.abc import Sequence
from typing import Any, Protocol

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete, Space
from numpy.typing import ArrayLike

State = Sequence[float] | np.ndarray
Outcome = tuple[State, float, bool, bool]  # next state, reward, terminated, truncated


class Problem(Protocol):
    """A task. It may also set `max_steps`, a time limit, or `continuing`, if it never ends."""

    observation_space: Any
    action_space: Any

    def reset(self, rng: np.random.Generator) -> State:
        """Draw a starting state."""

    def step(self, state: Any, action: int, rng: np.random.Generator) -> Outcome:
        """Draw what follows from taking `action` in `state`."""


AnyProblem = Problem | gymnasium.Env


def _space(problem: object, name: str) -> Space:
    if isinstance(problem, (type, str)) or not hasattr(problem, name):
        raise TypeError(
            f"{problem!r} is not a problem. Pass one such as vl.MountainCar(), or an environment "
            "from gymnasium.make(...)."
        )
    if isinstance(problem, gymnasium.vector.VectorEnv):
        raise TypeError("This is a vector of environments. Pass one; vl.sweep makes many runs.")
    space = getattr(problem, name)
    if isinstance(space, Discrete) and space.dtype != np.int64:  # or start + n might overflow
        return Discrete(int(space.n), start=int(space.start))
    return space


def observations(problem: object) -> Box | Discrete:
    """Return the space of the problem's observations."""
    space = _space(problem, "observation_space")
    if not isinstance(space, (Box, Discrete)):
        raise ValueError(
            f"Observations must come from a Box or a Discrete space, not from {space}. "
            "Wrap the environment in gymnasium.wrappers.FlattenObservation, or for a table, in a "
            "TransformObservation that gives each state a number."
        )
    return space


def actions(problem: object) -> Discrete:
    """Return the space of the problem's actions."""
    space = _space(problem, "action_space")
    if not isinstance(space, Discrete):
        kind = "continuous" if isinstance(space, Box) else "not a single choice"
        raise ValueError(
            f"This problem's actions are {kind} ({space}), and value-based methods need discrete "
            "actions to compare. Wrap it in gymnasium.wrappers.DiscretizeAction or TransformAction."
        )
    return space


def require_steps(problem: Any) -> Problem:
    """Refuse what has spaces, but not the `step` of a `Problem`."""
    try:
        inspect.signature(problem.step).bind("state", "action", "rng")
    except (AttributeError, TypeError):
        raise TypeError(
            f"{problem!r} has no step(state, action, rng), which a problem needs. An environment "
            "with step(action) must inherit from gymnasium.Env, and is then used as it is."
        ) from None
    return problem


def limits(space: Box) -> tuple[np.ndarray, np.ndarray]:
    """Return each coordinate's least and greatest value, as floats: ∓∞ where it has none."""
    # "No bound" may be written as the largest float32. A Box of integers only flags it.
    low, high = space.low.astype(float), space.high.astype(float)
    return (
        np.where(space.bounded_below & (low > -1e30), low, -np.inf),
        np.where(space.bounded_above & (high < 1e30), high, np.inf),
    )


def dimensions(space: Box | Discrete) -> int:
    """Return how many numbers a state has."""
    return math.prod(space.shape or ())


def as_states(space: Box | Discrete, observed: ArrayLike) -> tuple[np.ndarray, tuple[int, ...]]:
    """Turn an observation, or an array of them, into rows. Also return that array's shape."""
    array, shape = np.array(observed, dtype=float, order="C"), space.shape or ()
    if shape == (1,) and array.shape[-1:] != shape:  # points on a line need no axis of their own
        array = array[..., None]
    batch = array.shape[: max(array.ndim - len(shape), 0)]
    if array.shape != batch + shape:
        raise ValueError(
            f"An observation has the shape {shape}, and this array has {array.shape}. "
            "Pass one observation, or one in each row."
        )
    if not np.isfinite(array).all():
        raise ValueError("An observation holds NaN or infinity. Pass finite numbers.")
    return array.reshape(-1, dimensions(space)), batch


def as_observation(space: Box | Discrete, state: State) -> Any:
    """Turn a state back into what a gymnasium environment would show."""
    if isinstance(space, Discrete):
        return int(np.asarray(state).item())
    return np.array(state, dtype=space.dtype).reshape(space.shape)
