"""Answers to notebook 08, as students might write them."""

from functools import partial

import numpy as np


def closed_form(w, x, x2, alpha, gamma, n):
    return w * (1 + alpha * x * (gamma * x2 - x)) ** n


def straight_line(w, x, x2, alpha, gamma, n):
    return w + n * alpha * (gamma * x2 - x) * w * x


def weighted(w, x, a, r, x2, pi, behaviour, alpha, gamma):
    if pi[a] == 0:
        return list(w)
    error = r + np.dot(w, gamma * x2 - x)
    return [wi + alpha * (pi / behaviour)[a] * error * xi for wi, xi in zip(w, x, strict=True)]


def inverted(w, x, a, r, x2, pi, behaviour, alpha, gamma):
    return w + alpha * (behaviour / pi)[a] * (r + gamma * x2.dot(w) - x.dot(w)) * x


def by_cases(A, tiny=1e-9):
    best = float("inf")
    for k in np.linalg.eig(A)[0]:
        if abs(k) < tiny:
            continue
        if k.real <= 0:
            return 0
        best = min(best, 2 * k.real / (k.real**2 + k.imag**2))
    return best


def by_reciprocals(A):
    return np.clip(min(2 * (1 / k).real for k in np.linalg.eigvals(A) if abs(k) > 1e-9), 0, None)


def real_parts_only(A):
    parts = [k.real for k in np.linalg.eigvals(A) if abs(k) > 1e-9]
    return 0 if min(parts) <= 0 else 2 / max(parts)


def filtered(A, size=np.real):
    return max(0, min(2 * (1 / k).real for k in np.linalg.eigvals(A) if size(k) > 1e-9))


def complex_square(A):
    return max(0, np.min([2 * k.real / (k * k) for k in np.linalg.eigvals(A) if abs(k) > 1e-9]))


def real_part_of_the_square(A):
    return max(0, min(2 * k.real / (k * k).real for k in np.linalg.eigvals(A) if abs(k) > 1e-9))


def entrywise_td(w, x, a, r, x2, pi, behaviour, alpha, gamma):
    return w + alpha * (pi / behaviour)[a] * (r + w * (gamma * x2 - x)) * x


def entrywise_tdc(w, u, x, r, x2, rho, alpha, beta, gamma):
    delta, guess = r + (gamma * x2 - x) @ w, u * x
    return w + alpha * rho * (delta * x - gamma * guess * x2), u + beta * rho * (delta - guess) * x


def q_step(w, x, a, r, x2, alpha, gamma, best=max):
    delta = r + gamma * best([row @ x2 for row in w]) - (w @ x)[a]
    return w + alpha * delta * np.outer(np.arange(len(w)) == a, x)


def tdc(w, u, x, r, x2, rho, alpha, beta, gamma, in_turn=False):
    delta = r + (gamma * x2 - x) @ w
    u2 = u + beta * rho * (delta * x - np.outer(x, x) @ u)
    correction = gamma * np.outer(x2, x) @ (u2 if in_turn else u)
    return [w + alpha * rho * delta * x - alpha * rho * correction, u2]


def emphatic(w, xs, rewards, rhos, alpha, gamma, lag=1):
    w, F = w.copy(), 0
    for t, (x, x2) in enumerate(zip(xs[:-1], xs[1:], strict=True)):  # noqa: RUF007
        F = gamma * rhos[t - lag] * F + 1
        w += alpha * rhos[t] * F * (rewards[t] + w @ (gamma * x2 - x)) * x
    return w


def skipping(w, xs, rewards, rhos, alpha, gamma):
    F = 1
    for t in np.flatnonzero(rhos):
        w = w + alpha * rhos[t] * F * (rewards[t] + w @ (gamma * xs[t + 1] - xs[t])) * xs[t]
        F = gamma * rhos[t] * F + 1
    return w


RIGHT = [
    ("8.1", closed_form),
    ("8.2", weighted),
    ("8.3", by_cases),
    ("8.3", by_reciprocals),
    ("8.4", q_step),
    ("8.5", tdc),
    ("8.6", emphatic),
]
WRONG = [
    ("8.1", "δ is found only once", straight_line),
    ("8.2", "the ratio is upside down", inverted),
    ("8.3", "a zero eigenvalue counts as divergence", partial(by_cases, tiny=0)),
    ("8.3", "the imaginary part is ignored", real_parts_only),
    ("8.3", "negative eigenvalues are dropped", filtered),
    ("8.3", "imaginary eigenvalues are dropped", partial(filtered, size=lambda k: abs(k.real))),
    ("8.3", "κ² for |κ|²", complex_square),
    ("8.3", "fails on complex eigenvalues", real_part_of_the_square),
    ("8.2", "* for @", entrywise_td),
    ("8.5", "* for @", entrywise_tdc),
    ("8.4", "argmax for max", partial(q_step, best=np.argmax)),
    ("8.5", "the new u is used for w", partial(tdc, in_turn=True)),
    ("8.6", "F uses this step's ratio", partial(emphatic, lag=0)),
    ("8.6", "F survives a ratio of 0", skipping),
]
