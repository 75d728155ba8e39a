"""Every explorer draws, at both ends of every control."""

import io
import subprocess
import sys

import pytest
import valuelab as vl
from PIL import Image
from valuelab.explorers.controls import Slider
from valuelab.explorers.frame import Explorer, catalogue
from valuelab.plots.theme import png


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", catalogue())
def test_every_control_changes_the_picture(name):
    explorer = vl.explore(name)
    assert len(explorer.controls) <= 5 and explorer.presets and explorer.question.endswith("?")

    def picture():
        assert explorer.error is None, explorer.error
        return bytes(explorer.image.value)

    def matters(key, start):
        explorer.buttons[start].click()
        ends = []
        for end in (0, -1):
            explorer.widgets[key].value = explorer.controls[key].values[end]
            ends.append(picture())
        return ends[0] != ends[1]

    first = picture()
    for key in explorer.controls:
        assert any(matters(key, start) for start in ["Reset", *explorer.presets]), key
    for preset in explorer.presets:
        explorer.buttons[preset].click()
        assert picture() != first or not explorer.presets[preset], preset
    explorer.buttons["Reset"].click()
    assert all(explorer.widgets[key].value == c.default for key, c in explorer.controls.items())


def test_listing_the_explorers_does_not_load_sklearn():
    code = "import sys, valuelab.explorers.frame as f; f.catalogue(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "valuelab.explorers.ch02" in loaded and "sklearn" not in loaded


class Fragile(Explorer):
    question, alt = "Does it hold?", "A line."
    controls = {"a": Slider("a", [1, 2, 0]), "b": Slider("b", [1, 2])}  # noqa: RUF012
    presets = {"Both": {"a": 2, "b": 2}}  # noqa: RUF012

    def setup(self):
        self.ax, self.drawn = self.figure.subplots(), []

    def draw(self, a, b):
        if not a:
            raise ValueError("<b>a</b> is zero")
        self.drawn.append((a, b))
        self.ax.plot([0, a, b])


def test_an_error_is_shown_as_text_until_a_draw_succeeds():
    explorer = Fragile()
    explorer.widgets["a"].value = 0
    assert "ValueError: &lt;b&gt;a&lt;/b&gt; is zero" in explorer.message.value
    explorer.widgets["a"].value = 2
    assert explorer.error is None and not explorer.message.value


def test_a_preset_draws_once_on_cleared_axes():
    explorer = Fragile()
    explorer.buttons["Both"].click()
    assert explorer.drawn == [(1, 1), (2, 2)]
    assert len(explorer.ax.lines) == 1


def test_it_has_a_picture_for_readers_without_a_kernel():
    data, metadata = Fragile()._repr_mimebundle_()
    assert data["image/png"].startswith(b"\x89PNG") and metadata["image/png"]["alt"] == "A line."
    assert "application/vnd.jupyter.widget-view+json" in data


def test_unknown_names_and_values_are_refused():
    with pytest.raises(ValueError, match="no explorer called 'x'"):
        vl.explore("x")
    with pytest.raises(ValueError, match=r"no a=7. Choose from \[1, 2, 0\]"):
        Fragile().set(a=7)


def test_a_quick_redraw_equals_a_full_one_when_the_axes_change():
    explorer = Fragile()
    for values in ({"a": 2}, {"b": 2}, {"a": 1, "b": 1}):
        explorer.set(**values)
        quick, full = (
            Image.open(io.BytesIO(p)) for p in (explorer.image.value, png(explorer.figure))
        )
        assert quick.tobytes() == full.tobytes()
