"""Running answers in a worker, under limits. One that breaks a limit costs only its own task."""

import contextlib
import json
import os
import queue
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

import joblib
import psutil

from valuelab.course.processes import kill
from valuelab.exercises.timing import TICK, Allowance
from valuelab.lessons import CourseError

MEMORY = 2 * 2**30  # bytes, for all of a notebook's processes together
PROCESSES = 16
OUTPUT = 8 * 2**20  # bytes of results for one exercise
STARTUP = 90  # seconds of processor time
SETTINGS = {
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MALLOC_ARENA_MAX": "2",
    "MPLBACKEND": "agg",
}

Task = dict[str, Any]  # what `kernel.examine` takes


class Stopped(Exception):
    """A task gave no report. The arguments are a name for what happened, and a sentence."""


Reports = list[bytes | Stopped]
Submit = Callable[[list[Task]], Future[Reports]]


@dataclass(frozen=True)
class Runner:
    """How to start Python: plainly, unless `sandbox.runner` says otherwise."""

    python: Sequence[str] = (sys.executable,)
    limits: tuple[tuple[str, int], ...] = ()  # names in the module `resource`
    cancelled: threading.Event = field(default_factory=threading.Event)

    @contextlib.contextmanager
    def in_parallel(self, jobs: int | None = None) -> Iterator[Submit]:
        """Give a `run` that returns at once. Ctrl-C, or any other error, stops every worker."""
        pool = ThreadPoolExecutor(jobs or min(joblib.cpu_count(), 4))
        try:
            yield lambda tasks: pool.submit(self.run, tasks)
        except BaseException:
            self.cancelled.set()
            raise
        finally:
            pool.shutdown(cancel_futures=True)

    def run(self, tasks: list[Task]) -> Reports:
        """Return each task's report, unread. After a crash, a new worker takes the rest."""
        reports: Reports = []
        while remaining := tasks[len(reports) :]:
            with self.worker(remaining) as worker:
                try:
                    for task in remaining:
                        reports.append(worker.next_line(2 * task["seconds"]))
                except Stopped as stop:
                    reports.append(stop)
        return reports

    @contextlib.contextmanager
    def worker(self, tasks: list[Task]) -> Iterator["Worker"]:
        """Give a worker that is ready, and leave none of its processes or files behind."""
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            job, log = Path(scratch, "job.json"), Path(scratch, "log.txt")
            job.write_text(json.dumps({"tasks": tasks, "limits": dict(self.limits)}), "utf-8")
            own = dict.fromkeys(["TMPDIR", "TEMP"], scratch)
            with job.open("rb") as stdin, log.open("wb") as stderr:
                process = psutil.Popen(
                    [*self.python, "-m", "valuelab.course.grading.worker"],
                    stdin=stdin,
                    stdout=subprocess.PIPE,
                    stderr=stderr,
                    cwd=scratch,
                    env=os.environ | SETTINGS | own,
                )
            worker = Worker(process, self.cancelled)
            try:
                try:
                    worker.next_line(STARTUP)
                except Stopped as stop:
                    said = log.read_text("utf-8", errors="replace")[-600:].strip()
                    raise CourseError(f"The kernel did not start: {said}") from stop
                yield worker
            finally:
                worker.end()


class Worker:
    """A running worker, seen from outside."""

    def __init__(self, process: psutil.Popen, cancelled: threading.Event) -> None:
        self.process, self.cancelled = process, cancelled
        self.family: list[psutil.Process] = [process]
        self.lines: queue.Queue[bytes] = queue.Queue()
        threading.Thread(target=self._read, args=[process.stdout], daemon=True).start()

    def _read(self, stream: IO[bytes]) -> None:
        budget = 8 * OUTPUT  # bounds the queue, in bytes and in lines
        with stream:
            while budget > 0 and (line := stream.readline(OUTPUT)):
                self.lines.put(line)
                budget -= max(len(line), 2**16)
        self.lines.put(b"")

    def next_line(self, seconds: float) -> bytes:
        """Wait for a line, and watch the limits meanwhile."""
        allowance = Allowance(seconds, lambda: sum(map(_processor_time, self._members())))
        while not allowance.is_spent():
            if self.cancelled.is_set():
                raise CancelledError
            with contextlib.suppress(queue.Empty):
                line = self.lines.get(timeout=TICK)
                if len(line) == OUTPUT:
                    raise Stopped("too much output", "Your code returns far too much.")
                if not line.endswith(b"\n"):
                    raise Stopped("crashes", "Python itself stopped while it ran your code.")
                return line
            if len(self.family) > PROCESSES:
                raise Stopped("too many processes", "Your code starts too many processes.")
            if sum(map(_memory, self.family)) > MEMORY:
                raise Stopped("too much memory", f"Your code needs over {MEMORY >> 30} GB.")
        raise Stopped("never ends", f"Your code was stopped after {seconds:g} seconds.")

    def _members(self) -> list[psutil.Process]:
        with contextlib.suppress(psutil.Error):
            known = filter(psutil.Process.is_running, self.family)
            self.family = list(dict.fromkeys([*known, *self.process.children(recursive=True)]))
        return self.family

    def end(self) -> None:
        kill(self._members())
        self.process.wait()


def _processor_time(process: psutil.Process) -> float:
    try:
        times = process.cpu_times()
    except psutil.Error:
        return 0
    return times.user + times.system + times.children_user + times.children_system


def _memory(process: psutil.Process) -> int:
    try:
        return process.memory_info().rss
    except psutil.Error:
        return 0
