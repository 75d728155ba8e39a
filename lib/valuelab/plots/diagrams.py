"""The parts of a drawing of a small problem: states, arrows and labels."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.patches import Circle, FancyArrowPatch

from valuelab.plots.theme import GREY

Point = tuple[float, float]
PALE = "#eeeeee"


def stage(ax: Axes, x: Point, y: Point) -> None:
    """Clear the axes for a drawing within these limits."""
    ax.set(xlim=x, ylim=y, aspect="equal")
    ax.set_axis_off()


def label(ax: Axes, at: Point, text: str, colour: str = "black", size: float | None = None) -> None:
    """Write a text, centred on a point."""
    ax.text(*at, text, ha="center", va="center", color=colour, size=size)


def state(
    ax: Axes,
    at: Point,
    name: str,
    colour: str = PALE,
    radius: float = 0.27,
    size: float | None = None,
) -> Circle:
    """Draw a state as a circle with its name inside."""
    circle = Circle(at, radius, facecolor=colour, edgecolor=GREY)
    ax.add_patch(circle)
    label(ax, at, name, size=size)
    return circle


def arrow(
    ax: Axes,
    start: Circle | Point,
    end: Circle | Point,
    bend: float = 0,
    colour: str = GREY,
    **style: Any,
) -> None:
    """Join two states or points. A positive `bend` bows to the right of the way it goes."""
    (tail, from_state), (head, to_state) = (
        (p.center, p) if isinstance(p, Circle) else (p, None) for p in (start, end)
    )
    style |= {"arrowstyle": "-|>", "mutation_scale": 13, "color": colour, "linewidth": 1.5}
    style |= {"patchA": from_state, "patchB": to_state, "connectionstyle": f"arc3,rad={bend}"}
    ax.add_patch(FancyArrowPatch(tail, head, **style))
