"""What the checker knows about an exercise.

The reference answer is the one in the lesson's source, so it is written once. A known mistake is a
small edit to that answer's text.
"""

import functools
import importlib
import inspect
import pkgutil
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from valuelab import lessons
from valuelab.exercises.comparing import close
from valuelab.exercises.verdict import Verdict

Case = dict[str, Any]  # arguments by the reference's names; keys that start with _ are not shown


class Mistake:
    """A known wrong answer: the reference with each `old` text replaced by the `new` after it.

    An answer has this mistake if it gives the same results on every case or, for a mistake with
    many forms, if `spot` says so of its (case, result) pairs; it is asked only if every trial
    returned a value. A `valid` one is a variant that passes, with its message as a remark.
    """

    def __init__(
        self,
        name: str,
        message: str,
        *edits: str,
        spot: Callable[[list[tuple[Case, Any]]], bool] | None = None,
        valid: bool = False,
    ) -> None:
        self.name, self.message, self.spot, self.valid = name, message, spot, valid
        self.edits = list(zip(edits[::2], edits[1::2], strict=True))


@dataclass(eq=False)
class Exercise:
    """How to try an answer, and what to say about it."""

    id: str
    answers: tuple[str, ...]  # the names of the functions, or the class, that the student writes
    cases: Callable[[np.random.Generator], Iterable[Case]]  # the smallest first
    hints: tuple[str, str, str]  # a nudge, the idea, nearly the code
    mistakes: tuple[Mistake, ...] = ()
    praise: str = ""  # what a right answer has achieved
    may_change: tuple[str, ...] = ()  # arguments that an answer may change in place
    # What to record of an answer on a case, if not the result of one call.
    observe: Callable[[Callable, Case], Any] | None = None
    agree: Callable[[Any, Any], bool] = close  # compares two results, the trusted one first
    # Words for a case, its expected result and its actual one.
    describe: Callable[[Case, Any, Any], str] | None = None
    remark: Callable[[list[tuple[Case, Any]]], str] | None = None  # on a right answer's results
    assess: Callable[[Any, int], Verdict] | None = None  # judges an open answer's result, by a seed

    @property
    def lesson(self) -> int:
        return int(self.id.split(".")[0])

    @functools.cached_property
    def source(self) -> str:
        """The answer cell of the lesson, with its solution."""
        text = lessons.source(self.lesson).read_text(encoding="utf-8")
        cells = re.split(r"^# %%.*\n", text, flags=re.MULTILINE)
        return cells[[f'vl.check("{self.id}"' in cell for cell in cells].index(True) - 1]

    @functools.cache  # noqa: B019 (exercises live as long as the process)
    def version(self, *mistakes: Mistake) -> tuple[Callable, ...]:
        """Return the reference answers, with these mistakes made in them."""
        source, names = self.source, {"np": np}
        for old, new in (edit for mistake in mistakes for edit in mistake.edits):
            if source.count(old) != 1:
                raise LookupError(f"The answer to {self.id} must hold {old!r} exactly once.")
            source = source.replace(old, new)
        exec(compile(source, f"<exercise {self.id}>", "exec"), names)
        return tuple(names[name] for name in self.answers)  # type: ignore[misc]

    @functools.cached_property
    def parameters(self) -> list[list[str]]:
        """The names of each answer's arguments."""
        return [list(inspect.signature(answer).parameters) for answer in self.version()]

    def trials(self, seed: int) -> list[tuple[int, Case]]:
        """Pair each case with the index of each answer that it has all the arguments for."""
        return [
            (index, case)
            for case in self.cases(np.random.default_rng(seed))
            for index, names in enumerate(self.parameters)
            if (self.observe and len(self.answers) == 1) or case.keys() >= set(names)
        ]


@functools.cache
def chapter(number: int) -> dict[str, Exercise]:
    """Return a lesson's exercises: those in its modules, ch06*.py for lesson 6."""
    found: dict[str, Exercise] = {}
    for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
        if module.name.startswith(f"ch{number:02}"):
            things = vars(importlib.import_module(f"{__package__}.{module.name}")).values()
            found |= {thing.id: thing for thing in things if isinstance(thing, Exercise)}
    return dict(sorted(found.items()))


def catalogue() -> dict[str, Exercise]:
    """Return every exercise of the course, in order."""
    numbers = map(lessons.number_of, lessons.sources())
    return {id: exercise for n in numbers for id, exercise in chapter(n).items()}


def find(id: str) -> Exercise:
    """Return the exercise with an id such as "6.3"."""
    number = str(id).split(".")[0]
    known = chapter(int(number)) if number.isdecimal() else {}
    if str(id) not in known:
        raise ValueError(
            f"There is no exercise {id!r}. Choose from {', '.join(known or catalogue())}."
        )
    return known[str(id)]
