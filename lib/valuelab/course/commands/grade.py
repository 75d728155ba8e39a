"""Grade a class's homework, in a sandbox.

FOLDER (or a zip) holds the notebooks as your learning platform exports them. It is never changed.
RESULTS gets grades.csv, grades.xlsx, summary.html, and a page for each student in feedback/.
"""

import argparse
import locale
from collections import Counter
from pathlib import Path

from valuelab.course.commands.check import add_seconds
from valuelab.lessons import CourseError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("homework", type=Path, metavar="HOMEWORK", help="from `valuelab assign`")
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("--out", type=Path, required=True, metavar="RESULTS")
    parser.add_argument("--seed", type=int, help="of the inputs (default: a secret, lasting one)")
    parser.add_argument("--jobs", type=int, help="submissions at a time (default: cores, up to 4)")
    parser.add_argument(
        "--separator",
        choices=[",", ";"],
        metavar="SIGN",
        help="in grades.csv (default: ; if your locale has a decimal comma, else ,)",
    )
    parser.add_argument(
        "--no-sandbox", action="store_true", help="let submissions use your files and your network"
    )
    add_seconds(parser)


def run(args: argparse.Namespace) -> int:
    from valuelab.course.grading import gradebook, pages, sandbox, tables
    from valuelab.course.grading.homework import read_homework
    from valuelab.course.grading.results import Results
    from valuelab.course.grading.runner import Runner
    from valuelab.course.grading.submissions import collect

    if (args.seed or 0) < 0 or (args.jobs is not None and args.jobs < 1):
        raise CourseError("--seed must be 0 or more, and --jobs 1 or more.")
    if args.out.resolve().is_relative_to(args.folder.resolve()):
        raise CourseError(f"Choose an --out outside {args.folder}, which is never changed.")
    homework = read_homework(args.homework)
    ids = [exercise.id for exercise in homework.points]
    results = Results(args.out, ids)
    if not (submissions := collect(args.folder)):
        raise CourseError(f"{args.folder} is empty.")
    private = [args.homework, args.folder, args.out]
    runner = Runner() if args.no_sandbox else sandbox.runner(private, ids)
    seed = results.seed if args.seed is None else args.seed
    seed = gradebook.secret_seed(homework) if seed is None else seed
    rows = gradebook.grade(homework, submissions, runner, seed, args.seconds, args.jobs)

    names = pages.page_names(rows)
    table = tables.table(homework, names, rows)
    files = {name: pages.feedback(homework, row) for row, name in names.items()}
    files["summary.html"] = pages.summary(homework, rows, names, seed)
    files["grades.csv"] = tables.as_csv(table, args.separator or local_separator())
    files["grades.xlsx"] = tables.as_xlsx(table)
    results.write(files, seed)

    statuses = Counter(submission.status for submission in submissions)
    print("Files:", ", ".join(f"{count} {status}" for status, count in statuses.most_common()))
    if review := sum(bool(s.remarks) for s in submissions if s.status != "ignored"):
        print(f"Rows with something in the column `review`: {review}")
    print(f"See {args.out / 'grades.csv'} and {args.out / 'summary.html'}.")
    return int("could not run" in statuses)


def local_separator() -> str:
    """Excel expects semicolons wherever a comma is the decimal sign, as it is in Slovak."""
    before = locale.setlocale(locale.LC_NUMERIC)
    try:
        locale.setlocale(locale.LC_NUMERIC, "")
        return ";" if locale.localeconv()["decimal_point"] == "," else ","
    except locale.Error:  # the environment names a locale that is not installed
        return ","
    finally:
        locale.setlocale(locale.LC_NUMERIC, before)
