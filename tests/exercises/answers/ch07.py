"""Answers to notebook 07, as students might write them."""

from functools import partial

import numpy as np


def by_loops(P, R, v, gamma, pick=np.argmax):
    q = [[R[s][a] + gamma * sum(P[s][a] * v) for a in range(len(R[s]))] for s in range(len(R))]
    return q, [pick(row) for row in q]


def by_eigenvector(P, r, scale=np.sum):
    values, vectors = np.linalg.eig(P.T)
    mu = vectors[:, np.argmin(abs(values - 1))]
    mu = mu / scale(mu)
    return mu, np.dot(mu, r)


def by_powers(P, r, lazy=0.0):
    mu = np.ones(len(P)) / len(P)
    for _ in range(300):
        mu = lazy * mu + (1 - lazy) * mu @ P
    return list(mu), sum(mu * r)


def by_balance_alone(P, r):
    mu = np.linalg.inv(np.eye(len(P)) - P.T) @ np.zeros(len(P))
    return mu, mu @ r


def ones_down_the_first_column(P, r):
    left = np.eye(len(P)) - P.T
    left[:, 0] = 1
    mu = np.linalg.solve(left, np.eye(len(P))[0])
    return mu, mu @ r


def by_sweeps(P, r, mu_0, gamma, sweeps=2500):
    v = np.zeros(len(r))
    for _ in range(sweeps):
        v = r + gamma * P @ v
    return float(np.average(v, weights=mu_0))


def by_least_squares(P, r, mu):
    return np.linalg.lstsq(np.eye(len(P)) - P, r - np.dot(mu, r), rcond=None)[0]


def last_is_zero(P, r, mu):
    return [*np.linalg.solve((np.eye(len(P)) - P)[:-1, :-1], (r - mu @ r)[:-1]), 0]


def by_fundamental_matrix(P, r, mu):
    return list(np.linalg.solve(np.eye(len(P)) - P + mu, r))


def last_row_replaced(P, rewards):
    return np.linalg.solve([*(np.eye(len(P)) - P)[:-1], np.ones(len(P))], [*rewards[:-1], 0])


def by_pseudo_inverse(P, rewards):
    return np.linalg.pinv(np.eye(len(P)) - P, 1e-10) @ rewards


def by_inverse(P, r, mu, gamma=1.0):
    return np.linalg.inv(np.eye(len(P)) - gamma * P) @ (r - mu @ r)


def td(w, average, x, r, x2, alpha, beta, follow=False):
    error = r - average + np.dot(w, x2 - x)
    return list(w + alpha * error * x), average + beta * (r - average if follow else error)


def average_first(w, average, x, r, x2, alpha, beta):
    average = (1 - beta) * average + beta * r
    return td(w, average, x, r, x2, alpha, beta)[0], average


def blended(w, average, x, r, x2, alpha, beta):
    return td(w, average, x, r, x2, alpha, beta)[0], (1 - beta) * average + beta * (
        r - average + w @ (x2 - x)
    )


def sarsa(env, w, features, choose, alpha, beta, steps, follow=False, greedy=False):
    s, _ = env.reset()
    a, average, t = choose(w @ features(s)), 0, 0
    while t < steps:
        s2, r, _, _, _ = env.step(a)
        q2 = w @ features(s2)
        a2 = choose(q2)
        error = r - average + (max(q2) if greedy else q2[a2]) - (w @ features(s))[a]
        w = w + alpha * error * np.outer(np.eye(len(w))[a], features(s))
        average += beta * (r - average if follow else error)
        s, a, t = s2, a2, t + 1
    return w, average


RIGHT = [
    ("7.1", by_loops),
    ("7.2", by_eigenvector),
    ("7.2", partial(by_powers, lazy=0.5)),
    ("7.3", by_sweeps),
    ("7.4", by_least_squares),
    ("7.4", last_is_zero),
    ("7.4", by_fundamental_matrix),
    ("7.5", td),
    ("7.5", partial(td, follow=True)),
    ("7.6", sarsa),
    ("7.6", partial(sarsa, follow=True)),
]
WRONG = [
    ("7.1", "max for argmax", partial(by_loops, pick=max)),
    ("7.1", "no discount", lambda P, R, v, gamma: by_loops(P, R, v, 1)),
    ("7.2", "fails on periodic chains", by_powers),
    ("7.2", "μ does not sum to 1", partial(by_eigenvector, scale=np.max)),
    ("7.2", "P is not transposed", lambda P, r: by_eigenvector(P.T, r)),
    ("7.2", "a singular system", by_balance_alone),
    ("7.2", "a column is replaced", ones_down_the_first_column),
    ("7.3", "stops too early", partial(by_sweeps, sweeps=200)),
    ("7.3", "assumes that μ₀ is stationary", lambda P, r, mu_0, gamma: mu_0 @ r / (1 - gamma)),
    ("7.4", "a singular system", by_inverse),
    ("7.4", "γ is kept", partial(by_inverse, gamma=0.999)),
    ("7.4", "wrong sign", lambda P, r, mu: last_is_zero(P, -r, mu)),
    ("7.3", "multiplies in place of solving", lambda P, r, mu_0, g: mu_0 @ r - g * mu_0 @ P @ r),
    ("7.4", "r(π) is not subtracted", lambda P, r, mu: last_row_replaced(P, r)),
    ("7.4", "r(π) is not subtracted", lambda P, r, mu: by_pseudo_inverse(P, r)),
    ("7.4", "an unweighted mean", lambda P, r, mu: by_pseudo_inverse(P, r - np.mean(r))),
    ("7.4", "r(π) is not summed", lambda P, r, mu: last_row_replaced(P, r - mu * r)),
    ("7.5", "R̄ averages the TD errors", blended),
    (
        "7.5",
        "α scales R̄'s step too",
        lambda w, average, x, r, x2, a, b: td(w, average, x, r, x2, a, a * b),
    ),
    ("7.5", "R̄ is updated before δ", average_first),
    ("7.5", "α and β swapped", lambda w, average, x, r, x2, a, b: td(w, average, x, r, x2, b, a)),
    ("7.6", "max in the target", partial(sarsa, greedy=True)),
    ("7.6", "only one step", lambda *given: sarsa(*given[:-1], steps=1, follow=True)),
    ("7.6", "not the pair w, R̄", lambda *given: sarsa(*given)[::-1]),
]
