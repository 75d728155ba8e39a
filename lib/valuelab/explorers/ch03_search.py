"""Notebook 03: the work of finding neighbours, counted in distances so that no clock is needed."""

import functools

import numpy as np
from matplotlib.collections import PolyCollection
from scipy.spatial.distance import cdist

from valuelab.explorers.controls import Choice, Slider
from valuelab.explorers.frame import Explorer
from valuelab.plots import BLUE, GREY, ORANGE, RED

_LEAF, _QUERIES = 8, 20
_SIZES, _DIMENSIONS = [64, 256, 1024, 4096, 16384], [1, 2, 4, 6, 8, 12, 16, 24]


def leaves(points: np.ndarray) -> np.ndarray:
    """Halve 8 · 2^j points along each dimension in turn. Return the leaves, by 8, by dimensions."""
    groups, level = np.arange(len(points))[None], 0
    while groups.shape[1] > _LEAF:
        half = groups.shape[1] // 2
        order = np.argpartition(points[groups, level % points.shape[1]], half, axis=1)
        groups, level = np.take_along_axis(groups, order, axis=1).reshape(-1, half), level + 1
    return points[groups]


def opened(groups: np.ndarray, queries: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the leaves that each search must open, and the distance to its k-th neighbour.

    A search that opens the nearest box first opens exactly those within that distance.
    """
    distances = cdist(queries, groups.reshape(-1, groups.shape[2]), "sqeuclidean")
    reach = np.partition(distances, k - 1, axis=1)[:, k - 1]
    low, high = groups.min(axis=1), groups.max(axis=1)
    gaps = [cdist([q], np.minimum(np.maximum(q, low), high), "sqeuclidean")[0] for q in queries]
    return np.array(gaps) <= reach[:, None], np.sqrt(reach)


@functools.cache
def distances_computed(size: int, m: int, k: int = 5, sheet: bool = False, seed: int = 0) -> float:
    """Return how many examples a k-d tree's search looks at, on average, for a random query."""
    rng = np.random.default_rng(seed)
    points = rng.random((size + _QUERIES, min(m, 2) if sheet else m))
    if sheet:  # turned so that it lies along no axis
        points = points @ np.linalg.qr(rng.normal(size=(m, points.shape[1])))[0].T
    boxes, _ = opened(leaves(points[_QUERIES:]), points[:_QUERIES], k)
    return _LEAF * float(boxes.sum(axis=1).mean())


class Searching(Explorer):
    name = "finding neighbours"
    question = "How much of the memory must a search look at?"
    alt = (
        "A k-d tree's boxes in two dimensions, of which a search opens a few. Its work hardly "
        "grows with the number of examples, but rises to that of brute force with the dimension."
    )
    controls = {
        "size": Slider("n, examples", _SIZES, 4096),
        "m": Slider("m, dimensions", _DIMENSIONS, 2),
        "k": Slider("k, neighbours", [1, 5, 20], 5),
        "sheet": Choice("the states", {"fill the space": False, "lie on a flat sheet": True}),
    }
    presets = {
        "A large memory": {"size": 16384},
        "Many dimensions": {"m": 24},
        "Many, but flat": {"m": 24, "sheet": True},
    }
    size = (10.5, 3.7)

    def setup(self) -> None:
        self.boxes, self.by_size, self.by_dimension = self.figure.subplots(1, 3)
        self.boxes.set(xticks=[], yticks=[], xlim=(0, 1), ylim=(0, 1), aspect="equal")
        self.boxes.set_xlabel("256 examples in 2 dimensions")
        for ax, name, ticks in [
            (self.by_size, "n, examples", _SIZES[::2]),
            (self.by_dimension, "m, dimensions", [1, 2, 4, 8, 24]),
        ]:
            ax.set(xscale="log", yscale="log", xlabel=name, ylim=(5, 200_000))
            ax.set_xticks(ticks, [f"{tick:,}" for tick in ticks])
            ax.set_yticks([10, 100, 1000, 10_000], ["10", "100", "1,000", "10,000"])
            ax.minorticks_off()
        self.by_size.set_ylabel(f"distances, mean of {_QUERIES} queries")
        self.by_dimension.tick_params(labelleft=False)
        self.groups = leaves(np.random.default_rng(self.seed).random((256, 2)))
        self.boxes.plot(*self.groups.reshape(-1, 2).T, ".", color="black", markersize=2)

    def draw(self, size: int, m: int, k: int, sheet: bool) -> None:
        self._draw_a_search(k)
        work = functools.partial(distances_computed, k=k, sheet=sheet, seed=self.seed)
        for ax, x, at, memories in [
            (self.by_size, _SIZES, size, [(n, m) for n in _SIZES]),
            (self.by_dimension, _DIMENSIONS, m, [(size, j) for j in _DIMENSIONS]),
        ]:
            ax.plot(x, [n for n, _ in memories], color=GREY, linewidth=4, label="brute force")
            ax.plot(x, [work(*memory) for memory in memories], color=BLUE, label="k-d tree")
            ax.plot(at, work(size, m), "o", color=BLUE, markersize=8)
        self.by_size.legend(loc="upper left")
        self.by_size.set_title(f"By size, at m = {m}")
        self.by_dimension.set_title(f"At the dot: {work(size, m) / size:.1%} of n")

    def _draw_a_search(self, k: int) -> None:
        query = np.array([0.45, 0.55])
        [seen], [reach] = opened(self.groups, query[None], k)
        (left, bottom), (right, top) = self.groups.min(axis=1).T, self.groups.max(axis=1).T
        corners = np.transpose([[left, right, right, left], [bottom, bottom, top, top]])
        colours = [ORANGE if needed else "white" for needed in seen]
        self.boxes.add_collection(
            PolyCollection(list(corners), facecolors=colours, edgecolors=GREY, alpha=0.6)
        )
        turn = np.linspace(0, 2 * np.pi, 60)
        self.boxes.plot(
            query[0] + reach * np.cos(turn), query[1] + reach * np.sin(turn), color=BLUE
        )
        self.boxes.plot(*query, "*", color=RED, markersize=9)
        self.boxes.set_title(f"Boxes opened: {seen.sum()} of {len(seen)}")
