"""Exercise 2.5: a tile coder is judged by the shapes of its tiles, whatever their numbers.

The answer is called on a fine grid of states. The states at which an index is active are its tile.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from valuelab.exercises import comparing
from valuelab.exercises.ch02 import box
from valuelab.exercises.common import numbers
from valuelab.exercises.comparing import close, plain, written
from valuelab.exercises.exercise import Case, Exercise, Mistake

_FINE = 8  # states across a tile


class _Broadcasting(Exercise):
    """An exercise whose reference, with or without mistakes, takes a whole grid in one call.

    A diagnosis surveys a dozen such versions, which would be slow state by state. A student's
    answer is only ever asked about one state at a time.
    """

    def version(self, *mistakes: Mistake) -> tuple[Callable, ...]:  # type: ignore[override]
        active_tiles, _ = answers = super().version(*mistakes)
        vars(active_tiles)["broadcasts"] = True
        return answers


def _cases(rng: Generator) -> Iterator[Case]:
    for tilings, tiles in [(4, 3), (8, 4)]:
        yield {
            "s": None,
            "low": np.zeros(2),
            "high": np.ones(2),
            "tilings": tilings,
            "tiles": tiles,
        }
    yield {"s": None, **box(rng, 2), "tilings": 4, "tiles": 3}
    for size, count, fraction in [(4, 2, 1.0), (6, 3, 0.5), (9, 4, 0.2), (3, 1, 0.5)]:
        active = np.sort(rng.choice(size, count, replace=False))
        yield {"w": numbers(rng, size), "active": active, "target": 9.0, "fraction": fraction}


def _observe(answer: Callable, case: Case) -> Any:
    if "w" in case:
        return answer(case["w"], case["active"], case["target"], case["fraction"])
    low, high, tilings, tiles = (case[name] for name in ("low", "high", "tilings", "tiles"))
    # Both edges, and even steps between them that miss every likely cut.
    axis = np.r_[0, (np.arange(_FINE * tiles) + 0.37) / (_FINE * tiles), 1]
    states = low + np.stack(np.meshgrid(axis, axis, indexing="ij"), axis=-1) * (high - low)
    rest = low, high, tilings, tiles
    if getattr(answer, "broadcasts", False):
        found = answer(states.reshape(-1, 1, 2), *rest)
    else:
        found = []
        for s in states.reshape(-1, 2):
            if (result := answer(s.copy(), *rest)) is None:
                return None
            found.append(np.array(result, ndmin=1))
            if not _well_formed(found[-1], tilings):
                return _misshapen(s, result)
    if not _well_formed(found[0], tilings):
        return _misshapen(low, found[0])
    indices = np.reshape(found, (len(axis), len(axis), tilings))
    again = [(-1, -1), *((0, k) for k in range(len(axis)))]
    if any(set(answer(states[at].copy(), *rest)) != set(indices[at]) for at in again):
        return {"fault": "random", "evidence": "the same state gave different indices in two calls"}
    return _survey(indices, states)


def _well_formed(indices: np.ndarray, tilings: int) -> bool:
    return indices.shape == (tilings,) and indices.dtype.kind in "iu"


def _misshapen(s: np.ndarray, result: Any) -> str:
    kind = " (floats)" * (np.asarray(result).dtype.kind == "f")
    return f"s = {written(s.tolist())} gives {written(plain(result))}{kind}"


def _survey(indices: np.ndarray, states: np.ndarray) -> dict[str, Any]:
    """Find the first fault of a tile coding, or describe a sound one."""

    def fault(kind: str, evidence: str) -> dict[str, Any]:
        return {"fault": kind, "evidence": evidence}

    def at(place: Any) -> str:
        return f"s = {written(states[tuple(place)].round(3).tolist())}"

    repeats = (np.diff(np.sort(indices), axis=-1) == 0).any(axis=-1)
    for kind, where in [("repeat", repeats), ("negative", (indices < 0).any(axis=-1))]:
        if where.any():
            place = np.argwhere(where)[0]
            return fault(kind, f"{at(place)} gives {written(indices[tuple(place)].tolist())}")
    # Each tile's number, its count of states, and the corners of the box around them.
    names, tile, counts = np.unique(indices.ravel(), return_inverse=True, return_counts=True)
    places = np.indices(indices.shape).reshape(3, -1).T[np.argsort(tile, kind="stable"), :2]
    begins, last = np.cumsum(counts) - counts, len(indices) - 1
    first, final = np.minimum.reduceat(places, begins), np.maximum.reduceat(places, begins)
    widths, inside = final - first + 1, (first > 0) & (final < last)
    apart = counts != widths.prod(axis=1)
    # A tile at the edge may be cut short, or take in the sliver beyond it.
    misfit = np.where(inside, widths != _FINE, widths > 2 * _FINE + 1).any(axis=1)
    k = np.argmax(apart | misfit)
    if apart[k]:
        own = places[begins[k] : begins[k] + counts[k]]
        far = own[np.abs(own - own[0]).max(axis=1).argmax()]
        return fault("apart", f"the index {names[k]} is active at {at(own[0])} and at {at(far)}")
    if misfit[k]:
        return fault("width", f"the tile {names[k]} reaches from {at(first[k])} to {at(final[k])}")
    if not inside.any(axis=0).all():
        return fault("width", "every tile touches an edge of the range")
    corners = first[((first > 0) & (first < last)).all(axis=1)] % _FINE
    unshifted = [len(set(phases)) == 1 for phases in corners.T]
    if all(unshifted):
        return fault("unshifted", "all tilings are cut at the same places")
    if any(unshifted):
        return fault("one way", f"all tilings cut s[{unshifted.index(True)}] at the same places")
    return {
        "fault": "",
        "diagonal": len(set((corners[:, 0] - corners[:, 1]) % _FINE)) == 1,
        "bunched": min(len(set(phases)) for phases in corners.T) <= indices.shape[-1] // 2,
        "sparse": bool(indices.max() > 3 * len(names)),
    }


def _fault(result: Any) -> str:
    return result.get("fault", "form") if isinstance(result, dict) else "form"


def _agree(expected: Any, got: Any) -> bool:
    if comparing.numbers(expected) is not None:
        return close(expected, got)
    return got is not None and _fault(expected) == _fault(got)


def _shows(*kinds: str) -> Callable[[list], bool]:
    """Spot a fault that already shows on the unit square."""
    return lambda pairs: next(filter(None, (_fault(r) for _, r in pairs[:2])), "") in kinds


def _only_off_the_unit_square(pairs: list) -> bool:
    return [bool(_fault(result)) for _, result in pairs[:3]] == [False, False, True]


def _describe(case: Case, expected: Any, got: Any) -> str:
    given = written({name: plain(value) for name, value in case.items() if name != "s"})
    if "w" in case:
        return f"tile_update with {given}\nexpected  {written(expected)}\ngot       {written(got)}"
    return f"active_tiles with {given}:\n{got.get('evidence') if isinstance(got, dict) else got}"


_REMARKS = {
    "diagonal": "Your shifts are equal in both dimensions. That is valid, but it has a cost: the tiles' corners line up on diagonals, so an update spreads in streaks whose shape depends on the place, and fits are usually worse. Try shifting the second dimension three times as far, dropping whole tiles.",
    "bunched": "Some of your tilings are cut at nearly the same places. Shifts spread evenly over a tile give finer resolution.",
    "sparse": "Your numbering leaves gaps, so most of the weights would never be used.",
}


def _remark(pairs: list) -> str:
    _, survey = pairs[1]  # of the case with the most tilings
    return " ".join(text for key, text in _REMARKS.items() if survey.get(key))


def _each_weight_alone(pairs: list) -> bool:
    """Spot the table's update, made to every active weight."""

    def fits(case: Case, got: Any) -> bool:
        w, active = case["w"].copy(), case["active"]
        w[active] += case["fraction"] * (case["target"] - w[active])
        return close(w, got)

    return all(fits(case, got) for case, got in pairs if "w" in case)


_SHIFTS, _INDEX = "np.outer(tiling, [1, 3])", "tiling * side**2 + cells @ [1, side]"
TILES = _Broadcasting(
    "2.5",
    ("active_tiles", "tile_update"),
    _cases,
    observe=_observe,
    agree=_agree,
    describe=_describe,
    remark=_remark,
    may_change=("w",),
    praise="Your tiles have the right size, overlap, and each own a weight.",
    hints=(
        "Start with one tiling: which column and row is the state in? For the update, how many weights move, and how far does their sum move?",
        "Measure the scaled state in tiles, as `scaled * tiles`. Tiling k adds a shift between 0 and 1, such as k / tilings, before rounding down. Columns and rows then run from 0 to `tiles`, so each tiling needs (tiles + 1)² numbers of its own.",
        "For each k, round down `scaled * tiles + (k * np.array([1, 3]) / tilings) % 1` to get a column and a row. The index is `(k * (tiles + 1) + row) * (tiles + 1) + column`. In the update, add `fraction / len(active)` times the error to `w[active]`.",
    ),
    mistakes=(
        Mistake(
            "not one integer for each tiling",
            "Return just the active tiles' indices: as many integers as there are tilings. Fold the tiling, row and column into one number, and note that `np.floor` still gives floats.",
            ".astype(int)",
            " // 1",
            spot=_shows("form"),
        ),
        Mistake(
            "no offsets",
            "All your tilings are the same grid, so together they see no more detail than one. A shift must be a fraction of a tile, and differ from tiling to tiling.",
            " + shifts)",
            " + 0 * shifts)",
            spot=_shows("unshifted"),
        ),
        Mistake(
            "shifted in one dimension only",
            "Your tilings differ in one dimension. In the other, the resolution is still that of one coarse grid.",
            _SHIFTS,
            "np.outer(tiling, [1, 0])",
            spot=_shows("one way"),
        ),
        Mistake(
            "tilings share indices",
            "One state gets the same index from two tilings, so different tiles share a weight. Give each tiling its own range of numbers.",
            _INDEX,
            "cells @ [1, side]",
            spot=_shows("repeat"),
        ),
        Mistake(
            "distant tiles share an index",
            "One index stands for separate places. This usually happens at an edge: a shifted grid has tiles + 1 columns and rows, and a shift that is subtracted makes a column −1. Does your numbering leave room for them all?",
            "tiles + 1\n",
            "tiles\n",
            spot=_shows("apart"),
        ),
        Mistake(
            "negative indices",
            "Some indices are below 0. NumPy would count them from the end, where they meet other tiles' weights. Does a shift push states below the first tile?",
            _INDEX,
            _INDEX + " - 1",
            spot=_shows("negative"),
        ),
        Mistake(
            "tiles of the wrong width",
            "A tile should span 1 / tiles of the range. The extra tile across only makes room for the shift.",
            "* tiles +",
            "* (tiles - 1) +",
            spot=_shows("width"),
        ),
        Mistake(
            "new shifts at every call",
            "The tilings move between calls, so a weight never means the same place twice. The shifts must be fixed.",
            _SHIFTS,
            "np.random.default_rng().uniform(0, tilings, (tilings, 2))",
            spot=_shows("random"),
        ),
        Mistake(
            "the state is not scaled",
            "Your tiles are right on the unit square, but not on other ranges. Use both `low` and `high` to scale each dimension first.",
            "(s - low) / (high - low)",
            "s",
            spot=_only_off_the_unit_square,
        ),
        Mistake(
            "α is not divided by the tilings",
            "Every active weight moves by the whole fraction of the error, and the value is their sum. With 8 tilings it moves 8 times too far.",
            "fraction / len(active)",
            "fraction",
        ),
        Mistake(
            "α is divided by all the weights",
            "You divide by the number of weights, but only the active ones move.",
            "len(active)",
            "len(w)",
        ),
        Mistake(
            "the value is a mean",
            "You take the value to be the mean of the active weights. It is w · x, their sum.",
            ".sum()",
            ".mean()",
        ),
        Mistake(
            "each weight has its own error",
            "You compare each weight with the target. There is one error, between the target and the sum of the active weights.",
            ".sum()",
            "",
            spot=_each_weight_alone,
        ),
        Mistake(
            "the error changes inside the loop",
            "You compute the error again after each weight has moved, so the later ones move less. Compute it once, before any of them moves.",
            "w[active] += ",
            "for i in active: w[i] += ",
        ),
    ),
)
