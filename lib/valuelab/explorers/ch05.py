"""The explorers of notebook 05: where TD ends up."""

from typing import Any

import numpy as np

import valuelab as vl
from valuelab.explorers.controls import Choice, Slider
from valuelab.explorers.frame import Explorer
from valuelab.plots import BLUE, COLOURS, EXACT, GREY, RED, SKY, band
from valuelab.plots.fixed_point import VIEWS, staircase, walk_values

# The lesson's loop of three states.
_P, _R = np.array([[0.5, 0.5, 0], [0, 0, 1], [1, 0, 0]]), np.array([3.0, 0, 0])
_X, _MU = np.array([[1.0, 0], [0, 1], [1, 1]]), np.array([0.5, 0.25, 0.25])
_LOOP = vl.FiniteProblem(_P, _R, start=_MU)

_BEST: dict[str, Any] = {"marker": "D", "color": GREY, "markersize": 9, "label": "best fit"}
_REST: dict[str, Any] = {"marker": "*", "color": "black", "markersize": 13, "label": "fixed point"}


class Field(Explorer):
    name = "expected update"
    question = "Where does the average step lead, and how closely does real TD follow it?"
    alt = (
        "Arrows over the plane of two weights lead in to the fixed point, away from the best fit. "
        "Three sampled paths follow the expected one. Their distance falls to a floor of noise."
    )
    controls = {
        "gamma": Slider("γ, discount", [0, 0.2, 0.4, 0.6, 0.7, 0.8, 0.85], 0.8),
        "alpha": Slider("α, step size", [0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.4], 0.02),
        "steps": Slider("steps taken", [10, 20, 50, 100, 200, 300, 500, 1000], 1000, play=True),
        "start": Choice("first weights", [(0, 0), (0, 6), (10, 6), (10, -3)], (10, -3)),
    }
    presets = {
        "Large steps": {"alpha": 0.2},
        "Small steps": {"alpha": 0.005},
        "No bootstrapping": {"gamma": 0},
    }
    size = (10.5, 3.9)

    def setup(self) -> None:
        self.plane, self.gap = self.figure.subplots(1, 2, width_ratios=[1.3, 1])
        self.plane.set(xlim=(-1, 11), ylim=(-4, 7), xlabel="w₁", ylabel="w₂")
        self.plane.set_title("The average step, b − Aw")
        self.gap.set(xlim=(0, 1000), ylim=(0, 10), xlabel="step", ylabel="distance")
        self.gap.set_title("Distance to the fixed point")
        self.gap.xaxis.set_major_formatter("{x:,g}")
        self.features = vl.CustomFeatures(_LOOP, _X)
        self.grid = np.mgrid[-0.5:11:1, -3.5:7:1].reshape(2, -1).T

    def draw(self, gamma: float, alpha: float, steps: int, start: tuple[int, int]) -> None:
        A, b = vl.exact.td_system(_LOOP, _X, gamma=gamma)
        rest, path = np.linalg.solve(A, b), [np.array(start, float)]
        for _ in range(steps):
            path.append(path[-1] + alpha * (b - A @ path[-1]))
        settings: dict[str, Any] = {"alpha": alpha, "gamma": gamma, "steps": steps, "runs": 20}
        settings |= {"weights": path[0], "record_every": 2, "seed": self.seed, "workers": 1}
        [runs] = vl.sweep(vl.semi_gradient_td, _LOOP, self.features, measure=_path, **settings)

        arrows = (b - self.grid @ A.T).T
        self.plane.quiver(*self.grid.T, *arrows, color="#aaaaaa", angles="xy", scale=45)
        self.plane.plot(*runs.values[:3].T, color=BLUE, linewidth=1, alpha=0.7)
        self.plane.plot(*np.transpose(path), **EXACT)
        self.plane.plot(*vl.exact.best_weights(_LOOP, _X, gamma=gamma), linestyle="", **_BEST)
        self.plane.plot(*rest, linestyle="", **_REST)
        self.plane.legend(loc="upper left", bbox_to_anchor=(1, 1), handletextpad=0, borderpad=0)
        band(self.gap, runs.x, np.linalg.norm(runs.values - rest, axis=2), "TD")
        self.gap.plot(np.linalg.norm(np.array(path) - rest, axis=1), label="expected path", **EXACT)
        self.gap.legend(title="mean of 20 runs, 95% interval", loc="upper right")


class Projection(Explorer):
    name = "projection picture"
    question = "What happens if we take the expected targets, project them, and repeat?"
    alt = (
        "The true values float above a plane, with the best fit beneath them. A path zigzags out "
        "of the plane and back, to a fixed point short of the best fit. Only PBE falls to zero."
    )
    controls = {
        "rounds": Slider("rounds of 𝒯, then Π", range(21), 3, play=True),
        "gamma": Slider("γ, discount", [0.1, 0.3, 0.5, 0.7, 0.8, 0.9], 0.8),
        "start": Choice("start at", ["zero", "the best fit"]),
        "third": Choice("x(2), features of state 2", ["(1, 1)", "(0, 1)", "(−1, 1)", "(γ, 0)"]),
    }
    presets = {
        "Leave the best fit": {"start": "the best fit", "rounds": 0},
        "At rest": {"rounds": 20},
        "Far-sighted": {"gamma": 0.9, "rounds": 20},
        "Truth in the plane": {"third": "(γ, 0)", "rounds": 20},
    }
    size = (10.5, 3.9)
    # An oblique view. Rows: along the best fit, across it in the plane, and up from the plane.
    view_from_side = np.array([[1, 0], [0.3, 0.35], [0, 1]])

    def setup(self) -> None:
        self.space, self.errors = self.figure.subplots(1, 2, width_ratios=[1.7, 1])
        corners = np.array([[-0.1, -0.4, 0], [1.1, -0.4, 0], [1.1, 0.4, 0], [-0.1, 0.4, 0]])
        self.space.fill(*(corners @ self.view_from_side).T, color=SKY, alpha=0.2, linewidth=0)
        self.space.text(-0.17, -0.125, "the plane of all Xw", color=BLUE)
        self.space.set(xlim=(-0.25, 1.25), ylim=(-0.16, 0.68), title="Value functions as points")
        self.space.set_axis_off()
        self.errors.set(xlim=(0, 20), ylim=(-0.02, 1.02), xlabel="round", xticks=range(0, 21, 5))
        self.errors.set(ylabel="share of the length of v", title="Three errors")

    def draw(self, rounds: int, gamma: float, start: str, third: str) -> None:
        rows = {"(1, 1)": (1, 1), "(0, 1)": (0, 1), "(−1, 1)": (-1, 1), "(γ, 0)": (gamma, 0)}
        X = np.vstack([_X[:2], rows[third]])
        v, Pi = vl.exact.values(_LOOP, gamma=gamma), vl.exact.projection(_LOOP, X)
        points = [np.zeros(3) if start == "zero" else Pi @ v]
        for _ in range(20):
            points.append(Pi @ (_R + gamma * _P @ points[-1]))
        inside = np.array(points)
        targets = _R + gamma * inside @ _P.T
        scale = np.sqrt(_MU / (_MU @ v**2))  # makes μ-lengths ordinary ones, and that of v 1
        above = scale * (v + 1e-6 * _R)  # if v is in the plane, the rewards say which side is up
        view = scale[:, None] * _axes(scale[:, None] * X, above) @ self.view_from_side

        ax, rest = self.space, X @ vl.exact.td_fixed_point(_LOOP, X, gamma=gamma)
        zigzag = np.stack([inside, targets], axis=1).reshape(-1, 3)[: 2 * rounds + 1] @ view
        ax.plot(*zigzag.T, color=BLUE, linewidth=1, alpha=0.5)
        ax.plot(*(np.array([v, Pi @ v]) @ view).T, ":", color=GREY)
        now, target = inside[rounds], targets[rounds]
        ax.plot(*(np.array([target, Pi @ target]) @ view).T, ":", color=RED)
        arrow = {"arrowstyle": "-|>", "color": RED, "linewidth": 2, "shrinkA": 0, "shrinkB": 0}
        ax.annotate("", target @ view, now @ view, arrowprops=arrow)
        ax.plot(
            *v @ view, "o", color="black", fillstyle="none", markersize=15, label="true values v"
        )
        ax.plot(*Pi @ v @ view, linestyle="", **_BEST)
        ax.plot(*rest @ view, linestyle="", **_REST)
        ax.plot(*now @ view, "o", color=BLUE, label="v̂ now")
        ax.plot([], [], color=RED, label="from v̂ to its targets")
        ax.legend(loc="upper left")

        gaps = {"√VE": v - inside, "√BE": targets - inside, "√PBE": targets @ Pi.T - inside}
        for (label, gap), colour in zip(gaps.items(), [GREY, RED, BLUE], strict=True):
            lengths = np.linalg.norm(scale * gap, axis=1)
            self.errors.plot(lengths, "o-", color=colour, markevery=[rounds], label=label)
        self.errors.legend(loc="upper right", ncols=3, columnspacing=0.8, handlelength=1)


def _axes(X: np.ndarray, v: np.ndarray) -> np.ndarray:
    """Return unit columns: along v's shadow on the plane of X, across it, and up towards v."""
    up = np.cross(*X.T)
    up *= np.sign(up @ v) / np.linalg.norm(up)
    along = v - (up @ v) * up
    along /= np.linalg.norm(along)
    return np.column_stack([along, np.cross(up, along), up])


class Dial(Explorer):
    name = "between TD and Monte Carlo"
    question = "A longer target ends in a better place. What does it cost on the way there?"
    alt = (
        "The shares of the n-step returns fade with n. The limit of TD(0.8) lies close to the true "
        "values, and its error falls much sooner than that of TD(0)."
    )
    controls = {
        "method": Choice("method", ["TD(λ)", "true online TD(λ)", "offline λ-return", "n-step TD"]),
        "alpha": Slider("α, step size", [0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.4], 0.02),
        "lam": Slider("λ, for the λ methods", [0, 0.2, 0.4, 0.6, 0.8, 0.9, 0.95, 1], 0.8),
        "n": Slider("n, for n-step TD", [1, 2, 3, 5, 8, 12, 20, 50, 200], 5),
    }
    presets = {
        "One step": {"lam": 0},
        "Five steps": {"method": "n-step TD"},
        "Monte Carlo": {"method": "offline λ-return", "lam": 1},
        "Large steps": {"lam": 0.95, "alpha": 0.4},
    }
    size = (10.5, 3.6)
    shown = 12  # n-step returns with a bar of their own

    def setup(self) -> None:
        axes = self.figure.subplots(1, 3, width_ratios=[0.8, 1, 1.4])
        self.shares, self.limit, self.curve = axes
        self.shares.set(xlabel="n", ylabel="share", ylim=(0, 1.02), xlim=(0, self.shown + 3.5))
        self.shares.set_xticks([1, 5, 10, self.shown + 2], ["1", "5", "10", "more"])
        self.shares.set_title("Returns in the target")
        self.curve.set(xlim=(0, 200), ylim=(0.04, 9), yscale="log")
        self.walk = vl.RandomWalk(states=1000, jump=100)
        self.groups = vl.Aggregation(self.walk, groups=10)
        walk_values(self.limit, self.walk, "")
        self.limit.set(yticks=[-1, 0, 1], xticks=[1, 500, 1000])

    def draw(self, method: str, alpha: float, lam: float, n: int) -> None:
        lengths, parts = np.arange(1, self.shown + 1), (self.walk, self.groups)
        learner = {
            "TD(λ)": vl.td_lambda,
            "true online TD(λ)": vl.true_online_td,
            "offline λ-return": vl.offline_lambda_return,
            "n-step TD": vl.n_step_td,
        }[method]
        colour = (COLOURS | VIEWS)[method]
        own: dict[str, Any] = {"n": n} if method == "n-step TD" else {"lam": lam}
        if "n" in own:
            shares, rest = 1.0 * (lengths == n), self._n_step_limit(n)
        else:
            shares = (1 - lam) * lam ** (lengths - 1)
            rest = vl.exact.td_fixed_point(*parts, lam=lam)
        self.shares.bar([*lengths, self.shown + 2], [*shares, 1 - shares.sum()], color=colour)
        floor = vl.exact.rms_error(*parts, rest)
        staircase(self.limit, self.walk, rest, **EXACT)
        self.limit.set_title(f"Limit: √VE = {floor:.3f}")

        settings: dict[str, Any] = {"alpha": alpha, "episodes": 200, "record_every": 2, "runs": 20}
        settings |= {"seed": self.seed, "measure": _path, "workers": 1}
        curves = vl.sweep({"TD(0)": vl.semi_gradient_td}, *parts, **settings)
        curves += vl.sweep({method: learner}, *parts, **settings | own)
        for curve in curves:
            if len(curve.values):
                curve.values = vl.exact.rms_error(*parts, curve.values)
        self.curve.axhline(floor, label="limit", **EXACT)
        failed = curves[1].diverged
        title = "It diverges" if failed else f"After 200 episodes: √VE = {curves[1].mean[-1]:.2g}"
        vl.plot(curves, self.curve, colours=[BLUE, colour], ylabel="√VE", title=title)
        self.curve.get_legend().set_loc("upper right")

    def _n_step_limit(self, n: int) -> np.ndarray:
        """With γ = 1 the expected n-step errors are (I − Pⁿ)(v − Xw). They must project to 0."""
        X, chain = self.groups(self.walk.observations), self.walk.chain()
        both = later = np.column_stack([X, vl.exact.values(self.walk)])
        for _ in range(n):
            later = chain.ahead(later)
        system = (X.T * vl.exact.on_policy_distribution(self.walk)) @ (both - later)
        return np.linalg.solve(system[:, :-1], system[:, -1])


def _path(run: vl.Run) -> np.ndarray:
    return run.snapshots
