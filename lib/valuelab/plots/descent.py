"""Figures about gradient descent on the random walk: its targets, its weights and its errors."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from valuelab import exact
from valuelab.experiments.curves import Curve
from valuelab.plots.curves import band
from valuelab.plots.theme import COLOURS, EXACT, GREY, ORANGE, figure
from valuelab.plots.walk import diagram
from valuelab.problems.random_walk import RandomWalk

_THIN: dict[str, Any] = EXACT | {"linewidth": 1}


def labels(walk: RandomWalk, seen: np.ndarray, outcomes: np.ndarray) -> Figure:
    """Draw the walk, beside visited states that are labelled with their episodes' outcomes."""
    fig, (left, right) = figure(1, 2, size=(10.5, 3))
    diagram(left, walk)
    left.set_title("The random walk")
    right.plot(seen, outcomes, "|", color=ORANGE, alpha=0.3)
    right.plot([], [], "|", color=ORANGE, markeredgewidth=2, label=f"{len(seen):,} labels")
    right.plot(walk.observations, exact.values(walk), label="true values", **EXACT)
    right.set(xlabel="state", ylabel="value", title="Every label is wrong")
    right.xaxis.set_major_formatter("{x:,g}")
    right.legend(loc=(0.02, 0.6))
    return fig


def targets(samples: Mapping[str, list], truth: float, title: str) -> Figure:
    """Draw a histogram of each method's targets, with their mean and the true value."""
    fig, axes = figure(1, len(samples), size=(10.5, 3.1), sharey=True)
    for ax, (name, drawn) in zip(axes, samples.items(), strict=True):
        shares = np.full(len(drawn), 1 / len(drawn))
        ax.hist(drawn, np.linspace(-1.05, 1.05, 22), weights=shares, color=COLOURS[name])
        ax.axvline(truth, label="true value", **EXACT)
        ax.plot(np.mean(drawn), 1.1, "v", color=GREY, markersize=9, label="mean target")
        ax.set(xlabel="target", title=name, xlim=(-1.15, 1.15), ylim=(0, 1.2))
    axes[0].set_ylabel("share of targets")
    axes[0].legend(loc="upper left")
    fig.suptitle(title)
    return fig


def arrival(path: list[np.ndarray], best: np.ndarray, X: np.ndarray, label: str) -> Figure:
    """Draw the weights after each episode beside the best ones, and the values where they end."""
    fig, (left, right) = figure(1, 2, size=(10.5, 3.8), sharey=True)
    left.plot(path, color=ORANGE, linewidth=1.2)
    left.locator_params(axis="x", nbins=5)
    left.hlines(best, 0, len(path), **_THIN)
    left.set(
        xlabel="episode", ylabel="value", ylim=(-1.1, 1.1), title="The weights, and the best fit's"
    )
    states = np.arange(1, len(X) + 1)
    right.plot(states, X @ path[-1], color=ORANGE, label=label)
    right.plot(states, X @ best, label="best fit", **EXACT)
    right.set(xlabel="state", title=f"After {len(path) - 1:,} episodes")
    for ax in (left, right):
        ax.xaxis.set_major_formatter("{x:,g}")
    right.legend(loc="upper left")
    return fig


def staircase(ax: Axes, walk: RandomWalk, learned: ArrayLike, best: ArrayLike) -> None:
    """Draw Monte Carlo's values and the best fit's, over the true values and μ."""
    states, mu = walk.observations, exact.on_policy_distribution(walk)
    ax.fill_between(states, -1, 60 * mu - 1, color=GREY, alpha=0.4, label="μ, scaled")
    ax.plot(states, exact.values(walk), color=GREY, linewidth=1, label="true values")
    ax.plot(states, learned, color=ORANGE, label="Monte Carlo")
    ax.plot(states, best, label="best fit", **EXACT)
    ax.set(xlabel="state", ylabel="value", ylim=(-1, 1))
    ax.xaxis.set_major_formatter("{x:,g}")
    ax.legend(loc="upper left")


def causes(ax: Axes, curve: Curve, forecast: ArrayLike, fit: float, label: str, color: str) -> None:
    """Draw runs of √VE above the error of descent without noise, and that of the best fit."""
    first = not ax.lines
    ax.plot(curve.x, forecast, label="forecast" if first else None, **_THIN)
    ax.axhline(fit, color=GREY, linewidth=1, label="best fit" if first else None)
    band(ax, curve.x, curve.values, label, color=color)
    ax.set(xlabel="episode", ylim=(-0.01, 0.45))
    ax.xaxis.set_major_formatter("{x:,g}")
    title = f"mean of {len(curve.values)} runs, 95% interval"
    ax.legend(title=title, loc="upper right", alignment="left")


def networks(ax: Axes, v: np.ndarray, estimates: Mapping[str, ArrayLike]) -> None:
    """Draw two networks' values beside the true ones."""
    states = np.arange(1, len(v) + 1)
    for (name, values), colour in zip(estimates.items(), [ORANGE, GREY], strict=True):
        ax.plot(states, values, color=colour, label=name)
    ax.plot(states, v, label="true values", **EXACT)
    ax.set(xlabel="state", ylabel="value", ylim=(-1.1, 1.1), title="Two networks, one run each")
    ax.xaxis.set_major_formatter("{x:,g}")
    ax.legend(loc="upper left")
