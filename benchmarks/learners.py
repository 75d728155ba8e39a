"""Every learner with every family of approximator that it accepts."""

import inspect
import re
from functools import partial
from pathlib import Path

import joblib
import valuelab as vl

from benchmarks.measuring import CPU, at_most, best, duration, growth, table, times

PUBLIC = Path(vl.__file__).with_suffix(".pyi").read_text(encoding="utf-8")
LEARNERS = sorted(
    set(re.findall(r"from \.learners\.\w+ import ([a-z]\w+)", PUBLIC)) - {"collect", "evaluate"}
)
FAMILIES = {
    "Table": lambda problem: vl.Table(problem, bins=20),
    "Tiles": lambda problem: vl.TileCoding(problem, tilings=8, tiles=4),
    "Fourier": lambda problem: vl.Fourier(problem, order=3),
    "Network": lambda problem: vl.Network(problem, (32,)),
}
LEAST_SQUARES = {"least_squares_mc", "lstd", "recursive_lstd", "lspi"}
LINEAR_ONLY = LEAST_SQUARES | {"true_online_td", "tdc", "gtd2"}
FINITE = {  # these need a model, or a problem that never ends; the rest drive the car
    "semi_gradient_dp": partial(vl.RandomWalk, states=20, jump=2),
    "differential_td": vl.AccessControl,
    "differential_sarsa": vl.AccessControl,
}
STEPS = 2000


def mild(name):
    """Return the learner, with settings under which it does not diverge."""
    usual = {"alpha": 1e-5, "beta": 1e-3, "gamma": 0.99, "iterations": 2, "passes": 1}
    usual |= {"warm_up": 64}
    accepted = inspect.signature(learner := getattr(vl, name)).parameters
    return partial(learner, **{key: value for key, value in usual.items() if key in accepted})


def ready(name, problem, approximator):
    """Return a run that needs only its number of steps."""
    learner = mild(name)

    def learn(steps):
        run = learner(problem, approximator, steps=steps, seed=0)
        assert not run.diverged, f"{name} stopped early"

    return learn


def _job(name, family):
    if name in LINEAR_ONLY if family == "Network" else name == "dqn":
        return None
    if name not in FINITE:
        car = vl.MountainCar(start_anywhere=True)
        return ready(name, car, FAMILIES[family](car))
    problem = FINITE[name]()
    return ready(name, problem, (vl.Table if family == "Table" else FAMILIES[family])(problem))


def _compile(names, family):
    for name in names:
        if learn := _job(name, family):
            learn(100)


def _cell(name, family):
    if not (learn := _job(name, family)):
        return "–"
    learn(100)
    return growth(*best(partial(learn, STEPS), partial(learn, 10 * STEPS), clock=CPU, rounds=2))


def _cost_of_weights(name, steps=100_000):
    """Keep the tiles' size and widen the box that they cover, so that only the weights grow."""
    car = vl.MountainCar()
    low, high = car.observation_space.low, car.observation_space.high
    boxes = [vl.TileCoding(car, 8, 8 * k, low=low, high=low + k * (high - low)) for k in (1, 10)]
    few, many = best(*(partial(ready(name, car, x), steps) for x in boxes), clock=CPU)
    return f"`{name}`", duration(few / steps), duration(many / steps), times(many / few)


def _random_walk():
    walk = vl.RandomWalk(states=1000, jump=100)
    learn = partial(vl.semi_gradient_td, walk, vl.Aggregation(walk, 10), alpha=2e-4, seed=0)
    fast, plain = best(
        partial(learn, episodes=100_000), partial(learn, episodes=100, compiled=False), clock=CPU
    )
    yield "100,000 TD episodes with aggregation", at_most(fast, 0.15), "about 0.15 s"
    yield "The same in the interpreter, from 100 episodes", duration(1000 * plain), ""

    def solve(states):
        walk = vl.RandomWalk(states=states, jump=100)
        return vl.exact.td_fixed_point(walk, vl.Aggregation(walk, 10), gamma=1.0)

    small, large = best(partial(solve, 1000), partial(solve, 10_000), rounds=2)
    yield "The exact TD fixed point, 1,000 states", duration(small), ""
    yield "The exact TD fixed point, 10,000 states", at_most(large, 1), "about 1 s"


def report(only):
    names = [name for name in LEARNERS if only in name]
    joblib.Parallel(-1)(joblib.delayed(_compile)(names, family) for family in reversed(FAMILIES))
    table(
        f"CPU time for {STEPS:,} steps, set-up included, and the factor for ten times as many.",
        ["Learner", *FAMILIES],
        ([f"`{name}`", *(_cell(name, family) for family in FAMILIES)] for name in names),
    )
    sparse = "semi_gradient_td", "td_lambda", "true_online_td", "tdc"
    table(
        "A step should cost by its active features, and not by the number of weights.",
        ["Learner", "648 weights", "52,488 weights", "Ratio"],
        (_cost_of_weights(name) for name in sparse if only in name),
    )
    if only in "random walk":
        table("The random walk.", ["Work", "Time", "Target"], _random_walk())
