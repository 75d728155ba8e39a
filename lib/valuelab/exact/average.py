"""The average-reward setting, for problems that never end. Periodic chains are welcome."""

from functools import lru_cache

import numpy as np

from valuelab.exact.evaluation import best_actions, improved, softened, until_stable
from valuelab.learners.chains import chain_of
from valuelab.policies import GivenPolicy
from valuelab.problems.chain import Chain, factorise
from valuelab.problems.finite import FiniteProblem, require_finite


def _endless(problem: FiniteProblem, policy: GivenPolicy) -> Chain:
    if not require_finite(problem).continuing:
        raise ValueError(
            f"{problem!r} has episodes that end, and long-run averages need a problem that goes on "
            "for ever. Use vl.exact.values and vl.exact.on_policy_distribution."
        )
    return chain_of(problem, policy)


@lru_cache(maxsize=16)
def _gain_and_bias(chain: Chain) -> tuple[np.ndarray, np.ndarray]:
    """Solve g = Pg and h = r − g + Ph, with μ·h = 0 in each recurrent class."""
    factors, anchors = chain.anchored
    recurrent = chain.classes >= 0
    label, mu = chain.classes[recurrent], chain.stationary[recurrent]
    gain, bias = np.zeros((2, len(recurrent)))
    gain[recurrent] = np.bincount(label, mu * chain.r[recurrent])[label]
    relative = np.where(anchors, 0, factors.solve(chain.r[recurrent]))  # to the class's anchor
    bias[recurrent] = relative - np.bincount(label, mu * relative)[label]
    if (transient := ~recurrent).any():
        onward = factorise(chain.P[transient][:, transient])
        gain[transient] = onward.solve(chain.ahead(gain)[transient])
        bias[transient] = onward.solve((chain.r - gain + chain.ahead(bias))[transient])
    return gain, bias


def stationary_distribution(problem: FiniteProblem, policy: GivenPolicy = None) -> np.ndarray:
    """Return the μ with μ = Pᵀμ that a run from the start settles into, on average."""
    return _endless(problem, policy).mu.copy()


def average_reward(problem: FiniteProblem, policy: GivenPolicy = None) -> float:
    """Return r(π) = Σ μ(s) r(s). If runs can be trapped in several places, it is their mean."""
    chain = _endless(problem, policy)
    return float(chain.start @ _gain_and_bias(chain)[0])


def differential_values(problem: FiniteProblem, policy: GivenPolicy = None) -> np.ndarray:
    """Return the v with v = r − r(π) + Pv and μ·v = 0. A learner finds it up to a constant."""
    chain = _endless(problem, policy)
    gain, bias = _gain_and_bias(chain)
    if np.ptp(gain[~problem.terminal]) > 1e-8 * abs(chain.r).max():
        raise ValueError(
            "Under this policy the chain has several recurrent classes with different average "
            "rewards, so no single r(π) fits. Connect the classes, or let the policy explore."
        )
    return bias.copy()


def differential_action_values(problem: FiniteProblem, policy: GivenPolicy = None) -> np.ndarray:
    """Return q(s, a) = E[R − r(π) + v(S′) | s, a], of shape (states, actions)."""
    v = differential_values(problem, policy)
    return problem.lookahead(v, 1.0) - average_reward(problem, policy) * ~problem.terminal[:, None]


def optimal_average_policy(problem: FiniteProblem, *, epsilon: float = 0.0) -> np.ndarray:
    """Return the action to prefer in each state, for an agent that explores with probability ε.

    This is multichain policy iteration (Howard, 1960): raise the gain first, and then the bias.
    """
    # Values that are all 0 but for rounding must tie, so they are lifted to the rewards' size.
    size = abs(require_finite(problem).rewards).max()

    def improve(actions: np.ndarray) -> np.ndarray:
        gain, bias = _gain_and_bias(_endless(problem, softened(problem, actions, epsilon)))
        best = best_actions(problem.lookahead(gain, 1.0, rewards=False) + 2 * size)
        if ((better := improved(actions, best)) != actions).any():
            return better
        q = np.where(best, problem.lookahead(bias, 1.0) + size, -np.inf)
        return improved(actions, best_actions(q))

    return until_stable(improve, np.zeros(problem.states, int))


def optimal_average_reward(problem: FiniteProblem, *, epsilon: float = 0.0) -> float:
    """Return the largest r(π) of any policy, or of any ε-greedy one."""
    actions = optimal_average_policy(problem, epsilon=epsilon)
    return average_reward(problem, softened(problem, actions, epsilon))
