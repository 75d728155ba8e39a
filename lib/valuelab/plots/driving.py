"""The figures of notebook 06: learning to drive the mountain car."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from valuelab.experiments.curves import Curve
from valuelab.learners.run import Run
from valuelab.plots.curves import band
from valuelab.plots.mountain_car import hill, plane, state_grid
from valuelab.plots.theme import BLUE, EXACT, GREY, RED, figure, shades
from valuelab.problems.mountain_car import GOAL


def two_drives(flat_out: np.ndarray, swinging: np.ndarray) -> Figure:
    """Draw the hill, beside the positions in the states of a failed drive and of a good one."""
    fig, (left, right) = figure(1, 2, size=(10, 3.2))
    hill(left, position=-0.3, action=2)
    left.set_title("Reverse, coast or forward?")
    right.plot(flat_out[:, 0], color=GREY, label="always forward")
    right.plot(swinging[:, 0], color=BLUE, label="push the way you are moving")
    right.axhline(GOAL, color=RED, linewidth=1, label="the flag")
    right.set(xlabel="step", ylabel="position", ylim=(-1.25, 1.1))
    right.set_title("To arrive, first drive away")
    right.legend(ncols=2, loc="upper left", columnspacing=1)
    return fig


def replays(values: Mapping[int, np.ndarray], title: str) -> Figure:
    """Draw q̂ along one drive, after each number of replays, beside the true values."""
    fig, ax = figure(size=(7.5, 3.4))
    for (count, along), colour in zip(values.items(), shades(len(values)), strict=True):
        to_go = np.arange(len(along), 0, -1)
        ax.plot(to_go, along, color=colour, label=count)
    ax.plot(to_go, -to_go, label="true values", **EXACT)
    ax.set(xlabel="steps to the flag", ylabel="q̂ of the action taken", xlim=(len(to_go), 0))
    ax.set_title(title)
    ax.legend(title="replays", loc="upper left", bbox_to_anchor=(1, 1))
    return fig


def by_step_size(ax: Axes, sweeps: Mapping[int, Sequence[Curve]], tilings: int) -> None:
    """Draw each n's mean episode length against the step size."""
    for (n, curves), colour in zip(sweeps.items(), shades(len(sweeps)), strict=True):
        steps = [tilings * curve.settings["alpha"] for curve in curves]
        band(ax, steps, np.transpose([curve.values for curve in curves]), f"n = {n}", color=colour)
    ax.set(xlabel=f"α × {tilings}", ylabel="steps, mean of first 50 episodes", ylim=(200, 380))
    ax.set_title("A middling n is best")
    ax.legend(title=f"mean of {curves[0].runs} runs, 95% interval", ncols=3, columnspacing=1)


def beliefs(runs: Mapping[str, Run], arrivals: Sequence[float]) -> Figure:
    """Draw each run's cost-to-go, under its name and the share of its test drives that arrive."""
    fig, axes = figure(1, len(runs), size=(10, 3.7), sharey=True)
    for ax, (name, run), share in zip(axes, runs.items(), arrivals, strict=True):
        image = plane(ax, -run.v(state_grid()), vmin=0, vmax=120)
        guess = -run.v([-0.5, 0])
        ax.set_title(f"{name}\nexpects {guess:.0f} steps; {share:.0%} of drives arrive")
    fig.colorbar(image, label="steps to go")
    return fig
