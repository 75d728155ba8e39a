"""Importance sampling: act by a behaviour b, and weigh each step by ρ = π(A|S) / b(A|S)."""

import numpy as np

from valuelab.approximators.protocol import Encoded
from valuelab.compiling import apart, compilable
from valuelab.policies import Policy
from valuelab.problems.protocol import State

UNCOVERED = (
    "The behaviour does not cover the target policy: in some state, the policy can take an action "
    "that the behaviour never takes, so nothing can be learned about it. Give behaviour= a "
    "probability above 0 for every such action."
)


@compilable
class Behaviour:
    """The policy b, which notes in `rho` each action's ratio in the state where it last acted."""

    acting: Policy
    target: Policy
    on_policy: bool
    rho: np.ndarray

    def __init__(self, acting: Policy, target: Policy, actions: int) -> None:
        self.acting, self.target, self.on_policy = acting, target, acting is target
        self.rho = apart(np.ones(actions))

    def probabilities(self, state: State, x: Encoded) -> np.ndarray:
        b = self.acting.probabilities(state, x)
        if not self.on_policy:
            pi = self.target.probabilities(state, x)
            for action in range(len(b)):
                if pi[action] > 0 and b[action] == 0:
                    raise ValueError(UNCOVERED)
                self.rho[action] = pi[action] / b[action] if pi[action] > 0 else 0.0
        return b
