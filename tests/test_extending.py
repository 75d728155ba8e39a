"""The examples in docs/extending.md work as they are written."""

import re
from pathlib import Path

import numpy as np
import valuelab as vl
from valuelab import lessons
from valuelab.course.structure import read_lesson
from valuelab.exercises.judge import judge
from valuelab.exercises.probe import probe

PAGE = (Path(__file__).parents[1] / "docs/extending.md").read_text(encoding="utf-8")
CELLS, EXERCISE, EXPLORER, LEARNER = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)


def defined(source, name):
    exec(source, names := {"__name__": "example"})
    return names[name]


def test_the_exercise(tmp_path, monkeypatch):
    source = tmp_path / "01_example.py"
    source.write_text(f'# %% tags=["setup"]\npass\n\n{CELLS}', encoding="utf-8")
    monkeypatch.setattr(lessons, "SOLUTIONS", tmp_path)
    exercise = defined(EXERCISE, "DOUBLING")
    assert list(read_lesson(source).exercises) == [exercise.id]
    assert judge(exercise, probe(exercise, [lambda x: x + x])).passed
    for mistake in exercise.mistakes:
        assert judge(exercise, probe(exercise, exercise.version(mistake))).mistake == mistake.name


def test_the_explorer():
    explorer = defined(EXPLORER, "Fading")()
    first = bytes(explorer.image.value)
    explorer.buttons["Short memory"].click()
    assert explorer.error is None and bytes(explorer.image.value) != first
    explorer.buttons["Reset"].click()
    assert bytes(explorer.image.value) == first


def test_the_learner():
    clipped_td, walk = defined(LEARNER, "clipped_td"), vl.RandomWalk(states=5, jump=1)
    given = {"alpha": 0.1, "episodes": 20, "seed": 0, "compiled": False}
    plain = vl.semi_gradient_td(walk, vl.Table(walk), **given).weights
    assert np.allclose(clipped_td(walk, vl.Table(walk), limit=9, **given).weights, plain)
    assert not np.allclose(clipped_td(walk, vl.Table(walk), limit=0.1, **given).weights, plain)
