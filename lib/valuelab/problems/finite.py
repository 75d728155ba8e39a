"""A problem with few enough states to write down: it can be both sampled and solved."""

from typing import Any

import numpy as np
from gymnasium.spaces import Discrete
from numpy.typing import ArrayLike
from scipy import sparse

from valuelab.compiling import compilable
from valuelab.problems import tables
from valuelab.problems.chain import Chain
from valuelab.problems.protocol import Outcome, State


@compilable
class FiniteProblem:
    """A Markov reward process, or a decision process, given by its tables.

    `P` is (S, S) or (S, A, S); a sparse one may also be (S·A, S), with the row s·A + a. `R` is
    (S,), (S, A), or the shape of `P`. `start` is a state or a probability for each; by default
    all that are not `terminal` are equally likely. The states are numbered from `first`.
    """

    first: int
    choices: int
    # Every possible outcome, row by row. Row s·A + a is a step; the last row is the start.
    offsets: np.ndarray  # where each row's outcomes begin
    successors: np.ndarray
    rewards: np.ndarray
    cumulative: np.ndarray  # the row's number, plus its probabilities up to this outcome
    guide: np.ndarray
    terminal: np.ndarray  # for each state, does arriving there end the episode?

    def __init__(
        self,
        P: Any,
        R: Any,
        start: ArrayLike | None = None,
        *,
        terminal: ArrayLike = (),
        first: int = 0,
    ) -> None:
        steps, shape = tables.transitions(P)
        self.states, self.choices, self.first = shape[-1], steps.shape[0] // shape[-1], first
        self.observation_space: Discrete = Discrete(self.states, start=first)
        self.action_space: Discrete = Discrete(self.choices)
        self.terminal = tables.marked("terminal", terminal, self.observation_space)
        self.start = tables.start(start, self.terminal, self.observation_space)
        self.transitions = steps = tables.normalised(steps, self.terminal, first)
        self.rewards = tables.rewards(R, steps, shape, self.terminal)
        self.continuing = not steps[np.repeat(~self.terminal, self.choices)][:, self.terminal].nnz

        rows = sparse.vstack([steps, sparse.csr_array(self.start[None])], format="csr")
        self.offsets, self.successors = rows.indptr.astype(np.int64), rows.indices.astype(np.int64)
        self.cumulative, self.guide = tables.guide(rows)

    def reset(self, rng: np.random.Generator) -> State:
        return (float(self.first + self.successors[self._draw(len(self.offsets) - 2, rng)]),)

    def step(self, state: State, action: int, rng: np.random.Generator) -> Outcome:
        outcome = self._draw((int(state[0]) - self.first) * self.choices + action, rng)
        after = self.successors[outcome]
        return (float(self.first + after),), self.rewards[outcome], self.terminal[after], False

    def _draw(self, row: int, rng: np.random.Generator) -> int:
        # Indexed search (Chen and Asau, 1974): two comparisons on average, however long the row.
        begin, end, u = self.offsets[row], self.offsets[row + 1], rng.random()
        outcome = self.guide[begin + int(u * (end - begin))]
        while outcome < end - 1 and self.cumulative[outcome] <= row + u:
            outcome += 1
        return outcome

    @property
    def observations(self) -> np.ndarray:
        """Every state's observation, in the order of the rows of all exact results."""
        return self.first + np.arange(self.states)

    def chain(self, policy: np.ndarray | None = None) -> Chain:
        """Return P_π, r_π and the start, for a table π(a|s) as `policy_table` gives it."""
        shape = self.states, self.choices
        pi = np.broadcast_to(1 / self.choices if policy is None else policy, shape)
        pi = (pi / pi.sum(axis=1, keepdims=True)).ravel()
        steps = self.transitions.tocoo()
        source, chance = steps.row // self.choices, pi[steps.row] * steps.data
        ends = self.terminal[steps.col]
        kept = ~ends & (chance > 0)

        def expected(x: np.ndarray) -> np.ndarray:
            return np.bincount(source, chance * x, self.states)

        def matrix(x: np.ndarray) -> sparse.csr_array:
            return sparse.csr_array((x[kept], (source[kept], steps.col[kept])), (self.states,) * 2)

        R = self.rewards
        paid, r2 = matrix(chance * R), expected(R**2)
        return Chain(matrix(chance), expected(R), self.start, expected(ends), paid, r2)

    def lookahead(self, v: np.ndarray, gamma: float, rewards: bool = True) -> np.ndarray:
        """Return E[R + γ v(S′) | s, a], of shape (S, A). Terminal states are worth 0."""
        steps = self.transitions
        targets = rewards * self.rewards + gamma * np.where(self.terminal, 0, v)[steps.indices]
        return np.add.reduceat(steps.data * targets, steps.indptr[:-1]).reshape(self.states, -1)

    def __repr__(self) -> str:
        kind = "continuing" if self.continuing else "episodic"
        choices = f", {self.choices} actions" if self.choices > 1 else ""
        return f"<{type(self).__name__}: {self.states:,} states{choices}, {kind}>"


def require_finite(problem: object) -> FiniteProblem:
    """Refuse a problem whose model is not known."""
    if not isinstance(problem, FiniteProblem):
        env = getattr(problem, "unwrapped", None)
        ours = isinstance(getattr(env, "problem", None), FiniteProblem)
        fix = "env.unwrapped.problem" if ours else "vl.RandomWalk() or vl.FiniteProblem(P, R)"
        raise TypeError(f"{problem!r} gives no exact model. Pass a finite problem such as {fix}.")
    return problem
