"""Answers to notebook 03, as students might write them."""

import math
from functools import partial

import numpy as np
import valuelab as vl
from gymnasium.spaces import Box
from scipy.special import softmax
from sklearn.linear_model import LinearRegression


def by_sorting(states, targets, query, k, scale, scaled=True, reverse=False):
    unit = scale if scaled else 1
    pairs = [(math.dist(s / unit, query / unit), u) for s, u in zip(states, targets, strict=True)]
    chosen = [u for _, u in sorted(pairs, reverse=reverse)[:k]]
    return sum(chosen) / len(chosen)


def library_neighbours(states, targets, query, k, scale):
    memory = vl.Memory(Box(-99, 99, query.shape), k, low=0 * scale, high=scale)
    return memory.fit(states, targets).predict(query)


def library_kernel(states, targets, query, h, local="mean"):
    memory = vl.Memory(Box(0, 1, query.shape), bandwidth=h, local=local)
    return memory.fit(states, targets).predict(query)


def by_softmax(states, targets, query, h):
    return softmax([-(math.dist(s, query) ** 2) / 2 / h / h for s in states]) @ targets


def gaussian(states, query, h):
    return np.exp(-0.5 * (np.linalg.norm(states - query, axis=1) / h) ** 2)


def as_written(states, targets, query, h):
    K = gaussian(states, query, h)
    return np.sum(K * targets) / np.sum(K)


def plain_sum(states, targets, query, h):
    return sum(gaussian(states, query, h) * targets)


def with_a_fallback(states, targets, query, h):
    K = gaussian(states, query, h)
    return np.average(targets, weights=K) if K.any() else targets.mean()


def as_written_with_h(states, targets, query, h):
    return as_written(states, targets, query, h**0.5)


def normal_equations(states, targets, query, h, centred=True, ridge=0):
    Z = np.array([[1, *(s - query if centred else s)] for s in states])
    D = np.diag(gaussian(states, query, h))
    return (np.linalg.inv(Z.T @ D @ Z + ridge * np.eye(Z.shape[1])) @ Z.T @ D @ targets)[0]


def by_scikit_learn(states, targets, query, h, power=1):
    fit = LinearRegression().fit(states, targets, gaussian(states, query, h) ** power)
    return fit.predict([query])[0]


def two_draws(memory, example, n, capacity, rng, extra=0):
    if n <= capacity:
        return [*memory, example]
    if rng.random() < capacity / (n + extra):
        memory.pop(rng.integers(capacity))
        memory.append(example)
    return memory


def by_shuffling(memory, example, n, capacity, rng):
    if rng.uniform() > capacity / n:
        return np.array(memory)
    return np.append(rng.permutation(memory)[: capacity - 1], example)


def queue(memory, example, n, capacity, rng):
    return [*memory, example][-capacity:] if rng.random() < capacity / n else memory


def seeded_inside(memory, example, n, capacity, rng):
    return two_draws(memory, example, n, capacity, np.random.default_rng(42))


def only_the_newcomer(memory, example, n, capacity, rng):
    return [example]


def by_loops(features, states, others):
    return [[sum(features(s) * features(t)) for t in others] for s in states]


def transposed(features, states, others):
    return by_loops(features, others, states)


def by_partition(states, targets, query, k, scale):
    return np.mean(targets[np.argpartition((((states - query) / scale) ** 2).sum(1), k)[:k]])


def without_an_axis(states, targets, query, k, scale):
    return np.mean(targets[np.argsort(np.sqrt(np.sum(((query - states) / scale) ** 2)))[:k]])


def shifted(states, targets, query, h, by):
    costs = np.array([math.dist(s, query) ** 2 / 2 / h**2 for s in states])
    K = np.exp(-(costs - by(costs)))
    return sum(K * targets) / sum(K)


def half_weighted(states, targets, query, h):
    Z = np.c_[np.ones(len(states)), states - query]
    return np.linalg.solve(Z.T @ np.diag(gaussian(states, query, h)) @ Z, Z.T @ targets)[0]


def one_place_short(memory, example, n, capacity, rng):
    if n <= capacity:
        return [*memory, example]
    if rng.random() < capacity / n:
        memory[rng.integers(0, len(memory) - 1)] = example
    return memory


def in_one_call(features, states, others):
    return np.dot(features(states), features(others).T)


RIGHT = [
    ("3.1", by_sorting),
    ("3.1", library_neighbours),
    ("3.2", by_softmax),
    ("3.2", library_kernel),
    ("3.2", partial(shifted, by=min)),
    ("3.3", normal_equations),
    ("3.3", partial(normal_equations, ridge=1e-10)),
    ("3.3", by_scikit_learn),
    ("3.3", partial(library_kernel, local="linear")),
    ("3.4", two_draws),
    ("3.4", by_shuffling),
    ("3.5", by_loops),
]
WRONG = [
    ("3.1", "unscaled dimensions", partial(by_sorting, scaled=False)),
    ("3.1", "farthest for nearest", partial(by_sorting, reverse=True)),
    ("3.2", "not normalised", plain_sum),
    ("3.2", "0 / 0 far from the data", as_written),
    ("3.2", "wrong far from the data", with_a_fallback),
    ("3.2", "0 / 0 far from the data and h for h²", as_written_with_h),
    ("3.3", "the line is read at 0", partial(normal_equations, centred=False)),
    ("3.3", "the relevances are squared", partial(by_scikit_learn, power=2)),
    ("3.3", "a level line", as_written),
    ("3.4", "n is one too large", partial(two_draws, extra=1)),
    ("3.4", "no chance in it", seeded_inside),
    ("3.4", "always the first place", queue),
    ("3.4", "not a list of the examples", only_the_newcomer),
    ("3.5", "rows and columns swapped", transposed),
    ("3.1", "fails when k reaches the memory's size", by_partition),
    ("3.1", "one distance for the whole memory", without_an_axis),
    ("3.2", "shifts by the largest cost", partial(shifted, by=max)),
    ("3.2", "shifts by the mean cost", partial(shifted, by=np.mean)),
    ("3.3", "the relevances are missing on the right", half_weighted),
    ("3.4", "the last place is safe", one_place_short),
    ("3.5", "all the states at once", in_one_call),
]
