"""The half of a check that runs an answer. It returns plain data, and judges nothing."""

import contextlib
import copy
import dis
import inspect
import io
import traceback
import warnings
from collections.abc import Callable, Iterator, Sequence
from types import CodeType, FunctionType
from typing import Any, TypedDict

import numpy as np

from valuelab.exercises.comparing import plain
from valuelab.exercises.exercise import Case, Exercise
from valuelab.exercises.timing import NeverEnds, time_limit

PATIENCE = 4.0  # processor seconds for all the cases; right answers take a few hundredths


class Result(TypedDict, total=False):
    """What came of one trial."""

    value: Any
    changed: list[str]  # arguments that were changed in place
    error: str  # the name of what was raised
    message: str
    line: str  # the answer's own line that raised it


class Findings(TypedDict):
    """What came of all the trials, and what the answers' code reads."""

    results: list[Result]
    unused: list[str]  # arguments that are never read
    outside: list[str]  # the notebook's variables that are


def probe(exercise: Exercise, answers: Sequence[Callable], seed: int = 0) -> Findings:
    """Run the answers on each of the exercise's trials."""
    results: list[Result] = []
    trials = exercise.trials(seed)
    with contextlib.suppress(NeverEnds), quietly(), time_limit(PATIENCE):
        for index, case in trials:
            results.append(attempt(exercise, index, answers[index], case))
            if results[-1].get("error") == "NeverEnds":
                break
    results += [Result(error="NeverEnds")] * (len(trials) - len(results))
    findings = Findings(results=results, unused=[], outside=[])
    for answer, parameters in zip(answers, exercise.parameters, strict=True):
        if inspect.isfunction(answer):
            findings["unused"] += _unused(answer, parameters)
            findings["outside"] += _outside(answer)
    return findings


def attempt(exercise: Exercise, index: int, answer: Callable, case: Case) -> Result:
    """Run one answer on its own copy of one case."""
    given = copy.deepcopy(case)
    try:
        if exercise.observe:
            value = plain(exercise.observe(answer, given))
        else:
            value = plain(answer(*(given[name] for name in exercise.parameters[index])))
    except (Exception, SystemExit, NeverEnds) as error:
        return Result(error=type(error).__name__, message=str(error)[:300], line=_own_line(error))
    watched = [
        n for n in case if isinstance(case[n], np.ndarray | list) and n not in exercise.may_change
    ]
    return Result(value=value, changed=[n for n in watched if plain(case[n]) != plain(given[n])])


@contextlib.contextmanager
def quietly() -> Iterator[None]:
    """Drop prints and warnings, which hundreds of calls would turn into a flood."""
    with contextlib.redirect_stdout(_Sink()), warnings.catch_warnings(action="ignore"):
        yield


class _Sink(io.StringIO):
    def write(self, text: str) -> int:
        return len(text)


def _own_line(error: BaseException) -> str:
    """Return the last line in the traceback that belongs to no library."""
    for frame, number in reversed(list(traceback.walk_tb(error.__traceback__))):
        if not frame.f_globals.get("__package__"):
            return traceback.FrameSummary(frame.f_code.co_filename, number, "").line or ""
    return ""


def _unused(answer: FunctionType, parameters: list[str]) -> list[str]:
    """Return the arguments that a function never reads, by the reference's names for them."""
    code = answer.__code__
    read = _loaded(code, "LOAD_FAST") | set(code.co_cellvars)
    own = code.co_varnames[: code.co_argcount]
    return [name for name, its in zip(parameters, own, strict=False) if its not in read]


def _outside(answer: FunctionType) -> list[str]:
    """Return the notebook's data that a function reads."""
    data = int | float | list | np.ndarray
    names = _loaded(answer.__code__, "LOAD_GLOBAL")
    return sorted(name for name in names if isinstance(answer.__globals__.get(name), data))


def _loaded(code: CodeType, operation: str) -> set[str]:
    """Return the names that this kind of instruction loads. One may load two."""
    names: set[str] = set()
    for block in [code, *filter(inspect.iscode, code.co_consts)]:
        for step in dis.get_instructions(block):
            if operation in step.opname:
                names.update(step.argval if isinstance(step.argval, tuple) else [step.argval])
    return names
