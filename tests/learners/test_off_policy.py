"""Off-policy learners, sampled and expected, on random problems."""

from functools import partial

import gymnasium
import numpy as np
import pytest
import valuelab as vl
from numpy.testing import assert_allclose

LEARNERS = {
    "td": vl.off_policy_td,
    "td(λ)": partial(vl.off_policy_td, lam=0.6),
    "target network": partial(vl.off_policy_td, target_every=7),
    "emphatic": vl.emphatic_td,
    "emphatic(λ)": partial(vl.emphatic_td, lam=0.6),
    "tdc": partial(vl.tdc, beta=0.002),
    "gtd2": partial(vl.gtd2, beta=0.002),
}
every_learner = pytest.mark.parametrize("name", LEARNERS)


def learner(case, name):
    settings = {"gamma": case.gamma, "policy": case.policy, "behaviour": case.behaviour}
    return partial(LEARNERS[name], case.problem, case.features, **settings)


def system(case, name):
    d, lam = case.mu(case.behaviour), 0.6 * ("λ" in name)
    if "emphatic" in name:
        step = case.gamma * case.chain(case.policy)[0]
        d = lam * d + (1 - lam) * sum(d @ np.linalg.matrix_power(step, k) for k in range(200))
    return case.system(d, lam=lam)


@every_learner
def test_sampled_updates_follow_their_definition(case, name):
    second = {"beta": 0.2} if name in ("tdc", "gtd2") else {}
    run, episodes = case.record(
        LEARNERS[name], alpha=0.1, gamma=0.8, behaviour=case.behaviour, **second
    )
    w, u, lam, t = case.w0, np.zeros(3), 0.6 * ("λ" in name), 0
    for steps in episodes:
        z = followon = last_rho = 0
        for x, reward, x_next, rho in steps:
            if name != "target network" or t % 7 == 0:
                frozen = w
            delta, followon = reward + 0.8 * frozen @ x_next - w @ x, 0.8 * last_rho * followon + 1
            emphasis = lam + (1 - lam) * followon if "emphatic" in name else 1
            z = rho * (0.8 * lam * z + emphasis * x)
            direction = {
                "tdc": rho * (delta * x - 0.8 * x_next * (x @ u)),
                "gtd2": rho * (x - 0.8 * x_next) * (x @ u),
            }.get(name, delta * z)
            w, u = w + 0.1 * direction, u + 0.2 * rho * (delta - u @ x) * x
            last_rho, t = rho, t + 1
    assert_allclose(run.weights, w, atol=1e-9)


@every_learner
def test_expected_updates_follow_their_matrices(case, name):
    second = {"beta": 0.7} if name in ("tdc", "gtd2") else {}
    run = learner(case, name)(alpha=0.3, expected=True, steps=30, weights=case.w0, **second)
    (A, b), X, w, u = system(case, name), case.X[:5], case.w0, np.zeros(3)
    C = X.T * case.mu(case.behaviour) @ X
    for t in range(30):
        frozen = w if t % 7 == 0 else frozen  # noqa: F821
        direction = {
            "target network": b + (C - A) @ frozen - C @ w,
            "tdc": b - A @ w - (C - A).T @ u,
            "gtd2": A.T @ u,
        }.get(name, b - A @ w)
        w, u = w + 0.3 * direction, u + 0.7 * (b - A @ w - C @ u)
    assert_allclose(run.weights, w, atol=1e-12)


@every_learner
def test_sampled_and_expected_arrive_at_the_computed_point(case, name):
    point, learn = np.linalg.solve(*system(case, name)), learner(case, name)
    alpha = vl.Decay(0.005, over=100_000 if name == "gtd2" else 10_000)
    assert np.linalg.norm(learn(alpha=alpha, steps=3e6, seed=1).weights - point) < 0.12
    second = {"beta": 1.0} if name in ("tdc", "gtd2") else {}
    assert_allclose(learn(alpha=0.5, steps=1e5, expected=True, **second).weights, point, atol=1e-8)


@every_learner
def test_expected_updates_arrive_on_a_continuing_problem(endless, name):
    second = {"beta": 1.0} if name in ("tdc", "gtd2") else {}
    run = learner(endless, name)(alpha=0.5, steps=1e5, expected=True, **second)
    assert_allclose(run.weights, np.linalg.solve(*system(endless, name)), atol=1e-6)


@every_learner
@pytest.mark.parametrize("expected", [False, True])
def test_compiled_equals_plain(small, name, expected):
    learn = partial(learner(small, name), alpha=0.05, expected=expected, record_every=10, seed=0)
    fast, plain = (learn(steps=100, compiled=c) for c in (True, False))
    assert fast.snapshots.shape == (11, 3) and fast.weights.all()
    assert_allclose(fast.snapshots, plain.snapshots, rtol=1e-12)


def test_without_a_behaviour_it_is_td_lambda(small):
    settings = {"alpha": 0.1, "lam": 0.6, "policy": small.policy, "episodes": 50, "seed": 0}
    on = vl.td_lambda(small.problem, small.features, **settings)
    off = vl.off_policy_td(small.problem, small.features, **settings)
    assert_allclose(off.weights, on.weights, rtol=1e-12)


@pytest.mark.parametrize("given", [("policy",), ("behaviour",), ("policy", "behaviour")])
def test_the_two_policies_mean_what_they_mean_to_the_exact_functions(small, given):
    settings = {"gamma": 0.8} | {name: getattr(small, name) for name in given}
    parts = small.problem, small.features
    run = vl.off_policy_td(*parts, alpha=0.5, steps=1e5, expected=True, **settings)
    assert_allclose(run.weights, vl.exact.td_fixed_point(*parts, **settings), atol=1e-8)


def test_learns_a_route_on_a_gymnasium_environment_from_random_play():
    lake = gymnasium.make("FrozenLake-v1", desc=["SF", "FG"], is_slippery=False)
    settings = {"alpha": 0.1, "gamma": 0.9, "steps": 2000, "seed": 0, "compiled": False}
    settings["behaviour"] = [0.25] * 4
    run = vl.off_policy_td(lake, vl.Table(lake), policy=lambda s: [2, 1, 0, 0][s], **settings)
    assert_allclose(run.v([0, 1, 2]), [0.9, 1, 0], atol=1e-6)


@every_learner
@pytest.mark.parametrize("expected", [False, True])
def test_needs_a_behaviour_that_covers_the_target(small, name, expected):
    learn = partial(learner(small, name), alpha=0.01, steps=500, expected=expected, seed=0)
    gap = small.behaviour.copy()
    gap[3] = 1, 0
    with pytest.raises(ValueError, match="does not cover"):
        learn(behaviour=gap)
    assert np.isfinite(learn(behaviour=gap, policy=[1.0, 0.0]).weights).all()
    gap[3], gap[5] = 0.5, (1, 0)  # nothing is chosen in a terminal state
    assert np.isfinite(learn(behaviour=gap).weights).all()


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("td", {"weighting": "uniform"}, "expected=True"),
        ("td", {"weighting": "uniform", "expected": True}, "Give one"),
        ("td", {"target_every": 0}, "target_every"),
        ("td(λ)", {"target_every": 5}, "lam=0"),
        ("td", {"lam": 2, "expected": True}, "lam"),
        ("tdc", {"beta": 0}, "beta"),
        ("tdc", {"beta": -1, "expected": True}, "beta"),
        ("td", {"lam": 1, "gamma": 1, "expected": True}, "gamma below 1"),
        ("emphatic", {"gamma": 1, "expected": True}, "gamma below 1"),
    ],
)
def test_refuses_bad_settings(small_endless, name, settings, message):
    with pytest.raises(ValueError, match=message):
        learner(small_endless, name)(alpha=0.1, steps=5, **settings)
