"""Answers to notebook 02, as students might write them."""

import itertools
import math
from functools import partial

import numpy as np
import valuelab as vl
from gymnasium.spaces import Box


def dot(w, x):
    return sum(a * b for a, b in zip(w, x, strict=True))


def indicator(state, n, first=0):
    return np.eye(n, dtype=int)[state - first].tolist()


def basis(feature, s, low, high, order, scale=True, least=0):
    z = (s - low) / (high - low) if scale else s
    vectors = list(itertools.product(range(order + 1), repeat=len(s)))[least:]
    return [feature(z, c[::-1]) for c in reversed(vectors)]


powers = partial(basis, lambda z, c: math.prod(a**b for a, b in zip(z, c, strict=True)))
cosines = partial(basis, lambda z, c: math.cos(math.pi * dot(z, c)))


def library(kind):
    def features(s, low, high, order):
        made = kind(Box(low, high, dtype=float), order)
        made.encode(s, np.empty(made.size, int), x := np.empty(made.size))
        return x

    return features


def bumps(scaled, centres, h, power=2):
    return [math.exp(-0.5 * math.dist(scaled, c) ** power / h / h) for c in centres]


def coder(
    shift=lambda k, n: (k / n, k / n),
    number=lambda k, i, j, n, m: (i * (m + 1) + j) * n + k,
    scale=lambda s, low, high: (s - low) / (high - low),
):
    def active(s, low, high, n, m):
        (x, y), shifts = scale(s, low, high) * m, [shift(k, n) for k in range(n)]
        cells = [(math.floor(x + a), math.floor(y + b)) for a, b in shifts]
        return sorted(number(k, i, j, n, m) for k, (i, j) in enumerate(cells))

    return active


def update(w, active, target, fraction, divide=True):
    x = np.isin(range(len(w)), active)
    return w + fraction / (x.sum() if divide else 1) * (target - w @ x) * x


def one_by_one(w, active, target, fraction):
    for i in active:
        w[i] += fraction * (target - sum(w[active])) / len(active)
    return w


def as_a_table(w, active, target, fraction):
    return [x + fraction * (target - x) * (i in active) for i, x in enumerate(w)]


def too_few_powers(s, low, high, order):
    c = np.array(list(itertools.product(range(order), repeat=len(s))))
    return (((s - low) / (high - low)) ** c).prod(axis=1)


def in_integers(x, action, actions):
    features = np.array([0] * len(x) * actions)
    features[action * len(x) : (action + 1) * len(x)] = x
    return features


def library_tiles(s, low, high, n, m, made={}):  # noqa: B006
    if (key := (*low, *high, n, m)) not in made:
        made[key] = vl.TileCoding(Box(low, high, dtype=float), n, m)
    made[key].encode(s, indices := np.empty(n, int), np.empty(n))
    return indices


RESTLESS = np.random.default_rng(0)
SCATTERED = np.random.default_rng(1).random((8, 2))
CODERS = {
    "equal": coder(),
    "library": library_tiles,
    "scattered": coder(lambda k, n: SCATTERED[k]),
    "backwards": coder(
        lambda k, n: (1 - k / n, 1 - (5 * k / n) % 1),
        lambda k, i, j, n, m: (k * (m + 2) + i) * (m + 2) + j,
    ),
    "decimal": coder(
        lambda k, n: (k / n, 3 * k / n), lambda k, i, j, n, m: 10000 * k + 100 * i + j
    ),
    "clipped": coder(number=lambda k, i, j, n, m: (k * m + min(i, m - 1)) * m + min(j, m - 1)),
}


def by_rows(X, v, mu, power=0.5):
    return np.linalg.lstsq(X * mu[:, None] ** power, v * mu**power, rcond=None)[0]


def by_slices(w, x, actions):
    return [dot(part, x) for part in np.split(w, actions)]


RIGHT = [
    ("2.1", dot, indicator),
    ("2.2", lambda s, n, groups: int(s / n * groups)),
    ("2.2", lambda s, n, groups: np.digitize(s, np.linspace(0, n, groups + 1)) - 1),
    ("2.3", powers, cosines),
    ("2.3", library(vl.Polynomial), library(vl.Fourier)),
    ("2.4", bumps),
    *[("2.5", active, update) for active in CODERS.values()],
    ("2.6", by_rows),
    ("2.6", lambda X, v, mu: np.linalg.inv(X.T @ np.diag(mu) @ X) @ X.T @ np.diag(mu) @ v),
    ("2.7", lambda x, a, n: np.kron(np.eye(n)[a], x), by_slices),
]
WRONG = [
    ("2.1", "states counted from 1", dot, partial(indicator, first=1)),
    ("2.2", "the width is rounded first", lambda s, n, groups: int(s / int(n / groups))),
    ("2.3", "cosines of the unscaled state", powers, partial(cosines, scale=False)),
    ("2.3", "no constant feature", partial(powers, least=1), cosines),
    ("2.3", "stops below the order", too_few_powers, cosines),
    ("2.4", "the distance is not squared", partial(bumps, power=1)),
    ("2.5", "no offsets", coder(lambda k, n: (0, 0)), update),
    ("2.5", "shifted in one dimension only", coder(lambda k, n: (0, k / n)), update),
    ("2.5", "tilings share indices", coder(number=lambda k, i, j, n, m: 10 * i + j), update),
    (
        "2.5",
        "distant tiles share an index",
        coder(number=lambda k, i, j, n, m: (i % m * m + j % m) * n + k),
        update,
    ),
    ("2.5", "negative indices", coder(lambda k, n: (-k / n, -k / n)), update),
    ("2.5", "the state is not scaled", coder(scale=lambda s, low, high: s - low), update),
    (
        "2.5",
        "not one integer for each tiling",
        coder(number=lambda k, i, j, n, m: (k, i, j)),
        update,
    ),
    ("2.5", "α is not divided by the tilings", coder(), partial(update, divide=False)),
    ("2.5", "the error changes inside the loop", coder(), one_by_one),
    ("2.5", "each weight has its own error", coder(), as_a_table),
    ("2.5", "tiles of the wrong width", coder(scale=lambda s, a, b: (s - a) / (b - a) / 2), update),
    ("2.5", "new shifts at every call", coder(lambda k, n: RESTLESS.random(2)), update),
    ("2.6", "all that lstsq returns", lambda X, v, mu: np.linalg.lstsq(X.T * mu @ X, mu * v @ X)),
    (
        "2.6",
        "the vector μ for the matrix D",
        lambda X, v, m: np.linalg.solve(X.T @ m @ X, X.T @ m @ v),
    ),
    ("2.7", "an array of integers", in_integers, by_slices),
    ("2.6", "μ is squared", partial(by_rows, power=1)),
    ("2.6", "all states count equally", lambda X, v, mu: np.linalg.pinv(X) @ v),
    ("2.7", "the blocks are interleaved", lambda x, a, n: np.kron(x, np.eye(n)[a]), by_slices),
]
