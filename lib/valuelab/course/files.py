"""Reading and writing notebooks safely."""

import json
import os
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from valuelab.lessons import CourseError


def read_notebook(path: Path) -> NotebookNode:
    return parse_notebook(path.read_bytes(), path)


def parse_notebook(content: bytes, name: object) -> NotebookNode:
    """The notebook in `content`, with Unix line ends in its cells however it was saved."""
    try:
        notebook = nbformat.v4.to_notebook_json(json.loads(content))
        for cell in notebook.cells:
            cell.source = cell.source.replace("\r\n", "\n")
    except (ValueError, AttributeError, KeyError, TypeError, RecursionError) as error:
        raise CourseError(f"{name} cannot be read as a notebook.") from error
    return notebook


def describe(cells: list[NotebookNode], index: int) -> str:
    """Name a cell so that its author can find it."""
    first_line = cells[index].source.strip().partition("\n")[0]
    return f"cell {index + 1} (`{first_line[:60]}`)"


def write_notebook(path: Path, notebook: NotebookNode) -> None:
    """Save a notebook, in the same bytes on every platform."""
    nbformat.validate(notebook)
    write_atomically(path, (nbformat.writes(notebook) + "\n").encode("utf-8"))


def write_atomically(path: Path, content: bytes) -> None:
    """Write all of `content` or none: an interruption never leaves half a file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
