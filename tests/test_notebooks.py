"""nbval runs every solution strictly, and every untouched student copy."""

import shutil
import subprocess
import sys

import nbformat
import pytest
from valuelab import lessons
from valuelab.course.editions import solution_edition
from valuelab.course.executing import execute
from valuelab.course.structure import read_lesson

every_lesson = pytest.mark.parametrize("source", lessons.sources(), ids=lambda path: path.stem)


def code_cells(path):
    return [cell for cell in nbformat.read(path, as_version=4).cells if cell.cell_type == "code"]


@pytest.fixture
def nbval(tmp_path_factory, student_env):
    """Run a notebook by itself in an empty folder, and assert that every cell passed."""

    def run(path, mode):
        folder = tmp_path_factory.mktemp(path.stem)
        shutil.copyfile(path, folder / path.name)
        options = [mode, "--nbval-current-env", "--nbval-cell-timeout=600", "--color=no", "-q"]
        result = subprocess.run(
            [sys.executable, "-m", "pytest", *options, path.name],
            cwd=folder,
            env={**student_env, "VALUELAB_SEED": "0", "PYTHONUTF8": "1"},
            capture_output=True,
            encoding="utf-8",
        )
        assert result.returncode == 0, result.stdout + result.stderr
        assert f"\n{len(code_cells(path))} passed" in result.stdout

    return run


@every_lesson
def test_the_solution_gives_its_saved_outputs_and_the_student_copy_runs(source, nbval):
    """One test for both, or two workers would compile the same lesson side by side."""
    path = source.with_suffix(".ipynb")
    counts = [cell.execution_count for cell in code_cells(path)]
    assert counts == list(range(1, len(counts) + 1))  # nbval compares nothing without a count
    nbval(path, "--nbval")

    path = lessons.NOTEBOOKS / f"{source.stem}.ipynb"
    assert not any(cell.outputs for cell in code_cells(path))
    nbval(path, "--nbval-lax")


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(1, 6))
@every_lesson
def test_the_claims_hold_on_other_seeds(source, seed, monkeypatch):
    monkeypatch.delenv("NUMBA_BOUNDSCHECK")
    monkeypatch.setenv("VALUELAB_SEED", str(seed))
    execute(solution_edition(read_lesson(source)))  # raises at the first false claim
