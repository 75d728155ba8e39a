"""What runs in the kernel, beside a student's code: a probe, and no judging."""

import json
import linecache
import os
import random
import sys
from pathlib import Path
from typing import Any

import numpy as np
from IPython.display import publish_display_data

import valuelab
from valuelab.course.grading import MIME
from valuelab.exercises import probe
from valuelab.exercises.exercise import find


def prepare(ids: list[str]) -> None:
    """Import the exercises before anyone's clock starts, and discard whatever is printed."""
    for id in ids:
        find(id)
    sys.stdout = sys.stderr = Path(os.devnull).open("w", encoding="utf-8")  # noqa: SIM115


def examine(task: dict[str, Any]) -> None:
    """Run one answer's statements in a namespace of their own, and publish what a probe finds."""
    exercise = find(task["id"])
    probe.PATIENCE = task["seconds"]
    _fix_chance()
    names = {"__name__": "__main__", "np": np, "vl": valuelab, "exit": sys.exit, "quit": sys.exit}
    failed = [source for source in task["code"] if _run(source, names)]
    errors = [error for source in failed if (error := _run(source, names))]  # cells out of order
    report: dict[str, Any] = {"errors": errors}
    answers: list[Any] = [names.get(name) for name in exercise.answers]
    if all(map(callable, answers)):
        report["findings"] = probe.probe(exercise, answers, task["seed"])
    names.clear()  # the next answer gets the memory
    publish_display_data({MIME: json.dumps(report)})


def _fix_chance() -> None:
    """An answer that draws from a generator of its own must get the same mark every time."""
    random.seed(0)
    np.random.seed(0)  # noqa: NPY002
    # This is where `default_rng()` gets a seed when it is given none.
    vars(np.random.bit_generator)["randbits"] = random.Random(0).getrandbits


def _run(source: str, names: dict[str, Any]) -> str:
    """Run a statement, and return what went wrong, if anything."""
    file = f"<statement {len(linecache.cache)}>"
    linecache.cache[file] = (len(source), None, source.splitlines(keepends=True), file)
    try:
        exec(compile(source, file, "exec"), names)
    except BaseException as error:
        return f"`{source.splitlines()[0][:80]}` raised {type(error).__name__}: {str(error)[:200]}"
    return ""
