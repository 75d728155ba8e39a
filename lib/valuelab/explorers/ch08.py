"""The explorers of notebook 08: the deadly triad."""

from functools import cache, partial
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator
from scipy import linalg

import valuelab as vl
from valuelab.explorers.controls import Choice, Slider, Switch
from valuelab.explorers.frame import Explorer
from valuelab.plots import COLOURS, EXACT, GREEN, GREY, RED, triad
from valuelab.plots.theme import WINE

_DISCOUNTS = [0.5, 0.8, 0.85, 0.9, 0.95, 0.99]
_GAMMAS, _SHARES = np.linspace(0.38, 0.999, 50), np.linspace(0.001, 0.999, 40)  # the map's grid


class Switchboard(Explorer):
    name = "switchboard"
    question = "Which ingredients does it take to make the weights blow up?"
    alt = (
        "Three switches, for approximation, bootstrapping and off-policy learning, are all on, and "
        "the verdict is 'diverges'. The weights soar, and two eigenvalues have negative real parts."
    )
    controls = {
        "approximation": Switch("approximation", True),
        "bootstrapping": Switch("bootstrapping", True),
        "off_policy": Switch("off-policy", True),
        "gamma": Slider("γ, discount", _DISCOUNTS, 0.99),
        "alpha": Slider("α, step size", [0.03, 0.1, 0.3, 1.5], 0.1),
    }
    presets = {
        "A table": {"approximation": False},
        "Monte Carlo": {"bootstrapping": False},
        "On-policy": {"off_policy": False},
        "All three, yet safe": {"gamma": 0.85},
        "Just too big a step": {"bootstrapping": False, "alpha": 1.5},
    }
    size = (10.5, 4.2)

    def setup(self) -> None:
        self.figure.set_layout_engine("none")  # the switches are drawn to the inch
        self.board = self.figure.add_axes((0, 0.75, 1, 1 / 4.2))
        self.paths = self.figure.add_axes((0.075, 0.135, 0.41, 0.51))
        self.plane = self.figure.add_axes((0.575, 0.135, 0.413, 0.51))
        self.paths.set_xlabel("sweeps of expected updates")
        self.paths.xaxis.set_major_locator(MaxNLocator(4, integer=True))
        self.paths.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        self.paths.margins(x=0)
        self.paths.axhline(0, color=GREY, linewidth=0.8)
        triad.half_planes(self.plane)
        self.baird = vl.Baird()

    def draw(
        self, approximation: bool, bootstrapping: bool, off_policy: bool, gamma: float, alpha: float
    ) -> None:
        baird = self.baird
        X = baird.features if approximation else np.eye(7)
        first = baird.first_weights if approximation else baird.features @ baird.first_weights
        task: dict[str, Any] = {
            "gamma": gamma,
            "policy": baird.target if off_policy else baird.behaviour,
            "behaviour": baird.behaviour,
        }
        method: dict[str, Any] = task | {"lam": 0.0 if bootstrapping else 1.0, "alpha": alpha}
        theory = vl.exact.stability(baird, X, **method)
        moving = theory.eigenvalues[abs(theory.eigenvalues) > 1e-9]
        sweeps = _long_enough(abs(1 - alpha * moving).max())
        run = vl.off_policy_td(
            baird,
            vl.CustomFeatures(baird, X),
            weights=first,
            expected=True,
            steps=sweeps,
            record_every=max(1, sweeps // 500),
            warn=False,
            **method,
        )

        if not theory.diverges:
            verdict = "CONVERGES", "to the true values", GREEN
        elif theory.largest_alpha > 0:
            verdict = "OVERSHOOTS", f"α must be below {theory.largest_alpha:.2f}", WINE
        else:
            verdict = "DIVERGES", "at every step size", RED
        triad.switches(self.board, [approximation, bootstrapping, off_policy], *verdict)
        triad.weights(self.paths, run.snapshots, run.recorded_at, width=3)
        low, high = min(0, run.snapshots.min()), run.snapshots.max()
        self.paths.set_ylim(low - 0.05 * (high - low), high + 0.25 * (high - low))
        self.paths.legend(ncols=3, loc="upper left", fontsize=13, borderpad=0, handlelength=1.2)
        before, after = vl.exact.rms_error(baird, X, [first, run.weights], **task)
        error = f"{after:,.0f}" if after >= 10 else f"{after:.1f}"
        self.paths.set_title(f"Weights: the error goes from {before:.1f} to {error}", size=15)
        triad.eigenvalues(self.plane, theory.eigenvalues, alpha)
        unstable = (moving.real < 0).sum() or "none"
        self.plane.set_title(f"Eigenvalues of A: {unstable} left of zero", size=15)


def _long_enough(factor: float) -> int:
    """Return a round number of sweeps in which `factor` a sweep makes a large change."""
    sweeps = max(6, (3.5 if factor > 1 else 6) / abs(np.log(factor)))
    unit = 10 ** int(np.log10(sweeps))
    return int(np.ceil(sweeps / unit) * unit)


class StabilityMap(Explorer):
    name = "stability map"
    question = "How far from the target policy's own distribution may the updates stray?"
    alt = (
        "A map over γ and the lower state's share of updates. TD diverges only in the corner of "
        "high γ and low share, where the dot lies. Beside it, the error there grows."
    )
    controls = {
        "kind": Choice("problem", {"Baird's star": vl.Baird, "w → 2w": vl.Doubling}),
        "lam": Choice("λ, trace decay", [0, 0.3, 0.6, 0.9, 1]),
        "gamma": Slider("γ, discount", [0.4, 0.5, 0.6, 0.7, *_DISCOUNTS[1:]], 0.95),
        "share": Slider(
            "share of updates",
            {"0.02": 0.02, "1/7": 1 / 7}
            | {f"{k / 10}": k / 10 for k in range(2, 10)}
            | {"0.98": 0.98},
            1 / 7,
        ),
    }
    presets = {
        "Nearly on-policy": {"share": 0.98},
        "Short-sighted": {"gamma": 0.7},
        "Long traces": {"lam": 0.9},
        "w → 2w, neglected": {"kind": vl.Doubling, "share": 0.02, "gamma": 0.6},
    }
    size = (10.5, 4)

    def setup(self) -> None:
        self.map, self.curve = self.figure.subplots(1, 2, width_ratios=[1.25, 1])
        self.map.set(xlim=(0.38, 1), ylim=(0, 1), xlabel="γ", facecolor=triad.SAFE)
        self.map.set_title("Small steps converge (pale) or diverge (red)")
        self.map.plot([0, 1], [0, 1], **EXACT)
        self.map.text(
            0.4, 0.86, "above the line, share > γ:\nsafe with any features", size=12, va="center"
        )
        triad.error_axis(self.curve)
        self.curve.set(xlim=(0, 1000), xlabel="sweeps, with α = 0.04", ylabel="√VE")
        self.curve.set_xticks([0, 500, 1000], ["0", "500", "1,000"])

    def draw(self, kind: Any, lam: float, gamma: float, share: float) -> None:
        state = "lower state" if kind is vl.Baird else "2w state"
        problem, least = kind(), _least_real_parts(kind, lam)
        if least.min() < 0:
            self.map.contourf(_GAMMAS, _SHARES, least, [-1e9, 0], colors=[RED])
        self.map.plot(gamma, share, "o", ms=14, color="black", mec="white", mew=2, clip_on=False)
        self.map.set_ylabel(f"the {state}'s share of updates")

        task: dict[str, Any] = {"gamma": gamma, "policy": problem.target}
        method: dict[str, Any] = task | {"lam": lam, "weighting": _weighting(problem, share)}
        run = vl.off_policy_td(
            problem,
            vl.CustomFeatures(problem, problem.features),
            alpha=0.04,
            weights=problem.first_weights,
            expected=True,
            steps=1000,
            record_every=2,
            warn=False,
            **method,
        )
        errors = vl.exact.rms_error(
            problem, problem.features, run.snapshots, weighting="uniform", **task
        )
        diverges = vl.exact.stability(problem, problem.features, alpha=0.04, **method).diverges
        self.curve.plot(run.recorded_at, errors, color=RED if diverges else GREEN, linewidth=3)
        self.curve.set_title(f"At the dot, TD {'diverges' if diverges else 'converges'}")


@cache
def _least_real_parts(kind: Any, lam: float) -> np.ndarray:
    """Return the least real part of A's eigenvalues, by share and γ."""
    problem = kind()
    X = problem.features @ linalg.orth(problem.features.T)  # without the spare weight
    system = partial(vl.exact.td_system, problem, X, lam=lam, policy=problem.target)
    at_0, at_1 = (
        np.array([system(gamma=gamma, weighting=mu)[0] for gamma in _GAMMAS])
        for mu in (_weighting(problem, 0), _weighting(problem, 1))
    )
    share = _SHARES[:, None, None, None]  # A is linear in the distribution
    return np.linalg.eigvals((1 - share) * at_0 + share * at_1).real.min(axis=-1)


def _weighting(problem: Any, share: float) -> np.ndarray:
    """Give the last state this share of the updates, and the others equal parts of the rest."""
    others = problem.states - 1
    return np.append(np.full(others, (1 - share) / others), share)


class Race(Explorer):
    name = "race of cures"
    question = "Which cure stops the blow-up on Baird's star, and which also finds the values?"
    alt = (
        "Errors of five methods over 20,000 sweeps. TD's soars. TDC and GTD2 stall near 2, a "
        "target network's swings slowly, and emphatic TD's plunges."
    )
    controls = {
        "gamma": Slider("γ, discount", _DISCOUNTS, 0.99),
        "alpha": Slider("α, step size", [0.001, 0.002, 0.005, 0.01, 0.02, 0.03], 0.01),
        "period": Slider("k, steps between copies", [3, 10, 30, 100, 300, 1000], 100),
        "projected": Choice("error", {"√VE": False, "√PBE": True}),
        "sampled": Switch("sampled updates"),
    }
    presets = {
        "Real samples": {"sampled": True},
        "Hasty copies": {"period": 10},
        "What TDC minimises": {"projected": True},
        "A milder γ": {"gamma": 0.9, "alpha": 0.03},
    }
    size = (10.5, 3.9)

    def setup(self) -> None:
        self.curves, self.finish = self.figure.subplots(1, 2, width_ratios=[1.25, 1], sharey=True)
        triad.error_axis(self.curves)
        self.curves.set(xscale="log", xlim=(10, 20_000))
        self.curves.set_xticks([10, 100, 1000, 10_000], ["10", "100", "1,000", "10,000"])
        self.curves.minorticks_off()
        names = ["TD", "target\nnetwork", "TDC", "GTD2", "emphatic\nTD"]
        self.finish.set(xlim=(-0.6, 4.6), title="At the finish")
        self.finish.set_xticks(range(5), names)
        self.finish.tick_params(axis="y", which="both", left=False)
        self.baird = vl.Baird()

    def draw(self, gamma: float, alpha: float, period: int, projected: bool, sampled: bool) -> None:
        baird, features = self.baird, vl.CustomFeatures(self.baird, self.baird.features)
        task: dict[str, Any] = {
            "gamma": gamma,
            "policy": baird.target,
            "behaviour": baird.behaviour,
        }
        shared: dict[str, Any] = task | {
            "alpha": alpha,
            "weights": baird.first_weights,
            "expected": not sampled,
        }
        shared |= {"steps": 20_000, "record_every": 10, "seed": self.seed, "warn": False}
        measure = vl.exact.projected_bellman_error if projected else vl.exact.value_error
        runners: list[tuple[Any, dict, str]] = [
            (vl.off_policy_td, {}, COLOURS["TD"]),
            (vl.off_policy_td, {"target_every": period}, COLOURS["DQN"]),
            (vl.tdc, {"beta": 0.05}, COLOURS["TDC"]),
            (vl.gtd2, {"beta": 0.05}, COLOURS["GTD2"]),
            (vl.emphatic_td, {}, COLOURS["emphatic TD"]),
        ]
        for k, (learner, own, colour) in enumerate(runners):
            run = learner(baird, features, **shared, **own)
            errors = np.sqrt(measure(baird, features, run.snapshots, **task)).clip(1e-6, 1e6)
            width = 5 if learner is vl.tdc else 2.2  # GTD2 often lies on top of it
            self.curves.plot(run.recorded_at[1:], errors[1:], color=colour, linewidth=width)
            triad.error_bar(self.finish, k, np.inf if run.diverged else errors[-1], colour)
        self.curves.set(
            title="One sampled run of each" if sampled else "Expected updates",
            xlabel="steps" if sampled else "sweeps",
            ylabel="√PBE" if projected else "√VE",
        )
