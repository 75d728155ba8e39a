"""The best weights for a batch: w minimises Σ_i share_i (target_i − w · x(s_i))² + ridge ‖w‖².

Where several w are equally good, the answer is the shortest.
"""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg, sparse
from scipy.sparse.linalg import lsmr

from valuelab.approximators.blas import one_blas_thread
from valuelab.approximators.fitting import Refit, blocks, examples, one_each
from valuelab.problems.protocol import as_states
from valuelab.validation import affordable, positive

Solve = Callable[[np.ndarray], np.ndarray]
_EPSILON = np.finfo(float).eps
_QUICK = 1e8  # multiplications in a factorisation
_WORTH_SHARING = 1e10  # and in one that gains from more cores
_LARGEST_GRAM = 2500  # rows


@dataclass(frozen=True, eq=False)
class FittedLinear:
    """v̂(s) = weights · x(s)."""

    features: Any
    weights: np.ndarray

    def __repr__(self) -> str:
        return f"<fitted {self.features!r}>"

    @property
    def parameters(self) -> int:
        return len(self.weights)

    def predict(self, states: ArrayLike) -> Any:
        """Return a value for one observation, or one for each of several."""
        rows, batch = as_states(self.features.space, states)
        encoded = map(self.features.encode_all, blocks(rows, self.features.active))
        values = [(self.weights[indices] * x).sum(axis=1) for indices, x in encoded]
        return np.concatenate(values).reshape(batch)[()]


class LeastSquares:
    """The part of a fit that depends on the states alone, done once for any number of targets."""

    def __init__(
        self, features: Any, states: ArrayLike, weights: ArrayLike | None, ridge: float
    ) -> None:
        ridge = 0.0 if ridge == 0 else positive("ridge", ridge)
        rows, shares = examples(features.space, states, weights)
        self.features, self.roots = features, np.sqrt(shares)
        x = design_matrix(features, rows)
        x.data *= np.repeat(self.roots, np.diff(x.indptr))
        self.used = np.flatnonzero(np.bincount(x.indices))  # the others' weights are 0
        if len(self.used) < features.size:
            x = x[:, self.used]
        self.cores = nullcontext if _multiplications(x) > _WORTH_SHARING else one_blas_thread
        with self.cores():
            self.solve = _solver(x, ridge)

    def fit(self, targets: ArrayLike) -> FittedLinear:
        w = np.zeros(self.features.size)
        with self.cores():
            w[self.used] = self.solve(self.roots * one_each("targets", targets, len(self.roots)))
        return FittedLinear(self.features, w)

    def refitter(self, queries: ArrayLike) -> Refit:
        rows, batch = as_states(self.features.space, queries)
        x = design_matrix(self.features, rows)
        return lambda targets: (x @ self.fit(targets).weights).reshape(batch)


def design_matrix(features: Any, rows: np.ndarray) -> sparse.csr_array:
    """Return x(s) for each row of states, as a sparse matrix."""
    affordable(10 * len(rows) * features.active, "This fit", "Use fewer states or features.")
    indices, values = features.encode_all(rows)
    starts = np.arange(len(rows) + 1) * features.active
    x = sparse.csr_array((values.ravel(), indices.ravel(), starts), (len(rows), features.size))
    x.sum_duplicates()
    x.eliminate_zeros()
    return x


def _multiplications(x: sparse.csr_array) -> int:
    return x.shape[0] * x.shape[1] * min(x.shape)


def _solver(x: sparse.csr_array, ridge: float) -> Solve:
    rows, columns = x.shape
    if np.diff(x.indptr).max() <= 1:  # a table: each weight is an average of its own targets
        totals = np.bincount(x.indices, x.data**2, columns) + ridge
        return lambda y: x.T @ y / np.where(totals > 0, totals, 1)
    if 4 * x.nnz > rows * columns or _multiplications(x) < _QUICK:
        return _by_singular_values(x.toarray(), ridge)
    if min(x.shape) <= _LARGEST_GRAM:
        return _by_gram_matrix(x, ridge)
    return _by_iteration(x, ridge)


def _by_singular_values(x: np.ndarray, ridge: float) -> Solve:
    """The most accurate way, which bases as ill-conditioned as polynomials need."""
    u, s, vt = linalg.svd(x, full_matrices=False, overwrite_a=True)
    kept = s > s[0] * _EPSILON * max(x.shape)
    u, gains, vt = u[:, kept], s[kept] / (s[kept] ** 2 + ridge), vt[kept]
    return lambda y: (y @ u * gains) @ vt


def _by_gram_matrix(x: sparse.csr_array, ridge: float) -> Solve:
    """w = (XᵀX + ridge I)⁺ Xᵀy = Xᵀ (XXᵀ + ridge I)⁺ y: use the smaller of the two matrices."""
    tall = x.shape[0] >= x.shape[1]
    sizes, axes = linalg.eigh((x.T @ x if tall else x @ x.T).toarray(), driver="evd")
    kept = sizes > sizes[-1] * _EPSILON * len(sizes)
    axes, gains = axes[:, kept], 1 / (sizes[kept] + ridge)
    if tall:
        return lambda y: axes @ (x.T @ y @ axes * gains)
    return lambda y: x.T @ (axes @ (y @ axes * gains))


def _by_iteration(x: sparse.csr_array, ridge: float) -> Solve:
    """Starting from 0, LSMR never leaves the span of the rows, so it ends at the shortest w."""

    def solve(y: np.ndarray) -> np.ndarray:
        w, reason, *_ = lsmr(x, y, ridge**0.5, 1e-10, 1e-10, conlim=0, maxiter=10 * min(x.shape))
        if reason > 5:
            raise ValueError(
                "These examples barely determine the weights, and the fit did not settle. "
                "Pass ridge=, such as 1e-3, or use fewer features."
            )
        return w

    return solve
