"""From a notebook to a verdict on each exercise. None of the notebook's code runs here."""

import functools
import json
import re
from concurrent.futures import wait
from dataclasses import dataclass
from typing import Any

from nbformat import NotebookNode

from valuelab import lessons
from valuelab.course.grading.answers import find_answer
from valuelab.course.grading.runner import Stopped, Submit, Task
from valuelab.course.grading.statements import statements
from valuelab.exercises.comparing import plain
from valuelab.exercises.exercise import Exercise, chapter
from valuelab.exercises.judge import judge
from valuelab.exercises.probe import Findings, Result
from valuelab.exercises.timing import TICK
from valuelab.exercises.verdict import Verdict
from valuelab.lessons import CourseError

CODE = 200_000  # characters in all of a notebook's code cells
ENTRIES = 100_000  # numbers in the result of one trial
BORROWED = "uses the library"
_MENTION = re.compile(r"""^#+ Exercise (\d+\.\d+)|\bcheck\(\s*["'](\d+\.\d+)""", re.MULTILINE)


@dataclass(frozen=True)
class Mark:
    """A verdict, and how it came about."""

    verdict: Verdict
    notes: list[str]
    code: str  # what was run


def exercises_in(notebook: NotebookNode) -> list[Exercise]:
    """The exercises that a notebook's headings or checks name."""
    found = (match for cell in notebook.cells for match in _MENTION.finditer(cell.source))
    ids = {match[1] or match[2] for match in found}
    numbers = map(lessons.number_of, lessons.sources())
    named = [n for n in numbers if any(id.startswith(f"{n}.") for id in ids)]  # import no others
    return [exercise for n in named for id, exercise in chapter(n).items() if id in ids]


class Attempt:
    """One notebook's answers. `start` sets them running, and `marks` waits for that."""

    def __init__(self, notebook: NotebookNode, exercises: list[Exercise], seed: int) -> None:
        size = sum(len(cell.source) for cell in notebook.cells if cell.get("cell_type") == "code")
        if size > CODE:
            raise CourseError(
                f"The notebook has {size:,} characters of code; {CODE:,} is the limit."
            )
        code = statements(notebook.cells)
        self.answers = {exercise: find_answer(code, exercise) for exercise in exercises}
        self.runnable = [
            e for e, answer in self.answers.items() if answer.code and not answer.broken
        ]
        self.seed = seed

    def start(self, submit: Submit, seconds: float) -> None:
        self.running = submit([self._task(exercise, seconds) for exercise in self.runnable])

    def _task(self, exercise: Exercise, seconds: float) -> Task:
        code = [statement.source for statement in self.answers[exercise].code]
        return {"id": exercise.id, "code": code, "seed": self.seed, "seconds": seconds}

    def marks(self) -> list[Mark]:
        while not wait([self.running], TICK).done:
            pass  # on Windows, Ctrl-C cannot end one long wait
        reports = dict(zip(self.runnable, self.running.result(), strict=True))
        return [self._mark(exercise, reports.get(exercise)) for exercise in self.answers]

    def _mark(self, exercise: Exercise, report: bytes | Stopped | None) -> Mark:
        id, answer, errors = exercise.id, self.answers[exercise], list[str]()
        if answer.missing:
            names = " or ".join(f"`{name}`" for name in answer.missing)
            verdict = Verdict(id, "not attempted", f"No cell defines {names}.")
        elif answer.broken:
            message = f"Python cannot read cell {answer.broken.cell}."
            verdict = Verdict(id, "wrong", message, "syntax error", answer.broken.error)
        elif report is None:
            verdict = Verdict(id, "not attempted", "The stub has not been filled in.")
        elif isinstance(report, Stopped):
            verdict = Verdict(id, "wrong", report.args[1], report.args[0])
        else:
            verdict, errors = weigh(exercise, report, self.seed)
        if answer.library:
            message = (
                f"This answer relies on `{'`, `'.join(answer.library[:5])}`. Write it with NumPy "
                f"and its arguments alone.{' Its results are right.' * verdict.passed}"
            )
            verdict = Verdict(id, "wrong", message, BORROWED)
        return Mark(verdict, answer.notes + errors, "\n\n".join(s.source for s in answer.code))


@functools.lru_cache(maxsize=64)  # equal results, as right answers give, are judged once
def weigh(exercise: Exercise, report: bytes, seed: int) -> tuple[Verdict, list[str]]:
    """Judge a report that may hold anything at all. Also return the errors that it tells of."""
    try:
        content = json.loads(report)
        errors = _texts(content["errors"])
        if "findings" not in content:
            message = f"`{'` or `'.join(exercise.answers)}` did not come out as a function."
            return Verdict(exercise.id, "wrong", message, "raises an error"), errors
        found = content["findings"]
        findings = Findings(
            results=[_result(result) for result in found["results"]],
            unused=_texts(found["unused"]),
            outside=_texts(found["outside"]),
        )
        # An open exercise has no inputs to keep secret: it gets the trial that the student saw.
        return judge(exercise, findings, 0 if exercise.assess else seed), errors
    except Exception:  # the judge's helpers expect results of roughly the right kind
        message = "Your code gives results of a kind that cannot be compared with the right ones."
        return Verdict(exercise.id, "wrong", message, "unreadable results"), []


def _result(raw: dict[str, Any]) -> Result:
    if "error" in raw:
        error, message, line = _texts([raw.get(k, "") for k in ("error", "message", "line")])
        return Result(error=error, message=message, line=line)
    value = raw["value"] if json.dumps(raw["value"]).count(",") < ENTRIES else "a huge result"
    return Result(value=plain(_clipped(value)), changed=_texts(raw["changed"]))


def _clipped(value: Any, depth: int = 12) -> Any:
    """Cut long texts and deep nests, which NumPy would blow up into enormous arrays."""
    if isinstance(value, list | dict) and not depth:
        return "a deep nest"
    if isinstance(value, list):
        return [_clipped(part, depth - 1) for part in value]
    if isinstance(value, dict):
        return {key[:400]: _clipped(part, depth - 1) for key, part in value.items()}
    return value[:400] if isinstance(value, str) else value


def _texts(values: list[Any]) -> list[str]:
    return [str(value)[:400] for value in values[:10]]
