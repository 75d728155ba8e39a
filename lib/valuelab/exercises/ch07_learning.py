"""Notebook 07: differential TD's update, and the whole loop of differential Sarsa."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from valuelab.exercises.common import (
    EVERY_ROW,
    MAX_IN_TARGET,
    NO_GRADIENT,
    STATE_STAYS,
    Script,
    numbers,
)
from valuelab.exercises.comparing import written
from valuelab.exercises.exercise import Case, Exercise, Mistake


def _rates(rng: Generator) -> Case:
    return {"alpha": float(rng.choice([0.1, 0.3])), "beta": float(rng.choice([0.2, 0.4, 0.5]))}


def _steps(rng: Generator) -> Iterator[Case]:
    for features in [2, 2, 2, 3, 4, 5]:
        (w, x, x_next), (average, reward) = numbers(rng, 3, features), numbers(rng, 2).tolist()
        yield {"w": w, "average": average, "x": x, "reward": reward, "x_next": x_next} | _rates(rng)


def _shared(next_value: str, value: str, indent: int) -> tuple[Mistake, ...]:
    """Return the mistakes that can be made in both exercises."""
    line, delta = "\n" + " " * indent, f"reward - average + {next_value} - {value}"
    return (
        Mistake(
            "no R̄ in δ",
            "You leave R̄ out of δ. With no discount either, the values would grow for ever. What should each reward be compared with?",
            "reward - average +",
            "reward +",
        ),
        Mistake(
            "R̄ is added",
            "You add R̄ to the reward. δ counts the reward's excess over the average.",
            "reward - average +",
            "reward + average +",
        ),
        *(
            Mistake(
                f"γ = {gamma} is kept",
                "You discount the next value. Subtracting R̄ takes the discount's place, so the next value counts in full.",
                next_value,
                f"{gamma} * {next_value}",
            )
            for gamma in (0.9, 0.99)
        ),
        Mistake(
            "α and β swapped",
            "The step sizes have changed places. α belongs to the weights, and β to R̄.",
            "alpha * delta",
            "(beta) * delta",
            " beta * delta",
            " alpha * delta",
        ),
        Mistake(
            "α for both steps",
            "R̄ moves by α times δ. It has a step size of its own.",
            "beta * delta",
            "alpha * delta",
        ),
        Mistake(
            "α scales R̄'s step too",
            "R̄ moves by αβδ. Some papers tie the two step sizes together, but here β is the whole of R̄'s step size.",
            "beta * delta",
            "alpha * beta * delta",
        ),
        Mistake(
            "R̄ averages the TD errors",
            "You blend R̄ with δ, as if δ were its target. δ is already an error, with R̄ taken off: just add βδ.",
            "beta * delta",
            "beta * (delta - average)",
        ),
        Mistake(
            "R̄ never moves",
            "Your R̄ stays as it began. It must be learned too, from the same δ.",
            "beta * delta",
            "0",
        ),
        Mistake(
            "R̄ adds up the rewards",
            "You add β times the reward to R̄, so it becomes a total, not an average. Move it by an error.",
            "beta * delta",
            "beta * reward",
        ),
        Mistake(
            "R̄ is updated before δ",
            "You move R̄ towards this reward, and then measure the reward against it. Compute δ first, from the old R̄.",
            "delta = ",
            f"average += beta * (reward - average){line}delta = ",
            "beta * delta",
            "0",
        ),
        Mistake(
            "δ is computed twice",
            "You update R̄, and then work out a new δ for the weights. One δ, from the old R̄ and the old weights, serves both.",
            "delta = ",
            f"average += beta * ({delta}){line}delta = ",
            "beta * delta",
            "0",
        ),
        Mistake(
            "no gradient",
            NO_GRADIENT,
            "delta * x",
            "delta",
        ),
        Mistake(
            "the gradient at S′",
            "You step along x(S′). The value being corrected is that of S.",
            "delta * x",
            "delta * x_next",
        ),
        Mistake(
            "R̄ follows the rewards",
            "Your R̄ follows the rewards, by β(R − R̄). That is a valid variant. The library uses βδ, which stands still once the values explain the rewards.",
            "beta * delta",
            "beta * (reward - average)",
            valid=True,
        ),
    )


DIFFERENTIAL_TD = Exercise(
    "7.5",
    ("differential_update",),
    _steps,
    praise="That is differential semi-gradient TD(0).",
    hints=(
        "Work out δ once, before anything changes. Then use it twice.",
        "δ is the reward, less the average, plus the next value, less this one. The values are `w @ x_next` and `w @ x`, and there is no γ.",
        "`delta = reward - average + w @ x_next - w @ x`. Return `w` plus `alpha * delta * x`, and `average` plus `beta * delta`.",
    ),
    mistakes=(
        *_shared("w @ x_next", "w @ x", 4),
        Mistake(
            "the full gradient",
            "You step along x − x′, which differentiates the target too. A semi-gradient holds the target fixed.",
            "delta * x",
            "delta * (x - x_next)",
        ),
        Mistake(
            "never bootstraps",
            "Your δ has no next value, so each state learns only its own reward. Add v̂(S′).",
            " + w @ x_next",
            "",
        ),
        Mistake(
            "wrong sign",
            "You move the weights away from the target. The step αδx is added.",
            "w + alpha",
            "w - alpha",
        ),
    ),
)


def _streams(rng: Generator) -> Iterator[Case]:
    for steps in [1, 2, 2, 4, 6, 9, 9]:
        actions, features = (2, 2) if steps < 3 else (3, 4)
        # The script holds one step more than is asked for, so that taking it can be named.
        script = {"xs": numbers(rng, steps + 2, features), "rewards": numbers(rng, steps + 1)}
        whims = {"_whims": rng.integers(actions, size=steps + 2), "ending": "never"}
        yield {"w": numbers(rng, actions, features), "steps": steps} | script | whims | _rates(rng)


def _play(answer: Callable, case: Case) -> Any:
    script = Script(case)
    settings = case["alpha"], case["beta"], case["steps"]
    result = answer(script, case["w"], script.features, script.choose, *settings)
    return [*result, script.played] if isinstance(result, tuple | list) else result


def _whole(result: Any) -> bool:
    """Tell whether a result holds the weights, R̄ and the actions played."""
    return isinstance(result, list) and len(result) == 3 and isinstance(result[1], int | float)


def _story(case: Case, expected: list, got: Any) -> str:
    def outcome(result: Any) -> str:
        if not _whole(result):
            return "something other than a pair: the weights, and then R̄"
        return f"actions {written(result[2])}, weights {written(result[0])}, R̄ {written(result[1])}"

    shown = case | {"xs": case["xs"][:-1], "rewards": case["rewards"][:-1]}
    names = "w", "xs", "rewards", "alpha", "beta", "steps"
    given = written({name: np.asarray(shown[name]).tolist() for name in names})
    return f"With the features xs: {given}\nexpected  {outcome(expected)}\ngot       {outcome(got)}"


_ADVANCE, _NEXT = "x, action = x_next, next_action", "w[next_action] @ x_next"
DIFFERENTIAL_SARSA = Exercise(
    "7.6",
    ("differential_sarsa",),
    _streams,
    observe=_play,
    describe=_story,
    may_change=("w",),
    praise="Your agent can learn for ever, with no episodes and no discount.",
    hints=(
        "Before the loop, set up three things: the first features, the first action, and R̄.",
        "Each turn takes a step, chooses A′, computes δ once, moves R̄ and one row of `w`, and lets (S′, A′) become (S, A).",
        "In `for _ in range(steps)`: step, then `x_next = features(observation)`, `next_action = choose(w @ x_next)` and `delta = reward - average + w[next_action] @ x_next - w[action] @ x`. Add `beta * delta` to `average` and `alpha * delta * x` to `w[action]`, and advance both `x` and `action`.",
    ),
    mistakes=(
        *_shared(_NEXT, "w[action] @ x", 8),
        Mistake("max in the target", MAX_IN_TARGET, _NEXT, "np.max(w @ x_next)"),
        Mistake(
            "the old action in the target",
            "Your target is the next state's value for the action just taken. It needs A′, the action chosen there.",
            _NEXT,
            "w[action] @ x_next",
        ),
        Mistake(
            "the next action is updated",
            "You update the row of A′, which only supplies the target. The value being corrected is that of A.",
            "w[action] +=",
            "w[next_action] +=",
        ),
        Mistake(
            "A′ is drawn again",
            "You put one A′ in δ, then call `choose` again for the action to play. They can differ: carry A′ over.",
            _ADVANCE,
            "x, action = x_next, choose(w @ x_next)",
        ),
        Mistake(
            "the state is not advanced",
            STATE_STAYS,
            _ADVANCE,
            "action = next_action",
        ),
        Mistake(
            "the action is not advanced",
            "You play the first action for ever. After a step, A′ becomes A.",
            _ADVANCE,
            "x = x_next",
        ),
        Mistake(
            "all actions are updated",
            EVERY_ROW,
            "w[action] +=",
            "w +=",
        ),
        Mistake(
            "R̄ restarts at each step",
            "You set R̄ to 0 inside the loop, so it forgets all it has learned. Set it once, before the loop.",
            "        x_next = features",
            "        average = 0.0\n        x_next = features",
        ),
        Mistake(
            "only one step",
            "You stop after the first step. Is your `return` inside the loop?",
            "    return w, average",
            "        return w, average",
            spot=lambda pairs: all(_whole(got) and len(got[2]) == 1 for _, got in pairs),
        ),
        Mistake(
            "not the pair w, R̄",
            "Return two things, in this order: the whole array of weights, and then R̄ as one number.",
            "return w, average",
            "return w",
            spot=lambda pairs: not any(_whole(got) for _, got in pairs),
        ),
        Mistake(
            "one step too many",
            "You take one step more than `steps`.",
            "range(steps)",
            "range(steps + 1)",
        ),
        Mistake(
            "one step too few",
            "You take one step fewer than `steps`.",
            "range(steps)",
            "range(steps - 1)",
        ),
        Mistake(
            "waits for an end",
            "Your loop goes on past `steps`. This problem never ends an episode, so count the steps yourself.",
            "for _ in range(steps)",
            "while True",
        ),
    ),
)
