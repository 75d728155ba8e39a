"""Pictures of the deadly triad: its circles, switches, weights, eigenvalues and errors."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle, FancyBboxPatch
from numpy.typing import ArrayLike

from valuelab.plots.counterexamples import weight_name
from valuelab.plots.theme import BLUE, GREEN, GREY, INDIGO, ORANGE, PINK, RED, SKY, WINE

SAFE, UNSAFE = "#dcf2ea", "#fbe1cf"  # pale backgrounds, to go with GREEN and RED
_CENTRED: dict[str, Any] = {"ha": "center", "va": "center"}

# Each ingredient's name, and what a learner uses without it and with it.
_INGREDIENTS = [
    ("Approximation", "a table", "shared weights"),
    ("Bootstrapping", "whole returns", "TD targets"),
    ("Off-policy", "its own policy", "another policy"),
]
# Where each combination lies among the three circles.
_REGIONS = {
    (0, 0, 0): (1.75, -1.3),
    (1, 0, 0): (-0.98, 0.5),
    (0, 1, 0): (0.98, 0.5),
    (0, 0, 1): (0, -1.1),
    (1, 1, 0): (0, 0.72),
    (1, 0, 1): (-0.6, -0.36),
    (0, 1, 1): (0.6, -0.36),
    (1, 1, 1): (0, 0),
}


def circles(ax: Axes, diverges: Mapping[tuple, bool] | None = None) -> None:
    """Draw the ingredients as overlapping circles, and mark each combination's fate if given."""
    ax.set(xlim=(-2.5, 2.5), ylim=(-2.05, 1.8), aspect="equal")
    ax.set_axis_off()
    centres, names = (
        [(-0.55, 0.32), (0.55, 0.32), (0, -0.63)],
        [(-1.3, 1.55), (1.3, 1.55), (0, -1.88)],
    )
    for (name, *_), centre, at, colour in zip(
        _INGREDIENTS, centres, names, [SKY, ORANGE, PINK], strict=True
    ):
        ax.add_patch(Circle(centre, 1, facecolor=(colour, 0.25), edgecolor=colour, linewidth=2))
        ax.text(*at, name, size=13, weight="bold", **_CENTRED)
    if diverges is None:
        ax.text(0, 0, "?", size=26, weight="bold", **_CENTRED)
    for corner, bad in (diverges or {}).items():
        ax.add_patch(Circle(_REGIONS[corner], 0.21, color=RED if bad else GREEN))
        ax.text(*_REGIONS[corner], "✗" if bad else "✓", size=17, color="white", **_CENTRED)


def switches(ax: Axes, on: Sequence[bool], verdict: str, reason: str, colour: str) -> None:
    """Draw a switch for each ingredient, and the verdict, on axes of about 10.5 × 1 inches."""
    ax.set(xlim=(0, 10.5), ylim=(0, 1))
    ax.set_axis_off()
    for k, ((name, *meanings), closed) in enumerate(zip(_INGREDIENTS, on, strict=True)):
        left, ink = 0.18 + 2.55 * k, "black" if closed else GREY
        card, track = ("#e3f1fa", BLUE) if closed else ("#f3f3f3", "#b5b5b5")
        _rounded(ax, left, 0.04, 2.42, 0.92, 0.1, card)
        ax.text(left + 0.12, 0.72, name, size=17, weight="bold", color=ink, va="center")
        _rounded(ax, left + 0.12, 0.13, 0.8, 0.34, 0.17, track)
        knob, word = (0.75, 0.39) if closed else (0.29, 0.65)
        ax.add_patch(Circle((left + knob, 0.3), 0.135, color="white"))
        state = "ON" if closed else "OFF"
        ax.text(left + word, 0.29, state, size=11, weight="bold", color="white", **_CENTRED)
        ax.text(left + 1, 0.29, meanings[closed], size=12, color=ink, va="center")
    _rounded(ax, 7.83, 0.04, 2.55, 0.92, 0.1, colour)
    ax.text(9.105, 0.63, verdict, size=19, weight="bold", color="white", **_CENTRED)
    ax.text(9.105, 0.25, reason, size=13, color="white", **_CENTRED)


def _rounded(
    ax: Axes, x: float, y: float, width: float, height: float, corner: float, colour: str
) -> None:
    shape = f"round,pad=0,rounding_size={corner}"
    ax.add_patch(FancyBboxPatch((x, y), width, height, shape, facecolor=colour, linewidth=0))


def weights(ax: Axes, snapshots: ArrayLike, at: ArrayLike | None = None, width: float = 2) -> None:
    """Draw the weights of Baird's problem over time. The six upper states share a colour."""
    rows = np.asarray(snapshots, dtype=float)
    rows = np.where(abs(rows) < 1e100, rows, np.nan)
    for k, path in enumerate(rows.T):
        colour = SKY if k < 6 else [ORANGE, INDIGO][k - 6]
        label = "w₁ … w₆" if k == 0 else weight_name(k + 1) if k >= 6 else None
        wide = 2 * width if k < 6 and np.allclose(rows[:, 0], rows[:, 1]) else width  # six as one
        ax.plot(np.arange(len(path)) if at is None else at, path, c=colour, label=label, lw=wide)
    ax.xaxis.set_major_formatter("{x:,.0f}")
    ax.yaxis.set_major_formatter(lambda y, _: f"{y + 0.0:,g}".replace("-", "−"))


def half_planes(ax: Axes) -> None:
    """Prepare the complex plane for A's eigenvalues, with the neighbourhood of zero stretched."""
    ax.set_xscale("symlog", linthresh=0.003, linscale=0.6)
    ax.set(xlim=(-4, 4), ylim=(-0.45, 0.6), xlabel="real part (stretched near 0)")
    ax.set_xticks(
        [-1, -0.1, -0.01, 0, 0.01, 0.1, 1], ["−1", "−0.1", "−0.01", "0", "0.01", "0.1", "1"]
    )
    ax.set_yticks([-0.3, 0, 0.3], ["−0.3i", "0", "0.3i"])
    ax.minorticks_off()
    ax.axvline(0, color="black", linewidth=1.2)
    for edge, across, shade, colour, words in [
        (-4, 0.25, UNSAFE, RED, "errors grow"),
        (4, 0.75, SAFE, GREEN, "errors shrink"),
    ]:
        ax.axvspan(0, edge, color=shade, linewidth=0, zorder=0)
        looks: dict[str, Any] = {"size": 15, "weight": "bold", "color": colour} | _CENTRED
        ax.text(across, 0.91, words, transform=ax.transAxes, **looks)


def eigenvalues(ax: Axes, values: np.ndarray, alpha: float) -> None:
    """Mark eigenvalues on `half_planes`: a cross if errors grow at this α, and a ring for zero."""
    for value, count in Counter(np.round(values, 6).tolist()).items():
        marker, face, edge, note = "o", GREEN, "white", f"×{count}" if count > 1 else ""
        if value == 0:
            face, edge = "white", GREY
        elif value.real < 0:
            marker, face = "X", RED
        elif abs(1 - alpha * value) > 1:
            marker, face = "X", WINE
        size = 23 if marker == "X" else 18
        ax.plot(value.real, value.imag, marker, markersize=size, mfc=face, mec=edge, mew=1.5)
        ax.text(value.real, value.imag - 0.15, note, size=12, **_CENTRED)


def error_axis(ax: Axes) -> None:
    """Give the axes a logarithmic scale for errors from 0.0001 to 10,000."""
    ax.set(yscale="log", ylim=(1e-4, 1e4))
    ax.set_yticks([1e-4, 0.01, 1, 100, 1e4], ["0.0001", "0.01", "1", "100", "10,000"])
    ax.minorticks_off()


def error_bar(ax: Axes, place: int, error: float, colour: str) -> None:
    """Draw an error on an `error_axis`, as a bar with its size written on it."""
    height = np.clip(error, 1.3e-4, 1e4)
    ax.bar(place, height - 1e-4, 0.8, bottom=1e-4, color=colour)
    if error > 1e4:
        words = "over\n10,000"
    elif error < 1e-4:
        words = "≈ 0"
    else:
        rounded = float(f"{error:.2g}")
        words = f"{rounded:,g}"
    looks: dict[str, Any] = {"ha": "center", "size": 11, "weight": "bold"}
    if error > 1e3:  # no room above the bar
        ax.text(place, 0.7 * height, words, va="top", color="white", **looks)
    else:
        ax.text(place, 1.2 * height, words, va="bottom", **looks)
