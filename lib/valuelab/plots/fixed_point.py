"""Pictures of where TD ends up, and of the two small problems that show why."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from valuelab import exact
from valuelab.approximators.features import Features
from valuelab.experiments.curves import interval
from valuelab.learners.run import Run
from valuelab.plots.curves import band
from valuelab.plots.diagrams import arrow, label, stage, state
from valuelab.plots.theme import BLUE, COLOURS, EXACT, GREEN, GREY, INDIGO, PINK, shades
from valuelab.problems.random_walk import RandomWalk

VIEWS = {"offline λ-return": PINK, "TD(λ)": COLOURS["TD(λ)"], "true online TD(λ)": INDIGO}


def loop(ax: Axes) -> None:
    """Draw the loop of three states, with its features."""
    stage(ax, (-2.1, 4.7), (-0.95, 1.2))
    states = [state(ax, (2 * s, 0), str(s), radius=0.4, size=14) for s in range(3)]
    for start, end, bend in [(0, 1, 0), (1, 2, 0), (2, 0, 0.45)]:
        arrow(ax, states[start], states[end], bend)
    arrow(ax, (-0.3, 0.25), (-0.3, -0.25), 2.4)
    for across in (-1.45, 1):
        label(ax, (across, 0.17), "chance ½")
        label(ax, (across, -0.17), "pays 3")
    for s, features in enumerate(["(1, 0)", "(0, 1)", "(1, 1)"]):
        label(ax, (2 * s, -0.7), f"x = {features}", BLUE)
    ax.set_title("The loop: three states, two features")


def fork(ax: Axes) -> None:
    """Draw the problem in which a coin decides between winning and losing."""
    stage(ax, (-0.4, 3.4), (-1.45, 1.45))
    first, last = state(ax, (0, 0), "fork", radius=0.33), state(ax, (2.8, 0), "end", radius=0.33)
    for height, name, pay in [(1, "win", "pays 1"), (-1, "lose", "pays 0")]:
        middle = state(ax, (1.4, height), name, radius=0.33)
        arrow(ax, first, middle)
        arrow(ax, middle, last)
        label(ax, (0.55, 0.65 * height), "½")
        label(ax, (2.4, 0.7 * height), pay)
    ax.set_title("The fork")


def fork_values(ax: Axes, learned: Mapping[str, np.ndarray], limits: ArrayLike) -> None:
    """Draw what the semi-gradient and the full gradient learned there, under their exact limits."""
    places = np.arange(3) + np.array([[-0.19], [0.19]])
    colours = BLUE, COLOURS["full gradient"]
    for (name, values), x, colour in zip(learned.items(), places, colours, strict=True):
        ax.bar(x, np.nan_to_num(values).clip(-2, 2), 0.34, label=name, color=colour, alpha=0.7)
    x = places.ravel()
    ax.hlines(np.ravel(limits), x - 0.18, x + 0.18, label="exact limit of the rule", **EXACT)
    ax.set_xticks(range(3), ["fork (true: 0.5)", "win (true: 1)", "lose (true: 0)"])
    ax.set(ylabel="learned value", ylim=(-0.05, 1.55), title="Two rules, after 5,000 episodes")
    ax.legend(loc="upper left")


def walk_values(ax: Axes, walk: RandomWalk, title: str) -> None:
    """Prepare axes for values of the walk, and draw the true ones."""
    ax.plot(walk.observations, exact.values(walk), color=GREY, linewidth=1.2, label="true values")
    ax.set(xlabel="state", ylabel="value", ylim=(-1, 1), title=title)
    ax.xaxis.set_major_formatter("{x:,g}")


def staircase(ax: Axes, walk: RandomWalk, weights: ArrayLike, **style: Any) -> None:
    """Draw the values that equal groups of states get from their weights."""
    heights = np.clip(weights, -10, 10)  # those of a diverging learner are far off the axes anyway
    edges = np.linspace(0, walk.states, len(heights) + 1)
    style.setdefault("color", BLUE)
    ax.plot(edges, [*heights, heights[-1]], drawstyle="steps-post", **style)


def bounds(ax: Axes, gammas: ArrayLike, errors: ArrayLike, limits: ArrayLike, label: str) -> None:
    """Draw TD's errors and their bounds, both as multiples of the least error."""
    ax.plot(gammas, errors, ".", color=BLUE, label="TD fixed point of one problem")
    ax.plot(gammas, limits, label=label, **EXACT)
    ax.set(xlabel="discount γ", ylabel="VE ÷ least VE", ylim=(0.9, 22), yscale="log")
    ax.set_yticks([1, 2, 5, 10, 20], ["1", "2", "5", "10", "20"])
    ax.minorticks_off()
    ax.set_title("TD's error and its bound, on random problems")
    ax.legend(loc="upper left")


def bowl(ax: Axes, error: Callable[[np.ndarray], ArrayLike], run: Run, title: str) -> None:
    """Map the error of a stack of weight pairs, and draw a run's path over it."""
    grid = np.meshgrid(np.linspace(1, 10, 46), np.linspace(-2, 5, 36))
    heights = np.reshape(error(np.column_stack([g.ravel() for g in grid])), grid[0].shape)
    depth = np.sqrt(heights - heights.min())  # so that the rings are evenly spaced
    rings = ax.contourf(*grid, depth, 12, cmap="Greys", alpha=0.45)
    ax.contour(rings, colors=GREY, linewidths=0.6)
    ax.plot(*run.snapshots.T, color=BLUE, label="one run of TD")
    ax.plot(*run.snapshots[0], "D", color=GREY, markersize=9, label="start: the best fit")
    ax.plot(*run.weights, "o", color=BLUE, markersize=9, label="end")
    ax.set(xlabel="w₁", ylabel="w₂", title=title)
    ax.legend(loc="lower right", title="lighter is lower")


def early_errors(
    ax: Axes, alphas: Mapping[int, np.ndarray], errors: Mapping[int, np.ndarray], unlearned: float
) -> None:
    """Draw each n's errors, a row a run and a column an α. At α = 0 the error is `unlearned`."""
    for (n, rows), colour in zip(errors.items(), shades(len(errors)), strict=True):
        band(ax, [0, *alphas[n]], np.insert(rows, 0, unlearned, axis=1), str(n), color=colour)
    ax.set(xlabel="step size α", ylabel="RMS error, first 10 episodes", ylim=(0.25, 0.55))
    ax.set(xlim=(0, 1), title="Early on: a middling n is best")
    ax.text(0.02, 0.255, f"mean of {len(rows)} runs, 95% interval", fontsize=10)
    ax.legend(title="n", loc="upper left", bbox_to_anchor=(1, 1), handlelength=1)


def by_lambda(
    left: Axes,
    right: Axes,
    walk: RandomWalk,
    groups: Features,
    lams: Sequence[float],
    ends: Mapping[str, list[np.ndarray]],
    reached: Mapping[float, np.ndarray],
    whose: str,
) -> None:
    """Draw against λ the errors of learners' `ends`, and the outer weights that one `reached`."""
    fine = np.linspace(0, 1, 21)
    limits = np.array([exact.td_fixed_point(walk, groups, lam=lam) for lam in fine])
    left.plot(fine, exact.rms_error(walk, groups, limits), label="fixed point", **EXACT)
    for k, (name, weights) in enumerate(ends.items()):
        rows = exact.rms_error(walk, groups, weights).T
        mean, x = rows.mean(axis=0), np.add(lams, 0.02 * (k - 1))
        left.errorbar(x, mean, mean - interval(rows)[0], fmt="o", color=VIEWS[name], label=name)
    left.set(xlabel="λ", ylabel="√VE", ylim=(0.04, 0.15), title="λ moves the fixed point")
    left.legend(title=f"mean of {len(rows)} runs, 95% interval", loc="upper right")

    right.plot(fine, limits, label=["fixed point", *[None] * (groups.size - 1)], **EXACT)
    x, learned = np.repeat(list(reached), groups.size), np.clip(list(reached.values()), -10, 10)
    right.plot(x, learned.ravel(), "o", color=GREEN, label=whose)
    right.set(xlabel="λ", ylabel="weight", ylim=(-0.95, 1.3), title="The ten weights spread out")
    right.legend(loc="upper left", ncols=2, columnspacing=1)
