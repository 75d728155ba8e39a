"""Learning curves, with their intervals."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator
from numpy.typing import ArrayLike

from valuelab.experiments.curves import Curve, interval
from valuelab.learners.run import Episodes
from valuelab.plots.theme import COLOURS, use_style
from valuelab.validation import whole

_MEASURES = {"returns": "return of the episode", "lengths": "steps in the episode", "<lambda>": ""}


def band(ax: Axes, x: ArrayLike, values: ArrayLike, label: str | None = None, **style: Any) -> None:
    """Draw the mean of the rows of `values`, one for each run, inside its 95% interval."""
    rows = np.atleast_2d(np.asarray(values, dtype=float))
    if label in COLOURS:
        style.setdefault("color", COLOURS[label])
    (line,) = ax.plot(x, rows.mean(axis=0), label=label, **style)
    if len(rows) > 1:
        ax.fill_between(x, *interval(rows), color=line.get_color(), alpha=0.2, linewidth=0)


def plot(
    results: Sequence[Curve] | Curve | Episodes,
    ax: Axes | None = None,
    *,
    smooth: int = 1,
    colours: Sequence | np.ndarray | None = None,
    **labels: Any,
) -> Axes:
    """Draw a sweep's curves, or one run's returns, and return the axes.

    `smooth` averages over blocks of that many points. A sweep that measured one number a run is
    drawn against its last listed setting. Further arguments, such as `title`, go to `ax.set`.
    """
    curves = [_as_curve(c) for c in (results if isinstance(results, Sequence) else [results])]
    if not curves or any(curve.values.ndim > 2 for curve in curves):
        raise ValueError("vl.plot needs curves with a number, or a row of numbers, for each run.")
    if ax is None:
        from matplotlib import pyplot  # so that a script can call plt.show()

        use_style()
        ax = pyplot.figure(figsize=(7.5, 3.7), layout="constrained").subplots()
    if any(curve.values.ndim == 1 and len(curve.values) for curve in curves):
        _against_setting(ax, curves, colours)
    else:
        _against_time(ax, curves, whole("smooth", smooth), colours)
    measure = curves[0].measure
    ax.set_ylabel(_MEASURES.get(measure, measure.replace("_", " ")))
    ax.set(**labels)
    if ax.get_yscale() == "log":  # plain numbers read better than powers of ten
        ax.yaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), major_formatter="{x:,g}")
        ax.yaxis.set_minor_formatter("")
    if ax.get_legend_handles_labels()[0]:
        runs = curves[0].runs
        ax.legend(
            title=f"mean of {runs} runs, 95% interval" if runs > 1 else None, alignment="left"
        )
    return ax


def _as_curve(result: Curve | Episodes) -> Curve:
    if isinstance(result, Curve):
        return result
    if not isinstance(result, Episodes):
        raise TypeError(
            f"vl.plot draws a run, or what vl.sweep returns, not a {type(result).__name__}."
        )
    label = "this run diverged" if getattr(result, "diverged", False) else ""
    episodes = np.arange(1, len(result.returns) + 1)
    return Curve(label, {}, result.returns[None], 0, "returns", episodes, "episode")


def _against_time(ax: Axes, curves: list[Curve], smooth: int, colours: Any) -> None:
    for k, curve in enumerate(curves):
        colour = COLOURS.get(curve.label) if colours is None else colours[k]
        label = curve.label + (f" ({curve.diverged} diverged, left out)" if curve.diverged else "")
        if not curve.values.size:
            ax.plot([], [], color=colour, label=label if curve.diverged else "no episode finished")
            continue
        starts = np.arange(0, len(curve.x), smooth)
        sizes = np.diff(starts, append=len(curve.x))
        x, values = (np.add.reduceat(a, starts, axis=-1) / sizes for a in (curve.x, curve.values))
        band(ax, x, values, label or None, color=colour)
    ax.set_xlabel(curves[0].unit + (f" (averaged in blocks of {smooth})" if smooth > 1 else ""))


def _against_setting(ax: Axes, curves: list[Curve], colours: Any) -> None:
    lines: dict[str, list[Curve]] = {}
    for curve in curves:
        lines.setdefault(curve.label.rpartition(", ")[0], []).append(curve)
    name = next(reversed(curves[0].settings), "")
    for k, (label, line) in enumerate(lines.items()):
        settings = [curve.settings.get(name) for curve in line]
        numeric = all(isinstance(setting, int | float | np.number) for setting in settings)
        x: list = settings if numeric else [curve.label.rpartition(", ")[2] for curve in line]
        columns = [np.full(c.runs, np.nan) if c.diverged else c.values for c in line]
        colour = COLOURS.get(label) if colours is None else colours[k]
        gaps = " (gap: diverged)" if any(curve.diverged for curve in line) else ""
        band(
            ax,
            x,
            np.transpose(columns),
            (label or "all runs") + gaps,
            color=colour,
            marker="o",
            markersize=4,
        )
    ax.set_xlabel(name)
