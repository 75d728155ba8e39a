"""Exercise 6.4: a whole episode of Sarsa, on an environment that records what is done to it."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from valuelab.exercises.common import (
    MAX_IN_TARGET,
    NEXT_VALUE,
    NO_DISCOUNT,
    PAST_THE_END,
    STATE_STAYS,
    Script,
    numbers,
    rates,
)
from valuelab.exercises.comparing import written
from valuelab.exercises.exercise import Case, Exercise, Mistake


def _episodes(rng: Generator) -> Iterator[Case]:
    endings = ["terminated", "truncated"] * 4 + ["terminated and truncated"]
    for length, ending in zip([1, 1, 2, 2, 4, 4, 8, 8, 3], endings, strict=True):
        actions, features = (2, 2) if length < 3 else (3, 4)
        episode = {"xs": numbers(rng, length + 1, features), "rewards": numbers(rng, length)}
        whims = {"_whims": rng.integers(actions, size=length + 1), "ending": ending}
        yield {"w": numbers(rng, actions, features)} | episode | whims | rates(rng)


def _play(answer: Callable, case: Case) -> Any:
    script = Script(case)
    w = answer(script, case["w"], script.features, script.choose, case["alpha"], case["gamma"])
    return None if w is None else [w, script.played]


def _story(case: Case, expected: list, got: list) -> str:
    given = written(
        {name: np.asarray(case[name]).tolist() for name in ("w", "xs", "rewards", "alpha", "gamma")}
    )
    return (
        f"In an episode with the features xs, which ends {case['ending']}: {given}\n"
        f"expected  actions {written(expected[1])}, weights {written(expected[0])}\n"
        f"got       actions {written(got[1])}, weights {written(got[0])}"
    )


_ADVANCE, _STEP = (
    "x, action = x_next, next_action",
    "observation, reward, terminated, truncated, _ = env.step(action)",
)
EPISODE = Exercise(
    "6.4",
    ("sarsa_episode",),
    _episodes,
    observe=_play,
    describe=_story,
    may_change=("w",),
    praise="You play the action that you learned from, and you tell the goal from the clock.",
    hints=(
        "Choose the first action before the loop. Inside it, call `choose` exactly once.",
        "Each turn of the loop takes a step, chooses A′, updates, and then lets (S′, A′) become (S, A). The loop ends on `terminated` or `truncated`, but only `terminated` removes the next value from the target.",
        "Before the loop: `x = features(env.reset()[0])` and `action = choose(w @ x)`. In it: `env.step(action)`, `x_next = features(observation)`, `next_action = choose(w @ x_next)`, the two lines of Exercise 6.3, `x, action = x_next, next_action`, and `done = terminated or truncated`.",
    ),
    mistakes=(
        Mistake(
            "truncation treated as termination",
            "When time runs out you drop the next value, as if the car had arrived. It has not: the state is worth what it was worth before. Only `terminated` ends the rewards.",
            "if terminated else",
            "if terminated or truncated else",
        ),
        Mistake("bootstraps past termination", PAST_THE_END, "if terminated else", "if False else"),
        Mistake(
            "the time limit outranks the goal",
            "An episode can reach the goal on its very last allowed step, with `terminated` and `truncated` both true. It has terminated, so there is no next value.",
            "if terminated else",
            "if terminated and not truncated else",
        ),
        Mistake(
            "A′ is drawn again",
            "You put one A′ in the target, then call `choose` again for the action to play. They can differ. Sarsa plays the action that it learned from: carry it over.",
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
            "You play the first action for the whole episode. After a step, A′ becomes A.",
            _ADVANCE,
            "x = x_next",
        ),
        Mistake(
            "A′ is chosen in the old state",
            "You choose A′ from the values of S. It will be played in S′.",
            "choose(w @ x_next)",
            "choose(w @ x)",
        ),
        Mistake("max in the target", MAX_IN_TARGET, NEXT_VALUE, "gamma * np.max(w @ x_next)"),
        Mistake("no discount", NO_DISCOUNT, NEXT_VALUE, "w[next_action] @ x_next"),
        Mistake(
            "the last step is skipped",
            "You leave the loop before learning from the final step, the only one that tells the agent about the goal.",
            "        x_next = features",
            "        if terminated or truncated:\n            break\n        x_next = features",
        ),
        Mistake(
            "the truncated step is skipped",
            "You learn nothing from the step on which time runs out. It is an ordinary step: update first, then stop.",
            "        x_next = features",
            "        if truncated and not terminated:\n            break\n        x_next = features",
        ),
        Mistake(
            "runs past the time limit",
            "Your loop goes on after `truncated`. That ends the episode, just as `terminated` does.",
            "done = terminated or truncated",
            "done = terminated",
        ),
        Mistake(
            "the old four-value step",
            "`env.step` returns five things: observation, reward, terminated, truncated, info. Older tutorials show four, with a single `done`.",
            _STEP,
            "observation, reward, terminated, _ = env.step(action)",
        ),
        Mistake(
            "the old one-value reset",
            "`env.reset()` returns two things, the observation and an info dict. Pass only the first to `features`.",
            "env.reset()[0]",
            "env.reset()",
        ),
    ),
)
