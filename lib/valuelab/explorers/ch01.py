"""The explorers of notebook 01: what a table costs."""

import math
from typing import Any

import numpy as np
from matplotlib.cm import ScalarMappable

import valuelab as vl
from valuelab.explorers.controls import Choice, Slider
from valuelab.explorers.frame import Explorer
from valuelab.plots import BLUE, EXACT, GREY, ORANGE, band, grids
from valuelab.plots.mountain_car import policy_map
from valuelab.policies import Greedy

_YEAR = 365.25 * 86_400
_BYTES = {name: 1e3**k for k, name in enumerate(["bytes", "kB", "MB", "GB", "TB", "PB", "EB"])}
_SECONDS = {"seconds": 1, "minutes": 60, "hours": 3600, "days": 86_400, "years": _YEAR}


def _in_units(amount: float, units: dict[str, float]) -> str:
    name = max((name for name in units if units[name] <= amount), key=units.__getitem__)
    number = float(f"{amount / units[name]:.2g}")
    words = {"trillion ": 1e12, "billion ": 1e9, "million ": 1e6, "": 1}
    word = next(word for word in words if words[word] <= number)
    unit = name.removesuffix("s") if number == 1 else name
    return f"{number / words[word]:,g} {word}{unit}"


class Size(Explorer):
    name = "table size"
    question = "How much memory does a table take, and how long to visit each entry once?"
    alt = (
        "Memory and time climb in straight lines on logarithmic axes as dimensions are added. "
        "With 10 bins and 4 dimensions, the table takes 160 kB and can be visited in 20 seconds."
    )
    controls = {
        "dimensions": Slider("m, dimensions", range(1, 13), 4),
        "bins": Slider("n, bins per dimension", [2, 3, 5, 10, 20, 50, 100], 10),
        "actions": Slider("actions", [1, 2, 3, 4, 8, 16], 2),
        "speed": Slider("steps a second", [10, 1000, 100_000, 10_000_000], 1000),
    }
    presets = {
        "Twice the bins": {"bins": 20},
        "Twice the dimensions": {"dimensions": 8},
        "Mountain car": {"dimensions": 2, "bins": 100, "actions": 3},
        "A real drone": {"dimensions": 12, "actions": 16, "speed": 10},
    }
    size = (10, 3.4)

    def setup(self) -> None:
        self.memory, self.time = self.figure.subplots(1, 2)
        sizes = {"1 kB": 1e3, "a laptop,\n16 GB": 16e9, "a million\n1 TB disks": 1e18}
        times = {"a second": 1, "a day": 86_400, "a century": 100 * _YEAR}
        times["age of the\nuniverse"] = 13.8e9 * _YEAR
        for ax, marks, limits, label in [
            (self.memory, sizes, (0, 28), "memory (log scale)"),
            (self.time, times, (-8, 26), "time (log scale)"),
        ]:
            ax.set_yticks(np.log10(list(marks.values())), list(marks))
            ax.set(xlabel="m, dimensions", ylabel=label, xlim=(0.5, 12.5), ylim=limits)
            ax.set_xticks(range(2, 13, 2))
            ax.grid(axis="y")

    def draw(self, dimensions: int, bins: int, actions: int, speed: int) -> None:
        every = np.arange(1, 13)
        entries = actions * float(bins) ** every
        size, time = 8 * entries, entries / speed
        for ax, amounts in [(self.memory, size), (self.time, time)]:
            ax.plot(every, np.log10(amounts), ".-", color=BLUE)
            ax.plot(dimensions, math.log10(amounts[dimensions - 1]), "o", color=ORANGE, ms=12)
        self.memory.set_title(f"Memory: {_in_units(size[dimensions - 1], _BYTES)}")
        seconds = time[dimensions - 1]
        taken = _in_units(seconds, _SECONDS) if seconds >= 1 else "under a second"
        self.time.set_title(f"Time: {taken}")


class Resolution(Explorer):
    name = "grid resolution"
    question = "How fine should the grid be, for the experience that you can afford?"
    alt = (
        "The greedy action in each cell of a 16 by 16 grid: mostly forward when moving right and "
        "reverse when moving left. Beside it, episodes shorten from 1,000 steps to about 220."
    )
    controls = {
        "bins": Slider("n, bins per dimension", [2, 3, 4, 5, 6, 8, 12, 16, 24, 32, 64], 16),
        "steps": Slider("steps of training", [30_000, 100_000, 300_000, 600_000], 300_000),
    }
    presets = {
        "Too coarse": {"bins": 3},
        "Too fine": {"bins": 64},
        "In a hurry": {"bins": 6, "steps": 30_000},
    }

    def setup(self) -> None:
        self.map, self.curve = self.figure.subplots(1, 2, width_ratios=[1, 1.2])
        self.curve.set(xlabel="thousands of steps", ylabel="steps in an episode", ylim=(0, 1200))
        self.curve.yaxis.set_major_formatter("{x:,g}")
        self.car = vl.MountainCar(max_steps=1000, right=0.5)

    def draw(self, bins: int, steps: int) -> None:
        table = vl.Table(self.car, bins)
        settings: dict[str, Any] = {"alpha": 0.1, "epsilon": 0.1, "gamma": 0.99, "steps": steps}
        runs = [vl.sarsa(self.car, table, seed=5 * self.seed + k, **settings) for k in range(5)]
        policy_map(self.map, runs[0])
        if bins <= 32:
            grids.lines(self.map, bins)
        self.map.set(title=f"One run's greedy action in {bins**2:,} cells")
        lengths = np.array([_by_tenths(run.lengths) for run in runs])
        middles = (np.arange(10) + 0.5) * steps / 10_000
        band(self.curve, middles, lengths, "mean of 5 runs, 95% interval", color=BLUE)
        title = f"In the end, {lengths[:, -2:].mean():,.0f} steps an episode"
        self.curve.set(title=title, xlim=(0, steps / 1000))
        self.curve.legend(loc="upper right", borderaxespad=0)


def _by_tenths(lengths: np.ndarray) -> np.ndarray:
    """Return the steps per episode in each tenth of a run."""
    ends = np.append(0, np.cumsum(lengths))
    finished = np.interp(np.linspace(0, ends[-1], 11), ends, np.arange(len(ends)))
    return ends[-1] / 10 / np.diff(finished)


class Visits(Explorer):
    name = "spreading visits"
    question = "Which cells does experience reach, and how soon?"
    alt = (
        "A random driver's visits form a ragged disc around the valley, and the rim of the table "
        "stays white. Its share of visited cells lags far behind that of evenly spread visits."
    )
    moments = [10, 30, 100, 300, 1000, 3000, 10_000, 30_000, 100_000]
    controls = {
        "steps": Slider("t, steps", moments, 3000, play=True),
        "bins": Slider("n, bins per dimension", [5, 10, 20, 40, 80, 160], 40),
        "driver": Choice("driver", ["random", "skilled", "dropped anywhere"]),
    }
    presets = {
        "A long random drive": {"steps": 100_000},
        "A skilled driver": {"steps": 100_000, "driver": "skilled"},
        "Dropped anywhere": {"driver": "dropped anywhere"},
    }

    def setup(self) -> None:
        self.map, self.curve = self.figure.subplots(1, 2, width_ratios=[1, 1.1])
        scale = ScalarMappable(grids.VISITS)
        self.figure.colorbar(scale, ax=self.map, label="visits", format="{x:,g}", extend="max")
        self.curve.set(xscale="log", xlabel="t, steps", ylabel="share of cells visited")
        self.curve.set(xlim=(8, 130_000), ylim=(0, 1.3), yticks=[0, 0.5, 1])
        self.curve.xaxis.set_major_formatter("{x:,g}")
        self.curve.minorticks_off()
        self.car = car = vl.MountainCar(max_steps=None, right=0.5)
        with_the_motion = np.array([[1.0, 0, 1, 0], [0, 0, 0, 0], [0, 1, 0, 1]])
        drivers = {
            "random": (car, None),
            "skilled": (car, Greedy(vl.Table(car, 2), with_the_motion, car.action_space)),
            "dropped anywhere": (vl.MountainCar(1, right=0.5, start_anywhere=True), None),
        }
        self.states = {
            name: vl.collect(*driver, steps=self.moments[-1], seed=self.seed).states
            for name, driver in drivers.items()
        }

    def draw(self, steps: int, bins: int, driver: str) -> None:
        states, cells = self.states[driver], bins**2
        grids.visits(self.map, states[:steps], bins)
        self.map.set_title(f"{cells:,} cells after {steps:,} steps")
        indices, _ = vl.Table(self.car, bins).encode_all(states)
        first_visits = np.sort(np.unique(indices, return_index=True)[1])
        t = np.geomspace(10, len(states), 100).round()
        self.curve.plot(t, np.searchsorted(first_visits, t) / cells, color=BLUE, label="this drive")
        self.curve.plot(t, 1 - (1 - 1 / cells) ** t, label="even visits, exact", **EXACT)
        share = np.count_nonzero(first_visits < steps) / cells
        self.curve.vlines(steps, 0, share, color=GREY, linewidth=1)
        self.curve.plot(steps, share, "o", color=ORANGE, markersize=10)
        self.curve.set_title(f"{share:.1%} visited")
        self.curve.legend(loc="upper left", ncols=2, columnspacing=1, handlelength=1.5)
