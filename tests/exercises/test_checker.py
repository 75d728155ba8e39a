"""What can go wrong in any exercise, shown on the Sarsa update."""

import linecache
import sys
import time

import numpy as np
import pytest
import valuelab as vl
from valuelab.exercises import judge, probe
from valuelab.exercises.exercise import find

[right] = find("6.3").version()
DISCOUNT = 1.0


def in_place(w, *rest):
    w[:] = right(w, *rest)
    return w


def global_discount(w, x, action, reward, x_next, next_action, terminated, alpha, gamma):
    return right(w, x, action, reward, x_next, next_action, terminated, alpha, DISCOUNT)


def no_step_size(w, x, action, reward, x_next, next_action, terminated, alpha, gamma):
    return right(w, x, action, reward, x_next, next_action, terminated, 1, gamma)


def spins(*_):
    while True:
        try:  # noqa: SIM105
            print("still here")
        except Exception:
            pass


@pytest.mark.parametrize(
    ("name", "answer", "usable"),
    [
        ("returns None", lambda *_: None, False),
        ("changes an argument", in_place, True),
        ("wrong shape", lambda *a: right(*a)[0], False),
        ("wrong shape", lambda *a: (right(*a), 1.0), False),
        ("the wrong kind of result", lambda *a: {1, 2}, False),
        ("not finite", lambda *a: right(*a) / 0, False),
        ("reads a notebook variable", global_discount, True),
        ("ignores an argument", no_step_size, True),
        ("ignores its input", lambda *_: np.array([[0.74, 1.87], [3, -1]]), False),
        ("raises an error", lambda w: w, False),
        ("raises an error", lambda *_: sys.exit(), False),
        ("never ends", spins, False),
        ("", lambda *a: right(*a) * 1.001, True),
    ],
)
def test_a_general_mistake_is_named(name, answer, usable, monkeypatch, capsys):
    monkeypatch.setattr(probe, "PATIENCE", 0.3 if answer is spins else 60)
    verdict = vl.check("6.3", answer)
    assert (verdict.state, verdict.mistake) == ("wrong", name)
    assert (vl.yours("6.3", answer)[0] is answer) == usable
    assert not capsys.readouterr().out


def test_a_right_answer_that_waits_for_the_processor_is_not_endless(monkeypatch):
    monkeypatch.setattr(probe, "PATIENCE", 0.5)
    delays = [0.8]

    def held_up(*arguments):
        time.sleep(delays.pop() if delays else 0)
        return right(*arguments)

    assert vl.check("6.3", held_up).passed


def test_an_answer_that_sleeps_for_ever_is_stopped(monkeypatch):
    monkeypatch.setattr(probe, "PATIENCE", 0.03)

    def sleeps(*_):
        while True:
            time.sleep(0.01)

    assert vl.check("6.3", sleeps).mistake == "never ends"


def test_the_reference_runs_once_on_each_trial(monkeypatch):
    ran = []

    def attempt(exercise, index, answer, case):
        ran.append(answer)
        return probe.attempt(exercise, index, answer, case)

    monkeypatch.setattr(judge, "attempt", attempt)
    assert vl.check("6.3", no_step_size).usable
    assert ran.count(right) == len(find("6.3").trials(0))


def test_an_error_in_one_function_is_not_named_from_the_results_of_the_other():
    tiles, _ = find("2.5").version()
    assert vl.check("2.5", tiles, lambda *_: 1 / 0).mistake == "raises an error"


def test_an_error_shows_the_students_line_as_text():
    names = {}
    source = "def faulty(w, *_):\n    return w.reshape('<b>')\n"
    linecache.cache["cell"] = (0, None, source.splitlines(keepends=True), "cell")
    exec(compile(source, "cell", "exec"), names)
    page = vl.check("6.3", names["faulty"])._repr_html_()
    assert "return w.reshape(&#x27;&lt;b&gt;&#x27;)" in page and "TypeError" in page


def test_a_wrong_answer_is_shown_the_smallest_case():
    example = vl.check("6.3", no_step_size).example
    assert [line.split()[0] for line in example.splitlines()] == ["sarsa_update", "expected", "got"]
    assert example.splitlines()[1].count(",") == 3  # two actions by two features


def test_hints_come_one_at_a_time():
    assert [len(vl.hint("6.2").texts) for _ in range(4)] == [1, 2, 3, 3]


def test_under_nbgrader_only_a_right_answer_does_not_raise(monkeypatch):
    monkeypatch.setenv("NBGRADER_EXECUTION", "autograde")
    assert vl.check("6.3", right).passed
    with pytest.raises(AssertionError, match="changes an argument"):
        vl.check("6.3", in_place)


def test_a_wrong_call_is_explained():
    with pytest.raises(ValueError, match=r"no exercise '6.9'. Choose from 6.1"):
        vl.check("6.9", right)
    with pytest.raises(TypeError, match="without calling them"):
        vl.check("6.3", np.zeros(3))


def test_an_experiment_gets_no_answers_of_which_one_cannot_run():
    answers = (lambda *_: 1.0), (lambda *_: None)
    assert vl.yours("6.5", *answers)[:2] == find("6.5").version()


def test_a_mistake_in_only_one_of_two_functions_is_named():
    expected, best = find("6.5").version()
    verdict = vl.check("6.5", expected, lambda r, q, ended, gamma: best(r, q, ended, 1))
    assert verdict.mistake == "no discount"
