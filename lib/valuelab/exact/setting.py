"""A policy's chain, a weighting of its states and some features: what a fit depends on.

The formulas of this package use P and r for the chain, d for the state weights, D = diag(d), and X
for the features. In code, Pv is `chain.ahead(v)`, Pᵀd is `chain.behind(d)`, and (I − γP)⁻¹r is
`chain.solve(gamma, r)`. Systems are solved for u in the orthonormal features Z = XT; then w = Tu.
"""

from functools import cached_property, lru_cache
from typing import Any, TypedDict

import numpy as np
from scipy import linalg, sparse

from valuelab.approximators.linear import require_linear
from valuelab.approximators.protocol import check_match
from valuelab.exact.evaluation import Weighting, emphatic_weighting, state_weights
from valuelab.learners.chains import chain_of
from valuelab.policies import GivenPolicy
from valuelab.problems import tables
from valuelab.problems.chain import Chain
from valuelab.problems.finite import FiniteProblem
from valuelab.validation import affordable, fraction

GivenFeatures = Any  # an approximator, or a matrix with a row for each state
VALUES = object()  # the features of values that are given outright: the identity matrix


class Situation(TypedDict, total=False):
    """Whose values are wanted, and how much each state counts."""

    policy: GivenPolicy  # the target policy; by default, all actions alike
    behaviour: GivenPolicy  # the policy that decides where time is spent; by default, the target
    weighting: Weighting


class Setting:
    """The chain, the state weights d and the feature matrix X. Callers share it: change nothing."""

    def __init__(self, chain: Chain, d: np.ndarray, stored: Any) -> None:
        self.chain, self.d, self.stored = chain, d, stored  # `stored` is X, sparse if that pays

    @cached_property
    def X(self) -> np.ndarray:
        return dense(self.stored)

    @cached_property
    def to_weights(self) -> np.ndarray:
        """T, which turns weights for Z into weights for X."""
        return whitening(self.X, self.d)

    @cached_property
    def Z(self) -> np.ndarray:
        """Features that span the same values as X, with ZᵀDZ = I."""
        return self.X @ self.to_weights

    def coordinates(self, v: np.ndarray) -> np.ndarray:
        """Return u = ZᵀDv, for which Πv = Zu."""
        return (self.Z.T * self.d) @ v


def is_approximator(features: GivenFeatures) -> bool:
    return hasattr(features, "value_function") or hasattr(features, "fit")


def dense(X: Any) -> np.ndarray:
    """Return X in full, if there is room to factorise it."""
    affordable(8 * max(X.shape) * X.shape[1], "Solving for these features", "Use fewer.")
    return X.toarray() if sparse.issparse(X) else X


def whitening(X: np.ndarray, d: np.ndarray) -> np.ndarray:
    """Return T with (XT)ᵀD(XT) = I. Its columns span the directions that updates can move w in.

    Working with XT keeps badly conditioned features accurate, and drops redundant ones.
    """
    rooted = np.sqrt(d)[:, None] * X
    sizes = np.linalg.norm(rooted, axis=0)
    sizes[sizes == 0] = 1
    _, sigma, rows = linalg.svd(rooted / sizes, full_matrices=False)
    kept = sigma > sigma[0] * max(X.shape) * np.finfo(float).eps
    T = (rows[kept] / sizes).T / sigma[kept]
    if kept.sum() == X.shape[1]:
        return T
    span = np.linalg.qr((rows[kept] * sizes).T).Q  # of the rows of X, which updates move w along
    return span @ (span.T @ T)


def setting(
    problem: FiniteProblem,
    features: GivenFeatures,
    gamma: float,
    lam: float = 0.0,
    *,
    policy: GivenPolicy = None,
    behaviour: GivenPolicy = None,
    weighting: Weighting = None,
) -> Setting:
    """Check the arguments, and return their setting. Recent ones are kept."""
    gamma, lam, chain = fraction("gamma", gamma), fraction("lam", lam), chain_of(problem, policy)
    if isinstance(weighting, str) and weighting == "emphatic":
        d = emphatic_weighting(problem, gamma=gamma, lam=lam, policy=policy, behaviour=behaviour)
    else:
        d = state_weights(problem, policy, behaviour, weighting)
    return _setting(chain, d.tobytes(), _key(problem, features))


def feature_matrix(problem: FiniteProblem, features: GivenFeatures) -> np.ndarray:
    """Return X, with a row for each state."""
    return dense(_matrix(_key(problem, features), problem.states))


def _key(problem: FiniteProblem, features: GivenFeatures) -> Any:
    """Approximators never change, so each is its own key. A matrix may, so its contents are."""
    if features is VALUES:
        return VALUES
    if is_approximator(features):
        check_match(features, problem)
        return features
    X = tables.numbers("features", features)
    if X.ndim != 2 or X.shape[0] != problem.states or not X.shape[1]:
        raise ValueError(
            f"The features have the shape {X.shape}. Give an approximator, or a matrix with a row "
            f"for each of the {problem.states} states and a column for each feature."
        )
    return (dense(X) if sparse.issparse(X) else X).tobytes()


@lru_cache(maxsize=16)
def _setting(chain: Chain, d: bytes, key: Any) -> Setting:
    return Setting(chain, np.frombuffer(d), _matrix(key, len(chain.r)))


@lru_cache(maxsize=8)
def _matrix(key: Any, states: int) -> Any:
    if key is VALUES:
        return sparse.eye_array(states, format="csr")
    if isinstance(key, bytes):
        return np.frombuffer(key).reshape(states, -1)
    require_linear(key.value_function(1), "This exact result")
    indices, values = key.encode_all(key.space.start + np.arange(states, dtype=float)[:, None])
    offsets = indices.shape[1] * np.arange(states + 1)
    X = sparse.csr_array((values.ravel(), indices.ravel(), offsets), (states, key.size))
    return X if key.size > 20 * indices.shape[1] else X.toarray()
