"""A lesson cut into pieces for slides.

Each piece is a cell, whose `metadata.piece` says what it is and what it costs to begin a slide
there. Only a browser knows how tall a piece is, so deck/layout.js chooses the cheapest cuts.
"""

import copy
import re
from collections.abc import Iterator
from enum import IntEnum

import nbformat
from nbformat import NotebookNode

from valuelab.course.editions import make_notebook
from valuelab.course.structure import Lesson


class Cut(IntEnum):
    """The cost of beginning a slide with a piece."""

    ALWAYS = -1000
    GLADLY = -3
    FREELY = 0
    IF_NEEDED = 2
    RATHER_NOT = 4
    RELUCTANTLY = 9
    LAST_RESORT = 30


BLOCK = re.compile(r"(?:<details.*?</details>|```.*?```|\$\$.*?\$\$|[^\n]|\n(?!\s*\n|#))+", re.S)
EXPLORER = re.compile(r"^vl\.explore\(.*\)$", re.MULTILINE)
WIRING = re.compile(r"\b(fig|ax|axes|plots|assert|vl\.(plot|yours|sweep))\b")
MARKER = re.compile(r"\n *### (BEGIN|END) SOLUTION *")
DEFINITION = re.compile(r'^(def|class) [^"]*:\n +"""', re.MULTILINE)
PREDICT = "**Predict"


def slides_edition(lesson: Lesson) -> NotebookNode:
    """The lesson's cells as pieces. No code is left out, so the deck runs as the lesson does."""
    pieces: list[NotebookNode] = []
    for cell in lesson.cells:
        shown = (piece for piece in reversed(pieces) if piece.metadata.piece.kind != "wiring")
        before = next(shown, None)
        pieces += _text(cell, before) if cell.cell_type == "markdown" else [_code(cell, before)]
    return make_notebook(pieces, lesson=lesson.name, edition="slides")


def _text(cell: NotebookNode, before: NotebookNode | None) -> Iterator[NotebookNode]:
    """A piece for each paragraph, heading, list, formula or question."""
    blocks = [block.strip("\n") for block in BLOCK.findall(cell.source) if block.strip()]
    statement = cell.metadata.get("valuelab", {}).get("role") == "statement"
    # Text after a picture begins by commenting on it, and often ends by leading to the next.
    comments = before is not None and before.metadata.piece.kind in ("figure", "explorer", "code")
    comments = comments and not cell.source.startswith("#")
    for index, block in enumerate(blocks):
        kind, last = _kind(block), before.metadata.piece.kind if before else ""
        if kind == "heading":
            cut = Cut.LAST_RESORT if last == "heading" else Cut.ALWAYS
        elif last == "heading":
            cut = Cut.LAST_RESORT
        elif "question" in (kind, last):
            cut = Cut.ALWAYS
        elif kind == "try" and last == "explorer":
            cut = Cut.LAST_RESORT
        elif index and last == "try" and block.startswith("- "):
            cut, kind = Cut.LAST_RESORT, "try"
        elif index and _continues(blocks[index - 1], block):
            cut = Cut.LAST_RESORT
        elif index and (statement or block.startswith(("- ", "1. ", "|", "*About"))):
            cut = Cut.RELUCTANTLY
        elif index:
            cut = Cut.FREELY if comments or kind == "predict" else Cut.IF_NEEDED
        elif comments and kind != "predict":
            cut = Cut.RATHER_NOT
        else:
            cut = Cut.GLADLY
        asked = last == "predict" or blocks[index - 1].endswith("?")
        tried = last == "try" and kind != "try"
        waits = index == 0 or tried or (asked and cut != Cut.LAST_RESORT)
        piece = nbformat.v4.new_markdown_cell(block, id=f"{cell.id}-p{index}")
        if "attachments" in cell:  # on every piece, since the deck merges a slide's pieces
            piece.attachments = cell.attachments
        before = _labelled(piece, kind, cut, waits=waits and last != "heading")
        yield before


def _kind(block: str) -> str:
    if PREDICT in block:
        return "predict"
    starts = {"#": "heading", "<details": "question", "**Try this": "try"}
    return next((kind for start, kind in starts.items() if block.startswith(start)), "text")


def _continues(previous: str, block: str) -> bool:
    """Whether a sentence runs on from one block into the next."""
    leads_on = previous.endswith((":", ","))
    return leads_on or block.startswith("$$") or block[0].islower()


def _code(cell: NotebookNode, before: NotebookNode | None) -> NotebookNode:
    """A code cell waits for a key press. If it shows neither input nor output, it is skipped."""
    piece, role = copy.deepcopy(cell), cell.metadata.get("valuelab", {}).get("role")
    last = before.metadata.piece.kind if before else ""
    cut = {"predict": Cut.RELUCTANTLY, "text": Cut.RATHER_NOT}.get(last, Cut.FREELY)
    if role == "answer":
        piece.source = MARKER.sub("", cell.source)
        return _labelled(piece, "solution", Cut.FREELY, shows_code=True)
    if role == "check":
        return _labelled(piece, "check", Cut.LAST_RESORT)
    if EXPLORER.search(cell.source):
        live = EXPLORER.sub(r"rehearsed(\g<0>)", cell.source)
        piece.source = f"from valuelab.course.presenting import rehearsed\n\n{live}"
        return _labelled(piece, "explorer", cut)
    if "vl.show(" in cell.source:
        return _labelled(piece, "figure", cut)
    scaffolding = role == "setup" or (last == "predict" and cell.source.startswith("def "))
    idea = not scaffolding and _is_the_idea(cell.source)
    kind = "code" if idea or "print(" in cell.source else "wiring"
    return _labelled(piece, kind, cut, shows_code=idea)


def _is_the_idea(code: str) -> bool:
    """A few lines that print, a use of the checker, or a short definition that has a docstring."""
    lines = len(code.splitlines())
    if WIRING.search(code):
        return False
    if re.search(r"vl\.(check|hint)\(", code):
        return True
    return lines <= 16 if DEFINITION.search(code) else lines <= 6 and "print(" in code


def _labelled(
    cell: NotebookNode, kind: str, cut: Cut, waits: bool = True, shows_code: bool = False
) -> NotebookNode:
    piece = {"kind": kind, "cut": int(cut), "waits": waits, "shows_code": shows_code}
    cell.metadata = nbformat.from_dict({"piece": piece})
    return cell
