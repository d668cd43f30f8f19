"""Starting, asking after and stopping the host, from any other process."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Generator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import httpx
import psutil
from filelock import FileLock, Timeout

from localcode_jupyter.engine.address import Address, HostFolder
from localcode_jupyter.engine.models.child import result_of
from localcode_jupyter.errors import ModelError
from localcode_jupyter.events import Progress
from localcode_jupyter.home import home_folder
from localcode_jupyter.keys import KEY_VARIABLES

START_SECONDS = 120
STOP_SECONDS = 30
DYING_SECONDS = 2
HOST_VARIABLES = {
    # By default a thread spins for milliseconds while it waits for another. If a running cell has taken that
    # other's core, replies become dozens of times slower. NumPy's own threads would only compete too.
    "GOMP_SPINCOUNT": "1000",
    "OPENBLAS_NUM_THREADS": "1",
    # Loading and restoring fill gigabytes of fresh memory, which on Linux goes faster in huge pages.
    "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1",
}


@dataclass(frozen=True)
class HostStatus:
    pid: int
    jobs: int
    model: str = ""
    context_window: int = 0

    def __str__(self) -> str:
        holding = (
            f"{self.model} with a window of {self.context_window:,} tokens" if self.model else "no model"
        )
        return f"running as process {self.pid}, holding {holding}, {'busy' if self.jobs else 'idle'}"


def start_host() -> Generator[Progress, None, Address]:
    """Return the address of this user's host, starting one if none runs."""
    folder, deadline = HostFolder.of_this_home(), time.monotonic() + START_SECONDS
    process: subprocess.Popen[bytes] | None = None
    while not (address := folder.address()):
        if (process and process.poll()) or time.monotonic() > deadline:
            raise ModelError(f"The model host did not start: {last_words(folder)}. Run `localcode doctor`.")
        if not process or process.poll() == 0:
            process = _spawn(folder)
        yield Progress("Starting the model host")
        time.sleep(0.02)
    return address


def running_host() -> Address:
    """`start_host`, with nobody to show its progress to."""
    address: Address = result_of(start_host())
    return address


def host_status() -> HostStatus | None:
    address = HostFolder.of_this_home().address()
    with suppress(httpx.HTTPError):
        return HostStatus(**_ask(address, "GET", "status")) if address else None
    return None


def stop_host() -> bool:
    """Let this home's hosts save their context and end. False if none was running."""
    stopped = [_stop(folder) for folder in HostFolder.of_this_home().of_all_versions()]
    return any(stopped)


def wait_for_host_to_go() -> None:
    """A killed host drops its connections a moment before it stops taking new ones."""
    folder, deadline = HostFolder.of_this_home(), time.monotonic() + DYING_SECONDS
    while folder.address() and time.monotonic() < deadline:
        time.sleep(0.02)


def last_words(folder: HostFolder) -> str:
    with suppress(OSError, IndexError):
        return folder.log.read_text(errors="replace").strip().splitlines()[-1].rstrip(".")
    return "it gave no reason"


def _stop(folder: HostFolder) -> bool:
    if not (address := folder.address()):
        return False
    with suppress(httpx.HTTPError):
        _ask(address, "POST", "stop")
    if not _is_free(folder, STOP_SECONDS):
        with suppress(psutil.NoSuchProcess):
            psutil.Process(address.pid).kill()
    return True


def _spawn(folder: HostFolder) -> subprocess.Popen[bytes] | None:
    """None while another host is still starting, or saving on its way out."""
    environment = {name: value for name, value in os.environ.items() if name not in KEY_VARIABLES.values()}
    environment = HOST_VARIABLES | environment | {"LOCALCODE_HOME": str(home_folder())}
    try:
        folder.create()
        if not _is_free(folder, 0):
            return None
        with folder.log.open("wb") as log:
            # In a session of its own, no Interrupt or restart of the kernel reaches it.
            process = subprocess.Popen(
                [sys.executable, "-m", "localcode_jupyter.engine.host"],
                cwd=folder.path,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
    except OSError as error:
        cure = f"See that {folder.path.parent} can be written to and that memory is free"
        raise ModelError(f"Could not start the model host: {error.strerror}. {cure}.") from error
    threading.Thread(target=process.wait, daemon=True).start()  # Else it would linger once it has ended.
    return process


def _is_free(folder: HostFolder, seconds: float) -> bool:
    with suppress(Timeout), FileLock(folder.lock, timeout=seconds):
        return True
    return False


def _ask(address: Address, method: str, path: str) -> Any:
    transport = httpx.HTTPTransport(uds=address.socket, verify=False)
    with httpx.Client(transport=transport, headers=address.headers, trust_env=False) as client:
        return client.request(method, f"{address.base_url}/{path}").raise_for_status().json()
