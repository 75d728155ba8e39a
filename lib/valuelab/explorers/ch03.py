"""The explorers of notebook 03: answering from a memory, and keeping it small."""

from typing import Any

import numpy as np
from gymnasium.spaces import Box

import valuelab as vl
from valuelab.approximators.kernels import KERNELS
from valuelab.explorers.controls import Choice, Slider
from valuelab.explorers.frame import Explorer
from valuelab.plots import BLUE, EXACT, GREEN, GREY, ORANGE, RED

_LINE, _GRID = Box(0, 1, (1,)), np.linspace(0, 1, 201)


def _wave(states: np.ndarray, shift: Any = 0) -> np.ndarray:
    return np.cos(2 * np.pi * (states - shift))


def _error(values: np.ndarray, truth: np.ndarray) -> float:
    return float(np.sqrt(np.mean((values - truth) ** 2)))


class Relevance(Explorer):
    name = "kernels and neighbours"
    question = "Which examples should have a say in an answer, and how much?"
    alt = (
        "Noisy examples of a wave, and a kernel average that follows it. Beside them, each "
        "example's share in the answer at one query: a bell around that query."
    )
    controls = {
        "h": Slider("h, bandwidth", [0.002, 0.005, 0.01, 0.02, 0.04, 0.07, 0.1, 0.2, 1], 0.04),
        "k": Slider("k, neighbours", {str(k): k for k in (1, 2, 5, 10, 30, 100)} | {"all": 0}, 0),
        "size": Slider("n, examples", [3, 10, 30, 100, 300, 1000], 100),
        "query": Slider("s, query", [s / 20 for s in range(21)], 0.3),
        "kernel": Choice("K, kernel", list(KERNELS)),
    }
    presets = {
        "Nearest neighbour": {"k": 1},
        "Ten neighbours": {"k": 10, "h": 1, "kernel": "box"},
        "Too narrow": {"h": 0.002},
        "Too wide": {"h": 0.2},
        "More data": {"size": 1000, "h": 0.02},
    }

    def setup(self) -> None:
        self.fit, self.shares = self.figure.subplots(1, 2, width_ratios=[1.5, 1])
        self.fit.set(xlabel="state", ylabel="value", xlim=(-0.02, 1.02), ylim=(-2.2, 2.9))
        self.shares.set(xlabel="state of the example", ylabel="share", xlim=(-0.02, 1.02))
        self.shares.yaxis.set_major_formatter("{x:.3f}")  # one width, however small they are
        rng = np.random.default_rng(self.seed)
        self.states = rng.random(1000)
        self.targets = _wave(self.states) + rng.normal(0, 0.3, 1000)

    def draw(self, h: float, k: int, size: int, query: float, kernel: str) -> None:
        states, targets = self.states[:size], self.targets[:size]
        model = vl.Memory(_LINE, k or None, bandwidth=h, kernel=kernel)
        memory, answer = model.fit(states, targets), model.refitter(states, query)
        shares = np.array([answer(alone) for alone in np.eye(size)])  # an answer is linear in them
        heard, values = shares > 0.01 * shares.max(), memory.predict(_GRID)
        dot = {"marker": ".", "linestyle": "", "markersize": 7 if size <= 100 else 3}
        self.fit.plot(states[~heard], targets[~heard], color=GREY, alpha=0.5, **dot)
        self.fit.plot(states[heard], targets[heard], color=ORANGE, label="with a say", **dot)
        self.fit.plot(_GRID, values, color=BLUE, label="memory")
        self.fit.plot(_GRID, _wave(_GRID), label="true values", **EXACT)
        self.fit.plot(query, memory.predict(query), "*", color=RED, markersize=15, label="query")
        self.fit.legend(ncols=4, loc="upper center", columnspacing=0.8, handletextpad=0.4)
        self.fit.set_title(f"Error over all states: {_error(values, _wave(_GRID)):.3f}")
        self.shares.vlines(states[heard], 0, shares[heard], color=ORANGE, linewidth=1.5)
        self.shares.plot(query, 0, "*", color=RED, markersize=15, clip_on=False, in_layout=False)
        self.shares.set(ylim=(0, 1.1 * shares.max()), title=f"Examples with a say: {heard.sum()}")


class Forgetting(Explorer):
    name = "a full memory"
    question = "What should a full memory forget?"
    alt = (
        "Three memories of a wave that has moved. The one that forgets its oldest examples "
        "follows the wave; the reservoir and the merging memory blur it with its past."
    )
    controls = {
        "seen": Slider("n, examples seen", range(100, 2001, 100), 2000, play=True),
        "drift": Slider("drift of the wave in all", [0, 0.05, 0.1, 0.2, 0.3, 0.5, 1], 0.5),
        "capacity": Slider("c, capacity", [5, 10, 20, 40, 80, 160], 40),
        "route": Choice("states arrive", ["from everywhere", "from left to right"]),
    }
    presets = {
        "A still target": {"drift": 0},
        "Moving on": {"drift": 0, "route": "from left to right"},
        "Slow drift": {"drift": 0.05},
    }
    size = (10.5, 3.6)

    def setup(self) -> None:
        self.axes = self.figure.subplots(1, 3, sharey=True)
        for ax in self.axes:
            ax.set(xlabel="state", xlim=(-0.02, 1.02), ylim=(-2.2, 2.9), xticks=[0, 0.5, 1])
        self.axes[0].set_ylabel("value")
        rng = np.random.default_rng(self.seed)
        self.places, self.noise = rng.random(2000), rng.normal(0, 0.3, 2000)

    def draw(self, seen: int, drift: float, capacity: int, route: str) -> None:
        time, states = np.arange(1, seen + 1) / 2000, self.places[:seen]
        if route == "from left to right":
            states = 0.9 * time + 0.1 * states
        targets = _wave(states, drift * time) + self.noise[:seen]
        truth, rules = _wave(_GRID, drift * time[-1]), ["oldest", "reservoir", "merge"]
        for ax, rule, colour in zip(self.axes, rules, [BLUE, ORANGE, GREEN], strict=True):
            model = vl.Memory(_LINE, bandwidth=0.03, capacity=capacity, evict=rule, seed=self.seed)
            memory = model.fit(states, targets)
            values = memory.predict(_GRID)
            ax.plot(memory.states, memory.targets, ".", color=GREY, label="held")
            ax.plot(_GRID, values, color=colour)
            ax.plot(_GRID, truth, label="true values, now", **EXACT)
            ax.set_title(f"{rule.capitalize()}: error {_error(values, truth):.2f}")
        self.axes[0].legend(ncols=2, loc="upper center", columnspacing=0.8, handletextpad=0.4)
