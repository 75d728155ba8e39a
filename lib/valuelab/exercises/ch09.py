"""Notebook 09: the exercises that solve a linear system."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from valuelab.exercises import comparing
from valuelab.exercises.common import numbers, rates
from valuelab.exercises.exercise import Case, Exercise, Mistake

PAST_THE_END = "You use the next state even where the step terminated. Nothing follows the end, so what should the next value be in those rows?"
NO_DISCOUNT = "The next value counts in full, as if γ were 1. Where does `gamma` belong?"
INVERTED = (
    "You keep the next value only where the step terminated. It should be the other way round."
)
_BOTH_SIDES = "You have x − γx′ on both sides, as a regression of the rewards on it would. That minimises the squared TD error, which is another method with another answer. TD steps along x alone."
_TRANSPOSED = "Your A is transposed. In x (x − γx′)ᵀ, the row comes from x and the column from the difference. The order matters, since A is not symmetric."
_WELL_POSED = 200  # a condition number at which every way of solving gives the same digits


def _ridge_mistakes(matrix: str, identity: str) -> tuple[Mistake, ...]:
    ridge = f"ridge * {identity}"
    return (
        Mistake(
            "no regulariser",
            "You solve without the ridge. A feature that never occurs then leaves the matrix with no inverse. Add ηI before solving.",
            ridge,
            "0",
        ),
        Mistake(
            "the ridge is added everywhere",
            "You add η to every entry of the matrix. ηI adds it to the diagonal alone.",
            ridge,
            "ridge",
        ),
        Mistake(
            "the ridge is subtracted",
            "You subtract ηI, which can make the matrix harder to invert. It is added.",
            ridge,
            f"-{ridge}",
        ),
        Mistake(
            "only the matrix is averaged",
            "You divide the matrix by the number of steps, but not the right-hand side, so the weights grow with the data. Use plain sums for both.",
            f"solve({matrix} +",
            f"solve({matrix} / len(xs) +",
        ),
        Mistake(
            "the ridge counts once for each step",
            "Your ridge is as many times too strong as there are steps. Either you add it inside the loop, or you add it to means. Add it once, to the sums, so that data can outweigh it.",
            ridge,
            f"len(xs) * {ridge}",
        ),
    )


def _returns(rng: Generator) -> Iterator[Case]:
    for steps, d, ridge in [(3, 2, 0.0), (3, 2, 0.5), (4, 3, 2.0), (8, 4, 0.1), (5, 3, 0.5)]:
        while np.linalg.cond(xs := numbers(rng, steps, d)) ** 2 > _WELL_POSED:
            pass
        if steps == 5:  # a feature that never occurs
            xs[:, 1] = 0
        yield {"xs": xs, "returns": numbers(rng, steps), "ridge": ridge}


MONTE_CARLO = Exercise(
    "9.1",
    ("least_squares_mc",),
    _returns,
    praise="One solve does the work of endless small steps.",
    hints=(
        "Build the d × d matrix and the vector of length d in (9.1), and hand them to `np.linalg.solve`.",
        "You can add up `np.outer(x, x)` and `G * x` in a loop. Or note that `xs.T @ something` already sums over the steps. I is `np.eye(d)`.",
        "With `matrix = xs.T @ xs` and `vector = xs.T @ returns`, solve `matrix + ridge * np.eye(len(vector))` against `vector`.",
    ),
    mistakes=(
        *_ridge_mistakes("matrix", "np.eye(len(vector))"),
        Mistake(
            "inner for outer product",
            "You add the one number x · x to every entry. For flat arrays, `x @ x.T` is still that number. The matrix x xᵀ is `np.outer`.",
            "xs.T @ xs",
            "np.sum(xs * xs)",
        ),
        Mistake(
            "half the ridge",
            "You add ηI/2. The ½ in front of η‖w‖² cancels when you differentiate, so (9.1) has a whole η.",
            "ridge * np",
            "ridge / 2 * np",
        ),
        Mistake(
            "* for @",
            "You multiply the inverse by the right-hand side entry by entry, which gives a matrix. A matrix times a vector is `@`. Better still, let `np.linalg.solve` do both.",
            "solve(matrix + ridge * np.eye(len(vector)), vector)",
            "inv(matrix + ridge * np.eye(len(vector))) * vector",
        ),
        Mistake(
            "each weight is fitted alone",
            "You keep only the diagonal of the matrix. That is right for a table, but overlapping features must share the return between them.",
            "xs.T @ xs",
            "np.diag((xs * xs).sum(axis=0))",
        ),
    ),
)


def steps(rng: Generator, count: int, d: int, ends: bool = True) -> Case:
    """Draw a batch of steps. With `ends`, every third one terminates."""
    rows = {"xs": numbers(rng, count, d), "rewards": numbers(rng, count)}
    terminated = rng.permutation(np.arange(count) % 3 == 1) & ends
    return rows | {"xs_next": numbers(rng, count, d), "terminated": terminated}


def _well_posed(exercise: Exercise, case: Case) -> bool:
    """Tell whether the weights exist, and are small enough to be safe from rounding."""
    try:
        return np.abs(exercise.version()[0](**case)).max() < _WELL_POSED / 10
    except np.linalg.LinAlgError:
        return False


def _batches(rng: Generator) -> Iterator[Case]:
    for k, (count, d, ridge) in enumerate([(3, 2, 0.0), (3, 2, 0.5), (4, 2, 2.0), (8, 4, 0.1)]):
        settings = {"gamma": rates(rng)["gamma"], "ridge": ridge}
        while not _well_posed(LSTD, case := steps(rng, count, d, k > 0) | settings):
            pass
        yield case


_SUMS = "xs.T @ differences, xs.T @ rewards"
LSTD = Exercise(
    "9.2",
    ("lstd",),
    _batches,
    praise="At these weights, TD's updates cancel over the batch.",
    hints=(
        "Start from Exercise 9.1. One of the two x's in the matrix changes, and rewards replace the returns.",
        "Make an array whose row t is x − γx′, with x′ counted as zero where the step terminated. A is the sum of `np.outer(x, that row)`, in this order.",
        "`differences = xs - gamma * xs_next * ~terminated[:, None]`. Then `A = xs.T @ differences` and `b = xs.T @ rewards`. Add the ridge, and solve.",
    ),
    mistakes=(
        Mistake(
            "x − γx′ on both sides",
            _BOTH_SIDES,
            _SUMS,
            "differences.T @ differences, differences.T @ rewards",
        ),
        Mistake(
            "x − γx′ twice in A",
            "Your A is the outer product of x − γx′ with itself. Its first factor is the direction of TD's step, which is x alone.",
            "xs.T @ differences",
            "differences.T @ differences",
        ),
        Mistake("A is transposed", _TRANSPOSED, "xs.T @ differences", "differences.T @ xs"),
        Mistake(
            "inner for outer product",
            "You add the one number x · (x − γx′) to every entry of A. Each step should add a d × d matrix: see `np.outer`.",
            "xs.T @ differences",
            "np.sum(xs * differences)",
        ),
        Mistake(
            "x′ in b",
            "Your b pairs each reward with the next state. The reward is news about the state that was left.",
            "xs.T @ rewards",
            "xs_next.T @ rewards",
        ),
        Mistake("bootstraps past termination", PAST_THE_END, " * ~terminated[:, None]", ""),
        Mistake("termination inverted", INVERTED, "~terminated", "terminated"),
        Mistake(
            "last steps are dropped",
            "You leave out the steps that terminate. They are what ties the values down: keep them, with x′ = 0.",
            "    A, b =",
            "    xs = xs * ~terminated[:, None]\n    A, b =",
        ),
        Mistake("no discount", NO_DISCOUNT, "gamma * xs_next", "xs_next"),
        Mistake(
            "last steps add nothing to A",
            "Where a step terminated, you zero all of x − γx′. Only x′ is zero there, so the step still adds x xᵀ to A.",
            "xs - gamma * xs_next * ~",
            "(xs - gamma * xs_next) * ~",
        ),
        Mistake(
            "A has the wrong sign",
            "You use γx′ − x, as it stands in δ. The updates add up to b − Aw, so A takes the opposite sign.",
            "xs.T @ differences",
            "-xs.T @ differences",
        ),
        Mistake(
            "γx′ is added",
            "You use x + γx′. Write δ as R − (…) · w, and see which sign x′ gets.",
            "xs - gamma",
            "xs + gamma",
        ),
        *_ridge_mistakes("A", "np.eye(len(b))"),
    ),
)


def _inverses(rng: Generator) -> Iterator[Case]:
    for k, d in enumerate([2, 2, 2, 3, 3, 4]):
        while True:
            M, (w, x, x_next) = numbers(rng, d, d) + 2 * np.eye(d), numbers(rng, 3, d)
            gamma, terminated = rates(rng)["gamma"], k % 3 == 2
            if (x - gamma * x_next * (not terminated)) @ M @ x > 0.1:  # far from dividing by 0
                break
        step = {"x": x, "reward": float(numbers(rng)), "x_next": x_next, "terminated": terminated}
        yield {"w": w, "M": M} | step | {"gamma": gamma}


def _rows_change_alike(case: Case, got: Any) -> bool:
    new = comparing.numbers(got[1]) if isinstance(got, list) and len(got) == 2 else None
    if new is None or new.shape != case["M"].shape:
        return False
    change = case["M"] - new
    return bool(change.any() and np.allclose(change, change[0]))


_CHANGE, _MOVE = "np.outer(M @ x, y @ M) / (1 + y @ M @ x)", "delta * M_new @ x"
RECURSIVE = Exercise(
    "9.3",
    ("recursive_lstd_step",),
    _inverses,
    praise="You have LSTD's weights after every step, and never solve a system.",
    hints=(
        "Work out y, then δ with the old weights, then the new M, and last the new weights.",
        "Mx is `M @ x`, and yᵀM is `y @ M`. Both are flat arrays, and the numerator is their outer product. The denominator is one number. If the step terminated, y is just x.",
        "`M_new = M - np.outer(M @ x, y @ M) / (1 + y @ M @ x)`. With `delta = reward - y @ w`, return `w + delta * M_new @ x` and `M_new`.",
    ),
    mistakes=(
        Mistake(
            "symmetric Sherman–Morrison",
            "You use Mx for both factors, as recursive regression does. That tracks the inverse of Σ x xᵀ. LSTD adds x yᵀ, so the second factor is yᵀM.",
            _CHANGE,
            "np.outer(M @ x, M @ x) / (1 + x @ M @ x)",
        ),
        Mistake(
            "x in place of y",
            "Your update of M never looks at the next state, so it tracks Monte Carlo's matrix. The row vector in (9.3) is y = x − γx′.",
            _CHANGE,
            "np.outer(M @ x, x @ M) / (1 + x @ M @ x)",
        ),
        Mistake(
            "M @ y for y @ M",
            "You multiply y into M from the wrong side. `M @ y` and `y @ M` differ, since M is not symmetric.",
            "M @ x, y @ M)",
            "M @ x, M @ y)",
            "M_new @ x,",
            "M @ x / (1 + y @ M @ x),",
        ),
        Mistake(
            "M @ y for y @ M in both updates",
            "You multiply y into M from the wrong side, and that M then moves w. `M @ y` and `y @ M` differ, since M is not symmetric.",
            "M @ x, y @ M)",
            "M @ x, M @ y)",
        ),
        Mistake(
            "x and y swapped", _TRANSPOSED, _CHANGE, "np.outer(M @ y, x @ M) / (1 + x @ M @ y)"
        ),
        Mistake(
            "no outer product",
            "You take the same numbers from every row of M. Between flat arrays, `@` gives one number and `*` gives one row. The numerator is a matrix, a column times a row: see `np.outer`.",
            "np.outer(",
            "np.dot(",
            spot=lambda pairs: all(_rows_change_alike(*pair) for pair in pairs),
        ),
        Mistake(
            "the denominator lacks its 1",
            "You divide by yᵀMx alone. Look at the denominator of (9.3) again.",
            "(1 + y",
            "(y",
        ),
        Mistake(
            "x and y swapped in the denominator",
            "You divide by 1 + xᵀMy. Since M is not symmetric, that differs from 1 + yᵀMx.",
            "y @ M @ x",
            "x @ M @ y",
        ),
        Mistake(
            "xᵀM for Mx",
            "Your new M is right, but in the step of w you multiply x into it from the left. `x @ M` and `M @ x` differ, since M is not symmetric.",
            _MOVE,
            "delta * x @ M_new",
        ),
        Mistake(
            "~ on a single flag",
            "`~` flips an array of booleans, but here `terminated` is one Python bool: `~False` is −1, and `~True` is −2. Use `not`, or an `if`.",
            "x if terminated else x - gamma * x_next",
            "x - gamma * x_next * ~int(terminated)",
        ),
        Mistake(
            "the pair is swapped",
            "Both results are right, but you return the matrix first. Return w, and then M.",
            "w + delta * M_new @ x, M_new",
            "M_new, w + delta * M_new @ x",
        ),
        Mistake(
            "the correction is added",
            "You add the fraction to M. As A grows, its inverse shrinks.",
            "M - np.outer",
            "M + np.outer",
        ),
        Mistake(
            "the old M moves the weights",
            "Your M is right, but your step in w uses the old one, and so has the wrong length. Update M first.",
            _MOVE,
            "delta * M @ x",
        ),
        Mistake(
            "steps along y",
            "You move the weights along `M @ y`. As in TD, the error is multiplied by x, the features of the state that was left.",
            _MOVE,
            "delta * M_new @ y",
        ),
        Mistake(
            "bootstraps past termination",
            "You use x′ even when the step has terminated. Nothing follows the end, so what is y there?",
            "if terminated",
            "if False",
        ),
        Mistake("no discount", NO_DISCOUNT, "gamma * x_next", "x_next"),
    ),
)


def _logs(rng: Generator) -> Iterator[Case]:
    shapes = [(4, 2, 1, 0.0), (6, 2, 2, 0.5), (12, 3, 2, 0.1), (16, 2, 3, 2.0), (24, 3, 4, 0.5)]
    for count, choices, features, ridge in shapes:
        while True:
            w = numbers(rng, choices, features)
            actions = rng.permutation(np.arange(count) % choices)
            case = {"w": w, "actions": actions} | steps(rng, count, features, features > 1)
            case |= {"gamma": rates(rng)["gamma"], "ridge": ridge}
            no_ties = np.diff(np.sort(case["xs_next"] @ w.T)).min() > 1e-6
            if no_ties and _well_posed(LSPI, case):
                break
        yield case


_SYSTEM = "now.T @ (now - gamma * after), now.T @ rewards"
LSPI = Exercise(
    "9.4",
    ("lspi_step",),
    _logs,
    praise="The same steps can now evaluate any policy.",
    hints=(
        "Build two arrays with a row for each step and `w.size` columns: x(S, A), and x(S′, greedy action). The rest is Exercise 9.2.",
        "For one step, make zeros in the shape of `w`, put the state's features in one action's row, and flatten. Use the logged action for S, and `np.argmax(w @ x_next)` for S′. After termination, leave all zeros.",
        "Start from `now, after = np.zeros((2, len(xs), *w.shape))`. Set `now[t, actions[t]] = xs[t]` and, unless step t terminated, `after[t, greedy] = xs_next[t]`. Reshape both to `(len(xs), -1)`, solve as in 9.2, and reshape the result to `w.shape`.",
    ),
    mistakes=(
        Mistake(
            "the logged action is repeated",
            "You put x(S′) in the block of the action just taken, as happens if each action is solved alone. That values repeating one action for ever. Which action would the greedy policy take in S′?",
            "after[rows, greedy]",
            "after[rows, actions]",
        ),
        Mistake(
            "greedy in the old state",
            "You choose the next action from the values of S. It will be taken in S′.",
            "(xs_next @ w.T)",
            "(xs @ w.T)",
        ),
        Mistake(
            "the old state in x′",
            "You choose the next action well, but fill its block with x(S). That block describes the next state.",
            "= xs_next * ~",
            "= xs * ~",
        ),
        Mistake(
            "the weights are left flat",
            "Your numbers are right, but they lie end to end. Fold them back into the shape of `w`, a row for each action.",
            ".reshape(w.shape)",
            "",
        ),
        Mistake(
            "picks the worst action",
            "Your policy takes the action of the lowest value. Greedy means the highest.",
            "argmax",
            "argmin",
        ),
        Mistake(
            "the logged action is replaced",
            "You put x(S) in a greedy action's block. But the reward and S′ came from the action in the log. Only the next action is yours to choose.",
            "now[rows, actions]",
            "now[rows, (xs @ w.T).argmax(axis=1)]",
        ),
        Mistake(
            "the old weights make the targets",
            "You regress on R + γ max q̂(S′) with the old weights. That is one round of fitted Q-iteration, which comes later. LSPI takes only the policy from `w`, and has the new weights on both sides.",
            _SYSTEM,
            "now.T @ now, now.T @ (rewards + gamma * after @ w.ravel())",
        ),
        Mistake(
            "x − γx′ on both sides",
            _BOTH_SIDES,
            _SYSTEM,
            "(y := now - gamma * after).T @ y, y.T @ rewards",
        ),
        Mistake(
            "A is transposed",
            _TRANSPOSED,
            "now.T @ (now - gamma * after)",
            "(now - gamma * after).T @ now",
        ),
        Mistake(
            "the blocks are shuffled",
            "You find the right numbers, but fold them into rows in the wrong order. Action 0's whole row comes first, then action 1's.",
            ".reshape(w.shape)",
            ".reshape(w.shape[::-1]).T",
        ),
        Mistake("bootstraps past termination", PAST_THE_END, " * ~terminated[:, None]", ""),
        Mistake("no discount", NO_DISCOUNT, "gamma * after", "after"),
        *_ridge_mistakes("A", "np.eye(w.size)")[:2],
    ),
)
