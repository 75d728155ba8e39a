"""Compiling: its disk cache in fresh processes, and interrupting it."""

import _thread
import contextlib
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import valuelab
from numba.extending import overload
from valuelab.compiling import apart, jitable, run

SCRIPT = """
import valuelab as vl
vl.status.displays[:] = [lambda text, done: text and print(text.split()[0])]
print(vl.Table(vl.MountainCar(), bins=2)([0.5, 0.05]).sum())
"""


def test_the_cache_is_shared_and_follows_the_source_and_the_bounds_switch(tmp_path):
    package = tmp_path / "lib" / "valuelab"
    shutil.copytree(Path(valuelab.__file__).parent, package, ignore=lambda *_: ["__pycache__"])
    before = set(package.rglob("*"))

    def start(bounds="1"):
        env = os.environ | {"PYTHONPATH": str(package.parent), "NUMBA_BOUNDSCHECK": bounds}
        env["VALUELAB_CACHE"] = str(tmp_path / "cache")
        return subprocess.Popen([sys.executable, "-Bc", SCRIPT], env=env, stdout=subprocess.PIPE)

    def result(process):
        words = process.communicate()[0].decode().split()
        return "Compiling" in words, words[-1]

    assert [result(process)[1] for process in [start(), start()]] == ["1.0", "1.0"]
    assert result(start()) == (False, "1.0")
    for file in (tmp_path / "cache").rglob("*.nbc"):
        file.write_bytes(file.read_bytes()[:100])
    assert [result(start()) for _ in range(2)] == [(True, "1.0"), (False, "1.0")]
    assert result(start(bounds="0")) == (True, "1.0")
    table = package / "approximators" / "table.py"
    table.write_bytes(table.read_bytes().replace(b"= cell, 1.0", b"= cell, 2.0"))
    assert result(start()) == (True, "2.0")
    assert set(package.rglob("*")) == before  # so a read-only install works


def test_scratch_arrays_keep_their_contents_and_share_no_cache_line():
    arrays = tuple(np.arange(6).reshape(2, 3) + k for k in range(50))
    copies = apart(arrays)
    np.testing.assert_array_equal(copies, arrays)
    starts = sorted(copy.ctypes.data for copy in copies)
    assert np.diff(starts).min() >= arrays[0].nbytes + 128


def test_an_interrupt_during_compiling_is_not_lost_and_neither_is_the_work():
    def twice(n):
        raise NotImplementedError

    @overload(twice)
    def compile_twice(n):
        compilations.append(n)
        with contextlib.suppress(KeyboardInterrupt):  # as a callback from LLVM does
            _thread.interrupt_main()
            time.sleep(0.2)
        return lambda n: 2 * n

    compilations, program = [], jitable(lambda n: twice(n) + 1)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts without it
    with pytest.raises(KeyboardInterrupt):
        run(program, 3)
    assert (run(program, 3), len(compilations)) == (7, 1)


def test_a_progress_bar_does_not_wait_for_matplotlib():
    script = (
        "import sys, valuelab; valuelab.status.displays[0]('Running', 0.5); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "tqdm" in loaded and "matplotlib" not in loaded
