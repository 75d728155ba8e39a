"""The explorers of notebook 09: least squares and replay."""

import functools
import timeit
from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.axes import Axes

import valuelab as vl
from valuelab.explorers.controls import Choice, Slider, Switch
from valuelab.explorers.frame import Explorer
from valuelab.plots import COLOURS, EXACT, GREY, band, batch

_EPISODES, _RUNS = np.array([1, 3, 10, 30, 100, 300, 1000]), 10
_PASSES = [1, 2, 3, 5, 10, 20, 30, 50, 100, 200, 300, 500, 1000]
_ITERATIONS = 10


class Costs(Explorer):
    name = "samples or seconds"
    question = "Which learns sooner, TD or LSTD: counted in samples, and counted in time?"
    alt = (
        "Against episodes, LSTD's error starts higher but falls sooner than TD's. Against time, "
        "LSTD's curve shifts to the right, because each of its steps costs more."
    )
    controls = {
        "groups": Slider("d, weights", [10, 20, 50, 100, 200], 100),
        "alpha": Slider("α, TD's step size", [0.01, 0.03, 0.1, 0.2, 0.4, 0.8], 0.2),
        "price": Slider(
            "time to get one step", {"none": 0, "1 µs": 1e-6, "10 µs": 1e-5, "1 ms": 1e-3}
        ),
    }
    presets = {
        "Few features": {"groups": 10, "alpha": 0.01},
        "Many features": {"groups": 200, "alpha": 0.4},
        "Costly samples": {"groups": 200, "alpha": 0.4, "price": 1e-3},
    }

    def setup(self) -> None:
        self.samples, self.time = self.figure.subplots(1, 2, sharey=True)
        self.samples.set(xlabel="episodes", ylabel="√VE", ylim=(0, 1.2), title="By samples")
        self.time.set_xlabel("time to get the steps and learn from them")
        _log_x(self.samples, {1: "1", 10: "10", 100: "100", 1000: "1,000"})
        _log_x(self.time, {1e-6: "1 µs", 1e-4: "100 µs", 1e-2: "10 ms", 1: "1 s", 100: "100 s"})
        self.time.set_xlim(2e-7, 300)
        self.walk = vl.RandomWalk(states=1000, jump=100)
        self.steps = _EPISODES * vl.exact.episode_length(self.walk)
        self.seeds = np.random.SeedSequence(self.seed).generate_state(_RUNS).tolist()
        self.solved: dict[int, tuple] = {}

    def draw(self, groups: int, alpha: float, price: float) -> None:
        parts = self.walk, vl.Aggregation(self.walk, groups)
        td = functools.partial(vl.semi_gradient_td, *parts, alpha=alpha)
        if groups not in self.solved:  # the batch form has the same weights, and is quicker to ask
            lstd = functools.partial(vl.lstd, *parts, ridge=1e-3)
            found = [[lstd(episodes=n, seed=s).weights for n in _EPISODES] for s in self.seeds]
            recursive = functools.partial(vl.recursive_lstd, *parts)
            costs = _step_time(td, 40_000), _step_time(recursive, 60_000 // groups)
            self.solved[groups] = found, costs
        found, costs = self.solved[groups]
        nudged = [
            td(episodes=1000, record_every=1, seed=s).snapshots[_EPISODES] for s in self.seeds
        ]
        for label, runs, cost in zip(["TD", "LSTD"], [nudged, found], costs, strict=True):
            errors = [vl.exact.rms_error(*parts, weights) for weights in runs]
            band(self.samples, _EPISODES, errors, label)
            band(self.time, self.steps * (cost + price), errors, label)
        floor = vl.exact.rms_error(*parts, vl.exact.td_fixed_point(*parts))
        for ax in (self.samples, self.time):
            ax.axhline(floor, label="TD fixed point", **EXACT)
        self.samples.legend(title=f"mean of {_RUNS} runs, 95% interval", loc="upper right")
        self.time.set_title(
            f"By time: a recursive LSTD step costs {costs[1] / costs[0]:.0f} of TD's"
        )


def _step_time(learner: Callable, steps: int) -> float:
    """Return the seconds that one step takes, leaving out what it costs to start a run."""
    start, whole = (
        min(timeit.repeat(functools.partial(learner, steps=n, seed=0), number=1, repeat=9))
        for n in (1, steps)
    )
    return max(whole - start, whole / 2) / steps  # a pause during `start` must not make it zero


def _log_x(ax: Axes, ticks: dict[float, str]) -> None:
    ax.set(xscale="log", xlim=(min(ticks), max(ticks)))
    ax.set_xticks(list(ticks), list(ticks.values()))
    ax.minorticks_off()


class Passes(Explorer):
    name = "replay passes"
    question = "Where does TD go when it sees the same steps again and again?"
    alt = (
        "After five passes, the replayed values are part of the way to LSTD's. Over 1,000 passes "
        "their distance from LSTD keeps falling, while their distance from the truth levels off."
    )
    controls = {
        "passes": Slider("passes made", _PASSES, 5, play=True),
        "episodes": Slider("episodes stored", [2, 5, 10, 30, 100], 5),
        "alpha": Slider("α, step size", [0.01, 0.03, 0.1, 0.3, 1], 0.1),
        "size": Slider("B, mini-batch", [1, 2, 4, 8, 16]),
        "falling": Switch("α falls to 0", True),
    }
    presets = {
        "Used once": {"passes": 1},
        "Used up": {"passes": 1000},
        "More data": {"episodes": 100, "passes": 1000},
        "Restless": {"alpha": 1, "falling": False, "passes": 1000},
    }

    def setup(self) -> None:
        self.values, self.gaps = self.figure.subplots(1, 2, width_ratios=[1, 1.2])
        self.values.set_ylim(-36, 3)
        self.gaps.set(xlabel="passes", ylabel="root mean squared difference", yscale="log")
        self.gaps.set(ylim=(1e-4, 30), title="Replayed TD's distance, in one run")
        self.gaps.yaxis.set_major_formatter("{x:g}")
        _log_x(self.gaps, {1: "1", 10: "10", 100: "100", 1000: "1,000"})
        self.chain = vl.BoyanChain()
        self.features = vl.CustomFeatures(self.chain, self.chain.features)

    def draw(self, passes: int, episodes: int, alpha: float, size: int, falling: bool) -> None:
        chain, data = self.chain, vl.collect(self.chain, episodes=episodes, seed=self.seed)
        step = vl.Ramp(alpha, 0, over=1000, per="episode") if falling else alpha
        settings: dict[str, Any] = {"passes": 1000, "record_every": 1, "seed": self.seed}
        path = vl.replayed_td(data, self.features, alpha=step, batch=size, **settings).snapshots
        solved = vl.lstd(data, self.features).weights
        batch.values(self.values, chain, solved, "LSTD", zorder=3, **EXACT)
        replayed = COLOURS["replayed TD"]
        batch.values(self.values, chain, path[passes], "replayed TD", color=replayed, linewidth=4)
        batch.truth(self.values, chain, f"After pass {passes:,} over {len(data)} steps", color=GREY)
        mu = vl.exact.on_policy_distribution(chain)
        shown = np.unique(np.geomspace(1, 1000, 200).round()).astype(int)
        learned = path[shown] @ chain.features.T
        for label, aim, colour in [
            ("from the true values", vl.exact.values(chain), GREY),
            ("from LSTD", chain.features @ solved, replayed),
        ]:
            gap = np.sqrt((learned - aim) ** 2 @ mu).clip(1.1e-4)
            self.gaps.plot(shown, gap, color=colour, label=label)
        floor = vl.exact.rms_error(chain, self.features, solved)
        self.gaps.axhline(floor, label="LSTD from the true values", **EXACT)
        self.gaps.axvline(passes, 0.28, color=GREY, linewidth=1, clip_on=False)
        self.gaps.legend(loc="lower left")


class Iterations(Explorer):
    name = "lspi iterations"
    question = "How does LSPI find a policy in a fixed log, and when does it fail?"
    alt = (
        "Rows of arrows on a 20-state chain: all point left at first, and after three iterations "
        "many point to the nearer end. Beside them, q̂ roughly follows one policy's values."
    )
    controls = {
        "iteration": Slider("iteration", range(1, _ITERATIONS + 1), 3, play=True),
        "steps": Slider("steps in the log", [100, 300, 1000, 5000, 20_000], 5000),
        "degree": Slider("polynomial's degree", [1, 2, 4, 6], 4),
        "right": Choice("the walker chose", {"at random": 0.5, "mostly right": 0.8}),
        "log": Choice("log number", range(1, 7)),
    }
    presets = {
        "The end": {"iteration": _ITERATIONS},
        "One-sided log": {"right": 0.8, "iteration": _ITERATIONS},
        "Straight lines": {"degree": 1, "iteration": _ITERATIONS},
        "Short log": {"steps": 300, "iteration": _ITERATIONS},
    }
    size = (10.5, 3.7)

    def setup(self) -> None:
        self.arrows, self.values = self.figure.subplots(1, 2, width_ratios=[1.15, 1])
        self.walk = vl.ChainWalk(20)
        self.best = vl.exact.optimal_policy(self.walk, gamma=0.9)

    def draw(self, iteration: int, steps: int, degree: int, right: float, log: int) -> None:
        walk, s = self.walk, self.walk.observations
        powers = np.vander(np.linspace(-1, 1, len(s)), degree + 1)
        data = vl.collect(walk, [1 - right, right], steps=steps, seed=10 * self.seed + log)
        run = vl.lspi(data, vl.CustomFeatures(walk, powers), gamma=0.9, iterations=iteration)
        q = powers @ run.snapshots.transpose(0, 2, 1)
        greedy = q.argmax(axis=-1)
        batch.policies(self.arrows, walk, greedy)
        state = "Settled" if run.converged else "Still changing"
        self.arrows.set(
            title=f"{state}: best action in {(greedy[-1] == self.best).sum()} of 20 states",
            ylim=(_ITERATIONS + 0.5, -1.6),
            yticks=range(0, _ITERATIONS + 1, 2),
        )
        batch.action_values(self.values, walk, q[-1], greedy[-2])
        unseen = np.setdiff1d(s, data.states)
        self.values.bar(unseen, 24, 1, -6, color=GREY, alpha=0.15)
        shading = "; grey: not in the log" if len(unseen) else ""
        self.values.set(title=f"q̂ for row {len(q) - 2}'s policy{shading}", xlim=(0.5, 20.5))
        self.values.set(ylim=(-5, 14), yticks=[-5, 0, 5, 10])
