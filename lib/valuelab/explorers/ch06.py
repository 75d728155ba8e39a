"""The explorers of notebook 06: Sarsa on mountain car."""

from typing import Any

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.ticker import MaxNLocator

import valuelab as vl
from valuelab.explorers.controls import Choice, Slider
from valuelab.explorers.frame import Explorer
from valuelab.plots import BLUE, GREEN, GREY
from valuelab.plots.mountain_car import hill, plane, policy_map, state_grid

_LIMIT = 1000  # steps in an episode, so that hopeless settings are quick to try too


class Driving(Explorer):
    name = "driving lesson"
    question = "What has the agent learned so far, and how does it drive?"
    alt = (
        "The car on its hill, the cost-to-go over position and velocity with the greedy drive "
        "spiralling out to the goal, and the greedy policy, which mostly pushes with the velocity."
    )
    controls = {
        "episodes": Slider(
            "episodes of training", [1, 2, 5, 12, 25, 50, 104, 250, 500, 1000, 9000], 500
        ),
        "moment": Slider("% of the drive", range(0, 101, 2), 70, play=True),
    }
    presets = {
        "First try": {"episodes": 1},
        "Spreading out": {"episodes": 12},
        "Expert": {"episodes": 9000, "moment": 100},
    }
    size = (10.5, 3.4)

    def setup(self) -> None:
        self.axes = self.figure.subplots(1, 3, width_ratios=[1.1, 1, 1.1])
        self.scale = Normalize(0, 120)
        self.figure.colorbar(ScalarMappable(self.scale), ax=self.axes[1], extend="max", pad=0.02)
        self.car = vl.MountainCar(max_steps=None, right=0.5)
        self.runs: dict[int, vl.Run] = {}

    def draw(self, episodes: int, moment: int) -> None:
        if episodes not in self.runs:  # one seed, so that each is a stage of the same run
            settings: dict[str, Any] = {"alpha": 0.3 / 8, "epsilon": 0, "seed": self.seed}
            self.runs[episodes] = vl.sarsa(
                self.car, vl.TileCoding(self.car), episodes=episodes, **settings
            )
        run, (road, values, actions) = self.runs[episodes], self.axes
        drive = vl.collect(self.car, run.policy, episodes=1, max_steps=400, seed=self.seed)
        t = round(moment / 100 * (len(drive) - 1))
        hill(road, drive.next_states[t, 0], drive.actions[t])
        ending = "arrives" if drive.terminated[-1] else "never arrives"
        road.set_title(f"Greedy drive, step {t + 1}\nof {len(drive)}: it {ending}")
        plane(values, -run.v(state_grid()), norm=self.scale)
        values.plot(*drive.states[: t + 1].T, color="white", linewidth=1.5)
        values.plot(*drive.states[t], "o", color="white", markeredgecolor="black", scalex=False)
        policy_map(actions, run)
        values.set(title="Steps to go, −max q̂", ylim=actions.get_ylim())
        actions.set(title="Greedy action", ylabel="", yticklabels=[])


class Settings(Explorer):
    name = "sarsa settings"
    question = "How do the step size, exploration and features change what Sarsa learns?"
    alt = (
        "Steps in each episode fall from about 1,000 to about 130 within 200 episodes. "
        "Beside them is the cost-to-go that one of the runs has learned."
    )
    controls = {
        "step": Slider(
            "α × tilings, step size", [0.01, 0.03, 0.1, 0.2, 0.5, 1, 1.5, 1.8, 2.2], 0.5
        ),
        "epsilon": Slider("ε, exploration", [0, 0.01, 0.05, 0.1, 0.2, 0.4, 0.7, 1]),
        "tilings": Slider("tilings of 8 × 8", [1, 2, 4, 8, 16], 8),
    }
    presets = {
        "Timid": {"step": 0.03},
        "Overshooting": {"step": 2.2},
        "Restless": {"epsilon": 0.4},
        "One grid": {"tilings": 1},
    }

    def setup(self) -> None:
        self.curve, self.values = self.figure.subplots(1, 2, width_ratios=[1.5, 1])
        _steps_axis(self.curve, 200)
        self.scale = Normalize(0, 150)
        self.figure.colorbar(
            ScalarMappable(self.scale), ax=self.values, extend="max", pad=0.02, label="steps to go"
        )
        self.car = vl.MountainCar(max_steps=_LIMIT, right=0.5)

    def draw(self, step: float, epsilon: float, tilings: int) -> None:
        parts = self.car, vl.TileCoding(self.car, tilings)
        settings: dict[str, Any] = {
            "alpha": step / tilings,
            "epsilon": epsilon,
            "episodes": 200,
            "seed": self.seed,
        }
        [curve] = vl.sweep(vl.sarsa, *parts, runs=10, measure="lengths", **settings)
        curve.label = "Sarsa"
        self.curve.axhline(98, color=GREY, linewidth=1, label="best known")
        vl.plot(
            curve, self.curve, smooth=4, title=_summary(curve, slice(-20, None), "Last 20 episodes")
        )
        if curve.diverged == curve.runs:
            _explain(self.curve, "No curve to draw:\nthe weights blew up in every run")
        run = vl.sarsa(*parts, warn=False, **settings)
        if run.diverged:
            _explain(self.values, "No values to draw")
        else:
            plane(self.values, -run.v(state_grid()), norm=self.scale)
        self.values.set_title("This run diverged" if run.diverged else "One run's steps to go")


class Traces(Explorer):
    name = "kinds of trace"
    question = "How far back should an error reach, and what should a revisit do to the trace?"
    alt = (
        "One tile's trace rises while the car is in the tile and fades after it leaves. Beside it, "
        "Sarsa with λ = 0.9 needs fewer steps in its early episodes than one-step Sarsa."
    )
    controls = {
        "lam": Slider("λ, trace decay", [0, 0.4, 0.6, 0.8, 0.9, 0.95, 0.99], 0.9),
        "step": Slider("α × tilings, step size", [0.02, 0.05, 0.1, 0.2, 0.5, 1, 1.5], 0.5),
        "trace": Choice("kind of trace", ["accumulating", "replacing", "true online"], "replacing"),
    }
    presets = {
        "Piling up": {"trace": "accumulating", "step": 1},
        "Piling up, gently": {"trace": "accumulating", "step": 0.1},
        "True online": {"trace": "true online", "step": 1},
        "A long memory": {"lam": 0.99, "step": 1},
    }

    def setup(self) -> None:
        self.tile, self.curve = self.figure.subplots(1, 2, width_ratios=[1, 1.4])
        self.tile.set(xlabel="step of a drive", ylabel="trace z", title="The trace of one tile")
        self.tile.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        _steps_axis(self.curve, 40)
        self.car = vl.MountainCar(max_steps=_LIMIT, right=0.5)
        self.tiles = vl.TileCoding(self.car)
        drive = vl.collect(self.car, lambda s: 2 * (s[1] >= 0), episodes=1, seed=self.seed)
        self.xs = self.tiles(drive.states)
        self.watched = self.xs[:60].sum(axis=0).argmax()  # the tile where the car lingers longest

    def draw(self, lam: float, step: float, trace: str) -> None:
        z, heights = np.zeros(self.tiles.size), []
        for x in self.xs:
            z = lam * z
            room = {"accumulating": 1, "replacing": 1 - z, "true online": 1 - step / 8 * z @ x}
            z = z + room[trace] * x
            heights.append(z[self.watched])
        inside, top = self.xs[:, self.watched] > 0, 1.35 * max(heights)
        shade: dict[str, Any] = {"color": GREY, "alpha": 0.2, "linewidth": 0, "step": "mid"}
        self.tile.fill_between(range(len(inside)), top * inside, label="car in the tile", **shade)
        self.tile.plot(heights, color=GREEN)
        self.tile.set_ylim(min(0, *heights), top)
        self.tile.legend(loc="upper right")
        settings: dict[str, Any] = {"lam": {"one-step Sarsa": 0, "Sarsa(λ)": lam}, "trace": trace}
        settings |= {"alpha": step / 8, "epsilon": 0, "episodes": 40, "runs": 10, "seed": self.seed}
        curves = vl.sweep(vl.sarsa_lambda, self.car, self.tiles, measure="lengths", **settings)
        title = _summary(curves[1], slice(None), "Sarsa(λ)")
        vl.plot(curves, self.curve, colours=[BLUE, GREEN], title=title)


def _steps_axis(ax: Any, episodes: int) -> None:
    ax.set(yscale="log", xlim=(0, episodes), ylim=(90, 1.1 * _LIMIT))
    ax.minorticks_off()


def _explain(ax: Any, words: str) -> None:
    ax.text(0.5, 0.45, words, transform=ax.transAxes, ha="center", va="center", size=13)


def _summary(curve: Any, episodes: slice, subject: str) -> str:
    if curve.diverged:
        return f"{curve.diverged} of {curve.runs} runs diverged"
    return f"{subject}: {curve.mean[episodes].mean():.0f} steps on average"
