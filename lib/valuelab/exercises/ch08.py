"""Notebook 08: updates that can diverge, and the test that foresees it."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from valuelab.exercises.common import ARGMAX, NO_GRADIENT, WRONG_SIGN, numbers, rates
from valuelab.exercises.comparing import close
from valuelab.exercises.exercise import Case, Exercise, Mistake

NO_DISCOUNT = "The next value enters your TD error undiscounted. Where does γ belong?"
_GRADIENT_AT_NEXT = "You step along x′. The estimate being corrected is that of the state just left, so its gradient is x."
ENTRYWISE = "You multiply two vectors with `*`, entry by entry, so each weight gets an error of its own. An estimate is one number, a dot product: use `@`."
_FULL_GRADIENT = "You step along x − γx′, so you differentiate the target too. That is another method, with another fixed point. A semi-gradient holds the target fixed."


def _repeats(rng: Generator) -> Iterator[Case]:
    for x, x_next, times in [(1, 2, 1), (1, 2, 2), (2, 1, 1), (0.5, 2, 3), (1, 2, 0), (2, 3, 6)]:
        step = {"x": float(x), "x_next": float(x_next), "times": times}
        gamma = float(rng.choice([0.7, 0.8, 0.9]))  # at 0.5, w → 2w would stand still
        yield {"w": float(rng.integers(2, 10))} | step | rates(rng) | {"gamma": gamma}


_LOOP = "    for _ in range(times):"
DOUBLING = Exercise(
    "8.1",
    ("repeat_update",),
    _repeats,
    praise="The target is made of the very weight that chases it.",
    hints=(
        "Write one update first, then put it in a loop.",
        "The estimate is `w * x`, and the target is γ times the next state's estimate. Both change whenever `w` does, so work out δ inside the loop.",
        "In `for _ in range(times)`, set `delta = gamma * w * x_next - w * x`, and add `alpha * delta * x` to `w`. Return `w` after the loop.",
    ),
    mistakes=(
        Mistake("no discount", NO_DISCOUNT, "gamma * w", "w"),
        Mistake("wrong sign", WRONG_SIGN, "w + alpha", "w - alpha"),
        Mistake(
            "no gradient",
            "Your step is αδ, which is right only when x = 1. What is the derivative of the estimate w · x?",
            "delta * x",
            "delta",
        ),
        Mistake("the gradient at S′", _GRADIENT_AT_NEXT, "delta * x", "delta * x_next"),
        Mistake(
            "the target is differentiated",
            _FULL_GRADIENT,
            "delta * x",
            "delta * (x - gamma * x_next)",
        ),
        Mistake(
            "the target is frozen",
            "Your target keeps the first w, so the estimate can catch up with it. That is a target network, which comes later. Plain TD rebuilds the target from the current w.",
            _LOOP,
            f"    old = w\n{_LOOP}",
            "gamma * w",
            "gamma * old",
        ),
        Mistake(
            "δ is found only once",
            "You reuse the first δ, so w moves in a straight line. Each update changes both estimates: find δ again.",
            _LOOP,
            f"    old = w\n{_LOOP}",
            "w * x_next - w * x",
            "old * x_next - old * x",
        ),
        Mistake(
            "only one update",
            "You stop after the first update. Is your `return` inside the loop?",
            "delta * x\n    return w",
            "delta * x\n        return w",
        ),
        Mistake(
            "one update too few",
            "You make `times` − 1 updates. With `times = 1`, w should already move.",
            "range(times)",
            "range(1, times)",
        ),
        Mistake(
            "the features are fixed at 1 and 2",
            "You use the features 1 and 2 whatever is passed in. Use `x` and `x_next`.",
            _LOOP,
            f"    x, x_next = 1, 2\n{_LOOP}",
        ),
    ),
)


def _ratio_steps(rng: Generator) -> Iterator[Case]:
    for pi, behaviour, action in [
        ([0.2, 0.8], [0.6, 0.4], 1),
        ([0.3, 0.7], [0.6, 0.4], 0),
        ([0.0, 1.0], [6 / 7, 1 / 7], 0),
        ([0.0, 1.0], [6 / 7, 1 / 7], 1),
        ([0.5, 0.1, 0.4], [0.2, 0.5, 0.3], 0),
        ([0.5, 0.1, 0.4], [0.2, 0.5, 0.3], 1),
        ([0.1, 0.3, 0.6], [0.25, 0.25, 0.5], 2),
    ]:
        w, x, x_next = numbers(rng, 3, len(pi))
        step = {"w": w, "x": x, "action": action, "reward": float(numbers(rng)), "x_next": x_next}
        yield step | {"pi": np.array(pi), "behaviour": np.array(behaviour)} | rates(rng)


_RATIO, _TARGET = "pi[action] / behaviour[action]", "reward + gamma * w @ x_next"
OFF_POLICY = Exercise(
    "8.2",
    ("off_policy_update",),
    _ratio_steps,
    praise="In each state, your update now averages to the one that π would make.",
    hints=(
        "This is the usual TD(0) step, scaled by one number.",
        "The ratio compares the two policies' probabilities of the action taken. An action that π likes more than the behaviour does is seen too seldom, so it should count for more.",
        "`rho = pi[action] / behaviour[action]` and `delta = reward + gamma * w @ x_next - w @ x`. Return `w + alpha * rho * delta * x`.",
    ),
    mistakes=(
        Mistake(
            "the ratio is upside down",
            "You use b(a|s) / π(a|s). An action that the target policy never takes should count for nothing. Which probability goes on top?",
            _RATIO,
            "behaviour[action] / pi[action]",
        ),
        Mistake(
            "no ratio",
            "Every step counts alike, so you learn the behaviour policy's values. Weigh the step by how much more often π would take this action.",
            _RATIO,
            "1",
        ),
        Mistake(
            "not divided by b(a|s)",
            "You weigh by π(a|s) alone. The data already holds each action in proportion to b(a|s), and the ratio has to undo that.",
            _RATIO,
            "pi[action]",
        ),
        Mistake(
            "the ratio is on the target only",
            "You scale the target by ρ, and not the estimate. That has the same average, but more noise: with ρ = 0 it drags the estimate towards zero. In (8.2), ρ scales the whole error.",
            _TARGET,
            f"rho * ({_TARGET})",
            "rho * delta",
            "delta",
        ),
        Mistake(
            "the ratio is on the reward only",
            "Only your reward is scaled by ρ. The next state came from the behaviour's action too. Scale the whole error.",
            "reward +",
            "rho * reward +",
            "rho * delta",
            "delta",
        ),
        Mistake(
            "the ratio is capped",
            "You cap ρ at 1. That lowers the noise, but the average is no longer the target policy's. Ratios above 1 are needed.",
            _RATIO,
            f"min(1, {_RATIO})",
        ),
        Mistake(
            "the ratio of the wrong action",
            "You use the ratio of π's favourite action. The step to be weighed is the one that was really taken.",
            _RATIO,
            "pi.max() / behaviour[pi.argmax()]",
        ),
        Mistake("no discount", NO_DISCOUNT, "gamma * w", "w"),
        Mistake("wrong sign", WRONG_SIGN, "w + alpha", "w - alpha"),
        Mistake("* for @", ENTRYWISE, "w @ x_next - w @ x", "w * x_next - w * x"),
        Mistake("no gradient", NO_GRADIENT, "delta * x", "delta"),
        Mistake("the gradient at S′", _GRADIENT_AT_NEXT, "delta * x", "delta * x_next"),
        Mistake(
            "the target is differentiated",
            _FULL_GRADIENT,
            "delta * x",
            "delta * (x - gamma * x_next)",
        ),
    ),
)


def _matrices(rng: Generator) -> Iterator[Case]:
    size = float(rng.choice([0.5, 2, 4]))
    for A in [
        [[0.4]],
        [[1, 0], [0, 4]],
        [[1, 0], [0, -0.8]],
        [[2, -1], [1, 2]],  # 2 ± i
        [[1, -2], [2, 1]],  # 1 ± 2i
        [[1, 0], [0, 0]],
        [[1, 5], [0, 2]],  # stable, though its symmetric part is not positive
        [[1, 2], [3, 2]],  # a positive diagonal, and the eigenvalue −1
        [[1, 2], [0, -1e-15]],  # a zero, as rounding may leave it
        [[1, 0, 0], [0, 0, -1], [0, 1, 0]],  # ±i circles for ever
        [[2, 1], [0, -0.001]],
        [[3, 1, 0], [0, 0.1, -1], [0, 1, 0.1]],  # the largest eigenvalue is not the strictest
    ]:
        yield {"A": size * np.array(A, dtype=float)}


def _only_spirals_fail(pairs: list) -> bool:
    real = [(case["A"], got) for case, got in pairs if np.isrealobj(np.linalg.eigvals(case["A"]))]
    return all(close(STABILITY.version()[0](A), got) for A, got in real)


_KEEP, _LIMIT = "abs(kappa) >= 1e-9", "2 * kappa.real / abs(kappa) ** 2"
_VERDICT = "return max(limits.min(), 0.0)"
STABILITY = Exercise(
    "8.3",
    ("largest_step",),
    _matrices,
    praise="You can now foresee divergence without running anything.",
    hints=(
        "Each eigenvalue sets its own limit on α, and all the limits must hold at once.",
        "Drop the eigenvalues that are nearly zero in size, before you divide. For complex numbers, `.real` is the real part and `abs` is the size. What does a negative limit mean?",
        "`kappa = np.linalg.eigvals(A)`; keep `kappa[abs(kappa) >= 1e-9]`; take the least of `2 * kappa.real / abs(kappa) ** 2`, and return 0 if it is negative.",
    ),
    mistakes=(
        Mistake(
            "a zero eigenvalue counts as divergence",
            "You return 0 when an eigenvalue is zero. That direction neither grows nor shrinks: leave it out, and judge the others.",
            f"kappa = kappa[{_KEEP}]",
            "if (kappa.real <= 0).any():\n        return 0.0",
        ),
        Mistake(
            "divides by a zero eigenvalue",
            "A zero eigenvalue gives you 0 / 0. Leave the zeros out before you work out the limits.",
            f"    kappa = kappa[{_KEEP}]\n",
            "",
        ),
        Mistake(
            "rounding counts as divergence",
            "You drop only exact zeros. A computed zero may come out as −1e-15, so compare its size with 1e-9.",
            _KEEP,
            "kappa != 0",
        ),
        Mistake(
            "negative eigenvalues are dropped",
            "You drop the negative eigenvalues along with the zeros, and they are the dangerous ones. Filter by size, with `abs`.",
            _KEEP,
            "kappa.real >= 1e-9",
        ),
        Mistake(
            "imaginary eigenvalues are dropped",
            "You drop every κ whose real part is zero. But κ = i is no zero: each step along its circle drifts outwards. Filter by |κ|.",
            _KEEP,
            "abs(kappa.real) >= 1e-9",
        ),
        Mistake(
            "κ² for |κ|²",
            "You divide by κ², which is complex if κ is. (8.4) needs the squared size: take `abs` first.",
            "abs(kappa) ** 2",
            "kappa ** 2",
        ),
        Mistake(
            "the imaginary part is ignored",
            "You use 2 / Re κ, which is right only for real eigenvalues. A step along a spiral also drifts outwards, so the imaginary part tightens the limit.",
            _LIMIT,
            "np.where(kappa.real > 0, 2 / kappa.real, 0)",
        ),
        Mistake(
            "fails on complex eigenvalues",
            "You are right except where κ is complex. In (8.4), the top holds only the real part, and the bottom is |κ|² = (Re κ)² + (Im κ)². That is not κ², nor its real part.",
            _LIMIT,
            "(2 * kappa.real / kappa**2).real",
            spot=_only_spirals_fail,
        ),
        Mistake(
            "only the size of κ is used",
            "Your limit is 2 / |κ|, which cannot tell growing from shrinking. The real part and its sign matter.",
            _LIMIT,
            "2 / abs(kappa)",
        ),
        Mistake(
            "|κ| is not squared",
            "You divide by |κ|. Look at (8.4) again: a larger eigenvalue should allow only a smaller step.",
            "abs(kappa) ** 2",
            "abs(kappa)",
        ),
        Mistake(
            "the factor 2 is missing",
            "Your limit is half the true one. A step may overshoot zero, as long as it lands nearer than it began.",
            "2 * kappa.real",
            "kappa.real",
        ),
        Mistake(
            "the loosest limit",
            "You return the largest of the limits. One growing direction is enough to diverge, so which limit binds?",
            "limits.min()",
            "limits.max()",
        ),
        Mistake(
            "a negative step size",
            "You return a negative limit. It means that no positive step size is stable, and the answer is then 0.",
            _VERDICT,
            "return limits.min()",
        ),
        Mistake(
            "the diagonal for the eigenvalues",
            "You read the eigenvalues off the diagonal. That works for triangular matrices only.",
            "np.linalg.eigvals(A)",
            "np.diag(A)",
        ),
        Mistake(
            "A is taken as symmetric",
            "`eigvalsh` and `eigh` read only one triangle of a matrix. TD's A is not symmetric: use `eigvals`.",
            "eigvals(A)",
            "eigvalsh(A)",
        ),
        Mistake(
            "only the symmetric part is tested",
            "You test (A + Aᵀ) / 2. A positive symmetric part is enough for stability, but not needed. Use A's own eigenvalues.",
            "eigvals(A)",
            "eigvals((A + A.T) / 2)",
        ),
    ),
)


def _q_steps(rng: Generator) -> Iterator[Case]:
    for k, (actions, features) in enumerate([(2, 2)] * 4 + [(3, 4)] * 8):
        w, x, x_next = numbers(rng, actions, features), *numbers(rng, 2, features)
        action = int(np.argsort(w @ (x if k % 2 else x_next))[k % 3 - 1])  # greedy or not
        step = {"w": w, "x": x, "action": action, "reward": float(numbers(rng)), "x_next": x_next}
        yield step | rates(rng)


_MAX, _ROW = "np.max(w @ x_next)", "w[action] +="
Q_LEARNING = Exercise(
    "8.4",
    ("q_learning_update",),
    _q_steps,
    praise="With one-hot features, the same lines are tabular Q-learning.",
    hints=(
        "Work out the target first, then the error. Only one row of `w` changes.",
        "`w @ x_next` holds the value of every next action, and the target takes the largest. The estimate to correct is that of the action really taken, greedy or not.",
        "`target = reward + gamma * np.max(w @ x_next)`. Copy `w`, and add `alpha * (target - w[action] @ x) * x` to its row `action`.",
    ),
    mistakes=(
        Mistake(
            "argmax for max",
            ARGMAX,
            "np.max",
            "np.argmax",
        ),
        Mistake(
            "the old action in the target",
            "Your target is the next state's value for the action just taken. Q-learning assumes the best next action.",
            _MAX,
            "w[action] @ x_next",
        ),
        Mistake(
            "the old state in the target",
            "You take the best value of the state just left. The target should look ahead, to x′.",
            _MAX,
            "np.max(w @ x)",
        ),
        Mistake(
            "the max is over weights",
            "You take the largest weight of each feature, which mixes the actions. Find each action's value first, and then the largest.",
            _MAX,
            "w.max(axis=0) @ x_next",
        ),
        Mistake(
            "the greedy action is updated",
            "You update the row of the greedy action. This step tells you about the action that was taken.",
            "    w = w.copy()",
            "    w, action = w.copy(), np.argmax(w @ x)",
        ),
        Mistake(
            "the best next action is updated",
            "You update the row of the best next action. That one only supplies the target.",
            "    w = w.copy()",
            "    w, action = w.copy(), np.argmax(w @ x_next)",
        ),
        Mistake(
            "a ratio on q's own action",
            "You learn nothing when the action was not greedy, as if its ratio were 0. But q(s, a) takes the first action as given, so every step counts in full.",
            "+= alpha",
            "+= (action == np.argmax(w @ x)) * alpha",
        ),
        Mistake(
            "the error starts from the best value",
            "You subtract the best value at x. The error is measured from the value of the action taken.",
            "- w[action] @ x",
            "- np.max(w @ x)",
        ),
        Mistake(
            "all actions are updated",
            "Every row of `w` moves. The gradient of q̂(s, a) is zero outside row a.",
            _ROW,
            "w +=",
        ),
        Mistake("no discount", NO_DISCOUNT, "gamma * np", "np"),
        Mistake("no gradient", NO_GRADIENT, "@ x) * x", "@ x)"),
        Mistake("wrong sign", WRONG_SIGN, _ROW, "w[action] -="),
    ),
)
