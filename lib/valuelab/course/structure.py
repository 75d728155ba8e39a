"""A lesson's source, parsed: its cells, and which of them make up each exercise."""

import base64
import hashlib
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import jupytext
from nbformat import NotebookNode, from_dict

from valuelab.course.files import describe
from valuelab.lessons import CourseError

HEADING = re.compile(r"### Exercise (\d+\.\d+) · (.+) · (\d+) min *$", re.MULTILINE)
SOLUTION = re.compile(
    r"^( *)### BEGIN SOLUTION *\n(?:(?!BEGIN SOLUTION).)*?^ *### END SOLUTION *$",
    re.MULTILINE | re.DOTALL,
)
ANY_MARKER = re.compile(r"#\s*(BEGIN|END)\s*SOLUTION", re.IGNORECASE)


@dataclass(frozen=True)
class Exercise:
    """Three consecutive cells, and the cells tagged `for-ID` that a homework puts before them."""

    id: str
    title: str
    minutes: int
    statement: NotebookNode
    answer: NotebookNode
    check: NotebookNode
    background: list[NotebookNode]


@dataclass(frozen=True)
class Lesson:
    """Every cell of a lesson, with its solutions. `setup` and `exercises` point into `cells`.

    The setup cell and an exercise's cells carry `metadata.valuelab`: a `role` (setup, statement,
    answer or check) and, but for setup, the `exercise`.
    """

    name: str
    cells: list[NotebookNode]
    setup: NotebookNode
    exercises: dict[str, Exercise]


def read_lesson(path: Path) -> Lesson:
    """Parse solutions/NN_name.py, or say what is wrong with it."""
    try:
        cells = jupytext.reads(path.read_text(encoding="utf-8-sig"), fmt="py:percent").cells
        for cell in cells:
            cell.metadata.pop("lines_to_next_cell", None)
            _attach_pictures(cell, path.parent / "pictures")
        lesson = Lesson(path.stem, cells, _find_setup(cells), _find_exercises(cells))
        _refuse_strays(lesson)
    except (CourseError, UnicodeDecodeError) as error:
        raise CourseError(f"{path.name}: {error}") from error
    _label(lesson)
    return lesson


def tags(cell: NotebookNode) -> list[str]:
    return cell.metadata.get("tags", [])


def _attach_pictures(cell: NotebookNode, folder: Path) -> None:
    """Fill each `attachment:NAME.png`, for a picture that shows before anything has run."""
    for name in re.findall(r"\(attachment:([\w-]+\.png)\)", cell.source):
        if not (folder / name).is_file():
            raise CourseError(f"the picture {name} is not in {folder}.")
        picture = {"image/png": base64.b64encode((folder / name).read_bytes()).decode()}
        cell.attachments = from_dict({**cell.get("attachments", {}), name: picture})


def _find_setup(cells: list[NotebookNode]) -> NotebookNode:
    first = next((cell for cell in cells if cell.cell_type == "code"), None)
    if first is None or "setup" not in tags(first):
        raise CourseError('the first code cell must start with # %% tags=["setup"].')
    return first


def _find_exercises(cells: list[NotebookNode]) -> dict[str, Exercise]:
    exercises: dict[str, Exercise] = {}
    for index, cell in enumerate(cells):
        if cell.cell_type != "markdown" or not re.match(r"### Exercise \d", cell.source):
            continue
        heading = HEADING.match(cell.source)
        if not heading:
            raise CourseError(
                f"{describe(cells, index)} must start like `### Exercise 6.3 · Title · 5 min`."
            )
        name, title, minutes = heading.groups()
        if name in exercises:
            raise CourseError(f"two exercises have the number {name}.")
        following = cells[index + 1 : index + 3]
        if [other.cell_type for other in following] != ["code", "code"]:
            raise CourseError(f"exercise {name} must be followed by an answer cell and a check.")
        answer, check = following
        if not SOLUTION.search(answer.source):
            raise CourseError(
                f"the answer to {name} needs lines `### BEGIN SOLUTION` and `### END SOLUTION`."
            )
        if not re.search(rf"""vl\.check\(\s*["']{re.escape(name)}["']""", check.source):
            raise CourseError(f'the cell after the answer to {name} must call vl.check("{name}").')
        background = [other for other in cells if f"for-{name}" in tags(other)]
        exercises[name] = Exercise(name, title, int(minutes), cell, answer, check, background)
    return exercises


def _refuse_strays(lesson: Lesson) -> None:
    """A misplaced marker would hand students an answer; a mistyped tag would lose them a text."""
    answers = {exercise.answer.id for exercise in lesson.exercises.values()}
    for index, cell in enumerate(lesson.cells):
        where = describe(lesson.cells, index)
        if ANY_MARKER.search(SOLUTION.sub("", cell.source) if cell.id in answers else cell.source):
            raise CourseError(f"{where} has a solution marker that is unpaired or in no answer.")
        for tag in tags(cell):
            if tag.startswith("for-") and tag.removeprefix("for-") not in lesson.exercises:
                raise CourseError(f"{where} has the tag {tag}, but there is no such exercise here.")


def _label(lesson: Lesson) -> None:
    """Give cells their roles, and ids that do not depend on where they stand."""
    seen: Counter[str] = Counter()
    for cell in lesson.cells:
        digest = hashlib.sha256(cell.source.encode("utf-8")).hexdigest()[:8]
        seen[digest] += 1
        cell.id = digest if seen[digest] == 1 else f"{digest}-{seen[digest]}"
    lesson.setup.id = "setup"
    lesson.setup.metadata.valuelab = {"role": "setup"}
    for exercise in lesson.exercises.values():
        for role in ("statement", "answer", "check"):
            cell = getattr(exercise, role)
            cell.id = f"{role}-{exercise.id.replace('.', '-')}"
            cell.metadata.valuelab = {"exercise": exercise.id, "role": role}
        exercise.answer.metadata.nbgrader = _nbgrader(exercise.answer.id, graded=False)
        exercise.check.metadata.nbgrader = _nbgrader(exercise.check.id, graded=True)


def _nbgrader(grade_id: str, graded: bool) -> dict[str, object]:
    kind = {"grade": graded, "locked": graded, "solution": not graded, "task": False}
    points = {"points": 1} if graded else {}
    return {"schema_version": 3, "grade_id": grade_id, **kind, **points}
