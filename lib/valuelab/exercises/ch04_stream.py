"""Notebook 04: learning from a stream. Targets, gradient Monte Carlo and schedules."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from valuelab.exercises.ch04_returns import (
    BACKWARDS,
    RETURN_MISTAKES,
    TOO_EARLY,
    TWO_PASSES,
    UNDISCOUNTED,
)
from valuelab.exercises.common import LAST_TO_FIRST, NO_GRADIENT, numbers, rates
from valuelab.exercises.exercise import Case, Exercise, Mistake


def _steps(rng: Generator) -> Iterator[Case]:
    for chances, endings in [
        ([0.8, 0.2], 0),
        ([0.3, 0.7], 1),
        ([1.0], 1),
        ([0.5, 0.2, 0.3], 1),
        ([0.1, 0.2, 0.3, 0.4], 2),
        ([0.1, 0.0, 0.3, 0.45, 0.15], 0),
    ]:
        n = len(chances)
        rewards, values = numbers(rng, 2, n)
        ending = rng.permutation(np.arange(n) < endings)
        step = {"reward": float(rewards[0]), "next_value": float(values[0])}
        model = {"chances": np.array(chances), "next_values": values, "ending": ending}
        yield step | model | {"rewards": rewards, "terminated": endings == 1} | rates(rng)


_DISCOUNTS, _MEAN = "gamma ** np.arange(len(rewards))", "chances @ (rewards + gamma * futures)"
_TD, _FUTURES = "reward + gamma * next_value", "np.where(ending, 0, next_values)"
TARGETS = Exercise(
    "4.3",
    ("mc_target", "td_target", "dp_target"),
    _steps,
    praise="One whole path, one sampled step, or the average of all steps.",
    hints=(
        "Each returns one number. Write `td_target` first: the DP target is an average of TD targets.",
        "For MC, `rewards[k]` is multiplied by γ to the power k, counting from 0. For DP, replace the next value by 0 wherever the episode ends, but keep that step's reward.",
        "MC: `gamma ** np.arange(len(rewards)) @ rewards`. TD: `reward` if terminated, else `reward + gamma * next_value`. DP: `chances @ (rewards + gamma * np.where(ending, 0, next_values))`.",
    ),
    mistakes=(
        Mistake(
            "the reward for the return",
            "Your MC target is the next reward alone. What else does G_t add up?",
            f"{_DISCOUNTS} @ rewards",
            "rewards[0]",
        ),
        Mistake("the return is not discounted", UNDISCOUNTED, _DISCOUNTS, "np.ones(len(rewards))"),
        Mistake("the discount starts too early", TOO_EARLY, _DISCOUNTS, f"gamma * {_DISCOUNTS}"),
        Mistake(
            "the return is discounted backwards",
            BACKWARDS,
            "@ rewards",
            "@ rewards[::-1]",
        ),
        Mistake(
            "TD bootstraps past termination",
            "Your TD target adds a next value even when the episode has ended. No rewards follow the end.",
            "if terminated",
            "if False",
        ),
        Mistake(
            "TD has termination inverted",
            "Your TD target adds the next value only when the episode has ended. It should be the other way round.",
            "if terminated",
            "if not terminated",
        ),
        Mistake(
            "TD drops the last reward",
            "Your TD target is 0 when the episode ends. The next value vanishes, but the reward was paid: on the walk it is the only one.",
            "reward if terminated",
            "0.0 if terminated",
        ),
        Mistake(
            "TD has no discount",
            "The next value enters your TD target in full. It lies one step ahead, so it is discounted once.",
            _TD,
            "reward + next_value",
        ),
        Mistake(
            "DP bootstraps past termination",
            "Your DP target counts a next value after steps that end the episode. What does `ending` tell you?",
            _FUTURES,
            "next_values",
        ),
        Mistake(
            "DP has the endings inverted",
            "You keep the next values only where the episode ends. Those are the ones to drop.",
            _FUTURES,
            "np.where(ending, next_values, 0)",
        ),
        Mistake(
            "DP drops the last rewards",
            "Your DP target leaves out the steps that end the episode altogether. Their rewards still count.",
            "(rewards + gamma",
            "(rewards * ~ending + gamma",
        ),
        Mistake(
            "DP takes a plain average",
            "You count all possible steps alike. An expectation weights each by its chance.",
            _MEAN,
            "np.mean(rewards + gamma * futures)",
        ),
        Mistake(
            "DP weights only the rewards",
            "The chances multiply your rewards, but not your next values. Put brackets around each step's whole target.",
            _MEAN,
            "np.sum(chances * rewards + gamma * futures)",
        ),
        Mistake(
            "DP takes the best step",
            "You take the largest target. The agent cannot choose its luck: we want the expectation.",
            _MEAN,
            "np.max(rewards + gamma * futures)",
        ),
        Mistake(
            "DP has no discount",
            "The next values enter your DP target in full. Discount them as in the TD target.",
            "gamma * futures",
            "futures",
        ),
    ),
)


def _episodes(rng: Generator) -> Iterator[Case]:
    for length, features in [(1, 2), (2, 2), (3, 2), (4, 1), (4, 3), (7, 4)]:
        xs = numbers(rng, length, features)
        xs[3:4] = xs[0]  # a state is visited again
        yield {"w": numbers(rng, features), "xs": xs, "rewards": numbers(rng, length)} | rates(rng)


_VISITS = "zip(xs, returns, strict=True)"
MONTE_CARLO = Exercise(
    "4.4",
    ("mc_episode",),
    _episodes,
    praise="That is a complete learner, and true stochastic gradient descent.",
    hints=(
        TWO_PASSES,
        "G_t = R_{t+1} + γ G_{t+1}, and nothing follows the last step. So the returns are easiest from the end backwards. The updates then run forwards.",
        "With `G = 0`, go through `reversed(range(len(rewards)))`, setting `G = rewards[t] + gamma * G` and storing it. Then for each `x, G` in order, set `w = w + alpha * (G - w @ x) * x`.",
    ),
    mistakes=(
        *RETURN_MISTAKES,
        Mistake(
            "no gradient",
            NO_GRADIENT,
            "@ x) * x",
            "@ x)",
        ),
        Mistake(
            "wrong sign",
            "You move away from the return. The error is target minus estimate, and the step is added.",
            "w + alpha",
            "w - alpha",
        ),
        Mistake(
            "the estimate is not subtracted",
            "You step by the return, so the weights would grow for ever. Step by the error, which vanishes when v̂ is right.",
            "(G - w @ x)",
            "G",
        ),
        Mistake(
            "the estimate is not summed",
            "`w * x` multiplies entry by entry, so each weight gets an error of its own. The estimate is one number: the dot product.",
            "w @ x",
            "w * x",
        ),
        Mistake(
            "stale weights",
            "You measure every error with the weights from before the episode. That is a batch update. Let each step see the weights that the last one left.",
            "    for x, G",
            "    old = w\n    for x, G",
            "w @ x",
            "old @ x",
        ),
        Mistake(
            "first visits only",
            "You skip states that the episode has already visited. Every visit counts: that is how states come to be weighted by μ.",
            _VISITS,
            "[(x, returns[t]) for t, x in enumerate(xs) if not (xs[:t] == x).all(axis=1).any()]",
        ),
        Mistake(
            "updates run backwards",
            LAST_TO_FIRST,
            _VISITS,
            "zip(xs[::-1], returns[::-1])",
            valid=True,
        ),
    ),
)


def _plans(rng: Generator) -> Iterator[Case]:
    for steps, over, power in [(2, 2, 1), (3, 4, 2), (1, 5, 1), (4, 3, 0), (6, 2.5, 0.5)]:
        plan = {"start": float(rng.choice([0.2, 0.4, 0.8])), "over": over, "power": power}
        alphas = rng.choice([0.1, 0.2, 0.3, 0.4, 0.6, 0.8], steps, replace=False)
        first, variance = rng.choice([2, 3, 5, 6], 2, replace=False).tolist()
        yield plan | {"steps": steps, "alphas": alphas, "first": first, "variance": variance}


_KEPT, _NOISE = "(1 - alpha) ** 2", "alpha**2 * variance"
SCHEDULES = Exercise(
    "4.5",
    ("schedule", "mean_squared_gaps"),
    _plans,
    praise="You can now tell how a schedule will do without drawing a single sample.",
    hints=(
        "Neither function draws random numbers. The first is a formula in t, and the second a loop.",
        "The first step size is `start` itself. Begin the list of gaps with `first`; each α then makes a new gap from the latest one.",
        "With `t = np.arange(steps)`, return `start / (1 + t / over) ** power`. For the gaps, start with `[first]` and append `(1 - alpha) ** 2 * gaps[-1] + alpha**2 * variance` for each `alpha`.",
    ),
    mistakes=(
        Mistake(
            "t counts from 1",
            "Your schedule has already shrunk at its first step. t counts the updates made so far, so it starts at 0.",
            "np.arange(steps)",
            "np.arange(1, steps + 1)",
        ),
        Mistake(
            "the power covers start too",
            "You raise the whole fraction to the power. Only the denominator has it, so that α₀ is `start`.",
            "start / (1 + t / over) ** power",
            "(start / (1 + t / over)) ** power",
        ),
        Mistake(
            "the power misses the 1",
            "You raise only t / over to the power. The bracket holds the 1 as well.",
            "(1 + t / over) ** power",
            "(1 + (t / over) ** power)",
        ),
        Mistake(
            "the 1 is divided too",
            "You divide 1 + t by `over`. Only t is divided, so that α₀ is `start`.",
            "1 + t / over",
            "(1 + t) / over",
        ),
        Mistake(
            "integer division",
            "Your schedule falls in stairs, because `//` rounds down. Use `/`.",
            "t / over",
            "t // over",
        ),
        Mistake(
            "1 − α is not squared",
            "The gap shrinks by 1 − α. But g is the mean of its square.",
            _KEPT,
            "(1 - alpha)",
        ),
        Mistake(
            "the square is misplaced",
            "You keep 1 − α² of the old error. It is the whole factor 1 − α that is squared.",
            _KEPT,
            "(1 - alpha**2)",
        ),
        Mistake(
            "the noise's α is not squared",
            "A step lets in α times the noise. What does scaling by α do to a variance?",
            _NOISE,
            "alpha * variance",
        ),
        Mistake(
            "the variance is squared",
            "`variance` is σ² already. Do not square it again.",
            _NOISE,
            "alpha**2 * variance**2",
        ),
        Mistake(
            "every step starts from the first gap",
            "You apply each step to g₀. Each should build on the gap that the last one left.",
            "gaps[-1]",
            "first",
        ),
        Mistake(
            "the first gap is left out",
            "Your gaps are right, but begin at g₁. Put g₀ in front.",
            "np.array(gaps)",
            "np.array(gaps[1:])",
        ),
        Mistake(
            "the gaps are whole numbers",
            "Your gaps are cut off at the decimal point. An array made from a whole number, as by `np.full(n, first)`, holds only integers.",
            "gaps.append(",
            "gaps.append(int(",
            "* variance)",
            "* variance))",
        ),
    ),
)
