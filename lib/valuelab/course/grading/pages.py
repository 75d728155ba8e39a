"""A feedback page for each student, and the class's summary. They load nothing and run nothing."""

import itertools
import re
from collections import Counter
from collections.abc import Iterable
from html import escape
from pathlib import PurePosixPath
from urllib.parse import quote

from valuelab.course.grading.gradebook import Row
from valuelab.course.grading.homework import Homework, in_points
from valuelab.exercises.exercise import find
from valuelab.exercises.verdict import Verdict, box

PAGE = """\
<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width">
<title>{title}</title>
<style>
:root {{ color-scheme: light dark }}
body {{ font: 16px/1.5 system-ui, sans-serif; max-width: 60em; margin: 2em auto; padding: 0 1em }}
h2 {{ font-size: 1.15em; margin-top: 1.8em }}
pre {{ overflow-x: auto }}
table {{ border-collapse: collapse; width: 100% }}
th, td {{ text-align: left; vertical-align: top; padding: .3em .6em; border-top: 1px solid #8885 }}
</style>
<h1>{title}</h1>
{body}
</html>
"""


def page_names(rows: list[Row]) -> dict[Row, str]:
    """A file name for each row's page that is valid everywhere, and unlike any other's."""
    names, taken = {}, Counter[str]()
    for row in rows:
        who = row.submission
        if who.status not in ("ignored", "not a notebook", "empty folder"):
            label = f"{who.id} {who.name}".strip() or PurePosixPath(who.file).with_suffix("")
            stem = re.sub(r"\W+", "_", str(label)).strip("_")[:50] or "student"
            taken[stem.casefold()] += 1
            names[row] = f"feedback/{stem}-{taken[stem.casefold()]}.html"
    return names


def feedback(homework: Homework, row: Row) -> bytes:
    """One student's page. It names no other student."""
    who = row.submission
    parts = [f"<p>{escape(' · '.join(filter(None, [who.name, who.id, who.file])))}</p>"]
    if not row.marks:
        reason = box(f"Not graded: {who.status}.", "Please see your instructor.", "#d55e00")
        return _page(homework.title, [*parts, reason])
    parts += [f"<p><b>{sum(row.points)} of {in_points(sum(homework.points.values()))}</b></p>"]
    for mark, points, most in zip(row.marks, row.points, homework.points.values(), strict=True):
        parts += [f"<h2>Exercise {mark.verdict.exercise} · {points} of {in_points(most)}</h2>"]
        parts += [mark.verdict._repr_html_(), *(f"<p>{_text(note)}</p>" for note in mark.notes)]
        if mark.code:
            code = f"<pre>{escape(mark.code)}</pre>"
            parts += [f"<details><summary>The code that was marked</summary>{code}</details>"]
    return _page(homework.title, parts)


def summary(homework: Homework, rows: list[Row], pages: dict[Row, str], seed: int) -> bytes:
    """For the instructor: what went wrong most often, and what became of every file."""
    graded = [row for row in rows if row.marks]
    distinct = {row.submission.digest: row for row in graded}.values()
    verdicts = [mark.verdict for row in distinct for mark in row.marks]
    states = Counter[tuple[str, str]]((verdict.exercise, verdict.state) for verdict in verdicts)
    explained = {(e.id, m.name): m.message for e in homework.points for m in e.mistakes}
    mistakes = Counter(
        (verdict.exercise, name)
        for verdict in verdicts
        if verdict.state == "wrong"
        for name in _mistakes_in(verdict)
    )

    kinds = ("passed", "wrong", "not attempted")
    results = ([e.id, *(states[e.id, kind] for kind in kinds)] for e in homework.points)
    common = (
        [count, id, escape(name), _text(explained.get((id, name), ""))]
        for (id, name), count in mistakes.most_common()
    )
    ordered = sorted(rows, key=lambda row: (not row.submission.remarks, bool(row.marks)))
    parts = [
        f"<p>{len(graded)} of {len(rows)} files were graded, on the seed {seed}. "
        "Identical files count once in the first two tables.</p>",
        _table("Exercises", ["Exercise", "Right", "Wrong", "Not attempted"], results),
        _table("The most common mistakes", ["Times", "Exercise", "Mistake", "Advice"], common),
        _table(
            "Every file",
            ["File", "Id", "Name", "Status", "Total", "Review"],
            (_file_line(row, pages.get(row)) for row in ordered),
        ),
    ]
    return _page(f"{homework.title}: the class", parts)


def _mistakes_in(verdict: Verdict) -> list[str]:
    """A verdict may name two mistakes at once, and a single name may hold an "and" too."""
    names = [mistake.name for mistake in find(verdict.exercise).mistakes]
    for first, second in itertools.combinations(names, 2):
        if verdict.mistake == f"{first} and {second}":
            return [first, second]
    return [verdict.mistake or "no known mistake"]


def _file_line(row: Row, page: str | None) -> list[object]:
    who = row.submission
    file = f'<a href="{quote(page)}">{escape(who.file)}</a>' if page else escape(who.file)
    total, remarks = sum(row.points) if row.marks else "", escape(" ".join(who.remarks))
    return [file, escape(who.id), escape(who.name), who.status, total, remarks]


def _table(heading: str, columns: list[str], lines: Iterable[Iterable[object]]) -> str:
    head = "".join(f"<th>{column}</th>" for column in columns)
    body = "\n".join(f"<tr>{''.join(f'<td>{cell}</td>' for cell in line)}</tr>" for line in lines)
    return f"<h2>{heading}</h2>\n<table>\n<tr>{head}</tr>\n{body}\n</table>"


def _text(text: str) -> str:
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(text))


def _page(title: str, parts: list[str]) -> bytes:
    return PAGE.format(title=escape(title), body="\n".join(parts)).encode("utf-8", errors="replace")
