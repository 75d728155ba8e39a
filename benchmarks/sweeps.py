"""Sweeps on one core and on two."""

from functools import partial

import gymnasium
import valuelab as vl
from joblib.externals.loky import get_reusable_executor

from benchmarks.learners import FAMILIES, FINITE, LEARNERS, mild
from benchmarks.measuring import at_least, at_most, best, duration, table, timed

CAR = vl.MountainCar(max_steps=None, right=0.5)
TILES, ENV = vl.TileCoding(CAR), gymnasium.make("MountainCar-v0")
BY_FUNCTION = vl.CustomFeatures(CAR, lambda s: [1, *s])
BOOK = partial(vl.sweep, vl.sarsa, CAR, TILES, epsilon=0.0, alpha=0.5 / 8, seed=0)
ON_GYMNASIUM = partial(vl.sweep, vl.sarsa, ENV, vl.TileCoding(ENV), alpha=0.5 / 8, seed=0)
FIGURE = "Figure 10.2: 3 × 100 runs of 500 episodes"
SWEEPS = {
    FIGURE: partial(BOOK, alpha=[0.1 / 8, 0.2 / 8, 0.5 / 8], episodes=500, runs=100),
    "100 runs of 50 episodes": partial(BOOK, episodes=50, runs=100),
    "1,000 runs of 50 episodes": partial(BOOK, episodes=50, runs=1000),
    "1,000 runs of 100 steps": partial(BOOK, steps=100, runs=1000, measure=lambda run: run.steps),
    "Features from a Python function: 20 runs of 20,000 steps": partial(
        vl.sweep, vl.sarsa, CAR, BY_FUNCTION, alpha=0.001, steps=20_000, runs=20, seed=0
    ),
    "gymnasium: 20 runs of 5,000 steps": partial(ON_GYMNASIUM, steps=5000, runs=20),
}


def _row(name, sweep):
    sweep(runs=4, workers=2)  # compiles, and starts any processes
    one, two = best(partial(sweep, workers=1), partial(sweep, workers=2), rounds=2)
    both = at_most(two, 2) if name == FIGURE else duration(two)
    return name, duration(one), both, at_least(one / two, 1.8)


def _learner_row(name):
    problem = FINITE.get(name, partial(vl.MountainCar, start_anywhere=True))()
    features = FAMILIES["Network" if name == "dqn" else "Fourier"](problem)
    learner = mild(name)
    [seconds] = best(partial(learner, problem, features, steps=20_000), rounds=2)
    steps = int(20_000 * 0.03 / seconds)
    sweep = partial(vl.sweep, learner, problem, features, steps=steps, runs=20, measure=_steps)
    return _row(f"`{name}`", sweep)


def _steps(run):
    return run.steps


def _overheads():
    one_step = partial(vl.sarsa, CAR, TILES, alpha=0.05, steps=1, seed=0)
    yield "A learner's call, with one step", duration(*best(one_step, number=200))
    run = one_step()
    yield "`run.policy(observation)`", duration(*best(partial(run.policy, [0, 0]), number=500))
    yield "A sweep, with two runs of one step", duration(*best(partial(BOOK, steps=1, runs=2)))
    get_reusable_executor().shutdown()
    starting = timed(partial(ON_GYMNASIUM, steps=1, runs=2, workers=2))[0]
    yield "The first sweep on gymnasium, which starts processes", duration(starting)


def report(only):
    table(
        "Wall time of Sarsa on mountain car. Targets: two cores are 1.8 times as fast as one, and "
        "Figure 10.2 takes at most 2 s.",
        ["Sweep", "One core", "Two cores", "Gain"],
        (_row(name, sweep) for name, sweep in SWEEPS.items() if only in name),
    )
    table(
        "Every learner: 20 runs of about 30 ms each, with Fourier features (`dqn`: a network).",
        ["Learner", "One core", "Two cores", "Gain"],
        (_learner_row(name) for name in LEARNERS if only in name),
    )
    if only in "fixed costs":
        table("Fixed costs.", ["Work", "Time"], _overheads())
