"""Mountain car against gymnasium's, and the bridges to and from gymnasium."""

import gymnasium
import numpy as np
import pytest
import valuelab as vl
from gymnasium.spaces import Box, Discrete
from gymnasium.utils.env_checker import check_env


def test_the_twin_follows_gymnasium_step_for_step():
    env, twin, rng = gymnasium.make("MountainCar-v0"), vl.MountainCar(), np.random.default_rng(0)
    assert (twin.observation_space, twin.action_space) == (env.observation_space, env.action_space)
    assert twin.max_steps == env.spec.max_episode_steps
    seen = set()
    for seed in range(30):
        env.reset(seed=seed)
        state, terminated = twin.reset(np.random.default_rng(seed)), False
        while not terminated:
            action = int(rng.integers(3)) if rng.random() < 0.3 else 2 * int(state[1] >= 0)
            state, *ours, _ = twin.step(state, action, rng)
            _, reward, terminated, _, _ = env.step(action)
            np.testing.assert_allclose(state, env.unwrapped.state, atol=1e-9)
            assert ours == [reward, terminated]
            seen.add(state[0])
    assert -1.2 in seen  # the left wall was tested


def test_the_twin_is_a_valid_environment():
    check_env(gymnasium.make("valuelab/MountainCar-v0").unwrapped, skip_render_check=True)
    limited = gymnasium.make("valuelab/MountainCar-v0", max_episode_steps=7)
    assert vl.evaluate(limited, episodes=2, seed=0).lengths.tolist() == [7, 7]


class Corridor(gymnasium.Env):
    """Walk from 5 to 8, by the actions −1 and 0 (left and right), with NumPy's own types."""

    observation_space, action_space = Discrete(4, start=5), Discrete(2, start=-1)

    def reset(self, seed=None, options=None):
        self.place = 5
        return np.int64(5), {}

    def step(self, action):
        assert action in (-1, 0)
        self.place = max(5, self.place + 2 * action + 1)
        return np.int64(self.place), np.float32(-1), np.bool_(self.place == 8), 0, {}


def test_spaces_need_not_start_at_zero():
    env = Corridor()
    run = vl.q_learning(env, vl.Table(env), alpha=1.0, epsilon=0.5, episodes=50, seed=0)
    assert run.v([5, 6, 7]).tolist() == [-3, -2, -1] and run.policy(5) == 0
    steps = vl.collect(env, run.policy, episodes=1)
    assert (steps.states.tolist(), steps.actions.tolist()) == ([5, 6, 7], [0, 0, 0])


class Reusing(gymnasium.ObservationWrapper):
    buffer = np.zeros(2, np.float32)

    def observation(self, observation):
        self.buffer[:] = observation
        return self.buffer


def learn(env, **settings):
    return vl.sarsa(env, vl.TileCoding(env), alpha=0.05, episodes=3, seed=1, **settings)


def test_a_seed_fixes_the_run_even_if_the_environment_reuses_its_array():
    def make():
        return gymnasium.make("MountainCar-v0")

    runs = [learn(make()), learn(Reusing(make())), learn(make(), compiled=False)]
    assert all(np.array_equal(run.weights, runs[0].weights) for run in runs)
    starts = vl.collect(Reusing(make()), episodes=3, max_steps=1, seed=0).states[:, 0]
    assert len(set(starts)) == 3  # seeded once, not at every reset


def test_wrappers_and_time_limits_are_respected():
    env = gymnasium.make("MountainCar-v0", max_episode_steps=17)
    env = gymnasium.wrappers.RecordEpisodeStatistics(gymnasium.wrappers.ClipReward(env, -0.5, 0))
    assert learn(env).returns.tolist() == list(env.return_queue) == [-8.5] * 3


def spoiled(observation=lambda o: o, reward=lambda r: r):
    env = gymnasium.wrappers.TransformReward(vl.Environment(vl.MountainCar()), reward)
    return gymnasium.wrappers.TransformObservation(env, observation, env.observation_space)


@pytest.mark.parametrize(
    ("env", "message"),
    [
        (spoiled(reward=lambda r: np.nan), "reward that is NaN"),
        (spoiled(lambda o: o * np.nan), "observation with NaN"),
        (spoiled(lambda o: o[:1]), "Make the two agree"),
    ],
)
def test_a_faulty_environment_is_named(env, message):
    with pytest.raises(ValueError, match=message):
        learn(env)


def test_an_environments_own_error_comes_through():
    with pytest.raises(ZeroDivisionError):
        learn(spoiled(reward=lambda r: 1 / 0))


def test_observations_far_outside_the_bounds_are_safe():
    assert np.isfinite(learn(spoiled(lambda o: o.astype(float) * 1e300)).weights).all()


def test_observations_may_have_several_axes():
    space = Box(-2, 2, (2, 1))
    env = gymnasium.wrappers.TransformObservation(spoiled(), lambda o: o.reshape(2, 1), space)
    assert learn(env).q(np.zeros((5, 2, 1))).shape == (5, 3)
