"""The explorers of notebook 02: what shared weights do."""

from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium.spaces import Box
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize

import valuelab as vl
from valuelab.explorers.contest import KINDS, STATES, TARGETS, Contest, contestants
from valuelab.explorers.controls import Choice, Slider
from valuelab.explorers.frame import Explorer
from valuelab.plots import BLUE, GREY, ORANGE, SKY, sharing

_KINDS = list(KINDS)
_BUDGETS = [4, 7, 10, 16, 28, 40]  # each is a whole number of leaves, and of hidden units


class Footprint(Explorer):
    name = "footprint"
    question = "When one state's value is raised, which others move?"
    alt = (
        "Sixteen bumps, a row each, and the change in all values after an update at state 70: "
        "a smooth hill around that state."
    )
    controls = {
        "kind": Choice("approximator", _KINDS, "radial"),
        "budget": Slider("d, parameters", _BUDGETS, 16),
        "state": Slider("s, the updated state", range(0, 200, 5), 70),
    }
    presets = {
        "No sharing": {"kind": "table"},
        "Far reach": {"kind": "polynomial"},
        "Ripples": {"kind": "Fourier"},
        "Learned features": {"kind": "network"},
    }

    def setup(self) -> None:
        self.features, self.change = self.figure.subplots(1, 2)
        self.features.set(xlabel="state", ylabel="a row each, scaled to ±1")
        self.features.yaxis.set_label_coords(-0.14, 0.5)  # clear of the widest tick label
        self.scale = Normalize(-1, 1)
        self.figure.colorbar(
            ScalarMappable(self.scale, "RdBu_r"), ax=self.features, ticks=[-1, 0, 1]
        )
        self.change.set(xlabel="state s′", ylabel="change in v̂(s′)")
        self.change.axhline(0, color=GREY, linewidth=0.8)
        for ax in (self.features, self.change):
            ax.set_xlim(-0.5, 199.5)
        tree = _gradients(KINDS["tree"](16, self.seed))  # so that no move waits for sklearn
        self.gradients = {("tree", 16): tree}

    def draw(self, kind: str, budget: int, state: int) -> None:
        if (kind, budget) not in self.gradients:
            self.gradients[kind, budget] = _gradients(KINDS[kind](budget, self.seed))
        x = self.gradients[kind, budget]
        rows, edges = (x / np.abs(x).max(axis=0).clip(1e-12)).T, (-0.5, 199.5, len(x.T) + 0.5, 0.5)
        self.features.imshow(
            rows, "RdBu_r", self.scale, aspect="auto", extent=edges, interpolation="nearest"
        )
        self.features.axvline(state, color=ORANGE)
        self.features.set(ylim=edges[2:], yticks=[1, len(rows)])
        what = {
            "tree": "leaves, grown on a wave",
            "network": "derivatives, after learning a wave",
        }.get(kind, "features")
        self.features.set_title(f"The {len(rows)} {what}")
        change = x @ x[state] / (x[state] @ x[state])
        self.change.fill_between(STATES, change, color=SKY, alpha=0.4, linewidth=0)
        self.change.plot(STATES, change, color=BLUE)
        self.change.plot(state, 1, "o", color=ORANGE, markeredgecolor="black", clip_on=False)
        self.change.set(
            title=f"The footprint, scaled to 1 at state {state}",
            ylim=(min(-0.6, 1.1 * change.min()), max(1.6, 1.1 * change.max())),
        )


def _gradients(model: Any) -> np.ndarray:
    """Return the derivative of each state's value by each weight, or by each leaf's value."""
    if isinstance(model, vl.Features):
        return model(STATES)
    fitted = model.fit(STATES, Contest("waves").truth)
    values = fitted.predict(STATES)
    if isinstance(model, vl.Tree):
        return 1.0 * (values[:, None] == np.unique(values))
    nudged = fitted.weights + 1e-6 * np.eye(fitted.parameters)
    return (
        np.transpose([replace(fitted, weights=w).predict(STATES) - values for w in nudged]) / 1e-6
    )


class Tilings(Explorer):
    name = "tilings"
    question = "How do the tilings and their shifts shape what is learned?"
    alt = (
        "Eight shifted tiles around a state, their overlap as a rounded footprint, and the best "
        "fit of these tiles to a landscape of hills and hollows."
    )
    controls = {
        "tilings": Slider("tilings", [1, 2, 4, 8, 16], 8),
        "tiles": Slider("tiles across", [2, 3, 4, 5], 4),
        "across": Slider("s₁, scaled", [k / 100 for k in range(1, 100, 3)], 0.52),
        "up": Slider("s₂, scaled", [k / 100 for k in range(1, 100, 3)], 0.52),
        "offsets": Choice("shifts", {"asymmetric": "asymmetric", "equal": "uniform"}),
    }
    presets = {
        "One grid": {"tilings": 1},
        "Equal shifts": {"offsets": "uniform"},
        "Wide tiles": {"tilings": 16, "tiles": 2},
    }
    size = (10.5, 3.6)

    def setup(self) -> None:
        self.axes = self.figure.subplots(1, 3)
        for ax, colours, low in [(self.axes[1], "Blues", 0), (self.axes[2], "RdBu_r", -1)]:
            scale = ScalarMappable(Normalize(low, 1), colours)
            self.figure.colorbar(scale, ax=ax, ticks=[low, 1], shrink=0.8)
        self.points = sharing.grid(80)
        self.heights = sharing.landscape(self.points)
        self.fits: dict[tuple[int, int, str], np.ndarray] = {}

    def draw(self, tilings: int, tiles: int, across: float, up: float, offsets: str) -> None:
        coding = vl.TileCoding(Box(0, 1, (2,)), tilings, tiles, offsets=offsets)
        if (key := (tilings, tiles, offsets)) not in self.fits:
            self.fits[key] = coding.fit(self.points, self.heights).predict(self.points)
        error = np.sqrt(np.mean((self.fits[key] - self.heights) ** 2))
        sharing.tilings(self.axes[0], coding, [across, up])
        sharing.footprint(self.axes[1], coding, [across, up])
        title = f"Best fit: off by {error:.3f}\nwith {coding.size} weights"
        sharing.values(self.axes[2], self.fits[key], title)


class Contestants(Explorer):
    name = "contest"
    question = "With the same examples and the same budget, who gets closest to the truth?"
    alt = (
        "Sixteen cosines fit noisy examples of a wave closely. Bars compare eight approximators: "
        "the smooth ones have the least error, and the table the most."
    )
    controls = {
        "budget": Slider("d, parameters", _BUDGETS, 16),
        "examples": Slider("n, examples", [20, 50, 100, 200, 500, 1000, 5000], 200),
        "noise": Slider("σ, noise", [0, 0.1, 0.3, 0.6, 1], 0.3),
        "target": Choice("true values", list(TARGETS), "waves"),
        "shown": Choice("show", _KINDS, "Fourier"),
    }
    presets = {
        "Cliffs": {"target": "cliffs", "budget": 7, "shown": "tree"},
        "Too few examples": {"examples": 50, "budget": 40},
        "No pattern": {"target": "no pattern", "examples": 5000, "shown": "table"},
    }

    def setup(self) -> None:
        self.curve, self.bars = self.figure.subplots(1, 2, width_ratios=[1.6, 1])
        self.curve.set_xlim(-3, 202)
        self.bars.set(xlabel="√VE (bars stop at 1)", xlim=(0, 1.35), xticks=[0, 0.5, 1])
        self.bars.set(ylim=(len(_KINDS) - 0.5, -0.5), yticks=range(len(_KINDS)), yticklabels=_KINDS)
        self.fits: dict[tuple, dict[str, np.ndarray]] = {}

    def draw(self, budget: int, examples: int, noise: float, target: str, shown: str) -> None:
        contest = Contest(target, examples, noise, self.seed)
        if (key := (budget, examples, noise, target)) not in self.fits:
            models = contestants(budget, self.seed)
            self.fits[key] = {name: contest.predict(model) for name, model in models.items()}
        errors = [contest.error(values) for values in self.fits[key].values()]
        sharing.fit(self.curve, contest, self.fits[key][shown], f"One contest's fit: {shown}")
        colours = [BLUE if kind == shown else "#bbbbbb" for kind in _KINDS]
        bars = self.bars.barh(range(len(errors)), np.minimum(errors, 1), color=colours)
        self.bars.bar_label(bars, [f"{e:.3f}" if e < 10 else "> 10" for e in errors], padding=3)
        self.bars.set_title(f"Least error: {_KINDS[np.argmin(errors)]}")
