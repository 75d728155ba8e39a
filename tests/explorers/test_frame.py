"""The frame under interrupts, threads and reruns."""

import gc
import json
import threading
import weakref

import ipywidgets
import nbformat
import pytest
from playwright.sync_api import expect
from valuelab import status
from valuelab.course.editions import make_notebook
from valuelab.course.files import write_notebook
from valuelab.explorers.controls import Choice, Slider, Switch
from valuelab.explorers.frame import Explorer
from valuelab.plots import progress

PLAYER = """import time, valuelab as vl
from valuelab.explorers.controls import Slider
from valuelab.explorers.frame import Explorer

class Player(Explorer):
    question, alt, size, presets = "?", "", (6, 1), {"Fifty": {"t": 50}}
    controls = {"t": Slider("t", range(10_000), play=True)}
    def setup(self):
        self.drawn = []
    def draw(self, t):
        time.sleep(0.5)  # much slower than the play button
        self.drawn.append(t)

(player := Player())"""
COUNT = "import ipywidgets; print(len(ipywidgets.Widget.get_manager_state()['state']))"


class Probe(Explorer):
    question, alt, size, presets = "What is drawn?", "A line.", (2, 1), {}
    controls = {  # noqa: RUF012
        "a": Slider("a", [1, 2, 3], play=True),
        "b": Choice("b", [1, 2]),
        "on": Switch("on"),
    }

    def setup(self):
        self.ax, self.drawn, self.meanwhile = self.figure.subplots(), [], lambda: None

    def draw(self, a, b, on):
        self.meanwhile()
        self.ax.plot([0, a, b])
        self.drawn.append((a, b))


def interrupt(*_):
    raise KeyboardInterrupt


def open_widgets():
    return set(ipywidgets.Widget.get_manager_state()["state"])


def test_an_interrupted_draw_says_that_the_picture_is_old():
    def compile_until_interrupted():
        status.displays[-1]("Compiling", 0)
        interrupt()

    explorer = Probe()
    explorer.meanwhile = compile_until_interrupted
    with pytest.raises(KeyboardInterrupt):
        explorer.set(a=2)
    assert "Not redrawn" in explorer.message.value


def test_controls_still_work_after_an_interrupt_among_several_moves():
    explorer = Probe()
    explorer.widgets["b"].observe(interrupt, "value")
    with pytest.raises(KeyboardInterrupt):
        explorer.set(b=2, a=2)
    explorer.widgets["a"].value = 3
    assert explorer.drawn[-1] == (3, 2)


def test_two_threads_draw_in_turn():
    """JupyterLab can be set to handle each widget's messages in a thread of its own."""
    explorer = Probe()
    other = threading.Thread(target=setattr, args=(explorer.widgets["b"], "value", 2))

    def move_the_other_control():
        explorer.meanwhile = lambda: None
        other.start()
        other.join(0.5)

    explorer.meanwhile = move_the_other_control
    explorer.widgets["a"].value = 2
    other.join()
    assert explorer.drawn[-1] == (2, 2) and len(explorer.ax.lines) == 1


def test_closing_frees_every_widget_and_the_pixels():
    before, explorer = open_widgets(), Probe()
    pixels = weakref.ref(explorer.figure.canvas.get_renderer())
    explorer.close()
    gc.collect()
    assert open_widgets() == before and pixels() is None
    assert "image/png" in explorer._repr_mimebundle_()[0]  # as Out[n] still shows it


def test_a_progress_bar_leaves_no_widget_open(monkeypatch):
    from IPython.display import DisplayHandle

    monkeypatch.setattr("IPython.display.display", lambda *_, **__: DisplayHandle())
    monkeypatch.setattr("IPython.core.display_functions.update_display", lambda *_, **__: None)
    before = open_widgets()
    progress._NotebookBar().close()
    assert open_widgets() == before


def test_in_a_browser_reruns_leak_nothing_and_a_play_builds_no_backlog(lab):
    twice = 'display(vl.explore("table size"), vl.explore("table size"))  # twice'
    cells = [nbformat.v4.new_code_cell(code) for code in (PLAYER, twice, COUNT)]
    write_notebook(lab.folder / "frame.ipynb", make_notebook(cells))
    lab.open("frame.ipynb")
    lab.run_all()
    first = int(lab.output(COUNT).inner_text())
    expect(lab.run("# twice").locator(".valuelab-explorer img")).to_have_count(2)
    assert int(lab.run(COUNT).inner_text()) == first

    player = lab.output("class Player")
    player.locator(".widget-play button").first.click()
    readout = player.locator(".widget-readout")
    lab.page.wait_for_function("node => node.innerText > 12", arg=readout.element_handle())
    expect(player.get_by_role("button", name="Fifty")).to_be_disabled()
    player.locator(".widget-play button").first.click()
    expect(player.get_by_role("button", name="Fifty")).to_be_enabled()
    last, ask = int(readout.inner_text()), "print(player.drawn)  # twice"
    for _ in range(2):  # the play's last step may still be waiting in the browser
        drawn = json.loads(lab.run("# twice", ask).inner_text())
    assert drawn[-1] == last
    assert len(drawn) < last  # it skipped the steps that it had no time for
