"""Answers to notebook 05, as students might write them."""

from functools import partial

import numpy as np


def td(w, x, r, x2, done, alpha, gamma):
    delta = r + (1 - done) * gamma * np.dot(x2, w) - np.dot(x, w)
    return [weight + alpha * delta * feature for weight, feature in zip(w, x, strict=True)]


def numeric_descent(w, x, r, x2, done, alpha, gamma):
    def loss(u):
        return (r + (0 if done else gamma * u @ x2) - u @ x) ** 2 / 2

    return w - alpha * np.array([(loss(w + e) - loss(w - e)) / 2 for e in np.eye(len(w))])


def system(X, P, r, mu, terminal, gamma, product=np.outer):
    A = b = 0
    for s, x in enumerate(X):
        b = b + mu[s] * r[s] * x
        for s2, x2 in enumerate(X):
            A = A + mu[s] * P[s, s2] * product(x, x if terminal[s2] else x - gamma * x2)
    return A, b


def system_without_ends(X, P, r, mu, terminal, gamma):
    D = np.diag(mu)
    return X.T @ D @ (np.eye(len(P)) - gamma * P) @ X, X.T @ D @ r


def system_with_late_shares(X, P, r, mu, terminal, gamma):
    X, D = np.where(terminal[:, None], 0, X), np.diag(mu)
    return X.T @ (np.eye(len(P)) - gamma * P) @ D @ X, X.T @ D @ r


def by_inverse(A, b):
    return np.linalg.inv(A) @ b


def bound(X, v, mu, gamma):
    root = np.sqrt(mu)
    return np.linalg.lstsq(root[:, None] * X, root * v)[1][0] / (1 - gamma)


def projection(X, mu):
    D = np.diag(mu)
    return X @ np.linalg.inv(X.T @ D @ X) @ X.T @ D


def pbe(v_hat, Pi, P, r, mu, gamma):
    gap = v_hat - Pi @ (r + gamma * P.dot(v_hat))
    return gap @ np.diag(mu) @ gap


def bellman_error(v_hat, Pi, P, r, mu, gamma):
    return pbe(v_hat, np.eye(len(P)), P, r, mu, gamma)


def n_step(rewards, values, t, n, gamma):
    if t == len(rewards):
        return 0
    return (
        values[t] if n == 0 else rewards[t] + gamma * n_step(rewards, values, t + 1, n - 1, gamma)
    )


def by_definition(rewards, values, gamma, lam, with_rest=True):
    returns = []
    for t in range(len(rewards)):
        each = [n_step(rewards, values, t, n, gamma) for n in range(1, len(rewards) - t + 1)]
        rest = with_rest * lam ** len(each) * each[-1]
        returns.append((1 - lam) * sum(lam**k * G for k, G in enumerate(each)) + rest)
    return returns


def by_td_errors(rewards, values, gamma, lam):
    deltas = rewards + gamma * np.append(values[1:], 0) - values
    return values + [np.polyval(deltas[t:][::-1], gamma * lam) for t in range(len(deltas))]


def traces(w, episodes, alpha, gamma, lam, reset=True):
    w, past = w.copy(), []
    for xs, rewards in episodes:
        past = [] if reset else past
        for x, r, x2 in zip(xs, rewards, [*xs[1:], 0 * w], strict=True):
            past.insert(0, x)
            delta = r + w @ (gamma * x2 - x)
            w += alpha * delta * sum((gamma * lam) ** k * old for k, old in enumerate(past))
    return w


def td_with_a_mask(w, x, r, x2, done, alpha, gamma):
    return w + alpha * ((1 - done) * (r + gamma * w @ x2) - w @ x) * x


def bound_with_rows_times_mu(X, v, mu, gamma):
    w = np.linalg.lstsq(mu[:, None] * X, mu * v)[0]
    return np.sum(mu * (v - X @ w) ** 2) / (1 - gamma)


def n_step_from_the_start(rewards, values, t, n, gamma):
    G = sum(gamma**k * r for k, r in enumerate(rewards[t : t + n], t))
    return G + (gamma**n * values[t + n] if t + n < len(values) else 0)


def by_shares(rewards, values, gamma, lam, each=n_step, first=0):
    returns = []
    for t in range(len(rewards)):
        *short, whole = (each(rewards, values, t, n + 1, gamma) for n in range(len(rewards) - t))
        blend = sum(lam**k * G for k, G in enumerate(short, first))
        returns.append((1 - lam) * blend + lam ** len(short) * whole)
    return returns


RIGHT = [
    ("5.5", n_step, by_shares),
    ("5.1", td),
    ("5.2", system),
    ("5.3", by_inverse, bound),
    ("5.4", projection, pbe),
    ("5.5", n_step, by_definition),
    ("5.5", n_step, by_td_errors),
    ("5.6", traces),
    ("5.7", numeric_descent),
]
WRONG = [
    ("5.1", "the last reward is dropped", td_with_a_mask),
    ("5.2", "an elementwise product for the outer", partial(system, product=np.multiply)),
    ("5.3", "inverts each entry", lambda A, b: A**-1 @ b, bound),
    ("5.3", "the fit is weighted by μ²", by_inverse, bound_with_rows_times_mu),
    ("5.5", "the shares have one λ too many", n_step, partial(by_shares, first=1)),
    (
        "5.5",
        "discounts from the episode's start",
        n_step_from_the_start,
        partial(by_shares, each=n_step_from_the_start),
    ),
    ("5.1", "the full gradient", numeric_descent),
    ("5.2", "terminal features kept", system_without_ends),
    ("5.2", "an inner product for the outer", partial(system, product=np.dot)),
    ("5.2", "A is transposed", partial(system, product=lambda x, y: np.outer(y, x))),
    ("5.3", "A is transposed", lambda A, b: b @ np.linalg.inv(A), bound),
    ("5.2", "the next state's share", system_with_late_shares),
    ("5.4", "no projection", projection, bellman_error),
    ("5.5", "the whole return gets too little", n_step, partial(by_definition, with_rest=False)),
    ("5.6", "the trace is not reset", partial(traces, reset=False)),
    ("5.7", "still a semi-gradient", td),
]
