"""Notebook 03: reservoir sampling, judged by how often each example is the one left out."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from valuelab.exercises.comparing import plain, same_frequencies, tally, written
from valuelab.exercises.exercise import Case, Exercise, Mistake

_FIRST = 200  # calls that every case gets. They show gross mistakes, and so spare the long cases.


def _offers(rng: Generator) -> Iterator[Case]:
    for n, capacity, more in [(1, 2, 0), (3, 3, 0), (3, 2, 0), (3, 2, 2000), (12, 3, 600)]:
        *memory, example = (rng.permutation(80)[: min(n, capacity + 1)] + 20).tolist()
        given = {"memory": memory, "example": example, "n": n, "capacity": capacity}
        yield given | {"rng": rng.spawn(1)[0], "_more": more}


class _StrangeError(Exception):
    """An answer returned something other than the examples, with at most one left out."""


def _count_losses(answer: Callable, case: Case) -> Any:
    """Count the calls that leave out each held example, the new one, and none."""
    memory, settings = case["memory"], [case[name] for name in ("example", "n", "capacity", "rng")]
    everyone = [*memory, case["example"]]
    outcomes = {
        tuple(sorted(everyone[:i] + everyone[i + 1 :])): i for i in range(len(everyone) + 1)
    }

    def lost() -> int:
        held = answer(memory.copy(), *settings)
        try:
            return outcomes[tuple(sorted(held))]
        except (KeyError, TypeError, ValueError):
            raise _StrangeError(plain(held)) from None

    try:
        counts = tally(lost, len(outcomes), _FIRST)
        if max(counts) == _FIRST:  # it never varies, so more calls would show nothing new
            return counts
        return np.add(counts, tally(lost, len(outcomes), case["_more"]))
    except _StrangeError as error:
        return None if error.args[0] is None else written(error.args[0])


def _losses(case: Case, expected: Any, got: Any) -> str:
    given = written({name: case[name] for name in ("memory", "example", "n", "capacity")})
    if isinstance(got, str):
        return f"With {given}\nexpected  a list of these examples, with at most one left out\ngot       {got}"
    n, held = case["n"], len(case["memory"])
    fair = [0] * n + [1] if n <= case["capacity"] else [1 / n] * held + [1 - held / n, 0]
    expected, got = (written(plain(np.round(np.divide(c, np.sum(c)), 2))) for c in (fair, got))
    names = written([*case["memory"], case["example"], "none"])
    return f"With {given}, how often is each one left out?\nexample        {names}\nexpected about {expected}\ngot            {got}"


def _never_varies(pairs: list) -> bool:
    return all(isinstance(counts, list) and max(counts) == sum(counts) for _, counts in pairs)


def _strange(pairs: list) -> bool:
    return any(isinstance(result, str) for _, result in pairs)


_SLOT, _ROOM = "rng.integers(n)", "len(memory) < capacity"
RESERVOIR = Exercise(
    "3.4",
    ("offer",),
    _offers,
    observe=_count_losses,
    agree=same_frequencies,
    describe=_losses,
    praise="Early or late, every example has the same chance of being held.",
    hints=(
        "There are two situations: there is still room, or the memory is full. Only the second needs `rng`.",
        "A full memory makes two random decisions: whether the new example gets in, with the chance capacity / n, and whose place it takes, with equal chances.",
        "If `len(memory) < capacity`, append. Otherwise, if `rng.random() < capacity / n`, assign the example to `memory[rng.integers(capacity)]`. Return `memory` in every case.",
    ),
    mistakes=(
        Mistake(
            "every newcomer gets in",
            "A new example always takes a place, so old ones fade away and the memory favours the recent past. The later an example comes, the less often it should get in.",
            _SLOT,
            "rng.integers(capacity)",
        ),
        Mistake(
            "n is one too large",
            "You admit with the chance capacity / (n + 1). `n` already counts the new example, and `rng.integers(n)` has n outcomes.",
            _SLOT,
            "rng.integers(n + 1)",
        ),
        Mistake(
            "n is one too small",
            "You admit with the chance capacity / (n − 1). The new example is one of the n that compete for the places.",
            _SLOT,
            "rng.integers(n - 1)",
        ),
        Mistake(
            "the chance is 1 / n",
            "You admit with the chance 1 / n, which is right for a memory with one place. This one has `capacity` places.",
            _SLOT,
            "rng.integers(n * capacity)",
        ),
        Mistake(
            "the chance is inverted",
            "You turn the new example away with the chance capacity / n. That is the chance with which it should get in.",
            _SLOT,
            "rng.integers(capacity) if rng.random() > capacity / n else n",
        ),
        Mistake(
            "always the first place",
            "You admit at the right rate, but always remove the first example in the list. Every held example must run the same risk.",
            "memory[slot]",
            "memory[0]",
        ),
        Mistake(
            "always the last place",
            "You admit at the right rate, but always remove the last example in the list, as a bare `pop()` does. Every held example must run the same risk.",
            "memory[slot]",
            "memory[-1]",
        ),
        Mistake(
            "the last place is safe",
            "The last example in the list is never replaced. `rng.integers(capacity)` already stops at capacity − 1.",
            "memory[slot]",
            "memory[rng.integers(capacity - 1)]",
        ),
        Mistake(
            "the memory holds one too many",
            "A full memory still takes one more. When is there really room?",
            _ROOM,
            "len(memory) <= capacity",
        ),
        Mistake(
            "the memory never fills",
            "Your memory counts as full one example early. `n` includes the new example, so at n = capacity there is still a free place.",
            _ROOM,
            "n < capacity",
            "< capacity:\n        memory[slot]",
            "< len(memory):\n        memory[slot]",
        ),
        Mistake(
            "nothing is removed",
            "An admitted example is added, but none leaves, so the memory outgrows its capacity.",
            "memory[slot] = example",
            "memory.append(example)",
        ),
        Mistake(
            "no chance in it",
            "The same call always gives the same result. Draw from the `rng` that is passed in: a generator seeded inside the function starts afresh each time.",
            _SLOT,
            "np.random.default_rng(0).integers(n)",
            spot=_never_varies,
        ),
        Mistake(
            "not a list of the examples",
            "Return the whole memory: the examples themselves, each once, with at most one of them left out.",
            "return memory",
            "return len(memory)",
            spot=_strange,
        ),
    ),
)
