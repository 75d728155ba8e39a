"""How wrong approximate values are, by each of the usual measures.

Each takes `features` and `weights`, or just the values themselves. A stack of either, such as
`run.snapshots`, gives an array of errors. Weights that have diverged have an infinite error.
"""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from valuelab.approximators.features import Features
from valuelab.approximators.protocol import check_match, values_at
from valuelab.exact.evaluation import true_values
from valuelab.exact.setting import (
    VALUES,
    GivenFeatures,
    Setting,
    Situation,
    is_approximator,
    setting,
)
from valuelab.exact.solutions import best_weights
from valuelab.policies import GivenPolicy
from valuelab.problems.finite import FiniteProblem
from valuelab.validation import fraction

_AT_ONCE = 2**18  # values in a block of a stack, few enough to stay in the processor's cache


class _Estimates:
    """Some approximate value functions, and the setting that they are judged in."""

    def __init__(
        self,
        problem: FiniteProblem,
        features: GivenFeatures,
        weights: ArrayLike | None,
        gamma: float,
        situation: Situation,
    ) -> None:
        self.network, what = None, "weights"
        if weights is None:
            if is_approximator(features) or hasattr(features, "approximator"):  # or a Run
                raise TypeError("Give an approximator and its weights, or a value for each state.")
            features, weights, what = VALUES, features, "values"
        elif is_approximator(features) and not isinstance(features, Features):
            check_match(features, problem)
            self.network, features = features.value_function(1), VALUES
        self.problem, self.setting = problem, setting(problem, features, gamma, **situation)
        self.size = self.network.size if self.network else self.setting.stored.shape[1]
        self.weights = np.asarray(weights, float)
        if self.weights.shape[-1:] != (self.size,):
            raise ValueError(
                f"The {what} have the shape {self.weights.shape}. Give {self.size} numbers, or a "
                "stack with so many in each row."
            )

    def values(self, rows: np.ndarray) -> np.ndarray:
        """Return v̂, with a column for each row of weights."""
        if self.network is None:
            return self.setting.stored @ rows.T
        states = self.problem.observations[:, None].astype(float)
        return np.hstack([values_at(self.network, w.copy(), states) for w in rows])

    def each(self, measure: Callable[[np.ndarray], np.ndarray]) -> Any:
        """Apply `measure` to the rows of weights, a block at a time."""
        rows, block = self.weights.reshape(-1, self.size), _AT_ONCE // self.problem.states + 1
        errors = np.empty(len(rows))
        with np.errstate(over="ignore", invalid="ignore"):
            for i in range(0, len(rows), block):
                errors[i : i + block] = measure(rows[i : i + block])
        errors[np.isnan(errors) | ~np.isfinite(rows).all(axis=1)] = np.inf
        return errors.reshape(self.weights.shape[:-1]) if self.weights.ndim > 1 else errors.item()

    def expected_deltas(self, rows: np.ndarray, gamma: float) -> np.ndarray:
        """Return E[δ | s], with a column for each row of weights."""
        v, chain = self.values(rows), self.setting.chain
        return chain.r[:, None] + gamma * chain.ahead(v) - v


def value_error(
    problem: FiniteProblem,
    features: GivenFeatures,
    weights: ArrayLike | None = None,
    *,
    gamma: float = 1.0,
    **situation: Unpack[Situation],
) -> Any:
    """Return VE = Σ μ(s) (v(s) − v̂(s))²."""
    e = _Estimates(problem, features, weights, gamma, situation)
    s = e.setting
    stacked = e.weights.size // e.size
    if e.network is None and e.size < min(problem.states / 2, stacked):  # factorising pays
        R = _triangle(s, gamma)
        return e.each(lambda rows: np.square(rows @ R[:, :-1].T - R[:, -1]).sum(axis=1))
    v = true_values(s.chain, gamma)[:, None]
    return e.each(lambda rows: s.d @ (e.values(rows) - v) ** 2)


@lru_cache(maxsize=16)
def _triangle(s: Setting, gamma: float) -> np.ndarray:
    """Return R with VE(w) = ‖R(w, −1)‖², which makes a long stack cost nothing per state."""
    both = np.column_stack([s.X, true_values(s.chain, gamma)])
    return np.asarray(np.linalg.qr(np.sqrt(s.d)[:, None] * both, mode="r"))


def rms_error(
    problem: FiniteProblem,
    features: GivenFeatures,
    weights: ArrayLike | None = None,
    *,
    gamma: float = 1.0,
    **situation: Unpack[Situation],
) -> Any:
    """Return √VE, which is in the units of the values."""
    return value_error(problem, features, weights, gamma=gamma, **situation) ** 0.5


def bellman_error(
    problem: FiniteProblem,
    features: GivenFeatures,
    weights: ArrayLike | None = None,
    *,
    gamma: float = 1.0,
    **situation: Unpack[Situation],
) -> Any:
    """Return BE = Σ μ(s) E[δ | s]²."""
    e = _Estimates(problem, features, weights, gamma, situation)
    return e.each(lambda rows: e.setting.d @ e.expected_deltas(rows, gamma) ** 2)


def projected_bellman_error(
    problem: FiniteProblem,
    features: GivenFeatures,
    weights: ArrayLike,
    *,
    gamma: float = 1.0,
    **situation: Unpack[Situation],
) -> Any:
    """Return PBE = ‖Π E[δ | ·]‖²_μ, which is 0 at the TD(0) fixed point. It needs features."""
    e = _Estimates(problem, features, weights, gamma, situation)
    s = setting(problem, features, gamma, **situation)  # refuses a network, which has no Π
    return e.each(lambda rows: np.square(s.coordinates(e.expected_deltas(rows, gamma))).sum(axis=0))


def mean_squared_td_error(
    problem: FiniteProblem,
    features: GivenFeatures,
    weights: ArrayLike | None = None,
    *,
    gamma: float = 1.0,
    **situation: Unpack[Situation],
) -> Any:
    """Return Σ μ(s) E[δ² | s]: the Bellman error, plus the variance of the target."""
    e = _Estimates(problem, features, weights, gamma, situation)
    chain = e.setting.chain

    def measure(rows: np.ndarray) -> np.ndarray:
        v = e.values(rows)
        # E[U | s] and E[U² | s], for the target U = R + γv̂(S′)
        mean = chain.r[:, None] + gamma * chain.ahead(v)
        square = chain.r2[:, None] + 2 * gamma * (chain.paid @ v) + gamma**2 * chain.ahead(v**2)
        return e.setting.d @ ((mean - v) ** 2 + (square - mean**2).clip(min=0))

    return e.each(measure)


def error_bound(
    problem: FiniteProblem,
    features: GivenFeatures,
    *,
    gamma: float,
    lam: float = 0.0,
    policy: GivenPolicy = None,
) -> float:
    """Return (1 − γλ)/(1 − γ) · min VE, which on-policy TD(λ)'s VE cannot exceed.

    At γ = 1 it is infinite, unless λ = 1 (Sutton and Barto, Equations 9.14 and 12.8).
    """
    best = best_weights(problem, features, gamma=gamma, policy=policy)
    least = value_error(problem, features, best, gamma=gamma, policy=policy)
    if fraction("lam", lam) == 1:
        return least
    return math.inf if gamma == 1 else (1 - gamma * lam) / (1 - gamma) * least
