"""One look for the whole course: readable from the back of a room, and with colour blindness."""

import io
import threading
from typing import Any

import matplotlib
import numpy as np
from cycler import cycler
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image, ImageOps

# Okabe and Ito's palette, and three of Paul Tol's colours.
BLUE, ORANGE, GREEN, RED = "#0072b2", "#e69f00", "#009e73", "#d55e00"
PINK, SKY, GREY = "#cc79a7", "#56b4e9", "#777777"
INDIGO, WINE, OLIVE = "#332288", "#882255", "#999933"

EXACT: dict[str, Any] = {"color": "black", "linestyle": "--", "linewidth": 1.6}  # exact answers

# A method keeps its colour through the course, and shares it with its twin for control.
_FAMILIES = {
    ORANGE: ("Monte Carlo", "gradient_mc", "mc_control", "least_squares_mc"),
    BLUE: ("TD", "TD(0)", "Sarsa", "semi_gradient_td", "sarsa", "off_policy_td"),
    SKY: ("n-step TD", "n-step Sarsa", "n_step_td", "n_step_sarsa", "GTD2", "gtd2"),
    GREEN: ("TD(λ)", "Sarsa(λ)", "td_lambda", "sarsa_lambda"),
    RED: ("Q-learning", "q_learning", "DQN", "dqn", "fitted Q", "fitted_q_iteration"),
    PINK: ("Expected Sarsa", "expected_sarsa", "DP", "semi_gradient_dp"),
    WINE: ("full gradient", "full_gradient_td", "TDC", "tdc"),
    INDIGO: ("LSTD", "LSPI", "lstd", "lspi"),
    OLIVE: ("emphatic TD", "emphatic_td", "replayed TD", "replayed_td"),
}
COLOURS = {name: colour for colour, names in _FAMILIES.items() for name in names}

PIXELS_PER_INCH = 90  # on the page; pictures hold twice as many, for projectors
MARGIN = 16  # pixels of white around a picture: on a dark page, its labels would touch the edge
_STYLE: dict[Any, Any] = {
    "axes.prop_cycle": cycler(color=[BLUE, ORANGE, GREEN, RED, PINK, SKY, INDIGO, OLIVE, WINE]),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 12.5,
    "axes.titlelocation": "left",
    "figure.facecolor": "white",
    "figure.titlesize": 13,
    "font.size": 11.5,
    "legend.fontsize": 10.5,
    "legend.title_fontsize": 10,
    "legend.framealpha": 0.85,
    "legend.edgecolor": "none",
    "lines.linewidth": 2,
}
drawing = threading.Lock()  # a slider may redraw while a cell runs


def shades(count: int) -> np.ndarray:
    """Return colours from light to dark, for the values of one setting."""
    return matplotlib.colormaps["viridis"](np.linspace(0.85, 0, count))


def use_style() -> None:
    """Give the course's style to the figures that are made from now on."""
    matplotlib.rcParams.update(_STYLE)


def blank(size: tuple[float, float]) -> Figure:
    """Return an empty figure in the course's style, `size` inches large."""
    use_style()
    return Figure(size, dpi=2 * PIXELS_PER_INCH, layout="constrained")


def figure(
    rows: int = 1, columns: int = 1, size: tuple[float, float] | None = None, **options: Any
) -> tuple[Figure, Any]:
    """Return a figure and its axes, as `plt.subplots` does. `vl.show` displays it."""
    made = blank(size or (7.5 if columns == 1 else 10, 0.8 + 2.9 * rows))
    return made, made.subplots(rows, columns, **options)


def png(drawn: Figure) -> bytes:
    """Render a figure."""
    canvas = drawn.canvas if isinstance(drawn.canvas, FigureCanvasAgg) else FigureCanvasAgg(drawn)
    with drawing:
        canvas.draw()
    return encode(canvas)


def encode(canvas: FigureCanvasAgg, compression: int = 6) -> bytes:
    """Return what is on a canvas as a PNG file."""
    file, pixels = io.BytesIO(), Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
    ImageOps.expand(pixels, MARGIN, "white").save(file, "png", compress_level=compression)
    return file.getvalue()


def picture(drawn: Figure, alt: str, image: bytes | None = None) -> tuple[dict, dict]:
    """Return a figure as a notebook's output: its data, and its metadata."""
    width = round(drawn.get_figwidth() * PIXELS_PER_INCH)
    data = {"image/png": image or png(drawn), "text/plain": alt}
    return data, {"image/png": {"width": width, "alt": alt}}


def show(drawn: Any, alt: str) -> None:
    """Display a figure, or the figure of some axes. `alt` describes it in words."""
    from IPython.display import display

    data, metadata = picture(drawn.figure, alt)
    display(data, metadata=metadata, raw=True)
    if drawn.figure.canvas.manager:  # pyplot would show it a second time
        from matplotlib import pyplot

        pyplot.close(drawn.figure)
