"""The explorers of notebook 07: policy improvement, discounting and average reward."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

import valuelab as vl
from valuelab.explorers.controls import Choice, Slider, Switch
from valuelab.explorers.frame import Explorer
from valuelab.plots import BLUE, EXACT, GREY, ORANGE
from valuelab.plots.continuing import decisions, ring

_ROUNDS = 8
# A problem, how it is solved, and the names of its states and actions.
_EXAMPLES: dict[str, tuple[Any, dict[str, Any], Sequence[str], tuple[str, str]]] = {
    "chain walk": (vl.ChainWalk, {"gamma": 0.9}, "1234", ("L", "R")),
    "short corridor": (vl.ShortCorridor, {"epsilon": 0.1, "approximate": "q"}, "123", ("L", "R")),
    "two states": (vl.TwoStates, {"gamma": 0.9}, ("home", "away"), ("stay", "go")),
}


@cache
def _rounds(example: str, method: Any, even: bool) -> tuple[list, list[float]]:
    """Return each round of policy iteration, and its policy's true value from the start."""
    kind, settings, *_ = _EXAMPLES[example]
    problem, table = kind(), method == "table"
    rounds = vl.exact.approximate_policy_iteration(
        problem,
        np.eye(problem.states) if table else problem.features,
        policy=1,
        iterations=_ROUNDS,
        method="best" if table else method,
        weighting="uniform" if even else None,
        **settings,
    )
    return rounds, [problem.start @ one.v for one in rounds]


class Cycling(Explorer):
    name = "cycling policies"
    question = "When does evaluating and improving in turn fail to improve?"
    alt = (
        "On the chain walk, the fitted parabola overrates state 1. Round after round the policy "
        "flips between RRRR and LLLL, and stays far below what a table reaches."
    )
    controls = {
        "example": Choice("problem", list(_EXAMPLES)),
        "method": Choice(
            "evaluation", {"TD fixed point": "td", "best fit": "best", "exact table": "table"}
        ),
        "even": Switch("count states equally, not by visits"),
        "now": Slider("round", range(1, _ROUNDS + 1)),
    }
    presets = {
        "Equal shares": {"even": True, "now": 3},
        "Corridor": {"example": "short corridor", "method": "best"},
        "Two states": {"example": "two states"},
        "A table": {"method": "table", "now": 3},
    }

    def setup(self) -> None:
        self.figure.set_layout_engine("none")  # the widths of the tick labels vary
        margins = {"left": 0.08, "right": 0.99, "bottom": 0.2, "top": 0.9, "wspace": 0.22}
        self.values, self.progress = self.figure.subplots(
            1, 2, width_ratios=[1, 1.25], gridspec_kw=margins
        )
        self.values.set(xlabel="state, and the action preferred there", ylabel="value")
        self.progress.set(
            xlabel="round, and its policy", ylabel="true value from the start", xlim=(0.5, 8.5)
        )

    def draw(self, example: str, method: str, even: bool, now: int) -> None:
        (rounds, worth), (*_, states, actions) = _rounds(example, method, even), _EXAMPLES[example]
        one, n = rounds[now - 1], len(states)
        self.values.plot(one.v_hat[:n], "o-", color=BLUE, markersize=9, label="estimate")
        self.values.plot(one.v[:n], marker=".", label="true values", **EXACT)
        names = [actions[a] for a in one.actions[:n]]
        if example == "two states":
            names[1] = "return"  # the only thing to do when away
        ticks = [f"{s}\n{a}" for s, a in zip(states, names, strict=True)]
        self.values.set_xticks(range(n), ticks)
        self.values.set(xlim=(-0.3, n - 0.7), title=f"The policy of round {now}")
        _leave_room(self.values, [values[:n] for r in rounds for values in (r.v, r.v_hat)])

        with_table, x = _rounds(example, "table", False)[1][-1], range(1, _ROUNDS + 1)
        self.progress.plot(x, worth, "o-", color=BLUE, label="each policy")
        self.progress.plot(now, worth[now - 1], "o", color=ORANGE, markersize=13, zorder=1)
        spelled = ["".join(actions[a] for a in r.actions[: 1 if n == 2 else n]) for r in rounds]
        self.progress.set_xticks(x, [f"{k + 1}\n{s}" for k, s in enumerate(spelled)], size=9.5)
        self.progress.axhline(with_table, label="where a table ends", **EXACT)
        if (rounds[-1].actions != rounds[-2].actions)[:n].any():
            self.progress.set_title("It cycles between two policies")
        else:
            good = np.isclose(worth[-1], with_table)
            self.progress.set_title(f"It settles on {'the best' if good else 'a poor'} policy")
        _leave_room(self.progress, [*worth, with_table])


def _leave_room(ax: Any, shown: list) -> None:
    """Fit the limits to what is shown, with a legend above it."""
    low, high = np.min(shown), np.max(shown)
    span = max(high - low, 1)
    ax.set_ylim(low - 0.1 * span, high + 0.3 * span)
    ax.legend(ncols=2, loc="upper center")


_GAMMAS = [*(k / 20 for k in range(20)), 0.97, 0.99]


@cache
def _scores(length: int, prize: float) -> np.ndarray:
    """Return (1 − γ) × value, by weighting (home, μ), policy (stay, tour) and γ."""
    onward = np.roll(np.eye(length), 1, axis=1)
    P, R = np.stack([onward, onward], axis=1), np.zeros((length, 2))
    P[0, 0], R[0, 0], R[-1] = np.eye(length)[0], 1, prize
    problem, scores = vl.FiniteProblem(P, R, start=0), np.zeros((2, 2, len(_GAMMAS)))
    for policy in range(2):
        v = np.transpose([vl.exact.values(problem, gamma=g, policy=policy) for g in _GAMMAS])
        scores[:, policy] = v[0], vl.exact.stationary_distribution(problem, policy) @ v
    return scores * (1 - np.array(_GAMMAS))


class Ranking(Explorer):
    name = "discount and ranking"
    question = "Stay at home for 1 a step, or take a tour that ends in a prize: does γ decide?"
    alt = (
        "A tour of five steps ends in a prize of 10. From home it beats staying only when γ is "
        "above about 0.74. Under μ it wins for every γ."
    )
    controls = {
        "gamma": Slider("γ, discount", _GAMMAS, 0.5),
        "length": Slider("steps in the tour", range(2, 11), 5),
        "prize": Slider("prize", range(1, 13), 10),
    }
    presets = {
        "Patient": {"gamma": 0.9},
        "Distant prize": {"length": 10, "prize": 12, "gamma": 0.95},
        "Poor prize": {"prize": 4},
    }
    size = (10.5, 3.6)

    def setup(self) -> None:
        self.map, *self.panels = self.figure.subplots(1, 3, width_ratios=[0.9, 1, 1])
        for ax in self.panels:
            ax.set(xlabel="γ", xlim=(-0.03, 1.03))
            ax.yaxis.set(major_locator=MaxNLocator(5, steps=[1, 2, 5]), major_formatter="{x:.1f}")
        self.panels[0].set_ylabel("(1 − γ) × value")

    def draw(self, gamma: float, length: int, prize: int) -> None:
        ring(self.map, ["home"] + [""] * (length - 1), prize, stay=1)
        both, top = _scores(length, prize), int(2.6 * max(1, prize / length) + 1) / 2
        for ax, where, scores in zip(self.panels, ["From home", "Under μ"], both, strict=True):
            stay, tour = now = scores[:, _GAMMAS.index(gamma)]
            ax.plot(_GAMMAS, scores[0], color=ORANGE, linewidth=3, label="stay")
            ax.plot(_GAMMAS, scores[1], color=BLUE, label="tour")
            ax.plot([gamma, gamma], now, "o:", color=GREY, markerfacecolor="white")
            winner = "the tour wins" if tour > stay else "staying wins"
            ax.set_title(f"{where}: {'a tie' if np.isclose(stay, tour) else winner}")
            ax.set_ylim(-0.04 * top, top)
        self.panels[0].legend(ncols=2, loc="upper center", borderaxespad=0)


class Queue(Explorer):
    name = "access control"
    question = "How close does differential Sarsa come to the best way to run the servers?"
    alt = (
        "The learned policy nearly matches the optimal staircase. What it earns soon nears the "
        "optimum, while the estimate R̄ keeps jumping about a little below it."
    )
    controls = {
        "steps": Slider("steps of training", [2000, 10_000, 50_000, 200_000, 1_000_000], 200_000),
        "alpha": Slider("α, step size of q̂", [0.001, 0.003, 0.01, 0.03, 0.1, 0.3], 0.01),
        "beta": Slider("β, step size of R̄", [0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03], 0.01),
        "epsilon": Slider("ε, exploration", [0, 0.01, 0.1, 0.3, 0.5, 1], 0.1),
        "release": Slider("chance of coming free", [0.02, 0.04, 0.06, 0.1, 0.2], 0.06),
    }
    presets = {
        "Steady estimate": {"beta": 0.0003, "steps": 1_000_000},
        "Acting at random": {"epsilon": 1},
        "Quick jobs": {"release": 0.2},
        "Slow jobs": {"release": 0.02},
    }
    size = (10.5, 3.7)

    def setup(self) -> None:
        self.map, self.curve = self.figure.subplots(1, 2, width_ratios=[1, 1.15])
        self.curve.set(xlabel="% of the training", ylabel="reward per step", xlim=(0, 100))
        self.curve.yaxis.set(
            major_locator=MaxNLocator(5, steps=[1, 2, 5]), major_formatter="{x:.1f}"
        )

    def draw(self, steps: int, alpha: float, beta: float, epsilon: float, release: float) -> None:
        queue, best, optimum, exploring = _solved(release, epsilon)
        settings: dict[str, Any] = {"steps": steps, "record_every": steps // 100, "seed": self.seed}
        run = vl.differential_sarsa(
            queue, vl.Table(queue), alpha=alpha, beta=beta, epsilon=epsilon, **settings
        )
        moments = [0, 2, 5, 10, 20, 40, 60, 80, 100]
        policies = [run.at(k).q(queue.observations).argmax(axis=1) for k in moments]
        earned = [vl.exact.average_reward(queue, policy) for policy in policies]
        decisions(self.map, policies[-1], best)
        self.map.set_title("The greedy policy of one run")
        self.curve.plot(run.average_rewards, color=ORANGE, linewidth=1.2, label="the estimate R̄")
        self.curve.plot(moments, earned, "o-", color=BLUE, markersize=4, label="greedy policy")
        self.curve.axhline(optimum, label="optimum", **EXACT)
        self.curve.axhline(exploring, label="optimum with this ε", **EXACT | {"color": GREY})
        later = [*run.average_rewards[5:], *earned[2:], optimum, exploring]  # after the first climb
        low, high = max(min(later) - 0.3, 0), max(later)
        self.curve.set_ylim(low, high + 0.4 * (high - low))
        self.curve.set_title(f"It earns {earned[-1]:.3f} of {optimum:.3f}")
        self.curve.legend(ncols=2, loc="upper center", borderaxespad=0)


@cache
def _solved(release: float, epsilon: float) -> tuple[vl.AccessControl, np.ndarray, float, float]:
    """Return a queue, its best policy, what that earns, and the most an ε-greedy one can."""
    queue = vl.AccessControl(release=release)
    best = vl.exact.optimal_average_policy(queue)
    exploring = vl.exact.optimal_average_reward(queue, epsilon=epsilon)
    return queue, best, vl.exact.average_reward(queue, best), exploring
