"""Environments as people write them, and gymnasium's stateful wrappers."""

import inspect

import gymnasium
import numpy as np
import pytest
import valuelab as vl
from gymnasium import wrappers
from gymnasium.spaces import Box, Discrete

BRIEFLY = {"alpha": 0.01, "episodes": 3, "seed": 0, "compiled": False}


class Dice(gymnasium.Env):
    """Shows random observations, and ends by chance. Its reset ignores the seed."""

    def __init__(self, observation_space, action_space=None):
        self.observation_space, self.action_space = observation_space, action_space or Discrete(2)
        self.observation_space.seed(0)

    def reset(self, seed=None, options=None):
        return self.observation_space.sample(), {}

    def step(self, action):
        assert action in self.action_space
        return self.observation_space.sample(), 1.0, self.np_random.random() < 0.1, False, {}


def test_a_seed_counts_even_if_reset_ignores_it():
    env = Dice(Discrete(2))
    first, second = (vl.evaluate(env, episodes=10, seed=0).lengths.tolist() for _ in range(2))
    assert first == second
    (curve,) = vl.sweep(vl.sarsa, env, vl.Table(env), runs=3, workers=1, **BRIEFLY)
    assert len(np.unique(curve.values, axis=0)) == 3  # though the runs copy one generator


def test_a_seed_fixes_a_policy_that_samples_the_action_space():
    env = gymnasium.make("CartPole-v1")
    played = [vl.collect(env, lambda _: env.action_space.sample(), steps=50, seed=0) for _ in "ab"]
    assert played[0].actions.tolist() == played[1].actions.tolist()


def test_the_first_reset_alone_gets_a_seed_and_gymnasium_repeats_the_episodes_from_it():
    env, other = gymnasium.make("CartPole-v1"), gymnasium.make("CartPole-v1")
    starts = vl.collect(env, episodes=2, max_steps=1, seed=0).states
    assert np.array_equal(starts, [other.reset(seed=env.np_random_seed)[0], other.reset()[0]])


@pytest.mark.skipif("dtype" not in inspect.signature(Discrete).parameters, reason="older gymnasium")
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_small_integer_types_do_not_overflow():
    env = Dice(Discrete(200, start=56, dtype=np.uint8), Discrete(2, start=254, dtype=np.uint8))
    assert vl.Table(env)([56, 255]).argmax(axis=1).tolist() == [0, 199]
    run = vl.sarsa(env, vl.TileCoding(env), **BRIEFLY)
    assert run.policy(255) in (254, 255)
    assert set(vl.collect(env, lambda _: 255, steps=5, seed=0).actions) == {255}


@pytest.mark.parametrize(
    "space",
    [Box(0, 1, ()), Box(0, 1, (1, 1)), Box(0, 1, (2,), np.float16), Box(0, 255, (2,), np.uint8)],
    ids=str,
)
def test_boxes_of_any_shape_and_type(space):
    env = Dice(space)
    run, states = vl.sarsa(env, vl.TileCoding(env), **BRIEFLY), vl.collect(env, steps=5).states
    assert states.shape == (5, *space.shape) and run.q(states).shape == (5, 2)
    assert np.array_equal(run.q(states[0].astype(space.dtype)), run.q(states)[0])


@pytest.mark.parametrize("dtype", [np.int32, np.int64])
def test_a_box_of_integers_may_have_no_bound(dtype):
    space, asked = Box(0, np.inf, (1,), dtype), []
    assert vl.Network(space).radius.tolist() == [1]
    vl.CustomFeatures(space, lambda s: asked.append(s[0]) or [1])
    assert asked == [1]


@pytest.mark.parametrize("change", [lambda s: s + 16, lambda s: s - 1, lambda s: s + 0.5])
def test_a_state_that_the_space_does_not_hold_is_refused(change):
    env = wrappers.TransformObservation(gymnasium.make("FrozenLake-v1"), change, None)
    with pytest.raises(ValueError, match="does not hold"):
        vl.evaluate(env, episodes=1, seed=0)


class Coin:
    """Pays the number of the action. Its states are bare numbers, and the last lies outside."""

    observation_space, action_space = Discrete(1), Discrete(3, start=-1)

    def reset(self, rng):
        return 0

    def step(self, state, action, rng):
        return 1, action, True, False


@pytest.mark.parametrize("problem", [Coin(), vl.Environment(Coin())], ids=["bare", "wrapped"])
def test_a_problem_gets_the_actions_of_its_own_space(problem):
    steps = vl.collect(problem, episodes=30, seed=0)
    assert steps.actions.tolist() == steps.rewards.tolist() and set(steps.actions) == {-1, 0, 1}


def test_the_two_kinds_of_step_are_not_confused():
    class Orphan(Coin):
        def step(self, action):
            return 0, 0, True, False, {}

    with pytest.raises(TypeError, match=r"inherit from gymnasium\.Env"):
        vl.evaluate(Orphan(), episodes=1)
    with pytest.raises(TypeError, match="used as it is"):
        vl.Environment(gymnasium.make("CartPole-v1"))


def test_our_time_limit_lasts_as_gymnasiums_does():
    ours = vl.Environment(vl.MountainCar(max_steps=2))
    for env in (ours, gymnasium.make("MountainCar-v0", max_episode_steps=2)):
        env.reset(seed=0)
        assert [env.step(1)[3] for _ in range(3)] == [False, True, True]


def test_what_cannot_work_is_refused():
    with pytest.raises(ValueError, match="nothing is drawn"):
        gymnasium.make("valuelab/Ring-v0", render_mode="human")
    with pytest.raises(TypeError, match="vector of environments"):
        vl.evaluate(gymnasium.make_vec("valuelab/Ring-v0", 2), episodes=1)
    with pytest.raises(ValueError, match="gives each state a number"):
        vl.Table(gymnasium.make("Blackjack-v1"))


def test_autoreset_adds_no_step_and_stacked_frames_line_up():
    def played(wrap):
        return vl.collect(wrap(gymnasium.make("CartPole-v1")), episodes=3, seed=0)

    plain, stacked = played(lambda e: e), played(lambda e: wrappers.FrameStackObservation(e, 2))
    assert np.array_equal(played(wrappers.Autoreset).states, plain.states)
    assert np.array_equal(stacked.next_states, np.stack([plain.states, plain.next_states], axis=1))
