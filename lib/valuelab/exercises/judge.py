"""The half of a check that weighs what a probe found. It runs none of the student's code."""

import itertools
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from valuelab.exercises.comparing import close, plain, written
from valuelab.exercises.exercise import Case, Exercise, Mistake
from valuelab.exercises.general import READS_NOTEBOOK, can_stand_in, general_mistake
from valuelab.exercises.probe import Findings, Result, attempt, quietly
from valuelab.exercises.verdict import Verdict


class Trial(NamedTuple):
    """One of the answers on one case."""

    answer: int  # its place in `Exercise.answers`
    case: Case
    got: Result
    expected: Result


def judge(exercise: Exercise, findings: Findings, seed: int = 0) -> Verdict:
    """Compare the findings with the reference's, and then with each known mistake's."""
    tried = list(zip(exercise.trials(seed), findings["results"], strict=True))
    if blank := {index for (index, _), got in tried if got.get("error") == "NotImplementedError"}:
        names = " and ".join(f"`{exercise.answers[index]}`" for index in sorted(blank))
        advice = f'Write {names}, then run both cells. For a nudge, run `vl.hint("{exercise.id}")`.'
        return Verdict(exercise.id, "not attempted", advice)
    if exercise.assess and (value := findings["results"][0].get("value")) is not None:
        return exercise.assess(value, seed)
    with quietly():
        reference = exercise.version()
        trials = [
            Trial(index, case, got, attempt(exercise, index, reference[index], case))
            for (index, case), got in tried
        ]
        first = next((trial for trial in trials if _is_wrong(exercise, trial)), None)
        known = _known_mistakes(exercise, trials, first) if first else ()
    if first is None:
        return _right(exercise, trials)
    faults = [mistake for mistake in known if not mistake.valid]
    if known and not faults:
        return _right(exercise, trials, known[0].message)
    name, message = general_mistake(findings, first.got, first.expected, bool(exercise.observe))
    if faults and name != READS_NOTEBOOK:
        name = " and ".join(mistake.name for mistake in faults)
        message = " Also: ".join(mistake.message for mistake in faults)
    usable = all(can_stand_in(trial.got, trial.expected) for trial in trials)
    return Verdict(exercise.id, "wrong", message, name, _example(exercise, first), usable)


def _is_wrong(exercise: Exercise, trial: Trial) -> bool:
    return not _same(exercise, trial.expected, trial.got)


def _same(exercise: Exercise, ours: Result, got: Result) -> bool:
    if "error" in ours or "error" in got:
        return all(ours.get(part) == got.get(part) for part in ("error", "message"))
    return exercise.agree(ours["value"], got["value"])


def _known_mistakes(exercise: Exercise, trials: list[Trial], first: Trial) -> tuple[Mistake, ...]:
    """Return the one mistake, or else the two together, that explain the results."""
    suspicious = sorted(trials, key=lambda trial: trial is not first)  # rules most out at once
    for mistake in exercise.mistakes:
        if _explain(exercise, [mistake], suspicious):
            return (mistake,)
    returned = _returned(trials)
    if len(returned) == len(trials):  # a spot may speak of all the cases, or of certain ones
        for mistake in exercise.mistakes:
            if mistake.spot and mistake.spot(returned):
                return (mistake,)
        if exercise.agree is close:  # only exact results can tell pairs apart
            for pair in itertools.combinations(exercise.mistakes, 2):
                if _explain(exercise, pair, suspicious):
                    return pair
    # Of several functions, the others may lack the mistake: explain the first that is wrong.
    culprit = min(trial.answer for trial in trials if _is_wrong(exercise, trial))
    own = [trial for trial in suspicious if trial.answer == culprit]
    if len(own) < len(trials):
        for mistake in exercise.mistakes:
            if not mistake.valid and _explain(exercise, [mistake], own):
                return (mistake,)
    return ()


def _explain(exercise: Exercise, mistakes: Iterable[Mistake], trials: list[Trial]) -> bool:
    """Tell whether the reference, with these mistakes made in it, gives the student's results."""
    try:
        version = exercise.version(*mistakes)
    except (LookupError, SyntaxError):  # two edits to the same words
        return False
    return all(
        _same(exercise, attempt(exercise, index, version[index], case), got)
        for index, case, got, _ in trials
    )


def _returned(trials: list[Trial]) -> list[tuple[Case, Any]]:
    """Pair each case with its result, leaving out errors and None."""
    return [(t.case, t.got["value"]) for t in trials if t.got.get("value") is not None]


def _right(exercise: Exercise, trials: list[Trial], remark: str = "") -> Verdict:
    if changed := next((name for trial in trials for name in trial.got.get("changed", [])), None):
        message = (
            f"Your result is right, but you also changed `{changed}` in place, and the caller "
            "still needs the old one. `+=` and assigning to an index change the array: start "
            f"with `{changed} = {changed}.copy()`."
        )
        return Verdict(exercise.id, "wrong", message, "changes an argument", usable=True)
    remark = remark or (exercise.remark(_returned(trials)) if exercise.remark else "")
    return Verdict(exercise.id, "passed", f"{exercise.praise} {remark}".strip(), usable=True)


def _example(exercise: Exercise, trial: Trial) -> str:
    index, case, got, expected = trial
    if exercise.describe and got.get("value") is not None:
        return exercise.describe(case, expected["value"], got["value"])
    names = case if exercise.observe else exercise.parameters[index]
    data = np.ndarray | np.generic | list | tuple | int | float | str
    given = {n: plain(case[n]) for n in names if n[0] != "_" and isinstance(case[n], data)}
    lines = [f"{exercise.answers[index]} with {written(given)}"]
    if got.get("error") == "NeverEnds":
        lines += [f"was stopped: {got['message']}" if got.get("message") else "was stopped"]
    elif "error" in got:
        lines += [f"raised    {got['error']}: {got.get('message')}"]
    elif exercise.describe:  # its results mean nothing without its own words
        lines += ["returned None"]
    else:
        lines += [
            f"expected  {written(expected.get('value'))}",
            f"got       {written(got['value'])}",
        ]
    if got.get("line"):
        lines += [f"at        {got['line']}"]
    return "\n".join(lines)
