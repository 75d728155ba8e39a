"""Sweeps, their intervals, and their plots."""

import threading
import time

import gymnasium
import numpy as np
import pytest
import valuelab as vl
from scipy import stats
from valuelab import status

CAR = vl.MountainCar(start_anywhere=True)
TILES = vl.TileCoding(CAR)


def sweep(problem=CAR, learner=vl.sarsa, **changes):
    settings = {"alpha": [0.01, 0.05], "episodes": 6, "runs": 4, "seed": 0} | changes
    return vl.sweep(learner, problem, TILES, **settings)


def total(run):
    return run.weights.sum()


@pytest.mark.parametrize("problem", [CAR, gymnasium.make("MountainCar-v0")], ids=["ours", "gym"])
def test_workers_never_change_results(problem):
    one, two = (sweep(problem, workers=n, measure=lambda run: run.weights.sum()) for n in (1, 2))
    np.testing.assert_array_equal([c.values for c in one], [c.values for c in two])
    assert len({value for curve in one for value in curve.values}) == 8


def test_a_row_is_the_run_with_that_spawned_seed():
    curves = sweep(epsilon={"greedy": 0, "restless": 0.5})
    assert [c.label for c in curves][1:3] == ["α = 0.01, restless", "α = 0.05, greedy"]
    seed = np.random.SeedSequence(0).spawn(4)[3]
    run = vl.sarsa(CAR, TILES, alpha=0.05, epsilon=0, episodes=6, seed=seed)
    np.testing.assert_array_equal(curves[2].values[3], run.returns)


def test_intervals_are_students():
    [curve] = sweep(alpha=0.05, measure=total)
    expected = stats.ttest_1samp(curve.values, 0).confidence_interval(0.95)
    np.testing.assert_allclose(curve.interval, expected)


def test_diverged_runs_are_counted_and_shown():
    sound, wild = curves = sweep(alpha=[0.05, 5])
    assert (sound.diverged, wild.diverged, wild.runs) == (0, 4, 4)
    with pytest.raises(ValueError, match="diverged"):
        _ = wild.mean
    legend = vl.plot(curves, vl.figure()[1]).get_legend()
    assert "4 diverged" in legend.get_texts()[1].get_text()


def test_a_plot_shows_the_means():
    curves = sweep(learner=[vl.sarsa, vl.q_learning], alpha=0.05)
    ax = vl.plot(curves, vl.figure()[1], smooth=2)
    np.testing.assert_allclose(ax.lines[1].get_ydata(), curves[1].mean.reshape(3, 2).mean(axis=1))
    assert ax.lines[1].get_color() == vl.plots.COLOURS["Q-learning"]
    curves = sweep(measure=total)
    line = vl.plot(curves, vl.figure()[1]).lines[0]
    np.testing.assert_allclose(line.get_xydata(), [[c.settings["alpha"], c.mean] for c in curves])
    run = vl.sarsa(CAR, TILES, alpha=0.05, episodes=5, seed=0)
    np.testing.assert_array_equal(vl.plot(run, vl.figure()[1]).lines[0].get_ydata(), run.returns)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"alpha": []}, "lists no values"),
        ({"alpha": [0.1, -1]}, "step size"),
        ({"runs": 0}, "runs is 0"),
        ({"runs": 10**12}, "not fit in memory"),
        ({"measure": "speed"}, "Choose 'returns'"),
    ],
)
def test_bad_input_is_refused(changes, message):
    with pytest.raises(ValueError, match=message):
        sweep(**changes)


def test_progress_is_shown_and_then_cleared(monkeypatch):
    shown = []
    monkeypatch.setattr(status, "displays", [lambda *line: shown.append(line)])
    sweep(measure=lambda run: time.sleep(0.15) or 0)
    assert any(text == "8 runs" and 0 < done <= 1 for text, done in shown) and shown[-1][0] == ""


def test_work_clears_the_display_that_it_began_on(monkeypatch):
    cell, slider = [], []
    monkeypatch.setattr(status, "displays", [lambda text, _: cell.append(text)])
    with status.working("Running", delay=0) as report:
        report(0.5)
        status.displays.append(lambda text, _: slider.append(text))
    assert (cell, slider) == (["Running", ""], [])


def test_an_abandoned_sweep_stops_its_threads():
    started, stopped = threading.Event(), threading.Event()

    def learner(*parts, alpha, **settings):
        if alpha == 0.01:
            started.wait(120)
            raise ZeroDivisionError
        try:
            started.set()
            return vl.sarsa(*parts, alpha=alpha, **settings | {"episodes": 10**15})
        finally:
            stopped.set()

    with pytest.raises(ZeroDivisionError):
        sweep(learner=learner, runs=1, workers=2)
    assert stopped.wait(120)
