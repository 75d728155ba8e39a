"""From one source to the student's notebook and the executed solution."""

from pathlib import Path

from nbformat import NotebookNode

from valuelab import lessons
from valuelab.course import editions
from valuelab.course.executing import execute
from valuelab.course.files import write_notebook
from valuelab.course.structure import read_lesson
from valuelab.lessons import CourseError


def build(source: Path, with_solution: bool = True) -> list[Path]:
    """Write a lesson's notebooks, and return their paths. After a failure nothing is written."""
    made = _editions(source)
    solution = source.with_suffix(".ipynb")
    if with_solution:
        _refuse_to_lose_work(made)
        try:
            made[solution] = execute(made[solution])
        except CourseError as error:
            raise CourseError(f"{source.name}: {error}") from error
    else:
        del made[solution]
    _refuse_to_lose_work(made)  # someone may have saved while the solution ran
    for path, notebook in made.items():
        write_notebook(path, notebook)
    return list(made)


def check(source: Path) -> list[Path]:
    """Raise unless both of a lesson's notebooks match its source. Return their paths."""
    made = _editions(source)
    _refuse_to_lose_work(made)
    for path, notebook in made.items():
        if not editions.is_current(path, notebook):
            state = "stale" if path.exists() else "missing"
            number = lessons.number_of(source)
            raise CourseError(f"{path} is {state}. Run `valuelab build {number}`.")
    return list(made)


def orphans() -> list[Path]:
    """Notebooks whose source has gone: students would still be given them."""
    names = {source.stem for source in lessons.sources()}
    found = [*lessons.NOTEBOOKS.glob("*.ipynb"), *lessons.SOLUTIONS.glob("*.ipynb")]
    return sorted(path for path in found if path.stem not in names)


def _editions(source: Path) -> dict[Path, NotebookNode]:
    lesson = read_lesson(source)
    return {
        lessons.NOTEBOOKS / f"{lesson.name}.ipynb": editions.student_edition(lesson),
        source.with_suffix(".ipynb"): editions.solution_edition(lesson),
    }


def _refuse_to_lose_work(made: dict[Path, NotebookNode]) -> None:
    for path, notebook in made.items():
        editions.refuse_to_lose_work(path, notebook)
