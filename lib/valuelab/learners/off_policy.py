"""Off-policy prediction: the values of `policy`, from steps that `behaviour` takes.

Each learner samples, or with `expected=True` makes the average of its update on a finite problem:
then `steps` counts sweeps, and `weighting` may replace the behaviour's distribution of states.
"""

from typing import Unpack

import numpy as np
from numpy.random import Generator

from valuelab.approximators.linear import require_linear
from valuelab.approximators.protocol import Approximator, ValueFunction
from valuelab.compiling import apart, jitable
from valuelab.learners.driver import Options, Training
from valuelab.learners.expected import run_sweeps
from valuelab.learners.full_gradient import GTD2, TDC, both_gradients
from valuelab.learners.model import Model, Weighting
from valuelab.learners.ratios import Behaviour
from valuelab.learners.run import Run
from valuelab.learners.target_network import TargetNetwork
from valuelab.learners.task import Task
from valuelab.learners.trace import Trace
from valuelab.policies import GivenPolicy, choose
from valuelab.problems.protocol import AnyProblem, actions
from valuelab.schedules import StepSize
from valuelab.validation import fraction


class Sampling(Options, total=False):
    """What every off-policy learner accepts."""

    policy: GivenPolicy  # the target policy π
    behaviour: GivenPolicy  # b; by default, the target policy itself
    expected: bool
    weighting: Weighting


@jitable
def _weighted(
    task: Task,
    q: ValueFunction,
    w: np.ndarray,
    rng: Generator,
    behaviour: Behaviour,
    trace: Trace,
    frozen: TargetNetwork,
    emphatic: bool,
    gamma: float,
    lam: float,
) -> None:
    x, x_next = task.buffers
    while task.unfinished():
        state, done, followon = task.reset(rng), False, 1.0
        q.encode(state, x)
        action = choose(behaviour, state, x, rng)
        rho = next_rho = behaviour.rho[action]
        while not done:
            state, target, terminated, truncated = task.step(state, action, rng)
            if not terminated:
                q.encode(state, x_next)
                target += gamma * q.value(frozen.w, x_next, 0)
                action = choose(behaviour, state, x_next, rng)
                next_rho = behaviour.rho[action]
            delta, done = target - q.value(w, x, 0), terminated or truncated
            trace.add(q, w, x, 0, rho * (lam + (1 - lam) * followon if emphatic else 1.0))
            trace.spend(w, task.alpha() * delta, 0.0 if done else next_rho * gamma * lam)
            frozen.follow(w, task.tally["updates"])
            x, x_next, rho, followon = x_next, x, next_rho, 1 + gamma * rho * followon


class _OffPolicy(Training):
    """A run that either samples the behaviour or sweeps the model."""

    def __init__(
        self, problem: AnyProblem, approximator: Approximator, alpha: StepSize, options: Sampling
    ) -> None:
        self.policy, self.acting = options.pop("policy", None), options.pop("behaviour", None)
        self.expected = options.pop("expected", False)
        self.weighting = options.pop("weighting", None)
        if self.weighting is not None and not self.expected:
            raise ValueError(
                "A sampled run meets states as its behaviour does, so it takes no weighting=. "
                "Pass expected=True, or leave weighting out."
            )
        if self.weighting is not None and self.acting is not None:
            raise ValueError(
                "behaviour= and weighting= both say how often each state is updated. Give one."
            )
        super().__init__(problem, approximator, "v", alpha, options)

    def behaviour(self) -> Behaviour:
        target = self.fixed(self.policy)
        acting = target if self.acting is None else self.fixed(self.acting)
        return Behaviour(acting, target, int(actions(self.problem).n))

    def model(self, gamma: float, lam: float = 0.0, emphatic: bool = False) -> Model:
        return Model(self.problem, self.policy, self.acting, self.weighting, gamma, lam, emphatic)

    def semi_gradient(self, gamma: float, lam: float, every: int, emphatic: bool) -> Run:
        frozen = TargetNetwork(self.w, every)
        if fraction("lam", lam) > 0 and frozen.every > 1:
            raise ValueError(
                "A target network holds a one-step target still, and a trace has no such target. "
                "Use lam=0, or leave target_every out."
            )
        if self.expected:
            return run_sweeps(self, self.model(gamma, lam, emphatic), frozen=frozen)
        parts = self.behaviour(), Trace(self.q), frozen, emphatic
        return self.run(_weighted, *parts, gamma=gamma, lam=lam)

    def gradient(self, name: str, rule: int, beta: float, gamma: float) -> Run:
        u = apart(np.zeros(require_linear(self.q, name).size))
        self.advice = "Try a smaller alpha or beta."
        if self.expected:
            return run_sweeps(self, self.model(gamma), rule, u, beta)
        parts = self.behaviour(), rule, Trace(self.q), u
        return self.run(both_gradients, *parts, beta=beta, gamma=gamma)


def off_policy_td(
    problem: AnyProblem,
    approximator: Approximator,
    *,
    alpha: StepSize,
    gamma: float = 1.0,
    lam: float = 0.0,
    target_every: int = 1,
    **options: Unpack[Sampling],
) -> Run:
    """Semi-gradient TD with ratios: z ← ρ (γλz + ∇v̂(S)), then w ← w + αδz. It can diverge.

    With `target_every`, v̂(S′) comes from a copy of w that is renewed after so many steps.
    Sutton and Barto, Sections 11.1 and 12.9.
    """
    training = _OffPolicy(problem, approximator, alpha, options)
    training.advice = "Off-policy, that can happen at any alpha: try a smaller one, or vl.tdc."
    return training.semi_gradient(gamma, lam, target_every, emphatic=False)


def emphatic_td(
    problem: AnyProblem,
    approximator: Approximator,
    *,
    alpha: StepSize,
    gamma: float = 1.0,
    lam: float = 0.0,
    **options: Unpack[Sampling],
) -> Run:
    """Off-policy TD that stresses a state by M = λ + (1 − λ)F, where F_t = 1 + γ ρ_t−1 F_t−1.

    Every state has an interest of 1. Sutton and Barto, Sections 11.8 and 12.11.
    """
    training = _OffPolicy(problem, approximator, alpha, options)
    return training.semi_gradient(gamma, lam, 1, emphatic=True)


def tdc(
    problem: AnyProblem,
    approximator: Approximator,
    *,
    alpha: StepSize,
    beta: float,
    gamma: float = 1.0,
    **options: Unpack[Sampling],
) -> Run:
    """TD with a gradient correction: w ← w + αρ (δx − γ (u·x) x′), u ← u + βρ (δ − u·x) x."""
    return _OffPolicy(problem, approximator, alpha, options).gradient("TDC", TDC, beta, gamma)


def gtd2(
    problem: AnyProblem,
    approximator: Approximator,
    *,
    alpha: StepSize,
    beta: float,
    gamma: float = 1.0,
    **options: Unpack[Sampling],
) -> Run:
    """Descend the projected Bellman error: w ← w + αρ (u·x)(x − γx′), with u as in TDC."""
    return _OffPolicy(problem, approximator, alpha, options).gradient("GTD2", GTD2, beta, gamma)
