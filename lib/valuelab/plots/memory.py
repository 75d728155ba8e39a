"""Figures about memories: stored examples, the values that they give, and their errors."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from valuelab.experiments.curves import interval
from valuelab.plots import mountain_car
from valuelab.plots.curves import band
from valuelab.plots.theme import BLUE, EXACT, GREY, ORANGE, RED, figure, shades

_LOWEST = -120  # the return at the dark end of the colours


def remembered_drives(states: np.ndarray, returns: np.ndarray, query: Sequence[float]) -> Figure:
    """Draw the car at `query`, beside stored states that are coloured by their returns."""
    fig, (left, right) = figure(1, 2, size=(10, 3.5))
    mountain_car.hill(left, position=query[0], action=2)
    left.set(title="Every step to the flag pays −1", xticks=[-1, -0.5, 0, 0.5])
    dots = right.scatter(*states.T, c=returns, s=45, vmin=_LOWEST, vmax=0)
    right.plot(*query, "*", color=RED, markeredgecolor="white", markersize=22)
    right.set(xlabel="position", ylabel="velocity", title="What is the star worth?")
    right.set(xticks=[-1, -0.5, 0, 0.5], yticks=[-0.05, 0, 0.05])
    fig.colorbar(dots, label="return", extend="min")
    return fig


def value_maps(maps: Mapping[str, np.ndarray], title: str) -> Figure:
    """Draw values for each state of the car's `state_grid`. The first of the maps is the truth."""
    fig, axes = figure(1, len(maps), size=(10.5, 3.6), sharey=True)
    truth = next(iter(maps.values()))
    for ax, (name, values) in zip(axes, maps.items(), strict=True):
        square = values.reshape(math.isqrt(values.size), -1)
        image = mountain_car.plane(ax, square, vmin=_LOWEST, vmax=0)
        miss = np.abs(values - truth).mean()
        ax.set_title(name if values is truth else f"{name}: mean miss {miss:.1f}")
        ax.label_outer()
    fig.colorbar(image, label="value", extend="min")
    fig.suptitle(title)
    return fig


def average_and_sums(
    examples: tuple, average: tuple, sums: Mapping[int, np.ndarray], v: np.ndarray, label: str
) -> Figure:
    """Draw a kernel average of examples, beside plain sums by n. Those and `v` span 0 to 1."""
    fig, (left, right) = figure(1, 2, size=(10, 3.5))
    grid = np.linspace(0, 1, len(v))
    left.plot(*examples, ".", color=GREY, alpha=0.5)
    left.plot(*average, label=label)
    for (n, values), colour in zip(sums.items(), shades(len(sums)), strict=True):
        right.plot(grid, values, color=colour, label=f"n = {n}")
    for ax, title in [(left, "The average, near and far"), (right, "The plain sum grows with n")]:
        ax.plot(grid, v, label="true values", **EXACT)
        ax.set(xlabel="state", ylabel="value", title=title)
    left.legend(loc="lower right")
    right.legend(loc="upper center")
    return fig


def error_curves(
    sizes: ArrayLike, errors: Mapping[str, ArrayLike], floor: tuple[str, float]
) -> tuple[Figure, Axes]:
    """Draw three methods' errors, a row for each run, on log axes with a named exact level."""
    fig, ax = figure(size=(9, 3.7))
    for (name, runs), colour in zip(errors.items(), [GREY, ORANGE, BLUE], strict=True):
        band(ax, sizes, runs, name, color=colour, marker="o", markersize=4)
    ax.axhline(floor[1], label=floor[0], **EXACT)
    ax.set(xscale="log", yscale="log", ylabel="root mean squared error")
    ax.set_xticks(np.asarray(sizes), [f"{size:,}" for size in np.asarray(sizes)])
    low, high = ax.get_ylim()
    ticks = [tick for tick in (0.01, 0.02, 0.05, 0.1, 0.2, 0.5) if low <= tick <= high]
    ax.set_yticks(ticks, map(str, ticks))
    ax.minorticks_off()
    title = f"mean of {len(np.asarray(runs))} runs, 95% interval"
    ax.legend(title=title, loc="upper left", bbox_to_anchor=(1, 1), alignment="left")
    return fig, ax


def edge_bias(v: np.ndarray, queries: np.ndarray, estimates: Mapping[str, np.ndarray]) -> Figure:
    """Draw two estimates of the walk's values `v` at the `queries`, and how far off they are."""
    fig, (left, right) = figure(1, 2, size=(10, 3.7))
    states = np.arange(1, len(v) + 1)
    for (name, values), colour in zip(estimates.items(), [ORANGE, BLUE], strict=True):
        left.plot(queries, values, color=colour, label=name)
        right.plot(queries, values - np.interp(queries, states, v), color=colour)
    left.plot(states, v, label="true values", **EXACT)
    right.axhline(0, **EXACT)
    left.set(xlabel="state", ylabel="value", title="From examples without noise")
    right.set(xlabel="state", ylabel="estimate − true value", title="The bias")
    for ax in (left, right):
        ax.xaxis.set_major_formatter("{x:,g}")
    fig.legend(loc="outside lower center", ncols=3)
    return fig


def chances(places: np.ndarray, shares: list[np.ndarray], exact: float, label: str) -> Figure:
    """Draw how often the examples around each place in a stream are held, from a row a run."""
    fig, ax = figure(size=(7.5, 3.1))
    band(ax, places, shares, label, color=ORANGE, marker="o")
    ax.axhline(exact, label="exact", **EXACT)
    ax.set(xlabel="place in the stream, by blocks", ylabel="chance of being held")
    ax.set(title="Who is held at the end?", ylim=(0, max(0.25, 1.1 * ax.get_ylim()[1])))
    ax.legend(title=f"mean of {len(shares)} runs, 95% interval", loc="upper left", ncols=2)
    return fig


def standings(results: Mapping[str, Sequence[Mapping[str, float]]]) -> Figure:
    """Draw a contest: for each target, every entrant's errors over the runs. Memories stand out."""
    fig, axes = figure(1, len(results), size=(10.5, 4), sharex=True, sharey=True)
    for ax, (target, runs) in zip(axes, results.items(), strict=True):
        names, errors = list(runs[0]), np.array([list(run.values()) for run in runs])
        mean, colours = errors.mean(axis=0), [BLUE if "memory" in n else "#bbbbbb" for n in names]
        ax.barh(names, mean, xerr=interval(errors)[1] - mean, color=colours)
        ax.set_title(f"Errors on the {target}")
    axes[0].invert_yaxis()
    fig.supxlabel(f"root mean squared error: mean of {len(runs)} runs, 95% interval", size="medium")
    return fig
