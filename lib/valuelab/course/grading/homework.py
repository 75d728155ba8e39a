"""A homework notebook: writing one, and reading what it asks for.

What counts is in the visible text, which survives every editor: the headings and their points.
"""

import copy
import re
from dataclasses import dataclass
from pathlib import Path

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell

from valuelab import lessons
from valuelab.course.editions import make_notebook, without_solution
from valuelab.course.files import read_notebook
from valuelab.course.structure import HEADING, read_lesson
from valuelab.exercises.exercise import Exercise, find
from valuelab.lessons import CourseError

FORMAT = 1
INTRODUCTION = """\
# {title}

<!-- valuelab homework, format {format} -->

{total} in all. Fill in your id and name below, write each answer in place of its stub,
and hand in this file.

The check under an answer tells you whether it is right, and `vl.hint("{first}")` gives a hint.
Your answers are marked on other inputs of the same kind. Keep the names of the functions.
Use NumPy and your own code: an answer that calls on `valuelab` to do its work gets no points."""
IDENTITY = 'student_id = ""  # between the quotes\nstudent_name = ""'
SETUP = "import numpy as np\nimport valuelab as vl"

_VERSION = re.compile(r"<!-- valuelab homework, format (\d+) -->")
_WORTH = re.compile(r"^#+ Exercise (\d+\.\d+)\b(.*)", re.MULTILINE)
_LOCAL_LINK = re.compile(r"\[([^\[\]]*)\]\((?:[^():\s]+\.ipynb[^()\s]*|#[^()\s]*)\)")


@dataclass(frozen=True)
class Homework:
    title: str
    points: dict[Exercise, int]


def exercise_named(id: str) -> Exercise:
    try:
        return find(id)
    except ValueError as error:
        raise CourseError(str(error)) from error


def make_homework(homework: Homework, solved: bool = False) -> NotebookNode:
    """Each exercise after the text that it needs. Only a `solved` notebook holds solutions."""
    introduction = INTRODUCTION.format(
        title=re.sub(r"([\\`*_<>\[\]$&])", r"\\\1", " ".join(homework.title.split())),
        format=FORMAT,
        total=in_points(sum(homework.points.values())),
        first=next(iter(homework.points)).id,
    )
    cells = {
        "introduction": new_markdown_cell(introduction, id="introduction"),
        "student": new_code_cell(IDENTITY, id="student"),
        "setup": new_code_cell(SETUP, id="setup"),
    }
    read = {n: read_lesson(lessons.source(n)) for n in {e.lesson for e in homework.points}}
    for exercise, points in homework.points.items():
        parts = read[exercise.lesson].exercises[exercise.id]
        statement, check = copy.deepcopy(parts.statement), copy.deepcopy(parts.check)
        statement.source = HEADING.sub(
            rf"### Exercise \1 · \2 · {in_points(points)}", statement.source, count=1
        )
        check.metadata.nbgrader.points = points
        answer = parts.answer if solved else without_solution(parts.answer)
        for cell in [*parts.background, statement, answer, check]:
            if cell.cell_type == "markdown":  # the other notebooks are not beside this one
                cell.source = _LOCAL_LINK.sub(r"\1", cell.source)
            for label in ("tags", "slideshow"):
                cell.metadata.pop(label, None)
            cells.setdefault(cell.id, cell)
    return make_notebook(list(cells.values()), edition="homework")


def read_homework(path: Path) -> Homework:
    """The title, exercises and points of the notebook that `valuelab assign` wrote."""
    cells = read_notebook(path).cells
    text = "\n".join(cell.source for cell in cells if cell.get("cell_type") == "markdown")
    if not (version := _VERSION.search(text)):
        raise CourseError(f"{path} is not a homework. Name the file that `valuelab assign` wrote.")
    if int(version[1]) != FORMAT:
        raise CourseError(f"{path} has the format {version[1]}. Use the valuelab that wrote it.")
    points: dict[Exercise, int] = {}
    for id, rest in _WORTH.findall(text):
        worth = re.search(r"· (\d{1,4}) points?\s*$", rest)
        if not worth or exercise_named(id) in points:
            raise CourseError(f"{path}: exercise {id} needs one heading, ending like `· 2 points`.")
        points[exercise_named(id)] = int(worth[1])
    if not points:
        raise CourseError(f"{path} holds no exercise.")
    title = re.search(r"^# (.+)", text, re.MULTILINE)
    return Homework(re.sub(r"\\(.)", r"\1", title[1]) if title else path.stem, points)


def in_points(number: int) -> str:
    return f"{number} point{'s' * (number != 1)}"
