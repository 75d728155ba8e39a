"""Leaving no process behind, however a command ends."""

import contextlib
import os
import threading
from collections.abc import Iterable

import psutil


def kill(processes: Iterable[psutil.Process]) -> None:
    """Kill those that are still there."""
    for process in processes:
        with contextlib.suppress(psutil.Error):
            process.kill()


def end_with(process_id: int) -> None:
    """End this process and its children once that one has ended, even if it was killed."""

    def watch() -> None:
        with contextlib.suppress(psutil.NoSuchProcess):
            psutil.Process(process_id).wait()
        kill(psutil.Process().children(recursive=True))
        os._exit(0)

    threading.Thread(target=watch, daemon=True).start()
