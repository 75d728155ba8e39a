"""Rules that follow the gradient at the next state too: w ← w + αρ (a ∇v̂(S) − γ c ∇v̂(S′)).

They differ in the numbers a and c. TDC and GTD2 learn a second vector u ← u + βρ (δ − u·x) x, so
that u·x estimates the expected δ (Sutton and Barto, Sections 11.5 and 11.7, where u is called v).
"""

from typing import Unpack

import numpy as np
from numpy.random import Generator

from valuelab.approximators.protocol import Approximator, ValueFunction
from valuelab.compiling import jitable
from valuelab.learners.driver import Options, Training
from valuelab.learners.ratios import Behaviour
from valuelab.learners.run import Run
from valuelab.learners.task import Task
from valuelab.learners.trace import Trace
from valuelab.policies import GivenPolicy, choose
from valuelab.problems.protocol import AnyProblem, actions
from valuelab.schedules import StepSize

SEMI_GRADIENT, FULL_GRADIENT, TDC, GTD2 = range(4)


@jitable
def shares(rule: int, delta: float, estimate: float) -> tuple[float, float]:
    """Return a and c, from δ and its estimate u·x. Sampled and expected updates both ask here."""
    if rule == SEMI_GRADIENT:
        return delta, 0.0
    if rule == FULL_GRADIENT:
        return delta, delta
    if rule == TDC:
        return delta, estimate
    return estimate, estimate


@jitable
def both_gradients(
    task: Task,
    q: ValueFunction,
    w: np.ndarray,
    rng: Generator,
    behaviour: Behaviour,
    rule: int,
    change: Trace,  # gathers both gradients before w moves
    u: np.ndarray,  # empty, if the rule has none
    beta: float,
    gamma: float,
) -> None:
    x, x_next = task.buffers
    while task.unfinished():
        state, done = task.reset(rng), False
        q.encode(state, x)
        while not done:
            action = choose(behaviour, state, x, rng)
            state, target, terminated, truncated = task.step(state, action, rng)
            if not terminated:
                q.encode(state, x_next)
                target += gamma * q.value(w, x_next, 0)
            rho, delta, estimate = behaviour.rho[action], target - q.value(w, x, 0), 0.0
            if len(u):
                estimate = q.value(u, x, 0)
                q.add_gradient(u, x, 0, beta * rho * (delta - estimate), u)
            here, there = shares(rule, delta, estimate)
            change.add(q, w, x, 0, here)
            if not terminated:
                change.add(q, w, x_next, 0, -gamma * there)
            change.spend(w, task.alpha() * rho, 0.0)
            x, x_next, done = x_next, x, terminated or truncated


def full_gradient_td(
    problem: AnyProblem,
    approximator: Approximator,
    *,
    alpha: StepSize,
    gamma: float = 1.0,
    policy: GivenPolicy = None,
    **options: Unpack[Options],
) -> Run:
    """Descend the mean of δ²: w ← w + αδ (∇v̂(S) − γ∇v̂(S′)), the naive residual-gradient rule.

    It misses the true values even with a table, unless the transitions are deterministic.
    """
    training = Training(problem, approximator, "v", alpha, options)
    followed = training.fixed(policy)
    behaviour = Behaviour(followed, followed, int(actions(problem).n))
    parts = behaviour, FULL_GRADIENT, Trace(training.q), np.zeros(0), 0.0
    return training.run(both_gradients, *parts, gamma=gamma)
