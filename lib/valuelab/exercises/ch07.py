"""Notebook 07: what can be worked out from a model."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from valuelab.exercises import comparing
from valuelab.exercises.common import numbers
from valuelab.exercises.comparing import close
from valuelab.exercises.exercise import Case, Exercise, Mistake


def _chances(rng: Generator, *shape: int) -> np.ndarray:
    """Draw rows of positive tenths that sum to 1."""
    n = shape[-1]
    return (1 + rng.multinomial(10 - n, rng.dirichlet(np.ones(n), shape[:-1]))) / 10


def _models(rng: Generator) -> Iterator[Case]:
    for states, actions in [(2, 2), (2, 3), (3, 2), (3, 3), (4, 2), (5, 3), (6, 4)]:
        gamma = float(rng.choice([0.5, 0.8, 0.9]))
        v = rng.permutation(np.arange(1.0, 10))[:states]
        while True:  # until no two actions tie, by the right score or by a mistaken one
            P, R = _chances(rng, states, actions, states), numbers(rng, states, actions)
            if np.diff(np.sort([R + gamma * P @ v, R + P @ v, P @ v, R])).min() > 1e-3:
                break
        yield {"P": P, "R": R, "v": v, "gamma": gamma}


_SCORES, _BEST = "R + gamma * P @ v", "q.argmax(axis=1)"
GREEDY_STEP = Exercise(
    "7.1",
    ("greedy_step",),
    _models,
    praise="That is the improvement step of policy iteration.",
    hints=(
        "First find the expected value of the next state, for every state and action.",
        "`P[s, a]` is a row of chances, so `P[s, a] @ v` is one expected value, and `P @ v` is all of them. The best action is a position along the action axis of `q`.",
        "Set `q` to `R` plus `gamma` times `P @ v`. Return it together with its `argmax` along axis 1.",
    ),
    mistakes=(
        Mistake(
            "no discount",
            "The next state's value enters your score in full. It is one step away, so what multiplies it?",
            _SCORES,
            "R + P @ v",
        ),
        Mistake(
            "no reward",
            "You score an action only by where it leads. It also pays something on the way.",
            _SCORES,
            "gamma * P @ v",
        ),
        Mistake(
            "no lookahead",
            "You score an action by its reward alone. Where it leads matters too.",
            _SCORES,
            "R + 0",
        ),
        Mistake(
            "the reward is discounted",
            "You discount the reward as well. It arrives on this step, and counts in full.",
            _SCORES,
            "gamma * (R + P @ v)",
        ),
        Mistake(
            "the value of the old state",
            "You add v(s), which is the same for every action. Average v over the states that the action leads to.",
            "P @ v",
            "v[:, None]",
        ),
        Mistake(
            "the likeliest next state only",
            "You use the value of the likeliest next state. Every next state counts, in proportion to its chance.",
            "P @ v",
            "v[P.argmax(axis=2)]",
        ),
        Mistake(
            "max for argmax",
            "You return each state's best score. A policy needs the action that has it.",
            _BEST,
            "q.max(axis=1)",
        ),
        Mistake(
            "the wrong axis",
            "You find the best state for each action. In `q[s, a]`, along which axis do the actions lie?",
            _BEST,
            "q.argmax(axis=0)",
        ),
        Mistake(
            "argmax has no axis",
            "You return one position in the whole of `q`. Each state needs its own best action, so give `argmax` an axis.",
            _BEST,
            "q.argmax()",
        ),
        Mistake(
            "picks the worst action",
            "You take the lowest score. These are rewards, so more is better.",
            _BEST,
            "q.argmin(axis=1)",
        ),
    ),
)


def _chains(rng: Generator) -> Iterator[Case]:
    """Yield chains in which every state can reach every other. The last two are periodic."""
    fixed = [[[0.75, 0.25], [0.5, 0.5]], [[0.1, 0.9], [0.6, 0.4]]]
    ring, star = np.roll(np.eye(3), 1, axis=1), [[0, 0.3, 0.7], [1, 0, 0], [1, 0, 0]]
    for k, rows in enumerate([*fixed, *(_chances(rng, n, n) for n in (3, 4, 5)), ring, star]):
        P = np.array(rows, dtype=float)
        r = rng.permutation([-2.0, 1.0, 3.0, 4.0, 8.0, 13.0])[: len(P)]
        yield {"P": P, "r": r, "_periodic": k >= 5}


def _stationary(P: np.ndarray) -> np.ndarray:
    return np.linalg.solve(np.eye(len(P)) - P.T + 1, np.ones(len(P)))


_SINGULAR = "LinAlgError: a singular matrix"


def _solving(*names: str) -> Callable[[Callable, Case], Any]:
    """Call an answer, and record a singular matrix as a result, so that it can be named."""

    def observe(answer: Callable, case: Case) -> Any:
        try:
            return answer(*(case[name] for name in names))
        except np.linalg.LinAlgError as error:
            if "singular" not in str(error).lower():
                raise
            return _SINGULAR

    return observe


def _largest(pairs: list) -> tuple[Case, Any]:
    return max(pairs, key=lambda pair: len(pair[0]["P"]))


def _singular(pairs: list) -> bool:
    return pairs[0][1] == _SINGULAR  # the first chain's entries are exact in binary


def _truth(case: Case) -> list:
    mu = _stationary(case["P"])
    return [mu.tolist(), float(mu @ case["r"])]


def _only_periods_fail(pairs: list) -> bool:
    return all(close(_truth(case), got) for case, got in pairs if not case["_periodic"])


def _shares(case: Case, got: Any) -> np.ndarray:
    """Return the μ in a result, or NaNs if it holds none."""
    mu = comparing.numbers(got[0]) if isinstance(got, list) and got else None
    return mu if mu is not None and mu.shape == case["r"].shape else np.nan * case["r"]


def _nearly(pairs: list) -> bool:
    gaps = [abs(_shares(case, got) - _stationary(case["P"])).max() for case, got in pairs]
    return bool(1e-6 < np.max(gaps) < 0.03)


def _misscaled(pairs: list) -> bool:
    found = [(_stationary(case["P"]), _shares(case, got)) for case, got in pairs]
    return all(not close(1, mu.sum()) and close(true, mu / mu.sum()) for true, mu in found)


def _column_of_ones(pairs: list) -> bool:
    """Tell whether μ solves the balance equations with ones written down some column."""
    case, got = _largest(pairs)
    identity, mu = np.eye(len(case["P"])), _shares(case, got)
    balances = case["P"].T - identity, identity - case["P"].T
    return any(close(e, np.where(e, 1, left) @ mu) for e in identity for left in balances)


_SOLVE = "mu = np.linalg.solve(left, right)"
LONG_RUN = Exercise(
    "7.2",
    ("long_run",),
    _chains,
    observe=_solving("P", "r"),
    praise="It works on periodic chains too.",
    hints=(
        "Write (7.3) as a matrix times the column μ, equal to a known vector. Then `np.linalg.solve` can do the rest.",
        "Transposed, the balance equations are (Pᵀ − I) μ = 0. They leave the scale of μ open, so replace one of them by 1·μ(1) + 1·μ(2) + … = 1.",
        "Let `left = P.T - np.eye(len(P))`, and let `right` be zeros. Set the last row of `left` and the last entry of `right` to 1. Solve for `mu`, and return `mu, mu @ r`.",
    ),
    mistakes=(
        Mistake(
            "P is not transposed",
            "Your μ is always uniform. You solved Pμ = μ, which only says that rows sum to 1. The flow into a state runs down a column of P.",
            "P.T",
            "P",
        ),
        Mistake(
            "an unweighted mean",
            "Your μ is right, but you average the rewards as if all states were equally common. How often is each reward earned?",
            "mu @ r",
            "r.mean()",
        ),
        Mistake(
            "divides twice",
            "You take the mean of μ(s) r(s). The shares already sum to 1, so just add the terms up.",
            "mu @ r",
            "np.mean(mu * r)",
        ),
        Mistake(
            "a singular system",
            "The balance equations alone hold for any multiple of μ, so they have no single solution. Which fact about shares have you not used?",
            "left[-1], right[-1] = 1, 1",
            "pass",
            spot=_singular,
        ),
        Mistake(
            "a column is replaced",
            "You write the ones down a column of the matrix. Each equation is a row, so the one that sums the shares must be a row too.",
            "left[-1],",
            "left[:, -1],",
            spot=_column_of_ones,
        ),
        Mistake(
            "μ does not sum to 1",
            "Your μ has the right proportions, but the wrong scale or sign. An eigenvector comes with length 1, and shares must sum to 1.",
            _SOLVE,
            f"{_SOLVE}\n    mu /= np.linalg.norm(mu)",
            spot=_misscaled,
        ),
        Mistake(
            "fails on periodic chains",
            "You are right except on periodic chains. Powers of P never settle there, and several eigenvalues have size 1. Solve the balance equations, or pick the eigenvalue nearest to 1 itself.",
            _SOLVE,
            "mu = np.linalg.matrix_power(P, 1000)[0]",
            spot=_only_periods_fail,
        ),
        Mistake(
            "takes the first eigenvector",
            "`np.linalg.eig` returns eigenvalues in no set order. You need the column whose eigenvalue is 1.",
            _SOLVE,
            "mu = np.linalg.eig(P.T)[1][:, 0].real\n    mu = mu / mu.sum()",
        ),
        Mistake(
            "only approximate",
            "Your μ is close, as after a simulation or a limited number of rounds. The equations are linear, so you can solve them exactly.",
            _SOLVE,
            "mu = np.mean([np.linalg.matrix_power(P, t)[0] for t in range(64)], axis=0)",
            spot=_nearly,
        ),
    ),
)


def _weighted_chains(rng: Generator) -> Iterator[Case]:
    for case, gamma in zip(_chains(rng), [0.5, 0.8, 0, 0.9, 0.99, 0.9, 0.5], strict=True):
        n = len(case["P"])
        yield case | {"mu_0": np.array([0.2, 0.8]) if n == 2 else _chances(rng, n), "gamma": gamma}


def _stops_early(pairs: list) -> bool:
    return all(
        close(c["mu_0"] @ np.linalg.solve(np.eye(len(c["P"])) - c["gamma"] * c["P"], c["r"]), got)
        for c, got in pairs
        if c["gamma"] <= 0.8
    )


_TRANSPOSED = (
    "Distributions move by Pᵀ, but values look ahead by P itself: row s says where s leads."
)
_VALUES = "np.linalg.solve(np.eye(len(P)) - gamma * P, r)"
DISCOUNTED_SCORE = Exercise(
    "7.3",
    ("discounted_score",),
    _weighted_chains,
    praise="Now see what γ does to it.",
    hints=(
        "Find all the values first. Weighting them is one more line.",
        "Move every v to the left of v = r + γPv. That gives (I − γP) v = r, where I is the identity matrix.",
        "`v = np.linalg.solve(np.eye(len(P)) - gamma * P, r)`, and the score is the dot product of `mu_0` and `v`.",
    ),
    mistakes=(
        Mistake(
            "an unweighted mean",
            "You give every state the same share. Use `mu_0`.",
            "mu_0 @ v",
            "v.mean()",
        ),
        Mistake(
            "divides twice",
            "You take the mean of μ₀(s) v(s). The shares already sum to 1, so just add the terms up.",
            "mu_0 @ v",
            "np.mean(mu_0 * v)",
        ),
        Mistake(
            "P is transposed",
            _TRANSPOSED,
            "gamma * P",
            "gamma * P.T",
        ),
        Mistake(
            "1 for the identity",
            "In NumPy, `1 - gamma * P` subtracts every entry from 1. The I in I − γP has ones on its diagonal only.",
            "np.eye(len(P))",
            "1",
        ),
        Mistake(
            "the reward is discounted",
            "You discount the first reward too. It counts in full.",
            "P, r)\n    return",
            "P, gamma * r)\n    return",
        ),
        Mistake(
            "one step only",
            "You stop after two rewards. The v on the right of the Bellman equation is the same unknown v as on the left.",
            _VALUES,
            "r + gamma * P @ r",
        ),
        Mistake(
            "multiplies in place of solving",
            "You multiply r by I − γP. It is v that the matrix multiplies, in (I − γP) v = r. Undo it with `np.linalg.solve`.",
            _VALUES,
            "(np.eye(len(P)) - gamma * P) @ r",
        ),
        Mistake(
            "assumes that μ₀ is stationary",
            "You return μ₀·r / (1 − γ). That holds only if a step leaves the distribution as it was, and `mu_0` can be any distribution. Solve for the values.",
            _VALUES,
            "r / (1 - gamma)",
        ),
        Mistake(
            "stops too early",
            "You are right for small γ only. At γ = 0.99, rewards a thousand steps away still show. Solve the linear equations in place of adding terms.",
            _VALUES,
            "sum(np.linalg.matrix_power(gamma * P, t) @ r for t in range(100))",
            spot=_stops_early,
        ),
    ),
)


def _settled_chains(rng: Generator) -> Iterator[Case]:
    for case in _chains(rng):
        yield case | {"mu": _stationary(case["P"])}


def _same_differences(expected: Any, got: Any) -> bool:
    a, b = comparing.numbers(expected), comparing.numbers(got)
    if a is None or b is None or a.shape != b.shape:
        return close(expected, got)
    return bool(np.allclose(a - a.mean(), b - b.mean(), 1e-6, 1e-7, equal_nan=True))


def _discounted(pairs: list) -> bool:
    """Tell whether v = r + γPv + c in the largest chain, for some γ between 0 and 1."""
    case, got = _largest(pairs)
    v = comparing.numbers(got)
    if v is None or v.shape != case["r"].shape or not np.isfinite(v).all():
        return False
    terms = np.column_stack([case["P"] @ (v - v.mean()), np.ones(len(v))])
    fit = np.linalg.lstsq(terms, v - case["r"], rcond=None)[0]
    return 0.1 < fit[0] < 1 - 1e-7 and np.allclose(terms @ fit, v - case["r"], 0, 1e-7)


def _solves(rewards: Callable[[np.ndarray, np.ndarray], Any]) -> Callable[[list], bool]:
    """Spot (I − P) v = rewards(r, μ), solved with any one equation left out or by least squares."""

    def spot(pairs: list) -> bool:
        case, got = _largest(pairs)
        v, mu = comparing.numbers(got), case["mu"]
        if v is None or v.shape != mu.shape:
            return False
        gaps = v - case["P"] @ v - rewards(case["r"], mu)
        return bool((abs(gaps) < 1e-7).sum() == len(v) - 1 or np.ptp(gaps / mu) < 1e-7)

    return spot


def _constant(pairs: list) -> str:
    centred = all(abs(case["mu"] @ v) < 1e-6 for case, v in pairs)
    return (
        "" if centred else "Your constant is not the library's, which makes μ·v = 0. That is fine."
    )


_EXCESS, _ANSWER = "r - mu @ r", "np.linalg.solve(left, right)"
DIFFERENTIAL_VALUES = Exercise(
    "7.4",
    ("differential_values",),
    _settled_chains,
    observe=_solving("P", "r", "mu"),
    agree=_same_differences,
    remark=_constant,
    praise="Your values solve the differential Bellman equation.",
    hints=(
        "Find r(π) first. Then move every v to the left of (7.7), as you would for discounted values.",
        "(I − P) v = r − r(π) has many solutions, so `np.linalg.solve` cannot take it as it is. Replace one of its rows by an equation that fixes the constant.",
        "Let `left = np.eye(len(P)) - P` and `right = r - mu @ r`. Set `left[0] = mu` and `right[0] = 0`, and solve.",
    ),
    mistakes=(
        Mistake(
            "a singular system",
            "I − P has no inverse, because adding a constant to v changes nothing. Swap one equation for one that fixes the constant.",
            "left[0], right[0] = mu, 0",
            "pass",
            spot=_singular,
        ),
        Mistake(
            "r(π) is not subtracted",
            "You use the raw rewards, whose endless sum has no limit. A differential value counts only their excess over the average.",
            _EXCESS,
            "r.copy()",
            spot=_solves(lambda r, mu: r),
        ),
        Mistake(
            "an unweighted mean",
            "You subtract the plain mean of r. The average reward weighs each state by the time spent there.",
            _EXCESS,
            "r - r.mean()",
            spot=_solves(lambda r, mu: r - r.mean()),
        ),
        Mistake(
            "r(π) is not summed",
            "You subtract `mu * r`, which has an entry for each state. The average reward is one number, their sum.",
            _EXCESS,
            "r - mu * r",
            spot=_solves(lambda r, mu: r - mu * r),
        ),
        Mistake(
            "wrong sign",
            "Your values are upside down. A state that pays more than the average should be worth more. Is it I − P or P − I?",
            _EXCESS,
            "mu @ r - r",
        ),
        Mistake(
            "P is transposed",
            _TRANSPOSED,
            "np.eye(len(P)) - P",
            "np.eye(len(P)) - P.T",
        ),
        Mistake(
            "one step only",
            "You return the excess of the next reward alone. The value adds that of every later reward, through the Pv in (7.7).",
            _ANSWER,
            _EXCESS,
        ),
        Mistake(
            "γ is kept",
            "These are discounted values. A γ near 1 makes the matrix invertible, but only comes close. Fix the constant in its place.",
            _ANSWER,
            f"np.linalg.solve(np.eye(len(P)) - 0.99 * P, {_EXCESS})",
            spot=_discounted,
        ),
    ),
)
