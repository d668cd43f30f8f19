"""The host process, which holds the model for all of a user's kernels. It is run with `python -m`."""

import asyncio
import os
import secrets
import signal
from contextlib import suppress
from pathlib import Path
from socket import socket

from filelock import FileLock, Timeout
from tornado import netutil
from tornado.httpserver import HTTPServer

from localcode_jupyter.engine import address
from localcode_jupyter.engine.address import Address, HostFolder
from localcode_jupyter.engine.cache import clear_cache
from localcode_jupyter.engine.scheduler import Scheduler
from localcode_jupyter.engine.server import application

IDLE_SECONDS = 15 * 60


def main(idle_seconds: float = IDLE_SECONDS, folder: HostFolder | None = None) -> None:
    folder = folder or HostFolder.of_this_home()
    folder.create()
    # Two kernels may start a host at once. The later one has nothing to do.
    with suppress(Timeout), FileLock(folder.lock, timeout=0):
        asyncio.run(_serve(folder, idle_seconds))


async def _serve(folder: HostFolder, idle_seconds: float) -> None:
    scheduler, spare_cache = Scheduler(), folder.path / "spare_cache.sqlite3"
    listener, own_address = _listen(folder)
    server = HTTPServer(application(scheduler, spare_cache, own_address.token))
    server.add_socket(listener)
    for name in (signal.SIGTERM, signal.SIGINT):
        signal.signal(name, lambda *_: scheduler.stop())
    folder.announce(own_address)
    try:
        await asyncio.to_thread(scheduler.serve, idle_seconds)
    finally:
        folder.withdraw()
        server.stop()
    await server.close_all_connections()
    scheduler.close()
    clear_cache(spare_cache)


def _listen(folder: HostFolder) -> tuple[socket, Address]:
    if address.HAS_UNIX_SOCKETS:
        path = str(folder.path / "host.sock")
        return netutil.bind_unix_socket(path), Address(os.getpid(), socket=path)
    (listener,) = netutil.bind_sockets(0, "127.0.0.1")
    return listener, Address(os.getpid(), port=listener.getsockname()[1], token=secrets.token_urlsafe())


if __name__ == "__main__":
    # The kernel chose the folder, and may hold an older version of the package than is now on disk.
    main(folder=HostFolder(Path.cwd()))
