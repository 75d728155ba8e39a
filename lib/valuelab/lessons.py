"""Where the lessons are, and the seed that they use."""

import os
from pathlib import Path

# A wheel carries the lessons inside the package; a checkout keeps them beside lib/.
_PACKAGE = Path(__file__).resolve().parent
IN_CHECKOUT = not (_PACKAGE / "solutions").is_dir()
_ROOT = _PACKAGE.parents[1] if IN_CHECKOUT else _PACKAGE

NOTEBOOKS = _ROOT / "notebooks"
SOLUTIONS = _ROOT / "solutions"


class CourseError(ValueError):
    """A fault that the user can mend. The command line prints it without a traceback."""


def sources() -> list[Path]:
    """The source of every lesson, solutions/NN_name.py, in the course's order."""
    return sorted(SOLUTIONS.glob("[0-9][0-9]_*.py"))


def number_of(source: Path) -> int:
    """The number of the lesson that a source holds."""
    return int(source.name[:2])


def source(number: int) -> Path:
    """The source of lesson `number`."""
    by_number = {number_of(path): path for path in sources()}
    if number not in by_number:
        known = ", ".join(map(str, by_number)) or "none"
        raise CourseError(f"There is no lesson {number!r}. The lessons are: {known}.")
    return by_number[number]


def course_seed() -> int:
    """The seed of every notebook: the environment variable VALUELAB_SEED, or 0."""
    text = os.environ.get("VALUELAB_SEED", "").strip() or "0"
    if not text.isdecimal():
        raise CourseError(f"VALUELAB_SEED must be a whole number, 0 or more, not {text!r}.")
    return int(text)
