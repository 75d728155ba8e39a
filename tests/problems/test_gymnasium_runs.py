"""Time limits, bounds and copies of environments, as the learners meet them."""

import threading

import gymnasium
import numpy as np
import pytest
import valuelab as vl
from gymnasium.spaces import Box, Discrete


def test_a_long_time_limit_is_respected():
    env = gymnasium.make("valuelab/Ring-v0", max_episode_steps=100_010)
    assert vl.evaluate(env, episodes=1).lengths.tolist() == [100_010]


def test_make_sets_the_cars_time_limit():
    env = gymnasium.make("valuelab/MountainCar-v0", max_episode_steps=300)
    assert vl.evaluate(env, [0, 1, 0], episodes=1).lengths.tolist() == [300]
    assert gymnasium.make("valuelab/MountainCar-v0").spec.max_episode_steps == 200
    with pytest.raises(ValueError, match="max_episode_steps"):
        gymnasium.make("valuelab/MountainCar-v0", max_steps=300)


def test_features_refuse_integers_with_no_bound():
    with pytest.raises(ValueError, match="unbounded"):
        vl.TileCoding(Box(0, np.inf, (1,), np.int64))


def test_uniform_transitions_take_bare_states_and_the_spaces_own_actions():
    class Coin:
        observation_space, action_space = Discrete(1), Discrete(3, start=-1)

        def step(self, state, action, rng):
            return 0, action, True, False

    data = vl.Transitions.uniform(Coin(), 1)
    assert data.actions.tolist() == data.rewards.tolist() == [-1, 0, 1]


class Odometer(gymnasium.Env):
    """Pays the number of steps that it has ever taken."""

    observation_space, action_space, steps = Box(0, 1, (1,)), Discrete(2), 0

    def reset(self, seed=None, options=None):
        return np.zeros(1), {}

    def step(self, action):
        self.steps += 1
        return np.zeros(1), self.steps, True, False, {}


def test_validation_sees_the_environment_as_training_has_left_it():
    env = Odometer()  # NormalizeObservation's statistics are such a state
    settings = {"validate_every": 10, "validation_episodes": 1, "warm_up": 5, "batch_size": 2}
    run = vl.dqn(env, vl.Network(env), steps=20, seed=0, compiled=False, **settings)
    assert run.validation_returns.tolist() == [11, 21] and env.steps == 20


class Rebuilt(Odometer, gymnasium.utils.EzPickle):
    def __init__(self):
        gymnasium.utils.EzPickle.__init__(self)
        self.gravity = 10.0


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [("gravity", 1.6, "would lose gravity"), ("lock", threading.Lock(), "cannot be copied")],
)
def test_a_sweep_refuses_what_it_cannot_copy(name, value, message):
    env = Rebuilt() if name == "gravity" else Odometer()
    settings = {"alpha": 0.1, "episodes": 1, "runs": 1, "workers": 1}
    vl.sweep(vl.sarsa, env, vl.Table(env, 1), **settings)
    setattr(env, name, value)
    with pytest.raises(ValueError, match=message):
        vl.sweep(vl.sarsa, env, vl.Table(env, 1), **settings)
