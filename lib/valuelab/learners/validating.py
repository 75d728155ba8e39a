"""Scoring the greedy policy while it is being learned, in episodes that teach it nothing."""

import copy
import math
from dataclasses import dataclass
from numbers import Real

import numpy as np

from valuelab.compiling import Callback, compilable
from valuelab.learners.driver import Training
from valuelab.learners.playing import evaluate
from valuelab.learners.run import Run
from valuelab.policies import Greedy
from valuelab.problems.copies import require_copyable
from valuelab.problems.protocol import actions
from valuelab.validation import whole

_USUAL_PERIOD = 1000  # steps


@dataclass(repr=False, eq=False)
class ValidatedRun(Run):
    """A run, with the greedy policy's mean return at each validation."""

    validation_returns: np.ndarray
    validated_at: np.ndarray  # the steps taken by then
    stopped_early: bool  # did a validation reach `stop_at`?


@compilable
class Validator:
    """Plays on its own copy of the problem, with its own seeds, so training is undisturbed."""

    every: int
    passes: Callback  # validates, and tells whether the score is high enough to stop

    def __init__(
        self, training: Training, stop_at: float | None, every: int | None, episodes: int
    ) -> None:
        if stop_at is not None and not (isinstance(stop_at, Real) and math.isfinite(stop_at)):
            raise ValueError(f"stop_at is {stop_at!r}. Give the mean return that is good enough.")
        wanted = stop_at is not None or every is not None
        usual = _USUAL_PERIOD if wanted else 2**62
        self.every = usual if every is None else whole("validate_every", every)
        episodes = whole("validation_episodes", episodes)
        task, rng = training.task, np.random.default_rng(training.rng.integers(2**63))
        problem = training.problem
        if wanted:
            require_copyable(problem)
        policy = Greedy(training.approximator, training.w, actions(problem))  # follows w
        self.goal = goal = math.inf if stop_at is None else stop_at
        self.scores = scores = list[float]()

        def passes(steps: int) -> float:
            if not np.isfinite(training.w).all():
                return True  # the run reports its divergence
            done = max(steps / task.steps, task.tally["episodes"] / task.episodes)
            played = evaluate(
                copy.deepcopy(problem),  # as it is now: a wrapper may have gathered statistics
                policy,
                episodes=episodes,
                seed=rng,
                max_steps=task.budget.get("max_steps"),
                compiled=task.budget.get("compiled", True),
                progress=lambda _: task.progress(done),
            )
            scores.append(played.returns.mean())
            return scores[-1] >= goal

        self.passes = passes


def with_scores(run: Run, validator: Validator) -> ValidatedRun:
    """Return `run` together with what its validations found."""
    scores = np.array(validator.scores)
    steps = validator.every * np.arange(1, len(scores) + 1)
    passed = bool((scores >= validator.goal).any())
    return ValidatedRun(
        **vars(run), validation_returns=scores, validated_at=steps, stopped_early=passed
    )
