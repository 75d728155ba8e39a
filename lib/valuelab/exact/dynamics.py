"""Whether repeated updates settle or blow up."""

from dataclasses import dataclass
from typing import Unpack

import numpy as np

from valuelab.exact.setting import GivenFeatures, Setting, Situation, setting
from valuelab.exact.solutions import MISS, SINGULAR, system
from valuelab.problems.finite import FiniteProblem
from valuelab.validation import positive


@dataclass(frozen=True, eq=False)
class Stability:
    """The verdict on the expected update w ← w + α(b − Aw)."""

    eigenvalues: np.ndarray  # of A, as complex numbers, with the smallest real part first
    smallest: float  # that real part
    largest_alpha: float  # smaller steps converge; 0 if none does
    diverges: bool  # at the given α, or else at every α


def stability(
    problem: FiniteProblem,
    features: GivenFeatures,
    *,
    gamma: float = 1.0,
    lam: float = 0.0,
    alpha: float | None = None,
    **situation: Unpack[Situation],
) -> Stability:
    """Judge TD(λ)'s expected update, which scales each eigenvector of A by 1 − α·eigenvalue.

    A zero eigenvalue, as from a redundant feature, does no harm unless something pushes w along it.
    """
    s = setting(problem, features, gamma, lam, **situation)
    eigenvalues = _eigenvalues(s, gamma, lam)
    moving = eigenvalues[eigenvalues != 0]
    limits = 2 * moving.real / abs(moving) ** 2  # |1 − αe| < 1 while α < 2 Re(e) / |e|²
    largest = 0.0 if _drifts(s, gamma, lam) else max(limits.min(initial=np.inf), 0.0)
    diverges = largest == 0 if alpha is None else positive("alpha", alpha) > largest
    return Stability(eigenvalues, float(eigenvalues[0].real), float(largest), bool(diverges))


def _eigenvalues(s: Setting, gamma: float, lam: float) -> np.ndarray:
    """Return A's eigenvalues in order, with 0 for the parts that are only rounding."""
    A, _ = system(s, s.X, s.X, s.chain.r, gamma, lam)
    eigenvalues = np.linalg.eigvals(A).astype(complex)
    rounding = SINGULAR * s.d @ (s.X**2).sum(axis=1)
    for part in eigenvalues.real, eigenvalues.imag:
        part[abs(part) <= rounding] = 0
    return np.sort(eigenvalues)


def _drifts(s: Setting, gamma: float, lam: float) -> bool:
    """Tell whether b, or a weight that cannot move, pushes w where no change in w pushes back."""
    A, b = system(s, s.Z, s.X, s.chain.r, gamma, lam)
    left, sigma, _ = np.linalg.svd(A @ s.to_weights)
    unopposed = left[:, sigma <= SINGULAR * sigma.max(initial=1)].T
    by_rewards = abs(unopposed @ b) > MISS * abs(s.chain.r).max()
    by_weights = abs(unopposed @ A) > MISS * abs(s.X).max()
    return bool(by_rewards.any() or by_weights.any())


def refit_factor(
    problem: FiniteProblem,
    features: GivenFeatures,
    *,
    gamma: float = 1.0,
    **situation: Unpack[Situation],
) -> float:
    """Return how much an error grows, in the long run, with each exact fit v̂ ← Π(r + γPv̂).

    It is the spectral radius of γΠP. Above 1, fitted value iteration diverges, and so does TD with
    a target network that is copied only once the weights have settled.
    """
    s = setting(problem, features, gamma, **situation)
    refit = gamma * s.coordinates(s.chain.ahead(s.Z))  # γΠP, on the span of the features
    return float(abs(np.linalg.eigvals(refit)).max(initial=0))
