"""`valuelab present`: the rules that cut a lesson up, and the deck in a real browser."""

import itertools
import re

import pytest
from playwright.sync_api import expect
from valuelab import lessons
from valuelab.course import presenting
from valuelab.course.cli import main
from valuelab.course.files import read_notebook, write_notebook
from valuelab.course.slides import Cut, slides_edition
from valuelab.course.structure import read_lesson
from valuelab.explorers.controls import Choice, Slider, Switch
from valuelab.explorers.frame import Explorer

LONG = "\n#\n".join(f"# Paragraph {n}. " + "It goes on and on. " * 14 for n in range(8))
WIDE = r"+ \alpha \delta " * 13
LESSON = rf"""# %% [markdown]
# # 10 · A short deck

# %% tags=["setup"]
import valuelab as vl

wiring = None

# %% [markdown]
# ## Long
#
{LONG}
#
# $$w \leftarrow w {WIDE} \tag{{10.1}}$$
#
# where $\delta$ is the error ($a + b$), and $c$.

# %% [markdown]
# **Predict.** How large is the table?

# %%
vl.explore("table size")

# %% [markdown]
# **Try this.**
# - Move a slider.

# %% [markdown]
# ### Exercise 10.1 · Two · 1 min

# %%
def two():
    ### BEGIN SOLUTION
    return 1 + 1
    ### END SOLUTION

# %%
wiring and vl.check("10.1", two)

# %% [markdown]
# <details><summary>Why?</summary>
#
{LONG[:1400]}
#
# Because.
# </details>
"""

# What the class can see: its text, whatever is cut off, and whether the deck has ended.
VIEW = """() => {
    const notebook = jupyterapp.shell.currentWidget.content;
    const cells = [...notebook.node.querySelectorAll(".jp-Cell.jp-deck-mod-visible")];
    const boxes = "mjx-container[display], .jp-OutputArea-output";
    const parts = `p, li, table, img, summary, button, mjx-math, .cm-line, ${boxes}`;
    const controls = document.querySelector(".jp-Deck-Remote-directions").getBoundingClientRect();
    const outside = node => {
        const box = node.getBoundingClientRect();
        const clipped = node.matches(boxes) && node.scrollWidth > node.clientWidth + 2;
        return box.height && (clipped || box.top < 0 || box.left < 0 || box.bottom > innerHeight
            || box.right > innerWidth
            || (box.right > controls.left && box.bottom > controls.top));
    };
    const cut = cells.flatMap(cell => [cell, ...cell.querySelectorAll(parts)]).filter(outside);
    const later = notebook.widgets.slice(notebook.activeCellIndex + 1);
    return {
        text: cells.map(cell => cell.innerText).join(" "),
        cut: cut.map(node => node.outerHTML.slice(0, 200)),
        broken: cells.flatMap(cell => [...cell.querySelectorAll("img")])
            .filter(picture => picture.complete && !picture.naturalWidth).length,
        zoom: Math.min(...cells.map(cell => cell.style.getPropertyValue("--zoom"))),
        last: later.every(cell => cell.model.getMetadata("slideshow").slide_type === "skip")
            && !cells.some(cell => cell.querySelector("details:not([open])")),
    };
}"""

# The widths of the paragraph about δ at which a formula is split, or parted from its marks.
STRAYS = """() => {
    const paragraph = [...document.querySelectorAll(".jp-deck-mod-visible .jp-RenderedMarkdown p")]
        .find(node => node.textContent.includes("is the error"));
    const apart = (formula, text, at) => {
        const range = new Range();
        range.setStart(text, at);
        range.setEnd(text, at + 1);
        const mark = range.getBoundingClientRect(), box = formula.getBoundingClientRect();
        const middle = (mark.top + mark.bottom) / 2;
        return /[().]/.test(range) && (middle < box.top || middle > box.bottom);
    };
    const widths = Array.from({ length: 100 }, (_, n) => 160 + 4 * n).filter(width => {
        paragraph.style.width = `${width}px`;
        return [...paragraph.querySelectorAll("mjx-math")].some(formula => {
            const { previousSibling: before, nextSibling: after } = formula.parentNode;
            const lines = new Set([...formula.parentNode.getClientRects()].map(box => box.top));
            return lines.size > 1 || apart(formula, before, before.length - 1)
                || apart(formula, after, 0);
        });
    });
    paragraph.style.width = "";
    return widths;
}"""


@pytest.fixture
def source(tmp_path):
    path = tmp_path / "10_short.py"
    path.write_text(LESSON, encoding="utf-8")
    return path


def open_deck(page, server):
    """Open the deck with no internet. Return a list that collects the attempts to reach it."""
    attempts = []
    outside = re.compile(r"^http(?!://127\.0\.0\.1:)")
    page.route(outside, lambda route: (attempts.append(route.request.url), route.abort()))
    page.goto(f"{server['url']}lab?token={server['token']}")
    wait_for_deck(page)
    return attempts


def wait_for_deck(page):
    ready = "window.jupyterapp && !document.querySelector('#valuelab-curtain:not(.failed)')"
    page.wait_for_function(ready, timeout=900_000, polling=200)
    assert page.locator("#valuelab-curtain").all_inner_texts() == []


def walk(page):
    """Press → to the end, and yield the text on view at each step."""
    for _ in range(500):
        view = page.evaluate(VIEW)
        assert view["text"].strip() or page.locator(".jp-deck-mod-visible img").count()
        assert not view["cut"] and not view["broken"] and view["zoom"] > 0.65, view
        assert not page.locator(".jp-Dialog:visible, .Toastify__toast:visible").count()
        yield view["text"]
        if view["last"]:
            return
        page.keyboard.press("ArrowRight")
    pytest.fail("The deck never ends.")


def test_a_deck_fits_reveals_in_order_and_is_live(page, serve, source):
    attempts = open_deck(page, serve("present", source))
    seen = []
    for text in walk(page):
        seen.append(text)
        if "is the error" in text:
            assert page.evaluate(STRAYS) == []
        if "Move a slider" in text:
            picture = page.locator(".valuelab-explorer img")
            for move in (page.locator(".noUi-handle").first.click, lambda: None):
                before = picture.get_attribute("src")
                move()
                page.keyboard.press("ArrowRight")
                expect(picture).not_to_have_attribute("src", before)
            assert "Move a slider" in page.evaluate(VIEW)["text"]  # the deck stood still
            page.reload()
            wait_for_deck(page)
            before = picture.get_attribute("src")
            page.locator(".noUi-handle").first.press("ArrowLeft")
            expect(picture).not_to_have_attribute("src", before)
            page.keyboard.press("Escape")

    def first(words):
        return next(step for step, text in enumerate(seen) if words in text)

    assert first("A short deck") == 0 and first("Paragraph 0") < first("Paragraph 7")
    assert first("Paragraph 7") == first("is the error")
    assert first("Predict") + 1 == first("Reset")
    assert first("Exercise 10.1") + 1 == first("1 + 1")
    assert first("Why?") + 1 == first("Because.")
    assert len(set(seen)) == len(seen)  # no key press is wasted
    assert not any(word in text for text in seen for word in ("wiring", "vl.", "rehearsed"))
    assert not attempts


@pytest.mark.slow
@pytest.mark.parametrize("number", [int(path.name[:2]) for path in lessons.sources()])
def test_nothing_is_cut_off_in_any_deck(page, serve, number):
    attempts = open_deck(page, serve("present", number))
    assert "Reading" in list(walk(page))[-1] and not attempts


@pytest.mark.parametrize("path", lessons.sources(), ids=lambda path: path.stem)
def test_pieces_lose_no_word_and_give_nothing_away(path):
    lesson = read_lesson(path)
    pieces = slides_edition(lesson).cells

    def words(cells):
        return " ".join(cell.source for cell in cells if cell.cell_type == "markdown").split()

    assert words(pieces) == words(lesson.cells)
    for before, cell in itertools.pairwise(pieces):
        piece = cell.metadata.piece
        assert cell.cell_type == "code" or cell.source.count("$$") % 2 == 0
        if cell.id.startswith("answer") or "**Predict.**" in before.source:
            assert piece.waits or piece.cut in (Cut.ALWAYS, Cut.LAST_RESORT)
        assert set(re.findall(r"attachment:([\w.]+)", cell.source)) <= set(
            cell.get("attachments", ())
        )
        assert not (piece.shows_code and "vl.show" in cell.source)


class Recorder(Explorer):
    name, question, alt = "recorder", "What is drawn?", "Nothing."
    size = (1, 1)
    controls = {"n": Slider("n", [1, 2, 3, 4], 2), "way": Choice("way", "ab"), "on": Switch("on")}  # noqa: RUF012
    presets = {"Three": {"n": 3}}  # noqa: RUF012

    def setup(self):
        self.drawn = []

    def draw(self, n, way, on):
        self.drawn.append((n, way, on))


def test_a_rehearsal_visits_every_kind_of_setting_and_returns_to_the_first():
    drawn = presenting.rehearsed(Recorder()).drawn
    assert {n for n, *_ in drawn} == {1, 2, 3, 4} and len({d[1:] for d in drawn}) == 4
    assert drawn[0] == drawn[-1]


@pytest.mark.parametrize("work", ["none", "edit", "new file"])
def test_the_slides_are_kept_only_if_worked_in(source, tmp_path, monkeypatch, capsys, work):
    folders = []

    def lecture(folder, options, name):
        folders.append(folder)
        deck = read_notebook(folder / name)
        deck.cells[0].source += " mine" if work == "edit" else "\n"
        write_notebook(folder / ("notes.ipynb" if work == "new file" else name), deck)

    monkeypatch.setattr(presenting, "open_lab", lecture)
    monkeypatch.setattr(presenting.tempfile, "tempdir", str(tmp_path))
    assert main(["present", str(source)]) == 0
    assert folders[0].exists() == (str(folders[0]) in capsys.readouterr().out) == (work != "none")


@pytest.mark.parametrize(
    ("words", "complaint"),
    [("99", "no lesson 99"), ("six", "by its number"), ("6 7", "Name one lesson")],
)
def test_bad_arguments_are_named(capsys, words, complaint):
    assert main(["present", *words.split()]) == 1
    assert complaint in capsys.readouterr().err
