"""Mistakes that can happen in any exercise."""

import numpy as np

from valuelab.exercises.comparing import numbers
from valuelab.exercises.probe import Findings, Result

READS_NOTEBOOK = "reads a notebook variable"


def general_mistake(
    findings: Findings, got: Result, expected: Result, observed: bool
) -> tuple[str, str]:
    """Return the name and message of the most telling one that fits a wrong result.

    An `observed` result is the exercise's record of a call, not what the answer itself returned.
    """
    results, unused, outside = findings["results"], findings["unused"], findings["outside"]
    if got.get("error") == "NeverEnds":
        return "never ends", "Your code had to be stopped. What should make its loop finish?"
    if unused and outside:
        message = f"You read `{outside[0]}` from the notebook, and never `{unused[0]}`."
        return READS_NOTEBOOK, f"{message} The check passes in its own values: use the arguments."
    if "error" in got:
        return "raises an error", "Here is the input, and the line where it happened."
    if (value := got.get("value")) is None:
        return "returns None", "Your function returns `None`. Does every path end in a `return`?"
    if isinstance(value, str) and not isinstance(expected.get("value"), str):
        return "the wrong kind of result", f"You return {value[:200]}. See the docstring."
    if (wanted := _shape(expected.get("value"))) != (shape := _shape(value)):
        message = f"Your result is {_in_words(shape)}; it should be {_in_words(wanted)}."
        if isinstance(wanted, tuple) and shape == wanted * 2:
            message += " A column (n, 1) that meets a row (n,) spreads into a square."
        return "wrong shape", "Compare your result with the docstring." if observed else message
    if not _finite(value):
        return "not finite", "Your result holds NaN or infinity. Look for 0 / 0, or an overflow."
    if len(results) > 2 and all(result.get("value") == value for result in results):
        return "ignores its input", "You return the same for every input. Use the arguments."
    if outside:
        message = f"Your result depends on `{outside[0]}`, which lives on in the notebook."
        return READS_NOTEBOOK, f"{message} Use the arguments, and variables made in the function."
    if unused:
        return "ignores an argument", f"Your code never uses `{unused[0]}`. Where does it belong?"
    return "", "Your result differs from the expected one. Work this case through by hand."


def can_stand_in(got: Result, expected: Result) -> bool:
    """Tell whether an experiment could go on with this result in place of the expected one."""
    value = got.get("value")
    return value is not None and _finite(value) and _shape(value) == _shape(expected.get("value"))


def _finite(value: object) -> bool:
    if (array := numbers(value)) is not None:
        return bool(np.isfinite(array).all())
    return not isinstance(value, list) or all(map(_finite, value))


def _shape(value: object) -> object:
    if (array := numbers(value)) is not None:
        return array.shape
    if isinstance(value, dict):
        return "a dict"
    return [_shape(part) for part in value] if isinstance(value, list) else "not a number"


def _in_words(shape: object) -> str:
    if isinstance(shape, list):
        return f"{len(shape)} things ({'; '.join(map(_in_words, shape[:4]))})"
    if isinstance(shape, str):
        return shape
    return f"of the shape {shape}" if shape else "one number"
