"""One line of news about long work, for whoever is there to display it."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")
Progress = Callable[[float], None]  # is told the fraction of the work that is done
Display = Callable[[str, float], None]  # shows a text and a fraction; an empty text clears it

displays: list[Display] = []  # the last one is used


@contextmanager
def working(text: str, delay: float = 0.4) -> Iterator[Progress]:
    """Give a function that reports progress. Nothing is shown for the first `delay` seconds."""
    due, shown = time.monotonic() + delay, False
    display = displays[-1] if displays else None  # a slider may add its own while this work lasts

    def report(done: float) -> None:
        nonlocal due, shown
        if display and time.monotonic() >= due:
            due, shown = time.monotonic() + 0.1, True
            display(text, done)

    try:
        yield report
    finally:
        if display and shown:
            display("", 1.0)


def interruptibly(job: Callable[[], T], meanwhile: Callable[[], object]) -> T:
    """Wait for a job on a thread of its own. An interrupt ends the wait, and the job goes on."""
    thread = ThreadPoolExecutor(1)
    running = thread.submit(job)
    thread.shutdown(wait=False)
    while wait([running], 0.05).not_done:
        meanwhile()
    return running.result()
