"""Pictures of shared weights: fits to examples, tilings, and values over the unit square."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize
from matplotlib.patches import Rectangle
from numpy.typing import ArrayLike

from valuelab.approximators.tiles import TileCoding
from valuelab.plots.theme import BLUE, EXACT, GREY, ORANGE, shades


def fit(ax: Axes, contest: Any, fitted: np.ndarray, title: str) -> None:
    """Draw a contest's examples and truth, with the values that were fitted to them."""
    faint = min(0.5, 10 / len(contest.states) ** 0.6)
    ax.plot(contest.states, contest.targets, ".", color=GREY, alpha=faint, markeredgewidth=0)
    ax.plot([], [], ".", color=GREY, label="examples")
    ax.plot(fitted, color=BLUE, label="fit")
    ax.plot(contest.truth, label="true values", **EXACT)
    reach = max(1.8, np.abs(contest.targets).max())
    ax.set(title=title, xlabel="state", ylabel="value", ylim=(-1.05 * reach, 1.45 * reach))
    ax.legend(loc="upper center", ncols=3, borderaxespad=0)


def grid(side: int) -> np.ndarray:
    """Return the centres of `side` × `side` pixels that cover the unit square, row by row."""
    axis = (np.arange(side) + 0.5) / side
    return np.stack(np.meshgrid(axis, axis), axis=-1).reshape(-1, 2)


def landscape(points: np.ndarray) -> np.ndarray:
    """Return the heights of some hills and hollows, between −1 and 1."""
    return np.sin(7 * points[:, 0]) * np.cos(6 * points[:, 1])


def values(
    ax: Axes, heights: np.ndarray, title: str, cmap: str = "RdBu_r", vmin: float = -1
) -> None:
    """Draw a number for each point of a `grid`: by default, from blue at −1 to red at 1."""
    pixels, scale = heights.reshape(math.isqrt(len(heights)), -1), Normalize(vmin, 1)
    ax.imshow(pixels, cmap, scale, origin="lower", extent=(0, 1, 0, 1), interpolation="nearest")
    _square(ax, title)


def tilings(ax: Axes, coding: TileCoding, state: ArrayLike) -> None:
    """Draw the grids of a tile coding of the unit square, and a state's tile in each."""
    width, shifts = 1 / coding.tiles, coding.offsets.T
    for shift, colour in zip(shifts, shades(len(shifts)), strict=True):
        across, up = ((np.arange(coding.tiles[j] + 1) - shift[j]) * width[j] for j in (0, 1))
        cuts = [[(x, 0), (x, 1)] for x in across] + [[(0, y), (1, y)] for y in up]
        ax.add_collection(LineCollection(cuts, colors=[colour], linewidths=0.7, alpha=0.4))
        corner = (np.floor(state * coding.tiles + shift) - shift) * width
        look = {"edgecolor": colour, "facecolor": (*colour[:3], 0.08), "linewidth": 2}
        ax.add_patch(Rectangle(tuple(corner), *width, zorder=2, **look))
    _mark(ax, state)
    _square(ax, "A state's tile in each tiling")


def footprint(ax: Axes, coding: TileCoding, state: ArrayLike) -> None:
    """Draw the share of a state's tiles that each point of the unit square lies in."""
    own, everywhere = (coding.encode_all(s)[0] for s in (np.atleast_2d(state), grid(120)))
    values(ax, (everywhere == own).mean(axis=1), "Its footprint", cmap="Blues", vmin=0)
    _mark(ax, state)


def corridor(ax: Axes, s: np.ndarray, fitted: ArrayLike, exact: np.ndarray, title: str) -> None:
    """Draw the fitted and the exact values of going left and right, each in a column."""
    left, right = np.transpose(fitted)
    ax.plot(s, left, color=BLUE, linewidth=6, label="left")
    ax.plot(s, right, color=ORANGE, linewidth=3, label="right")
    ax.plot(s, exact, label=["true values", "_"], **EXACT)
    ax.set(title=title, xlabel="state", ylabel="q̂", ylim=(-1.05, 0.3))
    ax.legend(loc="upper center", ncols=3)


def _mark(ax: Axes, state: ArrayLike) -> None:
    ax.plot(*np.ravel(state), "o", color=ORANGE, markeredgecolor="black", zorder=3)


def _square(ax: Axes, title: str) -> None:
    ax.set(title=title, xlabel="s₁, scaled", ylabel="s₂, scaled", aspect="equal")
    ax.set(xlim=(0, 1), ylim=(0, 1), xticks=[0, 1], yticks=[0, 1])
