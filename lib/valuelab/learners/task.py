"""A problem as a learner meets it: with a budget, a time limit, and someone keeping count."""

import threading
import time
from collections.abc import Callable
from typing import TypedDict

import numpy as np

from valuelab import compiling, status
from valuelab.compiling import Callback, call_python, compilable
from valuelab.problems.adapter import Adapter, adapt
from valuelab.problems.protocol import AnyProblem, Outcome, Problem, State
from valuelab.schedules import Schedule
from valuelab.validation import affordable, whole

Seed = int | np.random.SeedSequence | np.random.Generator | None

MAX_STEPS = 100_000  # in an episode, unless the problem or the caller sets a limit
BLOW_UP = 1e12  # weights this many times the largest reward or first weight have diverged
_NEVER = 2**62
_COUNTS = (
    "steps updates begun episodes length last_step logged snapshots next_scan until_report diverged"
)
_TALLY = np.dtype([(n, np.int64) for n in _COUNTS.split()] + [("earned", float), ("scale", float)])


class Budget(TypedDict, total=False):
    """How long to run, and how. Give either `episodes` or `steps`."""

    episodes: int | None
    steps: int | None
    max_steps: int | None  # truncates episodes
    record_every: int | None  # keeps the weights every so many episodes, or steps
    progress: status.Progress | None  # replaces the progress bar; raising in it stops the run
    compiled: bool  # False runs the learner in the interpreter, where a debugger can follow it


@compilable
class Task:
    """Owns the budget, snapshots, divergence, progress and interruption, for every learner."""

    problem: Problem
    schedule: Schedule
    w: np.ndarray
    episodes: int
    max_steps: int
    record_every: int
    tally: np.void
    log: np.ndarray  # the return and length of the latest episodes; a report empties it when full
    snapshots: np.ndarray
    report: Callback
    buffers: tuple  # room for two encoded states

    def __init__(
        self,
        problem: AnyProblem,
        rng: np.random.Generator,
        budget: Budget,
        w: np.ndarray | None = None,
        schedule: Schedule | None = None,
    ) -> None:
        if unknown := budget.keys() - Budget.__annotations__.keys():
            raise TypeError(
                f"There is no setting called {min(unknown)!r} here. Check its spelling."
            )
        names = "episodes", "steps", "max_steps", "record_every"
        given = {n: whole(n, budget.get(n)) for n in names if budget.get(n) is not None}
        if ("episodes" in given) == ("steps" in given):
            raise ValueError("Say how long to run: give either episodes= or steps=, not both.")
        self.problem, self.budget, self.buffers = adapt(problem, rng), budget, ()
        self.w, self.schedule = np.zeros(0) if w is None else w, schedule or Schedule(1.0)
        self.episodes, self.steps = given.get("episodes", _NEVER), given.get("steps", _NEVER)
        self.max_steps = min(self.steps + 1, _time_limit(problem, given))
        self.record_every = given.get("record_every", _NEVER)
        kept = min(self.episodes, self.steps) // self.record_every + ("record_every" in given)
        affordable(kept * len(self.w), "This many snapshots", "Raise record_every.")
        self.snapshots = np.empty((kept, len(self.w)))
        self.log, self.logs = np.empty((4096, 2)), list[np.ndarray]()
        self.tally = compiling.apart(np.zeros(1, _TALLY))[0]
        self.tally["last_step"], self.tally["scale"] = self.steps, np.abs(self.w).max(initial=1)
        # Only the main thread can be interrupted. A sweep's threads lose more by early reports,
        # each of which waits for the interpreter, than by one that comes late.
        self.interval = 1 if threading.current_thread() is threading.main_thread() else 20_000
        self.tally["until_report"], self.reported = self.interval - 1, time.monotonic()

    def unfinished(self) -> bool:
        """Is there budget for another episode?"""
        self._watch()
        tally = self.tally
        return tally["episodes"] < self.episodes and tally["steps"] < tally["last_step"]

    def reset(self, rng: np.random.Generator) -> State:
        self.begin()
        return self.problem.reset(rng)

    def begin(self) -> None:
        """Begin an episode, or a pass over a model or over stored steps, which counts as one."""
        self.tally["length"], self.tally["earned"] = 0, 0.0
        self.tally["begun"] += 1

    def end_pass(self, steps: int) -> None:
        """Count a pass as so many steps, and look for divergence before the next."""
        self.tally["episodes"] += 1
        self.tally["steps"] += steps
        self.tally["next_scan"] = self.tally["steps"]

    def expect(self, rewards: np.ndarray) -> None:
        """Judge divergence against these rewards too, since a pass does not `step` through them."""
        self.tally["scale"] = np.abs(rewards).max(initial=self.tally["scale"])

    def step(self, state: State, action: int, rng: np.random.Generator) -> Outcome:
        """Take a step. The time limit, the end of the budget and divergence all truncate."""
        self._watch()
        self.pulse()
        state, reward, terminated, truncated = self.problem.step(state, action, rng)
        tally = self.tally
        tally["steps"] += 1
        tally["length"] += 1
        tally["earned"] += reward
        tally["scale"] = max(tally["scale"], abs(reward))
        truncated = truncated or tally["length"] >= self.max_steps
        if terminated or truncated:
            self.log[tally["logged"], 0] = tally["earned"]
            self.log[tally["logged"], 1] = tally["length"]
            tally["episodes"] += 1
            tally["logged"] += 1
            if tally["logged"] == len(self.log):
                tally["until_report"] = 0
        return state, reward, terminated, truncated or tally["steps"] >= tally["last_step"]

    def alpha(self) -> float:
        """Return the step size for one update."""
        self.pulse()
        tally = self.tally
        t = tally["begun"] - 1 if self.schedule.per_episode else tally["updates"]
        tally["updates"] += 1
        return self.schedule.at(t)

    def stop(self) -> None:
        """End the run early."""
        self.tally["last_step"] = 0

    def pulse(self, work: int = 1) -> None:
        """Count pieces of work, and now and then let Python show progress or be interrupted."""
        self.tally["until_report"] -= work
        if self.tally["until_report"] < 0:
            self.tally["until_report"] = call_python(self.report, 0)

    def _watch(self) -> None:
        tally, w = self.tally, self.w
        now = tally["steps"] if self.episodes == _NEVER else tally["episodes"]
        if (
            tally["snapshots"] < len(self.snapshots)
            and now >= tally["snapshots"] * self.record_every
        ):
            for i in range(len(w)):
                self.snapshots[tally["snapshots"], i] = w[i]
            tally["snapshots"] += 1
        if tally["steps"] >= tally["next_scan"]:  # so seldom that it costs one weight a step
            tally["next_scan"] += max(len(w), 32)
            for i in range(len(w)):
                if not abs(w[i]) < BLOW_UP * tally["scale"]:
                    tally["diverged"], tally["last_step"] = 1, 0

    def _report(self, _: int) -> float:
        tally = self.tally
        if tally["logged"] == len(self.log):
            self.logs.append(self.log.copy())
            tally["logged"] = 0
        self.progress(max(int(tally["episodes"]) / self.episodes, int(tally["steps"]) / self.steps))
        elapsed, self.reported = time.monotonic() - self.reported, time.monotonic()
        self.interval = int(self.interval * min(8, 0.03 / (elapsed + 1e-9))) + 1  # aims at 30 ms
        self.interval = min(self.interval, 200_000)
        return self.interval

    report = property(lambda self: self._report)  # type: ignore[assignment]

    def perform(self, loop: Callable, *arguments: object) -> tuple[np.ndarray, np.ndarray]:
        """Run `loop(task, *arguments)`, and return each finished episode's return and length."""
        with status.working("Running") as bar, np.errstate(over="ignore", invalid="ignore"):
            self.progress = self.budget.get("progress") or bar
            if self.budget.get("compiled", True):
                compiling.run(loop, self, *arguments, keep_gil=isinstance(self.problem, Adapter))
            else:
                loop(self, *arguments)
        if not np.abs(self.w).max(initial=0) < BLOW_UP * self.tally["scale"]:
            self.tally["diverged"] = 1
        returns, lengths = np.concatenate([*self.logs, self.log[: self.tally["logged"]]]).T
        return returns.copy(), lengths.astype(np.int64)


def _time_limit(problem: AnyProblem, given: dict[str, int]) -> int:
    own = getattr(problem, "max_steps", None) if not hasattr(problem, "spec") else None
    limits = [limit for limit in (own, given.get("max_steps")) if limit]
    endless = getattr(problem, "continuing", False) and "steps" in given
    wrapped = getattr(getattr(problem, "spec", None), "max_episode_steps", None) or 0
    return min(limits, default=_NEVER if endless else max(MAX_STEPS, wrapped))
