"""Pictures for the batch methods: Boyan's chain, policies on the chain walk, and the cart-pole."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from numpy.typing import ArrayLike

from valuelab import exact
from valuelab.plots.counterexamples import weight_name
from valuelab.plots.curves import band
from valuelab.plots.theme import BLUE, COLOURS, EXACT, GREEN, GREY, ORANGE, RED, SKY, shades
from valuelab.problems.examples import BoyanChain, ChainWalk


def boyan(states: Axes, features: Axes, chain: BoyanChain) -> None:
    """Draw the chain with its steps on one of two axes, and its features on the other."""
    s = chain.observations
    states.scatter(s, 0 * s, s=520, c=[GREY] + [SKY] * (len(s) - 1), zorder=3)
    for state in s:
        states.text(state, 0, str(state), ha="center", va="center_baseline")
        for jump, height, bend, gap in [(1, 0, 0, 12), (2, 0.3, -0.45, 3)][:state]:
            arrow: dict[str, Any] = {"arrowstyle": "->", "connectionstyle": f"arc3,rad={bend}"}
            arrow |= {"shrinkA": gap, "shrinkB": gap}
            states.annotate("", (state - jump, height), (state, height), arrowprops=arrow)
    states.text(s[-1], -0.45, "start", ha="center", va="top")
    states.text(0, -0.45, "end", ha="center", va="top")
    states.set(ylim=(-0.8, 1), title="Boyan's chain: down by one or by two, until 0")
    states.set_axis_off()
    for column, colour in zip(chain.features.T, shades(chain.features.shape[1]), strict=True):
        features.plot(s, column, "o-", color=colour, markersize=4)
    features.set(xlim=(s[-1] + 0.6, -0.6), xticks=s, xlabel="state", ylabel="x(s)")
    features.set_title("Its features")


def values(ax: Axes, chain: BoyanChain, w: ArrayLike, label: str, **style: Any) -> None:
    """Draw the values that these weights give to the states of Boyan's chain."""
    ax.plot(chain.observations[1:], chain.features[1:] @ w, label=label, **style)


def truth(ax: Axes, chain: BoyanChain, title: str, **style: Any) -> None:
    """Finish a picture of `values` with the true ones, labels and a legend."""
    s = chain.observations[1:]
    ax.plot(s, exact.values(chain)[1:], label="true values", **EXACT | style)
    ax.set(xlim=(s[-1] + 0.4, 0.6), xlabel="state", ylabel="value", title=title)
    ax.legend(loc="lower right")


def weights(ax: Axes, path: ArrayLike, solved: np.ndarray, **labels: str) -> None:
    """Draw each weight through time, and LSTD's solution for it."""
    for k, (line, colour) in enumerate(zip(np.transpose(path), shades(len(solved)), strict=True)):
        ax.plot(line.clip(-1e3, 1e3), color=colour, label=weight_name(k + 1))
        ax.axhline(solved[k], label="batch LSTD" if k == len(solved) - 1 else None, **EXACT)
    ax.set(ylabel="weight", ylim=(-32, 6), **labels)
    ax.xaxis.set_major_formatter("{x:,g}")
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1))


def policies(ax: Axes, walk: ChainWalk, actions: ArrayLike) -> None:
    """Draw a row of arrows for each policy, from the top down, under stars for states that pay."""
    rows, s = np.asarray(actions), walk.observations
    extent = (0.5, len(s) + 0.5, len(rows) - 0.5, -0.5)
    tints = ListedColormap([BLUE, ORANGE])
    looks: dict[str, Any] = {"aspect": "auto", "interpolation": "nearest", "alpha": 0.25}
    ax.imshow(rows, tints, vmin=0, vmax=1, extent=extent, **looks)
    for action, (marker, colour) in enumerate([("<", BLUE), (">", ORANGE)]):
        row, column = np.nonzero(rows == action)
        ax.plot(s[column], row, marker, color=colour, markersize=8)
    paying = s[walk.lookahead(np.zeros(len(s)), 0.0).any(axis=1)]
    ax.plot(paying, np.full(len(paying), -1), "*", color=GREEN, markersize=12)
    ax.set(xlabel="state (★ pays 1)", ylabel="iteration", title="The greedy policy")
    ax.set(xticks=_some(s), yticks=range(0, len(rows), 1 + len(rows) // 7), ylim=(extent[2], -1.6))


def action_values(ax: Axes, walk: ChainWalk, q: np.ndarray, policy: ArrayLike) -> None:
    """Draw q̂, with a column for each action, beside the true values of `policy` at γ = 0.9."""
    s, true = walk.observations, exact.action_values(walk, gamma=0.9, policy=policy)
    for column, label, marker, colour in zip(
        q.T, ["left", "right"], "<>", [BLUE, ORANGE], strict=True
    ):
        ax.plot(s, column, marker=marker, color=colour, label=label)
    ax.plot(s, true, **EXACT)[0].set_label("true values")
    ax.set(xlabel="state", ylabel="action value", xticks=_some(s))
    ax.margins(y=0.3)
    ax.legend(ncols=3, loc="lower center")


def _some(states: np.ndarray) -> ArrayLike:
    return states if len(states) < 10 else [states[0], *states[4::5]]


def cart_pole(ax: Axes) -> None:
    """Draw a cart on its track, with a leaning pole and the two pushes."""
    ax.axhline(0, color=GREY)
    ax.fill([-0.35, 0.35, 0.35, -0.35], [0.08, 0.08, 0.35, 0.35], color="#333333")
    ax.plot([-0.2, 0.2], [0.08, 0.08], "o", color="black", markersize=11)
    ax.plot([0, 0.2], [0.35, 1.4], color=RED, linewidth=6, solid_capstyle="round")
    for side, colour in [(-1, BLUE), (1, ORANGE)]:
        ax.arrow(0.45 * side, 0.22, 0.25 * side, 0, width=0.04, head_length=0.12, color=colour)
    ax.set(xlim=(-1, 1), ylim=(-0.2, 1.6), aspect="equal", title="Left or right?")
    ax.set_axis_off()


def ablation(axes: Sequence[Axes], steps: np.ndarray, scores: Mapping, estimates: Mapping) -> None:
    """Draw three variants of DQN: their scores, and their estimates of a value of at most 100."""
    left, right = axes
    for name, colour in zip(scores, [COLOURS["DQN"], GREY, BLUE], strict=True):
        band(left, steps, scores[name], name, color=colour)
        right.plot(steps, estimates[name].T, color=colour, linewidth=0.7, alpha=0.35)
        right.plot(steps, np.median(estimates[name], axis=0), color=colour)
    left.set(xlabel="step", ylabel="return of the greedy policy", title="The score", ylim=(0, 700))
    left.set_yticks(range(0, 501, 100))
    runs = f"mean of {len(scores[name])} runs, 95% interval"
    left.legend(title=runs, ncols=3, loc="upper left", columnspacing=1, handlelength=1.2)
    right.axhline(100, label="the most that is possible", **EXACT)
    right.set(xlabel="step", ylabel="max q̂ of the upright pole", yscale="log", ylim=(0.5, None))
    right.set_title("The value: each run, and the median")
    right.yaxis.set_major_formatter("{x:,.0f}")
    for ax in axes:
        ax.xaxis.set_major_formatter("{x:,g}")
    right.legend(loc="upper left")
