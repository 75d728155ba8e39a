"""Policies, as probabilities of actions: ε-greedy, greedy, and fixed."""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
from gymnasium.spaces import Box, Discrete
from numpy.typing import ArrayLike

from valuelab.approximators.protocol import (
    Approximator,
    Encoded,
    ValueFunction,
    check_match,
    values_at,
)
from valuelab.compiling import Callback, apart, call_python, compilable, jitable
from valuelab.problems.protocol import (
    State,
    actions,
    as_observation,
    as_states,
    dimensions,
    observations,
)
from valuelab.validation import fraction

# None (uniform), probabilities (one row, or a row a state), an action a state, or a function from
# an observation to an action or to probabilities, such as `run.policy`.
GivenPolicy = ArrayLike | Callable[[Any], Any] | None


class Policy(Protocol):
    def probabilities(self, state: State, x: Encoded) -> np.ndarray:
        """Return π(·|state), good until the next call. `x` is the learner's encoding of `state`."""


@jitable
def choose(policy: Policy, state: State, x: Encoded, rng: np.random.Generator) -> int:
    """Draw an action from the policy."""
    probabilities = policy.probabilities(state, x)
    last = len(probabilities) - 1
    left = rng.random() if last > 0 else 0.0
    for action in range(last):
        left -= probabilities[action]
        if left < 0:
            return action
    return last


@compilable
class EpsilonGreedy:
    """All actions share ε; the best by the current weights share 1 − ε as well."""

    q: ValueFunction
    w: np.ndarray
    epsilon: float
    values: np.ndarray
    chances: np.ndarray

    def __init__(self, q: ValueFunction, w: np.ndarray, epsilon: float) -> None:
        self.q, self.w, self.epsilon = q, w, fraction("epsilon", epsilon)
        self.values, self.chances = apart((np.empty(q.outputs), np.empty(q.outputs)))

    def probabilities(self, state: State, x: Encoded) -> np.ndarray:
        self.q.values(self.w, x, self.values)
        best, ties = self.values[0], 0
        for action in range(len(self.values)):
            if self.values[action] > best:
                best, ties = self.values[action], 1
            elif not self.values[action] < best:  # NaN ties too, so that one action always wins
                ties += 1
        floor, bonus = self.epsilon / len(self.values), (1 - self.epsilon) / ties
        for action in range(len(self.values)):
            self.chances[action] = floor if self.values[action] < best else floor + bonus
        return self.chances


class Greedy:
    """The policy that takes the action of highest q̂, and the first of them in a tie."""

    def __init__(self, approximator: Approximator, weights: np.ndarray, choices: Discrete) -> None:
        self.approximator, self.weights, self.choices = approximator, weights, choices
        self.q = approximator.value_function(int(choices.n))

    def __call__(self, observation: ArrayLike) -> Any:
        """Return the action for an observation, or an array of actions for several."""
        states, batch = as_states(self.approximator.space, observation)
        best = values_at(self.q, self.weights, states).argmax(axis=1) + self.choices.start
        return best.reshape(batch) if batch else int(best[0])


@compilable
class _FrozenGreedy:
    q: ValueFunction
    w: np.ndarray
    x: Encoded
    chances: np.ndarray

    def __init__(self, greedy: Greedy) -> None:
        self.q = greedy.approximator.value_function(greedy.q.outputs)  # with scratch of its own
        self.w = greedy.weights.reshape(-1)
        self.x, self.chances = apart((self.q.buffer(), np.empty(self.q.outputs)))

    def probabilities(self, state: State, x: Encoded) -> np.ndarray:
        self.q.encode(state, self.x)
        self.q.values(self.w, self.x, self.chances)
        best = np.argmax(self.chances)
        for action in range(len(self.chances)):
            self.chances[action] = action == best
        return self.chances


@compilable
class _Listed:
    table: np.ndarray  # a row for each state, or one row for all
    first: int

    def __init__(self, table: np.ndarray, space: Box | Discrete) -> None:
        self.table, self.first = table, int(getattr(space, "start", 0))

    def probabilities(self, state: State, x: Encoded) -> np.ndarray:
        return self.table[int(min(max(state[0] - self.first, 0), len(self.table) - 1))]


@compilable
class _Asked:
    ask: Callback
    state: np.ndarray
    chances: np.ndarray

    def __init__(self, function: Callable, space: Box | Discrete, choices: Discrete) -> None:
        self.state = state = np.empty(dimensions(space))
        self.chances = chances = np.empty(int(choices.n))

        def ask(_: int) -> float:
            chances[:] = _as_chances(function(as_observation(space, state)), choices)
            return 0.0

        self.ask = ask

    def probabilities(self, state: State, x: Encoded) -> np.ndarray:
        for d in range(len(state)):
            self.state[d] = state[d]
        call_python(self.ask, 0)
        return self.chances


def _as_chances(answer: Any, choices: Discrete) -> np.ndarray:
    if np.ndim(answer):
        chances = np.asarray(answer, float)
        if chances.shape == (choices.n,) and chances.min() >= 0 and abs(chances.sum() - 1) < 1e-6:
            return chances
    elif answer in (numbers := range(choices.start, choices.start + choices.n)):
        return np.equal(numbers, answer).astype(float)
    raise ValueError(
        f"The policy gave {answer!r}. Give an action from {choices}, or {choices.n} probabilities "
        "that sum to 1."
    )


def policy_table(problem: object, policy: GivenPolicy) -> np.ndarray:
    """Return π(a|s) with a row for each state of a finite problem, or with one row for all."""
    space, choices = observations(problem), actions(problem)
    states = range(space.start, space.start + space.n) if isinstance(space, Discrete) else range(0)
    if policy is None:
        return np.full((1, int(choices.n)), 1 / choices.n)
    if callable(policy):
        rows: Any = policy(states) if isinstance(policy, Greedy) else map(policy, states)
    else:
        rows = np.asarray(policy)
        listed_actions = rows.shape == (len(states),) and rows.dtype.kind in "iu"
        if rows.ndim < 2 and not listed_actions:
            rows = [rows]
        elif len(rows) not in (1, len(states)) or not len(rows):
            raise ValueError(
                f"The policy has {len(rows)} rows, for observations in {space}. "
                "Give one row for all states, one for each, or a function."
            )
    return np.array([_as_chances(row, choices) for row in rows])


def fixed_policy(problem: object, policy: GivenPolicy) -> Policy:
    """Make a policy that a learner can follow, from any of the forms that users may give."""
    if isinstance(policy, Greedy):
        check_match(policy.approximator, problem)
        if policy.choices != actions(problem):
            raise ValueError(
                f"This policy chooses from {policy.choices}. Train one on this problem."
            )
        return _FrozenGreedy(policy)
    if callable(policy):
        return _Asked(policy, observations(problem), actions(problem))
    return _Listed(policy_table(problem, policy), observations(problem))
