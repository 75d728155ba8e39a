"""Experience replay (Lin, 1992): TD(0) again and again over the same stored steps.

With linear features and a shrinking α, the weights approach LSTD's for those steps.
"""

from dataclasses import replace
from typing import Unpack

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from valuelab.approximators.protocol import Approximator, ValueFunction
from valuelab.compiling import jitable
from valuelab.learners.batch import Gathering, Recording, Source, gather
from valuelab.learners.driver import Options, Training
from valuelab.learners.run import Run
from valuelab.learners.task import Task
from valuelab.learners.trace import Trace
from valuelab.policies import GivenPolicy
from valuelab.schedules import StepSize
from valuelab.validation import whole


@jitable
def _shuffle(order: np.ndarray, rng: Generator) -> None:
    for i in range(len(order) - 1, 0, -1):
        j = int(rng.random() * (i + 1))
        order[i], order[j] = order[j], order[i]


@jitable
def _replay(
    task: Task,
    q: ValueFunction,
    w: np.ndarray,
    rng: Generator,
    data: Recording,
    order: np.ndarray,
    total: Trace,
    batch: int,
    shuffle: bool,
    gamma: float,
) -> None:
    x, x_next = task.buffers
    while task.unfinished():
        task.begin()
        if shuffle:
            _shuffle(order, rng)
        for first in range(0, len(order), batch):
            for row in order[first : first + batch]:
                task.pulse()
                target = data.rewards[row]
                if not data.terminated[row]:
                    q.encode(data.next_states[row], x_next)
                    target += gamma * q.value(w, x_next, 0)
                q.encode(data.states[row], x)
                total.add(q, w, x, 0, target - q.value(w, x, 0))
            total.spend(w, task.alpha() / batch, 0.0)  # a short last batch counts for less
        task.end_pass(len(order))


def replayed_td(
    source: Source,
    approximator: Approximator,
    *,
    alpha: StepSize,
    passes: int = 10,
    batch: int = 1,
    shuffle: bool = True,
    gamma: float = 1.0,
    policy: GivenPolicy = None,
    record_every: int | None = None,
    weights: ArrayLike | None = None,
    **options: Unpack[Gathering],
) -> Run:
    """Go through the steps `passes` times: w ← w + α · (the mean of δ ∇v̂(S) over each `batch`).

    `record_every`, and a schedule's `per="episode"`, count passes.
    """
    passes, batch = whole("passes", passes), whole("batch", batch)
    rng = np.random.default_rng(options.get("seed"))
    data = gather(source, policy, options | {"seed": rng})
    recording = Recording(data, approximator)
    settings = Options(episodes=passes, record_every=record_every, weights=weights, seed=rng)
    settings |= {"progress": options.get("progress"), "warn": options.get("warn", True)}
    training = Training(recording, approximator, "v", alpha, settings)
    training.task.expect(data.rewards)
    parts = recording, np.arange(len(data)), Trace(training.q), min(batch, len(data)), bool(shuffle)
    return replace(training.run(_replay, *parts, gamma=gamma), **vars(data.episodes()))
