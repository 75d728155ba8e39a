"""Grading a class: one row for each file, and what an instructor should look at."""

import hashlib
import hmac
import secrets
from collections import defaultdict
from dataclasses import dataclass, field

import platformdirs

from valuelab import status
from valuelab.course.files import write_atomically
from valuelab.course.grading.homework import Homework
from valuelab.course.grading.marking import BORROWED, Attempt, Mark, exercises_in
from valuelab.course.grading.runner import Runner
from valuelab.course.grading.submissions import Submission
from valuelab.lessons import CourseError


@dataclass(eq=False)
class Row:
    """A submission with its marks, in the homework's order. One that was not graded has none."""

    submission: Submission
    marks: list[Mark] = field(default_factory=list)
    points: list[int] = field(default_factory=list)


def secret_seed(homework: Homework) -> int:
    """A seed for this homework, from a key that stays in the instructor's own data folder."""
    key = platformdirs.user_data_path("valuelab") / "grading-key"
    if not key.exists():
        write_atomically(key, secrets.token_hex(32).encode("ascii"))
        key.chmod(0o600)
    ids = " ".join(sorted(exercise.id for exercise in homework.points))
    return int.from_bytes(hmac.digest(key.read_bytes(), ids.encode("ascii"), hashlib.sha256)[:6])


def grade(
    homework: Homework,
    submissions: list[Submission],
    runner: Runner,
    seed: int,
    seconds: float,
    jobs: int | None,
) -> list[Row]:
    """Run `jobs` submissions at a time, each in its own worker, and judge them here."""
    rows = [Row(submission) for submission in submissions]
    with status.working("Grading") as progress, runner.in_parallel(jobs) as submit:
        attempts = {}
        for row in rows:
            if attempt := _attempt(row.submission, homework, seed):
                attempt.start(submit, seconds)
                attempts[row] = attempt
        waiting = list(attempts)
        for done, row in enumerate(waiting):
            progress(done / len(waiting))
            try:
                row.marks = attempts.pop(row).marks()  # its reports may be large: let them go
            except CourseError as error:
                row.submission.status = "could not run"
                row.submission.remarks.append(f"Grade again. {error}")
            else:
                worth = zip(row.marks, homework.points.values(), strict=True)
                row.points = [points * mark.verdict.passed for mark, points in worth]
    _point_out(rows)
    return rows


def _attempt(submission: Submission, homework: Homework, seed: int) -> Attempt | None:
    if submission.notebook is None:
        return None
    try:
        attempt = Attempt(submission.notebook, list(homework.points), seed)
    except CourseError as error:
        submission.status = "too large"
        submission.remarks.append(str(error))
        return None
    named = exercises_in(submission.notebook)
    others = [exercise.id for exercise in named if exercise not in homework.points]
    absent = [e.id for e, answer in attempt.answers.items() if answer.missing == list(e.answers)]
    if others:
        submission.remarks.append(f"It holds exercises that were not set: {', '.join(others)}.")
    if len(absent) == len(homework.points) and (others or not named):
        submission.status = "wrong notebook"
        submission.remarks.append("It defines none of the homework's answers.")
        return None
    if absent:
        submission.remarks.append(f"No cell defines the answer to {', '.join(absent)}.")
    return attempt


def _point_out(rows: list[Row]) -> None:
    """Remark on missing ids, flagged answers and duplicates. Which one counts is not our choice."""
    twins: defaultdict[tuple[str, str], list[Submission]] = defaultdict(list)
    for row in rows:
        submission = row.submission
        if row.marks and not submission.id:
            submission.remarks.append("No student id.")
        if flagged := [m.verdict.exercise for m in row.marks if m.verdict.mistake == BORROWED]:
            submission.remarks.append(f"Flagged: {', '.join(flagged)} {BORROWED}.")
        twins["Duplicate: the same id as", submission.id.casefold()].append(submission)
        twins["Identical to", submission.digest].append(submission)
    for (relation, shared), group in twins.items():
        if not shared or len(group) == 1:
            continue
        for submission in group:
            files = [other.file for other in group if other is not submission]
            more = f" and {len(files) - 3} more" * (len(files) > 3)
            submission.remarks.append(f"{relation} {', '.join(files[:3])}{more}.")
