"""How many cores a matrix product may use."""

import functools
import importlib
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from threadpoolctl import ThreadpoolController

_lock = threading.Lock()
_limits: list = []  # one for each run under way; the first remembers the user's own setting


@functools.cache
def _thread_pools() -> ThreadpoolController:
    importlib.import_module("scipy.linalg")  # compiled code multiplies matrices with its BLAS
    return ThreadpoolController()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Multiply matrices on one core: sharing out such small ones costs more than it saves."""
    with _lock:
        _limits.append(_thread_pools().limit(limits=1, user_api="blas"))
    try:
        yield
    finally:
        with _lock:
            _limits.pop().restore_original_limits()
