"""Notebook 09: fitted Q-iteration and DQN, which both regress on targets that are held still."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from valuelab.exercises.ch09 import INVERTED, NO_DISCOUNT, PAST_THE_END, steps
from valuelab.exercises.common import ARGMAX, EVERY_ROW, numbers, rates
from valuelab.exercises.comparing import plain, written
from valuelab.exercises.exercise import Case, Exercise, Mistake

_WHOLE_BATCH = "You take one maximum over the whole batch, so every step gets the same next value. Each row needs its own: give `max` an axis."
_AVERAGE = "You average the next values over the actions, which evaluates a policy that acts at random. The target assumes the best next action."
_WORST = "You take the lowest next value. These are returns, not costs: −20 is better than −90."


def _datasets(rng: Generator) -> Iterator[Case]:
    for count, choices, iterations in [(4, 2, 1), (4, 2, 2), (6, 2, 3), (15, 3, 2), (18, 3, 5)]:
        drawn = steps(rng, count, 1 if count < 10 else 2)
        yield {
            "states": drawn["xs"],
            "actions": rng.permutation(np.arange(count) % choices),
            "rewards": drawn["rewards"],
            "next_states": drawn["xs_next"],
            "terminated": drawn["terminated"],
            "gamma": rates(rng)["gamma"],
            "iterations": iterations,
        }


def _kernel_fit(states: Any, targets: Any) -> Callable:
    """A smooth regressor, so that neither ties nor the order of the rows can change a result."""
    states, targets = np.array(states, dtype=float), np.array(targets, dtype=float)
    if states.ndim != 2 or not len(states) or targets.shape != (len(states),):
        raise ValueError("fit() takes an array with a row for each state, and a target for each")

    def predict(queries: Any) -> np.ndarray:
        near = np.exp(-((np.asarray(queries)[..., None, :] - states) ** 2).sum(axis=-1))
        return near @ targets / near.sum(axis=-1)

    return predict


def _predictions(answer: Callable, case: Case) -> Any:
    if (models := answer(_kernel_fit, *case.values())) is None:
        return None
    if not isinstance(models, list | tuple) or not all(map(callable, models)):
        return "not a list of functions"
    return [model(case["states"]) for model in models]


def _story(case: Case, expected: Any, got: Any) -> str:
    return (
        f"With {written(plain(case))}, and a kernel average for `fit`,\n"
        f"each action's values at `states`:\nexpected  {written(expected)}\ngot       {written(got)}"
    )


_BEST, _FIT = "q_next.max(axis=1)", "models = [fit(states[rows], targets[rows]) for rows in groups]"
FITTED_Q = Exercise(
    "9.6",
    ("fitted_q",),
    _datasets,
    observe=_predictions,
    describe=_story,
    praise="Anything that can fit and predict can now learn to act.",
    hints=(
        "Since q̂ starts at zero, the first targets are the rewards. Each round fits one model for each action, and then makes new targets.",
        "`actions == a` picks the rows for action a's model. For the new targets, ask every model about all of `next_states`, and take the largest answer for each step.",
        "In the loop: `models = [fit(states[actions == a], targets[actions == a]) for a in range(actions.max() + 1)]`. Then `best = np.max([model(next_states) for model in models], axis=0)`, and `targets = rewards + gamma * best * ~terminated`.",
    ),
    mistakes=(
        Mistake(
            "stale targets",
            "Every round fits the rewards alone, so q̂ never looks further than one step. Make new targets from each round's models.",
            "targets[rows]",
            "rewards[rows]",
        ),
        Mistake(
            "actions share a model",
            "You fit each model to all the steps, so the actions get the same values. Give each model only the rows where its action was taken.",
            "actions == a",
            "actions >= 0",
        ),
        Mistake("one maximum for the batch", _WHOLE_BATCH, _BEST, "q_next.max()"),
        Mistake("a mean for the max", _AVERAGE, _BEST, "q_next.mean(axis=1)"),
        Mistake("picks the worst action", _WORST, _BEST, "q_next.min(axis=1)"),
        Mistake("argmax for max", ARGMAX, _BEST, "q_next.argmax(axis=1)"),
        Mistake(
            "the logged action is repeated",
            "Each model bootstraps from itself, which values repeating one action for ever. Ask all the models about S′, and take the best.",
            _BEST,
            "q_next[np.arange(len(actions)), actions]",
        ),
        Mistake(
            "the old state in the target",
            "You ask the models about S. The target looks ahead, to S′.",
            "model(next_states)",
            "model(states)",
        ),
        Mistake(
            "targets pile up",
            "You add the next value to the last round's target. Each target starts again from the reward.",
            "targets = rewards + gamma",
            "targets = targets + gamma",
        ),
        Mistake(
            "the last action has no model",
            "Your list is one model short. Actions count from 0, so there is one more of them than the largest in `actions`.",
            "actions.max() + 1",
            "actions.max()",
        ),
        Mistake(
            "one round too many",
            "You fit once more than asked. The fit to the rewards alone is the first iteration.",
            "range(iterations)",
            "range(iterations + 1)",
        ),
        Mistake(
            "models change within a round",
            "Later actions get their targets from models that you have just refitted. In (9.7), all of a round's targets come from the round before. Compute them first.",
            "    for _ in",
            "    models = [lambda s: np.zeros(len(s))] * len(groups)\n    for _ in",
            _FIT,
            "for a, rows in enumerate(groups):\n            best = np.max([model(next_states) for model in models], axis=0)\n            models[a] = fit(states[rows], (rewards + gamma * best * ~terminated)[rows])",
        ),
        Mistake("bootstraps past termination", PAST_THE_END, " * ~terminated", ""),
        Mistake("no discount", NO_DISCOUNT, "gamma * q_next", "q_next"),
    ),
)


def _mini_batches(rng: Generator) -> Iterator[Case]:
    for count, choices, features in [(2, 2, 2), (3, 2, 2), (3, 3, 3), (7, 3, 4)]:
        yield {"frozen": numbers(rng, choices, features)} | steps(rng, count, features) | rates(rng)
    for updates, count, period in [
        (1, 1, 2),
        (1, 3, 2),
        (2, 2, 3),
        (3, 3, 1),
        (5, 4, 2),
        (7, 5, 3),
    ]:
        batches = []
        for _ in range(updates):
            xs, *rest = steps(rng, count, 2).values()
            batches.append((xs, rng.permutation(np.arange(count) % 2), *rest))
        settings = {"targets": DQN.version()[0], "period": period} | rates(rng)
        yield {"w": numbers(rng, 2, 2), "batches": batches} | settings


_RENEW = "if k % period == 0:"
DQN = Exercise(
    "9.7",
    ("dqn_targets", "dqn_updates"),
    _mini_batches,
    praise="Swap the linear q̂ for a network, and this is how DQN learns.",
    hints=(
        "`xs_next @ frozen.T` has a row for each step and a column for each action. In `dqn_updates`, keep two arrays of weights: one that moves, and one that mostly does not.",
        "For each mini-batch: renew the frozen copy if it is due; get the targets from it; find all the errors with the moving weights; and only then add each step's share to its action's row.",
        "The targets are `rewards + gamma * (xs_next @ frozen.T).max(axis=1) * ~terminated`. In the loop, set `frozen = w.copy()` if `k % period == 0`. With `errors = U - (w[actions] * xs).sum(axis=1)`, add `alpha * error * x / len(xs)` to `w[action]` for each step.",
    ),
    mistakes=(
        Mistake("one maximum for the batch", _WHOLE_BATCH, ".max(axis=1)", ".max()"),
        Mistake("argmax for max", ARGMAX, ".max(axis=1)", ".argmax(axis=1)"),
        Mistake("a mean for the max", _AVERAGE, ".max(axis=1)", ".mean(axis=1)"),
        Mistake("bootstraps past termination", PAST_THE_END, " * ~terminated", ""),
        Mistake("termination inverted", INVERTED, "~terminated", "terminated"),
        Mistake("no discount", NO_DISCOUNT, "gamma * best", "best"),
        Mistake(
            "the target network is an alias",
            "Your targets follow the moving weights. `frozen = w` gives the same array a second name, and freezes nothing. Make a copy, and pass that to `targets`.",
            "frozen = w.copy()",
            "frozen = w",
        ),
        Mistake(
            "stale targets",
            "You freeze the first weights for good, so the values never look further than one step. Renew the copy every `period` updates.",
            _RENEW,
            "if k == 0:",
        ),
        Mistake(
            "the copy comes one update late",
            "You renew the copy after updates 0, `period`, and so on. Do it just before them.",
            _RENEW,
            "if k == 0 or (k - 1) % period == 0:",
        ),
        Mistake(
            "sum for mean",
            "You add up the steps' updates, so a larger mini-batch acts as a larger α. Divide by its size.",
            " / len(xs)",
            "",
        ),
        Mistake(
            "divides by the number of batches",
            "You divide by how many mini-batches there are. B is the number of steps in this one.",
            " / len(xs)",
            " / len(batches)",
        ),
        Mistake(
            "the best action makes the estimate",
            "You measure the error from the highest value in S. The target is news about the action that was taken, so compare it with q̂(S, A).",
            "(w[actions] * xs).sum(axis=1)",
            "np.max(xs @ w.T, 1)",
        ),
        Mistake(
            "repeated actions are lost",
            "When an action occurs twice, only its last step counts: `w[actions] += ...` writes each row once. Loop over the steps, or use `np.add.at`.",
            "zip(xs, actions, errors, strict=True)",
            "{a: (x, a, e) for x, a, e in zip(xs, actions, errors)}.values()",
        ),
        Mistake(
            "the weights move within a batch",
            "Each step's error sees the changes made by the steps before it. In a mini-batch, find all the errors first.",
            "actions, errors, strict",
            "actions, U, strict",
            "alpha * error * x",
            "alpha * (error - w[action] @ x) * x",
        ),
        Mistake(
            "the frozen weights make the estimate",
            "You measure q̂(S, A) with the frozen weights too, so the error does not shrink as `w` learns. Only the target is frozen.",
            "(w[actions] * xs)",
            "(frozen[actions] * xs)",
        ),
        Mistake(
            "all actions are updated",
            EVERY_ROW,
            "w[action] +=",
            "w +=",
        ),
    ),
)
