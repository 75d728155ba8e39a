"""The kernels that `build`, `check` and `grade` start: which, in what surroundings, how long."""

import asyncio
import json
import os
import signal
import subprocess
import sys
import tempfile

import psutil
import pytest
from nbformat.v4 import new_code_cell, new_notebook
from valuelab.course import executing
from valuelab.course.cli import main
from valuelab.course.files import write_notebook
from valuelab.course.grading.runner import Runner
from valuelab.lessons import CourseError

posix = pytest.mark.skipif(sys.platform == "win32", reason="It needs POSIX's signals or sockets.")
LATE = "get_ipython().kernel.post_handler_hook = lambda: (time.sleep(5), print('late'))"


def printed(*sources, tags=()):
    cells = [new_code_cell(source, metadata={"tags": list(tags)}) for source in sources]
    done = executing.execute(new_notebook(cells=cells))
    return ["".join(output.text for output in cell.outputs).strip() for cell in done.cells]


def errors(source):
    [report] = Runner().run([{"id": "1.1", "seed": 0, "seconds": 60, "code": [source]}])
    return json.loads(report)["errors"]


def test_the_users_own_kernel_and_startup_files_play_no_part(tmp_path, monkeypatch):
    spec = {"argv": ["another-python", "{connection_file}"], "display_name": "Mine"}
    files = {
        "kernels/python3/kernel.json": json.dumps(spec),
        "profile_default/startup/mine.py": "import sys; sys.mine = True",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(text, encoding="utf-8")
    for variable in ("JUPYTER_PATH", "JUPYTER_DATA_DIR", "IPYTHONDIR"):
        monkeypatch.setenv(variable, str(tmp_path))
    monkeypatch.chdir(tmp_path)
    code = f"import sys; assert sys.prefix == {sys.prefix!r} and not hasattr(sys, 'mine')"
    code += "; open('litter', 'w').close()"
    assert printed(code) == [""] and errors(code) == []
    assert not (tmp_path / "litter").exists()


def test_no_tag_skips_a_cell():
    assert printed("print(1)", tags=["skip-execution"]) == ["1"]


def test_output_that_comes_late_is_kept():
    assert printed(f"import time; {LATE}") == ["late"]


def test_a_notebook_runs_inside_an_event_loop():
    async def inside():
        return printed("print(1)")

    assert asyncio.run(inside()) == ["1"]


def test_input_fails_at_once_whatever_the_tags():
    with pytest.raises(CourseError, match=r"cell 1 .*StdinNotImplementedError"):
        printed("input()", tags=["raises-exception"])


def test_an_endless_cell_is_named(monkeypatch):
    monkeypatch.setattr(executing, "CELL_SECONDS", 1)
    with pytest.raises(CourseError, match=r"cell 1 .*timed out"):
        printed("while True: pass")


def test_a_kernel_that_cannot_start_gets_a_plain_error(tmp_path, monkeypatch):
    (tmp_path / "ipykernel_launcher.py").write_text("raise SystemExit(1)", encoding="utf-8")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    for start in (printed, errors):
        with pytest.raises(CourseError, match="kernel did not start"):
            start("pass")


@posix
def test_workers_do_not_race_for_ports():
    assert not errors("assert get_ipython().kernel.parent.transport == 'ipc'")


def test_a_long_path_to_the_temporary_folder_does_no_harm(tmp_path, monkeypatch):
    (long := tmp_path / ("č" * 50)).mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(long))
    assert printed("print(1)") == ["1"]


def endless(folder):
    """Code that starts a child, tells of both, and never ends."""
    return (
        "import os, pathlib, subprocess\n"
        "child = subprocess.Popen(['sleep', '600'])\n"
        f"for pid in os.getpid(), child.pid: pathlib.Path({str(folder)!r}, str(pid)).touch()\n"
        "while True: __import__('time').sleep(0.1)"
    )


def command_line(command, root):
    """A command with two endless things to do."""
    code = endless(root / "pids")
    if command == "build":
        for name in ("01_a.py", "02_b.py"):
            (root / name).write_text(f'# %% tags=["setup"]\n{code}\n', encoding="utf-8")
        return ["build"]
    names = ("table_bytes", "sarsa_update")
    cells = [new_code_cell(f"def {name}(*_): exec({code!r})") for name in names]
    cells.append(new_code_cell('vl.check("1.1", table_bytes); vl.check("6.3", sarsa_update)'))
    write_notebook(root / "class/a.ipynb", new_notebook(cells=cells))
    if command == "check":
        return ["check", "class/a.ipynb", "--seconds", "600"]
    main(["assign", "1.1", "6.3", "--out", str(root / "hw.ipynb")])
    return "grade hw.ipynb class --out marks --seed 1 --no-sandbox --seconds 600".split()  # noqa: SIM905


@posix
@pytest.mark.parametrize(
    ("command", "how"),
    [("build", "Ctrl-C"), ("check", "Ctrl-C"), ("grade", "Ctrl-C"), ("check", "kill")],
)
def test_stopping_a_command_stops_all_that_it_started(command, how, tmp_path, soon, is_gone):
    (pids := tmp_path / "pids").mkdir()
    script = "import signal, sys; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
    script += "from valuelab import lessons; from valuelab.course.cli import main\n"
    if command == "build":
        script += "lessons.NOTEBOOKS = lessons.SOLUTIONS = lessons.Path.cwd()\n"
    process = psutil.Popen(
        [sys.executable, "-c", script + "sys.exit(main())", *command_line(command, tmp_path)],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        start_new_session=True,
    )
    family = [process]
    try:
        assert soon(lambda: len(list(pids.iterdir())) == 2)
        family += process.children(recursive=True)
        if how == "kill":
            process.kill()
            process.wait()
        else:
            os.killpg(process.pid, signal.SIGINT)
        assert soon(lambda: len(list(pids.iterdir())) > 2 or all(map(is_gone, family)))
        assert len(list(pids.iterdir())) == 2, "it went on to the next thing"
        if how == "Ctrl-C":
            assert (process.communicate()[1], process.returncode) == (b"", 130)
    finally:
        for member in family + ([] if is_gone(process) else process.children(recursive=True)):
            if not is_gone(member):
                member.kill()
        process.wait()
        process.stderr.close()
