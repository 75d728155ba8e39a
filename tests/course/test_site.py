"""`valuelab site`: what is on its pages, what is not, and whose files it may replace."""

import re

import pytest
from playwright.sync_api import expect
from valuelab import lessons
from valuelab.course.cli import main
from valuelab.course.editions import STUB
from valuelab.course.pages import page as make_page
from valuelab.course.publishing import install
from valuelab.course.structure import SOLUTION, read_lesson
from valuelab.lessons import CourseError

FIRST = r"""# %% [markdown]
# # 01 · First
#
# See [the next](02_second.ipynb), and $\hat v \in \mathbb R$.
#
# $$w \leftarrow w + \alpha \delta \tag{1.1}$$

# %% tags=["setup"]
import valuelab as vl

from valuelab.exercises.verdict import Hints

display(Hints(("A nudge.",)))
vl.check = lambda *_: print("a verdict")
for alt in ('One "line" <b>', "Another"):
    vl.show(vl.figure(size=(2, len(alt) / 7))[0], alt=alt)

# %% [markdown]
# ### Exercise 1.1 · Answer · 1 min

# %%
def answer():
    ### BEGIN SOLUTION
    return "xyzzy"
    ### END SOLUTION

# %%
vl.check("1.1", answer)

# %% [markdown]
# <details><summary>What is $x$?</summary>
#
# Folded away.
# </details>
"""
SECOND = '# %% [markdown]\n# # 02 · Second\n\n# %% tags=["setup"]\nx = 1\n'


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_site_from_sources_alone_works_offline_and_keeps_its_secret(tmp_path, monkeypatch, page):
    monkeypatch.setattr(lessons, "SOLUTIONS", tmp_path)  # no executed notebooks, as in a wheel
    (tmp_path / "01_first.py").write_text(FIRST, encoding="utf-8")
    (tmp_path / "02_second.py").write_text(SECOND, encoding="utf-8")
    site = tmp_path / "môj web"
    assert main(["site", "--out", str(site)]) == 0
    assert not [name for name, data in contents(site).items() if re.search(b"xyzz", data)]

    attempts = []
    page.route(
        re.compile("^http"), lambda route: (attempts.append(route.request.url), route.abort())
    )
    page.emulate_media(color_scheme="dark")
    page.goto((site / "01_first.html").as_uri())
    article = page.locator("article")
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")
    ink = article.evaluate("node => getComputedStyle(node).color")
    expect(article.get_by_text("Hint 1 of 3.")).to_have_css("color", ink)
    expect(article.locator("summary .MathJax")).to_be_visible()
    expect(article.locator("div.math .MathJax")).to_contain_text("(1.1)")
    pictures = article.locator("img").evaluate_all("all => all.map(i => i.naturalWidth && i.alt)")
    assert pictures == ['One "line" <b>', "Another"]
    assert article.locator(".cell_output", has_text="a verdict").count() == 0
    expect(article.get_by_text("Folded away.")).to_be_hidden()
    article.locator("summary").click()
    expect(article.get_by_text("Folded away.")).to_be_visible()
    assert not attempts
    article.get_by_role("link", name="the next").click()
    expect(article.locator("h1")).to_contain_text("Second")


@pytest.mark.parametrize("source", lessons.sources(), ids=lambda path: path.stem)
def test_solutions_are_on_a_page_only_when_asked_for(source, monkeypatch):
    monkeypatch.delenv("VALUELAB_SEED", raising=False)
    shown, hidden = (
        "\n".join(cell.source for cell in make_page(source, solutions, []).cells)
        for solutions in (True, False)
    )
    blocks = [
        found[0]
        for exercise in read_lesson(source).exercises.values()
        for found in SOLUTION.finditer(exercise.answer.source)
    ]
    assert blocks and hidden.count(STUB) == len(blocks)
    assert all(block in shown and block not in hidden for block in blocks)
    assert ".ipynb)" not in hidden  # no link leads to a lesson that was left out


def build(folder, **files):
    folder.mkdir()
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")
    return folder


def test_a_new_build_replaces_the_last_and_nothing_else(tmp_path):
    site = tmp_path / "site"
    install(build(tmp_path / "1", index="old", solutions="secret"), site)
    (site / "CNAME").write_bytes(b"mine")
    install(build(tmp_path / "2", index="new"), site)
    before = contents(site)
    assert (before["index"], before["CNAME"]) == (b"new", b"mine") and "solutions" not in before

    with pytest.raises(CourseError, match="CNAME was not made by valuelab"):
        install(build(tmp_path / "3", index="newer", CNAME="ours"), site)
    assert contents(site) == before
    (site / "index").write_bytes(b"my words")
    with pytest.raises(CourseError, match="index has been edited"):
        install(tmp_path / "2", site)
    assert contents(site) == before | {"index": b"my words"}


@pytest.mark.parametrize("target", ["", "notes"])
def test_what_it_did_not_make_is_refused(tmp_path, capsys, target):
    (tmp_path / "notes").write_bytes(b"mine")
    assert main(["site", "--out", str(tmp_path / target)]) == 1
    assert "was not made by" in capsys.readouterr().err
    assert contents(tmp_path) == {"notes": b"mine"}


def test_the_first_lesson_has_its_opening_picture(tmp_path):
    assert main(["site", "1", "--out", str(tmp_path / "site")]) == 0
    text = (tmp_path / "site" / "01_scaling.html").read_text(encoding="utf-8")
    assert re.search(r'<img alt="A car in a valley[^>]* src="data:image/png;base64,iVBOR', text)
