"""Neighbours, kernels and eviction, against scikit-learn and brute force."""

import itertools

import numpy as np
import pytest
import valuelab as vl
from gymnasium.spaces import Box, Discrete
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import LinearRegression
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.neighbors import KernelDensity, KNeighborsRegressor
from valuelab.approximators.kernels import KERNELS

LINE, SQUARE = Box(0, 1, (1,)), Box(0, 1, (2,))
SEEDS, DIMENSIONS = st.integers(0, 2**32), st.integers(1, 4)
quick = settings(max_examples=20, deadline=None, derandomize=True, database=None)


def sample(seed, dimensions, count=40):
    rng = np.random.default_rng(seed)
    return rng.random((count, dimensions)), rng.normal(size=count), rng.random((6, dimensions))


@quick
@given(SEEDS, DIMENSIONS, st.integers(1, 45))
def test_neighbours_match_scikit_learn_in_scaled_dimensions(seed, dimensions, k):
    states, targets, queries = sample(seed, dimensions)
    ranges = 100.0 ** np.arange(dimensions)
    memory = vl.Memory(Box(-ranges, 0 * ranges, dtype=float), k).fit((states - 1) * ranges, targets)
    expected = KNeighborsRegressor(min(k, 40)).fit(states, targets).predict(queries)
    np.testing.assert_allclose(memory.predict((queries - 1) * ranges), expected, atol=1e-12)


@pytest.mark.parametrize("kernel", [name for name in KERNELS if name != "tricube"])
@quick
@given(SEEDS, st.integers(1, 2), st.floats(0.5, 2))
def test_a_kernel_mean_is_a_ratio_of_scikit_learns_densities(kernel, seed, dimensions, bandwidth):
    states, targets, queries = sample(seed, dimensions)
    targets = np.exp(targets)
    name = {"box": "tophat", "triangular": "linear"}.get(kernel, kernel)
    density = KernelDensity(kernel=name, bandwidth=bandwidth)
    top = density.fit(states, sample_weight=targets).score_samples(queries)
    expected = np.exp(top - density.fit(states).score_samples(queries)) * targets.mean()
    memory = vl.Memory(Box(0, 1, (dimensions,)), kernel=kernel, bandwidth=bandwidth)
    np.testing.assert_allclose(memory.fit(states, targets).predict(queries), expected)


def test_tricube_by_hand():
    memory = vl.Memory(LINE, kernel="tricube", bandwidth=0.5).fit([0, 0.25, 0.75], [0, 1, 9])
    assert memory.predict(0) == pytest.approx(343 / (512 + 343))


@quick
@given(SEEDS, DIMENSIONS, st.sampled_from([None, 12]))
def test_local_regression_matches_scikit_learn(seed, dimensions, k):
    states, targets, queries = sample(seed, dimensions)
    weights = np.arange(1, 41)
    memory = vl.Memory(Box(0, 1, (dimensions,)), k, bandwidth=0.3, local="linear")
    found = memory.fit(states, targets, weights).predict(queries)
    for query, value in zip(queries, found, strict=True):
        near = rbf_kernel([query], states, gamma=1 / (2 * 0.3**2))[0]
        kept = np.argsort(-near)[:k]
        plane = LinearRegression().fit(states[kept], targets[kept], (near * weights)[kept])
        assert value == pytest.approx(plane.predict([query])[0], abs=1e-8)


def test_local_regression_is_level_where_the_examples_do_not_spread():
    memory = vl.Memory(SQUARE, 3, local="linear").fit([[0, 0], [0.1, 0.1], [0.3, 0.3]], [0, 1, 3])
    np.testing.assert_allclose(memory.predict([[0.5, 0.5], [1, 0]]), [5, 5])


@pytest.mark.parametrize("local", ["mean", "linear"])
@pytest.mark.parametrize("kernel", KERNELS)
def test_far_from_all_data_the_nearest_example_answers(kernel, local):
    memory = vl.Memory(LINE, kernel=kernel, bandwidth=1e-3, local=local).fit([0.1, 0.2], [3, 7])
    np.testing.assert_allclose(memory.predict([-1e6, 0.9, 1e6]), [3, 7, 7])
    with pytest.raises(ValueError, match="too far"):
        memory.predict(1e300)


@pytest.mark.parametrize("local", ["mean", "linear"])
@pytest.mark.parametrize("rule", [{"k": 3}, {"k": 99}, {"bandwidth": 0.1}])
def test_duplicates_are_averaged(rule, local):
    memory = vl.Memory(LINE, local=local, **rule).fit([0.3] * 3, [1, 2, 6])
    np.testing.assert_allclose(memory.predict([0.3, 0.9]), 3)


def test_a_repeated_example_counts_as_one_of_double_weight():
    memory = vl.Memory(Discrete(9, start=-4), bandwidth=0.3)
    twice, heavy = memory.fit([-2, -2, 3], [0, 2, 5]), memory.fit([-2, 3, 0], [1, 5, 99], [2, 1, 0])
    np.testing.assert_allclose(twice.predict(range(-4, 5)), heavy.predict(range(-4, 5)))
    assert (twice.parameters, heavy.parameters) == (3 * 2, 2 * 3)


def test_add_changes_a_memory_and_fit_does_not():
    memory = vl.Memory(LINE, 1)
    fitted = memory.fit([0.5], [1])
    with pytest.raises(ValueError, match="empty"):
        memory.predict(0.5)
    assert fitted.predict(0.9) == 1
    fitted.add(1.0, 2)
    with pytest.raises(ValueError, match="NaN"):
        fitted.add([0.8, 0.9], [3, np.nan])
    assert (fitted.predict(0.9), fitted.size, memory.size, memory.parameters) == (2, 2, 0, 0)
    assert "2 examples" in repr(fitted)


@pytest.mark.parametrize("evict", ["oldest", "reservoir", "merge"])
def test_a_stream_ends_as_a_batch_does(evict):
    states, targets, _ = sample(0, 2, 200)
    memory = vl.Memory(SQUARE, capacity=15, evict=evict)
    batch = memory.fit(states, targets)
    for count, example in enumerate(zip(states, targets, strict=True), 1):
        memory.add(*example)
        assert memory.size == min(count, 15)
    np.testing.assert_array_equal(memory.states, batch.states)
    np.testing.assert_array_equal(memory.targets, batch.targets)


def test_oldest_keeps_the_latest():
    assert vl.Memory(Discrete(9), capacity=3).fit(range(9), range(9)).states.tolist() == [6, 7, 8]


def test_a_reservoir_holds_every_example_equally_often():
    memories = (vl.Memory(Discrete(6), capacity=2, evict="reservoir", seed=s) for s in range(1500))
    held = np.concatenate([memory.fit(range(6), range(6)).targets for memory in memories])
    np.testing.assert_allclose(np.bincount(held.astype(int)) / 1500, 1 / 3, atol=0.055)  # 4.5 σ


@quick
@given(SEEDS, st.integers(1, 8))
def test_merging_matches_brute_force(seed, capacity):
    (states, targets, _), held = sample(seed, 2), []
    for state, target in zip(states, targets, strict=True):
        held.append((*state, target, 1))
        if len(held) > capacity:
            pairs = itertools.combinations(held, 2)
            a, b = min(pairs, key=lambda pair: np.hypot(*np.subtract(*pair)[:2]))
            merged = (*np.average([a[:3], b[:3]], axis=0, weights=[a[3], b[3]]), a[3] + b[3])
            held = [row for row in held if row not in (a, b)] + [merged]
    memory = vl.Memory(SQUARE, capacity=capacity, evict="merge", high=[1, 50])
    memory.add(states * [1, 50], targets)
    rows = np.column_stack([memory.states / [1, 50], memory.targets, memory.weights])
    np.testing.assert_allclose(sorted(rows.tolist()), sorted(held), atol=1e-12)


def test_merging_duplicates_loses_nothing():
    memory = vl.Memory(Discrete(3), 1, capacity=3, evict="merge")
    memory.add([0, 0, 0, 0, 1, 2, 2], [1, 2, 3, 6, 5, 7, 9])
    np.testing.assert_allclose(memory.predict([0, 1, 2]), [3, 5, 8])


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ({"k": 0}, "k is 0"),
        ({"bandwidth": 0}, "above 0"),
        ({"kernel": "box"}, "bandwidth="),
        ({"kernel": "bell", "bandwidth": 1}, "'gaussian'"),
        ({"local": "cubic"}, "'linear'"),
        ({"capacity": 0}, "capacity is 0"),
        ({"evict": "newest"}, "'reservoir'"),
    ],
)
def test_bad_settings_are_named(bad, message):
    with pytest.raises(ValueError, match=message):
        vl.Memory(LINE, **bad)


@pytest.mark.parametrize("capacity", [1, 2, 7, 39])
def test_a_refit_joins_the_examples_that_a_fit_would(capacity):
    rng = np.random.default_rng(capacity)
    states, targets = rng.integers(6, size=(40, 2)) / 5, rng.normal(size=40)  # with ties and twins
    memory = vl.Memory(SQUARE, 1, capacity=capacity, evict="merge")
    refitted = memory.refitter(states, states)(targets)
    np.testing.assert_allclose(refitted, memory.fit(states, targets).predict(states), atol=1e-12)
