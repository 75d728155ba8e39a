"""Limits on the time that an answer takes, which a busy computer does not use up."""

import contextlib
import ctypes
import threading
import time
from collections.abc import Callable, Iterator

TICK = 0.1  # seconds between two looks at the time
WAITING = 0.1  # a second without the processor counts for this much, so that sleepers end too


class NeverEnds(BaseException):
    """An answer ran out of time, or of steps. `except Exception` does not catch this."""


class Allowance:
    """Some seconds of processor time. Ask `is_spent` once a `TICK`."""

    def __init__(self, seconds: float, processor_time: Callable[[], float]) -> None:
        self.left, self.processor_time = seconds, processor_time
        self.used, self.asked = processor_time(), time.monotonic()

    def is_spent(self) -> bool:
        used, now = self.processor_time(), time.monotonic()
        working = min(used - self.used, now - self.asked)  # NumPy's threads count as one
        self.left -= max(working, WAITING * TICK)
        self.used, self.asked = used, now
        return self.left <= 0


@contextlib.contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Raise NeverEnds in this thread once the time is up. Windows has no signal for that."""
    thread, finished = ctypes.c_ulong(threading.get_ident()), threading.Event()
    allowance = Allowance(seconds, time.process_time)

    def watch() -> None:
        while not finished.wait(TICK):
            if allowance.is_spent():  # again and again, in case the answer catches it
                ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, ctypes.py_object(NeverEnds))

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        finished.set()
        watcher.join()
