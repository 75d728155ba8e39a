"""A course on value-function approximation in reinforcement learning.

The public names are listed in __init__.pyi. Each is imported when it is first used.
"""

import gymnasium
import lazy_loader

from valuelab import status

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def _show_status(text: str, done: float) -> None:
    from valuelab.plots.progress import show

    show(text, done)


status.displays.append(_show_status)

_PROBLEMS = (
    "AccessControl Baird BoyanChain ChainWalk Doubling MountainCar RandomWalk Ring ShortCorridor "
    "TsitsiklisVanRoy TwoStates"
)
for _problem in _PROBLEMS.split():
    gymnasium.register(
        f"valuelab/{_problem}-v0",
        entry_point="valuelab.problems.environment:make",
        kwargs={"problem": f"valuelab:{_problem}"},
        max_episode_steps=200 if _problem == "MountainCar" else None,
    )
