"""Pictures of mountain car: the hill, and what an agent has learned about it."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch
from matplotlib.transforms import Affine2D

from valuelab.learners.run import Run
from valuelab.plots.theme import BLUE, ORANGE, RED
from valuelab.problems.mountain_car import GOAL, LEFT, TOP_SPEED

ACTIONS = {"reverse": BLUE, "coast": "#dddddd", "forward": ORANGE}
_EXTENT = (LEFT, GOAL, -TOP_SPEED, TOP_SPEED)
_POSITIONS = [-1, -0.5, 0, 0.5]


def _height(position: Any) -> Any:
    return 0.33 * np.sin(3 * position)


def hill(ax: Axes, position: float = -0.5, action: int = 1) -> None:
    """Draw the track, the flag, and the car with an arrow for its engine."""
    track, top = np.linspace(LEFT, 0.6, 100), _height(GOAL)
    ax.fill_between(track, _height(track), -0.45, facecolor="#e3e0d5", edgecolor="#555555")
    ax.plot([GOAL, GOAL], [top, top + 0.2], color="black", linewidth=1.5)
    ax.fill([GOAL, GOAL + 0.11, GOAL], [top + 0.2, top + 0.16, top + 0.12], color=RED)
    tilt = np.arctan(0.99 * np.cos(3 * position))
    on_track = Affine2D().rotate(tilt).translate(position, _height(position)) + ax.transData
    body = np.array([[-9, 9, 9, 5, 3, -5, -7, -9], [3, 3, 7, 8, 12, 12, 8, 7]]) / 100
    ax.fill(*body, color="#333333", transform=on_track)
    ax.plot([-0.05, 0.05], [0.025, 0.025], "o", color="black", markersize=5, transform=on_track)
    if push := action - 1:
        colour = list(ACTIONS.values())[action]
        ax.arrow(
            0.11 * push,
            0.07,
            0.07 * push,
            0,
            width=0.022,
            head_length=0.05,
            color=colour,
            transform=on_track,
        )
    ax.set(xlim=(LEFT - 0.12, 0.66), ylim=(-0.45, 0.6), aspect="equal")
    ax.set(xlabel="position", xticks=_POSITIONS, yticks=[])
    ax.spines["left"].set_visible(False)


def state_grid(points: int = 80) -> np.ndarray:
    """Return states that cover the plane: velocity by position by 2."""
    axes = np.linspace(LEFT, GOAL, points), np.linspace(-TOP_SPEED, TOP_SPEED, points)
    return np.stack(np.meshgrid(*axes), axis=-1)


def plane(ax: Axes, values: np.ndarray, **style: Any) -> Any:
    """Draw a number for each state of `state_grid`, and return the image."""
    image = ax.imshow(
        values, origin="lower", extent=_EXTENT, aspect="auto", interpolation="nearest", **style
    )
    ax.set(xlabel="position", ylabel="velocity", xticks=_POSITIONS, yticks=[-0.05, 0, 0.05])
    return image


def policy_map(ax: Axes, run: Run) -> None:
    """Colour each state by its greedy action, and leave it white where no value has moved."""
    q = run.q(state_grid())
    best = np.ma.masked_where((q == 0).all(axis=-1), q.argmax(axis=-1))
    plane(ax, best, cmap=ListedColormap(list(ACTIONS.values())), vmin=0, vmax=2)
    ax.set_ylim(-0.088, TOP_SPEED)  # room for the legend, under the map
    keys = [Patch(color=colour, label=name) for name, colour in ACTIONS.items()]
    ax.legend(
        handles=keys,
        loc="lower center",
        ncols=3,
        fontsize=9,
        handlelength=0.8,
        columnspacing=0.6,
        handletextpad=0.3,
        borderaxespad=0.1,
    )


def surface(ax: Any, run: Run, title: str) -> None:
    """Draw the cost-to-go, −max q̂, on 3-D axes."""
    states = state_grid(40)
    cost = -run.v(states)
    ax.plot_surface(states[..., 0], states[..., 1], cost, cmap="viridis", linewidth=0)
    ax.set(xticks=[], yticks=[], zticks=[0, round(cost.max())], title=title)
    ax.set_xlabel("position", labelpad=-13)
    ax.set_ylabel("velocity", labelpad=-13)
    ax.set_box_aspect(None, zoom=0.95)
