"""Notebook 01: a table's size, its cells, its update, and how much of it gets visited."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from valuelab.exercises.common import WRONG_SIGN
from valuelab.exercises.comparing import close, numbers
from valuelab.exercises.exercise import Case, Exercise, Mistake


def _tables(rng: Generator) -> Iterator[Case]:
    drawn = rng.integers([3, 3, 2], [20, 8, 6], (3, 3)).tolist()
    for shape in [(10, 3, 2), (5, 1, 3), (7, 2, 1), *drawn, (10, 20, 1), (3, 361, 362)]:
        yield dict(zip(("bins", "dimensions", "actions"), shape, strict=True))


def _only_giants_wrong(pairs: list) -> bool:
    sizes = [(8 * c["actions"] * c["bins"] ** c["dimensions"], got) for c, got in pairs]
    return all(close(size, got) for size, got in sizes if size < 2**31)


def _xor_first(pairs: list) -> bool:
    return all(got == 8 * c["actions"] * (c["bins"] ^ c["dimensions"]) for c, got in pairs)


_CELLS = "bins**dimensions"
SIZE = Exercise(
    "1.1",
    ("table_bytes",),
    _tables,
    praise="It even copes with a table for Go, whose size has 176 digits.",
    hints=(
        "Count the cells first. A grid of 10 by 10 has 100. How many has one of 10 by 10 by 10?",
        "Each dimension multiplies the number of cells by `bins`. Every cell holds one value for each action, and every value takes 8 bytes.",
        "Raise `bins` to the power `dimensions` with Python's `**`. Multiply that by `actions`, and by 8.",
    ),
    mistakes=(
        Mistake(
            "dimensions add up",
            "You count bins × dimensions cells, as if each dimension had a row of its own. A state needs one bin from every dimension. How many combinations are there?",
            _CELLS,
            "bins * dimensions",
        ),
        Mistake(
            "base and exponent swapped",
            "You raise the dimensions to the power of the bins. With one dimension and 5 bins, that would be a single cell.",
            _CELLS,
            "dimensions**bins",
        ),
        Mistake(
            "^ for a power",
            "In Python, `^` is the exclusive or of two numbers' bits. A power is written `**`.",
            _CELLS,
            "bins ^ dimensions",
            spot=_xor_first,
        ),
        Mistake(
            "the actions are left out",
            "You keep one value in each cell. The table needs one for each action there.",
            " * actions",
            "",
        ),
        Mistake(
            "the actions are in the power",
            "You choose an action once for every dimension. There is just one choice of action, whatever the state is made of.",
            f"{_CELLS} * actions",
            "(bins * actions) ** dimensions",
        ),
        Mistake(
            "entries for bytes",
            "That is the number of entries. How many bytes does each of them take?",
            " * 8",
            "",
        ),
        Mistake(
            "bits for bytes",
            "Your table is 8 times too large. A value takes 64 bits, which is 8 bytes.",
            " * 8",
            " * 64",
        ),
        Mistake(
            "the integers overflow",
            "Small tables are right, and huge ones are not. NumPy's integers silently wrap around above 9 × 10¹⁸. Python's own have no limit, so do without NumPy here.",
            _CELLS,
            "np.power(bins, dimensions)",
            spot=_only_giants_wrong,
        ),
    ),
)


def _states(rng: Generator) -> Iterator[Case]:
    # Inner edges are tried with powers of two only, so that no right formula suffers from rounding.
    for share in (0.4375, 0.5, 0, 1, -0.375, 1.5):
        low, high = np.array([-2.0]), np.array([6.0])
        yield {"state": low + share * (high - low), "low": low, "high": high, "bins": 4}
    for dimensions, bins in [(2, 5), (2, 10), (2, 1), (3, 8), (4, 20)]:
        low = rng.integers(1, 6, dimensions) * rng.choice([-1.0, 1.0], dimensions)
        width = rng.permutation([1.0, 2, 4, 10])[:dimensions]
        inside = rng.integers(bins, size=dimensions) + rng.choice([0.2, 0.8], dimensions)
        yield {"state": low + inside / bins * width, "low": low, "high": low + width, "bins": bins}
    low, high = np.array([-1.0, 0, 2]), np.array([1.0, 8, 3])
    yield {"state": np.array([1, 5.5, 2]), "low": low, "high": high, "bins": 8}


def _floats(pairs: list) -> str:
    if any(isinstance(index, float) for _, cell in pairs for index in cell):
        return "Yours are floats, though, and NumPy will not index with those: `.astype(int)` converts them."
    return ""


_FLOOR, _CLIP = "np.floor(share * bins)", "np.clip(index, 0, bins - 1)"
CELL = Exercise(
    "1.2",
    ("cell_of",),
    _states,
    remark=_floats,
    praise="Every state has a cell, even on the edges.",
    hints=(
        "First find how far along its range each number lies, from 0 at `low` to 1 at `high`.",
        "That share times `bins`, rounded down, is the bin. Now try a share of exactly 1, and a negative one. Are those bins in the table?",
        "Take `np.floor((state - low) / (high - low) * bins)`, keep it between `0` and `bins - 1` with `np.clip`, and finish with `.astype(int)`.",
    ),
    mistakes=(
        Mistake(
            "the top edge overflows",
            "A state at `high` gets the bin `bins`, one past the end of the table. Which is the last bin, counting from 0?",
            _CLIP,
            "np.clip(index, 0, bins)",
        ),
        Mistake(
            "nothing keeps the bins in range",
            "Inside the range you are right. But a state at `high`, or outside the range, gets a bin that the table does not have.",
            _CLIP,
            "index",
            spot=lambda pairs: _right_inside(pairs) and _strays(pairs) == (True, True),
        ),
        Mistake(
            "negative bins",
            "A state below `low` gets a negative bin. NumPy would take that without complaint, and read from the far end of the table.",
            _CLIP,
            "np.minimum(index, bins - 1)",
            spot=lambda pairs: _right_inside(pairs) and _strays(pairs) == (True, False),
        ),
        Mistake(
            "rounds to the nearest",
            "You round to the nearest whole number, which shifts every cell by half its width. All of 1.0 to 1.99 belongs in bin 1.",
            "np.floor",
            "np.round",
        ),
        Mistake(
            "rounds before multiplying",
            "You round the share down first, which makes it 0 all over the range. Multiply by `bins`, and round last.",
            _FLOOR,
            "np.floor(share) * bins",
        ),
        Mistake(
            "counts from 1",
            "Your bins are one too high, as `np.digitize` gives them when `low` is among its edges. The first bin is number 0.",
            _FLOOR,
            f"{_FLOOR} + 1",
            spot=lambda pairs: _right_inside(pairs, shift=1),
        ),
        Mistake(
            "an edge goes to the bin below",
            "A state exactly between two bins lands in the lower one. Here a bin includes its lower edge, so it belongs in the upper one.",
            _FLOOR,
            "np.ceil(share * bins) - 1",
        ),
        Mistake(
            "one bin too few",
            "You scale by `bins - 1`. That tames the top edge, but the cells become too wide, and the last holds nothing but the edge.",
            "share * bins",
            "share * (bins - 1)",
        ),
        Mistake(
            "the range starts at 0",
            "You measure the state from 0. Its range starts at `low`.",
            "(state - low)",
            "state",
        ),
        Mistake(
            "brackets are missing",
            "Python divides before it subtracts, so only `low` is divided by the width. Bracket the whole numerator.",
            "(state - low)",
            "state - low",
        ),
        Mistake(
            "the wrong width",
            "You divide by `high`. How wide is a range that starts at `low`?",
            "(high - low)",
            "high",
        ),
        Mistake(
            "the state is not scaled",
            "You treat every range as 1 wide. Divide by its width, since position and velocity have very different ones.",
            " / (high - low)",
            "",
        ),
    ),
)


def _right_inside(pairs: list, shift: int = 0) -> bool:
    """Tell whether the states short of the top edge get their own bins, plus `shift`."""
    [reference] = CELL.version()
    for case, got in pairs:
        if (bins := numbers(got)) is None or bins.shape != case["state"].shape:
            return False
        inside = (case["low"] <= case["state"]) & (case["state"] < case["high"])
        if not close(reference(**case)[inside] + shift, bins[inside]):
            return False
    return True


def _strays(pairs: list) -> tuple[bool, bool]:
    """Tell whether any bin lies before the table's start, and whether any lies past its end."""
    shares = np.concatenate([np.divide(got, case["bins"]) for case, got in pairs])
    return bool((shares < 0).any()), bool((shares >= 1).any())


def _updates(rng: Generator) -> Iterator[Case]:
    for size, i, alpha in [(3, 1, 0.25), (3, 0, 0.1), (4, 3, 0.2), (5, 2, 1.0), (6, 4, 0.3)]:
        target, *v = rng.choice(np.r_[-9:0, 1:10], size + 1, replace=False).tolist()
        yield {"v": np.array(v, float), "i": i, "target": float(target), "alpha": alpha}


_BLEND = "(1 - alpha) * v[i] + alpha * target"
UPDATE = Exercise(
    "1.3",
    ("table_update",),
    _updates,
    praise="One entry moves, and the others hear nothing of it.",
    hints=(
        "Only one entry changes. It ends up between its old value and the target.",
        "Keep the share 1 − α of the old value, and take the share α from the target. Do so in a copy of the table, and return all of it.",
        "`v = v.copy()`, then set `v[i]` to `(1 - alpha) * v[i] + alpha * target`, and return `v`.",
    ),
    mistakes=(
        Mistake(
            "α and 1 − α swapped",
            "You give the old value the share α. A small step size should change the entry only a little.",
            _BLEND,
            "alpha * v[i] + (1 - alpha) * target",
        ),
        Mistake(
            "the old value never fades",
            "You add α times the target to the whole old value, so the entry would grow for ever. It should stand still once it equals the target.",
            "(1 - alpha) * v[i]",
            "v[i]",
        ),
        Mistake(
            "the two forms are mixed",
            "You shrink the old value by 1 − α and also subtract it from the target. Each form of the rule does one of these.",
            "alpha * target",
            "alpha * (target - v[i])",
        ),
        Mistake(
            "the old value is counted twice",
            "You add the blend to the entry. The blend is already the whole new value: use `=`, not `+=`.",
            "v[i] = ",
            "v[i] += ",
        ),
        Mistake(
            "the step replaces the value",
            "You store the step α(U − v̂) as the new value. It should be added to the old one.",
            _BLEND,
            "alpha * (target - v[i])",
        ),
        Mistake(
            "the target replaces the value",
            "You jump all the way to the target, so the entry remembers only its latest visit. Go the share α of the way.",
            _BLEND,
            "target",
        ),
        Mistake(
            "wrong sign",
            WRONG_SIGN,
            _BLEND,
            "v[i] - alpha * (target - v[i])",
        ),
        Mistake(
            "every entry moves",
            "You move the whole table towards the target. The target says something about entry `i` alone.",
            f"v[i] = {_BLEND}",
            "v = (1 - alpha) * v + alpha * target",
        ),
        Mistake(
            "every entry takes the step",
            "Your step is right, but you add it to the whole table. Only entry `i` should take it.",
            f"v[i] = {_BLEND}",
            "v += alpha * (target - v[i])",
        ),
        Mistake(
            "the entry before moves",
            "You change entry `i - 1`. `i` already counts from 0.",
            f"v[i] = {_BLEND}",
            "v[i - 1] = (1 - alpha) * v[i - 1] + alpha * target",
        ),
        Mistake(
            "returns one entry",
            "That is the entry's new value. Put it into a copy of the table, and return the table.",
            "return v",
            "return v[i]",
        ),
    ),
)


def _visits(rng: Generator) -> Iterator[Case]:
    yield {"cells": np.array([[0, 1], [1, 0], [0, 1], [0, 2]]), "bins": 5}
    yield {"cells": np.array([[2], [2], [0]]), "bins": 4}
    yield {"cells": np.array([[1, 2, 0]]), "bins": 3}
    for steps, dimensions, bins in [(10, 2, 3), (12, 3, 4), (60, 2, 6), (40, 4, 3)]:
        yield {"cells": rng.integers(bins - 1, size=(steps, dimensions)), "bins": bins}


_SEEN, _ALL = "len(np.unique(cells, axis=0))", "bins ** cells.shape[1]"
SHARE = Exercise(
    "1.4",
    ("visited_share",),
    _visits,
    praise="Only a first visit makes the share grow.",
    hints=(
        "You need two counts: the different cells that were visited, and all the cells that exist.",
        "A cell is a whole row, so count the different rows. The length of a row is the number of dimensions.",
        "Divide the length of `np.unique(cells, axis=0)` by `bins ** cells.shape[1]`. A `set` of tuples does the first job too.",
    ),
    mistakes=(
        Mistake(
            "counts visits",
            "You count every row, so a car standing still would soon cover the table. A cell counts once, however often it is visited.",
            _SEEN,
            "len(cells)",
        ),
        Mistake(
            "counts numbers, not rows",
            "You count the different numbers in the array, as `np.unique` does unless it is given an axis. A cell is a whole row.",
            ", axis=0",
            "",
        ),
        Mistake(
            "counts the rows' entries",
            "You find the different rows, but `.size` counts every number in them. How many rows are there?",
            _SEEN,
            "np.unique(cells, axis=0).size",
        ),
        Mistake(
            "each dimension on its own",
            "You count the bins seen in each dimension, and multiply. Having seen (0, 1) and (1, 0) does not mean having seen (1, 1).",
            _SEEN,
            "np.prod([len(set(column)) for column in cells.T])",
        ),
        Mistake(
            "dimensions add up",
            "You divide by bins × dimensions. A grid has a cell for every combination of bins.",
            _ALL,
            "(bins * cells.shape[1])",
        ),
        Mistake(
            "always two dimensions",
            "You are right for the car, but states can have any number of dimensions. The shape of `cells` says how many.",
            _ALL,
            "bins**2",
        ),
        Mistake(
            "steps for dimensions",
            "Your exponent is the number of rows, which are the steps. The dimensions are the columns.",
            _ALL,
            "bins ** len(cells)",
        ),
        Mistake(
            "a share of the steps",
            "You divide by the number of steps. The question is how much of the table was seen.",
            _ALL,
            "len(cells)",
        ),
        Mistake(
            "a count for a share",
            "That is the number of visited cells. What share of the whole table is it?",
            f" / {_ALL}",
            "",
        ),
        Mistake(
            "a percentage",
            "Your result is 100 times too large. Return a share between 0 and 1.",
            _SEEN,
            f"100 * {_SEEN}",
        ),
    ),
)
