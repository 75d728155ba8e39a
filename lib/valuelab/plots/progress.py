"""The progress bar: a widget in a notebook, a line in a terminal. Neither leaves a trace."""

import sys
import threading
from typing import Any

_lock = threading.Lock()  # a sweep's threads report too
_open: list[Any] = []


def close_widget(widget: Any) -> None:
    """Close a widget with its children, layout and style. ipywidgets keeps each until then."""
    for child in getattr(widget, "children", ()):
        close_widget(child)
    for name in {"layout", "style"} & {*widget.keys}:
        getattr(widget, name).close()
    widget.close()


class _NotebookBar:
    def __init__(self) -> None:
        import ipywidgets
        from IPython.display import display

        self.bar, self.label = ipywidgets.FloatProgress(max=1), ipywidgets.Label()
        self.box = ipywidgets.HBox([self.bar, self.label])
        view = self.box._repr_mimebundle_()
        del view["text/plain"]
        self.handle = display(view, raw=True, display_id=True)

    def show(self, text: str, done: float) -> None:
        self.label.value, self.bar.value = text, done

    def close(self) -> None:
        self.handle.update({}, raw=True)
        close_widget(self.box)


class _TerminalBar:
    def __init__(self) -> None:
        from tqdm import tqdm

        self.bar = tqdm(total=1.0, leave=False, disable=None, bar_format="{l_bar}{bar}|")

    def show(self, text: str, done: float) -> None:
        self.bar.n = done
        self.bar.set_description(text)

    def close(self) -> None:
        self.bar.close()


def show(text: str, done: float) -> None:
    """Show how far some work has come. An empty text removes the bar."""
    with _lock:
        if text:
            if not _open:
                shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
                _open.append(_NotebookBar() if hasattr(shell, "kernel") else _TerminalBar())
            _open[0].show(text, done)
        elif _open:
            _open.pop().close()
