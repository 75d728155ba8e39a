"""Each approximator: called once, trained by Sarsa, fitted to a batch, and queried."""

from functools import partial

import numpy as np
import valuelab as vl

from benchmarks.measuring import CPU, at_most, best, duration, growth, table, times

CAR = vl.MountainCar(start_anywhere=True)
MODELS = {
    "Table": vl.Table(CAR, bins=20),
    "Aggregation": vl.Aggregation(CAR, 10),
    "TileCoding": vl.TileCoding(CAR),
    "HashedTiles": vl.HashedTiles(CAR, size=512),
    "Polynomial": vl.Polynomial(CAR),
    "Fourier": vl.Fourier(CAR),
    "RadialBasis": vl.RadialBasis(CAR),
    "CustomFeatures": vl.CustomFeatures(CAR, lambda s: [1.0, s[0], s[1]]),
    "Network": vl.Network(CAR),
    "Memory, k = 5": vl.Memory(CAR, k=5),
    "Memory, kernel": vl.Memory(CAR, bandwidth=0.1),
    "Memory, local plane": vl.Memory(CAR, k=20, local="linear"),
    **{
        f"Memory of 200, {rule}": vl.Memory(CAR, capacity=200, evict=rule)
        for rule in ("oldest", "reservoir", "merge")
    },
    "Tree": vl.Tree(CAR),
    "Tree, forest of 10": vl.Tree(CAR, trees=10),
}


def _examples(count):
    space, rng = CAR.observation_space, np.random.default_rng(count)
    states = rng.uniform(space.low, space.high, (count, 2))
    return states, np.sin(3 * states[:, 0]) + 10 * states[:, 1]


def _row(name, model):
    queries, call, step = _examples(1001)[0][1:], "–", "–"
    if isinstance(model, vl.Features):
        call = duration(*best(partial(model, queries[0]), clock=CPU, number=500))
    if hasattr(model, "value_function"):
        learn = partial(vl.sarsa, CAR, model, alpha=1e-3, gamma=0.99, steps=20_000, seed=0)
        step = duration(best(learn, clock=CPU, rounds=2)[0] / 20_000)

    def fit(examples):
        return model.fit(*examples).predict(queries)

    def iterate(states):
        return vl.fitted_q_iteration(CAR, model, gamma=0.9, iterations=3, states=states, seed=0)

    fit(_examples(300))
    iterate(100)
    fits = best(*(partial(fit, _examples(n)) for n in (1000, 10_000)), clock=CPU, rounds=2)
    iterations = best(partial(iterate, 200), partial(iterate, 2000), clock=CPU, rounds=2)
    return name, call, step, growth(*fits), growth(*iterations)


def _search():
    queries = _examples(1001)[0][1:]
    memories = [vl.Memory(CAR, k=5).fit(*_examples(count)) for count in (1000, 100_000)]
    few, many = best(*(partial(m.predict, queries) for m in memories), clock=CPU, number=20)
    yield "1,000 queries, k = 5", duration(few), duration(many), at_most(many / few, 5, times)


def report(only):
    table(
        "CPU time on mountain car, and the factor for ten times the examples or states.",
        [
            *("Approximator", "x(s), once", "A Sarsa step", "Fit 1,000, predict 1,000"),
            "Fitted Q: 200 states, 3 iterations",
        ],
        (_row(name, model) for name, model in MODELS.items() if only in name),
    )
    if only in "Memory":
        header = ["Work", "1,000 points", "100,000 points", "Ratio"]
        table("Searching a memory. The target is a ratio of at most 5.", header, _search())
