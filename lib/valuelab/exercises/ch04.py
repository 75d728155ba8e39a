"""Notebook 04: gradients, measured and derived, and one step of descent."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from valuelab.exercises.common import numbers
from valuelab.exercises.comparing import written
from valuelab.exercises.exercise import Case, Exercise, Mistake

_FUNCTIONS = [
    (2, "w[0]**3 + w[0] * w[1]", lambda w: w[0] ** 3 + w[0] * w[1]),
    (1, "w[0]**4", lambda w: w[0] ** 4),
    (3, "w[0] * w[1]**2 * w[2]**3", lambda w: w[0] * w[1] ** 2 * w[2] ** 3),
    (4, "np.sin(w @ w)", lambda w: np.sin(w @ w)),
    (5, "np.exp(w[1:]).sum()", lambda w: np.exp(w[1:]).sum()),
]


def _functions(rng: Generator) -> Iterator[Case]:
    # Halves and quarters add exactly, so a nudge that is undone leaves `w` as it was.
    for (size, formula, f), nudge in zip(_FUNCTIONS, [0.25, 0.5, 0.25, 0.125, 0.25], strict=True):
        w = rng.choice([-2.0, -1.5, -1.0, 0.5, 1.5, 2.5], size, replace=False)
        w[3:4] = 0
        yield {"f": f, "w": w, "nudge": nudge, "_formula": formula}


def _slopes(case: Case, expected: Any, got: Any) -> str:
    given = f"f(w) = {case['_formula']}, w = {written(case['w'].tolist())}, nudge = {case['nudge']}"
    return f"With {given}\nexpected  {written(expected)}\ngot       {written(got)}"


_RISE, _RUN, _MOVES = "f(w + move) - f(w - move)", "/ (2 * nudge)", "nudge * np.eye(len(w))"
NUMERIC_GRADIENT = Exercise(
    "4.1",
    ("numeric_gradient",),
    _functions,
    describe=_slopes,
    praise="You can now test any gradient that you derive.",
    hints=(
        "Take the weights one at a time. Each needs two calls of `f`.",
        "Make a vector of zeros with `nudge` in place i. Call `f` at `w` plus that vector, and at `w` minus it. How far apart are those two points?",
        "For each row `move` of `nudge * np.eye(len(w))`, the slope is `(f(w + move) - f(w - move)) / (2 * nudge)`. Collect the slopes in an array.",
    ),
    mistakes=(
        Mistake(
            "a one-sided difference",
            "You compare w + Δ with w itself. That is a slope too, but its error shrinks only like Δ. Nudging both ways makes it shrink like Δ².",
            _RISE,
            "2 * (f(w + move) - f(w))",
        ),
        Mistake(
            "divides by one nudge",
            "Your slopes are twice too large. How far is it from w − Δ to w + Δ?",
            _RUN,
            "/ nudge",
        ),
        Mistake(
            "multiplies by the nudge",
            "Python reads `/ 2 * nudge` as: halve, then multiply by the nudge. The whole run belongs in brackets.",
            _RUN,
            "/ 2 * nudge",
        ),
        Mistake(
            "the rise without the run",
            "You return the change in f. A slope is that change divided by the distance moved.",
            _RUN,
            "",
        ),
        Mistake(
            "wrong sign",
            "Your vector points downhill. The gradient points uphill; descent supplies the minus sign later.",
            _RISE,
            "f(w - move) - f(w + move)",
        ),
        Mistake(
            "all weights are nudged at once",
            "You add Δ to every weight together, so all your slopes are equal. Move one weight, and hold the others still.",
            _MOVES,
            "nudge * np.ones((len(w), len(w)))",
        ),
        Mistake(
            "the nudges pile up",
            "Earlier weights are still nudged when you come to the next. Start from a fresh vector of zeros each time.",
            _MOVES,
            "nudge * np.tri(len(w))",
        ),
        Mistake(
            "the second nudge only undoes the first",
            "You measure from w + Δ back to w, and divide by 2Δ. If you add Δ and then subtract Δ from the same array, you are where you began.",
            _RISE,
            "f(w + move) - f(w)",
        ),
        Mistake(
            "both points are the same array",
            "All your slopes are zero. `up = w` makes no copy, so nudging `up` and `down` changes one array twice.",
            _RISE,
            "f(w) - f(w)",
        ),
    ),
)


def _fits(rng: Generator) -> Iterator[Case]:
    for features, shares in [
        (2, [0.8, 0.2]),
        (2, [0.5, 0.2, 0.3]),
        (1, [0.1, 0.9]),
        (3, [0.7, 0.0, 0.3]),
        (3, [0.1, 0.1, 0.2, 0.25, 0.35]),
    ]:
        states = len(shares)
        fit = {"w": numbers(rng, features), "X": numbers(rng, states, features)}
        alpha = float(rng.choice([0.1, 0.2, 0.4]))
        yield fit | {"v": numbers(rng, states), "mu": rng.permutation(shares), "alpha": alpha}


_VE, _PULLS = "mu @ (v - X @ w) ** 2", "(mu * errors) @ X"
DESCENT = Exercise(
    "4.2",
    ("value_error", "gd_step"),
    _fits,
    praise="Every state pulls on the weights, in proportion to its error and its share of time.",
    hints=(
        "`X @ w` gives every state's estimate at once. Both functions start from the errors.",
        "VE weights the squared errors by `mu`, and adds them up. The step adds up the rows of `X`, each times its state's share and error.",
        "With `errors = v - X @ w`, VE is `mu @ errors**2`, and the new weights are `w + alpha * (mu * errors) @ X`.",
    ),
    mistakes=(
        Mistake(
            "VE ignores μ",
            "Your VE counts all states alike. An error matters in proportion to the time spent in its state.",
            _VE,
            "np.mean((v - X @ w) ** 2)",
        ),
        Mistake(
            "μ is squared too",
            "You weight the errors and then square them. Square first: μ enters only once.",
            _VE,
            "np.sum((mu * (v - X @ w)) ** 2)",
        ),
        Mistake(
            "the square of the mean",
            "You average the errors and then square, so errors of opposite signs cancel. Square each state's error.",
            _VE,
            "(mu @ (v - X @ w)) ** 2",
        ),
        Mistake(
            "the root of VE",
            "You return √VE, which figures often show. VE itself has no root.",
            _VE,
            f"np.sqrt({_VE})",
        ),
        Mistake(
            "half of VE",
            "Your VE has a factor ½. Some books define their loss so; here the half belongs to the step.",
            _VE,
            f"0.5 * {_VE}",
        ),
        Mistake(
            "VE is averaged twice",
            "You divide VE by the number of states. `mu` sums to 1, so the weighted sum is already a mean.",
            _VE,
            f"{_VE} / len(v)",
        ),
        Mistake(
            "the step ignores μ",
            "In your step all states pull equally, so it descends an unweighted error. Where is μ in (4.3)?",
            _PULLS,
            "errors @ X",
        ),
        Mistake(
            "the step takes a plain mean",
            "Your step averages over the states equally. It should be the μ-weighted average.",
            _PULLS,
            "errors @ X / len(v)",
        ),
        Mistake(
            "the step is averaged twice",
            "You divide the step by the number of states. `mu` has already done the averaging.",
            _PULLS,
            f"{_PULLS} / len(v)",
        ),
        Mistake(
            "climbs the error",
            "You step uphill. The minus of descent and the minus of the chain rule cancel: with the error v − v̂, the step is added.",
            "w + alpha",
            "w - alpha",
        ),
        Mistake(
            "the step is twice too long",
            "You step by α∇VE. In (4.3) the step is half of that, so that the 2 from the square cancels.",
            "alpha * (",
            "2 * alpha * (",
        ),
        Mistake(
            "no gradient",
            "You move every weight by the same amount. Each state should pull along its own features.",
            _PULLS,
            "(mu @ errors)",
        ),
        Mistake(
            "sums over the weights too",
            "You add all the pulls up to one number, so every weight moves alike. Sum over the states only: give `np.sum` an `axis`.",
            _PULLS,
            f"np.sum({_PULLS})",
        ),
        Mistake(
            "the change for the weights",
            "You return the step alone. Add it to `w`.",
            "w + alpha",
            "alpha",
        ),
    ),
)


def _networks(rng: Generator) -> Iterator[Case]:
    for units, inputs in [(1, 1), (2, 2), (3, 2), (2, 3), (4, 1), (3, 3)]:
        weights = {"W": numbers(rng, units, inputs) / 2, "c": numbers(rng, units) / 2}
        yield {"s": numbers(rng, inputs)} | weights | {"w_out": numbers(rng, units)}


_SLOPE, _PARTS = "(1 - x**2)", "np.outer(back, s), back, x"
NETWORK = Exercise(
    "4.6",
    ("network_gradient",),
    _networks,
    praise="That is backpropagation. Deeper networks repeat it, layer by layer.",
    hints=(
        "Compute `x` first. The slope for `w_out` is the easy one: v̂ is linear in `w_out`.",
        "Raising y_i raises x_i by 1 − x_i² times as much, and v̂ by `w_out[i]` times that. The intercept c_i raises y_i one for one, and W_ij raises it by s_j.",
        "With `x = np.tanh(W @ s + c)` and `back = w_out * (1 - x**2)`, return `np.outer(back, s), back, x`.",
    ),
    mistakes=(
        Mistake(
            "tanh's slope is missing",
            "You go back through the hidden units as if they were linear. A unit near ±1 hardly responds to its input.",
            _SLOPE,
            "1",
        ),
        Mistake(
            "tanh is applied twice",
            "You use 1 − tanh²(x). But x is already tanh(y).",
            _SLOPE,
            "(1 - np.tanh(x) ** 2)",
        ),
        Mistake(
            "the slope uses the sum",
            "You use 1 − y², with the unit's summed input. The slope of tanh is written in its output.",
            _SLOPE,
            "(1 - (W @ s + c) ** 2)",
        ),
        Mistake(
            "the sigmoid's slope",
            "x(1 − x) is the slope of the logistic sigmoid. These units are tanh.",
            _SLOPE,
            "x * (1 - x)",
        ),
        Mistake(
            "the square is misplaced",
            "You use (1 − x)². Only x is squared.",
            _SLOPE,
            "(1 - x) ** 2",
        ),
        Mistake(
            "the output weights are missing",
            "Your slopes for W and c are those of x. A unit reaches v̂ only through its output weight: what if that is 0?",
            f"w_out * {_SLOPE}",
            _SLOPE,
        ),
        Mistake(
            "no intercept in the forward pass",
            "Your hidden units leave out c. Slopes must be taken where the network really is.",
            "W @ s + c",
            "W @ s",
        ),
        Mistake(
            "W's gradient is transposed",
            "Your first array has a row for each input. Like `W`, it needs a row for each hidden unit.",
            "np.outer(back, s)",
            "np.outer(s, back)",
        ),
        Mistake(
            "W's gradient is not a matrix",
            "You multiply the units' slopes by `s` entry by entry. W has a weight for every pair of a unit and an input, so you need every pair's product.",
            "np.outer(back, s)",
            "back * s",
        ),
        Mistake(
            "the intercept has the slope 1",
            "1 is the slope of y_i in c_i. The change must still pass through tanh and the output weight to reach v̂.",
            _PARTS,
            "np.outer(back, s), np.ones(len(c)), x",
        ),
        Mistake(
            "the output weights' slope is taken before tanh",
            "For `w_out` you return the units' summed inputs. What is it that `w_out` multiplies?",
            _PARTS,
            "np.outer(back, s), back, W @ s + c",
        ),
        Mistake(
            "the last two arrays are swapped",
            "Your slopes are right, but out of order. Return those for `W`, then `c`, then `w_out`.",
            _PARTS,
            "np.outer(back, s), x, back",
        ),
    ),
)
