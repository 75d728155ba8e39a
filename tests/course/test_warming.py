"""Compiling ahead, in the background of `valuelab lab`."""

import os
import subprocess
import sys

import psutil
import pytest
from valuelab.course import warming

LESSON = """
import valuelab as vl
assert False, "a claim that fails on this seed"
vl.status.displays[:] = [lambda text, done: text and print(text.split()[0])]
vl.Table(vl.MountainCar(), bins=2)([0.5, 0.05])
"""
WARM_UP = """
import pathlib, sys
from valuelab.course.warming import warm_up
warm_up([pathlib.Path(sys.argv[1])])
"""


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("VALUELAB_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("VALUELAB_WARM_UP", raising=False)


def write(path, text):
    path.write_text(text, encoding="utf-8")
    return path


def test_a_lesson_has_nothing_to_compile_afterwards(tmp_path):
    lesson = write(tmp_path / "01_a.py", LESSON)
    assert b"Compiling" in subprocess.check_output([sys.executable, "-c", WARM_UP, lesson])
    write(lesson, LESSON.replace("assert False", "assert True"))
    assert subprocess.check_output([sys.executable, lesson]) == b""


def test_a_lesson_is_run_again_only_if_it_changed_or_failed(tmp_path):
    broken, sound = write(tmp_path / "01_a.py", "1 / 0"), write(tmp_path / "02_b.py", "")
    assert warming.warm_up([broken, sound]) == [sound]
    assert warming.warm_up([write(broken, ""), sound]) == [broken]
    assert warming.warm_up([broken, sound]) == []
    os.utime(sound, (0, 0))
    assert warming.warm_up([broken, sound]) == [sound]


def test_nothing_is_run_if_the_cache_cannot_be_written(tmp_path, capsys):
    write(tmp_path / "cache", "a file in the folder's place")
    assert warming.warm_up([write(tmp_path / "01_a.py", "print('ran')")]) == []
    assert capsys.readouterr().out == ""


def test_it_can_be_switched_off(monkeypatch):
    monkeypatch.setenv("VALUELAB_WARM_UP", "0")
    with warming.in_background() as process:
        assert process is None


def test_it_gives_way_is_silent_and_ends_with_the_block(capfd, soon, is_gone):
    with warming.in_background() as process:
        if os.name == "posix":
            assert soon(lambda: psutil.Process(process.pid).nice() == 19)
        assert soon(process.children)
        [lesson] = process.children()
    assert process.poll() is not None and soon(lambda: is_gone(lesson))
    assert capfd.readouterr() == ("", "")


def test_the_lab_starts_it_and_it_ends_even_if_the_lab_is_killed(serve, tmp_path, soon, is_gone):
    server = serve("lab", "work", VALUELAB_WARM_UP="1", VALUELAB_CACHE=str(tmp_path / "cache"))
    lab = psutil.Process(server["pid"])
    [warmer] = [child for child in lab.children() if warming.__name__ in child.cmdline()]
    assert soon(warmer.children)
    family = [warmer, *warmer.children()]
    try:
        lab.kill()
        lab.wait()
        assert soon(lambda: all(map(is_gone, family)))
        assert not list(tmp_path.glob("cache/*/warm/01_*"))  # it did not simply finish
    finally:
        for member in family:
            if not is_gone(member):
                member.kill()
