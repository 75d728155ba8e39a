"""Features of your own, from a function or a matrix."""

import threading
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Discrete
from numpy.typing import ArrayLike

from valuelab.approximators.features import Features, Lookup
from valuelab.approximators.linear import Linear
from valuelab.compiling import Callback, call_python, compilable
from valuelab.problems.protocol import State, dimensions, limits
from valuelab.validation import affordable

_one_at_a_time = threading.RLock()  # a function may reuse an array, and a sweep runs in threads


class CustomFeatures(Features):
    """x(s) from a function of an observation, or from a matrix with a row for each state.

    On a finite problem every state's features are worked out at once. On continuous states the
    function is called at each step; pass `binary=True` if it gives only 0s and 1s.
    """

    shown = ("binary",)

    def __init__(
        self,
        problem: object,
        features: Callable[[Any], ArrayLike] | ArrayLike,
        *,
        binary: bool = False,
    ) -> None:
        super().__init__(problem)
        self.binary, self.size, self.table = bool(binary), 0, None
        if isinstance(self.space, Discrete):
            numbers = range(self.space.start, self.space.start + self.space.n)
            affordable(50 * len(numbers), "This feature table", "Use fewer states.")
            rows = map(features, numbers) if callable(features) else _rows(features, len(numbers))
            self.table = self._tabulate(numbers, rows)
            self.binary = _is_binary(self.table.all_values)
            self.active = self.table.active
        elif callable(features):
            self.function = features
            self.active = len(self._at(_middle(self.space)))
        else:
            raise TypeError(
                "A matrix of features needs a finite problem, with a row for each state. "
                "For continuous states, pass a function of an observation."
            )

    def encode(self, state: State, indices: np.ndarray, values: np.ndarray) -> None:
        if self.table:
            self.table.encode(state, indices, values)
        else:
            indices[:], values[:] = np.arange(self.size), self._at(state)

    def encode_all(self, states: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if not self.table:
            return super().encode_all(states)
        affordable(2 * len(states) * self.active, "This feature matrix", "Use fewer states.")
        rows = np.clip(states[:, 0] - self.table.first, 0, len(self.table.all_values) - 1)
        return self.table.all_indices[rows.astype(int)], self.table.all_values[rows.astype(int)]

    def value_function(self, outputs: int) -> Linear:
        affordable(outputs * self.size, "This weight vector", "Use fewer features.")
        encoder = self.table or Caller(self._at, dimensions(self.space), self.size)
        return Linear(encoder, outputs)

    def _at(self, state: State) -> np.ndarray:
        kind = self.space.dtype if np.issubdtype(self.space.dtype, np.integer) else float
        observation = np.array(state, dtype=kind).reshape(self.space.shape or ())
        with _one_at_a_time:
            return self._checked(observation, self.function(observation))

    def _checked(self, observation: object, answer: Any) -> np.ndarray:
        try:
            x = np.array(answer, dtype=float)
        except (TypeError, ValueError):
            x = np.empty(0)
        if answer is None or not x.size or x.size != max(x.shape, default=1):
            cause = f"are {answer!r}. Give a flat list of numbers"
        elif self.size not in (0, x.size):
            cause = f"have the length {x.size}, and others have {self.size}. Keep to one length"
        elif not np.isfinite(x).all():
            cause = f"hold NaN or infinity: {x}. Give finite numbers"
        elif self.binary and not _is_binary(x):
            cause = f"are {x}. Give only 0s and 1s, or leave out binary=True"
        else:
            self.size = x.size
            return x.ravel()
        raise ValueError(f"The features of the observation {observation} {cause}.")

    def _tabulate(self, numbers: range, rows: Iterable) -> Lookup:
        """Keep only the entries that are not zero. Short rows end in zeros."""
        entries, active = [], 1
        for number, row in zip(numbers, rows, strict=True):
            x = self._checked(number, row)
            entries.append((np.flatnonzero(x), x[x != 0]))
            if len(entries[-1][0]) > active:
                active = len(entries[-1][0])
                affordable(4 * len(numbers) * active, "This feature table", "Use fewer features.")
        shape = len(numbers), active
        indices, values = np.zeros(shape, np.int64), np.zeros(shape)
        for state, (where, what) in enumerate(entries):
            indices[state, : len(where)], values[state, : len(where)] = where, what
        return Lookup(indices, values, self.size, numbers.start)


@compilable
class Caller:
    """Lets compiled code call a Python function. Each run has its own, to pass numbers through."""

    state: np.ndarray
    x: np.ndarray
    fill: Callback

    def __init__(self, function: Callable, dimensions: int, size: int) -> None:
        self.function, self.size, self.active = function, size, size
        self.state, self.x, self.fill = np.empty(dimensions), np.empty(size), self._fill

    def encode(self, state: State, indices: np.ndarray, values: np.ndarray) -> None:
        for d in range(len(state)):
            self.state[d] = state[d]
        call_python(self.fill, 0)
        for i in range(len(indices)):
            indices[i], values[i] = i, self.x[i]

    def _fill(self, _: int) -> float:
        self.x[:] = self.function(self.state)
        return 0.0


def _rows(matrix: Any, states: int) -> Iterable:
    sparse = hasattr(matrix, "tocsr")
    if not hasattr(matrix, "__len__") or isinstance(matrix, str):
        raise TypeError(f"The features are {matrix!r}. Pass a matrix, or a function of a state.")
    if (count := matrix.shape[0] if sparse else len(matrix)) != states:
        raise ValueError(
            f"The matrix has {count} rows, and the problem has {states} states. "
            "Give a row for each state, and a column for each feature."
        )
    return (row.toarray() for row in matrix.tocsr()) if sparse else matrix


def _middle(space: Box) -> np.ndarray:
    """An ordinary observation, at which to learn how many features a function gives."""
    low, high = limits(space)
    low = np.where(np.isfinite(low), low, np.minimum(high - 2, -1))
    high = np.where(np.isfinite(high), high, np.maximum(low + 2, 1))
    return (low + high) / 2


def _is_binary(x: np.ndarray) -> bool:
    return bool(((x == 0) | (x == 1)).all())
