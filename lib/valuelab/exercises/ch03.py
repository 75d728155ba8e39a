"""Notebook 03: answering a query from stored examples."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from valuelab.exercises.exercise import Case, Exercise, Mistake


def _memory(rng: Generator, size: int, dimensions: int) -> Case:
    """Draw short decimals. No two states share a coordinate, and no two targets are equal."""
    places = np.array([rng.permutation(40)[: size + 1] for _ in range(dimensions)]).T / 10
    targets = rng.permutation(np.arange(1, 60))[:size] / 2
    return {"states": places[1:], "targets": targets, "query": places[0]}


def _given(states: list, targets: list, query: list, **settings: Any) -> Case:
    arrays = {"states": states, "targets": targets, "query": query}
    return {name: np.array(values, dtype=float) for name, values in arrays.items()} | settings


def _neighbourhoods(rng: Generator) -> Iterator[Case]:
    yield _given([[0], [3], [1]], [4, 9, 6], [0.8], k=1, scale=np.ones(1))
    yield _given([[0], [3], [1]], [4, 9, 6], [0.8], k=2, scale=np.ones(1))
    yield _given([[2, 0], [0, 0.1]], [5, 8], [0, 0], k=1, scale=np.array([10, 0.2]))
    yield _given([[3, 0], [2, 2]], [5, 8], [0, 0], k=1, scale=np.ones(2))
    yield _given([[1], [1], [4]], [2, 5, 9], [1], k=2, scale=np.ones(1))  # a state met twice
    yield _given([[0], [2]], [1, 4], [0.5], k=3, scale=np.ones(1))
    for size, dimensions, k in [(5, 2, 1), (6, 2, 3), (8, 3, 4), (4, 2, 4)] + [(9, 2, 3)] * 20:
        case = _memory(rng, size, dimensions) | {"k": k}
        case["scale"] = rng.permutation([0.5, 2.0, 5.0])[:dimensions]
        offsets = case["states"] - case["query"]
        gaps = [np.linalg.norm(offsets / case["scale"] ** p, axis=1) for p in (1, 0.5, 0, -1)]
        if np.diff(np.sort(gaps)).min() > 1e-6:  # no ties, whether scaled rightly or wrongly
            yield case


_ORDER, _SCALED = "np.argsort(distances)[:k]", "(states - query) / scale"
_NORM = f"np.linalg.norm({_SCALED}, axis=1)"
NEIGHBOURS = Exercise(
    "3.1",
    ("nearest_neighbours",),
    _neighbourhoods,
    praise="That is a whole function approximator, with no training at all.",
    hints=(
        "There are three steps: a distance for each row of `states`, the indices of the k smallest, and a mean.",
        "`states - query` subtracts the query from every row, and dividing by `scale` works on every row too. `np.argsort` gives indices in order of rising value.",
        "Take `np.linalg.norm((states - query) / scale, axis=1)`. Keep `[:k]` of its `np.argsort`, and average `targets` at those indices. A slice that is too long just stops at the end.",
    ),
    mistakes=(
        Mistake(
            "unscaled dimensions",
            "You measure distance in raw units. The car's position spans twelve times as many units as its velocity, so velocity would hardly count. Where does `scale` belong?",
            _SCALED,
            "states - query",
        ),
        Mistake(
            "multiplies by the scale",
            "You multiply by each dimension's range, so a wide dimension counts even more. A difference should become a fraction of its range.",
            _SCALED,
            "(states - query) * scale",
        ),
        Mistake(
            "the query is not scaled",
            "You scale the stored states but not the query, so they are in different units. Scale both, or their difference.",
            _SCALED,
            "states / scale - query",
        ),
        Mistake(
            "the scale is not squared",
            "You divide the squared differences by the scale. Divide first, and square afterwards.",
            _SCALED,
            "(states - query) / np.sqrt(scale)",
        ),
        Mistake(
            "farthest for nearest",
            "You average the k examples that are farthest away. `np.argsort` puts the smallest distance first.",
            _ORDER,
            "np.argsort(distances)[-k:]",
        ),
        Mistake(
            "skips the nearest",
            "You leave out the nearest example. The query is not itself in the memory, so there is nothing to skip.",
            _ORDER,
            "np.argsort(distances)[1 : k + 1]",
        ),
        Mistake(
            "one neighbour, whatever k is",
            "You return the nearest example's target alone. Average over the k nearest.",
            _ORDER,
            "np.argsort(distances)[:1]",
        ),
        Mistake(
            "adds the gaps without squaring",
            "You add the absolute differences: the city-block distance. It has its uses, but (3.1) is the straight-line distance.",
            _NORM,
            f"np.abs({_SCALED}).sum(axis=1)",
        ),
        Mistake(
            "adds the gaps before squaring",
            "You add the differences and then square, so gaps of opposite signs cancel. Square each coordinate's difference first.",
            _NORM,
            "((states - query) / scale).sum(axis=1) ** 2",
        ),
        Mistake(
            "one distance for the whole memory",
            "You always return the first target. Without `axis`, a norm or a sum boils the whole array down to one number. You need a distance for each row.",
            ", axis=1)",
            ")",
        ),
        Mistake(
            "fails when k reaches the memory's size",
            "`np.argpartition(distances, k)` needs more than k examples, and a young memory has fewer. A slice of a full sort has no such limit.",
            "np.argsort(distances)",
            "np.argpartition(distances, k)",
        ),
        Mistake(
            "sum for mean",
            "You add the neighbours' targets, so the estimate grows with k. Average them.",
            ".mean()",
            ".sum()",
        ),
        Mistake(
            "divides by k when there are fewer",
            "With fewer than k examples you still divide by k, which pulls a young memory's answers towards 0. How many did you really add up?",
            ".mean()",
            ".sum() / k",
        ),
    ),
)


def _nearby(rng: Generator) -> Iterator[Case]:
    for size, dimensions in [(4, 1), (6, 1), (6, 2), (9, 2), (12, 3)]:
        yield _memory(rng, size, dimensions) | {"h": float(rng.choice([0.9, 1.5, 2.5]))}


def _near_and_far(rng: Generator) -> Iterator[Case]:
    yield _given([[0], [1]], [2, 6], [0], h=0.5)
    yield _given([[2]], [7], [3], h=2.0)
    yield _given([[1], [1], [2]], [2, 5, 9], [1.2], h=0.5)
    yield from _nearby(rng)
    yield _given([[0], [1]], [2, 6], [9], h=0.1)
    yield _given([[0, 1], [0, -1], [-2, 0]], [2, 6, 11], [30, 0], h=0.5)  # two are equally near
    yield _given([[0], [0.01], [-1]], [2, 6, 11], [40], h=0.8)  # nearly so
    yield _given([[0], [1], [8]], [2, 6, 11], [20], h=0.2)  # only the least cost is a safe shift


_WIDTH = "(2 * h**2)"
_SHIFTED = "np.exp(cost.min() - cost)"
_MEAN = "relevance @ targets / relevance.sum()"
_SQUARES = "((states - query) ** 2).sum(axis=1)"
_KERNEL_MISTAKES = (
    Mistake(
        "h for h²",
        "You divide the squared distance by 2h. A squared distance has to be compared with a squared width.",
        _WIDTH,
        "(2 * h)",
    ),
    Mistake(
        "multiplies by h²",
        "You multiply by h², so a larger h gives a narrower kernel. Python reads `y / 2 * h**2` as `(y / 2) * h**2`: check your brackets.",
        _WIDTH,
        "2 * h**2",
    ),
    Mistake(
        "the distance is not squared",
        "Your exponent holds the distance, where (3.2) has its square. `np.linalg.norm` has already taken the root.",
        _SQUARES,
        "np.linalg.norm(states - query, axis=1)",
    ),
)


def _only_far_away(pairs: list) -> bool:
    """Tell whether an answer is right wherever the plain formula would not underflow."""
    [reference] = KERNEL_AVERAGE.version()
    near = [(c, got) for c, got in pairs if np.abs(c["query"]).max() < 5]
    return all(
        isinstance(got, float)
        and np.isclose(got, reference(c["states"], c["targets"], c["query"], c["h"]), rtol=1e-4)
        for c, got in near
    )


KERNEL_AVERAGE = Exercise(
    "3.2",
    ("kernel_average",),
    _near_and_far,
    praise="Your shares add up to 1, however far away the query is.",
    hints=(
        "Find each example's cost, distance² / (2h²), then its relevance, and then the weighted mean.",
        "Far from the data, `np.exp(-cost)` is 0 for every example. Subtracting one number from all the costs changes no share. Which number gives the nearest example the relevance 1?",
        "`cost = ((states - query) ** 2).sum(axis=1) / (2 * h**2)` and `relevance = np.exp(cost.min() - cost)`. Divide `relevance @ targets` by the sum of the relevances.",
    ),
    mistakes=(
        Mistake(
            "not normalised",
            "You return Σ K · U, which doubles if every example is stored twice. What must it be divided by to become an average?",
            _MEAN,
            "np.exp(-cost) @ targets",
        ),
        Mistake(
            "shifted, but not normalised",
            "You keep the relevances from vanishing, but return their weighted sum. The shares must add up to 1.",
            _MEAN,
            "relevance @ targets",
        ),
        Mistake(
            "divides by the number of examples",
            "You divide by n, so distant examples, which add nothing above the line, drag the answer towards 0. Divide by the total relevance.",
            _MEAN,
            "np.exp(-cost) @ targets / len(targets)",
        ),
        Mistake(
            "0 / 0 far from the data",
            "You are right near the data. Far from it, every relevance rounds to 0, and you divide 0 by 0. Shift the costs before you take `np.exp`.",
            _SHIFTED,
            "np.exp(-cost)",
        ),
        Mistake(
            "wrong far from the data",
            "You are right near the data, but not far from it. A tiny number in the denominator, or a fallback, hides the 0 / 0 without giving the value of (3.3). Shift all the costs so that the least is 0, and no special case is needed.",
            _MEAN,
            "np.exp(-cost) @ targets / (np.exp(-cost).sum() + 1e-12)",
            spot=_only_far_away,
        ),
        Mistake(
            "shifts by the largest cost",
            "You subtract the largest cost, so the nearest example's relevance can overflow to infinity. Which shift keeps every relevance at 1 or below?",
            "cost.min()",
            "cost.max()",
        ),
        Mistake(
            "shifts by the mean cost",
            "You subtract the mean cost. If the costs lie far apart, the nearest example's relevance still overflows. Which shift keeps every relevance at 1 or below?",
            "cost.min()",
            "cost.mean()",
        ),
        Mistake(
            "shifts the distances",
            "You subtract the least distance, and then square. That changes the shares. Only a shift of the costs themselves cancels.",
            _SHIFTED,
            "np.exp(-((cost**0.5 - cost.min() ** 0.5) ** 2))",
        ),
        Mistake(
            "the 2 is squared too",
            "You divide by (2h)², which is 4h². In (3.2) only h is squared.",
            _WIDTH,
            "(2 * h) ** 2",
        ),
        Mistake(
            "distant examples count most",
            "Your relevance grows with distance. Check the sign in the exponent.",
            _SHIFTED,
            "np.exp(cost - cost.max())",
        ),
        Mistake(
            "the 2 is missing",
            "Your kernel is exp(−distance² / h²), which is narrower than (3.2) by the factor √2.",
            _WIDTH,
            "h**2",
        ),
        *_KERNEL_MISTAKES,
    ),
)


def _slopes(rng: Generator) -> Iterator[Case]:
    yield _given([[1], [2]], [3, 7], [0.5], h=2.0)
    yield _given([[0], [1], [3]], [0, 4, 5], [0.5], h=1.5)
    yield _given([[1], [1], [2], [3]], [2, 5, 9, 4], [3], h=2.0)
    for case in _nearby(rng):
        yield case | {"h": case["h"] + 1}  # wide enough for any way of solving to be accurate


_ROOTS = "roots = np.exp(-cost / 2)"
_ROWS = "np.ones(len(states)), states - query"
LOCAL_REGRESSION = Exercise(
    "3.3",
    ("local_regression",),
    _slopes,
    praise="If the targets lie on a line, you return that line, right up to the edge.",
    hints=(
        "Build a matrix with the row (1, s_i − s) for each example. Then it is a weighted least-squares fit, of which you need only one coefficient.",
        "`np.linalg.lstsq` minimises plain squared errors. Since K · error² = (√K · error)², multiply each row and its target by √K first. Or solve (3.6) with `np.linalg.solve`.",
        "`X = np.column_stack([np.ones(len(states)), states - query])`. With the relevances in `K`, `np.linalg.solve((X.T * K) @ X, (X.T * K) @ targets)` gives the height, followed by the slopes.",
    ),
    mistakes=(
        Mistake(
            "one line for all queries",
            "Every example counts the same in your fit, so it is ordinary linear regression. The relevances are what make it local.",
            _ROOTS,
            "roots = np.ones(len(cost))",
        ),
        Mistake(
            "the relevances are squared",
            "Your fit weighs each squared error by K², or else your kernel lacks the 2 in 2h². `lstsq` and `polyfit` square whatever you multiply a row by: what should that factor be?",
            _ROOTS,
            "roots = np.exp(-cost)",
        ),
        Mistake(
            "the roots of the relevances",
            "Your fit weighs each squared error by √K, or else your kernel has (2h)² for 2h². Roots are for rows that go to `lstsq`. In (3.6), K itself appears.",
            _ROOTS,
            "roots = np.exp(-cost / 4)",
        ),
        Mistake(
            "the line is read at 0",
            "Your line is right, but you return its height at the state 0. Measure the states from the query, or read the line there.",
            _ROWS,
            "np.ones(len(states)), states",
        ),
        Mistake(
            "no column of ones",
            "Your line has no height of its own, so you return a slope. Each row needs a 1 in front.",
            _ROWS,
            "states - query",
        ),
        Mistake(
            "a level line",
            "This is the kernel average again. Give the fit a slope too: a column for each dimension of s_i − s.",
            _ROWS,
            "np.ones(len(states))",
        ),
        Mistake(
            "the slope for the height",
            "You return a slope. At the query s_i − s is 0, so which coefficient is left?",
            "fit[0]",
            "fit[1]",
        ),
        Mistake(
            "all the coefficients",
            "You return the height and the slopes together. The estimate is just one of them.",
            "fit[0]",
            "fit",
        ),
        Mistake(
            "the query is counted twice",
            "You measure the states from the query, and then add slope · query as well. In your rows the query already lies at 0.",
            "fit[0]",
            "fit[0] + fit[1:] @ query",
        ),
        Mistake(
            "the relevances are missing on the right",
            "The right side of your equation is XᵀU. In (3.6) the relevances stand on both sides.",
            "roots[:, None] * rows, roots * targets",
            "rows.T * roots**2 @ rows, rows.T @ targets",
        ),
        Mistake(
            "the targets are not weighted",
            "You weigh the rows but not the targets. Both sides of an equation need the same factor.",
            "roots * targets",
            "targets",
        ),
        *_KERNEL_MISTAKES,
    ),
)
