"""Notebook 08: the two cures, TDC and emphatic TD."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from valuelab.exercises.ch08 import ENTRYWISE, NO_DISCOUNT
from valuelab.exercises.common import numbers, rates
from valuelab.exercises.exercise import Case, Exercise, Mistake


def _steps(rng: Generator) -> Iterator[Case]:
    for features, rho in [(1, 2), (2, 0.5), (2, 3), (2, 0), (3, 1), (3, 7), (4, 1.5)]:
        w, u, x, x_next = numbers(rng, 4, features)
        step = {"w": w, "u": u, "x": x, "reward": float(numbers(rng)), "x_next": x_next}
        yield step | {"rho": float(rho), "beta": float(rng.choice([0.4, 0.5]))} | rates(rng)


_CORRECTION = " - gamma * (u @ x) * x_next"
TDC = Exercise(
    "8.5",
    ("tdc_update",),
    _steps,
    praise="Once u has caught up, this update descends the projected Bellman error.",
    hints=(
        "Two numbers serve both updates: δ, and u · x. Find them before you change anything.",
        "`w` takes TD's step along `x`, and a correction along `x_next`. `u` is plain regression, with δ as its target. ρ scales all of it.",
        "With `delta` as usual, return `w + alpha * rho * (delta * x - gamma * (u @ x) * x_next)` and `u + beta * rho * (delta - u @ x) * x`.",
    ),
    mistakes=(
        Mistake(
            "no correction",
            "Your `w` makes plain TD's update, and will diverge just as it does. Where does `u` come in?",
            _CORRECTION,
            "",
        ),
        Mistake(
            "the correction has the wrong sign",
            "You add the correction, which pushes the next estimate further the way it was running. It should hold it back.",
            _CORRECTION,
            " + gamma * (u @ x) * x_next",
        ),
        Mistake(
            "the correction lacks γ",
            "Your correction is not discounted. It comes from the derivative of the target, γ w · x′.",
            _CORRECTION,
            " - (u @ x) * x_next",
        ),
        Mistake(
            "u is read at the next state",
            "Your correction uses u · x′. It needs the expected TD error of the state just left.",
            "(u @ x) * x_next",
            "(u @ x_next) * x_next",
        ),
        Mistake(
            "the correction goes along x",
            "Your correction moves the weights along x. It is the next state's estimate that needs holding back.",
            "(u @ x) * x_next",
            "(u @ x) * x",
        ),
        Mistake(
            "x and x′ are swapped in the correction",
            "Your correction is (u · x′) x. The size comes from this state, and the direction from the next.",
            "(u @ x) * x_next",
            "(u @ x_next) * x",
        ),
        Mistake(
            "the new u is used for w",
            "You update `u` first, and then use it for `w`. The new `u` holds this very step's noise. Both updates should read the old one.",
            "(u @ x) * x_next",
            "(new_u @ x) * x_next",
        ),
        Mistake(
            "the new w is used for u",
            "You find δ again after moving `w`. Both updates should use the δ from before the step.",
            "return new_w, new_u",
            "return new_w, new_u + beta * rho * ((new_w - w) @ (gamma * x_next - x)) * x",
        ),
        Mistake(
            "no ratio",
            "Neither update uses ρ, so you evaluate the behaviour policy.",
            "alpha * rho",
            "alpha",
            "beta * rho",
            "beta",
        ),
        Mistake(
            "no ratio for u",
            "Your `u` ignores ρ, so it learns the behaviour policy's TD errors. It needs the target policy's.",
            "beta * rho",
            "beta",
        ),
        Mistake(
            "no ratio on the correction",
            "ρ scales your TD step, but not the correction. x′ came from the behaviour's action too.",
            "rho * (delta * x",
            "(rho * delta * x",
        ),
        Mistake(
            "u only adds up errors",
            "Your `u` steps by δ alone, so it never settles. Its error is δ minus its own estimate.",
            "(delta - u @ x)",
            "delta",
        ),
        Mistake(
            "α and β are swapped",
            "`w` should step by α, and `u` by β.",
            "u + beta",
            "u + alpha",
            "w + alpha",
            "w + beta",
        ),
        Mistake(
            "α is used for u",
            "Your `u` steps by α. It has its own step size, so that it can keep up with `w`.",
            "u + beta",
            "u + alpha",
        ),
        Mistake(
            "GTD2's update",
            "You use u · x in place of δ in the first term. That is GTD2, a sound method too. TDC keeps TD's own δx.",
            "(delta * x",
            "((u @ x) * x",
        ),
        Mistake(
            "the pair is the wrong way round",
            "You return `u, w`. Return `w` first.",
            "return new_w, new_u",
            "return new_u, new_w",
        ),
        Mistake("no discount", NO_DISCOUNT, "gamma * w", "w"),
        Mistake("* for @", ENTRYWISE, "(u @ x)", "(u * x)", "- u @ x", "- u * x"),
        Mistake(
            "ρ scales only δ in u",
            "In `u` you scale δ by ρ, but not u · x. Since ρ averages 1, that has the same expected update, and some papers write it so.",
            "rho * (delta - u @ x)",
            "(rho * delta - u @ x)",
            valid=True,
        ),
    ),
)


def _stretches(rng: Generator) -> Iterator[Case]:
    stretches: list[list] = [[2], [2, 0.5], [0.5, 2, 1.5], [2, 2, 0, 2], [1.5, 0.5, 3, 0, 2, 0.5]]
    for features, rhos in zip([1, 1, 2, 2, 3], stretches, strict=True):
        steps = {"xs": numbers(rng, len(rhos) + 1, features), "rewards": numbers(rng, len(rhos))}
        yield {"w": numbers(rng, features), "rhos": np.array(rhos, float)} | steps | rates(rng)


_FOLLOW, _STEP = "F = 1 + gamma * rhos[t] * F", "alpha * F * rhos[t]"
EMPHATIC = Exercise(
    "8.6",
    ("emphatic_updates",),
    _stretches,
    praise="Each state now counts for as much as it is leaned on.",
    hints=(
        "This is off-policy TD in a loop, with one more number carried from step to step.",
        "The first step uses F = 1. After each step, work out the F of the next one, from the ratio that you have just used.",
        "Start with `F = 1`. In the loop, find `delta`, set `w = w + alpha * F * rhos[t] * delta * xs[t]`, and only then `F = 1 + gamma * rhos[t] * F`.",
    ),
    mistakes=(
        Mistake(
            "no emphasis",
            "Your result is plain off-policy TD's. F should scale each update, and be carried from step to step.",
            _STEP,
            "alpha * rhos[t]",
        ),
        Mistake(
            "F uses this step's ratio",
            "Your F_t is built from ρ_t. It measures how the agent came to be here, so it needs the ratio of the step before.",
            _FOLLOW,
            "F = 1 + gamma * rhos[min(t + 1, len(rhos) - 1)] * F",
        ),
        Mistake(
            "F is advanced too early",
            "You advance F before using it, so even the first step has F above 1. Use F first, then prepare the next step's.",
            _STEP,
            "alpha * (1 + gamma * rhos[t] * F) * rhos[t]",
        ),
        Mistake(
            "the first step inherits from the last",
            "At t = 0, `rhos[t - 1]` is the last ratio in the array. Nothing came before the first step, so F starts at exactly 1.",
            "F = 1.0",
            "F = 1 + gamma * rhos[-1]",
        ),
        Mistake(
            "F starts at 0",
            "Your first step has F = 0, and teaches nothing. Every step counts at least 1, for itself.",
            "F = 1.0",
            "F = 0.0",
        ),
        Mistake(
            "F lacks the ratio",
            "Your F grows whatever the actions were. A step inherits only as far as the target policy would have taken the step before.",
            _FOLLOW,
            "F = 1 + gamma * F",
        ),
        Mistake(
            "F lacks γ",
            "Your F is not discounted. A target leans on the next state only by γ.",
            _FOLLOW,
            "F = 1 + rhos[t] * F",
        ),
        Mistake(
            "F lacks the 1",
            "Your F is a bare product, so one ratio of 0 ends learning for good. Each step also counts 1 for itself.",
            _FOLLOW,
            "F = gamma * rhos[t] * F",
        ),
        Mistake(
            "F forgets the past",
            "Your F looks back only one step. It should inherit the whole of the previous F.",
            _FOLLOW,
            "F = 1 + gamma * rhos[t]",
        ),
        Mistake(
            "no ratio in the update",
            "Your update has F, but not ρ_t. F corrects which states count; the action taken still needs its own ratio.",
            _STEP,
            "alpha * F",
        ),
        Mistake(
            "F survives a ratio of 0",
            "You skip a step whose ratio is 0. It leaves the weights alone, but it must still cut F back to 1.",
            _FOLLOW,
            f"{_FOLLOW} if rhos[t] else F",
        ),
        Mistake(
            "the last step is skipped",
            "You stop one step early. `xs` has an extra row, so the last reward has a next state too.",
            "range(len(rewards))",
            "range(len(rewards) - 1)",
        ),
        Mistake(
            "stale weights",
            "Every δ uses the first weights. Let each step see the weights that the last one left.",
            "F = 1.0",
            "F, old = 1.0, w",
            "w @ xs[t + 1] - w @ xs[t]",
            "old @ xs[t + 1] - old @ xs[t]",
        ),
        Mistake("no discount", NO_DISCOUNT, "gamma * w", "w"),
    ),
)
