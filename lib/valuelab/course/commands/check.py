"""List the state of each exercise in your notebooks.

Your answers run afresh, without the experiments, and the notebook is never changed. They run with
your own rights: for other people's notebooks, use `valuelab grade`.
The exit status is 1 if a notebook cannot be checked or, with --strict, if an answer is not right.
"""

import argparse
import contextlib
import re
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from valuelab.lessons import CourseError

if TYPE_CHECKING:
    from valuelab.course.grading.marking import Attempt, Mark


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("notebooks", nargs="+", type=Path, metavar="NOTEBOOK")
    parser.add_argument("--strict", action="store_true", help="fail unless every answer is right")
    add_seconds(parser)


def add_seconds(parser: argparse.ArgumentParser) -> None:
    def seconds(text: str) -> float:
        if not 0 < float(text) <= 3600:
            raise argparse.ArgumentTypeError("give a number above 0, and at most 3600")
        return float(text)

    parser.add_argument(
        "--seconds", type=seconds, default=8, help="the time limit for one answer (default: 8)"
    )


def run(args: argparse.Namespace) -> int:
    from valuelab.course.grading.runner import Runner

    attempts, results = [], []
    with Runner().in_parallel() as submit:
        for path in args.notebooks:
            with _complaining():
                attempt = _read(path)
                attempt.start(submit, args.seconds)
                attempts.append((path, attempt))
        for path, attempt in attempts:
            with _complaining():
                results.append(_report(path, attempt.marks()))
    return int(len(results) < len(args.notebooks) or (args.strict and not all(results)))


@contextlib.contextmanager
def _complaining() -> Iterator[None]:
    """Tell of one notebook's fault, and go on to the next."""
    try:
        yield
    except (CourseError, OSError) as error:
        print(f"valuelab: {error}", file=sys.stderr)


def _read(path: Path) -> "Attempt":
    from valuelab.course.files import read_notebook
    from valuelab.course.grading.marking import Attempt, exercises_in

    if path.is_dir():
        raise CourseError(f"{path} is a folder. Name the notebooks in it: {path / '*.ipynb'}")
    notebook = read_notebook(path)
    if not (exercises := exercises_in(notebook)):
        raise CourseError(f"{path} has no heading or check of any exercise in the course.")
    return Attempt(notebook, exercises, seed=0)


def _report(path: Path, marks: list["Mark"]) -> bool:
    """Print the state of a notebook's exercises, and tell whether all are right."""
    right = sum(mark.verdict.passed for mark in marks)
    print(f"{path}: {right} of {len(marks)} right")
    for mark in marks:
        print(f"  {mark.verdict.heading}")
        if mark.verdict.state == "wrong":
            text = "\n".join([mark.verdict.message, mark.verdict.example, *mark.notes])
            text = re.sub(r"[\x00-\x09\x0b-\x1f\x7f]", " ", text).replace("\n\n", "\n")
            print(textwrap.indent(text, " " * 6))
    return right == len(marks)
