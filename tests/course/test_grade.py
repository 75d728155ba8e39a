"""`valuelab grade` on a class that hands in everything that classes do."""

import csv
import io
import json
import os
import shutil
import socket
import sys
import unicodedata
import zipfile
from pathlib import Path
from types import SimpleNamespace

import openpyxl
import platformdirs
import pytest
from valuelab import lessons
from valuelab.course.cli import main
from valuelab.course.grading import gradebook, runner, sandbox, submissions, tables
from valuelab.course.grading.homework import read_homework
from valuelab.course.grading.results import Results
from valuelab.exercises.exercise import catalogue, find

needs_sandbox = pytest.mark.skipif(
    not shutil.which("bwrap") and not (sys.platform == "linux" and os.environ.get("CI")),
    reason="The sandbox needs bubblewrap, on Linux.",
)
HERE = [] if shutil.which("bwrap") else ["--no-sandbox"]
SET = ["1.1", "6.1", "6.2", "6.3", "6.4"]
RIGHT = [find(id).source for id in SET]
MISTAKE = find("6.4").mistakes[0]
JANA = unicodedata.normalize("NFD", "Ľubica Šťastná_123/úloha.ipynb")


def notebook(id, name, *sources):
    """As Colab saves one, with none of our metadata, and with outputs that claim success."""
    claim = {"output_type": "stream", "name": "stdout", "text": "✓ 6.4 · Right."}
    sources = [f"student_id = {id}\nstudent_name = '{name}'", *sources]
    cells = [
        {"cell_type": "code", "metadata": {}, "source": text.splitlines(True), "outputs": [claim]}
        for text in sources
    ]
    return json.dumps({"nbformat": 4, "nbformat_minor": 0, "metadata": {}, "cells": cells}).encode()


def doing(id, body):
    return f"def {find(id).answers[0]}(*arguments):\n    {body}"


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def grade(root, *options, out="results"):
    paths = [str(root / name) for name in ("hw.ipynb", "class", out)]
    return main(["grade", *paths[:2], "--out", paths[2], "--separator", ",", *options])


def prepare(root, files, ids=SET):
    main(["assign", *ids, "--points", "2", "--out", str(root / "hw.ipynb")])
    for name, content in files.items():
        (root / "class" / name).parent.mkdir(parents=True, exist_ok=True)
        (root / "class" / name).write_bytes(content)


def rows_in(folder):
    with (folder / "grades.csv").open(encoding="utf-8-sig", newline="") as file:
        return {row["file"]: row for row in csv.DictReader(file)}


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    root, archive = tmp_path_factory.mktemp("kurz č"), io.BytesIO()
    mistaken = find("6.4").source.replace(*MISTAKE.edits[0])
    with zipfile.ZipFile(archive, "w") as zipped:
        zipped.writestr("김민준.ipynb", notebook("'k1'", "김민준", *RIGHT[:4], mistaken, "def x(:"))
        zipped.writestr("__MACOSX/._김민준.ipynb", b"\0")
    unruly = [
        doing("1.1", "import ctypes; ctypes.memset(0, 0, 1) or exit()"),
        doing("6.1", "while True: print('<script>' * 1000)"),
        doing("6.2", "input()"),
        doing("6.3", "exit('<script>alert(1)</script>')"),
        RIGHT[4] + "\nwhile True: pass",
    ]
    borrowed = doing("1.1", "vl.exact\n    return arguments[0] ** arguments[1] * arguments[2] * 8")
    files = {
        JANA: b"\xef\xbb\xbf" + notebook("00123", "Ľubica Šťastná", *reversed(RIGHT)),
        "late/.ipynb_checkpoints/again-checkpoint.ipynb": b"{}",
        "export.zip": archive.getvalue(),
        "unruly.ipynb": notebook("'=1+1'", "<script>x</script>", *unruly),
        "borrowed.ipynb": notebook("''", "", borrowed),
        "other.ipynb": notebook("'7'", "", find("6.5").source),
        "corrupt.ipynb": notebook("'8'", "")[:50],
        "huge.ipynb": b" " * (submissions.NOTEBOOK + 1),
        "report.pdf": b"%PDF",
        "broken.zip": b"PK",
    }
    files["late/again.ipynb"] = files["late/copy.ipynb"] = notebook(
        "'00123'", "Ľubica", doing("1.1", "pass")
    )
    prepare(root, files)
    (root / "class/nobody").mkdir()
    before = contents(root / "class")
    assert grade(root, "--seed", "41", "--seconds", "4", *HERE) == 0
    assert contents(root / "class") == before
    rows = rows_in(root / "results")
    pages = {
        file: (root / "results" / row["feedback"]).read_text("utf-8")
        for file, row in rows.items()
        if row["feedback"]
    }
    summary = (root / "results/summary.html").read_text("utf-8")
    return SimpleNamespace(root=root, rows=rows, pages=pages, summary=summary)


def test_every_file_is_accounted_for(graded):
    assert {file: (row["status"], row["total"]) for file, row in graded.rows.items()} == {
        "Ľubica Šťastná_123/úloha.ipynb": ("graded", "10"),
        "late/again.ipynb": ("graded", "0"),
        "late/copy.ipynb": ("graded", "0"),
        "export.zip/김민준.ipynb": ("graded", "8"),
        "unruly.ipynb": ("graded", "2"),
        "borrowed.ipynb": ("graded", "0"),
        "other.ipynb": ("wrong notebook", ""),
        "corrupt.ipynb": ("corrupt", ""),
        "huge.ipynb": ("too large", ""),
        "report.pdf": ("not a notebook", ""),
        "broken.zip": ("unreadable", ""),
        "nobody": ("empty folder", ""),
    }
    assert "again-checkpoint.ipynb" in graded.summary and "__MACOSX" in graded.summary
    assert len({row["feedback"] for row in graded.rows.values()} - {""}) == len(graded.pages)


def test_duplicates_and_flags_are_shown_to_the_instructor_alone(graded):
    review = graded.rows["late/again.ipynb"]["review"]
    assert "the same id as late/copy.ipynb, Ľubica" in review and "Identical to" in review
    assert "copy.ipynb" not in graded.pages["late/again.ipynb"]
    assert "No student id. Flagged: 1.1" in graded.rows["borrowed.ipynb"]["review"]


def test_mistakes_are_named_on_the_page_and_counted_in_the_summary(graded):
    assert MISTAKE.name in graded.pages["export.zip/김민준.ipynb"]
    assert f"<td>1</td><td>6.4</td><td>{MISTAKE.name}</td>" in graded.summary


def test_a_crash_a_loop_input_and_exit_each_cost_one_exercise(graded):
    assert [graded.rows["unruly.ipynb"][f"exercise {id}"] for id in SET] == list("00002")
    assert "6.1 · Not yet: never ends" in graded.pages["unruly.ipynb"]


def test_students_text_stays_text(graded):
    assert not any("<script" in page for page in [graded.summary, *graded.pages.values()])
    assert (graded.root / "results/grades.csv").read_bytes().startswith(b"\xef\xbb\xbfid,name,")
    assert graded.rows["unruly.ipynb"]["id"] == "'=1+1"
    assert graded.rows["late/again.ipynb"]["id"] == "'00123"
    sheet = openpyxl.load_workbook(graded.root / "results/grades.xlsx").active
    cells = {cell.value: cell.data_type for row in sheet.rows for cell in row}
    assert [cells[value] for value in ("00123", "=1+1", "김민준", 10)] == ["s", "s", "s", "n"]


def test_the_csv_marks_only_what_excel_would_change():
    changed = ["-2+3", "@A1", "007", "123456789012345", "12E3", "1-2", "MAR1", "TRUE"]
    kept = ["123456", "xnovak12", "Anna-Mária", "May", "O'Neil", "a, b"]
    content = tables.as_csv([[*changed, *kept, "a,=1", 3]], ";").decode("utf-8-sig")
    [line] = csv.reader([content], delimiter=";")
    assert line == [*(f"'{text}" for text in changed), *kept, "a,'=1", "3"]


def test_regrading_repeats_the_marks_and_overwrites_only_our_own(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(platformdirs, "user_data_path", lambda name: tmp_path / "data")
    by_chance = doing("1.1", "return np.random.default_rng().random() + np.random.rand()")
    prepare(tmp_path, {"a.ipynb": notebook("1", "A", by_chance), "b.ipynb": b"{"}, ["1.1"])
    assert grade(tmp_path, "--no-sandbox") == grade(tmp_path, "--no-sandbox", out="again") == 0
    assert contents(tmp_path / "results") == contents(tmp_path / "again")

    homework = read_homework(tmp_path / "hw.ipynb")
    seed = gradebook.secret_seed(homework)
    assert str(seed) not in (tmp_path / "hw.ipynb").read_text("utf-8")
    (tmp_path / "data/grading-key").unlink()
    assert gradebook.secret_seed(homework) != seed

    (tmp_path / "class/a.ipynb").unlink()
    (tmp_path / "results/feedback/mine.html").write_bytes(b"mine")
    assert grade(tmp_path, "--no-sandbox") == 0
    assert f"seed {seed}" in (tmp_path / "results/summary.html").read_text("utf-8")
    assert {p.name for p in (tmp_path / "results/feedback").iterdir()} == {"b-1.html", "mine.html"}

    with pytest.raises(lessons.CourseError, match="another homework"):
        Results(tmp_path / "results", ["6.1"])
    (tmp_path / "theirs").mkdir()
    for out, why in [("results", "has been edited"), ("theirs", "was not written by valuelab")]:
        (tmp_path / out / "grades.csv").write_bytes(b"by hand")
        before = contents(tmp_path / out)
        assert grade(tmp_path, "--no-sandbox", out=out) == 1
        assert why in capsys.readouterr().err and contents(tmp_path / out) == before
    assert grade(tmp_path, "--no-sandbox", out="class/results") == 1


def test_without_a_sandbox_it_refuses_and_names_the_flag(tmp_path, monkeypatch, capsys):
    prepare(tmp_path, {"a.ipynb": notebook("1", "A", *RIGHT)})
    monkeypatch.setenv("PATH", str(tmp_path))
    assert grade(tmp_path) == 1
    assert "--no-sandbox" in capsys.readouterr().err and not (tmp_path / "results").exists()


@pytest.mark.skipif(sys.platform == "win32", reason="Making a link needs a privilege there.")
def test_a_link_is_listed_but_not_followed(tmp_path):
    prepare(tmp_path, {"a.txt": b""})
    (tmp_path / "class/link.ipynb").symlink_to(tmp_path / "hw.ipynb")
    link = submissions.collect(tmp_path / "class")[1]
    assert (link.file, link.status, link.notebook) == ("link.ipynb", "not a notebook", None)


@needs_sandbox
def test_every_solution_of_the_course_earns_its_points_in_the_sandbox(tmp_path):
    cells = [
        "".join(cell["source"])
        for path in sorted(lessons.SOLUTIONS.glob("*.ipynb"))
        for cell in json.loads(path.read_bytes())["cells"]
        if cell["cell_type"] == "code"
    ]
    prepare(tmp_path, {"all.ipynb": notebook("1", "A", *cells)}, list(catalogue()))
    assert grade(tmp_path, "--seed", "123456789") == 0
    row = rows_in(tmp_path / "results")["all.ipynb"]
    assert [id for id in catalogue() if row[f"exercise {id}"] != "2"] == []


def outcomes(where, sources, seconds=30):
    """What each statement raised, or else the name of the limit that stopped it."""
    task = {"id": "1.1", "seed": 0, "seconds": seconds}
    return [
        report.args[0]
        if isinstance(report, runner.Stopped)
        else "".join(json.loads(report)["errors"]).rpartition(" raised ")[2].partition(":")[0]
        for report in where.run([task | {"code": [source]} for source in sources])
    ]


@needs_sandbox
def test_the_sandbox_hides_files_the_network_and_the_environment(tmp_path, monkeypatch):
    packages = tmp_path / "venv/site-packages"
    secrets = [tmp_path / "venv/exam.txt", packages / "class/other.ipynb", packages / "hw.ipynb"]
    for path in [*secrets, packages / "module.py"]:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("secret", encoding="utf-8")
    for path in (packages, tmp_path):
        monkeypatch.syspath_prepend(path)
    monkeypatch.setenv("EXAM_HINT", "secret")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        forbidden = [
            *(f"assert open({str(path)!r}).read()" for path in [*secrets, Path(__file__)]),
            f"open({str(packages / 'module.py')!r}, 'a')",
            "import os; os.environ['EXAM_HINT']",
            f"import socket; socket.create_connection({listener.getsockname()!r}, 5)",
        ]
        allowed = [f"open({str(packages / 'module.py')!r})", "open('notes.txt', 'w').write('x')"]
        assert not any(outcomes(runner.Runner(), forbidden + allowed))
        forbidden.append("import sys; open(sys.pycache_prefix + '/planted.pyc', 'w')")
        confined = sandbox.runner([packages / "class", packages / "hw.ipynb"], ["1.1"])
        refused = list(map(bool, outcomes(confined, forbidden + allowed)))
    assert refused == [True] * len(forbidden) + [False] * len(allowed)


@needs_sandbox
def test_each_limit_of_the_sandbox_costs_one_task(monkeypatch):
    monkeypatch.setattr(runner, "PROCESSES", 8)
    monkeypatch.setattr(runner, "OUTPUT", 2**16)
    sleepers = "import os, time\nfor _ in range(9): os.fork() or time.sleep(60)\ntime.sleep(60)"
    expected = {
        f"np.ones({runner.MEMORY}, dtype='u1')": "MemoryError",
        f"with open('big', 'wb') as f: f.truncate({sandbox.SCRATCH + 1})": "OSError",
        "def table_bytes(*_): return [0.5] * 20_000": "too much output",
        sleepers: "too many processes",
        "pass": "",
    }
    assert outcomes(sandbox.runner([], ["1.1"]), expected) == list(expected.values())


def test_waiting_for_the_processor_does_not_use_up_the_time():
    assert outcomes(runner.Runner(), ["import time; time.sleep(1.5)"], seconds=0.5) == [""]


def test_time_and_memory_are_watched_from_outside(monkeypatch):
    assert outcomes(runner.Runner(), ["sum(range(10**13))"], seconds=0.3) == ["never ends"]
    monkeypatch.setattr(runner, "MEMORY", 400 * 2**20)
    hoard = f"x = np.ones({runner.MEMORY}, dtype='u1'); import time; time.sleep(60)"
    assert outcomes(runner.Runner(), [hoard]) == ["too much memory"]
