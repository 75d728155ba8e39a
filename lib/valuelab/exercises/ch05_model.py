"""Notebook 05: what can be computed from a model."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from valuelab.exercises.common import numbers, rates
from valuelab.exercises.exercise import Case, Exercise, Mistake

_SIZES = [(3, 2), (3, 2), (4, 2), (3, 1), (4, 3), (5, 3), (6, 4)]  # states, features
_TRANSPOSED = "You average over where a state is reached from. Row s of `P` says where it leads to."


def _model(rng: Generator, states: int, features: int) -> Case:
    """Draw a chain in tenths, with unequal state weights, and features far from redundant."""
    X = numbers(rng, states, features)
    while np.linalg.cond(X) > 8:
        X = numbers(rng, states, features)
    P = rng.multinomial(10, np.ones(states) / states, states) / 10
    mu = (1 + rng.multinomial(10 - states, np.ones(states) / states)) / 10
    return {"X": X, "P": P, "r": numbers(rng, states), "mu": mu, "gamma": rates(rng)["gamma"]}


def _chains(rng: Generator) -> Iterator[Case]:
    for k, (states, features) in enumerate(_SIZES):
        case = _model(rng, states, features) | {"terminal": np.zeros(states, bool)}
        if k in (1, 4, 6):
            end = states - 1 if k == 1 else 1
            case["terminal"][end], case["r"][end] = True, 0
            case["P"][end] = case["terminal"]
            case["mu"][0], case["mu"][end] = round(case["mu"][0] + case["mu"][end], 1), 0
        yield case


_WEIGHTED, _A, _B = "weighted = X.T * mu", "weighted @ (X - gamma * X_next)", "weighted @ r"
SYSTEM = Exercise(
    "5.2",
    ("td_system",),
    _chains,
    praise="Those two constants hold everything that TD(0) does on average.",
    hints=(
        "First find the expected next features of every state. Then each state adds one matrix to A, and one vector to b.",
        "Copy `X`, and zero its terminal rows. `P` times that copy has the expected next features of s in row s. `np.outer` makes a matrix from two vectors.",
        "With `X_next = P @ (X * ~terminal[:, None])`, add up `mu[s] * np.outer(X[s], X[s] - gamma * X_next[s])` for A, and `mu[s] * r[s] * X[s]` for b.",
    ),
    mistakes=(
        Mistake(
            "A is transposed",
            "Your outer product has its factors the wrong way round. The step goes along x, so x comes first; x − γx′ is the factor that meets w.",
            _A,
            f"({_A}).T",
        ),
        Mistake(
            "an inner product for the outer",
            "For two flat arrays, `x @ y` and `x @ y.T` are one number. You need the matrix of all the products x_i y_j.",
            _A,
            f"np.trace({_A}) + np.zeros((X.shape[1],) * 2)",
            spot=lambda pairs: all(_one_number_for_a(result) for _, result in pairs),
        ),
        Mistake(
            "an elementwise product for the outer",
            "For two flat arrays, `x * y` and `x * y.T` are vectors. You need the matrix of all the products x_i y_j.",
            _A,
            f"np.diag({_A}) + np.zeros((X.shape[1], 1))",
            spot=lambda pairs: all(_a_vector_for_a(result) for _, result in pairs),
        ),
        Mistake(
            "states are weighted equally",
            "You take a plain mean over the states. TD updates a state as often as it is visited.",
            _WEIGHTED,
            "weighted = X.T / len(X)",
        ),
        Mistake(
            "states are not weighted",
            "You add up the states with no weights. An average needs each state's share of the visits.",
            _WEIGHTED,
            "weighted = X.T",
        ),
        Mistake(
            "b is not weighted",
            "Your b adds up the states with no weights. It is an average under μ, just as A is.",
            _B,
            "X.T @ r",
        ),
        Mistake(
            "the next state's share",
            "Your D stands to the right of P, so each step counts by the share of the state that it reaches. It should count by the share of the state that it leaves.",
            _A,
            "weighted @ X - gamma * (X.T @ P * mu) @ X",
        ),
        Mistake(
            "x′ in b",
            "Your b pairs the reward with the next features. The whole step, reward and all, goes along x.",
            _B,
            "(X_next.T * mu) @ r",
        ),
        Mistake(
            "terminal features kept",
            "You bootstrap from terminal states. They are worth 0 whatever w is, so what should their features count as?",
            "(X * ~terminal[:, None])",
            "X",
        ),
        Mistake(
            "P is transposed",
            _TRANSPOSED,
            "P @ (X",
            "P.T @ (X",
        ),
        Mistake(
            "no discount",
            "The next features enter A undiscounted. The walk has γ = 1, but other problems do not.",
            "gamma * X_next",
            "X_next",
        ),
        Mistake(
            "A has the wrong sign",
            "You use γx′ − x. The average step is b − Aw, so that minus sign is already outside A.",
            "(X - gamma * X_next)",
            "(gamma * X_next - X)",
        ),
        Mistake(
            "x − γx′ on both sides",
            "Both factors of your A are x − γx′. A semi-gradient steps along x alone.",
            _A,
            "((X - gamma * X_next).T * mu) @ (X - gamma * X_next)",
        ),
    ),
)


def _one_number_for_a(result: object) -> bool:
    return isinstance(result, list) and len(result) == 2 and isinstance(result[0], float)


def _a_vector_for_a(result: object) -> bool:
    return isinstance(result, list) and len(result) == 2 and _flat(result[0]) and _flat(result[1])


def _flat(part: object) -> bool:
    return isinstance(part, list) and all(isinstance(entry, float) for entry in part)


def _solvable(rng: Generator) -> Iterator[Case]:
    for states, features in _SIZES:
        A = numbers(rng, features, features) + 2 * features * np.eye(features)  # never singular
        given = {"A": A.round(1), "b": numbers(rng, features), "v": numbers(rng, states)}
        yield _model(rng, states, features) | given


_SOLVE, _LEAST, _BOUND = "np.linalg.solve(A, b)", "mu @ (v - X @ w) ** 2", "least / (1 - gamma)"
FIXED_POINT = Exercise(
    "5.3",
    ("fixed_point", "error_bound"),
    _solvable,
    praise="You can now say where TD will end up, and how bad that can be, without running it.",
    hints=(
        "Each function solves one linear system. The bound then needs the VE of the best fit.",
        "`X.T * mu` is XᵀD. Solve for the best w, square the gaps between `v` and `X @ w`, and weight them by `mu`.",
        "The first is `np.linalg.solve(A, b)`. For the second, `w = np.linalg.solve((X.T * mu) @ X, (X.T * mu) @ v)`; divide `mu @ (v - X @ w) ** 2` by `1 - gamma`.",
    ),
    mistakes=(
        Mistake(
            "multiplies by A",
            "You return Ab. The fixed point is the w for which Aw equals b.",
            _SOLVE,
            "A @ b",
        ),
        Mistake(
            "A is transposed",
            "You solve Aᵀw = b, as `b @ inv(A)` does. A is not symmetric, so the order matters.",
            _SOLVE,
            "np.linalg.solve(A.T, b)",
        ),
        Mistake(
            "wrong sign", "You solve b + Aw = 0. The average step is b − Aw.", _SOLVE, f"-{_SOLVE}"
        ),
        Mistake(
            "divides by the diagonal",
            "You solve for each weight on its own. The entries off A's diagonal tie the weights together.",
            _SOLVE,
            "b / np.diag(A)",
        ),
        Mistake(
            "inverts each entry",
            "`A**-1` and `1 / A` invert the entries one by one. That is not the inverse of the matrix.",
            _SOLVE,
            "(1 / A) @ b",
        ),
        Mistake(
            "an elementwise product",
            "`*` multiplies entry by entry, so you get a matrix. A⁻¹b is a matrix product.",
            _SOLVE,
            "np.linalg.inv(A) * b",
        ),
        Mistake(
            "the fit is weighted by μ²",
            "You scale the rows by μ before a least-squares fit, which then squares them. Scale by √μ, or solve the system in the text.",
            _WEIGHTED,
            "weighted = X.T * mu**2",
        ),
        Mistake(
            "the fit is not weighted",
            "Your best fit treats all states alike. The least VE needs the fit that is weighted by μ.",
            _WEIGHTED,
            "weighted = X.T",
        ),
        Mistake(
            "the error is not weighted",
            "You take a plain mean of the squared gaps. VE weights each by μ.",
            _LEAST,
            "np.mean((v - X @ w) ** 2)",
        ),
        Mistake(
            "averages twice",
            "You weight by μ and then take a mean. μ already sums to 1, so add the terms up.",
            _LEAST,
            f"{_LEAST} / len(v)",
        ),
        Mistake(
            "squares the mean",
            "You average the gaps and then square, so they can cancel. Square first.",
            _LEAST,
            "(mu @ (v - X @ w)) ** 2",
        ),
        Mistake(
            "brackets are missing",
            "`/ 1 - gamma` divides by 1, and then subtracts γ.",
            _BOUND,
            "least - gamma",
        ),
        Mistake(
            "a root for the square",
            "You bound √VE. The bound (5.5) is on VE itself, so take no root.",
            _LEAST,
            f"np.sqrt({_LEAST})",
        ),
        Mistake(
            "multiplies by 1 − γ",
            "Your bound is below the least possible error. It should grow as γ nears 1.",
            _BOUND,
            "least * (1 - gamma)",
        ),
        Mistake(
            "the factor is missing",
            "You return the least VE. TD's can be larger, by a factor that depends on γ.",
            _BOUND,
            "least",
        ),
        Mistake(
            "the sharper bound",
            "You divide by 1 − γ², which gives a true bound too, and a sharper one than (5.5).",
            _BOUND,
            "least / (1 - gamma**2)",
            valid=True,
        ),
    ),
)


def _planes(rng: Generator) -> Iterator[Case]:
    for states, features in _SIZES:
        case = _model(rng, states, features)
        X, root = case["X"], np.sqrt(case["mu"])
        Pi = X @ np.linalg.pinv(root[:, None] * X) * root
        yield case | {"v_hat": (X @ numbers(rng, features)).round(2), "Pi": Pi}


_PI, _PBE = "X @ np.linalg.solve(weighted @ X, weighted)", "mu @ (Pi @ errors) ** 2"
PROJECTION = Exercise(
    "5.4",
    ("projection", "projected_bellman_error"),
    _planes,
    praise="That is the error that TD drives to zero.",
    hints=(
        "Both follow their formulas from right to left. `np.diag(mu)` is D.",
        "For the PBE: find the vector of expected TD errors, project it, square each entry, and weight the squares by `mu`.",
        "With `D = np.diag(mu)`, Π is `X @ np.linalg.inv(X.T @ D @ X) @ X.T @ D`. With `errors = r + gamma * P @ v_hat - v_hat`, the PBE is `mu @ (Pi @ errors) ** 2`.",
    ),
    mistakes=(
        Mistake(
            "the projection is not weighted",
            "Your Π treats all states alike. Nearest means nearest under μ, so D appears twice.",
            _WEIGHTED,
            "weighted = X.T",
        ),
        Mistake(
            "the last D is missing",
            "Your Π lacks its last factor, D. Test it: a point of the plane should stay where it is, so ΠX = X.",
            _PI,
            "X @ np.linalg.solve(weighted @ X, X.T)",
        ),
        Mistake(
            "the inverse is missing",
            "You multiply by XᵀDX where (5.6) has its inverse. Test it: ΠX should be X.",
            _PI,
            "X @ (weighted @ X) @ weighted",
        ),
        Mistake(
            "Π is transposed",
            "Your D is on the left. It must weight the values that come in, so it goes on the right.",
            _PI,
            f"({_PI}).T",
        ),
        Mistake(
            "no projection",
            "That is the Bellman error. It also counts the part that sticks out of the plane, which no weights can follow.",
            "(Pi @ errors)",
            "errors",
        ),
        Mistake(
            "the part outside the plane",
            "You measure what the projection drops. The PBE is what it keeps.",
            "(Pi @ errors)",
            "(errors - Pi @ errors)",
        ),
        Mistake(
            "the length is not weighted",
            "You add the squares with no weights. Lengths here are measured under μ.",
            _PBE,
            "np.sum((Pi @ errors) ** 2)",
        ),
        Mistake(
            "μ is squared too",
            "You multiply by μ and then square, so each state counts by μ². Square first.",
            _PBE,
            "mu**2 @ (Pi @ errors) ** 2",
        ),
        Mistake(
            "a plain mean",
            "You take a plain mean of the squares. Lengths here are measured under μ.",
            _PBE,
            "np.mean((Pi @ errors) ** 2)",
        ),
        Mistake(
            "a root for the square",
            "You return the length. The PBE is the squared length.",
            _PBE,
            f"np.sqrt({_PBE})",
        ),
        Mistake(
            "squares the mean",
            "You average the errors and then square, so they can cancel. Square first.",
            _PBE,
            "(mu @ Pi @ errors) ** 2",
        ),
        Mistake(
            "targets for errors",
            "You measure the expected targets, r + γPv̂. An error is a target minus the estimate.",
            "@ v_hat - v_hat",
            "@ v_hat",
        ),
        Mistake(
            "no discount", "The next values enter your targets undiscounted.", "gamma * P", "P"
        ),
        Mistake(
            "P is transposed",
            _TRANSPOSED,
            "P @ v_hat",
            "P.T @ v_hat",
        ),
    ),
)
