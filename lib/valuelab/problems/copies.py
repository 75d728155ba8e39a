"""Copies of a problem, for runs that must not share its state."""

import copy
from numbers import Number

from gymnasium.utils import EzPickle

from valuelab.problems.protocol import AnyProblem


def require_copyable(problem: AnyProblem) -> None:
    """Refuse a problem whose copy would fail, or would have other settings."""
    try:
        twin = copy.deepcopy(problem)
    except TypeError as error:
        raise ValueError(
            f"This needs copies of {problem}, which cannot be copied ({error}). "
            "Pass a new one that holds no window, file or lock."
        ) from error
    original = getattr(problem, "unwrapped", problem)
    if isinstance(original, EzPickle):  # such as Box2D's: a copy is built from the first arguments
        for name, usual in vars(getattr(twin, "unwrapped", twin)).items():
            if isinstance(usual, Number | str) and getattr(original, name, usual) != usual:
                raise ValueError(
                    f"A copy of {problem} would lose {name}, which was changed after it was made. "
                    "Make a new one, and give its settings to gymnasium.make."
                )
