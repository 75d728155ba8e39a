"""Notebook 05: the updates and targets that learn from samples."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from valuelab.exercises.common import (
    FLAG_REVERSED,
    LAST_REWARD,
    NO_GRADIENT,
    TILDE,
    TRACE_UNUSED,
    WRONG_SIGN,
    numbers,
    rates,
)
from valuelab.exercises.exercise import Case, Exercise, Mistake


def _steps(rng: Generator) -> Iterator[Case]:
    worked = {"w": np.array([1.0, 2]), "x": np.array([1, 0.5]), "x_next": np.array([0.25, 1])}
    yield worked | {"reward": 1.0, "terminated": False, "alpha": 0.1, "gamma": 0.9}
    for k, size in enumerate([2, 2, 2, 3, 3, 4, 4, 5, 5]):
        w, x, x_next = numbers(rng, 3, size)
        if size == 4:  # the two states share no feature
            x[2:] = x_next[:2] = 0
        step = {"reward": float(numbers(rng)), "terminated": k % 3 == 1}
        yield {"w": w, "x": x, "x_next": x_next} | step | rates(rng)


_PAST_THE_END = "You add a next value even when the episode has terminated. No rewards follow the end, so what is the target there?"
_NO_DISCOUNT = (
    "The next value enters your target undiscounted. The walk has γ = 1, but other problems do not."
)
_ALONG = "w @ x) * x"
TD_UPDATE = Exercise(
    "5.1",
    ("td_update",),
    _steps,
    praise="That is semi-gradient TD(0).",
    hints=(
        "Work out the target, then the error, then the step. The first two are single numbers.",
        "v̂(S) is `w @ x`, and its gradient is `x`. The target is the reward, plus the discounted value of `x_next` unless the episode has terminated.",
        "`target = reward if terminated else reward + gamma * w @ x_next`. Return `w` plus `alpha * (target - w @ x)` times the gradient.",
    ),
    mistakes=(
        Mistake("no discount", _NO_DISCOUNT, "gamma * w @ x_next", "w @ x_next"),
        Mistake("bootstraps past termination", _PAST_THE_END, "if terminated", "if False"),
        Mistake(
            "the full gradient",
            "Your result is what you get by differentiating the target as well: you stepped along x − γx′. Which terms does a semi-gradient hold fixed?",
            _ALONG,
            "w @ x) * (x - gamma * x_next * (not terminated))",
        ),
        Mistake(
            "the gradient at S′",
            "You step along x′. The value being corrected is that of the state just left. What is its gradient?",
            _ALONG,
            "w @ x) * x_next",
        ),
        Mistake(
            "no gradient",
            NO_GRADIENT,
            _ALONG,
            "w @ x)",
        ),
        Mistake(
            "wrong sign",
            WRONG_SIGN,
            "w + alpha",
            "w - alpha",
        ),
        Mistake(
            "never bootstraps",
            "Your target is the reward alone, so only the last step of a walk would teach anything. What estimates the rewards still to come?",
            "if terminated",
            "if True",
        ),
        Mistake(
            "termination inverted",
            FLAG_REVERSED,
            "if terminated",
            "if not terminated",
        ),
        Mistake(
            "the old state in the target",
            "Your target looks at the state just left. It should look ahead, to S′.",
            "w @ x_next",
            "w @ x",
        ),
        Mistake(
            "the last step is skipped",
            "You learn nothing when the episode terminates. On the walk, that step holds the only reward.",
            "w + alpha",
            "w + (not terminated) * alpha",
        ),
        Mistake("the last reward is dropped", LAST_REWARD, "reward if", "0 if"),
        Mistake(
            "~ for not",
            TILDE,
            "reward if terminated else reward + gamma",
            "reward - (1 + terminated) * gamma",
        ),
        Mistake(
            "the estimate is discounted too",
            "Your γ multiplies the current estimate as well. It belongs to the next value alone: check your brackets.",
            "target - w @ x",
            "target - gamma * w @ x",
        ),
        Mistake(
            "the reward is discounted",
            "You multiply the reward by γ too. It arrives on this step, so it counts in full.",
            "reward + gamma * w @ x_next",
            "gamma * (reward + w @ x_next)",
        ),
        Mistake(
            "a product for a dot product",
            "`w * x` is an array, so each weight gets an error of its own. A value is one number, the sum of those products.",
            "gamma * w @ x_next",
            "gamma * w * x_next",
            "target - w @ x",
            "target - w * x",
        ),
        Mistake(
            "returns the step",
            "You return the change in the weights. Add it to `w`.",
            "w + alpha",
            "alpha",
        ),
    ),
)

_SLOPE = "(x - discount * x_next)"
FULL_GRADIENT = Exercise(
    "5.7",
    ("full_gradient_update",),
    _steps,
    praise="That is true gradient descent on δ². Now see where it leads.",
    hints=(
        "δ is the same as in TD(0). Only the direction of the step changes.",
        "The direction is x − γx′. If the episode has terminated, x′ drops out of both δ and the direction.",
        "Set `discount` to 0 if `terminated`, and to `gamma` otherwise. Then `delta = reward + discount * w @ x_next - w @ x`, and the step is `alpha * delta * (x - discount * x_next)`.",
    ),
    mistakes=(
        Mistake(
            "still a semi-gradient",
            "You step along x alone, which is TD(0). This time the next value is differentiated too.",
            _SLOPE,
            "x",
        ),
        Mistake(
            "the direction lacks γ",
            "You step along x − x′. The next value enters δ multiplied by γ, and so does its gradient.",
            _SLOPE,
            "(x - (not terminated) * x_next)",
        ),
        Mistake(
            "the gradients are added",
            "You step along x + γx′. The two values enter δ with opposite signs, so they should move towards each other.",
            _SLOPE,
            "(x + discount * x_next)",
        ),
        Mistake(
            "climbs the error",
            "You step along γx′ − x, the gradient of δ, which makes δ² larger. Descent goes against the gradient.",
            _SLOPE,
            "(discount * x_next - x)",
        ),
        Mistake(
            "a terminal state has a gradient",
            "On the last step your δ is right, but the direction still holds x′. A terminal value is 0 for every w: what is its gradient?",
            _SLOPE,
            "(x - gamma * x_next)",
        ),
        Mistake("bootstraps past termination", _PAST_THE_END, "if terminated", "if False"),
        Mistake(
            "brackets are missing",
            "Only x is multiplied by αδ. The whole direction, x − γx′, needs brackets.",
            _SLOPE,
            "x - discount * x_next",
        ),
        Mistake(
            "twice the step",
            "Your step is twice too large. The error being descended is ½δ², and the ½ cancels the 2.",
            "alpha * delta",
            "2 * alpha * delta",
        ),
    ),
)


def _returns(rng: Generator) -> Iterator[Case]:
    for length, t, n, lam in [
        (2, 0, 1, 0.4),
        (3, 0, 2, 0.6),
        (3, 1, 1, 0.0),
        (3, 1, 2, 1.0),  # ends exactly at the terminal state
        (1, 0, 1, 0.7),
        (4, 2, 5, 0.7),
        (5, 1, 3, 0.2),
        (7, 2, 2, 0.9),
        (7, 3, 3, 0.3),
    ]:
        episode = {"rewards": numbers(rng, length), "values": numbers(rng, length)}
        yield episode | {"t": t, "n": n, "lam": lam, "gamma": rates(rng)["gamma"]}


def _with_whole(returned: str) -> tuple[str, str]:
    """Edit what `lambda_returns` returns, given the steps `left` and the `whole` returns."""
    left = "left = np.arange(len(rewards), 0, -1)"
    whole = "whole = [n_step_return(rewards, values, t, n, gamma) for t, n in enumerate(left)]"
    return "return returns", f"{left}; {whole}; return {returned}"


_TAIL, _BLEND = "gamma**n * values[t + n]", "(1 - lam) * values[t + 1] + lam * returns[t + 1]"
RETURNS: Exercise = Exercise(
    "5.5",
    ("n_step_return", "lambda_returns"),
    _returns,
    praise="You have every target from TD(0)'s to Monte Carlo's.",
    hints=(
        "The n-step return has two parts: up to n rewards, and perhaps one estimate. For the λ-returns, (5.11) is easier than (5.10).",
        "`rewards[t : t + n]` stops at the episode's end by itself. The estimate is added only if step t + n exists. Each λ-return needs the next one, so fill them in from the end.",
        "Add up `gamma**k * reward` over that slice, and add `gamma**n * values[t + n]` if `t + n < len(rewards)`. Start `returns` as a copy of `rewards`. For t from the last but one down to 0, add `gamma * ((1 - lam) * values[t + 1] + lam * returns[t + 1])`.",
    ),
    mistakes=(
        Mistake(
            "the estimate is discounted once",
            "Your n-step return multiplies the estimate by γ. It stands for rewards that begin n steps later.",
            _TAIL,
            "gamma * values[t + n]",
        ),
        Mistake(
            "the estimate is not discounted",
            "Your n-step return adds the estimate in full. It stands for rewards that begin n steps later.",
            _TAIL,
            "values[t + n]",
        ),
        Mistake(
            "the estimate's discount is one short",
            "The estimate has the same discount as the last reward, γ^(n − 1). It comes one step after that reward.",
            _TAIL,
            "gamma ** (n - 1) * values[t + n]",
        ),
        Mistake(
            "the estimate comes a step early",
            "You bootstrap from `values[t + n - 1]`, whose reward you have already counted. Which state do n steps lead to?",
            _TAIL,
            "gamma**n * values[t + n - 1]",
        ),
        Mistake(
            "never bootstraps",
            "Your n-step return is n rewards and nothing more. What stands in for the rest of the episode?",
            _TAIL,
            "0",
        ),
        Mistake(
            "bootstraps past termination",
            "When the n steps reach the end, you still add the last estimate. That state's reward is already counted, and nothing follows it.",
            "if t + n < len(rewards):",
            "if True:",
            _TAIL,
            "gamma ** min(n, len(rewards) - t) * values[min(t + n, len(rewards) - 1)]",
        ),
        Mistake(
            "stops bootstrapping too soon",
            "You leave out the estimate when t + n is the last step. That state is not terminal: one reward is still to come.",
            "t + n < len(rewards)",
            "t + n < len(rewards) - 1",
        ),
        Mistake(
            "discounts from the episode's start",
            "You discount `rewards[k]` by γ^k. In a return from step t, the exponent counts from t.",
            "gamma**k",
            "gamma ** (t + k)",
        ),
        Mistake(
            "the discount starts too early",
            "You discount the first reward as well. R_{t+1} counts in full.",
            "gamma**k",
            "gamma ** (k + 1)",
        ),
        Mistake(
            "the rewards start a step late",
            "You begin at `rewards[t + 1]`. R_{t+1}, the reward that followed step t, is `rewards[t]`.",
            "rewards[t : t + n]",
            "rewards[t + 1 : t + n + 1]",
        ),
        Mistake(
            "λ and 1 − λ swapped",
            "You give the estimate the share λ. With λ = 0, the target should be TD(0)'s.",
            _BLEND,
            "lam * values[t + 1] + (1 - lam) * returns[t + 1]",
        ),
        Mistake(
            "the shares do not sum to one",
            "Your λ-return takes the whole next estimate, and λ of the next return on top. The two should share.",
            "(1 - lam) * values",
            "values",
        ),
        Mistake(
            "the whole return gets too little",
            "Your sum over n stops at the episode's end, so the shares of all longer returns are lost. Those returns all equal the whole return, which should get everything that is left.",
            *_with_whole("returns - lam**left * whole"),
        ),
        Mistake(
            "the whole return's share has one λ too many",
            "With k steps left, the shorter returns take 1 − λ^(k − 1) between them. What is left for the whole return? On the last step it should get everything.",
            *_with_whole("returns - (1 - lam) * lam ** (left - 1) * whole"),
        ),
        Mistake(
            "the shares have one λ too many",
            "You give the n-step return the share (1 − λ)λ^n. With λ = 0, the one-step return should get everything.",
            *_with_whole("lam * returns + (1 - lam) * lam ** (left - 1) * whole"),
        ),
        Mistake(
            "the order is reversed",
            "Your λ-returns are right, but the last step's comes first. Entry t should belong to step t.",
            "return returns",
            "return returns[::-1]",
        ),
        Mistake(
            "runs forwards",
            "You fill in the λ-returns from the first step on, so each uses a next one that is not ready. Start from the end.",
            "reversed(range(len(rewards) - 1))",
            "range(len(rewards) - 1)",
        ),
        Mistake(
            "blends in the current estimate",
            "Your λ-return for step t uses `values[t]`. After the reward, it is the next state's estimate that counts.",
            "values[t + 1]",
            "values[t]",
        ),
    ),
)


def _episodes(rng: Generator) -> Iterator[Case]:
    for lengths, size in [([1], 2), ([2], 2), ([3], 2), ([1, 1], 2), ([3, 2], 3), ([4, 1, 5], 4)]:
        episodes = [(numbers(rng, length, size), numbers(rng, length)) for length in lengths]
        for xs, _ in episodes if size > 2 else []:
            xs[range(len(xs)), np.arange(len(xs)) % size] = 0  # features that come and go
        lam = float(rng.choice([0.4, 0.6, 0.7]))
        yield {"w": numbers(rng, size), "episodes": episodes, "lam": lam} | rates(rng)


_EPISODE, _ZERO = "for xs, rewards in episodes:", "z = np.zeros(len(w))"
_FADE, _SPEND = "z = gamma * lam * z + x", "w = w + alpha * delta * z"
TRACES = Exercise(
    "5.6",
    ("td_lambda",),
    _episodes,
    praise="Each error now reaches every state that led to it.",
    hints=(
        "Use two loops: over episodes, and over their steps. The trace `z` has the shape of `w`. Which loop does its reset belong to?",
        "At each step: find δ as TD(0) does (the last step has no next value); fade `z` and add `x`; move `w` along `z`.",
        "For each episode, set `z = np.zeros(len(w))`. For each t, `delta = rewards[t] - w @ xs[t]`, plus `gamma * w @ xs[t + 1]` if there is a step t + 1. Then `z = gamma * lam * z + xs[t]` and `w = w + alpha * delta * z`.",
    ),
    mistakes=(
        Mistake(
            "the trace is not reset",
            "Your trace lives on into the next episode, so states get credit for errors that they did not lead to. Where should it return to zero?",
            f"{_EPISODE}\n        {_ZERO}",
            f"{_ZERO}\n    {_EPISODE}",
        ),
        Mistake(
            "the decay lacks γ",
            "Your trace fades by λ alone. An error k steps later is also discounted by γ^k.",
            "gamma * lam * z",
            "lam * z",
        ),
        Mistake(
            "the decay lacks λ",
            "Your trace fades by γ alone, as if λ were 1.",
            "gamma * lam * z",
            "gamma * z",
        ),
        Mistake(
            "decays after adding",
            "You fade the trace after adding x, so the newest state gets only γλ of its own error. With λ = 0 nothing would be learned.",
            _FADE,
            "z = gamma * lam * (z + x)",
        ),
        Mistake(
            "the trace is never used",
            "Your result is TD(0)'s. Step along `z`, and keep it from one step to the next.",
            "delta * z",
            "delta * x",
        ),
        Mistake(
            "only active weights move",
            TRACE_UNUSED,
            "delta * z",
            "delta * z * (x != 0)",
        ),
        Mistake(
            "a replacing trace",
            "You overwrite the trace of active features. That is a replacing trace, which notebook 06 tries. Here, add to it.",
            _FADE,
            "z = np.where(x != 0, x, gamma * lam * z)",
        ),
        Mistake(
            "the trace comes too late",
            "You move the weights before the trace holds the current state, so a state's own error never reaches it.",
            f"{_FADE}\n            {_SPEND}",
            f"{_SPEND}\n            {_FADE}",
        ),
        Mistake(
            "the last step is skipped",
            "The step into the terminal state gets no update. On the walk, it holds the only reward.",
            "enumerate(xs)",
            "enumerate(xs[:-1])",
        ),
        Mistake("no discount", _NO_DISCOUNT, "gamma * ahead", "ahead"),
        Mistake(
            "frozen weights",
            "You measure every δ with the weights from the episode's start. That is the frozen w of the derivation. TD(λ) itself learns as it goes.",
            _ZERO,
            f"{_ZERO}; old = w",
            "w @ xs[t + 1]",
            "old @ xs[t + 1]",
            "- w @ x",
            "- old @ x",
        ),
        Mistake(
            "only the first episode",
            "You stop after the first episode. Is your `return` inside the loop?",
            _EPISODE,
            "for xs, rewards in episodes[:1]:",
        ),
    ),
)
