"""Checks the tables that define a finite problem, and puts them in one form."""

from typing import Any

import numpy as np
from gymnasium.spaces import Discrete
from numpy.typing import ArrayLike
from scipy import sparse

_ROUNDING = 1e-6  # how far from 1 a sum of probabilities may be


def numbers(name: str, given: Any) -> Any:
    """Return a copy in floats, dense or sparse as it was given."""
    try:
        array = sparse.coo_array(given, copy=True) if sparse.issparse(given) else np.array(given)
        array = array.astype(float, casting="same_kind")
    except (TypeError, ValueError):
        raise ValueError(f"{name} is no array of numbers. Give rows of equal length.") from None
    if not np.isfinite(array.data if sparse.issparse(array) else array).all():
        raise ValueError(f"{name} holds NaN or infinity. Give finite numbers.")
    return array


def transitions(given: Any) -> tuple[sparse.csr_array, tuple[int, ...]]:
    """Return P with the row s·A + a, and the shape that it came in."""
    P = numbers("P", given)
    shape = P.shape
    fits = P.ndim in (2, 3) and 0 not in shape
    stacked = fits and sparse.issparse(P) and P.ndim == 2 and shape[0] % shape[1] == 0
    if not (stacked or (fits and shape[0] == shape[-1])):
        raise ValueError(
            f"P has the shape {shape}. Give P[s, s′] of shape (S, S), or P[s, a, s′] of shape "
            "(S, A, S). If actions come first, pass P.transpose(1, 0, 2)."
        )
    return sparse.csr_array(P.reshape((-1, shape[-1]))), shape


def normalised(steps: sparse.csr_array, terminal: np.ndarray, first: int) -> sparse.csr_array:
    """Make each terminal state lead to itself, and each row sum to exactly 1."""
    choices = steps.shape[0] // len(terminal)
    state = np.arange(steps.shape[0]) // choices
    over = terminal[state].astype(float)
    loops = sparse.csr_array((over, (np.arange(len(state)), state)), steps.shape)
    steps = sparse.diags_array(1 - over) @ steps + loops
    if steps.min() < 0:
        raise ValueError(f"P holds {steps.min():g}. Probabilities cannot be negative.")
    sums = steps.sum(axis=1)
    if (wrong := abs(sums - 1) > _ROUNDING).any():
        row = wrong.argmax()
        action = f" and action {row % choices}" if choices > 1 else ""
        raise ValueError(
            f"The row of P for state {first + state[row]}{action} sums to {sums[row]:.7g}. Make "
            "each row sum to 1, or name the states where episodes end in terminal=."
        )
    steps = sparse.csr_array(sparse.diags_array(1 / sums) @ steps)
    steps.eliminate_zeros()
    steps.sort_indices()
    return steps


def rewards(given: Any, steps: sparse.csr_array, shape: tuple, terminal: np.ndarray) -> np.ndarray:
    """Return the reward for each entry of `steps`."""
    R, states, entries = numbers("R", given), len(terminal), steps.tocoo()
    choices = steps.shape[0] // states
    if R.shape in [shape, (states, choices, states)]:
        R = R.reshape(steps.shape)
        each = (R.tocsr() if sparse.issparse(R) else R)[entries.row, entries.col]
    elif R.shape in [(states,), (states, choices)]:
        R = (R.toarray() if sparse.issparse(R) else R).reshape(states, -1)
        each = np.broadcast_to(R, (states, choices)).ravel()[entries.row]
    else:
        raise ValueError(
            f"R has the shape {R.shape}. Give a reward for each state {(states,)}, each state and "
            f"action {(states, choices)}, or each transition {shape}."
        )
    return np.where(terminal[entries.row // choices], 0.0, each)


def marked(name: str, listed: ArrayLike, space: Discrete) -> np.ndarray:
    """Return, for each state, whether it is listed."""
    states, listed = space.start + np.arange(space.n), np.ravel(listed)
    if listed.dtype == bool and listed.shape == states.shape:
        return listed.copy()
    if listed.dtype.kind not in "iuf" or not np.isin(listed, states).all():
        raise ValueError(
            f"{name} is {listed.tolist()}. Name states from {states[0]} to {states[-1]}."
        )
    return np.isin(states, listed)


def start(given: ArrayLike | None, terminal: np.ndarray, space: Discrete) -> np.ndarray:
    """Return the probability of starting in each state."""
    if terminal.all():
        raise ValueError("Every state is terminal. Leave at least one to start from.")
    if given is None:
        return ~terminal / np.sum(~terminal)
    chances = numbers("start", given) if np.ndim(given) else 1.0 * marked("start", given, space)
    if chances.shape != terminal.shape or chances.min() < 0 or abs(chances.sum() - 1) > _ROUNDING:
        raise ValueError(
            f"start is {given!r}. Give one state, or {space.n} probabilities that sum to 1."
        )
    if chances[terminal].any():
        raise ValueError("start includes a terminal state. Start where there is a step to take.")
    return chances / chances.sum()


def guide(rows: sparse.csr_array) -> tuple[np.ndarray, np.ndarray]:
    """Return cumulative probabilities, and where to search them from for u ≥ j/k in a row of k."""
    counts = np.diff(rows.indptr)
    row = np.repeat(np.arange(len(counts)), counts)
    begin, total = rows.indptr[row], np.cumsum(rows.data)
    cumulative = row + np.minimum(total - np.append(0, total)[begin], 1)
    found = np.searchsorted(cumulative, row + (np.arange(len(row)) - begin) / counts[row], "right")
    return cumulative, found.clip(begin, begin + counts[row] - 1).astype(np.int64)
