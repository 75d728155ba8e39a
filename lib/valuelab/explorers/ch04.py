"""The explorers of notebook 04: descent, its noise, and gradient Monte Carlo."""

from collections.abc import Iterable
from itertools import repeat
from typing import Any

import numpy as np
from matplotlib.axis import Axis

import valuelab as vl
from valuelab.explorers.controls import Choice, Slider, Switch
from valuelab.explorers.frame import Explorer
from valuelab.plots import EXACT, GREY, ORANGE, band, shades
from valuelab.plots.bowl import bowl


class Bowl(Explorer):
    name = "error bowl"
    question = "What do we lose by looking at a few states, or one, in place of all?"
    alt = (
        "Three paths run down a long valley to the best weights: gradient descent smoothly, a "
        "mini-batch close beside it, and SGD with a jitter. Their errors fall together."
    )
    controls = {
        "alpha": Slider("α, step size", [0.03, 0.1, 0.2, 0.5, 0.8, 1.2, 1.5, 1.62], 0.5),
        "batch": Slider("B, states in a mini-batch", [2, 4, 16, 64, 256], 16),
        "noisy": Choice("targets", {"true values": False, "returns, ±1": True}),
        "centred": Choice("features", {"(1, scaled)": False, "(1, 2 × scaled − 1)": True}),
    }
    presets = {
        "Noisy labels": {"noisy": True},
        "Rounder bowl": {"centred": True},
        "Near the limit": {"alpha": 1.5},
    }
    steps = 400

    def setup(self) -> None:
        self.map, self.curve = self.figure.subplots(1, 2, width_ratios=[1, 1.3])
        self.curve.set(xlabel="step", ylabel="√VE", yscale="log", xlim=(0, self.steps))
        self.curve.set_ylim(0.0005, 2000)
        _plain_numbers(self.curve.yaxis)
        self.walk = vl.RandomWalk()
        self.v, self.mu = vl.exact.values(self.walk), vl.exact.on_policy_distribution(self.walk)

    def draw(self, alpha: float, batch: int, noisy: bool, centred: bool) -> None:
        scaled, rng = np.linspace(0, 1, 1000), np.random.default_rng(self.seed)
        X = np.column_stack([np.ones(1000), 2 * scaled - 1 if centred else scaled])
        bowl(self.map, self.walk, X)
        sizes = {"SGD": 1, f"batch of {batch}": batch}
        for (label, size), colour in zip(sizes.items(), shades(3)[:2], strict=True):
            drawn = rng.choice(1000, (self.steps, size), p=self.mu)
            targets = self.v[drawn]
            if noisy:
                targets = np.where(rng.uniform(-1, 1, drawn.shape) < targets, 1.0, -1.0)
            path = _descend(alpha, zip(X[drawn], targets, repeat(1 / size)))
            self._show(X, path, label=label, color=colour, linewidth=1)
        path = _descend(alpha, repeat((X, self.v, self.mu), self.steps))
        self._show(X, path, label="GD", color="black", linewidth=1.3)
        least = vl.exact.rms_error(self.walk, X, vl.exact.best_weights(self.walk, X))
        self.curve.axhline(least, label="best fit", **EXACT)
        self.curve.legend(ncols=2, loc="upper right")
        flat, steep = np.linalg.eigvalsh(X.T * self.mu @ X)
        self.map.set_title(f"κ = {flat:.2f} and {steep:.2f}")
        verdict = "converges" if alpha < 2 / steep else "diverges"
        self.curve.set_title(f"One run each. GD {verdict}: its limit is α = {2 / steep:.2f}")

    def _show(self, X: np.ndarray, path: np.ndarray, **style: Any) -> None:
        self.map.plot(*path[np.abs(path).max(axis=1) < 20].T, **style)
        self.curve.plot(vl.exact.rms_error(self.walk, X, path), **style)


def _descend(alpha: float, batches: Iterable[tuple]) -> np.ndarray:
    """Step once for each batch of features, targets and the states' shares in the step."""
    path = [np.array([1.0, 0.0])]
    for xs, targets, shares in batches:
        path.append(path[-1] + alpha * (shares * (targets - xs @ path[-1])) @ xs)
    return np.array(path)


class NoiseFloor(Explorer):
    name = "noise floor"
    question = "When should the step size shrink, and when should it stay?"
    alt = (
        "One weight chases a fixed value through noise. With a constant step size it keeps "
        "jittering, and its error levels off. With a schedule its error keeps falling."
    )
    controls = {
        "alpha": Slider("α, first step size", [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1], 0.2),
        "power": Slider("power of the schedule", [0.25, 0.5, 0.75, 1, 1.5, 2], 1),
        "drift": Slider("drift of w* in a step", [0, 0.005, 0.01, 0.02, 0.05, 0.1]),
    }
    presets = {
        "Drifting target": {"drift": 0.05},
        "Stops too soon": {"power": 2, "alpha": 0.1},
        "Slow decay": {"power": 0.5},
    }
    steps, runs, start = 2000, 100, -2.0

    def setup(self) -> None:
        self.run, self.curve = self.figure.subplots(1, 2)
        self.run.set(xlabel="step", ylabel="w", title="One run, with noise of variance 1")
        self.curve.set(xscale="log", yscale="log", xlim=(1, self.steps), ylim=(1e-4, 30))
        self.curve.set(xlabel="step", ylabel="mean squared gap")
        self.curve.set_title(f"Mean of {self.runs} runs, 95% interval")
        _plain_numbers(self.run.xaxis, self.curve.xaxis, self.curve.yaxis)
        rng = np.random.default_rng(self.seed)
        self.noise, moves = rng.normal(size=(2, self.steps + 1, self.runs))
        self.wander = moves.cumsum(axis=0) - moves[0]

    def draw(self, alpha: float, power: float, drift: float) -> None:
        decay, best = vl.Decay(alpha, over=10, power=power), drift * self.wander
        sizes = np.array([[alpha, decay(t)] for t in range(self.steps)])
        w = np.full((self.steps + 1, 2, self.runs), self.start)
        exact, targets = np.full((self.steps + 1, 2), self.start**2), best + self.noise
        for t, size in enumerate(sizes):
            w[t + 1] = w[t] + size[:, None] * (targets[t] - w[t])
            exact[t + 1] = (1 - size) ** 2 * exact[t] + size**2 + drift**2
        shown = np.unique(np.geomspace(1, self.steps, 120).astype(int))
        for k, label in enumerate(["constant", "schedule"]):
            colour = shades(4)[k]
            self.run.plot(w[:, k, 0], color=colour, linewidth=0.7 + k)
            band(self.curve, shown, ((w[shown, k] - best[shown]) ** 2).T, label, color=colour)
            self.curve.plot(shown, exact[shown, k], label="exact" if k else None, **EXACT)
        self.run.plot(best[:, 0], label="best fit, w*", **EXACT)
        reach = max(2.5, np.ceil(np.abs(w[:, :, 0]).max()), np.ceil(np.abs(best[:, 0]).max()))
        self.run.set(ylim=(-reach, 1.3 * reach), yticks=[-int(reach), 0, int(reach)])
        self.run.legend(loc="upper right")
        self.curve.legend(loc="lower left")


class Live(Explorer):
    name = "monte carlo live"
    question = "What is holding this learner up: its features, time, or noise?"
    alt = (
        "A staircase of ten learned values lies near the best fit. Beside it, the error falls "
        "with the episodes until it hovers just above the least that these features allow."
    )
    controls = {
        "kind": Choice("features", ["10 groups", "table", "polynomials", "cosines", "8 tilings"]),
        "falling": Switch("α falls, as 1 / (1 + episode / 100)"),
        "step": Slider("α × mean ‖x‖², step size", [0.0001, 0.0003, 0.001, 0.003, 0.01], 0.0003),
        "episodes": Slider("episodes", range(0, 5001, 100), 5000, play=True),
    }
    presets = {
        "A table": {"kind": "table"},
        "Polynomials": {"kind": "polynomials"},
        "Too bold": {"kind": "cosines", "step": 0.01},
        "Early days": {"episodes": 300},
    }

    def setup(self) -> None:
        self.values, self.curve = self.figure.subplots(1, 2)
        self.values.set(xlabel="state", ylabel="value", ylim=(-1.5, 1.9))
        self.curve.set(xlabel="episode", ylabel="√VE", xlim=(0, 5100), ylim=(-0.02, 1))
        _plain_numbers(self.values.xaxis, self.curve.xaxis)
        self.walk = walk = vl.RandomWalk()
        self.values.plot(walk.observations, vl.exact.values(walk), color=GREY, label="true values")
        kinds: dict[str, vl.Features] = {
            "10 groups": vl.Aggregation(walk, 10),
            "table": vl.Aggregation(walk, 1000),
            "polynomials": vl.Polynomial(walk, 5),
            "cosines": vl.Fourier(walk, 5),
            "8 tilings": vl.TileCoding(walk, 8, 5),
        }
        self.kinds = {name: (f, f(walk.observations)) for name, f in kinds.items()}
        self.fits = {name: vl.exact.best_weights(walk, f) for name, f in kinds.items()}
        self.trained: tuple | None = None

    def draw(self, kind: str, falling: bool, step: float, episodes: int) -> None:
        walk, (features, X), best = self.walk, self.kinds[kind], self.fits[kind]
        if self.trained != (kind, falling, step):  # moving through the episodes replays one run
            alpha: Any = step / (vl.exact.on_policy_distribution(walk) @ (X**2).sum(axis=1))
            if falling:
                alpha = vl.Decay(alpha, over=100, per="episode")
            self.run = vl.gradient_mc(
                walk, features, alpha=alpha, episodes=5000, record_every=20, seed=self.seed
            )
            self.errors = vl.exact.rms_error(walk, features, self.run.snapshots)
            self.trained = kind, falling, step
        now, least = episodes // 20, vl.exact.rms_error(walk, features, best)
        self.values.plot(walk.observations, X @ self.run.snapshots[now], color=ORANGE, label="v̂")
        self.values.plot(walk.observations, X @ best, label="best fit", **EXACT)
        self.values.legend(loc="upper left", ncols=3, columnspacing=1)
        self.values.set_title(f"One run, after {episodes:,} episodes")
        self.curve.plot(self.run.recorded_at[: now + 1], self.errors[: now + 1], color=ORANGE)
        self.curve.plot(episodes, self.errors[now], "o", color=ORANGE)
        self.curve.axhline(least, **EXACT)
        self.curve.set_title(f"√VE is {self.errors[now]:.3f}; the best fit has {least:.3f}")


def _plain_numbers(*axes: Axis) -> None:
    for axis in axes:
        axis.set_major_formatter("{x:,g}")
        axis.set_ticks([], minor=True)
