"""A valid tile coder passes, and is told what its choices cost. Speed changes no verdict."""

import runpy
from pathlib import Path

import pytest
import valuelab as vl
from valuelab.exercises.ch02_tiles import TILES

ANSWERS = runpy.run_path(str(Path(__file__).parent / "answers" / "ch02.py"))


@pytest.mark.parametrize(("name", "coder"), ANSWERS["CODERS"].items(), ids=list(ANSWERS["CODERS"]))
def test_remarks_go_to_the_coders_that_earn_them(name, coder):
    verdict = vl.check("2.5", coder, ANSWERS["update"])
    assert verdict.passed
    assert ("equal in both dimensions" in verdict.message) == (name in ("equal", "clipped"))
    assert ("leaves gaps" in verdict.message) == (name == "decimal")


@pytest.mark.parametrize("made", [(), *zip(TILES.mistakes)], ids=lambda m: m[0].name if m else "")
def test_asking_state_by_state_gives_the_verdict_of_asking_all_at_once(made):
    active_tiles, tile_update = TILES.version(*made)

    def one_at_a_time(s, *settings):
        assert s.shape == (2,)
        return active_tiles(s, *settings)

    slow, quick = (vl.check("2.5", coder, tile_update) for coder in (one_at_a_time, active_tiles))
    assert (slow.state, slow.message) == (quick.state, quick.message)
