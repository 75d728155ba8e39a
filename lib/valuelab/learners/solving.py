"""Solving Aw = b, also where features are unused, redundant, or of very different sizes."""

import numpy as np
from scipy.linalg import lapack

from valuelab.approximators.linear import Linear, require_linear
from valuelab.approximators.protocol import Approximator
from valuelab.status import interruptibly, working
from valuelab.validation import affordable, positive

MAX_WEIGHTS = 5_000
_SINGULAR = 1e-12  # a direction this much weaker than the strongest is rounding error
_QUICK = 400  # a system up to this size is solved before anyone could interrupt it


def small_linear(approximator: Approximator, outputs: int, method: str) -> Linear:
    """Return the value function, if it is linear and a d × d matrix for it is practical."""
    weighted = hasattr(approximator, "value_function") and not isinstance(approximator, type)
    q = require_linear(approximator.value_function(outputs) if weighted else None, method)
    fix = "Use fewer features, or an incremental method such as vl.td_lambda or vl.sarsa."
    if q.size > MAX_WEIGHTS:
        raise ValueError(
            f"{method} needs a d × d matrix, and takes at most d = {MAX_WEIGHTS:,} weights. "
            f"These features need {q.size:,}. {fix}"
        )
    affordable(8 * q.size**2, "This d × d matrix", fix)
    return q


def checked_ridge(ridge: float) -> float:
    """Return `ridge`, which must be 0 or positive."""
    return 0.0 if ridge == 0 else positive("ridge, unless it is 0,", ridge)


def solve(A: np.ndarray, b: np.ndarray, ridge: float) -> np.ndarray:
    """Solve (A + ridge · I) w = b. Where many w do, return the shortest."""
    if not (np.isfinite(A).all() and np.isfinite(b).all()):
        raise ValueError("A or b overflowed. Scale the features and rewards down.")
    w, used = np.zeros(len(b)), np.flatnonzero(A.any(axis=0) | A.any(axis=1) | (b != 0))
    if not len(used):
        return w
    system = A[np.ix_(used, used)]
    system.flat[:: len(used) + 1] += ridge
    if len(used) <= _QUICK:
        w[used] = _shortest(system, b[used])
        return w
    with working(f"Solving {len(used):,} equations") as report:  # LAPACK heeds no interrupt
        w[used] = interruptibly(lambda: _shortest(system, b[used]), lambda: report(0.0))
    return w


def _shortest(A: np.ndarray, b: np.ndarray) -> np.ndarray:
    # In units that make the diagonal 1, a small feature is not mistaken for a redundant one.
    diagonal = np.abs(A.diagonal())
    sound = diagonal > _SINGULAR * np.abs(A).max(axis=1)
    unit = 1 / np.sqrt(np.where(sound, diagonal, 1.0))
    A, b = unit[:, None] * A * unit, unit * b
    factors, pivots, _ = lapack.dgetrf(A)
    if lapack.dgecon(factors, np.abs(A).sum(axis=0).max())[0] > _SINGULAR:
        return unit * lapack.dgetrs(factors, pivots, b)[0]
    left, strengths, right = np.linalg.svd(A)
    real = strengths > _SINGULAR * strengths[0]
    w = unit * (right[real].T @ (left[:, real].T @ b / strengths[real]))
    idle = np.linalg.qr(unit[:, None] * right[~real].T).Q  # directions that change no value
    return w - idle @ (idle.T @ w)
