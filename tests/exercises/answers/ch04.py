"""Answers to notebook 04, as students might write them."""

from functools import partial

import numpy as np


def nudge_and_restore(f, w, nudge, back=2):
    slopes = []
    for i in range(len(w)):
        w[i] += nudge
        above = f(w)
        w[i] -= back * nudge
        slopes.append((above - f(w)) / (2 * nudge))
        w[i] += (back - 1) * nudge
    return slopes


def aliased(f, w, nudge):
    slopes = np.zeros(len(w))
    for i in range(len(w)):
        up = down = w
        up[i] += nudge
        down[i] -= nudge
        slopes[i] = (f(up) - f(down)) / 2 / nudge
    return slopes


def error_by_states(w, X, v, mu):
    return sum(m * (np.dot(x, w) - value) ** 2 for x, value, m in zip(X, v, mu, strict=True))


def step_by_matrices(w, X, v, mu, alpha, half=0.5):
    gradient = 2 * X.T @ np.diag(mu) @ (X @ w - v)
    return list(w - half * alpha * gradient)


def horner(rewards, gamma, order=reversed):
    G = 0
    for reward in order(rewards):
        G = reward + gamma * G
    return G


def one_step(r, value, done, gamma):
    return r + gamma * value * (1 - done)


def all_steps(p, r, values, done, gamma):
    return sum(p[i] * one_step(r[i], values[i], done[i], gamma) for i in range(len(p)))


def endless_steps(p, r, values, done, gamma):
    return np.average(r + gamma * values, weights=p)


def by_slices(w, xs, rewards, alpha, gamma, late=0, order=reversed):
    new = w.copy()
    for t in range(len(xs)):
        new -= alpha * xs[t] * (xs[t].dot(new) - horner(rewards[t + late :], gamma, order))
    return new.tolist()


def in_one_pass(w, xs, rewards, alpha, gamma):
    G = 0
    for x, reward in zip(xs[::-1], rewards[::-1], strict=True):
        G = gamma * G + reward
        w = w + alpha * (G - x @ w) * x
    return w


def all_at_once(w, xs, rewards, alpha, gamma):
    returns = np.array([horner(rewards[t:], gamma) for t in range(len(xs))])
    return w + alpha * xs.T @ (returns - xs @ w)


def listed(start, over, power, steps, first=0):
    return [start * (over / (over + t)) ** power for t in range(first, first + steps)]


def unrolled(alphas, first, variance):
    kept = (1 - alphas) ** 2
    return [
        first * kept[:t].prod()
        + variance * sum(alphas[k] ** 2 * kept[k + 1 : t].prod() for k in range(t))
        for t in range(len(alphas) + 1)
    ]


def filled(alphas, first, variance):
    m = np.full(len(alphas) + 1, first)
    for t, a in enumerate(alphas):
        m[t + 1] = (1 - a) ** 2 * m[t] + a**2 * variance
    return m


def by_differences(s, W, c, w_out):
    def value(w):
        matrix, biases, outputs = np.split(w, [W.size, W.size + len(c)])
        return outputs @ np.tanh(matrix.reshape(W.shape) @ s + biases)

    slopes = np.array(nudge_and_restore(value, np.concatenate([W, c, w_out], axis=None), 1e-5))
    matrix, biases, outputs = np.split(slopes, [W.size, W.size + len(c)])
    return matrix.reshape(W.shape), biases, outputs


def by_cosh(s, W, c, w_out):
    y = W.dot(s) + c
    return [(w_out / np.cosh(y) ** 2)[:, None] * s, w_out / np.cosh(y) ** 2, np.tanh(y)]


def transposed(s, W, c, w_out):
    matrix, biases, outputs = by_cosh(s, W, c, w_out)
    return matrix.T, biases, outputs


def step_without_an_axis(w, X, v, mu, alpha):
    return w + alpha * np.sum(X.T * mu * (v - X.dot(w)))


def entry_by_entry(s, W, c, w_out):
    _, biases, outputs = by_cosh(s, W, c, w_out)
    return biases * s, biases, outputs


def unbracketed_steps(p, r, values, done, gamma):
    return (p * r + gamma * values * ~done).sum()


def one_step_if_done(r, value, done, gamma):
    return r + gamma * value * done


def divided_whole(start, over, power, steps):
    return start * (over / np.arange(1, steps + 1)) ** power


RIGHT = [
    ("4.1", nudge_and_restore),
    ("4.2", error_by_states, step_by_matrices),
    ("4.3", horner, one_step, all_steps),
    ("4.4", by_slices),
    ("4.4", in_one_pass),
    ("4.5", listed, unrolled),
    ("4.6", by_cosh),
    ("4.6", by_differences),
]
WRONG = [
    ("4.1", "the second nudge only undoes the first", partial(nudge_and_restore, back=1)),
    ("4.1", "both points are the same array", aliased),
    ("4.2", "the step is twice too long", error_by_states, partial(step_by_matrices, half=1)),
    ("4.3", "the return is discounted backwards", partial(horner, order=iter), one_step, all_steps),
    ("4.3", "DP bootstraps past termination", horner, one_step, endless_steps),
    ("4.4", "stale weights", all_at_once),
    ("4.5", "t counts from 1", partial(listed, first=1), unrolled),
    ("4.5", "the gaps are whole numbers", listed, filled),
    ("4.6", "W's gradient is transposed", transposed),
    ("4.2", "sums over the weights too", error_by_states, step_without_an_axis),
    ("4.4", "the returns start a step late", partial(by_slices, late=1)),
    ("4.6", "W's gradient is not a matrix", entry_by_entry),
    ("4.3", "DP weights only the rewards", horner, one_step, unbracketed_steps),
    ("4.3", "TD has termination inverted", horner, one_step_if_done, all_steps),
    ("4.4", "the return is discounted backwards", partial(by_slices, order=iter)),
    ("4.5", "the 1 is divided too", divided_whole, unrolled),
]
