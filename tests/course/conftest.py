"""Waiting for other processes."""

import time

import psutil
import pytest


@pytest.fixture
def soon():
    """Wait for a condition, for as long as a busy machine may need, and return it."""

    def soon(condition):
        deadline = time.monotonic() + 240
        while not (met := condition()) and time.monotonic() < deadline:
            time.sleep(0.05)
        return met

    return soon


@pytest.fixture
def is_gone():
    def is_gone(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return is_gone
