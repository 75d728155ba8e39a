"""Answers to notebook 09, as students might write them."""

from collections import deque
from functools import partial

import numpy as np


def padded_regression(xs, returns, ridge):
    d = xs.shape[1]
    rows = np.vstack([xs, ridge**0.5 * np.eye(d)])
    return np.linalg.lstsq(rows, np.append(returns, np.zeros(d)))[0].tolist()


def averaged_regression(xs, returns, ridge):
    A = np.mean([np.outer(x, x) for x in xs], axis=0) + ridge * np.eye(xs.shape[1])
    return np.linalg.inv(A) @ np.mean(xs * returns[:, None], axis=0)


def lstd(xs, rewards, xs_next, terminated, gamma, ridge, residual=False):
    A, b = ridge * np.eye(len(xs[0])), 0
    for x, r, x2, done in zip(xs, rewards, xs_next, terminated, strict=True):
        y = x - (1 - done) * gamma * x2
        along = y if residual else x
        A, b = A + np.outer(along, y), b + r * along
    return np.linalg.pinv(A) @ b


def by_gain(w, M, x, r, x2, done, gamma, symmetric=False):
    y = x - gamma * x2 * (not done)
    gain = M @ x / (1 + y @ M @ x)
    return [w + gain * (r - w @ y), M - gain[:, None] * ((M if symmetric else M.T) @ y)]


def without_outer(w, M, x, r, x2, done, gamma, product):
    y = x - gamma * x2 * (not done)
    gain = M @ x / (1 + y @ M @ x)
    return w + gain * (r - w @ y), M - product(gain, y @ M)


def by_inverting(w, M, x, r, x2, done, gamma):
    A = np.linalg.inv(M)
    new = np.linalg.inv(A + np.outer(x, x - gamma * x2 * (not done)))
    return new @ (A @ w + r * x), new


def by_tilde(w, M, x, r, x2, done, gamma):
    return by_gain(w, M, x, r, x2 * (-1 - done), False, gamma)  # what ~ makes of a bool


def last_rows_zeroed(xs, rewards, xs_next, terminated, gamma, ridge):
    x, x2 = xs[~terminated], xs_next[~terminated]
    return np.linalg.solve(x.T @ (x - gamma * x2) + ridge * np.eye(xs.shape[1]), rewards @ xs)


def lspi(w, xs, actions, rewards, xs_next, terminated, gamma, ridge):
    hot = np.eye(len(w))
    now = [np.kron(hot[a], x) for a, x in zip(actions, xs, strict=True)]
    after = [np.kron(hot[np.argmax(w @ x)], x) for x in xs_next]
    return lstd(now, rewards, after, terminated, gamma, ridge).reshape(len(w), -1)


def each_action_alone(w, xs, actions, rewards, xs_next, terminated, gamma, ridge):
    masks = [actions == a for a in range(len(w))]
    return [lstd(xs[m], rewards[m], xs_next[m], terminated[m], gamma, ridge) for m in masks]


class Queue:
    keep = staticmethod(np.copy)

    def __init__(self, capacity, width):
        self.steps = deque(maxlen=capacity)

    def add(self, s, a, r, s2, done):
        self.steps.append((self.keep(s), a, r, self.keep(s2), done))

    def sample(self, size, rng):
        drawn = [self.steps[rng.choice(len(self.steps))] for _ in range(size)]
        return tuple(map(np.array, zip(*drawn, strict=True)))


class Uncopied(Queue):
    keep = staticmethod(np.asarray)


class Endless(Queue):
    def __init__(self, capacity, width):
        self.steps = []


class Reseeding(Queue):
    def sample(self, size, rng):
        return super().sample(size, np.random.default_rng(0))


class OwnGenerator(Queue):
    def __init__(self, capacity, width):
        self.steps, self.rng = deque(maxlen=capacity), np.random.default_rng(1)

    def sample(self, size, rng):
        return super().sample(size, self.rng)


class SkipsTheNewest(Queue):
    def sample(self, size, rng):
        drawn = [self.steps[k] for k in rng.integers(max(len(self.steps) - 1, 1), size=size)]
        return tuple(map(np.array, zip(*drawn, strict=True)))


class Apart(Queue):
    def sample(self, size, rng):
        return [Queue.sample(self, size, rng)[k] for k in range(5)]


class Untransposed(Queue):
    def sample(self, size, rng):
        return [self.steps[k] for k in rng.integers(len(self.steps), size=size)]


def fitted_q(fit, S, A, R, S2, done, gamma, iterations, axis=0):
    models = [lambda states: np.zeros(len(states)) for _ in set(A)]
    for _ in range(iterations):
        y = np.where(done, R, R + gamma * np.max([m(S2) for m in models], axis=axis))
        models = [fit(S[a == A][::-1], list(y[a == A][::-1])) for a in sorted(set(A))]
    return tuple(models)


def targets(frozen, rewards, xs_next, terminated, gamma):
    steps = zip(rewards, xs_next, terminated, strict=True)
    return [r if done else r + gamma * max(frozen @ x) for r, x, done in steps]


def updates(w, batches, targets, alpha, gamma, period):
    old = w  # safe, since w is never changed in place
    for k, (xs, actions, *rest) in enumerate(batches, 1):
        errors = targets(old, *rest, gamma) - (xs @ w.T)[range(len(xs)), actions]
        w = w + alpha / len(xs) * (np.eye(len(w))[actions].T * errors) @ xs
        old = w if k % period == 0 else old
    return w


def fancy_indexing(w, batches, targets, alpha, gamma, period):
    w = np.array(w)
    for k, (xs, actions, *rest) in enumerate(batches):
        if not k % period:
            old = np.array(w)
        errors = targets(old, *rest, gamma) - np.einsum("ij,ij->i", w[actions], xs)
        w[actions] += alpha * errors[:, None] * xs / len(xs)
    return w


def never_frozen(w, batches, targets, alpha, gamma, period):
    return updates(w, batches, targets, alpha, gamma, 1)


RIGHT = [
    ("9.1", padded_regression),
    ("9.2", lstd),
    ("9.3", by_gain),
    ("9.3", by_inverting),
    ("9.4", lspi),
    ("9.5", Queue),
    ("9.6", fitted_q),
    ("9.7", targets, updates),
]
WRONG = [
    ("9.1", "the ridge counts once for each step", averaged_regression),
    ("9.2", "x − γx′ on both sides", partial(lstd, residual=True)),
    ("9.3", "M @ y for y @ M", partial(by_gain, symmetric=True)),
    ("9.2", "last steps add nothing to A", last_rows_zeroed),
    ("9.3", "no outer product", partial(without_outer, product=np.dot)),
    ("9.3", "no outer product", partial(without_outer, product=np.multiply)),
    ("9.3", "~ on a single flag", by_tilde),
    ("9.3", "the pair is swapped", lambda *step: by_gain(*step)[::-1]),
    ("9.4", "the weights are left flat", lambda *log: lspi(*log).ravel()),
    ("9.4", "the logged action is repeated", each_action_alone),
    ("9.5", "stores arrays uncopied", Uncopied),
    ("9.5", "never forgets", Endless),
    ("9.5", "the same draw at every call", Reseeding),
    ("9.5", "ignores rng", OwnGenerator),
    ("9.5", "a step is never drawn", SkipsTheNewest),
    ("9.5", "samples columns apart", Apart),
    ("9.5", "not five arrays", Untransposed),
    ("9.6", "one maximum for the batch", partial(fitted_q, axis=None)),
    ("9.7", "repeated actions are lost", targets, fancy_indexing),
    ("9.7", "the target network is an alias", targets, never_frozen),
]
