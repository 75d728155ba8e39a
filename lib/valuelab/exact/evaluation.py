"""True values, and where a policy spends its time."""

from collections.abc import Callable
from functools import lru_cache
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from valuelab.learners.chains import chain_of, given_weights, table_of
from valuelab.policies import GivenPolicy
from valuelab.problems.chain import Chain
from valuelab.problems.finite import FiniteProblem, require_finite
from valuelab.validation import fraction

# None (the behaviour policy's distribution), a name, or a weight for each state.
Weighting = Literal["uniform", "emphatic"] | ArrayLike | None


@lru_cache(maxsize=16)
def true_values(chain: Chain, gamma: float) -> np.ndarray:
    """Return v = (I − γP)⁻¹ r. It is shared between callers, so none may change it."""
    return chain.solve(gamma, chain.r)


def model(
    problem: FiniteProblem, *, policy: GivenPolicy = None
) -> tuple[sparse.csr_array, np.ndarray]:
    """Return the sparse P_π, without the steps that end an episode, and r_π."""
    chain = chain_of(problem, policy)
    return chain.P.copy(), chain.r.copy()


def values(problem: FiniteProblem, *, gamma: float = 1.0, policy: GivenPolicy = None) -> np.ndarray:
    """Return v_π, which solves v = r + γPv."""
    return true_values(chain_of(problem, policy), fraction("gamma", gamma)).copy()


def action_values(
    problem: FiniteProblem, *, gamma: float = 1.0, policy: GivenPolicy = None
) -> np.ndarray:
    """Return q_π, of shape (states, actions)."""
    v = values(problem, gamma=gamma, policy=policy)
    return problem.lookahead(v, gamma)


def on_policy_distribution(problem: FiniteProblem, *, policy: GivenPolicy = None) -> np.ndarray:
    """Return μ: each state's share of an episode's visits, or of an endless run's."""
    return chain_of(problem, policy).mu.copy()


def episode_length(problem: FiniteProblem, *, policy: GivenPolicy = None) -> float:
    """Return the expected number of steps in an episode."""
    return float(chain_of(problem, policy).visits.sum())


def emphatic_weighting(
    problem: FiniteProblem,
    *,
    gamma: float = 1.0,
    lam: float = 0.0,
    policy: GivenPolicy = None,
    behaviour: GivenPolicy = None,
) -> np.ndarray:
    """Return m = λd + (1 − λ)(I − γP_πᵀ)⁻¹d, where d is the behaviour policy's distribution.

    It is the weight that emphatic TD gives each state, with an interest of 1 in all of them.
    """
    gamma, lam = fraction("gamma", gamma), fraction("lam", lam)
    d = state_weights(problem, policy, behaviour, None)
    followed = chain_of(problem, policy).solve(gamma, d, transposed=True).clip(min=0)
    return lam * d + (1 - lam) * followed


def state_weights(
    problem: FiniteProblem, policy: GivenPolicy, behaviour: GivenPolicy, weighting: Weighting
) -> np.ndarray:
    """Return the distribution of updates. Terminal states get none."""
    if weighting is None:
        return chain_of(problem, policy if behaviour is None else behaviour).mu
    return given_weights(problem, weighting)


def best_actions(q: np.ndarray) -> np.ndarray:
    """Mark each row's largest entries, taking those that differ by rounding as tied."""
    rounding = 1e-12 * abs(q[np.isfinite(q)]).max()
    return q >= q.max(axis=1, keepdims=True) - rounding


def improved(actions: np.ndarray, best: np.ndarray) -> np.ndarray:
    """Switch to a best action, but never from one, so that ties cannot cause a cycle."""
    return np.where(best[np.arange(len(actions)), actions], actions, best.argmax(axis=1))


def until_stable(improve: Callable[[np.ndarray], np.ndarray], actions: np.ndarray) -> np.ndarray:
    """Improve a policy until one comes up again, so that not even rounding can cause a cycle."""
    met = set()
    while actions.tobytes() not in met:
        met.add(actions.tobytes())
        actions = improve(actions)
    return actions


def softened(problem: FiniteProblem, policy: GivenPolicy, epsilon: float) -> np.ndarray:
    """Return the table of a policy that acts at random with probability ε."""
    epsilon, table = fraction("epsilon", epsilon), table_of(problem, policy)
    return (1 - epsilon) * table + np.full((problem.states, 1), epsilon / problem.choices)


def optimal_policy(problem: FiniteProblem, *, gamma: float = 1.0) -> np.ndarray:
    """Return the best action in each state, by policy iteration.

    With γ = 1 it is the best of the policies that are sure to end the episode.
    """
    actions = np.zeros(require_finite(problem).states, int)
    if fraction("gamma", gamma) == 1:  # begin with a policy that ends: head for the nearest end
        waits = chain_of(problem, None).solve(1.0, np.ones(problem.states))
        actions = problem.lookahead(waits, 1.0, rewards=False).argmin(axis=1)

    def improve(actions: np.ndarray) -> np.ndarray:
        return improved(actions, best_actions(action_values(problem, gamma=gamma, policy=actions)))

    return until_stable(improve, actions)
