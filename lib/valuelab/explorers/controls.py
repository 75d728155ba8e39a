"""The three kinds of control that an explorer can have."""

from collections.abc import Mapping, Sequence
from typing import Any

import ipywidgets


class Choice:
    """One of a few options: a list of them, or a dict from labels to values."""

    kind, play = ipywidgets.Dropdown, False

    def __init__(self, label: str, options: Sequence | Mapping, default: Any = None) -> None:
        if not isinstance(options, Mapping):
            options = {f"{v:,.7g}" if isinstance(v, int | float) else str(v): v for v in options}
        self.label, self.options, self.values = label, options, list(options.values())
        self.default = self.values[0] if default is None else default

    def widget(self) -> ipywidgets.ValueWidget:
        return self.kind(description=self.label, options=self.options.items(), value=self.default)


class Slider(Choice):
    """One of many values in order. With `play`, a button steps through them."""

    kind = ipywidgets.SelectionSlider

    def __init__(
        self, label: str, options: Sequence | Mapping, default: Any = None, play: bool = False
    ) -> None:
        super().__init__(label, options, default)
        self.play = play


class Switch(Choice):
    """Off or on."""

    def __init__(self, label: str, default: bool = False) -> None:
        super().__init__(label, {"off": False, "on": True}, default)

    def widget(self) -> ipywidgets.ValueWidget:
        button = ipywidgets.ToggleButton(description=self.label, value=self.default)
        ipywidgets.dlink(
            (button, "value"), (button, "icon"), lambda on: "toggle-on" if on else "toggle-off"
        )
        return button
