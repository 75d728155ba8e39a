"""Notebook 06: choosing actions, and the updates that need no environment."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from valuelab.exercises.ch04_returns import RETURN_MISTAKES, TWO_PASSES
from valuelab.exercises.common import (
    FLAG_REVERSED,
    LAST_REWARD,
    LAST_TO_FIRST,
    MAX_IN_TARGET,
    NEXT_VALUE,
    NO_DISCOUNT,
    NO_GRADIENT,
    PAST_THE_END,
    TILDE,
    TRACE_UNUSED,
    WRONG_SIGN,
    numbers,
    rates,
)
from valuelab.exercises.comparing import same_frequencies, tally, written
from valuelab.exercises.exercise import Case, Exercise, Mistake


def _choices(rng: Generator) -> Iterator[Case]:
    # A few draws show whether an action is ever chosen. Measuring its share takes hundreds.
    for values, epsilon, draws in [
        ([1, 3, 2], 0, 60),
        ([2, 2, -1], 0, 600),
        ([-3, -1], 1, 200),
        ([-1, -3], 1, 200),
        ([0, 4, 4, 1, -2], 0.3, 600),
        ([5, 1, 2, 0], 0.6, 600),
    ]:
        q = np.array(values) if epsilon == 1 else rng.permutation(values)  # best last, best first
        yield {"q": q - 10.0, "epsilon": epsilon, "rng": rng.spawn(1)[0], "_draws": draws}


def _count_choices(answer: Callable, case: Case) -> Any:
    draw = partial(answer, case["q"], case["epsilon"], case["rng"])
    return tally(draw, len(case["q"]), case["_draws"])


def _shares(case: Case, expected: Any, got: Any) -> str:
    expected, got = (
        written([round(n / sum(c), 2) for n in c]) if isinstance(c, list) else c
        for c in (expected, got)
    )
    given = f"q = {written(case['q'].tolist())}, epsilon = {case['epsilon']}"
    return f"With {given}, each action's share of many calls:\nexpected about {expected}\ngot            {got}"


def _always_the_same(pairs: list) -> bool:
    return all(isinstance(counts, list) and max(counts) == sum(counts) for _, counts in pairs)


def _strays(start: str) -> Callable[[list], bool]:
    """Spot a result that is no action, by how `tally` begins to write it. Every q is negative."""
    return lambda pairs: any(isinstance(got, str) and got.startswith(start) for _, got in pairs)


_TIES = "best[rng.integers(len(best))]"
EPSILON_GREEDY = Exercise(
    "6.1",
    ("epsilon_greedy",),
    _choices,
    observe=_count_choices,
    agree=same_frequencies,
    describe=_shares,
    praise="Ties are fair, and exploring can pick any action.",
    hints=(
        "There are two random decisions: whether to explore, and then which action.",
        "`np.argmax` always returns the first of several best actions. Find all the indices where "
        "`q` equals its maximum, and let `rng` pick one.",
        "If `rng.random() < epsilon`, return `rng.integers(len(q))`. Otherwise return `rng.choice` "
        "of `np.flatnonzero(q == q.max())`.",
    ),
    mistakes=(
        Mistake(
            "the first action wins ties",
            "When values are equal you always take the first, as `np.argmax` does. All values start equal, so your car would set off in reverse every time. Which other actions are just as good?",
            _TIES,
            "best[0]",
        ),
        Mistake(
            "a place among the ties",
            "You return a place in your list of best actions, which is 0 whenever one action is best. Which action stands in that place?",
            _TIES,
            "rng.integers(len(best))",
        ),
        Mistake(
            "ε and 1 − ε swapped",
            "You explore with probability 1 − ε. With ε = 0, should your comparison ever be true?",
            "< epsilon",
            "> epsilon",
        ),
        Mistake(
            "exploring leaves out the greedy action",
            "You explore among the other actions only. Here exploring picks from all of them, so the best gets its share of ε on top of its 1 − ε.",
            "rng.integers(len(q))",
            "rng.choice(np.flatnonzero(q < q.max()))",
        ),
        Mistake(
            "the last action is never explored",
            "Exploring never picks the last action. `rng.integers(n)` already stops at n − 1.",
            "rng.integers(len(q))",
            "rng.integers(len(q) - 1)",
        ),
        Mistake(
            "never explores",
            "You are greedy whatever ε is. With probability ε, ignore the values.",
            "< epsilon",
            "< 0",
        ),
        Mistake(
            "picks the worst action",
            "You take the lowest value. These are returns, not costs: −20 is better than −90.",
            "q.max()",
            "q.min()",
        ),
        Mistake(
            "a value for an action",
            "You return one of the values in `q`. An action is an index into it: `rng.choice(q)` and `q.max()` give values.",
            "rng.integers(len(q))",
            "rng.choice(q)",
            spot=_strays("-"),
        ),
        Mistake(
            "an array for an action",
            "You return an array, and the car needs one integer. If you use `np.where`, note that it wraps its indices in a tuple.",
            _TIES,
            "best",
            spot=_strays("["),
        ),
        Mistake(
            "no such action",
            "You return something that is no index into `q`. It must be an integer below `len(q)`, and there are not always three actions.",
            "rng.integers(len(q))",
            "rng.integers(len(q) + 1)",
            spot=_strays(""),
        ),
        Mistake(
            "the same draw at every call",
            "Given the same values, you always choose the same action. If you make a seeded generator inside the function, it starts afresh at each call. Draw from the `rng` that is passed in.",
            "    if rng.random()",
            "    rng = np.random.default_rng(0)\n    if rng.random()",
            spot=_always_the_same,
        ),
    ),
)


def _episodes(rng: Generator) -> Iterator[Case]:
    for length, features in [(1, 2), (2, 2), (3, 2), (4, 3), (5, 4), (7, 5)]:
        actions = rng.permutation(np.arange(length) % 2 if features == 2 else np.arange(length) % 3)
        xs = numbers(rng, length, features)
        if length == 5:  # like tiles: each step leaves one feature, and any two steps share some
            xs = 1 - np.eye(4)[np.arange(5) % 4][:, rng.permutation(4)]
        w, lam = numbers(rng, min(features, 3), features), float(rng.choice([0.4, 0.6, 0.7]))
        yield {
            "w": w,
            "xs": xs,
            "actions": actions,
            "rewards": numbers(rng, length),
            "lam": lam,
        } | rates(rng)


MONTE_CARLO = Exercise(
    "6.2",
    ("mc_update",),
    _episodes,
    praise="Each visited value moves towards the return that followed it.",
    hints=(
        TWO_PASSES,
        "G_t = R_{t+1} + γ G_{t+1}, and nothing follows the last step. So the returns are easiest from the end backwards. The updates then run forwards, each on the weights that the last one left.",
        "Copy `w`. With `G = 0`, go through `reversed(range(len(rewards)))`, setting `G = rewards[t] + gamma * G` and storing it. Then for each `x, a, G` in order, add `alpha * (G - w[a] @ x) * x` to `w[a]`.",
    ),
    mistakes=(
        *RETURN_MISTAKES,
        Mistake("wrong sign", WRONG_SIGN, "w[a] +=", "w[a] -="),
        Mistake(
            "all actions are updated",
            "Every action's row of `w` moves. The gradient of q̂(s, a) is zero outside row a.",
            "w[a] += alpha",
            "w += alpha",
        ),
        Mistake("no gradient", NO_GRADIENT, "@ x) * x", "@ x)"),
        Mistake(
            "stale weights",
            "You measure every error with the weights from before the episode. That is a batch update, which overshoots when a tile is visited many times. Let each step see the weights that the last one left.",
            "w = w.copy()",
            "old, w = w, w.copy()",
            "G - w[a] @ x",
            "G - old[a] @ x",
        ),
        Mistake(
            "updates run backwards",
            LAST_TO_FIRST,
            "zip(xs, actions, returns, strict=True)",
            "zip(xs[::-1], actions[::-1], returns[::-1])",
            valid=True,
        ),
    ),
)


def _steps(rng: Generator) -> Iterator[Case]:
    for k, (actions, features) in enumerate([(2, 2)] * 4 + [(3, 4)] * 8):
        w, x, x_next = numbers(rng, actions, features), *numbers(rng, 2, features)
        action = k % actions
        ranked = np.argsort(w @ x_next)
        next_action = int(ranked[0] if k % 3 != 2 else ranked[-1])  # mostly not the greedy one
        step = {"reward": float(numbers(rng)), "terminated": k % 4 == 3}
        yield (
            {"w": w, "x": x, "action": action, "x_next": x_next, "next_action": next_action}
            | step
            | rates(rng)
        )


_OLD_ACTION = "Your target is R + γ q̂(S′, A): the next state with the old action. Which action will be taken there?"
SARSA = Exercise(
    "6.3",
    ("sarsa_update",),
    _steps,
    praise="That is semi-gradient Sarsa.",
    hints=(
        "Work out the target first, then the error, then the step. Only one row of `w` changes.",
        "q̂(S, A) is `w[action] @ x`, and its gradient is `x`, in row `action`. The target needs q̂(S′, A′), unless the episode has terminated.",
        "`target = reward if terminated else reward + gamma * w[next_action] @ x_next`. Copy `w`, and add `alpha * (target - w[action] @ x) * x` to its row `action`.",
    ),
    mistakes=(
        Mistake("max in the target", MAX_IN_TARGET, NEXT_VALUE, "gamma * np.max(w @ x_next)"),
        Mistake("bootstraps past termination", PAST_THE_END, "if terminated", "if False"),
        Mistake("no discount", NO_DISCOUNT, NEXT_VALUE, "w[next_action] @ x_next"),
        Mistake("the last reward is dropped", LAST_REWARD, "reward if", "0 if"),
        Mistake(
            "~ for not",
            TILDE,
            "reward if terminated else reward + gamma",
            "reward - (1 + terminated) * gamma",
        ),
        Mistake("the old action in the target", _OLD_ACTION, "w[next_action]", "w[action]"),
        Mistake(
            "the old state in the target",
            "Your target looks at S, the state that the car has just left. It should look ahead, to S′.",
            "@ x_next",
            "@ x",
        ),
        Mistake(
            "never bootstraps",
            "Your target is the reward alone, so nothing is ever learned about later steps. Add the discounted next value.",
            "if terminated",
            "if True",
        ),
        Mistake(
            "termination inverted",
            FLAG_REVERSED,
            "if terminated",
            "if not terminated",
        ),
        Mistake(
            "all actions are updated",
            "Every action's row of `w` moves, so the actions can never come to differ. The gradient of q̂(S, A) is zero outside row A.",
            "w[action] +=",
            "w +=",
        ),
        Mistake(
            "the next action is updated",
            "You change the row of A′. It is the value of the action just taken that this step tells you about.",
            "w[action] +=",
            "w[next_action] +=",
        ),
        Mistake(
            "the gradient at S′",
            "You step along x(S′). The value being corrected is that of S, so its gradient is x(S).",
            "@ x) * x",
            "@ x) * x_next",
        ),
        Mistake("no gradient", NO_GRADIENT, "@ x) * x", "@ x)"),
        Mistake("wrong sign", WRONG_SIGN, "w[action] +=", "w[action] -="),
        Mistake(
            "the target is differentiated",
            "You also move q̂(S′, A′), as the full gradient would. A semi-gradient holds the target fixed.",
            "    w[action] += alpha * (target - w[action] @ x) * x",
            "    step = alpha * (target - w[action] @ x)\n    w[action] += step * x\n    w[next_action] -= step * gamma * x_next * (not terminated)",
        ),
    ),
)


def _next_values(rng: Generator) -> Iterator[Case]:
    for k, actions in enumerate([2, 3, 3, 4, 3, 5, 4, 2]):
        q_next = rng.choice(np.arange(-9.0, 0), actions, replace=False)
        if k in (4, 6):  # a tie for the best
            q_next[q_next.argmin()] = q_next.max()
        settings = {"gamma": rates(rng)["gamma"], "epsilon": float(rng.choice([0.1, 0.2, 0.4]))}
        yield {"reward": float(numbers(rng)), "q_next": q_next, "terminated": k % 4 == 3} | settings


_MIX = "(1 - epsilon) * q_next.max() + epsilon * q_next.mean()"
_EXPECTED, _BEST = (
    "reward if terminated else reward + gamma * average",
    "reward if terminated else reward + gamma * q_next.max()",
)
TARGETS = Exercise(
    "6.5",
    ("expected_sarsa_target", "q_learning_target"),
    _next_values,
    praise="With ε = 0 the two are the same method.",
    hints=(
        "Both are the reward plus γ times one number that sums up `q_next`. Neither needs A′.",
        "With probability 1 − ε the agent gets the largest value, however a tie is broken. With probability ε it gets a value picked uniformly. What is that worth on average?",
        "The average is `(1 - epsilon) * q_next.max() + epsilon * q_next.mean()`. Q-learning uses `q_next.max()` alone. If `terminated`, both return `reward`.",
    ),
    mistakes=(
        Mistake(
            "argmax for max",
            "Q-learning's target holds the index of the best action. It needs that action's value.",
            "gamma * q_next.max()",
            "gamma * q_next.argmax()",
        ),
        Mistake(
            "a plain average",
            "You weigh all next actions equally, which is the value of acting at random. An ε-greedy agent takes the best far more often.",
            _MIX,
            "q_next.mean()",
        ),
        Mistake(
            "the chances do not sum to one",
            "You give each action the chance ε, not ε divided by the number of actions.",
            "q_next.mean()",
            "q_next.sum()",
        ),
        Mistake(
            "the greedy action misses its share of ε",
            "Of your n actions, the best gets 1 − ε, the others ε / n each, and ε / n is lost. Exploring can pick the best action too.",
            "q_next.mean()",
            "(q_next.sum() - q_next.max()) / len(q_next)",
        ),
        Mistake(
            "exploring leaves out the greedy action",
            "You share ε among the other actions only. The policy of Exercise 6.1 shares it among all.",
            "q_next.mean()",
            "(q_next.sum() - q_next.max()) / (len(q_next) - 1)",
        ),
        Mistake(
            "ties are counted twice",
            "When two actions tie for best, you give each the whole 1 − ε. They should share it.",
            "(1 - epsilon) * q_next.max()",
            "(1 - epsilon) * q_next[q_next == q_next.max()].sum()",
        ),
        Mistake(
            "the last reward is dropped",
            LAST_REWARD,
            _EXPECTED,
            _EXPECTED.replace("reward if", "0 if"),
            _BEST,
            _BEST.replace("reward if", "0 if"),
            spot=lambda pairs: any(case["terminated"] and got == 0 for case, got in pairs),
        ),
        Mistake(
            "ε and 1 − ε swapped",
            "You give the best action the weight ε. It is exploring that happens with probability ε.",
            _MIX,
            "epsilon * q_next.max() + (1 - epsilon) * q_next.mean()",
        ),
        Mistake(
            "bootstraps past termination",
            PAST_THE_END,
            _EXPECTED,
            "reward + gamma * average",
            _BEST,
            "reward + gamma * q_next.max()",
        ),
        Mistake(
            "no discount",
            NO_DISCOUNT,
            "gamma * average",
            "average",
            "gamma * q_next.max()",
            "q_next.max()",
        ),
    ),
)

_DECAY, _ADD, _SPEND = "z *= gamma * lam", "z[a] += x", "w += alpha * delta * z"
TRACES = Exercise(
    "6.6",
    ("sarsa_lambda_update",),
    _episodes,
    praise="Each error now reaches every step that led to it.",
    hints=(
        "Start from your Sarsa update, inside a loop over t. The trace `z` has the shape of `w`, and starts at zero.",
        "At each step: find δ as Sarsa does (the last step has no next value); fade all of `z`; add `x` to the row of the action taken; move all of `w` along `z`.",
        "In the loop: `z *= gamma * lam`, then `z[a] += x`, then `w += alpha * delta * z`. Before them, `delta = rewards[t] - w[a] @ x`, plus `gamma * w[actions[t + 1]] @ xs[t + 1]` if there is a step t + 1.",
    ),
    mistakes=(
        Mistake(
            "the decay lacks γ",
            "Your trace fades by λ alone. A reward k steps later is also discounted by γ^k, so the factor is γλ.",
            _DECAY,
            "z *= lam",
        ),
        Mistake(
            "the decay lacks λ",
            "Your trace fades by γ alone, as if λ were 1.",
            _DECAY,
            "z *= gamma",
        ),
        Mistake(
            "decays after adding",
            "You fade the trace after adding the new gradient, so the newest step gets only γλ of its error. With λ = 0 nothing would be learned. Fade first.",
            _ADD,
            "z[a] += gamma * lam * x",
        ),
        Mistake(
            "only one action's trace fades",
            "You fade only the row of the action taken. Time passes for the other actions too.",
            _DECAY,
            "z[a] *= gamma * lam",
        ),
        Mistake(
            "only one action's weights move",
            "Only the row of the current action moves. Earlier actions led here too, and the trace remembers them: move all of `w`.",
            _SPEND,
            "w[a] += alpha * delta * z[a]",
        ),
        Mistake(
            "only active weights move",
            TRACE_UNUSED,
            _SPEND,
            "w += alpha * delta * z * (x != 0)",
        ),
        Mistake(
            "the trace is never used",
            "Your result is one-step Sarsa's. Step along `z`, not along `x`, and keep `z` from one step to the next.",
            _SPEND,
            "w[a] += alpha * delta * x",
        ),
        Mistake(
            "actions share a trace",
            "You add `x` to every action's row of the trace. Only the action taken has earned credit.",
            _ADD,
            "z += x",
        ),
        Mistake(
            "a replacing trace",
            "You overwrite the trace of active features. That is a replacing trace, which comes next. Here, add to it.",
            _ADD,
            "z[a] = np.where(x != 0, x, z[a])",
        ),
        Mistake("the old action in the target", _OLD_ACTION, "w[actions[t + 1]]", "w[a]"),
        Mistake("no discount", NO_DISCOUNT, "gamma * w[actions", "w[actions"),
        Mistake(
            "the trace comes too late",
            "You move the weights before the trace holds the current step, so a step's own error never reaches it. Update `z` first.",
            f"{_ADD}\n        {_SPEND}",
            f"{_SPEND}\n        {_ADD}",
        ),
        Mistake(
            "the last step is skipped",
            "The final step, into the terminal state, gets no update. Its target is the reward alone.",
            "delta = rewards[t] - w[a] @ x",
            "delta = (rewards[t] - w[a] @ x) * (t + 1 < len(xs))",
        ),
        Mistake(
            "max in the target",
            MAX_IN_TARGET,
            "w[actions[t + 1]] @ xs[t + 1]",
            "np.max(w @ xs[t + 1])",
        ),
    ),
)
