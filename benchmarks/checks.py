"""`vl.check` on every exercise: with the right answer, and with each known mistake."""

from functools import partial
from inspect import isfunction
from types import FunctionType

import valuelab as vl
from valuelab.exercises.exercise import catalogue

from benchmarks.measuring import at_most, best, duration, table, timed

TARGET = 0.1


def _check(id, answers):
    """Hand in copies, as a student would: the checker has shortcuts for its own functions."""
    copies = [FunctionType(f.__code__, f.__globals__) if isfunction(f) else f for f in answers]
    return partial(vl.check, id, *copies)


def _row(id, exercise):
    def write(seconds):  # an open exercise trains an agent, and has no target
        return duration(seconds) if exercise.assess else at_most(seconds, TARGET)

    [right] = best(_check(id, exercise.version()), rounds=2)
    wrong = [timed(_check(id, exercise.version(m)))[0] for m in exercise.mistakes]
    return id, write(right), write(max(wrong)) if wrong else "–"


def report(only):
    table(
        f"Wall time of a check. The target is {duration(TARGET)}, but for those that train.",
        ["Exercise", "Right answer", "Slowest known mistake"],
        (_row(id, exercise) for id, exercise in catalogue().items() if only in id),
    )
