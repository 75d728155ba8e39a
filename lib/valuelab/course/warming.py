"""Compiling ahead of the student, so that a notebook seldom has to.

Another process runs each lesson and moves its explorers' controls, and throws the results away.
What remains is the cache of machine code, and a stamp that spares the work next time.
"""

import contextlib
import hashlib
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

import psutil

from valuelab import lessons
from valuelab.course.processes import end_with, kill


@contextlib.contextmanager
def in_background() -> Iterator[psutil.Popen | None]:
    """Warm up for as long as the block lasts, unless VALUELAB_WARM_UP is 0."""
    if os.environ.get("VALUELAB_WARM_UP", "").strip() == "0":
        yield None
        return
    quiet = subprocess.DEVNULL
    one_core = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
    process = psutil.Popen(
        _command(),
        stdin=quiet,
        stdout=quiet,
        stderr=quiet,
        env=os.environ | one_core,
        process_group=0,  # a first Ctrl-C only asks whether to stop the lab
    )
    try:
        yield process
    finally:
        if process.poll() is None:
            kill([*process.children(recursive=True), process])
        process.wait()


def warm_up(sources: list[Path]) -> list[Path]:
    """Rehearse the lessons that have no stamp, and return those that were finished now."""
    finished = []
    for source in sources:
        if not (stamp := _stamp(source)).exists():
            with contextlib.suppress(Exception):  # the student meets any error in the notebook
                stamp.parent.mkdir(parents=True, exist_ok=True)
                tempfile.TemporaryFile(dir=stamp.parent).close()  # no work that cannot be kept
                _rehearse(source)
                stamp.touch()
                finished.append(source)
    return finished


def _rehearse(source: Path) -> None:
    import joblib

    from valuelab.course.presenting import rehearsed
    from valuelab.explorers.frame import explore

    text = source.read_text(encoding="utf-8-sig")
    with joblib.parallel_config(backend="sequential"):
        exec(compile(text, source, "exec", optimize=1), {"__name__": "lesson"})  # skips asserts
        for name in re.findall(r'vl\.explore\("([^"]+)"', text):
            rehearsed(explore(name))


def _stamp(source: Path) -> Path:
    """The name stands for all that can make a lesson compile anew. A reinstall is enough."""
    from valuelab.compiling import cache_folder

    files = [source, *sorted(Path(lessons.__file__).parent.rglob("*.py"))]
    facts = (
        [(file, file.stat().st_mtime_ns) for file in files],
        (sys.version, metadata.version("numba"), os.environ.get("NUMBA_BOUNDSCHECK")),
    )
    digest = hashlib.sha256(repr(facts).encode("utf-8")).hexdigest()[:16]
    return cache_folder() / "warm" / f"{source.stem}-{digest}"


def _command(*arguments: Path) -> list[str | Path]:
    """Run this module until the present process ends. With -P it imports no student's file."""
    return [sys.executable, "-P", "-m", "valuelab.course.warming", str(os.getpid()), *arguments]


def main(parent: str, *sources: str) -> None:
    psutil.Process().nice(getattr(psutil, "IDLE_PRIORITY_CLASS", 19))  # Windows has classes
    end_with(int(parent))
    if sources:
        warm_up([Path(source) for source in sources])
    else:  # a process for each lesson, since a compiler's memory is never given back
        for source in lessons.sources():
            if not _stamp(source).exists():
                subprocess.run(_command(source))


if __name__ == "__main__":
    main(*sys.argv[1:])
