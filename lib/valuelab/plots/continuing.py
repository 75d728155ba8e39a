"""Drawings for average reward: the small examples, and the access-control queue."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, Rectangle

from valuelab.plots.diagrams import PALE, arrow, label, stage, state
from valuelab.plots.theme import BLUE, EXACT, GREY, ORANGE, SKY, shades

_OFFERS = (1, 2, 4, 8)


def two_states(ax: Axes) -> None:
    """Draw `TwoStates()`."""
    stage(ax, (-1.7, 2.5), (-0.65, 0.65))
    home, away = state(ax, (0, 0), "home"), state(ax, (2, 0), "away")
    arrow(ax, (-0.2, 0.18), (-0.2, -0.18), 2.6, ORANGE)
    arrow(ax, home, away, -0.3, BLUE)
    arrow(ax, away, home, -0.3)
    for at, text in [((-1.1, 0), "stay: +1"), ((1, 0.48), "go: 0"), ((1, -0.48), "return: +4")]:
        label(ax, at, text)


def chain_walk(ax: Axes) -> None:
    """Draw `ChainWalk()`."""
    stage(ax, (-0.7, 4.3), (-0.9, 0.9))
    row = [state(ax, (1.2 * s, 0), str(s + 1), SKY if s in (1, 2) else PALE) for s in range(4)]
    for s in range(3):
        arrow(ax, row[s], row[s + 1], -0.4, ORANGE)
        arrow(ax, row[s + 1], row[s], -0.4, BLUE)
        label(ax, (1.2 * s + 0.6, 0.45), "R", ORANGE)
        label(ax, (1.2 * s + 0.6, -0.45), "L", BLUE)
    for x in (1.2, 2.4):
        label(ax, (x, -0.7), "pays 1")
    ax.vlines([-0.45, 4.05], -0.4, 0.4, color=GREY, linewidth=4)
    ax.set_title("The chain walk")


def corridor(ax: Axes) -> None:
    """Draw `ShortCorridor()`."""
    stage(ax, (-0.7, 4.3), (-0.9, 0.9))
    row = [state(ax, (1.2 * s, 0), str(s + 1)) for s in range(3)]
    row.append(state(ax, (3.6, 0), "goal", SKY, 0.33))
    for start, end, action in [(0, 1, "R"), (1, 2, "L"), (2, 3, "R"), (1, 0, "R"), (2, 1, "L")]:
        colour = ORANGE if action == "R" else BLUE
        arrow(ax, row[start], row[end], -0.4, colour)
        label(ax, (0.6 * (start + end), 0.45 * (end - start)), action, colour)
    label(ax, (0, -0.7), "start")
    label(ax, (1.2, -0.7), "swapped")
    ax.vlines(-0.45, -0.4, 0.4, color=GREY, linewidth=4)
    ax.set_title("The short corridor")


def ring(ax: Axes, names: Sequence[str], reward: float, stay: float | None = None) -> None:
    """Draw a round of states whose last step pays `reward`. The first may also `stay` put."""
    stage(ax, (-1.5, 1.5), (-1.3, 1.4 if stay is None else 2.0))
    n = len(names)
    angles = 2 * np.pi * np.arange(n) / n
    states = [
        state(ax, (np.sin(angle), np.cos(angle)), name, radius=0.3 if name else 0.1)
        for angle, name in zip(angles, names, strict=True)
    ]
    for s in range(n):
        arrow(ax, states[s], states[(s + 1) % n], -np.tan(np.pi / (2 * n)) * 0.8, BLUE)
    label(ax, (-1.3 * np.sin(np.pi / n) - 0.1, 1.3 * np.cos(np.pi / n)), f"+{reward:g}", BLUE)
    if stay is not None:
        arrow(ax, (-0.17, 1.25), (0.17, 1.25), -2.6, ORANGE)
        label(ax, (0, 1.88), f"stay: +{stay:g}")


def servers(ax: Axes, free: int, offer: int) -> None:
    """Draw one decision of `AccessControl()`."""
    stage(ax, (-3.6, 10.2), (-1.5, 1))
    customer = state(ax, (-2.6, 0.2), str(offer), ORANGE, 0.45)
    arrow(ax, customer, (-0.1, 0.2))
    arrow(ax, customer, (-2.6, -1))
    label(ax, (-1.15, 0.55), f"accept: +{offer}")
    label(ax, (-2.6, -1.25), "reject: 0")
    for k in range(10):
        idle = k < free
        ax.add_patch(Rectangle((k, -0.4), 0.85, 1.2, fc=PALE if idle else BLUE, ec=GREY))
        label(ax, (k + 0.425, 0.2), "free" if idle else "busy", "black" if idle else "white")
    label(ax, (5, -0.9), "at each step, each busy server comes free with probability 0.06")


def decisions(ax: Axes, actions: np.ndarray, best: np.ndarray) -> None:
    """Shade the states of `AccessControl()` where `actions` accept, and dot those where `best` do.

    With no server free the action has no effect, so those states are left out.
    """
    mine, optimal = (np.reshape(a, (11, 4))[1:].T for a in (actions, best))
    ax.pcolormesh(
        np.arange(11) + 0.5, np.arange(5) - 0.5, mine,
        cmap=ListedColormap([PALE, SKY]), vmin=0, vmax=1, edgecolor="white",
    )  # fmt: skip
    rows, columns = optimal.nonzero()
    ax.plot(columns + 1, rows, "o", color="black", markersize=5)
    ax.set(xlabel="free servers", ylabel="offer", xticks=range(1, 11), ylim=(-0.5, 4.2))
    ax.set_yticks(range(4), map(str, _OFFERS))
    ax.spines[:].set_visible(False)
    keys = [
        Patch(color=SKY),
        Patch(color=PALE),
        Line2D([], [], c="black", marker="o", ls="", ms=5),
    ]
    ax.legend(
        keys, ["accepts", "rejects", "best to accept"], ncols=3, loc="upper center",
        borderaxespad=0, columnspacing=1, handlelength=1, handletextpad=0.4,
    )  # fmt: skip


def by_servers(ax: Axes, values: np.ndarray, exact: np.ndarray) -> None:
    """Draw the values of `AccessControl()`, a line for each offer, with the true ones."""
    for line, offer, colour in zip(np.reshape(values, (11, 4)).T, _OFFERS, shades(4), strict=True):
        ax.plot(line, "o-", color=colour, markersize=4, label=f"offer {offer}")
    thin: dict[str, Any] = EXACT | {"linewidth": 1}
    lines = ax.plot(np.reshape(exact, (11, 4)), **thin)
    lines[0].set_label("true values")
    ax.set(xlabel="free servers", ylabel="differential value")
    ax.legend(loc="lower right", ncols=2, columnspacing=1)
