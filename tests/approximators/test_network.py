import gymnasium
import numpy as np
import pytest
import threadpoolctl
import valuelab as vl
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.neural_network._stochastic_optimizers import AdamOptimizer
from valuelab.approximators.blas import one_blas_thread
from valuelab.approximators.optimisers import MiniBatch, Optimiser
from valuelab.approximators.protocol import values_at

CAR, POLE = vl.MountainCar(), gymnasium.make("CartPole-v1")
FUNCTIONS = {
    "relu": lambda z: np.maximum(z, 0),
    "tanh": np.tanh,
    "sigmoid": lambda z: 1 / (1 + np.exp(-z)),
}
any_network = given(
    hidden=st.lists(st.integers(1, 5), max_size=3),
    activation=st.sampled_from(list(FUNCTIONS)),
    layout=st.sampled_from(["state", "state-action"]),
    outputs=st.integers(1, 3),
    seed=st.integers(0, 2**32),
)
quick = settings(max_examples=40, deadline=None, derandomize=True)


def made(hidden, activation, layout, outputs, seed):
    network = vl.Network(CAR, hidden, activation=activation, layout=layout, low=-1, high=3)
    q, rng = network.value_function(outputs), np.random.default_rng(seed)
    return q, rng.normal(size=q.size), rng


def gradient(q, w, state, action):
    x, out = q.buffer(), np.zeros(q.size)
    q.encode(state, x)
    q.add_gradient(w, x, action, 1.0, out)
    return out


def hills(count, seed):
    states = np.random.default_rng(seed).uniform([-1.2, -0.07], [0.5, 0.07], (count, 2))
    return states, 1000 + 50 * np.sin(3 * states[:, 0]) + 300 * states[:, 1]


@quick
@any_network
def test_values_are_those_of_the_formula(hidden, activation, layout, outputs, seed):
    q, w, rng = made(hidden, activation, layout, outputs, seed)
    state, paired = rng.normal(size=2) * 4, layout == "state-action" and outputs > 1
    for action in range(outputs):
        h, rest = np.append((state - 1) / 2, np.eye(outputs)[action] if paired else []), w
        for layer, width in enumerate([*hidden, 1 if paired else outputs]):
            matrix, rest = np.split(rest, [width * (len(h) + 1)])
            h = matrix.reshape(width, -1) @ np.append(h, 1)
            h = FUNCTIONS[activation](h) if layer < len(hidden) else h
        assert len(rest) == 0
        assert values_at(q, w, state[None])[0, action] == pytest.approx(h[0 if paired else action])


@quick
@any_network
def test_gradient_agrees_with_finite_differences(hidden, activation, layout, outputs, seed):
    q, w, rng = made(hidden, activation, layout, outputs, seed)
    state, action, x = rng.normal(size=2), rng.integers(outputs), q.buffer()
    q.encode(state, x)
    slopes = [
        (q.value(w + nudge, x, action) - q.value(w - nudge, x, action)) / 2e-6
        for nudge in 1e-6 * np.eye(q.size)
    ]
    expected = w + 0.5 * np.array(slopes)
    q.add_gradient(w, x, action, 0.5, w)  # into the very weights that it is taken at
    np.testing.assert_allclose(w, expected, atol=1e-6)


@quick
@any_network
def test_a_mini_batch_takes_the_mean_of_single_steps(hidden, activation, layout, outputs, seed):
    q, w, rng = made(hidden, activation, layout, outputs, seed)
    batch, states = MiniBatch(q, w, 5, "sgd"), rng.normal(size=(5, 2))
    batch.actions[:], batch.targets[:] = rng.integers(outputs, size=5), rng.normal(size=5)
    for k, state in enumerate(states):
        q.put(state, batch.x, k)
    for _ in range(2):
        errors = batch.targets - values_at(q, w, states)[range(5), batch.actions]
        step = errors @ [gradient(q, w, *pair) for pair in zip(states, batch.actions, strict=True)]
        before = w.copy()
        assert batch.descend(q, w, 1e-3) == pytest.approx(np.mean(errors**2), rel=1e-4)
        np.testing.assert_allclose((w - before) / 1e-3, step / 5, atol=1e-4 * abs(step).max())


def test_adam_agrees_with_scikit_learn():
    ours, theirs, adam = np.zeros(6), np.zeros(6), Optimiser("adam", 6)
    peer = AdamOptimizer([theirs], learning_rate_init=0.01)
    for slope in np.random.default_rng(0).normal(size=(50, 6)):
        adam.step(ours, slope, 0.01)
        peer.update_params([theirs], [slope])
    np.testing.assert_allclose(ours, theirs, atol=1e-5)


def test_adam_keeps_a_dead_unit_still_and_clear_of_subnormal_numbers():
    w, adam = np.zeros(1), Optimiser("adam", 1)
    for t in range(6900):  # 0.9 ** 6900 is subnormal
        adam.step(w, np.array([float(t == 0)]), 0.01 * (t > 1000))
    assert adam.mean[0] > np.finfo(float).tiny
    assert abs(w[0]) < 1e-15


def test_no_observation_is_clipped():
    q = vl.Network(POLE, hidden=()).value_function(1)
    far = np.array([[48.0, 100.0, 0.0, -7.0]])
    assert values_at(q, np.array([1.0, 1, 1, 1, 0]), far)[0, 0] == pytest.approx(10 + 100 - 7)


@pytest.mark.parametrize("layout", ["state", "state-action"])
def test_compiled_and_plain_runs_agree(layout):
    network = vl.Network(CAR, (6, 4), activation="tanh", layout=layout)
    fast, plain = (
        vl.sarsa(CAR, network, alpha=0.01, steps=300, seed=1, compiled=c) for c in (True, False)
    )
    np.testing.assert_allclose(fast.weights, plain.weights, atol=1e-9)
    assert fast.q([-0.5, 0]).shape == (3,)


def test_runs_in_threads_share_a_network_safely():
    how = {"alpha": 1e-3, "steps": 5000, "runs": 4, "seed": 0, "measure": lambda run: run.weights}
    one, two = (vl.sweep(vl.sarsa, CAR, vl.Network(CAR), workers=n, **how)[0] for n in (1, 2))
    np.testing.assert_array_equal(one.values, two.values)


@pytest.mark.parametrize("learner", ["gradient_mc", "semi_gradient_td", "n_step_td", "td_lambda"])
def test_prediction_learns_a_short_walk(learner):
    walk = vl.RandomWalk(states=5, jump=1)
    network, alpha = vl.Network(walk, 3, activation="tanh"), vl.Ramp(0.03, 0, 300, per="episode")
    run = getattr(vl, learner)(walk, network, alpha=alpha, episodes=300, seed=0, compiled=False)
    np.testing.assert_allclose(run.v([1, 2, 3, 4, 5]), np.arange(-2, 3) / 3, atol=0.3)


def test_a_learner_reports_divergence_and_a_linear_method_refuses():
    with pytest.warns(vl.DivergenceWarning):
        assert vl.sarsa(CAR, vl.Network(CAR), alpha=50.0, steps=5000, seed=0).diverged
    with pytest.raises(ValueError, match="linear approximators only"):
        vl.true_online_td(CAR, vl.Network(CAR), alpha=0.1, steps=10)


@pytest.mark.parametrize(("optimiser", "share"), [("adam", 0.05), ("sgd", 0.2)])
@pytest.mark.parametrize("seed", range(3))
def test_a_fit_generalises(optimiser, share, seed):
    network, (unseen, truth) = vl.Network(CAR, 12, activation="tanh"), hills(200, 99)
    fitted = network.fit(*hills(300, seed), optimiser=optimiser, seed=seed)
    assert np.sqrt(np.mean((fitted.predict(unseen) - truth) ** 2)) < share * truth.std()
    assert fitted.parameters == network.size == 49
    assert fitted.predict(unseen[0]) == fitted.predict(unseen)[0]


def test_a_fit_is_new_and_seeded():
    network, data = vl.Network(CAR), hills(50, 0)
    first, other, again = (network.fit(*data, seed=seed).weights for seed in (1, 2, 1))
    np.testing.assert_array_equal(first, again)
    assert not np.allclose(first, other)


def test_a_fit_finds_the_weighted_mean_and_a_constant():
    network, here = vl.Network(CAR), [[0.0, 0.0]]
    fitted = network.fit(here * 3, [0, 4, 1000], weights=[1, 3, 0])
    assert fitted.predict(here[0]) == pytest.approx(3, abs=0.15)
    assert network.fit(here, [7]).predict([0.3, 0.01]) == 7


def test_a_fit_reports_divergence():
    fitted = vl.Network(CAR).fit(*hills(50, 0), optimiser="sgd", alpha=100.0)
    assert fitted.diverged
    with pytest.raises(ValueError, match="diverged"):
        fitted.predict([0, 0])


def test_overlapping_runs_give_back_the_blas_threads():
    def counts():
        return {
            p["num_threads"] for p in threadpoolctl.threadpool_info() if p["user_api"] == "blas"
        }

    first, second = one_blas_thread(), one_blas_thread()
    with threadpoolctl.threadpool_limits(2, "blas"):
        before = counts()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert counts() <= {1}
        second.__exit__(None, None, None)
        assert counts() == before


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: vl.Network(CAR, (8, 0)), "hidden is 0"),
        (lambda: vl.Network(CAR, (10**7, 10**7)), "would not fit in memory"),
        (lambda: vl.Network(CAR, activation="swish"), "Choose one of"),
        (lambda: vl.Network(CAR, layout="wide"), "state-action"),
        (lambda: vl.Network(POLE, low=-1), "unbounded"),
        (lambda: vl.Network(CAR).fit([[0, 0]], [1, 2]), "for each"),
        (lambda: vl.Network(CAR).fit(np.empty((0, 2)), []), "at least one"),
        (lambda: vl.Network(CAR).fit([[0, 0]], [np.nan]), "NaN"),
        (lambda: vl.Network(CAR).fit([[0, 0]], [1], [-1]), "weights must"),
        (lambda: vl.Network(CAR).fit([[0, 0]], [1], optimiser="newton"), "'adam' or 'sgd'"),
        (lambda: vl.Network(CAR).fit([[0, 0]], [1], batch_size=10**12), "Lower batch_size"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_a_bare_space_stands_in_for_the_problem():
    states = np.random.default_rng(0).uniform(-0.07, 0.07, (20, 2))
    networks = vl.Network(CAR), vl.Network(CAR.observation_space)
    fits = [network.fit(states, states[:, 0], updates=5) for network in networks]
    assert np.array_equal(fits[0].weights, fits[1].weights)
