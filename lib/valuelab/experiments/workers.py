"""Sharing out a list of jobs: among threads, processes, or the workers of a cluster."""

import threading
from collections.abc import Callable
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from typing import Any

import joblib

from valuelab import status
from valuelab.approximators.blas import one_blas_thread
from valuelab.validation import whole

Job = Callable[[status.Progress], Any]  # it calls its argument now and then, which may stop it
_LOTS = 32  # a process gets its share in so many: handing one over costs as much as a short run


def share_out(jobs: list[Job], threads: bool, workers: int | None) -> list:
    """Return the jobs' results in order. A backend chosen by `joblib.parallel_config` prevails."""
    backend, _ = joblib.parallel.get_active_backend(prefer="threads" if threads else "processes")
    _, configured = joblib.parallel.get_active_backend()
    asked = (configured or -1) if workers is None else whole("workers", workers)
    count = backend.effective_n_jobs(asked)
    with status.working(f"{len(jobs):,} runs") as report, one_blas_thread():
        if isinstance(backend, joblib.parallel.ThreadingBackend) and count > 1:
            return _on_threads(jobs, count, report)
        size, results = len(jobs) // (_LOTS * count) + 1, []
        lots = (jobs[first : first + size] for first in range(0, len(jobs), size))
        pool = joblib.Parallel(asked, return_as="generator", max_nbytes=None)
        for finished in pool(map(joblib.delayed(_one_by_one), lots)):
            results += finished
            report(len(results) / len(jobs))
        return results


def _one_by_one(jobs: list[Job]) -> list:
    return [job(lambda _: None) for job in jobs]


def _on_threads(jobs: list[Job], count: int, report: status.Progress) -> list:
    # joblib's threads would do, but it looks for their results only every 10 ms.
    waiting, results, abandoned = iter(enumerate(jobs)), dict[int, Any](), threading.Event()

    def stop_if_abandoned(_: float) -> None:
        if abandoned.is_set():
            raise InterruptedError

    def serve() -> None:
        for number, job in waiting:
            stop_if_abandoned(0)
            results[number] = job(stop_if_abandoned)

    pool = ThreadPoolExecutor(count)
    try:
        busy = {pool.submit(serve) for _ in range(count)}
        while busy:
            ended, busy = wait(busy, 0.1, FIRST_EXCEPTION)
            for thread in ended:
                thread.result()  # raises its error, if it had one
            report(len(results) / len(jobs))
    finally:
        abandoned.set()
        pool.shutdown(wait=False)
    return [results[number] for number in range(len(jobs))]
