"""Least-squares policy iteration (Lagoudakis and Parr, 2003).

Evaluate the greedy policy π by LSTD on q̂, with A = Σ x(S, A) (x(S, A) − γ x(S′, π(S′)))ᵀ and
b = Σ x(S, A) R; make π greedy again; repeat. The same steps serve every π, whoever took them.
"""

from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from valuelab.approximators.blas import one_blas_thread
from valuelab.approximators.features import Features
from valuelab.learners.batch import Gathering, Source, by_action, gather, require_endings
from valuelab.learners.driver import first_weights
from valuelab.learners.run import Run
from valuelab.learners.solving import checked_ridge, small_linear, solve
from valuelab.policies import GivenPolicy
from valuelab.problems.protocol import actions
from valuelab.status import working
from valuelab.validation import fraction, whole

_TIE = 1e-9  # values that differ by this fraction of their size are equal but for rounding
_WORTH_SHARING = 1000  # weights; with fewer, a second core slows the solving down


@dataclass(repr=False, eq=False)
class IteratedRun(Run):
    """`snapshots[k]` holds the weights after k iterations, and `at(k).policy` their policy."""

    changes: np.ndarray  # at how many of the next states each iteration changed the action

    @property
    def iterations(self) -> int:
        return len(self.changes)

    @property
    def converged(self) -> bool:
        """Did the policy stop changing? LSPI may also cycle for ever."""
        return bool(self.changes[-1] == 0)

    def __repr__(self) -> str:
        ending = "converged" if self.converged else "not converged"
        return f"<LSPI on {self.steps:,} steps: {ending} after {self.iterations} iterations>"


def _matrix(features: Features, states: np.ndarray) -> Any:
    """Return a row x(s) for each state: in a sparse matrix, if most features are zero."""
    indices, values = features.encode_all(states)
    starts = np.arange(len(states) + 1) * features.active
    x = sparse.csr_array((values.ravel(), indices.ravel(), starts), (len(states), features.size))
    return x.toarray() if features.size <= 8 * features.active else x


def lspi(
    source: Source,
    approximator: Features,
    *,
    gamma: float,
    iterations: int = 20,
    ridge: float = 1e-6,
    behaviour: GivenPolicy = None,
    weights: ArrayLike | None = None,
    **options: Unpack[Gathering],
) -> IteratedRun:
    """Iterate until the policy is stable, at most `iterations` times.

    The first policy is greedy for `weights`: by default, it always takes the first action.
    """
    gamma, iterations = fraction("gamma", gamma), whole("iterations", iterations)
    ridge, count = checked_ridge(ridge), int(actions(source).n)
    q = small_linear(approximator, count, "LSPI")
    first = first_weights(q.initial_weights(np.random.default_rng(0)), weights)
    data = gather(source, behaviour, options)
    require_endings(gamma, int(data.terminated.sum()), bool(data.rewards.any()))
    states, next_states = data.rows_for(approximator)

    # Each action has a block of weights, so A has a block for each action and next action.
    size, pairs = approximator.size, []
    A, b = np.zeros((count, size, count, size)), np.zeros((count, size))
    for action, rows in enumerate(by_action(data)):
        x, going = _matrix(approximator, states[rows]), np.flatnonzero(~data.terminated[rows])
        A[action, :, action] += x.T @ x
        b[action] = x.T @ data.rewards[rows]
        pairs.append((x[going], _matrix(approximator, next_states[rows[going]])))

    kept, changes = [first.reshape(count, size)], list[int]()
    policy = [(x_next @ kept[0].T).argmax(axis=1) for _, x_next in pairs]
    cores = nullcontext if q.size > _WORTH_SHARING else one_blas_thread
    with working("LSPI") as bar, cores():
        while len(changes) < iterations and changes[-1:] != [0]:
            A_policy = A.copy()
            for action, (x, x_next) in enumerate(pairs):
                for next_action in range(count):
                    (options.get("progress") or bar)(len(changes) / iterations)
                    rows = np.flatnonzero(policy[action] == next_action)
                    A_policy[action, :, next_action] -= gamma * (x[rows].T @ x_next[rows])
            w = solve(A_policy.reshape(q.size, q.size), b.ravel(), ridge).reshape(count, size)
            kept.append(w)
            changes.append(
                sum(_improve(p, x @ w.T) for p, (_, x) in zip(policy, pairs, strict=True))
            )

    snapshots = np.reshape(kept, (len(kept), *first.shape))
    return IteratedRun(
        **vars(data.episodes()),
        approximator=approximator,
        actions=data.action_space,
        weights=snapshots[-1],
        diverged=not np.isfinite(snapshots[-1]).all(),
        snapshots=snapshots,
        recorded_at=np.arange(len(kept)),
        changes=np.array(changes),
    )


def _improve(policy: np.ndarray, values: np.ndarray) -> int:
    """Switch to the best action wherever it is truly better, and count the switches."""
    rows, best = np.arange(len(policy)), values.argmax(axis=1)
    top = values[rows, best]
    better = top - values[rows, policy] > _TIE * np.abs(top)
    policy[better] = best[better]
    return int(better.sum())
