"""Answers to notebook 06, as students might write them."""

from functools import partial

import numpy as np


def by_probabilities(values, eps, generator):
    best = np.isclose(values, max(values))
    return int(generator.choice(len(values), p=eps / len(values) + (1 - eps) * best / best.sum()))


def by_shuffling(q, epsilon, rng):
    order = list(rng.permutation(len(q)))
    return max(order, key=lambda a: q[a]) if rng.uniform() >= epsilon else order[0]


def by_argmax(q, epsilon, rng):
    return q.argmax() if rng.random() > epsilon else rng.choice(len(q))


def reseeding(q, epsilon, rng):
    return by_probabilities(q, epsilon, np.random.default_rng(42))


def for_three_actions(q, epsilon, rng):
    return rng.integers(3) if rng.random() < epsilon else by_shuffling(q, 0, rng)


def by_where(q, epsilon, rng):
    return rng.integers(len(q)) if rng.random() < epsilon else rng.choice(np.where(q == max(q)))


def by_place(q, epsilon, rng):
    return rng.choice(len(q) if rng.random() < epsilon else np.sum(q == max(q)))


def appending_backwards(w, xs, actions, rewards, alpha, gamma):
    w, returns = w.copy(), [0]
    for reward in rewards[::-1]:
        returns.append(reward + gamma * returns[-1])
    for t, a in enumerate(actions):
        w[a] += alpha * (returns[t + 1] - xs[t] @ w[a]) * xs[t]
    return w


def monte_carlo(w, xs, actions, rewards, alpha, gamma, first=0):
    new = np.array(w)
    for t, a in enumerate(actions):
        target = sum(gamma**k * r for k, r in enumerate(rewards[t:], first))
        new[a] = new[a] + alpha * (target - np.dot(new[a], xs[t])) * xs[t]
    return new.tolist()


def sarsa(w, x, a, r, x2, a2, done, alpha, gamma):
    delta = r + gamma * (w @ x2)[a2] * (1 - done) - (w @ x)[a]
    return w + alpha * delta * np.outer(np.eye(len(w))[a], x)


def q_learning(w, x, a, r, x2, a2, done, alpha, gamma):
    return sarsa(w, x, a, r, x2, np.argmax(w @ x2), done, alpha, gamma)


def endless_and_undiscounted(w, x, a, r, x2, a2, done, alpha, gamma):
    return sarsa(w, x, a, r, x2, a2, False, alpha, 1)


def episode(env, w, features, choose, alpha, gamma, stop_at_limit=False):
    s, _ = env.reset()
    a = choose([row @ features(s) for row in w])
    while True:
        s2, r, terminated, truncated, _ = env.step(a)
        if terminated or (truncated and stop_at_limit):
            return sarsa(w, features(s), a, r, features(s), 0, True, alpha, gamma)
        a2 = choose(w @ features(s2))
        w = sarsa(w, features(s), a, r, features(s2), a2, False, alpha, gamma)
        if truncated:
            return w
        s, a = s2, a2


def asking_the_action_space(env, w, features, choose, alpha, gamma):
    return episode(env, w[: env.action_space.n], features, choose, alpha, gamma)


def choosing_at_the_top(env, w, features, choose, alpha, gamma):
    (s, _), terminated, truncated = env.reset(seed=1), False, False
    while not (terminated or truncated):
        x = features(s)
        a = choose(w @ x)
        s, r, terminated, truncated, _ = env.step(a)
        w = sarsa(w, x, a, r, features(s), choose(w @ features(s)), terminated, alpha, gamma)
    return w


def expected(r, q, done, gamma, epsilon):
    chances = np.full(len(q), epsilon / len(q))
    chances[np.argmax(q)] += 1 - epsilon
    return r + (not done) * gamma * chances @ q


def best(r, q, done, gamma):
    return r + (0 if done else gamma * max(q))


def best_index(r, q, done, gamma):
    return r + (0 if done else gamma * np.argmax(q))


def traces(w, xs, actions, rewards, alpha, gamma, lam, discounted=True):
    """Keeps no trace: it sums the past gradients afresh at each step."""
    gradients = [np.outer(np.eye(len(w))[a], x) for x, a in zip(xs, actions, strict=True)]
    decay = gamma * lam if discounted else lam
    for t, reward in enumerate(rewards):
        q = [np.sum(w * g) for g in gradients] + [0]
        z = sum(decay ** (t - k) * gradients[k] for k in range(t + 1))
        w = w + alpha * (reward + gamma * q[t + 1] - q[t]) * z
    return w


def settings(**changes):
    usual = {"tilings": 8, "tiles": 8, "alpha": 0.06, "final_alpha": 0.02, "epsilon": 0}
    return lambda: usual | {"lam": 0.9, "trace": "replacing"} | changes


RIGHT = [
    ("6.1", by_probabilities),
    ("6.1", by_shuffling),
    ("6.2", monte_carlo),
    ("6.3", sarsa),
    ("6.4", episode),
    ("6.4", asking_the_action_space),
    ("6.5", expected, best),
    ("6.6", traces),
    ("6.7", settings()),
]
WRONG = [
    ("6.1", "no such action", for_three_actions),
    ("6.1", "an array for an action", by_where),
    ("6.1", "a value for an action", lambda q, epsilon, rng: max(q)),
    (
        "6.5",
        "the last reward is dropped",
        expected,
        lambda r, q, done, g: (1 - done) * best(r, q, done, g),
    ),
    ("6.1", "the first action wins ties", by_argmax),
    ("6.1", "the same draw at every call", reseeding),
    ("6.2", "the discount starts too early", partial(monte_carlo, first=1)),
    ("6.1", "a place among the ties", by_place),
    ("6.2", "the returns are in reverse order", appending_backwards),
    ("6.3", "max in the target", q_learning),
    ("6.3", "bootstraps past termination and no discount", endless_and_undiscounted),
    ("6.4", "truncation treated as termination", partial(episode, stop_at_limit=True)),
    ("6.4", "A′ is drawn again", choosing_at_the_top),
    ("6.5", "argmax for max", expected, best_index),
    ("6.6", "the decay lacks γ", partial(traces, discounted=False)),
    ("6.7", "diverges", settings(alpha=0.5, lam=0)),
    ("6.7", "explores too much", settings(epsilon=0.3, lam=0)),
    ("6.7", "too coarse", settings(tilings=2, tiles=3, lam=0)),
    ("6.7", "still learning", settings(alpha=0.002, final_alpha=0.002, lam=0)),
    ("6.7", "settings that cannot be used", settings(epsilon=2)),
    ("6.7", "settings that cannot be used", settings(tiles=10**6)),
]
