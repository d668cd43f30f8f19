"""The event loop that does our networking, so that any wait can be dropped at once."""

import asyncio
import logging
import threading
from collections.abc import Coroutine, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from functools import cache
from typing import Any

TICK = 0.2
"""Seconds between two chances to stop."""

_THREAD_NAME = "localcode-network"
_starting = threading.Lock()


def submit[T](work: Coroutine[Any, Any, T]) -> Future[T]:
    with _starting:
        loop = _loop()
    return asyncio.run_coroutine_threadsafe(work, loop)


@contextmanager
def running[T](work: Coroutine[Any, Any, T]) -> Iterator[Future[T]]:
    """Leaving the block cancels what is left of the work, which closes its connection."""
    future = submit(work)
    try:
        yield future
    finally:
        future.cancel()


def ticks(future: Future[Any]) -> Iterator[None]:
    """Yield now and then, until the work has ended."""
    while not future.done() and wait([future], TICK).not_done:
        yield


def run[T](work: Coroutine[Any, Any, T], stop: threading.Event | None = None) -> T:
    """Wait for the result, or raise `KeyboardInterrupt` once `stop` is set."""
    with running(work) as future:
        for _ in ticks(future):
            if stop and stop.is_set():
                raise KeyboardInterrupt
        return future.result()


@cache
def _loop() -> asyncio.AbstractEventLoop:
    # With the user's logging at INFO, each of our requests would print a line into some cell.
    for name in ("httpx", "httpx2"):
        logging.getLogger(name).addFilter(lambda record: record.threadName != _THREAD_NAME)
    # Jupyter's policy for Windows makes loops that cannot start the processes of MCP servers.
    loop: asyncio.AbstractEventLoop = getattr(asyncio, "ProactorEventLoop", asyncio.SelectorEventLoop)()
    threading.Thread(target=loop.run_forever, name=_THREAD_NAME, daemon=True).start()
    return loop
