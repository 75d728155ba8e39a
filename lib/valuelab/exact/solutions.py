"""Where each linear method ends up.

With redundant features many weight vectors give the same values. These functions return the one
that learning reaches from `weights`; from the default, zero, that is the shortest.
"""

from typing import Unpack

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg, sparse

from valuelab.exact.average import average_reward
from valuelab.exact.evaluation import true_values
from valuelab.exact.setting import GivenFeatures, Setting, Situation, setting, whitening
from valuelab.policies import GivenPolicy
from valuelab.problems import tables
from valuelab.problems.finite import FiniteProblem
from valuelab.validation import affordable

SINGULAR = 1e-12  # in orthonormal features A is near 1 in size, and anything below this is rounding
MISS = 1e-9  # the share of the right side by which a solvable system may seem to miss


def best_weights(
    problem: FiniteProblem,
    features: GivenFeatures,
    *,
    gamma: float = 1.0,
    weights: ArrayLike | None = None,
    **situation: Unpack[Situation],
) -> np.ndarray:
    """Return the w of least VE = Σ μ(s) (v(s) − x(s)·w)², where gradient Monte Carlo goes."""
    s = setting(problem, features, gamma, **situation)
    w = _first_weights(s, weights)
    return w + fit(s, true_values(s.chain, gamma) - s.stored @ w)


def fit(s: Setting, targets: np.ndarray) -> np.ndarray:
    """Return the shortest w whose values are nearest to the targets, under the state weights."""
    X = s.stored
    if sparse.issparse(X) and X.nnz == X.shape[0]:  # one feature a state: each weight is a mean
        mass = X.power(2).T @ s.d
        return (X.T @ (s.d * targets)) / np.where(mass > 0, mass, 1)
    return s.to_weights @ s.coordinates(targets)


def projection(
    problem: FiniteProblem,
    features: GivenFeatures,
    *,
    gamma: float = 1.0,
    **situation: Unpack[Situation],
) -> np.ndarray:
    """Return the matrix Π = X(XᵀDX)⁺XᵀD. Only an emphatic weighting depends on `gamma`."""
    s = setting(problem, features, gamma, **situation)
    affordable(problem.states**2, "This projection matrix", "Use vl.exact.project instead.")
    return s.Z @ (s.Z.T * s.d)


def project(
    problem: FiniteProblem,
    features: GivenFeatures,
    values: ArrayLike,
    *,
    gamma: float = 1.0,
    **situation: Unpack[Situation],
) -> np.ndarray:
    """Return Πv, the nearest values that the features can express, without forming Π."""
    s = setting(problem, features, gamma, **situation)
    return s.stored @ fit(s, _vector("values", values, problem.states))


def td_system(
    problem: FiniteProblem,
    features: GivenFeatures,
    *,
    gamma: float = 1.0,
    lam: float = 0.0,
    **situation: Unpack[Situation],
) -> tuple[np.ndarray, np.ndarray]:
    """Return A and b, for which TD(λ)'s expected update is α(b − Aw).

    A = XᵀD(I − γλP)⁻¹(I − γP)X, and b = XᵀD(I − γλP)⁻¹r.
    """
    s = setting(problem, features, gamma, lam, **situation)
    return system(s, s.X, s.X, s.chain.r, gamma, lam)


def system(
    s: Setting, along: np.ndarray, X: np.ndarray, r: np.ndarray, gamma: float, lam: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return A and b for values in the features X, and updates `along` others."""
    traces = s.chain.solve(gamma * lam, s.d[:, None] * along, transposed=True)
    return traces.T @ (X - gamma * s.chain.ahead(X)), traces.T @ r


def td_fixed_point(
    problem: FiniteProblem,
    features: GivenFeatures,
    *,
    gamma: float = 1.0,
    lam: float = 0.0,
    weights: ArrayLike | None = None,
    **situation: Unpack[Situation],
) -> np.ndarray:
    """Return the w with Aw = b. Whether TD(λ) goes there is a question for `stability`."""
    s = setting(problem, features, gamma, lam, **situation)
    if gamma == 1:
        true_values(s.chain, gamma)  # refuses a chain that never ends
    return _fixed_point(s, s.chain.r, _first_weights(s, weights), gamma, lam)


def differential_fixed_point(
    problem: FiniteProblem, features: GivenFeatures, *, policy: GivenPolicy = None
) -> np.ndarray:
    """Return the shortest w at which differential TD(0) rests, with R̄ = r(π).

    If the features can express a constant, a learner's values differ from these by one.
    """
    s = setting(problem, features, 1.0, policy=policy)
    r = s.chain.r - average_reward(problem, policy)
    return _fixed_point(s, r, _first_weights(s, None), 1.0, 0.0)


def _fixed_point(s: Setting, r: np.ndarray, w: np.ndarray, gamma: float, lam: float) -> np.ndarray:
    """Solve for the change to w, which is the fixed point when E[δ | s] at w is the reward."""
    A, b = system(s, s.Z, s.Z, _residual(s, r, w, gamma), gamma, lam)
    return w + _solve(A, b, s.to_weights, size=abs(s.chain.r).max() + abs(s.X @ w).max())


def bellman_residual_weights(
    problem: FiniteProblem,
    features: GivenFeatures,
    *,
    gamma: float = 1.0,
    weights: ArrayLike | None = None,
    **situation: Unpack[Situation],
) -> np.ndarray:
    """Return the w of least Bellman error, Σ μ(s) E[δ | s]²."""
    s = setting(problem, features, gamma, **situation)
    w = _first_weights(s, weights)
    T, Z = _both_ends(s)
    A = np.sqrt(s.d)[:, None] * (Z - gamma * s.chain.ahead(Z))  # √D (I − γP) Z
    b = np.sqrt(s.d) * _residual(s, s.chain.r, w, gamma)
    return w + _solve(A, b, T)


def full_gradient_weights(
    problem: FiniteProblem,
    features: GivenFeatures,
    *,
    gamma: float = 1.0,
    weights: ArrayLike | None = None,
    **situation: Unpack[Situation],
) -> np.ndarray:
    """Return the w of least mean squared TD error, Σ μ(s) E[δ² | s], where `full_gradient_td` goes.

    It solves E[(x − γx′)(x − γx′)ᵀ] w = E[R (x − γx′)].
    """
    s = setting(problem, features, gamma, **situation)
    w, chain, d = _first_weights(s, weights), s.chain, s.d[:, None]
    T, Z = _both_ends(s)
    # The left side is XᵀMX, with M = D − γ(DP + PᵀD) + γ² diag(Pᵀd). The right side is Xᵀc.
    MZ = d * Z - gamma * (d * chain.ahead(Z) + chain.behind(d * Z)) + gamma**2 * chain.behind(d) * Z
    c = s.d * chain.r - gamma * (chain.paid.T @ s.d)
    return w + _solve(MZ.T @ Z, Z.T @ c - MZ.T @ (s.X @ w), T)


def _both_ends(s: Setting) -> tuple[np.ndarray, np.ndarray]:
    """Return T and Z for rules that also move the value of the next state."""
    T = whitening(s.X, s.d + s.chain.behind(s.d).clip(min=0))
    return T, s.X @ T


def _residual(s: Setting, r: np.ndarray, w: np.ndarray, gamma: float) -> np.ndarray:
    """Return E[δ | s] = r + γPv̂ − v̂."""
    v = s.X @ w
    return r + gamma * s.chain.ahead(v) - v


def _solve(A: np.ndarray, b: np.ndarray, T: np.ndarray, size: float = np.inf) -> np.ndarray:
    """Return the shortest Tu with Au nearest to b. A miss beyond rounding at `size` is an error."""
    left, sigma, right = np.linalg.svd(A, full_matrices=False)
    kept = sigma > SINGULAR * sigma.max(initial=1)
    if (abs(left[:, ~kept].T @ b) > MISS * size).any():
        raise ValueError(
            "There is no fixed point: A is singular, and Aw = b has no solution, so the weights "
            "drift for ever. Change gamma, the features or the weighting."
        )
    w = T @ (right[kept].T @ (left[:, kept].T @ b / sigma[kept]))
    if kept.all():
        return w
    idle = linalg.orth(T @ right[~kept].T)  # directions of w that A does not feel
    return w - idle @ (idle.T @ w)


def _first_weights(s: Setting, weights: ArrayLike | None) -> np.ndarray:
    size = s.stored.shape[1]
    return np.zeros(size) if weights is None else _vector("weights", weights, size)


def _vector(name: str, given: ArrayLike, size: int) -> np.ndarray:
    if (vector := tables.numbers(name, given)).shape != (size,):
        raise ValueError(f"{name} has the shape {vector.shape}. Give {size} numbers.")
    return vector
