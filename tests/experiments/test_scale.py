"""Sweeps that are long, many, or on a cluster."""

import gc
import os
import sys
import tracemalloc

import gymnasium
import joblib
import numpy as np
import pytest
import threadpoolctl
import valuelab as vl
from distributed import Client

CAR = vl.MountainCar(start_anywhere=True)
TILES = vl.TileCoding(CAR)


def total(run):
    return run.weights.sum()


def peak_bytes(measure, **settings):
    def tidily(run):
        gc.collect(1)  # numba leaves a few cycles at each call, which Python frees when it likes
        return measure(run)

    tracemalloc.start()  # it sees NumPy's arrays too
    try:
        vl.sweep(vl.sarsa, CAR, TILES, alpha=0.01, seed=0, workers=1, measure=tidily, **settings)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_memory_grows_with_the_results_kept_and_not_with_the_steps():
    vl.sweep(vl.sarsa, CAR, TILES, alpha=0.01, runs=1, steps=10)  # compiles
    usual = peak_bytes(runs=2, steps=2000, measure=total)
    assert peak_bytes(runs=2, steps=200_000, measure=total) < usual + 100_000  # ½ byte a step
    one_run = 8 * 3 * TILES.size
    assert peak_bytes(runs=200, steps=2000, measure=total) < usual + 200 * one_run / 10
    assert peak_bytes(runs=200, steps=2000, measure=lambda run: run.weights) > 200 * one_run


@pytest.mark.parametrize("workers", [1, 2])
def test_runs_that_are_shared_out_keep_their_seeds_and_order(workers):
    settings = {"steps": 30, "runs": 67, "seed": 3, "measure": total, "workers": workers}
    for curve in vl.sweep(vl.sarsa, CAR, TILES, alpha=[0.01, 0.05], **settings):
        seeds = np.random.SeedSequence(3).spawn(67)
        runs = [vl.sarsa(CAR, TILES, steps=30, seed=s, **curve.settings) for s in seeds]
        np.testing.assert_array_equal(curve.values, [total(run) for run in runs])


@pytest.fixture(scope="module")
def cluster():
    local = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": None}
    with Client(n_workers=2, threads_per_worker=2, **local) as client:
        yield client


@pytest.mark.parametrize("problem", [CAR, gymnasium.make("MountainCar-v0")], ids=["ours", "gym"])
def test_a_dask_cluster_gives_identical_results(cluster, problem):
    def sweep():
        def measure(run):
            return [os.getpid(), run.weights.sum(), *run.returns]

        settings = {"alpha": [0.01, 0.05], "episodes": 5, "runs": 8, "seed": 0, "measure": measure}
        return np.array([curve.values for curve in vl.sweep(vl.sarsa, problem, TILES, **settings)])

    with joblib.parallel_config(n_jobs=1):
        here = sweep()
    with joblib.parallel_config(backend="dask"):
        there = sweep()
    assert set(there[..., 0].flat) <= set(cluster.run(os.getpid).values())
    np.testing.assert_array_equal(there[..., 1:], here[..., 1:])


@pytest.mark.parametrize(
    ("changes", "here"),
    [
        ({}, True),
        ({"alpha": vl.Decay(0.01, over=10)}, True),
        ({"alpha": lambda t: 0.01}, False),
        ({"approximator": vl.CustomFeatures(CAR, lambda s: [1, *s])}, False),
    ],
    ids=["compiled", "schedule", "function", "features"],
)
def test_only_runs_that_call_python_leave_this_process(changes, here):
    call = {"learner": vl.sarsa, "problem": CAR, "approximator": TILES, "alpha": 0.01} | changes
    [curve] = vl.sweep(**call, steps=5, runs=2, workers=2, measure=lambda _: os.getpid())
    assert list(curve.values == os.getpid()) == [here, here]


@pytest.mark.skipif(sys.platform == "darwin", reason="Apple's BLAS tells no number of threads")
@pytest.mark.parametrize("workers", [1, 2])
def test_a_run_multiplies_matrices_on_one_core(workers):
    def blas_threads(_):
        pools = threadpoolctl.threadpool_info()
        return max(pool["num_threads"] for pool in pools if pool["user_api"] == "blas")

    settings = {"alpha": 0.01, "steps": 5, "runs": 2, "workers": workers, "measure": blas_threads}
    with threadpoolctl.threadpool_limits(2):
        [curve] = vl.sweep(vl.sarsa, CAR, TILES, **settings)
        assert (curve.values.tolist(), blas_threads(None)) == ([1, 1], 2)
