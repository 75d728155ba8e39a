"""DQN: Q-learning on a network, steadied by replay and a target network (Mnih et al., 2015)."""

from typing import Unpack

import numpy as np
from numpy.random import Generator

from valuelab.approximators.blas import one_blas_thread
from valuelab.approximators.network import Network
from valuelab.approximators.network_layers import Layers
from valuelab.approximators.optimisers import Method, MiniBatch
from valuelab.compiling import call_python, compilable, jitable
from valuelab.learners.driver import Options, Training
from valuelab.learners.replay_buffer import ReplayBuffer
from valuelab.learners.task import Task
from valuelab.learners.validating import ValidatedRun, Validator, with_scores
from valuelab.problems.protocol import AnyProblem
from valuelab.schedules import Ramp, Schedule, StepSize, as_schedule
from valuelab.validation import fraction, whole

EXPLORATION = Ramp(1.0, 0.2, over=8000)


@compilable
class _Replayer:
    """The buffer, and the update that is made from it."""

    memory: ReplayBuffer
    batch: MiniBatch
    at_random: bool
    rows: np.ndarray
    next_values: np.ndarray

    def __init__(self, q: Layers, memory: ReplayBuffer, batch: MiniBatch, at_random: bool) -> None:
        self.memory, self.batch, self.at_random = memory, batch, at_random
        self.rows = np.arange(len(batch.targets))  # without replay: all that the buffer holds
        self.next_values = np.empty((q.outputs, len(self.rows)))

    def fill(self, q: Layers, frozen: np.ndarray, steps: int, gamma: float, rng: Generator) -> None:
        """Make a mini-batch, with the targets U = R + γ max_a q̂(S′, a, frozen)."""
        memory, batch, rows = self.memory, self.batch, self.rows
        for k in range(len(rows)):
            if self.at_random:
                rows[k] = memory.draw(steps, rng)
            q.put(memory.next_states[rows[k]], batch.x, k)
        q.all_values(frozen, batch.x, self.next_values)
        for k in range(len(rows)):
            q.put(memory.states[rows[k]], batch.x, k)
            batch.actions[k], batch.targets[k] = memory.actions[rows[k]], memory.rewards[rows[k]]
            if not memory.terminated[rows[k]]:  # a truncated episode still has a future
                batch.targets[k] += gamma * self.next_values[:, k].max()


@jitable
def _deep_q(
    task: Task,
    q: Layers,
    w: np.ndarray,
    rng: Generator,
    frozen: np.ndarray,
    replayer: _Replayer,
    validator: Validator,
    epsilon: Schedule,
    values: np.ndarray,
    periods: tuple[int, int, int],
    gamma: float,
) -> None:
    x, t = task.buffers[0], 0
    warm_up, update_every, target_every = periods
    while task.unfinished():
        state, done = task.reset(rng), False
        while not done:
            if rng.random() < epsilon.at(task.tally["episodes"] if epsilon.per_episode else t):
                action = int(rng.random() * q.outputs)
            else:
                q.encode(state, x)
                q.values(w, x, values)
                action = int(values.argmax())
            replayer.memory.begin(t, state, action)
            state, reward, terminated, truncated = task.step(state, action, rng)
            replayer.memory.finish(t, reward, state, terminated)
            t, done = t + 1, terminated or truncated
            if t >= warm_up and t % update_every == 0:
                replayer.fill(q, frozen, t, gamma, rng)
                replayer.batch.descend(q, w, task.alpha())
            if t % target_every == 0:
                for i in range(len(w)):
                    frozen[i] = replayer.batch.rounded[i]
            if t % validator.every == 0 and call_python(validator.passes, t):
                return


def _exploration(epsilon: StepSize) -> Schedule:
    if isinstance(epsilon, Schedule):
        fraction("epsilon", max(epsilon.start, epsilon.end))
        return epsilon
    if callable(epsilon):
        return as_schedule(lambda t: fraction("epsilon", epsilon(t)))
    constant = Schedule(1.0)
    constant.start = fraction("epsilon", epsilon)  # unlike a step size, it may be 0
    return constant


def dqn(
    problem: AnyProblem,
    network: Network,
    *,
    alpha: StepSize | None = None,
    epsilon: StepSize = EXPLORATION,
    gamma: float = 0.99,
    replay: bool = True,
    target_network: bool = True,
    capacity: int = 100_000,
    batch_size: int = 64,
    warm_up: int = 1000,
    update_every: int = 2,
    target_every: int = 250,
    optimiser: Method = "adam",
    stop_at: float | None = None,
    validate_every: int | None = None,
    validation_episodes: int = 20,
    **options: Unpack[Options],
) -> ValidatedRun:
    """Learn q̂ from mini-batches of stored steps, with targets from an older copy of the weights.

    Without `replay`, each update uses the steps since the last one, once. Without
    `target_network`, targets come from the current weights. ε's schedule and every period count
    steps. Unless it is given, α falls from 0.003 to 0 over a budget of steps, and is 0.001 on a
    budget of episodes. The run ends early once the greedy policy's mean return, in validation
    episodes that it never learns from, reaches `stop_at`.
    """
    if not isinstance(network, Network):
        raise TypeError(
            f"DQN trains a network, not a {type(network).__name__}. Pass vl.Network(problem), or "
            "use vl.q_learning."
        )
    for name, switch in {"replay": replay, "target_network": target_network}.items():
        if switch not in (True, False):
            raise TypeError(f"{name} is {switch!r}. Choose True or False.")
    update_every = whole("update_every", update_every)
    periods = whole("warm_up", warm_up, least=0), update_every, whole("target_every", target_every)
    if alpha is None and options.get("steps"):
        alpha = Ramp(0.003, 0, over=whole("steps", options["steps"]) / update_every)
    training = Training(problem, network, "q", 0.001 if alpha is None else alpha, options)
    q, w = network.value_function(training.q.outputs), training.w
    capacity = min(whole("capacity", capacity), training.task.steps) if replay else update_every
    batch = MiniBatch(q, w, batch_size if replay else update_every, optimiser)
    replayer = _Replayer(q, ReplayBuffer(capacity, len(q.centre)), batch, replay)
    validator = Validator(training, stop_at, validate_every, validation_episodes)
    frozen = batch.rounded.copy() if target_network else batch.rounded
    parts = frozen, replayer, validator, _exploration(epsilon), np.empty(q.outputs), periods
    with one_blas_thread():
        run = with_scores(training.run(_deep_q, *parts, gamma=gamma), validator)
    if not training.task.tally["updates"] and not run.stopped_early:
        raise ValueError(
            f"This run ended after {run.steps:,} steps, before its first update "
            f"(warm_up={periods[0]:,}). Run for longer, or lower warm_up."
        )
    return run
