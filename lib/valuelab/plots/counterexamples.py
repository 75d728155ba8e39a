"""Drawings of the three small problems on which bootstrapping diverges."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle, FancyBboxPatch, Rectangle

from valuelab.plots.diagrams import PALE, arrow, label, stage, state
from valuelab.plots.theme import BLUE, GREY

_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


def weight_name(number: int) -> str:
    """Return w with a subscript."""
    return f"w{number}".translate(_SUBSCRIPTS)


def doubling(ax: Axes) -> None:
    """Draw w → 2w."""
    stage(ax, (-0.7, 4), (-1.05, 0.95))
    arrow(ax, _pair(ax), (3.5, 0))
    label(ax, (3.7, 0), "?", GREY, size=18)


def tsitsiklis_van_roy(ax: Axes) -> None:
    """Draw w → 2w with a second state that stays put until the episode ends."""
    stage(ax, (-0.7, 4.3), (-0.9, 1.8))
    arrow(ax, _pair(ax), (3.5, 0), colour=BLUE)
    label(ax, (3, 0.25), "c")
    arrow(ax, (2.3, 0.4), (1.7, 0.4), 2.2, BLUE)
    label(ax, (2, 1.35), "1 − c")
    ax.add_patch(Rectangle((3.5, -0.3), 0.6, 0.6, facecolor=PALE, edgecolor=GREY))
    label(ax, (3.8, 0), "end")


def star(ax: Axes) -> None:
    """Draw Baird's counterexample, with each state's estimate written in it."""
    stage(ax, (-5.3, 5.3), (-1.3, 3.1))
    lower = state(ax, (0, -0.2), "w₇+2w₈", radius=0.5)
    for k, across in enumerate(np.linspace(-3.25, 3.25, 6).tolist()):
        upper = state(ax, (across, 2), f"2{weight_name(k + 1)}+w₈", radius=0.5)
        arrow(ax, upper, lower, colour=BLUE)
        arrow(ax, (across, 3), upper, linestyle="--")
    ax.plot([-3.25, 3.25], [3, 3], "--", color=GREY, linewidth=1.5)
    arrow(ax, (0.25, -0.63), (-0.25, -0.63), -2.2, BLUE)
    for across, colour, line, words in [
        (-3.6, BLUE, "-", "solid action:\nto the lower state\nπ(a|s) = 1,  b(a|s) = 1/7"),
        (3.6, GREY, "--", "dashed action:\nto a random upper state\nπ(a|s) = 0,  b(a|s) = 6/7"),
    ]:
        box = (across - 1.5, -0.85), 3, 1.1
        ax.add_patch(FancyBboxPatch(*box, "round,pad=0.1", fill=False, ec=colour, ls=line, lw=1.5))
        label(ax, (across, -0.3), words)


def _pair(ax: Axes) -> Circle:
    """Draw the step from w to 2w, and return the second state."""
    first = state(ax, (0, 0), "w", radius=0.5, size=20)
    second = state(ax, (2, 0), "2w", radius=0.5, size=20)
    arrow(ax, first, second, colour=BLUE)
    for at, text in [((1, 0.28), "R = 0"), ((0, -0.75), "x = 1"), ((2, -0.75), "x = 2")]:
        label(ax, at, text)
    return second
