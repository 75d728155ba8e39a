"""Expected updates: each sweep makes the average of a rule's updates over a problem's model.

A sweep is synchronous: every state's δ is found from the same weights, which then move once.
"""

from typing import Unpack

import numpy as np
from numpy.random import Generator

from valuelab.approximators.protocol import Approximator, ValueFunction
from valuelab.compiling import apart, jitable
from valuelab.learners.driver import Options, Training
from valuelab.learners.full_gradient import SEMI_GRADIENT, shares
from valuelab.learners.model import Model, Weighting
from valuelab.learners.run import Run
from valuelab.learners.target_network import TargetNetwork
from valuelab.learners.task import Task
from valuelab.policies import GivenPolicy
from valuelab.problems.protocol import AnyProblem
from valuelab.schedules import StepSize


@jitable
def _sweeps(
    task: Task,
    q: ValueFunction,
    w: np.ndarray,
    rng: Generator,
    model: Model,
    frozen: TargetNetwork,
    room: tuple,
    rule: int,
    u: np.ndarray,  # empty, if the rule has none
    beta: float,
) -> None:
    x, _ = task.buffers
    values, next_values, estimates, pushes, change = room
    while task.unfinished():
        task.begin()
        for s in range(len(values)):
            task.pulse()
            q.encode(model.states[s], x)
            next_values[s] = values[s] = q.value(w, x, 0)
            if frozen.every > 1:
                next_values[s] = q.value(frozen.w, x, 0)
            estimates[s], pushes[s] = q.value(u, x, 0) if len(u) else 0.0, 0.0
        for s in range(len(values)):
            delta = model.target(s, next_values) - values[s]
            here, there = shares(rule, delta, estimates[s])
            pushes[s] += model.weights[s] * here  # how far to go along ∇v̂(s)
            if there != 0:
                model.pass_on(s, -model.weights[s] * there, pushes)
            estimates[s] = model.weights[s] * (delta - estimates[s])  # and how far u goes
        for s in range(len(values)):
            q.encode(model.states[s], x)
            q.add_gradient(w, x, 0, pushes[s], change)
            if len(u):
                q.add_gradient(u, x, 0, beta * estimates[s], u)
        alpha = task.alpha()
        for i in range(len(change)):
            w[i], change[i] = w[i] + alpha * change[i], 0.0
        task.end_pass(steps=1)
        frozen.follow(w, task.tally["updates"])


def run_sweeps(
    training: Training,
    model: Model,
    rule: int = SEMI_GRADIENT,
    u: np.ndarray | None = None,
    beta: float = 1.0,
    frozen: TargetNetwork | None = None,
) -> Run:
    """Spend the budget of `steps` on sweeps."""
    task = training.task
    if task.budget.get("steps") is None:
        raise ValueError("Expected updates play no episodes. Give steps=, the number of sweeps.")
    task.expect(model.rewards)
    room = apart((*np.zeros((4, len(model.states))), np.zeros(training.q.size)))
    parts = model, frozen or TargetNetwork(training.w, 1), room, rule
    return training.run(_sweeps, *parts, np.zeros(0) if u is None else u, beta=beta)


def semi_gradient_dp(
    problem: AnyProblem,
    approximator: Approximator,
    *,
    alpha: StepSize,
    gamma: float = 1.0,
    policy: GivenPolicy = None,
    weighting: Weighting = None,
    **options: Unpack[Options],
) -> Run:
    """Make `steps` sweeps of w ← w + α Σ_s μ(s) (E[R + γ v̂(S′) | s] − v̂(s)) ∇v̂(s).

    μ is the on-policy distribution, or `weighting` (Sutton and Barto, Equation 11.9).
    """
    training = Training(problem, approximator, "v", alpha, options)
    if weighting is not None:
        training.advice = "Off the policy's own weighting, that can happen at any alpha."
    return run_sweeps(training, Model(problem, policy, None, weighting, gamma))
