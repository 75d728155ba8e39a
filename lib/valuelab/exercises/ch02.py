"""Notebook 02: features, and the best weights for them."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from valuelab.exercises import comparing
from valuelab.exercises.common import numbers
from valuelab.exercises.exercise import Case, Exercise, Mistake


def _vectors(rng: Generator) -> Iterator[Case]:
    for size in (2, 3, 5):
        yield {"w": numbers(rng, size), "x": numbers(rng, size)}
    yield {"w": np.array([0.5, -2, 3, 1]), "x": np.array([0, 1.5, -1, 0])}
    for state, n in [(1, 3), (0, 2), (3, 4), (int(rng.integers(2, 8)), 9), (0, 1)]:
        yield {"state": state, "n": n}


LINEAR = Exercise(
    "2.1",
    ("linear_value", "one_hot"),
    _vectors,
    praise="A table is a linear function whose states share nothing.",
    hints=(
        "A value is one number, to which every feature contributes. For the table, which weights should count?",
        "Multiply each weight by its feature, and add up. If that sum is to equal `w[state]`, every other weight must be multiplied by 0.",
        "`w @ x` is the dot product. For `one_hot`, start from `np.zeros(n)` and set the entry `state` to 1.",
    ),
    mistakes=(
        Mistake(
            "the products are not added up",
            "`w * x` leaves a product for each feature. A value is one number: what does the Σ in (2.1) do?",
            "w @ x",
            "w * x",
        ),
        Mistake(
            "a mean for the sum",
            "You average the products. (2.1) adds them, so a feature that is 0 changes nothing.",
            "w @ x",
            "np.mean(w * x)",
        ),
        Mistake(
            "features taken as on or off",
            "You add up the weights of the non-zero features. That works for zeros and ones, but a feature of 0.5 should count half.",
            "w @ x",
            "w[x != 0].sum()",
        ),
        Mistake(
            "adds before multiplying",
            "You multiply the sum of the weights by the sum of the features. Each weight should meet only its own feature.",
            "w @ x",
            "w.sum() * x.sum()",
        ),
        Mistake(
            "states counted from 1",
            "Your 1 is one place too early, and state 0 wraps round to the end. Here states count from 0, as indices do.",
            "x[state] = 1",
            "x[state - 1] = 1",
        ),
        Mistake(
            "the state's number for 1",
            "Your feature is the state's number, so the value would be `state * w[state]`. What must it be to give `w[state]` itself?",
            "x[state] = 1",
            "x[state] = state",
        ),
        Mistake(
            "one feature too many",
            "The states 0 to n − 1 are n states, so they need just n features.",
            "np.zeros(n)",
            "np.zeros(n + 1)",
        ),
    ),
)


def _states(rng: Generator) -> Iterator[Case]:
    for n, groups in [(6, 2), (10, 4), (4, 4), (3, 1), (11, 3)]:
        for state in range(n):
            yield {"state": state, "n": n, "groups": groups}
    for state in (0, 99, 100, 999, int(rng.integers(101, 200))):
        yield {"state": state, "n": 1000, "groups": 10}


_GROUP = "state * groups // n"
AGGREGATION = Exercise(
    "2.2",
    ("group_of",),
    _states,
    praise="The groups are as even as they can be, and the last state is in the last one.",
    hints=(
        "How far along the range is the state, as a fraction? How many whole groups fit before it?",
        "A group is n / groups wide, which need not be a whole number. Divide the state by that width, and round down only at the end.",
        "Multiply `state` by `groups`, then divide by `n` with `//`.",
    ),
    mistakes=(
        Mistake(
            "rounds to the nearest",
            "You round, so the upper half of each group joins the next, and there is one group too many. Which way should 0.9 go?",
            _GROUP,
            "round(state * groups / n)",
        ),
        Mistake(
            "does not round",
            "You return a fraction. A group's number is an index, so it must be whole.",
            _GROUP,
            "state * groups / n",
        ),
        Mistake(
            "the number of groups for their width",
            "You make groups of `groups` states each. That argument says how many groups there are. How wide is each?",
            _GROUP,
            "state // groups",
        ),
        Mistake(
            "deals the states out in turn",
            "You deal states out like cards, so neighbours land in different groups. A group should be a run of neighbours.",
            _GROUP,
            "state % groups",
        ),
        Mistake(
            "the width is rounded first",
            "You round the width down, so the leftover states spill into a group that does not exist. Keep the width exact, and round last.",
            _GROUP,
            "state // (n // groups)",
        ),
        Mistake(
            "the last group takes the leftovers",
            "You round the width down and give all leftover states to the last group. Here the intervals are equal, even if their width is 2.5.",
            _GROUP,
            "min(state // (n // groups), groups - 1)",
        ),
        Mistake(
            "the top edge overflows",
            "You divide by n − 1, which sends the last state to a group of its own, past the end. The range runs from 0 to n.",
            _GROUP,
            "state * groups // (n - 1)",
        ),
        Mistake(
            "states counted from 1",
            "Your cuts come one state late, and state 0 is in the group −1. Here the states already count from 0.",
            _GROUP,
            "(state - 1) * groups // n",
        ),
        Mistake(
            "groups counted from 1",
            "Your groups are right, but numbered from 1. They will index the weights, so start at 0.",
            _GROUP,
            _GROUP + " + 1",
        ),
    ),
)


def box(rng: Generator, dimensions: int) -> Case:
    """Draw bounds that do not start at 0, and have a different width in each dimension."""
    low = rng.choice([-3.0, -1.0, 2.0], dimensions)
    return {"low": low, "high": low + rng.permutation([2.0, 4.0, 5.0])[:dimensions]}


def _points(rng: Generator) -> Iterator[Case]:
    for dimensions, order in [(1, 1), (1, 3), (2, 1), (2, 2), (3, 1), (2, 0)]:
        bounds = box(rng, dimensions)
        inside = rng.permutation([0.1, 0.3, 0.35, 0.8])[:dimensions]
        for scaled in (inside, np.arange(dimensions) % 2):
            s = bounds["low"] + scaled * (bounds["high"] - bounds["low"])
            yield {"s": s, **bounds, "order": order, "shown": "in ascending order"}


def _in_any_order(answer: Callable, case: Case) -> Any:
    try:
        features = answer(case["s"], case["low"], case["high"], case["order"])
    except ValueError as error:
        if case["order"] > 0:
            raise
        return f"ValueError: {error}"  # a basis that is too short is empty here: let it be spotted
    array = comparing.numbers(features)
    return np.sort(array) if array is not None and array.ndim == 1 else features


def _both(powers: str, frequencies: str) -> tuple[str, ...]:
    """Edit the vectors c of both bases."""
    return "scaled**powers", f"scaled**{powers}", "frequencies @ scaled", f"{frequencies} @ scaled"


def _counts(count: Callable[[int, int], int]) -> Callable[[list], bool]:
    """Spot a basis, either of the two, that always has `count(order, dimensions)` features."""

    def spot(pairs: list) -> bool:
        pairs = [(c, x) for c, x in pairs if c["order"] > 0]
        fits = [isinstance(x, list) and len(x) == count(c["order"], len(c["s"])) for c, x in pairs]
        return all(fits[::2]) or all(fits[1::2])

    return spot


BASES = Exercise(
    "2.3",
    ("polynomial", "fourier"),
    _points,
    observe=_in_any_order,
    praise="Both bases work in any number of dimensions.",
    hints=(
        "Both functions have the same three steps: scale the state, list every vector c, and compute one number from each c.",
        "`np.ndindex(*[order + 1] * len(s))` gives every c. A polynomial feature multiplies the entries of `scaled ** c`. A Fourier feature takes one cosine, of π times the dot product.",
        "With `scaled = (s - low) / (high - low)`, collect `np.prod(scaled ** np.array(c))` or `np.cos(np.pi * np.dot(c, scaled))` for each c, and return them as an array.",
    ),
    mistakes=(
        Mistake(
            "powers of the unscaled state",
            "Your polynomial uses s itself. At state 1,000 the fifth power would be 10¹⁵. Scale by (2.4) first.",
            "scaled**powers",
            "s**powers",
        ),
        Mistake(
            "cosines of the unscaled state",
            "Your cosines use s itself, so they repeat every 2 units, whatever the range. Scale by (2.4) first.",
            "frequencies @ scaled",
            "frequencies @ s",
        ),
        Mistake(
            "low is not subtracted",
            "You divide by the range, but do not start from `low`. Which state should be scaled to 0?",
            "scaled**powers",
            "(s / (high - low))**powers",
            "frequencies @ scaled",
            "frequencies @ (s / (high - low))",
        ),
        Mistake(
            "brackets are missing",
            "Python divides before it subtracts, so only `low` is divided by the range. Bracket the whole numerator of (2.4).",
            "scaled**powers",
            "(s - low / (high - low))**powers",
            "frequencies @ scaled",
            "frequencies @ (s - low / (high - low))",
        ),
        Mistake(
            "2π for π",
            "With 2π, each cosine is the same at both ends of the range, so no weights can tell them apart. The slowest wave should make half a turn.",
            "np.pi",
            "2 * np.pi",
        ),
        Mistake(
            "no π",
            "Your angles lack a factor. The slowest wave should fall from 1 to −1 across the range.",
            "np.pi * ",
            "",
        ),
        Mistake(
            "a product of cosines",
            "You take a cosine for each dimension and multiply them. That is a basis too, but (2.5) has one cosine of the dot product of c and the scaled state.",
            "np.cos(np.pi * frequencies @ scaled)",
            "np.cos(np.pi * frequencies * scaled).prod(axis=1)",
        ),
        Mistake(
            "powers added, not multiplied",
            "You add the powers of the dimensions. Only their product lets one dimension's effect depend on another.",
            "np.prod",
            "np.sum",
        ),
        Mistake(
            "no constant feature",
            "You are one feature short. c = 0 gives the constant 1, which lets all values rise together.",
            *_both("powers[1:]", "frequencies[1:]"),
            spot=_counts(lambda order, m: (order + 1) ** m - 1),
        ),
        Mistake(
            "stops below the order",
            "Your entries of c stop at order − 1. From 0 to the order, inclusive, there are order + 1 of them.",
            *_both("powers[powers.max(1) < order]", "frequencies[frequencies.max(1) < order]"),
            spot=_counts(lambda order, m: order**m),
        ),
        Mistake(
            "no cross terms",
            "Each of your features looks at one dimension only. You need every combination, such as c = (1, 1).",
            *_both("powers[(powers > 0).sum(1) < 2]", "frequencies[(frequencies > 0).sum(1) < 2]"),
            spot=lambda pairs: (
                _counts(lambda order, m: order * m + 1)(pairs)
                or _counts(lambda order, m: (order + 1) * m)(pairs)
            ),
        ),
    ),
)


def _bumps(rng: Generator) -> Iterator[Case]:
    for count, dimensions in [(2, 1), (3, 2), (2, 2), (1, 3), (5, 3)]:
        point, centres = rng.integers(0, 11, dimensions), rng.integers(0, 11, (count, dimensions))
        h = float(rng.choice([0.2, 0.3, 0.4]))
        yield {"scaled": point / 10, "centres": centres / 10, "h": h}
    for place in ([0.0, 0.0], [0.3, 0.4], [40.0, 0.0]):  # at a centre, near both, and far from both
        yield {"scaled": np.array(place), "centres": np.array([[0, 0], [1, 0.2]]), "h": 0.6}


_SQUARES, _WIDTH = "np.sum((scaled - centres) ** 2, axis=1)", "(2 * h**2)"
RADIAL = Exercise(
    "2.4",
    ("radial",),
    _bumps,
    praise="Each bump is 1 at its centre, and fades with distance.",
    hints=(
        "First find one squared distance for each centre. Then turn each into a feature.",
        "`scaled - centres` has a row for each centre. A squared distance is the sum of the squares along a row.",
        "Take `np.sum((scaled - centres) ** 2, axis=1)`, divide by `(2 * h**2)`, brackets included, and return `np.exp` of minus that.",
    ),
    mistakes=(
        Mistake(
            "h for h²",
            "You divide by 2h. A squared distance needs a squared bandwidth.",
            _WIDTH,
            "(2 * h)",
        ),
        Mistake(
            "the 2 is missing",
            "Your bumps are too narrow. At a distance of h, the exponent should be −½.",
            _WIDTH,
            "h**2",
        ),
        Mistake(
            "multiplies by h²",
            "Python reads `y / 2 * h**2` as `(y / 2) * h**2`, so a larger h makes your bumps narrower. Bracket the denominator.",
            _WIDTH,
            "2 * h**2",
        ),
        Mistake(
            "the 2 is squared too",
            "You divide by (2h)², which is 4h². Only h is squared.",
            _WIDTH,
            "(2 * h) ** 2",
        ),
        Mistake(
            "the distance is not squared",
            "You use the distance itself, which gives a sharp peak. `np.linalg.norm` has already taken the root.",
            _SQUARES,
            "np.linalg.norm(scaled - centres, axis=1)",
        ),
        Mistake(
            "adds before squaring",
            "You square the sum of the differences, so +0.3 in one dimension cancels −0.3 in another. Square first.",
            _SQUARES,
            "np.sum(scaled - centres, axis=1) ** 2",
        ),
        Mistake(
            "sums along the wrong axis",
            "You add over the centres, and get a number for each dimension. Each row of `centres` should give one feature.",
            "axis=1",
            "axis=0",
        ),
        Mistake(
            "one distance for all centres",
            "You add everything into one number. Sum along one axis only, to keep a distance for each centre.",
            ", axis=1",
            "",
        ),
        Mistake(
            "no minus sign",
            "Your features grow with distance. A bump should be highest at its centre.",
            "-squares",
            "squares",
        ),
        Mistake(
            "a probability density",
            "You divide by h√(2π), as for a normal density. A feature needs no unit area: it is 1 at its centre.",
            _WIDTH + ")",
            _WIDTH + ") / (h * np.sqrt(2 * np.pi))",
        ),
    ),
)


def _fits(rng: Generator) -> Iterator[Case]:
    yield {"X": np.ones((2, 1)), "v": np.array([2.0, 6.0]), "mu": np.array([0.75, 0.25])}
    line = np.array([[1.0, 0], [1, 1], [1, 2]])
    yield {"X": line, "v": np.array([1.0, 0, 3]), "mu": np.array([0.5, 0.3, 0.2])}
    for mu, features in [([0.4, 0.3, 0.2, 0.1], 2), ([0.3, 0.1, 0.4, 0.2, 0], 3), ([0.7, 0.3], 2)]:
        x = numbers(rng, len(mu), features) + 6 * np.eye(len(mu), features)  # independent columns
        yield {"X": x, "v": numbers(rng, len(mu)), "mu": np.array(mu)}


def _is_from_lstsq(got: Any) -> bool:
    return isinstance(got, list) and [type(part) for part in got] == [list, list, int, list]


_SOLVE = "np.linalg.solve(weighted @ X, weighted @ v)"
BEST_FIT = Exercise(
    "2.6",
    ("best_fit",),
    _fits,
    praise="No learner can do better with these features.",
    hints=(
        "(2.8) is a system of linear equations: a square matrix times w equals a vector. Build those two first.",
        "`np.diag(mu)` is D, and `@` multiplies matrices. D appears once on each side. `np.linalg.solve(matrix, vector)` finds the w for which `matrix @ w` equals `vector`.",
        "With `D = np.diag(mu)`, pass `X.T @ D @ X` and `X.T @ D @ v` to `np.linalg.solve`.",
    ),
    mistakes=(
        Mistake(
            "all states count equally",
            "This is the unweighted fit: for a group, the plain mean of its values. Where should μ make the common states count more?",
            "X.T * mu",
            "X.T",
        ),
        Mistake(
            "μ is squared",
            "You weight the errors by μ². If you scale the rows before a least-squares call, it squares your factors along with the errors. What should the factors be?",
            "X.T * mu",
            "X.T * mu**2",
        ),
        Mistake(
            "√μ for μ",
            "You weight the squared errors by √μ. Roots belong to scaling the rows for `lstsq`. In (2.8), D holds μ itself.",
            "X.T * mu",
            "X.T * np.sqrt(mu)",
        ),
        Mistake(
            "μ on the left only",
            "The right side of your equation is Xᵀv. Both sides of (2.8) are sums weighted by μ.",
            "weighted @ v",
            "X.T @ v",
        ),
        Mistake(
            "μ on the right only",
            "Your matrix is XᵀX, so the weights come out too small. Both sides of (2.8) are sums weighted by μ.",
            "weighted @ X",
            "X.T @ X",
        ),
        Mistake(
            "the vector μ for the matrix D",
            "`X.T @ mu` adds up over the states, and leaves a vector. D is a square matrix, with μ on its diagonal.",
            "X.T * mu",
            "X.T @ mu",
        ),
        Mistake(
            "divides by a matrix",
            "`/` divides entry by entry, which does not undo a matrix product. (2.8) is a system of equations to solve.",
            _SOLVE,
            "weighted @ v / (weighted @ X)",
        ),
        Mistake(
            "all that lstsq returns",
            "`np.linalg.lstsq` returns four things. The weights are the first.",
            _SOLVE,
            "np.linalg.lstsq(weighted @ X, weighted @ v, rcond=None)",
            spot=lambda pairs: all(_is_from_lstsq(got) for _, got in pairs),
        ),
        Mistake(
            "each weight is fitted alone",
            "You fit each weight as if it were the only one. That works for groups, but overlapping features must be solved for together.",
            _SOLVE,
            "weighted @ v / np.diag(weighted @ X)",
        ),
        Mistake(
            "the equation is not solved",
            "You return XᵀDv, the right side of (2.8). Which w gives that when it is multiplied by XᵀDX?",
            _SOLVE,
            "weighted @ v",
        ),
        Mistake(
            "values for weights",
            "You return Xw, the fitted value of each state. Return w itself.",
            _SOLVE,
            "X @ " + _SOLVE,
        ),
    ),
)


def _pairs(rng: Generator) -> Iterator[Case]:
    for size, action, actions in [(2, 1, 3), (2, 0, 2), (3, 1, 2), (1, 2, 3), (3, 3, 4), (2, 0, 1)]:
        yield {"x": numbers(rng, size), "action": action, "actions": actions}
    for size, actions in [(2, 3), (2, 2), (3, 2), (4, 3), (2, 1)]:
        yield {"w": numbers(rng, size * actions), "x": numbers(rng, size), "actions": actions}


_ROWS = "w.reshape(actions, len(x)) @ x"
STATE_ACTION = Exercise(
    "2.7",
    ("state_action", "all_values"),
    _pairs,
    praise="Each action has weights of its own, and one product gives all their values.",
    hints=(
        "If x(s) has d features, at which index does the block of action a begin?",
        "Think of both x(s, a) and w as a matrix with a row for each action, written out row after row.",
        "Make `np.zeros((actions, len(x)))`, put `x` in the row `action`, and `ravel` it. For the values, reshape `w` to that same shape and multiply by `x` with `@`.",
    ),
    mistakes=(
        Mistake(
            "actions share all features",
            "Every block holds x(s), so all actions get the same value. Only the chosen action's block should be filled.",
            "blocks[action] = x",
            "blocks[:] = x",
        ),
        Mistake(
            "the blocks overlap",
            "Your block starts at the index `action`, so neighbouring actions share weights. How many entries do the earlier blocks take up?",
            "blocks[action] = x",
            "blocks.ravel()[action : action + len(x)] = x",
        ),
        Mistake(
            "actions counted from 1",
            "You fill the block before the right one, and action 0 wraps round to the last. Actions count from 0.",
            "blocks[action]",
            "blocks[action - 1]",
        ),
        Mistake(
            "the blocks are interleaved",
            "Your features are ordered by feature, then by action. Keep each action's features side by side, as in the example.",
            "blocks.ravel()",
            "blocks.T.ravel()",
        ),
        Mistake(
            "the action is appended",
            "You put a one-hot action after x(s). That adds only a constant for each action, so the same one would be best in every state. Each needs its own copy of x(s).",
            "blocks.ravel()",
            "np.concatenate([x, np.eye(actions)[action]])",
        ),
        Mistake(
            "an array of integers",
            "Your features lose their fractions. An array made from whole numbers stays whole, whatever you put into it. Start from floats.",
            "blocks.ravel()",
            "blocks.ravel().astype(int)",
        ),
        Mistake(
            "not flattened",
            "You return a row for each action. x(s, a) is one flat vector, so that `w @ x` is a number.",
            "blocks.ravel()",
            "blocks",
        ),
        Mistake(
            "the weights are read by columns",
            "`all_values` gives an action every few weights, not a block of neighbours. `reshape` fills row by row: what should a row be?",
            _ROWS,
            "x @ w.reshape(len(x), actions)",
        ),
        Mistake(
            "only the best value",
            "You return one number. The third layout gives the value of every action, so that the agent can choose.",
            _ROWS,
            f"np.max({_ROWS})",
        ),
    ),
)
