"""Many runs of a learner, over settings and seeds, on all cores."""

import copy
import itertools
from collections.abc import Callable, Mapping
from functools import partial
from numbers import Real
from typing import Any

import numpy as np

from valuelab import status
from valuelab.compiling import is_compilable
from valuelab.experiments.curves import Curve
from valuelab.experiments.workers import share_out
from valuelab.learners.run import Run
from valuelab.policies import Greedy
from valuelab.problems.copies import require_copyable
from valuelab.problems.protocol import actions
from valuelab.schedules import Schedule
from valuelab.validation import affordable, whole

Measure = str | Callable[[Run], Any]
_SYMBOLS = {"alpha": "α", "beta": "β", "epsilon": "ε", "gamma": "γ", "lam": "λ"}


def sweep(
    learner: Any,
    problem: Any,
    approximator: Any,
    *,
    runs: int = 30,
    seed: int | None = None,
    measure: Measure = "returns",
    workers: int | None = None,
    **settings: Any,
) -> list[Curve]:
    """Run every combination of the listed settings `runs` times, and return a curve for each.

    Any argument of the learner may be a list of values to compare, or a dict from labels to
    values; so may the learner itself. `measure` is "returns", "lengths", or a function from a run
    to a number or an array. Run i has the same seed in every combination, whatever `workers` is.
    """
    runs = whole("runs", runs)
    if not callable(measure) and measure not in ("returns", "lengths"):
        raise ValueError(
            f"measure is {measure!r}. Choose 'returns', 'lengths', or a function of a run."
        )
    given = {"learner": learner, "problem": problem, "approximator": approximator, **settings}
    axes = {name: axis for name, value in given.items() if (axis := _axis(name, value))}
    picks = [dict(zip(axes, pick, strict=True)) for pick in itertools.product(*axes.values())]
    varied = [{name: value for name, (_, value) in pick.items()} for pick in picks]
    calls = [given | changes for changes in varied]
    kept = sum(1 if callable(measure) else whole("episodes", c.get("episodes") or 1) for c in calls)
    affordable(runs * (2 * kept + 100), "This sweep's results", "Use fewer runs or episodes.")
    seeds = np.random.SeedSequence(seed).spawn(runs)
    for call in calls:
        actions(call["problem"])  # refuses what is no problem, before any worker starts
        if not is_compilable(call["problem"]):
            require_copyable(call["problem"])
    jobs: list = [partial(_one_run, call, seed, measure) for call in calls for seed in seeds]
    results = share_out(jobs, all(map(_frees_the_interpreter, calls)), workers)
    name = measure if isinstance(measure, str) else getattr(measure, "__name__", "")
    curves = []
    for index, (pick, changes, call) in enumerate(zip(picks, varied, calls, strict=True)):
        label = ", ".join(text for text, _ in pick.values()) or _name(learner)
        rows = [row for row in results[index * runs : (index + 1) * runs] if row is not None]
        values = _stack(rows)
        x, unit = _columns(values, call, callable(measure))
        curves.append(Curve(label, changes, values, runs - len(rows), name, x, unit))
    return curves


def _axis(name: str, value: Any) -> list[tuple[str, Any]]:
    """Return the labels and values that an argument lists, or nothing if it is a single value."""
    if isinstance(value, Mapping):
        axis = [(str(label), choice) for label, choice in value.items()]
    elif name in ("weights", "policy", "behaviour", "weighting"):  # a list is one of these
        return []
    elif isinstance(value, list | range) or (isinstance(value, np.ndarray) and value.ndim == 1):
        symbol = _SYMBOLS.get(name, name)
        axis = [(f"{symbol} = {v:.4g}" if isinstance(v, Real) else _name(v), v) for v in value]
    else:
        return []
    if not axis:
        raise ValueError(f"{name} lists no values. Give at least one.")
    return axis


def _name(thing: object) -> str:
    if isinstance(thing, str | Schedule):
        return str(thing)
    return getattr(thing, "__name__", type(thing).__name__)


def _frees_the_interpreter(call: dict) -> bool:
    """Tell whether a run can go on a thread. One that calls Python at each step needs a process."""
    approximator, functions = call["approximator"], ("alpha", "epsilon", "policy", "behaviour")
    if any(callable(v) and not isinstance(v, Schedule | Greedy) for v in map(call.get, functions)):
        return False
    q = approximator.value_function(1) if hasattr(approximator, "value_function") else None
    return is_compilable(call["problem"], q, callbacks=False) and call.get("compiled", True)


def _one_run(
    call: dict, seed: np.random.SeedSequence, measure: Measure, progress: status.Progress
) -> Any:
    settings: dict[str, Any] = call | {"seed": seed, "progress": progress, "warn": False}
    learner, problem, approximator = map(settings.pop, ("learner", "problem", "approximator"))
    if not is_compilable(problem):  # it may keep a state, which runs must not share
        problem = copy.deepcopy(problem)
    run = learner(problem, approximator, **settings)
    if run.diverged:
        return None
    return np.array(measure(run) if callable(measure) else getattr(run, measure), dtype=float)


def _stack(rows: list[np.ndarray]) -> np.ndarray:
    """Stack the runs. On a budget of steps they differ in length: keep what all of them reached."""
    if rows and rows[0].ndim:
        shortest = min(map(len, rows))
        rows = [row[:shortest] for row in rows]
    return np.array(rows)


def _columns(values: np.ndarray, call: dict, custom: bool) -> tuple[np.ndarray, str]:
    count, every = values.shape[1] if values.ndim > 1 else 0, call.get("record_every")
    if custom and every:
        return np.arange(count) * every, "step" if call.get("steps") else "episode"
    return np.arange(1, count + 1), "episode"
