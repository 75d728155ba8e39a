"""The frame around every explorer: controls, presets, a reset, the picture, and any error."""

import html
import importlib
import pkgutil
import threading
from pathlib import Path
from typing import Any, ClassVar

import ipywidgets
from IPython import get_ipython
from matplotlib.axes import Axes
from matplotlib.backend_bases import FigureCanvasBase

from valuelab import status
from valuelab.explorers.controls import Choice
from valuelab.explorers.painter import Painter
from valuelab.lessons import course_seed
from valuelab.plots.progress import close_widget
from valuelab.plots.theme import PIXELS_PER_INCH, RED, blank, picture

_CSS = Path(__file__).with_suffix(".css").read_text(encoding="utf-8")
_opened: dict[str, list[tuple[str, "Explorer"]]] = {}  # by cell, each with the run that opened it


class Explorer:
    """A figure that is drawn again whenever a control moves.

    A subclass sets the attributes below, makes its axes in `setup`, and fills them in `draw`.
    Before each `draw`, what the last one drew is removed; labels, scales and limits stay.

    Drawing happens inside the control's handler. The browser sends a control's next value only
    when the kernel has dealt with the last, so a dragged slider builds up no backlog.
    """

    name: ClassVar[str]
    question: ClassVar[str]
    alt: ClassVar[str]  # describes the first picture
    controls: ClassVar[dict[str, Choice]]
    presets: ClassVar[dict[str, dict[str, Any]]]  # each says how it differs from the defaults
    size: ClassVar[tuple[float, float]] = (10, 3.7)

    def setup(self) -> None:
        """Add axes to `self.figure`, and compute what no control changes."""
        raise NotImplementedError

    def draw(self, *values: Any, **named: Any) -> None:
        """Compute and draw, given each control's value by name."""
        raise NotImplementedError

    def __init__(self) -> None:
        self.seed, self.figure = course_seed(), blank(self.size)
        self.widgets = {name: control.widget() for name, control in self.controls.items()}
        self.error: BaseException | None = None
        self.setup()
        self._lasting = {artist for ax in self.figure.axes for artist in _contents(ax)}
        width = f"{self.size[0] * PIXELS_PER_INCH:.0f}px"
        self._draw_afresh()
        self._painter = Painter(self.figure)
        self.image = ipywidgets.Image(value=self._painter.png(), layout={"width": width})
        self.message = ipywidgets.HTML()
        self._links: list[ipywidgets.Widget] = []
        self._holding = False
        self._turn = threading.RLock()  # JupyterLab may handle controls in threads of their own
        self.buttons = {
            label: self._button(label, changes)
            for label, changes in {**self.presets, "Reset": {}}.items()
        }
        self.view = ipywidgets.VBox(
            [
                ipywidgets.HTML(f"<style>{_CSS}</style><b>{html.escape(self.question)}</b>"),
                ipywidgets.HBox([self._wire(name) for name in self.controls]),
                ipywidgets.HBox([*self.buttons.values(), self.message]),
                self.image,
            ],
            layout={"max_width": width},
        ).add_class("valuelab-explorer")

    def set(self, **values: Any) -> None:
        """Move several controls, and draw once."""
        for name, value in values.items():
            if name not in self.controls:
                raise ValueError(f"This explorer has no {name}. Choose from {[*self.controls]}.")
            if value not in (choices := self.controls[name].values):
                raise ValueError(f"This explorer has no {name}={value!r}. Choose from {choices}.")
        with self._turn:
            try:
                self._holding = True
                for name, value in values.items():
                    self.widgets[name].value = value
            finally:
                self._holding = False
            self._redraw()

    def close(self) -> None:
        """Remove the controls, and free all but the last picture."""
        with self._turn:
            for widget in (*self._links, self.view):
                close_widget(widget)
            self.figure.clear()
            FigureCanvasBase(self.figure)  # replaces the canvas that holds the pixels
            vars(self).pop("_painter", None)

    def _button(self, label: str, changes: dict[str, Any]) -> ipywidgets.Button:
        button = ipywidgets.Button(description=label)
        defaults = {name: control.default for name, control in self.controls.items()}
        button.on_click(lambda _: self.set(**defaults | changes))
        return button

    def _wire(self, name: str) -> ipywidgets.Widget:
        widget, control = self.widgets[name], self.controls[name]
        widget.observe(self._redraw, "value")
        if not control.play:
            return widget
        play = ipywidgets.Play(
            widget.index, max=len(control.values) - 1, interval=150, show_repeat=False
        )
        self._links.append(ipywidgets.jslink((play, "value"), (widget, "index")))
        for button in self.buttons.values():  # the play's next step would undo a preset
            self._links.append(ipywidgets.jsdlink((play, "playing"), (button, "disabled")))
        return ipywidgets.HBox([play, widget])

    def _draw_afresh(self) -> None:
        for ax in self.figure.axes:
            for artist in _contents(ax) - self._lasting:
                artist.remove()
            ax.containers.clear()
            ax.set_prop_cycle(None)
            ax.relim()
        self.draw(**{name: widget.value for name, widget in self.widgets.items()})

    def _redraw(self, _: object = None) -> None:
        with self._turn:
            if self._holding:
                return
            status.displays.append(self._report)
            try:
                self._draw_afresh()
                self.image.value, self.error = self._painter.png(), None
                self._say("")
            except KeyboardInterrupt as error:
                self.error = error
                self._say("Not redrawn: it was interrupted.", RED)
                raise
            except Exception as error:  # a widget's handler has no cell to show a traceback in
                self.error = error
                self._say(f"Not redrawn. {type(error).__name__}: {error}", RED)
            finally:
                status.displays.remove(self._report)

    def _report(self, text: str, _: float) -> None:
        self._say(text and text + "…")

    def _say(self, text: str, colour: str = "inherit") -> None:
        self.message.value = text and f'<span style="color:{colour}">{html.escape(text)}</span>'

    def _repr_mimebundle_(self, **_: Any) -> tuple[dict, dict]:
        data, metadata = picture(self.figure, self.alt, bytes(self.image.value))
        live = self.view._repr_mimebundle_() if self.view.comm else {}
        return live | data, metadata  # the picture serves without a kernel


def _contents(ax: Axes) -> set:
    legends = [ax.get_legend()] if ax.get_legend() else []
    return {*ax.lines, *ax.collections, *ax.patches, *ax.texts, *ax.images, *ax.artists, *legends}


def catalogue() -> dict[str, type[Explorer]]:
    """Return every explorer by name: those in the modules ch01*.py to ch09*.py."""
    found: dict[str, type[Explorer]] = {}
    for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
        if module.name.startswith("ch"):
            things = vars(importlib.import_module(f"{__package__}.{module.name}")).values()
            kinds = [t for t in things if isinstance(t, type) and issubclass(t, Explorer)]
            found |= {kind.name: kind for kind in kinds if hasattr(kind, "name")}
    return found


def explore(name: str) -> Explorer:
    """Open an explorer. Those from an earlier run of the same cell are closed."""
    if name not in (known := catalogue()):
        raise ValueError(f"There is no explorer called {name!r}. Choose from {', '.join(known)}.")
    explorer, request = known[name](), getattr(get_ipython(), "parent_header", {})
    if cell := request.get("metadata", {}).get("cellId"):
        run, opened = request["header"]["msg_id"], _opened.setdefault(cell, [])
        while opened and opened[0][0] != run:
            opened.pop(0)[1].close()
        opened.append((run, explorer))
    return explorer
