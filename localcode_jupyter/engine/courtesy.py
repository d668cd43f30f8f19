"""Leaving the processor to the user's own work.

A low priority would not do: Linux shares out time between sessions first, and the host has its own.
"""

import time
from collections.abc import Callable
from contextlib import suppress

import psutil

from localcode_jupyter.engine.models.machine import usable_cores

GLANCE_SECONDS = 0.06
LONGEST_PAUSE = 3.0
"""A glance's worth of work is done between pauses, so a machine that is never idle still gets somewhere."""
BUSY_CORES = 0.6


class Courtesy:
    def __init__(self, client_pid: int) -> None:
        """In a container the machine's load says little, so the kernel that asked is watched as well."""
        self._client_pid = client_pid
        self._spare_cpus = (psutil.cpu_count() or 1) - usable_cores()
        self._last = self._clocks()

    def pause_while_busy(self, interrupted: Callable[[], bool]) -> None:
        if time.monotonic() - self._last[0] < GLANCE_SECONDS:
            return
        deadline = time.monotonic() + LONGEST_PAUSE
        while self._others_were_busy() and time.monotonic() < deadline and not interrupted():
            time.sleep(GLANCE_SECONDS)

    def _others_were_busy(self) -> bool:
        before, self._last = self._last, self._clocks()
        seconds, others, client = (now - then for now, then in zip(self._last, before, strict=True))
        return max(others - self._spare_cpus * seconds, client) > BUSY_CORES * seconds

    def _clocks(self) -> tuple[float, float, float]:
        machine, client = psutil.cpu_times(), 0.0
        with suppress(psutil.Error):
            client = sum(psutil.Process(self._client_pid).cpu_times()[:2])
        return time.monotonic(), machine.user + machine.system - time.process_time(), client
