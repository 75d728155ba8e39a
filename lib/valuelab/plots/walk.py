"""A picture of the random walk."""

import numpy as np
from matplotlib.axes import Axes

from valuelab.plots.theme import BLUE, GREEN, RED, SKY
from valuelab.problems.random_walk import RandomWalk


def diagram(ax: Axes, problem: RandomWalk) -> None:
    """Draw the row of states, the reach of a step from the start, and the reward at each end.

    The x-axis counts states. It looks best on wide, low axes, such as 7.5 by 2 inches.
    """
    n, start, jump = problem.states, problem.middle, problem.jump
    low, high = max(start - jump, 1), min(start + jump, n)
    if n <= 40:
        states = np.arange(1, n + 1)
        colours = np.where((low <= states) & (states <= high), SKY, "#cccccc")
        ax.scatter(states, np.zeros(n), s=70, c=colours)
    else:
        ax.fill_between([1, n], -0.12, 0.12, color="#cccccc", linewidth=0)
        ax.fill_between([low, high], -0.12, 0.12, color=SKY, linewidth=0)
    ax.plot(start, 0, "o", color="black", markersize=9)
    ax.text(start, -0.3, "start", ha="center", va="top")

    for end, bend in ((low, 0.4), (high, -0.4)):
        arrow = {"arrowstyle": "->", "color": BLUE, "connectionstyle": f"arc3,rad={bend}"}
        ax.annotate("", (end, 0.15), (start, 0.15), arrowprops=arrow | {"linewidth": 1.6})
    reach = "1" if jump == 1 else f"1 to {jump:,}"
    ax.text(start, 0.65, f"a step moves {reach}, left or right", ha="center", color=BLUE)

    gap = max(0.05 * n, 1)
    for x, reward, colour in ((1 - gap, "−1", RED), (n + gap, "+1", GREEN)):
        box = {"boxstyle": "round", "color": colour}
        ax.text(x, 0, reward, ha="center", va="center", color="white", weight="bold", bbox=box)
        ax.text(x, -0.3, "end", ha="center", va="top")
    ax.set(xlim=(1 - 3 * gap, n + 3 * gap), ylim=(-0.75, 1.05), xlabel="state", yticks=[])
    ax.set_xticks([1, start, n], [f"{state:,}" for state in (1, start, n)])
    ax.spines["left"].set_visible(False)
