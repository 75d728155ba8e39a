"""Least-squares prediction: go straight to the weights at which TD(λ)'s updates sum to zero.

With z ← γλz + x, those solve Aw = b for A = Σ z (x − γx′)ᵀ and b = Σ z R (Bradtke and Barto, 1996;
Boyan, 2002). That is not the w of least squared TD error, which has x − γx′ on both sides.
"""

import warnings
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
from numpy.random import Generator

from valuelab.approximators.linear import Linear
from valuelab.approximators.protocol import Approximator
from valuelab.compiling import call_python, jitable
from valuelab.learners.batch import Recording, Source, refuse_budget, require_endings
from valuelab.learners.driver import Options, Training
from valuelab.learners.run import DivergenceWarning, Run
from valuelab.learners.solving import checked_ridge, small_linear
from valuelab.learners.sums import Sums, add_trace
from valuelab.learners.task import Task
from valuelab.learners.trace import Trace
from valuelab.learners.transitions import Transitions
from valuelab.policies import GivenPolicy, Policy, choose
from valuelab.validation import fraction, positive


@dataclass(repr=False, eq=False)
class LeastSquaresRun(Run):
    """A run whose weights solve (A + ridge · I) w = b. A and b are sums over steps, not means."""

    A: np.ndarray
    b: np.ndarray


@jitable
def _lstd(
    task: Task,
    q: Linear,
    w: np.ndarray,
    rng: Generator,
    policy: Policy,
    trace: Trace,
    sums: Sums,
    by_steps: bool,
    gamma: float,
    lam: float,
) -> None:
    (x, x_next), until_snapshot = task.buffers, task.record_every
    while task.unfinished():
        state, done = task.reset(rng), False
        q.encode(state, x)
        while not done:
            action = choose(policy, state, x, rng)
            state, reward, terminated, truncated = task.step(state, action, rng)
            discount, done = 0.0 if terminated else gamma, terminated or truncated
            if not terminated:
                q.encode(state, x_next)
            after = x if terminated else x_next  # any valid features will do beside a discount of 0
            trace.add(q, w, x, 0, 1.0)
            sums.add(trace, x, 1.0)
            sums.add(trace, after, -discount)
            add_trace(sums.b, reward, trace)
            sums.terminations[0] += terminated
            if len(sums.inverse):
                delta = reward + discount * q.value(w, after, 0) - q.value(w, x, 0)
                sums.track(w, trace, x, after, discount, delta)
                task.pulse(work=len(w))
            trace.spend(w, 0.0, 0.0 if done else gamma * lam)  # only fades z
            x, x_next, until_snapshot = x_next, x, until_snapshot - (by_steps or done)
            if until_snapshot == 0:
                until_snapshot = task.record_every
                call_python(sums.solve, 0)
    call_python(sums.solve, 0)


def _least_squares(
    source: Source,
    approximator: Approximator,
    gamma: float,
    lam: float,
    ridge: float,
    policy: GivenPolicy,
    options: Options,
    recursive: bool = False,
) -> LeastSquaresRun:
    q = small_linear(approximator, 1, "Least-squares prediction")
    if options.get("weights") is not None:
        raise TypeError("Least squares has no starting weights. Leave out weights=.")
    problem: Any = source
    if isinstance(source, Transitions):
        refuse_budget(options, policy)
        if fraction("lam", lam) > 0 and len(gaps := np.flatnonzero(source.gaps())):
            raise ValueError(
                f"Row {gaps[0] + 1} does not start where row {gaps[0]} ends, and returns and "
                "traces need steps in order. Keep the order, and mark each episode's last step as "
                "terminated or truncated. For shuffled steps, use vl.lstd with lam=0."
            )
        problem, options = Recording(source, approximator), options | {"steps": len(source)}
    training = Training(problem, approximator, "v", 1.0, options | {"warn": False})
    sums, by_steps = Sums(training.w, ridge, recursive), options.get("steps") is not None
    parts = training.fixed(policy), Trace(q), sums, by_steps
    run = training.run(_lstd, *parts, gamma=gamma, lam=lam)
    require_endings(gamma, sums.terminations[0], bool(sums.b.any()))
    if run.diverged and options.get("warn", True):
        message = "A + ridge · I is so nearly singular that the weights blew up. Raise ridge."
        warnings.warn(message, DivergenceWarning, stacklevel=3)
    played = vars(source.episodes()) if isinstance(source, Transitions) else {}
    return LeastSquaresRun(**vars(run) | played, A=sums.columns.T, b=sums.b)


def lstd(
    source: Source,
    approximator: Approximator,
    *,
    gamma: float = 1.0,
    lam: float = 0.0,
    ridge: float = 0.0,
    policy: GivenPolicy = None,
    **options: Unpack[Options],
) -> LeastSquaresRun:
    """LSTD(λ): sum A and b, then solve (A + ridge · I) w = b, for the shortest w if many do."""
    return _least_squares(source, approximator, gamma, lam, checked_ridge(ridge), policy, options)


def recursive_lstd(
    source: Source,
    approximator: Approximator,
    *,
    gamma: float = 1.0,
    lam: float = 0.0,
    ridge: float = 1e-3,
    policy: GivenPolicy = None,
    **options: Unpack[Options],
) -> LeastSquaresRun:
    """LSTD(λ) that has its weights after every step, for O(d²) a step and with no solving."""
    ridge = positive("ridge", ridge)
    return _least_squares(source, approximator, gamma, lam, ridge, policy, options, recursive=True)


def least_squares_mc(
    source: Source,
    approximator: Approximator,
    *,
    gamma: float = 1.0,
    ridge: float = 0.0,
    policy: GivenPolicy = None,
    **options: Unpack[Options],
) -> LeastSquaresRun:
    """Regress the returns on the features: A = Σ x xᵀ and b = Σ x G, which are LSTD(1)'s sums.

    A truncated episode has no full return, so the estimate where it stopped stands in for the rest.
    """
    return _least_squares(source, approximator, gamma, 1.0, checked_ridge(ridge), policy, options)
